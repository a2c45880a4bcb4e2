"""Finds the columns of a training file again in a file to test on or to predict."""

from learnrules.rules.errors import DataError

from .dataset import Schema, counted, listed, target_columns
from .roles import Roles
from .row_labels import label_of, numbers_rows
from .table import Column, Table


def match(table: Table, like: Schema) -> Roles:
    """The columns that had these roles in the training file. Its targets may be absent."""
    inputs, targets = like["inputs"], target_columns(like)
    apart = table.targets if table.joined and table.targets else []  # they came from a second file
    if apart and len(apart) != len(targets):
        raise DataError(
            f"The targets of {table.name} have {counted(len(apart), 'column')}, and those of the training data "
            f"had {len(targets)}. Give them in the same form."
        )
    columns = [column for column in table.columns if column not in apart]
    found = _by_name(table, inputs, targets) if table.named and like["named"] else _by_place(table, columns, like)
    roles = Roles([found[name] for name in inputs], apart or [found[name] for name in targets if name in found])
    if len(roles.targets) < len(targets) or any(column.kind == "empty" for column in roles.targets):
        roles.targets = []
    for name, column in zip(inputs + targets, roles.inputs + roles.targets):
        if name in like["levels"] or (name in targets and like["labels"] and not like.get("one_hot")):
            column.keep_as_written()
    used = set(roles.inputs + roles.targets)
    for column in table.columns:
        if column not in used:
            label = _label(table, column)
            roles.names = roles.names or (column if label else None)
            table.left_out[column.name] = label or ("empty" if column.kind == "empty" else "not used in training")
    roles.names = table.row_names or roles.names
    return roles


def _label(table: Table, column: Column) -> str | None:
    numbered = column is table.columns[0] and len(table.columns) > 2 and numbers_rows(table)
    return "row numbers" if numbered else label_of(table, column)


def _by_name(table: Table, inputs: list[str], targets: list[str]) -> dict[str, Column]:
    found = {name: column for name in inputs + targets if (column := table.find(name))}
    if absent := [name for name in inputs if name not in found]:
        raise DataError(
            f"{table.name} lacks {listed(absent)}, which the training data had. "
            f"Its columns are {listed([column.name for column in table.columns], 12)}."
        )
    return found


def _by_place(table: Table, columns: list[Column], like: Schema) -> dict[str, Column]:
    inputs, targets = like["inputs"], target_columns(like)
    unlabelled = [name for name in like["columns"] if name not in targets]
    orders = (unlabelled, inputs) if table.joined else (like["columns"], unlabelled, inputs + targets, inputs)
    count = len(columns)
    if count not in map(len, orders):
        columns = [column for column in columns if not _label(table, column)]
    for order in orders:
        if len(order) == len(columns):
            return dict(zip(order, columns))
    turn = " If each sample is a column, use --transpose." if len(table.lines) in map(len, orders) else ""
    raise DataError(
        f"{table.name} has {counted(count, 'column')}, and the training data had "
        f"{counted(len(inputs), 'input')}. Give the same columns, in the same order.{turn}"
    )

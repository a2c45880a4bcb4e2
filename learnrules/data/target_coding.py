"""Turns the target columns into `y`: numbers, the labels of one column, or the classes of one-hot columns."""

import re
from dataclasses import dataclass, field

import numpy as np

from learnrules.rules.errors import DataError, SettingError

from .bit_columns import yes_no_numbers
from .dataset import Schema
from .roles import Roles
from .table import Column, Table
from .targets import is_named_as_classes, is_named_as_target

YES_NO = {"no": 0, "yes": 1, "n": 0, "y": 1, "false": 0, "true": 1}


@dataclass
class Targets:
    """The target columns as numbers, and what those stand for."""

    names: list[str]
    values: dict[Column, np.ndarray] = field(default_factory=dict)  # NaN where one is missing
    labels: list[str] | None = None  # of a text target, whose values are places in this list
    one_hot: Schema | None = None  # the columns, their two levels and their classes
    task: str | None = None
    why: str = ""

    def of_rows(self, rows: np.ndarray | slice) -> np.ndarray | None:
        """`y` for these rows, which have no gaps."""
        if not self.values:
            return None
        y = np.column_stack([values[rows] for values in self.values.values()])
        if self.one_hot:
            return np.array(self.one_hot["classes"])[y.argmax(axis=1)]
        return y if self.labels is None else np.array(self.labels)[y.astype(int)]


def code_targets(table: Table, roles: Roles, like: Schema | None) -> Targets:
    """The targets, coded as those of `like` were, if given."""
    columns = roles.targets
    targets = Targets(like["targets"] if like and columns else [column.name for column in columns])
    if len(columns) > 1:
        targets.values = {column: _one_of_several(table, column) for column in columns}
        if like and like.get("one_hot"):
            _require_one_hot(table, targets)
            targets.one_hot, targets.task = like["one_hot"], "classify"
        elif roles.one_hot:
            _name_classes(table, targets, roles.one_hot)
    elif columns:
        column = columns[0]
        if like["labels"] if like else _is_text(column):
            targets.labels, index = table.labels(column, like["labels"] if like else None)
            targets.values[column] = np.where(index < 0, np.nan, index)
        else:
            targets.values[column] = table.numbers(column)
        if column.literal or (is_named_as_classes(column) and column.is_whole() and len(column.counts) <= 30):
            targets.task = "classify"
        elif column.declared == "numbers" and len(column.counts) > 2 and not is_named_as_target(column):
            targets.task = "regress"
    return targets


def _is_text(column: Column) -> bool:
    """Whether a target's labels are words. Categories named 0 and 1 stay numbers, but 01 and 1 do not."""
    if column.kind == "numbers":
        return False
    whole = all(re.fullmatch(r"[-+]?(0|[1-9][0-9]{0,14})(\.0*)?", cell) for cell in column.counts)
    return not whole or len({float(cell) for cell in column.counts}) < len(column.counts)


def _one_of_several(table: Table, column: Column) -> np.ndarray:
    """Numbers, or 1 for yes and 0 for no."""
    if not _is_text(column):
        return table.numbers(column)
    if (numbers := yes_no_numbers(column)) is not None:
        return numbers
    if not all(cell.lower() in YES_NO for cell in column.counts):
        raise SettingError(f"Several targets must be numbers, or yes and no, and {column.name} holds other text.")
    cells, index = column.cells
    return np.array([YES_NO.get(cell.lower(), np.nan) for cell in cells], float)[index]


def _name_classes(table: Table, targets: Targets, levels: tuple[float, float]) -> None:
    """Columns named kind_a and kind_b give the classes a and b. Without a header they count from 0."""
    names = targets.names
    classes: list[str] | list[int] = list(range(len(names)))
    title = "class"
    if table.named and not (table.matrix or (table.joined and names[0] == "y1")):
        prefix = re.sub(r"[^_=.]*$", "", names[0])
        prefix = prefix if all(name.startswith(prefix) for name in names) else ""
        classes = [name.removeprefix(prefix) or name for name in names]
        title = prefix[:-1] if len(prefix) > 3 else title
    targets.one_hot = {"columns": names, "levels": list(levels), "classes": classes}
    targets.why = f"one-hot in columns {table.flags(list(targets.values))}"
    targets.names, targets.task = [title], "classify"


def _require_one_hot(table: Table, targets: Targets) -> None:
    y = np.column_stack(list(targets.values.values()))
    tops = (y == y.max(axis=1, keepdims=True)).sum(axis=1)
    if np.any(tops > 1):
        raise DataError(
            f"{table.where(int(tops.argmax()), next(iter(targets.values)))}: the targets mark no single class, "
            "as each row of the training data did. Correct the row."
        )

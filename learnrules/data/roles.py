"""Decides which columns of a table are inputs, which are targets, and which only label the rows."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from learnrules.rules.errors import DataError, SettingError

from . import words
from .dataset import counted, listed
from .table import Column, Table

ID = re.compile(
    r"(?i:id|idx|index|no|nr|num|row|#|row ?(id|no|names?|number)|(serial|s|sr|sl)\W*no|unnamed: \d+)\.?"
    r"|(?i:.*[ _.-]id)|.*[a-z]I[dD]"
)


@dataclass
class Roles:
    """The columns by what they are used for."""

    inputs: list[Column]
    targets: list[Column]
    names: Column | None = None


def assign(table: Table, supervised: bool, options: dict[str, Any]) -> Roles:
    """The roles that the options give, and the usual ones where they give none."""
    for column in table.choose(options.get("text")):
        column.literal = True
        vars(column).pop("kind", None)
    dropped, features = table.choose(options.get("drop")), table.choose(options.get("features"))
    if "target" in options:
        targets = [] if options["target"] == "none" else table.choose(options["target"])
        if both := [column.name for column in targets if column in dropped + features]:
            raise SettingError(f"{both[0]} is the target, so it cannot be in --features or --drop too.")
    elif table.targets is not None:
        targets = [column for column in table.targets if column not in dropped + features]
    elif supervised and "shape" not in options:
        targets = [_last(table, dropped, features, "taps" in options)]
    else:
        targets = []

    roles = Roles([], targets)
    taken, wanted = set(targets), set(features)
    why = dict.fromkeys(table.targets or [], "the usual target") | dict.fromkeys(dropped, "--drop")
    for column in table.columns:
        if column in taken or (column in wanted and column not in dropped):
            why.pop(column, None)
        elif label := _labels_rows(table, column, "shape" in options):
            why[column] = label
            roles.names = column if roles.names is None or label == "names" != why[roles.names] else roles.names
        elif features or column.kind == "empty":
            why.setdefault(column, "not in --features" if features else "empty")
    roles.inputs = [column for column in features or table.columns if column not in taken and column not in why]
    if not (supervised and targets) and not features and any(c.kind == "numbers" for c in roles.inputs):
        asked = table.choose(options.get("text"))
        why |= {c: "text" for c in roles.inputs if c.kind == "text" and c not in asked and not _unit(c)}
        roles.inputs = [column for column in roles.inputs if column not in why]
    table.left_out |= {column.name: why[column] for column in table.columns if column in why}

    if not roles.inputs and "taps" in options:
        roles.inputs = targets  # a series, to be predicted from its own past
    if not roles.inputs:
        left = listed([f"{column.name} ({reason})" for column, reason in why.items()])
        raise DataError(
            f"{table.name} has no column left as an input{left and '; left out ' + left}. Choose inputs with "
            "--features, read a time series with --taps N, or check --separator."
        )
    for column in roles.inputs + targets:
        if column.kind == "empty":
            raise DataError(f"{table.name}: {column.name} has no values. Choose others with --target or --drop.")
        if unit := _unit(column):
            raise DataError(
                f"{table.name}: {column.name} holds numbers with the unit {unit!r}. Remove the unit, "
                f"or read them as categories with --text {table.flag(column)}."
            )
    return roles


def _last(table: Table, dropped: list[Column], features: list[Column], series: bool) -> Column:
    """The last column, if it can be a target."""
    rest = [column for column in table.columns if column not in dropped]
    if not rest:
        raise SettingError("--drop leaves no column.")
    last = rest[-1]
    if series and len(features) == 1 and last in features:
        return features.pop()
    if len(table.lines) == 1 and len(rest) > 50 and not table.named:
        raise DataError(f"{table.name} is one row of {len(rest):,} values. Cut it into pictures with --shape.")
    if last in features:
        raise SettingError(f"{last.name} is in --features, and is the last column. Name the target with --target.")
    label = _labels_rows(table, last, False)
    if last.kind == "text" and not last.literal and len(last.counts) == 1 and len(table.lines) > 4:
        label = "the same word throughout"
    if label and (label != "names" or len(last.counts) > 10):
        raise DataError(
            f"The last column of {table.name} ({last.name}) holds {label}, such as "
            f"{last.cell(0)[:40]!r}, and is no likely target. Name the target, as in "
            f"--target {table.flag(table.columns[0])}. To use this one, say --target {table.flag(last)}."
        )
    return last


def _labels_rows(table: Table, column: Column, picture: bool) -> str | None:
    """What the column holds, if it tells the rows apart and says nothing else about them."""
    rows = len(table.lines)
    if column.kind == "dates":
        return "dates"
    if column.kind == "text" and not column.literal and not _unit(column):
        distinct = len(column.counts)
        titled = ID.fullmatch(column.name) or re.search(r"(?i)name$|^column 1$", column.name)
        unique = distinct == rows and (rows > 3 or (titled and table.named))
        return "names" if unique or distinct > max(20, rows / 2) else None
    if column.kind != "numbers" or column.spellings is not None:
        return None
    unnamed = column is table.columns[0] and column.name == "column 1"
    if table.named and (unnamed or ID.fullmatch(column.name)):
        many = len(column.counts) > max(rows / 2, min(2, rows - 1))
        return "row numbers" if many and all(cell.isdigit() for cell in column.counts) else None
    if unnamed and not picture and table.unit == "line" and rows > 4 and len(table.columns) > 2:
        counts_up = column.values[0] in (0, 1) and (np.diff(column.values) == 1).all()
        return "row numbers" if counts_up else None
    return None


def _unit(column: Column) -> str | None:
    """The unit, where a column holds values such as 3 kg and 4.5 kg."""
    if column.kind != "text" or column.literal:
        return None
    found = [words.QUANTITY.fullmatch(cell) for cell in column.counts if cell.lower() not in words.NO_NUMBER]
    units = {match and match[1] for match in found}
    unit = units.pop() if len(units) == 1 else None
    return unit.strip() if unit and len(found) > (1 if unit.startswith(" ") else 4) else None


def match(table: Table, like: dict[str, Any]) -> Roles:
    """The columns that had these roles in a training file. Its targets may be absent."""
    inputs, targets = like["inputs"], like["targets"]
    if table.named and like["named"]:
        found = {name: table.find(name) for name in inputs + targets}
        if absent := [name for name in inputs if not found[name]]:
            raise DataError(
                f"{table.name} lacks {listed(absent)}, which the training data had. "
                f"Its columns are {listed([column.name for column in table.columns], 12)}."
            )
    else:
        unlabelled = [name for name in like["columns"] if name not in targets]
        columns = table.columns
        orders = (like["columns"], unlabelled, inputs + targets, inputs)
        if len(columns) not in map(len, orders):
            columns = [column for column in columns if not _labels_rows(table, column, False)]
        order = next((order for order in orders if len(order) == len(columns)), None)
        if order is None:
            raise DataError(
                f"{table.name} has {counted(len(table.columns), 'column')}, and the training data had "
                f"{counted(len(inputs), 'input')}. Give the same columns, in the same order."
            )
        found = dict(zip(order, columns))
    chosen = [[column for name in names if (column := found.get(name))] for names in (inputs, targets)]
    roles = Roles(chosen[0], chosen[1])
    if len(roles.targets) < len(targets) or any(column.kind == "empty" for column in roles.targets):
        roles.targets = []
    used = set(roles.inputs + roles.targets)
    for column in table.columns:
        if column not in used:
            label = _labels_rows(table, column, False)
            roles.names = roles.names or (column if label else None)
            table.left_out[column.name] = label or ("empty" if column.kind == "empty" else "not used in training")
    return roles

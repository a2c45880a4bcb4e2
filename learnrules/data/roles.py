"""Decides which columns of a table are inputs, which are targets, and which only label the rows.

This is the one place that decides. `targets.py` and `row_labels.py` gather the evidence.
"""

import contextlib
import math
from dataclasses import dataclass, replace

import numpy as np

from learnrules.rules.errors import DataError, SettingError

from . import words
from .bit_columns import is_two_valued, marks_of_classes, one_hot_levels
from .dataset import listed
from .options import Options
from .row_labels import label_of, numbers_rows, unit_of
from .table import Column, Table
from .targets import INPUT, find_targets, holds_classes, is_coded_input, repeats, sets_labels_apart


@dataclass
class Roles:
    """The columns by what they are used for."""

    inputs: list[Column]
    targets: list[Column]
    names: Column | None = None
    one_hot: tuple[float, float] | None = None  # the values for no and yes, if the targets stand for one class
    why: str = ""  # these targets were taken, if it is not for being last or for being asked for
    alternative: str = ""  # other columns that may be the target, and the flag that takes them

    def take(self, table: Table, rows: np.ndarray) -> tuple[Table, "Roles"]:
        """The chosen rows of the table, with their columns in the same roles."""
        part = table.take(rows)
        same = dict(zip(table.columns, part.columns))
        inputs, targets = ([same[column] for column in columns] for columns in (self.inputs, self.targets))
        return part, replace(self, inputs=inputs, targets=targets, names=self.names and self.names.take(rows))


def assign(table: Table, supervised: bool, options: Options) -> Roles:
    """The roles that the options give, and where they give none, those that the file shows."""
    asked_as_text = table.read_as_text(options.get("text"))
    dropped, features = table.choose(options.get("drop")), table.choose(options.get("features"))
    labels = {column: label for column in table.columns if (label := label_of(table, column))}
    if "shape" not in options and len(table.columns) > 2 and numbers_rows(table):
        labels[table.columns[0]] = "row numbers"
    if "taps" in options and _is_time(table):
        labels.setdefault(table.columns[0], "the time")
    why = dict.fromkeys(table.targets or [], "the usual target")  # each column that is left out
    roles = Roles([], [])

    if "target" in options:
        roles.targets = [] if options["target"] == "none" else table.choose(options["target"])
        if both := [column.name for column in roles.targets if column in dropped + features]:
            raise SettingError(f"{both[0]} is the target, so it cannot be in --features or --drop too.")
        why |= dict.fromkeys(_fellow_targets(table, roles.targets, labels), "another target")
    elif table.targets is not None:
        roles.targets = [column for column in table.targets if column not in dropped + features]
    else:
        why |= _find_targets(table, roles, supervised, options, labels)

    why |= dict.fromkeys(dropped, "--drop")
    taken, wanted = set(roles.targets), set(features) - set(dropped)
    for column in table.columns:
        if column in taken or column in wanted:
            why.pop(column, None)
        elif label := labels.get(column):
            why[column] = label
            if roles.names is None or (label == "names" and labels[roles.names] != "names"):
                roles.names = column
        elif features or column.kind == "empty":
            why.setdefault(column, "not in --features" if features else "empty")
    roles.names = table.row_names or roles.names
    roles.inputs = [column for column in features or table.columns if column not in taken and column not in why]
    if len(roles.targets) > 1 and "taps" not in options:
        roles.one_hot = one_hot_levels(roles.targets)
    if (roles.one_hot or len(roles.targets) == 1) and not features and len(roles.inputs) > 1:
        why |= {column: "repeats the target" for column in roles.inputs if repeats(column, roles.targets)}
        if len(roles.targets) == 1 and holds_classes(roles.targets[0]):
            why |= dict.fromkeys(marks_of_classes(roles.inputs, roles.targets[0]), "repeats the target")
        roles.inputs = [column for column in roles.inputs if column not in why]
    if not (supervised and roles.targets) and not features and any(c.kind == "numbers" for c in roles.inputs):
        why |= {c: "text" for c in roles.inputs if c.kind == "text" and c not in asked_as_text and not unit_of(c)}
        roles.inputs = [column for column in roles.inputs if column not in why]
    table.left_out |= {column.name: why[column] for column in table.columns if column in why}
    if not roles.inputs and "taps" in options:
        roles.inputs = roles.targets  # a series, to be predicted from its own past
    _require_usable(table, roles, why)
    return roles


def _is_time(table: Table) -> bool:
    """Whether the first of several columns rises from each row to the next, as the years beside a series do."""
    first = table.columns[0]
    if len(table.columns) < 2 or len(table.lines) < 12 or first.kind != "numbers":
        return False
    return bool(np.all(np.diff(table.numbers(first)) > 0))


def _fellow_targets(table: Table, chosen: list[Column], labels: dict[Column, str]) -> list[Column]:
    """The columns that the file shows as its targets, if some of them were chosen. The others are then no inputs."""
    with contextlib.suppress(DataError):  # --target has settled it
        evidence = find_targets(table, [c for c in table.columns if c not in labels and c.kind != "empty"])
        if evidence and evidence.settled and set(evidence.columns) & set(chosen):
            return evidence.columns
    return []


def _find_targets(
    table: Table, roles: Roles, supervised: bool, options: Options, labels: dict[Column, str]
) -> dict[Column, str]:
    """Sets the targets that the file shows, or else the last column. Returns the columns to leave out, and why."""
    dropped, features = table.choose(options.get("drop")), table.choose(options.get("features"))
    used = {*dropped, *features, *labels}
    free = [column for column in table.columns if column not in used and column.kind != "empty"]
    whole_pictures = "shape" in options and math.prod(options["shape"]) >= len(free)
    evidence = None
    if "taps" not in options and not whole_pictures and (supervised or table.named or len(table.lines) >= 8):
        evidence = find_targets(table, features + free)
    if evidence and used & set(evidence.columns):
        evidence = None
    if not supervised:
        apart = evidence.columns if evidence and sets_labels_apart(table, evidence) else []
        return dict.fromkeys(apart, "labels")
    rest = [column for column in table.columns if column not in dropped]
    if evidence and evidence.settled and (evidence.why or evidence.columns == rest[-1:]):
        roles.targets, roles.why = evidence.columns, evidence.why
        if free[-1] not in evidence.columns and not INPUT.fullmatch(words.key(free[-1].name)):
            roles.alternative = f"to predict {free[-1].name} instead, use --target {table.flag(free[-1])}"
        elif is_coded_input(table, evidence.columns):
            roles.alternative = "if they are a coded input, name the target with --target"
    elif evidence and evidence.settled and rest[-1] in labels:
        roles.targets, roles.why = evidence.columns, "by its name"
    elif "shape" not in options:
        likely = evidence.columns if evidence else free[:1] or rest[:1]
        roles.targets = [_last(table, rest, features, "taps" in options, likely)]
        if evidence:
            names = listed([column.name for column in likely], 3)
            roles.alternative = f"to predict {names} instead, use --target {table.flags(likely)}"
        elif not table.named and 4 * len(table.lines) < len(free) and len(table.lines) < 10 and _are_amounts(free):
            roles.alternative = "if each sample is a column, use --transpose"
    return {}


def _are_amounts(columns: list[Column]) -> bool:
    return not all(map(is_two_valued, columns))


def _last(table: Table, rest: list[Column], features: list[Column], series: bool, likely: list[Column]) -> Column:
    """The last column, if it can be a target. Otherwise the error proposes the `likely` ones."""
    if not rest:
        raise SettingError("--drop leaves no column.")
    last, rows = rest[-1], len(table.lines)
    if last in features and not (series and len(features) == 1):
        raise SettingError(f"{last.name} is in --features, and is the last column. Name the target with --target.")
    label = label_of(table, last)
    if label == "names" and len(last.counts) <= max(10, rows / 2):
        label = None  # many classes
    if (
        rows > 4
        and last.kind != "empty"
        and not last.literal
        and not (series and last.kind == "numbers")
        and last.is_constant()
    ):
        label = "the same word throughout" if last.kind == "text" else "the same number throughout"
    if label:
        raise DataError(
            f"The last column of {table.name} ({last.name}) holds {label}, such as "
            f"{last.cell(0)[:40]!r}, and is no likely target. Name the target, as in "
            f"--target {table.flags(likely)}. To use this one, say --target {table.flag(last)}."
        )
    return last


def _require_usable(table: Table, roles: Roles, why: dict[Column, str]) -> None:
    if not roles.inputs:
        left = listed([f"{column.name} ({reason})" for column, reason in why.items()])
        raise DataError(
            f"{table.name} has no column left as an input{left and '; left out ' + left}. Choose inputs with "
            "--features, read a time series with --taps N or --lags, or check --separator."
        )
    for column in roles.inputs + roles.targets:
        if column.kind == "empty":
            raise DataError(f"{table.name}: {column.name} has no values. Choose others with --target or --drop.")
        if unit := unit_of(column):
            raise DataError(
                f"{table.name}: {column.name} holds numbers with the unit {unit!r}. Remove the unit, "
                f"or read them as categories with --text {table.flag(column)}."
            )

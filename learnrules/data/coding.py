"""Turns the chosen columns of a table into arrays: one-hot inputs, missing values and taps."""

import contextlib
from dataclasses import replace

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, SettingError

from . import words
from .dataset import Dataset, Schema, counted, listed
from .options import Options
from .roles import Roles
from .series import Window
from .table import Column, Table
from .target_coding import code_targets


def code(table: Table, roles: Roles, options: Options, like: Schema | None, to_answer: bool = False) -> Dataset:
    """The data set in these columns, coded as `like` was, if given. Rows `to_answer` need no target."""
    names = like["inputs"] if like else [column.name for column in roles.inputs]
    levels: dict[str, list[str]] = {}
    values: dict[Column, np.ndarray] = {}  # numbers, or indexes into the levels; NaN where missing
    for name, column in zip(names, roles.inputs):
        if name in like["levels"] if like else column.kind != "numbers":
            levels[name], values[column] = _levels(table, column, like["levels"][name] if like else None)
        else:
            values[column] = table.numbers(column)
    targets = code_targets(table, roles, like)
    values |= targets.values

    taps = like["taps"] if like else options.get("taps")
    missing = options.get("missing") or (like and like.get("missing") == "fill" and "fill") or None
    if to_answer and any(np.isnan(values[column]).any() for column in roles.targets if column not in roles.inputs):
        data = code(table, replace(roles, targets=[], one_hot=None), options, like)
        if taps:
            return data
        aside = replace(table, left_out={})  # these rows are answered, so they are not left out
        with contextlib.suppress(DataError):  # no row may be complete
            return replace(data, test=code(aside, roles, options | {"missing": missing or "drop"}, like))
        return data
    rows = _complete_rows(table, roles, values, missing, bool(taps))
    features = [f"{name}={word}" if name in levels else name for name in names for word in levels.get(name, [""])]
    X = _inputs([(values[c], levels.get(n)) for n, c in zip(names, roles.inputs)], rows, table.name)
    filled = np.isnan(X) if missing == "fill" else None
    y = targets.of_rows(rows)
    row_names = None
    if roles.names:
        cells, index = roles.names.cells
        row_names = np.array(cells, object)[index[rows]].tolist()
    if taps:
        if levels:
            raise SettingError(f"A series needs numbers, and {listed(list(levels))} holds text. Use --drop.")
        own_past = roles.inputs == roles.targets
        window = Window.of(like or options, own_past)
        X, later = window.cut(X.astype(float), X.astype(float) if own_past or y is None else y)
        y, row_names = None if y is None else later, row_names and row_names[-len(X) :]
        by_taps = own_past and not (like or options).get("lags") and (like or options).get("horizon") is None
        steps = [lag + 1 for lag in window.lags] if by_taps else window.lags  # taps count back from the target
        features = [f"{name}(t-{step})" if step else f"{name}(t)" for name in names for step in steps]

    schema = like or {
        "columns": [column.name for column in table.columns],
        "named": table.named and not (table.matrix and table.columns[0].name == "x1"),
        "inputs": names,
        "levels": levels,
        "labels": targets.labels,
        "one_hot": targets.one_hot,
        "separate": len(targets.names) > 1,
        "taps": taps,
        "lags": options.get("lags") and list(options["lags"]),
        "horizon": options.get("horizon"),
        "missing": missing,
    }
    data = Dataset(
        table.name,
        X,
        y,
        features,
        targets.names,
        row_names,
        left_out=table.left_out,
        task=targets.task,
        why=targets.why or roles.why,
        alternative=roles.alternative,
        schema=schema,
        filled=filled,
        numbers=None if isinstance(rows, slice) else np.flatnonzero(rows),
        source_rows=None if isinstance(rows, slice) else len(rows),
    )
    if filled is not None and not filled.any():
        data = replace(data, filled=None)
    if like and data.filled is None:
        return data
    fill = like["fill"] if like and like["fill"] else data.typical()
    if data.filled is not None:
        np.copyto(data.X, fill, casting="same_kind", where=data.filled)  # in place, since X may be large
    return replace(data, schema=data.schema | {"fill": fill})


def _levels(table: Table, column: Column, known: list[str] | None) -> tuple[list[str], np.ndarray]:
    """A text input's words, and each row's place among them. A declared word that training lacked is none of them."""
    labels, index = table.labels(column, known)
    if known is None:
        return labels or ["?"], np.where(index < 0, np.nan, index)
    place = {label: i for i, label in enumerate(known)}
    for i, label in enumerate(labels):
        if label not in place and label not in (column.levels or ()):
            raise DataError(
                f"{table.where(int((index == i).argmax()), column)}: {label!r} was not in the training data, "
                f"which had {listed(known)}. Correct it, or train with such rows."
            )
    return known, np.array([*(place.get(label, len(known)) for label in labels), np.nan])[index]


def _complete_rows(
    table: Table, roles: Roles, values: dict[Column, np.ndarray], missing: str | None, series: bool
) -> np.ndarray | slice:
    """The rows to keep. A missing target is never made up, so its row is dropped also by `fill`."""
    gaps = {column: gap for column in values if (gap := np.isnan(values[column])).any()}
    emptiest = max((c for c in gaps if c not in roles.targets), key=lambda c: gaps[c].sum(), default=None)
    if gaps and (series or not missing):
        column = min(gaps, key=lambda column: gaps[column].argmax())
        row, count = int(gaps[column].argmax()), sum(int(gap.sum()) for gap in gaps.values())
        cure = "Use --missing drop to leave out such rows, or --missing fill to fill them in."
        if series:
            cure = "A series can have no gaps: fill them in the file."
        if column.kind == "text" and column.cell(row) not in words.BLANK:
            cure += f" If {column.cell(row)!r} is a label, use --text {table.flag(column)}."
        if emptiest and not series and 4 * gaps[emptiest].sum() > len(table.lines):
            cure = f"{_mostly_empty(table, emptiest, gaps[emptiest])}. {cure}"
        raise DataError(f"{table.where(row, column)}: a value is missing ({count:,} in all). {cure}")
    lost = [gap for column, gap in gaps.items() if missing == "drop" or column in roles.targets]
    if not lost:
        return slice(None)
    kept = ~np.any(lost, axis=0)
    if not kept.any():
        raise DataError(f"Every row of {table.name} lacks a value. Use --missing fill, or --drop a column.")
    why = "missing values" if missing == "drop" else "no target"
    if missing == "drop" and emptiest and 4 * gaps[emptiest].sum() > len(table.lines):
        why += f"; {_mostly_empty(table, emptiest, gaps[emptiest])}"
    table.left_out[counted(int((~kept).sum()), "row")] = why
    return kept


def _mostly_empty(table: Table, column: Column, gap: np.ndarray) -> str:
    share = f"{int(gap.sum()):,} of {len(gap):,} rows"
    return f"{column.name} is empty in {share}, and --drop {table.flag(column)} leaves it out"


def _inputs(columns: list[tuple[np.ndarray, list[str] | None]], kept: np.ndarray | slice, name: str) -> np.ndarray:
    """The matrix of inputs in the `kept` rows, with NaN in its gaps."""
    rows, width = len(columns[0][0]), sum(len(levels or [""]) for _, levels in columns)
    require_memory(9.0 * rows * width, f"The {width:,} inputs of {name}", "Leave out columns with --drop.")
    X = np.empty((len(columns[0][0][kept]), width), np.result_type(*{values.dtype for values, _ in columns}))
    step, done = max(4096, rows // 256), 0  # a few rows at a time stay in the processor's cache
    for start in range(0, rows, step):
        pieces = []
        for values, levels in columns:
            piece = values[None, start : start + step]
            if levels:
                piece = np.where(np.isnan(piece), np.nan, piece == np.arange(len(levels))[:, None])
            pieces.append(piece)
        part = np.concatenate(pieces).T
        if not isinstance(kept, slice):
            part = part[kept[start : start + step]]
        X[done : done + len(part)] = part
        done += len(part)
    return X

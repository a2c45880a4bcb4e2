"""Columns that hold only yes and no: one-hot blocks, and the inputs of a truth table."""

import numpy as np

from .table import Column

LEVELS = ((0, 1), (-1, 1), (0.1, 0.9))  # the values for no and yes in one-hot columns


def one_hot_levels(columns: list[Column]) -> tuple[float, float] | None:
    """The values for no and yes, if each complete row says yes in just one of these columns."""
    block = one_hot_run(columns)
    return block[1] if block and len(block[0]) == len(columns) else None


def one_hot_run(columns: list[Column]) -> tuple[list[Column], tuple[float, float]] | None:
    """The longest run of one-hot columns that starts with the first of these, and its two values."""
    for low, high in LEVELS:
        run: list[Column] = []
        ones = np.zeros(len(columns[0].values))  # how often each row says yes; NaN where it has a gap
        for column in columns:
            values = _bits(column, low, high)
            if values is None or np.any(ones + values > 1):
                break
            ones += values
            run.append(column)
        complete = ones[~np.isnan(ones)]
        used = sum(has(column, high) for column in run) if complete.all() else 0
        if used > 1 and 2 * len(complete) > len(ones):
            return run, (low, high)
    return None


def _bits(column: Column, low: float, high: float) -> np.ndarray | None:
    """A column as 0 and 1, if it has no other values than these two."""
    values = yes_no_numbers(column)
    if values is None:
        return None
    for part in (values[:10], values):  # most columns fail in their first rows
        if not np.all((part == low) | (part == high) | np.isnan(part)):
            return None
    return np.where(np.isnan(values), np.nan, values == high)


def yes_no_numbers(column: Column) -> np.ndarray | None:
    """A column's numbers, also where it holds categories such as 0 and 1, or True and False."""
    if column.spellings is None:
        return column.values
    meanings = {"0": 0, "1": 1, "-1": -1, "false": 0, "true": 1, "": np.nan, "?": np.nan}
    if not all(cell.lower() in meanings for cell in column.counts):
        return None
    return np.array([meanings.get(cell.lower(), np.nan) for cell in column.spellings], float)[column.values]


def has(column: Column, value: float) -> bool:
    return bool(np.any(yes_no_numbers(column) == value))


def is_two_valued(column: Column) -> bool:
    return len(np.unique(column.values[:1000])) <= 2


def is_truth_table(columns: list[Column]) -> bool:
    """Whether the rows are every combination of two values, each once."""
    rows = len(columns[0].values)
    if rows != 2 ** len(columns) or not all(map(is_two_valued, columns)):
        return False
    return len(np.unique(np.column_stack([column.values for column in columns]), axis=0)) == rows


def nearly_one_hot(columns: list[Column]) -> tuple[list[Column], int] | None:
    """The first three or more columns, if they are one-hot in all but a few rows, and the first of those rows."""
    for low, high in LEVELS:
        ones, found = np.zeros(len(columns[0].values)), None
        for count, column in enumerate(columns, 1):
            if (values := _bits(column, low, high)) is None:
                break
            ones += values
            odd = np.flatnonzero((ones != 1) & ~np.isnan(ones))
            if count > 2 and len(ones) >= 20 and 0 < len(odd) <= max(1, len(ones) / 50) and _is_common(values):
                found = found or (columns[:count], int(odd[0]))
        if found:
            return found
    return None


def _is_common(bits: np.ndarray) -> bool:
    return bool(np.nansum(bits) > 2)


def marks_of_classes(inputs: list[Column], target: Column) -> list[Column]:
    """The inputs that each say yes for just one of the target's classes, if all classes, or all but one, have one."""
    labels, index = target.cells
    if len(index) < max(12, 3 * len(labels)):
        return []
    marks: dict[Column, int] = {}
    for column in inputs:
        found = (_bits(column, low, high) for low, high in LEVELS)
        bits = next((values for values in found if values is not None), None)
        if bits is not None and np.array_equal(bits, index == index[bits.argmax()]):
            marks[column] = index[bits.argmax()]
    enough = len(set(marks.values())) >= max(2, len(labels) - 1)
    return list(marks) if enough and len(marks) < len(inputs) else []

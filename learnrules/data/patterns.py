"""Makes patterns from plain numbers: one picture in each row, and two values where there were many."""

import math
from dataclasses import replace

import numpy as np

from learnrules.rules.errors import DataError

from .dataset import Dataset
from .options import Request
from .second_files import names_a_file
from .table import Table, from_array

LONG_ROW = 50  # a file of one longer row is unlikely to be one sample


def regroup(table: Table, request: Request) -> tuple[Table, tuple[int, ...] | None]:
    """A picture or a time step in each row, where the file lays them out in another way. And the pictures' shape."""
    rows, width = len(table.lines), len(table.columns)
    options = request.options
    shape, target = options.get("shape"), options.get("target", "none")
    if table.named or options.keys() & {"features", "drop"} or not (target == "none" or names_a_file(table, request)):
        return table, shape
    series = rows == 1 and bool(request.like["taps"] if request.like else "taps" in options)
    one_sample = request.two_valued or request.like or options.get("target") == "none"
    if rows == 1 and width > LONG_ROW and not (shape or series or one_sample):
        raise DataError(
            f"{table.name} is one row of {width:,} values. Cut it into samples with --shape, "
            "or read it as one column with --transpose."
        )
    blocks = np.split(table.lines, np.flatnonzero(np.diff(table.lines) > 1) + 1) if rows < 10**5 else []
    stacked = len(blocks) > 1 and len({len(block) for block in blocks}) == 1 and len(blocks[0]) > 1
    stacked = stacked and not (shape or (request.supervised and target == "none") or request.like)
    if not (shape or series or stacked) or any(column.kind != "numbers" for column in table.columns):
        return table, shape
    values = np.column_stack([table.numbers(column) for column in table.columns])
    if stacked and len(np.unique(values)) <= 2:  # pictures with blank lines between them
        shape = (len(blocks[0]), width)
    size = math.prod(shape) if shape else 1 if series else width
    if size == width or values.size % size or (size % width and width % size):
        return table, shape
    return replace(from_array(table.name, values.reshape(-1, size)), left_out=table.left_out), shape


def two_valued(data: Dataset, grey: bool | None) -> Dataset:
    """Grey patterns as +1 above the middle of each one's range, and −1 elsewhere.

    If `grey` is None, the values decide. Two values with a few slips among them are not grey, and stay as they are.
    """
    X = np.asarray(data.X)
    if grey is None:
        counts = np.sort(np.unique(X, return_counts=True)[1])
        grey = len(counts) > 3 and counts[:-2].sum() > X.size / 10
    if not grey or (X.min() == -1 and np.isin(X, (-1, 0, 1)).all()):
        return data
    low, high = X.min(axis=1, keepdims=True), X.max(axis=1, keepdims=True)
    middle = np.where(low < high, (low + high) / 2, (X.min() + X.max()) / 2)
    left_out = data.left_out | {"the shades of grey": "split at the middle of each pattern's range"}
    return replace(data, X=np.where(middle < X, 1, -1), schema=data.schema | {"grey": True}, left_out=left_out)

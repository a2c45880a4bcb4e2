"""Checks and codes what the user passes in: inputs, targets and their scaling."""

import numbers
import sys
from typing import Any

import numpy as np

from learnrules.rules.errors import DataError

MOST_CLASSES = 1000


class NotNumbersError(DataError, TypeError):
    """Inputs that are not even text."""


def as_table(X: Any, what: str = "X") -> np.ndarray:
    """Rows of numbers as a contiguous float array. float32 stays as it is, and is not copied."""
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(X):
        raise DataError(f"{what} is a sparse matrix. Make it dense with .toarray().")
    if type(X).__name__ == "Dataset":
        raise DataError("A data set holds both X and y. Pass its parts, as in fit(*data) or predict(data.X).")
    try:
        table = np.asarray(X)
    except ValueError:
        raise DataError(f"The rows of {what} differ in length. Every row needs a value for each input.") from None
    if table.dtype.kind in "cmM":
        raise DataError(f"Complex data not supported, nor dates: {what} must hold real numbers.")
    if table.ndim != 2:
        cure = "Reshape your data: one row is [[1, 2]], and one input is [[1], [2]]."
        raise DataError(f"{what} must be a table with a row for each sample, but its shape is {table.shape}. {cure}")
    if not table.size:
        count = "0 feature(s)" if len(table) else "0 sample(s)"
        raise DataError(f"{what} is empty: {count} (shape={table.shape}) while a minimum of 1 is required.")
    try:
        return np.ascontiguousarray(table, dtype=np.float32 if table.dtype == np.float32 else float)
    except (ValueError, TypeError) as error:
        for (row, column), cell in np.ndenumerate(table):
            if not isinstance(cell, numbers.Real) and not _reads_as_number(cell):
                place = f"{what} has {str(cell)!r} in row {row + 1}, column {_column(X, column)}"
                raise NotNumbersError(f"{place}, where a number is needed ({error}).") from None
        raise


def _reads_as_number(cell: Any) -> bool:
    try:
        float(cell)
    except (ValueError, TypeError):
        return False
    return True


def _column(X: Any, index: int) -> str:
    return f"{index + 1} ({X.columns[index]})" if hasattr(X, "columns") else str(index + 1)


def require_finite(table: np.ndarray, what: str = "X", named: Any = None) -> None:
    """Raise an error that names the first NaN or infinity."""
    with np.errstate(all="ignore"):
        if np.isfinite(np.einsum("ij->", table)):
            return
    for row, column in np.argwhere(~np.isfinite(table))[:1]:
        value = "NaN (a missing value)" if np.isnan(table[row, column]) else "infinity"
        raise DataError(f"{what} has {value} in row {row + 1}, column {_column(named, column)}. Drop or fill it.")


def column_names(X: Any) -> np.ndarray | None:
    """The names of a data frame's columns, if they are all text."""
    names = list(getattr(X, "columns", ()))
    return np.array(names, dtype=object) if names and all(isinstance(name, str) for name in names) else None


def as_targets(y: Any, rows: int) -> np.ndarray:
    """A target, or a row of targets, for each row; none missing."""
    try:
        targets = np.asarray(y)
    except ValueError:
        raise DataError("The rows of y differ in length.") from None
    if targets.ndim not in (1, 2) or len(targets) != rows or not targets.size or targets.dtype.kind == "c":
        raise DataError(f"X has {rows} rows, but y has shape {targets.shape}. Give a real target for each row.")
    if targets.dtype == object:
        for index, cell in enumerate(targets.flat):
            if str(cell) in ("None", "nan", "<NA>") and not isinstance(cell, str):
                raise DataError(f"y has NaN (a missing value) in row {index * rows // targets.size + 1}. Drop it.")
        kinds = {isinstance(cell, numbers.Real) for cell in targets.flat}
        if len(kinds) > 1:
            raise DataError("y mixes numbers with text. Make every label one or the other.")
        targets = np.array(targets.tolist()) if kinds == {True} else targets
    if targets.dtype.kind == "f":
        require_finite(targets.reshape(rows, -1), "y")
    return targets


def infer_task(y: np.ndarray) -> str:
    """Text is classified, and so is a column of whole numbers with two values, or with few that repeat."""
    if y.dtype.kind not in "biuf" or (y.dtype == bool and y.size == len(y)):
        return "classify"
    if y.size > len(y) or np.any(y.flat[:100] % 1) or (y.dtype.kind == "f" and np.any(y % 1)):
        return "regress"
    values, counts = np.unique(y, return_counts=True)
    repeat = len(y) >= 2 * len(values)
    few = len(values) <= 20 and np.abs(values.astype(float)).max() < 1000  # larger ones are amounts
    numbered = len(values) <= MOST_CLASSES and values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1
    even = counts.min() >= max(3, counts.max() / 4)
    return "classify" if len(values) == 2 or (repeat and (few or (numbered and even))) else "regress"


def find_classes(y: np.ndarray) -> np.ndarray:
    """The sorted labels."""
    if y.size > len(y):
        raise DataError(f"A classifier takes one label for each row, not {y.shape[1]}. Use task=regress.")
    classes = np.unique(y)
    fractions = classes.dtype.kind == "f" and len(classes) > max(2, len(y) / 2) and np.any(classes % 1)
    if fractions or len(classes) > MOST_CLASSES:
        raise DataError(
            f"The target has {len(classes):,} values, which look continuous and not like class labels. "
            "Use task=regress, with a rule that can."
        )
    return classes


def class_indices(classes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The place of each label among the classes, or −1 where it is none of them."""
    y = y.ravel()
    if (classes.dtype.kind in "biuf") != (y.dtype.kind in "biuf"):
        return np.full(len(y), -1)
    if len(classes) == 2:  # much faster than a search
        return np.where(y == classes[1], 1, np.where(y == classes[0], 0, -1))
    index = np.minimum(np.searchsorted(classes, y), len(classes) - 1)
    return np.where(classes[index] == y, index, -1)


def distinct_rows(X: np.ndarray, order: np.ndarray, most: int) -> list[int]:
    """The first rows in `order` that all differ, up to `most` of them."""
    found: dict[bytes, int] = {}
    for row in order:
        if len(found) == most:
            break
        found.setdefault((X[row] + 0.0).tobytes(), int(row))
    return list(found.values())


def fit_scaling(kind: str, X: np.ndarray) -> dict[str, np.ndarray]:
    """What to subtract from each column and what to divide it by. A constant column is not divided."""
    if kind in ("none", "unit"):
        return {}
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    if kind == "minmax":
        return {"offset": low, "divisor": np.where(span > 0, span, 1)}
    mean = np.where(span > 0, X.mean(axis=0, dtype=float), low)
    if kind == "center":
        return {"offset": mean, "divisor": np.ones_like(mean)}
    squares = sum(((X[start : start + 4096] - mean) ** 2).sum(axis=0) for start in range(0, len(X), 4096))
    return {"offset": mean, "divisor": np.where(span > 0, np.sqrt(squares / len(X)), 1)}


def scaled(X: np.ndarray, kind: str, scaling: dict[str, np.ndarray]) -> np.ndarray:
    if kind == "unit":
        return unit_rows(X)
    if not scaling:
        return X
    result = X - scaling["offset"].astype(X.dtype)
    result /= scaling["divisor"].astype(X.dtype)
    return result


def unit_rows(X: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return X / np.where(lengths > 0, lengths, 1)


def remembered(old: np.ndarray | None, new: np.ndarray) -> np.ndarray:
    """Rows to keep after those kept before. They are copied, unless they are too large to hold twice."""
    if old is not None:
        return np.concatenate([old, new])
    return new.copy() if new.nbytes < 2**26 else new

"""Checks and codes what the user passes in: inputs and targets."""

import numbers
import sys
from typing import Any

import numpy as np

from learnrules.rules.errors import DataError

from .limits import require_memory

MOST_CLASSES = 1000
FEW_CLASSES = 20  # whole numbers with more values than this are classes only if they count them


class Described(np.ndarray):
    """A data set's X or y. It is an ordinary array that also says what the data set knows of it.

    So `fit(*data)` learns the columns' `names`, whether the rows are a `series`, and the targets' `task`.
    A part of it, or anything computed from it, says nothing.
    """

    facts: dict[str, Any] = {}

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        return array[()] if return_scalar else array

    def __getitem__(self, index: Any) -> Any:
        return np.asarray(self)[index]

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def describing(array: np.ndarray, **facts: Any) -> np.ndarray:
    """The array with these facts, or as it is if none is known."""
    if not any(facts.values()):
        return array
    described = array.view(Described)
    described.facts = facts
    return described


def stated(array: Any, fact: str) -> Any:
    return array.facts.get(fact) if isinstance(array, Described) else None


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
    """The names of the columns of a data frame or a data set, if they are all text."""
    names = list(stated(X, "names") or getattr(X, "columns", ()))
    return np.array(names, dtype=object) if names and all(isinstance(name, str) for name in names) else None


def in_order(X: Any, known: np.ndarray | None) -> Any:
    """The `known` columns of X, if it names its own. Otherwise X as it is."""
    found = column_names(X)
    if found is None or known is None or list(found) == list(known):
        return X
    names = list(found)
    if missing := [name for name in known if name not in names]:
        raise DataError(f"X lacks the columns {', '.join(missing)}, which the network learned from.")
    return X[:, [names.index(name) for name in known]] if isinstance(X, Described) else X[list(known)]


def require_layers(layers: Any, name: str) -> None:
    """Weights or biases, which the user may have replaced."""
    arrays = isinstance(layers, list | tuple) and all(isinstance(part, np.ndarray) and part.ndim for part in layers)
    if not arrays or not layers or any(part.dtype not in (np.float32, np.float64) for part in layers):
        raise DataError(f"The network's arrays do not fit together: {name} must be a list of float arrays.")


def as_weights(sample_weight: Any, rows: int) -> np.ndarray | None:
    """How much each row counts in a score."""
    if sample_weight is None:
        return None
    weights = as_table(np.reshape(sample_weight, (-1, 1)), "sample_weight").ravel()
    if len(weights) != rows or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise DataError(f"sample_weight needs a number for each of the {rows} rows, none negative and not all 0.")
    return weights


def as_targets(y: Any, rows: int) -> np.ndarray:
    """A target, or a row of targets, for each row; none missing."""
    try:
        targets = np.asarray(y)
    except ValueError:
        raise DataError("The rows of y differ in length.") from None
    if targets.ndim not in (1, 2) or len(targets) != rows or not targets.size or targets.dtype.kind == "c":
        raise DataError(f"X has {rows} rows, but y has shape {targets.shape}. Give a real target for each row.")
    targets = from_objects(targets)
    if targets.dtype.kind == "f":
        require_finite(targets.reshape(rows, -1), "y")
    return targets


def from_objects(y: np.ndarray) -> np.ndarray:
    """Numbers in an array of objects, as numbers. Other targets stay as they are."""
    if y.dtype != object:
        return y
    for index, cell in enumerate(y.flat):
        if str(cell) in ("None", "nan", "<NA>", "NaT") and not isinstance(cell, str):
            raise DataError(f"y has NaN (a missing value) in row {index * len(y) // y.size + 1}. Drop it.")
    kinds = {isinstance(cell, numbers.Real | np.bool_) for cell in y.flat}
    if len(kinds) > 1:
        raise DataError("y mixes numbers with text. Make every label one or the other.")
    return np.array(y.tolist()) if kinds == {True} else y


def _numbered(values: np.ndarray) -> bool:
    """Whether sorted whole numbers count up from 0 or 1, as class numbers do."""
    return len(values) <= MOST_CLASSES and values[0] in (0, 1) and values[-1] == values[0] + len(values) - 1


def yes_no_levels(y: np.ndarray) -> np.ndarray | None:
    """The values for no and yes, if y has several columns that hold only 0 and 1, or only −1 and 1."""
    if y.ndim != 2 or y.shape[1] < 2 or not y.size or y.dtype.kind not in "biuf":
        return None
    low, high = y.min(), y.max()
    if high != 1 or low not in (0, -1) or not np.all((y == low) | (y == high)):
        return None
    return np.array([low, high])


def one_hot_levels(y: np.ndarray) -> np.ndarray | None:
    """The same, if each row says yes just once."""
    levels = yes_no_levels(y)
    return levels if levels is not None and np.all((y == 1).sum(axis=1) == 1) else None


def infer_task(y: np.ndarray) -> str:
    """Text and yes/no columns are classified. So is a column of whole numbers with two values, or few that repeat."""
    if y.dtype.kind not in "biuf" or y.dtype == bool or yes_no_levels(y) is not None:
        return "classify"
    if y.size > len(y) or np.any(y.flat[:100] % 1) or (y.dtype.kind == "f" and np.any(y % 1)):
        return "regress"
    values, counts = np.unique(y, return_counts=True)
    repeat = len(y) >= 2 * len(values)
    most = 10 if y.dtype.kind == "f" else FEW_CLASSES  # floats are more often amounts
    few = len(values) <= most and np.abs(values.astype(float)).max() < 1000  # and so are large numbers
    even = counts.min() >= max(3, counts.max() / 4) or counts.min() == counts.max()
    return "classify" if len(values) == 2 or (repeat and (few or (_numbered(values) and even))) else "regress"


def looks_continuous(y: np.ndarray) -> bool:
    """Whether many values cannot be class numbers, even for a rule that only classifies."""
    if y.dtype.kind not in "iuf":
        return False
    values = np.unique(y)
    return bool(np.any(values % 1)) or not _numbered(values) or len(y) < 2 * len(values)


def outgrows(classes: np.ndarray, y: np.ndarray) -> bool:
    """Whether a few whole numbers that were taken for classes are too many, or not whole, once y is added."""
    if len(classes) > FEW_CLASSES or classes.dtype.kind == "b" or np.any(classes % 1):
        return False
    values = np.union1d(classes, y)
    return len(values) > FEW_CLASSES or bool(np.any(values % 1))


def require_labels(y: np.ndarray) -> None:
    if y.size > len(y):
        raise DataError(
            f"This classifier takes one label or one-hot class for each row, not {y.shape[1]} targets. "
            "Use task=regress, or a rule with an output for each, such as backprop."
        )


def find_classes(y: np.ndarray) -> np.ndarray:
    """The sorted labels."""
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


def remembered(old: np.ndarray | None, new: np.ndarray) -> np.ndarray:
    """A copy of the rows to keep, after those kept before."""
    parts = [new] if old is None else [old, new]
    require_memory(sum(part.nbytes for part in parts), "A copy of the rows to keep", "Use fewer rows.")
    return np.concatenate(parts)

"""What the compiled forms are made of. `instructions.py` turns each of these functions into a few instructions."""

from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np

F = TypeVar("F", bound=Callable)
T = TypeVar("T", bound=tuple)


class Layout(NamedTuple):
    """What the compiler may assume about a loop's arrays. NumPy needs none of it."""

    real: type = np.float64
    lanes: int = 1  # the seeds that run at once. With more than one, they are the last axis of each array.
    size: str = "small"  # small, online, tiled or blas: which matrix products suit the layers
    one_unit: bool = False  # each table of signals has a single column


def real(number: Any) -> Any:
    """The number in the loop's own precision."""
    return np.float64(number)


def single() -> bool:
    """Whether that precision is float32."""
    return False


def power_of_two(exponent: float) -> float:
    return 2.0**exponent


def prefetch(row: np.ndarray, index: int) -> None:
    """A hint that row[index] will be read soon."""


def cells(array: np.ndarray) -> np.ndarray:
    """A contiguous array as one long row."""
    return array.reshape(-1)


def flat_rows(array: np.ndarray) -> np.ndarray:
    """The same as a table, in which a row holds all the lanes of one column, and then those of the next."""
    return array.reshape(len(array), -1)


def first_rows(arrays: T, count: int) -> T:
    """A named tuple of arrays, each cut to its first rows."""
    return arrays if count == len(arrays[0]) else type(arrays)(*[array[:count] for array in arrays])


def run_length(values: tuple, whole: np.ndarray, size: int) -> int:
    """The size of an array among the values that has fewer axes than `whole` and so repeats; else `size`."""
    return next((part.size for part in values if 0 < np.ndim(part) < whole.ndim), size)


def items(values: tuple, whole: np.ndarray, first: int, index: int) -> tuple:
    """One number for each value: cell first + index of an array like `whole`, and cell index of one that repeats."""
    return tuple(
        part.flat[index + first * (part.ndim == whole.ndim)] if isinstance(part, np.ndarray) else part
        for part in values
    )


def store(arrays: tuple, index: int, numbers: Any) -> None:
    """Put one number, or one for each array, in this cell."""
    for array, number in zip(arrays, numbers if isinstance(numbers, tuple) else (numbers,)):
        array.flat[index] = number


def blas_add_outer(a: np.ndarray, b: np.ndarray, out: np.ndarray) -> None:
    """BLAS adds a product in place, which saves a pass over a large matrix."""
    out += a.T @ b


def reassociated(function: F) -> F:
    """Let the compiler reorder this function's sums, so that they fill the vector lanes, in all but small layers."""
    vars(function)["reassociated"] = True
    return function


def calls_blas(function: F) -> F:
    """Keep numba's reference counts in this function, since np.dot needs them."""
    vars(function)["calls_blas"] = True
    return function

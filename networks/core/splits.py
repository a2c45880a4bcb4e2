"""Splits of the rows. A series is split in time. Other rows are drawn by a seed, with each class in proportion."""

from typing import Any

import numpy as np

from learnrules.rules.errors import DataError, SettingError


def is_series(X: np.ndarray, y: np.ndarray | None) -> bool:
    """Whether the rows come from a delay line: some column repeats its neighbour, or the target, one row later."""
    if len(X) < 8:
        return False
    lagging = X[1:8, 1:] == X[:7, :-1]
    leading = X[1:8, :-1] == X[:7, 1:]
    pairs = [(X[:, j + 1], X[:, j]) for j in np.flatnonzero(lagging.all(axis=0) & X[:7, :-1].any(axis=0))]
    pairs += [(X[:, j], X[:, j + 1]) for j in np.flatnonzero(leading.all(axis=0) & X[:7, 1:].any(axis=0))]
    if y is not None and y.dtype.kind in "iuf":
        pairs += [(X[:, j], y.reshape(len(y), -1)[:, 0]) for j in (0, -1)]
    return any(_delays(old, new) for old, new in pairs)


def _delays(old: np.ndarray, new: np.ndarray) -> bool:
    """A column that seldom changes, or only counts up, can match by chance."""
    if not np.array_equal(old[1:], new[:-1]):
        return False
    changes = np.diff(new.astype(float))
    return 4 * int(np.count_nonzero(changes)) > max(len(changes), 24) and not np.allclose(changes, changes[0])


def _dealt(rows: int, labels: Any, seed: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows in a random order but grouped by class, and the class of each."""
    order = np.random.default_rng(seed).permutation(rows)
    groups = np.zeros(rows, int) if labels is None else np.unique(labels, return_inverse=True)[1].ravel()
    order = order[np.argsort(groups[order], kind="stable")]
    return order, groups[order]


def hold_out(
    rows: int, share: float, labels: Any = None, seed: Any = 0, in_time: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on and the rows held out, each in their given order.

    `in_time` holds out the last rows. Otherwise no class is held out whole.
    """
    if not 0 < share < 1:
        raise SettingError(f"The share to hold out must be between 0 and 1, not {share:g}.")
    order, groups = (np.arange(rows)[::-1], np.zeros(rows, int)) if in_time else _dealt(rows, labels, seed)
    sizes = np.bincount(groups)
    # A class's n-th row is due when n rows are its share, and its last row is never due.
    place = np.arange(rows) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    due = np.where(place < sizes[groups] - 1, (place + 0.5) / sizes[groups], np.inf)
    chosen = np.argsort(due, kind="stable")[: min(max(1, round(rows * share)), rows - len(sizes))]
    if not len(chosen):
        raise DataError(f"With {rows} sample(s), none can be held out. Give more rows, or hold none out.")
    held = np.zeros(rows, bool)
    held[order[chosen]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def folds(
    rows: int, count: int, labels: Any = None, seed: Any = 0, in_time: bool = False
) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each of `count` folds, the rows to train on and the rows to test on.

    `in_time` cuts the rows into count + 1 blocks, and tests each block but the first after training on those before.
    """
    if not 2 <= count <= (most := rows - in_time):
        raise SettingError(f"The number of folds must be from 2 to {most} for these {rows} rows, not {count}.")
    if in_time:
        return [(np.arange(block[0]), block) for block in np.array_split(np.arange(rows), count + 1)[1:]]
    fold = np.empty(rows, int)
    fold[_dealt(rows, labels, seed)[0]] = np.arange(rows) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]

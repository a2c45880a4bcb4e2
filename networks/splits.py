"""Seeded splits of the rows. With labels, every part gets its share of each class."""

from typing import Any

import numpy as np

from learnrules.rules.errors import DataError, SettingError


def _dealt(rows: int, labels: Any, seed: Any) -> tuple[np.ndarray, np.ndarray]:
    """The rows in a random order but grouped by class, and the class of each."""
    order = np.random.default_rng(seed).permutation(rows)
    groups = np.zeros(rows, int) if labels is None else np.unique(labels, return_inverse=True)[1].ravel()
    order = order[np.argsort(groups[order], kind="stable")]
    return order, groups[order]


def hold_out(rows: int, share: float, labels: Any = None, seed: Any = 0) -> tuple[np.ndarray, np.ndarray]:
    """The rows to train on and the rows held out, each in their given order. No class is held out whole."""
    if not 0 < share < 1:
        raise SettingError(f"The share to hold out must be between 0 and 1, not {share:g}.")
    order, groups = _dealt(rows, labels, seed)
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


def folds(rows: int, count: int, labels: Any = None, seed: Any = 0) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each of `count` folds, the rows to train on and the rows to test on."""
    if not 2 <= count <= rows:
        raise SettingError(f"The number of folds must be from 2 to the number of rows ({rows}), not {count}.")
    fold = np.empty(rows, int)
    fold[_dealt(rows, labels, seed)[0]] = np.arange(rows) % count
    return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(count)]

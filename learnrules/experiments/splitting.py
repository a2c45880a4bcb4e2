"""Splits a data set into rows to train on and rows to test on."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks.core import splits
from learnrules.networks.core.inputs import infer_task, stated
from learnrules.networks.core.settings import SETTINGS
from learnrules.rules.settings import Setting

FLIPPED = Setting(0.0, "the share of a row's bits that are flipped", float, low=0, high=1)


def in_time(data: Dataset, how: str | None = None) -> bool:
    """Whether a test must lie later than its training rows: as `how` says, or else if the rows are a series."""
    if how is not None:
        return SETTINGS["split"].read("split", how) == "blocks"
    return bool(stated(data.X, "series")) or splits.is_series(data.X, data.y)


def as_dataset(X: Any, y: Any = None) -> Dataset:
    """Arrays as a data set with the task that `fit` would find. Its whole numbers become integers, which say less."""
    data = Dataset("data", X, y)
    if data.task is None and data.y is not None and data.y.dtype.kind == "i":
        task = infer_task(np.asarray(y) if np.asarray(y).dtype.kind == "f" else data.y)
        if task != infer_task(data.y):
            return replace(data, task=task)
    return data


def _strata(data: Dataset) -> np.ndarray | None:
    y = data.y if data.schema.get("separate") else data.as_classes().y
    return y if data.task == "classify" and y is not None and y.ndim == 1 else None


def split(
    data: Dataset | tuple, share: float = 0.2, seed: int = 0, task: str | None = None, split: str | None = None
) -> tuple[Dataset, Dataset]:
    """A training set and a share held out. Split again for a third part.

    A series gives its last rows, and any other data random ones, with every class in proportion. `split` chooses
    instead: "blocks" or "random". The task is decided on all the rows, and both parts keep it.
    """
    data = data if isinstance(data, Dataset) else as_dataset(*data)
    if data.y is not None:
        data = replace(data, task=SETTINGS["task"].read("task", task or data.task or infer_task(data.y)))
    return data.split(*splits.hold_out(len(data.X), share, _strata(data), seed, in_time(data, split)))


def folds(data: Dataset, count: int, seed: int, how: str | None = None) -> Iterator[tuple[Dataset, Dataset]]:
    """The training and the test set of each fold."""
    parts = splits.folds(len(data.X), count, _strata(data), seed, in_time(data, how))
    return (data.split(*rows) for rows in parts)


def spoil(patterns: Any, share: float, seed: int = 0, levels: Any = None) -> np.ndarray:
    """Two-valued patterns, each with this share of its bits flipped."""
    patterns, share = np.asarray(patterns), FLIPPED.read("share", share)
    rows = np.atleast_2d(patterns)
    low, high = (rows.min(), rows.max()) if levels is None else levels
    places = np.random.default_rng([seed, 3]).permuted(np.indices(rows.shape)[1], axis=1)
    flipped = np.where(places < round(share * rows.shape[1]), np.where(rows == high, low, high), rows)
    return flipped.reshape(patterns.shape)

"""Chooses the rows and the inputs of a data set that a picture shows."""

from typing import Any

import numpy as np

from learnrules.networks.core.words import listed
from learnrules.rules.errors import SettingError

from .dataset import Dataset

MOST_POINTS = 2000


def some_rows(data: Dataset, most: int = MOST_POINTS) -> tuple[Dataset, str]:
    """Few enough rows to draw, and a note if some are left out."""
    if len(data.X) <= most:
        return data, ""
    rows = np.sort(np.random.default_rng(0).choice(len(data.X), most, replace=False))
    return data.take(rows), f"{most:,} of {len(data.X):,} rows shown"


def choose(axes: Any, names: list[str], what: str = "input") -> list[int]:
    """The places of one or two of these, given by name or by number from 1."""
    if isinstance(axes, str):
        axes = [axes] if axes in names else [part.strip() for part in axes.split(",")]
    places = []
    for word in map(str, np.atleast_1d(np.array(axes, object))):
        if word not in names and not (word.isdecimal() and 1 <= int(word) <= len(names)):
            known = f"{listed(names, 12)}, or a number from 1 to {len(names)}"
            raise SettingError(f"There is no {what} {word!r}. Choose from: {known}.")
        places.append(names.index(word) if word in names else int(word) - 1)
    if len(places) not in (1, 2) or len(set(places)) < len(places):
        raise SettingError(f"axes names one {what} or two different ones, such as 1,2.")
    return places


def plane(data: Dataset, axes: Any) -> list[int]:
    """The inputs to draw along: those chosen, or else the two that best tell the classes apart."""
    if axes is not None:
        return choose(axes, data.features)
    merit = np.zeros(data.X.shape[1])
    if len(merit) > 2 and len(data.X):
        X, y = some = some_rows(data)[0]
        merit = X.var(axis=0)
        if some.classes():
            means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])
            merit = np.where(merit > 0, means.var(axis=0) / np.where(merit > 0, merit, 1), -1).round(9)
        with np.errstate(all="ignore"):  # a copy of the best input, or its opposite, would add nothing
            scores = (X - X.mean(axis=0)) / X.std(axis=0)
        best = merit.argmax()
        copies = np.abs(scores.T @ scores[:, best]) > 0.9999 * len(X)
        merit[copies & (np.arange(len(merit)) != best)] = -0.5
    return sorted(np.argsort(-merit, kind="stable")[:2].tolist())

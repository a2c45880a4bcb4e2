"""How the rate changes as training goes on."""

from typing import Any

import numpy as np

from .settings import matrix

SCHEDULES = ("constant", "linear", "exponential", "inverse")


def listed(value: Any) -> tuple[float, ...]:
    """A positive rate for each epoch."""
    found = matrix(value).ravel()
    if found.min() <= 0:
        raise ValueError(value)
    return tuple(found.tolist())


def rates(schedule: Any, rate: float, epoch: np.ndarray, epochs: int, factor: float) -> tuple[np.ndarray, float]:
    """The rate at the start of each `epoch` (counted from 0), and how far it falls within one epoch."""
    match schedule:
        case "constant":
            return np.full(len(epoch), rate), 0.0
        case "linear":
            return rate * (1 - epoch / epochs), rate / epochs
        case "exponential":
            return rate * factor**epoch, 0.0
        case "inverse":
            return rate / (1 + epoch), 0.0
    return np.array(schedule)[np.minimum(epoch, len(schedule) - 1)], 0.0  # a list: its last rate holds

"""Trains one small classifier from many seeds at once. The seeds are one more axis of every array: the lanes.

A lane takes the same steps as a lone run from its seed, so the two agree to rounding.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine import epochs
from learnrules.networks.engine.arithmetic import STARTING, aligned, keys_for
from learnrules.networks.engine.epoch_run import Engine, EpochRun, largest_weight

LANES = 128  # the most in one loop


class Lanes(NamedTuple):
    """What a network offers to be run in lanes. Both take its parameters, with a column for each lane."""

    engine: Callable[[np.ndarray], Engine]
    measure: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]  # the accuracy and the loss on the training rows


class Outcomes(NamedTuple):
    """An entry for each seed."""

    stop: list[str]
    epochs: list[int]
    updates: list[int]
    accuracy: list[float]
    loss: list[float]


def suits_lanes(net: Any, X: Any, y: Any) -> bool:
    """Whether this job can be run in lanes."""
    if not hasattr(net, "_lanes") or not isinstance(run := net.start(X, y), EpochRun):
        return False
    job = run.job
    alike = (
        not job.held and not run.monitor and job.order != "misclassified" and job.init not in ("samples", "responsive")
    )
    return bool(alike and job.epochs and net._lanes(job))


def fit_seeds(net: Any, X: Any, y: Any, seeds: Sequence[int], width: int, watch: Callable | None = None) -> Outcomes:
    """How a run from each seed ends. `width` lanes run at a time."""
    job, outcomes = net.start(X, y).job, Outcomes([], [], [], [], [])
    lanes = net._lanes(job)
    for first in range(0, len(seeds), width):
        some = seeds[first : first + width]
        padded = np.resize(np.array(some, np.uint64), width)
        weights, biases = net._starting(job, keys_for(padded, STARTING))
        parameters = np.concatenate([part.reshape(-1, width) for part in weights + biases])
        run = EpochRun(net, job, lanes.engine(aligned(parameters.shape, net.weights_[0].dtype, parameters)), padded)
        run.watch = watch or run.watch  # type: ignore[method-assign]
        run.finish()
        log = run.log
        stops = np.where(np.abs(log.kept).max(axis=0) < largest_weight(job.X), log.stop, epochs.DIVERGED)
        found = (np.array(epochs.STOPS)[stops], log.epochs + run.one_more(), log.updates, *lanes.measure(log.kept))
        for column, values in zip(outcomes, found):
            column += values[: len(some)].tolist()
    return outcomes

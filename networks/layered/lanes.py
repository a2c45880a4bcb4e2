"""Trains one small multilayer classifier from many seeds at once, each in a lane of the same loop.

A lane does the same arithmetic in the same order as a lone run, so it ends with the same weights to the bit.
"""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.stepwise import packed
from learnrules.networks.engine import epochs
from learnrules.networks.engine.arithmetic import STARTING, keys_for
from learnrules.networks.engine.epoch_run import EpochRun, largest_weight
from learnrules.networks.engine.jit import frozen
from learnrules.rules import CreditRule
from learnrules.rules.formula import analyse

from .buffers import engine, predictor, shape_of, stack
from .multilayer import Multilayer

LANES = 128


class Outcomes(NamedTuple):
    """An entry for each seed."""

    stop: list[str]
    epochs: list[int]
    updates: list[int]
    accuracy: list[float]
    loss: list[float]


def suits_lanes(net: Any, X: Any, y: Any) -> bool:
    """Whether this job can be run in lanes, and is long enough to gain by it."""
    if not isinstance(net, Multilayer):
        return False
    job, rule = net.start(X, y).job, net.rule_  # type: ignore[attr-defined]
    shape = shape_of(net, job.batch_rows)
    plain = analyse(rule).proportional and not isinstance(rule, CreditRule) and "power" not in analyse(rule).reads
    small = shape.size == "small" and not shape.exact and job.hidden and job.classes and job.rows <= 256
    alike = (
        not job.held
        and job.keep == "last"
        and job.order != "misclassified"
        and job.init not in ("samples", "responsive")
    )
    return bool(plain and small and alike and job.epochs * job.rows >= 2000)


def fit_seeds(net: Any, X: Any, y: Any, seeds: Sequence[int], watch: Callable | None = None) -> Outcomes:
    """How a run from each seed ends."""
    job, outcomes = net.start(X, y).job, Outcomes([], [], [], [], [])
    shape = shape_of(net, job.batch_rows, LANES)
    for first in range(0, len(seeds), LANES):
        some = seeds[first : first + LANES]
        padded = np.resize(np.array(some, np.uint64), LANES)
        weights, biases = net._starting(job, keys_for(padded, STARTING))
        run = EpochRun(net, job, engine(net, job, packed(weights + biases, job.X.dtype), LANES), padded)
        run.watch = watch or run.watch  # type: ignore[method-assign]
        run.finish()
        log, tally, nothing = run.log, np.zeros((4, LANES)), np.empty((0, 0), job.X.dtype)
        order = np.tile(np.arange(job.rows, dtype=np.int32), (LANES, 1))
        predictor(shape, job.X.dtype)(
            1.0, stack(net, log.kept, 4, LANES), frozen(job.X), run.D, order, tally, 0, (log.stop[:0], nothing, nothing)
        )
        stops = np.where(
            np.abs(log.kept.reshape(-1, LANES)).max(axis=0) < largest_weight(job.X), log.stop, epochs.DIVERGED
        )
        found = (
            np.array(epochs.STOPS)[stops],
            log.epochs + run.one_more(),
            log.updates,
            (job.rows - tally[epochs.ERRORS]) / job.rows,
            tally[epochs.LOSS] / job.rows,
        )
        for column, values in zip(outcomes, found):
            column += values[: len(some)].tolist()
    return outcomes

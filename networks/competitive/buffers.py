"""Lays out the buffers of a competition, and reads a step's record from them."""

import functools
import math
from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.stepwise import carried
from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import epoch_loop
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.threads import in_pieces

from . import step


@functools.cache
def _trainer(binding: Binding, metric: str, normalize: bool, real: Any, small: bool) -> Kernel:
    return Kernel(epoch_loop(step.competition(binding, metric, normalize)), real, small)


@functools.cache
def _measurer(metric: str, real: Any, small: bool) -> Kernel:
    return Kernel(step.measuring(metric), real, small)


def measure(X: np.ndarray, w: np.ndarray, metric: str, whole: bool = False) -> tuple[np.ndarray, ...]:
    """Each row's nearest unit, its distance from it and, if the `whole` is wanted, from every unit."""
    require_memory(whole * len(X) * len(w) * X.itemsize, "The table of distances", "Use fewer rows or units.")
    kernel, w = _measurer(metric, X.dtype, X.shape[1] < 16), frozen(np.ascontiguousarray(w, X.dtype))
    winners, least, table = (
        np.empty(len(X), np.int64),
        np.empty(len(X), X.dtype),
        np.empty((whole * len(X), len(w)), X.dtype),
    )

    def run(part: slice) -> None:
        into = table[part] if whole else np.empty((1, len(w)), X.dtype)
        kernel(2e-6 * len(X) * (w.size + 2 * len(w)), frozen(X[part]), w, into, winners[part], least[part])

    in_pieces(run, len(X), w.size + 10 * len(w))
    return winners, least, table


def engine(network: Any, job: Job) -> Engine:
    real, count, binding, parameters = (
        job.X.dtype.type,
        len(network.weights_[0]),
        bind(network.rule_),
        network._packed(),
    )
    labels = network._indices(network.unit_labels_) if network.supervised else np.zeros(count, int)
    D = network._indices(job.y)[:, None] if network.supervised else np.zeros((1, 1), int)
    # A later piece takes up the shrinking radius where the last one left it.
    done = min(1, network.result_.epochs / (job.epochs - 1)) if job.epochs > 1 else 0
    net = step.Arena(
        parameters=parameters,
        w=parameters[:-count].reshape(count, -1),
        distances=np.zeros(count, real),
        y=np.zeros(count, real),
        winner=np.zeros(1, int),
        wins=carried(network.state_, "wins", np.zeros(count)),
        labels=labels,
        places=network.lattice().astype(real),
        around=real(count if job.topology == "ring" else math.inf),
        square=job.topology != "hex",
        radius=real(job.radius + (job.final_radius - job.radius) * done),
        final_radius=real(job.final_radius),
        conscience=real(job.conscience),
    )
    kernel = _trainer(binding, job.metric, job.normalize, real, job.inputs < 16)
    watched = ("loss", "updates", *("errors", "accuracy") * network.supervised)
    cost = len(parameters) + 2.0 * count
    return Engine(kernel, binding.values(network.rule_, real), net, job.X, D, cost, watched)


def describe(network: Any, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
    net = run.engine.net
    old = before[: net.w.size].reshape(net.w.shape)
    entries = {"x": run.X[rows[0]].copy(), "winner": int(net.winner[0]), "y": net.y.copy()}
    entries["net" if run.job.metric == "dot" else "distances"] = (
        -net.distances if run.job.metric == "dot" else net.distances.copy()
    )
    if network.supervised:
        entries |= {"label": run.job.y[rows[0]], "d": np.where(net.labels == run.D[rows[0], 0], 1.0, -1.0)}
    return entries | {"old_weights": [old], "change": [net.w - old]}

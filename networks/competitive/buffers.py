"""Lays out the buffers of a competition, and reads a step's record from them."""

import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.stepwise import carried
from learnrules.networks.engine.arithmetic import aligned
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.choice import CALL, CELL, FORMULA, query_size
from learnrules.networks.engine.distances import distances_by
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import Steps, epoch_loop
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.operations import average
from learnrules.networks.engine.primitives import Layout
from learnrules.networks.engine.threads import in_pieces
from learnrules.rules.errors import SettingError
from learnrules.rules.python_numbers import one_at_a_time

from . import step


def _layout(X: np.ndarray) -> Layout:
    return Layout(X.dtype.type, size="small" if X.shape[1] < 16 else "online")


_competition = functools.cache(step.competition)


def competition(network: Any, job: Job) -> Callable:
    """The function that takes one step of this job."""
    distances = distances_by(job.metric)
    return _competition(bind(network.rule_), distances, job.normalize, job.topology != "hex", bool(job.bounds))


@functools.cache
def _trainer(learn: Callable, layout: Layout) -> Kernel:
    return Kernel(epoch_loop(Steps(learn)), layout)


@functools.cache
def _measurer(metric: str, layout: Layout) -> Kernel:
    return Kernel(step.measuring(metric), layout)


def measure(X: np.ndarray, w: np.ndarray, metric: str, whole: bool = False) -> tuple[np.ndarray, ...]:
    """Each row's nearest unit, its distance from it and, if the `whole` is wanted, from every unit."""
    require_memory(whole * len(X) * len(w) * X.itemsize, "The table of distances", "Use fewer rows or units.")
    kernel, w = _measurer(metric, _layout(X)), frozen(np.ascontiguousarray(w, X.dtype))
    compiled = kernel.choose(CELL * len(X) * (3 * w.size + 5 * len(w)), query_size(X))
    winners, least = np.empty(len(X), np.int64), np.empty(len(X), X.dtype)
    table = np.empty((whole * len(X), len(w)), X.dtype)
    block = 1 if compiled else max(1, 2**15 // len(w))

    def run(part: slice) -> None:
        room = table[part] if whole else np.empty((block, len(w)), X.dtype)
        kernel(compiled, frozen(X[part]), w, room, winners[part], least[part])

    if compiled:
        in_pieces(run, len(X), w.size + 10 * len(w))
    else:
        for first in range(0, len(X), block):
            run(slice(first, first + block))
    return winners, least, table


def usual_radius_schedule(job: Job) -> str:
    """linear on a lattice; exponential for ranks, or if a radius_factor is given"""
    return "exponential" if hasattr(job.rule, "rank_outcome") or "radius_factor" in job.given else "linear"


def _shrinking(job: Job) -> tuple[bool, float]:
    """Whether the radius falls by equal factors, and by how much it or else its logarithm changes over the run."""
    if factor := getattr(job, "radius_factor", None):
        return True, (job.epochs - 1) * math.log(factor)
    if (getattr(job, "radius_schedule", None) or usual_radius_schedule(job)) == "linear":
        return False, job.final_radius - job.radius
    if not min(job.radius, job.final_radius) > 0:
        raise SettingError("radius and final_radius must be above 0. For the winner alone to learn, use competitive.")
    return True, math.log(job.final_radius / job.radius)


def engine(network: Any, job: Job) -> Engine:
    real, count = job.X.dtype.type, len(network.weights_[0])
    binding, parameters = bind(network.rule_), network._packed()
    labels = network._indices(network.unit_labels_) if network.labelled else np.zeros(count, int)
    D = network._indices(job.y)[:, None] if network.labelled else np.zeros((1, 1), int)
    # A later piece takes up the shrinking radius where the last one left it.
    done = min(1, network.result_.epochs / (job.epochs - 1)) if job.epochs > 1 else 0
    exponential, shrinkage = _shrinking(job)
    wins = carried(network.state_, "wins", np.zeros(count))
    kept = np.zeros((0, 0), real)
    if "carried" in binding.analysis.reads:
        kept = carried(network.state_, "carried", np.zeros((count, job.inputs), real))
    net = step.Arena(
        parameters=parameters,
        w=parameters[: count * job.inputs].reshape(count, -1),
        x=aligned((1, job.inputs), real),
        distances=np.zeros((1, count), real),
        handicapped=np.zeros((1, count), real),
        winner=np.zeros(1, np.int64),
        least=np.zeros(1, real),
        runner_up=np.zeros(1, np.int64),
        y=np.zeros(count, real),
        d=np.full(count, -1, real),
        net=np.zeros(count, real),
        ranks=np.zeros(count, real),
        carried=kept,
        ones=np.ones(count, real),
        wins=wins,
        steps=wins.sum(keepdims=True),
        labels=labels,
        lines=network.lattice()[:, 0].astype(real),
        columns=network.lattice()[:, 1].astype(real),
        around=tuple(map(real, network.closes_after())),
        radius=real(step.shrunk(job.radius, shrinkage, exponential, done)),
        shrinkage=real(shrinkage),
        exponential=exponential,
        conscience=real(job.conscience),
        bounds=tuple(map(real, job.bounds or (0, 0))),
    )
    kernel = _trainer(competition(network, job), _layout(job.X))
    watched = ("loss", "updates", *("errors", "accuracy") * network.labelled)
    cost = len(parameters) + 2.0 * count
    called = count * one_at_a_time(network.rule_, "outcome") + len(parameters) * binding.one_at_a_time
    work = CALL * (35 + 5 * count * job.normalize / 4) + CELL * 8 * cost + FORMULA * called
    return Engine(kernel, binding.values(network.rule_, real), net, job.X, D, cost, work, watched)


def describe(network: Any, net: step.Arena, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
    old = before[: net.w.size].reshape(net.w.shape)
    entries = {"x": run.X[rows[0]].copy(), "winner": int(net.winner[0]), "y": net.y.copy()}
    entries["net" if run.job.metric == "dot" else "distances"] = (
        -net.distances[0] if run.job.metric == "dot" else net.distances[0].copy()
    )
    if network.labelled:
        entries |= {"label": run.job.y[rows[0]], "d": np.where(net.labels == run.D[rows[0], 0], 1.0, -1.0)}
    seen = {"rank": net.ranks.astype(int), "x_average": average(net.x[0]), "carried": net.carried.copy()}
    entries |= {name: value for name, value in seen.items() if name in bind(network.rule_).analysis.reads}
    if hasattr(network.rule_, "rank_outcome"):
        entries |= {"rank": seen["rank"], "radius": float(net.notes.shared[0])}
    if hasattr(network.rule_, "pair_outcome"):
        entries |= {"runner_up": int(net.runner_up[0]), "ratio": float(net.notes.shared[0])}
    return entries | {"old_weights": [old], "change": [net.w - old]}

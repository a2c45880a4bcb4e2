"""Lays out the buffers of a resonance network, enlarges them as it grows, and answers rows without learning."""

import functools
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.runs import Step
from learnrules.networks.engine.arithmetic import ROUNDING, aligned
from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.choice import CALL, CELL, query_size
from learnrules.networks.engine.distances import nearest
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import Steps, epoch_loop
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.primitives import Layout

from . import step
from .overlaps import overlaps

if TYPE_CHECKING:
    from .network import Resonance

SPARE = 2**17  # weights that are set aside for new units, at the least


def _layout(w: np.ndarray) -> Layout:
    return Layout(w.dtype.type, size="small" if w.shape[1] < 16 else "online")


def _rounding(w: np.ndarray) -> float:
    return ROUNDING if w.dtype == float else 1e-6


@functools.cache
def _trainer(binding: Binding, layout: Layout) -> Kernel:
    return Kernel(epoch_loop(Steps(step.resonance(binding))), layout)


@functools.cache
def _measurer(layout: Layout) -> Kernel:
    return Kernel(overlaps, layout)


def _engine(network: "Resonance", job: Job) -> Engine:
    """Buffers that hold the network's units, and spare ones."""
    templates = network.weights_[0]
    (used, width), real = templates.shape, templates.dtype.type
    spare = min(max(used // 2, SPARE // width, 16), job.rows)
    room = max(used, min(used + spare, math.prod(job.units)))
    require_memory(4 * room * width * templates.itemsize, f"{room:,} clusters", "Lower the vigilance, or give units.")
    w = aligned((room, width), real)
    w[:used] = templates
    w[used:] = 1
    net = step.Field(
        parameters=w.reshape(-1),
        w=w,
        sizes=w.sum(axis=1),
        factors=np.append(network.choice_factors(), np.full(room - used, job.bottom_up)).astype(real),
        used=np.array([used], np.int64),
        row=aligned((1, job.inputs), real),
        x=aligned((1, width), real),
        overlaps=np.zeros((1, room), real),
        nets=np.zeros(room, real),
        matches=np.zeros(room, real),
        ranks=np.zeros((1, room), real),
        winner=np.zeros(1, np.int64),
        best=np.zeros(1, real),
        vigilance=real(job.vigilance * (1 - _rounding(w))),
        rounding=real(_rounding(w)),
    )
    binding = bind(network.rule_)
    kernel, values = _trainer(binding, _layout(w)), binding.values(network.rule_, real)
    return Engine(kernel, values, net, job.X, np.zeros((1, 1)), 0.0, 0.0, ("loss", "updates"), smooth=False)


class GrowingRun(EpochRun):
    """A step adds at most one unit, so the loop is called for no more steps than there are spare units."""

    network: "Resonance"

    def __init__(self, network: "Resonance", job: Job) -> None:
        self.earlier_votes = network.state_.get("votes")
        super().__init__(network, job, _engine(network, job))

    def _safe_steps(self) -> int:
        net = self.engine.net
        return 2**62 if len(net.w) >= math.prod(self.job.units) else len(net.w) - int(net.used[0])

    def _make_room(self) -> None:
        if self._safe_steps() < min(8, self.job.rows):
            self.network._adopt_field(self.engine.net)
            self.engine = _engine(self.network, self.job)

    def step(self) -> Step | None:
        self._make_room()
        return super().step()

    def _chunk(self, steps: int) -> None:
        self._make_room()
        cost = self._cost()
        self.engine = self.engine._replace(cost=cost, work=60 * CALL + 2 * CELL * cost)
        super()._chunk(min(steps, self._safe_steps()))

    def _cost(self) -> int:
        """The weights that a step reads. They may be twice as many before long."""
        net = self.engine.net
        return net.w[: 2 * net.used[0] + 8].size

    def planned_work(self) -> float:
        return min(self.plan.epochs, 3) * self.job.rows * (60 * CALL + 2 * CELL * self._cost())

    def _numbers(self) -> int:
        return self.X.size

    def _rates(self, epochs: np.ndarray) -> tuple[np.ndarray, float]:
        return np.full(len(epochs), float(getattr(self.network.rule_, "rate", 1.0))), 0.0

    def _publish(self, settle: bool) -> None:
        self.network._adopt_field(self.engine.net)
        super()._publish(settle)


def describe(run: GrowingRun, before: np.ndarray, binary: bool) -> dict[str, Any]:
    """The record of the last step. `before` holds the templates as they were ahead of it."""
    net = run.engine.net
    count, winner = min(len(before) + 1, len(net.w)), int(net.winner[0])
    nets = net.nets[:count].copy()
    tried = _tried(nets, winner)
    entries = {
        "x": net.x[0].copy(),
        "net": nets,
        "overlap": net.overlaps[0, :count].copy(),
        "match": net.matches[:count].copy(),
        "unit": np.array(tried),
        "resets": len(tried) - (winner != step.NO_UNIT),
        "new": winner == len(before),
    }
    if winner == step.NO_UNIT:
        return entries | {"winner": None}
    old = np.ones_like(net.w[winner]) if entries["new"] else before[winner]
    if binary and old.all():  # a given unit is unused if it has not the bottom-up weights that learning gives
        learned = run.network._learned_factors(run.network.rule_, old[None])[0]
        entries["new"] |= not np.isclose(nets[winner], learned * entries["overlap"][winner])
    return entries | {"winner": winner, "old_template": old, "template": net.w[winner].copy()}


def _tried(nets: np.ndarray, winner: int) -> list[int]:
    """The units in the order of the search, up to the winner. Of equal net inputs, the first unit's comes first."""
    ranks, unit, least = -nets[None].astype(float), np.zeros(1, np.int64), np.zeros(1)
    order: list[int] = []
    while len(order) < len(nets) and winner not in order[-1:]:
        nearest(ranks, unit, least)
        order.append(int(unit[0]))
        ranks[0, unit[0]] = step.RESET
    return order


class Answers(NamedTuple):
    """For each row: its cluster, its match with that cluster, and whether the match reaches the vigilance."""

    clusters: np.ndarray
    matches: np.ndarray
    accepted: np.ndarray


def compared(network: "Resonance", X: np.ndarray) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
    """For one block of these scaled rows at a time: which they are, and each unit's net input and match."""
    w = frozen(np.ascontiguousarray(network.weights_[0]))
    kernel, factors, sizes = _measurer(_layout(w)), network.choice_factors(), w.sum(axis=1)
    compiled = kernel.choose(2 * CELL * len(X) * w.size, query_size(X))
    block = max(1, 2**20 // (max(w.shape) if compiled else w.size))
    for first in range(0, len(X), block):
        rows = slice(first, first + block)
        x = network.coded(X[rows])
        shared = np.empty((len(x), len(w)), w.dtype)
        kernel(compiled, x, w, shared)
        yield rows, shared * factors, step.match(shared, sizes, x.sum(axis=1, keepdims=True))


def choose(network: "Resonance", nets: np.ndarray, matches: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's cluster, and whether it was accepted. If not, it goes to the unit with the largest net input."""
    vigilance = network.network_settings_["vigilance"] * (1 - _rounding(network.weights_[0]))
    accepted = (matches >= vigilance).any(axis=1)
    ranks = np.where(accepted[:, None], step.rank(nets, matches, vigilance), -nets)
    clusters = np.empty(len(ranks), np.int64)
    nearest(ranks, clusters, np.empty(len(ranks)))
    return clusters, accepted


def answers(network: "Resonance", X: np.ndarray) -> Answers:
    """The search, without learning."""
    found = Answers(np.empty(len(X), np.int64), np.empty(len(X)), np.empty(len(X), bool))
    for rows, nets, matches in compared(network, X):
        found.clusters[rows], found.accepted[rows] = choose(network, nets, matches)
        found.matches[rows] = matches[np.arange(len(matches)), found.clusters[rows]]
    return found

"""Lays out the buffers with which patterns are stored and recalled."""

import functools
from typing import Any

import numpy as np

from learnrules.networks.boltzmann.enumeration import Energy
from learnrules.networks.engine.arithmetic import SAMPLING, aligned, keys_for
from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.choice import CALL, CELL, FORMULA
from learnrules.networks.engine.epochs import ORDERS
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.primitives import Layout
from learnrules.networks.engine.threads import in_pieces
from learnrules.rules import Rule
from learnrules.rules.errors import DivergedError, SettingError

from . import recall as loops

_settle = Kernel(loops.settle)


@functools.cache
def _storer(binding: Binding) -> Kernel:
    return Kernel(loops.storing(binding), Layout(size="tiled"))


def store(rule: Rule, w: np.ndarray, X: np.ndarray, Y: np.ndarray, mean: float, diagonal: bool) -> np.ndarray:
    """Add pairs of patterns to weights that are held column by column.

    Returns the net inputs under the last pattern, before it was added, if the rule reads them.
    """
    binding, rate = bind(rule), float(getattr(rule, "rate", 1.0))
    kernel, values = _storer(binding), binding.values(rule, np.float64)
    by_pattern = w.shape[1] * 10 * CALL + w.size * (FORMULA if binding.one_at_a_time else 10 * CELL)
    compiled = kernel.choose(by_pattern * (1 if binding.analysis.proportional else len(X)), w.size)
    hears = not binding.analysis.reads.isdisjoint({"net", "back"})  # each pattern must then see the ones before

    def add(pairs: loops.Pairs, part: slice) -> None:
        kernel(compiled, values, rate, w.T[part], part.start, pairs, aligned(pairs.Y.shape, float))

    for x, y in zip(X[:, None], Y[:, None]) if hears else [(X, Y)]:
        pairs = loops.Pairs(frozen(x), frozen(y), w @ x[0] if hears else np.zeros(len(w)), mean, diagonal)
        in_pieces(functools.partial(add, pairs), w.shape[1], len(w) * len(x) / 4 if compiled else 1)
    if not np.isfinite(np.einsum("ij->", w)):
        raise DivergedError("Diverged: the weights grew without bound. The usual cure is a lower --rate.")
    return pairs.fields


def relax(
    energy: Energy, using: Any, start: np.ndarray, log: np.ndarray | None, averaged: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """The last states, or the states `averaged` over all the sweeps; and how and when each recall ended."""
    w, n = energy.w, len(energy.b)
    sequence = np.array(using.sequence or range(1, n + 1)) - 1
    if sequence.max() >= n:
        raise SettingError(f"sequence names unit {sequence.max() + 1}, but there are only {n}.")
    together = using.update == "sync"
    net = loops.Dynamics(
        sent=np.ascontiguousarray(w.T),
        size=np.sqrt(n * np.einsum("ij,ij->i", w, w)) + np.abs(energy.b),
        low=energy.low,
        tie=loops.TIES.index(using.tie),
        together=together,
        order=0 if together or using.sequence else ORDERS.index(using.order),
        sweeps=using.sweeps,
        temperature=using.temperature,
        key=keys_for(using.random_state, SAMPLING)[0],
        sums=np.zeros((len(start) if averaged else 0, n)),
    )
    states, ends = start.copy(), np.zeros((len(start), 2), np.int64)
    sweeps = using.sweeps if using.temperature else min(using.sweeps, 4)
    compiled = _settle.choose(len(start) * sweeps * n * (8 * CALL + CELL * n), w.size if len(start) > 1 else 0)
    visits = np.empty((0, 3)) if log is None else log

    def run(part: slice) -> None:
        fields = start[part] @ w.T + energy.b
        own = net._replace(sums=net.sums[part])
        _settle(compiled, own, states[part], fields, sequence, sequence.copy(), np.empty((3, n)), ends[part], visits)

    in_pieces(run, len(start), sweeps * n * (100 + n / 10) if compiled else 1)
    return net.sums / ends[:, 1:] if averaged else states, ends

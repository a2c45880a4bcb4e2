"""The operation that asks a rule about every connection of a layer, in its two forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.rules import Synapse
from learnrules.rules.arrays import compiled_as

from .binding import Binding
from .primitives import items, reassociated

Array = np.ndarray
Synapses: Any = Synapse  # the same fields, holding arrays
PER_UNIT = ("y", "d", "net", "slope", "error", "delta", "y_mean", "y2_mean", "power", "rank")
PLACE = {name: place for place, name in enumerate(Synapse._fields)}


def adjusting(binding: Binding, add: Callable, in_place: bool = True) -> Callable:
    """Make `adjust(rule, s, busy, out)`, which does `out[...] = add(out, Δw)` and says whether any Δw was not 0.

    `s` is a Synapse of arrays: `w` and `carried` are matrices, `x`, `x_mean` and `explained` have a number for each
    input, and the rest have one for each unit or one in all. `explained` is only room to work in. A unit whose entry
    in `busy` is 0 is passed over, so the formula must prove that it would not change. `in_place` says that `out` is
    `s.w`.
    """
    return _asking(binding.kind.change, binding.analysis.reads, add, in_place)


def carrying(binding: Binding) -> Callable:
    """Make the same operation for the rule's `carry`, whose value replaces that in `out`."""
    return _asking(binding.kind.carry, binding.analysis.reads, lambda old, new: new, in_place=False)


def _asking(formula: Callable, reads: frozenset[str], add: Callable, in_place: bool) -> Callable:
    explains, carries = "explained" in reads, "carried" in reads
    by_unit = [PLACE[name] for name in ("w", *reads.intersection([*PER_UNIT, "carried"]))]
    shared = [place for name, place in PLACE.items() if name not in ("w", "carried", *PER_UNIT)]
    unread = [1.0] * len(PLACE)  # a field may still stand in a term that a setting of 0 turns off

    def adjust(rule: Any, s: Any, busy: Array, out: Array) -> bool:
        units: Any = busy.nonzero()[0]
        if not len(units):
            return False
        alone = len(units) == 1
        units = units.item() if alone else slice(None) if len(units) == len(busy) else units
        seen: list[Any] = unread.copy()
        for place in shared:
            seen[place] = s[place]
        for place in by_unit:  # a row for each busy unit, so that NumPy pairs each unit with each input
            if type(values := s[place]) is Array:
                values = values[units] if alone or values.ndim == 2 else values[units, None]
            seen[place] = values
        if explains:
            seen[PLACE["explained"]] = np.cumsum(s.y[:, None] * s.w, axis=0)[units]
        step = formula(rule, Synapse._make(seen))
        out[units] = add(out[units], step)  # here the weights change
        return bool(np.count_nonzero(step))

    # The compiled form does the same, one connection at a time.

    @reassociated
    def one_unit(rule: Any, s: Any, unit: tuple, rank: float, w: Array, kept: Array, out: Array) -> bool:
        travel = 0.0
        for j in range(len(w)):
            old = w[j]
            x, x_mean, explained = items((s.x, s.x_mean, s.explained), w, 0, j)
            if explains:
                s.explained[j] = explained = explained + unit[0] * old
            others = (x_mean, explained, 0.0, rank, s.reward, s.x_average, kept[j])
            step = formula(rule, Synapse(*((old, x) + unit + others)))  # noqa: RUF005
            out[j] = add(out[j], step)
            travel += abs(step)
        return travel != 0.0

    def unit_by_unit(rule: Any, s: Any, busy: Array, out: Array) -> bool:
        changed = False
        if explains:
            for j in range(len(s.explained)):
                s.explained[j] = 0.0
        for k in range(len(busy)):
            if busy[k] != 0.0:
                unit = items((s.y, s.d, s.net, s.slope, s.error, s.delta, s.y_mean, s.y2_mean, s.power), busy, 0, k)
                w, rank = s.w[k], items((s.rank,), busy, 0, k)[0]
                changed |= one_unit(rule, s, unit, rank, w, s.carried[k] if carries else w, w if in_place else out[k])
        return changed

    return compiled_as(unit_by_unit)(adjust)

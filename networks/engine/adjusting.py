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
PER_UNIT = ("y", "d", "net", "slope", "error", "delta", "y_mean", "y2_mean", "power")


def adjusting(binding: Binding, add: Callable, in_place: bool = True) -> Callable:
    """Make `adjust(rule, s, busy, out)`, which does `out[...] = add(out, Δw)` and says whether any Δw was not 0.

    `s` is a Synapse of arrays: `w` is the layer's matrix, `x`, `x_mean` and `explained` have a number for each
    input, and the rest have one for each unit. `explained` is only room to work in. A unit whose entry in `busy`
    is 0 is passed over, so the formula must prove that it would not change. `in_place` says that `out` is `s.w`.
    """
    change, reads = binding.kind.change, binding.analysis.reads
    explains = "explained" in reads
    unit_fields = [place for place, name in enumerate(Synapse._fields) if name in PER_UNIT and name in reads]
    blank = list(Synapse())

    @reassociated
    def one_unit(rule: Any, s: Any, unit: tuple, w: Array, out: Array) -> bool:
        travel = 0.0
        for j in range(len(w)):
            old = w[j]
            x, x_mean, explained = items((s.x, s.x_mean, s.explained), w, 0, j)
            if explains:
                s.explained[j] = explained = explained + unit[0] * old
            step = change(rule, Synapse(*((old, x) + unit + (x_mean, explained))))  # noqa: RUF005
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
                per_unit = (s.y, s.d, s.net, s.slope, s.error, s.delta, s.y_mean, s.y2_mean, s.power)
                w = s.w[k]
                changed |= one_unit(rule, s, items(per_unit, busy, 0, k), w, w if in_place else out[k])
        return changed

    @compiled_as(unit_by_unit)
    def adjust(rule: Any, s: Any, busy: Array, out: Array) -> bool:
        units: Any = busy.nonzero()[0]
        if not len(units):
            return False
        alone = len(units) == 1
        units = units.item() if alone else slice(None) if len(units) == len(busy) else units
        seen = blank.copy()
        seen[0], seen[1], seen[-3] = s.w[units], s.x, s.x_mean
        for place in unit_fields:
            if type(values := s[place]) is Array:
                values = values[units] if alone else values[units, None]
            seen[place] = values
        if explains:
            seen[-2] = np.cumsum(s.y[:, None] * s.w, axis=0)[units]
        step = change(rule, Synapse._make(seen))
        out[units] = add(out[units], step)
        return bool(np.count_nonzero(step))

    return adjust

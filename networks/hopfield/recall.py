"""The loops of a Hopfield net: store patterns, and let a state settle.

Both take the weights with a row for each *sending* unit, since a flip adds one such row to the fields.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.boltzmann.gibbs import flip_chance
from learnrules.networks.engine.arithmetic import snapped, stream, uniform
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import arrange
from learnrules.networks.engine.operations import add_cells, add_outer, each
from learnrules.rules import Synapse
from learnrules.rules.arrays import Numbers

Array = np.ndarray
TIES = ("keep", "low", "high", "zero")
SETTLED, CYCLE, UNSETTLED = range(3)


class Pairs(NamedTuple):
    X: Array  # what the sending units show, a row for each pattern
    Y: Array
    fields: Array  # under the pattern, for a rule that reads them
    mean: float
    diagonal: bool


def storing(binding: Binding) -> Callable:
    """Build the loop that adds pairs of patterns to the rows of the sending units from `first` on."""
    make_rule, change, proportional = binding.builder(), binding.kind.change, binding.analysis.proportional

    def asked(rule: Any, w: Numbers, x: float, y: Numbers, net: Numbers, back: float, mean: float) -> Numbers:
        return change(rule, Synapse(w, x, y, y, net, 1.0, 0.0, 0.0, mean, 1.0, 1.0, mean, 0.0, back))

    find_pushes = each(lambda rule, y, net, mean: asked(rule, 0.0, 1.0, y, net, 0.0, mean))
    add_pattern = each(lambda rule, w, x, y, net, back, mean: w + asked(rule, w, x, y, net, back, mean))

    def store(values: tuple, rate: float, sent: Array, first: int, pairs: Pairs, pushes: Array) -> None:
        rule, (X, Y, fields, mean, diagonal) = make_rule(rate, values), pairs
        if proportional:
            find_pushes(rule, Y, fields, mean, pushes)
            for j in range(0, len(sent), 8):  # a few rows at a time stay in the cache
                rows = sent[j : j + 8]
                add_outer(X[:, first + j : first + j + len(rows)], pushes, rows)
        for j in range(len(sent)):
            w, back = sent[j], fields[min(first + j, len(fields) - 1)]
            for p in range(0 if proportional else len(X)):
                add_pattern(rule, w, X[p, first + j], Y[p], fields, back, mean, w)
            _snap(w, rate, w)
            if not diagonal:
                w[first + j] = 0.0

    return store


_snap = each(snapped)
_add_multiple = each(lambda fields, shift, w: fields + shift * w)


class Dynamics(NamedTuple):
    sent: Array
    size: Array  # at least Σ|w| + |b| for each unit, against which its field may be a rounding error
    low: float
    tie: int
    together: bool
    order: int
    sweeps: int
    temperature: float
    key: np.uint64
    sums: Array  # of each probe's states after its sweeps; without rows, if they are not wanted


def _response(net: Dynamics, state: float, field: float, chance: float) -> float:
    if net.temperature > 0.0:
        return 1.0 if chance < flip_chance((net.low - 1.0) * field, net.temperature) else net.low
    if field != 0.0:
        return 1.0 if field > 0.0 else net.low
    return state if net.tie == 0 else net.low if net.tie == 1 else 1.0 if net.tie == 2 else 0.0


def _set(net: Dynamics, state: Array, fields: Array, unit: int, value: float) -> None:
    """Give a unit a value. A change adds its row of weights to the fields."""
    if value != state[unit]:
        _add_multiple(fields, value - state[unit], net.sent[unit], fields)
        state[unit] = value


def settle(
    net: Dynamics, states: Array, fields: Array, sequence: Array, order: Array, work: Array, ends: Array, log: Array
) -> None:
    """Update each state until it stands still or repeats. `ends` gets how and after how many sweeps.

    Each row of `log`, while there are any, gets a visit: the unit, its field and its new value.
    """
    for probe in range(len(states)):
        state, field, visit = states[probe], fields[probe], 0
        for place in range(len(order)):
            order[place] = place
        ends[probe, 0] = UNSETTLED
        for sweep in range(net.sweeps):
            key, still, repeats = stream(net.key, sweep), True, sweep > 0
            wanted, earlier, start = work[2], work[(sweep + 1) % 2], work[sweep % 2]
            for unit in range(len(state)):
                wanted[unit] = start[unit] = state[unit]
            arrange(order[None], net.order, sweep, net.key, sweep)
            for place in range(len(order)):
                unit = sequence[order[place]]
                felt = snapped(field[unit], net.size[unit])
                chance = uniform(key, len(order) + place) if net.temperature > 0.0 else 0.0
                wanted[unit] = _response(net, state[unit], felt, chance)
                if not net.together:
                    _set(net, state, field, unit, wanted[unit])
                if visit < len(log):
                    log[visit, 0], log[visit, 1], log[visit, 2] = unit, felt, wanted[unit]
                visit += 1
            for unit in range(len(state)):
                _set(net, state, field, unit, wanted[unit])
                still &= state[unit] == start[unit]
                repeats &= state[unit] == earlier[unit]
            if len(net.sums):
                add_cells(net.sums[probe], state, net.sums[probe])
            stable = still and net.temperature == 0.0
            for unit in range(len(state) if stable else 0):  # a sweep may have missed some units
                stable &= _response(net, state[unit], snapped(field[unit], net.size[unit]), 0.0) == state[unit]
            ends[probe, 1] = sweep + 1
            if stable or (net.temperature == 0.0 and net.order == 0 and (still or repeats)):
                ends[probe, 0] = SETTLED if stable else UNSETTLED if still else CYCLE
                break

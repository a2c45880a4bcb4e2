"""Gibbs sampling of binary units on sparse links, for many chains at once: `states` has a column for each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import logistic, quick_uniform, short, stream, uniform
from learnrules.networks.engine.operations import each
from learnrules.networks.engine.primitives import Layout, cells, real, reassociated
from learnrules.rules.arrays import Numbers, compiled_by, where

Array = np.ndarray


class Links(NamedTuple):
    """Unit i hears units others[starts[i] : starts[i + 1]], through those weights."""

    starts: Array
    others: Array
    weights: Array
    biases: Array
    low: float  # the value of a unit that is off


def sweep(
    links: Links, states: Array, units: Array, temperature: float, keys: Array, time: int, field: Array, log: Array
) -> None:
    """Offer each of `units` a flip, in every chain. `time` numbers the sweep, so that its chances are its own.

    Each row of `log`, if it has any, gets the first chain's visit: unit, T, ΔE, probability and new value.
    """
    both = links.low + 1.0
    for place in range(len(units)):
        unit = units[place]
        state = states[unit]
        find_field(links, states, unit, field)
        if len(log):
            rise = _rise(cells(state)[0], cells(field)[0], both)
            log[place, 0], log[place, 1], log[place, 2] = unit, temperature, rise
            log[place, 3] = flip_chance(rise, temperature)
        _offer_flips(state, field, keys, short(stream(unit, time * len(units) + place)), both, temperature, state)
        if len(log):
            log[place, 4] = cells(state)[0]


def flip_chance(rise: Numbers, temperature: float) -> Numbers:
    """The probability of a flip that would raise the energy by ΔE: 1 / (1 + exp(ΔE / T))."""
    return logistic(rise * (-1.0 / temperature))


def _rise(state: Numbers, field: Numbers, both: float) -> Numbers:
    """The ΔE of a flip. `both` is the sum of the two states."""
    return (2.0 * real(state) - both) * real(field)


@each
def _offer_flips(state: Numbers, field: Numbers, key: Numbers, salt: np.uint32, both: float, T: float) -> Numbers:
    flips = quick_uniform(key, salt) < flip_chance(_rise(state, field, both), T)
    return where(flips, both - real(state), real(state))


_scatter = each(lambda key, unit, low: where(uniform(key, unit) < 0.5, 1.0, low))


def randomise(states: Array, units: Array, low: float, keys: Array) -> None:
    for unit in units:
        _scatter(keys, unit, low, states[unit])


def _field_loop(layout: Layout) -> Callable:
    """The compiled form of `find_field`."""
    lanes = layout.lanes

    @reassociated
    def alone(links: Links, states: Array, unit: int, field: Array) -> None:
        first, last = links.starts[unit], links.starts[unit + 1]
        weights, others, bias = links.weights[first:last], links.others[first:last], links.biases[unit]
        for chain in range(len(field)):
            field[chain] = bias
        for group in range(len(others) // 4):  # taking links four at a time keeps the sums in the registers
            w, rows = weights[4 * group :], others[4 * group :]
            a, b, c, d, p, q, r, s = w[0], w[1], w[2], w[3], rows[0], rows[1], rows[2], rows[3]
            for i in range(len(field)):
                field[i] += a * states[p, i] + b * states[q, i] + c * states[r, i] + d * states[s, i]
        for link in range(len(others) // 4 * 4, len(others)):
            a, p = weights[link], others[link]
            for i in range(len(field)):
                field[i] += a * states[p, i]

    def in_lanes(links: Links, states: Array, unit: int, field: Array) -> None:
        for chain in range(len(field)):
            for lane in range(lanes):
                field[chain, lane] = links.biases[unit, lane]
            for link in range(links.starts[unit], links.starts[unit + 1]):
                weights, heard = links.weights[link], states[links.others[link], chain]
                for lane in range(lanes):
                    field[chain, lane] += weights[lane] * heard[lane]

    return alone if lanes == 1 else in_lanes


@compiled_by(_field_loop)
def find_field(links: Links, states: Array, unit: int, field: Array) -> None:
    """The unit's field, Σ w·s + b, in every chain."""
    own = slice(links.starts[unit], links.starts[unit + 1])
    weights, heard = links.weights[own], states.take(links.others[own], axis=0)
    sums = weights.dot(heard) if states.ndim == 2 else np.einsum("el,ecl->cl", weights, heard)
    np.add(sums, links.biases[unit], out=field)

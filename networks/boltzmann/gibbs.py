"""Gibbs sampling of binary units on sparse links, for many chains at once: `states` has a column for each."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import logistic, quick_uniform, short, stream, uniform
from learnrules.networks.engine.operations import each
from learnrules.networks.engine.primitives import Layout, cells, flat_rows, real, reassociated
from learnrules.rules.arrays import Numbers, compiled_as, compiled_by, where

Array = np.ndarray
AHEAD = 16  # the units whose random numbers are drawn at once


class Links(NamedTuple):
    """Unit i hears units others[starts[i] : starts[i + 1]], through those weights."""

    starts: Array
    others: Array
    weights: Array
    biases: Array
    low: float  # the value of a unit that is off


class Room(NamedTuple):
    """Where a sweep works, with a column for each chain."""

    field: Array
    chances: Array  # a random number for each of the next few units


def sweep(
    links: Links, states: Array, units: Array, temperature: float, keys: Array, time: int, room: Room, log: Array
) -> None:
    """Offer each of `units` a flip, in every chain. `time` numbers the sweep, so that its chances are its own.

    Each row of `log`, if it has any, gets the first chain's visit: unit, T, ΔE, probability and new value.
    """
    both, field, ahead = links.low + 1.0, room.field, len(room.chances)
    for place in range(len(units)):
        if place % ahead == 0:
            draw_chances(keys, units[place : place + ahead], time * len(units) + place, room.chances)
        unit = units[place]
        state = states[unit]
        find_field(links, states, unit, field)
        if len(log):
            rise = _rise(cells(state)[0], cells(field)[0], both)
            log[place, 0], log[place, 1], log[place, 2] = unit, temperature, rise
            log[place, 3] = flip_chance(rise, temperature)
        _offer_flips(state, field, room.chances[place % ahead], both, temperature, state)
        if len(log):
            log[place, 4] = cells(state)[0]


def flip_chance(rise: Numbers, temperature: float) -> Numbers:
    """The probability of a flip that would raise the energy by ΔE: 1 / (1 + exp(ΔE / T))."""
    return logistic(rise * (-1.0 / temperature))


def _rise(state: Numbers, field: Numbers, both: float) -> Numbers:
    """The ΔE of a flip. `both` is the sum of the two states."""
    return (2.0 * real(state) - both) * real(field)


@each
def _offer_flips(state: Numbers, field: Numbers, chance: Numbers, both: float, T: float) -> Numbers:
    flips = chance < flip_chance(_rise(state, field, both), T)
    return where(flips, both - real(state), real(state))


_scatter = each(lambda key, unit, low: where(uniform(key, unit) < 0.5, 1.0, low))


def randomise(states: Array, units: Array, low: float, keys: Array) -> None:
    for unit in units:
        _scatter(keys, unit, low, states[unit])


def _chances_loop(keys: Array, units: Array, first: int, out: Array) -> None:
    """The compiled form of `draw_chances`."""
    chains = cells(keys)
    for place in range(len(units)):
        salt, row = short(stream(units[place], first + place)), cells(out[place])
        for i in range(len(chains)):
            row[i] = quick_uniform(chains[i], salt)


@compiled_as(_chances_loop)
def draw_chances(keys: Array, units: Array, first: int, out: Array) -> None:
    """A random number for each of these units in each chain. Their visits are numbered from `first`."""
    salts = short(stream(units, np.arange(first, first + len(units))))
    flat_rows(out)[: len(units)] = quick_uniform(cells(keys), salts[:, None])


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

"""Gibbs sampling of binary units on sparse links, for many chains at once: `states` has a column for each."""

from typing import Any, NamedTuple

import numpy as np

from .arithmetic import logistic, reassociated, uniform

Array = np.ndarray


class Links(NamedTuple):
    """Unit i hears units others[starts[i] : starts[i + 1]], through those weights."""

    starts: Array
    others: Array
    weights: Array
    biases: Array
    low: float  # the value of a unit that is off


def flip_chance(rise: float, temperature: float) -> float:
    """The probability of a flip that would raise the energy by ΔE: 1 / (1 + exp(ΔE / T))."""
    return logistic(rise * (-1.0 / temperature))


@reassociated
def _gather(links: Links, states: Array, unit: int, field: Array) -> None:
    """The unit's field in every chain. Taking links four at a time keeps the sums in the registers."""
    first, last, w, others = links.starts[unit], links.starts[unit + 1], links.weights, links.others
    fours, bias = last - (last - first) % 4, links.biases[unit]
    for chain in range(len(field)):
        field[chain] = bias
    for e in range(first, fours, 4):
        a, b, c, d = w[e], w[e + 1], w[e + 2], w[e + 3]
        p, q, r, s = states[others[e]], states[others[e + 1]], states[others[e + 2]], states[others[e + 3]]
        for chain in range(len(field)):
            field[chain] += a * p[chain] + b * q[chain] + c * r[chain] + d * s[chain]
    for e in range(fours, last):
        a, p = w[e], states[others[e]]
        for chain in range(len(field)):
            field[chain] += a * p[chain]


def sweep(
    links: Links, states: Array, units: Array, temperature: float, keys: Array, time: Any, field: Array, log: Array
) -> None:
    """Offer each of `units` a flip, in every chain. `time` numbers the sweep, so that its chances are its own.

    Each row of `log`, if it has any, gets the first chain's visit: unit, T, ΔE, probability and new value.
    """
    both = links.low + 1.0
    for place in range(len(units)):
        unit = units[place]
        _gather(links, states, unit, field)
        state, draw = states[unit], time * len(states) + unit
        for chain in range(len(field)):
            now = state[chain]
            field[chain] = rise = (2.0 * now - both) * field[chain]
            state[chain] = both - now if uniform(keys[chain], draw) < flip_chance(rise, temperature) else now
        if len(log):
            log[place, 0], log[place, 1], log[place, 2] = unit, temperature, field[0]
            log[place, 3], log[place, 4] = flip_chance(field[0], temperature), state[0]


def randomise(states: Array, units: Array, low: float, keys: Array, time: int) -> None:
    for unit in units:
        for chain in range(len(keys)):
            states[unit, chain] = 1.0 if uniform(keys[chain], time * len(states) + unit) < 0.5 else low


def cool(
    links: Links, states: Array, units: Array, temperatures: Array, keys: Array, time: int, field: Array, log: Array
) -> None:
    """A sweep at each temperature."""
    for t in range(len(temperatures)):
        sweep(links, states, units, temperatures[t], keys, time + t, field, log[t * len(units) : (t + 1) * len(units)])

"""Gibbs sampling of binary units on sparse links, for many chains at once: `states` has a column for each."""

from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import logistic, quick_uniform, real, reassociated, short, stream, uniform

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
    first, last = links.starts[unit], links.starts[unit + 1]
    weights, others, bias = links.weights[first:last], links.others[first:last], links.biases[unit]
    for chain in range(len(field)):
        field[chain] = bias
    for group in range(len(others) // 4):
        w, rows = weights[4 * group :], others[4 * group :]
        a, b, c, d, p, q, r, s = w[0], w[1], w[2], w[3], rows[0], rows[1], rows[2], rows[3]
        for i in range(len(field)):
            field[i] += a * states[p, i] + b * states[q, i] + c * states[r, i] + d * states[s, i]
    for e in range(len(others) // 4 * 4, len(others)):
        a, p = weights[e], others[e]
        for i in range(len(field)):
            field[i] += a * states[p, i]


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
        state, salt = states[unit], short(stream(np.uint64(unit), time * len(units) + place))
        first = (2.0 * real(state[0]) - both) * real(field[0])
        for chain in range(len(field)):
            now = real(state[chain])
            rise = (2.0 * now - both) * real(field[chain])
            state[chain] = both - now if quick_uniform(keys[chain], salt) < flip_chance(rise, temperature) else now
        if len(log):
            log[place, 0], log[place, 1], log[place, 2] = unit, temperature, first
            log[place, 3], log[place, 4] = flip_chance(first, temperature), state[0]


def randomise(states: Array, units: Array, low: float, keys: Array) -> None:
    for unit in units:
        for chain in range(len(keys)):
            states[unit, chain] = 1.0 if uniform(np.uint64(keys[chain]), unit) < 0.5 else low


def cool(
    links: Links, states: Array, units: Array, temperatures: Array, keys: Array, time: int, field: Array, log: Array
) -> None:
    """A sweep at each temperature."""
    for t in range(len(temperatures)):
        sweep(links, states, units, temperatures[t], keys, time + t, field, log[t * len(units) : (t + 1) * len(units)])

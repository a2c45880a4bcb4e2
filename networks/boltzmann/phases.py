"""One step of Boltzmann learning: find the clamped and the free correlations, and let the rule compare them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import short, stream, uniform
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import LOSS, UPDATES, Turn, clear, step_key
from learnrules.networks.engine.products import dot
from learnrules.rules import Correlation

from . import enumeration
from .gibbs import Links, cool, randomise

Array = np.ndarray
CLAMPED, FREE = range(2)


class Machine(NamedTuple):
    """Units are numbered inputs first, then label units, then hidden units."""

    parameters: Array
    w: Array
    links: Links  # its weights are refreshed from w, and its biases are the parameters' own
    pairs: Array  # ρ of every pair in each phase
    means: Array  # and every unit's mean
    states: Array  # a column for each chain: so many for each row of the batch
    keys: Array
    field: Array
    temperatures: Array  # one for each sweep; the last `samples` are counted
    log: Array  # the first chain's visits in each phase
    units: Array  # 0, 1, 2, ...
    samples: int
    fixed: int  # the inputs of a classifier stay clamped in the free phase
    flip_on: float
    flip_off: float
    biased: bool


def _clamp(net: Machine, X: Array, D: Array, turn: Turn, chains: int) -> None:
    low = net.links.low
    for chain in range(chains):
        row = turn.order[0, turn.first + chain % turn.rows]
        for unit in range(X.shape[1] + D.shape[1]):
            value = X[row, unit] if unit < X.shape[1] else D[row, unit - X.shape[1]]
            if unit >= net.fixed and (net.flip_on + net.flip_off > 0.0 or low < value < 1.0):
                on = (value - low) / (1.0 - low)  # a grey pixel is a probability
                value = (
                    1.0
                    if uniform(np.uint64(net.keys[chain]), -2 - unit)
                    < on * (1.0 - net.flip_on) + (1.0 - on) * net.flip_off
                    else low
                )
            net.states[unit, chain] = value


def annealed(net: Machine, X: Array, D: Array, turn: Turn) -> None:
    """In each phase start the free units at random, anneal them, and count over the last sweeps."""
    links, chains = net.links, len(net.keys) - len(net.keys) % turn.rows
    keys, field, share = net.keys[:chains], net.field[:chains], 1.0 / (chains * net.samples)
    for unit in range(len(net.w)):
        for e in range(links.starts[unit], links.starts[unit + 1]):
            links.weights[e] = net.w[unit, links.others[e]]
    clear(net.means)
    for phase in range(2):
        for chain in range(chains):
            keys[chain] = short(stream(step_key(turn, 0), 2 * chain + phase))
        if phase == CLAMPED:
            _clamp(net, X, D, turn, chains)
        free = net.units[X.shape[1] + D.shape[1] if phase == CLAMPED else net.fixed :]
        randomise(net.states, free, links.low, keys)
        clear(net.pairs[phase])
        for t in range(len(net.temperatures)):
            cool(
                links,
                net.states,
                free,
                net.temperatures[t : t + 1],
                keys,
                t + 1,
                field,
                net.log[phase, t * len(free) :],
            )
            for unit in range(len(net.w) if t >= len(net.temperatures) - net.samples else 0):
                state, total = net.states[unit, :chains], 0.0
                for chain in range(chains):
                    total += state[chain]
                net.means[phase, unit] += share * total
                for e in range(links.starts[unit], links.starts[unit + 1]):
                    if links.others[e] < unit:
                        net.pairs[phase, unit, links.others[e]] += share * dot(state, net.states[links.others[e]])


def enumerated(net: Machine, X: Array, D: Array, turn: Turn) -> None:
    """Both phases exactly, by summing over every state. This is NumPy's work, and is never compiled."""
    rows = turn.order[0, turn.first : turn.first + turn.rows]
    energy = enumeration.Energy(net.w, net.links.biases, net.links.low, net.temperatures[-1])
    net.pairs[CLAMPED], net.means[CLAMPED] = energy.moments(np.hstack([X[rows], D[rows]]))
    net.pairs[FREE], net.means[FREE] = energy.moments(X[rows] if net.fixed else np.empty((1, 0)))


def two_phases(binding: Binding, correlate: Callable) -> Callable:
    """Build the function that takes one step."""
    build, change = binding.builder(), binding.kind.change

    def learn(values: tuple, net: Machine, X: Array, D: Array, turn: Turn, tally: Any) -> None:
        correlate(net, X, D, turn)
        rule, links, changed, gaps, count = build(turn.rate, values), net.links, False, 0.0, 0
        for unit in range(net.fixed, len(net.w)):
            for e in range(links.starts[unit], links.starts[unit + 1]):
                other = links.others[e]
                if other < unit:
                    link = Correlation(
                        net.w[unit, other], net.pairs[CLAMPED, unit, other], net.pairs[FREE, unit, other]
                    )
                    step = change(rule, link)
                    net.w[unit, other] = net.w[other, unit] = link.w + step
                    changed, gaps, count = (changed or step != 0.0, gaps + abs(link.clamped - link.free), count + 1)
            if net.biased:
                step = change(rule, Correlation(links.biases[unit], net.means[CLAMPED, unit], net.means[FREE, unit]))
                links.biases[unit] += step
                changed |= step != 0.0
        tally[LOSS, 0] += turn.rows * gaps / max(count, 1)
        tally[UPDATES, 0] += changed

    return learn

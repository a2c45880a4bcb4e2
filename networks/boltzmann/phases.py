"""One step of Boltzmann learning: find the clamped and the free correlations, and let the rule compare them."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import short, step_key, stream, uniform
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import LOSS, UPDATES, Turn
from learnrules.networks.engine.operations import (
    add_cells,
    add_gaps,
    clear,
    count_rows,
    each,
    multiply,
    pick,
    place,
    product,
    take,
    transpose,
)
from learnrules.rules import Correlation
from learnrules.rules.arrays import Numbers, where

from . import enumeration
from .gibbs import Links, Room, randomise, sweep

Array = np.ndarray
CLAMPED, FREE = range(2)
MOST_LOGGED = 10**5


class Chains(NamedTuple):
    """The chains that are annealed together: so many for each row of the batch."""

    states: Array  # a row for each unit, and a column for each chain
    shown: Array  # the row of data that each chain is shown
    keys: Array
    room: Room
    numbers: Array  # 0, 1, 2, ...
    shares: Array  # how much one sample of each counts, as a table of one row
    weighted: Array  # states·shares
    pairs: Array  # one sample's part of the correlations
    means: Array


class Learners(NamedTuple):
    """The links that learn, with a number for each."""

    places: Array  # in the matrix of weights, below its diagonal
    mirrored: Array  # and above it
    w: Array
    clamped: Array
    free: Array
    changes: Array  # of the links and then of the biases, as a table of one row


class Machine(NamedTuple):
    """Units are numbered inputs first, then label units, then hidden units."""

    parameters: Array
    w: Array
    links: Links  # its weights are refreshed from w, and its biases are the parameters' own
    link_places: Array  # where each of those weights stands in w
    learners: Learners
    chains: Chains
    pairs: Array  # ρ of every pair in each phase
    means: Array  # and every unit's mean
    temperatures: Array  # one for each sweep; the last `samples` are counted
    units: Array  # 0, 1, 2, ...
    samples: int
    fixed: int  # the inputs of a classifier stay clamped in the free phase
    noisy: bool  # the data holds probabilities, or is flipped at random
    flip_on: float
    flip_off: float
    biased: bool
    log: Array = np.empty((2, 0, 5))  # the first chain's visits in each phase, if the step is recorded

    def recording(self) -> "Machine":
        visits = len(self.temperatures) * len(self.w)
        return self._replace(log=np.zeros((2, visits * (visits < MOST_LOGGED), 5)))


def two_phases(binding: Binding, correlate: Callable) -> Callable:
    """Build the function that takes one step. `correlate` is `annealed` or `enumerated`."""
    make_rule, change = binding.builder(), binding.kind.change
    ask_rule = each(lambda rule, w, clamped, free: change(rule, Correlation(w, clamped, free)))

    def learn(values: tuple, net: Machine, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        correlate(net, X, turn)
        rule, links = make_rule(turn.rate, values), net.learners
        of_links, of_biases = links.changes[0, : len(links.w)], links.changes[0, len(links.w) :]
        pick(net.w, links.places, links.w)
        pick(net.pairs[CLAMPED], links.places, links.clamped)
        pick(net.pairs[FREE], links.places, links.free)
        ask_rule(rule, links.w, links.clamped, links.free, of_links)
        add_cells(links.w, of_links, links.w)
        place(links.w, links.places, net.w)
        place(links.w, links.mirrored, net.w)
        if net.biased:
            biases = net.links.biases[net.fixed :]
            ask_rule(rule, biases, net.means[CLAMPED][net.fixed :], net.means[FREE][net.fixed :], of_biases)
            add_cells(biases, of_biases, biases)
        add_gaps(links.clamped, links.free, turn.rows / max(len(links.w), 1), tally[LOSS])
        count_rows(links.changes, tally[UPDATES])

    return learn


def annealed(net: Machine, X: Array, turn: Turn) -> None:
    """In each phase start the free units at random, anneal them, and count over the last sweeps."""
    chains, sweeps = net.chains, len(net.temperatures)
    used = len(chains.keys) - len(chains.keys) % turn.rows  # a short batch leaves some chains over
    _find_shares(chains.numbers, used, 1.0 / (used * net.samples), chains.shares[0])
    pick(net.w, net.link_places, net.links.weights)
    clear(net.pairs)
    clear(net.means)
    for phase in range(2):
        _draw_keys(turn.key, turn.step, chains.numbers, phase, chains.keys)
        if phase == CLAMPED:
            _clamp(net, X, turn, used)
        free = net.units[X.shape[1] if phase == CLAMPED else net.fixed :]
        randomise(chains.states, free, net.links.low, chains.keys)
        for t in range(sweeps):
            log = net.log[phase, t * len(free) :]
            sweep(net.links, chains.states, free, net.temperatures[t], chains.keys, t + 1, chains.room, log)
            if t >= sweeps - net.samples:
                _count(chains, net.fixed, net.pairs[phase][net.fixed :], net.means[phase])


def enumerated(net: Machine, X: Array, turn: Turn) -> None:
    """Both phases exactly, by summing over every state. This is NumPy's work, and is never compiled."""
    shown = X[turn.order[0, turn.first : turn.first + turn.rows]]
    energy = enumeration.Energy(net.w, net.links.biases, net.links.low, net.temperatures[-1])
    net.pairs[CLAMPED], net.means[CLAMPED] = energy.moments(shown)
    net.pairs[FREE], net.means[FREE] = energy.moments(shown[:, : net.fixed] if net.fixed else np.empty((1, 0)))


def _clamp(net: Machine, X: Array, turn: Turn, used: int) -> None:
    """Hold the visible units of each chain at its row of the data."""
    chains = net.chains
    for first in range(0, used, turn.rows):
        take(X, turn.order, turn.first, turn.shuffled, chains.shown[first : first + turn.rows])
    transpose(chains.shown, chains.states[: X.shape[1]])
    for unit in range(net.fixed, X.shape[1] if net.noisy else 0):
        state = chains.states[unit]
        _draw_states(state, chains.keys, unit, net.links.low, net.flip_on, net.flip_off, state)


def _count(chains: Chains, fixed: int, pairs: Array, means: Array) -> None:
    """Add the present states to the correlations and the means."""
    multiply(chains.states, chains.shares[0], chains.weighted)
    product(chains.weighted[fixed:], chains.states, chains.pairs)
    add_cells(pairs, chains.pairs, pairs)
    product(chains.shares, chains.states, chains.means)
    add_cells(means, chains.means[0], means)


@each
def _draw_states(value: Numbers, key: Numbers, unit: int, low: float, flip_on: float, flip_off: float) -> Any:
    on = (value - low) / (1.0 - low)  # a grey pixel is a probability
    return where(uniform(key, -2 - unit) < on * (1.0 - flip_on) + (1.0 - on) * flip_off, 1.0, low)


_find_shares = each(lambda number, used, share: (number < used) * share)
_draw_keys = each(lambda key, step, number, phase: short(stream(step_key(key, step), 2 * number + phase)))

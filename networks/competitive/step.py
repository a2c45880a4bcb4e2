"""One step of competitive learning: measure every unit, find the winner, and let the rule move them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import copy_into, prefetch, real, reassociated, snapped
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import METRICS
from learnrules.networks.engine.epochs import ERRORS, LOSS, UPDATES, Turn
from learnrules.networks.engine.products import dot
from learnrules.rules import Synapse

Array = np.ndarray


class Notes(NamedTuple):
    """Values that a step would overwrite. The arrays are empty, and stay so, unless the step is recorded."""

    handicapped: Array = np.empty(0)  # each unit's distance with the handicap of its conscience
    conscience: Array = np.empty(0)  # the range of the distances, and the total that the wins are divided by
    moved: Array = np.empty((0, 0))  # the weights before they are brought to length 1
    lengths: Array = np.empty(0)  # their lengths, or 0 for a unit that was not normalised


class Arena(NamedTuple):
    parameters: Array
    w: Array
    distances: Array
    y: Array
    winner: Array
    wins: Array  # how often each unit has won
    labels: Array  # each unit's class
    places: Array  # each unit's position on the lattice
    around: float  # the length of a ring, else infinity
    square: bool  # the rings around a unit are squares
    radius: float
    final_radius: float
    conscience: float
    notes: Notes = Notes()

    def recording(self) -> "Arena":
        """The same buffers, with room for the notes of one step."""
        units = len(self.w)
        return self._replace(notes=Notes(np.zeros(units), np.zeros(2), self.w.astype(float), np.zeros(units)))

    def noted(self) -> dict[str, Any]:
        """The notes, as entries of the step's record."""
        entries: dict[str, Any] = {}
        if self.conscience > 0.0:
            earlier_wins = self.wins.copy()
            earlier_wins[self.winner[0]] -= 1
            spread, total = self.notes.conscience
            entries.update(handicapped=self.notes.handicapped, wins=earlier_wins, spread=spread, total_wins=total)
        if self.notes.lengths.any():
            entries.update(moved=self.notes.moved, lengths=self.notes.lengths)
        return entries


def nearest(distances: Array) -> int:
    """The place of the least distance. Of those that are equal on paper, the first."""
    best = 0
    for k in range(1, len(distances)):
        gain = distances[best] - distances[k]
        if gain > 0.0 and snapped(gain, abs(distances[k]) + abs(distances[best])) > 0.0:
            best = k
    return best


def measuring(metric: str) -> Callable:
    """Build the loop that finds each row's winner and, if `table` has a row for each, all its distances."""
    distance = METRICS[metric]

    def measure(X: Array, w: Array, table: Array, winners: Array, least: Array) -> None:
        for row in range(len(X)):
            distances = table[min(row, len(table) - 1)]
            for k in range(len(w)):
                distances[k] = distance(X[row], w[k])
            winners[row] = nearest(distances)
            least[row] = distances[winners[row]]

    return measure


def _with_conscience(net: Arena) -> int:
    """The winner when each unit is handicapped by how far its wins exceed a fair share (DeSieno 1988)."""
    low, high, total = net.distances[0], net.distances[0], 1.0
    for k in range(len(net.w)):
        low, high, total = min(low, net.distances[k]), max(high, net.distances[k]), total + net.wins[k]
    for k in range(len(net.w)):
        net.y[k] = net.distances[k] + net.conscience * (high - low) * len(net.w) * net.wins[k] / total
    if len(net.notes.handicapped):
        copy_into(net.notes.handicapped, net.y)
        net.notes.conscience[0] = high - low
        net.notes.conscience[1] = total
    return nearest(net.y)


def _normalise(net: Arena, unit: int) -> None:
    w = net.w[unit]
    length = math.sqrt(dot(w, w))
    if len(net.notes.lengths):
        copy_into(net.notes.moved[unit], w)
        net.notes.lengths[unit] = length
    if length > 0.0:
        for j in range(len(w)):
            w[j] /= length


def competition(binding: Binding, metric: str, normalize: bool) -> Callable:
    """Build the function that takes one step."""
    build, change, outcome, distance = (binding.builder(), binding.kind.change, binding.kind.outcome, METRICS[metric])
    losers_rest, labelled = "y" in binding.analysis.factors, binding.analysis.supervised

    @reassociated
    def move(rule: Any, w: Array, x: Array, y: float, d: float, net: float) -> bool:
        travel = 0.0
        for j in range(len(w)):
            step = change(rule, Synapse(w[j], x[j], y, d, net))
            w[j] += step
            travel += abs(step)
        return travel != 0.0

    def learn(values: tuple, net: Arena, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, row = build(turn.rate, values), turn.order[0, turn.first]
        x, ahead = X[row], X[turn.order[0, min(turn.first + 2, len(X) - 1)]]
        for j in range(0, len(x), 8):
            prefetch(ahead, j)
        for k in range(len(net.w)):
            net.distances[k] = distance(x, net.w[k])
        net.winner[0] = winner = _with_conscience(net) if net.conscience > 0.0 else nearest(net.distances)
        net.wins[winner] += 1
        radius, changed = net.radius + (net.final_radius - net.radius) * turn.progress, False
        for k in range(len(net.w)):
            down, across = (
                abs(net.places[k, 0] - net.places[winner, 0]),
                abs(net.places[k, 1] - net.places[winner, 1]),
            )
            across = min(across, net.around - across)
            apart = math.sqrt(down * down + across * across)
            net.y[k] = y = real(
                outcome(rule, apart, max(down, across) if net.square else np.ceil(apart - 0.001), radius)
            )
            if y == 0.0 and losers_rest:
                continue
            w, d = net.w[k], 1.0 if labelled and net.labels[k] == D[row, 0] else -1.0
            changed |= move(rule, w, x, y, d, -net.distances[k])
            if normalize:
                _normalise(net, k)
        tally[LOSS, 0] += net.distances[winner]
        tally[ERRORS, 0] += labelled and net.labels[winner] != D[row, 0]
        tally[UPDATES, 0] += changed

    return learn

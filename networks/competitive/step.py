"""One step of competitive learning: measure every unit, find the winner, and let the rule move them."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.adjusting import Synapses, adjusting, carrying
from learnrules.networks.engine.arithmetic import ROUNDING, plus
from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import distances_by, nearest, rank
from learnrules.networks.engine.epochs import ERRORS, LOSS, UPDATES, Turn
from learnrules.networks.engine.operations import average, clear, clip, copy, each, extremes, length, take
from learnrules.networks.engine.primitives import real
from learnrules.rules import SynapticRule
from learnrules.rules.arrays import Numbers, larger, smaller

Array = np.ndarray
LEAST_RADIUS = 1e-9  # the square of a much smaller one would be 0


class Notes(NamedTuple):
    """Values that a step would overwrite. The arrays are empty, and stay so, unless the step is recorded."""

    conscience: Array = np.empty(0)  # the range of the distances, and the total that the wins are divided by
    moved: Array = np.empty((0, 0))  # the weights before they are brought to length 1
    lengths: Array = np.empty(0)  # their lengths, or 0 for a unit that was not normalised
    shared: Array = np.empty(0)  # what the outcomes followed from: the radius of the ranks, or the pair's ratio


class Arena(NamedTuple):
    parameters: Array
    w: Array  # a row for each unit
    x: Array  # the row of data, as a table of one row
    distances: Array  # of each unit from it, in the same form
    handicapped: Array  # and with the handicap of its conscience
    winner: Array
    least: Array
    runner_up: Array
    y: Array  # each unit's outcome
    d: Array  # +1 for a unit that has the row's label, else −1
    net: Array  # minus the distance
    ranks: Array  # each unit's place in the competition, for a rule that reads it
    carried: Array  # the number that each connection keeps, for such a rule
    ones: Array
    wins: Array  # how often each unit has won
    steps: Array  # their sum
    labels: Array  # each unit's class
    lines: Array  # each unit's position on the lattice
    columns: Array
    around: tuple[float, float]  # the lines and the columns after which a torus or a ring closes, else infinity
    radius: float
    shrinkage: float  # from the first epoch to the last: the change of the radius, or of its logarithm
    exponential: bool
    conscience: float
    bounds: tuple[float, float]
    notes: Notes = Notes()

    def recording(self) -> "Arena":
        """The same buffers, with room for the notes of one step."""
        return self._replace(notes=Notes(np.zeros(2), self.w.astype(float), np.zeros(len(self.w)), np.zeros(1)))

    def noted(self) -> dict[str, Any]:
        """The notes, as entries of the step's record."""
        entries: dict[str, Any] = {}
        if self.conscience > 0.0:
            earlier_wins = self.wins.copy()
            earlier_wins[self.winner[0]] -= 1
            spread, total = self.notes.conscience
            entries.update(handicapped=self.handicapped[0].copy(), wins=earlier_wins, spread=spread, total_wins=total)
        if self.notes.lengths.any():
            entries.update(moved=self.notes.moved, lengths=self.notes.lengths)
        return entries


def competition(binding: Binding, measure: Callable, normalize: bool, square: bool, bounded: bool = False) -> Callable:
    """Build the function that takes one step. `measure` finds the distances. With `square`, the rings are squares."""
    make_rule, adjust = binding.builder(), adjusting(binding, plus)
    share_out, facts = _sharing_out(binding, square), binding.analysis
    losers_rest, labelled, reads_net = "y" in facts.factors, facts.supervised, "net" in facts.reads
    ranked, averages, carries = "rank" in facts.reads, "x_average" in facts.reads, "carried" in facts.reads
    carry = carrying(binding)
    ranked = ranked or hasattr(binding.kind, "rank_outcome")

    def learn(values: tuple, net: Arena, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, distances = make_rule(turn.rate, values), net.distances[0]
        take(X, turn.order, turn.first, turn.shuffled, net.x)
        measure(net.x, net.w, net.distances)
        if net.conscience > 0.0:
            _apply_conscience(net)
        contested = net.handicapped if net.conscience > 0.0 else net.distances
        nearest(contested, net.winner, net.least)
        if ranked:
            rank(contested[0], net.ranks)
        winner = net.winner[0]
        net.wins[winner] += 1
        net.steps[0] += 1
        if labelled:
            label = D[turn.order[0, turn.first], 0]
            _agreement(net.labels, label, net.d)
            tally[ERRORS, 0] += 1.0 if net.labels[winner] != label else 0.0
        share_out(rule, net, winner, real(shrunk(net.radius, net.shrinkage, net.exponential, turn.progress)))
        if reads_net:
            _negate(distances, net.net)
        moving = net.y if losers_rest else net.ones
        seen = (net.w, net.x[0], net.y, net.d, net.net, 1.0, 0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, net.ranks, 0.0)
        synapses = Synapses(*(seen + (average(net.x[0]) if averages else 0.0, net.carried)))  # noqa: RUF005
        if carries:
            carry(rule, synapses, net.ones, net.carried)
        if adjust(rule, synapses, moving, net.w):
            tally[UPDATES, 0] += 1.0
        if bounded:
            clip(net.w, net.bounds[0], net.bounds[1], net.w)
        if normalize:
            _normalise(net, moving)
        tally[LOSS, 0] += distances[winner]

    return learn


def shrunk(radius: float, shrinkage: float, exponential: bool, progress: float) -> float:
    """The radius at a progress from 0 to 1. It falls by equal factors, or by equal steps."""
    if exponential:
        return max(radius * math.exp(shrinkage * progress), min(radius, LEAST_RADIUS))
    return radius + shrinkage * progress


def _sharing_out(binding: Binding, square: bool) -> Callable:
    """Build the function that gives each unit its outcome y, in the way for which the rule has a method."""
    if hasattr(binding.kind, "rank_outcome"):
        return _by_rank(binding.kind.rank_outcome)
    if hasattr(binding.kind, "pair_outcome"):
        return _by_pair(binding.kind.pair_outcome)
    return _by_place(binding, square)


def _by_rank(outcome: Callable) -> Callable:
    of_units = each(outcome)

    def by_rank(rule: Any, net: Arena, winner: int, radius: float) -> None:
        of_units(rule, net.ranks, radius, net.y)
        if len(net.notes.shared):
            net.notes.shared[0] = radius

    return by_rank


def _by_pair(outcome: Callable) -> Callable:
    """The winner and the runner-up get the same outcome, and the rest get 0."""

    def by_pair(rule: Any, net: Arena, winner: int, radius: float) -> None:
        distances = net.distances[0]
        own = distances[winner]
        distances[winner] = np.inf  # for a moment, so that the nearest is the runner-up
        nearest(net.distances, net.runner_up, net.least)
        distances[winner] = own
        runner_up = net.runner_up[0]
        near, far = min(own, distances[runner_up]), max(own, distances[runner_up])
        ratio = near / far if far > 0.0 else 1.0
        y = outcome(rule, ratio * (1.0 - ROUNDING), net.d[winner], net.d[runner_up])  # on the window's edge is outside
        clear(net.y)
        net.y[winner] = y
        net.y[runner_up] = y
        if len(net.notes.shared):
            net.notes.shared[0] = ratio

    return by_pair


def _by_place(binding: Binding, square: bool) -> Callable:
    """By a unit's place on the lattice beside the winner's."""
    outcome = binding.kind.outcome

    def of_unit(rule: Any, line: Numbers, column: Numbers, place: tuple, around: tuple, radius: float) -> Numbers:
        down, across = abs(line - place[0]), abs(column - place[1])
        down, across = smaller(down, around[0] - down), smaller(across, around[1] - across)
        apart = np.sqrt(down * down + across * across)
        return outcome(rule, apart, larger(down, across) if square else np.ceil(apart - 0.001), radius)

    of_units = each(of_unit)

    def by_lattice(rule: Any, net: Arena, winner: int, radius: float) -> None:
        of_units(rule, net.lines, net.columns, (net.lines[winner], net.columns[winner]), net.around, radius, net.y)

    def winner_takes_all(rule: Any, net: Arena, winner: int, radius: float) -> None:
        clear(net.y)
        net.y[winner] = 1.0

    return winner_takes_all if outcome is SynapticRule.outcome else by_lattice


_agreement = each(lambda unit_label, label: 2.0 * (unit_label == label) - 1.0)
_negate = each(lambda distance: -distance)
_divide = each(lambda w, length: w / length)
_handicap = each(lambda distance, wins, scale, total: distance + scale * wins / total)


def _apply_conscience(net: Arena) -> None:
    """Handicap each unit in proportion to its share of the wins, after DeSieno (1988)."""
    distances = net.distances[0]
    (low, high), total = extremes(distances), 1.0 + net.steps[0]
    spread = high - low
    _handicap(distances, net.wins, net.conscience * spread * len(distances), total, net.handicapped[0])
    if len(net.notes.conscience):
        net.notes.conscience[0], net.notes.conscience[1] = spread, total


def _normalise(net: Arena, moving: Array) -> None:
    """Bring the units that have moved back to length 1."""
    for unit in range(len(net.w)):
        if moving[unit] != 0.0:
            w = net.w[unit]
            size = real(length(w))
            if len(net.notes.lengths):
                copy(w, net.notes.moved[unit])
                net.notes.lengths[unit] = size
            if size > 0.0:
                _divide(w, size, w)


def measuring(metric: str) -> Callable:
    """Build the loop that finds each row's winner and its distance. `table` is room for some rows' distances."""
    distances = distances_by(metric)

    def measure(X: Array, w: Array, table: Array, winners: Array, least: Array) -> None:
        for first in range(0, len(X), len(table)):
            rows = slice(first, first + len(table))
            some = table[: len(winners[rows])]
            distances(X[rows], w, some)
            nearest(some, winners[rows], least[rows])

    return measure

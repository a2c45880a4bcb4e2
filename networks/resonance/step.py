"""One step of adaptive resonance: find the best unit that accepts the row, and let the rule shrink its template."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import nearest
from learnrules.networks.engine.epochs import LOSS, UPDATES, Turn
from learnrules.networks.engine.operations import clip, copy, each, take
from learnrules.rules import Synapse
from learnrules.rules.arrays import Numbers, where

from .overlaps import overlap, overlaps

Array = np.ndarray
RESET = 1.0  # the rank of a unit that does not accept the row. Any other has minus its net input.
NO_UNIT = -1


class Field(NamedTuple):
    """The buffers. After the units in use come spare ones, whose templates are all 1."""

    parameters: Array
    w: Array  # a template for each unit
    sizes: Array  # ‖w‖
    factors: Array  # the net input is ‖x ∧ w‖ times this
    used: Array  # how many units are in use
    row: Array  # the row of data, as a table of one row
    x: Array  # the same, followed by its complement if there is room for that
    overlaps: Array  # ‖x ∧ w‖, in the same form
    nets: Array
    matches: Array
    ranks: Array
    winner: Array
    best: Array  # the winner's rank
    vigilance: float  # less a rounding error, so that a match that equals it on paper is accepted
    rounding: float


def match(shared: Numbers, template_size: Numbers, row_size: Numbers) -> Numbers:
    """‖x ∧ w‖/‖x‖. A row of zeros matches only a template of zeros, so that it erases no other."""
    empty = row_size == 0.0
    return (shared + empty * (template_size == 0.0)) / (row_size + empty)


def rank(net: Numbers, matched: Numbers, vigilance: float) -> Numbers:
    """Trying the units in the order of their net inputs, until one accepts the row, finds the one of least rank."""
    return where(matched >= vigilance, -net, RESET)


_complement = each(lambda value: 1.0 - value)
_net_inputs = each(lambda factor, shared: factor * shared)
_matches = each(match)
_ranks = each(rank)


def search(net: Field) -> int:
    """The unit that takes the row in `net.x`. The first spare unit competes too, and accepts any row."""
    x, used = net.x[0], net.used[0]
    count = min(used + 1, len(net.w))
    shared, nets, matches = net.overlaps[0][:count], net.nets[:count], net.matches[:count]
    overlaps(net.x, net.w[:count], net.overlaps[:, :count])
    _net_inputs(net.factors[:count], shared, nets)
    _matches(shared, net.sizes[:count], overlap(x, x), matches)
    if used < count:
        matches[used] = 1.0
    _ranks(nets, matches, net.vigilance, net.ranks[0][:count])
    nearest(net.ranks[:, :count], net.winner, net.best)
    if net.best[0] == RESET:
        net.winner[0] = NO_UNIT
    return net.winner[0]


def resonance(binding: Binding) -> Callable:
    """Build the function that takes one step."""
    make_rule, change, choice_factor = binding.builder(), binding.kind.change, binding.kind.choice_factor
    adjust = each(lambda rule, w, x: w + change(rule, Synapse(w, x, 1.0)))

    def learn(values: tuple, net: Field, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule, x, inputs = make_rule(turn.rate, values), net.x[0], X.shape[1]
        take(X, turn.order, turn.first, turn.shuffled, net.row)
        clip(net.row[0], 0.0, 1.0, x[:inputs])
        if len(x) > inputs:
            _complement(x[:inputs], x[inputs:])
        winner = search(net)
        if winner == NO_UNIT:
            tally[LOSS, 0] += 1.0
            return
        w, is_new = net.w[winner], winner == net.used[0]
        if is_new:
            copy(x, w)
            net.used[0] += 1
        else:
            adjust(rule, w, x, w)
        size = overlap(w, w)
        factor = choice_factor(rule, size)
        resized = abs(size - net.sizes[winner]) > net.rounding * size
        if is_new or resized or (size > 0.0 and abs(factor - net.factors[winner]) > net.rounding * factor):
            tally[UPDATES, 0] += 1.0
        net.sizes[winner] = size
        net.factors[winner] = factor
        tally[LOSS, 0] += 1.0 - net.matches[winner]

    return learn

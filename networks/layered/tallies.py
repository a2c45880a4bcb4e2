"""Tallies how well a layered network answers: its loss, its squared error and its mistakes."""

from collections.abc import Callable

import numpy as np

from learnrules.networks.engine.epochs import ERRORS, LOSS, SSE, Turn
from learnrules.networks.engine.operations import adding, all_finite, copy, count_rows, each, largest, put_rows, take
from learnrules.networks.engine.primitives import cells, first_rows, real
from learnrules.rules.arrays import Numbers

from .stack import Outputs, Shape, Signals, Stack
from .step import forward_pass

Array = np.ndarray

_count_unequal = adding(lambda chosen, wanted: 1.0 * (chosen != wanted))
_is_high = each(lambda y, cut: y > cut)


def _tallying(shape: Shape, own_units: bool) -> Callable:
    """Build the function that adds some rows of outputs to a tally."""
    output, averaged, exclusive, rescales = shape.activations[-1], shape.loss.averaged, shape.exclusive, shape.rescales
    loss, threshold, twice = shape.loss.formulas(output.name)[0], output.threshold, own_units and rescales

    def is_wrong(y: Numbers, d: Numbers, cut: float, middle: float) -> Numbers:
        return y != d if threshold else (y > cut) != (d > middle)

    add_loss = adding(lambda y, d, unit, share: share * loss(y * unit, d * unit))
    add_squares = adding(lambda y, d, unit: (d * unit - y * unit) * (d * unit - y * unit))
    find_wrong = each(is_wrong)

    def add(net: Stack, rows: Outputs, tally: Array) -> None:
        share = 1.0 / real(rows.y.shape[1]) if averaged else 1.0
        unit = net.divisor if rescales else 1.0
        add_loss(rows.y, rows.d, unit, share, tally[LOSS])
        add_squares(rows.y, rows.d, unit, tally[SSE])
        if twice:
            add_loss(rows.y, rows.d, 1.0, share, net.own_tally[LOSS])
            add_squares(rows.y, rows.d, 1.0, net.own_tally[SSE])
        if exclusive:
            largest(rows.score, rows.chosen)
            largest(rows.d, rows.wanted)
            _count_unequal(rows.chosen, rows.wanted, tally[ERRORS])
        else:
            find_wrong(rows.y, rows.d, net.tuning.cut, net.tuning.middle, rows.wrong)
            count_rows(rows.wrong, tally[ERRORS])

    return add


def deferred(shape: Shape) -> tuple[Callable, Callable]:
    """Build the functions that put a step's outputs by, and that tally all that are waiting."""
    add, exclusive, rising = _tallying(shape, own_units=True), shape.exclusive, shape.activations[-1].rising

    def catch_up(net: Stack, tally: Array) -> None:
        if net.filled[0] > 0:
            add(net, first_rows(net.waiting, net.filled[0]), tally)
            net.filled[0] = 0

    def put_by(net: Stack, top: Signals, tally: Array) -> None:
        first = int(net.filled[0])
        if first + len(top.y) > len(net.waiting.y):
            catch_up(net, tally)
            first = 0
        if exclusive:
            put_rows(top.net if rising else top.y, first, net.waiting.score)
        put_rows(top.y, first, net.waiting.y)
        put_rows(top.d, first, net.waiting.d)
        net.filled[0] = first + len(top.y)

    return put_by, catch_up


def _judging(shape: Shape) -> Callable:
    """Build the function that tallies the rows in hand at once."""
    add, rising = _tallying(shape, own_units=False), shape.activations[-1].rising

    def judge(net: Stack, top: Signals, D: Array, turn: Turn, first: int, tally: Array) -> None:
        take(D, turn.order, first, turn.shuffled, top.d)
        room = first_rows(net.waiting, len(top.y))
        add(net, Outputs(top.net if rising else top.y, top.y, top.d, room.wrong, room.chosen, room.wanted), tally)

    return judge


def assessment(shape: Shape) -> Callable:
    """Build the function that tallies a turn's rows without learning from them."""
    forward, judge = forward_pass(shape, learning=False), _judging(shape)

    def assess(net: Stack, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        block, last = len(net.spare[0].x), turn.first + turn.rows
        for first in range(turn.first, last, block):
            judge(net, forward(net, net.spare, X, turn, first, min(block, last - first)), D, turn, first, tally)

    return assess


def prediction(shape: Shape) -> Callable:
    """Build the loop that keeps each row's class, and the outputs and net inputs of one layer.

    It returns whether a net input was NaN or infinite, which saves a pass over the rows to check them.
    """
    forward, judge, exclusive = forward_pass(shape, learning=False), _judging(shape), shape.exclusive
    rising, answering = shape.activations[-1].rising, shape.layout.lanes == 1

    def predict(net: Stack, X: Array, D: Array, order: Array, tally: Array, index: int, into: tuple) -> bool:
        (answers, outputs, nets), block = into, len(net.signals[0].x)
        turn, spoilt = Turn(order, False, 0, 0, 0, 0, 0.0, 0.0), False
        for first in range(0, order.shape[1], block):
            count = min(block, order.shape[1] - first)
            top = forward(net, net.signals, X, turn, first, count)
            if len(D):
                judge(net, top, D, turn, first, tally)
            if answering:
                spoilt |= not all_finite(first_rows(net.signals[0], count).net)
                if exclusive:
                    largest(top.net if rising else top.y, answers[first : first + count])
                elif top.y.shape[1] == 1:
                    _is_high(cells(top.y), net.tuning.cut, answers[first : first + count])
                if outputs.shape[1]:
                    shown = first_rows(net.signals[index], count)
                    copy(shown.y, outputs[first : first + count])
                    copy(shown.net, nets[first : first + count])
        return spoilt

    return predict

"""The forward pass of a layered network, and the tally of how well it did."""

import functools
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine import products
from learnrules.networks.engine.arithmetic import (
    ROUNDING,
    below,
    normal,
    prefetch,
    real,
    single,
    snapped,
    stream,
    uniform,
)
from learnrules.networks.engine.epochs import ERRORS, LOSS, SSE, Turn, step_key
from learnrules.networks.engine.products import magnitude
from learnrules.rules import Loss

from .activations import Activation, Softmax

Array = np.ndarray


class Layer(NamedTuple):
    """A layer's parameters, and its work space with a row for each row of data in hand."""

    w: Array
    b: Array
    dw: Array  # the batch's summed changes
    db: Array
    scratch: Array
    x: Array  # the y of the layer below
    net: Array
    y: Array
    d: Array
    error: Array
    slope: Array
    push: Array  # δ, and then the number that the rule multiplies x by
    kept: Array  # the factor that dropout gave each output
    power: Array  # ‖x‖² of each row, for a rule that reads it


class Tuning(NamedTuple):
    """The settings that a loop reads as it runs."""

    middle: float  # of the two target values
    cut: float  # an output above this is high
    momentum: float
    l1: float
    l2: float
    dropout: float
    noise: float
    largest: float  # no unit's weights and bias are longer than this
    memory: float  # the steps that a running mean spans
    shift: int
    width: int  # of an image
    weights: int  # how many of the parameters are weights; they come first
    trained: int  # how many are trained
    summed: bool  # a batch's changes are added, not averaged


class Notes(NamedTuple):
    """Values that a step would overwrite. The arrays are empty, and stay so, unless the step is recorded."""

    means: Array  # x̄, ȳ and ⟨y²⟩ as each row saw them
    explained: Array  # x̂ for each row and unit
    pull: Array  # before the penalties
    adam: Array  # t, and the two corrections for starting from zero


class TargetUnits(NamedTuple):
    """For a network that learns scaled targets."""

    divisor: Array  # one for each output
    own_tally: Array  # LOSS and SSE so far in this epoch, in the network's own units


class Stack(NamedTuple):
    layers: tuple[Layer, ...]
    answer: Array  # the class chosen for each row in hand
    parameters: Array  # every w and b is a view of this, and every dw and db of `pull`
    pull: Array
    memories: Array  # the optimiser's two for each parameter
    means: Array  # rows of x̄, ȳ, ⟨y²⟩, x̂ and the count behind them
    tuning: Tuning
    # Each of these is an empty tuple in a loop that has no use for it.
    spare: tuple[Layer, ...]  # work space in which to measure the weights, so that the step's own stays as it is
    notes: Any
    target_units: Any

    def recording(self) -> "Stack":
        """The same buffers, with room for the notes of one step."""
        rows = len(self.answer)
        notes = Notes(
            means=np.zeros((rows, *self.notes.means.shape[1:]), self.pull.dtype),
            explained=np.zeros((rows, *self.notes.explained.shape[1:]), self.pull.dtype),
            pull=np.zeros_like(self.pull),
            adam=np.zeros(3),
        )
        return self._replace(notes=notes)


@dataclass(frozen=True)
class Shape:
    """What a forward pass is compiled for."""

    activations: tuple[Activation, ...]
    loss: Loss
    size: str  # small, online, tiled or blas: which matrix products serve it
    exact: bool  # treat a net input that is zero on paper as zero
    exclusive: bool  # one output unit for each class
    lone: bool  # there is just one output unit
    lanes: int = 1
    drops: bool = False
    distorts: bool = False
    rescales: bool = False  # the targets are scaled, and the tallies are wanted in the data's units

    @property
    def alone(self) -> bool:
        """The network is one unit. Loops over its units vanish if the compiler knows that."""
        return self.lone and len(self.activations) == self.lanes == 1

    def products(self) -> products.Products:
        if self.alone and self.size == "online":
            return products.ONE_UNIT
        sized = {"online": products.ONLINE, "tiled": products.TILED, "blas": products.BLAS}
        return sized.get(self.size) or products.in_lanes(self.lanes)


def _firing(activation: Activation, lanes: int, alone: bool) -> Callable:
    value, slope, together = activation.value, activation.slope, Softmax.together

    def each(net: Array, y: Array, slopes: Array) -> None:
        for b in range(len(net)):
            for i in range(1 if alone else net.shape[1]):
                y[b, i] = output = value(net[b, i])
                slopes[b, i] = slope(net[b, i], output)

    def jointly(net: Array, y: Array, slopes: Array) -> None:
        for b in range(len(net)):
            for lane in range(lanes):
                together(net[b, lane::lanes], y[b, lane::lanes])

    return jointly if isinstance(activation, Softmax) else each


def _by_layer(activations: tuple[Activation, ...], lanes: int, alone: bool = False) -> Callable:
    """One function that fires any layer, with code for each run of equal activations."""
    first = _firing(activations[0], lanes, alone)
    run = next((i for i, activation in enumerate(activations) if activation != activations[0]), 0)
    if not run:
        return lambda index, net, y, slopes: first(net, y, slopes)
    rest = _by_layer(activations[run:], lanes)
    return lambda index, net, y, slopes: first(net, y, slopes) if index < run else rest(index - run, net, y, slopes)


def _distort(x: Array, tuning: Tuning, key: Any, lane: int, lanes: int) -> None:
    """Augment one row: shift it as an image, filling with zeros, and add noise."""
    size, width = len(x) // lanes, tuning.width
    if tuning.shift > 0:
        down = below(key, -2, 2 * tuning.shift + 1) - tuning.shift
        right = below(key, -3, 2 * tuning.shift + 1) - tuning.shift
        offset = down * width + right
        for j in range(size - 1, -1, -1) if offset > 0 else range(0, size, 1):
            inside = 0 <= j - offset < size and 0 <= j % width - right < width
            x[j * lanes + lane] = x[(j - offset) * lanes + lane] if inside else 0.0
    if tuning.noise > 0.0:
        for j in range(size):
            x[j * lanes + lane] += tuning.noise * normal(key, j)


@functools.cache
def forward_pass(shape: Shape, learning: bool) -> Callable:
    """Build the function that runs `count` of a turn's rows, from `first` on, and tallies them."""
    lanes, exact, exclusive, lone = shape.lanes, shape.exact, shape.exclusive, shape.lone
    drops, distorts = shape.drops and learning, shape.distorts and learning
    rescales = shape.rescales
    output, depth = shape.activations[-1], len(shape.activations)
    alone, screens = shape.alone, exact and not (learning or lone)  # a cheap bound rules out most ties
    multiply, fire = shape.products().forward, _by_layer(shape.activations, lanes, alone)
    loss_value, loss_slope = shape.loss.formulas(output.name)
    averaged, cancels, softmax = shape.loss.averaged, shape.loss.cancels_slope, isinstance(output, Softmax)
    steepness, rising, threshold = getattr(output, "steepness", 1.0), output.rising, output.threshold

    def gather(table: Array, turn: Turn, first: int, count: int, into: Array) -> None:
        order, lead = turn.order, 16 if table.shape[1] < 64 else 4  # how many rows ahead the cache is told of
        for b in range(count):
            if lanes == 1:
                row, ahead = (table[order[0, first + b]], table[order[0, min(first + b + lead, order.shape[1] - 1)]])
                for j in range(0, 0 if turn.in_order else len(row) + 7, 16 if single() else 8):
                    prefetch(ahead, j)
                for j in range(len(row)):
                    into[b, j] = row[j]
            elif turn.in_order:
                for j in range(table.shape[1]):
                    value = table[first + b, j]
                    for lane in range(lanes):
                        into[b, np.uint64(j * lanes + lane)] = value
            else:
                for j in range(table.shape[1]):
                    for lane in range(lanes):
                        into[b, j * lanes + lane] = table[np.uint32(order[lane, first + b]), j]

    def add_biases(layer: Layer, count: int, largest: float) -> None:
        for b in range(count):
            reach = largest * (1.0 + magnitude(layer.x[b], layer.x[b]) ** 0.5) if screens else math.inf
            for i in range(1 if alone else len(layer.b)):
                total = layer.net[b, i] + layer.b[i]
                if exact and not abs(total) > ROUNDING * reach:
                    total = snapped(total, magnitude(layer.w[i], layer.x[b]) + abs(layer.b[i]))
                layer.net[b, i] = total

    def drop(layer: Layer, count: int, turn: Turn, share: float, salt: int) -> None:
        """Silence a random share of the units, and scale up the rest to keep the mean."""
        for lane in range(lanes):
            key, units = stream(step_key(turn, lane), salt), len(layer.w)
            for b in range(count):
                for k in range(units):
                    kept = 0.0 if uniform(key, b * units + k) < share else 1.0 / (1.0 - share)
                    layer.kept[b, k * lanes + lane] = kept
                    layer.y[b, k * lanes + lane] *= kept
                    layer.slope[b, k * lanes + lane] *= kept

    def add_loss(tally: Array, lane: int, share: float, y: float, d: float) -> None:
        tally[LOSS, lane] += share * loss_value(y, d)
        tally[SSE, lane] += (d - y) * (d - y)

    def cost(top: Layer, b: int, net: Stack, tally: Array) -> None:
        """Tally a row's loss, and leave error·slope = −∂loss/∂net in the output units."""
        share = 1.0 / real(len(top.w)) if averaged else 1.0
        for k in range(1 if lone else len(top.w)):
            for lane in range(lanes):
                i = np.uint64(k * lanes + lane)
                y, d = top.y[b, i], top.d[b, i]
                if rescales:
                    divisor = net.target_units.divisor[k]
                    add_loss(tally, lane, share, y * divisor, d * divisor)
                    if learning:
                        add_loss(net.target_units.own_tally, lane, share, y, d)
                else:
                    add_loss(tally, lane, share, y, d)
                top.error[b, i] = d - y if cancels else -share * loss_slope(y, d)
                if cancels:
                    top.slope[b, i] = steepness
        if softmax and not cancels:  # every output depends on every net input
            for lane in range(lanes):
                common = 0.0
                for j in range(lane, len(top.b), lanes):
                    common += top.y[b, j] * top.error[b, j]
                for j in range(lane, len(top.b), lanes):
                    top.error[b, j], top.slope[b, j] = top.error[b, j] - common, top.y[b, j]

    def decide(top: Layer, b: int, net: Stack, tally: Array) -> None:
        """Choose a row's class, and tally it if it is wrong."""
        middle, cut, score = net.tuning.middle, net.tuning.cut, top.net[b] if rising else top.y[b]
        for lane in range(lanes):
            choice, wrong = 0, False
            for k in range(1 if lone else len(top.w)):
                i = np.uint64(k * lanes + lane)
                if exclusive:
                    choice = k if score[i] > score[choice * lanes + lane] else choice
                else:
                    choice = 1 if top.y[b, i] > cut else 0
                    wrong |= top.y[b, i] != top.d[b, i] if threshold else choice != (top.d[b, i] > middle)
            if exclusive:
                wrong = top.d[b, choice * lanes + lane] < middle
            if not learning:
                net.answer[b] = choice
            tally[ERRORS, lane] += 1.0 if wrong else 0.0

    def forward(
        net: Stack, layers: tuple, X: Array, D: Array, turn: Turn, first: int, count: int, tally: Array
    ) -> None:
        bottom, top = layers[0], layers[depth - 1]
        gather(X, turn, first, count, bottom.x)
        judged = learning or len(D) > 0
        if judged and lone and lanes == 1:
            for b in range(count):
                top.d[b, 0] = D[turn.order[0, first + b], 0]
                if not turn.in_order:
                    prefetch(D[turn.order[0, min(first + b + 16, len(D) - 1)]], 0)
        elif judged:
            gather(D, turn, first, count, top.d)
        if distorts:
            for b in range(count):
                for lane in range(lanes):
                    _distort(bottom.x[b], net.tuning, stream(step_key(turn, lane), -2 - first - b), lane, lanes)
        for index in range(depth):
            layer = layers[index]
            multiply(layer.x[:count], layer.w, layer.net[:count])
            add_biases(layer, count, net.tuning.largest)
            fire(index, layer.net[:count], layer.y, layer.slope)
            if drops and index < depth - 1:
                drop(layer, count, turn, net.tuning.dropout, first * depth + index)
        for b in range(count):
            if judged:
                cost(top, b, net, tally)
            decide(top, b, net, tally)

    return forward


@functools.cache
def assessment(shape: Shape) -> Callable:
    """Build the function that tallies a turn's rows without learning from them."""
    forward = forward_pass(shape, learning=False)

    def assess(net: Stack, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        block, last = len(net.spare[0].x), turn.first + turn.rows
        for first in range(turn.first, last, block):
            forward(net, net.spare, X, D, turn, first, min(block, last - first), tally)

    return assess


def prediction(shape: Shape) -> Callable:
    """Build the loop that keeps each row's class, and the outputs and net inputs of one layer.

    It returns whether a net input was NaN or infinite, which saves a pass over the rows to check them.
    """
    forward, lanes = forward_pass(shape, learning=False), shape.lanes

    def predict(net: Stack, X: Array, D: Array, order: Array, tally: Array, index: int, into: tuple) -> bool:
        answers, outputs, nets = into
        turn, layer = Turn(order, True, 0, 0, order[0], 0, 0.0, 0.0), net.layers[index]
        spoilt = False
        for first in range(0, order.shape[1], len(net.answer)):
            count = min(len(net.answer), order.shape[1] - first)
            forward(net, net.layers, X, D, turn, first, count, tally)
            for b in range(count if lanes == 1 else 0):
                row = order[0, first + b]
                answers[row], spoilt = net.answer[b], spoilt or not math.isfinite(net.layers[0].net[b, 0])
                for k in range(outputs.shape[1]):
                    outputs[row, k], nets[row, k] = layer.y[b, k], layer.net[b, k]
        return spoilt

    return predict

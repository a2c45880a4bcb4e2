"""One step of a layered network: run the rows forward, pass the error down, ask the rule, and move the weights.

Each function here builds a piece of the step for one kind of network, so that its settings cost nothing as it runs.
`stack` holds all the arrays. A rule's *push* on a unit is its Δw for an input of 1, which is also Δb.

An operation writes into its last argument: `each(f)(a, out)` is `out[...] = f(a)`, `product(x, w, out)` is
`out[...] = x @ w.T`, and `add_outer(push, x, out)` is `out += push.T @ x`. Where tuples are joined with +, it is
because numba takes no other arguments beside a starred one.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.networks.engine.adjusting import Synapses, adjusting, carrying
from learnrules.networks.engine.arithmetic import normal, plus, plus_exactly, step_key, stream, uniform
from learnrules.networks.engine.epochs import UPDATES, Turn
from learnrules.networks.engine.operations import (
    add_cells,
    add_outer,
    add_rows,
    add_to_rows,
    anything,
    average,
    clear,
    clip,
    copy,
    count_rows,
    each,
    multiply,
    product,
    product_back,
    row_dots,
    shift_images,
    snap_ties,
    softmax,
    take,
)
from learnrules.networks.engine.primitives import first_rows, real
from learnrules.rules import CreditRule, Synapse
from learnrules.rules.arrays import Numbers, where
from learnrules.rules.optimizers import Pace, adam, corrections, plain

from .activations import Activation, Softmax
from .stack import COUNT, EXPLAINED, X_MEAN, Y2_MEAN, Y_MEAN, Layer, Method, Shape, Signals, Stack

Array = np.ndarray


def learning_step(shape: Shape, method: Method, put_by: Callable) -> Callable:
    """Build the function that takes one step. `put_by` keeps the outputs until they are tallied."""
    forward, compare, pass_down = forward_pass(shape, learning=True), _comparing(shape), _passing_down(shape, method)
    ask_rule = _by_product(method) if method.by_product else _by_connection(shape, method)
    # With an optimiser, as in backpropagation, the changes gather in dw. Otherwise they go straight to w.
    gathers, online, adaptive = method.optimizer is not None, method.online, method.optimizer is adam
    descend, make_rule = _descending(shape, method), method.binding.builder()
    depth, rescales, bounded = len(shape.activations), shape.rescales, method.bounded
    weighted, weighted_rate = method.weighted, method.weighted and not method.by_product
    learners = depth - 1 if issubclass(method.binding.kind, CreditRule) else depth  # its output unit is fixed

    def learn(values: tuple, stack: Stack, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rule = make_rule(1.0 if adaptive else turn.rate, values)  # Adam applies the rate itself
        share = 1.0 if online or stack.tuning.summed else 1.0 / real(turn.rows)  # of each row in the batch
        if gathers:
            clear(stack.pull)
        if rescales and turn.first == 0:
            clear(stack.own_tally)
        first, last, changed = turn.first, turn.first + turn.rows, False
        while first < last:  # a very large batch goes through in parts
            count = 1 if online else min(len(stack.signals[0].x), last - first)
            top = forward(stack, stack.signals, X, turn, first, count)
            take(D, turn.order, first, turn.shuffled, top.d)
            put_by(stack, top, tally)
            compare(top)
            pass_down(rule, stack, count)
            if weighted:
                take(stack.row_weights, turn.order, first, turn.shuffled, stack.counts[:count])
            if weighted_rate:  # the rows then come one at a time
                rule = make_rule((1.0 if adaptive else turn.rate) * stack.counts[0, 0], values)
            for index in range(learners):
                changed |= ask_rule(rule, stack, stack.layers[index], first_rows(stack.signals[index], count), share)
            first += count
        if gathers:
            descend(stack, turn, share)
            count_rows(stack.descent.change, tally[UPDATES])
        elif changed:
            tally[UPDATES, 0] += 1.0
        if bounded:
            weights = stack.parameters[: stack.descent.weights]
            clip(weights, stack.tuning.low, stack.tuning.high, weights)

    return learn


# Forward


@functools.cache
def forward_pass(shape: Shape, learning: bool) -> Callable:
    """Build the function that runs `count` of a turn's rows through the layers, and returns the last one's signals."""
    depth, exact, stochastic = len(shape.activations), shape.exact, shape.stochastic and learning
    drops, distorts = shape.drops and learning, shape.distorts and learning
    sloped = [learning] * (depth - 1) + [learning and not shape.loss.cancels_slope]
    fire = _by_layer(list(zip(shape.activations, sloped)))

    def forward(stack: Stack, signals: tuple, X: Array, turn: Turn, first: int, count: int) -> Signals:
        now = first_rows(signals[0], count)
        take(X, turn.order, first, turn.shuffled, now.x)
        if distorts:
            _distort(stack, now, stream(step_key(turn.key, turn.step), -2 - first))  # dropout draws on those from 0
        for index in range(depth):
            layer, now = stack.layers[index], first_rows(signals[index], count)
            product(now.x, layer.w, now.net)
            add_to_rows(layer.b, now.net)
            if exact:
                snap_ties(now.x, layer.w, layer.b, stack.tuning.largest, now.net)
            fire(index, now)
            if drops and index < depth - 1:
                _draw_kept(turn.key, turn.step, first * depth + index, stack.tuning.dropout, now.unit_places, now.kept)
                multiply(now.y, now.kept, now.y)
                multiply(now.slope, now.kept, now.slope)
        if stochastic:
            copy(now.y, now.kept)
            _fire_by_chance(now.kept, stream(step_key(turn.key, turn.step), first - turn.first), now.unit_places, now.y)
        return now

    return forward


def _firing(activation: Activation, sloped: bool) -> Callable:
    """Build the function that finds y = f(net) and, if wanted, the slope f′(net)."""
    if isinstance(activation, Softmax):
        return lambda now: softmax(now.net, now.y)
    value, slope = activation.value, activation.slope

    def value_and_slope(net: Numbers) -> tuple[Numbers, Numbers]:
        y = value(net)
        return y, slope(net, y)

    both, only_value = each(value_and_slope, results=2), each(value)
    return (lambda now: both(now.net, now.y, now.slope)) if sloped else (lambda now: only_value(now.net, now.y))


def _by_layer(kinds: list[tuple[Activation, bool]]) -> Callable:
    """One function that fires any layer, given its number. numba cannot pick a function from a list."""
    first = _firing(*kinds[0])
    alike = next((index for index, kind in enumerate(kinds) if kind != kinds[0]), 0)
    if not alike:
        return lambda index, now: first(now)
    rest = _by_layer(kinds[alike:])
    return lambda index, now: first(now) if index < alike else rest(index - alike, now)


def _kept(key: Numbers, step: int, salt: int, dropout: float, place: Numbers) -> Numbers:
    """Dropout silences a share of the units, and scales up the rest to keep the mean."""
    return (uniform(stream(step_key(key, step), salt), place) >= dropout) * (1.0 / (1.0 - dropout))


_draw_kept = each(_kept)
_fire_by_chance = each(lambda chance, key, place: 1.0 * (uniform(key, place) < chance))
_subtract = each(lambda a, b: a - b)
_add_noise = each(lambda x, key, size, place: x + size * normal(key, place))


def _flipped(x: Numbers, off: Numbers, on: Numbers, chances: tuple, key: Numbers, place: Numbers) -> Numbers:
    chance = where(x == on, chances[0], chances[1])
    return where(uniform(key, place) < chance, where(x == on, off, on), x)


_flip_bits = each(_flipped)


def _distort(stack: Stack, now: Signals, key: np.uint64) -> None:
    """Augment the rows: flip some bits, shift each row as an image, and add noise."""
    if max(stack.tuning.flips) > 0.0:
        _flip_bits(
            now.x, stack.levels[0], stack.levels[1], stack.tuning.flips, stream(key, -3), now.input_places, now.x
        )
    if stack.tuning.shift > 0:
        shift_images(stream(key, -2), stack.tuning.shift, stack.tuning.width, now.x)
    if stack.tuning.noise > 0.0:
        _add_noise(now.x, key, stack.tuning.noise, now.input_places, now.x)


# Backward


def _comparing(shape: Shape) -> Callable:
    """Build the function that finds the error and δ = −∂loss/∂net of the output units."""
    output, cancels, averaged = shape.activations[-1], shape.loss.cancels_slope, shape.loss.averaged
    loss_slope = shape.loss.formulas(output.name)[1]
    coupled = isinstance(output, Softmax) and not cancels

    def error_and_delta(y: Numbers, d: Numbers, slope: Numbers, share: float) -> tuple[Numbers, Numbers]:
        error = d - y if cancels else -share * loss_slope(y, d)
        return error, error * slope

    find_error = each(error_and_delta, results=2)

    def compare(top: Signals) -> None:
        find_error(top.y, top.d, top.slope, 1.0 / real(top.y.shape[1]) if averaged else 1.0, top.error, top.delta)
        if coupled:  # under softmax every output depends on every net input
            row_dots(top.y, top.error, top.delta)
            _subtract(top.error, top.delta, top.error)
            copy(top.y, top.slope)
            multiply(top.error, top.slope, top.delta)

    return compare


def _passing_down(shape: Shape, method: Method) -> Callable:
    """Build the function that gives each hidden unit its error, Σ w·δ over the layer above, and its δ."""
    depth, kind, desires = len(shape.activations), method.binding.kind, "d" in method.binding.analysis.reads
    credits, desired = issubclass(kind, CreditRule), getattr(kind, "desired", CreditRule.desired)

    def pass_down(rule: Any, stack: Stack, count: int) -> None:
        for index in range(depth - 1, 0, -1):
            above, below = first_rows(stack.signals[index], count), first_rows(stack.signals[index - 1], count)
            product_back(above.delta, stack.layers[index].w, below.error)
            multiply(below.error, below.slope, below.delta)
            if credits:  # the rule says what each hidden unit should have done
                for row in range(count):
                    for k in range(below.d.shape[1]):
                        below.d[row, k] = desired(rule, below.net[row], k, above.d[row, 0], above.y[row, 0])
            elif desires:
                add_cells(below.y, below.error, below.d)

    return pass_down if depth > 1 else lambda rule, stack, count: None


# The rule


def _by_product(method: Method) -> Callable:
    """Build the `ask_rule` for a rule of the form Δw = push·x, such as the delta rule and backpropagation."""
    change, clamped, biased = method.binding.kind.change, method.clamped, method.biased
    gathers, powers = method.optimizer is not None, "power" in method.binding.analysis.reads
    weighted = method.weighted

    def push(rule: Any, share: float, *unit: Numbers) -> Numbers:
        y, d, net, slope, error, delta, power = unit
        w, x, y, y_mean, y2_mean = 0.0, 1.0, d if clamped else y, 0.0, 0.0  # such a rule reads neither w nor a mean
        asked = change(rule, Synapse(w, x, y, d, net, slope, error, delta, y_mean, y2_mean, power))
        return asked if gathers else asked * share

    find_pushes = each(push)

    def ask_rule(rule: Any, stack: Stack, layer: Layer, now: Signals, share: float) -> bool:
        if powers:
            _find_power(now, biased)
        find_pushes(rule, share, now.y, now.d, now.net, now.slope, now.error, now.delta, now.power, now.push)
        if weighted:
            for row in range(len(now.push)):
                multiply(now.push[row], stack.counts[row, 0], now.push[row])
        if gathers:
            add_outer(now.push, now.x, layer.dw)
            add_rows(now.push, layer.db)
            return True
        if not anything(now.push):
            return False
        add_outer(now.push, now.x, layer.w)
        if biased:
            add_rows(now.push, layer.b)
        return biased or anything(now.x)

    return ask_rule


def _by_connection(shape: Shape, method: Method) -> Callable:
    """Build the `ask_rule` for any other rule: row by row, it asks the rule about every connection."""
    kind, facts, clamped, biased = method.binding.kind, method.binding.analysis, method.clamped, method.biased
    gathers, powers, stochastic = method.optimizer is not None, "power" in facts.reads, shape.stochastic
    add = plus_exactly if shape.exact and not gathers else plus  # w + Δw. The first makes a rounding residue 0.
    adjust, carry, add_to_biases = adjusting(method.binding, add, not gathers), carrying(method.binding), each(add)
    find_pushes, carry_biases = _of_biases(kind.change), _of_biases(kind.carry)
    centres, slides = not clamped and bool(facts.reads & {"x_mean", "y_mean"}), "y2_mean" in facts.reads
    rewards, averages, carries = "reward" in facts.reads, "x_average" in facts.reads, "carried" in facts.reads
    noted = bool(facts.reads & {"x_mean", "y_mean", "y2_mean", "reward", "x_average"})
    proportional, needs_y = facts.proportional, "y" in facts.factors

    def ask_rule(rule: Any, stack: Stack, layer: Layer, now: Signals, share: float) -> bool:
        (units, inputs), means, changed = layer.w.shape, stack.means, False
        x_mean, y_mean, y2_mean = means[X_MEAN, :inputs], means[Y_MEAN, :units], means[Y2_MEAN, :units]
        if powers:
            _find_power(now, biased)
        for row in range(len(now.x)):
            x, y, push = now.x[row], now.d[row] if clamped else now.y[row], now.push[row]
            if centres or slides:
                means[COUNT, 0] = min(means[COUNT, 0] + 1.0, stack.tuning.memory)
            if centres:
                _follow(x_mean, x, 1.0 / means[COUNT, 0], x_mean)
                _follow(y_mean, y, 1.0 / means[COUNT, 0], y_mean)
            if stochastic:
                copy(now.kept[row], y_mean)
            of_row = (_reward(stack, y, now.d[row], push) if rewards else 0.0, average(x) if averages else 0.0)
            if noted and len(stack.notes.means):
                copy(means[: Y2_MEAN + 1], stack.notes.means[row])
                stack.notes.of_rows[row, 0], stack.notes.of_rows[row, 1] = of_row
            unit: Any = (y, now.d[row], now.net[row], now.slope[row], now.error[row], now.delta[row])
            unit_and_means = unit + (y_mean, y2_mean, now.power[row])  # noqa: RUF005
            of_inputs = (x_mean, means[EXPLAINED, :inputs], 0.0, 0.0)
            synapses = Synapses(*((layer.w, x) + unit_and_means + of_inputs + of_row + (layer.carried,)))  # noqa: RUF005
            of_bias = (rule, layer.b, layer.bias_carried) + of_row + unit_and_means  # noqa: RUF005
            if carries:
                carry(rule, synapses, stack.ones[:units], layer.carried)
                carry_biases(*(of_bias + (layer.bias_carried,)))  # noqa: RUF005
            if biased or proportional:
                find_pushes(*(of_bias + (push,)))  # noqa: RUF005
            # A unit is passed over if its formula is a multiple of its push, or of its y, and that is 0.
            busy = push if proportional else y if needs_y else stack.ones[:units]
            changed |= adjust(rule, synapses, busy, layer.dw if gathers else layer.w)
            if biased and anything(push):
                biases, changed = layer.db if gathers else layer.b, True
                add_to_biases(biases, push, biases)
            if slides:
                _follow_square(y2_mean, y, 1.0 / means[COUNT, 0], y2_mean)
        return changed

    return ask_rule


def _of_biases(formula: Callable) -> Callable:
    """Make the operation that asks a formula about each bias, which is a weight whose input is 1."""

    def of_bias(rule: Any, b: Numbers, carried: Numbers, reward: float, x_average: float, *unit: Numbers) -> Numbers:
        others = (1.0, unit[0] * b, 0.0, 0.0, reward, x_average, carried)
        return formula(rule, Synapse(*((b, 1.0) + unit + others)))  # noqa: RUF005

    return each(of_bias)


def _reward(stack: Stack, y: Array, d: Array, room: Array) -> float:
    """1 if every output is on the side of its target, else 0."""
    _find_wrong_side(y, d, stack.tuning.cut, stack.tuning.middle, room)
    return 0.0 if anything(room) else 1.0


_find_wrong_side = each(lambda y, d, cut, middle: (y > cut) != (d > middle))
_follow = each(lambda mean, value, share: mean + share * (value - mean))
_follow_square = each(lambda mean, value, share: mean + share * (value * value - mean))


def _find_power(now: Signals, biased: bool) -> None:
    row_dots(now.x, now.x, now.power)
    add_cells(now.power, 1.0 if biased else 0.0, now.power)


# The optimiser


def _descending(shape: Shape, method: Method) -> Callable:
    """Build the function that adds the penalties to a batch's pull, and lets the optimiser move each parameter."""
    optimizer, penalised, adaptive = method.optimizer or plain, method.penalised, method.optimizer is adam
    add = plus_exactly if shape.exact else plus

    def moved(w: Numbers, pull: Numbers, first: Numbers, second: Numbers, share: float, pace: Pace) -> tuple:
        change, first, second = optimizer(pull * share, first, second, pace)
        return add(w, change), first, second, change

    move = each(moved, results=4)

    def descend(stack: Stack, turn: Turn, share: float) -> None:
        # w is every weight and then every bias, end to end, and pull is every dw and db. `weights` counts the
        # weights among them. `first` and `second` are the optimiser's running means.
        w, pull, first, second, change, weights = stack.descent
        if penalised:
            if len(stack.notes.pull):
                copy(stack.pull, stack.notes.pull)
            strength, on_weights = (1.0 if adaptive else turn.rate) / share, pull[:weights]
            _penalise(on_weights, w[:weights], strength * stack.tuning.l1, strength * stack.tuning.l2, on_weights)
        mean_scale, square_scale = corrections(stack.tuning.momentum, turn.step + 1) if adaptive else (1.0, 1.0)
        pace = Pace(turn.rate, stack.tuning.momentum, real(mean_scale), real(square_scale))
        move(w, pull, first, second, share, pace, w, first, second, change[0])  # here the weights change

    return descend


def _penalised(pull: Numbers, w: Numbers, l1: float, l2: float) -> Numbers:
    return pull - (l2 * w + l1 * np.sign(w) if l1 > 0.0 else l2 * w)


_penalise = each(_penalised)

"""One step of backpropagation through time: forward through some rows, backward through them, and the changes."""

import functools
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import LOSS, SSE, UPDATES, Steps, Turn, epoch_loop
from learnrules.networks.engine.errors import add_squares, subtract
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import (
    add_cells,
    add_outer,
    add_rows,
    add_to_rows,
    anything,
    clear,
    copy,
    each,
    product,
    product_back,
    take,
)
from learnrules.networks.engine.primitives import Layout
from learnrules.rules import optimizers

from .forward import Hidden, forward

Array = np.ndarray


class Connection(NamedTuple):
    """The part of a `Synapse` that this network supplies."""

    x: float
    delta: float


class Pulls(NamedTuple):
    """The sum over a step's rows of what the rule asks for. The parts are views of `whole`."""

    whole: Array
    u: Array
    w: Array
    v: Array
    b: Array
    c: Array


class Buffers(NamedTuple):
    """The arrays of a step. Each signal has a row for each time."""

    parameters: Array
    layer: Hidden  # its weights, and the next two, are views of the parameters
    v: Array
    c: Array
    pulls: Pulls
    change: Array
    mean: Array  # the optimiser's two memories
    square: Array
    start: Array  # the state before the first row of an epoch
    state: Array  # the state after the last row that was taken
    x: Array
    d: Array
    net: Array
    h: Array  # it has one more row, since it begins with the state before the step
    y: Array
    error: Array
    from_outputs: Array  # Σ V·δ(t)
    from_later: Array  # Σ W·δ(t+1)
    delta: Array
    hidden_push: Array
    output_push: Array
    divisors: Array  # of the targets, so that the loss is in the data's units
    momentum: float
    averages: bool


hidden_delta = each(lambda from_outputs, from_later, h: (from_outputs + from_later) * (1.0 - h * h))


def backward(net: Any, rows: int) -> None:
    """Find the hidden units' δ, from the last row to the first."""
    product_back(net.error[:rows], net.v, net.from_outputs[:rows])
    clear(net.from_later[rows - 1])
    for t in range(rows - 1, -1, -1):
        hidden_delta(net.from_outputs[t], net.from_later[t], net.h[t + 1], net.delta[t])
        if t > 0:
            product_back(net.delta[t : t + 1], net.layer.w, net.from_later[t - 1 : t])


@functools.lru_cache(64)
def kernel(binding: Binding, adam: bool) -> Kernel:
    change = binding.kind.change
    make_rule = binding.builder()
    push = each(lambda rule, delta, share: share * change(rule, Connection(1.0, delta)))
    move = each(optimizers.adam if adam else optimizers.with_momentum, results=3)

    def learn(values: tuple, net: Any, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        rows, pulls = turn.rows, net.pulls
        x, d, y, error = net.x[:rows], net.d[:rows], net.y[:rows], net.error[:rows]
        earlier, h = net.h[:rows], net.h[1 : rows + 1]
        take(X, turn.order, turn.first, False, x)
        take(D, turn.order, turn.first, False, d)

        copy(net.start if turn.first == 0 else net.state, net.h[0])
        forward(net.layer, x, net.net[:rows], net.h)
        copy(net.h[rows], net.state)
        product(h, net.v, y)
        add_to_rows(net.c, y)
        subtract(d, y, error)
        backward(net, rows)

        # The rule gives each unit's Δw for an input of 1. Adam applies the rate itself.
        rule = make_rule(1.0 if adam else turn.rate, values)
        share = 1.0 / rows if net.averages else 1.0
        hidden_push, output_push = net.hidden_push[:rows], net.output_push[:rows]
        push(rule, net.delta[:rows], share, hidden_push)
        push(rule, error, share, output_push)
        clear(pulls.whole)
        add_outer(hidden_push, x, pulls.u)
        add_outer(hidden_push, earlier, pulls.w)
        add_outer(output_push, h, pulls.v)
        add_rows(hidden_push, pulls.b)
        add_rows(output_push, pulls.c)

        mean_scale, square_scale = optimizers.corrections(net.momentum, turn.step + 1)
        pace = optimizers.Pace(turn.rate, net.momentum, mean_scale, square_scale)
        move(pulls.whole, net.mean, net.square, pace, net.change, net.mean, net.square)
        add_cells(net.parameters, net.change, net.parameters)

        add_squares(error, net.divisors[:rows], 0.5, tally[LOSS])
        add_squares(error, net.divisors[:rows], 1.0, tally[SSE])
        tally[UPDATES, 0] += anything(net.change)

    return Kernel(epoch_loop(Steps(learn)), Layout(size="tiled"))

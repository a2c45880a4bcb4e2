"""One step of recursive least squares.

The step keeps a square root S of P, so that P = S·Sᵀ (Potter's form). On paper that changes nothing. In floating
point, P itself loses its digits when the inputs are large or ε is small, and S loses only half as many.
"""

import functools
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.epochs import LOSS, SSE, UPDATES, Steps, Turn, epoch_loop
from learnrules.networks.engine.errors import add_squares, subtract
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import add_outer, anything, each, multiply, product, product_back, take
from learnrules.networks.engine.primitives import Layout
from learnrules.rules.kinds import Correction

Array = np.ndarray


class Buffers(NamedTuple):
    """The arrays of a step. Each signal is a table of one row."""

    parameters: Array
    w: Array  # a view of the parameters, with a row for each output. A bias is its last column.
    root: Array  # Sᵀ
    x: Array  # the inputs, and then a 1 if there is a bias
    inputs: Array  # a view of x without that 1
    d: Array
    y: Array
    error: Array
    sx: Array  # Sᵀx
    px: Array
    xpx: Array
    gain: Array
    shrink: Array
    divisors: Array  # of the targets, so that the loss is in the data's units
    forgetting: float


@functools.lru_cache(64)
def kernel(binding: Binding) -> Kernel:
    change = binding.kind.change
    make_rule = binding.builder()
    find_gain = each(lambda rule, px, xpx: change(rule, Correction(1.0, px, xpx)))

    def learn(values: tuple, net: Any, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        take(X, turn.order, turn.first, turn.shuffled, net.inputs)
        take(D, turn.order, turn.first, turn.shuffled, net.d)
        product(net.x, net.w, net.y)
        subtract(net.d, net.y, net.error)

        product(net.x, net.root, net.sx)
        product_back(net.sx, net.root, net.px)
        product(net.sx, net.sx, net.xpx)
        find_gain(make_rule(turn.rate, values), net.px, net.xpx[0, 0], net.gain)
        add_outer(net.error, net.gain, net.w)

        # These lines do to S what P ← (P − k·xᵀP) / λ does to P.
        share = 1.0 / (1.0 + np.sqrt(net.forgetting / (net.forgetting + net.xpx[0, 0])))
        multiply(net.sx, -share, net.shrink)
        add_outer(net.shrink, net.gain, net.root)
        if net.forgetting < 1.0:
            multiply(net.root, 1.0 / np.sqrt(net.forgetting), net.root)

        add_squares(net.error, net.divisors, 0.5, tally[LOSS])
        add_squares(net.error, net.divisors, 1.0, tally[SSE])
        if not net.xpx[0, 0] < np.inf:  # P has overflowed
            tally[LOSS, 0] = np.inf
        tally[UPDATES, 0] += anything(net.error) and anything(net.gain)

    return Kernel(epoch_loop(Steps(learn)), Layout(size="online"))

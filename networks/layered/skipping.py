"""Passes over the rows that a threshold unit already gets right, under a rule that learns only from mistakes.

On NumPy one look at many rows costs less than one step. A compiled step is so short that it needs no such help.
"""

from collections.abc import Callable

import numpy as np

from learnrules.networks.engine.epochs import Turn
from learnrules.rules.arrays import compiled_as

from .activations import Sign, Step
from .stack import Method, Shape, Stack

Array = np.ndarray
MOST_ROWS = 64  # in one look


def skipping(shape: Shape, method: Method) -> Callable | None:
    """Build the function that counts how many of a turn's first rows would change and tally nothing.

    None unless that can be proved.
    """
    output, facts = shape.activations[-1], method.binding.analysis
    one_by_one = method.online and method.optimizer is None and not (shape.distorts or method.bounded)
    forgets = not facts.reads & {"x_mean", "y_mean", "y2_mean"}
    if not (facts.rests_when_right and one_by_one and forgets and shape.loss.name == "squared"):
        return None
    if len(shape.activations) > 1 or not isinstance(output, Step):
        return None
    if type(output) not in (Step, Sign) or output.low not in (-1.0, 0.0):
        return None
    low, dead_zone = output.low, output.dead_zone
    doubt = 1e-9 if shape.layout.real is np.float64 else 1e-3  # far more than rounding can move a net input

    @compiled_as(lambda stack, X, D, turn: 0)
    def surely_right(stack: Stack, X: Array, D: Array, turn: Turn) -> int:
        count, layer = min(turn.rows, MOST_ROWS), stack.layers[0]
        rows = slice(turn.first, turn.first + count)
        x, d = (X[turn.order[0, rows]], D[turn.order[0, rows]]) if turn.shuffled else (X[rows], D[rows])
        net = x.dot(layer.w.T) + layer.b
        largest_net = (stack.parameters.dot(stack.parameters) * (1.0 + np.vdot(x, x))) ** 0.5
        sure = np.where(d == 1.0, net, (d == low) * -net) > dead_zone + doubt * largest_net
        first = int(sure.argmin())  # the first cell in doubt, or 0 if there is none
        return count if sure.item(first) else first // len(layer.b)

    return surely_right

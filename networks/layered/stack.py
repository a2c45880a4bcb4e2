"""The arrays that a layered network's step works in, and the facts that its step is built for."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.primitives import Layout
from learnrules.rules import Loss

from .activations import Activation

Array = np.ndarray
ABSENT: Any = ()  # which costs a compiled call nothing
X_MEAN, Y_MEAN, Y2_MEAN, EXPLAINED, COUNT = range(5)  # the rows of `Stack.means`


class Layer(NamedTuple):
    w: Array  # a row for each unit
    b: Array
    dw: Array  # a batch's summed changes
    db: Array
    carried: Array  # the number that each weight keeps, for a rule that reads it
    bias_carried: Array


class Signals(NamedTuple):
    """What passes through a layer. Each has a row for each row of data in hand, and a column for each unit."""

    x: Array  # the y of the layer below, with a column for each input
    net: Array
    y: Array
    d: Array
    error: Array  # −∂loss/∂y
    slope: Array  # f′(net)
    delta: Array  # error·slope
    push: Array  # the change of a weight whose input is 1
    power: Array  # ‖x‖², for a rule that reads it
    kept: Array  # the factor that dropout gave each output; or a stochastic unit's probability
    unit_places: Array  # the number of each cell of y, from which its random numbers are drawn
    input_places: Array  # and of x


class Outputs(NamedTuple):
    """Rows of the output layer that are to be tallied."""

    score: Array  # the largest tells the class
    y: Array
    d: Array
    wrong: Array
    chosen: Array  # the unit with the largest score in each row
    wanted: Array


class Tuning(NamedTuple):
    """The settings that a step reads as it runs."""

    middle: float  # of the two target values
    cut: float  # an output above this is high
    momentum: float
    l1: float
    l2: float
    dropout: float
    noise: float
    flips: tuple[float, float]  # the chances that an input that is on, and one that is off, is flipped
    largest: float  # no unit's weights and bias are longer than this
    memory: float  # the steps that a running mean spans
    low: float  # the bounds of the weights
    high: float
    shift: int
    width: int  # of an image
    summed: bool  # a batch's changes are added, not averaged


class Descent(NamedTuple):
    """What the optimiser works on: a number for each parameter that is trained, the weights first."""

    w: Array
    pull: Array  # the summed changes that the rule asked for. Every dw and db is a view of it.
    first: Array  # the optimiser's two memories
    second: Array
    change: Array  # as a table of one row
    weights: int  # how many of the parameters are weights


class Notes(NamedTuple):
    """Values that a step would overwrite. The arrays are empty, and stay so, unless the step is recorded."""

    means: Array  # x̄, ȳ and ⟨y²⟩ as each row saw them
    pull: Array  # before the penalties
    of_rows: Array  # each row's reward and mean input


class Stack(NamedTuple):
    parameters: Array  # every w and b is a view of this
    layers: tuple[Layer, ...]
    signals: tuple[Signals, ...]
    waiting: Outputs  # rows are tallied many at a time
    filled: Array  # how many rows are waiting
    tuning: Tuning
    ones: Array
    divisor: Array  # of each target, if the network learns scaled targets
    own_tally: Array  # and then LOSS and SSE so far in this epoch, in the network's own units
    # Only for learning
    spare: tuple[Signals, ...] = ()  # room in which to measure the weights, so that the step's own signals stay
    pull: Array = ABSENT
    descent: Descent = ABSENT
    means: Array = ABSENT  # rows of x̄, ȳ, ⟨y²⟩, x̂ and the count behind them
    notes: Notes = ABSENT
    row_weights: Array = ABSENT  # how much each row of the data counts, as a column
    counts: Array = ABSENT  # the same for the rows in hand
    levels: Array = ABSENT  # rows of each input's off and on value, as the network sees them

    def recording(self) -> "Stack":
        """The same buffers, with room for the notes of one step."""
        means = np.zeros((len(self.signals[0].x), *self.notes.means.shape[1:]), self.parameters.dtype)
        return self._replace(notes=Notes(means, np.zeros_like(self.pull), np.zeros((len(means), 2))))


@dataclass(frozen=True)
class Shape:
    """What a forward pass is built for."""

    activations: tuple[Activation, ...]
    loss: Loss
    layout: Layout
    exact: bool  # treat a net input that is zero on paper as zero
    exclusive: bool  # one output unit for each class
    drops: bool = False
    distorts: bool = False
    stochastic: bool = False
    rescales: bool = False  # the targets are scaled, and the tallies are wanted in the data's units


@dataclass(frozen=True)
class Method:
    """What a learning step is built for."""

    binding: Binding
    optimizer: Callable | None  # None if the rule's changes go straight to the weights
    online: bool  # one row at a time
    clamped: bool  # a Hebbian rule with a teacher, whose y is the target
    penalised: bool
    bounded: bool
    biased: bool  # the biases learn
    by_product: bool  # Δw is x times a number for each unit, so that a batch is one matrix product
    weighted: bool = False  # some rows count more than others

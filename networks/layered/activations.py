"""Activation functions, each with its slope beside it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from learnrules.networks.engine.arithmetic import ROUNDING, exp, logistic, softplus, tanh
from learnrules.networks.engine.operations import softmax
from learnrules.rules.arrays import Numbers, larger, smaller, where
from learnrules.rules.errors import SettingError
from learnrules.rules.plugins import Plugin
from learnrules.rules.settings import setting


class Activation(Plugin):
    """Turns a unit's net input into its output."""

    kind = "activation"
    known = {}

    range: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    rising: ClassVar[bool] = True  # a larger net input never gives a smaller output
    threshold: ClassVar[bool] = False  # it jumps, so it has no slope to learn by

    def value(self, net: Numbers) -> Numbers:
        raise NotImplementedError("define value(self, net)")

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        """f′(net), where y = f(net)."""
        raise NotImplementedError("define slope(self, net, y)")

    def __call__(self, net: Any) -> np.ndarray:
        """The outputs for an array of net inputs."""
        return _filled(self.value, np.array(net, dtype=float))

    def derivative(self, net: Any) -> np.ndarray:
        """The slopes for an array of net inputs."""
        return _filled(self.slope, np.array(net, dtype=float), self(net))


def _filled(formula: Callable, net: np.ndarray, *more: np.ndarray) -> np.ndarray:
    """The formula's values, one for each net input even if it is a constant."""
    with np.errstate(all="ignore"):
        return np.full(net.shape, formula(np.atleast_1d(net), *map(np.atleast_1d, more)), float)


@dataclass(frozen=True)
class Step(Activation):
    """1 above the threshold, else 0"""

    name = "step"
    range = (0.0, 1.0)
    threshold = True
    low: float = setting(0.0, "the output below the threshold", low=-1, high=0)
    tie: str = setting("low", "the output at the threshold", choices=("low", "high", "zero"))
    dead_zone: float = setting(0.0, "the output is 0 where the net input is this near the threshold", low=0)

    def value(self, net: Numbers) -> Numbers:
        tied = 0.0 if self.dead_zone > 0.0 or self.tie == "zero" else 1.0 if self.tie == "high" else self.low
        edge = self.dead_zone * (1.0 + ROUNDING)
        return where(net > edge, 1.0, where(net < -edge, self.low, tied))

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return 0.0


@dataclass(frozen=True)
class Sign(Step):
    """+1 above the threshold, else −1"""

    name = "sign"
    range = (-1.0, 1.0)
    low: float = setting(-1.0, "the output below the threshold", low=-1, high=0)


@dataclass(frozen=True)
class Linear(Activation):
    """net"""

    name = "linear"

    def value(self, net: Numbers) -> Numbers:
        return net

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return 1.0


@dataclass(frozen=True)
class Ramp(Activation):
    """0 up to one cut-off, 1 from the other, and straight between"""

    name = "ramp"
    range = (0.0, 1.0)
    low: float = setting(0.0, "the lower cut-off")
    high: float = setting(1.0, "the upper cut-off")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.low >= self.high:
            raise SettingError(f"The ramp's low cut-off ({self.low:g}) must be below its high one ({self.high:g}).")

    def value(self, net: Numbers) -> Numbers:
        return smaller(larger((net - self.low) / (self.high - self.low), 0.0), 1.0)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return where((self.low <= net) & (net <= self.high), 1.0 / (self.high - self.low), 0.0)


@dataclass(frozen=True)
class Sigmoid(Activation):
    """σ(net) = 1 / (1 + exp(−steepness·net))"""

    name = "sigmoid"
    range = (0.0, 1.0)
    steepness: float = setting(1.0, "multiplies the net input", above=0)

    def value(self, net: Numbers) -> Numbers:
        return logistic(self.steepness * net)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return self.steepness * y * (1.0 - y)


@dataclass(frozen=True)
class BipolarSigmoid(Sigmoid):
    """2σ(net) − 1"""

    name = "bipolar-sigmoid"
    range = (-1.0, 1.0)

    def value(self, net: Numbers) -> Numbers:
        return 2.0 * logistic(self.steepness * net) - 1.0

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return 0.5 * self.steepness * (1.0 - y * y)


@dataclass(frozen=True)
class Tanh(Activation):
    """tanh(net)"""

    name = "tanh"
    range = (-1.0, 1.0)

    def value(self, net: Numbers) -> Numbers:
        return tanh(net)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return 1.0 - y * y


@dataclass(frozen=True)
class Gaussian(Activation):
    """exp(−net²)"""

    name = "gaussian"
    range = (0.0, 1.0)
    rising = False

    def value(self, net: Numbers) -> Numbers:
        return where(abs(net) < 26.0, exp(-net * net), 0.0)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return -2.0 * y * net


@dataclass(frozen=True)
class ReLU(Activation):
    """max(0, net)"""

    name = "relu"
    range = (0.0, math.inf)

    def value(self, net: Numbers) -> Numbers:
        return larger(net, 0.0)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return 1.0 * (net > 0.0)


@dataclass(frozen=True)
class LeakyReLU(Activation):
    """net above 0, and leak·net below"""

    name = "leaky-relu"
    leak: float = setting(0.01, "the slope below 0", low=0, high=1)

    def value(self, net: Numbers) -> Numbers:
        return larger(net, self.leak * net)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return where(net > 0.0, 1.0, self.leak)


@dataclass(frozen=True)
class Softplus(Activation):
    """ln(1 + exp(net))"""

    name = "softplus"
    range = (0.0, math.inf)

    def value(self, net: Numbers) -> Numbers:
        return softplus(net)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        return logistic(net)


@dataclass(frozen=True)
class Softmax(Activation):
    """exp(net) / Σ exp(net), over the output layer"""

    name = "softmax"
    range = (0.0, 1.0)

    def slope(self, net: Numbers, y: Numbers) -> Numbers:
        """With its own net input. With another unit's, whose output is y′, it is −y·y′."""
        return y * (1.0 - y)

    def __call__(self, net: Any) -> np.ndarray:
        net = np.array(net, dtype=float)
        rows = net.reshape(-1, net.shape[-1])
        softmax(rows, rows)
        return rows.reshape(net.shape)

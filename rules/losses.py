"""Losses, each with its slope beside it. y is an output and d its target; logarithms are natural."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from .arrays import Numbers, compiled_as, larger, smaller, where
from .plugins import Plugin
from .settings import setting

TINY = 1e-30  # the least probability, so that a logarithm is always finite

Formula = Callable[[Numbers, Numbers], Numbers]


@compiled_as(lambda factor, p: factor * np.log(max(p, TINY)) if factor != 0.0 else 0.0)
def _times_log(factor: Numbers, p: Numbers) -> Numbers:
    """factor·ln p. A compiled loop saves the logarithm where the factor is 0."""
    return 0.0 + factor * np.log(larger(p, TINY))


class Loss(Plugin):
    """The cost of one output. A row's loss adds up its outputs, and the loss of a data set averages its rows."""

    kind = "loss"
    known = {}

    averaged: ClassVar[bool] = False  # average a row's outputs instead of adding them
    outputs: ClassVar[tuple[str, ...]] = ()  # for a loss on probabilities, the output functions that it fits
    cancels_slope: ClassVar[bool] = False  # with those outputs, −∂loss/∂net is simply d − y

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        raise NotImplementedError("define value(self, y, d)")

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        """∂loss/∂y."""
        raise NotImplementedError("define slope(self, y, d)")

    def formulas(self, output: str) -> tuple[Formula, Formula]:
        """Value and slope for this output function. A sigmoid unit gives two probabilities, y and 1 − y."""
        value, slope = self.value, self.slope
        if not (self.outputs and output == "sigmoid"):
            return value, slope
        return (lambda y, d: value(y, d) + value(1.0 - y, 1.0 - d), lambda y, d: slope(y, d) - slope(1.0 - y, 1.0 - d))

    def _each(self, which: int, y: Any, d: Any) -> np.ndarray:
        y = np.asarray(y, dtype=float)
        formula = self.formulas("softmax" if y.ndim > 1 and "softmax" in self.outputs else (*self.outputs, "")[0])
        return np.vectorize(formula[which], otypes=[float])(y, d) / (
            y.size if self.averaged else len(y.reshape(-1, *y.shape[1:]))
        )

    def __call__(self, y: Any, d: Any) -> float:
        """The loss of outputs `y` against targets `d`: a number for each row, or a table with a row each."""
        return float(self._each(0, y, d).sum())

    def gradient(self, y: Any, d: Any) -> np.ndarray:
        """The gradient of that loss with respect to `y`."""
        return self._each(1, y, d)


@dataclass(frozen=True)
class Squared(Loss):
    """½ Σ (d − y)²"""

    name = "squared"

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return 0.5 * (d - y) * (d - y)

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        return y - d


@dataclass(frozen=True)
class SSE(Loss):
    """Σ (d − y)²"""

    name = "sse"

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return (d - y) * (d - y)

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        return 2.0 * (y - d)


@dataclass(frozen=True)
class MSE(SSE):
    """The mean of (d − y)²"""

    name = "mse"
    averaged = True


@dataclass(frozen=True)
class MAE(Loss):
    """The mean of |d − y|"""

    name = "mae"
    averaged = True

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return abs(d - y)

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        return np.sign(y - d)


@dataclass(frozen=True)
class Huber(Loss):
    """Quadratic for errors within δ, and linear beyond"""

    name = "huber"
    averaged = True
    delta: float = setting(1.35, "where the loss turns from quadratic to linear", above=0)

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        size = abs(d - y)
        return where(size <= self.delta, 0.5 * size * size, self.delta * (size - 0.5 * self.delta))

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        return smaller(larger(y - d, -self.delta), self.delta)


@dataclass(frozen=True)
class CrossEntropy(Loss):
    """−Σ d·ln y: binary under a sigmoid, categorical under softmax"""

    name = "cross-entropy"
    outputs: ClassVar[tuple[str, ...]] = ("sigmoid", "softmax")
    cancels_slope = True

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return _times_log(-d, y)

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        return -d / larger(y, TINY)


@dataclass(frozen=True)
class BinaryCrossEntropy(CrossEntropy):
    """−d·ln y − (1 − d)·ln(1 − y)"""

    name = "binary-cross-entropy"
    outputs = ("sigmoid",)


@dataclass(frozen=True)
class CategoricalCrossEntropy(CrossEntropy):
    """−Σ d·ln y"""

    name = "categorical-cross-entropy"
    outputs = ("softmax",)


@dataclass(frozen=True)
class KL(CrossEntropy):
    """The Kullback-Leibler divergence Σ d·ln(d / y)"""

    name = "kl"

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return _times_log(d, d / larger(y, TINY))


@dataclass(frozen=True)
class Focal(Loss):
    """−Σ d·(1 − y)^γ·ln y: cross-entropy that cares less for rows that it already gets right"""

    name = "focal"
    outputs = ("sigmoid", "softmax")
    gamma: float = setting(2.0, "how strongly easy rows are discounted", low=0)

    def value(self, y: Numbers, d: Numbers) -> Numbers:
        return -d * (1.0 - y) ** self.gamma * np.log(larger(y, TINY))

    def slope(self, y: Numbers, d: Numbers) -> Numbers:
        y, rest = larger(y, TINY), larger(1.0 - y, TINY)
        return d * rest**self.gamma * (self.gamma * np.log(y) / rest - 1.0 / y)

"""Lets one formula serve a single number, a whole array, and a compiled loop."""

from collections.abc import Callable
from typing import Any, TypeAlias, TypeVar

import numpy as np

from .symbols import Term

F = TypeVar("F", bound=Callable)
Numbers: TypeAlias = Any  # one number, or an array of them


def compiled_by(build: Callable[[Any], Callable]) -> Callable[[F], F]:
    """Give a NumPy function a second form, for the compiler. `build` makes it for the layout of the arrays."""

    def mark(function: F) -> F:
        vars(function)["compiled"] = build
        return function

    return mark


def compiled_as(form: Callable) -> Callable[[F], F]:
    """The same for a form that suits every layout."""
    return compiled_by(lambda layout: form)


def _choose(condition: bool, then: float, otherwise: float) -> float:
    return then if condition else otherwise


@compiled_as(_choose)
def where(condition: Numbers, then: Numbers, otherwise: Numbers) -> Numbers:
    """`then` where the condition holds, and `otherwise` elsewhere."""
    if type(condition) is np.ndarray:
        return np.where(condition, then, otherwise)
    return then if condition else otherwise


@compiled_as(lambda value, other: max(value, other))
def larger(value: Numbers, other: Numbers) -> Numbers:
    return Term.call("max", value, other) if type(value) is Term else np.maximum(value, other)


@compiled_as(lambda value, other: min(value, other))
def smaller(value: Numbers, other: Numbers) -> Numbers:
    return np.minimum(value, other)


def clipped(value: Numbers, low: Numbers, high: Numbers) -> Numbers:
    """The nearest number from `low` to `high`. A trace can print it."""
    return Term.call("clip", value, low, high) if type(value) is Term else np.clip(value, low, high)

"""Gives an uncompiled plug-in Python's own numbers, although the loops hold NumPy's.

They differ: `(x > 0) + (y > 0)` is 2 for two positive floats, but True for two NumPy numbers.
"""

import functools
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .errors import PluginError

METHODS = ("change", "outcome", "desired", "influence", "value", "slope")  # those that the loops call


class StandIn:
    """What a loop passes as a rule's `self`."""

    _rule: Any  # the rule that it stands for


def _plain(value: Any) -> Any:
    if isinstance(value, np.floating):
        return float(value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make(map(_plain, value))
    return value


def on_python_numbers(method: Callable) -> Callable:
    """Where Python gives no real number, as for 1 / 0, the result is NumPy's inf or nan, as in a compiled loop."""

    @functools.wraps(method)
    def plainly(self: Any, *given: Any, **named: Any) -> Any:
        if isinstance(self, StandIn):
            self = self._rule
        try:
            result = method(self, *map(_plain, given), **named)
        except ArithmeticError:
            return method(self, *given, **named)
        if result is None:
            raise PluginError(f"{method.__qualname__} gave None for {_plain(given[0])}. It must return a number.")
        return np.nan if isinstance(result, complex) else result

    vars(plainly)["as_written"] = method
    return plainly


def as_written(function: Any) -> Any:
    """The method without that wrapper. A decorator above the wrapper copies its attributes, and is kept."""
    marks = vars(function) if isinstance(function, types.FunctionType) else {}
    if "as_written" in marks and marks["as_written"] is marks["__wrapped__"]:
        return marks["as_written"]
    return function

"""Lets an uncompiled plug-in see Python's own numbers, one at a time, although a step holds NumPy's arrays.

They differ: `(x > 0) + (y > 0)` is 2 for two positive floats, but True for two NumPy numbers. Only a formula of
plain arithmetic, which cannot tell, is given whole arrays.
"""

import dis
import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

import numpy as np

from .errors import PluginError

# The methods that a step calls
METHODS = (
    "change",
    "carry",
    "outcome",
    "desired",
    "rank_outcome",
    "pair_outcome",
    "choice_factor",
    "influence",
    "value",
    "slope",
)
NOT_ARITHMETIC = ("JUMP", "COMPARE", "_OP", "NOT", "BUILD", "DEREF", "STORE_ATTR", "STORE_GLOBAL", "IMPORT", "MAKE")


class StandIn:
    """What a step passes as a rule's `self`."""

    _rule: Any  # the rule that it stands for


def _converted(value: Any, kind: Callable) -> Any:
    """The number, or each number of a Synapse, as this kind of float."""
    if isinstance(value, float | np.floating):
        return kind(value)
    if isinstance(value, tuple) and hasattr(value, "_make"):
        return value._make([_converted(part, kind) for part in value])
    return value


@functools.cache
def _only_computes(code: types.CodeType) -> bool:
    """Whether the code neither branches nor compares, and changes nothing in place."""
    for instruction in dis.get_instructions(code):
        if instruction.opname == "BINARY_OP":
            if instruction.argrepr.endswith(("=", "]")):
                return False
        elif any(word in instruction.opname for word in NOT_ARITHMETIC):
            return False
    return True


def _is_arithmetic(method: Any, plugin: Any, fields: tuple[str, ...]) -> bool:
    """Whether the method only computes, from its arguments, from numbers and with NumPy's elementwise functions."""

    def harmless(name: str) -> bool:
        owners = (inspect.getattr_static(plugin, name, None), method.__globals__.get(name))
        known = [value for value in owners if value is not None]
        if known:
            return all(value is np or isinstance(value, float | int | np.ufunc) for value in known)
        return name in fields or name == "abs" or isinstance(vars(np).get(name), float | np.ufunc)

    return _only_computes(method.__code__) and all(map(harmless, method.__code__.co_names))


def on_python_numbers(method: Callable, elementwise: bool = True) -> Callable:
    """Where Python gives no real number, as for 1 / 0, the result is NumPy's inf or nan, as in a compiled loop."""
    verdicts: dict[type, bool] = {}  # for each class that has the method, whether it may be given arrays

    def once(plugin: Any, *given: Any, **named: Any) -> Any:
        try:
            result = method(plugin, *given, **named)
        except ArithmeticError:
            result = method(plugin, *(_converted(value, np.float64) for value in given), **named)
        if result is None:
            raise PluginError(f"{method.__qualname__} gave None for {given[0]}. It must return a number.")
        return np.nan if isinstance(result, complex) else result

    @functools.wraps(method)
    def plainly(self: Any, *given: Any, **named: Any) -> Any:
        plugin = self._rule if isinstance(self, StandIn) else self
        record = given[0] if len(given) == 1 and hasattr(given[0], "_fields") else None
        values = given if record is None else record
        if not elementwise or np.ndarray not in map(type, values):
            return once(plugin, *(_converted(value, float) for value in given), **named)
        if type(plugin) not in verdicts:
            verdicts[type(plugin)] = _is_arithmetic(method, plugin, getattr(record, "_fields", ()))
        if verdicts[type(plugin)]:
            return once(plugin, *given, **named)

        def one(*numbers: float) -> Any:
            return once(plugin, *numbers, **named) if record is None else once(plugin, record._make(numbers), **named)

        return np.frompyfunc(one, len(values), 1)(*values).astype(float)

    vars(plainly)["as_written"] = method
    return plainly


def as_written(function: Any) -> Any:
    """The method without that wrapper. A decorator above the wrapper copies its attributes, and is kept."""
    marks = vars(function) if isinstance(function, types.FunctionType) else {}
    if "as_written" in marks and marks["as_written"] is marks["__wrapped__"]:
        return marks["as_written"]
    return function


def one_at_a_time(plugin: Any, name: str, fields: tuple[str, ...] = ()) -> bool:
    """Whether this method of a plug-in has to be called for each number of an array."""
    method = getattr(type(plugin), name, None)
    return as_written(method) is not method and not _is_arithmetic(as_written(method), plugin, fields)

"""Finds which quantities a formula reads, when it is not plain arithmetic.

The formula runs on unknown numbers, once for each way through its branches. This needs no source file, and
does not depend on the version of Python.
"""

import contextlib
import copy
import inspect
import os
import sys
import types
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np

from .python_numbers import as_written

MOST_RUNS = 200
MOST_BRANCHES = 50  # in one run
TRIALS = (0.5, -0.5, 0.0, 1.0, -1.0, 1000.0, -1000.0)
LIBRARIES = ("numpy", "scipy", "numba")
PYTHON = os.path.dirname(os.__file__)


def names_in(code: types.CodeType) -> list[str]:
    """The global names and the attribute names in a function's code, and in the functions inside it."""
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return [*code.co_names, *(name for part in inner for name in names_in(part))]


def from_a_library(value: Any) -> bool:
    """Whether a module or a function belongs to Python, NumPy, SciPy or numba."""
    scope = vars(value) if isinstance(value, types.ModuleType) else value.__globals__
    package = str(scope.get("__name__")).partition(".")[0]
    if package in sys.stdlib_module_names:  # a student's file may have such a name too
        file = scope.get("__file__") or PYTHON
        return file.startswith(PYTHON) or not file.endswith(".py")
    return package in LIBRARIES


class _Endless(BaseException):
    """Ends a run whose loop depends on an unknown number."""


def _is_a_typo(error: BaseException) -> bool:
    """Whether real numbers would cause the error too, as with `s.weight` for `s.w`."""
    return type(error) is NameError or (isinstance(error, AttributeError) and isinstance(error.obj, tuple))


class _Walk:
    """The runs through one formula."""

    def __init__(self) -> None:
        self.used: set[str] = set()
        self.complete = True  # no branch can have been missed
        self.trial = TRIALS[0]  # stands for an unknown number where only a real one will do
        self.planned: list[bool] = []
        self.taken: list[bool] = []
        self.waiting: list[list[bool]] = []

    def branch(self) -> bool:
        """Follow the plan. Beyond it, say no, and plan a run that says yes."""
        if len(self.taken) >= MOST_BRANCHES:
            raise _Endless
        if len(self.taken) < len(self.planned):
            self.taken.append(self.planned[len(self.taken)])
        else:
            self.waiting.append([*self.taken, True])
            self.taken.append(False)
        return self.taken[-1]

    def explore(self, run: Callable[[], Any]) -> None:
        self.waiting = [[]]
        for _ in range(MOST_RUNS):
            self.planned = self.waiting.pop(0)
            self.taken = []
            try:
                self.use(run())
            except (Exception, _Endless) as error:
                if _is_a_typo(error):
                    raise
                self.complete = False
            if not self.waiting:
                return
        self.complete = False

    def use(self, *values: Any) -> "_Unknown":
        """Note the quantities among the values. What is computed from them is unknown."""
        for value in values:
            if isinstance(value, _Unknown):
                self.used.add(value.name)
            elif isinstance(value, tuple | list) or (isinstance(value, np.ndarray) and value.dtype == object):
                self.use(*value)
        return _Unknown(self)

    def followed(self, value: Any) -> Any:
        """The value, changed so that functions such as math.tanh accept unknown numbers."""
        if isinstance(value, types.ModuleType):
            return _Module(self, value)
        if isinstance(value, types.MethodType):
            return types.MethodType(self.followed(value.__func__), value.__self__)
        if isinstance(value, type) or not callable(value):
            return value
        if isinstance(value, types.FunctionType) and not from_a_library(value):
            return lambda *given, **named: self._rebuilt(as_written(value))(*given, **named)
        if not (inspect.isroutine(value) or isinstance(value, np.ufunc)):
            return value

        def call(*given: Any, **named: Any) -> Any:
            if any(isinstance(part, _Unknown) for part in given):
                return self.use(*given, *named.values())
            return value(*given, **named)

        return call

    def _rebuilt(self, function: Any) -> Callable:
        scope = dict(function.__globals__)
        scope.update({name: self.followed(scope[name]) for name in names_in(function.__code__) if name in scope})
        twin = types.FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)
        twin.__kwdefaults__ = function.__kwdefaults__
        return twin


class _Module:
    def __init__(self, walk: _Walk, module: types.ModuleType) -> None:
        self.__walk = walk
        self.__module = module

    def __getattr__(self, name: str) -> Any:
        return self.__walk.followed(getattr(self.__module, name))


class _Unknown:
    """Any number. Arithmetic on it gives another, and a test of it goes both ways."""

    def __init__(self, walk: _Walk, name: str = "") -> None:
        self.walk = walk
        self.name = name

    def combine(self, *others: Any) -> "_Unknown":
        return self.walk.use(self, *others)

    def __bool__(self) -> bool:
        self.walk.use(self)
        return self.walk.branch()

    def __float__(self) -> float:
        self.walk.use(self)
        self.walk.complete = False
        return self.walk.trial

    def __index__(self) -> int:
        return int(float(self))


for _name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "and", "or", "xor"):
    setattr(_Unknown, f"__{_name}__", _Unknown.combine)
    setattr(_Unknown, f"__r{_name}__", _Unknown.combine)
for _name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert", "round"):
    setattr(_Unknown, f"__{_name}__", _Unknown.combine)


def _mentioned(value: Any, owner: Any, seen: set) -> Iterator[str]:
    """The names in a function and in those that it reaches, but for attributes of its modules and of `owner`."""
    function = as_written(getattr(value, "__func__", value))
    function = getattr(function, "py_func", function)
    if not isinstance(function, types.FunctionType) or function in seen or from_a_library(function):
        return
    seen.add(function)
    names = names_in(function.__code__)
    reached = [function.__globals__[name] for name in names if name in function.__globals__]
    reached += [cell.cell_contents for cell in function.__closure__ or ()]
    holders: list[Mapping] = [vars(part) for part in reached if isinstance(part, types.ModuleType)]
    holders += [vars(owner), function.__globals__, *map(vars, type(owner).__mro__)]
    for name in names:
        found = [holder[name] for holder in holders if name in holder]
        reached += found
        if not found:
            yield name
    if "getattr" in names:
        yield from (text for text in function.__code__.co_consts if isinstance(text, str))
    for part in reached:
        yield from _mentioned(part, owner, seen)


def quantities_read(rule: Any, method: str, apply: Callable[[Any, Callable[[str], Any]], Any]) -> set[str]:
    """The names that `apply(rule, value)` uses, in any branch, of those that it asks `value` for."""
    walk = _Walk()
    twin = copy.copy(rule)
    asked = set()
    for name, part in inspect.getmembers_static(type(rule), inspect.isfunction):
        if not name.startswith("__"):
            vars(twin)[name] = walk.followed(types.MethodType(part, twin))

    def unknown(name: str) -> _Unknown:
        asked.add(name)
        return _Unknown(walk, name)

    with np.errstate(all="ignore"):
        for walk.trial in TRIALS:
            walk.explore(lambda: apply(twin, unknown))
            if walk.complete:
                return walk.used & asked
    # A branch may have been missed, so a name that the code mentions counts too.
    with contextlib.suppress(ValueError):  # a variable of an enclosing function has no value yet
        walk.used.update(_mentioned(getattr(rule, method), rule, set()))
    return walk.used & asked

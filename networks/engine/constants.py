"""What compiling a function would freeze: its code, and every constant and helper that it reaches."""

import collections
import enum
import functools
import hashlib
import inspect
import numbers
import operator
import types
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.python_numbers import as_written
from learnrules.rules.reading import from_a_library, names_in

PRINTABLE = (
    str, bytes, range, slice, numbers.Number, np.generic, np.dtype, enum.Enum, TypeVar,
    types.NoneType, types.EllipsisType,
)  # fmt: skip


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def globals_of(function: Any) -> dict[str, Any]:
    return {name: function.__globals__[name] for name in names_in(function.__code__) if name in function.__globals__}


def attributes_of(plugin: Any, methods: Iterable[Any]) -> dict[str, Any]:
    """The stored values of a plug-in that these methods name. A method or a property is not one."""
    codes = [getattr(as_written(method), "__code__", None) for method in methods]
    names = {name for code in codes if code for name in names_in(code)}
    stored = collections.ChainMap(getattr(plugin, "__dict__", {}), *map(vars, type(plugin).__mro__))  # type: ignore
    found = {name: stored[name] for name in sorted(names) if name in stored}
    return {name: value for name, value in found.items() if not hasattr(type(value), "__get__")}


@functools.cache
def record(names: tuple[str, ...]) -> Any:
    """A named tuple, which compiled code can take for `self`. Its names may start with an underscore."""
    parent = collections.namedtuple("Record", names, rename=True)  # type: ignore[misc]
    renamed = {name: property(operator.itemgetter(place)) for place, name in enumerate(names) if name[0] == "_"}
    return type("Record", (parent,), {"_fields": names, **renamed})


def fingerprint(value: Any) -> str:
    """Text that changes whenever the compiled form of this value would."""
    return digest(_Reach().describe(value, ()))


def plug_ins_in(loop: Any) -> list:
    """The functions and methods that a loop reaches and that are not part of learnrules."""
    reach = _Reach()
    reach.describe(loop, ())
    return reach.plug_ins


class _Reach:
    """One walk through all that a value reaches."""

    def __init__(self) -> None:
        self.functions: dict[Any, int] = {}  # numbered as they are met, so that each is described once
        self.plug_ins: list = []

    def describe(self, value: Any, names: Sequence[str]) -> Any:
        """Of a module, only the attributes with these `names` count."""
        if isinstance(value, PRINTABLE):
            return repr(value)
        if isinstance(value, tuple):
            return getattr(value, "_fields", None), [self.describe(item, names) for item in value]
        if isinstance(value, frozenset):
            return sorted(repr(self.describe(item, names)) for item in value)
        if isinstance(value, types.CodeType):
            layout = (value.co_names, value.co_varnames, value.co_argcount, value.co_exceptiontable)
            return value.co_code, layout, self.describe(value.co_consts, names)
        if isinstance(value, np.ndarray):
            return value.shape, str(value.dtype), hashlib.sha256(value.tobytes()).hexdigest()
        if isinstance(value, types.MethodType):
            return self._method(value)
        if isinstance(value, types.ModuleType | types.FunctionType) and from_a_library(value):
            return getattr(value, "__module__", None), value.__name__
        if isinstance(value, types.FunctionType):
            return self._function(as_written(value))
        if isinstance(value, types.ModuleType):
            present = [name for name in dict.fromkeys(names) if name in vars(value)]
            return {name: self.describe(vars(value)[name], [n for n in names if n != name]) for name in present}
        if isinstance(value, type):
            parts = [getattr(value, name, None) for name in ("_fields", "_field_defaults", "__members__")]
            return value.__name__, repr(parts)
        if inspect.isfunction(getattr(value, "py_func", None)):  # the student has compiled it
            return self._function(value.py_func)
        if isinstance(value, np.ufunc) or inspect.isroutine(value):
            return getattr(value, "__module__", None), value.__name__
        return type(value).__name__, id(value)  # numba compiles no list, dict or other object

    def _method(self, method: Any) -> Any:
        if not is_built_in(type(method.__self__)):
            self.plug_ins.append(method)
        attributes = attributes_of(method.__self__, [method.__func__])
        return self.describe((method.__func__, *attributes.items()), ())

    def _function(self, function: Any) -> Any:
        function = vars(function).get("compiled", function)
        if function in self.functions:
            return self.functions[function]
        self.functions[function] = len(self.functions)
        if not is_built_in(function):
            self.plug_ins.append(function)
        cells = [cell.cell_contents for cell in function.__closure__ or ()]
        parts = (function.__code__, function.__defaults__, *vars(function), *cells, *globals_of(function).values())
        return self.describe(parts, names_in(function.__code__))

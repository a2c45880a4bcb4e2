"""Runs a loop as it is written, on NumPy, or compiled. Only the engine knows numba.

To compile a loop, every Python function that it can reach is copied, with its constants in the loop's
precision and each operation in its compiled form. The copy is named after a digest of all that code. So numba's
disk cache is hit by the next process, and missed as soon as a rule, or a helper or constant that it uses, is edited.
"""

import contextlib
import functools
import gc
import logging
import threading
import types
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.python_numbers import as_written
from learnrules.rules.reading import from_a_library, names_in

from . import choice
from .constants import attributes_of, digest, fingerprint, globals_of, plug_ins_in, record
from .primitives import Layout

log = logging.getLogger("learnrules")
_lock = threading.RLock()
_copies: dict[str, Any] = {}


class UncompiledWarning(UserWarning):
    """A plug-in that works, but uses something that numba cannot compile."""


class Kernel:
    """A loop that is compiled once it has work enough."""

    def __init__(self, loop: Callable, layout: Layout | None = None, compilable: bool = True) -> None:
        self.loop, self.layout, self.compilable = loop, layout or Layout(), compilable
        self.compiled: Callable | None = None
        self.plug_ins: list = []  # the functions in the compiled loop that are not part of learnrules
        self.version: Any = None  # their fingerprint when it was compiled

    def compiles(self, ahead: float, numbers: int) -> bool:
        """Whether a job of so many numbers, with so much work ahead, is for the compiler. See `choice.py`."""
        return self.compilable and choice.compiles(self, ahead, numbers)

    def choose(self, work: float, numbers: int = 0) -> bool:
        """The same for a whole run, which counts toward compiling."""
        compiled = self.compiles(work, numbers)
        choice.charge(self, 0.0 if compiled else work, runs=1)
        return compiled

    def __call__(self, compiled: bool, *arguments: Any) -> Any:
        if not compiled:
            return self._interpret(*arguments)
        if self.compiled is None or self.plug_ins:
            with _lock:
                if self.compiled is None or (self.plug_ins and fingerprint(tuple(self.plug_ins)) != self.version):
                    self.compiled = self._compile(arguments)
        return self.compiled(*arguments)

    def _interpret(self, *arguments: Any) -> Any:
        with np.errstate(all="ignore"):
            return self.loop(*arguments)

    def _compile(self, arguments: tuple) -> Callable:
        numba = _numba()
        from .numba_parts import SafeCache

        loop = _copy(self.loop, self.layout, inline="always")
        signature = numba.typeof(arguments)
        # numba cannot cache a closure over compiled functions, so the entry point finds its loop as a global.
        names = ", ".join(f"a{i}" for i in range(len(arguments)))
        code = compile(f"lambda {names}: loop({names})", __file__, "eval")
        entry = eval(code, {"loop": loop, "__name__": __name__})
        entry.__qualname__ = "loop_" + digest(loop.__qualname__, str(signature))
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
        compiled = numba.njit(entry, **options)
        with contextlib.suppress(RuntimeError, OSError):  # no folder can be written to
            compiled._cache = SafeCache(entry)
        try:
            vars(entry)["announced"] = True
            with _without_collecting():
                compiled.compile(tuple(signature.types))
        except Exception as error:
            if not plug_ins_in(self.loop):
                raise
            cause = next((line for line in str(error).splitlines() if line and "pipeline" not in line), "")
            message = f"numba cannot compile this plug-in, so it runs slowly. {cause[:200]}"
            warnings.warn(message, UncompiledWarning, stacklevel=1)
            self.plug_ins = []
            return self._interpret
        self.plug_ins = plug_ins_in(self.loop)
        self.version = fingerprint(tuple(self.plug_ins))
        return compiled


@contextlib.contextmanager
def _without_collecting() -> Iterator[None]:
    """The compiler makes so many objects that the searches for garbage would take a fifth of its time."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view: no loop can change the caller's data, and all data compiles to the one type."""
    view = array.view()
    view.flags.writeable = False
    return view


def _copy(value: Any, layout: Layout, inline: str = "never", names: Sequence[str] = ()) -> Any:
    """The value as compiled code should see it. Of a module, that code can ask only for these `names`."""
    from .instructions import instructions
    from .numba_parts import Word

    def again(part: Any) -> Any:
        return _copy(part, layout, names=names)

    value = as_written(value)
    if type(value) is float:
        return layout.real(value)
    if type(value) is str:
        return Word(value)
    if isinstance(value, tuple | frozenset):
        return getattr(value, "_make", tuple)(map(again, value))
    if isinstance(value, types.CodeType):
        return value.replace(co_consts=again(value.co_consts))
    if isinstance(value, types.MethodType):
        method = value.__func__
        attributes = attributes_of(value.__self__, [method]) or {"nothing": 0}
        constants = record(tuple(attributes))(*attributes.values())
        return again(lambda *given: method(constants, *given))
    if not isinstance(value, types.ModuleType | types.FunctionType) or from_a_library(value):
        return value
    if isinstance(value, types.ModuleType):
        twin = types.ModuleType(value.__name__)
        for name in vars(value).keys() & set(names):
            others = [other for other in names if other != name]  # ends a circle of modules that import each other
            setattr(twin, name, _copy(vars(value)[name], layout, names=others))
        return twin
    if "compiled" in vars(value):
        value = vars(value)["compiled"](layout)
    return instructions(layout.real).get(value) or _compiled_copy(value, layout, inline)


def _compiled_copy(original: Any, layout: Layout, inline: str) -> Any:
    from .numba_parts import Faithful, Part

    name = "part_" + digest(fingerprint(original), layout, inline, _instructions_version())
    if name in _copies:
        return _copies[name]
    again = functools.partial(_copy, layout=layout, names=names_in(original.__code__))
    scope = {"__name__": __name__}
    cells = tuple(types.CellType() for _ in original.__closure__ or ())
    function = types.FunctionType(again(original.__code__), scope, name, again(original.__defaults__), cells)
    function.__qualname__ = name
    fastmath = set()  # small layers add in the written order
    if layout.size != "small" or layout.real is not np.float64:
        fastmath = {"contract", "reassoc", "nsz"} if "reassociated" in vars(original) else {"contract"}
    # Only a student's code may allocate, or be wrong about an index. The loops are faster without that care.
    formula = not str(original.__module__).startswith("learnrules.networks")
    care = (
        {"pipeline_class": Faithful, "boundscheck": not is_built_in(original)} if formula else {"pipeline_class": Part}
    )
    _copies[name] = _numba().njit(
        function,
        fastmath=fastmath or False,
        error_model="numpy",
        forceinline=True,
        _nrt=formula or "calls_blas" in vars(original),
        no_cpython_wrapper=True,
        no_cfunc_wrapper=True,
        inline=inline,
        **care,
    )
    # These are filled in last, because they may lead back to this function.
    for cell, old in zip(cells, original.__closure__ or ()):
        cell.cell_contents = again(old.cell_contents)
    scope.update({key: again(found) for key, found in globals_of(original).items()})
    return _copies[name]


@functools.cache
def _numba() -> Any:
    import numba
    from numba.core import event

    class Announcer(event.Listener):
        def on_start(self, happening: Any) -> None:
            if hasattr(happening.data["dispatcher"].py_func, "announced"):
                log.info("Compiling a loop. It takes a few seconds, the first time only.")

        def on_end(self, happening: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba


@functools.cache
def _instructions_version() -> str:
    return digest(Path(__file__).with_name("instructions.py").read_bytes())

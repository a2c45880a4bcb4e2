"""Runs a loop as it is written, or compiled. Only this module and `numba_parts.py` know numba.

To compile a loop, every Python function that it can reach is copied, with its constants in the loop's
precision, and the copy is named after a digest of all that code. So numba's disk cache is hit by the next
process, and missed as soon as a rule, or a helper or constant that it uses, is edited.
"""

import contextlib
import functools
import logging
import os
import threading
import time
import types
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.python_numbers import as_written
from learnrules.rules.reading import from_a_library, names_in

from . import arithmetic
from .constants import attributes_of, digest, fingerprint, globals_of, plug_ins_in, record

PATIENCE = 0.25  # the seconds that a loop may spend uncompiled: loading numba costs about twice that

log = logging.getLogger("learnrules")
_lock = threading.RLock()
_copies: dict[str, Any] = {}


class UncompiledWarning(UserWarning):
    """A plug-in that works, but uses something that numba cannot compile."""


class _NotCached(BaseException):
    """Calls off a compilation that was wanted only if the disk cache had it."""


class Kernel:
    """A loop that is compiled once it has work enough.

    A `portable` loop reorders no sums, so it gives the same bits either way. Any other is always compiled.
    Setting LEARNRULES_COMPILE to `always` or `never` overrides the choice.
    """

    def __init__(self, loop: Callable, dtype: Any = np.float64, portable: bool = True, compiles: bool = True) -> None:
        self.loop, self.real = loop, np.dtype(dtype).type
        self.flags, self.portable = () if portable else ("contract",), portable and self.real is np.float64
        self.spent, self.sought = 0.0, False
        self.compiled: Callable | None = None if compiles else self._interpret
        self.plug_ins: list = []  # the functions in the compiled loop that are not part of learnrules
        self.version: Any = None  # their fingerprint when it was compiled

    def interprets(self, seconds: float) -> bool:
        """Whether work that would take Python so many seconds is left uncompiled."""
        wish = "never" if os.environ.get("NUMBA_DISABLE_JIT") == "1" else os.environ.get("LEARNRULES_COMPILE")
        if wish in ("always", "never") or self.compiled == self._interpret:
            return wish != "always" or self.compiled == self._interpret
        return self.portable and self.compiled is None and self.spent + seconds < PATIENCE

    def __call__(self, seconds: float, *arguments: Any) -> Any:
        """Run the loop. `seconds` estimates how long that would take uncompiled."""
        if self.plug_ins:
            with _lock:
                if fingerprint(tuple(self.plug_ins)) != self.version:
                    self.compiled = self._compile(arguments)
        if self.interprets(seconds):
            if not self.sought and self.spent + seconds > PATIENCE / 25 and _numba.cache_info().currsize:
                with _lock, contextlib.suppress(_NotCached):  # with numba loaded, a cached loop costs little
                    self.sought = True
                    self.compiled = self._compile(arguments, only_cached=True)
            if self.interprets(seconds):
                return self._interpret(*arguments)
        if self.compiled is None:
            with _lock:
                self.compiled = self.compiled or self._compile(arguments)
        return self.compiled(*arguments)

    def _interpret(self, *arguments: Any) -> Any:
        start = time.thread_time()
        with np.errstate(all="ignore"):
            result = self.loop(*arguments)
        self.spent += time.thread_time() - start
        return result

    def _compile(self, arguments: tuple, only_cached: bool = False) -> Callable:
        numba = _numba()
        from .numba_parts import SafeCache

        loop = _copy(self.loop, self.real, self.flags, inline="always")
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
            vars(entry)["only_cached"] = only_cached
            compiled.compile(tuple(signature.types))
        except Exception as error:
            cause = next((line for line in str(error).splitlines() if line and "pipeline" not in line), "")
            message = f"numba cannot compile this plug-in, so it runs slowly. {cause[:200]}"
            warnings.warn(message, UncompiledWarning, stacklevel=1)
            self.plug_ins = []
            return self._interpret
        self.plug_ins = plug_ins_in(self.loop)
        self.version = fingerprint(tuple(self.plug_ins))
        return compiled


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view: no loop can change the caller's data, and all data compiles to the one type."""
    view = array.view()
    view.flags.writeable = False
    return view


def _copy(value: Any, real: Any, flags: tuple[str, ...], inline: str = "never", names: Sequence[str] = ()) -> Any:
    """The value as compiled code should see it. Of a module, that code can ask only for these `names`."""
    from .numba_parts import Word

    def again(part: Any) -> Any:
        return _copy(part, real, flags, names=names)

    value = as_written(value)
    if type(value) is float:
        return real(value)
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
            setattr(twin, name, _copy(vars(value)[name], real, flags, names=others))
        return twin
    return _instructions(real).get(value) or _compiled_copy(value, real, flags, inline)


def _compiled_copy(original: Any, real: Any, flags: tuple[str, ...], inline: str) -> Any:
    from .numba_parts import Faithful

    name = "part_" + digest(fingerprint(original), real, flags, inline)
    if name in _copies:
        return _copies[name]
    again = functools.partial(_copy, real=real, flags=flags, names=names_in(original.__code__))
    scope = {"__name__": __name__}
    cells = tuple(types.CellType() for _ in original.__closure__ or ())
    function = types.FunctionType(again(original.__code__), scope, name, again(original.__defaults__), cells)
    function.__qualname__ = name
    fastmath = {*flags, "contract", "reassoc", "nsz"} if flags and "reassociated" in vars(original) else set(flags)
    # Only a student's code may allocate, or be wrong about an index. The loops are faster without that care.
    formula = not str(original.__module__).startswith("learnrules.networks")
    care = {"pipeline_class": Faithful, "boundscheck": not is_built_in(original)} if formula else {}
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
            only_cached = getattr(happening.data["dispatcher"].py_func, "only_cached", None)
            if only_cached:
                raise _NotCached
            if only_cached is not None:
                log.info("Compiling a loop. It takes a few seconds, the first time only.")

        def on_end(self, happening: Any) -> None:
            pass

    event.register("numba:compile", Announcer())
    return numba


@functools.cache
def _instructions(real: Any) -> dict[Callable, Any]:
    """The compiled forms of the four primitives of `arithmetic`."""
    from llvmlite import ir
    from numba.core import cgutils
    from numba.extending import intrinsic

    numba, info = _numba(), np.finfo(real)
    number, integer = numba.from_dtype(info.dtype), ir.IntType(info.bits)

    def single(_: Any) -> tuple:
        return numba.boolean(), lambda *_: ir.IntType(1)(info.bits == 32)

    def power_of_two(_: Any, exponent: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            # Adding 1.5·2^mantissa leaves the exponent in the low bits, from where it is shifted into place.
            low = builder.fadd(given[0], given[0].type(1.5 * 2**info.nmant + info.maxexp - 1))
            return builder.bitcast(builder.shl(builder.bitcast(low, integer), integer(info.nmant)), low.type)

        return number(number), build

    def prefetch(_: Any, row: Any, index: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
            data = context.make_array(row)(context, builder, given[0]).data
            address, word = builder.bitcast(builder.gep(data, [given[1]]), cgutils.voidptr_t), ir.IntType(32)
            kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
            hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
            builder.call(hint, [address, word(0), word(2), word(1)])

        return numba.void(row, numba.int64), build

    forms = {getattr(arithmetic, form.__name__): intrinsic(form) for form in (single, power_of_two, prefetch)}
    return forms | {arithmetic.real: real}

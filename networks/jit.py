"""Runs a loop as it is written, or compiled. This is the one module that knows numba.

To compile a loop, every Python function that it can reach is copied, with its constants in the loop's
precision, and the copy is named after a digest of all that code. So numba's disk cache is hit by the next
process, and missed as soon as a rule, or a helper or constant that it uses, is edited.
"""

import collections
import contextlib
import dis
import functools
import hashlib
import itertools
import logging
import os
import threading
import time
import types
import warnings
import zlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from .loops import arithmetic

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

    def interprets(self, seconds: float) -> bool:
        """Whether work that would take Python so many seconds is left uncompiled."""
        wish = "never" if os.environ.get("NUMBA_DISABLE_JIT") == "1" else os.environ.get("LEARNRULES_COMPILE")
        if wish in ("always", "never") or self.compiled == self._interpret:
            return wish != "always" or self.compiled == self._interpret
        return self.portable and self.compiled is None and self.spent + seconds < PATIENCE

    def __call__(self, seconds: float, *arguments: Any) -> Any:
        """Run the loop. `seconds` estimates how long that would take uncompiled."""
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
        loop = _copy(self.loop, self.real, self.flags, inline="always")
        signature = numba.typeof(arguments)
        # numba cannot cache a closure over compiled functions, so the entry point finds its loop as a global.
        names = ", ".join(f"a{i}" for i in range(len(arguments)))
        code = compile(f"lambda {names}: loop({names})", __file__, "eval")
        entry = eval(code, {"loop": loop, "__name__": __name__})
        entry.__qualname__ = "loop_" + _digest(loop.__qualname__, str(signature))
        options = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
        try:
            compiled = numba.njit(entry, cache=True, **options)
        except RuntimeError:  # no folder can be written to
            compiled = numba.njit(entry, **options)
        try:
            vars(entry)["only_cached"] = only_cached
            compiled.compile(tuple(signature.types))
        except Exception as error:
            cause = next((line for line in str(error).splitlines() if line and "pipeline" not in line), "")
            message = f"numba cannot compile this plug-in, so it runs slowly. {cause[:200]}"
            warnings.warn(message, UncompiledWarning, stacklevel=1)
            return self._interpret
        return compiled


def frozen(array: np.ndarray) -> np.ndarray:
    """A read-only view: no loop can change the caller's data, and all data compiles to the one type."""
    view = array.view()
    view.flags.writeable = False
    return view


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:24]


def _codes(code: types.CodeType) -> Iterator[types.CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _codes(constant)


def _globals(function: Any) -> dict[str, Any]:
    names = [name for code in _codes(function.__code__) for name in code.co_names]
    return {name: function.__globals__[name] for name in names if name in function.__globals__}


def _constants(plugin: Any) -> tuple:
    """A plug-in's settings as a named tuple, which compiled code can take for `self`."""
    values = {name: getattr(plugin, name) for name in plugin.settings()} or {"nothing": 0}
    return collections.namedtuple("Settings", values)(**values)


def fingerprint(value: Any, inside: tuple = ()) -> Any:
    """Everything that compiled code would freeze of this value."""
    value = getattr(value, "py_func", value)
    if isinstance(value, types.MethodType):
        return fingerprint(value.__func__, inside), _constants(value.__self__)
    if isinstance(value, types.FunctionType):
        if value in inside:
            return "recursion"
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        reached = _globals(value)
        modules = [vars(module) for module in reached.values() if isinstance(module, types.ModuleType)]
        numbers = [m[n] for m in modules for n in value.__code__.co_names if isinstance(m.get(n), float | int)]
        parts = (value.__code__, value.__defaults__, *vars(value), *cells, *reached.values(), *numbers)
        return _digest(*(fingerprint(part, (*inside, value)) for part in parts))
    if isinstance(value, types.CodeType):
        return value.co_code, value.co_names, value.co_varnames, fingerprint(value.co_consts, inside)
    if isinstance(value, tuple | frozenset):
        return [fingerprint(item, inside) for item in (value if isinstance(value, tuple) else sorted(value))]
    if isinstance(value, np.ndarray):
        return value.shape, value.dtype.str, _digest(value.tobytes())
    if isinstance(value, type | types.ModuleType):
        return value.__name__, getattr(value, "_fields", None), getattr(value, "_field_defaults", None)
    return repr(value)


def _copy(value: Any, real: Any, flags: tuple[str, ...], inline: str = "never") -> Any:
    """The value as compiled code should see it."""

    def again(part: Any) -> Any:
        return _copy(part, real, flags)

    if type(value) is float:
        return real(value)
    if type(value) is str:  # numba compares numbers at no cost, and text at great cost
        return zlib.crc32(value.encode())
    if isinstance(value, tuple | frozenset):
        return getattr(value, "_make", tuple)(map(again, value))
    if isinstance(value, types.MethodType):
        method, constants = value.__func__, _constants(value.__self__)
        return again(lambda *given: method(constants, *given))
    if not isinstance(value, types.FunctionType):
        return value
    if value in _instructions(real):
        return _instructions(real)[value]
    name = "part_" + _digest(fingerprint(value), real, flags, inline)
    if name not in _copies:
        code, scope = value.__code__, {"__name__": __name__}
        steps = itertools.pairwise(dis.get_instructions(code))
        keywords = {step.arg for step, then in steps if step.opname == "KW_NAMES" or then.opname == "CALL_KW"}
        code = code.replace(co_consts=tuple(c if i in keywords else again(c) for i, c in enumerate(code.co_consts)))
        cells = tuple(types.CellType(again(cell.cell_contents)) for cell in value.__closure__ or ())
        function = types.FunctionType(code, scope, name, again(value.__defaults__), cells)
        function.__qualname__ = name
        fastmath = {*flags, "contract", "reassoc", "nsz"} if flags and "reassociated" in vars(value) else set(flags)
        # Only a student's code may allocate. Ours does not, and is faster without reference counts.
        counted = "calls_blas" in vars(value) or not value.__module__.startswith("learnrules.networks")
        _copies[name] = _numba().njit(
            function,
            fastmath=fastmath or False,
            error_model="numpy",
            forceinline=True,
            _nrt=counted,
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
            inline=inline,
        )
        scope.update({key: again(found) for key, found in _globals(value).items()})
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

"""The machine instructions for each function of `primitives.py`."""

import functools
from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic
from numba.np.arrayobj import populate_array
from numba.np.linalg import ensure_blas

from . import primitives


def _is_array(kind: Any) -> bool:
    if isinstance(kind, types.Array) and kind.layout != "C":
        raise numba.TypingError("An elementwise operation needs contiguous arrays.")
    return isinstance(kind, types.Array)


def _shape(context: Any, builder: Any, kind: Any, array: Any) -> list:
    return cgutils.unpack_tuple(builder, context.make_array(kind)(context, builder, array).shape)


def _view(context: Any, builder: Any, kind: Any, array: Any, shape: list) -> Any:
    """The same contiguous data in another shape."""
    old = context.make_array(kind)(context, builder, array)
    new = context.make_array(kind.copy(ndim=len(shape)))(context, builder)
    strides = [context.get_constant(types.intp, context.get_abi_sizeof(context.get_data_type(kind.dtype)))]
    for side in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], side))
    return populate_array(new, old.data, shape, strides, strides[-1], meminfo=None)._getvalue()


def _address(context: Any, builder: Any, kind: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(kind)(context, builder, array).data, [index], inbounds=True)


def _merging(axes: int) -> Callable:
    """Keep so many axes. The last of them takes in all the later ones."""

    def merge(_: Any, array: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            shape = _shape(context, builder, array, given[0])
            merged = functools.reduce(builder.mul, shape[axes - 1 :])
            return _view(context, builder, array, given[0], [*shape[: axes - 1], merged])

        def keep(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            return given[0]

        return array.copy(ndim=axes)(array), build if array.ndim > axes and _is_array(array) else keep

    return merge


def first_rows(_: Any, arrays: Any, count: Any) -> tuple:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        views = [
            _view(context, builder, kind, array, [given[1], *_shape(context, builder, kind, array)[1:]])
            for kind, array in zip(arrays, cgutils.unpack_tuple(builder, given[0]))
            if _is_array(kind)
        ]
        return context.make_tuple(builder, arrays, views)

    return arrays(arrays, types.intp), build


def run_length(_: Any, values: Any, whole: Any, size: Any) -> tuple:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        for kind, value in zip(values, cgutils.unpack_tuple(builder, given[0])):
            if _is_array(kind) and kind.ndim < whole.ndim:
                return context.make_array(kind)(context, builder, value).nitems
        return given[2]

    return types.intp(values, whole, types.intp), build


def items(_: Any, values: Any, whole: Any, first: Any, index: Any) -> tuple:
    result = types.Tuple([kind.dtype if _is_array(kind) else kind for kind in values])

    def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
        found = []
        for kind, value in zip(values, cgutils.unpack_tuple(builder, given[0])):
            if _is_array(kind):
                place = builder.add(given[2], given[3]) if kind.ndim == whole.ndim else given[3]
                value = context.unpack_value(builder, kind.dtype, _address(context, builder, kind, value, place))
            found.append(value)
        return context.make_tuple(builder, result, found)

    return result(values, whole, types.intp, types.intp), build


def store(_: Any, arrays: Any, index: Any, numbers: Any) -> tuple:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        several = isinstance(numbers, types.BaseTuple)
        results = zip(numbers, cgutils.unpack_tuple(builder, given[2])) if several else [(numbers, given[2])]
        for kind, array, (number_kind, number) in zip(arrays, cgutils.unpack_tuple(builder, given[0]), results):
            if _is_array(kind):
                number = context.cast(builder, number, number_kind, kind.dtype)
                context.pack_value(builder, kind.dtype, number, _address(context, builder, kind, array, given[1]))

    return types.void(arrays, types.intp, numbers), build


def prefetch(_: Any, row: Any, index: Any) -> tuple:
    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        data = context.make_array(row)(context, builder, given[0]).data
        address, word = builder.bitcast(builder.gep(data, [given[1]]), cgutils.voidptr_t), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(2), word(1)])

    return types.void(row, types.int64), build


def blas_add_outer(_: Any, a: Any, b: Any, out: Any) -> tuple:
    """BLAS reads a table by columns, so to it this is outᵀ += bᵀ·a, by numba's own bridge to gemm."""
    ensure_blas()

    def build(context: Any, builder: Any, signature: Any, given: Any) -> None:
        (rows, units), (_, inputs) = _shape(context, builder, a, given[0]), _shape(context, builder, b, given[1])
        one = cgutils.alloca_once_value(builder, context.get_constant(out.dtype, 1))
        starts = [context.make_array(kind)(context, builder, array).data for kind, array in zip((a, b, out), given)]
        one, of_a, of_b, of_out = (builder.bitcast(start, cgutils.voidptr_t) for start in (one, *starts))
        letters = [ir.IntType(8)(ord(letter)) for letter in ("s" if out.dtype.bitwidth == 32 else "d", "n", "t")]
        arguments = [*letters, inputs, units, rows, one, of_b, inputs, of_a, units, one, of_out, inputs]
        kind = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
        builder.call(cgutils.get_or_insert_function(builder.module, kind, "numba_xxgemm"), arguments)

    return (types.void(a, b, out), build) if all(map(_is_array, (a, b, out))) else ()


@functools.cache
def instructions(real: Any) -> dict[Callable, Any]:
    """The compiled form of each primitive, for a loop of this precision."""
    info = np.finfo(real)
    number, integer = numba.from_dtype(info.dtype), ir.IntType(info.bits)

    def single(_: Any) -> tuple:
        return types.boolean(), lambda *_: ir.IntType(1)(info.bits == 32)

    def power_of_two(_: Any, exponent: Any) -> tuple:
        def build(context: Any, builder: Any, signature: Any, given: Any) -> Any:
            # Adding 1.5·2^mantissa leaves the exponent in the low bits, from where it is shifted into place.
            low = builder.fadd(given[0], given[0].type(1.5 * 2**info.nmant + info.maxexp - 1))
            return builder.bitcast(builder.shl(builder.bitcast(low, integer), integer(info.nmant)), low.type)

        return number(number), build

    named = (single, power_of_two, prefetch, first_rows, run_length, items, store, blas_add_outer)
    forms: dict[Callable, Callable] = {getattr(primitives, form.__name__): form for form in named}
    forms |= {primitives.cells: _merging(1), primitives.flat_rows: _merging(2)}
    return {function: intrinsic(form) for function, form in forms.items()} | {primitives.real: real}

"""The operations that a step is written in. Each writes its result into its last argument.

The bodies here are NumPy's. For a long job the compiler takes the loops that the decorators name instead.
A table has a row for each row of data in hand. When several seeds run at once, they are one more axis at the end
of every array, which is called the lanes.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.rules.arrays import Numbers, compiled_as, compiled_by, larger, smaller

from . import loops, products
from .arithmetic import ROUNDING, below, plus, stream

Array = np.ndarray


def each(formula: Callable, results: int = 1) -> Callable:
    """Make an operation that applies a formula to every cell: `each(f)(a, b, out)` is `out[...] = f(a, b)`.

    An argument may be a number, or an array with fewer axes, which repeats along the first ones.
    """

    @compiled_by(lambda layout: loops.each(layout, formula, results))
    def apply(*given: Any) -> None:
        found = _on_numbers(formula, given[:-results]) if given[-1].size == 1 else formula(*given[:-results])
        if results == 1:
            given[-1][...] = found
        else:
            for out, values in zip(given[-results:], found):
                out[...] = values

    return apply


def _on_numbers(formula: Callable, given: tuple) -> Any:
    """For one cell, Python's own arithmetic is several times faster than NumPy's."""
    try:
        return formula(*[value.item() if type(value) is Array else value for value in given])
    except ArithmeticError:  # NumPy gives inf or nan
        return formula(*given)


def adding(formula: Callable) -> Callable:
    """Make an operation that adds a formula's value in every cell to a total, which has a number for each lane."""

    @compiled_by(lambda layout: loops.adding(layout, formula))
    def add(*given: Any) -> None:
        total = given[-1]
        terms = np.empty((1 + given[0].size // len(total), len(total)))
        terms[0] = total
        terms[1:].reshape(given[0].shape)[...] = formula(*given[:-1])
        total[...] = np.add.accumulate(terms)[-1]  # in order, so that it does not matter how the rows are grouped

    return add


add_cells = each(plus)
multiply = each(lambda a, b: a * b)
clip = each(lambda value, low, high: smaller(larger(value, low), high))
add_gaps = adding(lambda a, b, share: share * abs(a - b))


@compiled_by(loops.take)
def take(table: Array, order: Array, first: int, shuffled: bool, out: Array) -> None:
    """The rows of the table that each lane's `order` lists, from this place on."""
    if out.ndim == 3:
        out[...] = table[order[:, first : first + len(out)]].transpose(1, 2, 0)
    elif len(out) == 1:
        out[0] = table[order[0, first]]
    elif not shuffled:
        out[...] = table[order[0, first] :][: len(out)]
    else:
        out[...] = table.take(order[0, first : first + len(out)], axis=0)


@compiled_as(loops.copy)
def copy(values: Array, out: Array) -> None:
    out[...] = values


@compiled_by(loops.put_rows)
def put_rows(values: Array, first: int, out: Array) -> None:
    """Copy a table into a longer one, from this row on."""
    out[first : first + len(values)] = values


@compiled_as(loops.clear)
def clear(out: Array) -> None:
    out.fill(0)


@compiled_by(loops.transpose)
def transpose(values: Array, out: Array) -> None:
    out[...] = values.swapaxes(0, 1)


@compiled_by(loops.pick)
def pick(table: Array, places: Array, out: Array) -> None:
    """The cells of a table at these places, counted row by row."""
    out[...] = table.reshape(-1, *table.shape[2:])[places]


@compiled_by(loops.place)
def place(values: Array, places: Array, out: Array) -> None:
    """The reverse of `pick`."""
    out.reshape(-1, *out.shape[2:])[places] = values


@compiled_by(lambda layout: products.of(layout).forward)
def product(x: Array, w: Array, out: Array) -> None:
    """x·wᵀ"""
    if x.ndim == 3:
        np.einsum("rjl,kjl->rkl", x, w, out=out)
    else:
        out[...] = x.dot(w.T)


@compiled_by(lambda layout: products.of(layout).backward)
def product_back(delta: Array, w: Array, out: Array) -> None:
    """delta·w"""
    if delta.ndim == 3:
        np.einsum("rkl,kjl->rjl", delta, w, out=out)
    else:
        out[...] = delta.dot(w)


@compiled_by(lambda layout: products.of(layout).outer)
def add_outer(push: Array, x: Array, out: Array) -> None:
    """Add pushᵀ·x, which is the sum of each row's outer product."""
    out += np.einsum("rkl,rjl->kjl", push, x) if x.ndim == 3 else push.T.dot(x)


@compiled_as(loops.sparse_product)
def sparse_product(x: Array, senders: Array, w: Array, out: Array) -> None:
    """The net inputs of units with a few links each. Link j of unit k has the weight w[j, k], from x[senders[j, k]]."""
    np.einsum("jk,jk->k", x.take(senders), w, out=out)


@compiled_by(loops.add_to_rows)
def add_to_rows(b: Array, out: Array) -> None:
    out += b


@compiled_by(loops.add_rows)
def add_rows(values: Array, out: Array) -> None:
    """Add the sum of the rows."""
    out += values[0] if len(values) == 1 else np.add.reduce(values)


@compiled_by(loops.snap_ties)
def snap_ties(x: Array, w: Array, b: Array, largest: float, net: Array) -> None:
    """Make 0 each net input that is 0 on paper. No unit's weights and bias are longer than `largest`."""
    if largest < math.inf and abs(net).min() > ROUNDING * largest * (1.0 + np.linalg.norm(x)):
        return  # this cheap bound rules out any tie
    sizes = abs(x).dot(abs(w).T) if x.ndim == 2 else np.einsum("rjl,kjl->rkl", abs(x), abs(w))
    if net.size > 1:
        net[abs(net) < ROUNDING * (sizes + abs(b))] = 0.0
    elif abs(net.item()) < ROUNDING * (sizes.item() + abs(b.item())):
        net.fill(0.0)


@compiled_by(loops.row_dots)
def row_dots(a: Array, b: Array, out: Array) -> None:
    """Fill each row with the dot product of that row of a and of b."""
    out[...] = np.add.reduce(a * b, axis=1, keepdims=True)


@compiled_by(loops.softmax)
def softmax(net: Array, out: Array) -> None:
    """exp(net) / Σ exp(net) in each row. Taking off the largest net input keeps exp from overflowing."""
    columns = net.swapaxes(0, 1).copy()  # NumPy is slow along short rows
    columns -= np.maximum.reduce(columns)
    np.exp(columns, out=columns)
    columns /= np.add.reduce(columns)
    out[...] = columns.swapaxes(0, 1)


@compiled_by(loops.largest)
def largest(values: Array, out: Array) -> None:
    """The place of each row's largest value, or of the first of them."""
    out[...] = values.argmax(axis=1)


@compiled_as(loops.anything)
def anything(values: Array) -> bool:
    """Whether some cell is not zero."""
    return bool(np.count_nonzero(values))


@compiled_as(loops.all_finite)
def all_finite(values: Array) -> bool:
    return bool(np.isfinite(values).all())


@compiled_as(loops.extremes)
def extremes(values: Array) -> tuple[float, float]:
    """The least and the greatest of a row."""
    return values.min(), values.max()


@compiled_as(loops.average)
def average(values: Array) -> float:
    """The mean of a row."""
    return values.sum() / len(values)


@compiled_as(loops.differ)
def differ(a: Array, b: Array) -> bool:
    return bool(np.count_nonzero(a != b))


@compiled_by(loops.count_rows)
def count_rows(values: Array, total: Array) -> None:
    """Add, for each lane, the number of rows that are not all zeros. The values may be overwritten."""
    if values.ndim == 2 and len(values) == 1:
        total[0] += anything(values)
    else:
        total += values.any(axis=1).sum(axis=0)


@compiled_as(loops.length)
def length(values: Array) -> float:
    """√Σ v², in double precision."""
    return float(np.linalg.norm(values.astype(float, copy=False)))


@compiled_by(lambda layout: loops.in_each_lane(layout, loops.shuffle))
def shuffle(key: Numbers, salt: int, orders: Array) -> None:
    """Fisher and Yates, in each lane's row: bring a random one of the later entries to each place."""
    places, rows = np.arange(orders.shape[1]), orders.tolist()
    draws = places + below(stream(key, salt)[..., None], places, len(places) - places)
    for entries, partners in zip(rows, draws.reshape(orders.shape).tolist()):
        for here, there in enumerate(partners):
            entries[here], entries[there] = entries[there], entries[here]
    orders[...] = rows


@compiled_by(lambda layout: loops.in_each_lane(layout, loops.draw_rows))
def draw_rows(key: Numbers, salt: int, orders: Array) -> None:
    """A random row for each place, with replacement."""
    orders[...] = below(stream(key, salt)[..., None], np.arange(orders.shape[1]), orders.shape[1])


@compiled_as(loops.shift_images)
def shift_images(key: np.uint64, most: int, width: int, x: Array) -> None:
    """Move each row, as an image, by up to so many pixels down and across. What comes into view is 0."""
    moves = below(key, np.arange(2 * len(x)).reshape(-1, 2, 1), 2 * most + 1) - most
    line, column = np.divmod(np.arange(x.shape[1]), width)
    line, column = line - moves[:, 0], column - moves[:, 1]
    inside = (line >= 0) & (line < x.shape[1] // width) & (column >= 0) & (column < width)
    x[...] = np.take_along_axis(x, (line * width + column) * inside, axis=1) * inside

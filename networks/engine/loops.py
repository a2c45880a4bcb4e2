"""The compiled form of each operation in `operations.py`. Most are built for a `Layout`.

With lanes, `flat_rows` puts lane r of column k at k·lanes + r, so that the innermost loop fills the processor's
vectors. An unsigned index spares numba's test for a negative one.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .arithmetic import ROUNDING, below, exp, snapped, stream
from .primitives import Layout, cells, flat_rows, items, prefetch, real, reassociated, run_length, single, store

Array = np.ndarray


def each(layout: Layout, formula: Callable, results: int) -> Callable:
    one_unit, cut = layout.one_unit, -results

    def apply(*given: Any) -> None:
        inputs, outputs, whole = given[:cut], given[cut:], given[-1]
        size = len(whole) if one_unit and whole.ndim == 2 else whole.size
        width, first = run_length(inputs, whole, size), 0
        while first < size:
            for i in range(width):
                store(outputs, first + i, formula(*items(inputs, whole, first, i)))
            first += width

    return apply


def adding(layout: Layout, formula: Callable) -> Callable:
    lanes = layout.lanes

    def add(*given: Any) -> None:
        inputs, whole, total = given[:-1], given[0], given[-1]
        width, first, so_far = run_length(inputs, whole, whole.size), 0, total[0]
        while first < whole.size:
            for i in range(width):
                so_far += formula(*items(inputs, whole, first, i))
            first += width
        total[0] = so_far

    def add_in_lanes(*given: Any) -> None:
        inputs, whole, total = given[:-1], given[0], given[-1]
        for first in range(0, whole.size, lanes):
            for lane in range(lanes):
                total[lane] += formula(*items(inputs, whole, first, lane))

    return add if lanes == 1 else add_in_lanes


def take(layout: Layout) -> Callable:
    lanes = layout.lanes

    def take_rows(table: Array, order: Array, first: int, shuffled: bool, out: Array) -> None:
        lead = 16 if table.shape[1] < 64 else 4  # how many rows ahead the cache is told of
        for b in range(len(out)):
            row = table[np.uint32(order[0, np.uint64(first + b)])]
            if shuffled:
                ahead = table[np.uint32(order[0, np.uint64(min(first + b + lead, order.shape[1] - 1))])]
                for j in range(0, len(row) + 7 * (len(row) > 1), 16 if single() else 8):
                    prefetch(ahead, j)
            if len(row) == 1:
                out[b, 0] = row[0]
            else:
                for j in range(len(row)):
                    out[b, j] = row[j]

    def take_in_lanes(table: Array, order: Array, first: int, shuffled: bool, out: Array) -> None:
        for b in range(len(out)):
            for j in range(table.shape[1]):
                if shuffled:
                    for lane in range(lanes):
                        out[b, j, lane] = table[np.uint32(order[lane, first + b]), j]
                else:
                    value = table[order[0, first + b], j]
                    for lane in range(lanes):
                        out[b, j, lane] = value

    return take_rows if lanes == 1 else take_in_lanes


def copy(values: Array, out: Array) -> None:
    if out.ndim == 1:
        for i in range(len(out)):
            out[i] = values[i]
    else:
        source, target = flat_rows(values), flat_rows(out)
        for b in range(len(target)):
            for j in range(target.shape[1]):
                target[b, j] = source[b, j]


def put_rows(layout: Layout) -> Callable:
    one_unit = layout.one_unit

    def put(values: Array, first: int, out: Array) -> None:
        source, target = cells(values), cells(out)
        start = first if one_unit else first * flat_rows(out).shape[1]
        for i in range(len(values) if one_unit else len(source)):
            target[np.uint64(start + i)] = source[i]

    return put


def clear(out: Array) -> None:
    target = cells(out)
    for i in range(len(target)):
        target[i] = 0.0


def transpose(layout: Layout) -> Callable:
    lanes = layout.lanes

    def turn(values: Array, out: Array) -> None:
        source, target = flat_rows(values), flat_rows(out)
        for i in range(len(target)):
            for j in range(len(source)):
                for lane in range(lanes):
                    target[i, j * lanes + lane] = source[j, i * lanes + lane]

    return turn


def pick(layout: Layout) -> Callable:
    lanes = layout.lanes

    def pick_cells(table: Array, places: Array, out: Array) -> None:
        for i in range(len(places)):
            for lane in range(lanes):
                cells(out)[i * lanes + lane] = cells(table)[places[i] * lanes + lane]

    return pick_cells


def place(layout: Layout) -> Callable:
    lanes = layout.lanes

    def place_cells(values: Array, places: Array, out: Array) -> None:
        for i in range(len(places)):
            for lane in range(lanes):
                cells(out)[places[i] * lanes + lane] = cells(values)[i * lanes + lane]

    return place_cells


def sparse_product(x: Array, senders: Array, w: Array, out: Array) -> None:
    clear(out)
    for j in range(0, len(w) - 1, 2):  # two links at a time, which halves the passes over `out`
        a, b, first, second = w[j], w[j + 1], senders[j], senders[j + 1]
        for k in range(len(out)):
            out[k] += a[k] * x[first[k]] + b[k] * x[second[k]]
    if len(w) % 2:
        for k in range(len(out)):
            out[k] += w[-1, k] * x[senders[-1, k]]


def add_to_rows(layout: Layout) -> Callable:
    one_unit = layout.one_unit

    def add(b: Array, out: Array) -> None:
        values, table = cells(b), flat_rows(out)
        for row in range(len(table)):
            for i in range(1 if one_unit else len(values)):
                table[row, i] += values[i]

    return add


def add_rows(layout: Layout) -> Callable:
    one_unit = layout.one_unit

    def add(values: Array, out: Array) -> None:
        table, total = flat_rows(values), cells(out)
        for row in range(len(table)):
            for i in range(1 if one_unit else len(total)):
                total[i] += table[row, i]

    return add


@reassociated
def _magnitude(w: Array, x: Array) -> float:
    total = 0.0
    for j in range(len(w)):
        total += abs(w[j] * x[j])
    return total


def snap_ties(layout: Layout) -> Callable:
    one_unit, lanes = layout.one_unit, layout.lanes

    def snap(x: Array, w: Array, b: Array, largest: float, net: Array) -> None:
        screens = not one_unit and largest < math.inf  # a cheap bound then rules out most ties
        for row in range(len(x)):
            reach = largest * (1.0 + _magnitude(x[row], x[row]) ** 0.5) if screens else math.inf
            for k in range(1 if one_unit else len(b)):
                if not abs(net[row, k]) > ROUNDING * reach:
                    net[row, k] = snapped(net[row, k], _magnitude(w[k], x[row]) + abs(b[k]))

    def snap_in_lanes(x: Array, w: Array, b: Array, largest: float, net: Array) -> None:
        for row in range(len(x)):
            for k in range(len(b)):
                for lane in range(lanes):
                    size = _magnitude(w[k, :, lane], x[row, :, lane]) + abs(b[k, lane])
                    net[row, k, lane] = snapped(net[row, k, lane], size)

    return snap if lanes == 1 else snap_in_lanes


def row_dots(layout: Layout) -> Callable:
    lanes = layout.lanes

    @reassociated
    def dots(a: Array, b: Array, out: Array) -> None:
        left, right, table = flat_rows(a), flat_rows(b), flat_rows(out)
        for row in range(len(table)):
            for lane in range(lanes):
                total = 0.0
                for j in range(a.shape[1]):
                    total += left[row, np.uint64(j * lanes + lane)] * right[row, np.uint64(j * lanes + lane)]
                for k in range(out.shape[1]):
                    table[row, k * lanes + lane] = total

    return dots


def softmax(layout: Layout) -> Callable:
    lanes = layout.lanes

    def share_out(net: Array, out: Array) -> None:
        nets, y, every = flat_rows(net), flat_rows(out), cells(out)
        for row in range(len(y)):
            for lane in range(lanes):
                top = nets[row, lane]
                for k in range(net.shape[1]):
                    top = max(top, nets[row, np.uint64(k * lanes + lane)])
                for k in range(net.shape[1]):
                    y[row, np.uint64(k * lanes + lane)] = nets[row, np.uint64(k * lanes + lane)] - top
        for i in range(len(every)):
            every[i] = exp(every[i])
        for row in range(len(y)):
            for lane in range(lanes):
                total = 0.0
                for k in range(net.shape[1]):
                    total += y[row, np.uint64(k * lanes + lane)]
                for k in range(net.shape[1]):
                    y[row, np.uint64(k * lanes + lane)] /= total

    return share_out


def largest(layout: Layout) -> Callable:
    lanes = layout.lanes

    def find(values: Array, out: Array) -> None:
        table, places = flat_rows(values), cells(out)
        for row in range(len(table)):
            for lane in range(lanes):
                best, top = 0, table[row, lane]
                for k in range(1, values.shape[1]):
                    value = table[row, np.uint64(k * lanes + lane)]
                    best, top = (k, value) if value > top else (best, top)
                places[row * lanes + lane] = best

    return find


def anything(values: Array) -> bool:
    every = cells(values)
    for i in range(len(every)):  # noqa: SIM110  (numba compiles no generator)
        if every[i] != 0:
            return True
    return False


def all_finite(values: Array) -> bool:
    every, finite = cells(values), True
    for i in range(len(every)):
        finite &= abs(every[i]) < math.inf
    return finite


def extremes(values: Array) -> tuple[float, float]:
    low = high = values[0]
    for i in range(len(values)):
        low, high = min(low, values[i]), max(high, values[i])
    return low, high


def average(values: Array) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    return total / real(len(values))


def differ(a: Array, b: Array) -> bool:
    left, right = cells(a), cells(b)
    for i in range(len(left)):  # noqa: SIM110
        if left[i] != right[i]:
            return True
    return False


def count_rows(layout: Layout) -> Callable:
    lanes = layout.lanes

    def count(values: Array, total: Array) -> None:
        for row in range(len(values)):
            total[0] += anything(values[row])

    def count_in_lanes(values: Array, total: Array) -> None:
        table = flat_rows(values)
        for row in range(len(table)):
            sizes = table[row]
            for k in range(1, values.shape[1]):
                for lane in range(lanes):
                    sizes[lane] = abs(sizes[lane]) + abs(sizes[np.uint64(k * lanes + lane)])
            for lane in range(lanes):
                total[lane] += 1.0 if sizes[lane] != 0.0 else 0.0

    return count if lanes == 1 else count_in_lanes


@reassociated
def length(values: Array) -> float:
    total = np.float64(0)
    for i in range(len(values)):
        total += np.float64(values[i]) * values[i]
    return math.sqrt(total)


def in_each_lane(layout: Layout, arrange: Callable) -> Callable:
    lanes = layout.lanes

    def alone(key: np.uint64, salt: int, orders: Array) -> None:
        arrange(stream(key, salt), orders[0])

    def in_lanes(keys: Array, salt: int, orders: Array) -> None:
        for lane in range(lanes):
            arrange(stream(keys[lane], salt), orders[lane])

    return alone if lanes == 1 else in_lanes


def shuffle(key: np.uint64, order: Array) -> None:
    for here in range(len(order) - 1):
        there = here + below(key, here, len(order) - here)
        order[here], order[there] = order[there], order[here]


def draw_rows(key: np.uint64, order: Array) -> None:
    for i in range(len(order)):
        order[i] = below(key, i, len(order))


def shift_images(key: np.uint64, most: int, width: int, x: Array) -> None:
    size = x.shape[1]
    for row in range(len(x)):
        down, across = below(key, 2 * row, 2 * most + 1) - most, below(key, 2 * row + 1, 2 * most + 1) - most
        offset = down * width + across
        for j in range(size - 1, -1, -1) if offset > 0 else range(0, size, 1):
            inside = 0 <= j - offset < size and 0 <= j % width - across < width
            x[row, j] = x[row, j - offset] if inside else 0.0

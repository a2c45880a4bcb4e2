"""The compiled forms of a layer's three matrix products: forward, backward and onto the weights.

`in_lanes` adds in the written order and serves small networks, also many of them at once. The tiled forms keep a few
rows in the registers. BLAS serves large layers.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .loops import clear
from .primitives import Layout, blas_add_outer, calls_blas, flat_rows, reassociated

Array = np.ndarray


class Products(NamedTuple):
    forward: Callable[[Array, Array, Array], None]  # (x, w, net): net = x·wᵀ
    backward: Callable[[Array, Array, Array], None]  # (delta, w, error): error = delta·w
    outer: Callable[[Array, Array, Array], None]  # (push, x, dw): dw += pushᵀ·x


def in_lanes(lanes: int) -> Products:
    def add_product(out: Array, at: int, a: Array, a_at: int, b: Array, b_at: int) -> None:
        for lane in range(lanes):
            out[np.uint64(at * lanes + lane)] += a[np.uint64(a_at * lanes + lane)] * b[np.uint64(b_at * lanes + lane)]

    def forward(x: Array, w: Array, net: Array) -> None:
        inputs, weights, nets = flat_rows(x), flat_rows(w), flat_rows(net)
        clear(net)
        for b in range(len(x)):
            for j in range(x.shape[1]):
                for k in range(len(w)):
                    add_product(nets[b], k, weights[k], j, inputs[b], j)

    def forward_alone(x: Array, w: Array, net: Array) -> None:
        for b in range(len(x)):
            for k in range(len(w)):
                net[b, k] = dot(w[k], x[b])

    def backward(delta: Array, w: Array, error: Array) -> None:
        deltas, weights, errors = flat_rows(delta), flat_rows(w), flat_rows(error)
        clear(error)
        for b in range(len(delta)):
            for k in range(len(w)):
                for j in range(w.shape[1]):
                    add_product(errors[b], j, deltas[b], k, weights[k], j)

    def outer(push: Array, x: Array, dw: Array) -> None:
        pushes, inputs, changes = flat_rows(push), flat_rows(x), flat_rows(dw)
        for b in range(len(x)):
            for k in range(len(dw)):
                for j in range(dw.shape[1]):
                    add_product(changes[k], j, pushes[b], k, inputs[b], j)

    return Products(forward_alone if lanes == 1 else forward, backward, outer)


@reassociated
def dot(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        total += a[j] * b[j]
    return total


@reassociated
def _one_by_four(x: Array, w: Array, k: int, net: Array) -> None:
    a = b = c = d = 0.0
    p, q, r, s = w[k], w[k + 1], w[k + 2], w[k + 3]
    for j in range(len(x)):
        a, b, c, d = a + x[j] * p[j], b + x[j] * q[j], c + x[j] * r[j], d + x[j] * s[j]
    net[k], net[k + 1], net[k + 2], net[k + 3] = a, b, c, d


@reassociated
def _two_by_four(x: Array, y: Array, w: Array, k: int, net: Array, other: Array) -> None:
    a = b = c = d = e = f = g = h = 0.0
    p, q, r, s = w[k], w[k + 1], w[k + 2], w[k + 3]
    for j in range(len(x)):
        a, b, c, d = a + x[j] * p[j], b + x[j] * q[j], c + x[j] * r[j], d + x[j] * s[j]
        e, f, g, h = e + y[j] * p[j], f + y[j] * q[j], g + y[j] * r[j], h + y[j] * s[j]
    net[k], net[k + 1], net[k + 2], net[k + 3] = a, b, c, d
    other[k], other[k + 1], other[k + 2], other[k + 3] = e, f, g, h


def _forward_unit(x: Array, w: Array, net: Array) -> None:
    for b in range(len(x)):
        net[b, 0] = dot(x[b], w[0])


def _forward_row(x: Array, w: Array, net: Array) -> None:
    whole = len(w) - len(w) % 4
    for b in range(len(x)):
        for k in range(0, whole, 4):
            _one_by_four(x[b], w, k, net[b])
        for k in range(whole, len(w)):
            net[b, k] = dot(x[b], w[k])


def _forward(x: Array, w: Array, net: Array) -> None:
    for b in range(0, len(x), 2):
        after = min(b + 1, len(x) - 1)  # at an edge a tile overlaps the one before it
        if len(w) < 4:
            for k in range(len(w)):
                net[b, k], net[after, k] = dot(x[b], w[k]), dot(x[after], w[k])
        else:
            for k in range(0, len(w), 4):
                _two_by_four(x[b], x[after], w, min(k, len(w) - 4), net[b], net[after])


@reassociated
def add_mixtures(shares: Array, rows: Array, out: Array) -> None:
    """out += shares·rows, four rows into two at a time."""
    pairs, fours = len(out) - len(out) % 2, len(rows) - len(rows) % 4
    for k in range(0, fours, 4):
        for i in range(0, pairs, 2):
            a, b, c, d = shares[i, k], shares[i, k + 1], shares[i, k + 2], shares[i, k + 3]
            e, f, g, h = shares[i + 1, k], shares[i + 1, k + 1], shares[i + 1, k + 2], shares[i + 1, k + 3]
            one, two = out[i], out[i + 1]
            for j in range(len(one)):
                p, q, r, s = rows[k, j], rows[k + 1, j], rows[k + 2, j], rows[k + 3, j]
                one[j] += a * p + b * q + c * r + d * s
                two[j] += e * p + f * q + g * r + h * s
    for i in range(len(out)):
        for k in range(fours if i < pairs else 0, len(rows)):
            share, one, row = shares[i, k], out[i], rows[k]
            for j in range(len(one)):
                one[j] += share * row[j]


def _backward(delta: Array, w: Array, error: Array) -> None:
    clear(error)
    add_mixtures(delta, w, error)


def _outer(push: Array, x: Array, dw: Array) -> None:
    add_mixtures(push.T, x, dw)


def _outer_unit(push: Array, x: Array, dw: Array) -> None:
    share = push[0, 0]
    for j in range(x.shape[1]):
        dw[0, j] += share * x[0, j]


def _outer_row(push: Array, x: Array, dw: Array) -> None:
    for k in range(len(dw)):
        share = push[0, k]
        for j in range(x.shape[1] if share != 0.0 else 0):
            dw[k, j] += share * x[0, j]


@calls_blas
def _blas_forward(x: Array, w: Array, net: Array) -> None:
    np.dot(x, w.T, net)


@calls_blas
def _blas_backward(delta: Array, w: Array, error: Array) -> None:
    np.dot(delta, w, error)


def of(layout: Layout) -> Products:
    """The forms that suit this layout."""
    if layout.lanes > 1 or layout.size == "small":
        return in_lanes(layout.lanes)
    if layout.size == "online" and layout.one_unit:
        return Products(_forward_unit, _backward, _outer_unit)
    if layout.size == "online":
        return Products(_forward_row, _backward, _outer_row)
    if layout.size == "tiled":
        return Products(_forward, _backward, _outer)
    return Products(_blas_forward, _blas_backward, blas_add_outer)

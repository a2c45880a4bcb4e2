"""How far apart rows are, and which is nearest: each in NumPy, after the loop that is compiled for it."""

import functools
import math
from collections.abc import Callable

import numpy as np

from learnrules.rules.arrays import compiled_as

from .arithmetic import ROUNDING, snapped
from .primitives import real, reassociated
from .products import dot

Array = np.ndarray


@reassociated
def euclidean(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        gap = real(a[j]) - real(b[j])
        total += gap * gap
    return math.sqrt(total)


@reassociated
def manhattan(a: Array, b: Array) -> float:
    total = 0.0
    for j in range(len(a)):
        total += abs(real(a[j]) - real(b[j]))
    return total


def hamming(a: Array, b: Array) -> float:
    """The number of places in which they differ."""
    count = 0
    for j in range(len(a)):
        count += a[j] != b[j]
    return real(count)


@reassociated
def cosine(a: Array, b: Array) -> float:
    """1 − the cosine of their angle. A row of zeros is at right angles to everything."""
    both = first = second = 0.0
    for j in range(len(a)):
        p, q = real(a[j]), real(b[j])
        both, first, second = both + p * q, first + p * p, second + q * q
    return max(0.0, snapped(1.0 - both / (math.sqrt(first) * math.sqrt(second)), 0.01)) if first and second else 1.0


def minus_dot(a: Array, b: Array) -> float:
    """The largest dot product counts as the nearest."""
    return -dot(a, b)


METRICS: dict[str, Callable[[Array, Array], float]] = {
    "euclidean": euclidean,
    "manhattan": manhattan,
    "hamming": hamming,
    "cosine": cosine,
    "dot": minus_dot,
}


def _summed(term: Callable, X: Array, w: Array) -> Array:
    """Σ term(x − w) over the inputs, for each row of X and of w."""
    if len(X) <= X.shape[1]:
        return np.add.reduce(term(X[:, None] - w), axis=2)
    total = np.zeros((len(X), len(w)))
    for j in range(X.shape[1]):  # NumPy is slow along short rows
        total += term(X[:, j, None] - w[:, j])
    return total


def _table(metric: str, X: Array, w: Array) -> Array:
    if metric == "euclidean":
        return np.sqrt(_summed(np.square, X, w))
    if metric == "manhattan":
        return _summed(np.abs, X, w)
    if metric == "hamming":
        return _summed(lambda gaps: gaps != 0, X, w)
    if metric == "dot":
        return -X.dot(w.T)
    lengths = np.outer(np.linalg.norm(X, axis=1), np.linalg.norm(w, axis=1))
    return np.where(lengths > 0, np.maximum(0.0, snapped(1.0 - X.dot(w.T) / lengths, 0.01)), 1.0)


@functools.cache
def distances_by(metric: str) -> Callable:
    """Make the operation that fills a table with the distance of each row of X from each row of w."""
    distance = METRICS[metric]

    def pair_by_pair(X: Array, w: Array, out: Array) -> None:
        for row in range(len(X)):
            for k in range(len(w)):
                out[row, k] = distance(X[row], w[k])

    @compiled_as(pair_by_pair)
    def distances(X: Array, w: Array, out: Array) -> None:
        out[...] = _table(metric, X, w)

    return distances


def _nearest(distances: Array, winners: Array, least: Array) -> None:
    for row in range(len(distances)):
        low = distances[row, 0]
        for k in range(distances.shape[1]):
            low = min(low, distances[row, k])
        winners[row], least[row] = 0, low
        for k in range(distances.shape[1]):
            if distances[row, k] <= low + 2.0 * ROUNDING * abs(low):
                winners[row] = k
                break


@compiled_as(_nearest)
def nearest(distances: Array, winners: Array, least: Array) -> None:
    """Each row's least distance, and its place. Of those that are equal on paper, the first wins."""
    if len(distances) == 1:
        least[0] = low = distances.item(distances.argmin())
    else:
        least[:, None] = low = distances.min(axis=1, keepdims=True)
    winners[...] = (distances <= low + 2.0 * ROUNDING * abs(low)).argmax(axis=1)


def _rank(distances: Array, out: Array) -> None:
    for k in range(len(distances)):
        slack, place = 2.0 * ROUNDING * abs(distances[k]), 0
        for other in range(len(distances)):
            ahead = distances[other] - distances[k]
            place += ahead <= slack if other < k else ahead < -slack
        out[k] = place


@compiled_as(_rank)
def rank(distances: Array, out: Array) -> None:
    """Each distance's place in rising order, from 0. Of those that are equal on paper, the first comes first."""
    order = distances.argsort(kind="stable")
    rising = distances[order]
    tied = rising[1:] - rising[:-1] <= 2.0 * ROUNDING * abs(rising[1:])
    if tied.any():
        order = order[np.lexsort((order, np.cumsum(np.append(False, ~tied))))]
    out[order] = np.arange(len(order))

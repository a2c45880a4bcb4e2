"""Measures of how far apart two rows are."""

import math
from collections.abc import Callable

import numpy as np

from .arithmetic import real, reassociated, snapped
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

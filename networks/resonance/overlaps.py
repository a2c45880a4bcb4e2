"""‖x ∧ w‖, the sum of the smaller of x and w in each place: in NumPy, after the loop that is compiled for it."""

import numpy as np

from learnrules.networks.engine.primitives import reassociated
from learnrules.rules.arrays import compiled_as

Array = np.ndarray


@reassociated
def _with_one(x: Array, w: Array) -> float:
    total = 0.0
    for j in range(len(x)):
        total += min(x[j], w[j])
    return total


@compiled_as(_with_one)
def overlap(x: Array, w: Array) -> float:
    """Of one row with one template. A row's overlap with itself is its size."""
    return np.minimum(x, w).sum()


@reassociated
def _with_four(x: Array, w: Array, first: int, out: Array) -> None:
    """Four templates at a time, so that x is read once for all of them."""
    a = b = c = d = 0.0
    p, q, r, s = w[first], w[first + 1], w[first + 2], w[first + 3]
    for j in range(len(x)):
        a += min(x[j], p[j])
        b += min(x[j], q[j])
        c += min(x[j], r[j])
        d += min(x[j], s[j])
    out[first], out[first + 1], out[first + 2], out[first + 3] = a, b, c, d


def _pair_by_pair(X: Array, w: Array, out: Array) -> None:
    in_fours = len(w) - len(w) % 4
    for row in range(len(X)):
        for first in range(0, in_fours, 4):
            _with_four(X[row], w, first, out[row])
        for unit in range(in_fours, len(w)):
            out[row, unit] = _with_one(X[row], w[unit])


@compiled_as(_pair_by_pair)
def overlaps(X: Array, w: Array, out: Array) -> None:
    """Fill a table with the overlap of each row of X with each template."""
    out[...] = np.minimum(X[:, None], w).sum(axis=2)

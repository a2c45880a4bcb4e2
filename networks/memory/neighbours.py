"""The operation that keeps each query's nearest stored rows, in its two forms."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.networks.engine.distances import METRICS, distances_by
from learnrules.rules.arrays import compiled_as

Array = np.ndarray
RUN = 64  # bounds are first tested so many at a time, which vectorises


def scanning(metric: str) -> Callable:
    """Make the operation that offers stored rows, from `first` on, to each query's list of the nearest.

    `bounds` + `offsets`, if given, is never above the squared Euclidean distance in the space that is searched.
    The compiled form keeps each list as a heap, and does not measure a row whose bound is beyond the farthest in it.
    """
    distance, angular = METRICS[metric], metric == "cosine"

    def offer(distances: Array, indices: Array, found: float, row: int) -> None:
        """Put a nearer row in the place of the farthest, which is at the top of the heap, and let it sink."""
        if found < distances[0]:
            place, child = 0, 1
            while child < len(distances):
                child += child + 1 < len(distances) and distances[child + 1] > distances[child]
                if distances[child] <= found:
                    break
                distances[place], indices[place] = distances[child], indices[child]
                place, child = child, 2 * child + 1
            distances[place], indices[place] = found, row

    def reach(last: float, unit: float, offset: float) -> Any:
        return np.float32((2.0 * last if angular else last * last) * unit - offset)

    def scan(
        Q: Array, X: Array, first: int, distances: Array, indices: Array, bounds: Array, offsets: Array, unit: float
    ) -> None:
        for q in range(len(Q)):
            if not len(bounds):
                for j in range(len(X)):
                    offer(distances[q], indices[q], distance(Q[q], X[j]), first + j)
                continue
            limit = reach(distances[q, 0], unit, offsets[q])
            for start in range(0, len(X), RUN):
                some, hopeful = bounds[q, start : start + RUN], False
                for j in range(len(some)):
                    hopeful |= some[j] <= limit
                for j in range(len(some) if hopeful else 0):
                    if some[j] <= limit:
                        offer(distances[q], indices[q], distance(Q[q], X[start + j]), first + start + j)
                        limit = reach(distances[q, 0], unit, offsets[q])

    @compiled_as(scan)
    def keep_nearest(Q: Array, X: Array, first: int, distances: Array, indices: Array, *bounds: Any) -> None:
        """NumPy takes all the stored rows in one call, and measures every one."""
        count, block = distances.shape[1], max(1, 2**15 // len(X))
        for start in range(0, len(Q), block):
            rows = slice(start, start + block)
            table = np.empty((len(Q[rows]), len(X)))
            distances_by(metric)(Q[rows].astype(float), X.astype(float, copy=False), table)
            indices[rows] = _least(table, count)
            distances[rows] = np.take_along_axis(table, indices[rows], axis=1)

    return keep_nearest


def _least(table: Array, count: int) -> Array:
    """The places of the least values in each row. Of equal ones, the first are taken."""
    if count > 8:
        return np.argsort(table, axis=1, kind="stable")[:, :count]
    left, places = table.copy(), np.empty((len(table), count), np.int64)
    for rank in range(count):
        places[:, rank] = left.argmin(axis=1)
        left[np.arange(len(left)), places[:, rank]] = np.inf
    return places

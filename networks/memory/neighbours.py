"""The loops of a memory: keep each query's nearest rows, and count their votes."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.networks.engine.binding import Binding
from learnrules.networks.engine.distances import METRICS

Array = np.ndarray
RUN = 64  # bounds are first tested so many at a time, which vectorises


def scanning(metric: str) -> Callable:
    """Build the loop that offers stored rows, from `first` on, to each query's heap of the nearest.

    `bounds` + `offsets`, if given, is never above the squared Euclidean distance in the space that is searched.
    A row whose bound is beyond the farthest of those needs no measuring.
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

    return scan


def _precedes(a: Array, b: Array) -> int:
    """−1, 0 or 1, as row a comes before, with or after row b in the order of their coordinates."""
    for j in range(len(a)):
        if a[j] != b[j]:
            return -1 if a[j] < b[j] else 1
    return 0


def weighing(binding: Binding) -> Callable:
    """Build the loop that turns a table of distances into the rule's influences, in place."""
    build, influence = binding.builder(), binding.kind.influence

    def weigh(values: tuple, table: Array) -> None:
        rule = build(1.0, values)
        for row in range(len(table)):
            for k in range(table.shape[1]):
                table[row, k] = influence(rule, table[row, k])

    return weigh


def count_votes(
    X: Array, labels: Array, distances: Array, indices: Array, votes: Array, slack: Array, totals: Array, chosen: Array
) -> None:
    """Choose each query's class. A tie goes to the nearest voter, the smallest coordinates, the lowest label."""
    for q in range(len(votes)):
        most, best, agreed = 0.0, -1, True
        for j in range(votes.shape[1]):
            agreed &= labels[indices[q, j]] == labels[indices[q, 0]]
        chosen[q] = labels[indices[q, 0]]
        if agreed:
            continue
        for j in range(votes.shape[1]):
            totals[labels[indices[q, j]]] = 0.0
        for j in range(votes.shape[1]):
            totals[labels[indices[q, j]]] += votes[q, j]
            most = max(most, totals[labels[indices[q, j]]])
        nearest = math.inf
        for j in range(votes.shape[1]):
            row = indices[q, j]
            if distances[q, j] > nearest + slack[q]:
                break
            if votes[q, j] > 0.0 and totals[labels[row]] >= most * (1.0 - 1e-9):
                if best < 0:
                    best, nearest = row, distances[q, j]
                elif labels[row] != labels[best]:
                    order = _precedes(X[row], X[best])
                    best = row if order < 0 or (order == 0 and labels[row] < labels[best]) else best
                elif _precedes(X[row], X[best]) < 0:
                    best = row
        chosen[q] = labels[best]

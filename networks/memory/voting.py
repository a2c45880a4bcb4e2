"""The votes of the nearest rows."""

import functools
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.choice import FORMULA
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import each
from learnrules.networks.engine.primitives import Layout
from learnrules.rules import Rule


class Ballot(NamedTuple):
    """The nearest rows of some queries. A row that is not among the k nearest, or tied with them, has no vote."""

    queries: np.ndarray
    distances: np.ndarray
    indices: np.ndarray
    votes: np.ndarray
    slack: np.ndarray  # distances that differ by less are equal on paper


@functools.cache
def _weigher(binding: Binding, layout: Layout) -> Kernel:
    make_rule, influence = binding.builder(), each(binding.kind.influence)
    return Kernel(lambda values, table: influence(make_rule(1.0, values), table, table), layout)


def influences(rule: Rule, distances: np.ndarray) -> np.ndarray:
    """The rule's influence at each distance, in place of the distances."""
    binding, real = bind(rule), distances.dtype.type
    kernel = _weigher(binding, Layout(real))
    compiled = kernel.choose(FORMULA * distances.size * binding.one_at_a_time)  # whole arrays gain nothing by it
    kernel(compiled, binding.values(rule, real), distances)
    return distances


def elect(ballot: Ballot, stored: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Each query's class. A tie goes to the nearest voter, then the smallest coordinates, then the lowest label."""
    chosen = np.empty(len(ballot.votes), np.int64)
    block = max(1, 2**16 // max(classes, ballot.votes.shape[1]))
    for first in range(0, len(chosen), block):
        rows = slice(first, first + block)
        voted, count = labels.take(ballot.indices[rows]), len(chosen[rows])
        totals = np.bincount(
            (voted * count + np.arange(count)[:, None]).ravel(), ballot.votes[rows].ravel(), classes * count
        )
        totals = totals.reshape(classes, count)
        leading = totals >= totals.max(axis=0) * (1.0 - 1e-9)
        chosen[rows] = np.arange(classes) @ leading
        if len(tied := np.flatnonzero(leading.sum(axis=0) > 1)):
            for_a_leader = np.take_along_axis(leading.T[tied], voted[tied], axis=1)
            part = Ballot(*(values[first + tied] for values in ballot))
            chosen[first + tied] = _break_ties(part, for_a_leader, stored, labels)
    return chosen


def _break_ties(ballot: Ballot, for_a_leader: np.ndarray, stored: np.ndarray, labels: np.ndarray) -> np.ndarray:
    distances = np.where(for_a_leader & (ballot.votes > 0), ballot.distances, np.inf)
    nearest = distances <= (distances.min(axis=1) + ballot.slack)[:, None]
    rows, back = np.unique(ballot.indices[nearest], return_inverse=True)
    order = np.lexsort([labels[rows], *stored[rows].T[::-1]])
    ranks = np.full(nearest.shape, len(rows))
    ranks[nearest] = np.argsort(order)[back]
    return labels[rows[order[ranks.min(axis=1)]]]

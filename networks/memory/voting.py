"""The votes of the nearest rows."""

import functools
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.rules import Rule

from .neighbours import count_votes, weighing


class Ballot(NamedTuple):
    """The nearest rows of some queries. A row that is not among the k nearest, or tied with them, has no vote."""

    queries: np.ndarray
    distances: np.ndarray
    indices: np.ndarray
    votes: np.ndarray
    slack: np.ndarray  # distances that differ by less are equal on paper


@functools.cache
def _weigher(binding: Binding, real: Any) -> Kernel:
    return Kernel(weighing(binding), real)


@functools.cache
def _counter(stored: Any) -> Kernel:
    return Kernel(count_votes)


def influences(rule: Rule, distances: np.ndarray) -> np.ndarray:
    """The rule's influence at each distance, in place of the distances."""
    binding, real = bind(rule), distances.dtype
    _weigher(binding, real)(2e-6 * distances.size, binding.values(rule, real.type), distances)
    return distances


def elect(ballot: Ballot, stored: np.ndarray, labels: np.ndarray, classes: int) -> np.ndarray:
    """Each query's class."""
    chosen, X = np.empty(len(ballot.votes), np.int64), frozen(stored)
    _counter(X.dtype)(5e-6 * ballot.votes.size, X, labels, *ballot[1:], np.zeros(classes), chosen)
    return chosen

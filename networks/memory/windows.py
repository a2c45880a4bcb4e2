"""A memory in which every stored row votes, through a Gaussian window."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from learnrules.networks.competitive.buffers import measure
from learnrules.networks.core.case import sample
from learnrules.networks.core.job import Job
from learnrules.networks.core.settings import settings
from learnrules.networks.engine.arithmetic import ROUNDING
from learnrules.rules import Rule
from learnrules.rules.errors import DataError

from .memory import Memory
from .voting import Ballot

if TYPE_CHECKING:
    from .report import WindowsReport

REACH = 12  # widths. Far beyond that, a Gaussian is too small for a float.


def _squared_errors(squares: np.ndarray, targets: np.ndarray, own: np.ndarray, width: float) -> float:
    """Of the answers to some rows, each from all the others. A class's target is 1 for it and 0 for the rest."""
    votes = np.exp((squares.min(axis=1, keepdims=True) - squares) / (2 * width * width))
    return float(np.sum((votes @ targets / votes.sum(axis=1, keepdims=True) - own) ** 2))


def best_width(job: Job) -> float:
    """The width with the least leave-one-out error, on up to 200 rows answered from up to 5,000."""
    stored = sample(np.arange(job.rows), 5000)
    asked, X = sample(np.arange(len(stored)), 200), job.X[stored]
    squares = measure(X[asked], X, job.metric, whole=True)[2].astype(float) ** 2
    apart = np.where(squares > 0, squares, np.inf).min(axis=1)
    if not np.isfinite(apart).all():  # the rows are all equal
        return 1.0
    y = job.y[stored]
    targets = (y.reshape(-1, 1) == job.class_labels if job.classes else y.reshape(len(y), -1)).astype(float)
    squares[np.arange(len(asked)), asked] = np.inf
    usual = float(np.sqrt(np.median(apart)))
    if len(X) < 20:  # too few to leave one out, as in a truth table
        return float(f"{usual / 3:.2g}")
    widths = [float(f"{usual * 2 ** (half / 2):.2g}") for half in range(-6, 9)]
    return min(widths, key=lambda width: _squared_errors(squares, targets, targets[asked], width))


class Windows(Memory):
    """Its one layer of `weights_` holds the stored rows, and `targets_` their targets."""

    name = "windows"
    usual_rule = "parzen"
    settings = settings("metric", main="metric", needs={})
    facts = {"best_width": best_width}

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        return super().misfit(rule) or (None if cls.name in rule.networks else "It runs on: memory, radial-basis.")

    def report(self) -> "WindowsReport":
        from .report import WindowsReport

        return WindowsReport(self)

    @property
    def voters(self) -> int:
        return len(self.weights_[0])

    def _create(self, job: Job) -> None:
        self.weights_, self.biases_ = [job.X[:0]], [np.zeros(0)]

    def _ballots(self, Q: np.ndarray, k: int, without_self: bool = False) -> Iterator[Ballot]:
        stored, width = self.weights_[0], getattr(self.rule_, "width", np.inf)
        for queries in np.array_split(np.arange(len(Q)), min(len(Q), 1 + len(Q) * len(stored) // 2**20)):
            distances = measure(Q[queries], stored, self._using.metric, whole=True)[2].astype(float, copy=False)
            if not np.isfinite(distances).all():
                raise DataError("The inputs are so large that their distances overflow. Use scale=minmax.")
            voters = np.ones(distances.shape, bool)
            if without_self:
                voters[np.arange(len(queries)), queries] = False
            nearest = np.where(voters, distances, np.inf).min(axis=1, keepdims=True)
            # To take one amount off each squared distance multiplies all of a query's votes by one factor.
            shifted = np.sqrt(np.maximum(distances**2 - nearest**2, 0.0))
            votes = self._votes(np.where(nearest > REACH * width, shifted, distances), voters)
            rows = np.broadcast_to(np.arange(len(stored)), distances.shape)
            yield Ballot(queries, distances, rows, votes, ROUNDING * nearest[:, 0])

"""The Hamming net: a layer that scores a probe against each stored pattern, under a Maxnet."""

from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import to_values
from learnrules.networks.core.settings import settings
from learnrules.networks.engine.arithmetic import without_residue
from learnrules.rules import Rule

from .network import COMMON, COMMON_NEEDS, Dynamic, require_few
from .step import from_units


class Hamming(Dynamic):
    """It has a unit for each pattern. `weights_` holds the scoring layer, and then the Maxnet.

    `predict` gives the winner's pattern. Units that tie give the mean of theirs.
    """

    name = "hamming"
    usual_rule = "hamming"
    settings = settings("", main="max_steps", needs=COMMON_NEEDS, **COMMON)
    defaults = {}
    textbook = {}

    rule_: Any

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        return super().misfit(rule) or (None if hasattr(rule, "scorers") else "It scores no patterns.")

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        units = len(self.patterns_)
        return [(units, self.n_features_in_), (units, units)], [(units,), (units,)]

    def _create(self, job: Job) -> None:
        self.patterns_ = np.empty((0, job.inputs))
        self.weights_ = [np.empty((0, job.inputs)), np.empty((0, 0))]
        self.biases_ = [np.empty(0), np.empty(0)]

    def _check(self, job: Job) -> Job:
        require_few(job.rows + (len(self.patterns_) if job.continues else 0), "patterns")
        return super()._check(job)

    def _store(self, signs: np.ndarray) -> None:
        """Each new pattern adds a unit."""
        units = len(self.patterns_)
        w, b = self.rule_.scorers(self._signed(self.patterns_))
        maxnet = self.rule_.but(epsilon=self.rule_.epsilon or 1 / units)
        self.weights_ = [w, maxnet.links(units)]
        self.biases_ = [b, np.zeros(units)]

    def scores(self, X: Any) -> np.ndarray:
        """For each probe, the score of each stored pattern."""
        return self._begin(self._admit(X))[0]

    def _begin(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores = without_residue(from_units(self.weights_[0], self._signed(X)) + self.biases_[0], self.biases_[0])
        return scores, np.zeros_like(scores)

    def as_pattern(self, outputs: np.ndarray) -> np.ndarray:
        """The mean of the patterns, each weighted by its unit's output. If no unit is active, all count alike."""
        weights = np.where(outputs.any(axis=-1, keepdims=True), outputs, 1.0)
        weights = weights / weights.max(axis=-1, keepdims=True)
        mean = from_units(self._signed(self.patterns_).T, weights) / weights.sum(axis=-1, keepdims=True)
        return to_values(mean, self.levels_, -1)

    def _outcome(self, y: np.ndarray, ending: int) -> tuple[str, int | None, int | None, float]:
        outcome, winner, _, _ = super()._outcome(y, ending)
        nearest = int(y.argmax())
        answer, pattern = self._signed(np.array([self.as_pattern(y), self.patterns_[nearest]], float))
        return "stored" if winner else outcome, winner, nearest + 1, float(np.mean(answer * pattern))

"""Kosko's bidirectional associative memory: two layers that answer each other until neither changes."""

from typing import Any

import numpy as np

from learnrules.rules import SynapticRule, per_unit
from learnrules.rules.errors import DataError, SettingError

from .base import Network
from .hopfield import Hopfield, store
from .inputs import as_table, require_finite
from .job import Job
from .levels import need_levels, to_states, to_values
from .limits import require_memory
from .runs import OnePass, Run
from .settings import settings


class Bidirectional(Network):
    """Stores pairs of two-valued patterns (X, y), and recalls either from the other."""

    name = "bam"
    usual_rule = "hebb"
    kinds = (SynapticRule,)
    supplies = frozenset({"w", "x", "y"})
    recurrent = True
    supervised = True
    settings = settings("sweeps", "", {}, **{name: Hopfield.settings[name] for name in ("tie", "scale")})
    defaults = {"rate": per_unit, "task": "regress"}
    textbook = {"rate": 1}

    def _create(self, job: Job) -> None:
        if job.task != "regress":
            raise SettingError("A bidirectional memory pairs patterns as they are. Leave out task.")
        outputs = job.y.size // job.rows
        require_memory(32 * (outputs + job.inputs) ** 2, "This memory", "Shrink the patterns.")
        self.weights_, self.biases_ = [np.zeros((outputs, job.inputs))], [np.zeros(outputs)]

    def _run(self, job: Job) -> Run:
        sides = job.X.astype(float), self._numbers(job.y, len(self.biases_[0])).astype(float)
        seen = [self.state_.get(name) for name in ("x", "y")]
        self.levels_ = np.array([need_levels(side, old) for side, old in zip(sides, seen)])
        self.state_ |= {
            name: np.union1d(side, side if old is None else old) for name, side, old in zip("xy", sides, seen)
        }
        X, Y = (np.ascontiguousarray(to_states(side, levels, -1)) for side, levels in zip(sides, self.levels_))
        self.weights_ = [w := np.array(self.weights_[0], order="F")]

        def add(first: int, last: int) -> None:
            store(self.rule_, w, X[first:last], Y[first:last], 0.0, diagonal=True)

        return OnePass(self, job.rows, add, lambda row: {"rows": np.array([row]), "x": X[row], "d": Y[row]})

    def _resonate(self, known: np.ndarray, side: int) -> np.ndarray:
        """It is a Hopfield net with no links inside a layer, whose unknown layer starts at 0 and goes first."""
        w = self.weights_[0].T if side else self.weights_[0]
        (m, n), (low, high) = w.shape, self.levels_[side]
        if known.shape[1] != n or known.min() < low or known.max() > high:
            raise DataError(f"A probe of this layer has {n} values, from {low:g} to {high:g}.")
        states = np.hstack([np.zeros((len(known), m)), to_states(known, self.levels_[side], -1)])
        both = np.block([[np.zeros((m, m)), w], [w.T, np.zeros((n, n))]])
        net = Hopfield(weights=[both], epochs=0, order="given", tie=self._using.tie, sweeps=self._using.sweeps)
        return to_values(net.fit(states).predict(states)[:, :m], self.levels_[1 - side], -1)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._shaped(self._resonate(X, 0))

    def predict_backward(self, Y: Any) -> np.ndarray:
        """The input pattern that each output pattern calls up."""
        self._require_fitted()
        require_finite(table := as_table(np.reshape(Y, (len(Y), -1)), "y"), "y")
        return self._resonate(table, 1)

    def score(self, X: Any, y: Any = None) -> float:
        """The share of the pairs that are recalled whole."""
        answers = self.predict(X)
        return float((answers == np.reshape(y, answers.shape)).reshape(len(answers), -1).all(axis=1).mean())

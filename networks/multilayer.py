"""Layers of units, each feeding the next."""

from typing import Any

import numpy as np

from learnrules.rules import CreditRule, Rule, SynapticRule, described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.formula import analyse

from .base import Transformer
from .job import Job
from .layered import SHARED, Layered
from .settings import settings


def _hidden(job: Job) -> tuple[int, ...] | None:
    """Given weights set the sizes."""
    return (
        tuple(map(len, job.weights[: -1 if len(job.weights) > 1 or not isinstance(job.rule, CreditRule) else 1]))
        or (0,)
        if job.weights
        else None
    )


def _output(job: Job) -> Any:
    """sigmoid for two classes, softmax for more, linear for regression"""
    untaught = job.X is not None and not job.teacher  # it only runs given weights
    if len(job.activation) == len(job.hidden) + 1 > 1 or job.activation[-1].threshold or untaught:
        return job.activation[-1]
    fitting = job.loss.outputs if "loss" in job.given else ("sigmoid", "softmax")
    if job.task in ("regress", "autoencode"):
        return fitting[0] if fitting and "loss" in job.given else "linear"
    if job.given.get("coding") == "bipolar":
        return "tanh"
    return fitting[-1] if fitting and job.classes > 2 else (*fitting, "sigmoid")[0]


class Multilayer(Transformer, Layered):
    """A feedforward network with any number of hidden layers."""

    name = "multilayer"
    usual_rule = "backprop"
    kinds = (SynapticRule,)
    supplies = frozenset({"w", "x", "y", "d", "net", "slope", "error", "delta", "power"})
    settings = settings(f"{SHARED} hidden output dropout")
    defaults = Layered.defaults | {
        "activation": "tanh",
        "output": _output,
        "loss": described(
            "cross-entropy for classes, else squared",
            lambda job: (
                "cross-entropy"
                if job.output.name == "softmax" or (job.classes and job.output.name == "sigmoid")
                else None
            ),
        ),
        "init": described(
            "xavier, or he for ReLUs", lambda job: "he" if "relu" in job.activation[0].name else "xavier"
        ),
    }
    textbook = {"rate": 0.1, "epochs": 1, "init": "uniform"}

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        why = super().misfit(rule)
        return why or (None if analyse(rule).supervised else "It reads no error that could be passed down.")

    def _take_targets(self, job: Job, y: Any, task: str | None) -> None:
        if "hidden" not in job.given and job.weights:
            job.hidden = self.settings["hidden"].read("hidden", _hidden(job))
        super()._take_targets(job, y, task)

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        if len(job.activation) not in (1, len(job.hidden), len(job.hidden) + 1):
            raise SettingError(
                f"There are {len(job.hidden)} hidden layers but {len(job.activation)} activations. "
                "Give one for all, or one each."
            )
        if job.bias == "midway":
            raise SettingError("bias=midway serves a single layer only.")
        if isinstance(job.rule, CreditRule):
            if len(job.hidden) != 1:
                raise SettingError(f"{job.title} has exactly one hidden layer.")
            if outputs > 1:
                raise DataError(f"Only binary classification is supported. {job.title} has one output unit.")
        return [*job.hidden, outputs]

    def _starting(self, job: Job, keys: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Left to itself, a linear output starts at the mean target."""
        weights, biases = super()._starting(job, keys)
        left = not job.given.keys() & {"init", "weights", "biases", "threshold"}
        if left and job.teacher and job.output.name == "linear" and not job.classes and job.bias is True:
            biases[-1] += self._numbers(job.y).mean(axis=0, dtype=float)[:, None]
        return weights, biases

    def transform(self, X: Any) -> np.ndarray:
        """The outputs of the narrowest hidden layer, the last of them if several are: an autoencoder's code."""
        self._require_fitted()
        sizes = [len(layer) for layer in self.biases_[:-1]] or [0]
        return self.outputs(X, len(sizes) - 1 - int(np.argmin(sizes[::-1])))

"""Layers of units, each feeding the next."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.settings import changed, settings
from learnrules.rules import CreditRule, Rule, SynapticRule, described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.settings import Need

from .layers import NEEDS, SHARED, Layered
from .noise import noise_share

if TYPE_CHECKING:
    from .report import MultilayerReport


def _autoencoder_output(job: Job) -> str:
    """The function whose range is that of the inputs, if they fill one. A linear network stays linear."""
    if job.activation[-1].name == "linear" or job.scale == "standard":
        return "linear"
    return {(0, 1): "sigmoid", (-1, 1): "tanh"}.get((job.X.min(), job.X.max()), "linear")


def _output(job: Job) -> Any:
    """sigmoid for two classes, softmax for more, linear for regression; for an autoencoder, what suits its inputs"""
    untaught = job.data is not None and not job.teacher  # it only runs given weights
    one_each = len(job.activation) == len(job.hidden) + 1 and (job.hidden or "activation" in job.given)
    if one_each or job.activation[-1].threshold or untaught:
        return job.activation[-1]
    fitting = job.loss.outputs if "loss" in job.given else ("sigmoid", "softmax")
    if job.task in ("regress", "autoencode"):
        if fitting and "loss" in job.given:
            return fitting[0]
        return _autoencoder_output(job) if job.task == "autoencode" and job.data else "linear"
    if job.given.get("coding") == "bipolar" or (job.yes_no and job.all.y.min() < 0):
        return "tanh"
    return fitting[-1] if fitting and job.classes > 2 else (*fitting, "sigmoid")[0]


def _noise_share(job: Job) -> float:
    """About how much of the targets' variance no network could learn."""
    if job.task == "autoencode" or not job.teacher:
        return 0.0
    D = job.y[:, None] == job.class_labels if job.classes else job.y.reshape(job.rows, -1)
    return noise_share(job.X, D)


def _spread(job: Job) -> float:
    """The typical standard deviation of an input, times that of a regression target. It is 1 for standardised data."""
    sides = [job.X] if job.classes else [job.X, job.y.reshape(job.rows, -1)]
    variances = [side.var(axis=0, dtype=float) for side in sides]
    return math.prod(math.sqrt(each.sum() / max(1, np.count_nonzero(each))) for each in variances)


def _hidden(job: Job) -> tuple[int, ...] | None:
    """16, or 4 for each class up to 128"""
    return (min(4 * job.classes, 128),) if job.classes > 4 else None


HIDDEN = Need("hidden layers", lambda job: job.hidden)


class Multilayer(Layered):
    """A feedforward network with any number of hidden layers.

    `transform` gives the outputs of the narrowest hidden layer, the last if several are: an autoencoder's code.
    An autoencoder's `inverse_transform` runs the layers above that one.
    """

    name = "multilayer"
    usual_rule = "backprop"
    kinds = (SynapticRule,)
    supplies = frozenset({"w", "x", "y", "d", "net", "slope", "error", "delta", "power", "x_average", "carried"})
    settings = settings(
        f"hidden {SHARED} output dropout",
        main="hidden epochs activation batch optimizer order random_state",
        needs=NEEDS
        | {
            "dropout": [HIDDEN],
            "activation": [
                Need("hidden layers, or no given output", lambda job: job.hidden or "output" not in job.given)
            ],
        },
        bias=changed("bias", choices=("fixed",), help="whether units have a bias; fixed is not trained"),
    )
    defaults = Layered.defaults | {
        "hidden": _hidden,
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
    facts = Layered.facts | {"noise_share": _noise_share, "spread": _spread}
    textbook = {"rate": 0.1, "epochs": 1, "init": "uniform"}

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        why = super().misfit(rule)
        return why or (None if analyse(rule).supervised else "It reads no error that could be passed down.")

    def report(self) -> "MultilayerReport":
        from .report import MultilayerReport

        return MultilayerReport(self)

    def _implied(self, job: Job, name: str) -> Any:
        """Given weights set the sizes. A rule with a fixed output unit may be given the hidden layer alone."""
        if name != "hidden" or not job.weights:
            return None
        hidden_alone = len(job.weights) == 1 and isinstance(job.rule, CreditRule)
        return tuple(map(len, job.weights if hidden_alone else job.weights[:-1]))

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        if len(job.activation) not in (1, len(job.hidden), len(job.hidden) + 1):
            raise SettingError(
                f"There are {len(job.hidden)} hidden layers but {len(job.activation)} activations. "
                "Give one for all, or one each."
            )
        if job.hidden and len(job.activation) > len(job.hidden) and job.activation[-1] != job.output:
            raise SettingError("activation and output both name the function of the last layer. Leave out one.")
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

    def _narrowest(self) -> int:
        self._require_fitted()
        sizes = [len(layer) for layer in self.biases_[:-1]] or [0]
        return len(sizes) - 1 - int(np.argmin(sizes[::-1]))

    def _transform(self, X: Any) -> np.ndarray:
        return self.outputs(X, self._narrowest())

    def _has_way_down(self) -> bool:
        task = self._using.task if self.__sklearn_is_fitted__() else self.resolved()[1].get("task")
        return task == "autoencode"

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        functions, outputs = self.activations(), codes
        for layer in range(self._narrowest() + 1, len(self.weights_)):
            outputs = functions[layer](outputs @ self.weights_[layer].T + self.biases_[layer])
        return self.unscaled(outputs)

    def _features_out(self) -> int:
        return len(self.biases_[self._narrowest()])

"""One layer of units, each connected to every input."""

import math
from typing import Any

import numpy as np

from learnrules.rules import ClosedFormRule, Synapse, SynapticRule, described
from learnrules.rules.errors import SettingError
from learnrules.rules.formula import analyse

from .activations import Softmax
from .epoch_run import Engine, EpochRun
from .inputs import remembered
from .job import Job
from .layered import SHARED, Layered, output_of
from .loops.backward import X_MEAN, Y_MEAN
from .runs import OnePass, Run
from .settings import settings


def _gain(job: Job) -> float:
    """How much faster than a linear unit's under squared error the error of this one can change."""
    output = output_of(job)
    slope = 0.5 if isinstance(output, Softmax) else float(np.abs(output.derivative([0, 0.5, 1])).max()) or 1.0
    return job.boost * (slope if job.loss.outputs else slope**2 * abs(job.loss.slope(1.0, 0.0)))


def _init(job: Job) -> str:
    """zeros with a teacher, unless the units have no slope there; else normal"""
    output = output_of(job)
    return "zeros" if job.teacher and (output.threshold or output.slope(0.0, 0.5)) and output.rising else "normal"


def _gated(job: Job) -> bool:
    """A rule like the instar, whose y opens a pull on w. An output of −1 would turn that pull into a push."""
    facts = analyse(job.rule)
    return not facts.supervised and {"w", "y"} <= facts.reads and "coding" not in job.rule.defaults


def _coding(job: Job) -> str:
    """that of the output function; binary for a Hebbian plug-in that reads w"""
    return "binary" if _gated(job) and output_of(job).name == "linear" else Layered.defaults["coding"](job)


def _bias(job: Job) -> bool | str:
    """true with a teacher, false without; midway for a Hebbian plug-in that reads w"""
    given = job.given.keys() & {"biases", "threshold"}
    return "midway" if job.classes and _gated(job) and not given else Layered.defaults["bias"](job)


class SingleLayer(Layered):
    """Inputs wired straight to outputs. With a teacher it classifies or regresses; without, it finds features."""

    name = "single-layer"
    usual_rule = "perceptron"
    kinds = (SynapticRule, ClosedFormRule)
    supplies = frozenset(Synapse._fields) - {"back"}
    settings = settings(f"{SHARED} units memory")
    defaults = Layered.defaults | {
        "init": _init,
        "coding": _coding,
        "bias": _bias,
        "units": described("one for each output; without a teacher 1", lambda job: job.weights and len(job.weights[0])),
        "loss": described(
            "squared, or cross-entropy under softmax",
            lambda job: "cross-entropy" if isinstance(output_of(job), Softmax) else None,
        ),
        "activation": described(
            "linear, or what a given loss needs", lambda job: job.given.get("loss") and (*job.loss.outputs, None)[0]
        ),
    }
    facts = Layered.facts | {"gain": _gain}
    textbook = {"rate": 0.1, "epochs": 2}

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        if len(job.activation) > 1 or len(job.weights or ()) > 1:
            raise SettingError(
                f"{job.title} has one layer. For more use backprop, with epochs=0 to only run given weights."
            )
        if outputs and math.prod(job.given.get("units", [outputs])) != outputs:
            raise SettingError(
                f"With a teacher the targets set the number of units, here {outputs}. Leave out units, or the targets."
            )
        job.units = (outputs or math.prod(job.units),)
        return list(job.units)

    def _take_targets(self, job: Job, y: Any, task: str | None) -> None:
        alone = y is None and isinstance(job.rule, ClosedFormRule)  # it associates each pattern with itself
        if alone:
            job.task = "autoencode"
        super()._take_targets(job, y, "autoencode" if alone else task)

    def _run(self, job: Job) -> Run:
        if not isinstance(self.rule_, ClosedFormRule):
            return super()._run(job)
        rule, D = self.rule_, self._targets(job.y, job.rows)
        if output_of(job).name != "linear" and not output_of(job).threshold:
            raise SettingError(f"{job.title} solves for linear or threshold units, not for {output_of(job).name}.")
        X, D = (remembered(self.state_.get(name), new) for name, new in (("X", job.X), ("D", D)))

        def solve(first: int, last: int) -> None:
            trained, level = job.bias is True, self._middle() * output_of(job).threshold
            wanted = D - level - (0 if trained else self.biases_[0])
            solved = rule.solve(np.hstack([X, np.ones_like(X[:, :1])]) if trained else X, wanted).astype(X.dtype)
            self.weights_ = [solved[:, : job.inputs].copy()]
            self.biases_ = [solved[:, -1].copy()] if trained else self.biases_
            self.state_ = self.state_ | {"X": X, "D": D}

        return OnePass(self, min(job.epochs, 1), solve, lambda _: {"rows": np.arange(len(X)), "x": X, "d": D})

    def _engine(self, job: Job) -> Engine:
        engine = super()._engine(job)
        if job.teacher and (job.bias == "midway" or analyse(self.rule_).reads & {"x_mean", "y_mean"}):
            self._take_means(job.X, engine.targets, engine.net.means)
        return engine

    def _take_means(self, X: np.ndarray, D: np.ndarray, means: np.ndarray) -> None:
        """Add to the sums of (x, d, 1) over each unit's high and its low rows, and set x̄ and ȳ from them.

        In a later piece x̄ includes the new rows and ȳ does not: the pieces then add up to the whole covariance.
        """
        middle = self._middle() if hasattr(self, "classes_") else D.mean(axis=0)
        high = self.state_.setdefault("middle", np.asarray(middle)) < D
        sides = np.stack([high.T, ~high.T]).astype(X.dtype)
        new = np.concatenate(
            [sides @ X, (sides * D.T).sum(axis=2, keepdims=True), sides.sum(axis=2, keepdims=True)], axis=2
        )
        earlier = self.state_.get("sums")
        self.state_["sums"] = sums = new + (0 if earlier is None else earlier)
        totals, lagging = sums.sum(axis=0), (sums if earlier is None else earlier).sum(axis=0)
        means[X_MEAN, : X.shape[1]] = totals[0, :-2] / totals[0, -1]
        means[Y_MEAN, : D.shape[1]] = lagging[:, -2] / lagging[:, -1]

    def _settle(self, run: EpochRun) -> None:
        if run.job.bias == "midway" and run.job.teacher and run.job.epochs:
            sums = self.state_["sums"]
            means = np.where(sums[..., -1:] > 0, sums, sums[::-1])  # a side without rows borrows the other's
            centre = (means[..., :-1] / means[..., -1:]).mean(axis=0)
            wanted = centre[:, -1] - self._middle() * (output_of(run.job).name != "linear")
            self.biases_[0][:] = wanted - (self.weights_[0] * centre[:, :-1]).sum(axis=1)

    def transform(self, X: Any) -> np.ndarray:
        """The outputs of the units."""
        return self.outputs(X)

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """In a pipeline, a rule that finds features does not see the targets that are meant for a later stage."""
        return self.fit(X, None if self.resolved()[0].teacher == "rare" else y).transform(X)

    def rate_limit(self, X: np.ndarray) -> float | None:
        """About the largest stable rate on these scaled rows, for a rule that descends a linear unit's error."""
        using, rule = self._using, self.rule_
        facts = analyse(rule)
        linear = facts.supervised and facts.proportional and output_of(using).name == "linear"
        if (
            not linear
            or using.optimizer == "adam"
            or using.loss.name not in ("squared", "sse", "mse")
            or not hasattr(rule, "rate")
        ):
            return None
        X = X[:: max(1, X.size // 2**20)].astype(float)
        X = np.hstack([X, np.ones((len(X), int(using.bias is True)))])
        power = (X**2).sum(axis=1)
        batch = len(X) if using.batch == "all" else min(using.batch, len(X))
        error = -using.loss.slope(0.0, 1.0)
        unit = Synapse(x=1.0, d=1.0, error=error, delta=error, power=power.mean())
        gain = rule.but(rate=1.0).change(unit) * (batch if using.reduce == "sum" else 1)  # type: ignore
        largest = np.linalg.norm(X, 2) ** 2 / len(X)  # the largest eigenvalue of the inputs' correlations
        curvature = largest if batch == len(X) else largest + (power.mean() - largest) / batch
        return float(2 * (1 + using.momentum) / (gain * curvature)) if gain * curvature > 0 else None

    def _divergence(self, job: Job) -> str:
        limit = self.rate_limit(job.X) if np.isfinite(job.X).all() else None
        if limit and job.rate > limit:
            return f"rate {job.rate:g} is above this data's limit of about {limit:.2g}"
        return super()._divergence(job) if self.supervised else "the weights grew without bound"

"""One layer of units, each connected to every input."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.runs import Run
from learnrules.networks.core.settings import settings
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import ClosedFormRule, Synapse, SynapticRule, described
from learnrules.rules.errors import SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.settings import Need

from . import closed_form
from .activations import Softmax
from .layers import NEEDS, SHARED, Layered, count_outputs, output_of
from .stack import X_MEAN, Y_MEAN

if TYPE_CHECKING:
    from .report import SingleLayerReport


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


def _activation(job: Job) -> str | None:
    """linear, or what a given loss needs; sigmoid for stochastic units"""
    if getattr(job.rule, "stochastic", False):
        return "sigmoid"
    return job.given.get("loss") and (*job.loss.outputs, None)[0]


def _solves(job: Job) -> bool:
    return isinstance(job.rule, ClosedFormRule)


def _reads_means(job: Job) -> bool:
    """A stochastic unit's ȳ is its probability."""
    return bool(job.reads & {"x_mean", "y2_mean"} or ("y_mean" in job.reads and not job.rule.stochastic))  # type: ignore[attr-defined]


def _runs_means(job: Job) -> bool:
    """With a teacher, a Hebbian rule's x̄ and ȳ are those of the data."""
    return "y2_mean" in job.reads or job.network.supervised or not job.teacher


def _needs() -> dict[str, list[Need]]:
    steps = Need("a rule that learns in steps", lambda job: not _solves(job), fixed=True)
    start = Need("a rule that learns in steps, or epochs=0", lambda job: not _solves(job) or job.epochs == 0, True)
    kept = Need("bias=fixed, or epochs=0", lambda job: not _solves(job) or job.epochs == 0 or job.bias == "fixed")
    stepwise = (
        "schedule factor max_steps stop patience monitor order init batch reduce loss optimizer momentum l1 noise shift"
    )
    own = {name: [steps] for name in f"{stepwise} image keep bounds flip".split()} | {
        "epochs": [start],
        "weights": [start],
        "biases": [kept],
        "threshold": [kept],
        "units": [
            Need(
                "a rule that can learn without a teacher",
                lambda job: not (_solves(job) or job.network.supervised),
                True,
            )
        ],
        "memory": [
            Need("a rule that reads a running mean", _reads_means, True),
            Need("a run without a teacher", _runs_means),
        ],
    }
    return {name: own.get(name, []) + NEEDS.get(name, []) for name in own | NEEDS}


class SingleLayer(Layered):
    """Inputs wired straight to outputs. With a teacher it classifies or regresses; without, it finds features.

    `transform` gives the outputs of the units. For linear units without a teacher, `inverse_transform` gives the
    shortest row that has those outputs. With orthonormal weights, as Sanger's rule finds, that is Σ y·w.
    """

    name = "single-layer"
    usual_rule = "perceptron"
    kinds = (SynapticRule, ClosedFormRule)
    supplies = frozenset(Synapse._fields) - {"back", "rank"}
    settings = settings(f"{SHARED} units memory", "epochs units activation order bias random_state", _needs())
    defaults = Layered.defaults | {
        "init": _init,
        "coding": _coding,
        "bias": _bias,
        "units": described("one for each output; without a teacher 1", lambda job: None),
        "epochs": described(
            Layered.defaults["epochs"].__doc__, lambda job: 1 if _solves(job) else Layered.defaults["epochs"](job)
        ),
        "task": described(
            Layered.defaults["task"].__doc__,
            lambda job: "autoencode" if job.data and job.data.task == "autoencode" else Layered.defaults["task"](job),
        ),
        "loss": described(
            "squared, or cross-entropy under softmax",
            lambda job: "cross-entropy" if isinstance(output_of(job), Softmax) else None,
        ),
        "activation": _activation,
    }
    facts = Layered.facts | {"gain": _gain}
    textbook = {"rate": 0.1, "epochs": 2}

    def report(self) -> "SingleLayerReport":
        from .report import SingleLayerReport

        return SingleLayerReport(self)

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        if len(job.activation) > 1 or len(job.weights or ()) > 1:
            raise SettingError(
                f"{job.title} has one layer. For more use backprop, with epochs=0 to only run given weights."
            )
        if outputs and math.prod(job.units) != outputs:
            raise SettingError(
                f"With a teacher the targets set the number of units, here {outputs}. Leave out units, or the targets."
            )
        if job.bias == "midway" and (_solves(job) or not job.teacher):
            raise SettingError("bias=midway needs targets, and a rule that learns in steps. Use true or false.")
        return [math.prod(job.units)]

    def _implied(self, job: Job, name: str) -> Any:
        """Targets and given weights set the units. A given bias is not moved midway."""
        if name == "bias" and job.given.keys() & {"biases", "threshold"}:
            return "fixed" if job.rule.defaults.get(name) is not None and not self.supervised else None
        return count_outputs(job) or None if name == "units" else None

    def _own_task(self, y: Any) -> str | None:
        """Without targets, a closed-form rule associates each pattern with itself."""
        alone = y is None and isinstance(self.resolved()[0], ClosedFormRule) and "weights" not in self.given()
        return super()._own_task(y) or ("autoencode" if alone else None)

    def _run(self, job: Job) -> Run:
        return closed_form.run(self, job) if _solves(job) else super()._run(job)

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
        """Put the bias midway. A rule that learns from its errors would feel that, so there it waits for the end."""
        if run.job.bias == "midway" and run.job.teacher and run.job.epochs and (run.done or not self.supervised):
            sums = self.state_["sums"]
            means = np.where(sums[..., -1:] > 0, sums, sums[::-1])  # a side without rows borrows the other's
            centre = (means[..., :-1] / means[..., -1:]).mean(axis=0)
            wanted = centre[:, -1] - self._middle() * (output_of(run.job).name != "linear")
            self.biases_[0][:] = wanted - (self.weights_[0] * centre[:, :-1]).sum(axis=1)

    def _transform(self, X: Any) -> np.ndarray:
        return self.outputs(X)

    def _has_way_down(self) -> bool:
        if not self.__sklearn_is_fitted__():
            rule, given = self.resolved()
            task = given.get("task")
            return task == "autoencode" or (task is None and rule.teacher == "rare" and self._is_linear(self.job()))
        return self._using.task == "autoencode" or (self.target_shape_ is None and self._is_linear(self._using))

    def _will_have_way_down(self, job: Job) -> bool:
        return job.task == "autoencode" or (not job.teacher and self._is_linear(job))

    @staticmethod
    def _is_linear(settings: Any) -> bool:
        return output_of(settings).name == "linear"

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        if self._using.task == "autoencode":  # the outputs already stand for the inputs
            return self.unscaled(codes)
        # Units whose weights differ only by rounding count as one direction.
        back = np.linalg.pinv(self.weights_[0].astype(float), rcond=1e-6)
        return self.unscaled((codes - self.biases_[0]) @ back.T)

    def _equation(self) -> tuple[np.ndarray, np.ndarray]:
        """The weights and biases that give the same net inputs, or a regression's answers, from unscaled rows."""
        self._require_fitted()
        if self._using.scale == "unit":
            raise AttributeError("Under scale=unit the units are not linear in the data.")
        w, b = self.weights_[0].astype(float), self.biases_[0].astype(float)
        if self.scaling_:
            w = w / self.scaling_["divisor"]
            b = b - w @ self.scaling_["offset"]
        if self.target_scaling_:
            w = w * self.target_scaling_["divisor"][:, None]
            b = b * self.target_scaling_["divisor"] + self.target_scaling_["offset"]
        return w, b

    @property
    def coef_(self) -> np.ndarray:
        """The weights in the data's units, with a row for each unit."""
        return self._equation()[0]

    @property
    def intercept_(self) -> np.ndarray:
        """The biases in the data's units."""
        return self._equation()[1]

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
        change = rule.but(rate=1.0).change  # type: ignore[attr-defined]
        answered = unit._replace(y=1.0, net=1.0, error=0.0, delta=0.0)
        gain = (change(unit) - change(answered)) * (batch if using.reduce == "sum" else 1)  # how y holds Δw back
        largest = np.linalg.norm(X, 2) ** 2 / len(X)  # the largest eigenvalue of the inputs' correlations
        curvature = largest if batch == len(X) else largest + (power.mean() - largest) / batch
        return float(2 * (1 + using.momentum) / (gain * curvature)) if gain * curvature > 0 else None

    def _divergence(self, job: Job) -> str:
        limit = self.rate_limit(job.X) if np.isfinite(job.X).all() else None
        if limit and job.own("rate") > limit:
            return f"rate {job.own('rate'):g} is above this data's limit of about {limit:.2g}"
        return super()._divergence(job) if self.supervised else "the weights grew without bound"

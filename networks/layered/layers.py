"""What the single-layer and the multilayer network share: layers of units, trained by a synaptic rule."""

from typing import Any, Self

import numpy as np

from learnrules.networks.core import inputs, scaling
from learnrules.networks.core.job import Job, Scaling
from learnrules.networks.core.lanes import Lanes
from learnrules.networks.core.levels import find_levels, low_state
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.offers import classifies, offered_if
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import BIAS, CLASSES, STEPWISE, TARGETS
from learnrules.networks.core.starts import starting_layers
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.arithmetic import STARTING, keys_for
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import ClosedFormRule, CreditRule, described
from learnrules.rules.errors import DataError
from learnrules.rules.formula import analyse
from learnrules.rules.settings import Need

from . import buffers, records
from .activations import Activation, Softmax, Step
from .lanes import lanes_of

SHARED = f"""{STEPWISE} biases batch reduce activation loss bias threshold coding tie dead_zone optimizer momentum
l1 l2 bounds noise flip shift image keep class_weight"""
FEW_ROWS = 20  # a first piece with fewer shows the size of its columns, but not their spread


def output_of(using: Any) -> Activation:
    return getattr(using, "output", None) or using.activation[-1]


def _has_thresholds(job: Job) -> bool:
    return output_of(job).threshold or any(function.threshold for function in job.activation)


def _is_linear(job: Job) -> bool:
    return output_of(job).name == "linear"


def _weighs_rows(job: Job) -> bool:
    """Whether a row can count more than another: by its rate, or in a sum of squared errors."""
    if isinstance(job.rule, ClosedFormRule):
        return job.rule.least_squares
    if isinstance(job.rule, CreditRule) or job.keep == "best":  # the pocket counts every wrong row alike
        return False
    return job.network.supervised and "rate" in job.rule.settings()


SUPERVISED = Need("a rule that learns from its errors", lambda job: job.network.supervised, fixed=True)
TRAINED_OUTPUT = Need("a rule that trains every layer", lambda job: not isinstance(job.rule, CreditRule), fixed=True)
DETERMINED = Need(
    "units that do not fire at random", lambda job: not getattr(job.rule, "stochastic", False), fixed=True
)
NEEDS = {
    "biases": [BIAS],
    "threshold": [BIAS],
    "reduce": [Need("a batch of more than one row", lambda job: job.batch != 1)],
    "loss": [Need("a rule that goes down the gradient of a loss", lambda job: job.reads & {"error", "delta"}, True)],
    "activation": [DETERMINED],
    "coding": [
        DETERMINED,
        Need(
            "classes or threshold units",
            lambda job: job.classes or _has_thresholds(job) or (job.bias == "midway" and not _is_linear(job)),
        ),
    ],
    "tie": [
        Need("threshold units, or two classes", lambda job: _has_thresholds(job) or job.classes == 2),
        Need("a dead_zone of 0", lambda job: not job.dead_zone),
    ],
    "dead_zone": [DETERMINED, Need("threshold units (activation=step or sign)", _has_thresholds)],
    "optimizer": [SUPERVISED],
    "l1": [TRAINED_OUTPUT],
    "l2": [TRAINED_OUTPUT],
    "bounds": [TRAINED_OUTPUT],
    "shift": [SUPERVISED],
    "image": [SUPERVISED, Need("a shift", lambda job: job.shift)],
    "keep": [TARGETS],
    "flip": [SUPERVISED, Need("inputs with two values", lambda job: find_levels(job.all.X) is not None)],
    "class_weight": [
        Need("a rule such as perceptron, delta or backprop, and keep=last", _weighs_rows, fixed=True),
        CLASSES,
    ],
}


def _by_hand(job: Job) -> bool:
    """Whether the user gave a rate or weights, as a textbook's exercise does."""
    listed_rates = not isinstance(job.given.get("schedule", ""), str)
    return job.rate_given or listed_rates or bool(job.given.keys() & {"weights", "biases", "threshold"})


def _off_scale(job: Job) -> bool:
    """Whether an input or a regression target is far from unit size, or far from zero."""
    X, y = job.raw
    if job.task == "autoencode" and job.given.keys() & {"output", "loss"}:
        return False  # the inputs must stay within the reach of that output
    if job.piece and job.rows < FEW_ROWS:
        return bool(np.abs(X).max() > 2 * scaling.LARGE or (_regresses(job) and np.abs(y).max() > 2 * scaling.LARGE))
    return scaling.off_scale(X) or (_regresses(job) and scaling.off_scale(y.reshape(len(y), -1)))


def _regresses(job: Job) -> bool:
    return job.task == "regress" and job.teacher and _is_linear(job)


def _task(job: Job) -> str | None:
    """as the targets suggest; threshold units classify any lone column"""
    if not job.teacher:
        return None
    name = "output" if "output" in job.network.settings else "activation"
    chosen = job.given.get(name) or job.rule.defaults.get(name)
    stepped = chosen is not None and output_of(job).threshold
    return "classify" if stepped and np.size(job.all.y) == len(job.all.X) else job.suggested_task


def _coding(job: Job) -> str:
    """that of the output function, or of targets in columns"""
    output = output_of(job)
    if job.data and job.data.levels is not None and (output.threshold or output.name == "linear"):
        return "bipolar" if job.data.levels[0] < 0 else "binary"
    negative = output.threshold and job.teacher and job.task == "regress" and np.min(job.all.y) < 0
    return "bipolar" if output.range[0] < 0 or negative else "binary"


def count_outputs(job: Job) -> int:
    """The output units that the targets or the given weights call for. Two classes usually share one."""
    if not job.classes:
        return np.size(job.all.y) // len(job.all.X) if job.teacher else len(job.weights[-1]) if job.weights else 0
    two = (job.weights and len(job.weights[-1]) == 2) or (job.all.levels is not None and not job.weights)
    given = two and not isinstance(job.rule, CreditRule)
    return job.classes if job.classes > 2 or given or isinstance(output_of(job), Softmax) else 1


class Layered(Transformer, Stepwise):
    defaults = Stepwise.defaults | {
        "task": _task,
        "coding": _coding,
        "momentum": described("0, or 0.9 for Adam", lambda job: 0.9 if job.optimizer == "adam" else None),
        "bias": described(
            "true with a teacher, false without",
            lambda job: job.teacher or job.network.supervised or bool(job.given.keys() & {"biases", "threshold"}),
        ),
    }
    facts = {
        "boost": lambda job: (job.batch_rows if job.reduce == "sum" else 1) / (1 - job.momentum),
        "by_hand": _by_hand,
        "off_scale": _off_scale,
    }

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """scikit-learn takes a listed class_weight as a promise to honour it."""
        params = super().get_params(deep)
        honoured = self._chosen and self._given["rule"] is not None and _weighs_rows(self.job())
        if not honoured and "class_weight" not in self._given:
            del params["class_weight"]
        return params

    def _fit_scaling(self, job: Job, X: np.ndarray) -> Scaling:
        """A derived scaling does not centre if no bias could undo that, or if images are to be shifted."""
        if job.scale == "standard" and "scale" not in job.given:
            if job.piece and job.rows < FEW_ROWS:
                return scaling.fit_uncentred(X, least=1)
            if job.bias is not True or job.shift:
                return scaling.fit_uncentred(X, together=bool(job.shift))
        return super()._fit_scaling(job, X)

    def _fit_target_scaling(self, job: Job) -> Scaling:
        if job.scale != "standard" or not _regresses(job):
            return {}
        targets = self._numbers(job.raw[1]).astype(float)
        found = self._fit_scaling(job, targets)
        constant = (np.ptp(targets, axis=0) == 0) & (found["offset"] != 0)
        return found | {"divisor": np.where(constant, np.abs(found["offset"]), found["divisor"])}

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **weighted: Any) -> Self:
        """Add one pass over these rows. `classes` names every label, if the first rows do not show them all."""
        first = not self.__sklearn_is_fitted__()
        super().partial_fit(X, y, classes, **weighted)
        if weighted.get("sample_weight") is not None:  # the first rows could not be learned again without their weights
            self.state_.pop("first_inputs", None)
            self.state_.pop("first_targets", None)
            return self
        derived = "scale" not in self.given() and callable(self.rule_.defaults.get("scale"))
        if y is not None and derived and (len(X) < FEW_ROWS if first else "first_inputs" in self.state_):
            self._gather_first_rows(self._admit(X, scale=False), self.as_labels(inputs.as_targets(y, len(X))))
        return self

    def _gather_first_rows(self, X: np.ndarray, y: np.ndarray) -> None:
        """Keep the rows until there are enough to derive a scaling from. If they need one, start again with it."""
        classes = getattr(self, "classes_", None)
        y = y.reshape(-1, *self.target_shape_ or ()).astype(float) if classes is None else self._indices(y)
        X = np.concatenate([self.state_.pop("first_inputs", X[:0]), X])
        y = np.concatenate([self.state_.pop("first_targets", y[:0]), y])
        if len(X) < FEW_ROWS:
            self.state_.update(first_inputs=X, first_targets=y)
            return
        X = inputs.describing(X, names=list(getattr(self, "feature_names_in_", ())))
        y = inputs.describing(y, task=self._using.task, separate=True) if classes is None else classes[y]
        if classes is not None and hasattr(self, "target_levels_"):
            y = self.target_levels_[np.eye(len(classes), dtype=int)[y]]
        if self.job(X, y, classes=classes).scale == "standard":
            self._start(X, y, None, classes, piece=True).finish()

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        """The units in each layer."""
        raise NotImplementedError

    def _create(self, job: Job) -> None:
        weights, biases = self._starting(job, keys_for(job.random_state, STARTING))
        self.weights_ = [layer[..., 0].astype(job.X.dtype) for layer in weights]
        self.biases_ = [layer[..., 0].astype(job.X.dtype) for layer in biases]

    def _starting(self, job: Job, keys: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The starting weights and biases, with a lane for each key on their last axis."""
        return starting_layers(job, [job.inputs, *self._sizes(job, count_outputs(job))], keys)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        """The hidden layers may be pruned, but the depth and the output units must stay."""
        depth = len(getattr(self._using, "hidden", ())) + 1
        hidden = [len(biases) for biases in self.biases_[:-1]] + [1] * depth
        outputs = len(self.biases_[-1])
        if hasattr(self, "classes_") and (len(self.classes_) > 2 or outputs > 2):
            outputs = len(self.classes_)
        elif not hasattr(self, "classes_") and self.target_shape_ is not None:
            outputs = int(np.prod(self.target_shape_))
        units = [max(1, count) for count in [*hidden[: depth - 1], outputs]]
        return list(zip(units, [self.n_features_in_, *units])), [(count,) for count in units]

    def activations(self) -> tuple[Activation, ...]:
        """The function of each layer, with `coding`, `tie` and `dead_zone` applied to threshold units."""
        using, depth = self._using, len(self.weights_)
        chosen = [*(using.activation * depth)[: depth - 1], output_of(using)]
        for index, function in enumerate(chosen):
            if isinstance(function, Step):
                coded = function.name == "step" or index == depth - 1
                low = low_state(using.coding) if coded else function.low
                chosen[index] = function.but(
                    **{"low": low, "tie": using.tie, "dead_zone": using.dead_zone} | function.changed()
                )
        return tuple(chosen)

    def clamps_outputs(self) -> bool:
        """Whether a rule that reads no target is given the target in place of the output y."""
        return self.target_shape_ is not None and not analyse(self.rule_).supervised

    def _middle(self) -> float:
        """Halfway between the low and the high output."""
        return (low_state(self._using.coding) + 1) / 2

    def _targets(self, y: Any, rows: int) -> np.ndarray:
        """The desired output of each unit for each row. Numbers must be in the network's own units."""
        real, units = self.weights_[0].dtype, len(self.biases_[-1])
        if y is None:
            return np.zeros((rows, units), real)
        if not hasattr(self, "classes_"):
            return np.ascontiguousarray(self._numbers(y, units), real)
        index = self._indices(y)
        require_memory(rows * units * 9, "The targets", "Use fewer rows or classes.")
        on = index[:, None] == (np.arange(units) if units > 1 else 1)
        return np.where(on, real.type(1), real.type(low_state(self._using.coding)))

    def _engine(self, job: Job) -> Engine:
        return buffers.engine(self, job, self._packed())

    def _lanes(self, job: Job) -> Lanes | None:
        return lanes_of(self, job)

    def _pass(self, X: np.ndarray, y: Any = None, layer: int = -1, whole: bool = True) -> tuple[Any, ...]:
        """Each row's class, the outputs and the net inputs of one layer if the `whole` is wanted, and the tallies."""
        D = self._targets(y, 0 if y is None else len(X))
        *found, tallies = buffers.run_forward(self, X, D, self._packed(), layer, whole)
        return *found, tallies[:, 0]

    def _decided(self, outputs: np.ndarray) -> np.ndarray:
        """Threshold units have decided already, or left it open in their dead zone."""
        return outputs if self.activations()[-1].threshold else super()._decided(outputs)

    def _plain_answers(self, X: Any) -> np.ndarray:
        X = self._admit(X, check=getattr(self, "network_settings_", {}).get("scale") != "none")  # else the pass does
        answers, outputs, _, _ = self._pass(X, whole=not hasattr(self, "classes_"))
        if hasattr(self, "classes_"):
            return self.classes_.take(answers, mode="clip")
        return self._shaped(scaling.unscaled(outputs, self.target_scaling_))

    def outputs(self, X: Any, layer: int = -1) -> np.ndarray:
        """The outputs of a layer's units, counting layers from 0."""
        return self._pass(self._admit(X), layer=layer)[1]

    def net_inputs(self, X: Any, layer: int = -1) -> np.ndarray:
        """The net inputs of a layer's units."""
        return self._pass(self._admit(X), layer=layer)[2]

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean loss over the rows, in the data's units and without penalties.

        Without targets it is the loss of rebuilding x from the outputs.
        """
        X = self._admit(X)
        if y is None and self._using.task != "autoencode":
            if self.target_shape_ is not None or len(self.weights_) > 1:
                raise DataError("A loss compares outputs with targets. Give y.")
            w, outputs = self.weights_[0], self._pass(X)[1]
            with np.errstate(all="ignore"):  # ½‖x − y·w‖², multiplied out so that nothing of the size of X is made
                crossed = np.sum((outputs @ (w @ w.T) - 2 * X @ w.T) * outputs, dtype=float)
            return float((np.einsum("ij,ij->i", X, X).sum(dtype=float) + crossed) / (2 * len(X)))
        if self._using.task == "autoencode":
            y = self._admit(y) if np.shape(y) == X.shape else X
        else:
            y = self.as_labels(inputs.as_targets(y, len(X)))
        if hasattr(self, "classes_"):
            inputs.require_labels(y)
            self._indices(y, "No loss can be measured for it.")
        elif self._using.task != "autoencode":
            y = scaling.scaled_targets(self._numbers(y, len(self.biases_[-1])), self.target_scaling_)
        return float(self._pass(X, y, whole=False)[3][0] / len(X))

    def boundary_level(self) -> float | None:
        """The net input at which a lone output unit changes class, if there is just one."""
        function, middle = self.activations()[-1], self._middle()
        if function.threshold or not function.rising:
            return 0.0 if function.threshold else None
        low, high = -1e3, 1e3
        for _ in range(80):
            low, high = (
                ((low + high) / 2, high) if function.value((low + high) / 2) <= middle else (low, (low + high) / 2)
            )
        return round(high, 12) + 0.0

    def class_scores(self, X: Any) -> np.ndarray:
        _, outputs, nets, _ = self._pass(self._admit(X))
        function = self.activations()[-1]
        if nets.shape[1] > 1:
            return nets if function.rising else outputs
        level = self.boundary_level()
        lead = outputs - self._middle() if level is None else nets - level - getattr(function, "dead_zone", 0)
        return np.hstack([-lead, lead])[:, : len(self.classes_)] / 2

    def _gives_probabilities(self) -> bool:
        job = self._using if self.__sklearn_is_fitted__() else self.job()
        return classifies(self) and output_of(job).name in ("sigmoid", "softmax")

    @offered_if(_gives_probabilities, "a classifier with a sigmoid or softmax output")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class."""
        outputs = self.outputs(X).astype(float)
        outputs = np.hstack([1 - outputs, outputs])[:, : len(self.classes_)] if outputs.shape[1] == 1 else outputs
        return outputs / outputs.sum(axis=1, keepdims=True)

    def _snapshot(self, run: EpochRun) -> Any:
        return records.snapshot(run)

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        return records.describe(self, run, rows, before)

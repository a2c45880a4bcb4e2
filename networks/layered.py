"""What the single-layer and the multilayer network share: layers of units, trained by a synaptic rule."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from learnrules.rules import CreditRule, described, optimizers
from learnrules.rules.errors import DataError, SettingError

from . import inputs
from .activations import Activation, Softmax, Step
from .base import classifies, need_shape, offered_if
from .jit import Kernel, frozen
from .job import Job
from .limits import require_memory
from .loops import backward, forward
from .loops.arithmetic import ROUNDING, aligned, keys_for
from .loops.binding import bind
from .loops.epochs import epoch_loop
from .settings import STEPWISE
from .starts import first_weights, random_weights
from .stepwise import STARTING, Engine, EpochRun, Stepwise, measures, split
from .threads import in_pieces

SHARED = f"""{STEPWISE} biases batch reduce activation loss bias threshold coding tie dead_zone optimizer momentum
l1 l2 noise shift image keep"""


def output_of(using: Any) -> Activation:
    return getattr(using, "output", None) or using.activation[-1]


def _task(job: Job) -> str | None:
    """as the targets suggest; threshold units classify any lone column"""
    if not job.teacher:
        return None
    name = "output" if "output" in job.network.settings else "activation"
    chosen = job.given.get(name) or job.rule.defaults.get(name)
    stepped = chosen is not None and output_of(job).threshold
    return "classify" if stepped and job.y.size == job.rows else inputs.infer_task(job.y)


def _coding(job: Job) -> str:
    """that of the output function"""
    output = output_of(job)
    negative = output.threshold and job.teacher and job.task == "regress" and job.y.min() < 0
    return "bipolar" if output.range[0] < 0 or negative else "binary"


@functools.cache
def _trainer(shape: forward.Shape, method: backward.Method, real: Any, measures: bool, *how: bool) -> Kernel:
    assess = forward.assessment(shape) if measures else None
    loop = epoch_loop(backward.learning_step(shape, method), assess, shape.lanes, *how)
    return Kernel(loop, real, portable=shape.size == "small")


@functools.cache
def predictor(shape: forward.Shape, real: Any) -> Kernel:
    return Kernel(forward.prediction(shape), real, portable=shape.size == "small")


class Layered(Stepwise):
    defaults = Stepwise.defaults | {
        "task": _task,
        "coding": _coding,
        "momentum": described("0, or 0.9 for Adam", lambda job: 0.9 if job.optimizer == "adam" else None),
        "bias": described(
            "true with a teacher, false without",
            lambda job: job.teacher or job.network.supervised or bool(job.given.keys() & {"biases", "threshold"}),
        ),
    }
    facts = {"boost": lambda job: (job.batch_rows if job.reduce == "sum" else 1) / (1 - job.momentum)}

    def _sizes(self, job: Job, outputs: int) -> list[int]:
        """The units in each layer."""
        raise NotImplementedError

    def _outputs(self, job: Job) -> int:
        """Two classes share one unit, unless softmax or the given weights ask for two."""
        if not job.classes:
            return job.y.size // job.rows if job.teacher else len(job.weights[-1]) if job.weights else 0
        given = job.weights and len(job.weights[-1]) == 2 and not isinstance(job.rule, CreditRule)
        return job.classes if job.classes > 2 or given or isinstance(output_of(job), Softmax) else 1

    def _create(self, job: Job) -> None:
        weights, biases = self._starting(job, keys_for(job.random_state, STARTING))
        self.weights_ = [layer[..., 0].astype(job.X.dtype) for layer in weights]
        self.biases_ = [layer[..., 0].astype(job.X.dtype) for layer in biases]

    def _starting(self, job: Job, keys: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The starting weights and biases, with a lane for each key on their last axis."""
        sizes = [job.inputs, *self._sizes(job, self._outputs(job))]
        count = sum(units * fan_in for fan_in, units in zip(sizes, sizes[1:]))
        require_memory(64 * count * len(keys), f"A {'-'.join(map(str, sizes))} network", "Use fewer units.")
        fixed = job.rule.readout(sizes[-2]) if isinstance(job.rule, CreditRule) else (None, None)
        if job.biases and (job.bias is False or job.threshold is not None):
            raise SettingError("biases cannot be given together with bias=false or with a threshold.")
        for name, given in (("weights", job.weights), ("biases", job.biases)):
            if given and len(given) not in (len(sizes) - 1, len(sizes) - 1 - (fixed[0] is not None)):
                raise SettingError(f"{name} are given for {len(given)} layer(s), but the network has {len(sizes) - 1}.")
        weights, biases = [], []
        for index, (fan_in, units) in enumerate(zip(sizes, sizes[1:])):
            w, b = fixed if index == len(sizes) - 2 else (None, None)
            w = job.weights[index] if index < len(job.weights or ()) else w
            b = job.biases[index] if index < len(job.biases or ()) else b
            if b is None and job.threshold is not None:
                b = np.array([0.0 - job.threshold])
            if b is None:
                drawn = job.init if job.init in ("uniform", "normal") and job.bias is True and w is None else "zeros"
                biases.append(random_weights(drawn, units, 1, keys + np.uint64(index + 1))[:, 0])
            else:
                b = need_shape(
                    f"Layer {index + 1} of biases", b.repeat(units) if b.size == 1 else b, (units,), "one for each unit"
                )
                biases.append(b[:, None].repeat(len(keys), 1))
            if w is None:
                weights.append(first_weights(job, units, fan_in, keys, index))
            else:
                w = need_shape(
                    f"Layer {index + 1} of weights",
                    w,
                    (units, fan_in),
                    "a row for each unit, and a column for each of its inputs",
                )
                weights.append(w[..., None].repeat(len(keys), 2))
        return weights, biases

    def activations(self) -> tuple[Activation, ...]:
        """The function of each layer, with `coding`, `tie` and `dead_zone` applied to threshold units."""
        using, depth = self._using, len(self.weights_)
        chosen = [*(using.activation * depth)[: depth - 1], output_of(using)]
        for index, function in enumerate(chosen):
            if isinstance(function, Step):
                coded = function.name == "step" or index == depth - 1
                low = self._levels()[0] if coded else function.low
                chosen[index] = dataclasses.replace(
                    function, **{"low": low, "tie": using.tie, "dead_zone": using.dead_zone} | function.changed()
                )
        return tuple(chosen)

    def _levels(self) -> tuple[float, float]:
        return (0.0 if self._using.coding == "binary" else -1.0), 1.0

    def _targets(self, y: Any, rows: int, strict: bool = True) -> np.ndarray:
        """The desired output of each unit for each row."""
        real, units = self.weights_[0].dtype, len(self.biases_[-1])
        if y is None:
            return np.zeros((1 if not strict else rows, units), real)
        if not hasattr(self, "classes_"):
            return np.ascontiguousarray(self._numbers(y, units), real)
        index, (low, high) = (self._indices(y) if strict else inputs.class_indices(self.classes_, y), self._levels())
        require_memory(rows * units * 9, "The targets", "Use fewer rows or classes.")
        on = index[:, None] == (np.arange(units) if units > 1 else 1)
        return np.where(on, real.type(high), real.type(low))

    def _check(self, job: Job, D: np.ndarray, reads: frozenset[str]) -> None:
        *hidden, output = self.activations()
        if any(isinstance(function, Softmax) for function in hidden):
            raise SettingError("softmax serves the output layer only. Give it as output=softmax.")
        if job.loss.outputs and output.name not in job.loss.outputs:
            raise SettingError(
                f"The loss {job.loss.name} needs probabilities, from a {' or '.join(job.loss.outputs)} output, not from {output.name}."
            )
        if job.epochs and reads & {"slope", "delta"} and (flat := [f.name for f in (*hidden, output) if f.threshold]):
            raise SettingError(
                f"{job.title} learns by the slope, and {flat[0]} units have none. Use sigmoid or tanh, or epochs=0 to run the given weights."
            )
        if job.order == "misclassified" and (job.batch_rows > 1 or not (job.classes or output.threshold)):
            raise SettingError(
                "order=misclassified takes one wrongly classified row at a time. It needs classes and batch=1."
            )
        if (
            isinstance(output, Softmax)
            and job.teacher
            and (D.shape[1] < 2 or not np.allclose(D.sum(axis=1), 1, atol=1e-3))
        ):
            raise DataError(
                "softmax outputs add up to 1, so each row of targets must too. Use a sigmoid or a linear output."
            )
        if job.teacher and not job.classes and output.threshold and self.supervised and np.any(D % 1):
            raise DataError(
                f"{output.name} units give two values, so they cannot fit a continuous target. Try the delta rule."
            )
        low, high = (output.low, 1.0) if isinstance(output, Step) else output.range
        if (
            job.teacher
            and self.supervised
            and (math.isfinite(low) or math.isfinite(high))
            and (D.min() < low or D.max() > high)
        ):
            cure = "Use coding=binary." if job.classes else "Use a linear output, or rescale the targets."
            raise DataError(
                f"The targets run from {D.min():g} to {D.max():g}, but a {output.name} output only from {low:g} to {high:g}. {cure}"
            )

    def _shape(self, batch: int, lanes: int = 1, learning: bool = False) -> forward.Shape:
        functions, using, first = self.activations(), self._using, self.weights_[0]
        small = self.n_parameters_ <= 128 and (len(functions) > 1 or first.shape[1] < 16)
        large = batch * max(layer.size for layer in self.weights_) >= 2**23 and learning
        size = "small" if small else "online" if batch == 1 else "blas" if large else "tiled"
        exact = first.dtype == float and (any(f.threshold for f in functions) or (small and len(functions) == 1))
        exclusive = hasattr(self, "classes_") and len(self.biases_[-1]) > 1
        drops, distorts = bool(getattr(using, "dropout", 0)), bool(using.noise or using.shift)
        return forward.Shape(
            functions, using.loss, size, exact, exclusive, len(self.biases_[-1]) == 1, lanes, learning and drops, learning and distorts
        )

    def _stack(self, parameters: np.ndarray, block: int, lanes: int = 1, state: dict | None = None) -> forward.Stack:
        """The buffers of a loop around these parameters. With the training `state`, also those for learning."""
        using, real, depth = self._using, parameters.dtype.type, len(self.weights_)
        shapes = [(len(w), w.shape[1] * lanes) for w in self.weights_] + [(len(b) * lanes,) for b in self.biases_]
        pull = parameters if state is None else aligned(parameters.shape, real)
        values, changes = split(parameters, shapes), split(pull, shapes)
        layers, below = [], aligned((block, shapes[0][1]), real)
        for index in range(depth):
            w, b, dw, db = *values[index::depth], *changes[index::depth]
            work = aligned((6, block, len(b)), real)
            layers.append(forward.Layer(w, b, dw, db, np.empty_like(w), below, *work))
            below = layers[-1].y
        middle = real(sum(self._levels()) / 2)
        cut = np.nextafter(real(middle * (1 - ROUNDING)), real(-1)) if using.tie == "high" else middle * (1 + ROUNDING)
        weights = sum(w.size for w in self.weights_)
        numbers = [getattr(using, name, 0) for name in ("momentum", "l1", "l2", "dropout", "noise", "memory")]
        tuning = forward.Tuning(
            middle,
            real(cut),
            *map(real, numbers),
            using.shift,
            self._image_width() if using.shift else 1,
            weights,
            len(parameters) // lanes if using.bias is True else weights,
            using.reduce == "sum",
        )
        state, widest = {} if state is None else state, 1 + max(map(max, shapes))
        remembers = pull is not parameters and (using.momentum or using.optimizer == "adam")
        memories = np.zeros((2, len(pull)), real)
        memories = state.setdefault("memories", memories) if remembers else memories
        means = state.setdefault("means", np.zeros((5, widest), real))
        return forward.Stack(tuple(layers), np.zeros(block, np.int64), parameters, pull, memories, means, tuning)

    def _image_width(self) -> int:
        size = self.n_features_in_
        shape = self._using.image or (math.isqrt(size),) * 2
        if math.prod(shape) != size:
            raise SettingError(
                f"shift moves images, but {size} inputs are not {'x'.join(map(str, shape))} pixels. Give their shape as image=ROWSxCOLUMNS."
            )
        return shape[-1]

    def _engine(self, job: Job, parameters: np.ndarray | None = None, lanes: int = 1) -> Engine:
        D, binding, real = self._targets(job.y, job.rows), bind(self.rule_), job.X.dtype.type
        facts, batch = binding.analysis, job.batch_rows
        self._check(job, D, facts.reads)
        shape = self._shape(batch, lanes, learning=True)
        block = min(batch, max(256, 2**18 // (lanes * max(max(w.shape) for w in self.weights_))))
        optimizer = (
            optimizers.adam
            if job.optimizer == "adam"
            else optimizers.with_momentum
            if job.momentum
            else optimizers.plain
        )
        penalised, route = bool(job.l1 or job.l2), "gathered"
        if optimizer is optimizers.plain and not penalised and (shape.size != "small" or len(self.weights_) == 1):
            direct = facts.proportional and batch == block and not shape.exact
            route = "online" if batch == 1 else "direct" if direct else route
        method = backward.Method(
            binding, optimizer, job.teacher and not facts.supervised, penalised, job.bias is True, route
        )
        kernel = _trainer(shape, method, real, measures(job), job.order == "misclassified", job.keep == "best")
        net = self._stack(
            self._packed() if parameters is None else parameters, block, lanes, self.state_ if lanes == 1 else {}
        )
        threshold = shape.activations[-1].threshold
        watched = ("loss", "sse") * job.teacher + ("errors", "accuracy") * (
            job.teacher and bool(job.classes or threshold)
        )
        limit = self._loss_limit(job, D) if facts.supervised else math.inf
        cost = 3.0 * batch * len(net.parameters) + 60 * batch * lanes * sum(map(len, self.biases_[:-1]))
        return Engine(
            kernel,
            binding.values(self.rule_, real),
            net,
            D,
            cost,
            (*watched, "updates", "length"),
            limit,
            not threshold,
            shape.size == "blas",
        )

    def _loss_limit(self, job: Job, D: np.ndarray) -> float:
        """Far more than the starting weights could lose on the first rows, or a silent network on any."""
        reach = float(np.abs(job.X[:256]).max()) * math.sqrt(job.inputs)
        for w, b in zip(self.weights_, self.biases_):
            reach = float(np.abs(w).sum(dtype=float)) * max(reach, 1) + float(np.abs(b).sum())
        reach = 0 if self.result_.epochs == 0 and not job.weights and job.init == "zeros" else reach
        return min(1e300, 1e4 * D.shape[1] * (1 + max(reach, float(D.max()), -float(D.min()))) ** 2)

    def _pass(self, X: np.ndarray, y: Any = None, layer: int = -1) -> tuple[np.ndarray, ...]:
        """Each row's class, the outputs and the net inputs of one layer, and the tallies."""
        shape, rows, parameters = self._shape(2), len(X), self._packed()
        kernel, D = predictor(shape, X.dtype.type), self._targets(y, rows, strict=False)
        D = frozen(np.broadcast_to(D, (rows, D.shape[1])).copy() if y is None else D)
        into = np.empty(rows, np.int64), *np.empty((2, rows, len(self.biases_[layer])), X.dtype)
        seconds = rows * (5e-5 + 1e-5 * len(parameters))

        def run(part: slice) -> np.ndarray:
            order, tally = np.arange(part.start, part.stop, dtype=np.int32)[None], np.zeros((4, 1))
            net = self._stack(parameters, min(rows, 32))
            kernel(seconds, net, frozen(X), D, order, tally, layer % len(self.weights_), into)
            return tally[:, 0]

        return *into, sum(in_pieces(run, rows, len(parameters) + 100))

    def _predict(self, X: np.ndarray) -> np.ndarray:
        answers, outputs, _, _ = self._pass(X)
        if hasattr(self, "classes_"):
            return self.classes_[np.minimum(answers, len(self.classes_) - 1)]
        return self._shaped(outputs)

    def outputs(self, X: Any, layer: int = -1) -> np.ndarray:
        """The outputs of a layer's units, counting layers from 0."""
        return self._pass(self._admit(X), layer=layer)[1]

    def net_inputs(self, X: Any, layer: int = -1) -> np.ndarray:
        """The net inputs of a layer's units."""
        return self._pass(self._admit(X), layer=layer)[2]

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean loss over the rows, without penalties. Without targets: of rebuilding x from the outputs."""
        X = self._admit(X)
        if y is None and self._using.task != "autoencode":
            if self.target_shape_ is not None or len(self.weights_) > 1:
                raise DataError("A loss compares outputs with targets. Give y.")
            w, outputs = self.weights_[0], self._pass(X)[1]
            with np.errstate(all="ignore"):  # ½‖x − y·w‖², multiplied out so that nothing of the size of X is made
                crossed = np.sum((outputs @ (w @ w.T) - 2 * X @ w.T) * outputs, dtype=float)
            return float((np.einsum("ij,ij->i", X, X).sum(dtype=float) + crossed) / (2 * len(X)))
        y = X if self._using.task == "autoencode" else inputs.as_targets(y, len(X))
        return float(self._pass(X, y)[3][0] / len(X))

    def boundary_level(self) -> float | None:
        """The net input at which a lone output unit changes class, if there is just one."""
        function, middle = self.activations()[-1], sum(self._levels()) / 2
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
        lead = outputs - sum(self._levels()) / 2 if not function.threshold else nets - getattr(function, "dead_zone", 0)
        return np.hstack([-lead, lead])[:, : len(self.classes_)]

    def _gives_probabilities(self) -> bool:
        job = self._using if self.__sklearn_is_fitted__() else Job(self)
        return classifies(self) and output_of(job).name in ("sigmoid", "softmax")

    @offered_if(_gives_probabilities, "a classifier with a sigmoid or softmax output")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each class."""
        outputs = self.outputs(X).astype(float)
        outputs = np.hstack([1 - outputs, outputs])[:, : len(self.classes_)] if outputs.shape[1] == 1 else outputs
        return outputs / outputs.sum(axis=1, keepdims=True)

    def _snapshot(self, run: EpochRun) -> Any:
        return run.engine.net.parameters.copy(), run.engine.net.means.copy()

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        net, job, depth = run.engine.net, run.job, len(self.weights_)
        count = (len(rows) - 1) % len(net.answer) + 1  # a very large batch leaves only its last rows in hand

        def seen(table: np.ndarray) -> np.ndarray:
            return table[0].copy() if job.batch_rows == 1 else table[:count].copy()

        layers = [
            {name: seen(getattr(layer, name)) for name in ("x", "net", "y", "d", "error", "slope")}
            | {"delta": seen(layer.error * layer.slope)}
            for layer in net.layers
        ]
        shapes = [part.shape for part in [*self.weights_, *self.biases_]]
        old, change = split(before[0], shapes), split(net.parameters - before[0], shapes)
        share = 1 if job.reduce == "sum" else 1 / len(rows)
        means = {
            "x_mean": net.means[backward.X_MEAN, : job.inputs].copy(),
            "y_mean": net.means[backward.Y_MEAN, : shapes[-1][0]].copy(),
        }
        entries = layers[-1] | {
            "x": layers[0]["x"],
            "layers": layers,
            "change": change[:depth],
            "bias_change": change[depth:],
        }
        entries |= {
            "old_weights": old[:depth],
            "old_biases": old[depth:],
            **means,
            "y2_mean": before[1][backward.Y2_MEAN, : shapes[-1][0]],
        }
        if bind(self.rule_).analysis.reads & {"slope", "delta"}:
            pulls = [(np.atleast_2d(layer["delta"]), np.atleast_2d(layer["x"])) for layer in layers]
            entries["gradients"] = [0.0 - share * delta.T @ x for delta, x in pulls]
            entries["bias_gradients"] = [0.0 - share * delta.sum(axis=0) for delta, _ in pulls]
        return entries

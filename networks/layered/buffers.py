"""Fits a layered network to its loops: checks its settings, chooses what to compile, and lays out the buffers."""

import functools
import math
from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.stepwise import carried, split
from learnrules.networks.engine.arithmetic import ROUNDING, aligned
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.epoch_run import Engine, measures
from learnrules.networks.engine.epochs import epoch_loop
from learnrules.networks.engine.jit import Kernel
from learnrules.rules import optimizers
from learnrules.rules.errors import DataError, SettingError

from . import backward, forward
from .activations import Activation, Softmax, Step


@functools.cache
def _trainer(shape: forward.Shape, method: backward.Method, real: Any, measures: bool, *how: bool) -> Kernel:
    assess = forward.assessment(shape) if measures else None
    loop = epoch_loop(backward.learning_step(shape, method), assess, shape.lanes, *how)
    return Kernel(loop, real, portable=shape.size == "small")


@functools.cache
def predictor(shape: forward.Shape, real: Any) -> Kernel:
    return Kernel(forward.prediction(shape), real, portable=shape.size == "small")


def _check_settings(job: Job, functions: tuple[Activation, ...], reads: frozenset[str]) -> None:
    *hidden, output = functions
    if any(isinstance(function, Softmax) for function in hidden):
        raise SettingError("softmax serves the output layer only. Give it as output=softmax.")
    if job.loss.outputs and output.name not in job.loss.outputs:
        fitting = " or ".join(job.loss.outputs)
        raise SettingError(f"The loss {job.loss.name} needs probabilities, from {fitting} and not from {output.name}.")
    if job.epochs and reads & {"slope", "delta"} and (flat := [f.name for f in functions if f.threshold]):
        cure = "Use sigmoid or tanh, or epochs=0 to run the given weights."
        raise SettingError(f"{job.title} learns by the slope, and {flat[0]} units have none. {cure}")
    if job.order == "misclassified" and (job.batch_rows > 1 or not (job.classes or output.threshold)):
        raise SettingError("order=misclassified takes one wrong row at a time. It needs classes and batch=1.")


def _check_targets(job: Job, output: Activation, D: np.ndarray) -> None:
    if isinstance(output, Softmax) and not job.classes and (D.shape[1] < 2 or abs(D.sum(axis=1) - 1).max() > 1e-3):
        raise DataError("softmax outputs add up to 1, so each row of targets must too. Use a sigmoid or linear output.")
    if output.threshold and not job.classes and np.any(D % 1):
        raise DataError(f"{output.name} units give two values, so they cannot fit a continuous target. Try delta.")
    low, high = (output.low, 1.0) if isinstance(output, Step) else output.range
    if (math.isfinite(low) and D.min() < low) or (math.isfinite(high) and D.max() > high):
        reach = f"a {output.name} output only from {low:g} to {high:g}"
        cure = "Use coding=binary." if job.classes else "Use a linear output, or rescale the targets."
        raise DataError(f"The targets run from {D.min():g} to {D.max():g}, but {reach}. {cure}")


def _target_divisor(network: Any) -> np.ndarray | None:
    """What the target of each output was divided by, if the network learns scaled targets."""
    return network.target_scaling_["divisor"].astype(float) if network.target_scaling_ else None


def shape_of(network: Any, batch: int, lanes: int = 1, learning: bool = False) -> forward.Shape:
    functions, using, first = network.activations(), network._using, network.weights_[0]
    small = network.n_parameters_ <= 128 and (len(functions) > 1 or first.shape[1] < 16)
    large = learning and batch * max(layer.size for layer in network.weights_) >= 2**23
    return forward.Shape(
        activations=functions,
        loss=using.loss,
        size="small" if small else "online" if batch == 1 else "blas" if large else "tiled",
        exact=first.dtype == float and (any(f.threshold for f in functions) or (small and len(functions) == 1)),
        exclusive=hasattr(network, "classes_") and len(network.biases_[-1]) > 1,
        lone=len(network.biases_[-1]) == 1,
        lanes=lanes,
        drops=learning and bool(getattr(using, "dropout", 0)),
        distorts=learning and bool(using.noise or using.shift),
        rescales=_target_divisor(network) is not None,
    )


def _tuning(network: Any, real: Any, learning: bool) -> forward.Tuning:
    using, size, middle = network._using, network.n_features_in_, real(network._middle())
    image = using.image or (math.isqrt(size),) * 2
    if using.shift and math.prod(image) != size:
        raise SettingError(f"shift moves images, so give the shape of these {size} inputs as image=ROWSxCOLUMNS.")
    weights, biases = (sum(part.size for part in side) for side in (network.weights_, network.biases_))
    parts = [*network.weights_, *network.biases_]
    just_under = np.nextafter(real(middle * (1 - ROUNDING)), real(-1))
    return forward.Tuning(
        middle=middle,
        cut=just_under if using.tie == "high" else real(middle * (1 + ROUNDING)),
        **{name: real(getattr(using, name, 0)) for name in ("momentum", "l1", "l2", "dropout", "noise", "memory")},
        largest=real(math.inf if learning else sum(math.sqrt(np.vdot(part, part)) for part in parts)),
        shift=using.shift,
        width=image[-1],
        weights=weights,
        trained=weights + biases * (using.bias is True),
        summed=using.reduce == "sum",
    )


def stack(network: Any, parameters: np.ndarray, block: int, lanes: int = 1, state: dict | None = None) -> forward.Stack:
    """The buffers of a loop around these parameters. With the training `state`, also those for learning."""
    using, real, depth = network._using, parameters.dtype.type, len(network.weights_)
    shapes = [(len(w), w.shape[1] * lanes) for w in network.weights_] + [(len(b) * lanes,) for b in network.biases_]
    pull = parameters if state is None else aligned(parameters.shape, real)
    values, changes = split(parameters, shapes), split(pull, shapes)
    layers, below = [], aligned((block, values[0].shape[1]), real)
    for index in range(depth):
        (w, b), (dw, db) = values[index::depth], changes[index::depth]
        net, y, d, error, slope, push, kept = aligned((7, block, len(b)), real)
        power = np.zeros(block)
        layers.append(forward.Layer(w, b, dw, db, np.empty_like(w), below, net, y, d, error, slope, push, kept, power))
        below = layers[-1].y
    memories, means = np.zeros((2, len(pull)), real), np.zeros((5, 1 + max(map(max, shapes))), real)
    if state is not None:
        means = carried(state, "means", means)
        memories = carried(state, "memories", memories) if using.momentum or using.optimizer == "adam" else memories
    answers, tuning = np.zeros(block, np.int64), _tuning(network, real, learning=state is not None)
    divisor = _target_divisor(network)
    target_units = () if divisor is None else forward.TargetUnits(divisor, np.zeros((2, lanes)))
    return forward.Stack(tuple(layers), answers, parameters, pull, memories, means, tuning, (), (), target_units)


def _empty_notes(buffers: forward.Stack, reads: frozenset[str]) -> forward.Notes:
    """Notes of no rows, whose other axes have the sizes that this rule needs."""
    real = buffers.parameters.dtype
    width = buffers.means.shape[1] if reads & {"x_mean", "y_mean", "y2_mean"} else 0
    connections = buffers.layers[0].w.shape if "explained" in reads else (0, 0)
    return forward.Notes(
        np.empty((0, 3, width), real), np.empty((0, *connections), real), np.empty(0, real), np.empty(0)
    )


def _loss_limit(network: Any, job: Job, D: np.ndarray) -> float:
    """Far more than the starting weights could lose on the first rows, or a silent network on any."""
    reach = float(np.abs(job.X[:256]).max()) * math.sqrt(job.inputs)
    for w, b in zip(network.weights_, network.biases_):
        reach = float(np.abs(w).sum(dtype=float)) * max(reach, 1) + float(np.abs(b).sum())
    reach = min(1e140, 1 + max(reach, float(D.max()), -float(D.min())))
    limit = 1e4 * D.shape[1] * reach**2
    divisor = _target_divisor(network)
    if divisor is None:
        return limit
    unit = float(divisor.max())
    return limit * max(unit, unit * unit)  # a loss grows with the error, or with its square


def engine(network: Any, job: Job, parameters: np.ndarray, lanes: int = 1) -> Engine:
    D, binding, real = network._targets(job.y, job.rows), bind(network.rule_), job.X.dtype.type
    facts, batch, shape = binding.analysis, job.batch_rows, shape_of(network, job.batch_rows, lanes, learning=True)
    output, widest = shape.activations[-1], max(max(w.shape) for w in network.weights_)
    _check_settings(job, shape.activations, facts.reads)
    if job.teacher and facts.supervised:
        _check_targets(job, output, D)
    block = min(batch, max(256, 2**18 // (lanes * widest)))
    descent = optimizers.with_momentum if job.momentum else optimizers.plain
    optimizer, penalised, route = (
        optimizers.adam if job.optimizer == "adam" else descent,
        bool(job.l1 or job.l2),
        "gathered",
    )
    if optimizer is optimizers.plain and not penalised and (shape.size != "small" or len(network.weights_) == 1):
        direct = facts.proportional and batch == block and not shape.exact
        route = "online" if batch == 1 else "direct" if direct else route
    taught, counted = job.teacher and not facts.supervised, job.teacher and bool(job.classes or output.threshold)
    method = backward.Method(binding, optimizer, taught, penalised, job.bias is True, route)
    buffers = stack(network, parameters, block, lanes, network.state_ if lanes == 1 else {})
    buffers = buffers._replace(notes=_empty_notes(buffers, facts.reads))
    if measures(job):
        buffers = buffers._replace(spare=stack(network, parameters, min(block, 32), lanes).layers)
    return Engine(
        kernel=_trainer(shape, method, real, measures(job), job.order == "misclassified", job.keep == "best"),
        values=binding.values(network.rule_, real),
        net=buffers,
        inputs=job.X,
        targets=D,
        cost=3.0 * batch * len(parameters) + 60 * batch * lanes * sum(map(len, network.biases_[:-1])),
        watched=(*("loss", "sse") * job.teacher, *("errors", "accuracy") * counted, "updates", "length"),
        limit=_loss_limit(network, job, D) if facts.supervised else math.inf,
        smooth=not output.threshold,
        blas=shape.size == "blas",
    )

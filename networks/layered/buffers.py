"""Fits a layered network to its loops: checks its settings, chooses what to compile, and lays out the buffers."""

import functools
import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from learnrules.networks.core import scaling
from learnrules.networks.core.inputs import require_finite
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import need_levels
from learnrules.networks.core.stepwise import carried, split
from learnrules.networks.core.weighting import row_weights
from learnrules.networks.engine.arithmetic import ROUNDING, aligned
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.choice import CALL, CELL, FORMULA, PRODUCT, query_size
from learnrules.networks.engine.epoch_run import Engine, measures
from learnrules.networks.engine.epochs import Steps, epoch_loop
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.primitives import Layout
from learnrules.networks.engine.threads import in_pieces
from learnrules.rules import optimizers
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.python_numbers import one_at_a_time

from . import step, tallies
from .activations import Activation, Softmax, Step
from .skipping import skipping
from .stack import ABSENT, Descent, Layer, Method, Notes, Outputs, Shape, Signals, Stack, Tuning

Array = np.ndarray


@functools.cache
def _trainer(shape: Shape, method: Method, measures: bool, hunts: bool, pockets: bool) -> Kernel:
    put_by, catch_up = tallies.deferred(shape)
    assess = tallies.assessment(shape) if measures else None
    steps = Steps(
        step.learning_step(shape, method, put_by), assess, catch_up, None if hunts else skipping(shape, method)
    )
    return Kernel(epoch_loop(steps, shape.layout.lanes, hunts, pockets), shape.layout)


@functools.cache
def _predictor(shape: Shape) -> Kernel:
    return Kernel(tallies.prediction(shape), shape.layout)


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
    if "reward" in reads and not (job.task == "classify" or output.threshold):
        raise DataError(f"{job.title} is told whether its answer was right, so it needs classes. Try delta.")
    if getattr(job.rule, "stochastic", False) and (hidden or output.range != (0, 1) or output.threshold):
        raise SettingError(f"{job.title} has one layer of stochastic units, which need activation=sigmoid.")
    if job.flip and job.scale == "unit":
        raise SettingError("flip needs inputs with two values, and under scale=unit they have more.")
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


def shape_of(network: Any, batch: int, lanes: int = 1, learning: bool = False) -> Shape:
    functions, using, first = network.activations(), network._using, network.weights_[0]
    small = network.n_parameters_ <= 128 and (len(functions) > 1 or first.shape[1] < 16)
    large = learning and batch * max(layer.size for layer in network.weights_) >= 2**23
    size = "small" if small else "online" if batch == 1 else "blas" if large else "tiled"
    distorts = learning and bool(using.noise or using.shift or getattr(using, "flip", None))
    one_unit = len(functions) == len(first) == lanes == 1 and not distorts
    on_paper = small and len(functions) == 1 and not (learning and using.schedule == "linear")
    return Shape(
        activations=functions,
        loss=using.loss,
        layout=Layout(first.dtype.type, lanes, size, one_unit),
        exact=first.dtype == float and (on_paper or any(function.threshold for function in functions)),
        exclusive=hasattr(network, "classes_") and len(network.biases_[-1]) > 1,
        drops=learning and bool(getattr(using, "dropout", 0)),
        distorts=distorts,
        stochastic=learning and getattr(network.rule_, "stochastic", False),
        rescales=_target_divisor(network) is not None,
    )


def _tuning(network: Any, real: Any, learning: bool) -> Tuning:
    using, size, middle = network._using, network.n_features_in_, real(network._middle())
    image = using.image or (math.isqrt(size),) * 2
    if using.shift and math.prod(image) != size:
        raise SettingError(f"shift moves images, so give the shape of these {size} inputs as image=ROWSxCOLUMNS.")
    parts = [*network.weights_, *network.biases_]
    low, high = getattr(using, "bounds", None) or (0, 0)
    just_under = np.nextafter(real(middle * (1 - ROUNDING)), real(-1))
    return Tuning(
        middle=middle,
        cut=just_under if using.tie == "high" else real(middle * (1 + ROUNDING)),
        **{name: real(getattr(using, name, 0)) for name in ("momentum", "l1", "l2", "dropout", "noise", "memory")},
        flips=tuple(map(real, getattr(using, "flip", None) or (0, 0))),
        largest=real(math.inf if learning else sum(math.sqrt(np.vdot(part, part)) for part in parts)),
        low=real(low),
        high=real(high),
        shift=using.shift,
        width=image[-1],
        summed=using.reduce == "sum",
    )


def _places(wanted: bool, rows: int, columns: int, lanes: tuple[int, ...]) -> Array:
    """The number of each cell of a table, the same in every lane. It has no columns unless it is wanted."""
    numbers = np.arange(rows * columns * wanted).reshape(rows, columns * wanted)
    return numbers[..., None].repeat(lanes[0], axis=2) if lanes else numbers


def _signals(network: Any, shape: Shape, rows: int, lanes: tuple[int, ...]) -> tuple[Signals, ...]:
    real, found = shape.layout.real, []
    x = aligned((rows, network.n_features_in_, *lanes), real)
    for w in network.weights_:
        units, inputs = w.shape
        places = (
            _places(shape.drops or shape.stochastic, rows, units, lanes),
            _places(shape.distorts, rows, inputs, lanes),
        )
        found.append(Signals._make([x, *aligned((9, rows, units, *lanes), real), *places]))
        x = found[-1].y
    found[-1].slope.fill(getattr(shape.activations[-1], "steepness", 1.0))  # all that cross-entropy leaves of it
    return tuple(found)


def _stack(
    network: Any,
    shape: Shape,
    parameters: Array,
    block: int,
    pull: Array | None = None,
    spare: int = 0,
    kept: Array | None = None,
) -> Stack:
    """The buffers around these parameters, for so many rows at a time."""
    real, depth, lanes = shape.layout.real, len(network.weights_), parameters.shape[1:]
    sizes = [part.shape for part in [*network.weights_, *network.biases_]]
    values = split(parameters, sizes)
    changes = values if pull is None else split(pull, sizes)
    memories = values if kept is None else split(kept, sizes)
    parts = (values, changes, memories)
    outputs, divisor = len(network.biases_[-1]), _target_divisor(network)
    waiting = max(block, spare, 1024 // (outputs * shape.layout.lanes))
    return Stack(
        parameters=parameters,
        layers=tuple(Layer(*(array for part in parts for array in part[index::depth])) for index in range(depth)),
        signals=_signals(network, shape, block, lanes),
        waiting=Outputs(*aligned((4, waiting, outputs, *lanes), real), *np.zeros((2, waiting, *lanes), np.int64)),
        filled=np.zeros(1, np.int64),
        tuning=_tuning(network, real, learning=pull is not None),
        ones=np.ones(max(map(len, network.biases_)), real),
        divisor=np.empty(0) if divisor is None else divisor,
        own_tally=np.zeros((2, shape.layout.lanes)),
    )


def _learning_stack(network: Any, job: Job, shape: Shape, parameters: Array, block: int) -> Stack:
    """The same with the buffers for learning. A lone run takes up what an earlier piece left in `state_`."""
    real, state = shape.layout.real, network.state_ if shape.layout.lanes == 1 else {}
    pull, memories = aligned(parameters.shape, real), aligned((2, *parameters.shape), real)
    if job.momentum or job.optimizer == "adam":
        memories = carried(state, "memories", memories)
    means = carried(state, "means", np.zeros((5, 1 + max(max(w.shape) for w in network.weights_)), real))
    weights = sum(w.size for w in network.weights_)
    trained = len(parameters) if job.bias is True else weights
    change = aligned((1, trained, *parameters.shape[1:]), real)
    spare = min(job.rows, max(32, 2**15 // parameters.size)) if measures(job) else 0
    kept = carried(state, "carried", np.zeros_like(parameters)) if "carried" in job.reads else None
    return _stack(network, shape, parameters, block, pull, spare, kept)._replace(
        spare=_signals(network, shape, spare, parameters.shape[1:]) if spare else (),
        pull=pull,
        descent=Descent(
            parameters[:trained], pull[:trained], memories[0, :trained], memories[1, :trained], change, weights
        ),
        means=means,
        levels=_levels(network, job) if shape.distorts else ABSENT,
        notes=Notes(np.empty((0, 3, means.shape[1]), real), pull[:0], np.empty((0, 2))),
    )


def _levels(network: Any, job: Job) -> Array:
    """Rows of each input's off and on value, as the network sees them."""
    levels = need_levels(job.all.X) if job.flip else np.zeros(2)
    rows = np.repeat(levels, job.inputs).reshape(2, -1).astype(job.X.dtype)
    return scaling.scaled(rows, job.scale, job.scaling)


def _formula_work(shape: Shape, network: Any) -> float:
    """The work on one row of the plug-in activations that must be called unit by unit."""
    slow = [one_at_a_time(function, "value") for function in shape.activations]
    return FORMULA * sum(len(biases) for biases, called in zip(network.biases_, slow) if called)


def run_forward(
    network: Any, X: Array, D: Array, parameters: Array, layer: int = -1, whole: bool = True
) -> tuple[Array, Array, Array, Array]:
    """Each row's class, the outputs and net inputs of one layer if the `whole` is wanted, and the tallies.

    With lanes of parameters, only the tallies are found.
    """
    lanes, rows, units = math.prod(parameters.shape[1:]), len(X), sum(map(len, network.biases_))
    shape, cells = shape_of(network, 2, lanes), lanes * (X.shape[1] + 4 * units)
    kernel, work = _predictor(shape), rows * (CELL * cells + PRODUCT * parameters.size + _formula_work(shape, network))
    compiled = kernel.choose(work, query_size(X))
    block = min(rows, 32 if compiled else max(32, 2**17 // cells))
    into = np.zeros(rows, np.int64), *np.empty((2, rows, whole * len(network.biases_[layer])), X.dtype)

    def run(part: slice) -> Array:
        order, tally = np.tile(np.arange(part.stop - part.start, dtype=np.int32), (lanes, 1)), np.zeros((4, lanes))
        net, places = _stack(network, shape, parameters, block), tuple(array[part] for array in into)
        if kernel(compiled, net, frozen(X[part]), frozen(D[part]), order, tally, layer % len(net.layers), places):
            require_finite(X)
        return tally

    parts = in_pieces(run, rows, parameters.size + 100) if compiled else [run(slice(0, rows))]
    return into[0], into[1], into[2], np.sum(parts, axis=0)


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


def _method(network: Any, job: Job, shape: Shape, whole_batch: bool) -> Method:
    binding = bind(network.rule_)
    facts, penalised, online = binding.analysis, bool(job.l1 or job.l2), job.batch_rows == 1
    by_product = facts.proportional and not facts.reads & {"y_mean", "y2_mean", "reward", "x_average"}
    optimizer: Callable = optimizers.with_momentum if job.momentum else optimizers.plain
    optimizer = optimizers.adam if job.optimizer == "adam" else optimizer
    plain = optimizer is optimizers.plain and not penalised and shape.layout.lanes == 1
    direct = plain and (online or (by_product and whole_batch and not shape.exact))
    return Method(
        binding=binding,
        optimizer=None if direct else optimizer,
        online=online,
        clamped=job.teacher and not facts.supervised,
        penalised=penalised,
        bounded=bool(job.bounds),
        biased=job.bias is True,
        by_product=by_product and not (direct and shape.exact),
    )


def _step_work(network: Any, shape: Shape, method: Method, rows: int) -> float:
    depth, parameters, lanes = len(shape.activations), network.n_parameters_, shape.layout.lanes
    units, gathers = sum(map(len, network.biases_)), method.optimizer is not None
    calls = 8 + depth * 20 + 30 * gathers + (0 if method.by_product else 12 * rows * depth) + 40 * shape.drops
    calls += shape.exact * (4 if shape.layout.one_unit else 24)
    cells = 20 * rows * units + parameters * (25 * gathers + (2 if method.by_product else 5 * rows))
    formulas = rows * (units if method.by_product else parameters) * method.binding.one_at_a_time
    arrays = lanes * (CELL * cells + (PRODUCT if lanes == 1 else CELL) * 3 * rows * parameters)
    return CALL * calls + arrays + lanes * (FORMULA * formulas + 2 * rows * _formula_work(shape, network))


def engine(network: Any, job: Job, parameters: Array) -> Engine:
    """The loop that trains these parameters. If they have a second axis, it holds the lanes."""
    D, lanes, batch = network._targets(job.y, job.rows), math.prod(parameters.shape[1:]), job.batch_rows
    shape = shape_of(network, batch, lanes, learning=True)
    output, widest = shape.activations[-1], max(max(w.shape) for w in network.weights_)
    block = min(batch, max(256, 2**18 // (lanes * widest)))
    method = _method(network, job, shape, whole_batch=block == batch)
    facts, weights = method.binding.analysis, row_weights(job)
    if weights is None:
        stack = _learning_stack(network, job, shape, parameters, block)
    else:
        method, block = replace(method, weighted=True), block if method.by_product else 1
        column = weights.astype(job.X.dtype)[:, None]
        stack = _learning_stack(network, job, shape, parameters, block)
        stack = stack._replace(row_weights=column, counts=column[:block].copy())
    _check_settings(job, shape.activations, facts.reads)
    if job.teacher and facts.supervised:
        _check_targets(job, output, D)
    counted = job.teacher and bool(job.classes or output.threshold)
    return Engine(
        kernel=_trainer(shape, method, measures(job), job.order == "misclassified", job.keep == "best"),
        values=method.binding.values(network.rule_, shape.layout.real),
        net=stack,
        inputs=job.X,
        targets=D,
        cost=3.0 * batch * parameters.size + 60 * batch * lanes * sum(map(len, network.biases_[:-1])),
        work=_step_work(network, shape, method, batch),
        watched=(*("loss", "sse") * job.teacher, *("errors", "accuracy") * counted, "updates", "length"),
        limit=_loss_limit(network, job, D) if facts.corrects else math.inf,
        smooth=not output.threshold,
        blas=shape.layout.size == "blas",
    )

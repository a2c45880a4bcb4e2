"""Starting weights."""

import itertools
import math

import numpy as np

from learnrules.networks.engine.arithmetic import stream, uniform
from learnrules.rules import CreditRule, SettingError

from .inputs import distinct_rows
from .job import Job
from .limits import require_memory


def random_weights(init: str, units: int, inputs: int, keys: np.ndarray) -> np.ndarray:
    """Weights of shape (units, inputs, lanes), a lane for each key."""
    if init == "zeros":
        return np.zeros((units, inputs, len(keys)))
    index = np.arange(units * inputs).reshape(units, inputs, 1)
    even = uniform(keys, index)
    init, _, typed = init.removesuffix(")").partition("(")
    first, second = map(float, typed.split(",")) if typed else (0.0, 0.1)  # by default, those of `normal`
    if init == "uniform" and typed:
        return first + (second - first) * even
    if init in ("uniform", "xavier"):
        return (2 * even - 1) * (0.5 if init == "uniform" else np.sqrt(6 / (inputs + units)))
    bell = np.sqrt(-2 * np.log(even)) * np.cos(2 * np.pi * uniform(keys, ~index - 1))
    if init == "unit":
        return bell / np.sqrt(np.cumsum(bell**2, axis=1)[:, -1:])
    return bell * np.sqrt(2 / inputs) if init == "he" else first + second * bell


def sample_rows(job: Job, count: int, groups: np.ndarray | None = None) -> np.ndarray:
    """So many random rows, all different while there are enough. With `groups`, each takes its turn."""
    order = np.random.default_rng([job.random_state, 2]).permutation(job.rows)
    if groups is not None:
        by_group = np.argsort(groups[order], kind="stable")
        turn = np.empty(job.rows, int)
        turn[by_group] = np.arange(job.rows) - np.searchsorted(groups[order][by_group], groups[order][by_group])
        order = order[np.lexsort((groups[order], turn))]
    return np.resize(distinct_rows(job.X, order, count), count)


def first_weights(job: Job, units: int, inputs: int, keys: np.ndarray, layer: int = 0) -> np.ndarray:
    """A layer's weights as `init` asks. Rows of the data can start the first layer only."""
    if job.init not in ("samples", "responsive") or layer > 0:
        return random_weights(job.init, units, inputs, stream(keys, np.array([layer])))
    rows = job.X[sample_rows(job, units)].astype(float)
    if job.init == "responsive":  # each unit answers one row with ½
        rows = 0.5 * rows / np.maximum((rows**2).sum(axis=1, keepdims=True), 1e-300)
    return rows[:, :, None]


def need_shape(name: str, given: np.ndarray, shape: tuple[int, ...], meaning: str) -> np.ndarray:
    """The given starting values, if they have this shape. A lone bias serves every unit."""
    if len(shape) == given.size == 1:
        return given.repeat(shape[0])
    if given.ndim == 2 and 1 in shape and given.shape == shape[::-1]:  # a column, typed as a row
        return given.T.copy()
    if given.shape != shape:
        found, wanted = (" × ".join(map(str, sides)) for sides in (given.shape, shape))
        raise SettingError(f"{name} is {found}, but must be {wanted}: {meaning}.")
    return given


def starting_layers(job: Job, sizes: list[int], keys: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """Each layer's weights and biases, given or drawn, with a lane for each key on their last axis."""
    depth, count = len(sizes) - 1, sum(map(math.prod, itertools.pairwise(sizes)))
    require_memory(64 * count * len(keys), f"A {'-'.join(map(str, sizes))} network", "Use fewer units.")
    if job.biases and (job.bias is False or job.threshold is not None):
        raise SettingError("biases cannot be given together with bias=false or with a threshold.")
    readout = job.rule.readout(sizes[-2]) if isinstance(job.rule, CreditRule) else (None, None)
    given = []
    for name, fixed in zip(("weights", "biases"), readout):
        layers = getattr(job, name) or [None] * (depth - (fixed is not None))
        given.append([*layers, fixed] if fixed is not None and len(layers) < depth else layers)
        if len(given[-1]) != depth:
            raise SettingError(f"{name} are given for {len(layers)} layer(s), but the network has {depth}.")
    weights, biases = [], []
    for layer, ((fan_in, units), w, b) in enumerate(zip(itertools.pairwise(sizes), *given), 1):
        if b is None and job.threshold is None:
            drawn = job.init.startswith(("uniform", "normal")) and job.bias is True and w is None
            biases.append(random_weights(job.init if drawn else "zeros", units, 1, keys + np.uint64(layer))[:, 0])
        else:
            b = np.array([0.0 - job.threshold]) if b is None else b
            b = need_shape(f"Layer {layer} of biases", b, (units,), "one for each unit")
            biases.append(b[:, None].repeat(len(keys), 1))
        if w is None:
            weights.append(first_weights(job, units, fan_in, keys, layer - 1))
        else:
            w = need_shape(f"Layer {layer} of weights", w, (units, fan_in), "a row for each unit, of its inputs")
            weights.append(w[..., None].repeat(len(keys), 2))
    return weights, biases

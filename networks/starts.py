"""Starting weights."""

import numpy as np

from .inputs import distinct_rows
from .job import Job
from .loops.arithmetic import stream, uniform


def random_weights(init: str, units: int, inputs: int, keys: np.ndarray) -> np.ndarray:
    """Weights of shape (units, inputs, lanes), a lane for each key."""
    if init == "zeros":
        return np.zeros((units, inputs, len(keys)))
    index = np.arange(units * inputs).reshape(units, inputs, 1)
    even = uniform(keys, index)
    if init in ("uniform", "xavier"):
        return (2 * even - 1) * (0.5 if init == "uniform" else np.sqrt(6 / (inputs + units)))
    bell = np.sqrt(-2 * np.log(even)) * np.cos(2 * np.pi * uniform(keys, ~index - 1))
    if init == "unit":
        return bell / np.sqrt(np.cumsum(bell**2, axis=1)[:, -1:])
    return bell * (np.sqrt(2 / inputs) if init == "he" else 0.1)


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

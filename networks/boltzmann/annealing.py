"""Simulated annealing of given couplings, by the Boltzmann machine's own sampler."""

import functools
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.settings import SETTINGS
from learnrules.networks.core.starts import need_shape
from learnrules.networks.engine.arithmetic import SAMPLING, aligned, keys_for, short, stream
from learnrules.networks.engine.choice import CALL, CELL
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.primitives import Layout
from learnrules.networks.engine.threads import cores, in_parallel
from learnrules.rules.errors import DataError, SettingError

from .gibbs import AHEAD, Links, Room, randomise, sweep

Array = np.ndarray


class Annealed(NamedTuple):
    """The end of every run, and the way there."""

    states: np.ndarray  # a row of ±1 for each run
    energies: np.ndarray
    temperatures: np.ndarray  # at some points along the way
    curve: np.ndarray  # each run's energy at those points, a row for each point

    @property
    def energy(self) -> float:
        """The lowest."""
        return float(self.energies.min())

    @property
    def state(self) -> np.ndarray:
        """The state that has it."""
        return self.states[self.energies.argmin()]


def falling(kind: str, hot: float, cold: float, sweeps: int) -> np.ndarray:
    """A temperature for each sweep."""
    return (np.linspace if kind == "linear" else np.geomspace)(cold, hot, sweeps)[::-1].copy()


def precision(biases: np.ndarray) -> Any:
    return np.float64 if biases.dtype == float else np.float32


def links_of(rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, biases: np.ndarray, low: float) -> Links:
    """Links from a list of them that is sorted by row."""
    starts = np.searchsorted(rows, np.arange(len(biases) + 1)).astype(np.int64)
    return Links(starts, columns.astype(np.uint32), weights.astype(biases.dtype), biases, precision(biases)(low))


def _cool(
    links: Links, states: Array, units: Array, temperatures: Array, keys: Array, time: int, room: Room, log: Array
) -> None:
    """A sweep at each temperature. The sweep numbered 1 starts from random states."""
    if time == 1:
        randomise(states, units, links.low, keys)
    for t in range(len(temperatures)):
        sweep(links, states, units, temperatures[t], keys, time + t, room, log[t * len(units) : (t + 1) * len(units)])


@functools.cache
def _sampler(real: type, held: np.dtype) -> Kernel:
    return Kernel(_cool, Layout(real, size="tiled"))


def run_chains(
    links: Links,
    states: np.ndarray,
    units: np.ndarray,
    temperatures: np.ndarray,
    seed: int,
    watch: Any = None,
    scatter: bool = True,
    log: np.ndarray | None = None,
) -> list[tuple[int, np.ndarray]]:
    """Anneal each row of `states` in place, from a random start of its free `units` if `scatter`.

    Returns `watch(states)` with the number of sweeps done, at up to 25 points. A chain's course depends on
    the seed and its row alone.
    """
    real, size = precision(links.biases), len(links.others) + 20 * len(units)
    kernel, keys = _sampler(real, links.biases.dtype), short(stream(keys_for(seed, SAMPLING), np.arange(len(states))))
    work = len(temperatures) * (len(units) * 25 * CALL + CELL * size * len(states))
    compiled = kernel.choose(work)
    width = min(64, 32 * -(-len(states) // (32 * cores()))) if compiled else 4096
    blocks = [slice(first, first + width) for first in range(0, len(states), width)]
    columns = [aligned(states[block].T.shape, links.biases.dtype, states[block].T) for block in blocks]
    stride = max(1, min(int(2e9 / (size * max(len(states), 32))), -(-len(temperatures) // 25) if watch else 2**62))
    log, seen = np.empty((0, 5)) if log is None else log, []

    def run(job: tuple[int, int]) -> None:
        index, first = job
        some, chains = temperatures[first : first + stride].astype(real), columns[index].shape[1]
        room = Room(aligned((chains,), links.biases.dtype), aligned((AHEAD, chains), real))
        part = log[first * len(units) :] if index == 0 else log[:0]
        kernel(compiled, links, columns[index], units, some, keys[blocks[index]], first + 2 - scatter, room, part)

    for first in range(0, len(temperatures), stride):
        list(in_parallel(run, [(index, first) for index in range(len(blocks))]))
        done = min(first + stride, len(temperatures))
        if watch and done * 25 // len(temperatures) > first * 25 // len(temperatures):
            seen.append((done, watch(np.hstack(columns))))
    states[:] = np.hstack(columns).T
    return seen


def _fields(biases: Any, units: int) -> np.ndarray:
    given = np.concatenate(SETTINGS["biases"].read("biases", biases))
    return need_shape("biases", given, (units,), "one for each unit")


def anneal(
    couplings: Any,
    runs: int = 64,
    sweeps: int | None = None,
    annealing: Any = "geometric",
    random_state: int = 0,
    biases: Any = None,
) -> Annealed:
    """Seek ±1 states of low energy E = −½ Σ w·s·s − Σ b·s, for a symmetric matrix w, dense or sparse.

    `biases` is the field b on each unit, or one number for all.
    The temperatures, of 1,000 sweeps by default, follow from the couplings, unless `annealing` lists them.
    For max-cut, w is minus the edge weights, and a state cuts (Σ edge weights − E) / 2.
    """
    from scipy import sparse

    runs, seed = SETTINGS["chains"].read("runs", runs), SETTINGS["random_state"].read("seed", random_state)
    annealing = SETTINGS["annealing"].read("annealing", annealing)
    usual = 1000 if isinstance(annealing, str) else len(annealing)
    sweeps = usual if sweeps is None else SETTINGS["sweeps"].read("sweeps", sweeps)
    if sweeps != usual and not isinstance(annealing, str):
        raise SettingError("sweeps does nothing beside a list of temperatures, which has one for each. Leave it out.")
    try:
        w = sparse.csr_array(couplings, dtype=float, copy=True)
        w.eliminate_zeros()
    except (ValueError, TypeError) as error:
        raise DataError(f"The couplings must be a square table of numbers ({error}).") from None
    largest = np.abs(w.data).max(initial=0)
    if w.shape[1:] != w.shape[:1] or not np.isfinite(largest) or not w.shape[0] or abs(w - w.T).max() > 1e-9 * largest:
        raise DataError("The couplings must be a square, symmetric table of finite numbers.")
    n, entries = w.shape[0], w.tocoo()
    require_memory(40 * n * max(runs, 32), f"{runs:,} runs of {n:,} units", "Use fewer runs.")
    b = np.zeros(n) if biases is None else _fields(biases, n)
    between = entries.row != entries.col  # a unit's coupling to itself only adds a constant
    weights, unit = entries.data[between], max(largest, np.abs(b).max()) or 1.0
    terms = np.append(weights, b[b != 0])  # of the units' net inputs
    least = np.abs(terms).min(initial=unit)
    if whole := not np.any(terms % least) and (abs(w).sum(axis=1) + np.abs(b)).max() < least * 2**15:
        unit = least  # every field is then a small whole number, and twice as many fit in a vector
    if isinstance(annealing, str):
        linked = max(1, np.count_nonzero(np.diff(w.indptr) + np.abs(b)))
        field = unit * np.sqrt(((terms / unit) ** 2).sum() / linked) or 1.0
        cold = min(0.1 * field, 0.5 * np.median(np.abs(terms)) if len(terms) else 1)
        temperatures = falling(annealing, 0.7 * field, cold, sweeps)
        temperatures[len(temperatures) - min(5, (sweeps + 9) // 10) :] = cold / 1000  # end on a minimum
    else:
        temperatures = np.array(annealing)
    fields = (b / unit).round().astype(np.int16) if whole else (b / unit).astype(np.float32)
    links = links_of(entries.row[between], entries.col[between], weights / unit, fields, -1)
    states, rough = np.empty((runs, n), np.int8), (w / unit).astype(np.float32)
    seen = run_chains(
        links,
        states,
        np.arange(n),
        temperatures / unit,
        seed,
        lambda s: -0.5 * unit * np.einsum("ij,ij->j", rough @ s, s).astype(float) - (b @ s if b.any() else 0),
    )
    energies = 0.0 - 0.5 * np.einsum("ij,ji->j", w @ states.T.astype(float), states) - states @ b
    return Annealed(
        states, energies, temperatures[[done - 1 for done, _ in seen]], np.array([energy for _, energy in seen])
    )

"""A Boltzmann machine: stochastic binary units, some of them hidden, with symmetric links."""

import dataclasses
import functools
import math
from typing import Any

import numpy as np

from learnrules.rules import CorrelationRule, described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Setting

from . import enumeration
from .annealing import falling, links_of
from .base import need_shape
from .distribution import Distribution
from .jit import Kernel
from .job import Job
from .levels import find_levels, low_state
from .limits import require_memory
from .loops import contrastive, phases, products
from .loops.arithmetic import aligned, keys_for
from .loops.binding import Binding, bind
from .loops.epochs import epoch_loop
from .settings import SETTINGS, STEPWISE, settings
from .starts import random_weights
from .stepwise import STARTING, Engine, EpochRun, split


@functools.cache
def _trainer(binding: Binding, sampling: str, real: Any, size: str) -> Kernel:
    if sampling == "contrastive":
        sized = {"small": products.in_lanes(1), "tiled": products.TILED, "blas": products.BLAS}[size]
        return Kernel(epoch_loop(contrastive.contrast(binding, sized)), real, size == "small")
    correlate = phases.enumerated if sampling == "exact" else phases.annealed
    return Kernel(
        epoch_loop(phases.two_phases(binding, correlate)), real, size == "small", compiles=sampling != "exact"
    )


def _chains(job: Job) -> int:
    """enough for 32 in all; in contrastive sampling 1, or enough for 100 persistent ones in a small machine"""
    wanted = 32 if job.sampling != "contrastive" else 100 if job.persistent and job.inputs <= 100 else 1
    return math.ceil(wanted / job.batch_rows)


def _changed(name: str, **changes: Any) -> Setting:
    return dataclasses.replace(SETTINGS[name], **changes)


class Boltzmann(Distribution):
    """Without targets it learns the distribution of its rows. With them, that of the label given the inputs.

    Units are numbered inputs first, then label units, then hidden units. `weights_` holds the symmetric matrix
    of them all or, under contrastive sampling, a row for each hidden unit; `biases_` then holds the hidden
    units' and the visible units'.
    """

    name = "boltzmann"
    usual_rule = "boltzmann"
    kinds = (CorrelationRule,)
    supplies = frozenset({"w", "clamped", "free"})
    settings = settings(
        f"{STEPWISE} biases batch coding links sampling annealing samples chains k persistent flip",
        hidden=_changed("hidden", default=(4,), help="the number of hidden units", example="a number"),
        bias=_changed("bias", choices=("fixed",), help="whether units have a bias; fixed is not trained"),
        init=_changed("init", default="normal", choices=("zeros", "uniform", "normal", "xavier", "he")),
        order=_changed("order", choices=SETTINGS["order"].choices[:-1]),
        temperature=_changed("temperature", default=1.0, low=None, above=0),
        sweeps=_changed("sweeps", default=10, help="the sweeps of each annealing, from 4·T down to T"),
    )
    defaults = Distribution.defaults | {
        "task": described("classify with targets", lambda job: "classify" if job.teacher else None),
        "batch": described("all up to 64 rows, else 32", lambda job: "all" if job.rows <= 64 else 32),
        "chains": _chains,
        "links": described(
            "full, or restricted for contrastive sampling",
            lambda job: "restricted" if job.sampling == "contrastive" else None,
        ),
        "init": described("uniform, or normal above 30 inputs", lambda job: "normal" if job.inputs > 30 else "uniform"),
        "temperature": described(
            "1, or the last of the given temperatures",
            lambda job: None if isinstance(job.annealing, str) else job.annealing[-1],
        ),
    }
    textbook = {"rate": 0.1, "epochs": 2, "batch": "all"}

    def _create(self, job: Job) -> None:
        if job.teacher and not job.classes:
            raise SettingError("A Boltzmann machine's units are binary, so it can classify but not regress.")
        visible, layered = (
            job.inputs + (job.classes if job.classes > 2 else int(job.teacher)),
            job.sampling == "contrastive",
        )
        given = job.weights[0] if job.weights else None if isinstance(job.links, str) else job.links
        if given is not None and "hidden" not in job.given:
            job.hidden = (max(0, len(given) - visible * (not layered)),)
        hidden, n, real = (sum(job.hidden), visible + sum(job.hidden), job.X.dtype if layered else np.dtype(float))
        if len(job.hidden) > 1 or (layered and (not hidden or str(job.links) != "restricted" or job.flip)):
            raise SettingError(
                "hidden is one number. Contrastive sampling needs hidden units, links=restricted and no flip."
            )
        if job.persistent and (job.teacher or not layered):
            raise SettingError("persistent chains serve contrastive sampling without targets.")
        if job.sampling == "exact":
            enumeration.require_few(n - job.inputs * job.teacher)
        require_memory(80 * n * (hidden if layered else n), f"A machine of {n:,} units", "Use fewer.")
        self.levels_ = self._find_levels(job)
        shape = (hidden, visible) if layered else (n, n)
        if job.weights:
            w = need_shape(
                "weights",
                job.weights[0],
                shape,
                "a row for each hidden unit" if layered else "a row and a column for each unit",
            )
            if not layered and (w.diagonal().any() or (w != w.T).any()):
                raise SettingError("A Boltzmann machine's weights must be symmetric, with zeros on the diagonal.")
        else:
            w = random_weights(job.init, *shape, keys_for(job.random_state, STARTING))[..., 0] / (
                10 if job.inputs > 30 and "init" not in job.given else 1
            )
            w = w if layered else (np.tril(w) + np.tril(w).T) * self._linked(job, n, visible)
        sizes = [hidden, visible] if layered else [n]
        given_biases = job.biases or [np.zeros(size) for size in sizes]
        if len(given_biases) != len(sizes):
            raise SettingError(f"biases needs {len(sizes)} list(s) of numbers.")
        self.weights_ = [w.astype(real) + 0]
        self.biases_ = [
            need_shape("biases", b, (size,), "one for each unit").astype(real) for b, size in zip(given_biases, sizes)
        ]

    def _find_levels(self, job: Job) -> np.ndarray:
        """Two-valued inputs are the two states. Others are clamped as they are, or without targets are probabilities."""
        levels, own = find_levels(job.X), np.array([low_state(job.coding), 1.0])
        if job.X.min() == job.X.max() and job.X.min() in own:
            return own
        if levels is None and not job.teacher:
            if job.X.min() < -1 or job.X.max() > 1:
                raise DataError("Binary units need two-valued rows, or probabilities from 0 to 1. Use --scale minmax.")
            return np.array([-1.0 if job.X.min() < 0 else 0.0, 1.0])
        return own if levels is None else levels

    def _linked(self, job: Job, n: int, visible: int) -> np.ndarray:
        if isinstance(job.links, str):
            hidden = np.arange(n) >= visible
            linked = np.ones((n, n), bool) if job.links == "full" else hidden != hidden[:, None]
        else:
            linked = need_shape("links", job.links, (n, n), "a row and a column for each unit") != 0
        linked = (linked | linked.T) & ~np.eye(n, dtype=bool)
        if job.teacher:
            linked[: job.inputs, : job.inputs] = False  # both ends would be clamped in both phases
        return linked

    def _engine(self, job: Job) -> Engine:
        parameters, binding, low = self._packed(), bind(self.rule_), low_state(job.coding)
        real, fixed, rows = parameters.dtype.type, job.inputs * job.teacher, job.batch_rows * job.chains
        job.X = self._states(job.X.astype(real, copy=False))
        D = self._codes()[self._indices(job.y)].astype(real) if job.teacher else np.empty((job.rows, 0), real)
        w, *biases = split(parameters, [part.shape for part in [*self.weights_, *self.biases_]])
        require_memory(40 * rows * sum(w.shape), "So many chains", "Use fewer chains, or a smaller batch.")
        if job.sampling == "contrastive":
            hidden, visible = w.shape
            chain = self.state_.get("chain", np.full((rows, hidden), low, real))
            self.state_["chain"] = chain = np.resize(chain, (max(rows, len(chain)), hidden))
            net: Any = contrastive.Restricted(
                parameters,
                w,
                *biases,
                aligned((2 * rows, visible), real),
                *np.zeros((2, 2 * rows, hidden), real),
                chain,
                np.empty((3, *w.shape), real),
                real(low),
                real(job.temperature),
                job.k,
                job.chains,
                fixed,
                job.persistent,
                job.bias is True,
            )
            cost = (3 + 2 * job.k) * rows * (w.size + 5.0 * sum(w.shape))
            size = "small" if w.size <= 128 else "blas" if rows * w.size >= 2**23 else "tiled"
        else:
            n, chains = len(w), rows
            linked = self._linked(job, n, job.inputs + D.shape[1])
            receivers, senders = np.nonzero(linked * (np.arange(n) >= fixed)[:, None])
            cooling = (
                falling(job.annealing, 4 * job.temperature, job.temperature, job.sweeps)
                if isinstance(job.annealing, str)
                else job.annealing
            )
            temperatures = np.append(cooling, [job.temperature] * job.samples)
            net = phases.Machine(
                parameters,
                w,
                links_of(receivers, senders, w[receivers, senders], biases[0], low),
                np.zeros((2, n, n)),
                np.zeros((2, n)),
                np.zeros((n, chains)),
                np.zeros(chains, np.uint32),
                np.zeros(chains),
                temperatures,
                np.zeros((2, len(temperatures) * n * (len(temperatures) * n < 10**5), 5)),
                np.arange(n),
                job.samples,
                fixed,
                *job.flip or (0.0, 0.0),
                job.bias is True,
            )
            cost, size = (
                2.0 * len(temperatures) * chains * (len(senders) / 4 + 5 * (n - fixed)),
                "small" if chains <= 8 else "tiled",
            )
        kernel = _trainer(binding, job.sampling, real, size)
        return Engine(kernel, binding.values(self.rule_, real), net, D, cost, ("loss", "updates", "length"), blas=size == "blas")

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        net, n = run.engine.net, len(rows) * run.job.chains
        shapes = [part.shape for part in [*self.weights_, *self.biases_]]
        old, change = split(before, shapes), split(net.parameters - before, shapes)
        entries = {"x": run.X[rows], "old_weights": old[:1], "change": change[:1], "bias_change": change[1:]}
        if run.job.sampling == "contrastive":
            clamped, free = (net.h[part].T @ net.v[part] / n for part in (slice(n), slice(n, 2 * n)))
            return entries | {
                "temperatures": np.array([net.temperature]),
                "clamped": clamped,
                "free": free,
                "dreams": net.v[n : 2 * n].copy(),
            }
        clamped, free = (np.tril(pairs, -1) + np.tril(pairs, -1).T for pairs in net.pairs)
        entries |= {
            "clamped": clamped,
            "free": free,
            "clamped_means": net.means[0].copy(),
            "free_means": net.means[1].copy(),
        }
        if run.job.sampling == "exact":
            return entries | {"temperatures": net.temperatures[-1:]}
        loose = len(net.w) - np.array([run.X.shape[1] + run.D.shape[1], net.fixed])
        flips = [log[: count * len(net.temperatures)].copy() for log, count in zip(net.log, loose)]
        return entries | {"temperatures": net.temperatures, "flips": flips}

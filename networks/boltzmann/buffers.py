"""Fits a Boltzmann machine to its loops: lays out the buffers, and reads a step's record from them."""

import functools
from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.stepwise import split
from learnrules.networks.engine import products
from learnrules.networks.engine.arithmetic import aligned
from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import epoch_loop
from learnrules.networks.engine.jit import Kernel

from . import contrastive, phases
from .annealing import falling, links_of

MOST_MEASURED = 5000  # with more rows than this, the loss of an epoch is measured on a tenth of each batch


@functools.cache
def _trainer(binding: Binding, sampling: str, real: Any, size: str) -> Kernel:
    if sampling == "contrastive":
        sized = {"small": products.in_lanes(1), "tiled": products.TILED, "blas": products.BLAS}[size]
        return Kernel(epoch_loop(contrastive.contrast(binding, sized)), real, size == "small")
    correlate = phases.enumerated if sampling == "exact" else phases.annealed
    return Kernel(
        epoch_loop(phases.two_phases(binding, correlate)), real, size == "small", compiles=sampling != "exact"
    )


def engine(network: Any, job: Job) -> Engine:
    parameters, binding = network._packed(), bind(network.rule_)
    real: Any = parameters.dtype.type
    X = network._states(job.X.astype(real, copy=False))
    D = network._codes()[network._indices(job.y)].astype(real) if job.teacher else np.empty((job.rows, 0), real)
    parts, chains = (
        split(parameters, [part.shape for part in [*network.weights_, *network.biases_]]),
        job.batch_rows * job.chains,
    )
    require_memory(40 * chains * sum(parts[0].shape), "So many chains", "Use fewer chains, or a smaller batch.")
    buffers = _restricted if job.sampling == "contrastive" else _machine
    net, cost, size = buffers(network, job, parameters, parts, chains)
    kernel, watched = _trainer(binding, job.sampling, real, size), ("loss", "updates", "length")
    return Engine(kernel, binding.values(network.rule_, real), net, X, D, cost, watched, blas=size == "blas")


def _restricted(network: Any, job: Job, parameters: np.ndarray, parts: list, chains: int) -> tuple[Any, float, str]:
    """The buffers of contrastive sampling, the cost of a step, and the size of its products."""
    (w, hidden_biases, visible_biases), real, low = parts, parameters.dtype.type, low_state(job.coding)
    earlier = network.state_.get("chain", np.full((chains, len(w)), low))
    network.state_["chain"] = np.resize(earlier, (max(chains, len(earlier)), len(w))).astype(real)
    net = contrastive.Restricted(
        parameters=parameters,
        w=w,
        hidden_biases=hidden_biases,
        visible_biases=visible_biases,
        v=aligned((2 * chains, w.shape[1]), real),
        h=np.zeros((2 * chains, len(w)), real),
        push=np.zeros((2 * chains, len(w)), real),
        chain=network.state_["chain"],
        pairs=np.empty((3, *w.shape), real),
        low=real(low),
        temperature=real(job.temperature),
        k=job.k,
        chains=job.chains,
        fixed=job.inputs * job.teacher,
        persistent=job.persistent,
        biased=job.bias is True,
        codes=network._codes().astype(real) if job.teacher else np.empty((0, 0), real),
        label_work=np.zeros((job.classes + 1, len(w)), real),
        scores=np.zeros(job.classes),
        thinning=10 if job.rows > MOST_MEASURED else 1,
    )
    size = "small" if w.size <= 128 else "blas" if chains * w.size >= 2**23 else "tiled"
    return net, (3 + 2 * job.k) * chains * (w.size + 5.0 * sum(w.shape)), size


def _machine(network: Any, job: Job, parameters: np.ndarray, parts: list, chains: int) -> tuple[Any, float, str]:
    """The same for annealed and for exact sampling."""
    (w, biases), n, fixed, T = parts, len(parts[0]), job.inputs * job.teacher, job.temperature
    receivers, senders = np.nonzero(network._linked(job, n, n - sum(job.hidden)) * (np.arange(n) >= fixed)[:, None])
    cooling = falling(job.annealing, 4 * T, T, job.sweeps) if isinstance(job.annealing, str) else job.annealing
    temperatures, (flip_on, flip_off) = np.append(cooling, [T] * job.samples), job.flip or (0.0, 0.0)
    visits = len(temperatures) * n
    net = phases.Machine(
        parameters=parameters,
        w=w,
        links=links_of(receivers, senders, w[receivers, senders], biases, low_state(job.coding)),
        pairs=np.zeros((2, n, n)),
        means=np.zeros((2, n)),
        states=np.zeros((n, chains)),
        keys=np.zeros(chains, np.uint32),
        field=np.zeros(chains),
        temperatures=temperatures,
        log=np.zeros((2, visits * (visits < 10**5), 5)),
        units=np.arange(n),
        samples=job.samples,
        fixed=fixed,
        flip_on=flip_on,
        flip_off=flip_off,
        biased=job.bias is True,
    )
    cost = 2.0 * len(temperatures) * chains * (len(senders) / 4 + 5 * (n - fixed))
    return net, cost, "small" if chains <= 8 else "tiled"


def describe(network: Any, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
    """What the last step saw and did, read from the buffers."""
    net = run.engine.net
    shapes = [part.shape for part in [*network.weights_, *network.biases_]]
    old = split(before, shapes)
    change = split(net.parameters - before, shapes)
    entries = {"x": run.X[rows], "old_weights": old[:1], "change": change[:1], "bias_change": change[1:]}
    entries["old_biases"] = old[1:]
    if run.job.sampling == "contrastive":
        return entries | _gibbs_steps(net, len(rows) * run.job.chains)
    return entries | _two_phases(net, run)


def _gibbs_steps(net: contrastive.Restricted, chains: int) -> dict[str, Any]:
    """The entries of contrastive sampling. Those of the Gibbs steps have the axes step, chain and unit."""
    data, dreams = slice(chains), slice(chains, 2 * chains)
    notes = net.notes

    def probabilities(means: np.ndarray) -> np.ndarray:
        return (means - net.low) / (1 - net.low)

    def unit_means(phase: slice) -> np.ndarray:
        return np.append(net.v[phase].mean(axis=0), net.h[phase].mean(axis=0))

    return {
        "temperatures": np.array([net.temperature]),
        "clamped": net.h[data].T @ net.v[data] / chains,
        "free": net.h[dreams].T @ net.v[dreams] / chains,
        "dreams": net.v[dreams].copy(),
        "clamped_means": unit_means(data),
        "free_means": unit_means(dreams),
        "visible_states": notes.visible[:, :chains],
        "hidden_probabilities": probabilities(notes.hidden_means[:, :chains]),
        "hidden_states": notes.hidden[:-1, :chains],
        "visible_probabilities": probabilities(notes.visible_means[1:, :chains, net.fixed :]),
    }


def _two_phases(net: phases.Machine, run: EpochRun) -> dict[str, Any]:
    """The entries of annealed and of exact sampling. `links` holds the two units of each link that learns."""
    clamped, free = (np.tril(pairs, -1) + np.tril(pairs, -1).T for pairs in net.pairs)
    receivers = np.repeat(net.units, np.diff(net.links.starts))
    links = np.column_stack([receivers, net.links.others])
    entries = {
        "clamped": clamped,
        "free": free,
        "clamped_means": net.means[0].copy(),
        "free_means": net.means[1].copy(),
        "links": links[links[:, 1] < links[:, 0]],
    }
    if run.job.sampling == "exact":
        return entries | {"temperatures": net.temperatures[-1:]}
    loose = len(net.w) - np.array([run.X.shape[1] + run.D.shape[1], net.fixed])
    flips = [log[: count * len(net.temperatures)].copy() for log, count in zip(net.log, loose)]
    return entries | {"temperatures": net.temperatures, "flips": flips}

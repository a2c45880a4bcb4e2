"""Fits a Boltzmann machine to its loops: lays out the buffers, and reads a step's record from them."""

import functools
import math
from typing import Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.stepwise import split
from learnrules.networks.engine.arithmetic import aligned
from learnrules.networks.engine.binding import Binding, bind
from learnrules.networks.engine.choice import CALL, CELL, FORMULA, PRODUCT
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import Steps, epoch_loop
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.primitives import Layout

from . import contrastive, phases
from .annealing import falling, links_of
from .gibbs import AHEAD, Room

MOST_MEASURED = 5000  # with more rows than this, the loss of an epoch is measured on a tenth of each batch


Array = np.ndarray


@functools.cache
def _trainer(binding: Binding, sampling: str, labelled: bool, layout: Layout) -> Kernel:
    if sampling == "contrastive":
        learn = contrastive.contrast(binding, labelled)
    else:
        learn = phases.two_phases(binding, phases.enumerated if sampling == "exact" else phases.annealed)
    return Kernel(epoch_loop(Steps(learn), layout.lanes), layout, compilable=sampling != "exact")


def engine(network: Any, job: Job, parameters: Array) -> Engine:
    """The loop that trains these parameters. If they have a second axis, it holds the lanes."""
    binding, real, lanes = bind(network.rule_), parameters.dtype.type, math.prod(parameters.shape[1:])
    shown = network._states(job.X.astype(real, copy=False))
    if job.teacher:
        shown = np.hstack([shown, network._codes()[network._indices(job.y)].astype(real)])
    parts = split(parameters, [part.shape for part in [*network.weights_, *network.biases_]])
    w, chains = network.weights_[0], job.batch_rows * job.chains
    require_memory(64 * chains * sum(w.shape), "So many chains", "Use fewer chains, or a smaller batch.")
    net: contrastive.Restricted | phases.Machine
    if job.sampling == "contrastive":
        net = _restricted(network, job, parameters, parts, chains)
        size = "small" if w.size <= 128 else "blas" if chains * w.size >= 2**23 else "tiled"
        cost = (3 + 2 * job.k) * chains * (w.size + 5.0 * sum(w.shape))
        work = (1 + job.k) * (100 * CALL + 25 * CELL * chains * sum(w.shape)) + PRODUCT * cost
    else:
        net = _machine(network, job, parameters, parts, shown)
        size, visits = "small" if chains <= 8 else "tiled", 2 * len(net.temperatures) * (len(w) - net.fixed)
        cost = lanes * visits * chains * (len(net.link_places) / (4 * (len(w) - net.fixed)) + 5)
        work = visits * (30 * CALL + 25 * CELL * chains * lanes) + CELL * cost
    work += FORMULA * parameters.size * binding.one_at_a_time
    kernel = _trainer(binding, job.sampling, job.teacher, Layout(real, lanes, size))
    values, watched = binding.values(network.rule_, real), ("loss", "updates", "length")
    return Engine(kernel, values, net, shown, np.empty((job.rows, 0), real), cost, work, watched, blas=size == "blas")


def _restricted(network: Any, job: Job, parameters: Array, parts: list[Array], chains: int) -> contrastive.Restricted:
    (w, hidden_biases, visible_biases), real, low = parts, parameters.dtype.type, low_state(job.coding)
    hidden, visible = w.shape
    earlier = network.state_.get("chain", np.full((chains, hidden), low))
    network.state_["chain"] = np.resize(earlier, (max(chains, len(earlier)), hidden)).astype(real)
    codes = network._codes().astype(real) if job.teacher else np.empty((0, 0), real)
    return contrastive.Restricted(
        parameters=parameters,
        w=w,
        hidden_biases=hidden_biases,
        visible_biases=visible_biases,
        v=aligned((2 * chains, visible), real),
        h=np.zeros((2 * chains, hidden), real),
        push=np.zeros((2 * chains, hidden), real),
        chain=network.state_["chain"],
        visible_places=np.arange(chains * visible).reshape(chains, visible),
        hidden_places=np.arange(chains * hidden).reshape(chains, hidden),
        pairs=np.empty((2, hidden, visible), real),
        sums=np.zeros((2, max(hidden, visible)), real),
        low=real(low),
        temperature=real(job.temperature),
        k=job.k,
        chains=job.chains,
        fixed=job.inputs * job.teacher,
        persistent=job.persistent,
        biased=job.bias is True,
        labels=_labels(codes, hidden, job.batch_rows * job.teacher),
        thinning=10 if job.rows > MOST_MEASURED else 1,
    )


def _labels(codes: Array, hidden: int, rows: int) -> contrastive.Labels:
    (classes, units), real = codes.shape, codes.dtype
    by_hidden, by_class = np.ones((3, rows, hidden), real), np.zeros((2, rows, classes))
    return contrastive.Labels(
        codes=codes,
        w=np.zeros((hidden, units), real),
        fields=np.zeros((classes, hidden), real),
        biases=np.zeros((1, classes), real),
        rows=contrastive.LabelRows(np.zeros((rows, units), real), *by_hidden, *by_class),
    )


def _machine(network: Any, job: Job, parameters: Array, parts: list[Array], shown: Array) -> phases.Machine:
    """The buffers of annealed and of exact sampling."""
    (w, biases), lanes, low = parts, parameters.shape[1:], low_state(job.coding)
    n, fixed, T = len(w), job.inputs * job.teacher, job.temperature
    receivers, senders = np.nonzero(network._linked(job, n, shown.shape[1]) * (np.arange(n) >= fixed)[:, None])
    later, earlier = receivers[senders < receivers], senders[senders < receivers]
    cooling = falling(job.annealing, 4 * T, T, job.sweeps) if isinstance(job.annealing, str) else job.annealing
    flip_on, flip_off = job.flip or (0.0, 0.0)
    places = later * n + earlier, earlier * n + later
    changes = np.zeros((1, len(later) + n - fixed, *lanes))
    return phases.Machine(
        parameters=parameters,
        w=w,
        links=links_of(receivers, senders, w[receivers, senders], biases, low),
        link_places=receivers * n + senders,
        learners=phases.Learners._make([*places, *np.zeros((3, len(later), *lanes)), changes]),
        chains=_chains(job.batch_rows * job.chains, n, shown.shape[1], fixed, lanes),
        pairs=np.zeros((2, n, n, *lanes)),
        means=np.zeros((2, n, *lanes)),
        temperatures=np.append(cooling, [T] * job.samples),
        units=np.arange(n),
        samples=job.samples,
        fixed=fixed,
        noisy=bool(flip_on or flip_off or not np.isin(shown[:, fixed:], (low, 1)).all()),
        flip_on=flip_on,
        flip_off=flip_off,
        biased=job.bias is True,
    )


def _chains(count: int, units: int, visible: int, fixed: int, lanes: tuple[int, ...]) -> phases.Chains:
    return phases.Chains(
        states=np.zeros((units, count, *lanes)),
        shown=np.zeros((count, visible, *lanes)),
        keys=np.zeros((count, *lanes), np.uint32),
        room=Room(np.zeros((count, *lanes)), np.zeros((AHEAD, count, *lanes))),
        numbers=np.indices((count, *lanes))[0],
        shares=np.zeros((1, count, *lanes)),
        weighted=np.zeros((units, count, *lanes)),
        pairs=np.zeros((units - fixed, units, *lanes)),
        means=np.zeros((1, units, *lanes)),
    )


def describe(network: Any, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
    """What the last step saw and did, read from the buffers."""
    net = run.engine.net
    shapes = [part.shape for part in [*network.weights_, *network.biases_]]
    old = split(before, shapes)
    change = split(net.parameters - before, shapes)
    entries = {
        "x": run.X[rows, : run.job.inputs],
        "old_weights": old[:1],
        "change": change[:1],
        "bias_change": change[1:],
    }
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
    links = np.column_stack(np.divmod(net.learners.places, len(net.w)))
    counted: Array = np.tri(len(net.w), k=-1, dtype=bool)
    if run.job.sampling != "exact":  # only the links are counted
        counted = np.isin(np.arange(net.w.size), net.learners.places).reshape(net.w.shape)
    clamped, free = (pairs * counted + (pairs * counted).T + 0.0 for pairs in net.pairs)
    entries = {
        "clamped": clamped,
        "free": free,
        "clamped_means": net.means[0].copy(),
        "free_means": net.means[1].copy(),
        "links": links,
    }
    if run.job.sampling == "exact":
        return entries | {"temperatures": net.temperatures[-1:]}
    loose = len(net.w) - np.array([run.X.shape[1], net.fixed])
    flips = [log[: count * len(net.temperatures)].copy() for log, count in zip(net.log, loose)]
    return entries | {"temperatures": net.temperatures, "flips": flips}

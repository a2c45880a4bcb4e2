"""Reads the record of a layered network's step from the buffers of its loop."""

from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.stepwise import split
from learnrules.networks.engine import epochs
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.epoch_run import EpochRun
from learnrules.rules.optimizers import corrections

from .stack import X_MEAN, Y2_MEAN, Y_MEAN, Stack


class Before(NamedTuple):
    """What a step is about to overwrite."""

    parameters: np.ndarray
    means: np.ndarray
    memories: np.ndarray  # the optimiser's
    row: int  # the step's place in its epoch
    loss: float  # so far in the epoch


def _own_tally(run: EpochRun) -> np.ndarray:
    """The epoch's tallies so far, in the network's own units."""
    net = run.engine.net
    return (net.own_tally if len(net.divisor) else run.log.tally)[:, 0]


def snapshot(run: EpochRun) -> Before:
    net = run.engine.net
    row = int(run.log.clock[epochs.ROW])
    loss = _own_tally(run)[epochs.LOSS] if row else 0.0
    return Before(net.parameters.copy(), net.means.copy(), np.array([net.descent.first, net.descent.second]), row, loss)


def describe(network: Any, run: EpochRun, rows: np.ndarray, before: Before) -> dict[str, Any]:
    """What the last step saw and did. In a batch, each entry of `layers` has a row for each row of data."""
    net, job = run.engine.net, run.job
    reads = bind(network.rule_).analysis.reads
    count = (len(rows) - 1) % len(net.signals[0].x) + 1  # a very large batch leaves only its last rows in hand
    share = 1 if job.reduce == "sum" else 1 / len(rows)
    units = len(network.biases_[-1])
    t = run.first_step + run.steps

    old_weights, old_biases = _by_layer(network, before.parameters)
    tables = [_seen_by_layer(network, net, index, reads, count) for index in range(len(net.layers))]
    for table, w in zip(tables, old_weights) if "explained" in reads else ():
        outputs = table["d" if job.teacher and not network.supervised else "y"]
        table["explained"] = np.cumsum(outputs[:, :, None] * w, axis=1)
    in_hand = 0 if job.batch_rows == 1 else slice(None)
    layers = [{name: values[in_hand].copy() for name, values in table.items()} for table in tables]
    entries = layers[-1] | {"x": layers[0]["x"], "layers": layers}
    entries["change"], entries["bias_change"] = _by_layer(network, net.parameters - before.parameters)
    entries["old_weights"], entries["old_biases"] = old_weights, old_biases
    entries["x_mean"] = net.means[X_MEAN, : job.inputs].copy()
    entries["y_mean"] = net.means[Y_MEAN, :units].copy()
    entries["y2_mean"] = before.means[Y2_MEAN, :units]
    entries["loss"] = (_own_tally(run)[epochs.LOSS] - before.loss) / len(rows)
    if reads & {"slope", "delta"} and count == len(rows):
        entries["gradients"] = [0.0 - share * table["delta"].T @ table["x"] for table in tables]
        entries["bias_gradients"] = [0.0 - share * table["delta"].sum(axis=0) for table in tables]
    if network.supervised and before.row + len(rows) == job.rows:
        entries["epoch_squared_error"] = _own_tally(run)[epochs.SSE]
    for name, values in _optimiser_terms(network, net, before, share, t).items():
        values = np.pad(values, (0, len(net.parameters) - len(values)))  # for biases that are not trained
        entries[name], entries[f"bias_{name}"] = _by_layer(network, values)
    if network._using.optimizer == "adam":
        entries["t"] = t
    return entries


def _by_layer(network: Any, values: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """A number for each parameter, in the shapes of the weights and of the biases."""
    parts = split(values, [part.shape for part in [*network.weights_, *network.biases_]])
    depth = len(network.weights_)
    return parts[:depth], parts[depth:]


def _seen_by_layer(network: Any, net: Stack, index: int, reads: frozenset, count: int) -> dict[str, Any]:
    """What one layer's connections saw of each row in hand."""
    layer = net.signals[index]
    own = net.layers[index]
    units, inputs = own.w.shape
    is_output = index == len(net.layers) - 1
    seen = {name: getattr(layer, name)[:count] for name in ("x", "net", "y", "d", "error", "slope", "delta")}
    noted = {
        "power": layer.power[:, 0],
        "x_mean": net.notes.means[:, X_MEAN, :inputs],
        "y_mean": net.notes.means[:, Y_MEAN, :units],
        "y2_mean": net.notes.means[:, Y2_MEAN, :units],
        "reward": net.notes.of_rows[:, 0],
        "x_average": net.notes.of_rows[:, 1],
        "carried": np.broadcast_to(own.carried, (count, units, inputs)),
    }
    if "carried" in reads:
        seen["bias_carried"] = np.broadcast_to(own.bias_carried, (count, units))
    seen |= {name: values[:count] for name, values in noted.items() if name in reads}
    if net.tuning.dropout and not is_output:
        seen["dropout"] = layer.kept[:count]
    if network.supervised and is_output:
        seen["squared_error"] = np.square(seen["d"] - seen["y"]).sum(axis=1)
    return seen


def _optimiser_terms(network: Any, net: Stack, before: Before, share: float, t: int) -> dict[str, np.ndarray]:
    """The values between the rule's formula and Δw, with a number for each parameter. Plain descent has none."""
    tuning = net.tuning
    adam = network._using.optimizer == "adam"
    if not (adam or tuning.momentum or tuning.l1 or tuning.l2):
        return {}
    pull = net.notes.pull if tuning.l1 or tuning.l2 else net.pull
    terms = {"formula_value": share * pull}  # summed or averaged over the batch
    if adam:  # the loop follows minus the gradient; the record has the signs of Kingma and Ba
        mean_scale, square_scale = corrections(tuning.momentum, t)
        terms["g"] = 0.0 - share * net.pull
        terms["old_m"] = 0.0 - before.memories[0]
        terms["m"] = 0.0 - net.descent.first
        terms["old_v"] = before.memories[1]
        terms["v"] = net.descent.second.copy()
        terms["m_hat"] = terms["m"] * mean_scale
        terms["v_hat"] = terms["v"] * square_scale
    elif tuning.momentum:
        terms["previous_change"] = before.memories[0]
    return terms

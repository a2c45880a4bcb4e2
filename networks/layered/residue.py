"""Finds the numbers in a record that are zero on paper, and are not zero only because of rounding.

A number is such a residue if it is tiny beside the terms that made it. A number that is merely small is kept.
"""

import copy
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import beside
from learnrules.networks.engine.arithmetic import without_residue
from learnrules.rules import Synapse, SynapticRule

from .layers import Layered

Array = np.ndarray
Layer = dict[str, Any]
CARRIED = {"old": "new", "previous_change": "change", "old_m": "m", "old_v": "v"}  # from one step to the next
OPTIMISER = ("formula_value", "previous_change", "g", "old_m", "m", "old_v", "v", "m_hat", "v_hat")


def forward_pass(
    net: Layered, weights: Sequence[Array], biases: Sequence[Array], layers: Sequence[Layer]
) -> list[Layer]:
    """The layers of a forward pass. Each gains `y_size`, the size of the terms behind its outputs."""
    cleaned: list[Layer] = []
    x = beside(layers[0]["x"], 1.0 if net.scaling_ else 0.0)
    for w, b, layer in zip(weights, biases, layers):
        size = np.abs(x) @ np.abs(w).T + np.abs(b)
        net_input = without_residue(layer["net"], size)
        y_size = np.where(net_input == layer["net"], np.abs(layer["y"]), np.maximum(size, 1.0))
        y = beside(layer["y"], y_size)
        cleaned.append(layer | {"x": x, "net": net_input, "y": y, "y_size": y_size})
        x = y
    return cleaned


def layered_steps(net: Layered, steps: Sequence[Step]) -> Iterator[Step]:
    """The steps of a layered network, ready to print.

    Each entry of `layers` has a row for each row of data, even without a batch. `parameters` holds, for each
    layer, tables with a row for each unit: its weights and then its bias.
    """
    earlier: list[Layer] = []
    for step in steps:
        with np.errstate(all="ignore"):
            parameters = [_parameters(step, index) for index in range(len(step.layers))]
            for table, before in zip(parameters, earlier):
                for name in CARRIED.keys() & table.keys():
                    table[name] = np.where(before[CARRIED[name]] == 0, beside(table[name], 1.0), table[name])
            layers = _layers(net, step, parameters)
            for table, layer in zip(parameters, layers):
                _clean_update(net, step, table, layer)
        earlier = parameters
        yield Step(step | {"layers": layers, "parameters": parameters})


def _parameters(step: Step, index: int) -> Layer:
    entries = {name: (name, f"bias_{name}") for name in ("change", "gradients", *OPTIMISER) if name in step}
    entries["old"] = ("old_weights", "old_biases")
    entries["new"] = ("new_weights", "new_biases") if "new_weights" in step else ("weights", "biases")
    return {name: np.column_stack([step[w][index], step[b][index]]) for name, (w, b) in entries.items()}


def _layers(net: Layered, step: Step, parameters: list[Layer]) -> list[Layer]:
    layers = step.layers
    if np.ndim(step.x) == 1:
        layers = [{name: np.asarray(values)[None] for name, values in layer.items()} for layer in layers]
    weights = [table["old"][:, :-1] for table in parameters]
    layers = forward_pass(net, weights, [table["old"][:, -1] for table in parameters], layers)
    top = layers[-1]
    top["d"] = beside(top["d"], 1.0 if net.target_scaling_ else 0.0)
    size = np.abs(top["d"]) + top["y_size"]
    top["difference"] = beside(top["d"] - top["y"], size)
    top["error"] = beside(top["error"], size)
    if "squared_error" in top:
        top["squared_error"] = np.where(top["difference"].any(axis=1), top["squared_error"], 0.0)
    for index in reversed(range(len(layers))):
        layer = layers[index]
        if layer is not top:
            size = np.abs(layers[index + 1]["delta"]) @ np.abs(weights[index + 1])
            layer["error"] = without_residue(layer["error"], size)
        layer["delta"] = np.where(layer["error"] == 0, 0.0, layer["delta"])
    sizes = {"x_mean": top["x"], "y_mean": np.abs(top["y"]) + np.abs(top["d"]), "explained": top["x"][:, None]}
    for name in sizes.keys() & top.keys():
        top[name] = beside(top[name], np.abs(sizes[name]).max())
    return layers


def _term_sizes(net: Layered, rate: float, old: Array, layer: Layer) -> Array | None:
    """For each parameter, the sum over the rows of the magnitude of the rule's formula, if it runs on arrays."""
    rule = copy.copy(net.rule_)
    assert isinstance(rule, SynapticRule)
    vars(rule)["rate"] = rate
    total = np.zeros(old.shape)
    for row in range(len(layer["x"])):
        seen = {name: layer[name][row] for name in Synapse._fields if name in layer}
        seen["y"] = seen["d"] if net.clamps_outputs() else seen["y"]
        values: Layer = {name: np.reshape(value, (-1, 1)) for name, value in seen.items()}
        values["w"] = old
        for name in seen.keys() & {"x", "x_mean"}:
            values[name] = np.append(seen[name], 1.0)
        if "explained" in seen:
            values["explained"] = np.column_stack([seen["explained"], seen["y"] * old[:, -1]])
        if "carried" in seen:
            values["carried"] = np.column_stack([seen["carried"], layer["bias_carried"][row]])
        try:
            total += np.abs(rule.change(Synapse(**values)))
        except (ArithmeticError, TypeError, ValueError):
            return None
    return total


def _clean_update(net: Layered, step: Step, table: Layer, layer: Layer) -> None:
    old = np.abs(table["old"])
    rate = 1.0 if "m" in table else step.rate
    cause = _term_sizes(net, rate, table["old"], layer) if len(layer["x"]) == len(step.rows) else None
    if cause is not None:
        if "gradients" in table:
            inputs = np.column_stack([layer["x"], np.ones(len(layer["x"]))])
            table["gradients"] = without_residue(table["gradients"], np.abs(layer["delta"]).T @ np.abs(inputs))
        if "formula_value" in table:
            cause = _clean_optimiser(net, step, table, cause)
        table["change"] = without_residue(table["change"], np.where(cause == 0, 0.0, old + cause))
    table["new"] = beside(table["new"], old + np.abs(table["change"]))
    table["new"] = np.where((old == 0) & (table["change"] == 0), beside(table["new"], 1.0), table["new"])


def _clean_optimiser(net: Layered, step: Step, table: Layer, term_sizes: Array) -> Array:
    """Returns the size of the terms that make up Δw."""
    l1 = net.network_settings_.get("l1") or 0.0
    l2 = net.network_settings_.get("l2") or 0.0
    penalty = l2 * np.abs(table["old"]) + l1
    table["formula_value"] = without_residue(table["formula_value"], term_sizes)
    if "m" not in table:
        return np.abs(table["formula_value"]) + step.rate * penalty + np.abs(table.get("previous_change", 0.0))
    table["g"] = without_residue(table["g"], np.abs(table["formula_value"]) + penalty)
    table["m"] = without_residue(table["m"], np.abs(table["old_m"]) + np.abs(table["g"]))
    table["v"] = without_residue(table["v"], table["old_v"] + table["g"] ** 2)
    table["m_hat"] = np.where(table["m"] == 0, 0.0, table["m_hat"])
    table["v_hat"] = np.where(table["v"] == 0, 0.0, table["v_hat"])
    return np.where(table["m"] == 0, 0.0, step.rate)

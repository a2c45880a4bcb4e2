"""Sets out the steps of a single-layer or a multilayer network."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.formulas import carried_header, filled, written
from learnrules.networks.core.network import Network
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import (
    MOST_TERMS,
    Line,
    beside,
    beside_largest,
    dot_product,
    factor,
    first_of,
    input_header,
    matrix,
    numbered,
    pattern_table,
    tabulate,
)
from learnrules.rules.formula import analyse

from . import residue
from .layers import Layered
from .weight_tables import BIAS, reduction, seen_by, update_tables

MOST_UNITS = 20  # of one layer


def unit_names(net: Network) -> list[list[str]]:
    """h1, h2 in a lone hidden layer; h1.1, h2.1 where there are several; y1, y2 at the output."""
    *hidden, outputs = map(len, net.biases_)
    names = [numbered(size, f"h{layer + 1}." if len(hidden) > 1 else "h") for layer, size in enumerate(hidden)]
    return [*names, numbered(outputs, "y") if outputs > 1 else ["y"]]


def _squared_error_header(net: Layered) -> str:
    return "‖d − y‖²" if len(net.biases_[-1]) > 1 else "(d − y)²"


def epoch_errors(net: Layered, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The total squared error of each whole epoch, with each row taken before its own update."""
    if not any("epoch_squared_error" in step for step in steps):
        return
    lines = []
    faultless = True
    for step in residue.layered_steps(net, steps):
        faultless &= not step.layers[-1]["squared_error"].any()
        if "epoch_squared_error" in step:
            lines.append([step.epoch, "0" if faultless else show(step.epoch_squared_error)])
            faultless = True
    yield Table(["epoch", f"Σ {_squared_error_header(net)}"], lines)


def single_layer(
    net: Layered, steps: Sequence[Step], names: Sequence[str], show: Figures, symbol: str = "x"
) -> Iterator[Block]:
    """A line for each row and unit. `symbol` stands for the inputs."""
    steps = list(residue.layered_steps(net, steps))
    plain = "formula_value" not in steps[0]  # the formula's value is Δw
    units = range(len(net.biases_[0]))
    lines = []
    for step in steps:
        batched = len(step.rows) > 1
        own = []
        for row in range(len(step.layers[0]["x"])):
            for unit in units:
                line = _response(net, step, row, unit, show)
                if plain:
                    line |= _formulas(net, step, row, unit, show)
                if plain and not batched:
                    line |= _outcome(net, step, unit, show)
                own.append(line)
        if plain and batched:
            total = f"{reduction(net)} of the {len(step.rows):,} rows"
            own += [{"formula": total} | _unit(net, unit) | _outcome(net, step, unit, show) for unit in units]
        own[0] |= {"step": step.step, "epoch": step.epoch}
        if net.network_settings_["schedule"] != "constant":
            own[0]["rate"] = show.significant(step.rate)
        lines += own
    yield tabulate(_headers(net, names, symbol), lines, keys=["step", "row", "unit"], folds=["formula", "w"])
    if any(len(_rows_in_hand(step)) < len(step.rows) for step in steps):
        yield "Of a batch this large, only the last rows are recorded. Δw comes from them all."
    if not plain:
        yield from update_tables(net, steps, [names, *unit_names(net)], show)


def _has_threshold(net: Layered) -> bool:
    """Whether the bias is shown as a threshold, θ = −b."""
    return net.network_settings_.get("threshold") is not None


def _headers(net: Layered, names: Sequence[str], symbol: str) -> dict[str, str]:
    offset = "θ" if _has_threshold(net) else "b"
    output = "d" if net.clamps_outputs() else "y"
    bias_formula = written(net, x="1", x_mean="1", w="b", explained=f"{output}·b")
    return {
        "step": "step",
        "epoch": "epoch",
        "rate": "η",
        "row": "row",
        "x": input_header(symbol, names),
        "unit": "unit",
        "net": "net",
        "y_mean": "p",
        "y": "y",
        "d": "d",
        "reward": "r",
        "difference": "d − y",
        "squared_error": _squared_error_header(net),
        "error": "e",
        "slope": "f′",
        "y2_mean": f"⟨{output}²⟩",
        "carried": carried_header(net),
        "formula": written(net, x=symbol),
        "change": "Δw",
        "bias_formula": f"−({bias_formula})" if _has_threshold(net) else bias_formula,
        "bias_change": f"Δ{offset}",
        "w": "w",
        "b": offset,
        "pocket": "pocket w",
        "pocket_bias": f"pocket {offset}",
    }


def _unit(net: Layered, unit: int) -> Line:
    return {"unit": unit + 1} if len(net.biases_[0]) > 1 else {}


def _response(net: Layered, step: Step, row: int, unit: int, show: Figures) -> Line:
    """What one unit made of one row."""
    layer = step.layers[0]
    reads = analyse(net.rule_).reads
    names = ["net", "y"]
    if net.target_shape_ is not None:
        names.append("d")
    if net.supervised:
        names.append("difference")
    if reads & {"error", "delta"} and net.network_settings_.get("loss") not in ("squared", "cross-entropy"):
        names.append("error")
    if reads & {"slope", "delta"} and net.network_settings_["activation"] != ["linear"]:
        names.append("slope")
    if "y2_mean" in reads:
        names.append("y2_mean")
    if getattr(net.rule_, "stochastic", False) and "y_mean" in reads:
        names.append("y_mean")
    if "carried" in reads:
        names.append("carried")
    line = _unit(net, unit) | {name: show(layer[name][row, unit]) for name in names}
    if unit == 0:
        line["x"] = show(layer["x"][row])
        line |= {name: show(layer[name][row]) for name in ("squared_error", "reward") if name in layer}
        if np.ndim(step.x) > 1:
            line["row"] = _rows_in_hand(step)[row] + 1
    return line


def _rows_in_hand(step: Step) -> np.ndarray:
    """The rows that `layers` tells of. Of a very large batch, the record holds only the last."""
    return step.rows[-len(np.atleast_2d(step.y)) :]


def _formulas(net: Layered, step: Step, row: int, unit: int, show: Figures) -> Line:
    line = {"formula": filled(net.rule_, step.rate, seen_by(net, step, 0, row, unit, None, show), show)}
    if net.network_settings_["bias"] is True and line["formula"]:
        text = filled(net.rule_, step.rate, seen_by(net, step, 0, row, unit, BIAS, show), show)
        line["bias_formula"] = f"−({text})" if _has_threshold(net) else text
    return line


def _outcome(net: Layered, step: Step, unit: int, show: Figures) -> Line:
    """How a unit's weights changed, and where they ended."""
    change = step.parameters[0]["change"][unit]
    new = step.parameters[0]["new"][unit]
    sign = -1 if _has_threshold(net) else 1
    bias = net.network_settings_["bias"]
    line = {"change": show(change[:BIAS]), "w": show(new[:BIAS])}
    if bias is True:
        line["bias_change"] = show(sign * change[BIAS])
    if bias and bias != "midway":
        line["b"] = show(sign * new[BIAS])
    if net.network_settings_.get("keep") == "best":
        line["pocket"] = show(beside_largest(step.weights[0][unit]))
        line["pocket_bias"] = show(sign * step.biases[0][unit]) if bias else ""
    return line


def forward(net: Layered, weights: Any, biases: Any, layers: Sequence[dict], show: Figures) -> Iterator[Block]:
    """The forward pass of one row."""
    biased = bool(net.network_settings_["bias"])
    lines = []
    for names, w, b, seen in zip(unit_names(net), weights, biases, layers):
        for k, name in enumerate(names[:MOST_UNITS]):
            line = {key: show(seen[key][k]) for key in ("net", "dropout", "y") if key in seen}
            lines.append(line | {"unit": name, "sum": dot_product(w[k], seen["x"], show, b[k] if biased else None)})
    headers = {
        "unit": "unit",
        "sum": "Σ w·x + b" if biased else "Σ w·x",
        "net": "net",
        "dropout": "dropout r",
        "y": "output = r·f(net)" if "dropout" in layers[0] else "output",
    }
    yield tabulate(headers, lines, keys=["unit"])
    yield from first_of(MOST_UNITS, max(map(len, biases)), "units of the widest layer")


def _backward(net: Layered, weights: Any, layers: Sequence[dict], show: Figures) -> Table:
    lines = []
    units = unit_names(net)
    for index in reversed(range(len(layers))):
        seen = layers[index]
        for k, name in enumerate(units[index][:MOST_UNITS]):
            source = ""
            if index < len(layers) - 1:
                source = dot_product(weights[index + 1][:, k], layers[index + 1]["delta"], show)
            elif seen["error"][k] == seen["difference"][k]:
                source = f"{show(seen['d'][k])} − {factor(show(seen['y'][k]))}"
            lines.append([name, source, show(seen["error"][k]), show(seen["slope"][k]), show(seen["delta"][k])])
    slope = "r·f′(net)" if "dropout" in layers[0] else "f′(net)"
    return Table(["unit", "d − y, or Σ w·δ above", "e = −∂E/∂y", slope, "δ = e·f′"], lines)


def _passes(net: Layered, step: Step, row: int, show: Figures) -> Iterator[Block]:
    """Forward and backward for one row."""
    layers = [{name: values[row] for name, values in layer.items()} for layer in step.layers]
    weights = [table["old"][:, :BIAS] for table in step.parameters]
    biases = [table["old"][:, BIAS] for table in step.parameters]
    top = layers[-1]
    yield f"Forward from x = {show(layers[0]['x'])}, with target d = {show(top['d'])}:"
    yield from forward(net, weights, biases, layers, show)
    sentence = f"The squared error is {_squared_error_header(net)} = {show(top['squared_error'])}."
    if len(step.rows) == 1:
        faultless = top["squared_error"] == 0
        sentence += f" The loss is E = {show(beside(step.loss, 1.0) if faultless else step.loss)}."
    if not analyse(net.rule_).reads & {"error", "slope", "delta"}:
        yield sentence
        return
    if net._using.loss.cancels_slope:
        sentence += " This loss cancels the slope of the output function, so an output unit takes e = d − y."
    yield f"{sentence} Backward:"
    yield _backward(net, weights, layers, show)


def multilayer(net: Layered, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
    for step in residue.layered_steps(net, steps):
        rows = len(step.layers[0]["x"])
        yield Heading(f"Step {step.step}, epoch {step.epoch}")
        for row in range(min(rows, MOST_TERMS)):
            yield from _passes(net, step, row, show)
        if rows > MOST_TERMS:
            yield f"This shows {MOST_TERMS} of the batch's {len(step.rows):,} rows. Δw comes from them all."
        if len(step.rows) > 1:
            yield f"The batch’s mean loss is E = {show(step.loss)}."
        yield from update_tables(net, [step], [names, *unit_names(net)], show)


def solution(steps: Sequence[Step], names: Sequence[str], show: Figures, symbol: str = "x") -> Iterator[Block]:
    """The rows of a single layer whose weights are solved for, and those weights."""
    last = steps[-1]
    yield from pattern_table(steps, input_header(symbol, names), show)
    reach = np.abs(last.d).max(axis=0)  # a weight is zero if it adds next to nothing to its output
    largest_inputs = np.abs(last.x).max(axis=0)
    w = beside(last.weights[0], reach[:, None] / np.where(largest_inputs > 0, largest_inputs, 1.0))
    yield from matrix("weights", numbered(len(w)), names, w, show)
    if last.biases[0].any():
        yield f"Biases: {show(beside(last.biases[0], reach))}"

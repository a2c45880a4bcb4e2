"""Sets out the steps of a single-layer or a multilayer network."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.runs import Step
from learnrules.rules.formula import analyse, in_numbers, in_symbols

from .document import Block, Figures, Heading, Table

MOST_LINES = 40  # of one table in one step


def factor(text: str) -> str:
    return f"({text})" if text.startswith("−") else text


def dot_product(w: np.ndarray, x: np.ndarray, show: Figures, bias: float | None = None) -> str:
    terms = [f"{factor(show(a))}·{factor(show(b))}" for a, b in zip(w[:6], x)] + ["…"] * (len(w) > 6)
    return " + ".join(terms + ([] if bias is None else [factor(show(bias))]))


def matrix(title: str, rows: Sequence[str], columns: Sequence[str], values: Any, show: Figures) -> Table:
    """A table of numbers, of which a large one shows its top left corner."""
    cut = [[name, *map(show, line[:20]), *["…"] * (len(columns) > 20)] for name, line in zip(rows[:MOST_LINES], values)]
    return Table([title, *columns[:20], *["…"] * (len(columns) > 20)], cut)


def shortened(table: Table) -> Table:
    more = [["…"] + [""] * (len(table.header) - 1)] * (len(table.rows) > MOST_LINES)
    return table._replace(rows=[*table.rows[:MOST_LINES], *more])


def without_blanks(header: list[str], rows: list[list[Any]]) -> Table:
    kept = [k for k in range(len(header)) if any(row[k] for row in rows)]
    return Table([header[k] for k in kept], [[row[k] for k in kept] for row in rows])


def _synapses(step: Step, layer: int, row: int, biased: bool) -> list[dict[str, Any]]:
    """For each unit, what its connections saw of one row."""
    seen = {name: np.atleast_2d(values)[row] for name, values in step.layers[layer].items()}
    w, x = step.old_weights[layer], seen.pop("x")
    shared = {"x": x, "power": x @ x + biased, "x_mean": step.x_mean, "rate": step.rate}
    if len(step.layers) == 1:
        seen |= {"y_mean": step.y_mean, "y2_mean": step.y2_mean, "explained": np.cumsum(seen["y"][:, None] * w, axis=0)}
    return [shared | {"w": w[k]} | {name: values[k] for name, values in seen.items()} for k in range(len(w))]


def single_layer(net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
    settings, rule, taught = net.settings_, net.rule_, net.target_shape_ is not None
    reads, many, learns_bias = analyse(rule).reads, len(net.biases_[0]) > 1, settings["bias"] is True
    sign, offset = (-1, "θ") if settings["threshold"] is not None else (1, "b")
    extra = [
        name
        for name in ("slope", "y2_mean")
        if name in reads and (name != "slope" or settings["activation"] != ["linear"])
    ]
    lines, varies = [], settings["schedule"] != "constant"
    for step in steps:
        rows = len(np.atleast_2d(step.x))
        for row in range(rows):
            for k, seen in enumerate(_synapses(step, 0, row, learns_bias)):
                judged = seen | {"y": seen["d"]} if taught and not net.supervised else seen
                line = [
                    step.step if not row + k else "",
                    step.epoch if not row + k else "",
                    show(step.rate) * varies,
                    show(seen["x"]) * (not k),
                    str(k + 1) * many,
                ]
                line += [
                    show(seen["net"]),
                    show(seen["y"]),
                    show(seen["d"]) * taught,
                    show(seen["d"] - seen["y"]) * net.supervised,
                ]
                line += [*(show(seen[name]) for name in extra), in_numbers(rule, judged, show) or ""]
                ends = [step.change[0][k], sign * step.bias_change[0][k], step.weights[0][k], sign * step.biases[0][k]]
                shown = zip(ends, (True, learns_bias, True, bool(settings["bias"])))
                lines.append([*line, *(show(value) * (wanted and row == rows - 1) for value, wanted in shown)])
    header = [
        "step",
        "epoch",
        "η",
        f"x = ({', '.join(names)})" if 1 < len(names) <= 4 else "x",
        "unit",
        "net",
        "y",
        "d",
        "d − y",
    ]
    header += [
        *({"slope": "f′", "y2_mean": "⟨y²⟩"}[name] for name in extra),
        in_symbols(rule) or "",
        "Δw",
        f"Δ{offset}",
        "w",
        offset,
    ]
    if lines:
        yield without_blanks(header, lines)


def unit_names(net: Any) -> list[list[str]]:
    """h1, h2 in a lone hidden layer; h1.1, h2.1 where there are several; y1, y2 at the output."""
    sizes, deep = [len(biases) for biases in net.biases_], len(net.biases_) > 2
    hidden = [[f"h{f'{layer + 1}.' * deep}{k + 1}" for k in range(size)] for layer, size in enumerate(sizes[:-1])]
    return [*hidden, [f"y{k + 1}" for k in range(sizes[-1])] if sizes[-1] > 1 else ["y"]]


def forward(net: Any, weights: Any, biases: Any, layers: Sequence[dict], show: Figures) -> Table:
    lines = [
        [
            name,
            dot_product(w[k], seen["x"], show, b[k] if net.settings_["bias"] else None),
            show(seen["net"][k]),
            show(seen["y"][k]),
        ]
        for names, w, b, seen in zip(unit_names(net), weights, biases, layers)
        for k, name in enumerate(names[: MOST_LINES // 2])
    ]
    return Table(["unit", "Σ w·x" + " + b" * bool(net.settings_["bias"]), "net", "output"], lines)


def _backward(net: Any, step: Step, layers: Sequence[dict], show: Figures) -> Table:
    lines, units, top = [], unit_names(net), len(layers) - 1
    for index in range(top, -1, -1):
        seen = layers[index]
        for k, name in enumerate(units[index][: MOST_LINES // 2]):
            if index < top:
                source = dot_product(step.old_weights[index + 1][:, k], layers[index + 1]["delta"], show)
            else:
                source = f"{show(seen['d'][k])} − {factor(show(seen['y'][k]))}" * bool(
                    seen["error"][k] == seen["d"][k] - seen["y"][k]
                )
            lines.append([name, source, show(seen["error"][k]), show(seen["slope"][k]), show(seen["delta"][k])])
    return Table(["unit", "d − y, or Σ w·δ above", "e = −∂E/∂y", "f′(net)", "δ = e·f′"], lines)


def multilayer(net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
    units, biased = [list(names), *unit_names(net)], net.settings_["bias"] is True
    for step in steps:
        rows = len(np.atleast_2d(step.x))
        yield Heading(f"Step {step.step}, epoch {step.epoch}")
        for row in range(min(rows, 8)):
            layers = [{name: np.atleast_2d(values)[row] for name, values in layer.items()} for layer in step.layers]
            yield f"Forward from x = {show(layers[0]['x'])}, with target d = {show(layers[-1]['d'])}:"
            yield forward(net, step.old_weights, step.old_biases, layers, show)
            yield f"The {'batch’s mean ' * (rows > 1)}loss is E = {show(step.loss)}." + " Backward:" * (
                "gradients" in step
            )
            if "gradients" in step:
                yield _backward(net, step, layers, show)
        lines = []
        for index in reversed(range(len(step.layers))):
            for k, seen in enumerate(_synapses(step, index, 0, biased)[: MOST_LINES + 1]):
                tables = [("gradients", "bias_gradients"), ("change", "bias_change"), ("weights", "biases")]
                for j, sender in [*enumerate(units[index][: MOST_LINES + 1]), *[(None, "bias")] * biased]:
                    one = seen | (
                        {"x": 1.0, "w": step.old_biases[index][k]}
                        if j is None
                        else {"x": seen["x"][j], "w": seen["w"][j]}
                    )
                    values = [
                        (show(step[b][index][k] if j is None else step[w][index][k, j]) if w in step else "")
                        for w, b in tables
                    ]
                    filled = (in_numbers(net.rule_, one, show) or "") if rows == 1 else ""
                    if "gradients" in step or index < len(step.layers) - 1:
                        lines.append(
                            [f"{sender} → {units[index + 1][k]}", show(one["w"]), values[0], filled, *values[1:]]
                        )
        yield shortened(
            without_blanks(["weight", "old", "∂E/∂w = −δ·x", in_symbols(net.rule_) or "", "Δw", "new"], lines)
        )

"""The tables of a trace: forward in time, backward in time, and the weights."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, beside_largest, first_of, matrix, numbered


def in_time(step: Step, columns: dict[str, str], show: Figures, backward: bool = False) -> Iterator[Block]:
    """A line for each of the step's rows. `columns` gives the header of each entry of the record."""
    count = min(len(step.rows), MOST_LINES)
    times = range(count)[::-1] if backward else range(count)
    lines = [[step.rows[t] + 1, *(show(step[name][t]) for name in columns)] for t in times]
    yield Table(["t", *columns.values()], lines)
    yield from first_of(count, len(step.rows), "rows")


def layers(
    titles: Sequence[str],
    weights: Sequence[np.ndarray],
    biases: Sequence[np.ndarray],
    names: Sequence[str],
    show: Figures,
) -> Iterator[Block]:
    """The hidden units' weights under the first title, and the outputs' under the second, if there is one."""
    units = numbered(len(weights[1]), "h")
    hidden = np.column_stack([weights[0], weights[1], biases[0]])
    yield from matrix(titles[0], units, [*names, *units, "bias"], hidden, show)
    if len(titles) > 1:
        yield from readout(titles[1], weights[2], biases[1], show)


def readout(title: str, v: np.ndarray, c: np.ndarray, show: Figures) -> Iterator[Block]:
    columns = [*numbered(v.shape[1], "h"), "bias"]
    return matrix(title, numbered(len(v), "y"), columns, beside_largest(np.column_stack([v, c])), show)


def through_time(step: Step, names: Sequence[str], how: str, show: Figures) -> Iterator[Block]:
    """One step of an Elman net. `how` says how the changes follow from the δs."""
    first, last = step.rows[[0, -1]] + 1
    yield Heading(
        f"Step {step.step}, epoch {step.epoch}: " + (f"rows {first} to {last}" if last > first else f"row {first}")
    )
    yield "Forward in time: net = U·x + W·h(t−1) + b, h = tanh(net), and y = V·h + c."
    forward = {"x": "x", "context": "h(t−1)", "net": "net", "h": "h", "y": "y", "d": "d", "error": "δ = d − y"}
    yield from in_time(step, forward, show)
    yield "Backward in time: a hidden unit has δ = (Σ V·δ(t) + Σ W·δ(t+1))·(1 − h²)."
    backward = {"from_outputs": "Σ V·δ(t)", "from_later": "Σ W·δ(t+1)", "hidden_delta": "hidden δ"}
    yield from in_time(step, backward, show, backward=True)
    yield how
    yield from layers(["ΔU, ΔW, Δb", "ΔV, Δc"], step.change, step.bias_change, names, show)
    new = step.get("new_weights", step.weights), step.get("new_biases", step.biases)
    yield from layers(["new U, W, b", "new V, c"], *new, names, show)


def collected(step: Step, leak: float, ridge: float, washout: int, show: Figures) -> Iterator[Block]:
    """The one step of a reservoir."""
    state = "tanh(net)" if leak == 1 else f"{show(1 - leak)}·h(t−1) + {show(leak)}·tanh(net)"
    yield Heading("The states")
    yield f"net = U·x + W·h(t−1) + b, and h = {state}."
    yield from in_time(step, {"x": "x", "net": "net", "h": "h", "d": "d"}, show)
    yield Heading("The readout")
    yield "H has a row (h, 1), and D a row d, for each t" + (f" after {washout:,}." if washout else ".")
    if "HH" in step:
        units = [*numbered(len(step.HH) - 1, "h"), "bias"]
        yield from matrix("HᵀH", units, units, step.HH, show)
        yield from matrix("HᵀD", units, numbered(step.HD.shape[1], "d"), step.HD, show)
    yield f"The readout solves (HᵀH + λI)·Vᵀ = HᵀD, with λ = {show.significant(ridge)}."
    yield from readout("V, c", step.weights[2], step.biases[1], show)

"""Sets out how patterns are stored in one pass, and how a recurrent network recalls them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks import Hopfield
from learnrules.networks.core.levels import low_state, to_states
from learnrules.networks.core.runs import Step

from .document import Block, Figures, Heading, Table
from .formulas import filled, written
from .layers import input_header
from .residue import beside, beside_largest
from .tables import MOST_LINES, Line, dot_product, first_of, matrix, numbered, tabulate

MOST_LINKS = 28  # that are all set out for each pattern: those of 8 units
FEW_LINKS = 4  # that serve as examples in a larger network
MOST_VISITS = 200  # beyond this, a recall shows only its flips


def weight_matrix(w: np.ndarray, show: Figures) -> Iterator[Block]:
    return matrix("weights", numbered(len(w)), numbered(w.shape[1]), beside_largest(w), show)


def _patterns(steps: Sequence[Step], header: str, show: Figures) -> Iterator[Block]:
    inputs = np.vstack([step.x for step in steps])
    lines: list[Line] = [{"pattern": row + 1, "x": show(x)} for row, x in enumerate(inputs[:MOST_LINES])]
    if "d" in steps[0]:
        for line, d in zip(lines, np.vstack([step.d for step in steps])):
            line["d"] = show(d)
    yield tabulate({"pattern": "pattern", "x": header, "d": "d"}, lines, keys=["pattern"])
    yield from first_of(MOST_LINES, len(inputs), "patterns")


def solution(steps: Sequence[Step], names: Sequence[str], show: Figures, symbol: str = "x") -> Iterator[Block]:
    """The rows of a single layer whose weights are solved for, and those weights."""
    last = steps[-1]
    yield from _patterns(steps, input_header(symbol, names), show)
    reach = np.abs(last.d).max(axis=0)  # a weight is zero if it adds next to nothing to its output
    largest_inputs = np.abs(last.x).max(axis=0)
    w = beside(last.weights[0], reach[:, None] / np.where(largest_inputs > 0, largest_inputs, 1.0))
    yield from matrix("weights", numbered(len(w)), names, w, show)
    if last.biases[0].any():
        yield f"Biases: {show(beside(last.biases[0], reach))}"


def storage(net: Any, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The patterns of a Hopfield net or a BAM, what each adds to the weights, and the weights."""
    last = steps[-1]
    if min(step.x.min() for step in steps) == -1 and np.any(net.levels_ != np.array([-1, 1])):
        yield "The patterns are stored as −1 and 1."
    if net.network_settings_["coding"] == "binary":
        yield "In recall, the units have the states 0 and 1."
    yield from _patterns(steps, "x", show)
    if written(net):
        yield from _additions(net, steps, show)
    yield from weight_matrix(last.weights[0], show)
    if last.biases[0].any():
        yield f"Biases: {show(beside(last.biases[0], np.abs(last.weights[0]).sum(axis=1)))}"


def _additions(net: Any, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    shown = np.ones(steps[0].change[0].shape, bool)
    if isinstance(net, Hopfield):
        sentence = "In the formula, x is the state of the sending unit and y that of the receiving unit."
        if not net.network_settings_["diagonal"]:
            np.fill_diagonal(shown, False)
            sentence += " No unit is linked to itself."
        if all(np.allclose(step.weights[0], step.weights[0].T, rtol=1e-12, atol=1e-15) for step in steps):
            shown = np.tril(shown)
            sentence += " The weights are symmetric, so each link is shown once."
        yield sentence
    links = np.argwhere(shown.T)
    count = len(links) if len(links) <= MOST_LINKS else FEW_LINKS
    lines = []
    for step in steps[:MOST_LINES]:
        own = [_addition(net, step, receiver, sender, show) for sender, receiver in links[:count]]
        lines += [line | {"pattern": step.step} for line in own[:1]] + own[1:]
    if lines:
        headers = {"pattern": "pattern", "link": "link", "formula": written(net), "change": "Δw", "w": "w"}
        yield tabulate(headers, lines, keys=["pattern", "link"])
        yield from first_of(count, len(links), "links")


def _addition(net: Any, step: Step, receiver: int, sender: int, show: Figures) -> Line:
    old = step.old_weights[0]
    rate = getattr(net.rule_, "rate", 1.0)
    seen = {"w": old[receiver, sender], "x": step.x[sender], "y": step.get("d", step.x)[receiver]}
    link = f"x{sender + 1} → y{receiver + 1}"
    if isinstance(net, Hopfield):
        link = f"{sender + 1} → {receiver + 1}"
        ends = [receiver, sender]
        seen["net"], seen["back"] = beside(step.net[ends], np.abs(old[ends]).sum(axis=1))
        seen["x_mean"] = seen["y_mean"] = beside(step.mean, 1.0)
    change = beside(step.change[0][receiver, sender], rate)
    new = step.weights[0][receiver, sender]
    return {"link": link, "formula": filled(net.rule_, rate, seen, show), "change": show(change), "w": show(new)}


def recall_coding(net: Any, show: Figures) -> Iterator[str]:
    """Says so, if the units' states are not the values that the user gave."""
    low = low_state(net.network_settings_["coding"])
    for off, on in np.unique(np.reshape(net.levels_, (-1, 2)), axis=0):
        if (off, on) != (low, 1):
            yield (
                f"The units have the states {show(low)} and 1. Your values {show(off)} and {show(on)} are shown "
                "as those states."
            )


def _flips(visit: Step) -> str:
    """Whether the unit flipped or, if all units were updated together, which of them did."""
    if np.ndim(visit.unit):
        return ", ".join(map(str, visit.unit[visit.flipped] + 1)) or "no"
    return "yes" if visit.flipped else "no"


def settling(net: Any, record: Step, show: Figures) -> Iterator[Block]:
    """Each visit to a unit of a Hopfield net or a Boltzmann machine, in the network's own coding."""
    low = low_state(net.network_settings_["coding"])
    w = beside_largest(net.weights_[0])
    b = net.biases_[0]
    size = np.abs(w).sum() + np.abs(b).sum()
    state = to_states(np.asarray(record.x, float), net.levels_, low)
    energy = f", with energy {show(beside(record.energy, size))}" if "energy" in record else ""
    yield f"From {show(state)}{energy}:"
    flips_only = len(record.steps) > MOST_VISITS
    lines = []
    for visit in record.steps:
        before = state
        state = to_states(np.asarray(visit.state, float), net.levels_, low)
        if flips_only and not np.any(visit.flipped):
            continue
        line = {name: show(visit[name]) for name in ("field", "rise", "probability") if name in visit}
        line |= {"sweep": visit.sweep, "flip": _flips(visit), "state": show(state)}
        line["energy"] = show(beside(visit.energy, size))
        if not np.ndim(visit.unit):
            line["unit"] = visit.unit + 1
            if "field" in visit:
                line["sum"] = dot_product(w[visit.unit], before, show, b[visit.unit] if b.any() else None)
        lines.append(line)
    headers = {
        "sweep": "sweep",
        "unit": "unit",
        "sum": "Σ w·s + b" if b.any() else "Σ w·s",
        "field": "net input",
        "rise": "ΔE",
        "probability": "P(flip)",
        "flip": "flip",
        "state": "state",
        "energy": "energy",
    }
    if lines:
        yield tabulate(headers, lines, keys=["sweep", "unit"], folds=["flip"])
    if flips_only:
        yield f"Of the {len(record.steps):,} visits to a unit, only those that flipped it are shown."


def resonance(net: Any, record: Step, show: Figures) -> Iterator[Block]:
    """The passes of a BAM, with a line for each receiving unit."""
    first = record.passes[0]
    known, unknown = ("x", "y") if first.direction == "forward" else ("y", "x")
    yield f"From {known} = {show(first.sent)}, with the units of {unknown} at 0:"
    size = np.abs(net.weights_[0]).sum()
    lines = []
    for one in record.passes:
        forward = one.direction == "forward"
        w = net.weights_[0] if forward else net.weights_[0].T
        names = numbered(len(w), "y" if forward else "x")
        own: list[Line] = [
            {"unit": name, "sum": dot_product(row, one.sent, show), "net": show(net_input), "state": show(state)}
            for name, row, net_input, state in zip(names[:MOST_LINES], w, one.net, one.state)
        ]
        own[0] |= {"pass": one.step, "direction": "x → y" if forward else "y → x"}
        own[-1]["energy"] = show(beside(one.energy, size))
        lines += own
    headers = {name: name for name in ("pass", "direction", "unit")}
    headers |= {"sum": "Σ w·s", "net": "net input", "state": "state", "energy": "energy"}
    yield tabulate(headers, lines, keys=["pass", "unit"])
    yield from first_of(MOST_LINES, max(net.weights_[0].shape), "units of the wider layer")
    if any((one.net == 0).any() for one in record.passes):
        results = {"keep": "keeps its state", "low": "turns off", "high": "turns on", "zero": "takes the state 0"}
        yield f"A net input of 0 is a tie, and the unit {results[net.network_settings_['tie']]}."
    yield f"Answer: {unknown} = {show(record.answer)}"


def states(net: Any, show: Figures) -> Iterator[Block]:
    yield Heading(f"Every state, at T = {show(net.network_settings_['temperature'] or 1)}")
    yield Table(["state", "energy", "probability"], [[*map(show, line)] for line in zip(*net.state_table())])

"""Sets out how patterns are stored in one pass, and how the two layers of a BAM answer each other."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.formulas import filled, written
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import (
    MOST_LINES,
    Line,
    beside,
    dot_product,
    first_of,
    numbered,
    pattern_table,
    tabulate,
    weight_matrix,
)

from .bidirectional import Bidirectional
from .hopfield import Hopfield

MOST_LINKS = 28  # that are all set out for each pattern: those of 8 units
FEW_LINKS = 4  # that serve as examples in a larger network


def storage(net: Hopfield | Bidirectional, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The patterns of a Hopfield net or a BAM, what each adds to the weights, and the weights."""
    last = steps[-1]
    if min(step.x.min() for step in steps) == -1 and np.any(net.levels_ != np.array([-1, 1])):
        yield "The patterns are stored as −1 and 1."
    if net.network_settings_["coding"] == "binary":
        yield "In recall, the units have the states 0 and 1."
    yield from pattern_table(steps, "x", show)
    if written(net):
        yield from _additions(net, steps, show)
    yield from weight_matrix(last.weights[0], show)
    if last.biases[0].any():
        yield f"Biases: {show(beside(last.biases[0], np.abs(last.weights[0]).sum(axis=1)))}"


def _additions(net: Hopfield | Bidirectional, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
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


def _addition(net: Hopfield | Bidirectional, step: Step, receiver: int, sender: int, show: Figures) -> Line:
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


def resonance(net: Hopfield | Bidirectional, record: Step, show: Figures) -> Iterator[Block]:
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

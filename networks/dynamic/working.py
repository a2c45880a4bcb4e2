"""Sets out the weights of a network with real-valued states, and its steps from a probe."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Heading
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import (
    MOST_LINES,
    MOST_TERMS,
    Line,
    beside_largest,
    dot_product,
    first_of,
    matrix,
    numbered,
    pattern_table,
    tabulate,
    weight_matrix,
)

from .hamming import Hamming
from .network import Dynamic

MOST_IN_FULL = 100  # lines, one for each unit in each step
FIRST_STEPS = 3  # that a longer run shows in full


def storage(net: Dynamic, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The patterns, and the weights that they give."""
    if np.any(net.levels_ != np.array([-1, 1])):
        yield "The patterns and the probes are shown in the units' own values, from −1 to 1."
    yield from pattern_table(steps, "x", show)
    if isinstance(net, Hamming):
        w = net.weights_[0]
        yield f"Each pattern has a unit that scores the probe, with the bias {show(net.biases_[0][0])}:"
        yield from matrix("weights", numbered(len(w)), numbered(w.shape[1], "x"), w, show)
        usual = "" if net.rule_.epsilon else ", with ε = 1 / the number of patterns"
        yield f"The scores are the starting outputs of a Maxnet{usual}:"
    else:
        own = "" if net.network_settings_["diagonal"] else " No unit is linked to itself."
        rate = show.significant(getattr(net.rule_, "rate", 1.0))
        yield f"By Hebb's rule, each pattern adds {rate}·x·xᵀ to the weights.{own}"
    yield from weight_matrix(net.weights_[-1], show)


def _scores(net: Hamming, record: Step, show: Figures) -> Iterator[Block]:
    probe = net._signed(np.asarray(record.x, float))
    yield f"The scores of the probe {show(probe)}:"
    lines = [
        {"pattern": unit + 1, "sum": dot_product(w, probe, show, b), "score": show(score)}
        for unit, (w, b, score) in enumerate(zip(net.weights_[0][:MOST_LINES], net.biases_[0], record.start))
    ]
    yield tabulate({"pattern": "pattern", "sum": "Σ w·x + b", "score": "score"}, lines, keys=["pattern"])
    yield from first_of(MOST_LINES, len(record.start), "patterns")


def _in_full(net: Dynamic, record: Step, count: int, show: Figures) -> Iterator[Block]:
    """The first steps, with a line for each unit."""
    w, before, lines = beside_largest(net.weights_[-1]), record.start, []
    driven = record.external.any()
    for step in record.steps[:count]:
        for unit in range(min(len(w), MOST_LINES)):
            linked = (w[unit] != 0) if w[unit].any() else np.ones(len(w), bool)
            line: Line = {"step": "" if unit else step.step, "unit": unit + 1, "net": show(step.net[unit])}
            line["sum"] = dot_product(w[unit, linked], before[linked], show, record.external[unit] if driven else None)
            line["u"] = show(step.u[unit]) if "u" in step else ""
            lines.append(line | {"y": show(step.state[unit])})
        before = step.state
    total = "Σ w·y + external input" if driven else "Σ w·y"
    headers = {"step": "step", "unit": "unit", "sum": total, "net": "net input", "u": "state u", "y": "output y"}
    yield tabulate(headers, lines, keys=["step", "unit"])
    yield from first_of(MOST_LINES, len(w), "units")
    if count < len(record.steps):
        yield f"This shows the arithmetic of the first {count:,} of {len(record.steps):,} steps."


def _summary(net: Dynamic, record: Step, show: Figures) -> Iterator[Block]:
    """A line for each step. A long run that nobody asked for shows its first steps and its last."""
    steps = record.steps
    most = 10 * MOST_LINES if net.network_settings_["max_steps"] else MOST_LINES // 2
    shown = steps if len(steps) <= most else [*steps[: most - 1], steps[-1]]
    has_energy = net.rule_.stores and not net.rule_.competes
    lines: list[Line] = []
    for step in [Step(step=0, state=record.start, energy=record.energy), *shown]:
        line = {"step": step.step, "y": show(step.state), "energy": show(step.energy) if has_energy else ""}
        lines.append(line | {"share": show(step.share) if step.get("share", 1) < 1 else ""})
    yield tabulate({"step": "step", "y": "outputs", "energy": "energy", "share": "share of dt"}, lines, keys=["step"])
    if len(shown) < len(steps):
        yield f"This shows the first {most - 1} steps and the last. To see more, give --max-steps."
    if any(step.get("share", 1) < 1 for step in steps):
        yield "Where a whole step would have raised the energy, only a share of it was taken."


def settling(net: Dynamic, record: Step, show: Figures) -> Iterator[Block]:
    """The run from one probe."""
    if isinstance(net, Hamming):
        yield from _scores(net, record, show)
    yield Heading(f"From {show(record.start)}")
    if "u" in record:
        yield f"The states u that give these outputs are {show(record.u)}."
    units = len(record.start)
    short = units * len(record.steps) <= MOST_IN_FULL
    count = len(record.steps) if short else FIRST_STEPS if units <= 2 * MOST_TERMS else 1
    yield from _in_full(net, record, min(count, len(record.steps)), show)
    yield from _summary(net, record, show)

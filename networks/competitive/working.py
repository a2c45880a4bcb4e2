"""Sets out the steps of a competition: who wins, and how the units move."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.formulas import carried_header, clipping, filled, written
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, Line, beside, first_of, tabulate

from .network import Competitive

MOST_MOVED = 9  # units in one step
MOST_COMPARED = 9  # distances, among which a reader can find the winner's
MEASURES = {"euclidean": "squared distances", "dot": "dot products"}


def measure_of(net: Competitive) -> str:
    """The header over the numbers that decide the winner."""
    return MEASURES.get(net.network_settings_["metric"], "distances")


def competition(net: Competitive, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    lines = []
    for step in steps:
        moved = _movers(step)
        own = [_move(net, step, unit, show) for unit in moved[:MOST_MOVED]]
        if len(moved) > MOST_MOVED:
            own.append({"unit": "…", "formula": f"and {len(moved) - MOST_MOVED:,} more units"})
        own[0] |= _contest(net, step, show)
        lines += own
    if "handicapped" in steps[0]:
        yield from _conscience(net, steps, show)
    if "radius" in steps[0]:
        yield "A unit's y follows from its rank and the range λ. The winner has rank 0."
    if "ratio" in steps[0]:
        yield "The winner and the runner-up learn only if their labels suit the rule and the row is in the window."
        if window := getattr(net.rule_, "window", None):
            yield f"It is in the window if the ratio of the two distances is above {show((1 - window) / (1 + window))}."
    headers = {
        "step": "step",
        "epoch": "epoch",
        "rate": "η",
        "x": "x",
        "label": "label",
        "measured": measure_of(net),
        "radius": "λ",
        "winner": "winner",
        "winning": f"its {measure_of(net).removesuffix('s')}",
        "runner_up": "runner-up",
        "ratio": "ratio of distances",
        "unit": "unit",
        "rank": "rank",
        "own_label": "its label",
        "carried": carried_header(net),
        "formula": written(net),
        "change": "Δw",
        "normalised": "(w + Δw)/‖w + Δw‖",
        "w": "w",
    }
    yield tabulate(headers, lines, keys=["step", "unit"], folds=["formula", "normalised"])
    yield from clipping(net, show)


def _size(step: Step) -> float:
    """Of the numbers in this step, against which a tiny one is a rounding error."""
    return float(max(np.abs(step.x).max(), np.abs(step.old_weights[0]).max()))


def _distances(net: Competitive, step: Step) -> np.ndarray:
    """What the winner has least of. Under metric=dot it is minus the dot product."""
    if "net" in step:
        return beside(0.0 - step.net, np.abs(step.old_weights[0]) @ np.abs(step.x))
    return beside(step.distances, 1.0 if net.network_settings_["metric"] == "cosine" else _size(step))


def _movers(step: Step) -> list[int]:
    """The winner and the units that moved, the most active first."""
    if "runner_up" in step:
        return list(dict.fromkeys([step.winner, step.runner_up]))
    units = {step.winner, *np.flatnonzero(step.change[0].any(axis=1)).tolist()}
    return sorted(units, key=lambda unit: (step.rank[unit] if "rank" in step else -step.y[unit], unit))


def _contest(net: Competitive, step: Step, show: Figures) -> Line:
    distances = _distances(net, step)
    measured = {"euclidean": distances**2, "dot": -distances}.get(net.network_settings_["metric"], distances)
    line = {"step": step.step, "epoch": step.epoch, "x": show(step.x), "label": str(step.get("label", ""))}
    if net.network_settings_["schedule"] != "constant":
        line["rate"] = show.significant(step.rate)
    if "radius" in step:
        line["radius"] = show.significant(step.radius)
    if "ratio" in step:
        line |= {"runner_up": step.runner_up + 1, "ratio": show(step.ratio)}
    if len(measured) > MOST_COMPARED:
        line["winning"] = show(measured[step.winner])
    return line | {"measured": show(measured), "winner": step.winner + 1}


def _move(net: Competitive, step: Step, unit: int, show: Figures) -> Line:
    size = _size(step)
    old = step.old_weights[0][unit]
    seen = {"x": step.x, "w": beside(old, size), "y": step.y[unit], "net": -_distances(net, step)[unit]}
    seen |= {name: step[name][unit] for name in ("d", "rank", "carried") if name in step}
    seen["x_average"] = step.get("x_average")
    line = {"unit": unit + 1, "formula": filled(net.rule_, step.rate, seen, show)}
    line |= {name: show(seen[name]) for name in ("rank", "carried") if name in step}
    if "ratio" in step:
        line["own_label"] = str(net.unit_labels_[unit])
    change = step.change[0][unit]
    if "lengths" in step and step.lengths[unit]:
        change = step.moved[unit] - old
        line["normalised"] = f"{show(beside(step.moved[unit], size))}/{show(step.lengths[unit])}"
    new = step.get("new_weights", step.weights)[0][unit]
    return line | {"change": show(beside(change, size)), "w": show(beside(new, size))}


def _conscience(net: Competitive, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    units = len(net.weights_[0])
    strength = show.significant(net.network_settings_["conscience"])
    lines = []
    for step in steps:
        for unit, distance in enumerate(_distances(net, step)[:MOST_LINES]):
            handicap = f"{strength}·{show(step.spread)}·{units}·{show(step.wins[unit])}/{show(step.total_wins)}"
            line = {"unit": unit + 1, "sum": f"{show(distance)} + {handicap}"}
            line["handicapped"] = show(beside(step.handicapped[unit], _size(step)))
            lines.append(line | ({"step": step.step} if unit == 0 else {}))
    distance = "minus the dot product" if net.network_settings_["metric"] == "dot" else "the distance"
    yield (
        f"With a conscience c, the unit with the least handicapped distance wins. Here r is {distance}, "
        "and the range is the largest r minus the smallest."
    )
    headers = {
        "step": "step",
        "unit": "unit",
        "sum": "r + c·range·units·wins/(all wins + 1)",
        "handicapped": "handicapped distance",
    }
    yield tabulate(headers, lines, keys=["step", "unit"])
    yield from first_of(MOST_LINES, units, "units")

"""Sets out the steps of a Boltzmann machine: its sampling, and the changes of its weights and biases."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.formulas import filled, written
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, Line, beside, first_of, numbered, tabulate

from .machine import Boltzmann

MOST_CHAINS = 8


class Parameter(NamedTuple):
    """A weight or a bias in one step."""

    name: str
    clamped: float
    free: float
    old: float
    change: float
    new: float


def phases(net: Boltzmann, step: Step, flips: bool, show: Figures) -> Iterator[Block]:
    yield Heading(f"Step {step.step}, epoch {step.epoch}")
    yield f"Temperatures: {', '.join(map(show, step.temperatures[:MOST_LINES]))}"
    yield from first_of(MOST_LINES, len(step.temperatures), "temperatures")
    if flips and "flips" in step:
        yield from _flips(step, show)
    if "dreams" in step:
        yield from _gibbs_steps(net, step, show)
    links = step.links if "links" in step else list(itertools.islice(np.ndindex(step.clamped.shape), MOST_LINES))
    headers = {"name": "link", "clamped": "ρ⁺", "free": "ρ⁻", "formula": written(net), "change": "Δw", "new": "w"}
    if len(links):
        lines = [_line(net, step, _weight(step, i, j), show) for i, j in links[:MOST_LINES]]
        yield tabulate(headers, lines, keys=["name"])
        yield from first_of(MOST_LINES, len(links) if "links" in step else step.clamped.size, "links")
    if net.network_settings_["bias"] is True:
        biases = _biases(net, step)
        yield "A bias is a link to a unit that is always 1, so its ρ is the mean state of its own unit:"
        headers |= {"name": "bias of", "formula": written(net, w="b"), "change": "Δb", "new": "b"}
        yield tabulate(headers, [_line(net, step, bias, show) for bias in biases[:MOST_LINES]], keys=["name"])
        yield from first_of(MOST_LINES, len(biases), "biases")
    else:
        yield f"Biases: {'; '.join(map(show, step.biases))}"


def _flips(step: Step, show: Figures) -> Iterator[Block]:
    size = np.abs(step.old_weights[0]).sum() + np.abs(step.old_biases[0]).sum()
    for name, log in zip(("clamped", "free"), step.flips):
        yield f"The first chain of the {name} phase:"
        lines = [
            [int(unit) + 1, show(temperature), show(beside(rise, size)), show(chance), show(state)]
            for unit, temperature, rise, chance, state in log
        ]
        yield Table(["unit", "T", "ΔE", "P(flip)", "new state"], lines)


def _gibbs_steps(net: Boltzmann, step: Step, show: Figures) -> Iterator[Block]:
    """For each chain: up from the data, and then down and up k times."""
    visits, noted, _ = step.visible_states.shape
    chains = min(noted, MOST_CHAINS, max(1, MOST_LINES // visits))
    lines = []
    for chain in range(chains):
        for t in range(visits):
            line: Line = {"t": t, "v": show(step.visible_states[t, chain])}
            line["hidden_chance"] = show(step.hidden_probabilities[t, chain])
            if t == 0:
                line["row"] = step.rows[chain % len(step.rows)] + 1
            else:
                line["visible_chance"] = show(step.visible_probabilities[t - 1, chain])
            if t < visits - 1:
                line["h"] = show(step.hidden_states[t, chain])
            lines.append(line)
    labelled = hasattr(net, "classes_")
    yield (
        "At Gibbs step 0, v is the data. Each later v is a reconstruction, sampled from the h before it. "
        "ρ⁺ and ρ⁻ are the means over the chains of v times the expected h, at the first and at the last Gibbs step."
    )
    if labelled:
        yield "The inputs stay clamped, so only the label units are sampled."
    if net.network_settings_.get("persistent"):
        yield "The chains are persistent: after the first update, h at Gibbs step 0 is where the last update left it."
    headers = {
        "row": "row",
        "t": "Gibbs step",
        "visible_chance": "P(label = 1 | h)" if labelled else "P(v = 1 | h)",
        "v": "v",
        "hidden_chance": "P(h = 1 | v)",
        "h": "sampled h",
    }
    yield tabulate(headers, lines, keys=["row", "t"], folds=["hidden_chance"])
    yield from first_of(chains, len(step.dreams), "chains")


def _weight(step: Step, i: int, j: int) -> Parameter:
    name = f"v{j + 1}–h{i + 1}" if "dreams" in step else f"{j + 1}–{i + 1}"
    new = step.get("new_weights", step.weights)[0]
    tables = step.clamped, step.free, step.old_weights[0], step.change[0], new
    return Parameter(name, *(table[i, j] for table in tables))


def _biases(net: Boltzmann, step: Step) -> list[Parameter]:
    """Those that learn, with the visible units first."""
    new = step.get("new_biases", step.biases)
    values = [np.concatenate(parts[::-1]) for parts in (step.old_biases, step.bias_change, new)]
    if "dreams" in step:
        hidden, visible = step.clamped.shape
        names = numbered(visible, "v") + numbered(hidden, "h")
    else:
        names = numbered(len(step.clamped))
    biases = [Parameter(*fields) for fields in zip(names, step.clamped_means, step.free_means, *values)]
    return biases[net.n_features_in_ :] if hasattr(net, "classes_") else biases


def _line(net: Boltzmann, step: Step, parameter: Parameter, show: Figures) -> Line:
    size = step.rate + abs(parameter.old)
    seen = {"clamped": beside(parameter.clamped, 1.0), "free": beside(parameter.free, 1.0)}
    formula = filled(net.rule_, step.rate, seen | {"w": beside(parameter.old, size)}, show)
    values = seen | {"change": beside(parameter.change, size), "new": beside(parameter.new, size)}
    return {"name": parameter.name, "formula": formula} | {name: show(value) for name, value in values.items()}

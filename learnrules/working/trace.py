"""A run with its working shown: the settings in force, each step, the answers to probes, and the reason."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.export import as_csv, as_json, typed_setting
from learnrules.networks import Boltzmann, Hopfield, Memory, Multilayer
from learnrules.networks.runs import Step
from learnrules.networks.stepwise import Stepwise
from learnrules.rules.formula import in_symbols, source

from . import sections
from .catalogue import in_force
from .document import Block, Code, Figures, Heading, as_html, as_markdown, as_text
from .latex import as_latex


@dataclass(repr=False)
class Trace:
    """`steps` holds the record of each step, and `probes` of each probe. It prints as text."""

    net: Any
    data: Dataset
    command: str  # the `train` command that makes the same run
    digits: int = 4
    flips: bool = False
    states: bool = False
    start: Step = field(default_factory=Step)
    steps: list[Step] = field(default_factory=list)
    probes: list[Step] = field(default_factory=list)
    reason: str = ""

    def blocks(self) -> Iterator[Block]:
        net, show, rule = self.net, Figures(self.digits), self.net.rule_
        yield Heading(f"{getattr(rule, 'name', type(rule).__name__)} on {self.data.name}")
        formula = in_symbols(rule)
        yield (f"{'Δw' if rule.formula == 'change' else rule.formula} = {formula}" if formula else Code(source(rule)))
        yield "Settings: " + ", ".join(f"{name} {typed_setting(name, value)}" for name, value in in_force(net).items())
        if net.settings_.get("momentum") or net.settings_.get("l1") or net.settings_.get("l2"):
            yield "Δw is what the optimiser and the penalties make of the formula's value."
        yield "The same run:"
        yield Code(self.command)
        if isinstance(net, Stepwise) and self.steps and not isinstance(net, Multilayer):
            biases = f", biases {'; '.join(map(show, self.start.biases))}" * bool(net.settings_.get("bias"))
            yield f"Start: weights {show(self.start.weights[0])}{biases}"
        if not (isinstance(net, Memory) and self.probes):
            yield from sections.working(
                net, self.steps[: 4 if isinstance(net, Memory) else None], self.data.features, show, self.flips
            )
        if not self.steps and isinstance(net, Hopfield | Boltzmann):
            yield sections.square("weights", net.weights_[0], show)
        if self.probes and self.steps:
            yield Heading("Probes")
        yield from sections.answers(net, self.probes, show)
        if self.states:
            yield from sections.states(net, show)
        yield self.reason
        if net.result_.stop in ("epochs", "max_steps") and self.steps:
            yield "To see more, raise --epochs" + (" and --max-steps." if net.settings_["max_steps"] else ".")
        elif isinstance(net, Memory | Hopfield) and not self.probes:
            yield 'To see it answer other rows, give them as --probe "1 0; 0 1".'

    def __str__(self) -> str:
        return as_text(list(self.blocks()))

    __repr__ = text = __str__

    def _repr_html_(self) -> str:
        return as_html(list(self.blocks()))

    def markdown(self) -> str:
        return as_markdown(list(self.blocks()))

    def latex(self) -> str:
        """A whole document."""
        return as_latex(list(self.blocks()))

    def json(self) -> str:
        settled = [step for record in self.probes for step in record.get("steps", ())]
        table = self.net.state_table()._asdict() if self.states else None
        about = {
            "settings": self.net.settings_,
            "command": self.command,
            "formula": in_symbols(self.net.rule_),
            "start": self.start,
        }
        ending = {
            "states": table,
            **self.net.result_._asdict(),
            "weights": self.net.weights_,
            "biases": self.net.biases_,
            "diagnosis": self.reason,
        }
        return as_json(about | {"steps": self.steps + settled, "probes": self.probes} | ending)

    def csv(self) -> str:
        """A line for each step and each probe, with every number in a column of its own, at full precision."""
        records = [*self.steps, *(part for record in self.probes for part in [*record.get("steps", ()), record])]
        lines = [dict(self._cells(record)) for record in records]
        names = list(dict.fromkeys(name for line in lines for name in line))
        return as_csv([names, *([line.get(name) for name in names] for line in lines)])

    def _cells(self, record: dict, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Columns, units and rows are counted from 1 here, as in the text."""
        for name, value in record.items():
            if name == "layers":
                for index, layer in enumerate(value[:-1]):
                    yield from self._cells(
                        {key: layer[key] for key in ("net", "y", "delta") if key in layer}, f"hidden{index + 1}_"
                    )
            elif name == "x" and np.shape(value) == (len(self.data.features),):
                yield from (
                    (f"{feature} (input)" if feature in record else feature, cell)
                    for feature, cell in zip(self.data.features, value)
                )
            elif name in ("slope", "delta") and "gradients" not in record and not prefix:
                continue
            elif name not in ("steps", "flips", "old_weights", "old_biases") and not name.endswith("_mean"):
                for index, part in enumerate(value) if isinstance(value, list) else [(0, value)]:
                    part = np.asarray(part + 1 if name in ("rows", "unit", "winner", "neighbours") else part)
                    part = part + 0.0 if part.dtype.kind == "f" else part  # never −0
                    layer = str(index + 1) * (isinstance(value, list) and len(value) > 1)
                    for place, cell in np.ndenumerate(part):
                        yield (
                            prefix
                            + name
                            + layer
                            + "".join(f"_{k + 1}" for k, size in zip(place, part.shape) if size > 1),
                            cell,
                        )

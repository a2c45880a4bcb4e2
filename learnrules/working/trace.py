"""A run with its working shown: the settings in force, each step, the answers to probes, and the reason."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.export import as_csv, as_json, typed_setting
from learnrules.networks import Network
from learnrules.networks.core.blocks import Block, Code, Figures, Heading
from learnrules.networks.core.formulas import written
from learnrules.networks.core.runs import Step
from learnrules.networks.core.settling import SettlingReport
from learnrules.networks.core.tables import COUNTED
from learnrules.rules.formula import source

from .catalogue import in_force
from .document import Command, as_html, as_markdown, as_text
from .latex import as_latex

COLUMNS = 120  # of the text
NOT_IN_CSV = ("steps", "passes", "flips", "links", "old_weights", "old_biases")


@dataclass(repr=False)
class Trace:
    """`steps` holds the record of each step, and `probes` of each probe. It prints as text."""

    net: Network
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
        with np.errstate(all="ignore"):  # a run that diverged has recorded infinities
            return iter(list(self._blocks()))

    def _blocks(self) -> Iterator[Block]:
        net = self.net
        report = net.report()
        show = Figures(self.digits)
        yield from self._opening()
        yield from self.working(show)
        if self.states and isinstance(report, SettlingReport):
            yield from report.states(show)
        yield self.reason
        if net.result_.stop in ("epochs", "max_steps") and self.steps:
            limits = "--epochs and --max-steps" if net.network_settings_.get("max_steps") else "--epochs"
            yield f"To see more, raise {limits}."
        elif report.probe_hint and not self.probes:
            yield report.probe_hint

    def working(self, show: Figures) -> Iterator[Block]:
        """The arithmetic of the steps and of the probes."""
        report = self.net.report()
        steps = report.shown_steps(self.steps, bool(self.probes))
        yield from report.opening(self.start, steps, show)
        yield from report.working(steps, self.data.features, show, self.flips)
        if steps:
            yield from report.closing(steps, show)
        if self.probes:
            if self.steps:
                yield Heading("Probes")
            yield from report.answers(self.probes, show)

    def _opening(self) -> Iterator[Block]:
        net = self.net
        rule = net.rule_
        yield Heading(f"{getattr(rule, 'name', type(rule).__name__)} on {self.data.name}")
        if formula := written(net):
            yield f"{'Δw' if rule.formula == 'change' else rule.formula} = {formula}"
        else:
            yield Code(source(rule))
        yield "Settings: " + ", ".join(f"{name} {typed_setting(name, value)}" for name, value in in_force(net).items())
        yield "The same run:"
        yield Command(self.command)
        scalings = {"inputs": net.scaling_, "targets": net.target_scaling_}
        if scaled := [name for name, scaling in scalings.items() if scaling]:
            yield f"This trace shows scaled values: the {' and the '.join(scaled)} as the network sees them."

    def __str__(self) -> str:
        return as_text(list(self.blocks()), COLUMNS)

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
            "formula": written(self.net) or None,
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
        records = list(self.steps)
        for record in self.probes:
            records += [*record.get("steps", ()), *record.get("passes", ()), record]
        lines = [dict(self._cells(record)) for record in records]
        names = list(dict.fromkeys(name for line in lines for name in line))
        return as_csv([names, *([line.get(name) for name in names] for line in lines)])

    def _cells(self, record: dict, prefix: str = "") -> Iterator[tuple[str, Any]]:
        """Columns, units and rows are counted from 1 here, as in the text."""
        for name, value in record.items():
            if name == "layers":
                for index, layer in enumerate(value[:-1]):
                    yield from self._cells(
                        {key: layer[key] for key in ("net", "y", "delta", "dropout") if key in layer},
                        f"hidden{index + 1}_",
                    )
            elif name == "x" and np.shape(value) == (len(self.data.features),):
                yield from (
                    (f"{feature} (input)" if feature in record else feature, cell)
                    for feature, cell in zip(self.data.features, value)
                )
            elif name in ("slope", "delta") and "gradients" not in record and not prefix:
                continue
            elif name not in NOT_IN_CSV and not name.endswith("_mean"):
                for index, part in enumerate(value) if isinstance(value, list) else [(0, value)]:
                    part = np.asarray(np.add(part, 1) if name in COUNTED and part is not None else part)
                    part = part + 0.0 if part.dtype.kind == "f" else part  # never −0
                    layer = str(index + 1) if isinstance(value, list) and len(value) > 1 else ""
                    for place, cell in np.ndenumerate(part):
                        yield (
                            prefix
                            + name
                            + layer
                            + "".join(f"_{k + 1}" for k, size in zip(place, part.shape) if size > 1),
                            cell,
                        )

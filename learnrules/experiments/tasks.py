"""The unit of a sweep's work: some seeds of one setting, which give a row each."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from learnrules.networks.core.lanes import fit_seeds
from learnrules.networks.core.named_measures import take_all
from learnrules.networks.core.settling import PatternReport
from learnrules.networks.engine.choice import as_one_of
from learnrules.rules.errors import DivergedError

from .evaluation import measures_of
from .probing import Probing
from .setup import Setup

Row = dict[str, Any]


@dataclass(frozen=True)
class Task:
    setup: Setup
    seeds: Sequence[int]
    labels: Row  # what the rows start with
    probing: Probing = Probing()  # if the network stores patterns
    source: str | None = None  # the spec of the data, if it is built in
    options: Row = field(default_factory=dict)  # how the data were read
    lanes: int = 1  # how many of the seeds run at once
    like_tasks: int = 1  # how many tasks of the sweep run the same loop, which is compiled if they have work enough

    def measure_names(self) -> list[str]:
        """The measures of each part of the rows: the usual ones, and any further ones."""
        setup = self.setup
        further = [name for one in setup.measures if not one.of_run for name in one.columns(setup.job.class_labels)]
        return list(dict.fromkeys([*setup.net.report().measure_names(setup.job), *further]))

    def row(self, seed: int, watch: Any = None) -> Row:
        setup, row = self.setup.with_seed(seed), self.labels | {"seed": seed}
        try:
            net = self.probing.storing(setup).fit(watch)
        except DivergedError as error:
            return row | setup.net.result_._asdict() | {"stop": "diverged", "solved": False, "reason": str(error)}
        report = net.report()
        if isinstance(report, PatternReport):
            probes, targets = self.probing.noisy(setup), self.probing.targets(setup)
            recalled = report.recall_measures(targets, probes)
            row |= {"stop": net.result_.stop, "solved": recalled["accuracy"] == 1}
            return row | recalled | take_all(setup.measures, net, probes, targets)
        measures = measures_of(setup)
        solved = None
        if (accuracy := measures["train"]["accuracy"]) is not None:
            solved = accuracy == 1
        elif ":" in net.network_settings_.get("stop", ""):  # it was given an error level to reach
            solved = net.result_.stop == "level"
        row |= net.result_._asdict() | {"solved": solved}
        names = {*self.measure_names(), *(one.name for one in setup.measures)}
        for part, values in measures.items():
            prefix = "" if part == "train" else f"{part}_"
            row |= {prefix + name: value for name, value in (values or {}).items() if name in names}
        return row

    def rows(self, watch: Any = None) -> list[Row]:
        with as_one_of(self.like_tasks):
            return [self.row(seed, watch) for seed in self.seeds] if self.lanes == 1 else self._in_lanes(watch)

    def _in_lanes(self, watch: Any) -> list[Row]:
        setup = self.setup
        together = fit_seeds(setup.with_settings().net, setup.data.X, setup.y, self.seeds, self.lanes, watch)
        return [
            self.row(seed, watch)
            if stop == "diverged"
            else {
                **self.labels,
                "seed": seed,
                "stop": stop,
                "epochs": epochs,
                "updates": updates,
                "solved": accuracy == 1,
                "accuracy": accuracy,
                "loss": loss,
            }
            for seed, stop, epochs, updates, accuracy, loss in zip(self.seeds, *together)
        ]

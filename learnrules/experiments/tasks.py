"""The unit of a sweep's work: some seeds of one setting, which give a row each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from learnrules.networks.core.lanes import fit_seeds
from learnrules.networks.core.settling import PatternReport
from learnrules.networks.engine.choice import as_one_of
from learnrules.rules.errors import DivergedError

from .evaluation import evaluate
from .setup import Setup

Row = dict[str, Any]


def spoil(patterns: np.ndarray, share: float, seed: int, levels: Any = None) -> np.ndarray:
    """Two-valued patterns, each with this share of its bits flipped."""
    low, high = (patterns.min(), patterns.max()) if levels is None else levels
    places = np.random.default_rng([seed, 3]).permuted(np.indices(patterns.shape)[1], axis=1)
    return np.where(places < round(share * patterns.shape[1]), np.where(patterns == high, low, high), patterns)


@dataclass(frozen=True)
class Task:
    setup: Setup
    seeds: Sequence[int]
    labels: Row  # what the rows start with
    noise: float = 0.0  # of the probes, if the network stores patterns
    source: str | None = None  # the spec of the data, if it is built in
    lanes: int = 1  # how many of the seeds run at once
    like_tasks: int = 1  # how many tasks of the sweep run the same loop, which is compiled if they have work enough

    def row(self, seed: int, watch: Any = None) -> Row:
        setup, row = self.setup.with_seed(seed), self.labels | {"seed": seed}
        try:
            net = setup.fit(watch)
        except DivergedError as error:
            return row | setup.net.result_._asdict() | {"stop": "diverged", "solved": False, "reason": str(error)}
        report = net.report()
        if isinstance(report, PatternReport):
            recalled = report.recall_measures(setup.data.X, spoil(setup.data.X, self.noise, seed, net.levels_))
            return row | {"stop": net.result_.stop, "solved": recalled["accuracy"] == 1} | recalled
        measures = evaluate(net, setup.data.X, setup.y, setup.test)
        solved = None
        if (accuracy := measures["train"]["accuracy"]) is not None:
            solved = accuracy == 1
        elif ":" in net.network_settings_.get("stop", ""):  # it was given an error level to reach
            solved = net.result_.stop == "level"
        row |= net.result_._asdict() | {"solved": solved}
        names = report.measure_names(setup.job)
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

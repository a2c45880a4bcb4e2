"""The unit of a sweep's work: some seeds of one setting, which give a row each."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from learnrules.networks import Hopfield
from learnrules.networks.core.lanes import fit_seeds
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
    noise: float = 0.0  # of a Hopfield net's probes
    source: str | None = None  # the spec of the data, if it is built in
    lanes: int = 1  # how many of the seeds run at once
    like_tasks: int = 1  # how many tasks of the sweep run the same loop, which is compiled if they have work enough

    def row(self, seed: int, watch: Any = None) -> Row:
        setup, row = self.setup.with_seed(seed), self.labels | {"seed": seed}
        try:
            net = setup.fit(watch)
        except DivergedError as error:
            return row | setup.net.result_._asdict() | {"stop": "diverged", "solved": False, "reason": str(error)}
        if isinstance(net, Hopfield):
            X = setup.data.X
            ends = net.predict(spoil(X, self.noise, seed, net.levels_))
            recalled = float((ends == X).all(axis=1).mean())
            return row | {
                "stop": "stored",
                "solved": recalled == 1,
                "accuracy": recalled,
                "loss": float((ends != X).mean()),
                "one_step_error": net.one_step_error(X),
            }
        measures = evaluate(net, setup.data.X, setup.y, setup.test)
        accuracy = measures["train"]["accuracy"]
        row |= net.result_._asdict() | {
            "solved": accuracy == 1
            if accuracy is not None
            else net.result_.stop == "level"
            if ":" in net.network_settings_.get("stop", "")
            else None
        }
        for part, values in measures.items():
            row |= {
                f"{part}_{name}".removeprefix("train_"): value
                for name, value in (values or {}).items()
                if name not in ("rows", "unseen_labels")
            }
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

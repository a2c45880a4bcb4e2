"""The reports of networks whose units settle from a probe, and the tables of such a recall."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from .blocks import Block, Figures, Heading, Table
from .case import Case
from .job import Job
from .levels import low_state, to_states
from .network import Network
from .report import Report
from .runs import Step
from .standing import UNJUDGED, Standing
from .tables import beside, beside_largest, dot_product, tabulate, weight_matrix
from .words import counted

MOST_VISITS = 200  # beyond this, a recall shows only its flips


class SettlingReport(Report):
    """For a network that has `recall_steps(probe)`, `state_table()`, and its two values in `levels_`."""

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        """It can show both."""

    def as_pattern(self, state: np.ndarray) -> np.ndarray:
        """What a state of the units stands for, with a value for each input."""
        return state[: self.net.n_features_in_]

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        return super().opening(start, steps, show) if steps else weight_matrix(self.net.weights_[0], show)

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        if "steps" not in records[0]:
            yield from super().answers(records, show)
            return
        yield from recall_coding(self.net, show)
        for record in records:
            yield from settling(self.net, record, show)

    def states(self, show: Figures) -> Iterator[Block]:
        """Every state, with its energy and its probability."""
        net = self.net
        yield Heading(f"Every state, at T = {show(net.network_settings_['temperature'] or 1)}")
        yield Table(["state", "energy", "probability"], [[*map(show, line)] for line in zip(*net.state_table())])

    def starting_energy(self, probe: np.ndarray, first: Step) -> float:
        """The energy before the `first` step of a recall."""
        return self.net.energy([probe])[0]

    def prepare_recall(self, temperature: float, sweeps: int) -> dict[str, Any]:
        """Get ready to recall at this temperature, and return the keywords for `recall_steps`.

        `sweeps` is the most that a recall takes, unless the user has set that.
        """
        return {"temperature": temperature, "sweeps": sweeps}

    def hottest(self, patterns: np.ndarray, sweeps: int) -> float:
        """A temperature that destroys these patterns: the mean rise of energy, if one unit of a pattern flips."""
        how = self.prepare_recall(0.0, sweeps)
        span = 1 - low_state(self.net.network_settings_["coding"])
        rises = []
        for pattern in patterns[:3]:
            for visit in itertools.takewhile(lambda visit: visit.sweep == 1, self.net.recall_steps(pattern, **how)):
                rises.append(np.abs(visit.rise if "rise" in visit else span * visit.field).mean())
        return float(np.mean(rises))

    def recall_settings(self) -> dict[str, Any]:
        """The network's settings that `prepare_recall` changed."""
        return {}


class PatternReport(SettlingReport):
    """For such a network that takes no targets, keeps its `patterns_`, and names where a probe ends by `recall`."""

    def recall_measures(self, patterns: np.ndarray, probes: np.ndarray) -> dict[str, float]:
        """How well each pattern is recalled from its probe."""
        right = self.net.predict(probes) == patterns
        return {"accuracy": float(right.all(axis=1).mean()), "loss": float((~right).mean())}

    def standing(self, case: Case) -> Standing:
        """The share of the probes that end in a stored pattern."""
        if not len(self.net.patterns_):
            return UNJUDGED
        recalled = sum(result.outcome == "stored" for result in self.net.recall(case.X))
        return Standing(f"{recalled:,} of {counted(len(case.X), 'probe')} recalled", recalled / len(case.X))

    def pictures(self) -> set[str]:
        return super().pictures() | ({"patterns"} if len(self.net.patterns_) else set())

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        return ["patterns", *super().natural(rows, targets, images)]


def stores_patterns(net: Network) -> bool:
    """Whether the network takes no targets, and is judged by how it recalls its patterns."""
    return isinstance(net.report(), PatternReport)


def recall_coding(net: Network, show: Figures) -> Iterator[str]:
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


def settling(net: Network, record: Step, show: Figures) -> Iterator[Block]:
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

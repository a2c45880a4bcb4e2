"""Hand exercises on networks that answer from stored points."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, rows_of
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.rules.memory_based.knn import KNN
from learnrules.rules.memory_based.parzen import Parzen
from learnrules.rules.memory_based.rbf import RBF

VOTES = {"uniform": "1", "inverse": "1/r", "inverse-square": "1/r²"}


def influence(worked: Worked, opening: str) -> Iterator[Block]:
    """How much a point counts at a distance r."""
    rule = worked.net.rule_
    yield f"The distance r between x and a stored point w is {wording.DISTANCES[worked.net.settings_['metric']]}."
    if wording.uses(rule, KNN.influence):
        yield f"{opening} {VOTES[worked.net.settings_['weighting']]}."
    elif wording.uses(rule, Parzen.influence) or wording.uses(rule, RBF.influence):
        yield f"{opening} exp(−r²/(2·σ²)), with σ = {exactly(worked.net.settings_['width'])}."
    else:
        yield from wording.quoted(worked.net, opening, "influence")


class MemoryQuestions(Questions):
    states = "k metric task"
    values = range(-4, 5)

    def assumed(self) -> dict[str, Any]:
        return {"k": 3, "task": "classify"}

    def stored(self) -> int:
        return self.job.k + 3

    def draw(self, random: Random) -> Draw:
        count = self.stored()
        points = rows_of(random, count + 12 * self.steps, self.inputs, self.values)
        X, probes = points[:count], points[count:]
        classes = random.permutation(np.resize([1.0, 2.0], count))
        y = (
            classes
            if self.job.task == "classify"
            else random.permutation(np.resize(np.arange(1.0, 8.0), max(count, 7)))[:count]
        )
        return Draw(X, y, self.choose_probes(X, y, probes))

    def choose_probes(self, X: np.ndarray, y: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """Those whose last voter stands clear of the next row. Among them, those where it matters who votes."""
        k, gaps = self.job.k, np.abs(probes[:, None] - X)
        distances = np.linalg.norm(gaps, axis=2)
        clear = np.diff(np.sort(distances))[:, [0, k - 1]].min(axis=1) >= self.margin
        nearest, by_blocks = (y[np.argsort(table)[:, :k]] for table in (distances, gaps.sum(axis=2)))
        middle = np.median(nearest, axis=1)
        merit = 4 * clear + 2 * (middle != np.median(by_blocks, axis=1)) + (middle != nearest[:, 0])
        return probes[np.sort(np.argsort(-merit, kind="stable")[: self.steps])]

    def is_fair(self, worked: Worked) -> bool:
        varied = self.steps == 1 or np.ptp(worked.replay.answer) > 0
        return bool(varied) and all(map(self._is_clear, worked.steps))

    def naming(self, worked: Worked) -> str:
        return "Give the answer to each probe, as y1."

    def _is_clear(self, record: Step) -> bool:
        voters = len(record.neighbours)
        edge = np.sort(record.distances)[voters - 1 :]
        if voters != getattr(self.job, "k", voters) or record.distances.min() == 0 or not self.are_apart(edge):
            return False
        totals = np.array([record.votes[record.targets == label].sum() for label in np.unique(record.targets)])
        return self.job.task != "classify" or self.are_apart(-totals)

    def voters(self) -> str:
        return f"The {counted(self.job.k, 'nearest stored row')} vote. The vote of each counts"

    def text(self, worked: Worked) -> Iterator[Block]:
        X, y, probes, _ = worked.draw
        assert probes is not None
        classifies = self.job.task == "classify"
        yield f"These rows are stored. Answer each probe by the rule {self.job.title}. Each probe is one step."
        yield wording.data_table(X, y, target="class" if classifies else "d")
        yield wording.data_table(probes, title="probe")
        yield from influence(worked, self.voters())
        if classifies:
            yield "The answer y is the class whose votes add up to the most."
        else:
            yield "The answer y is the weighted mean of the voters' targets: Σ vote·d / Σ vote."


class WindowsQuestions(MemoryQuestions):
    states = "metric task"
    values = range(-2, 3)
    usual_steps = 3

    def assumed(self) -> dict[str, Any]:
        return {"width": 2, "task": "regress"}

    def stored(self) -> int:
        return 4

    def choose_probes(self, X: np.ndarray, y: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """For classes, those that lie between the two."""
        if self.job.task != "classify":
            return probes[: self.steps]
        distances = np.linalg.norm(probes[:, None] - X, axis=2)
        lead = np.abs(distances[:, y == 1].mean(axis=1) - distances[:, y == 2].mean(axis=1))
        return probes[np.sort(np.argsort(np.where(lead < 0.1, np.inf, lead))[: self.steps])]

    def voters(self) -> str:
        return "Every stored row votes. Its vote counts"


class RadialBasisQuestions(Questions):
    states = "units metric weights rate epochs bias"
    usual_steps = 3

    def assumed(self) -> dict[str, Any]:
        units = None if "weights" in self.given else 2
        return super().assumed() | {"width": 2, "units": units, "readout": "delta", "task": "regress"}

    def draw(self, random: Random) -> Draw:
        count = math.prod(self.job.units)
        points = rows_of(random, count + self.rows, self.inputs, range(-2, 3))
        y = random.choice([-2.0, -1.0, 1.0, 2.0, 3.0], self.rows)
        return Draw(points[count:], y, settings={"weights": [points[:count]]})

    def text(self, worked: Worked) -> Iterator[Block]:
        centres, settings = worked.start.weights_[0], worked.net.network_settings_
        yield (
            f"A radial-basis network has {counted(len(centres), 'fixed centre')}. Train its output unit on these rows "
            f"by the delta rule, for {counted(self.steps, 'step')}."
        )
        yield wording.data_table(worked.draw.X, worked.draw.y)
        yield wording.data_table(centres, title="centre")
        yield from influence(worked, "Each centre gives the output unit the input φ =")
        terms = " + ".join(f"w{unit}·φ{unit}" for unit in numbered(len(centres)))
        bias = " + b. The weights and the bias b start at 0." if settings["bias"] else ". The weights start at 0."
        yield f"The output is y = {terms}{bias}"
        yield wording.order_of_rows(worked.net)
        bias = " The bias changes by Δb = η·(d − y)." if settings["bias"] else ""
        yield f"Each weight changes by Δw = η·(d − y)·φ, with η = {exactly(settings['rate'])}.{bias}"

"""Hand exercises on networks that answer from stored points."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.questions import TARGETS, Draw, Questions, Random, Worked, rows_of
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.rules.errors import SettingError
from learnrules.rules.memory_based.knn import KNN
from learnrules.rules.memory_based.parzen import Parzen
from learnrules.rules.memory_based.rbf import RBF

MOST_VOTERS = 9
VOTES = {"uniform": "1", "inverse": "1/r", "inverse-square": "1/r²"}


def best_of_each(merit: np.ndarray, kinds: np.ndarray, count: int) -> np.ndarray:
    """The places of so many values of the highest merit, with the best of each kind among them."""
    ranked = np.argsort(-merit, kind="stable")
    leaders = ranked[np.sort(np.unique(kinds[ranked], return_index=True)[1])]
    return np.sort(list(dict.fromkeys([*leaders, *ranked]))[:count])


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
    reach = 4  # of the inputs, on either side of 0

    def check(self) -> None:
        if self.given.get("k", 1) > MOST_VOTERS:
            raise SettingError(f"An exercise may have {MOST_VOTERS} voters. Lower k.")

    def assumed(self) -> dict[str, Any]:
        return {"k": 3, "task": "classify"}

    def stored(self) -> int:
        return self.job.k + 3

    def draw(self, random: Random) -> Draw:
        count = self.stored()
        reach = self.reach if self.inputs > 1 else 3 * self.reach  # a line needs room for as many points
        points = rows_of(random, count + 12 * self.steps, self.inputs, range(-reach, reach + 1))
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
        clear = np.diff(np.sort(distances), prepend=0)[:, [0, k]].min(axis=1) >= self.margin
        nearest, by_blocks = (y[np.argsort(table, kind="stable")[:, :k]] for table in (distances, gaps.sum(axis=2)))
        middle = np.median(nearest, axis=1)
        clear &= (middle % 1 == 0) | (self.job.task != "classify")  # an even number of votes may tie
        merit = 4 * clear + 2 * (middle != np.median(by_blocks, axis=1)) + (middle != nearest[:, 0])
        return probes[best_of_each(merit, (middle == 1) & (self.job.task == "classify"), self.steps)]

    def is_fair(self, worked: Worked) -> bool:
        varied = self.steps == 1 or np.ptp(worked.replay.answer) > 0
        return bool(varied) and all(map(self._is_clear, worked.steps))

    def naming(self, worked: Worked) -> str:
        return "Give the answer y to each probe."

    def has_whole_answers(self) -> bool:
        return self.job.task == "classify"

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
    reach = 2
    usual_steps = 3

    def assumed(self) -> dict[str, Any]:
        return {"width": 2, "task": "regress"}

    def stored(self) -> int:
        return 4

    def choose_probes(self, X: np.ndarray, y: np.ndarray, probes: np.ndarray) -> np.ndarray:
        """For classes, those that lean clearly to one, and to the other under the Manhattan distance."""
        if self.job.task != "classify":
            return probes[: self.steps]
        gaps = np.abs(probes[:, None] - X)
        side = np.where(y == 1, 1, -1)
        lead, by_blocks = (np.exp(-(r**2) / 8) @ side for r in (np.linalg.norm(gaps, axis=2), gaps.sum(axis=2)))
        merit = 2 * (np.abs(lead) > 2 * self.margin) + (lead * by_blocks < 0)
        return probes[best_of_each(merit, lead > 0, self.steps)]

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
        y = random.choice(TARGETS, self.rows)
        return Draw(points[count:], y, settings={"weights": [points[:count]]})

    def text(self, worked: Worked) -> Iterator[Block]:
        centres, settings = worked.net.weights_[0], worked.net.network_settings_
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

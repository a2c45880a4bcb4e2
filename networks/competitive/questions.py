"""Hand exercises on units that compete."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block, Table
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.questions import TARGETS, Draw, Questions, Random, Worked, rows_of, tenths
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.rules import SynapticRule
from learnrules.rules.competitive.lvq2 import LVQ2
from learnrules.rules.competitive.neural_gas import NeuralGas
from learnrules.rules.competitive.som import SOM
from learnrules.rules.errors import SettingError

from .network import Competitive

VALUES = range(-3, 4)
MEANINGS = {
    "x": "the input that the weight carries",
    "w": "the weight before the step",
    "d": "1 if the unit has the class of the row, and −1 if not",
    "net": "minus the unit's distance, or its dot product if that decides the winner",
    "rank": "0 for the winner, 1 for the runner-up, and so on",
    "x_average": "the mean of the row's inputs",
}


class CompetitiveQuestions(Questions):
    net: Competitive
    states = "epochs units metric weights labels normalize topology radius bounds factor"

    def _is_map(self) -> bool:
        return not wording.uses(self.rule, SynapticRule.outcome)

    def _by_rank(self) -> bool:
        return hasattr(self.rule, "rank_outcome")

    def _by_pair(self) -> bool:
        return hasattr(self.rule, "pair_outcome")

    def choose_steps(self) -> int:
        """Where several units move in each step, there are fewer steps."""
        many = self._is_map() or self._by_rank() or self._by_pair()
        return 3 if many and "epochs" not in self.given else super().choose_steps()

    def assumed(self) -> dict[str, Any]:
        if self.given.get("topology") == "hex":
            raise SettingError("An exercise cannot state topology=hex. Use line, ring or grid.")
        units: Any = 4 if self._is_map() else 3 if self._by_rank() else 2
        units = (2, 3) if self.given.get("topology") == "grid" else units
        radius = self.given.get("radius", 1)
        return super().assumed() | {
            "units": None if self.given.keys() & {"weights", "labels"} else units,
            "radius": radius,
            "final_radius": radius,
            "schedule": "exponential" if "factor" in self.given else "constant",
        }

    def draw(self, random: Random) -> Draw:
        count = math.prod(self.job.units)
        points = rows_of(random, count + self.rows, self.inputs, VALUES)
        w, X = self.given.get("weights", [points[:count]])[0], points[count:]
        if not self.net.labelled:
            return Draw(X, settings={"weights": [w]})
        labels = np.array(self.given.get("labels") or np.resize([1, 2], count))
        if self._by_pair():  # such a rule learns from rows near a border, on the wrong side of it
            X = rows_of(random, 12 * self.rows, self.inputs, VALUES)
            distances = np.linalg.norm(X[:, None] - w, axis=2)
            nearest, second = np.sort(distances)[:, :2].T
            chosen = np.argsort((nearest < 0.7 * second) | (nearest == second), kind="stable")[: self.rows]
            X, y = X[chosen], labels[np.argsort(distances[chosen], kind="stable")[:, 1]]
        else:
            y = random.permutation(np.resize(random.permutation(labels), self.rows))
        return Draw(X, y, settings={"weights": [w], "labels": labels.tolist()})

    def is_fair(self, worked: Worked) -> bool:
        steps = worked.steps
        varied = len({step.winner for step in steps}) > 1 or len(steps) < 3 or len(steps[0].y) == 1
        return varied and self.changes_often(worked) and all(map(self._is_clear, steps))

    def _is_clear(self, step: Step) -> bool:
        ranked = len(step.y) if "rank" in step else 3 if "runner_up" in step else 2
        window = getattr(self.rule, "window", None)
        if "ratio" in step and window and abs(step.ratio - (1 - window) / (1 + window)) < self.margin / 2:
            return False
        return self.are_apart(step.distances if "distances" in step else -step.net, ranked)

    def diagram(self, worked: Worked) -> Wiring | None:
        return None if self._is_map() else self.starting_wiring(worked)

    def text(self, worked: Worked) -> Iterator[Block]:
        net, (X, y, _, _) = worked.net, worked.draw
        settings, w = net.network_settings_, net.given()["weights"][0]
        yield (
            f"{counted(len(w), 'unit')} compete for rows of {counted(self.inputs, 'input')}. "
            f"Train them by {self.task()}."
        )
        rows = wording.data_table(X, None if self.net.labelled else y)
        units = wording.table("unit", numbered(len(w)), [f"from {name}" for name in numbered(self.inputs, "x")], w)
        yield _with_classes(rows, y) if self.net.labelled else rows
        yield "The starting weights, with a row for each unit:"
        yield _with_classes(units, settings["labels"]) if self.net.labelled else units
        if settings["normalize"]:
            yield (
                "Before the first step, divide each unit's weights by their Euclidean length. "
                "After each step, do the same for each unit that has learned."
            )
        yield wording.order_of_rows(net)
        if settings["metric"] == "dot":
            yield "The winner is the unit with the largest dot product Σ w·x."
        else:
            distance = wording.DISTANCES[settings["metric"]]
            yield f"The winner is the unit whose weights w are nearest to the row x, by {distance}."
        yield "Of equal units, the one with the lowest number goes first."
        yield from self._outcomes(worked)
        yield from wording.formula(net, "Each weight changes by", MEANINGS)
        yield from wording.rate_and_bounds(net)

    def _outcomes(self, worked: Worked) -> Iterator[Block]:
        """The y of each unit."""
        net, rule = worked.net, worked.net.rule_
        radius = exactly(net.network_settings_["radius"])
        if wording.uses(rule, NeuralGas.rank_outcome):
            yield f"The winner has rank 0, the next nearest unit rank 1, and so on. A unit has y = exp(−rank/{radius})."
        elif self._by_rank():
            yield from wording.quoted(
                net, f"The winner has rank 0. At a radius of {radius}, a unit's y is", "rank_outcome"
            )
        elif wording.uses(rule, LVQ2.pair_outcome) and isinstance(rule, LVQ2):
            classes = (
                "exactly one of the two has" if rule.either else "the runner-up has, and the winner does not have,"
            )
            yield (
                f"The runner-up is the next nearest unit. Both it and the winner have y = 1 if {classes} the class of "
                "the row, and the winner's distance divided by the runner-up's is above "
                f"(1 − {exactly(rule.window)})/(1 + {exactly(rule.window)}). In every other case a unit has y = 0."
            )
        elif self._by_pair():
            opening = "Only the winner and the runner-up learn. With the ratio of their distances, their y is"
            yield from wording.quoted(net, opening, "pair_outcome")
        elif self._is_map():
            yield from self._neighbourhood(worked, radius)
        else:
            yield "The winner has y = 1, and every other unit has y = 0."

    def _neighbourhood(self, worked: Worked, radius: str) -> Iterator[Block]:
        net, rule = worked.net, worked.net.rule_
        settings = net.network_settings_
        box = getattr(rule, "neighbourhood", "") == "box" or not settings["radius"]
        if settings["topology"] == "grid":
            apart = "the larger of its two distances, down and across," if box else "the Euclidean distance"
            yield (
                f"The units lie on a grid, numbered line by line with {settings['units'][-1]} in each line. "
                f"Neighbours in a line or a column are 1 apart. A unit's r is {apart} from the winner on the grid."
            )
        elif settings["topology"] == "ring":
            yield "The units lie on a ring, in order and 1 apart. A unit's r is its shorter way round to the winner."
        else:
            yield "The units lie on a line, in order and 1 apart. A unit's r is its distance from the winner along it."
        if not wording.uses(rule, SOM.outcome):
            opening = f"With r as `distance`, the steps of a king in chess as `ring` and a radius of {radius}, its y is"
            yield from wording.quoted(net, opening, "outcome")
        elif box:
            yield f"A unit has y = 1 if r is at most {radius}, and y = 0 otherwise. The radius does not shrink."
        else:
            yield f"A unit has y = exp(−r²/(2·{radius}²)). The radius does not shrink."


def _with_classes(table: Table, classes: Any) -> Table:
    return Table([*table.header, "class"], [[*row, exactly(label)] for row, label in zip(table.rows, classes)])


class CounterpropagationQuestions(CompetitiveQuestions):
    states = "epochs units metric weights normalize outstar_rate"

    def assumed(self) -> dict[str, Any]:
        return super().assumed() | {"outstar_rate": 0.4, "task": "regress"}

    def draw(self, random: Random) -> Draw:
        X, _, _, settings = super().draw(random)
        w = settings["weights"][0]
        outputs = len(self.given["weights"][1]) if len(self.given.get("weights", [])) > 1 else 1
        y = random.choice(TARGETS, (self.rows, outputs))
        return Draw(X, y[:, 0] if outputs == 1 else y, settings={"weights": [w, tenths(random, (outputs, len(w)))]})

    def text(self, worked: Worked) -> Iterator[Block]:
        yield from super().text(worked)
        v = worked.net.weights_[1]
        yield (
            "Each unit also has a weight v to each output. In the same step it changes by Δv = a·y·(d − v), with "
            f"a = {exactly(worked.net.network_settings_['outstar_rate'])}, where d is the target. They start as:"
        )
        yield wording.table("output", numbered(len(v)), numbered(v.shape[1], "from unit "), v)

    def naming(self, worked: Worked) -> str:
        v = (
            "wj(2) is the weight v from unit j"
            if len(worked.net.weights_[1]) == 1
            else "wk_j(2) is the weight v into output k from unit j"
        )
        return f"Give the weights after each step: wj_i(1) is the weight into unit j from input i, and {v}."

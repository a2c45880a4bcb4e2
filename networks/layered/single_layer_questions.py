"""Hand exercises on one layer of units: it learns in steps, is solved for at once, or only runs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.network import Network
from learnrules.networks.core.questions import TARGETS, Draw, Questions, Random, Worked, rows_of, tenths, whole_rows
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.words import counted
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.hebbian.pseudo_inverse import PseudoInverse

from . import wording as units
from .layers import Layered, output_of
from .questions import LayeredQuestions, mostly_missed


class SingleLayerQuestions(LayeredQuestions):
    states = f"{LayeredQuestions.states} init"

    @classmethod
    def suiting(cls, net: Network) -> type[Questions]:
        if net.given().get("epochs") == 0:
            return RunningQuestions
        return SolvingQuestions if isinstance(net.resolved()[0], ClosedFormRule) else cls

    def check(self) -> None:
        super().check()
        if self.given.get("init", "zeros") != "zeros":
            raise SettingError("An exercise draws its own starting weights. Give init=zeros, or leave it out.")

    def _is_gated(self) -> bool:
        """A rule like the outstar, whose input opens a pull of w toward the target."""
        facts = analyse(self.rule)
        return facts.supervised and not facts.corrects and "w" in facts.reads

    def _outputs(self) -> int:
        if "weights" in self.given:
            return len(self.given["weights"][0])
        return math.prod(self.given.get("units", [2 if self._is_gated() or self.rule.seeks == "axes" else 1]))

    def assumed(self) -> dict[str, Any]:
        """A bias that is put midway is not learned, so there is none."""
        assumed = super().assumed()
        if not self.taught:
            return assumed | {"rate": assumed["rate"] and 0.1, "units": self._outputs()}
        usual = self.net.job(np.eye(2), [0, 1])
        coding = self.given.get("coding") or usual.coding
        classes = self._has_classes(usual)
        bias = False if usual.bias == "midway" else usual.bias
        task = None if classes else "regress"
        if output_of(usual).threshold and assumed["rate"]:
            assumed["rate"] = 0.4  # large enough that a correction often changes the answer to a later row
        return assumed | {"bias": bias, "coding": coding if classes else None, "task": task}

    def _has_classes(self, job: Job) -> bool:
        hebbian = not analyse(self.rule).corrects and not self._is_gated()
        return hebbian or "coding" in self.given or math.isfinite(output_of(job).range[1])

    def has_classes(self) -> bool:
        return self._has_classes(self.job)

    def draw(self, random: Random) -> Draw:
        outputs = self._outputs()
        X = (
            rows_of(random, self.rows, self.inputs, [0, 1])
            if self._is_gated()
            else whole_rows(random, self.rows, self.inputs)
        )
        w, b = tenths(random, (outputs, self.inputs)), tenths(random, outputs)
        settings = {"weights": [w], "biases": [b] if self.job.bias and "threshold" not in self.given else None}
        if "init" in self.given:
            settings = {}
        if not self.taught:
            return Draw(X, settings=settings)
        y = self.targets(random, outputs)
        if output_of(self.job).threshold and outputs == 1 and self.net.supervised:
            y = mostly_missed(random, X @ self.given.get("weights", [w])[0][0], y)
        return Draw(X, y, settings=settings)

    def text(self, worked: Worked) -> Iterator[Block]:
        net = worked.net
        assert isinstance(net, Layered)
        w, b = worked.net.weights_[0], worked.net.biases_[0]
        size = "A single unit has" if len(w) == 1 else f"Each of {len(w)} units has the same"
        yield f"{size} {counted(self.inputs, 'input')}. Train by {self.task()}."
        yield wording.data_table(worked.draw.X, worked.draw.y)
        yield from units.starting(
            [numbered(self.inputs, "x"), units.outputs(len(w))], [w], [b] if net.has_biases() else None
        )
        yield wording.order_of_rows(net)
        yield from self.coding(worked)
        reads = analyse(self.rule).reads
        if not net.clamps_outputs() and reads & {"y", "error", "delta", "slope", "y_mean", "y2_mean", "explained"}:
            yield self.net_input(worked)
            yield from units.activation(net.activations()[0], "a unit", bool(reads & {"slope", "delta"}))
        elif "net" in reads:
            yield self.net_input(worked)
        elif not net.has_biases():
            yield "There is no bias."
        yield from wording.formula(net, "Each weight changes by", self.meanings(worked))
        yield from self.further_terms(worked)

    def meanings(self, worked: Worked) -> dict[str, str]:
        meanings = super().meanings(worked)
        y = "d" if self.taught and not self.net.supervised else "y"
        over = "all the rows of the table" if y == "d" else "the rows so far, including this one"
        if analyse(self.rule).reads & {"error", "delta"}:
            meanings |= {"error": self.error(), "delta": f"e·f′, where e is {self.error()}"}
        return meanings | {
            "y": "the target, which takes the place of the output" if y == "d" else meanings["y"],
            "x_mean": f"the mean of that input over {over}",
            "y_mean": f"the mean of {y} over {over}",
            "y2_mean": f"the mean of {y}² over the earlier rows, and 0 at the first row",
            "explained": f"Σ {y}·w for that input, over this unit and those before it, all before the step",
            "reward": "1 if the output is on the same side of the middle as the target, and else 0",
        }


class SolvingQuestions(Questions):
    """Two rows keep the matrix small enough to invert by hand."""

    usual_steps = 1
    usual_inputs = 3

    def check(self) -> None:
        if self.steps != 1 or self.inputs < 2:
            raise SettingError(
                f"{self.job.title} finds its weights in one step, from 2 or more inputs. Leave out steps."
            )

    def assumed(self) -> dict[str, Any]:
        return {"bias": False, "task": "regress"}

    def draw(self, random: Random) -> Draw:
        X = whole_rows(random, 2, self.inputs)
        return Draw(X, random.choice(TARGETS, 2))

    def is_fair(self, worked: Worked) -> bool:
        return np.linalg.matrix_rank(worked.draw.X) == 2 and super().is_fair(worked)

    def text(self, worked: Worked) -> Iterator[Block]:
        yield (
            f"A linear unit has {counted(self.inputs, 'input')} and no bias, so y = Σ w·x. "
            f"Find its weights by the rule {self.job.title}, in one step."
        )
        yield wording.data_table(worked.draw.X, worked.draw.y)
        yield "The matrix X has the inputs of each row as a row, and the column D has the targets."
        if wording.uses(self.rule, PseudoInverse.solve):
            yield "The weights are the column w = Xᵀ·(X·Xᵀ)⁻¹·D."
        else:
            yield from wording.quoted(worked.net, "The weights are", "solve")


class RunningQuestions(LayeredQuestions):
    """A unit with given weights, such as McCulloch and Pitts's, answers each row."""

    states = "epochs activation threshold coding tie dead_zone weights"
    learns = False
    usual_inputs = 3

    def stated(self) -> set[str]:
        return {*self.states.split()}

    def assumed(self) -> dict[str, Any]:
        return {}

    def draw(self, random: Random) -> Draw:
        X = rows_of(random, self.steps, self.inputs, [low_state(self.job.coding), 1])
        w = random.choice([-2.0, -1.0, 1.0, 1.0, 2.0, 2.0, 3.0], (1, self.inputs))
        sums = X @ self.given.get("weights", [w])[0][0]
        passed = sums[(sums > 0) & (sums < sums.max())]  # the threshold lies just above one of these
        return Draw(
            X,
            probe=X,
            settings={"weights": [w], "threshold": float(random.choice(passed if len(passed) else [0])) + 0.5},
        )

    def is_fair(self, worked: Worked) -> bool:
        varied = self.steps == 1 or np.ptp(worked.replay.answer) > 0
        return bool(varied) and not any(self.jumps_near(self.functions(worked)[0], step.net) for step in worked.steps)

    def text(self, worked: Worked) -> Iterator[Block]:
        w, b = worked.net.weights_[0], worked.net.biases_[0]
        yield f"A unit has {counted(self.inputs, 'input')}, and does not learn. Each of these rows is one step."
        yield wording.data_table(worked.draw.X)
        yield "Its weights and its threshold θ:"
        columns = [*numbered(self.inputs, "from x"), "θ"]
        yield wording.table("unit", units.outputs(len(w)), columns, np.column_stack([w, -b]))
        yield "The net input is net = Σ w·x − θ."
        yield from units.activation(self.functions(worked)[0], "the unit", sloped=False)

    def diagram(self, worked: Worked) -> None:
        return None

    def naming(self, worked: Worked) -> str:
        return "Give the output y for each row."

    def has_whole_answers(self) -> bool:
        return output_of(self.job).threshold

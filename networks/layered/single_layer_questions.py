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
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, rows_of, tenths, whole_rows
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.words import counted
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.hebbian.pseudo_inverse import PseudoInverse

from . import wording as units
from .layers import Layered, output_of
from .questions import LayeredQuestions


class SingleLayerQuestions(LayeredQuestions):
    states = f"{LayeredQuestions.states} memory"

    @classmethod
    def suiting(cls, net: Network) -> type[Questions]:
        if net.given().get("epochs") == 0:
            return RunningQuestions
        return SolvingQuestions if isinstance(net.resolved()[0], ClosedFormRule) else cls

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
        return assumed | {"bias": bias, "coding": coding if classes else None, "task": task}

    def _has_classes(self, job: Job) -> bool:
        hebbian = not analyse(self.rule).corrects and not self._is_gated()
        return hebbian or "coding" in self.given or math.isfinite(output_of(job).range[1])

    def has_classes(self) -> bool:
        return self._has_classes(self.job)

    def _has_bias(self) -> bool:
        if self.given.get("bias") == "midway":
            raise SettingError("An exercise cannot state bias=midway. Use true, false or fixed.")
        return bool(self.job.bias) and "threshold" not in self.given

    def draw(self, random: Random) -> Draw:
        outputs = self._outputs()
        X = (
            rows_of(random, self.rows, self.inputs, [0, 1])
            if self._is_gated()
            else whole_rows(random, self.rows, self.inputs)
        )
        w, b = tenths(random, (outputs, self.inputs)), tenths(random, outputs)
        settings = {"weights": [w], "biases": [b] if self._has_bias() else None}
        if not self.taught:
            return Draw(X, settings=settings)
        y = self.targets(random, outputs)
        if output_of(self.job).threshold and outputs == 1 and self.net.supervised:
            y = self._mostly_missed(random, X @ self.given.get("weights", [w])[0][0], y)
        return Draw(X, y, settings=settings)

    def _mostly_missed(self, random: Random, sums: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The same targets, with the high ones at the rows of the lowest sums, so that there is much to learn."""
        ranks = np.argsort(np.argsort(sums + random.normal(0, 0.5, len(sums))))
        return -np.sort(-y)[ranks]

    def text(self, worked: Worked) -> Iterator[Block]:
        net = worked.net
        assert isinstance(net, Layered)
        w, b = worked.start.weights_[0], worked.start.biases_[0]
        size = "A single unit has" if len(w) == 1 else f"Each of {len(w)} units has the same"
        yield f"{size} {counted(self.inputs, 'input')}. Train by the rule {self.job.title}, for {counted(self.steps, 'step')}."
        yield wording.data_table(worked.draw.X, worked.draw.y)
        yield from units.starting(
            [numbered(self.inputs, "x"), numbered(len(w), "y")], [w], [b] if net.has_biases() else None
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
        memory = worked.net.network_settings_["memory"]
        recent = "" if self.steps <= memory else f" (after {memory} rows, each new one moves it 1/{memory} of the way)"
        y = "d" if self.taught and not self.net.supervised else "y"
        over = "all the rows of the table" if y == "d" else f"the rows so far, including this one{recent}"
        if analyse(self.rule).reads & {"error", "delta"}:
            meanings |= {"error": self.error(worked), "delta": f"e·f′, where e is {self.error(worked)}"}
        return meanings | {
            "y": "the target, which takes the place of the output" if y == "d" else meanings["y"],
            "x_mean": f"the mean of that input over {over}",
            "y_mean": f"the mean of {y} over {over}",
            "y2_mean": f"the mean of {y}² over the earlier rows{recent}, and 0 at the first row",
            "explained": f"Σ {y}·w for that input, over this unit and the units before it, with the weights before the step",
            "reward": "1 if the output is on the same side of the middle as the target, and else 0",
        }


class SolvingQuestions(Questions):
    """Two rows keep the matrix small enough to invert by hand."""

    usual_steps = 1
    usual_inputs = 3

    def check(self) -> None:
        if self.steps != 1 or self.inputs < 2:
            raise SettingError(f"{self.job.title} finds its weights in one step, from 2 or more inputs. Leave out steps.")

    def assumed(self) -> dict[str, Any]:
        return {"bias": False, "task": "regress"}

    def draw(self, random: Random) -> Draw:
        X = whole_rows(random, 2, self.inputs)
        return Draw(X, random.choice([-2.0, -1.0, 1.0, 2.0, 3.0], 2))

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
    usual_inputs = 3

    def check(self) -> None:
        """Here epochs=0 is what was asked for."""

    def stated(self) -> set[str]:
        return {*self.states.split()}

    def assumed(self) -> dict[str, Any]:
        return {}

    def draw(self, random: Random) -> Draw:
        X = rows_of(random, self.steps, self.inputs, [low_state(self.job.coding), 1])
        w = random.choice([-2.0, -1.0, 1.0, 2.0, 3.0], (1, self.inputs))
        return Draw(X, probe=X, settings={"weights": [w], "threshold": float(random.choice([0.5, 1.5, 2.5]))})

    def is_fair(self, worked: Worked) -> bool:
        varied = self.steps == 1 or np.ptp(worked.replay.answer) > 0
        return bool(varied) and not any(self.jumps_near(self.functions(worked)[0], step.net) for step in worked.steps)

    def text(self, worked: Worked) -> Iterator[Block]:
        w, b = worked.start.weights_[0], worked.start.biases_[0]
        yield f"A unit has {counted(self.inputs, 'input')}, and does not learn. Each of these rows is one step."
        yield wording.data_table(worked.draw.X)
        yield "Its weights and its threshold θ:"
        columns = [*numbered(self.inputs, "from x"), "θ"]
        yield wording.table("unit", numbered(len(w), "y"), columns, np.column_stack([w, -b]))
        yield "The net input is net = Σ w·x − θ."
        yield from units.activation(self.functions(worked)[0], "the unit", sloped=False)

    def diagram(self, worked: Worked) -> None:
        return None

    def naming(self, worked: Worked) -> str:
        return "Give the output for each row, as y1."

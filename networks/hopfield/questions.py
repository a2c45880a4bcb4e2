"""Hand exercises on a Hopfield net or a BAM: store some patterns, and recall from a probe."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, patterns
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.hebbian.pseudo_inverse import PseudoInverse


def spoilt(random: Random, pattern: np.ndarray, count: int) -> np.ndarray:
    """A table of one row: the pattern with so many of its signs changed."""
    return np.where(random.permutation(len(pattern)) < count, -pattern, pattern)[None]


class StorageQuestions(Questions):
    """Three patterns on an even number of units give odd net inputs, which cannot tie."""

    patterns = 3

    def assumed(self) -> dict[str, Any]:
        rate = 1 if self.is_plain() else 0.25
        return {"rate": rate if super().assumed()["rate"] else None, "coding": "bipolar"}

    def is_plain(self) -> bool:
        """Whether the rule only multiplies the two ends of a link. Any other gets fewer units and patterns."""
        return not isinstance(self.rule, ClosedFormRule) and analyse(self.rule).reads <= {"x", "y"}

    def has_whole_answers(self) -> bool:
        return True

    def coded(self, signs: np.ndarray) -> np.ndarray:
        return np.maximum(signs, low_state(self.job.coding))

    def storage_coding(self) -> Iterator[str]:
        if self.job.coding == "binary" and not analyse(self.rule).reads & {"x_mean", "y_mean"}:
            yield "While you store the patterns, count each 0 as −1. In the recall, the states are 0 and 1."

    def response(self) -> str:
        low = exactly(low_state(self.job.coding))
        tied = {"keep": "keeps its state", "low": f"becomes {low}", "high": "becomes 1", "zero": "becomes 0"}
        return f"A unit becomes 1 if net > 0, and {low} if net < 0. If net = 0 it {tied[self.job.tie]}."


class HopfieldQuestions(StorageQuestions):
    states = "coding tie update sequence diagonal threshold biases"

    def choose_steps(self) -> int:
        if self.given.get("update") == "sync":
            return 2
        return len(self.given["sequence"]) if "sequence" in self.given else self.inputs

    def choose_inputs(self) -> int:
        if "biases" in self.given:
            return self.given["biases"][0].size
        return max(6 if self.is_plain() else 4, *self.given.get("sequence", [0]))

    def assumed(self) -> dict[str, Any]:
        if len(self.given.get("sequence", range(self.steps))) != self.steps:
            raise SettingError("Each unit of the sequence is one step. Give the sequence or the steps, and not both.")
        return super().assumed() | {"sweeps": self.steps if self.given.get("update") == "sync" else 1, "bias": False}

    def draw(self, random: Random) -> Draw:
        plain = self.is_plain()
        signs = patterns(random, self.patterns if plain else 2, self.inputs)
        probe = spoilt(random, signs[0], max(1, self.inputs // (3 if plain else 2)))
        units = np.arange(self.inputs) if "order" in self.given else random.permutation(self.inputs)
        sequence = np.resize(units + 1, self.steps).tolist()
        settings = {} if self.job.update == "sync" else {"sequence": sequence}
        return Draw(self.coded(random.permutation(signs)), probe=self.coded(probe), settings=settings)

    def is_fair(self, worked: Worked) -> bool:
        visits = worked.steps
        clear = all(np.abs(visit.field).min() >= self.margin for visit in visits)
        return clear and any(np.any(visit.flipped) for visit in visits)

    def text(self, worked: Worked) -> Iterator[Block]:
        net, (X, _, probe, _) = worked.net, worked.draw
        assert probe is not None
        settings = net.network_settings_
        yield (
            f"A Hopfield net has {counted(self.inputs, 'unit')}. Store these patterns in it by the rule "
            f"{self.job.title}. Then recall from the probe, for {counted(self.steps, 'step')}."
        )
        names = [*numbered(len(X), "pattern "), "probe"]
        yield wording.table("", names, numbered(self.inputs, "unit "), np.vstack([X, probe]))
        yield from self.storage_coding()
        yield from self._storage(worked)
        if settings["diagonal"]:
            yield "Each unit keeps its weight to itself (the diagonal)."
        else:
            yield "No unit has a weight to itself: the diagonal is always 0."
        biased = bool(worked.net.biases_[0].any())
        bias = f" + b, where the biases b are {exactly(worked.net.biases_[0])}" if biased else ", with no bias"
        yield f"The states s of the units start as the probe. A unit's net input is net = Σ w·s{bias}."
        yield self.response()
        if settings["update"] == "sync":
            yield "In each step, update all the units at once, from the states before that step (synchronous updates)."
        else:
            yield (
                f"In each step, update one unit, in the order {', '.join(map(str, settings['sequence']))}. "
                "Each step uses the states that the step before has left (asynchronous updates)."
            )

    def naming(self, worked: Worked) -> str:
        return "Give the states of all the units after each step: si is that of unit i."

    def _storage(self, worked: Worked) -> Iterator[Block]:
        if wording.uses(self.rule, PseudoInverse.solve):
            yield "The weights are W = Xᵀ·(X·Xᵀ)⁻¹·X, where the matrix X has a row for each pattern."
        elif isinstance(self.rule, ClosedFormRule):
            yield from wording.quoted(worked.net, "X and D both have a row for each pattern. The weights are", "solve")
        else:
            mean = "the mean of all the values of all the patterns"
            meanings = {
                "x": "the pattern's value at the sending unit",
                "y": "its value at the receiving unit",
                "w": "the weight before this pattern",
                "net": "Σ w·x into the receiving unit, over all its weights before this pattern",
                "back": "the same sum into the sending unit",
                "x_mean": mean,
                "y_mean": mean,
            }
            opening = "The weights start at 0. Each pattern in turn changes every weight by"
            yield from wording.formula(worked.net, opening, meanings)


class BidirectionalQuestions(StorageQuestions):
    states = "coding tie"
    usual_inputs = 5
    usual_steps = 2
    outputs = 3

    def assumed(self) -> dict[str, Any]:
        if self.steps % 2:
            raise SettingError("A BAM recalls in pairs of passes, forward and back. Give an even number of steps.")
        return super().assumed() | {"sweeps": self.steps // 2}

    def draw(self, random: Random) -> Draw:
        X, Y = patterns(random, self.patterns, self.inputs), patterns(random, self.patterns, self.outputs)
        probe = spoilt(random, random.choice(X), 1)
        return Draw(self.coded(X), self.coded(Y), self.coded(probe))

    def is_fair(self, worked: Worked) -> bool:
        passes = worked.steps
        return all(np.abs(one.net).min() >= self.margin for one in passes) and bool(passes[1].flipped.any())

    def text(self, worked: Worked) -> Iterator[Block]:
        X, Y, probe, _ = worked.draw
        yield (
            f"A bidirectional associative memory (BAM) has {counted(self.inputs, 'unit')} x and {self.outputs} units "
            f"y. Store these pairs by the rule {self.job.title}. Then recall from the probe, for {self.steps} steps."
        )
        yield wording.data_table(X, Y, title="pair")
        yield from self.storage_coding()
        meanings = {
            "x": "the pair's value at the weight's unit x",
            "y": "its value at the unit y",
            "w": "the weight so far",
        }
        opening = (
            "One weight joins each x to each y, in both directions. It starts at 0, and each pair in turn changes it by"
        )
        yield from wording.formula(worked.net, opening, meanings)
        yield f"The units x start as the probe {exactly(probe)}, and the units y start at 0."
        yield (
            "Step 1 updates all the units y from x. Step 2 updates all the units x from the new y, and so on in turn. "
            "A unit's net input is net = Σ w·s over the states s of the other layer, with no bias."
        )
        yield self.response()

    def naming(self, worked: Worked) -> str:
        return "Give the states of all the units x and y after each step."

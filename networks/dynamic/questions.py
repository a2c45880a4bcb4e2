"""Hand exercises on a network whose real-valued units settle from a probe."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.network import Network
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, patterns, tenths
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.networks.hopfield.questions import spoilt
from learnrules.rules import DynamicRule
from learnrules.rules.competitive.hamming import Hamming
from learnrules.rules.competitive.maxnet import Maxnet
from learnrules.rules.competitive.mexican_hat import MexicanHat
from learnrules.rules.hebbian.bsb import BSB
from learnrules.rules.hebbian.continuous_hopfield import ContinuousHopfield


class DynamicQuestions(Questions):
    rule: DynamicRule
    states = "weights diagonal biases hold"
    usual_steps = 3

    @classmethod
    def suiting(cls, net: Network) -> type[Questions]:
        return HammingQuestions if hasattr(net, "scores") else cls

    def choose_inputs(self) -> int:
        given = self.given.get("weights") or self.given.get("biases")
        return given[0].shape[-1] if given else 4 if self.rule.stores or self.rule.competes else 5

    def assumed(self) -> dict[str, Any]:
        inhibition = round(min(0.2, 0.8 / self.inputs), 2) if self.rule.competes else None
        gentle = {"gain": 2} if self.rule.flows else {}
        return {"rate": super().assumed()["rate"], "max_steps": self.steps, "epsilon": inhibition, **gentle}

    def _stores(self) -> bool:
        return self.rule.stores and "weights" not in self.given

    def draw(self, random: Random) -> Draw:
        if self.rule.stores:
            probe = tenths(random, (1, self.inputs), most=5)
            return Draw(patterns(random, 2, self.inputs) if self._stores() else probe, probe=probe)
        probe = random.choice(np.arange(1, max(13, 2 * self.inputs)), (1, self.inputs), replace=False) / 10
        return Draw(probe, probe=probe)

    def is_fair(self, worked: Worked) -> bool:
        """Every step changes something, and none had to be shortened."""
        whole = all(step.get("share", 1) == 1 for step in worked.steps)
        decided = not self.rule.competes or self.are_apart(-worked.replay.start.values)
        return whole and decided and self.changes_often(worked, share=1)

    def naming(self, worked: Worked) -> str:
        return "Give the outputs of all the units after each step: yi is that of unit i."

    def text(self, worked: Worked) -> Iterator[Block]:
        net, (X, _, probe, _) = worked.net, worked.draw
        assert probe is not None
        settings = net.network_settings_
        yield (
            f"A recurrent network has {counted(self.inputs, 'unit')}, whose outputs y start as the probe. "
            f"Run it by {self.task()}."
        )
        stored = X if self._stores() else X[:0]
        names = [*numbered(len(stored), "pattern "), "probe"]
        yield wording.table("", names, numbered(self.inputs, "unit "), np.vstack([stored, probe]))
        if self._stores():
            diagonal = (
                "Each unit keeps its weight to itself" if settings["diagonal"] else "No unit has a weight to itself"
            )
            yield (
                "The weight between units i and j is η·Σ xi·xj, summed over the patterns x, with "
                f"η = {exactly(getattr(net.rule_, 'rate', 1))}. {diagonal} (the diagonal)."
            )
        else:
            yield from self.fixed_weights(worked, worked.net.weights_[0])
        external = worked.net.biases_[0] + settings["hold"] * probe[0]
        further = f" + b, where the external inputs b are {exactly(external)}" if external.any() else ", with no bias"
        yield f"A unit's net input is net = Σ w·y{further}."
        yield from self.update(worked)

    def fixed_weights(self, worked: Worked, w: np.ndarray) -> Iterator[Block]:
        yield "The weights are fixed. There is a row for each receiving unit:"
        yield wording.table("unit", numbered(len(w)), numbered(len(w), "from "), w)

    def update(self, worked: Worked) -> Iterator[Block]:
        rule = worked.net.rule_
        own = {name: exactly(getattr(rule, name)) for name in rule.settings()}
        yield "In each step, update all the units at once, from the outputs before that step (synchronous updates)."
        if wording.uses(rule, Maxnet.update):
            yield "The new output is y = max(0, net)."
        elif wording.uses(rule, MexicanHat.update):
            yield f"The new output is y = net, kept between {own['low']} and {own['high']}."
        elif wording.uses(rule, BSB.update):
            values = f"γ = {own['retention']} and β = {own['feedback']}"
            yield f"The new output is γ·y + β·net, kept between −1 and 1, with {values}."
        elif wording.uses(rule, ContinuousHopfield.update) and wording.uses(rule, ContinuousHopfield.output):
            curve = "tanh(g·u)" if own["curve"] == "tanh" else "(2/π)·arctan(π·g·u/2)"
            yield (
                f"A unit has a state u, and its output is y = {curve}, with g = {own['gain']}. First find the u that "
                f"gives each starting y. In each step, u changes by Δu = {own['dt']}·(net − u)."
            )
        else:
            yield from wording.quoted(
                worked.net, "From its state s.y and its net input s.net, a unit's next state is", "update"
            )
            if not wording.uses(rule, DynamicRule.output):
                yield "Its output follows from its state, and its starting state from the probe, as this code says:"
                yield wording.code(rule, "output")
                yield wording.code(rule, "state_for")


class HammingQuestions(DynamicQuestions):
    states = ""
    patterns = 3

    def choose_inputs(self) -> int:
        return 6

    def assumed(self) -> dict[str, Any]:
        return {"max_steps": self.steps, "epsilon": 0.2}

    def draw(self, random: Random) -> Draw:
        X = patterns(random, self.patterns, self.inputs)
        return Draw(X, probe=spoilt(random, random.choice(X), max(1, self.inputs // 4)))

    def text(self, worked: Worked) -> Iterator[Block]:
        rule, (X, _, probe, _) = worked.net.rule_, worked.draw
        assert probe is not None
        yield (
            "A Hamming net has a unit for each of these patterns. Score the probe against them, and then let the "
            f"units compete for {counted(self.steps, 'step')}."
        )
        yield wording.table(
            "", [*numbered(len(X), "pattern "), "probe"], numbered(self.inputs, "x"), np.vstack([X, probe])
        )
        if wording.uses(rule, Hamming.scorers) and isinstance(rule, Hamming):
            score = {"matches": "the number", "doubled": "twice the number", "share": "the share"}[rule.scoring]
            yield f"A unit's output y starts as {score} of the places in which its pattern agrees with the probe."
        else:
            yield from wording.quoted(
                worked.net, "A unit's output y starts as Σ w·x + b for the probe x. w and b are", "scorers"
            )
        yield from self.fixed_weights(worked, worked.replay.net.weights_[1])
        yield "A unit's net input is net = Σ w·y, with no bias."
        yield from self.update(worked)

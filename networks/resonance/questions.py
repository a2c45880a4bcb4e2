"""Hand exercises on adaptive resonance."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, distinct
from learnrules.networks.core.runs import Step
from learnrules.networks.core.wording import exactly
from learnrules.rules.competitive.art1 import ART1
from learnrules.rules.competitive.fuzzy_art import FuzzyART
from learnrules.rules.errors import SettingError

from .network import Resonance


class ResonanceQuestions(Questions):
    net: Resonance
    states = "epochs vigilance complement bottom_up"

    def check(self) -> None:
        super().check()
        if self.rows < 2:
            raise SettingError(
                "The first row only becomes a template, so an exercise needs 2 or more rows. Raise steps."
            )

    def choose_inputs(self) -> int:
        return 5 if self.net.binary else 2

    def assumed(self) -> dict[str, Any]:
        """No share of a few bits is near 0.55, and no match of two inputs in tenths is near 0.675."""
        own = {"vigilance": 0.55, "bottom_up": 0.1} if self.net.binary else {"vigilance": 0.675, "alpha": 0.1}
        return super().assumed() | own | {"rate": None}

    def draw(self, random: Random) -> Draw:
        """Rows that each lie near one of two others, and differ from each other as far as they can."""
        shape = (8 * self.rows, self.inputs)
        if self.net.binary:
            first = random.permutation(np.resize([True, False], self.inputs))
            near = 1.0 * (np.resize([first, ~first], shape) ^ (random.random(shape) < 0.25))
        else:
            centres = random.permuted([[2] * self.inputs, [8] * self.inputs], axis=0) + random.integers(
                -1, 2, self.inputs
            )
            near = (np.resize(centres, shape) + random.integers(-1, 2, shape)) / 10
        return Draw(random.permutation(distinct(near, self.rows)))

    def is_fair(self, worked: Worked) -> bool:
        """Every version has two clusters, so that the size of the table gives nothing away. A template shrinks."""
        steps = worked.steps
        shrinks = any(not step.new and (step.template != step.old_template).any() for step in steps)
        paired = len(steps[-1].weights[0]) == 2
        return paired and (shrinks or self.rows < 3) and all(map(self._is_clear, steps))

    def _is_clear(self, step: Step) -> bool:
        tried = [unit for unit in step.unit[: step.resets + 1] if not (step.new and unit == step.winner)]
        matches = np.abs(step.match[tried] - self.job.vigilance) >= min(self.margin, 0.02)
        rivals = np.abs(np.delete(step.net, step.winner) - step.net[step.winner]) >= 1e-3
        return bool(matches.all() and (rivals.all() or not step.net[step.winner]))

    def text(self, worked: Worked) -> Iterator[Block]:
        net, rule = worked.net, worked.net.rule_
        settings = net.network_settings_
        yield (f"An adaptive resonance network starts with no unit in use. Cluster these rows by {self.task()}.")
        yield wording.data_table(worked.draw.X)
        yield wording.order_of_rows(net)
        if settings["complement"]:
            yield "Use complement coding: x is the row, followed by 1 minus each of its values."
        yield "Each unit has a template w. x ∧ w is the smaller of x and w in each place, and ‖x‖ is the sum of x."
        own = {name: exactly(getattr(rule, name)) for name in rule.settings()}
        if wording.uses(rule, ART1.choice_factor):
            bottom_up = f"{own['gain']}·w/({own['L']} − 1 + ‖w‖)"
            yield f"A unit in use has the bottom-up weights b = {bottom_up}, and the net input Σ b·x."
        elif wording.uses(rule, FuzzyART.choice_factor):
            yield f"A unit in use has the net input ‖x ∧ w‖/({own['alpha']} + ‖w‖)."
        else:
            opening = "A unit in use has the net input ‖x ∧ w‖ times a factor. With ‖w‖ as `size`, that is"
            yield from wording.quoted(net, opening, "choice_factor")
        yield (
            f"The next unused unit competes too, with the net input {exactly(settings['bottom_up'])}·‖x‖. "
            "Try the units from the largest net input down; of equal ones, the lowest number goes first."
        )
        yield (
            f"The winner is the first unit whose match ‖x ∧ w‖/‖x‖ is at least the vigilance "
            f"{exactly(settings['vigilance'])}. The unused unit accepts any row, and its template becomes x."
        )
        meanings = {"x": "the input that the weight carries", "w": "the weight before the step"}
        yield from wording.formula(net, "If the winner was in use, its template changes by", meanings)

    def naming(self, worked: Worked) -> str:
        opening = "Give the weights after each step: "
        if not self.net.binary:
            return f"{opening}wj_i is value i of the template of unit j. For a unit that is not yet in use, write 1."
        return (
            f"{opening}wj_i(1) is value i of the template of unit j, and wj_i(2) is its bottom-up weight. "
            f"For a unit that is not yet in use, they are 1 and {exactly(self.job.bottom_up)}."
        )

"""Hand exercises on a Boltzmann machine that is small enough to list its states."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, tenths
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import exactly
from learnrules.networks.core.words import counted
from learnrules.rules.errors import SettingError

ROWS = 5
MOST_UNITS = 4


class SampledQuestions(Questions):
    def why_not(self) -> str | None:
        return "it samples its units at random"


class BoltzmannQuestions(SampledQuestions):
    states = "hidden coding temperature sampling"
    usual_steps = 2

    def why_not(self) -> str | None:
        sampling = self.given.get("sampling") or self.rule.defaults.get("sampling", "exact")
        return None if sampling == "exact" else super().why_not()

    def assumed(self) -> dict[str, Any]:
        return super().assumed() | {"sampling": "exact", "hidden": 0, "batch": "all", "epochs": self.steps}

    def draw(self, random: Random) -> Draw:
        units = self.inputs + sum(self.job.hidden)
        if not 2 <= units <= MOST_UNITS:
            raise SettingError(f"To list every state by hand, the inputs and hidden units must be 2 to {MOST_UNITS}.")
        upper = np.triu(tenths(random, (units, units)), 1)
        X = random.permutation(np.resize([low_state(self.job.coding), 1.0], ROWS * self.inputs)).reshape(ROWS, -1)
        return Draw(X, settings={"weights": [upper + upper.T], "biases": [tenths(random, units, most=5)]})

    def text(self, worked: Worked) -> Iterator[Block]:
        w, b = worked.net.weights_[0], worked.net.biases_[0]
        hidden = len(w) - self.inputs
        further = f", and then {counted(hidden, 'hidden unit')}" if hidden else ""
        yield (
            f"A Boltzmann machine has {counted(self.inputs, 'visible unit')}{further}. "
            f"Train it on these rows by {self.task()}."
        )
        yield wording.data_table(worked.draw.X)
        yield "The starting weights are symmetric, and no unit has a weight to itself:"
        yield wording.table("unit", numbered(len(w)), [*numbered(len(w), "to "), "bias"], np.column_stack([w, b]))
        yield (
            f"Each unit's state s is {exactly(low_state(self.job.coding))} or 1. The machine's energy is "
            "E = −Σ w·s·s − Σ b·s, where the first sum takes each pair of units once. The probability of a state is "
            f"in proportion to exp(−E/T), with T = {exactly(self.job.temperature)}. List every state: do not sample."
        )
        yield "Each step uses all the rows, and starts from the weights that the step before has left (batch learning)."
        given_row = ", with the hidden states weighted by their probabilities given the row" if hidden else ""
        meanings = {
            "clamped": f"the mean product of the weight's two states over the rows{given_row}",
            "free": "the mean of that product over all the states, weighted by their probabilities",
            "w": "the weight before the step",
        }
        yield from wording.formula(worked.net, "Each weight changes by", meanings)
        yield "A bias changes by the same formula: it is a weight to a unit whose state is always 1."

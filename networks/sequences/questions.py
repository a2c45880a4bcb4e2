"""Hand exercises on backpropagation through time."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.questions import Draw, Questions, Random, Worked, tenths
from learnrules.networks.core.words import counted
from learnrules.networks.layered.wording import starting
from learnrules.rules.errors import SettingError


class ElmanQuestions(Questions):
    states = "hidden batch reduce"
    usual_steps = 2
    usual_inputs = 1
    usual_decimals = 4

    def assumed(self) -> dict[str, Any]:
        if self.given.get("batch") == "all":
            raise SettingError("Give the rows of one step as a number, such as batch=3.")
        return super().assumed() | {"hidden": 1, "batch": 2, "reduce": "sum", "task": "regress", "optimizer": "sgd"}

    @cached_property
    def rows(self) -> int:
        return self.steps * self.job.batch

    def draw(self, random: Random) -> Draw:
        rows, hidden = self.rows, self.job.hidden[0]
        weights = [tenths(random, shape) for shape in [(hidden, self.inputs), (hidden, hidden), (1, hidden)]]
        biases = [tenths(random, hidden, most=5), tenths(random, 1, most=5)]
        X = random.choice([-1.0, -0.5, 0.5, 1.0], (rows, self.inputs))
        return Draw(X, random.choice([-1.0, -0.5, 0.5, 1.0], rows), settings={"weights": weights, "biases": biases})

    def diagram(self, worked: Worked) -> Wiring | None:
        return self.starting_wiring(worked)

    def text(self, worked: Worked) -> Iterator[Block]:
        settings = worked.net.network_settings_
        yield (
            f"An Elman net has {counted(self.job.hidden[0], 'hidden unit')} h and one output y. Train it on this "
            f"sequence by {self.task()}."
        )
        yield wording.data_table(worked.draw.X, worked.draw.y, title="t")
        yield from starting(*self.starting_wiring(worked))
        yield (
            "h(t) = tanh(U·x(t) + W·h(t−1) + b) and y(t) = V·h(t) + c. U holds the weights from the inputs, W those "
            "from h(t−1), and V those into the output. b and c are the biases. h(0) is 0."
        )
        yield (
            f"Each step takes the next {counted(settings['batch'], 'time')} t, all with the weights that the step "
            "before has left. It goes on from the last h of that step."
        )
        yield (
            "The output has δ(t) = d(t) − y(t). A hidden unit has δ(t) = (Σ V·δ(t) + Σ W·δ(t+1))·(1 − h(t)²), from "
            "the output now and from the hidden units one time later. After the step's last time, δ is 0."
        )
        meanings = {
            "delta": "that of the weight's unit",
            "x": "what the weight carries: x(t) for U, h(t−1) for W, h(t) for V, and 1 for a bias",
        }
        opening = f"Each weight and bias changes by the {settings['reduce']}, over the times of the step, of"
        yield from wording.formula(worked.net, opening, meanings)

    def naming(self, worked: Worked) -> str:
        layers = "The layers (1), (2) and (3) are U, W and V, and the biases (1) and (2) are b and c."
        return f"{super().naming(worked)} {layers}"


class ReservoirQuestions(Questions):
    def why_not(self) -> str | None:
        return "its weights are random numbers, and its readout needs the inverse of a large matrix"

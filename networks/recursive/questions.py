"""Hand exercises on recursive least squares."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.questions import TARGETS, Draw, Questions, Random, Worked, tenths, whole_rows
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.words import counted
from learnrules.networks.layered.wording import outputs, starting


class FilterQuestions(Questions):
    states = "epochs bias weights biases"
    usual_steps = 3
    usual_decimals = 4  # later steps enlarge the rounding errors of P

    def assumed(self) -> dict[str, Any]:
        """Without a bias, P has one row and one column less."""
        return super().assumed() | {"epsilon": 0.5, "bias": "biases" in self.given, "task": "regress"}

    def draw(self, random: Random) -> Draw:
        count = len(self.given["weights"][0]) if "weights" in self.given else 1
        y = random.choice(TARGETS, (self.rows, count))
        biases = [tenths(random, count)] if self.job.bias else None
        settings = {"weights": [tenths(random, (count, self.inputs))], "biases": biases}
        return Draw(whole_rows(random, self.rows, self.inputs), y[:, 0] if count == 1 else y, settings=settings)

    def is_fair(self, worked: Worked) -> bool:
        """The rows are not all along one line."""
        return np.linalg.matrix_rank(worked.draw.X) >= min(2, self.rows, self.inputs) and super().is_fair(worked)

    def diagram(self, worked: Worked) -> Wiring | None:
        wiring = self.starting_wiring(worked)
        return wiring._replace(names=[wiring.names[0], outputs(len(wiring.names[1]))])

    def text(self, worked: Worked) -> Iterator[Block]:
        net = worked.net
        forgetting, epsilon = (wording.exactly(net.settings_[name]) for name in ("forgetting", "epsilon"))
        yield (
            f"Train a linear filter with {counted(self.inputs, 'input')} by the rule {self.job.title}, "
            f"for {counted(self.steps, 'step')}."
        )
        yield wording.data_table(worked.draw.X, worked.draw.y)
        names = [numbered(self.inputs, "x"), outputs(len(net.weights_[0]))]
        yield from starting(names, net.weights_, net.biases_ if self.job.bias else None)
        yield wording.order_of_rows(net)
        bias = "The bias is the weight of a last input that is always 1." if self.job.bias else "There is no bias."
        yield f"The output is y = Σ w·x. {bias}"
        yield f"The matrix P starts as I/{epsilon}, where I is the identity matrix. x is a column vector."
        meanings = {"error": "d − y, before the change", "px": "the vector P·x", "xpx": "the number xᵀ·P·x"}
        yield from wording.formula(net, "The weights change by", meanings)
        yield f"Then P becomes (P − P·x·xᵀ·P/({forgetting} + xᵀ·P·x))/{forgetting}."

"""What hand exercises on one layer of units share with those on several layers."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.levels import low_state
from learnrules.networks.core.questions import TARGETS, Questions, Random, Worked, two_values
from learnrules.rules.errors import SettingError

from .activations import Activation
from .layers import Layered, output_of

ROWS_OF_A_WHOLE_BATCH = 3


class LayeredQuestions(Questions):
    net: Layered
    states = """epochs batch reduce activation loss bias threshold coding tie dead_zone momentum l2 bounds factor
    weights biases units keep"""

    def why_not(self) -> str | None:
        return "its units fire at random" if getattr(self.rule, "stochastic", False) else None

    def check(self) -> None:
        super().check()
        if self.given.get("bias") == "midway":
            raise SettingError("An exercise cannot state bias=midway. Use true, false or fixed.")
        if any(function.name == "softmax" for function in [*self.job.activation, output_of(self.job)]):
            raise SettingError("An exercise cannot state softmax. Use sigmoid outputs.")
        if self.job.loss.name not in ("squared", "sse") and not self.job.loss.cancels_slope:
            raise SettingError(
                f"An exercise cannot state the loss {self.job.loss.name}. Use squared, sse or cross-entropy."
            )

    def choose_steps(self) -> int:
        whole = self.given.get("batch") == "all"
        return (self.given.get("epochs") or 2) if whole else super().choose_steps()

    def assumed(self) -> dict[str, Any]:
        epochs = self.steps if self.given.get("batch") == "all" else 1
        schedule = "exponential" if "factor" in self.given else "constant"
        return super().assumed() | {"epochs": epochs, "schedule": schedule, "batch": 1}

    @cached_property
    def rows(self) -> int:
        batch = self.given.get("batch", 1)
        if batch == "all" and self.job.epochs != self.steps:
            raise SettingError("Under batch=all each epoch is one step. Give the steps or the epochs, and not both.")
        return ROWS_OF_A_WHOLE_BATCH if batch == "all" else batch * super().rows

    @cached_property
    def taught(self) -> bool:
        """The output of a Hebbian rule matters only without a teacher, so a given function asks for none."""
        return self.net.supervised or (self.rule.teacher == "usual" and "activation" not in self.given)

    def has_classes(self) -> bool:
        """Whether the targets have two values, and are not any numbers."""
        return "coding" in self.given or math.isfinite(output_of(self.job).range[1])

    def targets(self, random: Random, outputs: int) -> np.ndarray:
        if self.has_classes():
            columns = [two_values(random, self.rows, low_state(self.job.coding)) for _ in range(outputs)]
        else:
            reachable = [target for target in TARGETS if target > output_of(self.job).range[0]]
            columns = list(random.choice(reachable, (outputs, self.rows)))
        return columns[0] if outputs == 1 else np.column_stack(columns)

    def is_fair(self, worked: Worked) -> bool:
        functions = self.functions(worked)
        steps = worked.steps if worked.replay.start.values.any() else worked.steps[1:]  # a start from 0 must tie
        nets = [(f, layer["net"]) for step in steps for f, layer in zip(functions, step.layers)]
        return self.changes_often(worked) and not any(self.jumps_near(*pair) for pair in nets)

    def functions(self, worked: Worked) -> tuple[Activation, ...]:
        assert isinstance(worked.replay.net, Layered)
        return worked.replay.net.activations()

    def jumps_near(self, function: Activation, net: np.ndarray) -> bool:
        """Whether the function or its slope jumps beside one of these net inputs."""
        if function.name in ("linear", "sigmoid", "tanh"):
            return False
        around = np.add.outer([-self.margin, 0, self.margin], net)
        return bool(max(np.ptp(f(around), axis=0).max() for f in (function, function.derivative)) > 0.45)

    def diagram(self, worked: Worked) -> Wiring | None:
        return self.starting_wiring(worked)

    def error(self) -> str:
        """What e is at an output unit."""
        if self.job.loss.cancels_slope:
            return "(d − y)/f′, so that e·f′ = d − y (cross-entropy loss)"
        if self.job.loss.name == "sse":
            return "2·(d − y), from the loss (d − y)²"
        return "d − y, from the loss ½·(d − y)²"

    def meanings(self, worked: Worked) -> dict[str, str]:
        """Of the quantities that a formula may read."""
        one = ", and 1 for the bias" if worked.net.network_settings_["bias"] is True else ""
        return {
            "x": "the input that the weight carries",
            "w": "the weight before the step",
            "y": "the output of the weight's unit",
            "d": "the target",
            "net": "the net input of the weight's unit",
            "slope": "the slope",
            "power": f"the sum of the squares of the unit's inputs{one}",
            "x_average": "the mean of the unit's inputs in this row",
        }

    def net_input(self, worked: Worked) -> str:
        biased = worked.net.network_settings_["bias"] is not False
        return "A unit's net input is net = Σ w·x" + (" + b, where b is its bias." if biased else ". There is no bias.")

    def coding(self, worked: Worked) -> Iterator[str]:
        if self.taught and self.has_classes():
            low = wording.exactly(low_state(self.job.coding))
            yield f"The targets d are coded as {low} and 1. Use them as they are."

    def further_terms(self, worked: Worked) -> Iterator[str]:
        """What happens to the biases, and what is added to the formula's value."""
        settings = worked.net.network_settings_
        if settings["bias"] is True:
            yield "A bias changes by the same formula: it is a weight whose input x is always 1."
        elif settings["bias"] == "fixed":
            yield "A bias is not trained: it keeps its starting value."
        if settings["l2"]:
            penalty = wording.exactly(settings["l2"])
            yield f"In each step, also subtract η·{penalty}·w from the change of each weight w, but not of a bias."
        if settings["momentum"]:
            share = wording.exactly(settings["momentum"])
            yield f"Momentum: add to each change {share} times the whole change of the step before, if any."
        if settings["keep"] == "best":
            yield "The pocket holds a copy of the best weights so far. Give the weights that learn, and not that copy."
        yield from wording.rate_and_bounds(worked.net)


def mostly_missed(random: Random, sums: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The same targets, with the high ones mostly at the rows of the lowest sums, so that there is much to learn."""
    ranks = np.argsort(np.argsort(sums + random.normal(0, 0.5, len(sums))))
    return -np.sort(-y)[ranks]

"""Hand exercises on a network with hidden layers."""

import itertools
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.questions import Draw, Random, Worked, rows_of, tenths
from learnrules.rules import CreditRule
from learnrules.rules.error_correction.madaline import Madaline

from . import wording as units
from .activations import Activation
from .questions import LayeredQuestions, mostly_missed

MADALINE = (
    "If the network's output equals the target, nothing changes. If it is too low, only the hidden unit with the "
    "largest net input learns, with d = 1. If it is too high, every hidden unit whose net input is 0 or more learns, "
    "with d = −1."
)


class MultilayerQuestions(LayeredQuestions):
    states = f"{LayeredQuestions.states} hidden output"
    usual_steps = 2
    usual_decimals = 4  # the changes of the hidden weights are small

    def _has_fixed_output(self) -> bool:
        return isinstance(self.rule, CreditRule)

    def choose_steps(self) -> int:
        short = self._has_fixed_output() and not self.given.keys() & {"epochs", "batch"}
        return 3 if short else super().choose_steps()

    def assumed(self) -> dict[str, Any]:
        assumed = super().assumed() | {"hidden": None if "weights" in self.given else 2}
        if self._has_fixed_output():
            return assumed | {"rate": 0.4 if assumed["rate"] else None}
        usual = Activation.build("bipolar-sigmoid" if self.given.get("coding") == "bipolar" else "sigmoid")
        output = self._output(self.given.get("activation", [usual]))
        bounded = math.isfinite(output.range[1])
        if assumed["rate"]:  # the slope of a sigmoid makes its changes small
            assumed["rate"] = 0.8 if "sigmoid" in output.name else 0.2 if bounded else 0.1
        task = None if bounded or "coding" in self.given else "regress"
        return assumed | {"activation": usual, "output": output, "loss": "squared", "task": task}

    def _output(self, functions: Sequence[Activation]) -> Activation:
        """The function of the hidden units, unless the loss needs another, or it has no upper limit."""
        if "output" in self.given:
            return self.given["output"]
        if len(functions) > len(self.given.get("hidden", [2])):  # one for each layer
            return functions[-1]
        if "loss" in self.given and self.given["loss"].outputs:
            return Activation.build("sigmoid")
        return functions[-1] if math.isfinite(functions[-1].range[1]) else Activation.build("linear")

    def draw(self, random: Random) -> Draw:
        given = self.given.get("weights", [])
        outputs = len(given[-1]) if len(given) > 1 else 1
        sizes = [self.inputs, *self.job.hidden] + ([] if self._has_fixed_output() else [outputs])
        weights = [tenths(random, (size, before)) for before, size in itertools.pairwise(sizes)]
        biased = self.job.bias is not False and "threshold" not in self.given
        biases = [tenths(random, size, most=5) for size in sizes[1:]] if biased else None
        X = rows_of(random, self.rows, self.inputs, [-2, -1, 1, 2])
        y = self.targets(random, outputs)
        if self._has_fixed_output():
            y = mostly_missed(random, (X @ (given or weights)[0].T + (biases[0] if biases else 0)).max(axis=1), y)
        return Draw(X, y, settings={"weights": weights, "biases": biases})

    def is_fair(self, worked: Worked) -> bool:
        """A fixed output unit may tie by design. Otherwise the first layer must learn too."""
        if self._has_fixed_output():
            hidden = [net for step in worked.steps for net in np.atleast_2d(step.layers[0]["net"])]
            clear = all((net.max() > 0 or self.are_apart(-net)) and np.abs(net).min() >= self.margin for net in hidden)
            return clear and self.changes_often(worked)
        return super().is_fair(worked) and bool(worked.steps[0].change[0].any())

    def text(self, worked: Worked) -> Iterator[Block]:
        net = worked.net
        weights, biases = worked.net.weights_, worked.net.biases_
        sizes = "-".join(map(str, [self.inputs, *map(len, weights)]))
        yield f"Train a {sizes} network by {self.task()}."
        yield wording.data_table(worked.draw.X, worked.draw.y)
        yield from units.starting(self.starting_wiring(worked).names, weights, biases if net.has_biases() else None)
        yield wording.order_of_rows(net)
        yield from self.coding(worked)
        yield f"{self.net_input(worked)} Its inputs x are the outputs of the layer before it."
        *hidden, output = self.functions(worked)
        sloped = not self._has_fixed_output()
        if len({*hidden, output}) == 1:
            yield from units.activation(output, "every unit", sloped)
        else:
            for number, function in enumerate(hidden, 1):
                whose = "a hidden unit" if len(hidden) == 1 else f"a unit of hidden layer {number}"
                yield from units.activation(function, whose, sloped)
            yield from units.activation(output, "an output unit", sloped)
        yield from self._credit(worked)
        yield from self.further_terms(worked)

    def naming(self, worked: Worked) -> str:
        return f"{super().naming(worked)} Layer 1 is the one that takes the inputs."

    def _credit(self, worked: Worked) -> Iterator[Block]:
        """How each unit learns what it should have done."""
        meanings = self.meanings(worked)
        if self._has_fixed_output():
            yield "The weights and the bias of the output unit never change."
            if wording.uses(self.rule, Madaline.desired):
                yield MADALINE
            else:
                yield from wording.quoted(worked.net, "The d of hidden unit k, counted from 0, is", "desired")
            yield from wording.formula(worked.net, "A hidden unit's weights change by", meanings | {"d": "that value"})
            return
        yield (
            f"Every unit has δ = e·f′. At an output unit, e = {self.error()}. At a hidden unit, e = Σ w·δ over "
            "the units of the next layer, with the weights from before this step."
        )
        meanings["d"] = "the target, or y + e at a hidden unit"
        yield from wording.formula(
            worked.net, "Each weight changes by", meanings | {"delta": "that of the weight's unit"}
        )

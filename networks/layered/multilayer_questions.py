"""Hand exercises on a network with hidden layers."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core import wording
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.questions import Draw, Random, Worked, rows_of, tenths
from learnrules.networks.core.words import counted
from learnrules.rules import CreditRule
from learnrules.rules.error_correction.madaline import Madaline

from . import wording as units
from .questions import LayeredQuestions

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
            return assumed
        usual = "bipolar-sigmoid" if self.given.get("coding") == "bipolar" else "sigmoid"
        hidden = self.net.with_settings(activation=self.given.get("activation", usual)).job().activation
        one_each = len(hidden) > len(self.given.get("hidden", [2]))
        output = hidden[-1].name if one_each or np.isfinite(hidden[-1].range[1]) else "linear"
        if "loss" in self.given and self.given["loss"].outputs:
            output = "sigmoid"
        output = self.given.get("output") or (hidden[-1] if output == hidden[-1].name else output)
        function = self.net.with_settings(output=output).job().output
        rate = 0.8 if "sigmoid" in function.name else 0.2 if np.isfinite(function.range[1]) else 0.1
        task = None if "coding" in self.given or np.isfinite(function.range[1]) else "regress"
        rate = assumed["rate"] and rate
        return assumed | {"activation": usual, "output": output, "loss": "squared", "rate": rate, "task": task}

    def draw(self, random: Random) -> Draw:
        given = self.given.get("weights", [])
        outputs = len(given[-1]) if len(given) > 1 else 1
        sizes = [self.inputs, *self.job.hidden] + ([] if self._has_fixed_output() else [outputs])
        weights = [tenths(random, (size, before)) for before, size in itertools.pairwise(sizes)]
        biased = self.job.bias is not False and "threshold" not in self.given
        biases = [tenths(random, size, most=5) for size in sizes[1:]] if biased else None
        X = rows_of(random, self.rows, self.inputs, [-2, -1, 1, 2])
        return Draw(X, self.targets(random, outputs), settings={"weights": weights, "biases": biases})

    def is_fair(self, worked: Worked) -> bool:
        """A fixed output unit may tie by design. Otherwise the first layer must learn too."""
        if self._has_fixed_output():
            hidden = [net for step in worked.steps for net in np.atleast_2d(step.layers[0]["net"])]
            clear = all(self.are_apart(-net) and np.abs(net).min() >= self.margin for net in hidden)
            return clear and self.changes_often(worked)
        return super().is_fair(worked) and bool(worked.steps[0].change[0].any())

    def text(self, worked: Worked) -> Iterator[Block]:
        net = worked.net
        weights, biases = worked.start.weights_, worked.start.biases_
        sizes = "-".join(map(str, [self.inputs, *map(len, weights)]))
        yield f"Train a {sizes} network by the rule {self.job.title}, for {counted(self.steps, 'step')}."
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
            f"Every unit has δ = e·f′. At an output unit, e = {self.error(worked)}. At a hidden unit, e = Σ w·δ over "
            "the units of the next layer, with the weights from before this step."
        )
        meanings["d"] = "the target, or y + e at a hidden unit"
        yield from wording.formula(
            worked.net, "Each weight changes by", meanings | {"delta": "that of the weight's unit"}
        )

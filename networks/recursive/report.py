"""The report of a layer that learns by recursive least squares."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.case import CHEAP, Case, Finding, Found
from learnrules.networks.core.changes import Change
from learnrules.networks.core.job import Job
from learnrules.networks.core.outputs import as_written
from learnrules.networks.core.report import Limit, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, beside_largest, first_of, matrix
from learnrules.rules.least_squares import least_squares

from .network import AdaptiveFilter


class FilterReport(Report):
    net: AdaptiveFilter
    replays = "recursive.replay"
    questions = "recursive.questions:FilterQuestions"

    def literal(self, y: np.ndarray) -> dict[str, Any]:
        return as_written(y)

    def equation(self) -> tuple[np.ndarray, np.ndarray] | None:
        net = self.net
        if net.network_settings_["scale"] == "unit" or hasattr(net, "classes_"):
            return None
        w, b = net.weights_[0], net.biases_[0]
        if net.scaling_:
            w = w / net.scaling_["divisor"]
            b = b - w @ net.scaling_["offset"]
        if targets := net.target_scaling_:
            return w * targets["divisor"][:, None], b * targets["divisor"] + targets["offset"]
        return w, b

    def example_steps(self, most: int) -> int | None:
        """Each record holds P, so a wide layer records only its first steps."""
        inputs = self.net.n_features_in_
        return max(1, most // inputs) if inputs > 30 else None

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from super().opening(start, steps, show)
        if steps:
            bias = " The bias is the weight of a last input that is always 1." if self.net.has_biases() else ""
            yield f"P starts as I/ε = {show(1 / self.net.settings_['epsilon'])}·I.{bias}"

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        biased = self.net.has_biases()
        names = [*names, "bias"] if biased else names
        for step in steps:
            yield Heading(f"Step {step.step}, epoch {step.epoch}: row {step.rows[0] + 1}")
            yield f"y = {show(step.y)}, d = {show(step.d)}, and the error e = d − y = {show(step.error)}."
            yield f"xᵀPx = {show(step.xpx)}, and λ = {show.significant(self.net.settings_['forgetting'])}."
            weights = np.column_stack([*step.weights, *step.biases] if biased else step.weights)
            weights = beside_largest(weights, np.abs(step.change[0]).max())
            lines = [
                [name, show(x), show(px), show(gain), show(step.change[0][:, j]), show(weights[:, j])]
                for j, (name, x, px, gain) in enumerate(
                    zip(names[:MOST_LINES], [*step.x, 1], beside_largest(step.px), beside_largest(step.gain))
                )
            ]
            yield Table(["input", "x", "Px", "gain k = Px/(λ + xᵀPx)", "Δw = k·e", "new w"], lines)
            yield from first_of(MOST_LINES, len(names), "inputs")
            yield from matrix("new P = (P − k·xᵀP)/λ", names, names, beside_largest(step.P), show)

    def findings(self, case: Case) -> Found:
        """Whether a poor result is the best that a linear unit can do."""
        net = self.net
        if not case.poor or case.y is None or not (case.thorough or case.X.size * case.X.shape[1] < 10_000 * CHEAP):
            return
        targets = net.desired_outputs(case.y)
        X = np.column_stack([case.seen, np.ones(len(case.X))])
        least = 0.5 * np.sum((targets - X @ least_squares(X, targets)) ** 2) / len(X)
        if net.loss(case.X, case.y) <= 1.02 * least:
            text = f"No linear unit has a much lower loss: least squares, which is the best, gives {least:.4g}."
            yield Finding("underfit", text, "as good as least squares can be", settles=True)

    def changes(self, job: Job) -> Iterator[Change]:
        """One pass finds the best weights, so more epochs are no cure."""
        return (change for change in super().changes(job) if not change.settings.get("epochs"))

    def limits(self) -> Iterator[Limit]:
        yield Limit("cells of P", self.net.state_["root"].size, 50_000)

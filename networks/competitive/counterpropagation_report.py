"""The report of a counterpropagation network: that of its competitive layer, and the working of its outstar."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case
from learnrules.networks.core.formulas import filled
from learnrules.networks.core.report import Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import Line, beside, tabulate
from learnrules.rules.formula import in_numbers
from learnrules.rules.hebbian.outstar import Outstar

from .counterpropagation import Counterpropagation
from .report import CompetitiveReport

SYMBOLS = {"rate": "a", "x": "y", "d": "d", "w": "v"}  # of the outstar rule, as the second layer


class CounterpropagationReport(CompetitiveReport):
    net: Counterpropagation
    questions = "competitive.questions:CounterpropagationQuestions"

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from super().opening(start, steps, show)
        if steps:
            yield f"The weights v that leave each unit start as {show(start.weights[1].T)}."

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        yield from super().working(steps, names, show)
        if steps:
            formula = in_numbers(Outstar(), SYMBOLS, str) or ""
            headers = {"step": "step", "unit": "unit", "d": "target d", "formula": formula, "change": "Δv", "v": "v"}
            yield "The weights v that leave the winner move toward the target:"
            yield tabulate(headers, [_outstar_line(step, show) for step in steps], ["step", "unit"], ["formula"])

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        lines = [
            {"x": show(record.x), "measured": show(record.get("net", record.get("distances")))}
            | {"winner": record.winner + 1, "v": show(record.v)}
            | ({"answer": str(record.answer)} if hasattr(self.net, "classes_") else {})
            for record in records
        ]
        measured = "net" if "net" in records[0] else "distances"
        yield tabulate({"x": "x", "measured": measured, "winner": "winner", "v": "output v", "answer": "answer"}, lines)

    def probe(self, x: np.ndarray) -> Step:
        record = super().probe(x)
        return Step(record | {"v": self.net.weights_[1][:, record.winner].copy()})

    def standing(self, case: Case) -> Standing:
        return Report.standing(self, case)

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        names = super().natural(rows, targets, images)
        return ["fit", *names] if targets and self.net.network_settings_["task"] == "regress" else names

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        return Report.progress(self, X, y)


def _outstar_line(step: Step, show: Figures) -> Line:
    unit = step.winner
    old, new = step.old_weights[1][:, unit], step.get("new_weights", step.weights)[1][:, unit]
    size = max(np.abs(old).max(), np.abs(step.target).max())
    seen = {"x": step.y[unit], "d": step.target, "w": beside(old, size)}
    return {
        "step": step.step,
        "unit": unit + 1,
        "d": show(step.target),
        "formula": filled(Outstar(), step.pace * step.rate, seen, show),
        "change": show(beside(step.change[1][:, unit], size)),
        "v": show(beside(new, size)),
    }

"""The reports of the Hopfield net and the BAM."""

import collections
import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Finding, Found
from learnrules.networks.core.changes import Change, defaults_restored
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import find_levels
from learnrules.networks.core.measures import Measures
from learnrules.networks.core.report import ASK_FOR_PROBES, UNDER_A_TEACHER, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.settling import PatternReport, recall_coding
from learnrules.networks.core.standing import Standing, percent
from learnrules.rules import ClosedFormRule
from learnrules.rules.formula import analyse

from .bidirectional import Bidirectional
from .hopfield import Hopfield
from .working import resonance, storage

ENDINGS = {
    "stored": "in a stored pattern",
    "inverse": "in the inverse of a stored pattern",
    "mixture": "in a mixture of stored patterns",
    "spurious": "in a spurious state",
    "fixed-point": "in a fixed point (no pattern was stored)",
    "cycle": "in a cycle",
    "unsettled": "without settling",
}


def _endings(net: Hopfield, probes: Any) -> Found:
    results = net.recall(probes)
    endings = [end.outcome if end.nearest or end.outcome != "spurious" else "fixed-point" for end in results]
    for ending, count in collections.Counter(endings).most_common():
        which = f" (pattern {results[0].pattern})" if results[0].pattern else ""
        text = (
            f"Recall ended {ENDINGS[ending]}{which}."
            if len(results) == 1
            else f"{count} of {len(results)} probes ended {ENDINGS[ending]}."
        )
        yield Finding(ending, text, "" if ending in ("stored", "fixed-point") else ending)


def _capacity(net: Hopfield) -> float:
    """About how many random patterns the rule can store."""
    n = net.n_features_in_
    if isinstance(net.rule_, ClosedFormRule):
        return n - 1
    if "net" in analyse(net.rule_).reads:  # it corrects for what is already stored
        return n / math.sqrt(2 * math.log(n + 1))
    return 0.138 * n


def _stuck(net: Hopfield, case: Case) -> Found:
    """Units whose threshold no input can outweigh."""
    reach, biases = np.abs(net.weights_[0]).sum(axis=1), net.biases_[0]
    if case.poor and not net._recalling().temperature and (count := int((np.abs(biases) > reach).sum())):
        text = f"The threshold of {count} of the {len(reach)} units is beyond any net input, so they ignore the others."
        yield Finding("threshold", text, "thresholds out of reach")


def _stability(net: Hopfield, case: Case) -> Found:
    """Whether the stored patterns themselves stay, and whether the rule could be expected to hold so many."""
    count, capacity = len(np.unique(net.patterns_, axis=0)), max(_capacity(net), 1)
    if not count or net._recalling().temperature:
        return
    lost = round(len(net.patterns_) * (1 - net.score(net.patterns_)))
    if lost:
        text = f"{lost} of the stored patterns {'is' if lost == 1 else 'are'} not stable."
        yield Finding("unstable-patterns", text, "patterns not stable")
    elif case.poor:
        yield Finding("stable-patterns", "The stored patterns themselves are all stable.")
    if count > capacity and (lost or case.poor):
        text = (
            f"The load of {count} patterns on {net.n_features_in_} units is above this rule's capacity of about "
            f"{capacity:.0f} random ones."
        )
        yield Finding("overload", text, "load above capacity")


class StorageReport(Report):
    """What the two share: they store two-valued patterns in one pass."""

    net: Hopfield | Bidirectional
    replays = "hopfield.replay"
    probe_hint = ASK_FOR_PROBES

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """Patterns that are written in 0 and 1 are recalled so."""
        levels = [find_levels(np.atleast_2d(side)) for side in (job.all.X, job.all.y) if side is not None]
        binary = all(found is not None and found.tolist() == [0, 1] for found in levels)
        return assumed | {"coding": assumed.get("coding") or ("binary" if binary else None)}

    def stated_settings(self) -> list[str]:
        return ["tie"]

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> Measures:
        return {"accuracy": self.net.score(X, y), "loss": self.net.loss(X, y)}

    def measure_names(self, job: Job) -> list[str]:
        return ["accuracy", "loss"]

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        if steps:
            yield from storage(self.net, steps, show)


class HopfieldReport(StorageReport, PatternReport):
    net: Hopfield
    questions = "hopfield.questions:HopfieldQuestions"

    def measure_names(self, job: Job) -> list[str]:
        return [*super().measure_names(job), "one_step_error"]

    def recall_measures(self, patterns: np.ndarray, probes: np.ndarray) -> dict[str, float]:
        return super().recall_measures(patterns, probes) | {"one_step_error": self.net.one_step_error(patterns)}

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        if not steps:
            yield from super().opening(start, steps, show)

    def probe(self, x: np.ndarray) -> Step:
        net = self.net
        end = net.recall([x])[0]
        steps = list(net.recall_steps(x))
        return Step(
            x=x, energy=net.energy([x])[0], steps=steps, answer=end.state, outcome=end.outcome, pattern=end.pattern
        )

    def findings(self, case: Case) -> Found:
        yield from _endings(self.net, case.X)
        yield from _stuck(self.net, case)
        yield from _stability(self.net, case)

    def changes(self, job: Job) -> Iterator[Change]:
        """A rule's rate and epochs only scale the weights."""
        yield from defaults_restored(job)
        if job.title != "pseudo-inverse":
            yield Change({"rule": "pseudo-inverse"}, "patterns that are too many or too alike for the rule", 0.2)

    def prepare_recall(self, temperature: float, sweeps: int) -> dict[str, Any]:
        """Both are settings of the net itself."""
        self.net.set_params(temperature=temperature, sweeps=self.net.given().get("sweeps", sweeps))
        return {}

    def recall_settings(self) -> dict[str, Any]:
        return {"sweeps": self.net.given()["sweeps"]}

    def wiring(self, features: Sequence[str]) -> Wiring:
        net = self.net
        return Wiring([list(features)], net.weights_, net.biases_ if net.has_biases() else None)


class BidirectionalReport(StorageReport):
    net: Bidirectional
    questions = "hopfield.questions:BidirectionalQuestions"

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        """Its passes always show the flips."""
        super().check_trace(job, states, False, probed)

    def probe_widths(self, job: Job) -> list[int]:
        """It also recalls backward."""
        return [job.inputs, np.size(job.all.y) // len(job.all.X)]

    def standing(self, case: Case) -> Standing:
        accuracy = case.measures["train"]["accuracy"]
        return Standing(f"{percent(accuracy)} right", accuracy)

    def changes(self, job: Job) -> Iterator[Change]:
        return defaults_restored(job)

    def symbols(self) -> dict[str, str]:
        return UNDER_A_TEACHER

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from ()

    def probe(self, x: np.ndarray) -> Step:
        """A probe is a pattern of the output layer if only that layer has its length."""
        backward = len(x) != self.net.n_features_in_
        answer = self.net.predict_backward([x]) if backward else self.net.predict([x])
        return Step(x=x, answer=answer[0], passes=self.net.passes(x, backward))

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from recall_coding(self.net, show)
        for record in records:
            yield from resonance(self.net, record, show)

"""The report of the networks with real-valued states."""

import collections
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Finding, Found, sample
from learnrules.networks.core.changes import Change, defaults_restored, tenfold
from learnrules.networks.core.drawing import Curves, Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.measures import Measures
from learnrules.networks.core.report import ASK_FOR_PROBES, Limit, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.settling import PatternReport
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import numbered, weight_matrix
from learnrules.networks.core.words import counted, listed
from learnrules.networks.hopfield.hopfield import Recall
from learnrules.networks.hopfield.report import ENDINGS as DISCRETE_ENDINGS
from learnrules.rules import SettingError

from .hamming import Hamming
from .network import Dynamic
from .working import settling, storage

MOST_LINES_DRAWN = 8
GOOD = ("stored", "winner", "fixed-point")
ENDINGS = DISCRETE_ENDINGS | {
    "winner": "with one unit active",
    "tie": "in a tie",
    "silent": "with every output at 0",
    "fixed-point": "in a state that no longer changes",
}


class DynamicReport(PatternReport):
    net: Dynamic
    replays = "dynamic.replay"
    questions = "dynamic.questions:DynamicQuestions"
    probe_hint = ASK_FOR_PROBES

    def needs_data(self) -> bool:
        """Under given weights the rows are probes, unless an epoch of storing is asked for."""
        rule: Any = self.net.resolved()[0]
        given = self.net.resolved()[1]
        return rule.stores and bool(given.get("epochs", "weights" not in given))

    def coding(self) -> str:
        return "bipolar" if self.needs_data() else "binary"

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """Given weights that are only run have no rate."""
        return assumed if getattr(job, "epochs", 1) else assumed | {"rate": None}

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        Report.check_trace(self, job, states, flips, probed)

    def _some(self, X: np.ndarray) -> np.ndarray:
        """As many of the rows as can settle in a short time."""
        return sample(X, int(np.clip(4e6 / max(1, self.net.weights_[-1].size), 5, 2000)))

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> Measures:
        rows = self._some(X)
        return {"rows": len(rows), **self.recall_measures(rows, rows)}

    def measure_names(self, job: Job) -> list[str]:
        return ["accuracy", "loss", "steps"]

    def recall_measures(self, patterns: np.ndarray, probes: np.ndarray) -> dict[str, float]:
        right = self.net._right(probes, patterns)
        steps = np.mean([end.sweeps for end in self.net.recall(probes)])
        return {"accuracy": float(right.all(axis=1).mean()), "loss": float((~right).mean()), "steps": float(steps)}

    # The trace

    def symbols(self) -> dict[str, str]:
        return {"y": "u"} if self.net.rule_.flows else {}

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        if not steps:
            yield from weight_matrix(self.net.weights_[-1], show)

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        if steps:
            yield from storage(self.net, steps, show)

    def probe(self, x: np.ndarray) -> Step:
        net = self.net
        start, end = net.recall_start(x), net.recall([x])[0]
        record = Step(x=x, start=start.state, external=start.external, energy=net.energy([x])[0])
        if net.rule_.flows:
            record.update(u=start.u)
        record.update(ending=self._ending(end))
        return Step(record, steps=list(net.recall_steps(x)), answer=end.state, outcome=end.outcome, pattern=end.pattern)

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        for record in records:
            yield from settling(self.net, record, show)
            if len(records) > 1:
                yield record.ending

    # The diagnosis

    def standing(self, case: Case) -> Standing:
        """The share of the probes that end in a stored pattern, with a winner, or with steady activity."""
        net, rows = self.net, self._some(case.X)
        good = ("stored",) if self.needs_data() and len(net.patterns_) else GOOD
        count = sum(end.outcome in good for end in net.recall(rows))
        verb = "recalled" if good == ("stored",) else "decided" if net.rule_.competes else "settled"
        return Standing(f"{count:,} of {counted(len(rows), 'probe')} {verb}", count / len(rows))

    def findings(self, case: Case) -> Found:
        rows = self._some(case.X)
        ends = self.net.recall(rows)
        if len(rows) < len(case.X):
            yield Finding("sample", f"A sample of the {len(case.X):,} probes was run.")
        outcomes = collections.Counter(end.outcome for end in ends)
        for outcome, count in outcomes.most_common():
            text = (
                self._ending(ends[0]) if len(ends) == 1 else f"{count} of {len(ends)} probes ended {ENDINGS[outcome]}."
            )
            yield Finding(outcome, text, "" if outcome in GOOD else outcome)
        yield from self._causes(rows, ends, outcomes)
        if outcomes["spurious"]:
            yield from self._crosstalk()

    def _crosstalk(self) -> Found:
        """Patterns against which the weights themselves push, whatever the gain or the feedback."""
        net = self.net
        signs = net._signed(self._some(net.patterns_))
        if pushed := int((signs * (signs @ net.weights_[0].T) < 0).any(axis=1).sum()):
            text = (
                f"In {pushed} of {counted(len(signs), 'stored pattern')}, the weights push some unit toward the wrong "
                "sign. The patterns are too many or too alike for Hebb's rule. Store fewer, or use hamming."
            )
            yield Finding("crosstalk", text, "patterns too many or too alike", settles=2 * pushed > len(signs))

    def _ending(self, end: Recall) -> str:
        steps = counted(end.sweeps, "step")
        if end.outcome == "winner":
            return f"Unit {end.pattern} wins, after {steps}."
        if end.outcome == "unsettled":
            return f"After {steps} it has not settled yet."
        which = f" (pattern {end.pattern})" if end.pattern else ""
        return f"After {steps} it ended {ENDINGS[end.outcome]}{which}."

    def _causes(self, rows: np.ndarray, ends: list[Recall], outcomes: collections.Counter) -> Found:
        """What follows from the weights and the probes."""
        net, w = self.net, self.net.weights_[-1]
        if outcomes["tie"]:
            first = [end.outcome for end in ends].index("tie")
            last = collections.deque(net.recall_steps(rows[first]), 1)[0].state
            tied = listed([str(unit + 1) for unit in np.flatnonzero(last)], 8)
            where = f"For probe {first + 1}, units" if len(rows) > 1 else "Units"
            text = f"{where} {tied} are equal. They inhibit each other equally, so none of them can win."
            yield Finding("equal-units", text, "equal units", settles=outcomes.keys() <= {"tie", *GOOD})
        if net.rule_.competes and outcomes["silent"] and len(w) > 1 and -w[0, 1] >= 1 / (len(w) - 1):
            bound = f"1/(units − 1) = {1 / (len(w) - 1):.4g}"
            text = f"With ε at or above {bound}, the others can silence even the highest unit. Lower --epsilon."
            yield Finding("inhibition", text, "too much inhibition")
        if net.rule_.flows and not np.allclose(w, w.T, rtol=1e-12, atol=0):
            yield Finding("asymmetric", "The weights are not symmetric, so the energy may rise.")
        elif net.rule_.flows and outcomes["silent"] and (largest := np.linalg.eigvalsh(w)[-1]) > 0:
            slope = float(net.rule_.output(np.array(1e-12))) / 1e-12
            if slope * largest < 1:
                text = f"Below a gain of {1 / largest:.4g}, which is 1 / the largest eigenvalue, only 0 is stable."
                yield Finding("low-gain", text, "too low a gain")

    def changes(self, job: Job) -> Iterator[Change]:
        yield from defaults_restored(job)
        for name in job.rule.settings():
            if name != "rate":  # it only scales the weights
                yield from tenfold(job, name)

    # Pictures and the playground

    def pictures(self) -> set[str]:
        names = super().pictures() | {"activity"}
        return names if self.needs_data() else names - {"patterns"}

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        return ["patterns", "activity"] if images or not rows else ["activity", "patterns"]

    def activity(self, x: np.ndarray) -> Curves:
        """Each unit's output over the steps or, for units on a line, the outputs along it at some steps."""
        net = self.net
        outputs = np.array([net.recall_start(x).state, *(step.state for step in net.recall_steps(x))])
        steps, units = outputs.shape
        note = self._ending(net.recall([x])[0])
        if not (net.rule_.competes or net.rule_.stores):
            shown = sorted({*range(min(steps, 4)), steps - 1})
            return Curves("unit", np.arange(units) + 1, {f"step {step}": outputs[step] for step in shown}, note)
        shown = sorted(np.argsort(-np.abs(outputs).sum(axis=0), kind="stable")[:MOST_LINES_DRAWN])
        if len(shown) < units:
            note += f" The {len(shown)} most active of {units:,} units."
        return Curves("step", np.arange(steps), {f"unit {unit + 1}": outputs[:, unit] for unit in shown}, note)

    def wiring(self, features: Sequence[str]) -> Wiring:
        net = self.net
        if isinstance(net, Hamming):
            return Wiring([list(features), numbered(len(net.patterns_))], net.weights_[:1], net.biases_[:1])
        return Wiring([list(features)], net.weights_, net.biases_ if net.has_biases() else None)

    def as_pattern(self, state: np.ndarray) -> np.ndarray:
        """The outputs of a competition shrink, so they are shown as shares of the largest."""
        if self.net.rule_.competes and not self.needs_data() and state.max() > 0:
            return state / state.max()
        return self.net.as_pattern(state)

    def limits(self) -> Iterator[Limit]:
        yield from super().limits()
        yield Limit("steps of a recall", self.net.network_settings_["max_steps"] or 0, 3000)

    def hottest(self, patterns: np.ndarray, sweeps: int) -> float:
        """Its units are not random."""
        return 0.0

    def prepare_recall(self, temperature: float, sweeps: int) -> dict[str, Any]:
        if temperature:
            raise SettingError("The units of this network are not random, so it has no temperature. Set it to 0.")
        return {}

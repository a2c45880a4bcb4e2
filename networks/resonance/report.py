"""The report of a resonance network: the search of each step, and how well the clusters hold the rows."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Finding, Found, remembers
from learnrules.networks.core.changes import Change
from learnrules.networks.core.drawing import Marks, Wiring
from learnrules.networks.core.inputs import distinct_rows
from learnrules.networks.core.job import Job
from learnrules.networks.core.report import Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import Standing, percent
from learnrules.networks.core.tables import MOST_LINES, Line, first_of, numbered, tabulate
from learnrules.networks.core.words import counted

from . import run
from .network import Resonance

MOST_RESETS = 12  # that are shown for one step
FEW_ROWS = 20  # up to which a cluster for every second row is no fault


class ResonanceReport(Report):
    net: Resonance
    replays = "resonance.replay"
    questions = "resonance.questions:ResonanceQuestions"

    def size(self) -> str:
        return f"with {counted(len(self.net.weights_[0]), 'cluster')}"

    def stated_settings(self) -> list[str]:
        return ["bottom_up"] if self.net.binary else ["complement"]

    def weights(self, show: Figures) -> Iterator[Block]:
        if 0 < self.net.weights_[0].size <= 36:
            yield f"Templates: {show(self.net.weights_[0])}"

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> dict[str, float | None]:
        return super().measures(X, y) | {"clusters": len(self.net.weights_[0])}

    def measure_names(self, job: Job) -> list[str]:
        return [*super().measure_names(job), "clusters"]

    # The trace

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        settings = self.net.network_settings_
        if settings["complement"]:
            yield "x is the row, followed by 1 minus the row."
        yield "w is a unit's template, x ∧ w is the smaller of the two in each place, and ‖ ‖ is a sum."
        net_input = "b·x, for bottom-up weights b" if self.net.binary else "‖x ∧ w‖/(α + ‖w‖)"
        yield f"Units are tried in the order of their net inputs, {net_input}. Of equal ones, the first is tried first."
        start_at = show(settings["bottom_up"])
        if self.net.binary:
            yield f"An unused unit has w = 1 and b = {start_at}. A unit that learns gets b = gain·w/(L − 1 + ‖w‖)."
        else:
            yield f"An unused unit has a net input of {start_at}·‖x‖. If it wins, it gets w = x."
        yield from self._units("start", start.weights, show)

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        headers = {
            "step": "step",
            "epoch": "epoch",
            "x": "x",
            "net": "net inputs",
            "unit": "unit",
            "match": "‖x ∧ w‖/‖x‖",
            "outcome": "outcome",
        }
        if steps:
            yield tabulate(headers, [line for step in steps for line in self._search(step, show)], ["step", "unit"])
        if changes := [self._change(step, show) for step in steps if step.winner is not None]:
            headers = {"step": "step", "unit": "unit", "old": "w before", "w": "w after", "b": "b after"}
            yield tabulate(headers, changes, ["step", "unit"])

    def _change(self, step: Step, show: Figures) -> Line:
        line = {"step": step.step, "unit": step.winner + 1, "old": show(step.old_template), "w": show(step.template)}
        return line | ({"b": show(step.weights[1][step.winner])} if self.net.binary else {})

    def _search(self, step: Step, show: Figures) -> list[Line]:
        """A line for each unit that was tried."""
        vigilance = show(self.net.network_settings_["vigilance"])

        def trial(unit: int, sign: str, outcome: str) -> Line:
            share = f"{show(step.overlap[unit])}/{show(step.x.sum())} = " if step.x.any() else "x = 0, so "
            return {
                "unit": unit + 1,
                "match": f"{share}{show(step.match[unit])} {sign} {vigilance}",
                "outcome": outcome,
            }

        lines = [trial(unit, "<", "reset") for unit in step.unit[: min(step.resets, MOST_RESETS)]]
        if step.resets > MOST_RESETS:
            lines.append({"unit": "…", "outcome": counted(step.resets - MOST_RESETS, "more reset")})
        if step.winner is None:
            lines.append({"unit": "none", "outcome": "not clustered"})
        else:
            lines.append(trial(step.winner, "≥", "new cluster" if step.new else "resonance"))
        lines[0] |= {"step": step.step, "epoch": step.epoch, "x": show(step.x), "net": show(step.net)}
        return lines

    def closing(self, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from self._units("end", steps[-1].weights, show)
        last = sorted((step for step in steps if step.epoch == steps[-1].epoch), key=lambda step: step.rows[0])
        if len(last) <= MOST_LINES:
            clusters = ", ".join("none" if step.winner is None else str(step.winner + 1) for step in last)
            yield f"The clusters of the rows in epoch {steps[-1].epoch}: {clusters}."

    def _units(self, when: str, weights: Sequence[np.ndarray], show: Figures) -> Iterator[Block]:
        count = len(weights[0])
        lines: list[Line] = [
            {"unit": unit + 1} | {name: show(layer[unit]) for name, layer in zip("wb", weights)}
            for unit in range(min(count, MOST_LINES))
        ]
        if lines:
            yield tabulate({"unit": "unit", "w": f"template w at the {when}", "b": "bottom-up weights b"}, lines)
            yield from first_of(MOST_LINES, count, "units")

    def probe(self, x: np.ndarray) -> Step:
        found = self.net.search([x])
        _, nets, matches = next(run.compared(self.net, self.net.scaled([x])))
        record = Step(
            x=x, net=nets[0], match=matches[0], winner=int(found.clusters[0]), answer=self.net.predict([x])[0]
        )
        return Step(record | {"accepted": bool(found.accepted[0])})

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        lines = []
        for record in records:
            line = {"x": show(record.x), "net": show(record.net), "match": show(record.match)}
            line |= {"unit": record.winner + 1, "outcome": "resonance" if record.accepted else "no unit accepts it"}
            lines.append(line | ({} if self.net.target_shape_ is None else {"answer": show(record.answer)}))
        headers = {"x": "row", "net": "net inputs", "match": "matches", "unit": "unit", "outcome": "outcome"}
        yield tabulate(headers | {"answer": "answer"}, lines)

    # The diagnosis

    def standing(self, case: Case) -> Standing:
        """Without targets, the share of the rows that some cluster accepts."""
        if self.net.target_shape_ is not None:
            return super().standing(case)
        share = float(self.net.search(case.X).accepted.mean())
        return Standing(f"{percent(share)} of the rows in a cluster", share, again=percent(share))

    def changes(self, job: Job) -> Iterator[Change]:
        """A lower vigilance accepts more rows by asking less, so without targets it is no cure."""
        for change in super().changes(job):
            if not change.settings.keys() & {"scale", "vigilance"}:
                yield change
        for share, suspicion in ((0.5, 0.9), (0.8, 0.8), (0.95, 0.7)) if job.teacher and job.vigilance < 1 else ():
            higher = round(job.vigilance + share * (1 - job.vigilance), 4)
            yield Change({"vigilance": higher}, "too low a vigilance", suspicion)

    def findings(self, case: Case) -> Found:
        net, count, rows = self.net, len(self.net.weights_[0]), len(case.X)
        found = net.search(case.X)
        if len(left := np.flatnonzero(~found.accepted)):
            text = f"No cluster accepts {'row' if len(left) == 1 else 'rows'} {case.rows(left)}"
            if count >= math.prod(net.network_settings_["units"]):
                text += ", and no unit is left for a new one. Raise --units, or lower --vigilance."
                yield Finding("no-unit-left", text, "no unit left")
            else:
                yield Finding("unsettled", f"{text} as the templates now stand. Raise --epochs.", "not settled")
        if rows > FEW_ROWS and count > rows / 2:
            text = f"It made {count:,} clusters of {rows:,} rows. A lower --vigilance makes fewer."
            yield Finding("many-clusters", text, "too many clusters")
        elif rows > FEW_ROWS and count == 1 and not len(left):
            yield Finding("one-cluster", "All the rows are in one cluster. A higher --vigilance makes more.")
        if case.wrong == 0 and (points := len(distinct_rows(case.X, np.arange(rows), count + 1))) <= count:
            yield remembers(points)

    # Pictures

    def feature_kind(self) -> str:
        return "match with unit"

    def points(self) -> np.ndarray:
        return self.net.prototypes()

    def marks(self) -> Marks:
        """Under complement coding, a template is a box: its lowest corner, and then 1 minus its highest."""
        net = self.net
        if not net.network_settings_["complement"]:
            return super().marks()
        lowest, rest = np.hsplit(net.weights_[0], 2)
        return Marks(self.points(), boxes=np.stack([net.unscaled(lowest), net.unscaled(1 - rest)], axis=1))

    def note(self, X: np.ndarray) -> str:
        shape = "A box" if self.net.network_settings_["complement"] else "A cross"
        return f"{counted(len(self.net.weights_[0]), 'cluster')}. {shape} is the template of one."

    def wiring(self, features: Sequence[str]) -> Wiring:
        w = self.net.weights_[0]
        names = list(features) if len(features) == self.net.n_features_in_ else numbered(self.net.n_features_in_, "x")
        if w.shape[1] > len(names):
            names += [f"1 − {name}" for name in names]
        return Wiring([names, numbered(len(w))], [w])

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        return "clusters", len(self.net.weights_[0])

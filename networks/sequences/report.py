"""The reports of the Elman net and of the reservoir."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Finding, Found
from learnrules.networks.core.changes import Change, other_seeds
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.network import Network
from learnrules.networks.core.outputs import as_written
from learnrules.networks.core.report import Limit, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import percent
from learnrules.networks.core.tables import numbered

from . import working
from .sequential import Sequential

LOOK_BACK = 6  # the most rows in a look-up table's key


def _look_up_is_right(X: np.ndarray, y: np.ndarray, rows: int) -> np.ndarray:
    """Whether each target is the one that most often followed the same last rows in the other half of the data."""
    codes = np.unique(X, axis=0, return_inverse=True)[1].ravel()
    windows = np.column_stack([np.roll(codes, back) for back in range(rows)])
    keys = np.unique(windows, axis=0, return_inverse=True)[1].ravel()
    labels = np.unique(y, return_inverse=True)[1]
    half = (np.arange(len(y)) >= len(y) // 2).astype(int)
    counts = np.zeros((2, keys.max() + 1, labels.max() + 1))
    np.add.at(counts, (half, keys, labels), 1)
    return counts.argmax(axis=2)[1 - half, keys] == labels


def _rhythm(case: Case) -> Found:
    """A stream of symbols in which only every n-th target can be predicted."""
    y = case.y
    if y is None or y.ndim > 1 or not case.wrong or not case.cheap or len(y) < 100:
        return
    right = case.net.predict(case.X) == y
    for period in range(2, 9):
        shares = np.array([right[first::period].mean() for first in range(period)])
        first = int(shares.argmax())
        others = np.arange(len(y)) % period != first
        if shares[first] >= 0.97 and np.delete(shares, first).max() < 0.75:
            rows = ", ".join(str(first + 1 + k * period) for k in range(3))
            rest = right[others].mean()
            text = f"It gets {percent(shares[first])} of rows {rows}, ... right, and {percent(rest)} of the others."
            best = max(_look_up_is_right(case.X, y, back)[others].mean() for back in range(1, LOOK_BACK + 1))
            no_better = bool(best < rest + 0.05)
            if no_better:
                text += (
                    f" On those, a table of what followed the last 1 to {LOOK_BACK} rows gets {percent(best)} at best."
                )
            yield Finding("rhythm", text, f"predicts one row in {period}", settles=no_better)
            return


class SequenceReport(Report):
    net: Sequential
    replays = "sequences.replay"

    def literal(self, y: np.ndarray) -> dict[str, Any]:
        return as_written(y)

    def size(self) -> str:
        return f"of {len(self.net.weights_[1]):,} recurrent units"

    def usual_probes(self, X: np.ndarray) -> np.ndarray | None:
        return X[:40]

    def probes(self, X: np.ndarray) -> list[Step]:
        """They are one sequence."""
        return [Step(x=x, h=h, answer=answer) for x, h, answer in zip(X, self.net.states(X), self.net.predict(X))]

    def findings(self, case: Case) -> Found:
        yield from _rhythm(case)
        if case.poor and (share := np.mean(np.abs(self.net.states(case.X[:500])) > 0.99)) > 0.5:
            text = f"The hidden units are saturated: {share:.0%} of their states are beyond ±0.99."
            yield Finding("saturated", text, "saturated units")

    def changes(self, job: Job) -> Iterator[Change]:
        yield from super().changes(job)
        if not job.weights and 4 * job.hidden[0] <= job.rows:
            yield Change({"hidden": 4 * job.hidden[0]}, "too few hidden units", 0.58)

    def pictures(self) -> set[str]:
        """An answer depends on earlier rows, so it has no regions in the plane and no curve over the inputs."""
        return super().pictures() - {"boundary", "fit", "fields"} | {"series"}

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        return ["series"] if rows and targets else []

    def can_forecast(self) -> bool:
        return self.net.can_forecast()

    def wiring(self, features: Sequence[str]) -> Wiring:
        """The state one step earlier is drawn as further inputs."""
        u, w, v = self.net.weights_
        units = numbered(len(w), "h")
        senders = [*features, *(f"{unit}(t−1)" for unit in units)]
        return Wiring([senders, units, numbered(len(v), "y")], [np.hstack([u, w]), v], self.net.biases_)

    def limits(self) -> Iterator[Limit]:
        yield Limit("recurrent units", len(self.net.weights_[1]), 200)
        yield from super().limits()


class ElmanReport(SequenceReport):
    questions = "sequences.questions:ElmanQuestions"
    exercise_steps = 10

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """Weights that one can copy down, and no biases."""
        if "weights" in job.given:
            return assumed
        hidden = job.given.get("hidden", (assumed.get("hidden", 2),))
        drawn = self.net.with_settings(hidden=hidden).start(job.all.X, job.all.y).network.weights_
        if sum(w.size for w in drawn) > 100:
            return assumed
        return assumed | {"weights": [w.round(1) + 0.0 for w in drawn]}

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        if steps:
            yield "Each epoch starts from h = 0. The starting weights have a row for each receiving unit."
            names = numbered(self.net.n_features_in_, "x")
            yield from working.layers(["U, W, b", "V, c"], start.weights, start.biases, names, show)

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        using = self.net.network_settings_
        for step in steps:
            rate = show.significant(step.rate)
            how = f"Each change is the {using['reduce']} over t of η·δ·x, with η = {rate}"
            if using["optimizer"] == "adam":
                how = f"Adam turns the {using['reduce']} over t of δ·x into each change, with η = {rate}"
            elif using["momentum"]:
                how += f", plus {show(using['momentum'])} times the last change"
            how += ". Here x is the input for U, h(t−1) for W, and h for V."
            yield from working.through_time(step, numbered(len(names), "x"), how, show)

    def changes(self, job: Job) -> Iterator[Change]:
        yield from super().changes(job)
        if 4 * job.batch_rows <= job.rows:
            yield Change({"batch": 4 * job.batch_rows}, "an error that goes back too few rows", 0.45)
        if not job.weights:
            yield from other_seeds(job, "its starting weights", 0.4)


class ReservoirReport(SequenceReport):
    questions = "sequences.questions:ReservoirQuestions"

    def stated_settings(self) -> list[str]:
        return ["washout"] if self.net.network_settings_["washout"] else []

    def measured_rows(self, X: np.ndarray, y: np.ndarray | None) -> tuple[Network, np.ndarray, np.ndarray | None]:
        """Rows that start from a state of zeros are measured after the washout."""
        net, washout = self.net, self.net.network_settings_["washout"]
        if y is not None and 0 < washout < len(X) and not net.first_state(net.scaled(X)).any():
            return net.after(X[:washout]), X[washout:], y[washout:]
        return net, X, y

    def measures(self, X: np.ndarray, y: np.ndarray | None) -> dict[str, float | None]:
        net, X, y = self.measured_rows(X, y)
        return {"rows": len(X), **Report(net).measures(X, y)}

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield "The state starts at h = 0. The fixed weights have a row for each receiving unit."
        yield from working.layers(
            ["U, W, b"], start.weights, start.biases, numbered(self.net.n_features_in_, "x"), show
        )

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        using = self.net.settings_
        for step in steps:
            yield from working.collected(step, using["leak"], using.get("ridge", 0), using["washout"], show)

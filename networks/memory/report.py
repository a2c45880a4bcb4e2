"""The reports of a memory of rows, and of a radial-basis network."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Table
from learnrules.networks.core.case import Case, Finding, Found, remembers, sample
from learnrules.networks.core.changes import Change, more_units, other_seeds
from learnrules.networks.core.drawing import Bumps, Marks, Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.network import Network
from learnrules.networks.core.report import ASK_FOR_PROBES, Limit, Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, beside, first_of, matrix, numbered
from learnrules.networks.layered.report import as_written, one_layer
from learnrules.networks.layered.working import epoch_errors, unit_names

from .memory import Memory
from .radial_basis import RadialBasis

MOST_QUERIES = 4  # that a trace answers when it is given no probes


def _vote(net: Memory, record: Step, show: Figures) -> Iterator[Block]:
    votes = dict(zip(record.neighbours.tolist(), record.votes))
    order = np.argsort(record.distances, kind="stable")[: min(max(12, len(votes) + 2), MOST_LINES)]
    distances = beside(record.distances, 1.0 if net.network_settings_["metric"] == "cosine" else 0.0)
    lines = [
        [
            row + 1,
            show(net.weights_[0][row]),
            show(net.targets_[row]),
            show(distances[row]),
            show(votes[row]) if row in votes else "",
        ]
        for row in order
    ]
    yield f"Query x = {show(record.x)}, with the nearest rows first:"
    yield Table(["row", "stored x", "target", "distance", "vote"], lines)
    yield from first_of(len(order), len(distances), "rows")
    if hasattr(net, "classes_"):
        totals = [
            f"{show(record.votes[record.targets == label].sum())} for {label}" for label in np.unique(record.targets)
        ]
        yield f"The vote is {', '.join(totals)}. Answer: {record.y}"
    else:
        answer = beside(record.y, np.abs(record.targets).max())
        yield f"Answer, the mean of the voters' targets weighted by their votes: {show(answer)}"


class MemoryReport(Report):
    """All the rows are stored at once, so a step only shows how one of them is answered."""

    net: Memory
    replays = "memory.replay"
    questions = "memory.questions:MemoryQuestions"
    probe_hint = ASK_FOR_PROBES
    most_measured = 5000

    def size(self) -> str:
        return f"with {len(self.net.weights_[0]):,} stored rows"

    def weights(self, show: Figures) -> Iterator[Block]:
        """They are the data."""
        yield from ()

    def example_steps(self, most: int) -> int:
        return most // 10 + 1

    def shown_steps(self, steps: Sequence[Step], probed: bool) -> Sequence[Step]:
        return [] if probed else steps[:MOST_QUERIES]

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from ()

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        return self.answers(steps, show)

    def closing(self, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        return first_of(len(steps), len(self.net.weights_[0]), "rows as queries")

    def probe(self, x: np.ndarray) -> Step:
        return Step(self.net.explain(x), answer=self.net.predict([x])[0])

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        for record in records:
            yield from _vote(self.net, record, show)

    def findings(self, case: Case) -> Found:
        if case.wrong == 0 and self.net.voters == 1 and len(case.X) <= len(self.net.weights_[0]):
            yield remembers(len(case.X))
        spans = np.ptp(sample(case.seen), axis=0)
        spans = spans[spans > 0]
        if 1 < len(spans) <= 200 and spans.max() > 100 * spans.min() and self.net.settings_["metric"] != "hamming":
            text = (
                f"One input spans {spans.max() / spans.min():,.0f} times the range of another, which therefore hardly "
                "counts in a distance. Under --scale standard they count alike."
            )
            yield Finding("scales", text, "inputs on unequal scales")

    def changes(self, job: Job) -> Iterator[Change]:
        """With k = 1 every stored row is right, which would say nothing. So a large k is put back to 5."""
        for change in super().changes(job):
            if "k" not in change.settings or job.rows < 20:
                yield change
            elif job.k > 5:
                yield change._replace(settings={"k": 5})

    def pictures(self) -> set[str]:
        """Its weights are the rows, which never change."""
        return super().pictures() - {"weights", "histogram"}

    def points(self) -> np.ndarray:
        return self.net.unscaled(self.net.weights_[0])

    def marks(self) -> Marks:
        """Its points are the data, which are drawn anyway."""
        return Marks()

    def replay(self, X: np.ndarray, y: np.ndarray | None, steps: Sequence[int]) -> Iterator[tuple[int, Network]]:
        """A copy stores more and more of the rows. It can answer once it holds k."""
        settings = self.net.network_settings_
        twin = self.net.with_settings(task=settings["task"])
        for step in steps:
            if step >= settings.get("k", 1):
                yield step, twin.fit(X[:step], np.asarray(y)[:step])

    def limits(self) -> Iterator[Limit]:
        """Its weights are the rows, which have a limit of their own."""
        yield from ()

    def diagram(self, features: Sequence[str]) -> None:
        return None

    def grid_side(self) -> int:
        """Its regions are drawn only once, and a vote has no lead to interpolate."""
        return 160 if self.net.n_parameters_ * self.net.voters < 50_000 else 64


class WindowsReport(MemoryReport):
    questions = "memory.questions:WindowsQuestions"
    most_measured = 2000

    def grid_side(self) -> int:
        return 100 if self.net.n_parameters_ < 1000 else 48


def _readout_steps(steps: Sequence[Step]) -> list[Step]:
    """The steps of a radial-basis network, without its centres."""
    return [Step(step | {"weights": step.weights[1:], "biases": step.biases[1:]}) for step in steps]


class RadialBasisReport(Report):
    net: RadialBasis
    replays = "memory.replay"
    questions = "memory.questions:RadialBasisQuestions"

    def coding(self) -> str:
        """Its own setting `coding` is that of the targets alone."""
        return "binary"

    def literal(self, y: np.ndarray) -> dict[str, Any]:
        return as_written(y)

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        yield from ()

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        centres = numbered(len(self.net.weights_[0]), "φ")
        yield from matrix("centre", centres, names, self.net.weights_[0], show)
        if steps:
            yield "The inputs of the output layer are φ, the heights of the bumps at each row:"
            yield from one_layer(self.net.readout_, _readout_steps(steps), centres, show, "φ")

    def closing(self, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        return epoch_errors(self.net.readout_, _readout_steps(steps), show)

    def probe(self, x: np.ndarray) -> Step:
        return Step(super().probe(x), bumps=self.net.transform([x])[0])

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        net = self.net
        lines = []
        for record in records:
            size = np.abs(net.weights_[1]) @ record.bumps + np.abs(net.biases_[1])
            answer = record.answer if hasattr(net, "classes_") else beside(np.ravel(record.answer), size)
            lines.append(Step({"x": record.x, "φ": record.bumps, "answer": answer}))
        return super().answers(lines, show)

    def changes(self, job: Job) -> Iterator[Change]:
        yield from super().changes(job)
        yield from more_units(job)
        yield from other_seeds(job, "where its centres were put", 0.3)

    def pictures(self) -> set[str]:
        return super().pictures() | {"centres"}

    def bumps(self) -> Bumps:
        net = self.net
        width = getattr(net.rule_, "width", None)
        if width is None or net.network_settings_["metric"] != "euclidean":
            return Bumps(self.points())
        origin = np.zeros(net.n_features_in_)
        return Bumps(self.points(), net.unscaled(origin + width) - net.unscaled(origin))

    def points(self) -> np.ndarray:
        return self.net.unscaled(self.net.weights_[0])

    def wiring(self, features: Sequence[str]) -> Wiring:
        return Wiring([list(features), *unit_names(self.net)], self.net.weights_)

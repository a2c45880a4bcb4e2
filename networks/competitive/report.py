"""The report of a layer of competing units."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Table
from learnrules.networks.core.case import Case, Finding, Found, remembers
from learnrules.networks.core.changes import Change, more_units, other_seeds
from learnrules.networks.core.drawing import Fields, Lattice, Marks
from learnrules.networks.core.inputs import distinct_rows
from learnrules.networks.core.job import Job
from learnrules.networks.core.report import Report
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import beside_largest
from learnrules.networks.core.words import listed
from learnrules.rules import SynapticRule

from . import quantising
from .network import Competitive
from .working import MOST_COMPARED, competition, measure_of


class CompetitiveReport(Report):
    net: Competitive
    replays = "competitive.replay"
    questions = "competitive.questions:CompetitiveQuestions"

    def _is_map(self) -> bool:
        """Whether the rule shares a win with the winner's neighbours on the lattice."""
        return getattr(type(self.net.resolved()[0]), "outcome", None) is not SynapticRule.outcome

    def textbook(self, job: Job, assumed: dict[str, Any]) -> dict[str, Any]:
        """Each class needs a unit of its own."""
        if "units" in assumed and self.net.labelled:
            return assumed | {"units": max(assumed["units"], job.classes)}
        return assumed

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        if steps:
            yield from competition(self.net, steps, show)

    def excerpt(self, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
        """Of many distances, only the winner's."""
        many = len(self.net.weights_[0]) > MOST_COMPARED
        for block in self.working(steps, names, show):
            yield block.without(measure_of(self.net)) if many and isinstance(block, Table) else block

    def probe(self, x: np.ndarray) -> Step:
        net = self.net
        measure = "net" if net.network_settings_["metric"] == "dot" else "distances"
        return Step(super().probe(x) | {measure: net.transform([x])[0], "winner": int(net.winner([x])[0])})

    def answers(self, records: Sequence[Step], show: Figures) -> Iterator[Block]:
        measure = "net" if "net" in records[0] else "distances"
        lines = []
        for record in records:
            line = Step({"x": record.x, measure: beside_largest(record[measure]), "winner": record.winner})
            if hasattr(self.net, "classes_"):
                line["answer"] = record.answer
            lines.append(line)
        return super().answers(lines, show)

    def standing(self, case: Case) -> Standing:
        if self.net.target_shape_ is None:
            return quantising.standing(self.net, case, self._is_map())
        return super().standing(case)

    def changes(self, job: Job) -> Iterator[Change]:
        """Without a teacher, more units are another task, and a scaling changes what the error means."""
        yield from (change for change in super().changes(job) if job.teacher or "scale" not in change.settings)
        yield from other_seeds(job, "where its units started (a local minimum)", 0.7)
        if job.teacher:
            yield from more_units(job)
        if not job.conscience and not self._is_map() and not self.net.labelled:
            yield Change({"conscience": 1.0}, "units that win too seldom", 0.45)

    def findings(self, case: Case) -> Found:
        count = len(self.net.weights_[0])
        if not self._is_map():  # whose idle units fill its gaps
            idle = np.setdiff1d(np.arange(count), self.net.winner(case.X))
            if len(idle):
                text = f"{len(idle)} of the {count} units never win ({listed([str(unit + 1) for unit in idle])})."
                yield Finding("dead-units", text, "dead units")
        if case.wrong == 0:
            points = len(distinct_rows(case.X, np.arange(len(case.X)), count + 1))
            if points <= count:
                yield remembers(points)

    def pictures(self) -> set[str]:
        return super().pictures() | {"lattice", "u-matrix", "hits", "components"}

    def feature_kind(self) -> str:
        return "net input of unit" if self.net.network_settings_["metric"] == "dot" else "distance from unit"

    def answer_details(self, X: np.ndarray) -> dict[str, np.ndarray]:
        """On a map, the winner's cell."""
        return dict(zip(("row", "column"), self.net.cells(X).T)) if self._is_map() else {}

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        net = self.net
        if not self._is_map():
            return super().natural(rows, targets, images)
        wanted = {
            "hits": net.n_features_in_ > 3 and rows and not images,
            "fields": images and net.network_settings_.get("task") != "regress",
            "boundary": hasattr(net, "classes_") and rows <= 16,
            "lattice": True,
        }
        return [name for name in wanted if wanted[name]]

    def points(self) -> np.ndarray:
        return self.net.unscaled(self.net.weights_[0])

    def winners(self, X: np.ndarray) -> np.ndarray:
        return self.net.winner(X)

    def marks(self) -> Marks:
        return Marks(self.points(), self.lattice().links if self._is_map() else None)

    def lattice(self) -> Lattice:
        places = self.net.lattice()
        topology = self.net.network_settings_["topology"]
        reach = self.net.network_settings_["units"][-1] + 1  # no neighbour's number is further away
        links = []
        for gap in sorted({1, reach - 2, reach - 1, reach} - {0}):
            touching = np.flatnonzero(np.linalg.norm(places[gap:] - places[:-gap], axis=1) < 1.01)
            links += [(unit, unit + gap) for unit in touching.tolist()]
        cells = np.arange(len(places)).reshape(-1, reach - 1)
        for sheet, length in zip((cells, cells.T), self.net.closes_after()):
            if 2 < length < np.inf:  # a ring or a torus joins the two ends
                links += zip(sheet[0].tolist(), sheet[-1].tolist())
        pairs = np.array(sorted(links), int).reshape(-1, 2)
        return Lattice(places, pairs, 6 if topology == "hex" else 4, self.net.u_matrix)

    def fields(self) -> Fields:
        """A map's images lie as its units do."""
        if not self._is_map():
            return super().fields()
        units = self.net.network_settings_["units"]
        return super().fields()._replace(across=units[-1] if len(units) == 2 else 0, most=400)

    def curve(self) -> str:
        history = self.net.history_
        return "errors" if "errors" in history and "validation_loss" not in history else super().curve()

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        return super().progress(X, y) if self.net.labelled else ("quantisation error", self.net.loss(X))

"""The report of a Boltzmann machine."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case, Found, from_the_curve
from learnrules.networks.core.drawing import Fields, Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.report import Limit
from learnrules.networks.core.runs import Step
from learnrules.networks.core.settling import SettlingReport
from learnrules.networks.core.tables import numbered
from learnrules.rules import SettingError

from .machine import Boltzmann
from .working import phases

ENUMERATED = 10  # units, of which the playground visits every state


class BoltzmannReport(SettlingReport):
    net: Boltzmann

    def _hidden(self) -> int:
        return sum(self.net.network_settings_["hidden"])

    def _restricted(self) -> bool:
        return self.net.network_settings_["links"] == "restricted"

    def check_trace(self, job: Job, states: bool, flips: bool, probed: bool) -> None:
        if flips and job.sampling != "anneal" and not probed:
            raise SettingError("--flips shows the annealing of sampling=anneal, or the recall of a probe.")

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        for step in steps:
            yield from phases(self.net, step, flips, show)

    def usual_probes(self, X: np.ndarray) -> np.ndarray | None:
        return None

    def probe(self, x: np.ndarray) -> Step:
        if hasattr(self.net, "classes_"):
            return Step(super().probe(x), probabilities=self.net.predict_proba([x])[0])
        steps = list(self.net.recall_steps(x))
        return Step(x=x, steps=steps, answer=steps[-1].state)

    def starting_energy(self, probe: np.ndarray, first: Step) -> float:
        return first.energy - first.rise if first.flipped else first.energy

    def guesses(self, case: Case) -> Found:
        return from_the_curve(case, lowers_loss=True)

    def pictures(self) -> set[str]:
        return super().pictures() | ({"hidden"} if self._hidden() else set())

    def wiring(self, features: Sequence[str]) -> Wiring:
        net = self.net
        hidden = numbered(self._hidden(), "h")
        classes = len(getattr(net, "classes_", ()))
        visible = list(features)
        if classes:
            visible += numbered(classes, "y") if classes > 2 else ["y"]
        names = [visible, hidden] if net.in_two_layers() else [visible + hidden]
        return Wiring(names, net.weights_, net.biases_ if net.has_biases() else None)

    def fields(self) -> Fields:
        """Those of the hidden units, if there are any."""
        rows = super().fields().rows
        return Fields(rows[-self._hidden() :] if self._hidden() else rows)

    def progress(self, X: np.ndarray, y: np.ndarray | None) -> tuple[str, float]:
        return "loss", self.net.loss(X, y)

    def limits(self) -> Iterator[Limit]:
        yield from super().limits()
        if self.net.network_settings_["sampling"] == "exact":
            yield Limit("units under exact sampling", len(self.net.weights_[0]), ENUMERATED)
        elif not self._restricted():
            yield Limit("hidden units that are linked to each other", self._hidden(), ENUMERATED)

    def cost(self) -> float:
        """Hidden units that are linked to each other are summed over state by state."""
        return super().cost() + (0 if self._restricted() else 30 * 2 ** self._hidden())

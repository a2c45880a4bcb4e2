"""The report of a Boltzmann machine."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.case import Case
from learnrules.networks.core.changes import Change, other_seeds
from learnrules.networks.core.drawing import Fields, Samples, Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.report import Limit, samples_by_label
from learnrules.networks.core.runs import Step
from learnrules.networks.core.settling import SettlingReport
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import numbered
from learnrules.rules import SettingError

from .machine import Boltzmann
from .working import phases

ENUMERATED = 10  # units, of which the playground visits every state
MOST_SUMMED = 16  # units, over whose states a diagnosis sums


def _independent_kl(on: np.ndarray) -> float:
    """The KL divergence of rows of 0 and 1 from units that have the same means and no links."""

    def entropy(shares: np.ndarray) -> float:
        return float(-shares[shares > 0] @ np.log(shares[shares > 0]))

    means, counts = on.mean(axis=0), np.unique(on, axis=0, return_counts=True)[1]
    return max(0.0, entropy(np.append(means, 1 - means)) - entropy(counts / len(on)))


class BoltzmannReport(SettlingReport):
    net: Boltzmann
    replays = "boltzmann.replay"
    questions = "boltzmann.questions:BoltzmannQuestions"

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

    def standing(self, case: Case) -> Standing:
        """Without labels, against units that are on as often as in the data, but each by itself."""
        net = self.net
        if hasattr(net, "classes_"):
            return super().standing(case)
        on = (case.seen - net.levels_[0]) / np.ptp(net.levels_)
        inputs, hidden = net.n_features_in_, self._hidden()
        summed = min(inputs, hidden) if self._restricted() else inputs + hidden
        if summed <= MOST_SUMMED and 2**summed * (inputs + hidden) <= 2**22 and np.isin(on, (0, 1)).all():
            name, found, baseline = "KL divergence", max(net.kl_divergence(case.X), 0.0), _independent_kl(on)
            share, enough = 1 - found / max(baseline, 0.2), 0.5
        else:
            means = on.mean(axis=0) if net.in_two_layers() else on.mean(axis=0).round()
            name, found, baseline = "reconstruction error", case.measures["train"]["loss"], abs(on - means).mean()
            share, enough = 1 - found / max(baseline, 0.02), 0.3
        words = f"a {name} of {round(found, 4):g}"
        remark = f"It has {words}. The best is 0, and units without links have {round(baseline, 4):g}."
        return Standing(words, share, remark, enough, always=True)

    def changes(self, job: Job) -> Iterator[Change]:
        yield from (change for change in super().changes(job) if "scale" not in change.settings or "scale" in job.given)
        yield from other_seeds(job, "its random start (a local minimum)", 0.55)
        if not job.weights and isinstance(job.links, str):
            yield Change({"hidden": max(2, 2 * sum(job.hidden))}, "too few hidden units", 0.4)

    def pictures(self) -> set[str]:
        names = super().pictures() | {"samples"}
        return names if self._hidden() else names - {"hidden"}

    def samples(self, count: int) -> Samples:
        rows, names, _ = samples_by_label(self.net, count, sweeps=60)
        remark = "It learned only the label given the inputs, so they are noisy. A dbn learns to generate."
        return Samples(self.net.unscaled(rows), names, remark if names else "")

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

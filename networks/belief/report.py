"""The report of a deep belief net."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.boltzmann.working import phases
from learnrules.networks.core.blocks import Block, Figures, Heading
from learnrules.networks.core.case import Case, Finding, Found, sample
from learnrules.networks.core.changes import Change, other_seeds
from learnrules.networks.core.drawing import Samples, Wiring
from learnrules.networks.core.job import Job
from learnrules.networks.core.report import Report, samples_by_label
from learnrules.networks.core.runs import Step
from learnrules.networks.core.standing import Standing
from learnrules.networks.core.tables import numbered

from .greedy import Stage, machine
from .network import Belief

FLAT = 0.02  # a unit whose probability has a smaller standard deviation tells little about the rows


class BeliefReport(Report):
    net: Belief
    questions = "boltzmann.questions:SampledQuestions"
    most_measured = 10_000
    exercise_steps = 2

    def size(self) -> str:
        sizes = "-".join(map(str, [self.net.n_features_in_, *map(len, self.net.weights_)]))
        return f"of {sizes} units, {super().size()}"

    def textbook(self, job: Job, assumed: dict) -> dict:
        """Both kinds of stage have the same rate."""
        return assumed | {"label_rate": job.given.get("rate", assumed.get("rate"))}

    # The trace

    def opening(self, start: Step, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
        low, high = self.net.levels_
        if (low, high) != (0, 1):
            yield f"The inputs from {show(low)} to {show(high)} are taken as probabilities from 0 to 1."
        for number, w in enumerate(start.weights, 1):
            if w.size <= 100:
                yield f"RBM {number} starts with the weights {show(w)}, and biases of 0."

    def working(
        self, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
    ) -> Iterator[Block]:
        """Each step is set out as that of a lone RBM."""
        net, shown = self.net, 0
        for step in steps:
            if step.stage != shown:
                shown, stage = step.stage, Stage(step.rbm - 1, step.clamps_inputs)
                yield Heading(f"Stage {shown}: RBM {step.rbm}")
                yield self._about(stage)
                labels = np.arange(len(net.classes_)) if stage.clamps_inputs else None
                rows = np.zeros((1 if labels is None else len(labels), step.x.shape[1]))
                rbm = machine(net, stage, epochs=0).fit(rows, labels)
            yield from phases(rbm, step, False, show)

    def _about(self, stage: Stage) -> str:
        if stage.clamps_inputs:
            return "A copy of the top RBM now learns only the label, given its other inputs. That copy classifies."
        source = f"P(h = 1 | v) of RBM {stage.layer}, which no longer changes" if stage.layer else "the data"
        labelled = hasattr(self.net, "classes_") and stage.layer == len(self.net.weights_) - 1
        return f"Its inputs are {source}." + (" The label units follow them." if labelled else "")

    def probe(self, x: np.ndarray) -> Step:
        net = self.net
        record = Step(super().probe(x), top_inputs=net._top_inputs(net.scaled([x]))[0])
        return Step(record, probabilities=net.predict_proba([x])[0]) if hasattr(net, "classes_") else record

    # The diagnosis

    def standing(self, case: Case) -> Standing:
        """Without labels, against answering the mean row."""
        if hasattr(self.net, "classes_"):
            return super().standing(case)
        on = self.net._probabilities(sample(case.seen))
        found, baseline = case.measures["train"]["loss"], float(np.abs(on - on.mean(axis=0)).mean())
        words = f"a reconstruction error of {round(found, 4):g}"
        remark = f"It has {words}. The best is 0, and the mean row has {round(baseline, 4):g}."
        return Standing(words, 1 - found / max(baseline, 0.02), remark, 0.3, always=True)

    def findings(self, case: Case) -> Found:
        """The first RBM, if any, that passes on almost nothing."""
        rows = self.net._probabilities(sample(case.seen))
        if not case.poor or rows.std(axis=0).max() < FLAT:
            return
        for index in range(len(self.net.weights_) - 1):
            rows = self.net.up(index, rows)
            if rows.std(axis=0).max() < FLAT:
                text = f"The hidden units of RBM {index + 1} are almost the same for every row."
                yield Finding("flat-layer", f"{text} The RBMs above have little to learn from.", "a flat layer")
                return

    def changes(self, job: Job) -> Iterator[Change]:
        yield from (change for change in super().changes(job) if "scale" not in change.settings or "scale" in job.given)
        if not job.weights:
            yield Change({"hidden": tuple(2 * size for size in job.hidden)}, "too few hidden units", 0.4)
            if len(job.hidden) > 1:
                yield Change({"hidden": job.hidden[-1:]}, "lower layers that lose what the labels depend on", 0.58)
        yield from other_seeds(job, "its random start (a local minimum)", 0.35)

    # Pictures

    def pictures(self) -> set[str]:
        return super().pictures() | {"samples"}

    def natural(self, rows: int, targets: bool, images: bool) -> list[str]:
        return ["samples"] if images else super().natural(rows, targets, images)

    def samples(self, count: int) -> Samples:
        return samples_by_label(self.net, count)

    def wiring(self, features: Sequence[str]) -> Wiring:
        """The way up. The label units are left out, since they are no layer's outputs."""
        net = self.net
        weights = [*net.weights_[:-1], net.weights_[-1][:, : net.state_["sums"].shape[1]]]
        return Wiring([list(features), *(numbered(len(w)) for w in weights)], weights, net.biases_[: len(weights)])

    def cost(self) -> float:
        return super().cost() + 20 * len(self.net.codes()) * len(self.net.weights_[-1])

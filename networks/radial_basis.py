"""Bumps on centres, and a linear layer that adds them up."""

import copy
from typing import Any

import numpy as np

from learnrules.rules import DistanceRule, described
from learnrules.rules.settings import Setting

from .base import Network, Transformer
from .competitive import Competitive, measure
from .job import Job
from .memory import influences
from .runs import Run, Step
from .settings import settings
from .single_layer import SingleLayer
from .starts import need_shape, sample_rows


def _spacing(job: Job) -> float:
    """The mean distance from a centre to the nearest other, or from a lone centre to the rows."""
    centres = np.unique(job.network.weights_[0], axis=0)
    if len(centres) == 1:
        return float(measure(job.X, centres, job.metric)[1].mean()) or 1.0
    return float(np.partition(measure(centres, centres, job.metric, whole=True)[2], 1, axis=1)[:, 1].mean()) or 1.0


class RadialBasis(Transformer, Network):
    """`weights_` holds the centres and then the output layer. The first rows that it sees fix the centres."""

    name = "radial-basis"
    usual_rule = "rbf"
    kinds = (DistanceRule,)
    supplies = frozenset({"distance"})
    settings = settings(
        "units centres metric weights readout",
        rate=Setting(None, "the delta rule's rate", float, above=0),
        epochs=Setting(None, "the delta rule's epochs", int, low=0, high=10**9),
        order=Competitive.settings["order"],
    )
    defaults = Network.defaults | {
        "units": described(
            "2·√rows, from 10 to 200, on distinct rows",
            lambda job: job.distinct(min(max(10, int(2 * job.rows**0.5)), 200)),
        ),
        "readout": described(
            "least-squares, or delta if a rate or epochs are given",
            lambda job: "delta" if job.given.keys() & {"rate", "epochs"} else None,
        ),
    }
    facts = {"spacing": _spacing}
    textbook = {"centres": "samples"}
    supervised = True
    readout_: SingleLayer

    def _create(self, job: Job) -> None:
        if job.weights:
            job.units = job.given.get("units", (len(job.weights[0]),))
        count = int(np.prod(job.units))
        if job.weights:
            centres = need_shape("weights", job.weights[0], (count, job.inputs), "a row for each centre").astype(
                job.X.dtype
            )
        elif job.centres == "samples":
            centres = job.X[np.sort(sample_rows(job, count))]
        else:
            finder = Competitive(
                units=count, random_state=job.random_state, max_steps=min(200_000, 100 * count + 20 * job.rows)
            )
            centres = finder.fit(job.X).weights_[0]
        self.weights_, self.biases_ = [centres], [np.zeros(count, centres.dtype)]

    def _run(self, job: Job) -> Run:
        given = {name: getattr(job, name) for name in ("rate", "epochs", "order") if job.readout == "delta"}
        rule = "delta" if job.readout == "delta" else "pseudo-inverse"
        task, bumps = "classify" if job.classes else "regress", self._bumps(job.X)
        if hasattr(self, "readout_"):
            self.readout_ = copy.copy(self.readout_)
            return Readout(self, self.readout_._resume(bumps, job.y))
        self.readout_ = SingleLayer(rule, task=task, random_state=job.random_state, **given)
        return Readout(self, self.readout_._start(bumps, job.y, None, getattr(self, "classes_", None), job.piece))

    def _bumps(self, X: np.ndarray) -> np.ndarray:
        """In float64 whatever the data: overlapping bumps need large weights that nearly cancel."""
        return influences(
            self.rule_, measure(X, self.weights_[0], self._using.metric, whole=True)[2].astype(float, copy=False)
        )

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.readout_.predict(self._bumps(X))

    def class_scores(self, X: Any) -> np.ndarray:
        return self.readout_.class_scores(self.transform(X))

    def transform(self, X: Any) -> np.ndarray:
        """The height of each bump at each row."""
        return self._bumps(self._admit(X))


class Readout(Run):
    """The output layer's run, shown as the whole network's."""

    def __init__(self, network: RadialBasis, inner: Run) -> None:
        super().__init__(network)
        self.inner, self.steps_per_epoch = inner, inner.steps_per_epoch
        self._show()

    def _show(self) -> None:
        whole, layer = self.network, self.inner.network
        whole.weights_, whole.biases_ = ([whole.weights_[0], *layer.weights_], [whole.biases_[0], *layer.biases_])
        whole.result_, whole.history_, self.steps, self.done = (
            layer.result_,
            layer.history_,
            self.inner.steps,
            self.inner.done,
        )

    def advance(self, steps: int) -> None:
        self.inner.watch = self.watch  # type: ignore[method-assign]
        try:
            self.inner.advance(steps)
        finally:
            self._show()

    def step(self) -> Step | None:
        record = self.inner.step()
        self._show()
        return record and Step(record | self._record())

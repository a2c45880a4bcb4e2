"""Bumps on centres, and a linear layer that adds them up."""

import copy
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.competitive.buffers import measure
from learnrules.networks.competitive.network import Competitive
from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.monitor import Monitor
from learnrules.networks.core.network import Network
from learnrules.networks.core.runs import OnePass, Run, Step
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import CLASSES, NO_WEIGHTS, changed, settings
from learnrules.networks.layered.closed_form import BLOCK
from learnrules.networks.layered.single_layer import SingleLayer
from learnrules.rules import DistanceRule, SettingError, described
from learnrules.rules.error_correction.delta import Delta
from learnrules.rules.hebbian.pseudo_inverse import PseudoInverse
from learnrules.rules.settings import Need, Setting

from .centres import given_centres, place_centres, placing_of, spacing
from .voting import influences

if TYPE_CHECKING:
    from .report import RadialBasisReport


DELTA = Need("readout=delta", lambda job: job.readout == "delta")


class RadialBasis(Transformer, Network):
    """`weights_` holds the centres and then the output layer. The first rows that it sees fix the centres.

    `transform` gives the height of each bump at each row.
    """

    name = "radial-basis"
    usual_rule = "rbf"
    kinds = (DistanceRule,)
    supplies = frozenset({"distance"})
    settings = settings(
        "units centres conscience metric readout",
        main="units centres metric readout random_state",
        needs={
            "centres": [NO_WEIGHTS],
            "conscience": [NO_WEIGHTS, Need("centres=competitive", lambda job: placing_of(job) == "competitive")],
            "rate": [DELTA],
            "epochs": [DELTA],
            "order": [DELTA],
            "coding": [CLASSES],
        },
        weights=changed("weights", help="the centres, a row for each"),
        coding=changed("coding", help="the output layer's targets for classes: 0 and 1, or −1 and +1"),
        bias=Setting(True, "whether the output layer has a bias", bool),
        rate=Setting(None, "the delta rule's rate", float, above=0),
        epochs=Setting(None, "the delta rule's epochs", int, low=0, high=10**9),
        order=changed("order", choices=Competitive.settings["order"].choices),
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
    facts = {"spacing": spacing}
    textbook = {"centres": "samples"}
    supervised = True
    readout_: SingleLayer

    def report(self) -> "RadialBasisReport":
        from .report import RadialBasisReport

        return RadialBasisReport(self)

    def has_biases(self) -> bool:
        """The output layer's biases belong to `readout_`, and are not counted here."""
        return False

    def _implied(self, job: Job, name: str) -> Any:
        """Given centres set the units. Exact interpolation has a centre on each row, and no bias."""
        if name == "units" and job.weights:
            return len(job.weights[0])
        if name == "units" and placing_of(job) in ("given", "all"):
            return job.distinct(job.rows) if placing_of(job) == "all" else len(given_centres(job))
        return False if name == "bias" and placing_of(job) == "all" else None

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        centres, outputs = self.readout_.n_features_in_, len(self.readout_.biases_[0])
        return [(centres, self.n_features_in_), (outputs, centres)], [(centres,), (outputs,)]

    def _create(self, job: Job) -> None:
        if len(job.weights or ()) > 1:
            raise SettingError(f"weights gives the centres of {job.title}, as one table. The output layer is learned.")
        count = int(np.prod(job.units))
        require_memory(32 * count * count, f"{count:,} centres", "Use fewer.")
        self.weights_ = [place_centres(job).astype(job.X.dtype)]
        self.biases_ = [np.zeros(count, job.X.dtype)]

    def _run(self, job: Job) -> Run:
        if job.continues:
            self.readout_ = copy.copy(self._output_layer())
        else:
            given = {name: getattr(job, name) for name in ("rate", "epochs", "order") if job.readout == "delta"}
            given |= {"task": "classify", "coding": job.coding} if job.classes else {"task": "regress"}
            rule = Delta if job.readout == "delta" else PseudoInverse  # a plug-in may have taken their names
            self.readout_ = SingleLayer(rule, scale="none", bias=job.bias, random_state=job.random_state, **given)
        if job.readout == "delta":
            return Readout(self, self._readout_run(job, slice(None)))
        first = self._readout_run(job, slice(BLOCK))

        def solve(*_: int) -> None:  # a block at a time, so that the bumps of all the rows are never held at once
            first.finish()
            for start in range(BLOCK, job.rows, BLOCK):
                self._readout_run(job, slice(start, start + BLOCK)).finish()

        def describe(_: int) -> dict[str, Any]:
            return {"rows": np.arange(job.rows), "x": self._bumps(job.X), "d": self.readout_._targets(job.y, job.rows)}

        return Readout(self, OnePass(self.readout_, 1, solve, describe))

    def _readout_run(self, job: Job, rows: slice) -> Run:
        bumps, y = self._bumps(job.X[rows]), job.y[rows]
        if self.readout_.__sklearn_is_fitted__():
            return self.readout_._resume(bumps, y)
        return self.readout_._start(bumps, y, None, job.class_labels, job.piece)

    def _output_layer(self) -> SingleLayer:
        """The readout with this network's own output weights, which the user may have replaced."""
        self.readout_.weights_, self.readout_.biases_ = self.weights_[1:], self.biases_[1:]
        return self.readout_

    def _bumps(self, X: np.ndarray) -> np.ndarray:
        """In float64 whatever the data: overlapping bumps need large weights that nearly cancel."""
        return influences(
            self.rule_, measure(X, self.weights_[0], self._using.metric, whole=True)[2].astype(float, copy=False)
        )

    def _in_blocks(self, answer: Callable[[np.ndarray], np.ndarray], X: np.ndarray) -> np.ndarray:
        return np.concatenate([answer(self._bumps(X[start : start + BLOCK])) for start in range(0, len(X), BLOCK)])

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._in_blocks(self._output_layer().predict, X)

    def class_scores(self, X: Any) -> np.ndarray:
        X = self._admit(X)
        return self._in_blocks(self._output_layer().class_scores, X)

    def _transform(self, X: Any) -> np.ndarray:
        return self._bumps(self._admit(X))


class Readout(Run):
    """The output layer's run, shown as the whole network's."""

    def __init__(self, network: RadialBasis, inner: Run) -> None:
        super().__init__(network)
        self.inner = inner
        self.steps_per_epoch = inner.steps_per_epoch
        self.has_curve = inner.has_curve
        self._show()

    def _show(self) -> None:
        whole, layer = self.network, self.inner.network
        whole.weights_ = [whole.weights_[0], *layer.weights_]
        whole.biases_ = [whole.biases_[0], *layer.biases_]
        whole.result_ = layer.result_
        whole.history_ = layer.history_
        self.steps = self.inner.steps
        self.done = self.inner.done

    def follow(self, monitor: Monitor) -> None:
        monitor.refresh = self._show
        self.monitor = self.inner.monitor = monitor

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

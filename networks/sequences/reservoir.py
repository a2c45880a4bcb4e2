"""The echo state network: a fixed random recurrent layer, and a readout that is solved for."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.outputs import CODING, CODING_NEEDS
from learnrules.networks.core.runs import OnePass, Run
from learnrules.networks.core.settings import NO_WEIGHTS, changed, settings
from learnrules.networks.core.tables import MOST_LINES
from learnrules.networks.engine.operations import sparse_product
from learnrules.networks.engine.threads import as_they_come, one_blas_thread
from learnrules.rules import described
from learnrules.rules.errors import DataError, PluginError, SettingError
from learnrules.rules.kinds import ReadoutRule
from learnrules.rules.settings import Setting

from .forward import Hidden, hidden_layer
from .penalty import best_ridge
from .sequential import TASK, Sequential

if TYPE_CHECKING:
    from .report import ReservoirReport

LINKS = 10  # that each unit receives from the reservoir
MOST_EXACT = 200  # units, up to which the eigenvalues are computed


def spectral_radius(w: np.ndarray) -> float:
    """The largest |eigenvalue|. For a large matrix, the factor by which it stretches a vector in the long run."""
    layer = hidden_layer(w[:, :0], w, w[0], 1.0, sparse=True) if len(w) > MOST_EXACT else None
    if layer is None or not len(layer.senders):
        return float(np.abs(np.linalg.eigvals(w)).max())
    vector, stretches = np.ones(len(w)), []
    for _ in range(600):
        sparse_product(vector, layer.senders, layer.w, layer.echo[0])
        stretches.append(np.linalg.norm(layer.echo[0]))
        if not stretches[-1]:
            return 0.0
        vector = layer.echo[0] / stretches[-1]
    return float(np.exp(np.log(stretches[200:]).mean()))


def _products(block: tuple[np.ndarray, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """HᵀH and HᵀD for some states and their targets. H is the states with a column of ones, for the bias."""
    h, D = block
    HH = np.empty((h.shape[1] + 1, h.shape[1] + 1))
    HH[:-1, :-1] = h.T @ h
    HH[-1] = HH[:, -1] = np.append(h.sum(axis=0), len(h))
    return HH, np.vstack([(D.T @ h).T, D.sum(axis=0)])


class EchoState(Sequential):
    """Each hidden unit hears all the inputs and ten random hidden units. Only the readout learns.

    The random biases lower the units' slopes, so old rows fade even at a spectral radius a little above 1.
    """

    name = "echo-state"
    usual_rule = "reservoir"
    kinds = (ReadoutRule,)
    settings = settings(
        "",
        main="hidden spectral_radius leak input_scale random_state",
        needs=CODING_NEEDS | {"spectral_radius": [NO_WEIGHTS], "input_scale": [NO_WEIGHTS]},
        hidden=changed("hidden", default=(100,), help="the number of units in the reservoir", example="a number"),
        spectral_radius=Setting(
            1.0, "the largest |eigenvalue| of W; more gives a longer memory", float, low=0, high=100
        ),
        leak=Setting(1.0, "the share a of the state that each row replaces", float, above=0, high=1),
        input_scale=Setting(1.0, "the input weights are drawn within ± this / √inputs", float, above=0, high=10**6),
        washout=Setting(0, "the first rows, from which the readout does not learn", int, low=0),
        weights=changed("weights", help="the fixed weights U and W", example='two tables ("1; -1 | 0 0.5; 0.5 0")'),
        biases=changed("biases", help="the fixed biases b", example='numbers ("0.5 -1")'),
        coding=CODING,
        task=TASK,
    )
    defaults = Sequential.defaults | {
        "spectral_radius": described("1.2, or 1 for classes", lambda job: 1.0 if job.task == "classify" else 1.2),
        "leak": described("0.7, or 1 for classes", lambda job: 1.0 if job.task == "classify" else 0.7),
        "input_scale": described("0.5, or 2 for classes", lambda job: 2.0 if job.task == "classify" else 0.5),
    }
    steadier = "train it with a larger penalty, such as --ridge 1e-6"
    facts = {"best_ridge": best_ridge}
    textbook = {"hidden": 2, "leak": 1.0, "spectral_radius": 0.9}

    def report(self) -> "ReservoirReport":
        from .report import ReservoirReport

        return ReservoirReport(self)

    def _layer(self) -> Hidden:
        return hidden_layer(self.weights_[0], self.weights_[1], self.biases_[0], self._using.leak, sparse=True)

    def _draw(self, job: Job, hidden: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        random = np.random.default_rng([job.random_state, 5])
        u = random.uniform(-1, 1, (hidden, job.inputs)) * job.input_scale / np.sqrt(job.inputs)
        b = random.uniform(-1, 1, hidden)
        w = np.zeros((hidden, hidden))
        for row in w:
            senders = random.choice(hidden, min(LINKS, hidden), replace=False)
            row[senders] = random.normal(size=len(senders))
        w *= job.spectral_radius / spectral_radius(w)
        return [u, w, np.zeros((self._output_units(), hidden))], [b, np.zeros(self._output_units())]

    def _run(self, job: Job) -> Run:
        if not job.piece and job.washout >= job.rows:
            raise SettingError(f"A washout of {job.washout:,} leaves none of the {job.rows:,} rows. Lower it.")
        desired = self._desired(job.y)
        record: dict[str, Any] = {"rows": np.arange(job.rows), "x": job.X, "d": desired}

        def learn(first: int, last: int) -> None:
            record.update(self._collect(job, desired))
            self._solve(job)
            self._note_rows(job)

        return OnePass(self, 1, learn, lambda _: record)

    def _collect(self, job: Job, desired: np.ndarray) -> dict[str, np.ndarray]:
        """Run the rows, and add to HᵀH and HᵀD. Returns the net inputs and the states of the first rows."""
        state, hidden = self.state_, len(self.weights_[1])
        seen = int(state.get("seen", 0))
        shown: dict[str, np.ndarray] = {}

        def blocks() -> Iterator[tuple[np.ndarray, np.ndarray]]:
            for rows, net, h in self._passes(job.X, state["h"]):
                if rows.start == 0:
                    shown.update(net=net[:MOST_LINES].copy(), h=h[:MOST_LINES].copy())
                state["h"] = h[-1].copy()
                skipped = max(0, job.washout - seen - rows.start)
                yield h[skipped:], desired[rows][skipped:]

        HH, HD = state.get("HH", np.zeros(())), state.get("HD", np.zeros(()))
        long = job.rows * hidden**2 > 1e9  # then other cores multiply the states, while this one finds the next
        for more_HH, more_HD in as_they_come(_products, blocks()) if long else map(_products, blocks()):
            HH, HD = HH + more_HH, HD + more_HD
        state.update(HH=HH, HD=HD, seen=np.array(seen + job.rows))
        return shown | ({"HH": HH, "HD": HD} if hidden <= 20 else {})

    def _solve(self, job: Job) -> None:
        rule, HD = self.rule_, self.state_["HD"]
        assert isinstance(rule, ReadoutRule)
        medium = 200 < len(HD) < 1000  # BLAS would start threads, which gain little here and stall on a busy machine
        try:
            with one_blas_thread() if medium else contextlib.nullcontext():
                readout = np.array(rule.solve(self.state_["HH"], HD), float)
        except np.linalg.LinAlgError:
            raise DataError("The states are too alike to solve for a readout. Raise --ridge.") from None
        if readout.shape != HD.T.shape:
            raise PluginError(f"{job.title}.solve must give a row for each output, of a weight for each column of H.")
        if not np.isfinite(readout).all():
            raise DataError("The readout's weights are too large to hold. Raise --ridge, or use --scale standard.")
        self.weights_ = [*self.weights_[:2], readout[:, :-1].copy()]
        self.biases_ = [self.biases_[0], readout[:, -1].copy()]

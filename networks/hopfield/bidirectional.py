"""Kosko's bidirectional associative memory: two layers that answer each other until neither changes."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.inputs import as_table, as_weights, require_finite
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import low_state, need_levels, to_states, to_values
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.network import Network
from learnrules.networks.core.runs import OnePass, Run, Step
from learnrules.networks.core.settings import never, settings
from learnrules.rules import SynapticRule, per_unit
from learnrules.rules.errors import DataError

from .buffers import store
from .hopfield import TWO_VALUED, Hopfield

if TYPE_CHECKING:
    from .report import BidirectionalReport


class Bidirectional(Network):
    """Stores pairs of two-valued patterns (X, y), and recalls either from the other.

    Storage always uses ±1. `coding` gives the units' two states in recall.
    """

    name = "bam"
    usual_rule = "hebb"
    kinds = (SynapticRule,)
    supplies = frozenset({"w", "x", "y"})
    recurrent = True
    supervised = True
    settings = settings(
        "sweeps",
        main="coding tie",
        needs={"task": [never("a network that classifies")], "scale": [TWO_VALUED]},
        **{name: Hopfield.settings[name] for name in ("coding", "tie", "scale")},
    )
    defaults = {"rate": per_unit, "task": "regress"}
    textbook = {"rate": 1}

    def report(self) -> "BidirectionalReport":
        from .report import BidirectionalReport

        return BidirectionalReport(self)

    def _create(self, job: Job) -> None:
        outputs = job.y.size // job.rows
        require_memory(32 * (outputs + job.inputs) ** 2, "This memory", "Shrink the patterns.")
        self.weights_, self.biases_ = [np.zeros((outputs, job.inputs))], [np.zeros(outputs)]

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        outputs = math.prod(self.target_shape_)
        return [(outputs, self.n_features_in_)], [(outputs,)]

    def _run(self, job: Job) -> Run:
        sides = job.X.astype(float), self._numbers(job.y, len(self.biases_[0])).astype(float)
        seen = [self.state_.get(name) for name in ("x", "y")]
        self.levels_ = np.array([need_levels(side, old) for side, old in zip(sides, seen)])
        self.state_ |= {
            name: np.union1d(side, side if old is None else old) for name, side, old in zip("xy", sides, seen)
        }
        X, Y = (np.ascontiguousarray(to_states(side, levels, -1)) for side, levels in zip(sides, self.levels_))
        self.weights_ = [w := np.array(self.weights_[0], order="F")]

        def add(first: int, last: int) -> None:
            store(self.rule_, w, X[first:last], Y[first:last], 0.0, diagonal=True)

        return OnePass(self, job.rows, add, lambda row: {"rows": np.array([row]), "x": X[row], "d": Y[row]})

    def _as_hopfield(self, known: np.ndarray, side: int) -> tuple[Hopfield, np.ndarray]:
        """It is a Hopfield net with no links inside a layer, whose unknown layer starts at 0 and goes first.

        Returns that net and its starting states. `side` is 0 if the input layer is known, else 1.
        """
        using = self._using
        w = self.weights_[0].T if side else self.weights_[0]
        (m, n), (low, high) = w.shape, self.levels_[side]
        if known.shape[1] != n or known.min() < low or known.max() > high:
            raise DataError(f"A probe of this layer has {n} values, from {low:g} to {high:g}.")
        states = np.hstack([np.zeros((len(known), m)), to_states(known, self.levels_[side], low_state(using.coding))])
        both = np.block([[np.zeros((m, m)), w], [w.T, np.zeros((n, n))]])
        net = Hopfield(weights=[both], epochs=0, order="given", coding=using.coding, tie=using.tie, sweeps=using.sweeps)
        return net.fit(states), states

    def _resonate(self, known: np.ndarray, side: int) -> np.ndarray:
        net, states = self._as_hopfield(known, side)
        answers = net.predict(states)[:, : -known.shape[1]]
        return to_values(answers, self.levels_[1 - side], low_state(self._using.coding))

    def passes(self, probe: Any, backward: bool = False) -> list[Step]:
        """A record of each pass from one layer to the other, with states in the network's own coding.

        The probe is an input pattern or, with `backward`, an output pattern.
        """
        self._require_fitted()
        require_finite(known := as_table([np.ravel(probe)]), "probe")
        net, states = self._as_hopfield(known, int(backward))
        state = states[0]
        visits = list(net.recall_steps(state))
        unknown = len(state) - known.shape[1]
        layers = [slice(0, unknown), slice(unknown, len(state))]
        directions = ["backward", "forward"] if backward else ["forward", "backward"]
        records: list[Step] = []
        for sweep, first in enumerate(range(0, len(visits), len(state)), 1):
            for direction, receivers, senders in zip(directions, layers, layers[::-1]):
                own = visits[first : first + len(state)][receivers]
                record = Step(step=len(records) + 1, sweep=sweep, direction=direction, sent=state[senders])
                state = own[-1].state
                record.update(net=np.array([visit.field for visit in own]), state=state[receivers])
                record.update(flipped=np.array([visit.flipped for visit in own]), energy=own[-1].energy)
                records.append(record)
        return records

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._shaped(self._resonate(X, 0))

    def predict_backward(self, Y: Any) -> np.ndarray:
        """The input pattern that each output pattern calls up."""
        self._require_fitted()
        require_finite(table := as_table(np.reshape(Y, (len(Y), -1)), "y"), "y")
        return self._resonate(table, 1)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the pairs that are recalled whole."""
        answers = self.predict(X)
        right = (self._numbers(self.targets_for(X, y), len(self.biases_[0])) == self._numbers(answers)).all(axis=1)
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

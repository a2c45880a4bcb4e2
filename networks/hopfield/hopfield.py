"""A recurrent memory: patterns are stored as the minima of an energy, and a probe rolls down to one."""

from collections.abc import Iterator
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from learnrules.networks.boltzmann.enumeration import Energy, StateTable, all_states
from learnrules.networks.core.inputs import as_weights, remembered
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import find_levels, low_state, need_levels, to_states, to_values
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.network import Network
from learnrules.networks.core.runs import OnePass, Run, Step
from learnrules.networks.core.settings import changed, never, settings
from learnrules.networks.core.starts import need_shape
from learnrules.networks.engine.epochs import ORDERS
from learnrules.rules import ClosedFormRule, SynapticRule, described, per_unit
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Need, Setting, switch

from . import buffers
from . import recall as loops
from .buffers import store

if TYPE_CHECKING:
    from .report import HopfieldReport

MOST_UNITS = 30_000


class Recall(NamedTuple):
    """Where one probe ended."""

    state: np.ndarray
    outcome: str  # stored, inverse, mixture, spurious, cycle or unsettled
    pattern: int | None  # which stored pattern it is, or is the inverse of, counted from 1
    nearest: int | None  # the stored pattern that it overlaps most
    overlap: float
    energy: float
    sweeps: int


def _centres(job: Job) -> bool:
    """Whether the rule takes the mean activity off its patterns. It then stores them in the units' own coding."""
    return not job.reads.isdisjoint({"x_mean", "y_mean"})


def _coding(job: Job) -> str | None:
    """bipolar; a rule that reads the mean activity takes patterns of 0 and 1 as they are"""
    levels = find_levels(job.all.X) if job.data and _centres(job) else None
    return "binary" if levels is not None and levels.tolist() == [0, 1] else "bipolar"


def _no_bias(value: Any) -> bool:
    if switch(value):
        raise SettingError("A Hopfield net learns no bias. Give bias=midway, a threshold or biases.")
    return False


def _diagonal(job: Job) -> bool:
    """false, unless given weights that are only run have one"""
    return bool(job.weights and not job.epochs and job.weights[0].diagonal().any())


ONE_AT_A_TIME = Need("update=async", lambda job: job.update == "async")
NOT_MIDWAY = Need("bias=false", lambda job: job.bias != "midway")
TWO_VALUED = never("inputs that are not two-valued patterns")
NO_TARGETS = never("a network that learns from targets")


class Hopfield(Network):
    """Every unit is connected to every other. `patterns_` holds what has been stored."""

    name = "hopfield"
    usual_rule = "hebb"
    kinds = (SynapticRule, ClosedFormRule)
    supplies = frozenset({"w", "x", "y", "net", "back", "x_mean", "y_mean"})
    recurrent = True
    supervised = False
    settings = settings(
        "weights biases threshold diagonal update sequence temperature sweeps",
        main="update order temperature random_state",
        needs={
            "weights": [
                Need("epochs=0", lambda job: not isinstance(job.rule, ClosedFormRule) or not job.epochs, fixed=True)
            ],
            "biases": [NOT_MIDWAY],
            "threshold": [NOT_MIDWAY, Need("a run without given biases", lambda job: not job.biases)],
            "sequence": [ONE_AT_A_TIME],
            "order": [ONE_AT_A_TIME, Need("a run without a given sequence", lambda job: not job.sequence)],
            "tie": [Need("a temperature of 0", lambda job: not job.temperature)],
            "bias": [Need("patterns to store", lambda job: job.epochs)],
            "task": [NO_TARGETS],
            "validation": [NO_TARGETS],
            "scale": [TWO_VALUED],
        },
        coding=changed("coding", help="the units' states; Hebb's rule stores ±1 in either coding"),
        tie=Setting("keep", "a unit's response to a net input of 0", choices=loops.TIES),
        order=Setting("shuffle", "the order of the units in each sweep", choices=ORDERS[:-1]),
        bias=Setting(False, "midway centres the net inputs", _no_bias, ("midway",), example="false"),
        epochs=Setting(1, "0 only runs the given weights", int, low=0, high=1),
        scale=Setting("none", "patterns are not scaled", choices=("none",)),
    )
    defaults = {
        "rate": per_unit,
        "order": described("shuffle", lambda job: "given" if job.sequence else None),
        "diagonal": _diagonal,
    }
    textbook = {"rate": 1}

    def report(self) -> "HopfieldReport":
        from .report import HopfieldReport

        return HopfieldReport(self)

    @property
    def n_parameters_(self) -> int:
        """How many weights and biases there are. A link counts once for both its directions."""
        n = self.n_features_in_
        self_links = n if self.network_settings_["diagonal"] else 0
        return n * (n - 1) // 2 + self_links + (n if self.has_biases() else 0)

    def _implied(self, job: Job, name: str) -> Any:
        if name == "bias" and (job.given.keys() & {"biases", "threshold"} or not job.epochs):
            return False
        return _coding(job) if name == "coding" and _centres(job) else None

    def _check(self, job: Job) -> Job:
        if job.teacher:
            raise SettingError("A Hopfield net stores patterns, with no targets. To pair patterns, use network=bam.")
        return super()._check(job)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        return [(self.n_features_in_,) * 2], [(self.n_features_in_,)]

    def _create(self, job: Job) -> None:
        n = job.inputs
        if n > MOST_UNITS:
            raise DataError(
                f"A Hopfield net is limited to {MOST_UNITS:,} units, and these patterns have {n:,}. Shrink them."
            )
        require_memory(24 * n * n, f"A Hopfield net of {n:,} units", "Shrink the patterns.")
        w = need_shape("weights", job.weights[0], (n, n), "a row and a column for each unit") if job.weights else None
        b = job.biases[0] if job.biases else np.array([0.0 - (job.threshold or 0)])
        self.weights_ = [np.zeros((n, n), order="F") if w is None else np.array(w, order="F")]
        if not job.diagonal:
            np.fill_diagonal(self.weights_[0], 0)
        self.biases_ = [need_shape("biases", b, (n,), "one for each unit").copy()]
        self.patterns_ = np.empty((0, n))

    def _run(self, job: Job) -> Run:
        rule, old = self.rule_, self.patterns_
        self.levels_ = need_levels(job.X, old) if job.epochs else np.array([low_state(job.coding), 1])
        everything = remembered(old, job.X.astype(float, copy=False)) if job.epochs else old
        signs = to_states(everything, self.levels_, low_state(job.coding) if _centres(job) else -1)
        afresh = isinstance(rule, ClosedFormRule) or _centres(job)
        self.weights_ = [np.array(self.weights_[0], order="F")] if len(old) else self.weights_
        if afresh and len(old):  # what was stored depends on the newcomers too
            self.weights_[0][:] = job.weights[0] if job.weights else 0

        mean, heard = float(signs.mean()) if len(signs) else 0.0, [np.zeros(job.inputs)]

        def add(first: int, last: int) -> None:
            self.patterns_, w = everything[: len(old) + last], self.weights_[0]
            some = signs[0 if afresh and not first else len(old) + first : len(old) + last]
            if isinstance(rule, ClosedFormRule):
                w[:] = rule.solve(signs[: len(old) + last], signs[: len(old) + last])
                w[np.abs(w) < 1e-12] = 0
                np.fill_diagonal(w, w.diagonal() * job.diagonal)
            else:
                heard[0] = store(rule, w, some, some, mean, job.diagonal)
            if job.bias == "midway":
                states = np.maximum(signs[: len(old) + last], low_state(job.coding))
                fields, on = states @ w.T, states > 0
                self.biases_ = [
                    np.full(len(w), 0.0 - np.mean([fields[side].mean() for side in (on, ~on) if side.any()]))
                ]

        def describe(row: int) -> dict[str, Any]:
            return {"rows": np.array([row]), "x": signs[len(old) + row], "mean": mean, "net": heard[0]}

        return OnePass(self, job.rows * job.epochs, add, describe)

    def _energy(self, temperature: float = 1.0) -> Energy:
        self._require_fitted()
        return Energy(self.weights_[0], self.biases_[0], low_state(self._recalling().coding), temperature)

    def _recalling(self) -> Any:
        """The settings of recall, which may be changed after storing."""
        return SimpleNamespace(**vars(self._using) | self.resolved()[1])

    def _states(self, X: np.ndarray) -> np.ndarray:
        low, high = self.levels_
        if X.min() < low or X.max() > high:
            raise DataError(
                f"The patterns have the values {low:g} and {high:g}, "
                f"but this probe runs from {X.min():g} to {X.max():g}."
            )
        return to_states(X, self.levels_, self._energy().low)

    def _relax(self, start: np.ndarray, log: np.ndarray | None = None, **changed: Any) -> tuple[np.ndarray, np.ndarray]:
        """The states in which these end, and for each how and after how many sweeps."""
        using, energy = SimpleNamespace(**vars(self._recalling()) | changed), self._energy()
        return buffers.relax(energy, using, start, log)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return to_values(self._relax(self._states(X))[0], self.levels_, self._energy().low)

    def mean_states(self, X: Any) -> np.ndarray:
        """Each unit's value, averaged over the ends of all the sweeps of a recall from each row."""
        energy = self._energy()
        means = buffers.relax(energy, self._recalling(), self._states(self._admit(X)), None, averaged=True)[0]
        return to_values(means, self.levels_, energy.low).astype(float)

    def energy(self, X: Any) -> np.ndarray:
        """E = −½ Σ w·s·s − Σ b·s for each row."""
        return self._energy()(self._states(self._admit(X)))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the probes that end as their row of y or, without y, stay as they are."""
        right = (self.predict(X) == self._admit(X if y is None else y)).all(axis=1)
        return float(np.average(right, weights=as_weights(sample_weight, len(right))))

    def loss(self, X: Any, y: Any = None) -> float:
        """The share of bits that end wrong."""
        return float((self.predict(X) != self._admit(X if y is None else y)).mean())

    def one_step_error(self, X: Any) -> float:
        """The share of bits that one update of every unit would change."""
        states = self._states(self._admit(X))
        return float((self._relax(states, update="sync", sweeps=1, sequence=None)[0] != states).mean())

    def recall(self, probes: Any) -> list[Recall]:
        """Let each probe settle, and name where it ended."""
        states, ends = self._relax(self._states(self._admit(probes)))
        energy, stored = self._energy(), to_states(self.patterns_, self.levels_, -1)
        signs, values = (to_states(states, np.array([energy.low, 1]), -1), to_values(states, self.levels_, energy.low))
        results = []
        for sign, value, level, (end, sweeps), overlaps in zip(
            signs, values, energy(states), ends, signs @ stored.T / len(energy.b)
        ):
            ranked = np.lexsort((-overlaps, -np.abs(overlaps)))
            nearest, overlap = (int(ranked[0]) + 1, float(overlaps[ranked[0]])) if len(stored) else (None, 0.0)
            mixed = any(
                (np.sign(np.sign(overlaps[ranked[:k]]) @ stored[ranked[:k]]) == sign).all()
                for k in (3, 5, 7)
                if k <= len(stored)
            )
            outcome = {1.0: "stored", -1.0: "inverse"}.get(overlap, "mixture" if mixed else "spurious")
            if end != loops.SETTLED and not (abs(overlap) == 1 and self._recalling().temperature):
                outcome = "cycle" if end == loops.CYCLE else "unsettled"
            pattern = nearest if outcome in ("stored", "inverse") else None
            results.append(Recall(value, outcome, pattern, nearest, overlap, float(level), int(sweeps)))
        return results

    def recall_steps(self, probe: Any) -> Iterator[Step]:
        """A record of each visit to a unit, counted from 0; under sync, of each update of them all."""
        state = self._states(self._admit([np.ravel(probe)]))[0].copy()
        using, energy = self._recalling(), self._energy()
        visits = len(using.sequence or state)
        require_memory(24 * visits * using.sweeps, "The record of this recall", "Use fewer sweeps.")
        log = np.empty((visits * using.sweeps, 3))
        sweeps, level = self._relax(state[None], log)[1][0, 1], float(energy(state[None])[0])
        width = visits if using.update == "sync" else 1
        for index, lines in enumerate(log[: sweeps * visits].reshape(-1, width, 3)):
            units, flipped = lines[:, 0].astype(int), lines[:, 2] != state[lines[:, 0].astype(int)]
            for unit, value in zip(units[flipped], lines[flipped, 2]):
                shift, w = value - state[unit], energy.w
                level -= shift * ((w[unit] + w[:, unit]) @ state / 2 + energy.b[unit] + shift * w[unit, unit] / 2)
                state[unit] = value
            one = 0 if using.update == "async" else slice(None)
            yield Step(
                step=index + 1,
                sweep=index * width // visits + 1,
                unit=units[one],
                field=lines[one, 1],
                flipped=flipped[one],
                state=to_values(state, self.levels_, energy.low),
                energy=float(level),
            )

    def fixed_points(self) -> np.ndarray:
        """Every state that no unit would leave, for a net of up to 20 units."""
        energy = self._energy()
        states = all_states(len(energy.b), energy.low)
        after = self._relax(states, update="sync", sweeps=1, temperature=0.0, sequence=None)[0]
        return to_values(states[(after == states).all(axis=1)], self.levels_, energy.low)

    def state_table(self) -> StateTable:
        """Every state with its energy and its probability at the net's temperature, or at 1."""
        return self._energy(self._recalling().temperature or 1.0).table()

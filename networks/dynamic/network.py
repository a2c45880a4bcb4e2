"""One recurrent network with real-valued states. The rule gives its weights and the response of its units."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.inputs import as_weights, remembered
from learnrules.networks.core.job import Job
from learnrules.networks.core.levels import need_levels, to_states, to_values
from learnrules.networks.core.network import Network
from learnrules.networks.core.runs import OnePass, Run, Step
from learnrules.networks.core.settings import changed, never, settings
from learnrules.networks.core.starts import need_shape
from learnrules.networks.hopfield.buffers import store
from learnrules.networks.hopfield.hopfield import NO_TARGETS, Recall
from learnrules.rules import DynamicRule, Rule, described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Need, Setting

from . import step
from .step import Circuit

if TYPE_CHECKING:
    from .report import DynamicReport

MOST_UNITS = 5000
STORES = Need("a rule that stores patterns", lambda job: job.rule.stores, fixed=True)
COMMON_NEEDS = {"task": [NO_TARGETS], "validation": [NO_TARGETS], "scale": [never("a network that scales its inputs")]}
COMMON = {
    "max_steps": changed("max_steps", help="the most updates of a probe; left out, until it settles", high=100_000),
    "scale": Setting("none", "probes are not scaled", choices=("none",)),
}


def require_few(units: int, what: str) -> None:
    if units > MOST_UNITS:
        raise DataError(f"This network is limited to {MOST_UNITS:,} {what}, and the data have {units:,}. Use fewer.")


class Dynamic(Network):
    """Every unit has a real-valued state, and all are updated at once. `predict` gives the outputs where they end.

    `patterns_` holds the rows given to `fit`. A rule that stores no patterns takes only their length from them.
    """

    name = "dynamic"
    usual_rule = "bsb"
    kinds = (DynamicRule,)
    supplies = frozenset({"y", "net"})
    recurrent = True
    supervised = False
    settings = settings(
        "weights diagonal",
        main="max_steps",
        needs=COMMON_NEEDS | {"weights": [STORES], "diagonal": [STORES], "epochs": [STORES], "measures": [STORES]},
        biases=changed("biases", help="an external input to each unit, which is added in every step"),
        hold=Setting(0.0, "the share of the probe that stays on as an external input", float, low=0, high=1e6),
        epochs=Setting(1, "1 stores the rows, and 0 only runs the given weights", int, low=0, high=1),
        **COMMON,
    )
    defaults = {
        "diagonal": described("false, or true for given weights", lambda job: bool(job.weights)),
        "epochs": described("1, or 0 for given weights", lambda job: 0 if job.weights else 1),
    }
    textbook = {"rate": 1}

    rule_: DynamicRule
    patterns_: np.ndarray
    levels_: np.ndarray  # the values of stored patterns that stand for −1 and 1; else the range of the rows

    def report(self) -> "DynamicReport":
        from .report import DynamicReport

        return DynamicReport(self)

    # Setting the weights

    def _check(self, job: Job) -> Job:
        if job.teacher:
            raise SettingError(f"{job.title} runs from a probe, and takes no targets. Leave them out.")
        return super()._check(job)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        return [(self.n_features_in_,) * 2], [(self.n_features_in_,)]

    def _create(self, job: Job) -> None:
        n = job.inputs
        require_few(n, "units")
        rule: Any = job.rule.but(**{name: job.own(name) for name in job.rule.settings()})
        w = need_shape("weights", job.weights[0], (n, n), "a row and a column for each unit") if job.weights else None
        self.weights_ = [np.array(rule.links(n) if w is None else w, float)]
        if rule.stores and not job.diagonal:
            np.fill_diagonal(self.weights_[0], 0)
        external = job.biases[0] if job.biases else np.zeros(n)
        self.biases_ = [need_shape("biases", external, (n,), "one for each unit").copy()]
        self.patterns_ = np.empty((0, n))

    def _run(self, job: Job) -> Run:
        old = self.patterns_
        if not self.rule_.stores:
            self.patterns_ = remembered(old, job.X.astype(float))
            self.levels_ = np.array([min(0.0, self.patterns_.min()), max(1.0, self.patterns_.max())])
            return OnePass(self, 0, lambda first, last: None, dict)
        count = job.rows * getattr(job, "epochs", 1)
        self.levels_ = need_levels(job.X, old) if count else np.array([-1.0, 1.0])
        everything = remembered(old, job.X[:count].astype(float))
        signs = to_states(everything[len(old) :], self.levels_, -1)

        def add(first: int, last: int) -> None:
            self.patterns_ = everything[: len(old) + last]
            self._store(signs[first:last])

        return OnePass(self, count, add, lambda row: {"rows": np.array([row]), "x": signs[row]})

    def _store(self, signs: np.ndarray) -> None:
        """Add patterns of ±1 by Hebb's rule, as a discrete Hopfield net does."""
        w = np.array(self.weights_[0], order="F")
        hebb = Rule.build(f"hebb:rate={getattr(self.rule_, 'rate', 1.0)!r}")
        store(hebb, w, signs, signs, 0.0, self._using.diagonal)
        self.weights_ = [np.ascontiguousarray(w)]

    # Running from a probe

    def _circuit(self) -> Circuit:
        w, asked = self.weights_[-1], self._using.max_steps
        return Circuit(self.rule_, w, asked or max(2000, 30 * len(w)), counted=asked is not None)

    def _signed(self, X: np.ndarray) -> np.ndarray:
        """Probes in the units' own values."""
        if not self.rule_.stores:
            return X
        low, high = self.levels_
        if X.min() < low or X.max() > high:
            found = f"from {X.min():g} to {X.max():g}"
            raise DataError(f"A probe's values must lie from {low:g} to {high:g}, but these run {found}.")
        return to_states(X, self.levels_, -1)

    def _begin(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The starting state and the external input for each probe."""
        probes = self._signed(X)
        return self.rule_.state_for(probes), self.biases_[0] + self._using.hold * probes

    def as_pattern(self, outputs: np.ndarray) -> np.ndarray:
        """What the units' outputs stand for, in the values of the data."""
        return to_values(outputs, self.levels_, -1) if self.rule_.stores else outputs

    def _settle(self, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each probe: the last outputs, their energy, how the run ended, and the steps that changed something."""
        circuit = self._circuit()
        start, external = self._begin(X)
        states, endings, steps = start.copy(), np.zeros(len(X), int), np.zeros(len(X), int)
        for move in step.moves(circuit, start, external):
            steps[move.probes] += (move.state != states[move.probes]).any(axis=1)
            states[move.probes] = move.state
            endings[move.probes] = move.ending
        return self.rule_.output(states), step.energy(circuit, states, external), endings, steps

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self.as_pattern(self._settle(X)[0])

    def energy(self, X: Any) -> np.ndarray:
        """The energy with which each probe starts. The rule's `energy` gives its formula."""
        start, external = self._begin(self._admit(X))
        return step.energy(self._circuit(), start, external)

    def recall_start(self, probe: Any) -> Step:
        """The units before the first step: their outputs as `state`, their own states as `u`, and their `external`."""
        start, external = self._begin(self._admit([np.ravel(probe)]))
        return Step(state=self.rule_.output(start[0]), u=start[0], external=external[0])

    def recall_steps(self, probe: Any) -> Iterator[Step]:
        """A record of each update. `state` holds the outputs. A last step that changes nothing is left out."""
        start, external = self._begin(self._admit([np.ravel(probe)]))
        circuit, before = self._circuit(), start
        for number, move in enumerate(step.moves(circuit, start, external), 1):
            if number > 1 and np.array_equal(move.state, before):
                return
            record = Step(step=number, sweep=number, unit=np.arange(start.shape[1]), net=move.net[0])
            if self.rule_.flows:
                record.update(share=float(move.share[0]), u=move.state[0])
            record.update(state=self.rule_.output(move.state[0]), flipped=move.state[0] != before[0])
            yield Step(record, energy=float(step.energy(circuit, move.state, external)[0]))
            before = move.state

    def recall(self, probes: Any) -> list[Recall]:
        """Let each probe settle, and name where it ended. `sweeps` counts the steps."""
        return [
            Recall(self.as_pattern(y), *self._outcome(y, ending), float(energy), int(steps))
            for y, energy, ending, steps in zip(*self._settle(self._admit(probes)))
        ]

    def _outcome(self, y: np.ndarray, ending: int) -> tuple[str, int | None, int | None, float]:
        """The outcome, the winner or the recalled pattern, the nearest pattern, and the overlap with that."""
        unfinished = {step.RUNNING: "unsettled", step.CYCLE: "cycle"}.get(ending)
        if self.rule_.competes:
            active = np.count_nonzero(y > 0)
            if active == 1:
                return "winner", int(y.argmax()) + 1, None, 0.0
            return "silent" if not active else "tie" if step.is_tied(y) else "unsettled", None, None, 0.0
        silent = np.abs(y).max() < 1e-3 if self.rule_.stores else not y.any()
        if not self.rule_.stores or not len(self.patterns_):
            return unfinished or ("silent" if silent else "fixed-point"), None, None, 0.0
        overlaps = self._signed(self.patterns_) @ np.sign(y) / len(y)
        nearest = int(np.lexsort((-overlaps, -np.abs(overlaps)))[0])
        kind = {1.0: "stored", -1.0: "inverse"}.get(overlaps[nearest], "spurious")
        outcome = unfinished or ("silent" if silent else kind)
        pattern = nearest + 1 if outcome in ("stored", "inverse") else None
        return outcome, pattern, nearest + 1, float(overlaps[nearest])

    def fixed_points(self) -> np.ndarray:
        raise SettingError("Only a net of two-valued units can list its fixed points. Give probes to start from.")

    def _right(self, X: Any, y: Any) -> np.ndarray:
        """For each probe and input, whether it ends as it should."""
        wanted = self._admit(X if y is None else y)
        outputs, _, endings, _ = self._settle(self._admit(X))
        ended = np.array([self._outcome(y, ending)[0] for y, ending in zip(outputs, endings)])[:, None]
        if self.rule_.stores and len(self.patterns_):
            agrees = np.sign(self.as_pattern(outputs) - self.levels_.mean()) == np.sign(wanted - self.levels_.mean())
            return agrees & (ended != "silent") & (ended != "tie")
        if self.rule_.competes:
            return (outputs > 0) == (np.arange(wanted.shape[1]) == wanted.argmax(axis=1)[:, None])
        return ended == "fixed-point"

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The share of the probes that end as their row of y or, without y, as their own row says.

        A memory must end with that row's signs, and not at 0 or in a tie. A competition must leave only the unit
        of its largest value active. Any other network must settle with some unit active.
        """
        right = self._right(X, y).all(axis=1)
        return float(np.average(right, weights=as_weights(sample_weight, np.size(right))))

    def loss(self, X: Any, y: Any = None) -> float:
        """The share of the units that end wrong, as `score` judges them."""
        return float((~self._right(X, y)).mean())

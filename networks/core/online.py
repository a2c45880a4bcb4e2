"""Runs a network that is written in plain NumPy, as `create`, `learn` and `answer`."""

import copy
import numbers
import time
from collections.abc import Hashable
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.engine import choice
from learnrules.rules.errors import DataError, DivergedError, PluginError

from .job import Job
from .runs import Result, Run, Step

if TYPE_CHECKING:
    from .network import Network

BOOKKEEPING = {
    "history_", "result_", "settings_", "network_settings_", "origins_", "rule_", "schema_", "state_", "classes_",
    "feature_names_in_", "validation_rows_", "scaling_", "target_scaling_",
}  # fmt: skip
STEP_WORK = 100 * choice.CALL  # a guess, since the step is the user's own


def learned(net: "Network") -> dict[str, Any]:
    """The weights, the biases and any state of the network's own."""
    return {name: part for name, part in vars(net).items() if name.endswith("_") and name not in BOOKKEEPING}


def fingerprint(value: Any) -> Hashable:
    """Something that is equal for two values exactly when their numbers and text are."""
    if isinstance(value, np.ndarray):
        return value.shape, value.tobytes()
    if isinstance(value, dict):
        return fingerprint(list(value.items()))
    if isinstance(value, list | tuple):
        return tuple(map(fingerprint, value))
    return value if isinstance(value, numbers.Number | np.generic | str) else None


def is_empty(net: "Network") -> bool:
    """Whether a network that grows its units is still waiting for the first."""
    return not net.result_.updates and not len(net.weights_[0])


class OnlineRun(Run):
    """Gives the rows to `learn` one at a time, and keeps the history and the result."""

    def __init__(self, network: "Network", job: Job) -> None:
        super().__init__(network)
        self.job = job
        self.steps_per_epoch = job.rows
        self.targets = _targets(network, job)
        self.before = network.result_
        self.earlier_votes = network.state_.get("votes")
        self.last_step = job.rows * (min(job.epochs, 1) if job.piece else job.epochs)
        self.ending = "epochs"
        if job.max_steps and not job.piece and job.max_steps <= self.last_step:
            self.last_step = job.max_steps
            self.ending = "max_steps"
        self.stop = "running" if self.last_step else "epochs"
        self.order = np.arange(job.rows)
        self.updates = 0
        self.epoch_updates = 0
        self.epoch_losses: list[float] = []
        self.history = {name: values.tolist() for name, values in network.history_.items()}
        self.failure: DivergedError | None = None
        vars(network).update(copy.deepcopy(learned(network)))  # so that an error leaves the earlier state as it was
        network._require_fitted()
        self._publish()

    def planned_work(self) -> float:
        return self.last_step * STEP_WORK

    def advance(self, steps: int) -> None:
        watched = time.monotonic()
        try:
            for _ in range(steps):
                if self.stop != "running":
                    break
                self._learn()
                choice.charge(OnlineRun, STEP_WORK)
                if self.stop != "running" or time.monotonic() > watched + 0.05:
                    watched = time.monotonic()
                    self.network.history_ = self._history()
                    self.watch(self)
        finally:
            self._publish()
        if self.failure:
            raise self.failure

    def step(self) -> Step | None:
        if self.failure:
            raise self.failure
        if self.done:
            return None
        entries = copy.deepcopy(self._learn())
        self._publish()
        return self._record(**entries)

    def _learn(self) -> dict[str, Any]:
        """Take one step, and return the entries of its record."""
        net, job = self.network, self.job
        epoch, place = divmod(self.steps, job.rows)
        if place == 0:
            self._begin_epoch(self.before.epochs + epoch)
        row = self.order[place]
        target = None if self.targets is None else self.targets[row].copy()
        old = fingerprint(learned(net))
        with np.errstate(all="ignore"):
            entries = net.learn(job.X[row].copy(), target) or {}
        if not isinstance(entries, dict) or entries.keys() & {"step", "weights", "biases"}:
            raise PluginError(f"{type(net).__name__}.learn must return a dict, without step, weights or biases.")
        updated = fingerprint(learned(net)) != old
        self.steps += 1
        self.updates += updated
        self.epoch_updates += updated
        if "loss" in entries:
            self.epoch_losses.append(float(entries["loss"]))
        number = self.before.epochs + epoch + 1
        if not all(np.isfinite(part).all() for part in [*net.weights_, *net.biases_]):
            self.stop = "diverged"
            cause = "a weight is no longer finite. The usual cure is a lower --rate."
            self.failure = DivergedError(f"Diverged in epoch {number}: {cause}")
        elif place + 1 == job.rows or self.steps == self.last_step:
            self._end_epoch(number, whole=place + 1 == job.rows)
        seen = {"epoch": number, "rows": np.array([row]), "x": job.X[row]}
        if target is not None:
            seen["d"] = job.y[row]
        return seen | entries | {"updated": updated}

    def _begin_epoch(self, epoch: int) -> None:
        job = self.job
        self.epoch_updates = 0
        self.epoch_losses = []
        random = np.random.default_rng([job.random_state, 4, 0 if job.order == "shuffle-once" else epoch])
        if job.order == "random":
            self.order = random.integers(job.rows, size=job.rows)
        elif job.order != "given":
            self.order = random.permutation(job.rows)

    def _end_epoch(self, number: int, whole: bool) -> None:
        with np.errstate(over="ignore"):
            length = np.linalg.norm(np.concatenate([w.ravel() for w in self.network.weights_]))
        line: dict[str, Any] = {"epoch": number, "updates": self.epoch_updates, "length": float(length)}
        if self.epoch_losses or "loss" in self.history:
            line["loss"] = np.mean(self.epoch_losses or np.nan)
        if self.monitor:
            self._publish()
            line |= self.monitor.line()
        earlier = len(self.history.get("epoch", ()))
        for name in self.history | line:
            self.history.setdefault(name, [np.nan] * earlier).append(line.get(name, np.nan))
        if self.monitor and self.monitor.reached(line):
            self.stop = "level"
        elif whole and self.job.stop == "converged" and not self.job.piece and not self.epoch_updates:
            self.stop = "converged"
        elif self.steps == self.last_step:
            self.stop = self.ending

    def _history(self) -> dict[str, np.ndarray]:
        return {name: np.array(values) for name, values in self.history.items()}

    def _publish(self) -> None:
        net = self.network
        epochs = -(-self.steps // self.job.rows)
        self.done = self.stop not in ("running", "diverged")
        net.result_ = Result(self.stop, self.before.epochs + epochs, self.before.updates + self.updates)
        net.history_ = self._history()
        if net.clusters and self.targets is not None and not is_empty(net) and not self.failure:
            net.state_["votes"] = cluster_votes(net, self.job, self.earlier_votes)


def cluster_votes(net: "Network", job: Job, earlier: np.ndarray | None) -> np.ndarray:
    """For each cluster, the sum of its rows' targets and then their count. A class is a column of 0 and 1."""
    clusters = _answers(net, job.X, whole_numbers=True)
    columns = net._indices(job.y)[:, None] == np.arange(job.classes) if job.classes else net._numbers(job.y)
    columns = np.column_stack([columns, np.ones(job.rows)])
    earlier = columns[:0] if earlier is None else earlier
    votes = np.zeros((max(clusters.max() + 1, len(earlier)), columns.shape[1]))
    votes[: len(earlier)] = earlier
    np.add.at(votes, clusters, columns)
    return votes


def _targets(net: "Network", job: Job) -> np.ndarray | None:
    if not job.teacher:
        return None
    return net._indices(job.y) if job.classes else net._numbers(job.y)


def _answers(net: "Network", X: np.ndarray, whole_numbers: bool) -> np.ndarray:
    if is_empty(net):
        raise DataError(f"This {net.name} network has no units yet. Train it for at least one step.")
    answers = np.asarray(net.answer(X))
    if answers.shape[:1] != (len(X),):
        raise PluginError(f"{type(net).__name__}.answer must give an answer for each row.")
    if whole_numbers and (answers.ndim > 1 or answers.dtype.kind not in "biu" or answers.min() < 0):
        raise PluginError(f"{type(net).__name__}.answer must number each row's class or cluster, from 0.")
    return answers.astype(int) if whole_numbers else answers


def predictions(net: "Network", X: np.ndarray) -> np.ndarray:
    """What `answer` gives, as labels or in the shape of the targets. A cluster is named after its training rows."""
    classifies = hasattr(net, "classes_")
    answers = _answers(net, X, whole_numbers=classifies or net.clusters)
    if net.target_shape_ is None:
        return answers
    if net.clusters:
        votes = net.state_["votes"]
        overall = votes.sum(axis=0)  # for a cluster without training rows
        votes = np.vstack([np.where(votes[:, -1:] > 0, votes, overall), overall])
        means = (votes[:, :-1] / votes[:, -1:])[np.minimum(answers, len(votes) - 1)]
        answers = means.argmax(axis=1) if classifies else means
    if classifies and answers.max() >= len(net.classes_):
        raise PluginError(f"{type(net).__name__}.answer gave class {answers.max()}, but there are {len(net.classes_)}.")
    return net.classes_[answers] if classifies else net._shaped(answers.reshape(len(X), -1))

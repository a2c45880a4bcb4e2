"""A memory of rows, which answers a query by a vote among the nearest."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core import inputs
from learnrules.networks.core.job import Job
from learnrules.networks.core.network import Network
from learnrules.networks.core.offers import classifies, offered_if
from learnrules.networks.core.runs import OnePass, Run, Step
from learnrules.networks.core.settings import SETTINGS, settings
from learnrules.networks.engine.arithmetic import ROUNDING
from learnrules.rules import DistanceRule
from learnrules.rules.errors import DataError, PluginError, SettingError

from .search import Search
from .voting import Ballot, elect, influences

if TYPE_CHECKING:
    from .report import MemoryReport


class Memory(Network):
    """Its one layer of `weights_` holds the stored rows, and `targets_` their targets."""

    name = "memory"
    usual_rule = "knn"
    kinds = (DistanceRule,)
    supplies = frozenset({"distance"})
    settings = settings("k metric", main="k metric", needs={})
    supervised = True

    def report(self) -> "MemoryReport":
        from .report import MemoryReport

        return MemoryReport(self)

    @property
    def voters(self) -> int:
        """How many of the nearest rows vote."""
        return self._using.k

    def _find_classes(self, job: Job, labels: np.ndarray) -> np.ndarray:
        return inputs.find_classes(labels)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        return [(len(self.targets_), self.n_features_in_)], [(len(self.targets_),)]

    def _create(self, job: Job) -> None:
        if job.k > job.rows and not job.piece:
            raise SettingError(f"k is {job.k}, but there are only {job.rows} sample(s) to vote. Lower k.")
        self.weights_, self.biases_ = [job.X[:0]], [np.zeros(0)]

    def _run(self, job: Job) -> Run:
        old = getattr(self, "targets_", None)
        if old is not None and (old.dtype.kind in "biuf", old.shape[1:]) != (
            job.y.dtype.kind in "biuf",
            job.y.shape[1:],
        ):
            raise DataError("These targets are of another kind than those already stored.")
        self.weights_ = [inputs.remembered(None if old is None else self.weights_[0], job.X)]
        self.targets_, self.biases_ = inputs.remembered(old, job.y), [np.zeros(len(self.weights_[0]))]
        if job.classes and old is not None:
            self.classes_ = inputs.find_classes(np.concatenate([self.classes_, job.y]))

        def describe(row: int) -> dict[str, Any]:  # all rows are stored at once, so a step shows how one is answered
            return {"rows": np.array([row]), "d": job.y[row], **self._explain(job.X[row : row + 1])}

        return OnePass(self, job.rows, lambda first, last: None, describe)

    def _ballots(self, Q: np.ndarray, k: int, without_self: bool = False) -> Iterator[Ballot]:
        """Search for one more than k, and wider for the queries whose last row found is tied with the k-th."""
        X, metric, group = self.weights_[0], self._using.metric, None
        if k + without_self > len(X):
            raise SettingError(f"k is {k}, but there are only {len(X) - without_self} sample(s) to vote. Lower k.")
        search, pending, count = Search(X, metric, len(Q)), np.arange(len(Q)), k + 1 + without_self
        while len(pending):
            if group is None and count > 16 * (k + 2) and len(Q) > 1:  # the ties are crowds, so merge equal examples
                targets = np.unique(self.targets_, axis=0 if self.targets_.ndim > 1 else None, return_inverse=True)[1]
                _, rows, group, copies = np.unique(np.column_stack([X, targets]), True, True, True, axis=0)
                search, count = Search(X[rows], metric, len(pending)), k + 1 + without_self
            count, again = min(count, len(search.X)), []
            for queries in np.array_split(pending, min(len(pending), 1 + len(pending) * count // 2**21)):
                part = Q if len(queries) == len(Q) else Q[queries]
                distances, found = search.nearest(part, count)
                voters: Any = True if group is None else copies[found]
                if without_self:
                    voters = voters - (found == (queries if group is None else group[queries])[:, None]).astype(int)
                edge = distances[:, min(k, count) - 1]
                if voters is not True:
                    edge = distances[np.arange(len(part)), (np.cumsum(voters, axis=1) < k).sum(axis=1)]
                if not np.isfinite(edge).all():
                    raise DataError("The inputs are so large that their distances overflow. Use scale=minmax.")
                size = 1.0 if metric in ("cosine", "hamming") else np.sqrt(np.einsum("ij,ij->i", part, part))
                slack = ROUNDING * edge + 4 * np.finfo(float).eps * size
                within = distances <= (edge + slack)[:, None]
                votes = self._votes(distances, within * voters)
                ballot = Ballot(queries, distances, found if group is None else rows[found], votes, slack)
                open_ = within[:, -1] & (count < len(search.X))
                again.append(queries[open_])
                yield Ballot(*(values[~open_] for values in ballot)) if open_.any() else ballot
            pending, count = np.concatenate(again), 4 * count

    def _votes(self, distances: np.ndarray, voters: np.ndarray) -> np.ndarray:
        """Where some votes are infinite, as an exact match's may be, those alone count."""
        votes = np.where(voters, influences(self.rule_, distances.copy()), 0.0)
        if not 0 <= votes.min() <= votes.max() < np.inf:
            if not (votes >= 0).all():
                raise PluginError(f"The influence of {self.rule_.name} must be a number that is not negative.")
            votes = np.where(np.isinf(votes).any(axis=1, keepdims=True), np.isinf(votes), votes)
        votes[np.einsum("ij->i", votes) == 0] = 1
        return np.multiply(votes, voters, out=votes)

    def _decide(self, ballot: Ballot, labels: np.ndarray | None) -> np.ndarray:
        if labels is None:
            values = self._numbers(self.targets_)[ballot.indices]
            return np.einsum("qn,qnk->qk", ballot.votes, values) / ballot.votes.sum(axis=1, keepdims=True)
        return elect(ballot, self.weights_[0], labels, len(self.classes_))

    def _answers(self, X: np.ndarray, k: int, without_self: bool = False) -> np.ndarray:
        labels = self._indices(self.targets_) if hasattr(self, "classes_") else None
        answers = np.empty((len(X), self.targets_[0].size)) if labels is None else np.empty(len(X), int)
        for ballot in self._ballots(X, k, without_self):
            answers[ballot.queries] = self._decide(ballot, labels)
        return self._shaped(answers) if labels is None else self.classes_[answers]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        if len(X) > 2000 and len(inputs.distinct_rows(X, np.arange(0, len(X), len(X) // 500), 450)) < 450:
            distinct, back = np.unique(X, return_inverse=True, axis=0)  # equal queries are answered once
            return self._answers(distinct, self.voters)[back.ravel()]
        return self._answers(X, self.voters)

    @offered_if(classifies, "a classifier")
    def predict_proba(self, X: Any) -> np.ndarray:
        """Each class's share of the vote."""
        X = self._admit(X)
        shares, labels = np.zeros((len(X), len(self.classes_))), self._indices(self.targets_)
        for ballot in self._ballots(X, self.voters):
            np.add.at(shares, (ballot.queries[:, None], labels[ballot.indices]), ballot.votes)
        return shares / shares.sum(axis=1, keepdims=True)

    def class_scores(self, X: Any) -> np.ndarray:
        """Each class's share of the vote. The class that wins a tie leads by a rounding error."""
        shares = self.predict_proba(X)
        tied = np.flatnonzero((shares >= shares.max(axis=1, keepdims=True) * (1 - 1e-9)).sum(axis=1) > 1)
        if len(tied):
            winners = self._indices(self._predict(self._admit(X)[tied]))
            shares[tied, winners] = shares[tied].max(axis=1) + 1e-12
        return shares

    def kneighbors(self, X: Any, k: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The distances and the indices of each row's k nearest stored rows."""
        X, stored = self._admit(X), self.weights_[0]
        return Search(stored, self._using.metric, len(X)).nearest(X, min(k or self.voters, len(stored)))

    def leave_one_out(self, k: int | None = None) -> float:
        """The error rate, or the mean squared error, when each stored row is answered by all the others."""
        self._require_fitted()
        k = self.voters if k is None else SETTINGS["k"].read("k", k)
        answers = self._answers(self.weights_[0], k, without_self=True)
        return float(np.mean(answers != self.targets_ if hasattr(self, "classes_") else (answers - self.targets_) ** 2))

    def explain(self, row: Any) -> Step:
        """The working for one query: its distance from every stored row, the voters, their votes, the answer."""
        return self._explain(self._admit([row]))

    def _explain(self, query: np.ndarray) -> Step:
        stored = self.weights_[0]
        found, order = Search(stored, self._using.metric, 1).nearest(query, min(len(stored), 1000))
        distances = np.full(len(stored), np.inf)
        distances[order[0]] = found[0]
        ballot = next(ballot for ballot in self._ballots(query, self.voters) if len(ballot.queries))
        voting, answer = ballot.votes[0] > 0, self._answers(query, self.voters)[0]
        voters = ballot.indices[0, voting]
        return Step(
            x=query[0],
            distances=distances,
            neighbours=voters,
            votes=ballot.votes[0, voting],
            targets=self.targets_[voters],
            y=answer,
        )


class _Name(str):
    """scikit-learn's `make_pipeline` names a step after its class in lower case, and "memory" is reserved there."""

    def lower(self) -> str:
        return "memorynetwork"


Memory.__name__ = _Name("Memory")

"""A layer of prototypes that compete for each row, perhaps on a lattice."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core import inputs
from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.scaling import unit_rows
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import SETTINGS, STEPWISE, changed, settings
from learnrules.networks.core.starts import first_weights, need_shape, sample_rows
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.arithmetic import STARTING, keys_for
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import SynapticRule, described, enough
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.formula import analyse
from learnrules.rules.settings import Need

from . import buffers
from .buffers import measure
from .lattice import places_of, principal_start

if TYPE_CHECKING:
    from .report import CompetitiveReport


def _units(job: Job) -> tuple[int, ...]:
    """up to 16, on distinct rows"""
    return (job.distinct(16),)


def _radius(job: Job) -> float:
    """a third of the lattice's length, or 1 in a single epoch"""
    return max(job.units) / (6 if job.topology in ("ring", "torus") else 3) if job.epochs > 1 else 1.0


def _given_labels(job: Job) -> np.ndarray:
    """The units' labels, as numbers or as text like the targets."""
    kind = np.asarray(job.all.y).dtype
    try:
        labels = np.array(job.labels).astype(float if kind.kind in "biuf" else str)
    except ValueError:
        raise SettingError("The units' labels are text, but the targets are numbers.") from None
    return labels if kind.kind == "U" else labels.astype(kind)


EPOCHS = enough(20, 1_000, most=1_000_000)
MAP = Need(
    "a rule such as som, and here only the winner learns",
    lambda job: type(job.rule).outcome is not SynapticRule.outcome,
    fixed=True,
)
NEIGHBOURS = Need(
    "a rule such as som or neural-gas, and here only the winner learns",
    lambda job: MAP.met(job) or hasattr(job.rule, "rank_outcome"),
    fixed=True,
)
EPOCHS_TO_SHRINK = Need("more than one epoch", lambda job: job.piece or job.epochs != 1)


def _radius_changes(job: Job) -> bool:
    return bool(job.radius_factor) or job.radius != job.final_radius


class Competitive(Transformer, Stepwise):
    """Without targets it answers with the winning unit. With them, each unit is named after the rows it wins.

    `transform` gives each row's distance from each unit, or under metric=dot their dot product.
    `inverse_transform` gives the prototype of the unit that wins with those values.
    """

    name = "competitive"
    usual_rule = "competitive"
    clusters = True
    kinds = (SynapticRule,)
    supplies = frozenset({"w", "x", "y", "d", "net", "rank", "x_average", "carried"})
    settings = settings(
        f"{STEPWISE} bounds units normalize conscience labels topology "
        "radius final_radius radius_schedule radius_factor",
        main="epochs units metric order topology radius random_state",
        needs={
            "task": [Need("a rule that can also regress", lambda job: not job.network.labelled, fixed=True)],
            "topology": [MAP],
            "radius": [NEIGHBOURS],
            "final_radius": [NEIGHBOURS, EPOCHS_TO_SHRINK, Need("no radius_factor", lambda job: not job.radius_factor)],
            "radius_schedule": [NEIGHBOURS, EPOCHS_TO_SHRINK, Need("a radius that changes", _radius_changes)],
            "radius_factor": [NEIGHBOURS, EPOCHS_TO_SHRINK, Need("a radius above 0", lambda job: job.radius)],
            "labels": [Need("a rule that learns from labels, such as lvq", lambda job: job.network.labelled, True)],
        },
        metric=changed("metric", choices=("euclidean", "dot", "manhattan", "cosine")),
        order=changed("order", choices=SETTINGS["order"].choices[:-1]),
        init=changed("init", choices=(*SETTINGS["init"].choices, "pca")),
    )
    defaults = Stepwise.defaults | {
        "task": described(
            "as the targets suggest",
            lambda job: "classify" if analyse(job.rule).supervised else Stepwise.defaults["task"](job),
        ),
        "init": "samples",
        "units": _units,
        "epochs": described(
            EPOCHS.__doc__ or "", lambda job: Stepwise.defaults["epochs"](job) if job.max_steps else EPOCHS(job)
        ),
        "topology": described(
            "grid, or line for one row of units", lambda job: "line" if len(job.units) == 1 else None
        ),
        "radius": _radius,
        "radius_schedule": buffers.usual_radius_schedule,
        "final_radius": described("0.4, or the radius if that is less", lambda job: min(job.radius, 0.4)),
    }
    textbook = {"rate": 0.5, "units": 2, "epochs": 2}

    def report(self) -> "CompetitiveReport":
        from .report import CompetitiveReport

        return CompetitiveReport(self)

    @property
    def labelled(self) -> bool:
        """Whether each unit has a class from the start, which the rule compares with the row's."""
        return analyse(self.resolved()[0]).supervised

    def _implied(self, job: Job, name: str) -> Any:
        """Given weights or labels set the units."""
        given = job.weights[0] if name == "units" and job.weights else job.labels if name == "units" else None
        return None if given is None else len(given)

    def _has_separate_outputs(self) -> bool:
        return not self.labelled

    def _find_classes(self, job: Job, labels: np.ndarray) -> np.ndarray:
        """The units may have labels that no row has."""
        return inputs.find_classes(np.append(labels, _given_labels(job)) if job.labels else labels)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        count = math.prod(self._using.units)
        if len(getattr(self, "unit_labels_", range(count))) != count:
            raise DataError(f"The network's arrays do not fit together: unit_labels_ needs {count} labels.")
        return [(count, self.n_features_in_)], [(count,)]

    def _create(self, job: Job) -> None:
        if self.labelled and not job.classes:
            raise DataError(f"{job.title} learns from class labels, so it cannot regress. Try rbf or knn.")
        if job.radius_factor and job.radius_schedule == "linear":
            raise SettingError("radius_factor makes the radius fall exponentially. Leave out radius_schedule.")
        count = math.prod(job.units)
        require_memory(32 * count * job.inputs, f"{count:,} units", "Use fewer.")
        if job.topology in ("line", "ring") and job.units[-1] != count:
            raise SettingError(f"A {job.topology} has one row of units. Give their number, such as units={count}.")
        if job.labels and len(job.labels) != count:
            raise SettingError(f"labels must give a class to each of the {count} units.")
        if job.labels:
            self.unit_labels_ = _given_labels(job)
        if self.labelled and not (job.weights or job.labels) and count < job.classes:
            raise SettingError(f"Each of the {job.classes} classes needs a unit of its own. Raise units.")
        if job.weights:
            w = need_shape("weights", job.weights[0], (count, job.inputs), "a row for each unit")
        elif job.init == "samples":
            w = job.X[self._starting_rows(job, count)]
        elif job.init == "pca":
            w = principal_start(job, places_of(job.units, job.topology))
        else:
            w = first_weights(job, count, job.inputs, keys_for(job.random_state, STARTING))[..., 0]
        if self.labelled and not hasattr(self, "unit_labels_"):
            self.unit_labels_ = np.resize(self.classes_, count)
        self.weights_ = [(unit_rows(w) if job.normalize else w).astype(job.X.dtype)]
        self.biases_ = [np.zeros(count, job.X.dtype)]

    def _starting_rows(self, job: Job, count: int) -> np.ndarray:
        """A unit with a label starts on a row of its own class."""
        rows = sample_rows(job, count, self._indices(job.y) if self.labelled else None)
        if self.labelled and not job.labels:
            self.unit_labels_ = job.y[rows]
        for label in np.intersect1d(self.unit_labels_, job.y) if job.labels else ():
            mine = np.flatnonzero(self.unit_labels_ == label)
            own = np.random.default_rng(job.random_state).permutation(np.flatnonzero(job.y == label))
            rows[mine] = np.resize(own, len(mine))
        return rows

    def lattice(self) -> np.ndarray:
        """Each unit's position (down, across) on the map. Neighbours are 1 apart."""
        return places_of(self._using.units, self._using.topology)

    def closes_after(self) -> tuple[float, float]:
        """The lines and the columns after which a torus or a ring closes. Infinity stands for an open side."""
        lines, columns = (1, *self._using.units)[-2:]
        topology = self._using.topology
        return lines if topology == "torus" else math.inf, columns if topology in ("torus", "ring") else math.inf

    def neighbours(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """Whether these units touch on the lattice; on a grid, also at a corner."""
        gaps = np.abs(self.lattice()[first] - self.lattice()[second])
        apart = np.linalg.norm(np.minimum(gaps, self.closes_after() - gaps), axis=-1)
        return (apart > 0) & (apart < 1.5)

    def _engine(self, job: Job) -> Engine:
        return buffers.engine(self, job)

    def _settle(self, run: EpochRun) -> None:
        """Name each unit after the rows that it wins, or if it wins none after the row nearest to it."""
        self._require_fitted()
        job, w = run.job, self.weights_[0]
        if not job.teacher or self.labelled:
            return
        winners = measure(job.X, w, job.metric)[0]
        votes = self._indices(job.y)[:, None] == np.arange(job.classes) if job.classes else self._numbers(job.y)
        earlier = vars(run).setdefault("earlier", self.state_.get("votes", 0))
        self.state_["votes"] = totals = earlier + np.column_stack(
            [np.bincount(winners, column, len(w)) for column in (*votes.T, None)]
        )
        means = totals[:, :-1] / np.maximum(totals[:, -1:], 1)
        if len(idle := np.flatnonzero(totals[:, -1] == 0)):
            means[idle] = votes[measure(w[idle], job.X, job.metric)[0]]
        self.unit_labels_ = self.classes_[means.argmax(axis=1)] if job.classes else self._shaped(means)

    def winner(self, X: Any) -> np.ndarray:
        """The winning unit for each row, counted from 0."""
        return measure(self._admit(X), self.weights_[0], self._using.metric)[0]

    def cells(self, X: Any) -> np.ndarray:
        """The row and the column of each row's winner on the map, counted from 0."""
        return np.column_stack(np.divmod(self.winner(X), self._using.units[-1]))

    def _has_way_down(self) -> bool:
        return True

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        winners = codes.argmax(axis=1) if self._using.metric == "dot" else codes.argmin(axis=1)
        return self.unscaled(self.weights_[0][winners])

    def _transform(self, X: Any) -> np.ndarray:
        table = measure(self._admit(X), self.weights_[0], self._using.metric, whole=True)[2]
        return -table if self._using.metric == "dot" else table

    def _predict(self, X: np.ndarray) -> np.ndarray:
        winners = measure(X, self.weights_[0], self._using.metric)[0]
        return self.unit_labels_[winners] if hasattr(self, "unit_labels_") else winners

    def class_scores(self, X: Any) -> np.ndarray:
        table = measure(self._admit(X), self.weights_[0], self._using.metric, whole=True)[2]
        if not hasattr(self, "classes_"):
            return -table
        farthest = table.max(axis=1) + 1  # for a class that has no unit
        mine = (np.where(self.unit_labels_ == label, table, farthest[:, None]) for label in self.classes_)
        return -np.column_stack([distances.min(axis=1) for distances in mine])

    def quantization_error(self, X: Any) -> float:
        """The mean Euclidean distance from a row to its winner."""
        X, w = self._admit(X), self.weights_[0]
        winners, least, _ = measure(X, w, self._using.metric)
        return float(
            (least if self._using.metric == "euclidean" else np.linalg.norm(X - w[winners], axis=1)).mean(dtype=float)
        )

    def topographic_error(self, X: Any) -> float:
        """The share of rows whose two nearest units are not neighbours on the lattice."""
        table = measure(self._admit(X), self.weights_[0], self._using.metric, whole=True)[2]
        best = np.argsort(table, axis=1, kind="stable")[:, :2]
        return float(1 - self.neighbours(best[:, 0], best[:, -1]).mean()) if table.shape[1] > 1 else 0.0

    def u_matrix(self) -> np.ndarray:
        """Each unit's mean distance from its neighbours, in the shape of the lattice."""
        w, units = self.weights_[0], np.arange(len(self.weights_[0]))
        gaps = [np.linalg.norm(w[self.neighbours(units, np.array(k))] - w[k], axis=1) for k in units]
        return np.reshape([gap.sum() / max(len(gap), 1) for gap in gaps], self._using.units)

    def loss(self, X: Any, y: Any = None) -> float:
        """The error rate of a rule that learns from labels, else the quantisation error."""
        return super().loss(X, y) if self.labelled else self.quantization_error(X)

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        return buffers.describe(self, run.engine.net, run, rows, before)

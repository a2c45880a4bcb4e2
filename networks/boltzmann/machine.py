"""A Boltzmann machine: stochastic binary units, some of them hidden, with symmetric links."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.lanes import Lanes
from learnrules.networks.core.levels import find_levels, low_state
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.settings import BIAS, SETTINGS, STEPWISE, changed, settings
from learnrules.networks.core.starts import need_shape, random_weights
from learnrules.networks.engine.arithmetic import STARTING, keys_for
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import CorrelationRule, described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.settings import Need

from . import buffers, enumeration
from .distribution import Distribution

if TYPE_CHECKING:
    from .report import BoltzmannReport


def _chains(job: Job) -> int:
    """enough for 32 in all; in contrastive sampling 1, or enough for 100 persistent ones in a small machine"""
    wanted = 32 if job.sampling != "contrastive" else 100 if job.persistent and job.inputs <= 100 else 1
    return math.ceil(wanted / job.batch_rows)


def _init(job: Job) -> str:
    """normal above 30 inputs; else uniform, or he under contrastive sampling, whose noise would erase small weights"""
    if job.inputs > 30:
        return "normal"
    return "he" if job.sampling == "contrastive" else "uniform"


def _count_visible(job: Job) -> int:
    """The inputs and the label units. Two classes share one."""
    return job.inputs + (job.classes if job.classes > 2 else int(job.teacher))


ANNEALED = Need("sampling=anneal", lambda job: job.sampling == "anneal", fixed=True)
CONTRASTIVE = Need("sampling=contrastive", lambda job: job.sampling == "contrastive", fixed=True)


class Boltzmann(Distribution):
    """Without targets it learns the distribution of its rows. With them, that of the label given the inputs.

    Units are numbered inputs first, then label units, then hidden units. `weights_` holds the symmetric matrix
    of them all or, under contrastive sampling, a row for each hidden unit; `biases_` then holds the hidden
    units' and the visible units'. `transform` gives the mean state of each hidden unit, with the inputs clamped.
    In a restricted machine, `inverse_transform` gives the mean of each input with the hidden units clamped.
    """

    name = "boltzmann"
    usual_rule = "boltzmann"
    kinds = (CorrelationRule,)
    supplies = frozenset({"w", "clamped", "free"})
    settings = settings(
        f"{STEPWISE} biases batch coding links sampling annealing samples chains k persistent flip",
        main="epochs hidden k order sampling random_state",
        needs={
            "task": [Need("a rule that can also regress", lambda job: job.rule.teacher == "rare", fixed=True)],
            "annealing": [ANNEALED],
            "samples": [ANNEALED],
            "flip": [ANNEALED],
            "sweeps": [ANNEALED, Need("annealing=geometric or linear", lambda job: isinstance(job.annealing, str))],
            "chains": [Need("a sampling that is not exact", lambda job: job.sampling != "exact", fixed=True)],
            "k": [CONTRASTIVE],
            "persistent": [CONTRASTIVE, Need("a run without targets", lambda job: not job.teacher)],
            "links": [Need("sampling=anneal or exact", lambda job: job.sampling != "contrastive", fixed=True)],
            "biases": [BIAS],
        },
        k=changed("k", help="the steps of contrastive divergence"),
        sampling=changed("sampling", help="how the correlations are found; each way has settings of its own"),
        hidden=changed("hidden", default=(4,), help="the number of hidden units", example="a number"),
        bias=changed("bias", choices=("fixed",), help="whether units have a bias; fixed is not trained"),
        init=changed("init", default="normal", choices=("zeros", "uniform", "normal", "xavier", "he")),
        order=changed("order", choices=SETTINGS["order"].choices[:-1]),
        temperature=changed("temperature", default=1.0, low=None, above=0),
        sweeps=changed("sweeps", default=10, help="the sweeps of each annealing, from 4·T down to T"),
    )
    defaults = Distribution.defaults | {
        "task": described("classify with targets", lambda job: "classify" if job.teacher else None),
        "batch": described("all up to 64 rows, else 32", lambda job: "all" if job.rows <= 64 else 32),
        "chains": _chains,
        "links": described(
            "full, or restricted for contrastive sampling",
            lambda job: "restricted" if job.sampling == "contrastive" else None,
        ),
        "init": _init,
        "temperature": described(
            "1, or the last of the given temperatures",
            lambda job: None if isinstance(job.annealing, str) else job.annealing[-1],
        ),
    }
    textbook = {"rate": 0.1, "epochs": 2, "batch": "all"}

    def report(self) -> "BoltzmannReport":
        from .report import BoltzmannReport

        return BoltzmannReport(self)

    def in_two_layers(self) -> bool:
        """Whether `weights_` links a visible to a hidden layer, and is not the symmetric matrix of all the units."""
        return self.network_settings_["sampling"] == "contrastive"

    @property
    def n_parameters_(self) -> int:
        """How many weights and biases there are. A link counts once for both its directions."""
        if self.in_two_layers():
            return super().n_parameters_
        n = len(self.weights_[0])
        return n * (n - 1) // 2 + (n if self.has_biases() else 0)

    def _implied(self, job: Job, name: str) -> Any:
        """Given weights or links set the number of hidden units."""
        if name != "hidden" or (not job.weights and isinstance(job.links, str)):
            return None
        count = len(job.weights[0] if job.weights else job.links)
        return count if job.sampling == "contrastive" else max(0, count - _count_visible(job))

    def _has_separate_outputs(self) -> bool:
        return False

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        classes, hidden = len(getattr(self, "classes_", ())), sum(self._using.hidden)
        visible = self.n_features_in_ + (classes if classes > 2 else min(classes, 1))
        if self._using.sampling == "contrastive":
            return [(hidden, visible)], [(hidden,), (visible,)]
        return [(visible + hidden,) * 2], [(visible + hidden,)]

    def _features_out(self) -> int:
        return sum(self._using.hidden)

    def _create(self, job: Job) -> None:
        if job.teacher and not job.classes:
            raise SettingError("A Boltzmann machine's units are binary, so it can classify but not regress.")
        visible, layered = _count_visible(job), job.sampling == "contrastive"
        hidden, n, real = (sum(job.hidden), visible + sum(job.hidden), job.X.dtype if layered else np.dtype(float))
        if len(job.hidden) > 1 or (layered and not hidden):
            raise SettingError("hidden is one number, and under contrastive sampling at least 1.")
        if job.sampling == "exact":
            enumeration.require_few(n - job.inputs * job.teacher)
        require_memory(80 * n * (hidden if layered else n), f"A machine of {n:,} units", "Use fewer.")
        self.levels_ = self._find_levels(job)
        weights, biases = self._starting(job, keys_for(job.random_state, STARTING))
        self.weights_ = [weights[0][..., 0].astype(real) + 0]
        self.biases_ = [b[..., 0].astype(real) for b in biases]

    def _starting(self, job: Job, keys: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """The starting weights and biases, with a lane for each key on their last axis."""
        visible, hidden, layered = _count_visible(job), sum(job.hidden), job.sampling == "contrastive"
        n = visible + hidden
        shape = (hidden, visible) if layered else (n, n)
        if job.weights:
            meaning = "a row for each hidden unit" if layered else "a row and a column for each unit"
            w = need_shape("weights", job.weights[0], shape, meaning)
            if not layered and (w.diagonal().any() or (w != w.T).any()):
                raise SettingError("A Boltzmann machine's weights must be symmetric, with zeros on the diagonal.")
            w = w[..., None].repeat(len(keys), 2)
        else:
            w = random_weights(job.init, shape[0], shape[1], keys)
            w /= 10 if job.inputs > 30 and "init" not in job.given else 1  # many inputs would saturate the units
            if not layered:
                lower = w * np.tril(self._linked(job, n, visible))[..., None]
                w = lower + lower.swapaxes(0, 1)
        sizes = [hidden, visible] if layered else [n]
        given = job.biases or [np.zeros(size) for size in sizes]
        if len(given) != len(sizes):
            raise SettingError(f"biases needs {len(sizes)} list(s) of numbers.")
        biases = [need_shape("biases", b, (size,), "one for each unit") for b, size in zip(given, sizes)]
        return [w], [b[:, None].repeat(len(keys), 1) for b in biases]

    def _find_levels(self, job: Job) -> np.ndarray:
        """Two-valued inputs are the two states. Others are clamped as they are; without targets, as chances."""
        levels, own = find_levels(job.X), np.array([low_state(job.coding), 1.0])
        if job.X.min() == job.X.max() and job.X.min() in own:
            return own
        if levels is None and not job.teacher:
            if job.X.min() < -1 or job.X.max() > 1:
                raise DataError("Binary units need two-valued rows, or probabilities from 0 to 1. Use --scale minmax.")
            return np.array([-1.0 if job.X.min() < 0 else 0.0, 1.0])
        return own if levels is None else levels

    def _linked(self, job: Job, n: int, visible: int) -> np.ndarray:
        if isinstance(job.links, str):
            hidden = np.arange(n) >= visible
            linked = np.ones((n, n), bool) if job.links == "full" else hidden != hidden[:, None]
        else:
            linked = need_shape("links", job.links, (n, n), "a row and a column for each unit") != 0
        linked = (linked | linked.T) & ~np.eye(n, dtype=bool)
        if job.teacher:
            linked[: job.inputs, : job.inputs] = False  # both ends would be clamped in both phases
        return linked

    def _engine(self, job: Job) -> Engine:
        return buffers.engine(self, job, self._packed())

    def _lanes(self, job: Job) -> Lanes | None:
        if job.sampling != "anneal" or not job.classes or len(self.weights_[0]) > 16:
            return None

        def measure(parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            found = []
            for lane in parameters.T:
                self._show(lane.copy())
                found.append((self.score(*job.raw), self.loss(*job.raw)))
            accuracies, losses = np.transpose(found)
            return accuracies, losses

        return Lanes(lambda parameters: buffers.engine(self, job, parameters), measure)

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        return buffers.describe(self, run, rows, before)

"""Forward-only counterpropagation: a competitive layer, and after it a layer that learns by the outstar rule."""

import functools
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.starts import need_shape
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.adjusting import Synapses, adjusting
from learnrules.networks.engine.arithmetic import plus
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.choice import CALL, CELL
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.networks.engine.epochs import LOSS, UPDATES, Steps, Turn, epoch_loop
from learnrules.networks.engine.jit import Kernel
from learnrules.networks.engine.operations import clear, take
from learnrules.rules.errors import SettingError
from learnrules.rules.hebbian.outstar import Outstar
from learnrules.rules.settings import Setting

from . import buffers
from .network import Competitive
from .step import Arena

if TYPE_CHECKING:
    from .counterpropagation_report import CounterpropagationReport

Array = np.ndarray
UNREAD = tuple(Synapses())[4:]  # the fields after w, x, y and d


class Layers(NamedTuple):
    parameters: Array
    arena: Arena  # the competitive layer
    its_tally: Array
    v: Array  # a row for each output, and a column for each competing unit
    d: Array  # the target, as a table of one row
    ones: Array
    pace: float  # the outstar's rate over that of the competitive layer, so that both follow one schedule

    def recording(self) -> "Layers":
        return self._replace(arena=self.arena.recording())

    def noted(self) -> dict[str, Any]:
        return self.arena.noted()


def two_layers(compete: Callable) -> Callable:
    """Build the function that takes one step, from that of the competitive layer."""
    binding = bind(Outstar())
    make_outstar, adjust = binding.builder(), adjusting(binding, plus)

    def learn(values: tuple, net: Layers, X: Array, D: Array, turn: Turn, tally: Array) -> None:
        clear(net.its_tally)
        compete(values, net.arena, X, D, turn, net.its_tally)
        take(D, turn.order, turn.first, turn.shuffled, net.d)
        for output in range(len(net.v)):
            error = net.d[0, output] - net.v[output, net.arena.winner[0]]
            tally[LOSS, 0] += 0.5 * error * error
        seen = (net.v, net.arena.y, 0.0, net.d[0])  # w, x, y and d: the inputs of this layer are the outcomes
        synapses = Synapses(*(seen + UNREAD))
        changed = adjust(make_outstar(net.pace * turn.rate, ()), synapses, net.ones, net.v)
        if changed or net.its_tally[UPDATES, 0] > 0.0:
            tally[UPDATES, 0] += 1.0

    return learn


@functools.cache
def _trainer(first: Kernel, compete: Callable) -> Kernel:
    return Kernel(epoch_loop(Steps(two_layers(compete))), first.layout)


class Counterpropagation(Competitive):
    """`weights_[0]` holds the prototypes. Column k of `weights_[1]` is unit k's answer, or its share of each class."""

    name = "counterpropagation"
    usual_rule = "counterpropagation"
    supplies = Competitive.supplies - {"d"}
    settings = Competitive.settings | {
        "outstar_rate": Setting(0.1, "the rate a of the second layer", float, above=0, high=1, main=True)
    }

    def report(self) -> "CounterpropagationReport":
        from .counterpropagation_report import CounterpropagationReport

        return CounterpropagationReport(self)

    @property
    def supervised(self) -> bool:
        return True

    @property
    def unit_labels_(self) -> np.ndarray:  # type: ignore[override]
        """What each unit answers."""
        v = self.weights_[1]
        return self.classes_[v.argmax(axis=0)] if hasattr(self, "classes_") else self._shaped(v.T)

    def loss(self, X: Any, y: Any = None) -> float:
        """The error rate, or half the squared error."""
        return Stepwise.loss(self, X, y)

    def _targets(self, job: Job) -> np.ndarray:
        """A row for each row. A class is a row of zeros with a single 1."""
        if not job.teacher:  # given weights are only run
            return np.zeros((job.rows, len(job.weights[-1])), job.X.dtype)
        table = self._indices(job.y)[:, None] == np.arange(job.classes) if job.classes else self._numbers(job.y)
        return np.ascontiguousarray(table, job.X.dtype)

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        count = math.prod(self._using.units)
        outputs = len(self.weights_[-1]) if self.target_shape_ is None else math.prod(self.target_shape_)
        outputs = len(self.classes_) if hasattr(self, "classes_") else outputs
        return [(count, self.n_features_in_), (outputs, count)], [(count,), (outputs,)]

    def _create(self, job: Job) -> None:
        """A unit that starts on a row starts with that row's target."""
        super()._create(job)
        if job.weights and len(job.weights) not in ((1, 2) if job.teacher else (2,)):
            raise SettingError("weights needs two tables: the prototypes, and then a row for each output.")
        targets, count = self._targets(job), len(self.weights_[0])
        shape = (targets.shape[1], count)
        require_memory(32 * math.prod(shape), f"{count:,} units with {shape[0]:,} outputs", "Use fewer.")
        if job.weights:
            given = job.weights[1] if len(job.weights) == 2 else np.zeros(shape)
            v = need_shape("Layer 2 of weights", given, shape, "a row for each output, and a column for each unit")
        elif job.init == "samples":
            v = targets[self._starting_rows(job, count)].T
        else:
            v = np.broadcast_to(targets.mean(axis=0)[:, None], shape)
        self.weights_.append(v.astype(job.X.dtype, order="C"))
        self.biases_.append(np.zeros(len(v), job.X.dtype))

    def _engine(self, job: Job) -> Engine:
        self._require_fitted()
        first, real = buffers.engine(self, job), job.X.dtype.type
        arena, (outputs, count) = first.net, self.weights_[1].shape
        net = Layers(
            parameters=arena.parameters,
            arena=arena,
            its_tally=np.zeros((4, 1)),
            v=arena.parameters[arena.w.size :][: outputs * count].reshape(outputs, count),
            d=np.zeros((1, outputs), real),
            ones=np.ones(outputs, real),
            pace=real(job.outstar_rate / getattr(job, "rate", 1.0)),
        )
        work = first.work + CALL * (20 + 2 * outputs) + CELL * 8 * net.v.size
        kernel = _trainer(first.kernel, buffers.competition(self, job))
        return first._replace(kernel=kernel, net=net, targets=self._targets(job), work=work)

    def _settle(self, run: EpochRun) -> None:
        """The units' answers are weights, so there is nothing to derive."""

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        net = run.engine.net
        entries = buffers.describe(self, net.arena, run, rows, before)
        old = before[net.arena.w.size :][: net.v.size].reshape(net.v.shape)
        entries["old_weights"].append(old)
        entries["change"].append(net.v - old)
        return entries | {"target": net.d[0].copy(), "pace": float(net.pace)}

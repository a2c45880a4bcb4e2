"""Elman's simple recurrent network."""

from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.outputs import CODING, CODING_NEEDS
from learnrules.networks.core.settings import changed, never, settings
from learnrules.networks.core.stepwise import Stepwise, carried, split
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.choice import CALL, CELL
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import Rule, described, enough
from learnrules.rules.formula import analyse

from .forward import hidden_layer
from .sequential import TASK, Sequential
from .through_time import Buffers, Pulls, kernel

if TYPE_CHECKING:
    from .report import ElmanReport

EPOCHS = enough(3, 2_000)


class SimpleRecurrent(Sequential, Stepwise):
    """Tanh units that also hear their own last state, under linear outputs. Each epoch starts from a state of zeros."""

    name = "simple-recurrent"
    usual_rule = "elman"
    supplies = frozenset({"x", "delta"})
    settings = settings(
        "schedule factor epochs max_steps patience optimizer momentum reduce",
        main="hidden batch epochs optimizer random_state",
        needs=CODING_NEEDS | {"order": [never("rows that are not a sequence in time")]},
        hidden=changed("hidden", help="the number of recurrent units", example="a number"),
        batch=changed("batch", default=10, help="the successive rows in one step, through which the error goes back"),
        order=changed("order", default="given", choices=("given",)),
        stop=changed("stop", choices=("none", "validation"), example="a level of any measure (sse:0.04)"),
        weights=changed("weights", help="the starting weights U, W and V", example='three tables ("1 | 0.5 | -1")'),
        biases=changed("biases", help="the starting biases b and c", example='numbers for each ("0.5 | -1")'),
        coding=CODING,
        task=TASK,
    )
    defaults = (Stepwise.defaults | Sequential.defaults) | {
        "order": "given",
        "epochs": described(
            EPOCHS.__doc__ or "", lambda job: Stepwise.defaults["epochs"](job) if job.max_steps else EPOCHS(job)
        ),
        "momentum": described("0, or 0.9 for Adam", lambda job: 0.9 if job.optimizer == "adam" else None),
    }
    textbook = {"hidden": 2, "epochs": 1, "batch": 4, "reduce": "sum"}

    @classmethod
    def misfit(cls, rule: Rule) -> str | None:
        if why := super().misfit(rule):
            return why
        return None if analyse(rule).proportional else "Its Δw must be plain arithmetic, and proportional to x."

    def report(self) -> "ElmanReport":
        from .report import ElmanReport

        return ElmanReport(self)

    def _draw(self, job: Job, hidden: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Each weight is drawn within ± 1/√(the senders in its table)."""
        random = np.random.default_rng([job.random_state, 5])
        shapes = [(hidden, job.inputs), (hidden, hidden), (self._output_units(), hidden)]
        weights = [random.uniform(-1, 1, shape) / np.sqrt(shape[1]) for shape in shapes]
        return weights, [random.uniform(-0.5, 0.5, hidden), np.zeros(self._output_units())]

    def _parts(self, flat: np.ndarray) -> list[np.ndarray]:
        """Views in the shapes of U, W, V, b and c."""
        return split(flat, [part.shape for part in [*self.weights_, *self.biases_]])

    def _engine(self, job: Job) -> Engine:
        parameters = self._packed().astype(float, copy=False)
        u, w, v, b, c = self._parts(parameters)
        rows, hidden, outputs = job.batch_rows, len(b), len(c)
        require_memory(48 * rows * hidden, f"A batch of {rows:,} rows", "Lower --batch.")
        if job.epochs:
            self._note_rows(job)
        pulls = np.zeros_like(parameters)
        hidden_signals = ("net", "from_outputs", "from_later", "delta", "hidden_push")
        signals: dict[str, Any] = {name: np.zeros((rows, hidden)) for name in hidden_signals}
        signals |= {name: np.zeros((rows, outputs)) for name in ("d", "y", "error", "output_push")}
        net = Buffers(
            parameters=parameters,
            layer=hidden_layer(u, w, b, 1.0),
            v=v,
            c=c,
            pulls=Pulls(pulls, *self._parts(pulls)),
            change=np.zeros_like(parameters),
            mean=carried(self.state_, "mean", np.zeros_like(parameters)),
            square=carried(self.state_, "square", np.zeros_like(parameters)),
            start=self.state_["h"].astype(float),
            state=carried(self.state_, "h", np.zeros(hidden)),
            x=np.zeros((rows, job.inputs)),
            h=np.zeros((rows + 1, hidden)),
            divisors=self._divisors(rows),
            momentum=float(job.momentum),
            averages=job.reduce == "mean",
            **signals,
        )
        binding = bind(self.rule_)
        cost = (3 * rows + 10) * parameters.size
        work = (150 + 30 * rows) * CALL + cost * CELL
        loop = kernel(binding, job.optimizer == "adam")
        values = binding.values(self.rule_, np.float64)
        return Engine(loop, values, net, job.X, self._job_targets(job), cost, work, ("loss", "sse"))

    def _settle(self, run: EpochRun) -> None:
        """A whole run ends in the state that its last weights reach on all its rows."""
        if run.done and run.steps and not run.job.piece:
            self.state_["h"] = self._last_state(run.job.X, np.zeros_like(self.state_["h"]))

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        net, count = run.engine.net, len(rows)
        names = ("x", "net", "y", "d", "error", "from_outputs", "from_later")
        record: dict[str, Any] = {name: getattr(net, name)[:count].copy() for name in names}
        record |= {"context": net.h[:count].copy(), "h": net.h[1 : count + 1].copy()}
        changes = self._parts(net.change.copy())
        return record | {"hidden_delta": net.delta[:count].copy(), "change": changes[:3], "bias_change": changes[3:]}

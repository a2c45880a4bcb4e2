"""A layer of linear units that learns by recursive least squares."""

from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.outputs import CODING, CODING_NEEDS, LinearOutputs
from learnrules.networks.core.settings import SETTINGS, changed, settings
from learnrules.networks.core.starts import need_shape
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.choice import CALL, CELL
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import described
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.kinds import Correction, GainRule
from learnrules.rules.settings import Need, Setting

from .step import Buffers, kernel

if TYPE_CHECKING:
    from .report import FilterReport


class AdaptiveFilter(LinearOutputs, Stepwise):
    """All its units share one matrix, `P_`. A bias is the weight of a last input that is always 1."""

    name = "adaptive-filter"
    usual_rule = "rls"
    kinds = (GainRule,)
    supplies = frozenset(Correction._fields)
    settings = settings(
        "schedule factor max_steps weights biases",
        main="epochs order bias",
        needs=CODING_NEEDS | {"biases": [Need("bias=true", lambda job: job.bias)]},
        epochs=changed("epochs", default=1),
        stop=changed("stop", choices=("none",), example="a level of any measure (sse:0.04)"),
        order=changed("order", default="given", choices=SETTINGS["order"].choices[:-1]),
        bias=Setting(True, "whether units have a bias", bool),
        coding=CODING,
        task=changed("task", choices=("classify", "regress")),
    )
    defaults = LinearOutputs.defaults | {
        "epochs": described("1, or as many as max_steps takes", lambda job: Stepwise.defaults["epochs"](job))
    }
    textbook = {"epochs": 1}

    def report(self) -> "FilterReport":
        from .report import FilterReport

        return FilterReport(self)

    @property
    def P_(self) -> np.ndarray:
        """The inverse of the sum of the inputs' products. A bias has its last row and column."""
        self._require_fitted()
        return self.state_["root"].T @ self.state_["root"]

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        width = self.n_features_in_ + self._using.bias
        if np.shape(self.state_.get("root", 0)) != (width, width):
            raise DataError(f"The network's arrays do not fit together: P needs {width} rows and columns.")
        return [(self._output_units(), self.n_features_in_)], [(self._output_units(),)]

    def _create(self, job: Job) -> None:
        units = self._output_units()
        width = job.inputs + job.bias
        require_memory(24 * width**2, f"The matrix P of {job.inputs:,} inputs", "Use fewer inputs, or the rule nlms.")
        if len(job.weights or ()) > 1 or len(job.biases or ()) > 1:
            raise SettingError(f"{job.title} has one layer. Give its weights and biases without a |.")
        w = job.weights[0] if job.weights else np.zeros((units, job.inputs))
        b = job.biases[0] if job.biases else np.zeros(units)
        self.weights_ = [need_shape("weights", w, (units, job.inputs), "a row for each output").copy()]
        self.biases_ = [need_shape("biases", b, (units,), "one for each output").copy()]
        self.state_["root"] = np.eye(width) / np.sqrt(job.epsilon)

    def _show(self, parameters: np.ndarray) -> None:
        table = parameters.reshape(len(self.weights_[0]), -1)
        self.weights_ = [table[:, : self.n_features_in_]]
        if self._using.bias:
            self.biases_ = [table[:, -1]]

    def _engine(self, job: Job) -> Engine:
        w = np.column_stack([*self.weights_, *self.biases_] if job.bias else self.weights_).astype(float, order="C")
        units, width = w.shape
        x = np.ones((1, width))
        signals = {name: np.zeros((1, units)) for name in ("d", "y", "error")}
        signals |= {name: np.zeros((1, width)) for name in ("sx", "px", "gain", "shrink")}
        root = self.state_["root"] = np.array(self.state_["root"], float, order="C")
        net = Buffers(
            parameters=w.reshape(-1),
            w=w,
            root=root,
            x=x,
            inputs=x[:, : job.inputs],
            xpx=np.zeros((1, 1)),
            divisors=self._divisors(1),
            forgetting=float(job.forgetting),
            **signals,
        )
        binding = bind(self.rule_)
        cost = 3 * root.size + 2 * w.size
        values = binding.values(self.rule_, np.float64)
        work = 70 * CALL + cost * CELL
        return Engine(kernel(binding), values, net, job.X, self._job_targets(job), cost, work, ("loss", "sse"))

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        return np.einsum("rj,kj->rk", X, self.weights_[0]) + self.biases_[0]

    def _snapshot(self, run: EpochRun) -> np.ndarray:
        return run.engine.net.w.copy()

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        net = run.engine.net
        signals = {name: getattr(net, name)[0].copy() for name in ("d", "y", "error", "px", "gain")}
        found = {"xpx": float(net.xpx[0, 0]), "change": [net.w - before], "P": self.P_}
        return {"x": net.inputs[0].copy()} | signals | found

    def _divergence(self, job: Job) -> str:
        if job.forgetting < 1:
            return "P grew without bound, as it does under forgetting when some input stays at 0"
        return "the numbers grew too large"

    def _cure(self, job: Job) -> str:
        return "The usual cure is " + ("a --forgetting nearer to 1." if job.forgetting < 1 else "--scale standard.")

"""Networks that learn by many small steps."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from learnrules.networks.engine.arithmetic import aligned
from learnrules.networks.engine.epoch_run import Engine, EpochRun
from learnrules.rules import SettingError, described

from .job import Job
from .network import Network
from .runs import Run
from .scaling import off_scale


def _has_rate(job: Job) -> bool:
    return "rate" in job.rule.settings() and "rate" not in job.unused


class Stepwise(Network):
    """A network that trains in the epoch loop."""

    defaults = Network.defaults | {
        "stop": described(
            "none, or validation if a patience or a monitor is given",
            lambda job: "validation" if job.given.keys() & {"patience", "monitor"} else None,
        ),
        "epochs": described(
            "100, or as many as max_steps takes",
            lambda job: job.max_steps and min(10**9, math.ceil(job.max_steps / job.steps_per_epoch)),
        ),
        "patience": described("10, or a tenth of the epochs", lambda job: max(10, job.epochs // 10)),
        "validation": described(
            "0, or 0.2 if stop watches validation rows",
            lambda job: 0.2 if job.stop.startswith("validation") and job.all.validation is None else None,
        ),
        "order": described(
            "shuffle, or given for a whole batch", lambda job: "given" if job.steps_per_epoch == 1 else None
        ),
        "schedule": described(
            "constant, or exponential if a factor is given",
            lambda job: "exponential" if "factor" in job.given else None,
        ),
    }

    def _engine(self, job: Job) -> Engine:
        raise NotImplementedError

    def _show(self, parameters: np.ndarray) -> None:
        """Make `weights_` and `biases_` views of these parameters."""
        shapes = [part.shape for part in [*self.weights_, *self.biases_]]
        parts = split(parameters, shapes)
        self.weights_, self.biases_ = parts[: len(self.weights_)], parts[len(self.weights_) :]

    def _packed(self) -> np.ndarray:
        """All the weights and then all the biases, in a new array."""
        return packed([*self.weights_, *self.biases_], self.weights_[0].dtype)

    def _describe(self, run: EpochRun, rows: np.ndarray, before: Any) -> dict[str, Any]:
        """What the last step saw and did. `before` is what `_snapshot` returned ahead of it."""
        raise NotImplementedError

    def _snapshot(self, run: EpochRun) -> Any:
        return run.engine.net.parameters.copy()

    def _settle(self, run: EpochRun) -> None:
        """Derive whatever follows from the weights."""

    def _divergence(self, job: Job) -> str:
        grew = "the loss or the weights grew without bound" + (f" at rate {job.rate:g}" if _has_rate(job) else "")
        return grew + (", or the formula had no value" if getattr(job.rule, "may_be_undefined", False) else "")

    def _cure(self, job: Job) -> str:
        """The sentence that follows the news that a run has diverged."""
        lower = "a lower --rate" if _has_rate(job) else "a smaller Δw"
        unscaled = job.scale == "none" and off_scale(job.X)
        return f"The usual cure is {lower}" + (", or --scale standard." if unscaled else ".")

    def _check(self, job: Job) -> Job:
        job = super()._check(job)
        if not job.piece and job.stop == "validation" and job.held is None:
            raise SettingError("stop=validation needs rows to watch. Give validation a share above 0.")
        listed = not isinstance(job.schedule, str)
        if listed and job.given.get("rate", job.schedule[0]) != job.schedule[0]:
            raise SettingError("rate does nothing beside a schedule that lists the rates. Leave it out.")
        return job

    def _run(self, job: Job) -> Run:
        return EpochRun(self, job, self._engine(job))


def packed(parts: list[np.ndarray], kind: Any) -> np.ndarray:
    flat = aligned([sum(part.size for part in parts)], kind)
    return np.concatenate([part.ravel() for part in parts], out=flat)


def carried(state: dict[str, np.ndarray], name: str, fresh: np.ndarray) -> np.ndarray:
    """A buffer that lasts from piece to piece: the one in `state`, if it fits, else the fresh one."""
    old = state.get(name)
    state[name] = old if old is not None and (old.shape, old.dtype) == (fresh.shape, fresh.dtype) else fresh
    return state[name]


def split(flat: np.ndarray, shapes: Sequence[tuple[int, ...]]) -> list[np.ndarray]:
    """Views of consecutive parts of an array. A second axis, of lanes, stays the last."""
    parts, start = [], 0
    for shape in shapes:
        parts.append(flat[start : (start := start + math.prod(shape))].reshape(shape + flat.shape[1:]))
    return parts

"""What networks share whose last layer is linear and lowers the squared error, for numbers and for classes."""

import math
from typing import Any

import numpy as np

from learnrules.networks.engine.arithmetic import without_residue

from . import scaling
from .job import Job, Scaling
from .limits import require_memory
from .network import Network
from .settings import CLASSES, changed

CODING = changed("coding", help="the targets of a class and of the others: 1 and 0, or +1 and −1")
CODING_NEEDS = {"coding": [CLASSES]}


def as_written(y: np.ndarray) -> dict[str, Any]:
    """The settings under which typed targets are the desired outputs."""
    if y.dtype.kind not in "iuf":
        return {}
    values = set(y.ravel().tolist())
    if y.size == len(y) and values in ({0, 1}, {-1, 1}):
        return {"coding": "binary" if 0 in values else "bipolar"}
    return {"task": "regress"}


class LinearOutputs(Network):
    """It answers with its outputs, or with the class whose output is the largest. It needs the setting `coding`."""

    def _outputs(self, X: np.ndarray) -> np.ndarray:
        """The last layer's outputs for rows that are checked and scaled."""
        raise NotImplementedError

    @property
    def supervised(self) -> bool:
        return True

    def _output_units(self) -> int:
        """One for each target or class. Two classes share one."""
        if hasattr(self, "classes_"):
            return len(self.classes_) if len(self.classes_) > 2 else 1
        if self.target_shape_ is None:  # given weights are only run
            return len(self.resolved()[1]["weights"][-1])
        return math.prod(self.target_shape_)

    def _low(self) -> float:
        """The desired output for a row of another class."""
        return 0.0 if self._using.coding == "binary" else -1.0

    def _job_targets(self, job: Job) -> np.ndarray:
        """The desired outputs of a run. One that only runs given weights may have none."""
        return self._desired(job.y) if job.teacher else np.zeros((job.rows, self._output_units()))

    def _desired(self, y: np.ndarray) -> np.ndarray:
        """The desired outputs, for labels or for numbers in the network's own units."""
        units = self._output_units()
        if not hasattr(self, "classes_"):
            return np.ascontiguousarray(self._numbers(y, units), float)
        require_memory(len(y) * units * 9, "The targets", "Use fewer rows or classes.")
        return np.where(self._indices(y)[:, None] == (np.arange(units) if units > 1 else 1), 1.0, self._low())

    def _fit_target_scaling(self, job: Job) -> Scaling:
        if job.scale != "standard" or job.task != "regress" or not job.teacher:
            return {}
        return scaling.fit("standard", self._numbers(job.raw[1]).astype(float))

    def _scores(self, outputs: np.ndarray) -> np.ndarray:
        if outputs.shape[1] > 1:
            return outputs
        lead = without_residue(outputs - (self._low() + 1) / 2, 1.0)  # a tie on paper goes to the first class
        return np.hstack([-lead, lead])[:, : len(self.classes_)] / 2

    def _answers(self, outputs: np.ndarray) -> np.ndarray:
        if hasattr(self, "classes_"):
            return self.classes_[self._scores(outputs).argmax(axis=1)]
        return self._shaped(outputs)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return self._answers(self._outputs(X))

    def class_scores(self, X: Any) -> np.ndarray:
        return self._scores(self._outputs(self._admit(X)))

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean over the rows of ½·Σ(d − y)², in the data's units."""
        errors = self.desired_outputs(self.targets_for(X, y)) - self._outputs(self._admit(X))
        return float(0.5 * np.sum((errors * self._divisors(1)) ** 2) / len(errors))

    def _divisors(self, rows: int) -> np.ndarray:
        """What each output's target was divided by, repeated for so many rows."""
        return np.ones((rows, self._output_units())) * self.target_scaling_.get("divisor", 1.0)

    def desired_outputs(self, y: np.ndarray) -> np.ndarray:
        """What the last layer should give for these labels, or for these numbers in the data's units."""
        if not hasattr(self, "classes_"):
            y = scaling.scaled_targets(self._numbers(y, self._output_units()), self.target_scaling_)
        return self._desired(y)

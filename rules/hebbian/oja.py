import math
from dataclasses import dataclass

import numpy as np

from learnrules.rules import Job, Synapse, SynapticRule, by_setting, enough, setting, settling_epochs, stable_rate


@dataclass(frozen=True)
class Oja(SynapticRule):
    """Oja's rule: Hebb's rule with a decay that holds the weights at unit length.

    On centred data they turn toward the first principal direction. On other data they find the mean.

    >>> import learnrules as lr
    >>> abs(lr.network("oja").fit([[3, 4], [-3, -4]]).weights_[0]).round(3)
    array([[0.6, 0.8]])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.y * s.w)

    rate: float = setting(None, "the learning rate η", above=0)

    @staticmethod
    def usual_epochs(job: Job) -> int:
        """3, or enough for 100,000 steps; down to 20,000 steps where the principal directions stand well apart"""
        most = enough(3, 100_000)(job)
        spectrum = None if job.by_hand or job.schedule != "linear" or job.batch_rows > 1 else job.spectrum(False)
        if spectrum is None:
            return most
        gaps = -np.diff(spectrum, append=0)[: math.prod(job.units)]
        return min(most, max(3, settling_epochs(job, gaps.min())))

    name = "oja"
    family = "hebbian"
    source = "Oja (1982), A simplified neuron model as a principal component analyzer"
    networks = ("single-layer",)
    teacher = "rare"
    seeks = "axis"
    defaults = {
        "coding": "bipolar",
        "rate": by_setting(0.1, stable_rate),
        "schedule": "linear",
        "init": "unit",
        "epochs": by_setting(100, usual_epochs),
    }

from dataclasses import dataclass

import numpy as np

from learnrules.rules import CreditRule, Job, Synapse, setting


@dataclass(frozen=True)
class Madaline(CreditRule):
    """Madaline rule I: Adalines feed a fixed OR unit, and a mistake corrects as few of them as it can.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor:coding=bipolar")
    >>> lr.network("madaline").fit(X, y).score(X, y)
    1.0
    """

    def change(self, s: Synapse) -> float:
        return self.rate * (s.d - s.net) * s.x

    def desired(self, nets: np.ndarray, k: int, d: float, y: float) -> float:
        if y < d and k == first_highest(nets):
            return 1.0  # one unit must turn on: the one that is nearest to doing so
        if y > d and nets[k] >= 0.0:
            return -1.0  # every unit that is on must turn off
        return nets[k]

    def readout(self, units: int) -> tuple[np.ndarray, np.ndarray]:
        return np.full((1, units), 0.5), np.array([0.5 * (units - 1)])

    rate: float = setting(None, "the learning rate η", above=0)

    @staticmethod
    def safe_rate(job: Job) -> float:
        """1 / max(‖x‖² + 1)"""
        return 1 / (job.power + 1)

    name = "madaline"
    family = "error-correction"
    source = "Widrow and Lehr (1990), 30 years of adaptive neural networks"
    defaults = {
        "rate": safe_rate,
        "hidden": (4,),
        "activation": "sign",
        "output": "sign",
        "tie": "high",
        "stop": "converged",
    }
    textbook = {"rate": 0.5, "hidden": 2, "epochs": 5}


def first_highest(nets: np.ndarray) -> int:
    """Net inputs that are equal on paper count as equal, whatever their last bits."""
    highest = 0
    for unit in range(len(nets)):
        if nets[unit] > nets[highest] + 1e-12 * abs(nets[highest]):
            highest = unit
    return highest

from dataclasses import dataclass

import numpy as np

from learnrules.rules import Job, ReadoutRule, setting


@dataclass(frozen=True)
class Reservoir(ReadoutRule):
    """An echo state network: fixed random recurrent units, and a linear readout found by ridge regression.

    The state is h(t) = (1 − a)·h(t−1) + a·tanh(U·x(t) + W·h(t−1) + b), with the leak a. U, W and b never change.
    The readout is V = DᵀH·(HᵀH + λI)⁻¹, where H has a row (h(t), 1) and D a row of targets for each time.

    >>> import learnrules as lr
    >>> train, test = lr.split(lr.dataset("mackey-glass"))
    >>> lr.network("reservoir").fit(*train).score(*test) > 0.9999
    True
    """

    def solve(self, HH: np.ndarray, HD: np.ndarray) -> np.ndarray:
        return np.linalg.solve(HH + self.ridge * np.eye(len(HH)), HD).T

    ridge: float = setting(None, "the penalty λ on the readout's weights", above=0, symbol="λ")

    @staticmethod
    def usual_ridge(job: Job) -> float:
        """by cross-validation, or almost 0 with 20 rows or more for each unit; 0.1 for classes"""
        return 0.1 if job.task == "classify" else job.best_ridge

    name = "reservoir"
    family = "error-correction"
    source = 'Jaeger (2001), The "echo state" approach to analysing and training recurrent neural networks'
    networks = ("echo-state",)
    defaults = {"ridge": usual_ridge}
    textbook = {"ridge": 0.1}

from dataclasses import dataclass

import numpy as np

from learnrules.rules import DistanceRule, described, setting


@dataclass(frozen=True)
class Parzen(DistanceRule):
    """Parzen windows: every stored row votes, and its vote falls off as a Gaussian of its distance.

    For classes this is the probabilistic neural network, and for numbers the general regression network. A small
    width σ gives the nearest row's answer, and a huge one the commonest class or the mean.

    >>> import learnrules as lr
    >>> lr.network("parzen", width=1).fit([[0], [2]], [0.5, 1.5]).predict([[1]])
    array([1.])
    """

    def influence(self, distance: float) -> float:
        return np.exp(-distance * distance / (2.0 * self.width * self.width))

    width: float = setting(None, "the standard deviation σ of each window", above=0, symbol="σ")

    name = "parzen"
    family = "memory-based"
    source = "Specht (1990), Probabilistic neural networks; Specht (1991), A general regression neural network"
    networks = ("windows",)
    defaults = {"width": described("the one that best answers each row from the others", lambda job: job.best_width)}

from dataclasses import dataclass

import numpy as np

from learnrules.rules import DistanceRule, Job, setting


@dataclass(frozen=True)
class RBF(DistanceRule):
    """Radial basis functions: a Gaussian bump on each centre, and a linear layer that adds them up.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("sine")
    >>> lr.network("rbf", units=10).fit(X, y).score(X, y) > 0.999
    True
    """

    def influence(self, distance: float) -> float:
        return np.exp(-distance * distance / (2.0 * self.width * self.width))

    width: float = setting(None, "the standard deviation σ of each bump", above=0, symbol="σ")

    @staticmethod
    def overlapping(job: Job) -> float:
        """twice the mean distance from a centre to the next"""
        return 2 * job.spacing

    name = "rbf"
    family = "memory-based"
    source = "Broomhead and Lowe (1988), Multivariable functional interpolation and adaptive networks"
    networks = ("radial-basis",)
    defaults = {"width": overlapping}

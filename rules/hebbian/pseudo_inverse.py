from dataclasses import dataclass

import numpy as np

from learnrules.rules import ClosedFormRule
from learnrules.rules.least_squares import least_squares


@dataclass(frozen=True)
class PseudoInverse(ClosedFormRule):
    """The pseudo-inverse rule: the weights of least squared error, computed at once.

    Hebb's rule recalls exactly only if the patterns are orthogonal; this one if they are independent.
    With l2 it is ridge regression.

    >>> import learnrules as lr
    >>> net = lr.network("pseudo-inverse", bias=False).fit([[1, -1, -1], [1, 1, -1]], [-1, 1])
    >>> net.weights_[0].round(9) + 0
    array([[0., 1., 0.]])
    """

    def solve(self, X: np.ndarray, D: np.ndarray) -> np.ndarray:
        return least_squares(X, D).T  # (X⁺·D)ᵀ, without forming the pseudo-inverse X⁺

    name = "pseudo-inverse"
    family = "hebbian"
    source = "Kohonen and Ruohonen (1973), Representation of associated data by matrix operators"
    networks = ("single-layer", "hopfield")
    teacher = "usual"
    least_squares = True

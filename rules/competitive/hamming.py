from dataclasses import dataclass

import numpy as np

from learnrules.rules import setting
from learnrules.rules.competitive.maxnet import Maxnet


@dataclass(frozen=True)
class Hamming(Maxnet):
    """The Hamming net: score a probe against each stored pattern, and let a Maxnet pick the highest score.

    score = ½·pattern·probe + N/2, which counts the places at which two rows of N values ±1 agree.

    >>> import learnrules as lr
    >>> net = lr.network("hamming").fit([[1, -1, -1, -1], [-1, -1, -1, 1]])
    >>> net.scores([[1, 1, -1, -1]]).tolist(), net.predict([[1, 1, -1, -1]]).tolist()
    ([[3.0, 1.0]], [[1, -1, -1, -1]])
    """

    def scorers(self, patterns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The weights and the bias of a unit for each pattern."""
        count, n = patterns.shape
        factor = {"matches": 1 / 2, "doubled": 1.0, "share": 1 / (2 * n)}[self.scoring]
        return factor * patterns, np.full(count, factor * n)

    epsilon: float = setting(None, "the inhibition ε; left out, 1 / patterns", above=0, high=100, symbol="ε")
    scoring: str = setting(
        "matches", "the places that agree, twice as many, or their share", choices=("matches", "doubled", "share")
    )

    name = "hamming"
    networks = ("hamming",)
    stores = True
    defaults = {}

from dataclasses import dataclass

import numpy as np

from learnrules.rules import DynamicRule, Synapse, per_unit, setting
from learnrules.rules.arrays import larger


@dataclass(frozen=True)
class Maxnet(DynamicRule):
    """Maxnet: each unit inhibits all the others, until only the one that started highest is active.

    y ← max(0, y − ε·Σ other outputs). With N units, the winner is sure to survive if ε is below 1/(N − 1).

    >>> import learnrules as lr
    >>> probe = [[0.2, 0.4, 0.6, 0.8]]
    >>> lr.network("maxnet", epsilon=0.2).fit(probe).predict(probe).round(4).tolist()
    [[0.0, 0.0, 0.0, 0.4209]]
    """

    def update(self, s: Synapse) -> float:
        return larger(s.net, 0.0)

    def links(self, units: int) -> np.ndarray:
        return np.where(np.eye(units), 1.0, -self.epsilon)

    epsilon: float = setting(None, "the inhibition ε between any two units", above=0, high=100, symbol="ε")

    name = "maxnet"
    family = "competitive"
    source = "Lippmann (1987), An introduction to computing with neural nets"
    competes = True
    defaults = {"epsilon": per_unit}

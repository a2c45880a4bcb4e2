from dataclasses import dataclass

import numpy as np

from learnrules.rules import DynamicRule, Synapse, per_unit, setting
from learnrules.rules.arrays import clipped
from learnrules.rules.kinds import STORING


@dataclass(frozen=True)
class BSB(DynamicRule):
    """Brain-state-in-a-box: positive feedback drives the state into a corner of the box from −1 to 1.

    y ← clip(γ·y + β·net), where net = Σ w·y and Hebb's rule gives w = η·Σ x·xᵀ over the patterns.

    >>> import learnrules as lr
    >>> lr.network("bsb").fit([[1, 1, -1, -1], [1, -1, 1, -1]]).predict([[0.3, 0.2, -0.1, -0.2]]).tolist()
    [[1, 1, -1, -1]]
    """

    def update(self, s: Synapse) -> float:
        return clipped(self.retention * s.y + self.feedback * s.net, -1.0, 1.0)

    def energy(self, y: np.ndarray, from_units: np.ndarray, external: np.ndarray) -> np.ndarray:
        return y * ((1 - self.retention) * y / 2 - self.feedback * (from_units / 2 + external))

    feedback: float = setting(0.5, "the feedback factor β", above=0, high=1e6, symbol="β")
    retention: float = setting(1.0, "the share γ of its state that a unit keeps", low=0, high=1, symbol="γ")
    rate: float = setting(None, "the rate η at which Hebb's rule stores a pattern", above=0, needs=(STORING,))

    name = "bsb"
    family = "hebbian"
    source = (
        "Anderson, Silverstein, Ritz and Jones (1977), "
        "Distinctive features, categorical perception, and probability learning"
    )
    stores = True
    defaults = {"rate": per_unit, "diagonal": True}

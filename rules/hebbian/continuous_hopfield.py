from dataclasses import dataclass

import numpy as np

from learnrules.rules import DynamicRule, Synapse, per_unit, setting
from learnrules.rules.kinds import STORING


@dataclass(frozen=True)
class ContinuousHopfield(DynamicRule):
    """The continuous Hopfield net: each unit's state u follows its net input, and its output is y = f(gain·u).

    du/dt = net − u, taken in steps of dt. With symmetric weights, E = −½ Σ w·y·y − Σ b·y + Σ ∫u dy never rises.
    At a high gain the integral vanishes, and the outputs end at the corners of the discrete Hopfield net.

    >>> import learnrules as lr
    >>> net = lr.network("continuous-hopfield", gain=50).fit([[1, 1, -1, -1]])
    >>> net.predict([[0.3, -0.1, -0.2, 0]]).round(3).tolist()
    [[1, 1, -1, -1]]
    """

    def update(self, s: Synapse) -> float:
        return s.y + self.dt * (s.net - s.y)

    def output(self, state: np.ndarray) -> np.ndarray:
        steep = self.gain * state
        return np.tanh(steep) if self.curve == "tanh" else np.arctan(np.pi / 2 * steep) * 2 / np.pi

    def state_for(self, output: np.ndarray) -> np.ndarray:
        y = np.where(np.abs(output) < 1, output, 0.99 * np.sign(output))  # ±1 would need an infinite state
        return (np.arctanh(y) if self.curve == "tanh" else np.tan(np.pi / 2 * y) * 2 / np.pi) / self.gain

    def energy(self, y: np.ndarray, from_units: np.ndarray, external: np.ndarray) -> np.ndarray:
        size = np.minimum(np.abs(y), 1 - 1e-16)
        if self.curve == "tanh":
            integral = ((1 + size) * np.log1p(size) + (1 - size) * np.log1p(-size)) / 2
        else:
            integral = -np.log(np.cos(np.pi / 2 * size)) * 4 / np.pi**2
        return integral / self.gain - y * (from_units / 2 + external)

    gain: float = setting(10.0, "the slope of the output at a state of 0", low=1e-6, high=1e6)
    curve: str = setting("tanh", "f(v) is tanh(v), or (2/π)·arctan(π·v/2)", choices=("tanh", "arctan"))
    dt: float = setting(0.2, "the length of a step, in time constants", above=0, high=1)
    rate: float = setting(None, "the rate η at which Hebb's rule stores a pattern", above=0, needs=(STORING,))

    name = "continuous-hopfield"
    family = "hebbian"
    source = (
        "Hopfield (1984), "
        "Neurons with graded response have collective computational properties like those of two-state neurons"
    )
    stores = True
    flows = True
    defaults = {"rate": per_unit}

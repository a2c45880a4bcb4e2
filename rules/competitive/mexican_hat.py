from dataclasses import dataclass

import numpy as np

from learnrules.rules import DynamicRule, Job, SettingError, Synapse, setting
from learnrules.rules.arrays import clipped
from learnrules.rules.settings import number_list


@dataclass(frozen=True)
class MexicanHat(DynamicRule):
    """The Mexican hat: units on a line excite their near neighbours and inhibit farther ones, which sharpens a peak.

    y ← clip(Σ kernel[distance]·y), where the sum runs over the unit itself and its neighbours on both sides.

    >>> import learnrules as lr
    >>> probe = [[0, 0.5, 0.8, 1, 0.8, 0.5, 0]]
    >>> lr.network("mexican-hat", max_steps=1).fit(probe).predict(probe).round(2).tolist()
    [[0.0, 0.38, 1.06, 1.16, 1.06, 0.38, 0.0]]
    """

    def update(self, s: Synapse) -> float:
        return clipped(s.net, self.low, self.high)

    def links(self, units: int) -> np.ndarray:
        distance = np.abs(np.arange(units)[:, None] - np.arange(units))
        if self.ring:
            distance = np.minimum(distance, units - distance)
        return np.append(self.kernel, np.zeros(units))[distance]

    def check(self, job: Job) -> None:
        if self.low >= self.high:
            raise SettingError(f"low ({self.low:g}) must be below high ({self.high:g}).")
        middle = len(self.kernel) // 2
        if self.kernel == self.kernel[::-1] and len(self.kernel) % 2 and self.kernel[0] < self.kernel[middle]:
            half = " ".join(f"{weight:g}" for weight in self.kernel[middle:])
            raise SettingError(f'The kernel runs from the centre outward, so give one side of it: --kernel "{half}".')

    kernel: tuple[float, ...] = setting(
        (0.6, 0.6, -0.4), "the weights, from the centre outward", kind=number_list, example='numbers ("0.6 0.6 -0.4")'
    )
    low: float = setting(0.0, "the least output")
    high: float = setting(2.0, "the largest output")
    ring: bool = setting(False, "join the two ends of the line")

    name = "mexican-hat"
    family = "competitive"
    source = "Kohonen (1982), Self-organized formation of topologically correct feature maps"

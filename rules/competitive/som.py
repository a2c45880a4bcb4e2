from dataclasses import dataclass

import numpy as np

from learnrules.rules import Job, Need, enough, setting
from learnrules.rules.competitive.competitive import Competitive


@dataclass(frozen=True)
class SOM(Competitive):
    """Kohonen's self-organising map: the winner's neighbours on a lattice learn with it.

    y falls with a unit's distance from the winner on the lattice, so near units come to stand for near data.

    >>> import learnrules as lr
    >>> line = lr.network("som", units=5).fit([[x / 99] for x in range(100)]).weights_[0].ravel().tolist()
    >>> line in (sorted(line), sorted(line, reverse=True))
    True
    """

    def outcome(self, distance: float, ring: float, radius: float) -> float:
        if self.neighbourhood == "box" or radius == 0.0:
            return 1.0 * (ring <= radius)
        felt = distance < 8.6 * radius  # beyond this the bell is below 10⁻¹⁶, a rounding error beside the winner's 1
        return felt * np.exp(distance * distance * (-0.5 / (radius * radius)))

    neighbourhood: str = setting(
        "gaussian",
        "a bell, or a box",
        choices=("gaussian", "box"),
        needs=(Need("a radius above 0", lambda job: job.radius or job.final_radius),),
    )

    @staticmethod
    def lattice(job: Job) -> tuple[int, ...]:
        """10x10, or 30 on a line or a ring"""
        return (30,) if job.given.get("topology") in ("line", "ring") else (10, 10)

    name = "som"
    source = "Kohonen (1982), Self-organized formation of topologically correct feature maps"
    defaults = {"rate": 0.5, "schedule": "linear", "units": lattice, "epochs": enough(20, 20_000, most=200_000)}
    textbook = {"rate": 0.5, "neighbourhood": "box", "radius": 0, "units": 2}

from dataclasses import dataclass

import numpy as np

from learnrules.rules import Job, described, enough
from learnrules.rules.competitive.competitive import Competitive


@dataclass(frozen=True)
class NeuralGas(Competitive):
    """Neural gas: every unit moves toward the row, by a share that falls with its rank in the competition.

    y = exp(−rank/λ), where the winner has rank 0. The range λ is the setting `radius`. It shrinks by the same factor
    in each epoch, so at first all the units move into the data, and in the end only the winner learns.

    >>> import learnrules as lr
    >>> net = lr.network("neural-gas", weights=[[50.0], [60.0]]).fit([[0], [2], [10], [12]])
    >>> sorted(net.weights_[0].round().ravel().tolist())
    [1.0, 11.0]
    """

    def rank_outcome(self, rank: float, radius: float) -> float:
        felt = rank < 37.0 * radius  # beyond this y is below 10⁻¹⁶, a rounding error beside the winner's 1
        return felt * np.exp(-rank / radius)

    @staticmethod
    def usual_epochs(job: Job) -> int:
        """25, or up to 200 to make 20,000 steps; fewer above 80,000 rows"""
        return min(200, enough(25, 20_000, most=2_000_000)(job))

    name = "neural-gas"
    source = "Martinetz and Schulten (1991), A neural-gas network learns topologies"
    defaults = {
        "rate": 0.8,
        "schedule": "linear",
        "epochs": usual_epochs,
        "radius": described("half the number of units", lambda job: np.prod(job.units) / 2),
        "final_radius": described("0.01, or the radius if that is less", lambda job: min(job.radius, 0.01)),
    }
    textbook = {"rate": 0.5, "units": 3, "radius": 1, "epochs": 1}

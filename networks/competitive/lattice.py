"""Where a map's units lie on its lattice, and a start that spreads the lattice over the data."""

import math

import numpy as np

from learnrules.networks.core.job import Job


def places_of(units: tuple[int, ...], topology: str) -> np.ndarray:
    """Each unit's position (down, across). Neighbours are 1 apart."""
    down, across = np.divmod(np.arange(math.prod(units)), units[-1])
    if topology == "hex":
        return np.column_stack([down * math.sqrt(0.75), across + down % 2 / 2])
    return np.column_stack([down, across]).astype(float)


def principal_start(job: Job, places: np.ndarray) -> np.ndarray:
    """The lattice in the plane of the first two principal components, reaching one standard deviation each way.

    Its longer side lies along the first component.
    """
    X = job.X[:: max(1, job.X.size // 2**22)].astype(float)
    _, sizes, directions = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)
    directions *= np.sign(directions[np.arange(len(directions)), np.abs(directions).argmax(axis=1)])[:, None]
    sides = np.ptp(places, axis=0)
    spread = (2 * (places - places.min(axis=0)) - sides) / np.where(sides > 0, sides, 1)  # from −1 to 1
    spread = spread[:, ::-1] if sides[1] > sides[0] else spread
    axes = (sizes[:2, None] / math.sqrt(len(X))) * directions[:2]
    return X.mean(axis=0) + spread[:, : len(axes)] @ axes

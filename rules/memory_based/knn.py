from dataclasses import dataclass

from learnrules.rules import DistanceRule, setting


@dataclass(frozen=True)
class KNN(DistanceRule):
    """k nearest neighbours: store every row, and let the k nearest to a query vote.

    r is a neighbour's distance. Rows tied at the k-th distance all vote. A tied vote goes to the nearest
    voter, then to the one with the smallest coordinates, and only then to the lowest label.

    >>> import learnrules as lr
    >>> lr.network("knn", k=3).fit([[0], [1], [2], [9]], ["a", "b", "b", "c"]).predict([[0.4]]).tolist()
    ['b']
    """

    def influence(self, distance: float) -> float:
        if self.weighting == "inverse":
            return 1.0 / distance
        if self.weighting == "inverse-square":
            return 1.0 / (distance * distance)
        return 1.0

    weighting: str = setting(
        "uniform", "how a vote falls with distance", choices=("uniform", "inverse", "inverse-square")
    )

    name = "knn"
    family = "memory-based"
    source = "Cover and Hart (1967), Nearest neighbor pattern classification"
    networks = ("memory",)

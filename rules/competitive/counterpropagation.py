from dataclasses import dataclass

from learnrules.rules import described
from learnrules.rules.competitive.competitive import Competitive


@dataclass(frozen=True)
class Counterpropagation(Competitive):
    """Forward-only counterpropagation: the winner moves toward the row, and its outgoing weights toward the target.

    The first layer learns by competition, Δw = η·y·(x − w), where y is 1 for the winner and 0 for the rest. The second
    learns by the outstar rule, Δv = a·y·(d − v), where a is `outstar_rate`. The answer is the winner's v, so the
    network is a look-up table of the mean target near each unit.

    >>> import learnrules as lr
    >>> net = lr.network("counterpropagation", units=2).fit([[0], [1], [10], [11]], [1.5, 2.5, 6.5, 7.5])
    >>> net.predict([[2], [9]]).round(1)
    array([2., 7.])
    """

    name = "counterpropagation"
    source = "Hecht-Nielsen (1987), Counterpropagation networks"
    networks = ("counterpropagation",)
    teacher = "usual"
    defaults = {
        "rate": 0.1,
        "schedule": "linear",
        "units": described(
            "up to 16, or 4 for each class if that is more", lambda job: (job.distinct(max(16, 4 * job.classes)),)
        ),
    }
    textbook = {"rate": 0.5, "outstar_rate": 0.5}

from dataclasses import dataclass

from learnrules.rules import Job, described, enough
from learnrules.rules.boltzmann.boltzmann import Boltzmann


@dataclass(frozen=True)
class RBM(Boltzmann):
    """The restricted Boltzmann machine, trained by contrastive divergence.

    Links run only between visible and hidden units, so a whole layer is sampled at once. The free phase is
    k such steps from the data (CD-k), or goes on from where it last stopped (persistent chains).

    >>> import learnrules as lr
    >>> net = lr.network("rbm", hidden=4).fit([[1, 1, 0, 0], [0, 0, 1, 1]])
    >>> net.complete([[1, 1, 0, float("nan")]])
    array([[1, 1, 0, 0]])
    """

    @staticmethod
    def usual_rate(job: Job) -> float:
        """1 / √inputs, at most 0.5; at most 0.04 with persistent chains, which must keep up; an eighth for ±1 units"""
        rate = min(0.04 if job.persistent else 0.5, job.inputs**-0.5)
        return rate if job.coding == "binary" else rate / 8  # ±1 units feel a change of weight far more

    name = "rbm"
    source = "Hinton (2002), Training products of experts by minimizing contrastive divergence"
    teacher = "rare"
    defaults = {
        "rate": usual_rate,
        "schedule": "linear",
        "sampling": "contrastive",
        "coding": "binary",
        "hidden": described("as many as the inputs, from 16 to 100", lambda job: (min(max(job.inputs, 16), 100),)),
        "batch": 10,
        "epochs": enough(5, 10_000, most=1_000_000),
    }
    textbook = {"hidden": 2, "epochs": 2}

from dataclasses import dataclass

from learnrules.rules import Job, described, enough
from learnrules.rules.boltzmann.boltzmann import Boltzmann


@dataclass(frozen=True)
class DBN(Boltzmann):
    """The deep belief net: a stack of RBMs, each of which learns from the hidden units of the one below.

    Δw = η·(ρ⁺ − ρ⁻) by contrastive divergence, in one RBM at a time. The labels are beside the top RBM's inputs.
    So it classifies a row by the label of lowest free energy, and generates rows with a label clamped.

    >>> import learnrules as lr
    >>> net = lr.network("dbn").fit([[1, 1, 0, 0], [0, 0, 1, 1]], ["left", "right"])
    >>> net.predict([[0, 0, 1, 1]]).tolist(), net.sample(1, label="left").round().tolist()
    (['right'], [[1.0, 1.0, 0.0, 0.0]])
    """

    @staticmethod
    def usual_hidden(job: Job) -> tuple[int, ...]:
        """500-500-1000 from 5,000 rows of over 100 inputs; 16 below 16 inputs; else two layers of up to 100"""
        if job.inputs > 100 and job.rows >= 5000:
            return 500, 500, 1000
        if job.inputs < 16:  # so few have too little structure for a lower RBM to find
            return (16,)
        return (min(job.inputs, 100),) * 2

    @staticmethod
    def usual_rate(job: Job) -> float:
        """3 / √(the most inputs of an RBM), at most 0.5; 0.1 for a lone RBM of below 16 inputs"""
        widest = max((job.inputs, *job.hidden[:-1]))
        return 0.1 if widest < 16 and len(job.hidden) == 1 else round(min(0.5, 3 / widest**0.5), 3)

    name = "dbn"
    source = "Hinton, Osindero and Teh (2006), A fast learning algorithm for deep belief nets"
    networks = ("belief",)
    defaults = {
        "rate": usual_rate,
        "hidden": usual_hidden,
        "schedule": "linear",
        "batch": described("10, or 100 from 5,000 rows", lambda job: 100 if job.rows >= 5000 else 10),
        "epochs": enough(10, 600),
    }
    textbook = {"hidden": "2-2", "epochs": 1}

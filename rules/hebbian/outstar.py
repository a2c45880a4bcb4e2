from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, described, enough, setting


@dataclass(frozen=True)
class Outstar(SynapticRule):
    """Grossberg's outstar: while an input is active, the weights that leave it move toward the targets.

    The inputs lie between 0 and 1. Each comes to recall the mean of the targets that it was shown with.

    >>> import learnrules as lr
    >>> lr.network("outstar", rate=0.2, epochs=2).fit([[1]], [[-3, 5]]).predict([[1]]).round(2)
    array([[-1.08,  1.8 ]])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.x * (s.d - s.w)

    rate: float = setting(None, "the learning rate η", above=0, high=1)

    @staticmethod
    def usual_scale(job: Job) -> str:
        """minmax for inputs outside 0 to 1, unless a rate or weights are given; else none"""
        outside = job.all.X.min() < 0 or job.all.X.max() > 1
        return "minmax" if outside and not job.by_hand else "none"

    name = "outstar"
    family = "hebbian"
    source = "Grossberg (1969), Some networks that can learn, remember, and reproduce any number of patterns"
    networks = ("single-layer",)
    defaults = {
        "rate": 0.1,
        "schedule": "linear",
        "bias": described("false, unless one is given", lambda job: bool(job.given.keys() & {"biases", "threshold"})),
        "coding": "binary",
        "scale": usual_scale,
        "epochs": enough(20, 1000, most=200_000),
    }
    textbook = {"rate": 0.5}

from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, setting


@dataclass(frozen=True)
class Competitive(SynapticRule):
    """Winner takes all: the unit nearest to the input moves toward it.

    y is 1 for the winner and 0 for the rest. Each unit ends at the centre of a cluster.

    >>> import learnrules as lr
    >>> sorted(lr.network("competitive", units=2).fit([[0], [2], [10], [12]]).weights_[0].round().ravel().tolist())
    [1.0, 11.0]
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.w)

    rate: float = setting(None, "the learning rate η", above=0, high=1)

    @staticmethod
    def usual_stop(job: Job) -> str | None:
        """converged, unless the epochs, order, schedule or a conscience is given"""
        return None if job.given.keys() & {"epochs", "order", "schedule", "conscience"} else "converged"

    name = "competitive"
    family = "competitive"
    source = "Rumelhart and Zipser (1985), Feature discovery by competitive learning"
    networks = ("competitive",)
    defaults = {"rate": 0.1, "schedule": "linear", "stop": usual_stop}
    textbook = {"rate": 0.5}

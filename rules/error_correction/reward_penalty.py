from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, enough, setting, standard_if_needed


@dataclass(frozen=True)
class RewardPenalty(SynapticRule):
    """Associative reward-penalty: repeat what was rewarded, and lean a little away from what was not.

    The unit gives y = 1 with a probability p, here written ȳ, and else 0. It is told only r: 1 if the answer
    was right, else 0. Without the penalty it can lock into a wrong answer. `predict` gives the likelier answer.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("and")
    >>> lr.network("reward-penalty").fit(X, y).predict(X)
    array([0, 0, 0, 1])
    """

    def change(self, s: Synapse) -> float:
        rewarded = s.reward * (s.y - s.y_mean)
        penalised = self.penalty * (1 - s.reward) * (1 - s.y - s.y_mean)
        return self.rate * (rewarded + penalised) * s.x

    rate: float = setting(None, "the learning rate η", above=0)
    penalty: float = setting(0.1, "how much a wrong answer counts, beside a right one", low=0, high=1, symbol="λ")

    @staticmethod
    def usual_rate(job: Job) -> float:
        """2 / √max(‖x‖² + 1), and at most 1"""
        return min(1.0, 2 / (job.power + 1) ** 0.5)

    name = "reward-penalty"
    family = "error-correction"
    source = "Barto and Anandan (1985), Pattern-recognizing stochastic learning automata"
    networks = ("single-layer",)
    stochastic = True
    defaults = {
        "rate": usual_rate,
        "schedule": "linear",
        "task": "classify",
        "scale": standard_if_needed,
        "epochs": enough(20, 2000, most=500_000),
    }
    textbook = {"rate": 0.5}

from dataclasses import dataclass

from learnrules.rules import Correlation, CorrelationRule, Job, described, enough, setting


@dataclass(frozen=True)
class Boltzmann(CorrelationRule):
    """Boltzmann learning: strengthen a link whose units agree more under the data than when running free.

    ρ⁺ and ρ⁻ are the mean product of the link's two units in the clamped and in the free phase.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor:coding=bipolar")
    >>> lr.network("boltzmann").fit(X, y).predict(X)
    array([-1,  1,  1, -1])
    """

    def change(self, c: Correlation) -> float:
        gap = c.clamped - c.free
        if self.form == "sign":
            return self.rate * (1.0 * (gap > 1e-12) - 1.0 * (gap < -1e-12))
        return self.rate * gap

    rate: float = setting(None, "the learning rate η", above=0)
    form: str = setting("error", "move by the gap between the phases, or by its sign alone", choices=("error", "sign"))

    name = "boltzmann"
    family = "boltzmann"
    source = "Ackley, Hinton and Sejnowski (1985), A learning algorithm for Boltzmann machines"
    networks = ("boltzmann",)
    teacher = "usual"
    defaults = {
        "rate": described("0.3, or 1 for a gate", lambda job: 1.0 if _is_gate(job) else 0.3),
        "schedule": "linear",
        "epochs": described(
            "3, or enough for 400 steps; 100 for a gate", lambda job: enough(3, 100 if _is_gate(job) else 400)(job)
        ),
    }
    textbook = {"hidden": 1, "epochs": 2}


def _is_gate(job: Job) -> bool:
    """Two classes of a few rows. One label unit can take long steps, where a whole distribution could not."""
    small = job.classes == 2 and job.inputs <= 4 and job.rows <= 16 and sum(job.hidden) >= 2
    return small and job.form == "error" and job.schedule == "linear" and not (job.rate_given or job.piece)

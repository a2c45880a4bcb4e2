from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, adam_rate, enough, setting, standard_if_needed, unless


@dataclass(frozen=True)
class Backprop(SynapticRule):
    """Backpropagation: the delta rule in every layer, with the error passed down from the layer above.

    δ is −∂loss/∂net: (d − y)·f′ at an output under squared error, and (Σ w·δ)·f′ in a hidden unit.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor")
    >>> lr.network("backprop", hidden=8).fit(X, y).predict(X)
    array([0, 1, 1, 0])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.delta * s.x

    rate: float = setting(None, "the learning rate η", above=0)

    @staticmethod
    def usual_rate(job: Job) -> float:
        """Adam: 0.03 / √inputs, × 5 in a small job. Plain descent: 0.5 / ⁴√inputs, ÷ 5 in regression"""
        if job.optimizer == "adam":
            return adam_rate(job) * (5 if _is_small(job) else 1)
        return (0.5 if job.task == "classify" else 0.1) / job.inputs**0.25 / job.boost

    @staticmethod
    def usual_epochs(job: Job) -> int:
        """10, or enough for 10,000 steps, or for 2,500 in a small job; fewer above 200,000 rows"""
        return enough(10, 2_500 if _is_small(job) else 10_000, most=2_000_000)(job)

    @staticmethod
    def penalty(job: Job) -> float:
        """grows with the noise in the targets; 0 for data without noise, or if a rate or weights are given"""
        if job.by_hand or job.piece or job.rows > 10_000 or job.noise_share < 0.01:
            return 0.0
        noise_to_signal = job.noise_share / max(1 - job.noise_share, 0.01)
        strength = min(job.inputs * noise_to_signal, 6) / (2 if job.classes else 1)
        return float(f"{strength * job.spread / job.rows:.2g}")

    name = "backprop"
    family = "error-correction"
    source = "Rumelhart, Hinton and Williams (1986), Learning representations by back-propagating errors"
    networks = ("multilayer",)
    defaults = {
        "rate": usual_rate,
        "schedule": "linear",
        "scale": standard_if_needed,
        "l2": penalty,
        "batch": 32,
        "optimizer": unless("momentum", "adam", "sgd"),
        "epochs": usual_epochs,
        "stop": unless("epochs", "converged", "none"),
    }
    textbook = {"rate": 0.5, "hidden": 2, "activation": "sigmoid", "loss": "squared", "epochs": 1}


def _is_small(job: Job) -> bool:
    """Few rows, and one layer of 8 to 48 tanh units under Adam's falling rate: fewer, longer steps do as well."""
    if job.rate_given or job.piece or (job.optimizer, job.schedule) != ("adam", "linear") or job.task == "autoencode":
        return False
    narrow = len(job.hidden) == 1 and 8 <= job.hidden[0] <= 48 and job.activation[0].name == "tanh"
    return narrow and job.rows <= 2000 and job.batch_rows >= min(job.rows, 16)

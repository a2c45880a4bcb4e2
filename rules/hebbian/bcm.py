from dataclasses import dataclass

from learnrules.rules import Job, Synapse, SynapticRule, by_setting, enough, setting


@dataclass(frozen=True)
class BCM(SynapticRule):
    """The BCM rule: strengthen above a threshold and weaken below it, while the threshold follows y².

    A unit becomes selective: it answers one pattern, of probability p, with 1/p and the others with 0.

    The threshold is the running mean of y², as in Intrator and Cooper (1992). In the original rule of
    Bienenstock, Cooper and Munro (1982) it is a power of the mean of y.

    >>> import learnrules as lr
    >>> X = [[1, 0], [0, 1]]
    >>> sorted(abs(lr.network("bcm").fit(X).transform(X)).round(1).ravel().tolist())
    [0.0, 2.0]
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.y - s.y2_mean) * s.x

    rate: float = setting(None, "the learning rate η", above=0)

    @staticmethod
    def slow_rate(job: Job) -> float:
        """0.1 / (memory · max‖x‖²), so that the threshold moves faster than the weights"""
        return 0.1 / (job.memory * job.power)

    name = "bcm"
    family = "hebbian"
    source = (
        "Bienenstock, Cooper and Munro (1982), Theory for the development of neuron selectivity, "
        "with the threshold of Intrator and Cooper (1992)"
    )
    networks = ("single-layer",)
    teacher = "rare"
    seeks = "selectivity"
    defaults = {
        "rate": slow_rate,
        "schedule": "linear",
        "coding": "binary",
        "bias": by_setting("midway", False),
        "init": by_setting("zeros", "responsive"),
        "epochs": by_setting(100, enough(3, 300_000)),
    }

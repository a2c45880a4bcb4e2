from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, by_setting, enough, setting, stable_rate


@dataclass(frozen=True)
class Oja(SynapticRule):
    """Oja's rule: Hebb's rule with a decay that holds the weights at unit length.

    On centred data they turn toward the first principal direction. On other data they find the mean.

    >>> import learnrules as lr
    >>> abs(lr.network("oja").fit([[3, 4], [-3, -4]]).weights_[0]).round(3)
    array([[0.6, 0.8]])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.y * s.w)

    rate: float = setting(None, "the learning rate η", above=0)

    name = "oja"
    family = "hebbian"
    source = "Oja (1982), A simplified neuron model as a principal component analyzer"
    networks = ("single-layer",)
    teacher = "rare"
    defaults = {
        "coding": "bipolar",
        "rate": by_setting(0.1, stable_rate),
        "schedule": "linear",
        "init": "unit",
        "epochs": by_setting(100, enough(3, 100_000)),
    }

from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, by_setting, gentle_growth, per_unit, setting


@dataclass(frozen=True)
class Covariance(SynapticRule):
    """The covariance rule: Hebb's rule on the departures of input and output from their means.

    It can weaken a weight as well as strengthen it, and it learns from 0/1 inputs. It learns no bias:
    the boundary is put midway between the mean of the high rows and the mean of the low rows.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("and:coding=binary")
    >>> lr.network("covariance").fit(X, y).score(X, y)
    1.0
    """

    def change(self, s: Synapse) -> float:
        return self.rate * (s.y - s.y_mean) * (s.x - s.x_mean) - self.decay * s.w

    rate: float = setting(None, "the learning rate η", above=0)
    decay: float = setting(0.0, "the share of each weight that is forgotten in a step", low=0, high=1, symbol="λ")

    name = "covariance"
    family = "hebbian"
    source = "Sejnowski (1977), Storing covariance with nonlinearly interacting neurons"
    networks = ("single-layer", "hopfield")
    teacher = "usual"
    seeks = "axis"
    defaults = {
        "coding": "bipolar",
        "rate": by_setting(1.0, gentle_growth, per_unit),
        "epochs": by_setting(1, 20),
        "bias": by_setting("midway", False, "midway"),
    }
    textbook = {"rate": 1, "epochs": 1}

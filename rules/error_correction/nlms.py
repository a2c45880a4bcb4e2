from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, enough, setting, standard_if_needed


@dataclass(frozen=True)
class NLMS(SynapticRule):
    """Normalised LMS: the delta rule divided by the input's power, stable for 0 < η < 2 at any scale.

    With η = 1 each step removes the whole error on its row.

    >>> import learnrules as lr
    >>> lr.network("nlms", rate=1, epochs=1).fit([[300.0, 400.0]], [2.5]).predict([[300.0, 400.0]]).round(6)
    array([2.5])
    """

    def change(self, s: Synapse) -> float:
        return self.rate / (self.epsilon + s.power) * s.error * s.x

    rate: float = setting(None, "the learning rate η", above=0)
    epsilon: float = setting(1e-12, "guards against an input of zero", above=0, symbol="ε")

    name = "nlms"
    family = "error-correction"
    source = "Nagumo and Noda (1967), A learning method for system identification"
    networks = ("single-layer",)
    defaults = {
        "rate": 0.5,
        "schedule": "linear",
        "scale": standard_if_needed,
        "epochs": enough(100, 2_000, most=2_000_000),
    }
    textbook = {"rate": 0.5}

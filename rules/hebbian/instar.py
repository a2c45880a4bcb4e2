from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, by_setting, setting


@dataclass(frozen=True)
class Instar(SynapticRule):
    """Grossberg's instar: while a unit is active, its weights move toward its input.

    A teacher sets y to the target, 0 or 1, so each unit learns the mean row of its class. Without a teacher
    the unit is a threshold unit, and learns the rows that turn it on.

    >>> import learnrules as lr
    >>> lr.network("instar", rate=0.5, epochs=2, weights=[[0.0, 1.0]]).fit([[2, 1]]).weights_
    [array([[1.5, 1. ]])]
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.w)

    rate: float = setting(None, "the learning rate η", above=0, high=1)

    name = "instar"
    family = "hebbian"
    source = "Grossberg (1976), Adaptive pattern classification and universal recoding"
    networks = ("single-layer",)
    teacher = "usual"
    defaults = {"rate": 0.1, "schedule": "linear", "activation": by_setting("linear", "step"), "epochs": 20}
    textbook = {"rate": 0.5}

from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, by_setting, gentle_growth, per_unit, setting


@dataclass(frozen=True)
class Hebb(SynapticRule):
    """Hebb's rule: a weight grows when its input and its output are active together.

    A teacher sets y to the target. The rule needs ±1 inputs: an input of 0 teaches its weight nothing.
    Without a teacher the weights grow for ever, unless they decay.

    >>> import learnrules as lr
    >>> net = lr.network("hebb").fit(*lr.dataset("and:coding=bipolar"))
    >>> net.weights_, net.biases_
    ([array([[2., 2.]])], [array([-2.])])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * s.x - self.decay * s.w

    rate: float = setting(None, "the learning rate η", above=0)
    decay: float = setting(0.0, "the share of each weight that is forgotten in a step", low=0, high=1, symbol="λ")

    name = "hebb"
    family = "hebbian"
    source = "Hebb (1949), The Organization of Behavior"
    networks = ("single-layer", "hopfield", "bam")
    teacher = "usual"
    seeks = "axis"
    defaults = {"coding": "bipolar", "rate": by_setting(1.0, gentle_growth, per_unit), "epochs": by_setting(1, 20)}
    textbook = {"rate": 1, "epochs": 1}

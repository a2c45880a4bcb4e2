from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, setting


@dataclass(frozen=True)
class CorrelationLearning(SynapticRule):
    """The correlation rule: Hebb's rule with the target in place of the output.

    It never looks at its own answers, so one pass from zero weights is all that it can learn.

    >>> import learnrules as lr
    >>> lr.network("correlation").fit(*lr.dataset("or:coding=bipolar")).weights_
    [array([[2., 2.]])]
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.d * s.x

    rate: float = setting(1.0, "the learning rate η", above=0)

    name = "correlation"
    family = "hebbian"
    source = "Zurada (1992), Introduction to Artificial Neural Systems"
    networks = ("single-layer",)
    defaults = {"coding": "bipolar", "epochs": 1}
    textbook = {"epochs": 1}

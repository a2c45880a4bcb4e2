from dataclasses import dataclass

from learnrules.rules import Synapse, SynapticRule, per_unit, setting


@dataclass(frozen=True)
class Storkey(SynapticRule):
    """Storkey's rule: Hebbian storage, less what the network's fields already say about the pattern.

    net and back are the fields at the two ends of the connection. It holds far more patterns than Hebb's.

    >>> import learnrules as lr
    >>> patterns = lr.dataset("patterns:n=25,units=100").X
    >>> bool((lr.Hopfield("storkey").fit(patterns).predict(patterns) == patterns).all())
    True
    """

    def change(self, s: Synapse) -> float:
        here, there = s.net - s.w * s.x, s.back - s.w * s.y  # each field without this connection
        return self.rate * (s.y * s.x - s.y * there - here * s.x)

    rate: float = setting(None, "the learning rate η", above=0)

    name = "storkey"
    family = "hebbian"
    source = "Storkey (1997), Increasing the capacity of a Hopfield network without sacrificing functionality"
    networks = ("hopfield",)
    defaults = {"rate": per_unit}

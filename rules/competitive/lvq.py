from dataclasses import dataclass

from learnrules.rules import Synapse, described
from learnrules.rules.competitive.competitive import Competitive


@dataclass(frozen=True)
class LVQ(Competitive):
    """Learning vector quantisation (LVQ1): the winner moves toward a row of its own class, else away.

    Each unit has a label. d is +1 where it is the row's label and −1 where it is not.

    >>> import learnrules as lr
    >>> net = lr.network("lvq", weights=[[[0.0], [4.0]]], labels=["a", "b"], rate=0.5, epochs=1)
    >>> net.fit([[1.0]], ["b"]).weights_[0].ravel()
    array([-0.5,  4. ])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * s.d * (s.x - s.w)

    name = "lvq"
    source = "Kohonen (1990), The self-organizing map"
    defaults = {
        "rate": 0.05,
        "schedule": "linear",
        "units": described("up to 4 for each class", lambda job: (job.distinct(4 * job.classes),)),
    }
    textbook = {"rate": 0.1}

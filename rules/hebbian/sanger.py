from dataclasses import dataclass

from learnrules.rules import Synapse, described
from learnrules.rules.hebbian.oja import Oja


@dataclass(frozen=True)
class Sanger(Oja):
    """Sanger's generalised Hebbian rule: each unit learns what the units before it leave unexplained.

    x̂ is Σ y·w over this unit and those before it. The units find the principal directions, in order.

    >>> import learnrules as lr
    >>> abs(lr.network("sanger").fit([[2, 0], [-2, 0], [0, 1], [0, -1]]).weights_[0]).round(2)
    array([[1., 0.],
           [0., 1.]])
    """

    def change(self, s: Synapse) -> float:
        return self.rate * s.y * (s.x - s.explained)

    name = "sanger"
    source = "Sanger (1989), Optimal unsupervised learning in a single-layer linear feedforward neural network"
    seeks = "axes"
    defaults = Oja.defaults | {"units": described("3, or as many as the inputs", lambda job: (min(3, job.inputs),))}

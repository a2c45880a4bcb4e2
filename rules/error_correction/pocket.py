from dataclasses import dataclass

from learnrules.rules.error_correction.perceptron import Perceptron


@dataclass(frozen=True)
class Pocket(Perceptron):
    """Gallant's pocket: a perceptron that keeps the weights with the fewest errors so far.

    Where no line separates the classes a perceptron never settles, and its last weights may be poor.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor")
    >>> lr.network("pocket").fit(X, y).score(X, y)
    0.75
    """

    name = "pocket"
    source = "Gallant (1990), Perceptron-based learning algorithms"
    defaults = Perceptron.defaults | {"keep": "best"}

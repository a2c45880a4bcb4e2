from dataclasses import dataclass

from learnrules.rules.error_correction.perceptron import Perceptron


@dataclass(frozen=True)
class Pocket(Perceptron):
    """Gallant's pocket: a perceptron that keeps the weights with the fewest errors so far.

    Where no line separates the classes a perceptron never settles, and its last weights may be poor.

    This is a simplified form. It counts the errors on all rows after every change of the weights, or less often
    if there are over 2,000 rows. Gallant draws rows at random, and counts the errors only when the weights have
    had a longer run of right answers than those in the pocket.

    >>> import learnrules as lr
    >>> X, y = lr.dataset("xor")
    >>> lr.network("pocket").fit(X, y).score(X, y)
    0.75
    """

    name = "pocket"
    source = "Gallant (1990), Perceptron-based learning algorithms, in a simplified form"
    defaults = Perceptron.defaults | {"keep": "best"}

from dataclasses import dataclass

from learnrules.rules import Correction, GainRule, setting


@dataclass(frozen=True)
class RLS(GainRule):
    """Recursive least squares: after every row, the weights are the best fit to all the rows so far.

    The gain is k = Px / (λ + xᵀPx), and Δw = k·e with the error e = d − y. Then P becomes (P − k·xᵀP) / λ.
    P starts as I/ε, and is the inverse of εI + Σ x·xᵀ if λ = 1. So the weights are those of ridge regression
    with the penalty ε. With λ < 1, a row that is n steps old counts λⁿ times, and the weights can follow a change.

    >>> import learnrules as lr
    >>> net = lr.network("rls", epsilon=1, bias=False).fit([[1.0], [2.0]], [2.5, 4.75])
    >>> net.weights_[0].round(6)  # Σ x·d / (ε + Σ x²) = 12 / 6
    array([[2.]])
    """

    def change(self, c: Correction) -> float:
        return c.px / (self.forgetting + c.xpx) * c.error

    forgetting: float = setting(
        1.0, "λ, by which each older row counts less; 1 forgets nothing", above=0, high=1, symbol="λ"
    )
    epsilon: float = setting(0.001, "P starts as I/ε, so ε is the penalty on the weights", low=1e-20, symbol="ε")

    name = "rls"
    family = "error-correction"
    source = "Plackett (1950), Some theorems in least squares"
    networks = ("adaptive-filter",)
    textbook = {"epsilon": 0.1}

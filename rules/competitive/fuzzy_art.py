from dataclasses import dataclass

from learnrules.rules import ResonanceRule, Synapse, setting


@dataclass(frozen=True)
class FuzzyART(ResonanceRule):
    """Adaptive resonance for rows from 0 to 1: each cluster is a box that grows to hold its rows.

    w is a unit's template, and moves to x ∧ w, the smaller of the two in each place. x is the row followed by 1 minus
    the row. The unit with the largest ‖x ∧ w‖/(α + ‖w‖) is tried first, where ‖w‖ is the sum of w. It is reset unless
    its match, ‖x ∧ w‖/‖x‖, reaches the vigilance ρ. A new unit starts at its first row, whatever the rate.

    >>> import learnrules as lr
    >>> lr.network("fuzzy-art", vigilance=0.7).fit([[0.1], [0.9], [0.3]]).weights_[0].round(2).tolist()
    [[0.1, 0.7], [0.9, 0.1]]
    """

    def change(self, s: Synapse) -> float:
        return self.rate * (s.x < s.w) * (s.x - s.w)

    def choice_factor(self, size: float) -> float:
        return 1.0 / (self.alpha + size)

    rate: float = setting(None, "the learning rate, often written β; 1 is fast learning", above=0, high=1)
    alpha: float = setting(0.001, "the choice parameter α; a larger one favours small boxes", low=1e-30, high=1e9)

    name = "fuzzy-art"
    source = (
        "Carpenter, Grossberg and Rosen (1991), "
        "Fuzzy ART: fast stable learning and categorization of analog patterns by an adaptive resonance system"
    )
    defaults = {"rate": 1.0, "complement": True}

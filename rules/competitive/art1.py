from dataclasses import dataclass

from learnrules.rules import ResonanceRule, Synapse, described, setting


@dataclass(frozen=True)
class ART1(ResonanceRule):
    """Adaptive resonance for binary rows: a cluster keeps only the inputs that all its rows have on.

    w is a unit's template, or top-down weights, and becomes x ∧ w. Its bottom-up weights are L·w/(L − 1 + ‖w‖),
    where ‖w‖ counts the ones. The unit with the largest net input is tried first. It is reset unless its match,
    ‖x ∧ w‖/‖x‖, reaches the vigilance ρ.

    >>> import learnrules as lr
    >>> rows = [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0], [0, 0, 1, 1]]
    >>> lr.network("art1", vigilance=0.4).fit(rows).predict(rows)
    array([0, 1, 0, 1])
    """

    def change(self, s: Synapse) -> float:
        return s.x * s.w - s.w

    def choice_factor(self, size: float) -> float:
        return self.gain / (self.L - 1.0 + size)

    L: float = setting(2.0, "the L of the bottom-up weights; near 1 it favours small templates", above=1, high=1e9)
    gain: float = setting(None, "the numerator of the bottom-up weights", above=0, high=1e9)

    name = "art1"
    source = (
        "Carpenter and Grossberg (1987), "
        "A massively parallel architecture for a self-organizing neural pattern recognition machine"
    )
    takes = "binary"
    defaults = {
        "gain": described("L", lambda job: job.own("L")),
        "bottom_up": described("1 / (1 + n), for n inputs", lambda job: 1 / (1 + job.width)),
    }

from dataclasses import dataclass

from learnrules.rules import Job, SettingError, setting
from learnrules.rules.competitive.lvq import LVQ


@dataclass(frozen=True)
class LVQ2(LVQ):
    """LVQ2: near the border between the two nearest units, the right one moves toward the row and the wrong one away.

    d is +1 for a unit that has the row's label, else −1. y is 1 for both units if the winner is wrong, the runner-up
    is right, and the row is in the window: the ratio of its two distances is above (1 − window)/(1 + window).
    Otherwise no unit moves. It refines the border, so it does best from the units that lvq has found.

    >>> import learnrules as lr
    >>> net = lr.network("lvq2", weights=[[0.0], [5.0]], labels=["a", "b"], rate=0.5, epochs=1)
    >>> net.fit([[2.0]], ["b"]).weights_[0].ravel()
    array([-1. ,  3.5])
    """

    def pair_outcome(self, ratio: float, winner_d: float, runner_up_d: float) -> float:
        in_window = ratio > (1.0 - self.window) / (1.0 + self.window)
        labels_suit = winner_d != runner_up_d if self.either else winner_d < runner_up_d
        return 1.0 * (in_window and labels_suit)

    window: float = setting(0.3, "the relative width of the window; at 1 it has no limit", above=0, high=1)
    either: bool = setting(False, "LVQ2.1: also learn if the winner is right and the runner-up wrong")

    def check(self, job: Job) -> None:
        if job.metric == "dot":
            raise SettingError("The window compares two distances, so metric cannot be dot. Use euclidean or cosine.")

    name = "lvq2"
    defaults = LVQ.defaults | {"rate": 0.1}

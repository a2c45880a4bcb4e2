"""A Boltzmann machine can be worked by hand if its correlations are found by listing every state."""

from learnrules.networks.core.epoch_replay import EpochReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.replay import Array, Begin, Replay, State
from learnrules.rules.errors import SettingError


class MachineReplay(EpochReplay):
    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """A correlation adds up the rounded probabilities of all the states."""
        return super().leeway(k, state, decimals) + 2 * self.rate_at(k) * 2 ** self.shapes[0][0]


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if job.sampling != "exact" or job.flip or not job.epochs:
        raise SettingError(
            f"{job.title} samples its units at random, so it cannot be worked by hand. "
            "The learning of a small machine can be, with --sampling exact."
        )
    return MachineReplay(begin)

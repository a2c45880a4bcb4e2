"""Replays backpropagation through time."""

from collections.abc import Iterator

from learnrules.networks.core.epoch_replay import EpochReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.replay import Array, Begin, Replay, Slip, State
from learnrules.rules.errors import SettingError

from .elman import SimpleRecurrent


class ElmanReplay(EpochReplay):
    def has_biases(self) -> bool:
        """They learn even if they start at 0."""
        return True

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """Each time in the step adds a rounded change, and so does the hidden state that the step starts from."""
        return super().leeway(k, state, decimals) * (1 + len(self.rows_at(k)))

    def common_slips(self) -> Iterator[Slip]:
        """The rows of a sequence have only one order."""
        return (slip for slip in super().common_slips() if slip.name != "order")

    def rarer_slips(self) -> Iterator[Slip]:
        return (slip for slip in super().rarer_slips() if slip.name != "order")


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if not isinstance(job.network, SimpleRecurrent) or not job.epochs:
        raise SettingError(f"{job.title} cannot be worked by hand: it makes no updates, step by step, to mark.")
    return ElmanReplay(begin)

"""Replays recursive least squares. P depends only on the rows, so a student's own weights do not change it."""

from collections.abc import Iterator

import numpy as np

from learnrules.networks.core.answer_replay import AnswerReplay
from learnrules.networks.core.epoch_replay import EpochReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.replay import Array, Begin, Replay, Slip, State


class FilterReplay(EpochReplay):
    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """Each step so far has left rounding errors in P. They reach the weights through the gain, times the error."""
        self.take(k, state, self.step)
        net = self.engine.net
        size = np.abs(net.x).sum()
        of_p = sum(2 + size + np.abs(record.px).max() for record in self.records[:k]) / net.forgetting**k
        of_gain = 1 + (1 + of_p * size) * (1 + np.abs(net.gain) * size) / (net.forgetting + net.xpx)
        of_weights = 1 + np.abs(net.error).T * of_gain + np.abs(net.gain) * net.x.size
        return of_weights.ravel()[self.places]

    def _with_first_p(self, k: int, state: State) -> State:
        return self.step(k, state._replace(memory=self.start.memory))

    def rarer_slips(self) -> Iterator[Slip]:
        yield from super().rarer_slips()
        yield Slip("left-out", "You did not update P.", self._with_first_p)


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    return FilterReplay(begin) if job.epochs else AnswerReplay(begin, probes)

"""Replays the storage of patterns in a Hopfield net or a BAM."""

import functools
from collections.abc import Iterator

import numpy as np

from learnrules.networks.core import slips
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.replay import Slip, State

from .buffers import store


class StorageReplay(LearningReplay):
    """A step adds one pattern, or one pair."""

    def step(
        self, k: int, state: State, *, item: int | None = None, recoded: bool = False, diagonal: bool | None = None
    ) -> State:
        record = self.records[k if item is None else item]
        x, y = record.x, record.get("d", record.x)
        if recoded:
            x, y = (np.maximum(side, 0) if self._is_bipolar() else 2 * side - 1 for side in (x, y))
        w = np.array(state.values[~self.is_bias].reshape(self.shapes[0]), order="F")
        kept = self.net.network_settings_.get("diagonal", True) if diagonal is None else diagonal
        store(self.net.rule_, w, x[None], y[None], record.get("mean", 0.0), kept)
        return state._replace(values=self.row_of([w], record.biases))

    def _is_bipolar(self) -> bool:
        return any(record.x.min() < 0 for record in self.records)

    def common_slips(self) -> Iterator[Slip]:
        yield from super().common_slips()
        used = "0 and 1, and not as −1 and +1" if self._is_bipolar() else "−1 and +1, and not as 0 and 1"
        yield Slip("coding", f"You stored the patterns as {used}.", functools.partial(self.step, recoded=True))
        if self.acts("diagonal"):
            yield self.other_diagonal()

    def other_diagonal(self) -> Slip:
        slip = super().other_diagonal()
        return slip._replace(move=functools.partial(self.step, diagonal=bool(slip.settings["diagonal"])))

    def rarer_slips(self) -> Iterator[Slip]:
        yield from (slip for slip in super().rarer_slips() if slip.name != "diagonal")
        yield from (slip for _, slip in slips.other_orders(self, "patterns"))
        for what, count in {"units": self.shapes[0][1], "patterns": self.per_epoch}.items():
            words = f"You divided by the number of {what}."
            yield Slip("scaled", words, slips.change_times(self, 1 / count), {"rate": (self.rate or 1) / count})

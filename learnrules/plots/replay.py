"""A network's training, run again on a copy to see the stages on the way."""

from collections.abc import Iterator

import numpy as np

from learnrules.data import Dataset
from learnrules.experiments.setup import stores_patterns
from learnrules.networks import Network

from .subject import taught


def targets_for(net: Network, data: Dataset) -> np.ndarray | None:
    """The targets, if the network learned with them or, before it is fitted, usually would."""
    if net.__sklearn_is_fitted__():
        return data.y if taught(net) and net.network_settings_["task"] != "autoencode" else None
    return None if stores_patterns(net) or net.resolved()[0].teacher == "rare" else data.y


def milestones(last: int, most: int) -> list[int]:
    """Up to `most` steps from 0 to `last`: every one at first, then ever further apart."""
    spread = np.maximum(np.arange(most), np.round(last * np.linspace(0, 1, most) ** 3))
    return np.unique(np.minimum(spread, last)).astype(int).tolist()


class Replay:
    """`final` is a trained copy. Iterating trains another, and yields each stage with its step."""

    def __init__(self, net: Network, data: Dataset, most: int) -> None:
        self.X, self.y = data.X, targets_for(net, data)
        self.final = net.with_settings()
        run = self.final.start(self.X, self.y, copy=False)
        run.finish()
        self.steps = milestones(run.steps, most)

    def __iter__(self) -> Iterator[tuple[int, Network]]:
        return self.final.report().replay(self.X, self.y, self.steps)

    def rows(self) -> dict[int, np.ndarray]:
        """The row that each of those steps learned from, where a step learns from one."""
        twin = self.final.with_settings()
        run = twin.start(self.X, self.y, copy=False)
        training = np.delete(self.X, getattr(twin, "validation_rows_", []), axis=0)
        found = {}
        for step in filter(None, self.steps):
            run.advance(step - 1 - run.steps)
            record = run.step()
            if record is None or len(record.get("rows", ())) != 1:
                break
            found[step] = training[record.rows]
        return found

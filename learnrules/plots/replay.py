"""A network's training, run again on a copy to see the stages on the way."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Hopfield, Memory

from .subject import taught


def targets_for(net: Any, data: Dataset) -> np.ndarray | None:
    """The targets, if the network learned with them or, before it is fitted, usually would."""
    if net.__sklearn_is_fitted__():
        return data.y if taught(net) and net.network_settings_["task"] != "autoencode" else None
    return None if isinstance(net, Hopfield) or net.resolved()[0].teacher == "rare" else data.y


def milestones(last: int, most: int) -> list[int]:
    """Up to `most` steps from 0 to `last`: every one at first, then ever further apart."""
    spread = np.maximum(np.arange(most), np.round(last * np.linspace(0, 1, most) ** 3))
    return np.unique(np.minimum(spread, last)).astype(int).tolist()


class Replay:
    """`final` is a trained copy. Iterating trains another, and yields it at each of `steps`."""

    def __init__(self, net: Any, data: Dataset, most: int) -> None:
        self.X, self.y = data.X, targets_for(net, data)
        self.final = net.with_settings()
        run = self.final.start(self.X, self.y, copy=False)
        run.finish()
        self.steps = milestones(run.steps, most)
        if isinstance(net, Memory):  # it can answer once it holds k rows
            self.steps = [step for step in self.steps if step >= self.final.network_settings_["k"]]

    def __iter__(self) -> Iterator[Any]:
        twin = self.final.with_settings()
        if isinstance(twin, Memory) and self.y is not None:
            twin.set_params(task=self.final.network_settings_["task"])
            yield from (twin.fit(self.X[:step], self.y[:step]) for step in self.steps)
            return
        run = twin.start(self.X, self.y, copy=False)
        for step in self.steps[:-1]:
            run.advance(step - run.steps)
            yield twin
        yield self.final

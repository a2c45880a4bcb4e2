"""A training in progress, which can be finished at once or taken step by step."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING:
    from .monitor import Monitor
    from .network import Network


class Result(NamedTuple):
    """How a run ended: converged, level, validation, epochs, max_steps, stalled, stored or interrupted."""

    stop: str
    epochs: int
    updates: int  # the steps that changed a weight


class Step(dict[str, Any]):
    """The record of one step. Its entries are also attributes: `step.weights`."""

    def __getattr__(self, name: str) -> Any:
        try:
            return self[name]
        except KeyError:
            raise AttributeError(f"This step has no {name}. It has: {', '.join(self)}.") from None

    def _repr_html_(self) -> str:
        from html import escape

        rows = (f"<tr><th>{name}</th><td>{escape(str(value))}</td></tr>" for name, value in self.items())
        return f"<table>{''.join(rows)}</table>"


class Run:
    """Takes a network through its steps. Iterating yields the record of each."""

    steps_per_epoch: int
    rounds = 1  # how often it goes through its epochs
    has_curve = True  # it adds measures to the network's history in each epoch
    tallies = False  # its loop watches the usual levels of `stop` by itself
    monitor: "Monitor | None" = None  # takes further measures at the end of each epoch

    def __init__(self, network: "Network") -> None:
        self.network = network
        self.steps = 0
        self.done = False

    def advance(self, steps: int) -> None:
        """Take up to so many steps."""
        raise NotImplementedError

    def step(self) -> Step | None:
        """Take one step and return its record, or None if there is none left to take."""
        raise NotImplementedError

    def follow(self, monitor: "Monitor") -> None:
        """Add the monitor's measures to the history."""
        self.monitor = monitor

    def planned_work(self) -> float:
        """The work of the whole run if it does not stop early, as `engine/choice.py` counts it. 0 if it is little."""
        return 0.0

    def watch(self, run: "Run") -> None:
        """Called several times a second while the run advances. Replace it to show progress, or to raise."""

    def finish(self) -> None:
        try:
            self.advance(2**62)
        except KeyboardInterrupt:
            self.network.result_ = self.network.result_._replace(stop="interrupted")
            raise

    def __iter__(self) -> Iterator[Step]:
        while (record := self.step()) is not None:
            yield record

    def _record(self, **entries: Any) -> Step:
        weights, biases = self.network.weights_, self.network.biases_
        return Step(step=self.steps, **entries, weights=list(map(np.copy, weights)), biases=list(map(np.copy, biases)))


class OnePass(Run):
    """A run that stores its items once. `store(first, last)` takes some, and `describe(i)` tells of one."""

    has_curve = False

    def __init__(self, network: "Network", items: int, store: Callable[[int, int], None], describe: Callable) -> None:
        super().__init__(network)
        self.steps_per_epoch, self.store, self.describe = items, store, describe
        self.before, self.earlier = network.result_, network.history_
        self.advance(0)

    def advance(self, steps: int) -> None:
        last = min(self.steps + steps, self.steps_per_epoch)
        if last > self.steps:
            self.store(self.steps, last)
        self.steps, self.done = last, last == self.steps_per_epoch
        epochs = self.before.epochs + (last > 0)
        self.network.result_ = Result("stored" if self.done else "running", epochs, self.before.updates + last)
        self.network.history_ = {"epoch": np.arange(1, epochs + 1)}
        if self.monitor and self.done and last:
            for name, value in self.monitor.line().items():
                self.network.history_[name] = np.append(self.earlier.get(name, [np.nan] * (epochs - 1)), value)

    def step(self) -> Step | None:
        if self.done:
            return None
        before = list(map(np.copy, self.network.weights_))
        self.advance(1)
        entries = {"epoch": 1, **self.describe(self.steps - 1), "old_weights": before}
        if [w.shape for w in before] == [w.shape for w in self.network.weights_]:  # else the item added a unit
            entries["change"] = [new - old for new, old in zip(self.network.weights_, before)]
        return self._record(**entries)

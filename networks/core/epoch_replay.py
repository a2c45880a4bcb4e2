"""Replays the step of a network that trains in the epoch loop."""

import copy
import functools
from collections.abc import Callable, Iterator

import numpy as np

from learnrules.networks.engine.epoch_run import EpochRun
from learnrules.networks.engine.epochs import TALLIES, Turn

from . import slips
from .learning_replay import RowReplay
from .replay import Array, Move, Slip, State


class EpochReplay(RowReplay):
    """Calls the function `learn` of a network's epoch loop, on the loop's own buffers."""

    run: EpochRun

    def prepare(self) -> None:
        self.engine = self.run.engine
        self.learn: Callable = vars(self.engine.kernel.loop)["learn"]
        self.parameters = self.engine.net.parameters
        self.first_parameters = self.parameters.copy()
        self.memory = self.lasting_buffers()
        super().prepare()
        twin = copy.copy(self.net)
        twin._show(np.arange(len(self.parameters)))
        self.places = self.row_of(twin.weights_, twin.biases_).astype(int)  # of a row's values among the parameters

    def lasting_buffers(self) -> dict[str, Array]:
        """The buffers, besides the parameters, that one step leaves for the next."""
        return {name: part for name, part in self.net.state_.items() if name != "steps"}

    def remembered(self) -> dict[str, Array]:
        return {name: part.copy() for name, part in self.memory.items()}

    def _unused_rows(self, k: int) -> Array:
        job = self.run.job
        return np.arange(job.rows)[k % self.per_epoch * job.batch_rows :][: job.batch_rows]

    def rate_at(self, k: int) -> float:
        return self.records[min(k, len(self.records) - 1)].rate

    def step(
        self,
        k: int,
        state: State,
        *,
        item: int | None = None,
        rows: Array | None = None,
        rate: float | None = None,
        learn: Callable | None = None,
        inputs: Array | None = None,
        targets: Array | None = None,
    ) -> State:
        """Each further keyword replaces that part of the step."""
        self.load(state)
        rows = self.rows_at(k if item is None else item) if rows is None else rows
        rate = self.rate_at(k) if rate is None else rate
        progress = k // self.per_epoch / max(self.run.plan.epochs - 1, 1)
        first = k % self.per_epoch * self.run.plan.batch
        order = np.concatenate([np.zeros(first, int), rows])[None]
        turn = Turn(order, True, first, len(rows), self.run.log.keys[0], k, rate, progress)
        X = self.run.X if inputs is None else inputs
        D = self.run.D if targets is None else targets
        (learn or self.learn)(self.engine.values, self.engine.net, X, D, turn, np.zeros((len(TALLIES), 1)))
        return State(self.unload(), state.memory | self.remembered(), state.epoch_start)

    def load(self, state: State) -> None:
        """Put a state into the buffers."""
        self.parameters[:] = self.first_parameters
        self.parameters[self.places] = state.values
        for name, part in self.memory.items():
            part[...] = state.memory.get(name, 0)

    def unload(self) -> Array:
        """The row of the answer that the buffers hold."""
        return self.parameters[self.places].astype(float)

    def rate_times(self, factor: float) -> Move:
        return lambda k, state: self.step(k, state, rate=factor * self.rate_at(k))

    def without_rate(self) -> Move:
        return functools.partial(self.step, rate=1.0)

    def rarer_slips(self) -> Iterator[Slip]:
        """Where a step has further terms, such as momentum, a wrong rate differs from a wrong change."""
        yield from super().rarer_slips()
        if self.rate:
            yield slips.wrong_sign(self)._replace(move=self.rate_times(-1))
            for factor, slip in zip((2, 0.5), slips.wrong_factors(self, self.rate)):
                yield slip._replace(move=self.rate_times(factor))
        if self.rate_at(0) != self.rate_at(len(self.records)):
            move = functools.partial(self.step, rate=self.rate_at(0))
            yield Slip("left-out", "You did not lower the rate.", move, {"schedule": "constant", "factor": None})

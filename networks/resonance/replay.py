"""Replays adaptive resonance. A row holds every unit that the exercise will use, also before it is in use."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from learnrules.networks.core import slips
from learnrules.networks.core.job import Job
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.replay import Array, Begin, Move, Replay, Slip, State, flat, limited, names_of
from learnrules.networks.engine.epochs import TALLIES, Turn

from .network import Resonance
from .run import GrowingRun


class ResonanceReplay(LearningReplay):
    """A unit that is not yet in use has a template of ones."""

    net: Resonance
    run: GrowingRun
    spare_units = 0

    def prepare(self) -> None:
        first = [w.copy() for w in self.net.weights_]
        self.records = limited(self.run, self.run.job.width)
        units = min(len(self.net.weights_[0]) + self.spare_units, len(self.run.engine.net.w))
        self.shapes = [(units, self.run.job.width)] * len(first)
        self.columns = names_of("w", [np.empty(shape) for shape in self.shapes])
        self.is_bias = np.zeros(len(self.columns), bool)
        self.start = State(self.row_of(first, []), {}, self.row_of(first, []))
        self.answer = np.array([self.row_of(record.weights, []) for record in self.records])
        self.per_epoch = self.run.steps_per_epoch
        self.most_steps = len(self.records)

    def row_of(self, weights: list[Array], biases: list[Array]) -> Array:
        units, width = self.shapes[0]
        unused = (1.0, self.run.job.bottom_up)
        return flat([np.vstack([w, np.full((units, width), value)])[:units] for w, value in zip(weights, unused)])

    def filled_rows(self, rows: list[Array]) -> Iterator[Array]:
        """A row may hold only the units in use, and only their templates. A final result may have a line for each."""
        units, width = self.shapes[0]
        for table, layers in itertools.product([rows, [np.concatenate(rows)]], range(len(self.shapes), 0, -1)):
            if all(len(row) % (layers * width) == 0 and len(row) <= layers * width * units for row in table):
                given = np.array([self.row_of(list(row.reshape(layers, -1, width)), []) for row in table])
                yield np.pad(given, [(0, 0), (0, len(self.columns) - given.shape[1])], constant_values=np.nan)

    def other_replays(self) -> Iterator[Replay]:
        """A student may have added more units than are needed."""
        yield RoomyReplay(self.begin)

    def step(
        self,
        k: int,
        state: State,
        *,
        item: int | None = None,
        rate: float | None = None,
        vigilance: float | None = None,
    ) -> State:
        """Each further keyword replaces that setting."""
        engine, job = self.run.engine, self.run.job
        field = engine.net if vigilance is None else engine.net._replace(vigilance=vigilance)
        layers = state.values.reshape(len(self.shapes), *self.shapes[0])
        blank = (layers[0] == 1).all(axis=1)
        if self.net.binary:
            blank &= np.isclose(layers[1], job.bottom_up, atol=0.006).all(axis=1)
        used = int(np.flatnonzero(~blank).max(initial=-1)) + 1
        field.used[0] = used
        field.w[:] = 1
        field.w[:used] = layers[0, :used]
        field.sizes[:] = field.w.sum(axis=1)
        field.factors[:] = job.bottom_up
        learned = self.net._learned_factors(self.net.rule_, field.w[:used])
        if self.net.binary:  # given bottom-up weights count as they are, and rounded ones as the exact ones
            written = layers[1, :used].max(axis=1)
            learned = np.where(np.abs(written - learned) < 0.006, learned, written)
        field.factors[:used] = learned
        rows = self.rows_at(k if item is None else item)
        turn = Turn(rows[None], True, 0, 1, 0, k, rate or self.rate or 1.0, 0.0)
        learn = vars(engine.kernel.loop)["learn"]
        learn(engine.values, field, self.run.X, self.run.D, turn, np.zeros((len(TALLIES), 1)))
        self.net._adopt_field(field)
        return state._replace(values=self.row_of(self.net.weights_, []))

    def without_rate(self) -> Move:
        return functools.partial(self.step, rate=1.0)

    def common_slips(self) -> Iterator[Slip]:
        words = "You skipped the vigilance test: the unit with the largest net input must also match the row."
        yield Slip("winner", words, functools.partial(self.step, vigilance=0.0))
        if self.rate not in (None, 1):
            yield Slip("no-rate", "You left out the learning rate.", self.without_rate())
        if self.per_epoch > 1:
            yield next(slips.other_orders(self))[1]

    def rarer_slips(self) -> Iterator[Slip]:
        words = "You reset a unit whose match equals the vigilance. Such a unit accepts the row."
        yield Slip("tie", words, functools.partial(self.step, vigilance=self.run.job.vigilance + 1e-9))
        yield from [slip for _, slip in slips.other_orders(self)][1:]
        yield slips.no_update(self)


class RoomyReplay(ResonanceReplay):
    spare_units = 4


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    return ResonanceReplay(begin)

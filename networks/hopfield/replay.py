"""Replays a recall in a Hopfield net or a BAM."""

import functools
import itertools
from collections.abc import Iterator
from types import SimpleNamespace

import numpy as np

from learnrules.networks.boltzmann.enumeration import Energy
from learnrules.networks.core import slips
from learnrules.networks.core.job import Job
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.levels import to_states, to_values
from learnrules.networks.core.replay import MOST_STEPS, Array, Begin, Replay, Slip, State, limited, names_of
from learnrules.rules import ClosedFormRule
from learnrules.rules.errors import SettingError

from .bidirectional import Bidirectional
from .buffers import relax
from .hopfield import Hopfield
from .storage_replay import StorageReplay

TIES = {
    "high": "turned a unit on",
    "low": "turned a unit off",
    "keep": "left a unit as it was",
    "zero": "set a unit to 0",
}


class RecallReplay(Replay):
    """A step visits one unit, or several at once. A row holds the state in the values of the patterns."""

    period = "sweep"
    stops_by_itself = True
    net: Hopfield

    def prepare(self) -> None:
        self.run.finish()
        if self.probes is None or len(self.probes) != 1:
            raise SettingError("One recall is marked at a time. Give --probe a single row.")
        self.read_recall(self.probes[0])
        if self.using.temperature:
            raise SettingError("At a temperature the units flip at random, so the recall cannot be worked by hand.")
        self.shapes = [self.start.values.shape]
        self.most_steps = min(self.using.sweeps * self.per_epoch, MOST_STEPS)

    def read_recall(self, probe: Array) -> None:
        """Set the attributes of a replay, and `visits`: the units that each step of the recall visits."""
        self.using = self.net._recalling()
        self.energy = self.net._energy()
        self.levels = self.net.levels_
        self.records = limited(self.net.recall_steps(probe), len(probe))
        self.visits = [np.atleast_1d(record.unit) for record in self.records]
        self.answer = np.array([record.state for record in self.records], float)
        self.per_epoch = sum(record.sweep == 1 for record in self.records)
        self.columns = names_of("s", [probe])
        self.start = State(probe, {}, probe)

    def other_replays(self) -> Iterator[Replay]:
        """The storage of the patterns."""
        if self.run.steps:
            yield replay(self.begin, self.net.job(), None)

    def units_at(self, k: int) -> Array:
        return self.visits[k if k < len(self.visits) else k % self.per_epoch]

    def step(
        self,
        k: int,
        state: State,
        *,
        item: int | None = None,
        units: Array | None = None,
        energy: Energy | None = None,
        levels: Array | None = None,
        **settings: object,
    ) -> State:
        """Each further keyword replaces that part of the step."""
        energy = self.energy if energy is None else energy
        levels = self.levels if levels is None else levels
        units = self.units_at(k if item is None else item) if units is None else units
        using = SimpleNamespace(**vars(self.using) | {"sweeps": 1, "sequence": tuple(units + 1)} | settings)
        states = relax(energy, using, to_states(state.values, levels, energy.low)[None], None)[0][0]
        return state._replace(values=to_values(states, levels, energy.low).astype(float))

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        return np.zeros(len(state.values))

    def _from_sweep_start(self, k: int, state: State) -> State:
        after = self.step(k, state._replace(values=state.epoch_start))
        visited = np.isin(np.arange(len(state.values)), self.units_at(k))
        return state._replace(values=np.where(visited, after.values, state.values))

    def _in_other_coding(self, k: int, state: State, written: bool) -> State:
        """The units take the other low state. The student may have `written` that state too."""
        low = -1 - self.energy.low
        levels = np.array([low, 1]) if written else self.levels
        if written:
            state = state._replace(values=np.where(state.values == self.levels[0], low, state.values))
        return self.step(k, state, energy=self.energy._replace(low=low), levels=levels)

    def _ties(self) -> Iterator[Slip]:
        for tie, words in TIES.items():
            if tie != self.using.tie:
                yield Slip(
                    "tie", f"You {words} at a net input of 0.", functools.partial(self.step, tie=tie), {"tie": tie}
                )

    def _codings(self) -> Iterator[Slip]:
        coding, states = ("bipolar", "−1 and +1") if self.energy.low == 0 else ("binary", "0 and 1")
        for written in (False, True):
            move = functools.partial(self._in_other_coding, written=written)
            yield Slip("coding", f"You gave the units the states {states}.", move, {"coding": coding})

    def _with_weights(self, name: str, words: str, w: Array, b: Array) -> Slip:
        return Slip(name, words, functools.partial(self.step, energy=self.energy._replace(w=w, b=b)))

    def common_slips(self) -> Iterator[Slip]:
        w, b = self.energy.w, self.energy.b
        yield self._with_weights("sign", "Your net input has the wrong sign.", -w, -b)
        yield next(self._ties())
        yield next(self._codings())
        if b.any():
            yield self._with_weights("no-bias", "You left the threshold or the bias out of the net input.", w, 0 * b)
        yield from self.slips_of_visits()

    def slips_of_visits(self) -> Iterator[Slip]:
        if self.using.update == "async":
            words = "You updated all the units from the same old state. Here each one sees the latest state."
            yield Slip(
                "synchronous", words, self._from_sweep_start, {"update": "sync", "order": None, "sequence": None}
            )
            yield from itertools.islice(self._orders(), 1)
        else:
            words = "You updated one unit at a time. Here all are updated at once, from the old state."
            move = functools.partial(self.step, update="async")
            yield Slip("synchronous", words, move, {"update": "async", "order": "given"})
        if self.run.steps:
            kept = self.using.diagonal
            words = "You left out each unit's link to itself." if kept else "You kept each unit's link to itself."
            yield self.under("diagonal", words, diagonal=not kept)

    def _orders(self) -> Iterator[Slip]:
        for order, slip in slips.other_orders(self, "units") if self.using.update == "async" else ():
            yield slip._replace(
                settings={"sequence": [int(self.visits[place][0]) + 1 for place in order], "order": None}
            )

    def rarer_slips(self) -> Iterator[Slip]:
        for kind in (self._ties, self._codings, self._orders):
            yield from itertools.islice(kind(), 1, None)
        if self.energy.b.any():
            yield self._with_weights("sign", "Your threshold has the wrong sign.", self.energy.w, -self.energy.b)
        yield slips.no_update(self)
        yield from self._from_recoded_patterns()

    def _from_recoded_patterns(self) -> Iterator[Slip]:
        """A right recall, with weights from patterns that were stored in the other coding."""
        for storage in self.other_replays():
            for slip in storage.common_slips():
                if slip.name == "coding" and storage.shapes[0] == self.energy.w.shape:
                    w = storage.answer_by(slip.move)[-1, : self.energy.w.size].reshape(self.energy.w.shape)
                    yield self._with_weights("coding", slip.words, w, self.energy.b)


class BidirectionalReplay(RecallReplay):
    """A step is a pass from one layer to the other. A row holds x and then y, in the states of the units."""

    net: Bidirectional  # type: ignore[assignment]

    def read_recall(self, probe: Array) -> None:
        backward = len(probe) != self.net.n_features_in_
        both, (state,) = self.net._as_hopfield(probe[None], int(backward))
        outputs, inputs = self.net.weights_[0].shape
        order = np.roll(np.arange(len(state)), 0 if backward else inputs)  # that net has the unknown layer first
        self.using = both._recalling()
        self.energy = both._energy()._replace(w=both.weights_[0][order][:, order])
        self.levels = both.levels_
        layers = [np.arange(inputs), inputs + np.arange(outputs)]
        self.records = limited(self.net.passes(probe, backward), len(state))
        self.visits = [layers[record.direction == "forward"] for record in self.records]
        self.per_epoch = 2
        self.columns = names_of("x", [layers[0]]) + names_of("y", [layers[1]])
        self.start = State(state[order], {}, state[order])
        self.answer = np.tile(self.start.values, (len(self.records), 1))
        for k, record in enumerate(self.records):
            self.answer[k:, self.visits[k]] = record.state

    def shorter_rows(self) -> Iterator[Array]:
        """The layer that was asked for."""
        yield self.visits[0]

    def slips_of_visits(self) -> Iterator[Slip]:
        yield from ()

    def _orders(self) -> Iterator[Slip]:
        yield from ()


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if probes is None:
        return LearningReplay(begin) if isinstance(job.rule, ClosedFormRule) else StorageReplay(begin)
    return BidirectionalReplay(begin, probes) if isinstance(job.network, Bidirectional) else RecallReplay(begin, probes)

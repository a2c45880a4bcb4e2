"""Replays the settling of a network with real-valued states. A row holds the outputs after a step."""

import functools
from collections.abc import Iterator

import numpy as np

from learnrules.networks.core import slips
from learnrules.networks.core.job import Job
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.replay import (
    MOST_STEPS,
    Array,
    Begin,
    Move,
    Replay,
    Slip,
    State,
    is_round,
    limited,
    names_of,
)
from learnrules.rules.errors import SettingError

from .hamming import Hamming
from .network import Dynamic
from .step import moves


class DynamicReplay(Replay):
    net: Dynamic

    def prepare(self) -> None:
        self.run.finish()
        if self.probes is None or len(self.probes) != 1:
            raise SettingError("One recall is marked at a time. Give --probe a single row.")
        start = self.net.recall_start(self.probes[0])
        self.circuit = self.net._circuit()._replace(steps=1)
        self.external = start.external
        self.start = State(start.state, {}, start.state)
        self.records = limited(self.net.recall_steps(self.probes[0]), len(start.state))
        self.answer = np.array([record.state for record in self.records])
        self.columns = names_of("y", [start.state])
        self.shapes = [start.state.shape]
        self.per_epoch = 1
        self.stops_by_itself = not self.circuit.counted
        self.most_steps = self.net.network_settings_["max_steps"] or MOST_STEPS

    def step(
        self, k: int, state: State, *, item: int | None = None, w: Array | None = None, external: Array | None = None
    ) -> State:
        """Each further keyword replaces that part of the step."""
        circuit = self.circuit if w is None else self.circuit._replace(w=w)
        external = self.external if external is None else external
        move = next(moves(circuit, circuit.rule.state_for(state.values[None]), external[None]))
        return state._replace(values=circuit.rule.output(move.state[0]))

    def other_replays(self) -> Iterator[Replay]:
        """The storage of the patterns."""
        if self.run.steps and not isinstance(self.net, Hamming):
            yield LearningReplay(self.begin)

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """A net input has a product for each unit, and so may have as many rounding errors."""
        if is_round(self.circuit.w * state.values, decimals) and is_round(self.step(k, state).values, decimals):
            return np.zeros(len(state.values))
        return self.usual_leeway(k, state) + np.count_nonzero(self.circuit.w, axis=1)

    def _with(self, w: Array) -> Move:
        return functools.partial(self.step, w=w)

    def _one_at_a_time(self, k: int, state: State) -> State:
        for unit in range(len(state.values)):
            values = state.values.copy()
            values[unit] = self.step(k, state).values[unit]
            state = state._replace(values=values)
        return state

    def common_slips(self) -> Iterator[Slip]:
        own = np.diag(self.circuit.w.diagonal())
        others = self.circuit.w - own
        yield Slip("sign", "What the other units send has the wrong sign.", self._with(own - others))
        words = "You used new outputs within the step. All units are updated at once, from the old ones."
        yield Slip("synchronous", words, self._one_at_a_time)
        if self.net.rule_.competes:
            words = "You let each unit inhibit itself too. Only the other units inhibit it."
            yield Slip("diagonal", words, self._with(self.circuit.w + np.diag(others.min(axis=1))))
        elif self.acts("diagonal") and self.run.steps and not own.any():
            yield self.under("diagonal", "You kept each unit's link to itself.", diagonal=True)
        elif own.any():
            yield Slip("diagonal", "You left out each unit's link to itself.", self._with(others))
        if self.external.any():
            yield Slip("no-bias", "You left out the external input.", functools.partial(self.step, external=0 * own[0]))

    def rarer_slips(self) -> Iterator[Slip]:
        own = np.diag(self.circuit.w.diagonal())
        for factor, words in [(2, "twice"), (0.5, "half")]:
            move = self._with(own + factor * (self.circuit.w - own))
            yield Slip("factor", f"You took {words} of what the other units send.", move)
        yield slips.no_update(self)


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if probes is None and isinstance(job.network, Hamming):
        raise SettingError('A Hamming net is marked on a recall. Give its start, as in --probe "1 1 -1".')
    return LearningReplay(begin) if probes is None else DynamicReplay(begin, probes)

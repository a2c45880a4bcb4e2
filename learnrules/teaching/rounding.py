"""Decides whether a written row is the result of some steps, up to rounding."""

import enum
import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.replay import Array, Move, Replay, State, is_round, rounded

from .readings import Reading

FEWEST_DECIMALS = 2  # fewer are taken for trailing zeros that were dropped
MOST_DECIMALS = 9
MOST_DIGITS = 6  # of the largest value in a row. A program's float32 has no more.
MOST_PATHS = 8  # that close calls may open between two rows
SPREAD = 1.5  # times the root sum of squares of the steps' worst errors. Simulated students stay within it.
WIPED = 2  # units of the last decimal, up to which rounding within a step can turn its change into none
FAR = 40  # in units of the last decimal, for each step. A slip that misses by more is not looked at closely.


class Fit(enum.IntEnum):
    NONE = 0
    LOOSE = 1  # if the numbers within the steps were rounded too
    CLOSE = 2  # each value is the result, rounded


class Precision(NamedTuple):
    cells: Array  # the decimals of each value in a row
    working: int | None  # of the numbers within a step. None does not allow for their rounding.

    @property
    def unit(self) -> Array:
        return 10.0**-self.cells


def precisions(reading: Reading, start: Array, stated: int | None) -> list[tuple[Precision, Precision]]:
    """For each row, the precision of the whole answer, and the coarser one that the row itself shows.

    `stated` are the decimals that the student was asked to keep. Without them, they are the most that are written.
    """
    values = reading.values
    copied = values == np.vstack([start, values[:-1]])  # a value that stays as it was shows nothing of the rounding
    is_fraction = np.isnan(reading.decimals) & ~np.isnan(values)
    shown = np.where(copied, 0, np.nan_to_num(reading.decimals))
    fewest = 1 if stated is None else FEWEST_DECIMALS
    idle = copied.all(axis=1, where=~np.isnan(values))  # a student who only copies a row has rounded nothing
    idle &= stated is not None or idle.all()
    if stated is None:
        stated = MOST_DECIMALS if is_fraction.any() and not shown.any() else max(FEWEST_DECIMALS, shown.max())
    before_point = np.floor(np.log10(np.fmax(np.abs(values), 1e-100))) + 1
    digits = np.nan_to_num(reading.decimals + before_point)  # the significant ones
    kept_digits = digits[~copied].max(initial=0)
    found = []
    for row, written in enumerate(reading.decimals):
        usual = int(min(stated, MOST_DECIMALS, MOST_DIGITS - before_point[row].max()))
        fine = np.full(len(written), usual)
        if kept_digits >= 3:  # the student may keep significant digits, as in 1.23 beside 0.0123
            fine = np.minimum(fine, np.fmax(written, kept_digits - before_point[row]))
        in_row = int(min(usual, max(fewest, shown[row].max())))
        coarse = np.where(digits[row] >= 2, np.fmin(written, in_row), in_row)
        coarse = np.where(is_fraction[row], fine, np.minimum(fine, coarse))
        working = int(max(fine.min(), min(usual, FEWEST_DECIMALS)))
        rough = Precision(coarse, in_row if in_row >= FEWEST_DECIMALS else None)
        close = Precision(fine, working)
        found.append((close, close if idle[row] else rough))
    return found


@dataclass(frozen=True)
class Stretch:
    """The steps that lead from one written row to the next: usually one step."""

    replay: Replay
    steps: range
    starts: list[State]  # the row before, as it is written and as it may have been carried on, unrounded
    row: Array
    fine: Precision
    coarse: Precision
    leeways: dict[tuple[int, bytes, int], Array] = field(default_factory=dict)  # those that have been found

    def path(self, start: State, move: Move, precision: Precision | None = None) -> list[State]:
        """The start, and the state after each step. With a precision, each is rounded."""
        states = [start]
        for k in self.steps:
            state = self.replay.take(k, states[-1], move)
            if precision and k != self.steps[-1]:
                state = self.replay.written(state, rounded(state.values, precision.cells))
            states.append(state)
        return states

    def results(self, move: Move, precision: Precision) -> Iterator[State]:
        """Where the steps lead from each start, carrying all digits or rounding after each step."""
        for start in self.starts:
            yield self.path(start, move)[-1]
        if len(self.steps) > 1:
            yield self.path(self.starts[-1], move, precision)[-1]

    def is_within(self, state: State, room: Array) -> bool:
        given = ~np.isnan(self.row)
        return bool((np.abs(state.values - self.row) <= room * (1 + 1e-6))[given].all())

    def fit(self, move: Move, precision: Precision, far: float = math.inf) -> Fit:
        """How well the row fits this way to take the steps."""
        near = False
        for state in self.results(move, precision):
            if self.is_within(state, precision.unit / 2):
                return Fit.CLOSE
            near |= self.is_within(state, far * len(self.steps) * precision.unit)
        if not near or precision.working is None:
            return Fit.NONE
        for start in self.starts:
            for path in self._paths(start, move, precision):
                room = precision.unit / 2 + self.room(path, move, precision.working)
                if self.is_within(path[-1], room) and not self._ignores(path, precision):
                    return Fit.LOOSE
        return Fit.NONE

    def _ignores(self, path: list[State], precision: Precision) -> bool:
        """Whether the row only repeats the one before, though a step makes a change that no rounding wipes out."""
        changes = np.abs(np.diff([state.values for state in path], axis=0))
        return self.is_within(self.starts[-1], 1e-6 * precision.unit) and bool((changes > WIPED * precision.unit).any())

    def _paths(self, start: State, move: Move, precision: Precision) -> Iterator[list[State]]:
        """The plain path, and those on which rounding decides a threshold or a winner the other way."""
        yield self.path(start, move)
        if move != self.replay.step or precision.working is None:
            return
        for rounds_changes in (False, True) if len(self.steps) > 1 else (False,):
            yield from self._branches(start, precision.working, precision.cells, rounds_changes)

    def _branches(self, start: State, working: int, cells: Array, rounds_changes: bool) -> list[list[State]]:
        """Between the steps the values are rounded, or else their changes are. The two differ at a half."""
        replay = self.replay
        paths = [[start]]
        for k in self.steps:
            longer: dict[bytes, list[State]] = {}
            for path in paths[:MOST_PATHS]:
                before = path[-1]
                for state in [replay.take(k, before, replay.step), *replay.close_calls(k, before, working)]:
                    if k != self.steps[-1]:
                        kept = before.values if rounds_changes else 0
                        state = replay.written(state, kept + rounded(state.values - kept, cells))
                    longer.setdefault(state.values.round(working + 1).tobytes(), [*path, state])
            paths = list(longer.values())
        return paths

    def room(self, path: list[State], move: Move, decimals: int) -> Array:
        """How far the rounding within each step can move the last values. Later steps carry it on."""
        replay = self.replay
        effects = []
        onward = np.eye(len(self.row))  # how the last values depend on those after step k
        for k, before, after in reversed(list(zip(self.steps, path, path[1:]))):
            leeway = self._leeway(k, before, decimals)
            if move != replay.step and not is_round(after.values, decimals):
                leeway = np.maximum(2 * leeway, 3)  # a slip may enlarge the errors, as it does without the rate
            effects.append(np.abs(onward) @ (leeway + (k != self.steps[-1] and leeway.any())))
            if k != self.steps[0]:
                onward = onward @ replay.slopes(k, before, move)
        worst = np.sum(effects, axis=0)
        likely = SPREAD * np.linalg.norm(effects, axis=0)  # many errors do not all fall on the same side
        return np.nan_to_num(np.minimum(worst, likely), posinf=0) * 10.0**-decimals / 2

    def _leeway(self, k: int, state: State, decimals: int) -> Array:
        key = (k, state.values.tobytes(), decimals)
        if key not in self.leeways:
            self.leeways[key] = self.replay.leeway(k, state, decimals)
        return self.leeways[key]

    def next_starts(self, move: Move) -> list[State]:
        """Where the student goes on from, if they took the steps in this way. The written row is the last."""
        results = list(self.results(move, self.fine))
        kept = {
            state.values.round(12).tobytes(): state
            for state in results
            if self.is_within(state, 0.75 * self.coarse.unit) and not self.is_within(state, 1e-6 * self.fine.unit)
        }
        carried = list(kept.values())
        written = np.where(np.isnan(self.row), results[-1].values, self.row)
        return [*carried[:2], *carried[2:][-1:], self.replay.written(results[-1], written)]

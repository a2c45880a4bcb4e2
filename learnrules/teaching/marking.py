"""Marks each written row from the student's own row before it, and finds the slips that give the wrong ones."""

import dataclasses
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.replay import Array, Move, Replay, Slip, State

from .readings import Reading
from .rounding import FAR, Fit, Precision, Stretch, precisions

# How likely a slip is beside another that gives the same numbers. Any other name has 1.
HABITS = {
    "tie": 3.0,
    "synchronous": 2.0,
    "no-rate": 1.5,
    "factor": 1.4,
    "sign": 1.3,
    "no-bias": 1.2,
    "coding": 0.8,
    "left-out": 0.7,
    "order": 0.6,
    "activation": 0.4,
    "scaled": 0.4,
    "no-update": 0.1,
}
LOOSE = 0.2  # for a slip that fits only if the numbers within the step were rounded
RARER = 0.6  # beside the usual way to make the same slip
MUCH = 2.5  # units of the last decimal
MANY = 8  # values that have changed
MOST_TRIALS = 40_000  # steps, in the search for a single slip between two rows
MOST_FURTHER_EPOCHS = 20


class Suspect(NamedTuple):
    """A slip that gives a student's row."""

    slip: Slip
    weight: float
    step: int | None = None  # from 0, if it was made in just one of several steps


@dataclass
class Row:
    stretch: Stretch
    right: bool
    suspects: list[Suspect] = field(default_factory=list)
    rough: bool = False  # it is the right result, with fewer digits than were expected

    @cached_property
    def expected(self) -> Array:
        """The right values, from the student's row before."""
        stretch = self.stretch
        return stretch.path(stretch.starts[0], stretch.replay.step)[-1].values


class Marker:
    """Marks answers to one exercise."""

    def __init__(self, replay: Replay, decimals: int | None = None) -> None:
        self.replay = replay
        self.decimals = decimals

    @cached_property
    def slips(self) -> list[Suspect]:
        common = [Suspect(slip, HABITS.get(slip.name, 1)) for slip in self.replay.common_slips()]
        rarer = [Suspect(slip, HABITS.get(slip.name, 1) * RARER) for slip in self.replay.rarer_slips()]
        return common + rarer

    def rows(self, reading: Reading, explain: bool = True) -> list[Row]:
        """Without `explain`, it looks for no slip in a row that fits no rounding, and stops there."""
        found = precisions(reading, self.replay.start.values, self.decimals)
        rows = self._rows(reading, found, explain)
        if any(row.rough and row.right for row in rows) and all(row.rough or row.right for row in rows):
            return [Row(row.stretch, True) for row in rows]  # this student keeps fewer digits throughout
        if not _may_hide_a_slip(rows):
            return rows
        exact = [(fine._replace(working=None), fine._replace(working=None)) for fine, _ in found]
        strict = self._rows(reading, exact, explain=True)
        return strict if all(row.right or row.suspects for row in strict) else rows

    def _rows(self, reading: Reading, found: list[tuple[Precision, Precision]], explain: bool) -> list[Row]:
        replay = self.replay
        starts = [replay.start]
        rows: list[Row] = []
        for first, last, values, (fine, coarse) in zip([0, *reading.ends], reading.ends, reading.values, found):
            row = self._mark(Stretch(replay, range(first, last), starts, values, fine, coarse), explain)
            rows.append(row)
            if not (row.right or row.rough or explain):
                break
            likeliest = max(row.suspects, key=lambda suspect: _habit(suspect, rows), default=None)
            starts = row.stretch.next_starts(self.move_of(likeliest) if likeliest else replay.step)
        return rows

    def _mark(self, stretch: Stretch, explain: bool) -> Row:
        """A slip that gives every written digit goes before a right result that gives only the first ones."""
        right = self.replay.step
        if stretch.fit(right, stretch.fine) or self._ends_later(stretch, right):
            return Row(stretch, True)
        roughly_right = stretch.fit(right, stretch.coarse)
        if not roughly_right and not explain:
            return Row(stretch, False)
        fits = [(suspect, stretch.fit(suspect.slip.move, stretch.fine, FAR)) for suspect in self.slips]
        if roughly_right and not any(fit is Fit.CLOSE and one.slip.name != "no-update" for one, fit in fits):
            return Row(stretch, True, rough=True)
        suspects = [one._replace(weight=one.weight * (1 if fit is Fit.CLOSE else LOOSE)) for one, fit in fits if fit]
        if len(stretch.steps) > 1 and not any(fit is Fit.CLOSE for _, fit in fits):
            suspects += [one for one in self.slips if self._ends_later(stretch, one.slip.move)]
            suspects += self._single_slips(stretch)
        if not suspects and (stretch.coarse.cells < stretch.fine.cells).any():
            suspects = [one for one in self.slips if stretch.fit(one.slip.move, stretch.coarse, FAR)]
        return Row(stretch, False, suspects, rough=roughly_right is Fit.CLOSE)

    def _ends_later(self, stretch: Stretch, move: Move) -> bool:
        """Whether a final result is where the run comes to rest, if that takes this student more steps."""
        replay = self.replay
        if stretch.steps != range(len(replay.answer)) or replay.most_steps == len(replay.answer):
            return False
        state = stretch.path(replay.start, move)[-1]
        last = min(replay.most_steps, len(replay.answer) + MOST_FURTHER_EPOCHS * replay.per_epoch)
        for k in range(len(replay.answer), last):
            state = replay.take(k, state, move)
            if (k + 1) % replay.per_epoch == 0 and np.array_equal(state.values, state.epoch_start):
                break
        return stretch.is_within(state, stretch.fine.unit / 2)

    def _single_slips(self, stretch: Stretch) -> list[Suspect]:
        """Slips in just one of the steps between two rows."""
        replay, steps = self.replay, stretch.steps
        right = stretch.path(stretch.starts[0], replay.step)
        room = stretch.fine.unit / 2 + stretch.room(right, replay.step, stretch.fine.working or 0)
        found = []
        for k, before in zip(steps, right):
            rest = dataclasses.replace(stretch, steps=range(k + 1, steps.stop))
            ends: dict[bytes, State] = {}  # many slips give the same step
            for slip, weight, _ in self.slips[: MOST_TRIALS // len(steps) ** 2]:
                after = replay.take(k, before, slip.move)
                key = after.values.round(12).tobytes()
                if key not in ends:
                    ends[key] = rest.path(after, replay.step)[-1]
                if stretch.is_within(ends[key], room):
                    closeness = 1 if stretch.is_within(ends[key], stretch.fine.unit / 2) else LOOSE
                    found.append(Suspect(slip, closeness * weight / len(steps), k))
        return found

    def move_of(self, suspect: Suspect) -> Move:
        def once(k: int, state: State) -> State:
            return (suspect.slip.move if k == suspect.step else self.replay.step)(k, state)

        return suspect.slip.move if suspect.step is None else once

    def likeliest(self, rows: list[Row], wrong: Row) -> list[Suspect]:
        """The slips that remain for a wrong row after the other rows are heard: one for each name, the best first."""
        support = [(suspect, self._support(suspect, rows, wrong)) for suspect in wrong.suspects]
        support.sort(key=lambda pair: -pair[0].weight * pair[1])
        remaining: dict[str, Suspect] = {}
        for suspect, share in support:
            if share >= support[0][1] and (suspect.slip.name != "no-update" or not remaining):
                remaining.setdefault(suspect.slip.name, suspect)
        return list(remaining.values())

    def _support(self, suspect: Suspect, rows: list[Row], wrong: Row) -> float:
        """A slip is likelier if it explains the other wrong rows, and if it would not have spoiled the right ones."""
        slip = suspect.slip
        share = 1.0
        for row in rows:
            if not row.right and row is not wrong and not any(other.slip is slip for other in row.suspects):
                share *= 0.3 if any(other.slip.name == slip.name for other in row.suspects) else 0.05
        habit = all(row.stretch.fit(slip.move, row.stretch.coarse, FAR) for row in rows if row.right)
        return max(share, 1e-300) * (1 if habit else 0.4)

    def first_step(self, row: Row, suspect: Suspect | None) -> int:
        """The first step of a wrong row's stretch that went wrong, from 1. Without a known slip, its last step."""
        stretch = row.stretch
        if suspect is not None:
            paths = [stretch.path(stretch.starts[0], move)[1:] for move in (self.replay.step, self.move_of(suspect))]
            for k, right, slipped in zip(stretch.steps, *paths):
                if not np.allclose(right.values, slipped.values, rtol=1e-9, atol=1e-12):
                    return k + 1
        return stretch.steps.stop

    def is_at_rest(self, last: Row) -> bool:
        """Whether a run that stops by itself has nothing left to change after this row."""
        replay, stretch = self.replay, last.stretch
        rest = range(stretch.steps.stop, max(len(replay.answer), stretch.steps.stop + 1))
        onward = dataclasses.replace(stretch, steps=rest, starts=stretch.next_starts(replay.step))
        states = onward.path(onward.starts[-1], replay.step)
        return all(onward.is_within(state, onward.fine.unit / 2) for state in states)


def _may_hide_a_slip(rows: list[Row]) -> bool:
    """Whether a row is right only by much rounding within its step, in an answer with many values to judge by.

    If the right steps and slips then give every value to the last digit, the student did not round so.
    """
    if any(len(row.stretch.steps) > 1 for row in rows):
        return False
    changed = sum(np.count_nonzero(np.abs(row.stretch.row - row.stretch.starts[-1].values) > 0) for row in rows)
    doubtful = False
    for row in rows:
        stretch, right = row.stretch, row.stretch.replay.step
        paths = [stretch.path(start, right) for start in stretch.starts]
        if row.right and not any(stretch.is_within(path[-1], MUCH * stretch.fine.unit) for path in paths):
            room = stretch.fine.unit / 2 + stretch.room(paths[0], right, stretch.fine.working or 0)
            if not stretch.is_within(paths[0][-1], room):  # it is right for another reason, such as a close call
                return False
            doubtful = True
    return doubtful and bool(changed >= MANY)


def _habit(suspect: Suspect, rows: list[Row]) -> float:
    """Its weight, raised by each row that it has explained so far."""
    return suspect.weight * 10.0 ** min(sum(any(one.slip is suspect.slip for one in row.suspects) for row in rows), 9)

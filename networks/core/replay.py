"""An exercise whose steps can be taken again from any values, rightly or with a slip. Steps count from 0 here."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from learnrules.rules.errors import LearnRulesError, SettingError

from .blocks import Block, Figures
from .runs import Run, Step

Array = np.ndarray
Settings = dict[str, object]
Begin = Callable[..., Run]  # starts a run afresh. Its keywords change settings.
MOST_STEPS = 1000
MOST_VALUES = 1000
NUDGE = 1e-7  # a change that is small enough to measure a slope by


class State(NamedTuple):
    """Where a calculation stands between two steps."""

    values: Array  # a row of the answer
    memory: dict[str, Array]  # whatever else the next step reads, such as the last change under momentum
    epoch_start: Array  # the values with which this epoch began


Move = Callable[[int, State], State]  # takes the step with this number


class Slip(NamedTuple):
    """One wrong way to take a step. Several ways may share a name."""

    name: str
    words: str  # a sentence for the student
    move: Move
    settings: Settings = {}  # under which this way may be the right one


class Replay:
    """A family gives `step`, which calls its real step, and the slips that it knows."""

    period = "epoch"
    columns: list[str]
    shapes: list[tuple[int, ...]]  # of the parts of a row
    start: State
    answer: Array  # the right row after each step
    records: list[Step]
    per_epoch: int
    stops_by_itself = False  # when nothing changes any more
    most_steps: int  # that a student may take, whose run does not converge when the right one does

    def __init__(self, begin: Begin, probes: Array | None = None) -> None:
        self.begin = begin
        self.probes = probes
        self.run = begin()
        self.net = self.run.network
        self.prepare()

    def prepare(self) -> None:
        """Set the attributes that are listed above."""
        raise NotImplementedError

    def step(self, k: int, state: State, *, item: int | None = None) -> State:
        """Take step k rightly. With `item`, it takes the row or the unit of that step in place of its own."""
        raise NotImplementedError

    def common_slips(self) -> Iterator[Slip]:
        """The most usual way to make each slip that can happen here."""
        yield from ()

    def rarer_slips(self) -> Iterator[Slip]:
        """Further slips, and further ways to make the common ones."""
        yield from ()

    def take(self, k: int, state: State, move: Move) -> State:
        """Take step k in the given way."""
        if k % self.per_epoch == 0:
            state = state._replace(epoch_start=state.values)
        with np.errstate(all="ignore"):
            return move(k, state)

    def answer_by(self, move: Move) -> Array:
        """The rows of a student who takes every step in this way."""
        state = self.start
        answer = np.empty_like(self.answer)
        for k in range(len(answer)):
            state = self.take(k, state, move)
            answer[k] = state.values
        return answer

    def written(self, state: State, values: Array) -> State:
        """The state of a student who wrote these values, where the step gave `state`."""
        return state._replace(values=values)

    def shorter_rows(self) -> Iterator[Array]:
        """Sets of columns that are an answer by themselves, as the numbers of those columns."""
        yield from ()

    def other_orders(self) -> Iterator[tuple[str, Array]]:
        """Other orders in which books write a row: each in words, and as the numbers of the columns."""
        yield from ()

    def filled_rows(self, rows: list[Array]) -> Iterator[Array]:
        """The whole tables that a student's rows of other lengths may stand for. What is not given is NaN."""
        yield from ()

    def other_replays(self) -> Iterator["Replay"]:
        """What else an answer to the same exercise may be about."""
        yield from ()

    def other_answers(self) -> Iterator[Array]:
        """Other tables that are right too."""
        yield from ()

    def working(self, steps: range, inputs: Sequence[str], show: Figures) -> Iterator[Block]:
        """The right arithmetic of these steps. By default, that of the probes."""
        report = self.net.report()
        return report.answers(report.probes(self.probes), show) if self.probes is not None else iter(())

    # Rounding

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """How far each value can move if the numbers within step k are rounded, in halves of the last decimal."""
        if is_round(self.take(k, state, self.step).values, decimals):
            return np.zeros(len(state.values))
        return self.usual_leeway(k, state)

    def usual_leeway(self, k: int, state: State) -> Array:
        """A few roundings of the change, and as much as rounded values before the step would do."""
        slopes = self.slopes(k, state, self.step) - np.eye(len(state.values))
        return 3 + 2 * np.abs(slopes).sum(axis=1)

    def close_calls(self, k: int, state: State, decimals: int) -> Iterator[State]:
        """The results of step k where rounding within it decides a threshold or a winner the other way."""
        yield from ()

    def slopes(self, k: int, state: State, move: Move) -> Array:
        """How each value after a step (a row) depends on each value before it (a column). Jumps are left out."""
        after = self.take(k, state, move).values
        identity = np.eye(len(after))
        nudged = [self.take(k, state._replace(values=state.values + NUDGE * one), move).values for one in identity]
        slopes = (np.array(nudged) - after).T / NUDGE
        return np.where(np.abs(slopes).max(axis=0) < 1e3, slopes, identity)

    # For the families

    def under(self, name: str, words: str, **settings: object) -> Slip:
        """The slip of working with other settings. If the network refuses them, it matches no answer."""

        @functools.cache
        def other() -> Replay | None:
            try:
                found = type(self)(functools.partial(self.begin, **settings), self.probes)
            except LearnRulesError:
                return None
            return found if found.columns == self.columns else None

        def move(k: int, state: State) -> State:
            replay = other()
            return state._replace(values=state.values * np.nan) if replay is None else replay.step(k, state)

        return Slip(name, words, move, settings)

    def acts(self, setting: str) -> bool:
        """Whether the run has this setting, and it does something."""
        return self.net.origins_.get(setting, "unused") != "unused"


def limited(steps: Iterable[Step], values: int) -> list[Step]:
    """The records of an exercise, which must be of a size for working by hand."""
    if values > MOST_VALUES:
        raise SettingError(f"An answer may have {MOST_VALUES:,} values in a step, and this one would have {values:,}.")
    records = [record for _, record in zip(range(MOST_STEPS + 1), steps)]
    if len(records) > MOST_STEPS:
        raise SettingError(f"An exercise may have {MOST_STEPS:,} steps. Lower --epochs, or give --max-steps.")
    return records


def is_round(values: Array, decimals: int) -> bool:
    """Whether these numbers need no rounding."""
    return bool((np.abs(values - np.round(values, decimals)) <= 1e-11 * (1 + np.abs(values))).all())


def rounded(values: Array, decimals: Array | int) -> Array:
    """As by hand, a half goes away from zero."""
    scale = 10.0**decimals
    return np.sign(values) * np.floor(np.abs(values) * scale + 0.5 + 1e-7) / scale


def rounded_sums(terms: Array, decimals: int) -> list[Array]:
    """What a student may get for sums along the last axis, by rounding the sum or each term."""
    sums = []
    for rounding in (rounded, np.round):
        sums += [rounding(terms.sum(axis=-1), decimals), rounding(rounding(terms, decimals).sum(axis=-1), decimals)]
    return sums


def flat(parts: Sequence[Array]) -> Array:
    return np.concatenate([np.ravel(part) for part in parts]).astype(float)


def names_of(letter: str, parts: Sequence[Array]) -> list[str]:
    """w1, w2 for a lone unit. w2_1 goes to unit 2 from input 1. w2_1(3) is the same in layer 3."""
    names = []
    for layer, part in enumerate(parts, 1):
        ending = f"({layer})" if len(parts) > 1 else ""
        shape = part.shape[1:] if len(part) == 1 else part.shape
        names += [letter + "_".join(str(i + 1) for i in place) + ending for place in np.ndindex(shape)]
    return names

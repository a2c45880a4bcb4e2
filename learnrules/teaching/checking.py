"""Checks one answer: it chooses the reading of the table, marks it, and tries the conventions of other books."""

import dataclasses
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from learnrules.export import as_json
from learnrules.networks.core.blocks import Block
from learnrules.networks.core.replay import Replay, Settings, Slip
from learnrules.rules.errors import LearnRulesError
from learnrules.rules.settings import Setting
from learnrules.working.document import as_html, as_text

from . import feedback
from .answers import Answer, read_answer
from .marking import Marker, Row
from .problem import Problem, RuleLike, Source
from .readings import Reading, not_understood, readings_of

DECIMALS = Setting(kind=int, low=0, high=15)
RESHAPING = ("batch", "synchronous")  # slips whose answer may have another number of rows


@dataclass(repr=False)
class Check:
    """The marks of one answer. It prints as the feedback to the student."""

    right: bool
    step: int | None  # the first wrong one, from 1
    slip: str | None  # its likeliest cause
    marks: int  # the steps that follow correctly from the student's own row before
    out_of: int
    slips: list[str] = field(default_factory=list)  # every cause that gives the student's numbers as well
    convention: str | None = None  # the flags under which the whole answer is right
    steps: list[dict[str, object]] = field(default_factory=list)  # for each row: step, right, slip, yours, expected
    blocks: list[Block] = field(default_factory=list)

    @property
    def feedback(self) -> str:
        return as_text(self.blocks)

    def __str__(self) -> str:
        return self.feedback

    __repr__ = __str__

    def _repr_html_(self) -> str:
        return as_html(self.blocks)

    def as_dict(self) -> dict[str, object]:
        names = [one.name for one in dataclasses.fields(self) if one.name != "blocks"]
        return {name: getattr(self, name) for name in [*names, "feedback"]}

    def json(self) -> str:
        return as_json(self.as_dict())


class Marked(NamedTuple):
    """One reading of an answer, with its marks."""

    marker: Marker
    reading: Reading
    rows: list[Row]

    def is_finished(self) -> bool:
        replay = self.marker.replay
        if self.reading.ends[-1] >= len(replay.answer):
            return True
        return replay.stops_by_itself and self.marker.is_at_rest(self.rows[-1])

    def is_right(self) -> bool:
        return all(row.right for row in self.rows) and self.is_finished()

    def merit(self) -> float:
        """A reading is better if more of its rows are right, or are the result of a known slip."""
        return float(np.mean([1 if row.right else 0.75 * bool(row.suspects) for row in self.rows]))


def check(
    rule: RuleLike,
    X: ArrayLike | Source | None = None,
    y: ArrayLike | None = None,
    *,
    answer: object,
    decimals: int | None = None,
    probe: ArrayLike | None = None,
    **settings: object,
) -> Check:
    """Mark a student's working of the exercise that `trace` would solve, and name the first slip.

    `answer` has a row for each step, or only the last: the weights and then the biases or, in a recall, the state.
    It is an array, typed rows or a file. `decimals` says how many the student was asked to keep.

    >>> result = check("perceptron", [[1, 2], [2, 0]], [1, 0], rate=0.1, epochs=1, answer="0.1 0.2 0.1; -0.1 0.2 0.1")
    >>> result.step, result.slip, result.marks
    (2, 'no-bias', 1)
    """
    return Checker(Problem.of(rule, X, y, probe=probe, **settings), decimals).check(read_answer(answer))


class Checker:
    """Checks any number of answers to one problem."""

    def __init__(self, problem: Problem, decimals: int | None = None) -> None:
        self.problem = problem
        self.decimals = None if decimals is None else DECIMALS.read("decimals", decimals)
        self.markers = [Marker(replay, self.decimals) for replay in problem.replays()]

    @np.errstate(all="ignore")  # a student's weights may be huge
    def check(self, answer: Answer) -> Check:
        replay = self.problem.replay
        marked = self._right_reading(answer) or self._best_reading(answer)
        if marked is not None and (marked.is_right() or marked.rows[0].right or marked.rows[0].suspects):
            return self._result(answer, marked)
        for slip in replay.common_slips():
            if slip.name in RESHAPING and (flags := self._convention(answer, [slip])):
                blocks = [*feedback.another_method(slip, flags)]
                return Check(False, 1, slip.name, 0, len(replay.answer), [slip.name], flags, [], blocks)
        if marked is None:
            raise not_understood(answer, replay)
        return self._result(answer, marked)

    def _readings(self, answer: Answer, explain: bool) -> Iterator[Marked]:
        for marker in self.markers:
            for reading in readings_of(answer, marker.replay):
                if explain or not reading.last_resort:
                    yield Marked(marker, reading, marker.rows(reading, explain))

    def _right_reading(self, answer: Answer) -> Marked | None:
        for marked in self._readings(answer, explain=False):
            if marked.is_right():
                return marked
            if _is_another_right_answer(marked.marker.replay, marked.reading):
                rows = [Row(row.stretch, True) for row in marked.marker.rows(marked.reading)]
                return marked._replace(rows=rows)
        return None

    def _best_reading(self, answer: Answer) -> Marked | None:
        """The plainest reading, unless another explains clearly more."""
        best = None
        for marked in self._readings(answer, explain=True):
            merit = marked.merit()
            if marked.reading.guess and merit < 0.7:
                continue
            if best is None or merit > best.merit() + 0.2:
                best = marked
            if marked.is_finished() and all(row.right or row.suspects for row in marked.rows):
                break
        return best

    def _convention(self, answer: Answer, slips: list[Slip]) -> str | None:
        """The flags of the first of these slips under which the whole answer is right, if there is one."""
        for slip in slips:
            if slip.settings and self._is_right_under(answer, slip.settings):
                return feedback.as_flags(slip.settings)
        return None

    def _is_right_under(self, answer: Answer, settings: Settings) -> bool:
        try:
            return Checker(self.problem.but(**settings), self.decimals)._right_reading(answer) is not None
        except LearnRulesError:  # the network does not take these settings
            return False

    def _result(self, answer: Answer, marked: Marked) -> Check:
        marker, reading, rows = marked
        causes = [[] if row.right else marker.likeliest(rows, row) for row in rows]
        steps: list[dict[str, object]] = [
            {
                "step": row.stretch.steps.stop,
                "right": row.right,
                "slip": None if row.right else found[0].slip.name if found else "unknown",
                "yours": row.stretch.row.tolist(),
                "expected": row.expected.tolist(),
            }
            for row, found in zip(rows, causes)
        ]
        finished = marked.is_finished()
        out_of = max(len(marker.replay.answer), reading.ends[-1])
        lost = sum(len(row.stretch.steps) for row in rows if not row.right)
        marks = (out_of if finished else reading.ends[-1]) - lost
        result = Check(marks == out_of, None, None, marks, out_of, steps=steps)
        wrong = next((place for place, row in enumerate(rows) if not row.right), None)
        if wrong is not None:
            found = causes[wrong]
            result.step = marker.first_step(rows[wrong], found[0] if found else None)
            result.slips = [suspect.slip.name for suspect in found] or ["unknown"]
            ways = [one.slip for one in [*found, *rows[wrong].suspects] if one.slip.name in result.slips]
            result.convention = self._convention(answer, list({repr(way.settings): way for way in ways}.values()))
        elif not finished:
            result.step = reading.ends[-1] + 1
            result.slips = ["unfinished"]
        result.slip = next(iter(result.slips), None)
        features = self.problem.setup.data.features
        result.blocks = [*reading.notes, *feedback.comments(rows, causes, result, finished, features)]
        return result


def _is_another_right_answer(replay: Replay, reading: Reading) -> bool:
    if reading.ends[-1] != len(replay.answer):
        return False
    room = 0.51 * 10.0 ** -np.fmax(reading.decimals, 2)
    tables = (table[np.array(reading.ends) - 1] for table in replay.other_answers())
    return any(not (np.abs(table - reading.values) > room).any() for table in tables)

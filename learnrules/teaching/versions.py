"""The versions of an exercise, and the sheets, keys and records that are made of them."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from learnrules.export import as_json
from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.questions import Questions, Worked
from learnrules.networks.core.words import counted
from learnrules.rules.errors import unknown
from learnrules.working.document import Command, as_text

from .diagram import drawing_of
from .pages import FORMATS, Blanks, Page, Part
from .problem import Problem
from .rounding import Precision, Stretch

KEY_NOTICE = "Keep this key from the students."
RECORDED = ("version", "question", "command", "answer", "decimals", "columns")


@dataclass(repr=False, eq=False)
class Version:
    """One version. The names in `RECORDED` are the keys of its JSON, and can be looked up as such."""

    version: int
    command: str  # the `trace` line that solves it
    problem: Problem
    slipped: dict[str, np.ndarray]  # the answer of a student who makes each common slip, where that differs
    questions: Questions
    worked: Worked

    @property
    def decimals(self) -> int:
        return self.questions.decimals

    @property
    def columns(self) -> list[str]:
        return self.problem.columns

    @property
    def answer(self) -> list[list[float]]:
        """A row for each step. It is not rounded, beyond the noise of the computer's arithmetic."""
        return (self.problem.answer.round(13) + 0.0).tolist()

    @property
    def question(self) -> str:
        return as_text(self.blocks)

    def __getitem__(self, name: str) -> object:
        return self.record()[name]

    def record(self) -> dict[str, object]:
        return {name: getattr(self, name) for name in RECORDED}

    def __repr__(self) -> str:
        return self.question

    @cached_property
    def blocks(self) -> list[Block]:
        """The question."""
        asked = [self.questions.naming(self.worked)]
        if len(self.columns) > 1:
            asked.append(f"Write the values in the order {', '.join(self.columns)}.")
        if not self.questions.has_whole_answers():
            asked.append(f"Round to {counted(self.decimals, 'decimal')}. You may go on from your rounded values.")
        return [*self.questions.text(self.worked), " ".join(asked)]

    def tolerances(self) -> np.ndarray:
        """How far each value may be off. `check` allows as much to a result that is handed in without its steps."""
        replay, right = self.problem.replay, self.problem.answer
        precision = Precision(np.full(right.shape[1], self.decimals), self.decimals)
        stretches = [
            Stretch(replay, range(k + 1), [replay.start], row, precision, precision) for k, row in enumerate(right)
        ]
        rooms = [one.room(one.path(replay.start, replay.step), replay.step, self.decimals) for one in stretches]
        return precision.unit / 2 + np.array(rooms)

    def feedback(self) -> dict[str, str]:
        """What a student is told of each of those slips."""
        return {slip.name: slip.words for slip in self.problem.replay.common_slips() if slip.name in self.slipped}

    def sheet(self) -> list[Part]:
        """The diagram follows the question's last table."""
        parts: list[Part] = list(self.blocks)
        if drawing := drawing_of(self.questions.diagram(self.worked)):
            parts.insert(1 + max(place for place, part in enumerate(parts) if isinstance(part, Table)), drawing)
        handing_in = (
            f"To hand in a file, write a first line that says version {self.version}, and then a line for each step, "
            f"with only its values, separated by spaces. A file whose name ends in _v{self.version}.csv needs no "
            "such first line."
        )
        return ["Name: " + "." * 70, *parts, Blanks(self.columns, len(self.answer)), handing_in]

    def working(self) -> Iterator[Block]:
        """The answer, and the arithmetic that leads to it."""
        yield Table(["step", *self.columns], [[step, *self._rounded(row)] for step, row in enumerate(self.answer, 1)])
        blocks = list(self.problem.trace.working(Figures(self.decimals + 1)))
        if not isinstance(blocks[0], Heading):
            yield Heading("Working")
        yield from blocks

    def key(self) -> Iterator[Block]:
        yield KEY_NOTICE
        yield from self.working()
        if self.slipped:
            yield Heading("Common slips")
            yield "Each line is the first wrong step of a student who makes that slip."
            yield Table(["slip", "step", *self.columns], [*map(self._first_wrong, self.slipped)], ["slip", "step"])
            yield Table(["slip", "feedback"], list(self.feedback().items()))
        yield Heading("The command that solves it")
        yield Command(self.command)

    def _first_wrong(self, slip: str) -> list[object]:
        rows = zip(map(self._rounded, self.slipped[slip]), map(self._rounded, self.answer))
        return next([slip, step, *wrong] for step, (wrong, right) in enumerate(rows, 1) if wrong != right)

    def _rounded(self, row: list[float] | np.ndarray) -> list[str]:
        return [Figures(self.decimals)(value) for value in np.round(row, self.decimals)]


@dataclass(repr=False)
class Exercises:
    """What `lr.exercise` returns. It prints as the questions."""

    title: str
    rule: str
    seed: int
    exercises: list[Version] = field(default_factory=list)

    def json(self) -> str:
        """The record from which `learnrules check --versions` marks a class."""
        about = {"title": self.title, "rule": self.rule, "seed": self.seed}
        return as_json(about | {"exercises": [one.record() for one in self.exercises]})

    def sheet(self, format: str = "html") -> str:
        """The questions, with a page for each version. The format is html, latex, markdown or text."""
        pages = [Page(f"{self.title}, version {one.version}", one.sheet()) for one in self.exercises]
        return _set(format, self.title, pages)

    def key(self, format: str = "html") -> str:
        """The answers and their working, in the same formats."""
        pages = [Page(f"{self.title}, version {one.version}: key", list(one.key())) for one in self.exercises]
        return _set(format, f"{self.title}: key", pages)

    def moodle(self) -> str:
        """A question for each version, as Moodle XML."""
        from .moodle import as_moodle

        return as_moodle(self)

    def __repr__(self) -> str:
        return _set("text", self.title, [Page(f"Version {one.version}", one.blocks) for one in self.exercises])


def _set(format: str, title: str, pages: list[Page]) -> str:
    if format not in FORMATS:
        raise unknown("format", format, FORMATS)
    return FORMATS[format](title, pages) + "\n"

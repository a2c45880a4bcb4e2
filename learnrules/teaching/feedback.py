"""What a student is told about their marks."""

import itertools
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Table
from learnrules.networks.core.replay import Array, Replay, Settings, Slip
from learnrules.working.commands import flags
from learnrules.working.shell import quoted

from .marking import Row, Suspect

if TYPE_CHECKING:
    from .checking import Check

MOST_NAMED = 6  # values in a sentence. More get a table.
FAR_UNITS = 4  # of the last decimal. A right result that is farther off gets a remark.
MOST_LISTED = 20  # values in that table


def as_flags(settings: Settings) -> str:
    return " ".join(map(quoted, flags(settings)))


def another_method(slip: Slip, convention: str) -> Iterator[Block]:
    yield f"Your rows are not the steps that this exercise asks for. {slip.words}"
    yield f"Your work is right under {convention}."


def comments(
    rows: list[Row], causes: list[list[Suspect]], result: "Check", finished: bool, inputs: Sequence[str]
) -> Iterator[Block]:
    """The first wrong row in full, and the others in brief. `inputs` are the names of the data's columns."""
    score = f"{result.marks} of {result.out_of}"
    if result.right:
        yield f"Your answer is right: {score}."
        yield from _far_but_possible(rows[-1])
        return
    first = next((place for place, row in enumerate(rows) if not row.right), len(rows))
    if first:
        yield f"{_steps(rows[:first], 'is', 'are')} right."
    if first < len(rows):
        yield from _first_wrong(rows[first], causes[first], result.step, inputs)
    later = zip(rows[first + 1 :], causes[first + 1 :])
    for (right, words), group in itertools.groupby(later, lambda pair: (pair[0].right, _words(pair[1]))):
        some = [row for row, _ in group]
        if right:
            yield f"{_steps(some, 'follows', 'follow')} correctly from your own step {some[0].stretch.steps.start}."
        elif words and words == _words(causes[first]):
            yield f"{_steps(some, 'has', 'have')} the same slip."
        else:
            yield f"{_steps(some, 'is', 'are')} wrong too. {words or 'No known slip gives your numbers.'}"
    if not finished:
        yield f"Your answer stops after step {rows[-1].stretch.steps.stop}, but the exercise has {result.out_of} steps."
    if result.convention:
        yield f"That may be your book's convention: all your work is right under {result.convention}."
    yield f"Marks: {score}."


def _far_but_possible(row: Row) -> Iterator[Block]:
    """Rounding can add up over steps that are not shown, and so hide a slip."""
    stretch = row.stretch
    far = np.flatnonzero(np.abs(stretch.row - row.expected) > FAR_UNITS * stretch.coarse.unit)[:MOST_NAMED]
    if len(stretch.steps) > 1 and len(far):
        exact = _named(stretch.replay, row.expected, far, Figures(int(stretch.fine.cells.max())))
        yield (
            f"Without rounding one gets {exact}. Rounding in the steps that you do not show can explain the "
            "difference. To be sure that it hides no slip, give every step."
        )


def _words(causes: list[Suspect]) -> str:
    return causes[0].slip.words if causes else ""


def _steps(rows: list[Row], one: str, many: str) -> str:
    """Such as "Step 3 is" or "Steps 4 to 8 are"."""
    first, last = rows[0].stretch.steps.start + 1, rows[-1].stretch.steps.stop
    if first == last:
        return f"Step {first} {one}"
    return f"Steps {first} {'and' if last == first + 1 else 'to'} {last} {many}"


def _first_wrong(row: Row, causes: list[Suspect], step: int | None, inputs: Sequence[str]) -> Iterator[Block]:
    stretch = row.stretch
    replay = stretch.replay
    show = Figures(int(np.clip(stretch.fine.cells.max(), 0, 12)))
    differs = np.flatnonzero(np.abs(stretch.row - row.expected) > stretch.fine.unit / 2 * (1 + 1e-6))
    opening = f"Step {stretch.steps.stop} should give"
    if len(replay.columns) <= MOST_NAMED:
        right = _named(replay, row.expected, range(len(replay.columns)), show)
        yield f"{opening} {right}, but you have {_named(replay, stretch.row, differs, show)}."
    else:
        yield f"{opening} other values in {len(differs)} of the {len(replay.columns)} places:"
        lines = [[replay.columns[i], show(row.expected[i]), show(stretch.row[i])] for i in differs[:MOST_LISTED]]
        yield Table(["", "right", "yours"], [*lines, ["…", "", ""]] if len(differs) > MOST_LISTED else lines)
    if not causes:
        yield "No known slip gives your numbers. This is the right working:"
        yield from replay.working(stretch.steps, inputs, Figures(max(show.digits, 4)))
        return
    yield causes[0].slip.words
    if len(stretch.steps) > 1:
        yield f"That gives your numbers, if it happened {'from' if causes[0].step is None else 'in'} step {step}" + (
            " on." if causes[0].step is None else "."
        )
    for other in causes[1:]:
        yield f"Another slip gives the same numbers: {other.slip.words}"


def _named(replay: Replay, values: Array, places: Sequence[int] | Array, show: Figures) -> str:
    return ", ".join(f"{replay.columns[place]} = {show(values[place])}" for place in places)

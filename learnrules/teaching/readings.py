"""The ways in which a table of numbers can be the answer to an exercise: which row belongs to which step."""

import contextlib
import itertools
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.replay import Array, Replay
from learnrules.networks.core.words import counted
from learnrules.rules.errors import DataError

from .answers import Answer, Grid
from .cells import Cell, Misfit, Numbers, numbers_in, read_cell, transposed

FINAL = "A single row is the final result."


class Reading(NamedTuple):
    """A row for each step that is given. A value that the student need not give is NaN."""

    values: Array
    decimals: Array  # as written, and NaN for a fraction
    ends: list[int]  # the step that each row follows, from 1
    notes: tuple[str, ...] = ()  # how it differs from the usual form
    guess: bool = False  # it counts only if its numbers bear it out
    last_resort: bool = False  # and only if no slip explains the usual reading


def expected_form(replay: Replay) -> str:
    """Shows the form with the starting values, which give nothing away."""
    columns, steps = replay.columns, len(replay.answer)
    names = ", ".join(columns if len(columns) <= 12 else [*columns[:6], "…", columns[-1]])
    form = f"Give a row of {counted(len(columns), 'value')} ({names})"
    if steps > 1:
        form += (
            f" after each of the {steps} steps, or only the last row. Separate the rows with semicolons or new lines"
        )
    if len(columns) > 12:
        return f"{form}."
    row = " ".join(f"{value + 0.0:.4g}" for value in replay.start.values)
    return f'{form}, as in "{row}; {row}; …".' if steps > 1 else f'{form}, as in "{row}".'


def not_understood(answer: Answer, replay: Replay) -> DataError:
    """Says what is amiss in the likeliest way to cut the text that finds most of its numbers."""
    counts = [sum(read_cell(cell) is not None for line in grid for cell in line) for grid in answer.grids]
    grid = next(grid for grid, count in zip(answer.grids, counts) if count >= 0.7 * max(counts))
    try:
        why = _size_of(numbers_in(grid, replay.columns)[0], replay) if any(map(any, grid)) else "it is empty"
    except Misfit as misfit:
        why = str(misfit)
    return DataError(f"{answer.name} does not fit the exercise: {why}. {expected_form(replay)}")


def _size_of(table: Numbers, replay: Replay) -> str:
    widths = [len(row) for row in table.rows]
    if len(set(widths)) == 1:
        return f"it has {counted(len(widths), 'row')} of {counted(widths[0], 'value')}"
    odd = next(row for row, width in enumerate(widths) if width != len(replay.columns))
    return f"row {odd + 1} has {counted(widths[odd], 'value')}"


def readings_of(answer: Answer, replay: Replay) -> list[Reading]:
    """Every reading, the plainest first."""
    found: dict[tuple[bytes, tuple[int, ...]], Reading] = {}
    for turned, grid in itertools.product((False, True), answer.grids):
        with contextlib.suppress(Misfit):
            lines = transposed(grid) if turned else grid
            for table in numbers_in(lines, replay.columns):
                for reading in _readings(table, replay):
                    key = (reading.values.tobytes(), tuple(reading.ends))
                    found.setdefault(key, _turned(reading, replay, lines) if turned else reading)
    usual = list(found.values())
    return usual + [other for reading in usual if not reading.guess for other in _last_resorts(reading, replay)]


def _turned(reading: Reading, replay: Replay, lines: Grid) -> Reading:
    """It is only a guess, unless it is a lone column, or has every step and could not be meant the other way."""
    notes = ("Your table has a column for each step, so it was turned.", *reading.notes)
    square = len(reading.ends) == len(replay.columns) and not set(replay.columns) & set(lines[0])
    is_sure = (len(reading.ends) == len(replay.answer) and not square) or len(lines) == 1
    return reading._replace(notes=notes, guess=reading.guess or not is_sure)


def _last_resorts(reading: Reading, replay: Replay) -> Iterator[Reading]:
    reading = reading._replace(guess=True, last_resort=True)
    if len(reading.ends) == 1 < reading.ends[0] and reading.notes[-1:] == (FINAL,):
        yield reading._replace(ends=[1], notes=("Your single row is the first step.",))
    for words, order in replay.other_orders() if not np.isnan(reading.values).any() else ():
        back = np.argsort(order)
        notes = (f"Your rows were read with {words}.", *reading.notes)
        yield reading._replace(values=reading.values[:, back], decimals=reading.decimals[:, back], notes=notes)


def _readings(table: Numbers, replay: Replay) -> Iterator[Reading]:
    for cells in _whole_rows(table.rows, replay):
        values, decimals = cells[..., 0], cells[..., 1]
        starts = len(values) > 1 and _is_start(values[0], decimals[0], replay)
        if replay.stops_by_itself and replay.per_epoch > 1 and len(values) % replay.per_epoch == 0:
            starts &= len(values) - 1 == len(replay.answer) or len(values) <= 1 + len(replay.answer) / replay.per_epoch
        if table.steps and len(table.steps) == len(values):
            first = int(table.steps[0] == 0)
            if 0 < table.steps[-1] <= replay.most_steps:
                yield Reading(values[first:], decimals[first:], table.steps[first:])
            continue
        options = [Reading(values, decimals, ends, notes, guess) for ends, notes, guess in _ends(len(values), replay)]
        for ends, notes, guess in _ends(len(values) - 1, replay) if starts else ():
            options.append(Reading(values[1:], decimals[1:], ends, ("Your first row is the start.", *notes), guess))
        yield from sorted(options, key=lambda reading: reading.ends != list(range(1, len(replay.answer) + 1)))


def _is_start(values: Array, decimals: Array, replay: Replay) -> bool:
    room = 0.51 * 10.0 ** -np.fmax(decimals, 2)
    return not (np.abs(values - replay.start.values) > room).any()


def _whole_rows(rows: list[list[Cell]], replay: Replay) -> Iterator[Array]:
    """Tables of steps by values, with each value's decimals beside it on a last axis."""
    lines = [np.array(row, float) for row in rows]
    count = len(replay.columns)
    widths = {len(line) for line in lines}
    if widths == {count}:
        yield np.array(lines)
        return
    for chosen in replay.shorter_rows():
        if widths == {len(chosen)}:
            table = np.full((len(lines), count, 2), np.nan)
            table[:, chosen] = lines
            yield table
    unused = sum(b.size for b in replay.net.biases_)
    if widths == {count + unused} and not any(line[count:, 0].any() for line in lines):  # biases that do not exist
        yield np.array(lines)[:, :count]
    for filled in replay.filled_rows([line[:, 0] for line in lines]):
        most = np.nanmax(np.concatenate(lines)[:, 1], initial=0)
        yield np.stack([filled, np.full(filled.shape, most)], axis=2)
    matrix_lines = [shape[-1] for shape in replay.shapes for _ in range(math.prod(shape[:-1]))]
    steps, rest = divmod(len(lines), len(matrix_lines))
    in_matrices = not rest and [len(line) for line in lines] == matrix_lines * steps
    if in_matrices or (len(lines) == 1 and len(lines[0]) == replay.answer.size):
        yield np.concatenate(lines).reshape(-1, count, 2)


def _ends(rows: int, replay: Replay) -> Iterator[tuple[list[int], tuple[str, ...], bool]]:
    """The steps that so many rows may follow, with a note and whether that is only a guess."""
    steps = len(replay.answer)
    if rows == 1:
        yield [steps], (FINAL,) if steps > 1 else (), False
        return
    epochs = math.ceil(steps / replay.per_epoch)
    by_epoch = [min(epoch * replay.per_epoch, replay.most_steps) for epoch in range(1, rows + 1)]
    note = (f"You give a row for each {replay.period}.",)
    has_epochs = replay.per_epoch > 1 and len(set(by_epoch)) == rows
    if has_epochs and rows == epochs:
        yield by_epoch, note, False
    if rows <= replay.most_steps:
        yield list(range(1, rows + 1)), (), False
    if has_epochs and rows != epochs:
        yield by_epoch, note, True
    changes = np.diff(np.vstack([replay.start.values, replay.answer]), axis=0).any(axis=1)
    if changes.sum() == rows < steps:
        ends = [*(np.flatnonzero(changes)[:-1] + 1).tolist(), steps]
        yield ends, ("You give only the steps that change something.",), True

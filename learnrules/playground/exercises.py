"""The calls of the Exercise view: the question, the marks of an answer, and the working."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from learnrules.export import typed_setting
from learnrules.networks import Network
from learnrules.networks.core.blocks import Block, Code, Figures, Heading, Table
from learnrules.networks.core.formulas import written
from learnrules.networks.core.words import counted, listed
from learnrules.rules.errors import DataError, LearnRulesError
from learnrules.teaching.cells import Cell, read_cell
from learnrules.teaching.checking import check
from learnrules.teaching.problem import Problem
from learnrules.working import catalogue

from . import limits
from .experiments import field
from .frames import in_force
from .problems import exercise_for


def question(request: Any) -> dict[str, Any]:
    """What is asked, and the empty table for the answer. Nothing in it gives the answer away."""
    problem, version = exercise_for(request)
    net = problem.setup.with_settings().start().network
    asked: dict[str, Any] = {
        "network": net.name,
        "settings": in_force(net),
        "question": _document(version.blocks if version else [*_as_read(request, problem), *_assumptions(net)]),
    }
    if version:
        asked["fixable"] = sorted(version.questions.stated())
    try:
        return asked | {"table": _table(problem)}
    except LearnRulesError as error:  # it still has a trace
        return asked | {"unmarked": str(error)}


def solution(request: Any) -> dict[str, Any]:
    problem, version = exercise_for(request)
    return {"solution": _document(version.working() if version else problem.trace.blocks())}


def mark(request: Any) -> dict[str, Any]:
    """`cells` holds a row of texts for each step. A row that is left empty is not marked."""
    problem, version = exercise_for(request)
    table = _table(problem)
    rows = _filled_rows(request, table["steps"], len(table["columns"]))
    numbers: dict[int, list[Cell]] = {}
    for step, row in rows.items():
        read = [read_cell(text) for text in row]
        if None in read:
            place = read.index(None)
            fault = f"{row[place]!r} is not a number. Type 2, -0.5 or 1/3." if row[place] else "Fill in the whole row."
            return {"error": f"Step {step}, {table['columns'][place]}: {fault}", "cell": [step - 1, place]}
        numbers[step] = [cell for cell in read if cell]

    decimals = version.decimals if version else None
    answer = [["step", *table["columns"]], *([str(step), *row] for step, row in rows.items())]  # a list names no file
    result = check(
        problem.rule, problem.source, None, answer=answer, decimals=decimals, probe=problem.probe, **problem.settings
    )
    shown = decimals or max(2, *(cell.decimals or 0 for row in numbers.values() for cell in row))
    marked = zip(list(rows)[-len(result.steps) :], result.steps)  # a first row may have been read as the start
    return {
        "right": result.right,
        "feedback": _document(result.blocks),
        "rows": [{"step": step, "right": row["right"], "wrong": _wrong_cells(row, shown)} for step, row in marked],
    }


def _as_read(request: Any, problem: Problem) -> Iterator[Block]:
    """A comma between digits may be meant as a decimal mark."""
    typed = request["exercise"].get("typed", {})
    if commas := [name for name, text in typed.items() if re.search(r"\d,\d", str(text))]:
        yield f"In {listed(commas)}, a comma separates two values. Write decimals with a point, as in 0.5."
    if "inputs" in typed:
        rows, inputs = problem.setup.data.X.shape
        yield f"It has {counted(rows, 'row')} of {counted(inputs, 'input')}."


def _assumptions(net: Network) -> Iterator[Block]:
    """What a typed exercise is taken to mean, so that a student can compare that with the book."""
    if formula := written(net):
        yield f"{'Δw' if net.rule_.formula == 'change' else net.rule_.formula} = {formula}"
    settings = (f"{name} {typed_setting(name, value)}" for name, value in catalogue.in_force(net).items())
    yield f"Settings: {', '.join(settings)}. Change any that differ from your book."


def _table(problem: Problem) -> dict[str, Any]:
    steps = len(problem.answer)
    if not steps:
        raise DataError("This exercise has no steps, so there is nothing to fill in.")
    limits.at_most(steps, limits.ANSWER_STEPS, "the steps of an answer")
    limits.at_most(problem.answer.size, limits.ANSWER_CELLS, "the cells of an answer")
    learns = problem.replay.probes is None
    start = [Figures(6)(value) for value in problem.replay.start.values] if learns else None
    return {"columns": problem.columns, "steps": steps, "start": start}


def _filled_rows(request: Any, steps: int, columns: int) -> dict[int, list[str]]:
    """The rows in which something is written, by their step."""
    rows = field(request, "cells", list)
    fits = len(rows) == steps and all(isinstance(row, list) and len(row) == columns for row in rows)
    if not fits or not all(isinstance(text, str) and len(text) <= limits.CELL_TEXT for row in rows for text in row):
        raise DataError(f"The answer needs {steps} rows of {columns} short texts. Reload the page.")
    stripped = {step: [text.strip() for text in row] for step, row in enumerate(rows, 1)}
    filled = {step: row for step, row in stripped.items() if any(row)}
    if not filled:
        raise DataError("The table is empty. Fill in the first row, or more.")
    return filled


def _wrong_cells(row: dict[str, Any], decimals: int) -> list[int]:
    """The places in a wrong row that are not the rounded right value."""
    if row["right"]:
        return []
    gaps = np.abs(np.subtract(row["yours"], row["expected"]))
    return np.flatnonzero(gaps > 0.500001 * 10.0**-decimals).tolist()


def _document(blocks: Iterable[Block]) -> list[dict[str, Any]]:
    """Blocks as plain data, which the page adds as text."""
    parts: list[dict[str, Any]] = []
    for block in blocks:
        if isinstance(block, Table):
            header, *rows = block.cells()
            parts.append({"kind": "table", "header": header, "rows": rows, "numeric": block.numeric()})
        else:
            kind = "heading" if isinstance(block, Heading) else "code" if isinstance(block, Code) else "text"
            parts.append({"kind": kind, "text": block})
    return parts

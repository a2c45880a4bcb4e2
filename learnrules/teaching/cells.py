"""Finds the numbers in a table of text: past its titles, its header and its column of step numbers."""

import itertools
import re
from decimal import Decimal
from typing import NamedTuple

from learnrules.rules.settings import number

from .answers import Grid

STEP_LABEL = re.compile(
    r"(?:step|iteration|iter|[tkn])? ?[=#]? ?(\d{1,9})[.:)]?|(start|initial|init|final|end):?", re.I
)
STEP_TITLE = re.compile(r"(steps?|iteration|iter|update|no|nr|[tkn#])(no|number)?")
OTHER_TITLE = re.compile(r"|epoch|sweep|unit|row|pattern|version|notes?|comments?")
BIAS_TITLE = re.compile(r"(b|bias)\d*|w0|wb")
THRESHOLD_TITLE = re.compile(r"(θ|theta|threshold)\d*")
KNOWN_TITLE = re.compile("|".join(title.pattern for title in (STEP_TITLE, BIAS_TITLE, THRESHOLD_TITLE)))
WEIGHT_TITLE = re.compile(r"(w|v|weight)\d*")


class Misfit(Exception):
    """A table that cannot be the answer. The message says why."""


class Cell(NamedTuple):
    value: float
    decimals: int | None  # as written; None for a fraction, which is exact


class Numbers(NamedTuple):
    rows: list[list[Cell]]
    steps: list[int] | None = None  # the rows' own numbers, if they leave out some steps


def read_cell(text: str) -> Cell | None:
    """A number such as 0.50, −0,5, 5e-1 or 1/2."""
    text = re.sub("[−–‐]", "-", text).replace(",", ".").replace("⁄", "/").removeprefix("'")
    text = re.sub(r"^\(([\d.]+)\)$", r"-\1", text)  # as a spreadsheet may write a negative number
    try:
        value = number(text) if "_" not in text and not text.endswith("%") else None
        exact = "/" in text or "√" in text
        if value is None or abs(value) > 1e100:
            return None
        return Cell(value, None if exact else min(max(0, -int(Decimal(text).as_tuple().exponent)), 100))
    except (ValueError, ArithmeticError):
        return None


def _title(text: str) -> str:
    """What w2_1, W21 and "w(2, 1)" have in common."""
    plain = text.casefold().translate(str.maketrans("₀₁₂₃₄₅₆₇₈₉", "0123456789"))
    return re.sub(r"[\s_.,:(){}\[\]$*]", "", plain)


def _holds_values(line: list[str]) -> bool:
    filled = [cell for cell in line if cell]
    count = sum(read_cell(cell) is not None for cell in filled)
    starts_so = bool(filled) and bool(read_cell(filled[0]) or STEP_LABEL.fullmatch(filled[0]))
    return count > 0 and (starts_so or 2 * count > len(filled))


def _joined_labels(line: list[str]) -> list[str]:
    """Cut at its spaces, a line has "step" and "3:" in two cells."""
    if len(line) > 2 and line[0].casefold() == "step" and line[1].endswith(":"):
        return [" ".join(line[:2]), *line[2:]]
    return line


def transposed(grid: Grid) -> Grid:
    lines = [line for line in grid if any(map(read_cell, line))]
    return [list(column) for column in itertools.zip_longest(*lines, fillvalue="")]


def numbers_in(grid: Grid, columns: list[str]) -> list[Numbers]:
    """The values of each row, in the order of `columns` if a header names them.

    A first column of 1, 2, 3 under no header may be values or step numbers, and so gives both.
    """
    grid = [_joined_labels(line) for line in grid]
    places = [place for place, line in enumerate(grid) if _holds_values(line)]
    if not places:
        raise Misfit("it holds no rows of numbers")
    width = max(len(grid[place]) for place in places)
    body = [grid[place] + [""] * (width - len(grid[place])) for place in places]
    above = [line for line in grid[: places[0]] if any(map(str.isalpha, "".join(line)))]
    titles = [_title(cell) for cell in above[-1]] if above else []
    wanted = {_title(name) for name in columns}
    if not any(title in wanted or KNOWN_TITLE.fullmatch(title) for title in titles):
        return _without_header(body)
    if len(titles) == width - 1:  # the column of step numbers has no title
        titles.insert(0, "step")
    if any(titles[width:]) and len(titles) > width and not all(map(OTHER_TITLE.fullmatch, titles[width:])):
        raise Misfit(f"its header has {len(titles)} names, but its rows have {width} values")
    return [_under_header(body, (titles + [""] * width)[:width], columns)]


def _without_header(body: Grid) -> list[Numbers]:
    body = [line[next(place for place, cell in enumerate(line) if cell) :] for line in body]
    steps = _step_numbers([line[0] for line in body])
    if steps and not all(read_cell(line[0]) and not line[0].endswith(".") for line in body):
        return [_numbered([line[1:] for line in body], steps)]
    found = [Numbers([_cells(line, row) for row, line in enumerate(body, 1)])]
    if steps and len(steps) > 1 and steps[0] <= 1 and _count_up(steps):
        found.append(_numbered([line[1:] for line in body], steps))
    return found


def _under_header(body: Grid, titles: list[str], columns: list[str]) -> Numbers:
    counter = next((place for place, title in enumerate(titles) if STEP_TITLE.fullmatch(title)), None)
    chosen = _value_columns(titles, counter, columns)
    steps = None if counter is None else _step_numbers([line[counter] for line in body])
    thresholds = [bool(THRESHOLD_TITLE.fullmatch(titles[place])) for place in chosen]
    found = _numbered([[line[place] for place in chosen] for line in body], steps)
    rows = [[Cell(-c.value, c.decimals) if minus else c for c, minus in zip(row, thresholds)] for row in found.rows]
    return found._replace(rows=rows)


def _value_columns(titles: list[str], counter: int | None, columns: list[str]) -> list[int]:
    """The places of the values: by their names, or else the weights in their order and then the biases."""
    wanted = [_title(name) for name in columns]
    if len(set(wanted)) == len(wanted) and all(titles.count(name) == 1 for name in wanted):
        return [titles.index(name) for name in wanted]
    places = [place for place, title in enumerate(titles) if place != counter and not OTHER_TITLE.fullmatch(title)]
    biases = [p for p in places if BIAS_TITLE.fullmatch(titles[p]) or THRESHOLD_TITLE.fullmatch(titles[p])]
    if len(biases) > 1 or not any(name.startswith("b") for name in columns):  # then w0 is the first weight
        biases = [place for place in biases if titles[place] != "w0"]
    others = [place for place in places if place not in biases]
    weights = [place for place in others if WEIGHT_TITLE.fullmatch(titles[place])]
    return (weights if len(weights) + len(biases) == len(columns) else others) + biases


def _step_numbers(labels: list[str]) -> list[int] | None:
    """The start is 0. A row that is called final has no number."""
    steps = []
    for label in labels:
        match = STEP_LABEL.fullmatch(re.sub(r"[.,]0+$", "", label))
        if not match:
            return None
        is_final = (match[2] or "").casefold() in ("final", "end")
        steps.append(-1 if is_final else int(match[1] or 0))
    return steps


def _count_up(steps: list[int]) -> bool:
    return all(later == earlier + 1 for earlier, later in itertools.pairwise(steps))


def _numbered(body: Grid, steps: list[int] | None) -> Numbers:
    """A row with only its number is one that the student did not reach."""
    filled = [row for row, line in enumerate(body) if any(line)]
    if not filled:
        raise Misfit("it holds no values")
    rows = [_cells(body[row], row + 1) for row in filled]
    steps = steps and [steps[row] for row in filled]
    if steps and steps == sorted(set(steps), reverse=True) and steps[-1] >= 0:
        rows, steps = rows[::-1], steps[::-1]
    rising = bool(steps) and steps == sorted(set(steps or ())) and min(steps or ()) >= 0
    says_more = steps and rising and (len(steps) == 1 or steps[0] > 1 or not _count_up(steps))
    return Numbers(rows, steps if says_more else None)


def _cells(line: list[str], row: int) -> list[Cell]:
    last = max(place for place, text in enumerate(line) if text)
    cells = []
    for text in line[: last + 1]:
        cell = read_cell(text)
        if cell is None:
            raise Misfit(f"{text[:30]!r} in row {row} is not a number" if text else f"row {row} has an empty cell")
        cells.append(cell)
    return cells

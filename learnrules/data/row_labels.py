"""Finds the columns that tell the rows apart and say nothing else about them: names, dates and row numbers."""

import re

import numpy as np

from . import words
from .table import Column, Table
from .targets import SYMBOL, TARGET, holds_classes

ID = re.compile(
    r"(?i:id|idx|index|no|nr|num|row|#|row ?(id|no|names?|number)|(serial|s|sr|sl)\W*no|unnamed: \d+)\.?"
    r"|(?i:.*[ _.-]id)|.*[a-z]I[dD]"
)
# These are matched with `words.key` of a name.
COUNTED = re.compile(
    r"(sample|case|obs(ervation)?|subject|patient|pattern|record|instance|id)(code)?(no|nr|num.*)?"
    r"|(roll|employee|student|customer|account|item)(no|nr|num.*)"
)
MEASURED = re.compile(r"[a-z]\d*|(in|input|feature)\d*|.*(age|time|year|month|week|day|hour|minute|second|step)s?")
DATED = re.compile(r"date|datetime|timestamp|datum|fecha")
FEW_NAMES = 20


def label_of(table: Table, column: Column) -> str | None:
    """What the column holds, if it only labels the rows: "names", "dates" or "row numbers"."""
    if column.kind == "dates":
        return "dates"
    if column.kind == "text":
        return "names" if _holds_names(table, column) else None
    if column.kind == "numbers" and column.spellings is not None:  # such as tickets, of which only some are numbers
        codes = [cell for cell in column.counts if cell[0].isalpha() and words.is_word(cell)]
        return "names" if len(codes) > max(FEW_NAMES, len(table.lines) / 10) else None
    if column.kind != "numbers" or not table.named:
        return None
    if DATED.fullmatch(words.key(column.name)) and len(table.columns) > 2 and np.nanmin(column.values) > 10_000:
        return "dates"  # as a spreadsheet counts them, or as in 20240131
    if COUNTED.fullmatch(words.key(column.name)) or column.name in ("X", "X.1", "Unnamed: 0.1"):
        rows, repeats_first = len(table.lines), np.array_equal(column.values, table.columns[0].values)
        later = column is not table.columns[0] and len(table.columns) > 2 and rows >= 10
        if later and column.is_whole() and len(column.counts) == rows and (repeats_first or column.name[0] not in "XU"):
            return "row numbers"
    if ID.fullmatch(column.name) or (column is table.columns[0] and column.name == "column 1"):
        rows = len(table.lines)
        many = len(np.unique(column.values)) > max(rows / 2, min(2, rows - 1))
        return "row numbers" if many and all(cell.isdigit() for cell in column.counts) else None
    return None


def _holds_names(table: Table, column: Column) -> bool:
    if column.literal or unit_of(column):
        return False
    rows, distinct = len(table.lines), len(column.counts)
    titled = table.named and bool(ID.fullmatch(column.name) or re.search(r"(?i)name$|^column 1$", column.name))
    if distinct == rows:
        return rows > 3 or titled
    return distinct > FEW_NAMES and (titled or distinct > min(rows / 2, max(100, rows / 10)))


def numbers_rows(table: Table) -> bool:
    """Whether the values of the first column show that it numbers the rows, though no name such as Id says so."""
    first, rows = table.columns[0], len(table.lines)
    values = first.values
    if table.matrix or rows < 5 or first.kind != "numbers" or first.spellings is not None:
        return False
    if not (float(values[0]).is_integer() and np.isfinite(values).all() and first.is_whole() and values.min() >= 0):
        return False
    name, steps = words.key(first.name), np.diff(values)
    mostly_distinct = len(np.unique(values)) > 0.8 * rows
    if table.named and COUNTED.fullmatch(name):
        return mostly_distinct
    counts_up = values[0] <= 1 and steps.min() > 0
    shuffled = rows >= 20 and values.min() <= 1 and np.array_equal(np.sort(values), values.min() + np.arange(rows))
    classified = any(map(holds_classes, (table.columns[1], table.columns[-1])))  # which the order could give away
    if table.named:
        written_by_r = first.name == "X" and not table.find("Y")
        measured = (MEASURED.fullmatch(name) and not written_by_r) or TARGET.fullmatch(name) or SYMBOL.fullmatch(name)
        in_order = counts_up and rows >= 10 and values[-1] <= 1.25 * rows
        return bool(not measured and (classified or written_by_r) and (in_order or shuffled))
    if len(table.columns) == 3 and not (classified and rows >= 10):  # only one input would be left
        return False
    if shuffled or (counts_up and (steps.max() == 1 or (rows >= 10 and values[-1] <= 1.25 * rows))):
        return True
    if values[0] > 100 and not 1000 < np.median(values) < 2100 and np.all(steps == 1):  # a later part, and no years
        return True
    return mostly_distinct and _are_codes(values, table.columns[1:])


def _are_codes(values: np.ndarray, others: list[Column]) -> bool:
    """Whether numbers are long, seldom round, and far larger than the table's other numbers."""
    usual = np.median(values)
    if usual < 100_000 or np.mean(values % 10 == 0) > 0.5:
        return False
    return not any(np.mean(np.abs(other.values) > usual / 100) > 0.5 for other in others if other.spellings is None)


def unit_of(column: Column) -> str | None:
    """The unit, where a column holds values such as 3 kg and 4.5 kg."""
    if column.kind != "text" or column.literal or column.declared:
        return None
    found = [words.QUANTITY.fullmatch(cell) for cell in column.counts if cell.lower() not in words.NO_NUMBER]
    units = {match and match[1] for match in found}
    unit = units.pop() if len(units) == 1 else None
    return unit.strip() if unit and len(found) > (1 if unit.startswith(" ") else 4) else None

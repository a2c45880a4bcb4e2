"""Cuts the rows of a text table into columns, and sees to it that no value is lost or shifted."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice, zip_longest

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from .dataset import counted, require_inputs
from .layout import Row, split
from .table import BETWEEN_CELLS, MOST_COLUMNS, Table, from_cells

TOTAL = re.compile(r"((grand )?totals?|summ?e?|gesamt):?", re.IGNORECASE)
END = "\0"  # a line after the last one; it is swallowed if a quote is still open


def rows_of(name: str, lines: list[str], first: int, separator: str) -> Iterator[Row]:
    """The rows that are not blank. `first` is the number of the first line."""
    if separator == " ":
        found = (line.split() if line.isascii() and '"' not in line else split(line, " ") for line in lines)
        yield from (Row(number, cells) for number, cells in enumerate(found, first) if cells)
        return
    reader = csv.reader((line + "\n" for line in chain(lines, [END])), delimiter=separator, skipinitialspace=True)
    number = first
    try:
        for cells in reader:
            if cells == [END]:
                return
            if cells and cells[-1].endswith(END + "\n"):
                break
            if any(map(str.strip, cells)) or lines[number - first] == '""':  # that is a missing value
                yield Row(number, cells)
            number = first + reader.line_num
    except csv.Error:  # a cell has grown too long
        pass
    raise DataError(f"{name}, line {number}: a quote opens and never closes.")


def table_of(name: str, rows: Iterator[Row], decimal: str | None) -> Table:
    """The rows as columns without names. They are taken in batches, since a string for each cell is large."""
    lines: list[int] = []
    lengths: list[tuple[int, int]] = []  # of each row, with and without the empty cells at its end
    columns: list[list[str]] = []
    ends_in_total = False
    while batch := list(islice(rows, 2000)):
        width = max(len(columns), *(len(row.cells) for row in batch))
        require_inputs(width, name, MOST_COLUMNS)
        require_memory(20.0 * width * (len(lines) + len(batch)), f"Reading {name}", "Use a part of it.")
        while len(columns) < width:
            columns.append([BETWEEN_CELLS * (len(lines) - 1)] if lines else [])
        batch_columns = zip_longest(*(row.cells for row in batch), fillvalue="")
        for pieces, cells in zip_longest(columns, batch_columns, fillvalue=[""] * len(batch)):
            pieces.append(BETWEEN_CELLS.join(cells))
        lines += [row.line for row in batch]
        lengths += [(len(row.cells), row.filled()) for row in batch]
        ends_in_total = bool(TOTAL.fullmatch(batch[-1].cells[0].strip()))
    require_even(name, lines[:-1] if ends_in_total else lines, lengths)
    found = [from_cells("", BETWEEN_CELLS.join(pieces), decimal) for pieces in columns]
    return Table(name, found, np.array(lines), decimal=decimal)


def require_even(name: str, lines: list[int], lengths: list[tuple[int, int]]) -> None:
    """Refuses a row with too few or too many cells, as its values may stand in the wrong columns."""
    if not lengths:
        raise DataError(f"{name} has no rows of data.")
    usual = Counter(length for length, _ in lengths).most_common(1)[0][0]
    needed = max(filled for length, filled in lengths if length == usual)
    for line, (length, filled) in zip(lines, lengths):
        if length < needed or filled > usual:
            raise DataError(
                f"{name}, line {line:,} has {counted(length, 'value')}, where most "
                f"have {usual}. Correct it, or pass over lines with --skip N (at the top) or --footer N. "
                "If the columns are split wrongly, use --separator or --decimal."
            )

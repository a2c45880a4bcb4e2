"""Workbooks: .xlsx, .xls, .xlsb and .ods. A sheet's rows go through the same reader as those of a CSV file."""

import io
import re
import zipfile
from typing import TYPE_CHECKING

import numpy as np

from learnrules.rules.errors import DataError, unknown

from . import words
from .dataset import listed
from .delimited import read_delimited
from .files import reading
from .options import Options
from .rewriting import as_text
from .table import Table

if TYPE_CHECKING:
    from python_calamine import CalamineSheet

Rows = list[list[str]]
STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")  # of a workbook's file
MOST_CELLS = 20_000_000
MOST_ROWS = 2**20  # that the .xlsx format allows


def read_workbook(content: bytes, name: str, options: Options, known: list[str]) -> Table:
    """The chosen sheet, or the only one that holds a table."""
    best, others = likeliest_sheets(content, name, options.get("sheet"))
    if len(best) > 1:
        raise DataError(f"{name} has data on several sheets: {listed(list(best))}. Choose one with --sheet.")
    (rows,) = best.values()
    table = read_delimited(as_text(rows), name, options | {"separator": "tab"}, known)
    table.unit = "row"
    table.left_out |= {f"sheet {title}": "no table" for title in others}
    return table


def likeliest_sheets(content: bytes, name: str, wanted: str | None = None) -> tuple[dict[str, Rows], list[str]]:
    """The sheets that look most like a table, and the titles of the others that hold something."""
    from python_calamine import CalamineError, SheetTypeEnum, load_workbook

    with reading(name, "a workbook"):
        book = load_workbook(io.BytesIO(content))
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
        if wanted:
            by_name = {str(i): title for i, title in enumerate(titles, 1)} | {words.key(t): t for t in titles}
            if words.key(wanted) not in by_name:
                raise unknown("sheet", wanted, titles)
            titles = [by_name[words.key(wanted)]]
        try:
            sheets = {title: _rows(book.get_sheet_by_name(title, load_merged_cells=False), name) for title in titles}
        except CalamineError as error:
            raise _too_large(name) if "limit" in str(error) else error from None
    ranks = {title: _rank(rows) for title, rows in sheets.items() if any(rows)}
    best = {title: sheets[title] for title in ranks if ranks[title] == max(ranks.values())}
    if not best:
        raise DataError(f"{name} holds no data.")
    return best, [title for title in ranks if title not in best]


def require_small_sheets(archive: zipfile.ZipFile, name: str) -> None:
    """Refuses a large .xlsx sheet before calamine sets memory aside for all its cells, also the empty ones."""
    for member in archive.namelist():
        if member.startswith("xl/worksheets/") and member.endswith(".xml"):
            with reading(name, "a workbook"):
                xml = archive.read(member)
            letters = set(re.findall(rb'<c r="([A-Z]{1,3})\d+"[^>/]*>', xml))  # of the cells that hold something
            width = np.ptp([*map(_column_number, letters)] or [0]) + 1
            if width * MOST_ROWS > MOST_CELLS:
                rows = [int(row) for row in set(re.findall(rb'<c r="[A-Z]+(\d{1,7})"[^>/]*>', xml))]
                if width * (np.ptp(rows or [0]) + 1) > MOST_CELLS:
                    raise _too_large(name)


def _column_number(letters: bytes) -> int:
    """A is 1, and AA is 27."""
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _too_large(name: str) -> DataError:
    return DataError(f"{name} spans more than the limit of {MOST_CELLS:,} cells. Save the table as CSV.")


def _rows(sheet: "CalamineSheet", name: str) -> Rows:
    """The cells as text, from the sheet's first row and the first column that is used. A blank row has none."""
    if sheet.start is None:
        return []
    if sheet.height * sheet.width > MOST_CELLS:
        raise _too_large(name)
    rows = sheet.iter_rows(preserve_errors=True)
    return [[] if row.count("") == len(row) else [_cell(value) for value in row] for row in rows]


def _cell(value: object) -> str:
    if isinstance(value, float):
        text = words.spell(value)
        return f"{text}0" if words.TWO_WAYS.fullmatch(text) else text  # 1.2340 cannot be taken for 1234
    return words.tidy(str(getattr(value, "value", value)))  # an error has a value such as #DIV/0!


def _rank(rows: Rows) -> int:
    """2 for a sheet that looks like a table, 1 for a single column of numbers, 0 for notes."""
    filled = [cells for row in rows[:200] if (cells := [cell for cell in row if cell])]
    if sum(len(cells) > 1 for cells in filled) > max(2, len(filled) / 2):
        return 2
    return int(sum(any(map(words.is_number, cells)) for cells in filled) > 1)

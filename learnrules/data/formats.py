"""Workbooks and ARFF files. Their rows go through the same reader as those of a CSV file."""

import csv
import io
import re
import warnings
from typing import Any

from learnrules.rules.errors import DataError, unknown

from . import words
from .dataset import listed, numbered
from .delimited import read_delimited
from .files import reading
from .table import Column, Table, column_names

MOST_CELLS = 20_000_000
ATTRIBUTE = re.compile(r"""^[ \t]*@attribute\s+(?:'(.*?)'|"(.*?)"|([^\s{]+))\s*(\S)""", re.I | re.M)


def read_workbook(content: bytes, name: str, options: dict[str, Any], known: list[str]) -> Table:
    """The chosen sheet of an .xlsx file, or the only one that holds a table."""
    import openpyxl

    with reading(name, "a workbook"), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that do not bear on values
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
        sheets = book.worksheets
        if wanted := options.get("sheet"):
            by_name = {str(i): s for i, s in enumerate(sheets, 1)} | {words.key(s.title): s for s in sheets}
            if words.key(wanted) not in by_name:
                raise unknown("sheet", wanted, [sheet.title for sheet in sheets])
            sheets = [by_name[words.key(wanted)]]
        filled = {sheet.title: rows for sheet in sheets if any(rows := _rows(sheet, name))}
    ranks = {title: _rank(rows) for title, rows in filled.items()}
    best = [title for title in ranks if ranks[title] == max(ranks.values())]
    if not best:
        raise DataError(f"{name} holds no data.")
    if len(best) > 1:
        raise DataError(f"{name} has data on several sheets: {listed(best)}. Choose one with --sheet.")
    width = max(map(len, filled[best[0]]))
    if width * sum(map(bool, filled[best[0]])) > MOST_CELLS:
        raise _too_large(name)
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows(row and row + [""] * (width - len(row)) for row in filled[best[0]])
    table = read_delimited(text.getvalue(), name, options | {"separator": "tab"}, known)
    table.unit = "row"
    table.left_out |= {f"sheet {title}": "no table" for title in filled if title != best[0]}
    return table


def _too_large(name: str) -> DataError:
    return DataError(f"{name} spans more than the limit of {MOST_CELLS:,} cells. Save the table as CSV.")


def _rows(sheet: Any, name: str) -> list[list[str]]:
    sheet.reset_dimensions()  # the size that a sheet states is often wrong
    rows, size = [], 0
    for values in sheet.iter_rows(values_only=True):
        if (size := size + max(len(values), 10)) > MOST_CELLS:
            raise _too_large(name)
        row = [_cell(value) for value in values]
        while row and not row[-1]:
            row.pop()
        rows.append(row)
    return rows


def _cell(value: Any) -> str:
    if isinstance(value, float):
        text = words.spell(value)
        return f"{text}0" if words.TWO_WAYS.fullmatch(text) else text  # 1.2340 cannot be taken for 1234
    return "" if value is None else words.tidy(str(value))


def _rank(rows: list[list[str]]) -> int:
    """2 for a sheet that looks like a table, 1 for a single column of numbers, 0 for notes."""
    filled = [cells for row in rows[:200] if (cells := [cell for cell in row if cell])]
    if sum(len(cells) > 1 for cells in filled) > max(2, len(filled) / 2):
        return 2
    return int(sum(any(map(words.is_number, cells)) for cells in filled) > 1)


def read_arff(text: str, name: str, options: dict[str, Any]) -> Table:
    """An ARFF file, whose header declares the columns and which of them hold categories."""
    data = re.search(r"^[ \t]*@data\b.*", text, re.I | re.M)
    declared = ATTRIBUTE.findall(text, 0, data.start()) if data else []
    if not data or not declared:
        raise DataError(f"{name} starts as an ARFF file, but lacks its @attribute or @data lines.")
    body = text[data.end() :]
    if re.search(r"^[ \t]*\{", body, re.M):
        raise DataError(f"{name} is a sparse ARFF file. Save it in the dense form, or as CSV.")
    separator = "," if "," in body else " "
    header = "\n" * text.count("\n", 0, data.end()) + separator.join(numbered("x", len(declared)))
    settled = {"header": True, "skip": 0, "footer": 0, "decimal": "point", "separator": separator}
    quote = "'" if body.count("'") > body.count('"') else '"'
    table = read_delimited(header + body, name, options | settled, [], quote)
    if len(table.columns) != len(declared):
        raise DataError(f"{name} declares {len(declared)} attributes, and has values for {len(table.columns)}.")
    names = column_names([words.tidy("".join(found[:3])) for found in declared])
    for i, (title, found) in enumerate(zip(names, declared)):
        old = table.columns[i]
        table.columns[i] = Column(title, old.values, old.spellings, literal=found[3] == "{")
    return table

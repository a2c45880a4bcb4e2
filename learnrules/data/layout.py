"""Works out from a table's first lines what parts its columns, and which line names them."""

import csv
import re
from collections import Counter
from itertools import islice, pairwise
from typing import NamedTuple

from learnrules.rules.errors import DataError

from .table import MOST_COLUMNS
from .words import NO_NUMBER, TWO_WAYS, is_number, is_word, key, tidy, to_number

COMMENT = re.compile(r"^[ \t]*(?:#(?![A-Z/0]+[!?]|N/A)|%|//|```).*", re.MULTILINE)  # #DIV/0! is a cell
# Cells that hold another separator: 1;2;3, 1 2 label, or "a" "b"
RUN_TOGETHER = re.compile(r'(?=.*\d)(?=.*[,;|\s])[-+\d.eE,;|\s]+|\d+ [-+]?\d[\d.,]* .*|.*" ".*')


class Row(NamedTuple):
    """The cells of a line."""

    line: int  # from 1
    cells: list[str]

    def at(self, columns: list[int]) -> list[str]:
        """The cells in these columns; a short row has empty ones."""
        return [self.cells[i] if i < len(self.cells) else "" for i in columns]

    def filled(self) -> int:
        """The number of cells, without the empty ones at the end."""
        return next((i for i in range(len(self.cells), 0, -1) if self.cells[i - 1].strip()), 0)


def first_lines(lines: list[str], skip: int) -> dict[int, str]:
    """Up to 100 lines to judge the table by, and the comments among them, by their numbers."""
    head: dict[int, str] = {}
    plain = size = 0
    for number, line in islice(filter(lambda pair: pair[1].strip(), enumerate(lines[skip:], skip + 1)), 5000):
        if len(line) > 40 * MOST_COLUMNS or max(map(line.count, ",;\t| ")) > MOST_COLUMNS:
            raise DataError(f"Line {number} is longer than the limit of {MOST_COLUMNS:,} columns.")
        head[number] = line
        plain += not COMMENT.match(line)
        size += len(line)
        if plain >= 100 or (plain >= 20 and size > 10_000) or (plain >= 5 and size > 100_000):
            break
    return head


def split(line: str, separator: str) -> list[str]:
    """The cells of a line. A space as the separator stands for any run of white space."""
    if separator == " ":
        return [tidy(cell.strip('"')) for cell in re.findall(r'"[^"]*"|[^ \t]+', line)]
    return [tidy(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])]


def without_comments(lines: list[str], sample: list[list[str]], separator: str) -> list[str]:
    """The lines with comments made blank. Where no row starts with a number, one may start with a label like #1."""
    labelled = not any(is_number(row[0]) for row in sample if row)

    def is_row(line: str) -> bool:
        return labelled and bool(re.match(r"\s*#\w", line)) and len(split(line, separator)) == len(sample[-1])

    return ["" if COMMENT.match(line) and not is_row(line) else line for line in lines]


def usual_width(rows: list[list[str]]) -> int:
    """The commonest number of cells in a row. Later rows win a tie, as titles come first."""
    return Counter(len(row) for row in reversed(rows)).most_common(1)[0][0]


def find_separator(lines: list[str], decimal: str | None) -> str:
    """The separator that cuts most lines into the same number of clean cells."""
    scores = {}
    for separator in "\t;,| ".replace(decimal or ".", ""):
        rows = [split(line.rstrip("; ") if separator != ";" else line, separator) for line in lines]
        width = usual_width(rows)
        even = [row for row in rows if len(row) == width]
        if width > 1 and any(any(row[1:]) for row in even):
            clean = sum(not any(RUN_TOGETHER.fullmatch(c) and not is_number(c) for c in row) for row in even)
            scores[separator] = (clean + len(even), clean)
    if len(scores) > 1 and " " in scores:  # spaces are also found inside cells, so they must win clearly
        scores[" "] = (scores[" "][0] * 4 // 5, scores[" "][1])
    if not scores and decimal != "," and 2 * sum(line.rstrip().endswith(",") for line in lines) > len(lines):
        return ","  # one column, with a separator after each value
    return max(scores, key=scores.__getitem__, default=" " if " " in lines[-1].strip() else "\t")


def numeric_columns(rows: list[Row], width: int) -> list[int]:
    """The columns that hold mostly numbers, to judge by the later rows."""
    later = [row for row in rows[len(rows) // 4 :] if len(row.cells) >= width]
    later = later[1:] if len(rows) < 4 and len(later) > 1 else later
    columns = ([cell for cell in cells if cell.lower() not in NO_NUMBER] for cells in zip(*(r.cells for r in later)))
    return [i for i, cells in enumerate(columns) if cells and 2 * sum(map(is_number, cells)) >= len(cells)]


def find_decimal(name: str, rows: list[Row], numeric: list[int], separator: str) -> str | None:
    """The decimal mark that most numbers show, or None if none shows it."""
    cells = [(row.line, cell) for row in rows for cell in row.at(numeric) if "," in cell or "." in cell]
    points, commas = (sum(to_number(cell, mark) is not None for _, cell in cells) for mark in ".,")
    if points != commas:
        return "." if points > commas else ","
    for line, cell in cells:
        if TWO_WAYS.fullmatch(cell) and ("," in cell or separator == ";"):
            raise DataError(
                f"{name}, line {line}: the mark in {cell} may start the decimals or separate thousands. "
                "Name the decimal mark with --decimal point or --decimal comma."
            )
    return None


def find_header(
    name: str, rows: list[Row], width: int, numeric: list[int], header: bool | None, known: list[str]
) -> tuple[Row | None, int]:
    """The row that names the columns, if any, and the index of the first row of data.

    `header` is the user's word on it, and `known` are the names in a training file.
    """
    used = [i for i in range(width) if any(row.at([i])[0] for row in rows[len(rows) // 4 :])]

    def full(row: Row) -> bool:
        return width - 1 <= len(row.cells) and 2 * sum(map(bool, row.at(used))) > len(used) - (not row.cells[0])

    def numbers(row: Row) -> int:
        return sum(map(is_number, row.at(numeric)))

    def wordy(row: Row) -> int:
        return sum(map(is_word, row.at(numeric)))

    top = next((i for i, row in enumerate(rows) if full(row) or (numbers(row) and not wordy(row))), 0)
    if header is False:
        return None, top
    if not numeric:
        top = next((i for i, row in enumerate(rows) if len(row.cells) >= width and all(row.at(used))), top)
        top = top - 1 if top and full(rows[top - 1]) else top
        repeats = sum(any(row.at([i]) == rows[top].at([i]) for row in rows[top + 1 :]) for i in used)
        return (rows[top], top + 1) if header or 2 * repeats < len(used) else (None, top)

    # The header is the row with the most distinct words above the first complete row of numbers.
    complete = next((i for i, row in enumerate(rows) if full(row) and numbers(row) == len(numeric)), len(rows))
    above = [i for i in range(complete) if full(rows[i]) and wordy(rows[i]) and not numbers(rows[i])]
    above = [i for i in above if rows[i].filled() <= width or i == above[-1]]
    if above and (len(above) > 1 or rows[above[0]].filled() <= width or not rows[above[0]].cells[-1]):
        near = [i for i in above if rows[above[-1]].line - rows[i].line == above[-1] - i]
        best = max(near, key=lambda i: len(set(rows[i].at(used)) - {""}))
        return rows[best], best + (2 if _starts_with_units(rows[best + 1 :], numeric) else 1)

    top = next((i for i, row in enumerate(rows) if numbers(row) and (full(row) or not wordy(row))), top)
    while top and full(rows[top - 1]) and not wordy(rows[top - 1]):
        top -= 1
    first, rest = rows[top], rows[top + 1 :]
    indexed = len(rest) > 1 and [row.cells[0] for row in rows[top : top + 3]] == ["", "0", "1"]  # by pandas
    if header or indexed or (known and set(map(key, known)) <= set(map(key, first.cells))):
        return first, top + 1
    if wordy(first) or _counts_columns(first, rest, numeric):
        raise DataError(
            f"{name}, line {first.line}: cannot tell whether {', '.join(first.cells)[:60]!r} names the "
            "columns or is data. Say --header true or --header false."
        )
    return None, top


def header_in_comment(comment: str, line: int, separator: str, width: int) -> Row | None:
    """The names in a comment just above the data: where numpy.savetxt puts them, or "% fat,age"."""
    readings = []
    if comment.startswith("#"):
        readings = [(comment[1:], separator), (comment, separator), (comment[1:], ","), (comment[1:], " ")]
    elif comment.startswith("%") and separator != " " and width > 1:
        readings = [(comment, separator)]
    for names in (split(*reading) for reading in readings):
        if len(names) == width and all(names[:-1]) and any(names) and not any(map(is_number, names)):
            return Row(line, names)
    return None


def require_two_columns(name: str, above: Row, rows: list[Row]) -> None:
    """Under a single name, 1,5 may be one number or two."""
    pairs = all(re.fullmatch(r"-?\d+(,\d+)?", ",".join(row.cells)) for row in rows)
    if len(above.cells) == 1 and above.line == rows[0].line - 1 and pairs:
        raise DataError(
            f"{name}, line {rows[0].line}: {','.join(rows[0].cells)} may be one number or two. "
            "Say --decimal comma or --separator comma."
        )


def _starts_with_units(rows: list[Row], numeric: list[int]) -> bool:
    """Whether the first row holds units, such as cm and kg. A label that comes again belongs to a row of data."""
    if not rows or any(map(is_number, units := rows[0].at(numeric))):
        return False
    labels = [i for i, cell in enumerate(rows[0].cells) if cell and i not in numeric]
    if any(row.at([i]) == rows[0].at([i]) for i in labels for row in rows[1:]):
        return False
    return sum(is_word(cell) or cell == "-" for cell in units) > 1 or any(cell.startswith(("(", "[")) for cell in units)


def _counts_columns(first: Row, rest: list[Row], numeric: list[int]) -> bool:
    """Whether a row of numbers may be a header, such as 0, 1, 2 or 1990, 2000, 2010."""
    if len(rest) < 3 or not _rises_evenly(first.at(numeric)) or _rises_evenly(rest[0].at(numeric)):
        return False
    below = [[row.at([i])[0] for row in rest] for i in range(len(first.cells))]
    fractions = sum(not any(cell.lstrip("-").isdigit() for cell in below[i]) for i in numeric)
    labels = [(first.cells[i], cells) for i, cells in enumerate(below) if i not in numeric]
    lone_label = any(name not in cells and 2 * len(set(cells)) <= len(cells) for name, cells in labels)
    years = all(re.fullmatch(r"(19|20)\d\d", cell) for cell in first.at(numeric))
    unlike_data = fractions > 0 if len(numeric) > 2 else fractions == 2 and first.at(numeric) == ["0", "1"]
    return years or lone_label or unlike_data or len(numeric) > 3


def _rises_evenly(cells: list[str]) -> bool:
    steps = {int(b) - int(a) for a, b in pairwise(cells)} if all(map(str.isdecimal, cells)) else set()
    return len(steps) == 1 and min(steps) > 0

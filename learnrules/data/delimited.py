"""Reads text in columns: CSV, TSV and columns split by white space."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.rules.errors import DataError

from . import layout, words
from .body import TOTAL, Body
from .dataset import counted
from .layout import Row
from .options import SEPARATORS
from .table import MOST_COLUMNS, Column, Table, column_names

COMMENT = re.compile(r"^[ \t]*(?:#(?![A-Z/0]+[!?]|N/A)|%|//|```).*", re.MULTILINE)  # #DIV/0! is a cell


def read_delimited(
    text: str, name: str, options: dict[str, Any], known: list[str], quote: str = '"', path: Path | None = None
) -> Table:
    """The table in a text. `known` are the column names of a training file.

    With a `path`, the text is only the start of that file: see `Body.read_rest`.
    """
    if "\xa0" in text:  # pasted from a web page; in 1 234 it parts thousands
        text = re.sub(r"(?<!\d)\xa0|\xa0(?!\d{3})", " ", text)
    head = _head(text, options.get("skip", 0))
    separator = SEPARATORS.get(options.get("separator", ""), options.get("separator"))
    decimal = {"point": ".", "comma": ","}.get(options.get("decimal", ""))
    if head and (hint := re.fullmatch(r'"?sep=([,;|\t])"?', head[min(head)].strip(" "))):  # a line for Excel
        separator = separator or hint[1]
        del head[min(head)]
    plain = [line for line in head.values() if not COMMENT.match(line)]
    plain = plain if len(plain) > 1 else [line for line in head.values() if not re.match(r"\s*\W+\s", line)] or plain
    if not plain:
        raise DataError(f"{name} holds no data.")
    separator = separator or layout.find_separator(plain, decimal)
    if separator != ";" and plain[-1].rstrip().endswith(";"):  # rows that end as in MATLAB
        text = re.sub(r";[ \t]*$", "", text, flags=re.MULTILINE)
        head = {i: line.rstrip("; \t") for i, line in head.items()}

    def cut(line: str) -> list[str]:
        return layout.split(line, separator, quote)

    sample = [cut(line) for line in head.values() if not COMMENT.match(line)] or [cut(line) for line in plain]
    labelled = not any(words.is_number(row[0]) for row in sample if row)

    def is_comment(line: str) -> bool:
        """A row may start with a label such as #1, where the first column holds no numbers."""
        if not COMMENT.match(line):
            return False
        return not (labelled and re.match(r"\s*#\w", line) and len(cut(line)) == len(sample[-1]))

    rows = [row for i, line in head.items() if not is_comment(line) and any((row := Row(i, cut(line))).cells)]
    if not rows:
        raise DataError(f"{name} holds no data.")
    width = layout.usual_width([row.cells for row in rows])
    numeric = layout.numeric_columns(rows, width)
    header, start = layout.find_header(name, rows, width, numeric, options.get("header"), known)
    if start >= len(rows):
        raise DataError(f"{name} has a header and no rows of data. If that line is data, use --header false.")
    first = rows[start].line
    left_out = {f"line {row.line}": "above the data" for row in rows[:start] if row is not header}
    if not header and options.get("header") is not False:
        names = _savetxt_header(head.get(first - 1, ""), separator, width)
        header = Row(first - 1, names) if names else None
    lone_name = start and rows[start - 1].line == first - 1 and len(rows[start - 1].cells) == 1
    lone_name = lone_name and (separator, width) == (",", 2) and "separator" not in options
    if lone_name and all(re.fullmatch(r"-?\d+(,\d+)?", head[row.line].strip()) for row in rows[start:]):
        raise DataError(
            f"{name}, line {first}: {head[first].strip()} may be one number or two. "
            "Say --decimal comma or --separator comma."
        )
    decimal = decimal or layout.find_decimal(name, rows[start:], numeric, separator)

    rest = text[_offset(text, first - 1) :]
    if any(mark in rest for mark in "#%/`"):
        rest = COMMENT.sub(lambda found: "" if is_comment(found[0]) else found[0], rest)
    body = Body(name, rest, first, separator, quote, decimal, numeric)
    table = body.read(max(len(row.cells) for row in rows[start:]), options.get("footer", 0))
    if path:
        table = body.read_rest(path, table)
    table.left_out |= left_out
    _name_columns(table, header)
    return table if "footer" in options else _without_totals(table)


def _head(text: str, skip: int) -> dict[int, str]:
    """Some first lines that are not blank, by their numbers."""
    head: dict[int, str] = {}
    start = place = _offset(text, skip)
    number, plain = skip + 1, 0
    for found in re.compile(r"[^\n]+").finditer(text, start):
        number += found.start() - place
        line, place = found[0], found.end()
        if len(line) > 40 * MOST_COLUMNS or max(map(line.count, ",;\t| ")) > MOST_COLUMNS:
            raise DataError(f"Line {number} is longer than the limit of {MOST_COLUMNS:,} columns.")
        if line.strip():
            head[number] = line
            plain += not COMMENT.match(line)
        if plain >= 100 or len(head) >= 5000 or (plain >= 5 and place - start > 100_000):
            break
    return head


def _offset(text: str, lines: int) -> int:
    """Where the text goes on after so many lines."""
    place = 0
    for _ in range(lines):
        if not (place := text.find("\n", place) + 1):
            return len(text)
    return place


def _savetxt_header(comment: str, separator: str, width: int) -> list[str] | None:
    """The names in a comment just above the data, where numpy.savetxt puts them."""
    for text, mark in ((comment[1:], separator), (comment, separator), (comment[1:], ","), (comment[1:], " ")):
        names = layout.split(text, mark)
        if comment.startswith("#") and len(names) == width and all(names) and not any(map(words.is_number, names)):
            return names
    return None


def _name_columns(table: Table, header: Row | None) -> None:
    """Names the columns, and removes those at the edges that have neither a name nor a value."""
    names = list(header.cells) if header else []
    while len(table.columns) > max(len(names), 1) and table.columns[-1].kind == "empty":
        table.columns.pop()
    if header and len(names) == len(table.columns) - 1:  # R writes no name above the names of its rows
        lead = table.columns[0]
        if max(lead.counts.values(), default=0) > 1 or not (lead.kind == "text" or all(map(str.isdigit, lead.counts))):
            raise DataError(
                f"{table.name}, line {header.line} has {counted(len(names), 'name')} for {len(names) + 1} "
                f"columns. Add the missing one, or pass over the line with --skip {header.line}."
            )
        names.insert(0, "")
    table.columns += [Column("", np.full(len(table.lines), np.nan)) for _ in names[len(table.columns) :]]
    names += [""] * (len(table.columns) - len(names))
    present = [i for i, column in enumerate(table.columns) if names[i] or column.kind != "empty"]
    if not present:
        raise DataError(f"{table.name} holds no data.")
    span = slice(present[0], present[-1] + 1)
    table.columns, table.named = table.columns[span], header is not None
    for column, name in zip(table.columns, column_names(names[span])):
        column.name = name


def _without_totals(table: Table) -> Table:
    """The table without a last row that says it holds the totals. One that only adds up is in doubt."""
    if len(table.lines) < 3:
        return table
    lead = next((column for column in table.columns if column.cell(-1)), table.columns[0])
    label = lead.cell(-1)
    numeric = [c.values for c in table.columns if c.spellings is None and not np.isnan(c.values[-1])]
    line = f"line {table.lines[-1]}"
    if TOTAL.fullmatch(label) and lead.counts[label] == 1:
        table.left_out[line] = "totals"
        return table.take(slice(-1))
    mean = label.lower().rstrip(":") in ("mean", "average", "avg") and lead.counts[label] == 1
    if mean or (len(table.lines) > 5 and len(numeric) > 1 and all(map(_ends_in_sum, numeric))):
        raise DataError(
            f"{table.name}, {line} seems to sum up the rows above it. "
            "Leave it out with --footer 1, or keep it with --footer 0."
        )
    return table


def _ends_in_sum(values: np.ndarray) -> bool:
    above, last = values[:-1], values[-1]
    with np.errstate(all="ignore"):
        return bool(last and last not in above and np.isclose(np.nansum(above), last, atol=0))

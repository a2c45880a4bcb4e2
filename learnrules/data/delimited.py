"""Reads text in columns: CSV, TSV and columns split by white space."""

import csv
import io
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from learnrules.rules.errors import DataError

from . import layout
from .body import TOTAL, rows_of, table_of
from .dataset import counted
from .large import read_large
from .layout import COMMENT, Row
from .options import SEPARATORS, Options
from .table import Column, Table, column_names

LARGE = 5 * 10**6  # characters; below this, importing pandas takes longer than reading the table


def read_delimited(text: str, name: str, options: Options, known: list[str], path: Path | None = None) -> Table:
    """The table in a text. `known` are the column names of a training file.

    With a `path`, the text is only the start of that file, and `read_large` reads the rest or raises its error.
    """
    if "\xa0" in text:  # pasted from a web page; in 1 234 it parts thousands
        text = re.sub(r"(?<!\d)\xa0|\xa0(?!\d{3})", " ", text)
    lines = text.split("\n")
    head = layout.first_lines(lines, options.get("skip", 0))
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
        lines = [re.sub(r";[ \t]*$", "", line) for line in lines]
    is_comment = layout.comment_test(plain, separator)
    if any(mark in text for mark in "#%/`"):
        lines = ["" if is_comment(line) else line for line in lines]
    rows = [row for number in head if any((row := Row(number, layout.split(lines[number - 1], separator))).cells)]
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
        names = layout.header_in_comment(head.get(first - 1, ""), separator, width)
        header = Row(first - 1, names) if names else None
    if start and (separator, width) == (",", 2) and "separator" not in options:
        layout.require_two_columns(name, rows[start - 1], rows[start:])
    decimal = decimal or layout.find_decimal(name, rows[start:], numeric, separator)

    if footer := options.get("footer"):
        ends = [row.line for row in rows_of(name, lines[first - 1 :], first, separator)]
        lines = lines[: ends[-min(footer, len(ends))] - 1]
        left_out[f"the last {counted(footer, 'row')}"] = "--footer"
    if path:
        table = read_large(path, first - 1, separator, _body(name, lines, first, separator, decimal))
    else:
        table = _body(name, lines, first, separator, decimal, large=len(text) > LARGE and "text" not in options)
    table.left_out = left_out
    _name_columns(table, header)
    return table if "footer" in options else _without_totals(table)


def as_text(rows: Iterable[Sequence[str]], separator: str = "\t") -> str:
    """Rows of cells as the text of a table."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _body(name: str, lines: list[str], first: int, separator: str, decimal: str | None, large: bool = False) -> Table:
    """The rows from line number `first` on, in columns without names."""
    if large:
        with suppress(ValueError, Warning, ImportError):
            start = _body(name, lines[: first + 200], first, separator, decimal)
            numbers = [number for number, line in enumerate(lines[first - 1 :], first) if line.strip()]
            table = read_large("\n".join([lines[number - 1] for number in numbers]).encode(), 0, separator, start)
            return replace(table, lines=np.array(numbers))
    return table_of(name, rows_of(name, lines[first - 1 :], first, separator), decimal)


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

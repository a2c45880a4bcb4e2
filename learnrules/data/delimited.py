"""Reads text in columns: CSV, TSV and columns split by white space."""

import re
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
from .rewriting import transposed
from .table import BETWEEN_CELLS, Column, Table, column_names, from_cells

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
    if any(mark in text for mark in "#%/`"):
        lines = layout.without_comments(lines, [layout.split(line, separator) for line in plain], separator)
    if options.get("transpose"):
        turned, options = transposed(name, lines, min(head), separator, options)
        return replace(read_delimited(turned, name, options, known), unit="row")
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
        header = layout.header_in_comment(head.get(first - 1, ""), first - 1, separator, width)
    if start and (separator, width) == (",", 2) and "separator" not in options:
        layout.require_two_columns(name, rows[start - 1], rows[start:])
    decimal = decimal or layout.find_decimal(name, rows[start:], numeric, separator)

    if footer := options.get("footer"):
        ends = [row.line for row in rows_of(name, lines[first - 1 :], first, separator)]
        lines = lines[: ends[-min(footer, len(ends))] - 1]
        left_out[f"the last {counted(footer, 'row')}"] = "--footer"
    if path:
        table = read_large(path, first - 1, separator, _body(name, lines[: first + 200], first, separator, decimal))
    else:
        table = _body(name, lines, first, separator, decimal, large=len(text) > LARGE and "text" not in options)
    table.left_out = left_out
    _name_columns(table, header)
    if not header and not options.keys() & {"header", "skip"}:
        _require_no_counts(table)
    return table if "footer" in options else _without_totals(table)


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
    """Names the columns, and leaves out those at the edges that have neither a name nor a value."""
    names = list(header.cells) if header else []
    filled = [i for i, column in enumerate(table.columns) if column.kind != "empty"]
    if header and filled and len(names) == filled[-1]:  # R writes no name above the names of its rows
        lead = table.columns[0]
        if max(lead.counts.values(), default=0) > 1 or not (lead.kind == "text" or all(map(str.isdigit, lead.counts))):
            raise DataError(
                f"{table.name}, line {header.line} has {counted(len(names), 'name')} for {len(names) + 1} "
                f"columns. Add the missing one, or pass over the line with --skip {header.line}."
            )
        names.insert(0, "")
    table.columns += [Column("", np.full(len(table.lines), np.nan)) for _ in names[len(table.columns) :]]
    names += [""] * (len(table.columns) - len(names))
    present = filled + [i for i, name in enumerate(names) if name]
    if not present:
        raise DataError(f"{table.name} holds no data.")
    first, end = min(present), max(present) + 1
    if first:
        table.left_out[f"{counted(first, 'column')} before the table"] = "empty"
    table.left_out |= {f"column {i - first + 1}": "empty" for i in range(end, len(names))}
    table.columns, table.named = table.columns[first:end], header is not None
    for column, name in zip(table.columns, column_names(names[first:end])):
        column.name = name


def _require_no_counts(table: Table) -> None:
    """A first line that counts the rows and the columns may be as long as a row."""
    rows, first = len(table.lines) - 1, [column.cell(0) for column in table.columns[:2]]
    if rows > 5 and first in ([str(rows), str(len(table.columns) - targets)] for targets in (0, 1)):
        raise DataError(
            f"{table.name}, line {table.lines[0]} may count the rows and columns, or be a row itself. "
            f"Pass over it with --skip {table.lines[0]}, or keep it with --header false."
        )


def _without_totals(table: Table) -> Table:
    """The table without a last row that says it holds the totals. One that only adds up is in doubt."""
    if len(table.lines) < 3:
        return table
    lead = next((column for column in table.columns if column.cell(-1)), table.columns[0])
    label = lead.cell(-1)
    line = f"line {table.lines[-1]}"
    if TOTAL.fullmatch(label) and lead.counts[label] == 1:
        table.left_out[line] = "totals"
        rest = table.take(slice(-1))
        cells = BETWEEN_CELLS.join([lead.cell(row) for row in range(len(rest.lines))])
        rest.columns[table.columns.index(lead)] = from_cells(lead.name, cells, table.decimal)  # it may hold numbers
        return rest
    numeric = [c.values for c in table.columns if c.spellings is None and not np.isnan(c.values[-1])]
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

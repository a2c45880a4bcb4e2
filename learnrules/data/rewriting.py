"""Writes cells as the text of a table again, so that a sheet or a turned table is read just as a CSV file is."""

import csv
import io
from collections.abc import Iterable, Sequence
from itertools import zip_longest

from .body import require_even, rows_of
from .options import Options


def as_text(rows: Iterable[Sequence[str]], separator: str = "\t") -> str:
    """Rows of cells as the text of a table."""
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def transposed(name: str, lines: list[str], first: int, separator: str, options: Options) -> tuple[str, Options]:
    """The text that has the lines from number `first` on as its columns, and the options to read it with."""
    rows = list(rows_of(name, lines[first - 1 :], first, separator))
    rows = rows[: max(0, len(rows) - options.get("footer", 0))]
    require_even(name, [row.line for row in rows], [(len(row.cells), row.filled()) for row in rows])
    separator = "\t" if separator == " " else separator
    done: Options = {"transpose": False, "separator": separator, "skip": 0, "footer": 0}
    return as_text(zip_longest(*(row.cells for row in rows), fillvalue=""), separator), options | done

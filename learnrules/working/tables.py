"""The pieces from which the tables of a trace are made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from .document import Block, Figures, Table

MOST_LINES = 40  # of one table in one step
MOST_COLUMNS = 20  # of a matrix
MOST_TERMS = 8  # of a sum

Line = dict[str, Any]


def numbered(count: int, letter: str = "") -> list[str]:
    return [f"{letter}{unit + 1}" for unit in range(count)]


def factor(text: str) -> str:
    return f"({text})" if text.startswith("−") else text


def added(terms: Sequence[str], count: int) -> str:
    """A sum of `count` terms, of which these are the first."""
    shown = [*terms, "…"] if count > len(terms) else terms
    return " + ".join(map(factor, shown))


def dot_product(w: np.ndarray, x: np.ndarray, show: Figures, bias: float | None = None) -> str:
    text = added([f"{factor(show(a))}·{factor(show(b))}" for a, b in zip(w[:MOST_TERMS], x)], len(w))
    return text if bias is None else f"{text} + {factor(show(bias))}"


def tabulate(
    headers: Mapping[str, str], lines: Sequence[Line], keys: Sequence[str] = (), folds: Sequence[str] = ()
) -> Table:
    """A table with those of the columns that some line fills. `keys` and `folds` name columns, for `Table`."""
    used = [name for name in headers if any(line.get(name, "") != "" for line in lines)]
    rows = [[line.get(name, "") for name in used] for line in lines]
    key_headers = [headers[name] for name in keys]
    fold_headers = [headers[name] for name in folds if name in used]
    return Table([headers[name] for name in used], rows, key_headers, fold_headers)


def first_of(shown: int, count: int, things: str) -> Iterator[str]:
    """The sentence that says so, if only some of the things are shown."""
    if shown < count:
        yield f"This shows the first {shown:,} of {count:,} {things}."


def matrix(title: str, rows: Sequence[str], columns: Sequence[str], values: Any, show: Figures) -> Iterator[Block]:
    """A table of numbers, of which a large one shows its top left corner."""
    lines = [[name, *map(show, line[:MOST_COLUMNS])] for name, line in zip(rows[:MOST_LINES], values)]
    yield Table([title, *columns[:MOST_COLUMNS]], lines)
    yield from first_of(MOST_LINES, len(rows), "rows")
    yield from first_of(MOST_COLUMNS, len(columns), "columns")

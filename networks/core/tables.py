"""The pieces from which the tables of a trace are made."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from learnrules.networks.engine.arithmetic import without_residue

from .blocks import Block, Figures, Table
from .runs import Step

MOST_LINES = 40  # of one table in one step
MOST_COLUMNS = 20  # of a matrix
MOST_TERMS = 8  # of a sum

COUNTED = (
    "rows",
    "unit",
    "winner",
    "runner_up",
    "neighbours",
)  # entries that a record counts from 0, and a table from 1

Line = dict[str, Any]


def beside(values: Any, size: Any) -> np.ndarray:
    """The values, with 0 for those so tiny beside `size` that they are rounding errors."""
    return without_residue(values, np.maximum(size, np.finfo(float).tiny))


def beside_largest(values: Any, least: float = 0.0) -> np.ndarray:
    return beside(values, np.abs(values).max(initial=least))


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


def input_header(symbol: str, names: Sequence[str]) -> str:
    return f"{symbol} = ({', '.join(names)})" if 1 < len(names) <= 4 else symbol


def weight_matrix(w: np.ndarray, show: Figures) -> Iterator[Block]:
    return matrix("weights", numbered(len(w)), numbered(w.shape[1]), beside_largest(w), show)


def pattern_table(steps: Sequence[Step], header: str, show: Figures) -> Iterator[Block]:
    """The rows that these steps took in, with their targets if they have any."""
    inputs = np.vstack([step.x for step in steps])
    lines: list[Line] = [{"pattern": row + 1, "x": show(x)} for row, x in enumerate(inputs[:MOST_LINES])]
    if "d" in steps[0]:
        for line, d in zip(lines, np.vstack([step.d for step in steps])):
            line["d"] = show(d)
    yield tabulate({"pattern": "pattern", "x": header, "d": "d"}, lines, keys=["pattern"])
    yield from first_of(MOST_LINES, len(inputs), "patterns")


def record_table(records: Sequence[Mapping[str, Any]], show: Figures) -> Table:
    """A line for each record, and a column for each of their entries."""
    lines = [{name: _cell(name, value, show) for name, value in record.items()} for record in records]
    return tabulate({name: name.replace("_", " ") for line in lines for name in line}, lines)


def _cell(name: str, value: Any, show: Figures) -> str:
    if value is None:
        return ""
    if isinstance(value, list | tuple) and any(np.ndim(part) for part in value):  # an array for each layer
        return " | ".join(_cell(name, part, show) for part in value)
    kind = np.asarray(value).dtype.kind
    if kind not in "biufU":
        return str(value)
    return show(np.add(value, 1) if name in COUNTED and kind in "iu" else value)

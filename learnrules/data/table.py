"""A table as read from any format, before its columns become inputs and targets."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from learnrules.rules.errors import DataError, SettingError, unknown

from . import words
from .dataset import Dataset, listed, require_inputs

MOST_COLUMNS = 100_000
BETWEEN_CELLS = "\0"  # no text holds it
OPEN_RANGE = re.compile(r"[<>]=? ?\d+|\d+ ?(\+|(or )?more|plus)|more")  # the last of 2, 3, 4, 5more
PLAIN_NUMBERS = re.compile(r"[-+0-9.eE \t]*")


@dataclass(eq=False)
class Column:
    """Either numbers, with NaN where one is missing, or for each row an index into `spellings`."""

    name: str
    values: np.ndarray
    spellings: list[str] | None = None
    literal: bool = False  # declared to hold categories, whatever they look like
    written: str | None = None  # the cells of a column of numbers as the file has them, joined by BETWEEN_CELLS
    declared: str | None = None  # its kind, where the file states it
    levels: list[str] | None = None  # the categories that the file allows

    @cached_property
    def cells(self) -> tuple[list[str], np.ndarray]:
        """The distinct cells as text, and which of them each row holds."""
        found, index = np.unique(self.values, return_inverse=True)
        spell = words.spell if self.spellings is None else self.spellings.__getitem__
        return [spell(value) for value in found.tolist()], index

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each cell that is not blank occurs."""
        cells, index = self.cells
        counts: Counter[str] = Counter()
        for cell, count in zip(cells, np.bincount(index).tolist()):
            if cell and (self.declared or cell not in words.BLANK):
                counts[cell] += count
        return counts

    @cached_property
    def kind(self) -> str:
        """Empty, text, numbers or dates. A quarter of numbers or dates decides: the rest are slips."""
        if self.declared and self.spellings is not None:
            return "empty" if not self.counts else "text" if self.literal else self.declared
        if self.spellings is None:
            empty = np.isnan(self.values[:1]).all() and np.isnan(self.values).all()
            return "empty" if empty else "text" if self.literal else "numbers"
        known = {cell: n for cell, n in self.counts.items() if cell.lower() not in words.NO_NUMBER}
        if self.literal or not known:
            return "empty" if {cell.lower() for cell in self.counts} <= words.UNKNOWN else "text"
        ranges = [n for cell, n in known.items() if OPEN_RANGE.fullmatch(cell)]
        if len(known) <= 12 and ranges and min(ranges) >= max(3, sum(known.values()) / 10):
            return "text"
        for kind, test in (("numbers", words.is_number), ("dates", words.DATE.fullmatch)):
            if 4 * sum(n for cell, n in known.items() if test(cell)) >= sum(known.values()):
                return kind
        return "text"

    def blank(self) -> np.ndarray:
        """For each row, whether its cell is empty or holds no number."""
        if self.spellings is None:
            return np.isnan(self.values)
        return np.array([not cell for cell in self.spellings])[self.values]

    def is_whole(self) -> bool:
        """Whether it holds numbers, and none has a fraction."""
        return self.spellings is None and not np.any(self.values > np.floor(self.values))

    def is_constant(self) -> bool:
        """Whether every row has the same value."""
        return len(self.counts) == 1 if self.spellings else bool(np.all(self.values == self.values[0]))

    def keep_as_written(self) -> None:
        """Turns numbers back into the text of the file, in which 01 and 1 differ."""
        if self.written is not None:
            text = from_words(self.name, self.written.split(BETWEEN_CELLS))
            self.values, self.spellings, self.written = text.values, text.spellings, None
            for cached in ("cells", "counts", "kind"):
                vars(self).pop(cached, None)

    def take(self, rows: np.ndarray | slice) -> "Column":
        """The chosen rows."""
        written = self.written and BETWEEN_CELLS.join(np.array(self.written.split(BETWEEN_CELLS), object)[rows])
        return replace(self, values=self.values[rows], written=written)

    def cell(self, row: int) -> str:
        """One cell as text."""
        value = self.values[row]
        return words.spell(value) if self.spellings is None else self.spellings[value]


@dataclass(eq=False)
class Table:
    """Columns of equal length, and where each row stood in its file."""

    name: str
    columns: list[Column]
    lines: np.ndarray  # from 1
    named: bool = False  # has a header
    unit: str = "line"
    decimal: str | None = "."  # None where the file does not show which mark it uses
    targets: list[Column] | None = None  # where the source itself sets them apart
    left_out: dict[str, str] = field(default_factory=dict)
    joined: bool = False  # its targets came from a second file
    row_names: Column | None = None  # where they are none of the columns
    matrix: bool = False  # it was saved as numbers to learn from, so no column numbers the rows

    def where(self, row: int, column: Column) -> str:
        """A cell's place, to start a message with."""
        line = f"line {self.lines[row]:,} (row {row + 1:,})" if self.unit == "line" else f"row {self.lines[row]:,}"
        place = f"column {self.columns.index(column) + 1}"
        return f"{self.name}, {line}, {place}" + ("" if column.name == place else f" ({column.name})")

    def flag(self, column: Column) -> str:
        """A column as it is typed after a flag."""
        plain = self.named and column.name.isidentifier()
        return column.name if plain else str(self.columns.index(column) + 1)

    def flags(self, columns: list[Column]) -> str:
        """Neighbouring columns as they are typed after a flag."""
        if len(columns) == 1:
            return self.flag(columns[0])
        return f"{self.columns.index(columns[0]) + 1}-{self.columns.index(columns[-1]) + 1}"

    def read_as_text(self, spec: str | None) -> list[Column]:
        """Makes the listed columns categories, just as they are written."""
        chosen = self.choose(spec)
        for column in chosen:
            column.keep_as_written()
            column.literal = True
            vars(column).pop("kind", None)
        return chosen

    def take(self, rows: np.ndarray | slice) -> "Table":
        """The chosen rows."""
        return replace(self, columns=[column.take(rows) for column in self.columns], lines=self.lines[rows])

    def find(self, name: str) -> Column | None:
        """The column of this name: as written, or else in any letter case and spacing."""
        return self._by_name.get(words.tidy(name)) or self._by_key.get(words.key(name))

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def _by_key(self) -> dict[str, Column]:
        counts = Counter(words.key(name) for name in self._by_name)
        return {words.key(name): c for name, c in self._by_name.items() if counts[words.key(name)] == 1}

    def choose(self, spec: str | None) -> list[Column]:
        """The columns that a flag lists by name, by number, or as a range such as 2-5."""
        chosen: list[Column] = []
        for item in [spec] if spec and self.find(spec) else (spec or "").split(","):
            span = re.fullmatch(r"\s*(\d{1,9})(?:-(\d{1,9}))?\s*", item)
            if column := self._by_name.get(item.strip()) or (None if span else self.find(item)):
                chosen.append(column)
            elif span:
                first, last = int(span[1]), int(span[2] or span[1])
                if not 1 <= first <= last <= len(self.columns):
                    raise SettingError(f"{self.name} has columns 1 to {len(self.columns)}, and no {span[0]}.")
                chosen += self.columns[first - 1 : last]
            elif item.strip() and not self.named:
                raise SettingError(f"{self.name} has no header. Give the column's number, not {item!r}.")
            elif item.strip() and len(self.columns) > 40:
                raise SettingError(f"Unknown column {item!r}. {self.name} has {listed(list(self._by_name))}.")
            elif item.strip():
                raise unknown("column", item.strip(), self._by_name)
        return list(dict.fromkeys(chosen))

    def numbers(self, column: Column) -> np.ndarray:
        """A column as numbers, with NaN for missing ones. Anything else in it is an error."""
        values = column.values
        if column.spellings is not None:
            cells, index = column.cells
            found = [self._number(cell) for cell in cells]
            values = np.array([np.inf if value is None else value for value in found])[index]
        if not np.isinf(values).any():
            return values
        row = int(np.isinf(values).argmax())
        cell = column.cell(row)
        start = f"{self.where(row, column)}: {cell[:40]!r}"
        if self._number(cell) is not None:
            raise DataError(f"{start} is not a finite number. Correct it, or leave the cell empty.")
        if words.is_number(cell):
            raise DataError(
                f"{start} leaves the decimal mark in doubt. Write all numbers in one way, "
                "and name the mark with --decimal point or --decimal comma."
            )
        edge = {len(values) - 1: " --footer 1 passes over the last row."}.get(row, "")
        if row < 5 and self.unit == "line":
            edge += f" --skip {self.lines[row] - 1} starts the table at this line." * int(self.lines[row] > 1)
        raise DataError(
            f"{start} is not a number. Correct it, or use --text {self.flag(column)} if the column holds "
            f"categories, or --drop {self.flag(column)}.{edge}"
        )

    def _number(self, cell: str) -> float | None:
        if cell.lower() in words.NO_NUMBER:
            return np.nan
        return None if self.decimal is None and "," in cell else words.to_number(cell, self.decimal or ".")

    def labels(self, column: Column, known: list[str] | None = None) -> tuple[list[str], np.ndarray]:
        """A column's distinct labels, sorted, and each row's index into them: −1 where it has none.

        Spellings such as Yes and yes become the commonest one, or the one that is `known`.
        """
        meaning = {cell: cell for cell in column.counts}
        if known is not None:
            loose, exact = {self._loosely(label): label for label in known}, set(known)
            meaning = {cell: cell if cell in exact else loose.get(self._loosely(cell), cell) for cell in meaning}
        elif not column.literal and not column.declared:
            usual: dict[str, str] = {}
            for cell, _ in column.counts.most_common():
                meaning[cell] = usual.setdefault(words.fold(cell), cell)
                if meaning[cell] != cell:
                    self._merge(column, cell, meaning[cell])
        if not column.literal and not column.declared:
            codes = len(meaning) > 1 and all(re.fullmatch("[A-Z]{2}", cell) for cell in meaning)  # EU, NA
            kept = set(known or (meaning if codes else ()))
            meaning = {cell: to for cell, to in meaning.items() if to in kept or to.lower() not in words.UNKNOWN}
        labels = sorted(set(meaning.values()))
        place = {label: i for i, label in enumerate(labels)}
        cells, index = column.cells
        return labels, np.array([place.get(meaning.get(cell, ""), -1) for cell in cells])[index]

    def _loosely(self, label: str) -> str:
        """What Yes and yes, or 1.0 and 1, have in common."""
        value = words.to_number(label, self.decimal or ".")
        return words.fold(label) if value is None else words.spell(value)

    def _merge(self, column: Column, cell: str, usual: str) -> None:
        """Notes that `cell` is read as `usual`. Short ones, such as a and A or Aa and AA, may well differ."""
        if len(cell) < 3 and words.fold(cell) != "no":
            cells, index = column.cells
            row = int((index == cells.index(cell)).argmax())
            raise DataError(
                f"{self.where(row, column)}: {cell!r} and {usual!r} may be the same label. "
                f"Spell them alike, or keep them apart with --text {self.flag(column)}."
            )
        self.left_out[f"the spelling {cell!r}"] = f"read as {usual!r}"


def column_names(header: list[str]) -> list[str]:
    """A distinct name for each column."""
    counts = Counter(header)
    return [
        f"column {i}" if not name else name if counts[name] == 1 else f"{name} (column {i})"
        for i, name in enumerate(header, 1)
    ]


def from_words(name: str, cells: list[str]) -> Column:
    """A column of cells that are kept as text."""
    places = {cell: i for i, cell in enumerate(dict.fromkeys(cells))}
    return Column(name, np.array([places[cell] for cell in cells]), [words.tidy(cell) for cell in places])


def from_cells(name: str, written: str, decimal: str | None) -> Column:
    """A column of numbers, if its cells are plain numbers and gaps. Else they are kept as text."""
    pointed = written.translate(str.maketrans(",.", ".,")) if decimal == "," else written
    cells = pointed.split(BETWEEN_CELLS)
    gaps = {cell for cell in set(cells) if cell.strip().lower() in words.NO_NUMBER}
    known = [cell for cell in cells if cell not in gaps] if gaps else cells
    if known and PLAIN_NUMBERS.fullmatch("".join(known)):
        with suppress(ValueError):  # such as a date
            return Column(name, np.array(["nan" if cell in gaps else cell for cell in cells], float), written=written)
    return from_words(name, written.split(BETWEEN_CELLS))


def from_array(name: str, values: np.ndarray) -> Table:
    """The columns of a matrix."""
    require_inputs(values.shape[1], name, MOST_COLUMNS)
    columns = [Column(f"column {i}", column) for i, column in enumerate(values.T, 1)]
    return Table(name, columns, np.arange(1, len(values) + 1), unit="row", matrix=True)


def from_dataset(data: Dataset) -> Table:
    """A data set as columns again, so that others can be chosen."""
    inputs = [Column(name, values) for name, values in zip(data.features, data.X.T)]
    targets = []
    if data.y is not None and data.y.dtype.kind == "U":
        labels, index = np.unique(data.y, return_inverse=True)
        targets = [Column(data.targets[0], index, labels.tolist(), literal=True)]
    elif data.y is not None:
        columns = data.y.reshape(len(data.y), -1).T.astype(float)
        targets = [Column(name, values) for name, values in zip(data.targets, columns)]
    lines = np.arange(1, len(data.X) + 1)
    table = Table(data.name, inputs + targets, lines, True, "row", targets=targets, left_out=dict(data.left_out))
    return replace(table, matrix=True, row_names=from_words("name", data.row_names) if data.row_names else None)

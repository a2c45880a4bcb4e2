"""Has pandas read the rows of a text table, and sees to it that none is lost, cut or shifted."""

import csv
import io
import re
import warnings
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from . import layout, words
from .dataset import counted, require_inputs
from .table import MOST_COLUMNS, Column, Table

TOTAL = re.compile(r"((grand )?totals?|summ?e?|gesamt):?", re.IGNORECASE)
NO_NUMBER = sorted({form(word) for word in words.NO_NUMBER for form in (str, str.upper)} | {"NaN"})


@dataclass
class Body:
    """The text from the first row of data on, and how it is laid out."""

    name: str
    text: str
    first: int  # the number of its first line in the file
    separator: str
    quote: str
    decimal: str | None
    numeric: list[int]  # the columns that start with numbers

    def read(self, width: int, footer: int) -> Table:
        """The rows that are not blank, but for the last `footer` ones, in columns without names."""
        import pandas as pd

        try:
            frame = self._parse(width)
        except (pd.errors.ParserError, pd.errors.ParserWarning) as error:
            if opened := re.search(r"EOF inside string starting at row (\d+)", str(error)):
                line = self.first + int(opened[1])
                raise DataError(f"{self.name}, line {line}: a quote opens and never closes.") from None
            frame = self._parse(int(self._records[1].max()))
        columns = [_column(cells.to_numpy()) for _, cells in frame.items()]
        table = Table(self.name, columns, np.arange(len(frame)) + self.first, decimal=self.decimal)
        blank = np.array([_blank(column) for column in columns])
        kept = np.asarray(~blank.all(axis=0))
        spans_lines = len(frame) != self._line_count
        if spans_lines:
            if len(self._records[0]) != len(frame):
                raise DataError(f"{self.name} has a quote that runs over several lines. Remove it.")
            table.lines = self._records[0]
        for row in np.flatnonzero(~kept):  # a row of missing values is no blank line
            nothing = f" \t\xa0{self.separator}" + self.quote * (len(columns) > 1)
            kept[row] = bool(self._lines[table.lines[row] - self.first].strip(nothing))
        if footer:
            kept[np.flatnonzero(kept)[-footer:]] = False
            table.left_out[f"the last {counted(footer, 'row')}"] = "--footer"
        if not kept.any():
            raise DataError(f"{self.name} has no rows of data.")
        last = next((gaps for gaps in blank[::-1] if not gaps[kept].all()), blank[0])
        if last[kept].any():
            self._require_even(table, blank, kept)
        return table if kept.all() else table.take(kept)

    def read_rest(self, path: Path, start: Table) -> Table:
        """The whole of a long file of which `text` is the start, straight from the disk and so much faster.

        Raises ValueError unless every row is as plain as those at the `start`.
        """
        import pandas as pd

        width = len(start.columns)
        if width < 2 or not self.numeric or self.decimal == self.separator:
            raise ValueError(path)
        with warnings.catch_warnings():
            warnings.simplefilter("error", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            frame = pd.read_csv(path, skiprows=self.first - 1, na_filter=False, **self._dialect(width, self.numeric))
        columns = [_column(cells.to_numpy()) for _, cells in frame.items()]
        for early, column in zip(start.columns, columns):
            if early.spellings is None:
                seen = column.values[: len(early.values)]
                plain = column.spellings is None and np.allclose(seen, early.values, atol=0)
            else:
                plain = all(re.fullmatch(r'[^#%/`"][^"]*(?<!;)', cell) for cell in (column.spellings or [])[:-1])
                plain = plain and column.values.min() >= 0
            if not plain:
                raise ValueError(path)
        return Table(self.name, columns, np.arange(len(frame)) + self.first, decimal=self.decimal)

    def _dialect(self, width: int, numeric: list[int]) -> dict[str, Any]:
        return {
            "sep": r"\s+" if self.separator == " " else self.separator,
            "quotechar": self.quote,
            "decimal": "," if self.decimal == "," and numeric else ".",
            "names": range(width),
            "index_col": False,
            "dtype": dict.fromkeys(set(range(width)) - set(numeric), object) or None,
        }

    def _parse(self, width: int) -> Any:
        import pandas as pd

        require_inputs(width, self.name, MOST_COLUMNS)
        require_memory(20.0 * width * self._line_count, f"Reading {self.name}", "Use a part of it.")
        numeric = [] if self.decimal == self.separator else self.numeric
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", pd.errors.DtypeWarning)
            warnings.simplefilter("error", pd.errors.ParserWarning)
            return pd.read_csv(
                io.BytesIO(self.text.encode()),
                **self._dialect(width, numeric),
                keep_default_na=False,
                na_values=NO_NUMBER if len(numeric) == width else dict.fromkeys(numeric, NO_NUMBER),
                skip_blank_lines=False,
                skipinitialspace=True,
            )

    @cached_property
    def _line_count(self) -> int:
        return self.text.count("\n") + (not self.text.endswith("\n"))

    @cached_property
    def _lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def _records(self) -> tuple[np.ndarray, np.ndarray]:
        """Each row's line and number of cells, which pandas does not tell. Slow, so asked only in doubt."""
        if self.separator == " ":
            lengths = [len(layout.split(x, " ", self.quote) if self.quote in x else x.split()) for x in self._lines]
            return np.arange(len(lengths)) + self.first, np.array(lengths)
        reader = csv.reader(self._lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=True)
        ends, counts = np.array([(reader.line_num, len(cells)) for cells in reader]).T
        return np.append(0, ends[:-1]) + self.first, counts

    def _require_even(self, table: Table, blank: np.ndarray, kept: np.ndarray) -> None:
        """Refuses a row with too few or too many cells, as its values may stand in the wrong columns."""
        lengths = self._records[1]
        counts = np.bincount(lengths[kept])
        usual = lengths[kept][counts[lengths[kept]].argmax()]
        filled = np.where(blank.all(axis=0), 0, len(blank) - blank[::-1].argmin(axis=0))
        ragged = kept & ((lengths < filled[kept & (lengths == usual)].max()) | (filled > usual))
        row = int(ragged.argmax())
        is_total = row == np.flatnonzero(kept)[-1] and TOTAL.fullmatch(table.columns[0].cell(row))
        if ragged.any() and not is_total:
            raise DataError(
                f"{self.name}, line {table.lines[row]:,} has {counted(lengths[row], 'value')}, where most "
                f"have {usual}. Correct it, or pass over lines with --skip N (at the top) or --footer N. "
                "If the columns are split wrongly, use --separator or --decimal."
            )


def _column(cells: np.ndarray) -> Column:
    import pandas as pd

    if cells.dtype.kind in "iuf":
        return Column("", cells.astype(float, copy=False))
    index, found = pd.factorize(cells)
    spellings = [_neutral(cell) if isinstance(cell, float) else words.tidy(str(cell)) for cell in found]
    return Column("", index, [*spellings, ""])  # the index of a missing cell is −1


def _neutral(value: float) -> str:
    """A number that pandas found among words, as text that holds with either decimal mark: 15e-1."""
    digits, _, power = f"{value:.16e}".replace(".", "").partition("e")
    return words.spell(value) if value.is_integer() or not power else f"{digits}e{int(power) - 16}"


def _blank(column: Column) -> np.ndarray:
    if column.spellings is None:
        return np.isnan(column.values)
    return np.array([not cell for cell in column.spellings])[column.values]

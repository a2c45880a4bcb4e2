"""What a report is written in: sentences, headings, code and tables, and the way to write their numbers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

import numpy as np


class Heading(str):
    """The title of a section."""


class Code(str):
    """Text that is set as it is, in a fixed width."""


class Table(NamedTuple):
    """A table that is too wide for a page is split into parts, one below the other."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    keys: Sequence[str] = ()  # the headers of the columns that every part repeats; if none, the first
    folds: Sequence[str] = ()  # the headers at which a part may best begin

    def cells(self) -> list[list[str]]:
        return [[printable(str(cell)) for cell in row] for row in [self.header, *self.rows]]

    def without(self, header: str) -> "Table":
        """The same without this column, if it has one."""
        kept = [place for place, name in enumerate(self.header) if name != header]
        rows = [[row[place] for place in kept] for row in self.rows]
        return self._replace(header=[self.header[place] for place in kept], rows=rows)

    def numeric(self) -> list[bool]:
        """Which columns are set flush right."""
        return [all(re.fullmatch(r"[-−+\d.,e%/∞ ]*", cell) for cell in column[1:]) for column in zip(*self.cells())]


Block = str | Table


@dataclass(frozen=True)
class Figures:
    """Writes numbers to so many decimals, without trailing zeros, and a small one never as 0."""

    digits: int = 4

    def __call__(self, value: Any) -> str:
        if np.ndim(value):
            parts = [*map(self, value[:8]), "…", self(value[-1])] if len(value) > 16 else map(self, value)
            return self(value[0]) if len(value) == 1 else "(" + ("; " if np.ndim(value) > 1 else ", ").join(parts) + ")"
        if isinstance(value, str | bool | np.bool_) or value is None:
            return str(value)
        if value and not 10.0 ** -min(self.digits, 12) <= abs(value) < 1e12:
            text = f"{value:.{max(self.digits - 1, 1)}g}"
        else:
            exact = Decimal(f"{value + 0.0:.15g}").quantize(Decimal(10) ** -self.digits, ROUND_HALF_UP)  # as by hand
            text = f"{exact.normalize():f}"
        return text.replace("-", "−").replace("inf", "∞")

    def significant(self, value: Any) -> str:
        """The same, but a small number keeps as many significant digits as a larger one has decimals."""
        if isinstance(value, str) or np.ndim(value) or not 0 < abs(value) < 0.1:
            return self(value)
        return f"{value:.{max(self.digits, 2)}g}".replace("-", "−")


def printable(text: str) -> str:
    """Without the control characters that would break a line or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)

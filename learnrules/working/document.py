"""A document of headings, sentences and tables, set as text, Markdown, LaTeX or HTML. Its text stays text."""

import html
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

import numpy as np

from .layout import Page, command_lines, fitted, wrapped

INDENT = "    "


class Heading(str):
    pass


class Code(str):
    pass


class Command(Code):
    """One line for a shell."""


class Table(NamedTuple):
    """A table that is too wide for a page is split into parts, one below the other."""

    header: Sequence[str]
    rows: Sequence[Sequence[Any]]
    keys: Sequence[str] = ()  # the headers of the columns that every part repeats; if none, the first
    folds: Sequence[str] = ()  # the headers at which a part may best begin

    def cells(self) -> list[list[str]]:
        return [[printable(str(cell)) for cell in row] for row in [self.header, *self.rows]]

    def numeric(self) -> list[bool]:
        """Which columns are set flush right."""
        return [all(re.fullmatch(r"[-−+\d.,e%/∞ ]*", cell) for cell in column[1:]) for column in zip(*self.cells())]

    def parts(self, page: Page) -> Iterator[tuple["Table", list[float]]]:
        """Tables that fit the page, each with the widths of its columns."""
        cells = self.cells()
        for columns, widths in fitted(cells, self.keys or cells[0][:1], self.folds, page):
            header, *rows = ([row[column] for column in columns] for row in cells)
            yield Table(header, [row for row in rows if any(row) or len(columns) == len(self.header)]), widths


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


def width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(cells: list[list[str]], right: list[bool]) -> list[list[str]]:
    widths = [max(map(width, column)) for column in zip(*cells)]
    gaps = [[" " * (size - width(cell)) for cell, size in zip(row, widths)] for row in cells]
    return [[gap + cell if flush else cell + gap for cell, gap, flush in zip(*row, right)] for row in zip(cells, gaps)]


def _table_lines(table: Table, widths: Sequence[float]) -> list[str]:
    """A cell that is wider than its column goes on in the lines below."""

    def stacked(row: list[str]) -> list[list[str]]:
        cells = [wrapped(cell, size, width, arithmetic=True) for cell, size in zip(row, widths)]
        return [list(line) for line in itertools.zip_longest(*cells, fillvalue="")]

    header, *rows = map(stacked, table.cells())
    lines = _padded([*header, *itertools.chain(*rows)], table.numeric())
    lines.insert(len(header), ["─" * width(cell) for cell in lines[0]])
    return ["  ".join(line).rstrip() for line in lines]


def code_lines(code: Code, columns: int) -> list[str]:
    """Indented lines. Windows has no way to continue a line that both its shells read, so a command stays whole."""
    if isinstance(code, Command):
        if sys.platform == "win32" or width(INDENT + code) <= columns:
            return [INDENT + printable(code)]
        return command_lines(printable(code), columns, width, INDENT)
    lines = [printable(line) for line in code.splitlines()]
    return [INDENT + part for line in lines for part in wrapped(line, columns - len(INDENT), width)]


def as_text(blocks: Sequence[Block], columns: int = sys.maxsize) -> str:
    """If `columns` is given, no line is longer than that."""
    page = Page(columns, width, gap=2, narrow=28)
    lines: list[str] = []
    for before, block in zip([None, *blocks], blocks):
        if isinstance(block, Table):
            for part, widths in block.parts(page):
                if lines and not isinstance(before, Heading):
                    lines.append("")
                lines += _table_lines(part, widths)
                before = part
            continue
        if before is not None and (isinstance(block, Heading) or isinstance(before, Table)):
            lines.append("")
        lines += code_lines(block, columns) if isinstance(block, Code) else wrapped(printable(block), columns, width)
    return "\n".join(lines)


def as_markdown(blocks: Sequence[Block]) -> str:
    def escaped(text: str) -> str:
        return re.sub(r"([\\`*_\[\]|$~#])", r"\\\1", html.escape(printable(text), quote=False))

    parts = []
    for block in blocks:
        if isinstance(block, Table):
            header, *rows = ([*map(escaped, row)] for row in block.cells())
            rule = ["--:" if flush else "---" for flush in block.numeric()]
            parts.append("\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows]))
        elif isinstance(block, Code):
            parts.append("\n".join("    " + line for line in block.splitlines()))
        else:
            parts.append(f"### {escaped(block)}" if isinstance(block, Heading) else escaped(block))
    return "\n\n".join(parts)


def as_html(blocks: Sequence[Block]) -> str:
    parts = []
    for block in blocks:
        if isinstance(block, Table):
            header, *rows = ([*map(html.escape, row)] for row in block.cells())
            body = "".join("<tr>" + "".join(f"<td>{cell}</td>" for cell in row) + "</tr>" for row in rows)
            top = "".join(f"<th>{cell}</th>" for cell in header)
            parts.append(f"<table><thead><tr>{top}</tr></thead><tbody>{body}</tbody></table>")
        else:
            tag = "h4" if isinstance(block, Heading) else "pre" if isinstance(block, Code) else "p"
            parts.append(f"<{tag}>{html.escape(block)}</{tag}>")
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'

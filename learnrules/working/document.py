"""A document of headings, sentences and tables, set as text, Markdown, LaTeX or HTML. Its text stays text."""

import html
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Decimal
from typing import Any, NamedTuple

import numpy as np


class Heading(str):
    pass


class Code(str):
    pass


class Table(NamedTuple):
    header: Sequence[str]
    rows: Sequence[Sequence[Any]]

    def cells(self) -> list[list[str]]:
        return [[printable(str(cell)) for cell in row] for row in [self.header, *self.rows]]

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


def printable(text: str) -> str:
    """Without the control characters that would break a line or steer a terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


def width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _padded(cells: list[list[str]], right: list[bool]) -> list[list[str]]:
    widths = [max(map(width, column)) for column in zip(*cells)]
    gaps = [[" " * (size - width(cell)) for cell, size in zip(row, widths)] for row in cells]
    return [[gap + cell if flush else cell + gap for cell, gap, flush in zip(*row, right)] for row in zip(cells, gaps)]


def as_text(blocks: Sequence[Block]) -> str:
    lines: list[str] = []
    for before, block in zip([None, *blocks], blocks):
        if before is not None and (isinstance(block, Heading) or isinstance(before, Table)):
            lines.append("")
        if isinstance(block, Table):
            header, *rows = _padded(block.cells(), block.numeric())
            lines += [""] * (before is not None and not isinstance(before, Heading | Table))
            lines += ["  ".join(row).rstrip() for row in [header, ["─" * width(cell) for cell in header], *rows]]
        elif isinstance(block, Code):
            lines += ["    " + printable(line) for line in block.splitlines()]
        else:
            lines.append(printable(block))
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
            parts.append("### " * isinstance(block, Heading) + escaped(block))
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

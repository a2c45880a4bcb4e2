"""A document of headings, sentences and tables, set as text, Markdown, LaTeX or HTML. Its text stays text."""

import html
import itertools
import re
import sys
import unicodedata
from collections.abc import Iterator, Sequence

from learnrules.networks.core.blocks import Block, Code, Heading, Table, printable

from .layout import Page, command_lines, fitted, wrapped

INDENT = "    "


class Command(Code):
    """One line for a shell."""


def table_parts(table: Table, page: Page) -> Iterator[tuple[Table, list[float]]]:
    """Tables that fit the page, each with the widths of its columns."""
    cells = table.cells()
    for columns, widths in fitted(cells, table.keys or cells[0][:1], table.folds, page):
        header, *rows = ([row[column] for column in columns] for row in cells)
        yield Table(header, [row for row in rows if any(row) or len(columns) == len(table.header)]), widths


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
            for part, widths in table_parts(block, page):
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

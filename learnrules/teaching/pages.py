"""Sets the pages of a sheet or a key as HTML, LaTeX, Markdown or text. Each starts on a new sheet of paper."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element

from learnrules.networks.core.blocks import Block, Heading, Table, printable
from learnrules.working import latex, webpage
from learnrules.working.document import as_markdown, as_text
from learnrules.working.trace import COLUMNS

from .diagram import Drawing, as_picture, as_svg

MOST_BLANKS = 10  # in one line of a table to fill in


class Blanks(NamedTuple):
    """A table to fill in, with a line for each step."""

    columns: Sequence[str]
    steps: int

    def tables(self) -> Iterator[Table]:
        """As many as fit the width of a page, all of about the same size."""
        count = -(-len(self.columns) // MOST_BLANKS)
        size = -(-len(self.columns) // count)
        for first in range(0, len(self.columns), size):
            names = self.columns[first : first + size]
            yield Table(["step", *names], [[step + 1, *[""] * len(names)] for step in range(self.steps)])


Part = Block | Blanks | Drawing


class Page(NamedTuple):
    title: str
    parts: Sequence[Part]


def _html_parts(page: Page) -> Iterator[Element]:
    yield webpage.element("h1", printable(page.title))
    for part in page.parts:
        if isinstance(part, Drawing):
            yield as_svg(part)
        elif isinstance(part, Blanks):
            for table in map(webpage.table_element, part.tables()):
                table.set("class", "blank")
                yield table
        else:
            yield from webpage.elements([part])


def html_pages(title: str, pages: Sequence[Page]) -> str:
    return webpage.as_webpage(title, [list(_html_parts(page)) for page in pages])


def _latex_blanks(table: Table) -> str:
    header, *rows = (" & ".join(map(latex.escaped, row)) for row in table.cells())
    width = min(20, 150 // (len(table.header) - 1) - 1)
    columns = "|c|" + rf">{{\centering\arraybackslash}}p{{{width}mm}}|" * (len(table.header) - 1)
    lines = [header, *(r"\rule[-2.5mm]{0pt}{7.5mm}" + row for row in rows)]
    body = "\n".join(line + r" \\ \hline" for line in lines)
    return f"\\begin{{tabular}}{{{columns}}} \\hline\n{body}\n\\end{{tabular}}\\medskip"


def _latex_parts(page: Page) -> Iterator[str]:
    yield rf"\section*{{{latex.escaped(page.title)}}}"
    for part in page.parts:
        if isinstance(part, Drawing):
            yield as_picture(part)
        elif isinstance(part, Blanks):
            yield from map(_latex_blanks, part.tables())
        else:
            yield latex.latex_body([part])


def latex_pages(title: str, pages: Sequence[Page]) -> str:
    style = r"\pagestyle{empty}\setlength\LTpre{4pt}\setlength\LTpost{2pt}\setcounter{LTchunksize}{200}" + "\n"
    body = "\n\n\\clearpage\n".join("\n\n".join(_latex_parts(page)) for page in pages)
    return f"{latex.PREAMBLE}{style}{body}\n\\end{{document}}"


def _blocks(page: Page) -> list[Block]:
    """Without the diagram, which says nothing that the tables do not."""
    blocks: list[Block] = [Heading(page.title)]
    for part in page.parts:
        if isinstance(part, Blanks):
            blocks += part.tables()
        elif not isinstance(part, Drawing):
            blocks.append(part)
    return blocks


def markdown_pages(title: str, pages: Sequence[Page]) -> str:
    """A page's title is one level above its other headings."""
    new_page = '\n\n<div style="break-before: page"></div>\n\n'
    return new_page.join(as_markdown(_blocks(page)).removeprefix("#") for page in pages)


def text_pages(title: str, pages: Sequence[Page]) -> str:
    return "\n\n\n".join(as_text(_blocks(page), COLUMNS) for page in pages)


FORMATS: dict[str, Callable[[str, Sequence[Page]], str]] = {
    "html": html_pages,
    "latex": latex_pages,
    "markdown": markdown_pages,
    "text": text_pages,
}

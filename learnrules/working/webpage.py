"""Sets a document as a web page that prints on A4 paper. It has no scripts, and loads nothing."""

from collections.abc import Iterable, Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, tostring

from learnrules.networks.core.blocks import Block, Code, Heading, Table, printable

from .document import code_lines, table_parts, width
from .layout import Page

PAGE = Page(100, width, gap=3, narrow=24)  # in letters of a table's type, which may be a wide one
CODE_COLUMNS = 104
STYLE = """
@page { size: A4; margin: 15mm }
body { font: 10pt/1.3 system-ui, sans-serif; color: black; background: white; max-width: 180mm; margin: 0 auto }
section + section { break-before: page }
h1 { font-size: 14pt; margin: 0 0 2mm }
h2 { font-size: 11pt; margin: 3.5mm 0 1mm; break-after: avoid }
h1, h2, p, pre { overflow-wrap: anywhere }
p { margin: 1.3mm 0 }
pre { font-size: 8pt; white-space: pre-wrap; margin: 1.3mm 0 }
svg { display: block; max-width: 100%; height: auto; margin: 2mm 0 }
table { font-size: 9pt; border-collapse: collapse; margin: 2mm 0 }
tr { break-inside: avoid }
th, td { padding: 0.3mm 1.8mm; text-align: left; vertical-align: top }
th { border-bottom: 0.5pt solid }
.number { text-align: right; white-space: nowrap }
.blank { break-inside: avoid; max-width: 99%; margin: 3mm 0 }
.blank th, .blank td { border: 0.5pt solid; padding: 0.5mm; text-align: center; vertical-align: middle }
.blank th { font-weight: normal }
.blank td { height: 6.5mm; min-width: 8mm }
.blank td + td { width: 22mm }
@media screen { section { padding: 8mm 4mm } section + section { border-top: 1px solid gray } }
"""


def element(tag: str, text: str) -> Element:
    made = Element(tag)
    made.text = text
    return made


def table_element(table: Table) -> Element:
    made = Element("table")
    header, *rows = table.cells()
    numeric = table.numeric()
    for part, tag, lines in [("thead", "th", [header]), ("tbody", "td", rows)]:
        group = SubElement(made, part)
        for line in lines:
            row = SubElement(group, "tr")
            for cell, flush in zip(line, numeric):
                SubElement(row, tag, {"class": "number"} if flush else {}).text = cell
    return made


def elements(blocks: Iterable[Block]) -> Iterator[Element]:
    for block in blocks:
        if isinstance(block, Table):
            yield from (table_element(part) for part, _ in table_parts(block, PAGE))
        elif isinstance(block, Code):
            yield element("pre", "\n".join(code_lines(block, CODE_COLUMNS)))
        else:
            yield element("h2" if isinstance(block, Heading) else "p", printable(block))


def as_webpage(title: str, pages: Iterable[Sequence[Element]]) -> str:
    """A whole document, in which each of the pages starts on a new sheet of paper."""
    root = Element("html", lang="en")
    head = SubElement(root, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", name="viewport", content="width=device-width")
    head.extend([element("title", printable(title)), element("style", STYLE)])
    body = SubElement(root, "body")
    for page in pages:
        for part in page:
            part.tail = "\n"
        SubElement(body, "section").extend(page)
    return "<!DOCTYPE html>\n" + tostring(root, encoding="unicode", method="html")

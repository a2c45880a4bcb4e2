"""Writes the versions of an exercise as Moodle XML: one category, with a question of numerical gaps for each."""

import html
from collections.abc import Iterable
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from learnrules.networks.core.blocks import Block, Table, printable
from learnrules.working import webpage

from .pages import Blanks

if TYPE_CHECKING:
    from .versions import Exercises, Version

# Moodle would read braces as a gap, and its filters would read backslashes and dollars as TeX.
INERT = str.maketrans({sign: f"&#{ord(sign)};" for sign in "{}~\\$"})


def _html(blocks: Iterable[Block]) -> str:
    return "\n".join(map(_markup, webpage.elements(blocks))).translate(INERT)


def _markup(element: Element) -> str:
    """Moodle does not have the style sheet of a page, so each cell brings its own."""
    for cell in [*element.iter("th"), *element.iter("td")]:
        side = "right" if cell.attrib.pop("class", "") else "left"
        cell.set("style", f"padding: 0.1em 0.6em; text-align: {side}")
    return tostring(element, encoding="unicode", method="html")


def _number(value: float) -> str:
    return np.format_float_positional(round(value, 10) + 0.0, trim="-")


def _gap(right: float, tolerance: float, slipped: dict[str, float]) -> str:
    """`slipped` maps feedback to a wrong number. Moodle takes the first answer that fits, so equal ones are joined."""
    causes: dict[str, list[str]] = {}
    for sentence, wrong in slipped.items():
        if abs(wrong - right) > tolerance:
            causes.setdefault(_number(wrong), []).append(sentence)
    answers = [f"={_number(right)}:{_number(tolerance)}"]
    for number, sentences in causes.items():
        feedback = "This value follows from a common slip. " + " Or: ".join(sentences)
        answers.append(f"%0%{number}:{_number(tolerance)}#{html.escape(feedback, quote=False).translate(INERT)}")
    return "{1:NUMERICAL:" + "~".join(answers) + "}"


def _gaps(version: "Version") -> str:
    """The tables to fill in."""
    answer, tolerances = version.problem.answer, version.tolerances()
    feedback = version.feedback()
    tables = []
    for blank in Blanks(version.columns, len(answer)).tables():
        columns = [version.columns.index(name) for name in blank.header[1:]]
        rows = []
        for k in range(len(answer)):
            slips = [{feedback[name]: wrong[k, i] for name, wrong in version.slipped.items()} for i in columns]
            rows.append([k + 1, *map(_gap, answer[k, columns], tolerances[k, columns], slips)])
        tables.append(_markup(webpage.table_element(Table(blank.header, rows))))
    return "\n".join(tables)


def _add_text(parent: Element, tag: str, text: str, **attributes: str) -> None:
    SubElement(SubElement(parent, tag, attributes), "text").text = text


def as_moodle(made: "Exercises") -> str:
    """The working is the general feedback, which a quiz shows only when its settings say so."""
    title = printable(made.title)
    quiz = Element("quiz")
    category = "$course$/top/" + title.replace("/", "//").strip()  # a single slash would begin a subcategory
    _add_text(SubElement(quiz, "question", type="category"), "category", category)
    for version in made.exercises:
        question = SubElement(quiz, "question", type="cloze")
        _add_text(question, "name", html.escape(f"{title}, version {version.version}", quote=False))
        _add_text(question, "questiontext", f"{_html(version.blocks)}\n{_gaps(version)}", format="html")
        _add_text(question, "generalfeedback", _html(version.working()), format="html")
    indent(quiz)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(quiz, encoding="unicode")}\n'

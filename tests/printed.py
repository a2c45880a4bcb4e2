"""Reads a text trace as a student would: finds its tables, and works out its arithmetic."""

import re

import numpy as np

GOES_ON = tuple(",;+−=·/")  # a cell that ends on one of these is continued in the next line
RAISED = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")


def tables(text):
    """Each table as a list of rows, and each row as a dict from header to cell."""
    found = []
    for paragraph in text.split("\n\n"):
        lines = paragraph.splitlines()
        rule = next((index for index, line in enumerate(lines) if line.startswith("─")), None)
        if rule is None:
            continue
        spans = [match.span() for match in re.finditer("─+", lines[rule])]
        cells = [cells_of(line, spans) for line in lines]
        top = 1 if lines[0].startswith(("Every state", "Probes")) else 0
        header = [" ".join(filter(None, column)) for column in zip(*cells[top:rule])]
        rows = []
        for line in cells[rule + 1 :]:
            if rows and any(cell.endswith(GOES_ON) for cell in rows[-1]):
                rows[-1] = [f"{cell} {more}".strip() for cell, more in zip(rows[-1], line)]
            else:
                rows.append(line)
        found.append([dict(zip(header, row)) for row in rows])
    return found


def cells_of(line, spans):
    letters = re.findall(".[\u0300-\u036f]*", line)  # an accent takes no column of its own
    return ["".join(letters[start:end]).strip() for start, end in spans]


def column(text, header):
    """The filled cells under this header, in every table that has it."""
    return [row[header] for table in tables(text) for row in table if row.get(header)]


def value(cell):
    """What some printed arithmetic comes to. Where it is written "a = b", both sides must agree."""
    *others, last = (_evaluate(side) for side in re.split(r" = (?![^\[]*\])", cell))
    for other in others:
        np.testing.assert_allclose(other, last, rtol=1e-9, atol=1e-12, err_msg=cell)
    return last


def values(text, header):
    return np.array([value(cell) for cell in column(text, header)])


def _evaluate(text):
    for printed, python in {"−": "-", "·": "*", "^": "**", ";": ",", "≠": "!=", " = ": " == "}.items():
        text = text.replace(printed, python)
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹]+", lambda match: "**" + match[0].translate(RAISED), text)
    text = re.sub(r"√([\d.]+(e[-+]\d+)?)", r"sqrt(\1)", text)
    text = text.replace("[", "(").replace("]", ")")
    text = re.sub(r"\(([^()]*,[^()]*)\)", r"array([\1])", text)
    return np.asarray(eval(text, {"array": np.array, "sqrt": np.sqrt, "sign": np.sign}), float)

"""ARFF files, as Weka's documentation states the format. The header declares each column's name and type."""

import re
from dataclasses import dataclass, replace

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError

from . import words
from .dataset import counted, listed, require_inputs
from .table import MOST_COLUMNS, Column, Table, column_names, from_words

SIGNATURE = re.compile(r"\s*+(?:%.*\s++)*+@(relation|attribute)\s", re.IGNORECASE)
QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
TOKEN = re.compile(rf"{QUOTED}|%.*|[{{}},]|[^\s{{}},%]+")
ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}
MISSING = ("?", "", "<null>")  # the last is KEEL's, whose files are ARFF with @inputs and @outputs
TYPES = {"numeric": "numbers", "real": "numbers", "integer": "numbers", "string": "text", "date": "dates"}


@dataclass
class Attribute:
    name: str
    kind: str  # numbers, text or dates
    levels: list[str] | None = None  # of a nominal attribute

    @property
    def zero(self) -> str:
        """The value that a sparse row leaves out."""
        return repr(self.levels[0]) if self.levels else "0" if self.kind == "numbers" else "?"


def read_arff(text: str, name: str) -> Table:
    """The table in a dense or sparse file."""
    lines = ((number, tokens) for number, line in enumerate(text.split("\n"), 1) if (tokens := _tokens(line)))
    attributes: list[Attribute] = []
    outputs: list[str] = []
    for number, tokens in lines:
        keyword = tokens[0].lower()
        if keyword == "@data":
            break
        if keyword == "@attribute":
            attributes.append(_attribute(tokens[1:], f"{name}, line {number}"))
        elif keyword in ("@outputs", "@output"):
            outputs = [_unquoted(value) for value in _values(tokens[1:])]
    rows = dict(lines)
    if not attributes or not rows:
        raise DataError(f"{name} starts as an ARFF file, but lacks its @attribute lines or the rows after @data.")
    require_inputs(len(attributes), name, MOST_COLUMNS)
    require_memory(30.0 * len(rows) * len(attributes), f"Reading {name}", "Use a part of it.")
    zeros = [attribute.zero for attribute in attributes]
    cells = zip(*(_row(tokens, zeros, f"{name}, line {number}") for number, tokens in rows.items()))
    table = Table(name, [], np.array(list(rows)), named=True)
    for title, attribute, values in zip(column_names([each.name for each in attributes]), attributes, cells):
        table.columns.append(_column(table, title, attribute, list(values)))
    table.targets = [column for column in table.columns if column.name in outputs] or None
    return table


def _tokens(line: str) -> list[str]:
    """Words, quoted strings, commas and braces, up to a comment."""
    tokens = TOKEN.findall(line)
    return tokens[:-1] if tokens and tokens[-1].startswith("%") else tokens


def _unquoted(token: str) -> str:
    if re.fullmatch(QUOTED, token):
        token = re.sub(r"\\(.)", lambda found: ESCAPES.get(found[1], found[1]), token[1:-1])
    return words.tidy(token)


def _values(tokens: list[str]) -> list[str]:
    """The values between commas. Without a comma, white space separates them."""
    if "," not in tokens:
        return tokens
    values = [""]
    for token in tokens:
        if token == ",":
            values.append("")
        else:
            values[-1] = f"{values[-1]} {token}" if values[-1] else token
    return values


def _attribute(tokens: list[str], where: str) -> Attribute:
    if len(tokens) > 2 and tokens[1] == "{" and "}" in tokens:
        levels = [_unquoted(value) for value in _values(tokens[2 : tokens.index("}")]) if value]
        return Attribute(_unquoted(tokens[0]), "text", levels)
    kind = tokens[1].lower().partition("[")[0] if len(tokens) > 1 else ""
    if kind == "relational":
        raise DataError(f"{where}: a relational attribute holds a table in each row. Flatten it in Weka first.")
    if kind not in TYPES:
        raise DataError(
            f"{where}: an attribute needs a name, in quotes if it has spaces, and then "
            "numeric, string, date or a list such as {yes,no}."
        )
    return Attribute(_unquoted(tokens[0]), TYPES[kind])


def _row(tokens: list[str], zeros: list[str], where: str) -> list[str]:
    """A value for each attribute, still in its quotes."""
    if len(tokens) > 3 and tokens[-3] == "{" and tokens[-1] == "}":
        if words.to_number(tokens[-2], ".") != 1:
            raise DataError(f"{where}: {{{tokens[-2]}}} is a row weight, which no rule can use. Remove the weights.")
        tokens = tokens[:-4] if tokens[-4] == "," else tokens[:-3]
    if tokens[:1] == ["{"] and tokens[-1] == "}":
        row, pairs = list(zeros), [token for token in tokens[1:-1] if token != ","]
        if len(pairs) % 2 or not all(index.isdecimal() and int(index) < len(row) for index in pairs[::2]):
            raise DataError(f"{where}: a sparse row holds pairs of an index from 0 to {len(row) - 1} and a value.")
        for index, value in zip(pairs[::2], pairs[1::2]):
            row[int(index)] = value
        return row
    for row in (_values(tokens), [token for token in tokens if token != ","]):  # Weka also separates at spaces
        if len(row) == len(zeros):
            return row
    found = counted(len(_values(tokens)), "value")
    raise DataError(f"{where} has {found}, and the file declares {counted(len(zeros), 'attribute')}. Correct it.")


def _column(table: Table, name: str, attribute: Attribute, values: list[str]) -> Column:
    """The values, checked against their type. Only a ? without quotes is missing."""
    meanings = {value: "" if value in MISSING else _unquoted(value) for value in dict.fromkeys(values)}
    allowed = set(attribute.levels or ())
    numbers: dict[str, float | None] = {}
    for value, meaning in meanings.items():
        wanted = None
        if attribute.kind == "numbers":
            numbers[value] = np.nan if meaning.lower() in words.NO_NUMBER else words.to_number(meaning, ".")
            wanted = "a number" if numbers[value] is None else None
        elif attribute.levels is not None and meaning and meaning not in allowed:
            wanted = f"one of {listed(attribute.levels)}"
        if wanted:
            line = table.lines[values.index(value)]
            raise DataError(f"{table.name}, line {line:,}: {name} is declared as {wanted}, not {meaning[:40]!r}.")
    if attribute.kind == "numbers":
        return Column(name, np.array([numbers[value] for value in values], float), declared="numbers")
    column = from_words(name, [meanings[value] for value in values])
    return replace(column, declared=attribute.kind, literal=attribute.levels is not None, levels=attribute.levels)

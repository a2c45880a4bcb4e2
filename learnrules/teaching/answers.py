"""Turns a student's answer, whether typed, in a file or in an array, into tables of text cells."""

import numbers
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from learnrules.data import arrays, files, formats, layout, workbooks
from learnrules.rules.errors import DataError

from .labels import labelled_grids

Grid = list[list[str]]
MOST_BYTES = 5 * 10**6
MOST_CELLS = 1_100_000
VERSION = re.compile(r"\bversion[ \t,;:=#|\"_-]*(\d{1,9})\b(?![.,]\d+[;\s]|\.\d)", re.IGNORECASE)
BRACKETS = re.compile(r"(?<!\w)\(|(?<!\(\d)\)|array\(|[\[\]|]")  # but not those of a name such as w1(2)
BULLET = re.compile(r"^\s*[-*•]\s+")
DECIMAL_COMMA = re.compile(r"\d,\d+,? +[-−–+]?\d|\d,? +[-−–+]?\d+,\d")  # in a row whose values have spaces between


@dataclass(frozen=True)
class Answer:
    """Commas and semicolons can mean two things each, so a text gives several tables. The exercise decides."""

    name: str
    grids: list[Grid]
    versions: frozenset[int] = frozenset()  # that it says it answers


def read_answer(answer: object) -> Answer:
    """From typed rows, the name of a file, or numbers in an array, in lists or in a data frame."""
    if isinstance(answer, os.PathLike) or (isinstance(answer, str) and names_a_file(answer)):
        return _from_file(os.fspath(answer))
    if isinstance(answer, str):
        return _from_text("The answer", answer)
    if hasattr(answer, "columns"):
        header = [name for name in answer.columns if isinstance(name, str)]
        return Answer("The answer", [[header, *_grid_of(np.asarray(answer))]])
    return Answer("The answer", [_grid_of(answer)])


def names_a_file(text: str) -> bool:
    looks_so = re.fullmatch(r"[^;\n]*\.[a-zA-Z][a-zA-Z0-9]{1,4}", text)
    return text == "-" or bool(looks_so) or os.path.exists(os.path.expanduser(text))


def _from_file(path: str) -> Answer:
    if os.path.isdir(path):
        raise DataError(f"{path} is a folder. Give one answer, or mark the folder with `learnrules check`.")
    content, name = files.content_of(path)
    if len(content) > MOST_BYTES:
        raise DataError(f"{name} is too large for an answer. The limit is {MOST_BYTES // 10**6} MB.")
    formats.refuse_other_formats(content, name)
    if content.startswith(b"\x93NUMPY"):
        return Answer(name, [_grid_of(arrays.read_npy(content, name))])
    if content.startswith(workbooks.STARTS):
        return _from_workbook(content, name)
    return _from_text(name, formats.text_of(content, name) if content.strip() else "")


def _from_workbook(content: bytes, name: str) -> Answer:
    if content.startswith(b"PK"):
        workbooks.require_small_sheets(files.open_zip(content, name), name)
    sheets, _ = workbooks.likeliest_sheets(content, name)
    if len(sheets) > 1:
        raise DataError(f"{name} has data on {len(sheets)} sheets. Keep only the sheet with the answer.")
    (rows,) = sheets.values()
    plain = [[_text(float(cell)) if re.fullmatch(r"-?\d+\.\d+", cell) else cell for cell in row] for row in rows]
    return _from_text(name, "\n".join("\t".join(row) for row in plain))


def _from_text(name: str, text: str) -> Answer:
    versions = frozenset(map(int, VERSION.findall(text)))
    text = VERSION.sub("", text).replace("\xa0", " ").replace("\0", "").replace("\x1a", "")
    text = re.sub(r"[\])]\s*,?\s*[\[(]", "\n", text) if re.match(r"\s*(array\()?[\[(]", text) else text
    lines = [line for line in text.splitlines() if line.strip() and not layout.COMMENT.match(line)]
    if all(BULLET.match(line) for line in lines if re.search(r"\d", line)):
        lines = [BULLET.sub("", line) for line in lines]
    with files.reading(name, "a table"):
        grids = [*labelled_grids("\n".join(lines)), *_grids(lines)]
    if any(len(grid) * max(map(len, grid), default=0) > MOST_CELLS for grid in grids):
        raise DataError(f"{name} is too large for an answer. The limit is {MOST_CELLS:,} cells.")
    return Answer(name, grids, versions)


def _grids(lines: list[str]) -> list[Grid]:
    """Each way to cut the lines into cells, the likeliest first."""
    delimited = [[layout.split(line, mark) for line in lines] for mark in "\t|;," if mark in "".join(lines)]
    rows = [BRACKETS.sub(" ", row) for line in lines for row in line.split(";")]
    typed = [[layout.split(re.sub(r",(?!\d)", " ", row), " ") for row in rows]]  # 0,5 is one number
    if not any(map(DECIMAL_COMMA.search, rows)) or any(re.search(r"\d\.\d", row) for row in rows):
        typed.insert(0, [layout.split(row.replace(",", " "), " ") for row in rows])
    return [*typed, *delimited] if len(lines) == 1 else [*delimited, *typed]


def _grid_of(values: object) -> Grid:
    """A row for each item. An item may hold further lists, such as a step's matrices and biases."""
    items = _items(values)
    if all(np.isscalar(item) and not (isinstance(item, str) and " " in item) for item in items):
        return [[_text(item) for item in items]]
    return [list(_flattened(item)) for item in items]


def _items(values: object) -> list:
    if isinstance(values, list | tuple):
        return list(values)
    array = np.atleast_1d(np.asarray(values))
    if array.dtype == object and array.shape == (1,) and array[0] is values:
        raise DataError(f"An answer is text, a file's name or an array of numbers, and not {type(values).__name__}.")
    return list(array)


def _flattened(item: object) -> Iterator[str]:
    if isinstance(item, str):
        yield from item.split()
    elif np.isscalar(item):
        yield _text(item)
    else:
        for part in _items(item):
            yield from _flattened(part)


def _text(value: object) -> str:
    """A float shows how it was rounded once the noise of its last bits is gone, also that of a float32."""
    return f"{round(float(value), 12):.7g}" if isinstance(value, numbers.Real) else str(value)

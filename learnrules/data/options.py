"""The options of `load`, which are also flags on the command line."""

import math
from typing import Any, TypedDict

from learnrules.rules.settings import Setting, sizes


class Options(TypedDict, total=False):
    """The options that were given, once they are checked."""

    target: str
    features: str
    drop: str
    text: str
    missing: str
    shape: tuple[int, ...]
    taps: int
    header: bool
    skip: int
    footer: int
    separator: str
    decimal: str
    encoding: str
    sheet: str


def _columns(value: Any) -> str:
    text = ",".join(map(str, value)) if isinstance(value, list | tuple | range) else str(value)
    if not text.strip(", "):
        raise ValueError(value)
    return text


def _shape(value: Any) -> tuple[int, ...]:
    shape = sizes(value)
    if len(shape) != 2 or math.prod(shape) > 10**8:
        raise ValueError(value)
    return shape


def _character(value: Any) -> str:
    text = "\t" if value == "\\t" else value
    if not isinstance(text, str) or len(text) != 1 or text.isalnum() or not text.isascii() or text in '"\r\n\0':
        raise ValueError(value)
    return text


def _mark(value: Any) -> str:
    if value not in (".", ","):
        raise ValueError(value)
    return "point" if value == "." else "comma"


def _encoding(value: Any) -> str:
    try:
        "".encode(value)
    except LookupError:
        raise ValueError(value) from None
    return value


COLUMNS = "names or numbers from 1, with commas between"
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}

OPTIONS = {
    "target": Setting(None, "The columns to predict; left out, the last.", _columns, ("none",), example=COLUMNS),
    "features": Setting(None, "The only columns to use as inputs.", _columns, example=COLUMNS),
    "drop": Setting(None, "Columns to leave out.", _columns, example=COLUMNS),
    "text": Setting(None, "Columns that hold categories, taken just as written.", _columns, example=COLUMNS),
    "missing": Setting(None, "Drop the rows with a missing value, or fill it in.", choices=("drop", "fill")),
    "shape": Setting(None, "Read pictures of this height and width.", _shape, example="a size such as 32x32"),
    "taps": Setting(None, "Use this many successive values of a series as inputs.", int, low=1, high=10**5),
    "header": Setting(None, "Whether the first row names the columns.", bool),
    "skip": Setting(None, "Lines to pass over at the top of the file.", int, low=0, high=10**9),
    "footer": Setting(None, "Rows to pass over at the end of the table.", int, low=0, high=10**9),
    "separator": Setting(None, "What parts the columns.", _character, tuple(SEPARATORS), example="a character"),
    "decimal": Setting(None, "The decimal mark.", _mark, ("point", "comma")),
    "encoding": Setting(None, "The encoding of a text file.", _encoding, example="an encoding such as cp1251"),
    "sheet": Setting(None, "A workbook's sheet, or the arrays of a .mat or .npz file (inputs,targets).", str),
}

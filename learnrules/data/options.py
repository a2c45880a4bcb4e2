"""The options of `load`, which are also flags on the command line."""

import math
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypedDict, TypeVar, cast

import numpy as np

from learnrules.rules.errors import SettingError
from learnrules.rules.settings import Setting, read_settings, sizes, whole

from .dataset import Schema

Value = TypeVar("Value")


class Options(TypedDict, total=False):
    """The options that were given, once they are checked."""

    target: str
    test_target: str
    validation_target: str
    names: str
    rows: str
    transpose: bool
    features: str
    drop: str
    text: str
    missing: str
    shape: tuple[int, ...]
    taps: int  # with lags, how many values they span
    lags: tuple[int, ...]
    horizon: int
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


def _rows(value: object) -> str:
    text = _columns(value.tolist() if isinstance(value, np.ndarray) else value).replace("–", "-")
    text = re.sub(r"(?<=\d)\s+(?=\d)", ",", text)
    if not re.fullmatch(r"\s*\d{1,10}(\s*-\s*\d{1,10})?\s*(,\s*\d{1,10}(\s*-\s*\d{1,10})?\s*)*", text):
        raise ValueError(value)
    return "".join(text.split())


def _shape(value: Any) -> tuple[int, ...]:
    shape = sizes(value)
    if len(shape) != 2 or math.prod(shape) > 10**8:
        raise ValueError(value)
    return shape


def _lags(value: Any) -> tuple[int, ...]:
    """Whole numbers, or ranges such as 0-4 and 0:20:5."""
    lags: list[int] = []
    for part in re.split(r"[,;\s]+", value.strip()) if isinstance(value, str) else np.ravel(value):
        if span := re.fullmatch(r"(\d{1,5})[-:](\d{1,5})(?::([1-9]\d*))?", str(part)):
            lags += range(int(span[1]), int(span[2]) + 1, int(span[3] or 1)) or [-1]
        else:
            lags.append(whole(part))
    if not 0 <= min(lags) <= max(lags) < 10**5 or len(set(lags)) < len(lags):
        raise ValueError(value)
    return tuple(lags)


def with_taps(options: dict[str, Any]) -> dict[str, Any]:
    """`taps` marks a series, so lags and a horizon bring it with them."""
    if "taps" in options and "lags" in options:
        raise SettingError("--taps and --lags both choose the past values. Leave out one.")
    if "taps" in options or not options.keys() & {"lags", "horizon"}:
        return options
    return options | {"taps": max(options.get("lags", [0])) + 1}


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
OTHER_TARGETS = ("test_target", "validation_target")
NO_SUCH_FILE = "--{0}-target holds the targets of --{0} FILE. Give that file too, or leave it out."
SEPARATORS = {"comma": ",", "semicolon": ";", "tab": "\t", "space": " "}

OPTIONS = {
    "target": Setting(
        None,
        "The columns to predict, or a file that holds the targets.",
        _columns,
        ("none",),
        example=f"a file, or {COLUMNS}",
    ),
    "test_target": Setting(None, "A file with the targets of the rows in --test.", os.fspath, example="a file"),
    "validation_target": Setting(None, "The same for --validation FILE.", os.fspath, example="a file"),
    "names": Setting(None, "A file with a name for each row.", os.fspath, example="a file"),
    "rows": Setting(None, "The only rows to use.", _rows, example="numbers from 1 or ranges, such as 1-3,7"),
    "transpose": Setting(None, "Each sample is a column of the file.", bool),
    "features": Setting(None, "The only columns to use as inputs.", _columns, example=COLUMNS),
    "drop": Setting(None, "Columns to leave out.", _columns, example=COLUMNS),
    "text": Setting(None, "Columns that hold categories, taken just as written.", _columns, example=COLUMNS),
    "missing": Setting(None, "Drop the rows with a missing value, or fill it in.", choices=("drop", "fill")),
    "shape": Setting(None, "Read pictures of this height and width.", _shape, example="a size such as 32x32"),
    "taps": Setting(None, "Use this many successive values of a series as inputs.", int, low=1, high=10**5),
    "lags": Setting(
        None, "Use a series' values so many steps back as inputs.", _lags, example="different numbers from 0 (0,5,10)"
    ),
    "horizon": Setting(None, "Predict a series so many steps ahead.", int, low=0, high=10**5),
    "header": Setting(None, "Whether the first row names the columns.", bool),
    "skip": Setting(None, "Lines to pass over at the top of the file.", int, low=0, high=10**9),
    "footer": Setting(None, "Rows to pass over at the end of the table.", int, low=0, high=10**9),
    "separator": Setting(None, "What parts the columns.", _character, tuple(SEPARATORS), example="a character"),
    "decimal": Setting(None, "The decimal mark.", _mark, ("point", "comma")),
    "encoding": Setting(None, "The encoding of a text file.", _encoding, example="an encoding such as cp1251"),
    "sheet": Setting(None, "A workbook's sheet, or the arrays of a .mat or .npz file (inputs,targets).", str),
}


@dataclass
class Request:
    """How the caller wants a source read."""

    supervised: bool
    like: Schema | None
    options: Options
    two_valued: bool = False
    opens_files: bool = True  # those that `target` and `names` name

    @classmethod
    def checked(cls, supervised: bool, like: Schema | None, given: Mapping[str, object]) -> "Request":
        """A request with options as the user gave them."""
        options = cast(Options, with_taps(read_settings(OPTIONS, given, "the data")))
        for name in options.keys() & OTHER_TARGETS:
            raise SettingError(NO_SUCH_FILE.format(name.removesuffix("_target")))
        if not options.get("transpose"):
            options.pop("transpose", None)
        if like and like["shape"]:
            options["shape"] = tuple(like["shape"])
        return cls(supervised, like, options, bool(like and like.get("two_valued")))

    @property
    def known(self) -> list[str]:
        """The column names to expect."""
        return self.like["inputs"] if self.like and self.like["named"] else []


def chosen_rows(options: Options, count: int, name: str, flag: str = "--rows") -> np.ndarray:
    """The rows that `--rows` lists, as numbers from 0, in its order and each once."""
    rows: list[int] = []
    for item in options["rows"].split(","):
        first, _, last = item.partition("-")
        if not 1 <= int(first) <= int(last or first) <= count:
            raise SettingError(f"{name} has rows 1 to {count:,}, and no {item}. Correct {flag}.")
        rows += range(int(first) - 1, int(last or first))
    return np.array(list(dict.fromkeys(rows)))


def for_other_rows(options: Mapping[str, Value], part: str = "test") -> dict[str, Value]:
    """The options for a file of test rows or probes. The chosen rows and the second files are not its own."""
    other = {name: value for name, value in options.items() if name not in ("rows", "names", *OTHER_TARGETS)}
    if options.get(f"{part}_target") is not None:
        other["target"] = options[f"{part}_target"]
    elif os.path.isfile(os.path.expanduser(str(options.get("target", "")))):
        del other["target"]
    return other

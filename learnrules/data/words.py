"""What the text of one cell means: a number, a date, a missing value or a word."""

import math
import re
import unicodedata
from functools import lru_cache

BLANK = {"", "?"}  # missing in any column
UNKNOWN = {"na", "n/a", "nan", "#n/a", "<na>"}  # missing, unless it is a label
NO_NUMBER = BLANK | UNKNOWN | {"null", "none", "-", "--", ".", "-nan"}  # missing among numbers

DATE = re.compile(r"(\d{4}-\d\d|\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d\d?:\d\d(:[\d.]+)?)([ T].*)?")
QUANTITY = re.compile(r"[-+]?\d[\d.,]*( ?[^\d\s.,+-][^\d]{0,7})")  # a number and its unit
TWO_WAYS = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")  # 1,234 is about one, or about a thousand
FORTRAN = re.compile(r"(?<=[\d.])[dD](?=[-+]\d+$)|(?<=\.\d)[dD](?=\d+$)")  # the D in 1.0D+00
_NUMBER = r"[-+]?(?:(?:\d+|[1-9]\d{0,2}(?:[%s' ]\d{3})+)(?:[%s]\d*)?|[%s]\d+)(?:[eE][-+]?\d+)?"
NUMBER = {".": re.compile(_NUMBER % (",", ".", ".")), ",": re.compile(_NUMBER % (".", ",", ","))}


def tidy(cell: str) -> str:
    """A cell without stray spaces, and with one spelling for each accented letter."""
    return " ".join(unicodedata.normalize("NFC", cell).split())


def key(name: str) -> str:
    """What "Sepal.Length", "sepal_length" and "sepal length" have in common."""
    return re.sub(r"[\s_.-]", "", tidy(name).casefold())


def fold(label: str) -> str:
    """What "Yes", "yes" and "yes." have in common."""
    return unicodedata.normalize("NFKC", label).casefold().removesuffix(".")


def to_number(cell: str, decimal: str) -> float | None:
    """The value of a cell such as 1.5, −2e3, 1,234.5, 1/3, 15% or $4, or None."""
    if not cell.isascii():
        cell = re.sub("[−–]", "-", unicodedata.normalize("NFKC", cell) if "²" not in cell else cell)
    if cell.endswith((")", "-")):  # as accountants write negative numbers
        cell = re.sub(r"^(?:\(([^()]+)\)|([^-]+)-)$", r"-\1\2", cell)
    cell = FORTRAN.sub("e", cell) if "D" in cell or "d" in cell else cell
    top, slash, bottom = cell.removesuffix("%").strip("$€£ ").partition("/")
    if not NUMBER[decimal].fullmatch(top) or (slash and not re.fullmatch(r"[1-9]\d{0,2}", bottom)):
        return math.inf if cell.lower().lstrip("+-") in ("inf", "infinity") else None
    value = float(re.sub("[,' ]" if decimal == "." else "[.' ]", "", top).replace(",", "."))
    return value / int(bottom or 1) / (100 if cell.endswith("%") else 1)


@lru_cache(maxsize=2**14)
def is_number(cell: str) -> bool:
    """Whether a cell is a number with either decimal mark."""
    return to_number(cell, ".") is not None or to_number(cell, ",") is not None


def is_word(cell: str) -> bool:
    """Whether a cell has no place in a column of numbers."""
    return cell.lower() not in NO_NUMBER and not is_number(cell)


def spell(value: float) -> str:
    """A number as a label: 3, not 3.0."""
    return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")

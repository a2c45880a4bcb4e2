"""Tables as CSV and results as JSON."""

import csv
import io
import json
import math
import re
from collections.abc import Iterable, Sequence
from typing import Any

from learnrules.rules.settings import plain

JOINTS = {"hidden": "-", "units": "x", "image": "x", "shape": "x", "activation": "/"}
NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)


def typed_value(value: Any) -> str:
    """A setting's value as it is typed."""
    value = plain(value)
    if isinstance(value, list):
        joint = "; " if value and isinstance(value[0], list) else " "
        return joint.join(map(typed_value, value)) or "0"
    return (
        str(value).lower()
        if isinstance(value, bool)
        else repr(value).removesuffix(".0")
        if isinstance(value, float)
        else str(value)
    )


def typed_setting(name: str, value: Any) -> str:
    value = plain(value)
    return (
        JOINTS[name].join(map(typed_value, value)) or "0"
        if name in JOINTS and isinstance(value, list)
        else typed_value(value)
    )


def _cell(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula, unless an apostrophe comes first."""
    value = plain(value)
    if isinstance(value, list):
        value = typed_value(value)
    risky = isinstance(value, str) and re.match(r"\s*[-+=@]|[\t\r]", value) and not NUMBER.fullmatch(value)
    return "'" + value if risky else value


def as_csv(rows: Iterable[Sequence[Any]], ending: str = "\r\n") -> str:
    text = io.StringIO()
    csv.writer(text, lineterminator=ending).writerows([_cell(value) for value in row] for row in rows)
    return text.getvalue()


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _finite(part) for name, part in value.items()}
    if isinstance(value, list):
        return [_finite(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def as_json(value: Any) -> str:
    """Strict JSON: what is not finite becomes null."""
    try:
        return json.dumps(plain(value), ensure_ascii=False, allow_nan=False, default=str)
    except ValueError:
        return json.dumps(_finite(plain(value)), ensure_ascii=False, default=str)

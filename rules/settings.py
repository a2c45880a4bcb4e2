"""Declared settings. One declaration checks a keyword, reads a flag or a spec, and describes a control."""

import dataclasses
import math
import numbers
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from .errors import SettingError, unknown

PER_INPUT = "1/N"  # a rate of one over the number of inputs


def _root(text: str) -> float:
    """A plain number, or one with a square root in it, such as −√3 or 2√2."""
    factor, root, under = text.partition("√")
    if not root:
        return float(text)
    return float(factor + "1" if factor in ("", "+", "-") else factor) * math.sqrt(float(under))


def number(value: Any) -> float:
    """A finite number, also typed as 1/3, as 1/√2, as exp(−0.1), as a percentage or with a pasted minus sign."""
    if isinstance(value, str):
        text = re.sub("[−–]", "-", value).strip()
        if power := re.fullmatch(r"exp\((.+)\)", text):
            return math.exp(number(power[1]))
        top, slash, bottom = text.removesuffix("%").partition("/")
        value = _root(top) / (_root(bottom) if slash else 1) / (100 if text.endswith("%") else 1)
    if isinstance(value, bool) or not math.isfinite(value):
        raise ValueError(value)
    return float(value)


def whole(value: Any) -> int:
    """A whole number."""
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        return int(value)
    if not number(value).is_integer():
        raise ValueError(value)
    return int(value) if str(value).isdigit() else int(number(value))


def switch(value: Any) -> bool:
    """True or false, in the ways that people type them."""
    word = str(value).strip().lower()
    if word not in ("true", "yes", "on", "false", "no", "off"):
        raise ValueError(value)
    return word in ("true", "yes", "on")


def sizes(value: Any) -> tuple[int, ...]:
    """Positive whole numbers, typed as 16-16 or 10x10. A lone 0 is none at all."""
    parts = re.split(r"(?<=\d)\s*[-x×, ]\s*", value.strip()) if isinstance(value, str) else np.ravel(value)
    found = tuple(whole(part) for part in parts)
    if found != (0,) and min(found, default=1) < 1:
        raise ValueError(value)
    return () if found == (0,) else found


def cells(text: str) -> list[list[str]]:
    """The cells of a typed table: semicolons separate the rows, spaces or commas the columns."""
    text = re.sub(r"[\[\]()]", " ", re.sub(r"[\])]\s*,?\s*[\[(]", ";", text))
    rows = [row.replace(",", " ").split() for row in re.split(r"[;\n]", text)]
    return [row for row in rows if row]


def matrix(value: Any) -> np.ndarray:
    """Finite numbers in rows, typed as "1 2; 3 4"."""
    if isinstance(value, str):
        value = [[number(cell) for cell in row] for row in cells(value)]
    found = np.array(value, dtype=float, ndmin=2)
    if found.ndim != 2 or not found.size or not np.isfinite(found).all():
        raise ValueError(value)
    return found


def number_list(value: Any) -> tuple[float, ...]:
    """One row of finite numbers, typed as "1 2 3"."""
    (row,) = matrix(value)
    return tuple(row.tolist())


KINDS: dict[Any, tuple[Callable[[Any], Any], str]] = {
    float: (number, "a number"),
    int: (whole, "a whole number"),
    bool: (switch, "true or false"),
    str: (str, "text"),
}


class Need(NamedTuple):
    """What a setting needs in order to act. Where it is not met, the setting is refused."""

    words: str
    met: Callable[[Any], Any]  # a function of the job
    fixed: bool = False  # it follows from the rule, so the setting is not even listed where it is not met


@dataclass(frozen=True)
class Setting:
    """What a setting means and which values it takes: one of `choices`, or whatever `kind` reads."""

    default: Any = None
    help: str = ""
    kind: Any = None  # float, int, bool, str, or a function that reads a value and raises ValueError
    choices: tuple[str, ...] = ()
    low: float | None = None
    high: float | None = None
    above: float | None = None
    below: float | None = None
    example: str = ""  # describes the values of a `kind` that is a function
    symbol: str = ""  # stands for the setting in a formula
    main: bool = False  # it is listed first, and stated with every run
    needs: tuple[Need, ...] = ()

    def describe(self) -> str:
        """The values that it takes, in words."""
        bounds = {"at least": self.low, "above": self.above, "at most": self.high, "below": self.below}
        bounds = {word: bound for word, bound in bounds.items() if bound is not None and bound < 2**62}
        limits = " and ".join(f"{word} {bound:,}" for word, bound in bounds.items())
        kind = self.example or KINDS.get(self.kind, (None, ""))[1]
        options = [*self.choices, f"{kind} ({limits})" if limits else kind]
        return " or ".join(", ".join(filter(None, options)).rsplit(", ", 1 if self.choices else 0))

    def read(self, name: str, value: Any) -> Any:
        """The checked value, from Python or as typed."""
        if isinstance(value, str) and value.strip().lower() in self.choices:
            return value.strip().lower()
        try:
            found = KINDS[self.kind][0](value) if self.kind in KINDS else self.kind(value)
            if not isinstance(found, numbers.Real) or self._within(float(found)):
                return found
        except SettingError:
            raise
        except (ValueError, TypeError, ArithmeticError):
            pass
        has_comma = self.kind is not int and isinstance(value, str) and re.fullmatch(r"-?\d+,\d+", value.strip())
        advice = " Write decimals with a point." if has_comma else ""
        raise SettingError(f"{name} must be {self.describe()}, not {value!r}.{advice}")

    def _within(self, value: float) -> bool:
        return not (
            (self.low is not None and value < self.low)
            or (self.high is not None and value > self.high)
            or (self.above is not None and value <= self.above)
            or (self.below is not None and value >= self.below)
        )


def setting(default: Any, help: str = "", **limits: Any) -> Any:
    """A dataclass field with a description and limits. The keywords are those of `Setting`."""
    if "choices" not in limits:
        limits.setdefault("kind", float if default is None else type(default))
    return dataclasses.field(default=default, metadata={"setting": Setting(default, help, **limits)})


def read_settings(declared: Mapping[str, Setting], given: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """The checked values of those `given` settings that are not None."""
    for name in given:
        if name not in declared:
            raise unknown(f"setting of {owner}", name, declared)
    return {name: declared[name].read(name, value) for name, value in given.items() if value is not None}


def split_spec(spec: str) -> tuple[str, dict[str, str]]:
    """The name and the settings of a spec such as "delta:rate=0.1,epochs=50"."""
    name, _, rest = spec.partition(":")
    given = {}
    # A comma starts a new setting only before "name=", and never inside brackets: ramp(low=0,high=2).
    for item in filter(None, re.split(r",\s*(?=[\w-]+\s*=)(?![^(]*\))", rest.strip(" ,"))):
        key, equals, value = item.partition("=")
        if not equals:
            raise SettingError(f"Cannot read {item!r} in {spec!r}. Write name:setting=value,setting=value.")
        given[key.strip().replace("-", "_")] = value.strip()
    return name.strip().lower(), given


def plain(value: Any) -> Any:
    """A value as JSON can hold it. A plug-in becomes its spec."""
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [plain(part) for part in value]
    return value.spec() if hasattr(type(value), "spec") else value

"""The registry of named measures. `train`, `history_`, sweeps, stopping and plots all take theirs from it."""

import numbers
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import numpy as np

from learnrules.rules.errors import LearnRulesError, PluginError, SettingError, unknown
from learnrules.rules.plugin_files import is_built_in
from learnrules.rules.settings import Need

if TYPE_CHECKING:
    from .job import Job
    from .network import Network

Function = Callable[["Network", np.ndarray, Any], Any]
Values = dict[str, float | None]
PARTS = ("validation_", "test_")  # before the name of a measure that is taken on those rows
OTHER_NAMES = {"kl": "kl_divergence", "quantisation_error": "quantization_error", "exact": "reproduced"}
COLUMNS = ("epoch", "rate", "rows", "runs", "seed", "solved", "stop", "success", "diverged", "reason", "rule", "data")


@dataclass(frozen=True)
class Measure:
    """A number that `function(net, X, y)` finds. Without a function, it stands for the registered one of its name."""

    name: str
    function: Function | None = None
    title: str = ""  # for the axis of a picture
    better: Literal["low", "high"] | None = None
    share: bool = False  # it lies between 0 and 1
    needs: Need | None = None
    of_run: bool = False  # it describes the run or the network, and is the same on any rows
    by_class: bool = False  # the function gives a number for each class

    known: ClassVar[dict[str, "Measure"]] = {}

    def spec(self) -> str:
        """What a model file and a command hold of it."""
        return self.name

    def columns(self, classes: Iterable[Any] | None) -> list[str]:
        """The names of its values."""
        if self.by_class and classes is not None:
            return [f"accuracy[{label}]" for label in classes]
        return [self.name]

    def take(self, net: "Network", X: np.ndarray, y: Any) -> Values:
        assert self.function is not None
        try:
            found = self.function(net, X, y)
        except Exception as error:
            if is_built_in(self.function) or isinstance(error, LearnRulesError):
                raise
            raise PluginError(f"The measure {self.name} failed: {type(error).__name__}: {error}") from error
        values = found if self.by_class else [found]
        if not all(value is None or isinstance(value, numbers.Real | np.bool_) for value in values):
            raise PluginError(f"The measure {self.name} must return one number, not {type(found).__name__}.")
        plain = [value.item() if isinstance(value, np.generic) else value for value in values]
        return dict(zip(self.columns(getattr(net, "classes_", None)), plain))


def canonical(name: str) -> str:
    """Hyphens and underscores are alike, and the case of the letters does not count."""
    name = name.strip().lower().replace("-", "_")
    return OTHER_NAMES.get(name, name)


def without_part(column: str) -> str:
    """The measure behind a column, such as mae behind validation_mae."""
    name = re.sub(r"^(validation|test)_", "", canonical(column))
    return "class_accuracy" if name.startswith("accuracy[") else canonical(name)


def _own_name(name: str) -> str:
    """A user's name for a measure becomes a column of tables, so it must not be taken for another."""
    if not re.fullmatch(r"[^\W\d][\w -]*", str(name)):
        raise SettingError(f"A measure's name is made of letters, digits and underscores, unlike {name!r}.")
    if name in COLUMNS or name.startswith(PARTS) or name.endswith(("_low", "_high", "_mean", "_sd")):
        raise SettingError(f"The tables of results use the name {name} themselves. Give the measure another.")
    return name


def measure(function: Function | None = None, *, better: Literal["low", "high"] | None = None) -> Any:
    """Register a function of (net, X, y) as a measure, under its own name. Use it as a decorator.

    `better` says whether low or high values are good, so that a sweep can rank its settings.
    """
    if better not in (None, "low", "high"):
        raise SettingError(f"better must be low or high, not {better!r}.")

    def register(function: Function) -> Function:
        name = _own_name(canonical(function.__name__))
        Measure.known[name] = Measure(name, function, better=better)
        return function

    return register if function is None else register(function)


def read_measures(value: Any) -> tuple[Measure, ...]:
    """Names, functions, or a dictionary from names to functions. Names are looked up only when a run starts."""
    if isinstance(value, Mapping):
        if not all(map(callable, value.values())):
            raise ValueError(value)
        return tuple(Measure(_own_name(name), function) for name, function in value.items())
    if isinstance(value, Measure):
        return (value,)
    if isinstance(value, str):
        return tuple(Measure(canonical(name)) for name in re.split(r"[,\s]+", value) if name)
    if callable(value):
        if getattr(value, "__name__", "<lambda>") == "<lambda>":
            raise SettingError('A measure needs a name. Give it in a dictionary, as in measures={"worst": function}.')
        return (Measure(_own_name(value.__name__), value),)
    return tuple({found.name: found for part in value for found in read_measures(part)}.values())


def catalogue() -> dict[str, Measure]:
    from . import measures  # noqa: F401  (it registers the built-in ones)

    return Measure.known


def for_job(job: "Job", wanted: Iterable[Measure]) -> list[Measure]:
    """The measures with their functions, each once. One that means nothing in this run is refused."""
    chosen: dict[str, Measure] = {}
    for one in wanted:
        if one.function is None and one.name in chosen:
            continue
        if one.function is None:
            if one.name not in catalogue():
                raise unknown("measure", one.name, suited(job))
            one = catalogue()[one.name]
        if one.needs and not one.needs.met(job):
            others = ", ".join(suited(job))
            raise SettingError(f"The measure {one.name} needs {one.needs.words}. This run has: {others}.")
        chosen[one.name] = one
    return list(chosen.values())


def suited(job: "Job") -> list[str]:
    """The names of the measures that mean something in this run."""
    return [name for name, one in catalogue().items() if not one.needs or one.needs.met(job)]


def take_all(chosen: Iterable[Measure], net: "Network", X: np.ndarray, y: Any) -> Values:
    return {name: value for one in chosen for name, value in one.take(net, X, y).items()}


def title_of(column: str) -> str:
    """A column's name in words, for the axis of a picture."""
    part = next((part for part in PARTS if column.startswith(part)), "")
    name = column.removeprefix(part)
    title = catalogue()[name].title if name in catalogue() else ""
    return part.replace("_", " ") + (title or name)


def is_share(column: str) -> bool:
    name = without_part(column)
    return name == "success" or (name in catalogue() and catalogue()[name].share)

"""Takes a run's further measures at the end of each epoch, and says when one has reached the level of `stop`."""

import math
import re
from collections.abc import Callable
from typing import TYPE_CHECKING, NamedTuple

from learnrules.rules.errors import SettingError
from learnrules.rules.settings import number

from .named_measures import Measure, canonical, for_job, take_all, without_part

if TYPE_CHECKING:
    from .job import Job
    from .network import Network

TALLIED = ("loss", "sse", "mse", "rmse", "errors")  # the epoch loop can watch these levels by itself


class Level(NamedTuple):
    """A `stop` such as mae:0.1. A sign says on which side the level is reached, as in score>0.9."""

    column: str
    sign: str
    typed: str

    @classmethod
    def of(cls, stop: str) -> "Level | None":
        found = re.fullmatch(r"([\w-]+)(?::|(?=[<>]))([<>]?)(.+)", stop.replace(" ", ""))
        return cls(canonical(found[1]), found[2], found[3]) if found else None

    def spec(self) -> str:
        return f"{self.column}:{self.sign}{self.typed}"

    @property
    def tallied(self) -> bool:
        return self.column in TALLIED and not self.sign


class Monitor:
    """`level` is the `stop` that the run cannot watch by itself, if there is one."""

    def __init__(self, network: "Network", job: "Job", level: Level | None) -> None:
        self.network, self.job, self.level = network, job, level
        self.refresh: Callable[[], None] = lambda: None  # updates the network, if a part of it does the learning
        self.watched = job.monitor if getattr(job, "stop", "") == "validation" else None
        wanted = list(getattr(job, "measures", None) or ())
        wanted += [Measure(without_part(name)) for name in (self.watched, level and level.column) if name]
        self.measures = {canonical(one.name): one for one in for_job(job, wanted)}
        for name in filter(None, [self.watched, level and level.column]):
            self._check_watched(name)

    def _check_watched(self, column: str) -> None:
        one = self.measures[without_part(column)]
        if one.by_class:
            raise SettingError(f"{column} has a value for each class. Stop on one number, such as balanced_accuracy.")
        if one.share and self.level and self.level.column == column and (level := number(self.level.typed)) > 1:
            raise SettingError(f"{column} is a share, so it is never above 1. Write {level / 100:g} or {level:g}%.")
        if one.of_run or column.startswith("test_"):
            raise SettingError(f"A run cannot stop on {column}. Give a measure of the training or validation rows.")
        if column.startswith("validation_") and not self.job.held:
            raise SettingError(f"{column} needs rows to watch. Give validation a share above 0.")

    def line(self) -> dict[str, float]:
        """The measures of the present weights, on the training rows and on any validation rows."""
        self.refresh()
        job, chosen = self.job, [one for one in self.measures.values() if not one.of_run]
        X, y = job.raw
        report = self.network.report()
        found = take_all(chosen, *report.measured_rows(X, None if job.task == "autoencode" else y))
        if job.held:
            held = take_all(chosen, self.network.after(X), job.held[0], job.held[1] if job.teacher else None)
            found |= {f"validation_{name}": value for name, value in held.items()}
        return {name: math.nan if value is None else float(value) for name, value in found.items()}

    def _value(self, line: dict[str, float], column: str) -> tuple[float, Measure]:
        one = self.measures[without_part(column)]
        return line["validation_" + one.name if column.startswith("validation_") else one.name], one

    def reached(self, line: dict[str, float]) -> bool:
        """A measure that should be high must reach its level. Any other must fall under it, or to 0."""
        if self.level is None:
            return False
        value, one = self._value(line, self.level.column)
        level = number(self.level.typed)
        if one.name == "errors" and self.level.typed.endswith("%"):
            level *= len(self.job.held[0]) if self.level.column.startswith("validation_") else self.job.rows
        if self.level.sign == ">" or (not self.level.sign and one.better == "high"):
            return value >= level
        return value < level or value == level == 0

    def badness(self, line: dict[str, float]) -> float | None:
        """What stop=validation lowers, if that is not the loss."""
        if not self.watched:
            return None
        value, one = self._value(line, "validation_" + without_part(self.watched))
        return -value if one.better == "high" else value


def monitor_for(network: "Network", job: "Job", tallies: bool) -> Monitor | None:
    """None if the run has nothing further to measure. With `tallies`, its loop watches the usual levels."""
    level = None if job.piece else Level.of(getattr(job, "stop", None) or "")
    if level and level.tallied and tallies:
        if any(one.function and one.name == level.column for one in getattr(job, "measures", None) or ()):
            raise SettingError(f"stop would watch the built-in {level.column}, and not yours. Give yours another name.")
        level = None
    if level or getattr(job, "measures", None) or (getattr(job, "monitor", None) and not job.piece):
        return Monitor(network, job, level)
    return None

"""Repeats a run over seeds and settings."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.networks.core.lanes import LANES, suits_lanes
from learnrules.networks.core.named_measures import canonical, catalogue, read_measures, without_part
from learnrules.networks.core.settings import SETTINGS
from learnrules.rules.errors import SettingError, unknown
from learnrules.rules.settings import Setting

from .planning import plan
from .statistics import summarise, values_in
from .tasks import Row, Task
from .workers import run_all

MOST_RUNS = 1_000_000
RUNS = Setting(kind=int, low=1, high=MOST_RUNS)
IN_LANES = ("accuracy", "loss", "epochs", "updates")  # the measures of seeds that run at once
KINDS = ("curves", "heat-map", "histogram")


@dataclass
class Sweep:
    """`rows` has one entry for each run, and `summary` one for each combination of the `varied` settings."""

    rows: list[Row]
    varied: list[str]
    asked: list[str] = field(default_factory=list, kw_only=True)  # the columns of the measures that were named
    better: str | None = field(default=None, kw_only=True)  # low or high values of the first of those, if known
    title: str = field(default="", kw_only=True)

    @classmethod
    def of(cls, tasks: Sequence[Task], rows: list[Row], measures: Any = None) -> "Sweep":
        run, asked = tasks[0].setup, asked_columns(tasks, measures)
        first = [one.better for one in run.measures if asked and asked[0] in (one.name, f"validation_{one.name}")]
        title = " on ".join(filter(None, [run.job.title, run.whole.title]))
        return cls(rows, list(tasks[0].labels), asked=asked, better=next(iter(first), None), title=title)

    @cached_property
    def groups(self) -> list[list[Row]]:
        """The rows of each combination."""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(repr([row[name] for name in self.varied]), []).append(row)
        return list(groups.values())

    @cached_property
    def summary(self) -> list[Row]:
        """Success rates and medians, with 95% confidence intervals as NAME_low and NAME_high."""
        return [{name: rows[0][name] for name in self.varied} | summarise(rows) for rows in self.groups]

    @property
    def ranked_by(self) -> str | None:
        """The first named measure on the validation rows, if there were any and it is known which way is better."""
        column = "validation_" + self.asked[0].removeprefix("validation_") if self.asked else ""
        return column if self.better and column in self.rows[0] else None

    @property
    def best(self) -> Row | None:
        """The combination that did best on validation rows, if there were any. Test rows have no say."""
        if column := self.ranked_by:
            sign = -1 if self.better == "high" else 1
            known = [row for row in self.summary if row[column] is not None]
            return min(known, default=None, key=lambda row: (row["diverged"] > 0, sign * row[column]))
        judged = [row for row in self.summary if row.get("validation_loss") is not None]
        return min(
            judged,
            default=None,
            key=lambda row: (
                row["diverged"] > 0,
                -(row.get("validation_accuracy") or row.get("validation_r2") or 0),
                row["validation_loss"],
            ),
        )

    @property
    def measure(self) -> str:
        """What a picture shows unless it is told otherwise."""
        if self.asked:
            return self.ranked_by or self.asked[0]
        known = {name for row in self.summary for name, value in row.items() if value is not None}
        if "one_step_error" in known:
            return "accuracy"
        solves = any(row["success"] for row in self.summary)
        on_training_rows = ["success", "accuracy", "loss"] if solves else ["accuracy", "loss", "success"]
        if "test_flip" in self.varied:
            return "test_accuracy" if "test_accuracy" in known else "test_loss"
        if not self.varied:
            on_training_rows.remove("success")  # which is one number for all the runs
        order = ["validation_accuracy", "validation_loss", *on_training_rows, "updates"]
        return next(name for name in order if name in known)

    def frame(self) -> Any:
        """The rows as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self.rows)

    def plot(self, measure: str | None = None, kind: str | None = None) -> Any:
        """A picture of a measure. `kind` is curves, heat-map or histogram; left out, it follows from the settings."""
        from learnrules import plots

        if without_part(measure or self.measure) == "class_accuracy" and "[" not in (measure or ""):
            return self._by_class(kind)
        measure = _column(measure or self.measure, [name[:-4] for name in self.summary[0] if name.endswith("_low")])
        if picture_kind(self.varied, measure, kind) != "histogram":
            return plots.sweep(self.summary, self.varied, measure, kind, title=self.title)
        labels = [{name: rows[0][name] for name in self.varied} for rows in self.groups]
        return plots.spread(labels, [values_in(rows, measure) for rows in self.groups], measure, title=self.title)

    def _by_class(self, kind: str | None) -> Any:
        """The class is drawn as one more setting. The rows are the validation rows, or else the test rows, if any."""
        for part in ("validation_", "test_", ""):
            if names := [name for name in self.rows[0] if name.startswith(f"{part}accuracy[")]:
                break
        else:
            raise SettingError("The sweep did not take class_accuracy. Name it as a measure.")
        rows = [
            row | {"class": name.partition("[")[2][:-1], f"{part}accuracy": row[name]}
            for name in names
            for row in self.rows
        ]
        kind = picture_kind(self.varied, None, kind)
        return Sweep(rows, [*self.varied, "class"], title=self.title).plot(f"{part}accuracy", kind)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.rows):,} runs over {', '.join(self.varied) or 'seeds'}>"


def columns(tasks: Iterable[Task]) -> list[str]:
    """The columns of the table, which must be known before the first run ends."""
    names: list[str] = []
    for task in tasks:
        run, job = task.setup, task.setup.job
        validated = job.validation or run.validation
        parts = ["", *(["validation_"] if validated else []), *(["test_"] if run.has_test else [])]
        names += [*task.labels, "seed", "stop", "epochs", "updates", "solved"]
        names += [part + name for part in parts for name in task.measure_names()]
        names += [one.name for one in run.measures if one.of_run]
    return [*dict.fromkeys(names), "reason"]


def _column(name: str, names: Sequence[str]) -> str:
    for spelling in (name, canonical(name)):
        if spelling in names:
            return spelling
    raise unknown("measure", name, names)


def asked_columns(tasks: Sequence[Task], measures: Any) -> list[str]:
    """The columns of the named measures, in their order. One for each class has a column for each."""
    names = columns(tasks)
    names = ["success", *(name for name in names[names.index("stop") + 1 : -1] if name != "solved")]
    asked = []
    for one in read_measures(measures or ()):
        if one.name.endswith("class_accuracy") and not one.function:
            asked += [name for name in names if name.startswith(one.name.replace("class_accuracy", "accuracy["))]
        else:
            asked.append(next((name for name in names if name.lower() == one.name), None) or _column(one.name, names))
    return asked


def picture_kind(varied: Sequence[str], measure: str | None, kind: str | None) -> str:
    """Which picture a sweep draws. One that it could not draw is refused."""
    kind = kind or ("histogram" if not varied else "curves" if len(varied) == 1 else "heat-map")
    if kind not in KINDS:
        raise unknown("picture of a sweep", kind, KINDS)
    if len(varied) < {"curves": 1, "heat-map": 2}.get(kind, 0):
        raise SettingError("Curves need a setting that is varied, and a heat map needs two. Name each with --vary.")
    if kind == "histogram" and measure == "success":
        raise SettingError("success is one number for all the runs, so it has no histogram. Name another measure.")
    return kind


def execute(
    tasks: list[Task],
    runs: int,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> list[Row]:
    """The rows of so many seeds of each task, in order. They go to the file `out` as they finish."""
    runs, workers = (RUNS.read("runs", runs), workers and Setting(kind=int, low=1, high=1024).read("workers", workers))
    if workers and scheduler:
        raise SettingError("workers counts this machine's cores, and a cluster has its own. Leave out one.")
    if (total := runs * len(tasks)) > MOST_RUNS:
        raise SettingError(f"A sweep is limited to {MOST_RUNS:,} runs, and this one has {total:,}. Use fewer.")
    names, pieces = columns(tasks), []
    in_lanes = [catalogue()[name] for name in IN_LANES]
    for task in tasks:
        run, first = task.setup, task.setup.seed
        SETTINGS["random_state"].read("the last seed", first + runs - 1)
        if len(tasks) > 1 and run.data.X.size < 10**6:
            run.with_settings().start()  # settings that do not fit the data are refused before any run
        plain = not run.has_test and not run.validation and all(one in in_lanes for one in run.measures)
        together = runs >= 4 and plain and suits_lanes(run.with_settings().net, run.data.X, run.y)
        lanes = min(runs, LANES) if together else 1
        size, seeds = lanes * (4 if together and runs >= 16 * LANES else 1), range(first, first + runs)
        pieces += [replace(task, seeds=seeds[start : start + size], lanes=lanes) for start in range(0, runs, size)]
    counts = Counter(map(_kind_of_loop, pieces))
    pieces = [replace(piece, like_tasks=counts[_kind_of_loop(piece)]) for piece in pieces]
    return run_all(pieces, names, workers, scheduler, out, progress)


def _kind_of_loop(task: Task) -> tuple:
    """Runs that differ only in numbers, such as a rate or the units of a layer, share a compiled loop."""
    kinds = [
        len(value) if isinstance(value, list | tuple) else value
        for value in task.labels.values()
        if not isinstance(value, float | int)
    ]
    return task.lanes, repr(kinds)


def sweep(
    rule: Any,
    data: Any,
    vary: Mapping[str, Sequence | np.ndarray | str] | None = None,
    runs: int = 20,
    *,
    test: Any = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Sweep:
    """Train `runs` seeds of a rule for every combination of the values in `vary`.

    `data` is a built-in spec, a path, a Dataset or (X, y). A name in `vary` is a setting of the built-in data if
    it has one, else of the rule; "rule.noise" and "data.noise" say which. Seeds count up from `random_state`.
    `measures` names further measures, or maps names to functions of (net, X, y).
    """
    tasks = plan(rule, data, vary or {}, settings, test)
    asked_columns(tasks, settings.get("measures"))
    return Sweep.of(tasks, execute(tasks, runs, workers, scheduler, out, progress), settings.get("measures"))

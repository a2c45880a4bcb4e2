"""Repeats a run over seeds and settings."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.data import BUILTIN, OPTIONS, Dataset
from learnrules.export import typed_setting
from learnrules.networks import Network
from learnrules.networks.core.lanes import LANES, suits_lanes
from learnrules.networks.core.settings import SETTINGS
from learnrules.rules.errors import SettingError, unknown
from learnrules.rules.settings import Setting, number, plain, split_spec

from .setup import Setup, built_in, choose_network, pattern_store, read_source, setup, stores_patterns
from .statistics import summarise
from .tasks import Row, Task
from .workers import run_all

MOST_RUNS = 1_000_000
RUNS = Setting(kind=int, low=1, high=MOST_RUNS)
PROBE_NOISE = Setting(0.0, "the share of a probe's bits that are flipped", float, low=0, high=1)


def _outside_brackets(text: str) -> list[str]:
    """The parts between those commas that no bracket encloses."""
    parts: list[str] = []
    for piece in text.split(","):
        if parts and parts[-1].count("(") > parts[-1].count(")"):
            parts[-1] += "," + piece
        else:
            parts.append(piece)
    return parts


def values_of(text: str) -> list[Any]:
    """Typed values: a list `1,2,4`, a range `1:5` or `0:1:0.25`, or `0.001:1:x10` to multiply. Ends count."""
    if not (match := re.fullmatch(r"([-−\d.e]+)(?::|\.\.)([-−\d.e]+)(?::([x*]?)([\d.e-]+))?", text.strip())):
        return [value.strip() for value in _outside_brackets(text) if value.strip()]
    try:
        first, last, step = number(match[1]), number(match[2]), number(match[4] or 1)
        count = math.floor((math.log(last / first, step) if match[3] else (last - first) / step) + 1e-9) + 1
    except (ValueError, ArithmeticError):
        count = 0
    if not 0 < count <= 10_000:
        raise SettingError(
            f"The range {text} must rise, in at most 10,000 steps. Write FIRST:LAST:STEP, or :x10 to multiply."
        )
    return [f"{first * step**i if match[3] else first + step * i:.12g}" for i in range(count)]


@dataclass
class Sweep:
    """`rows` has one entry for each run, and `summary` one for each combination of the `varied` settings."""

    rows: list[Row]
    varied: list[str]

    @cached_property
    def summary(self) -> list[Row]:
        """Success rates and medians, with 95% confidence intervals as NAME_low and NAME_high."""
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(repr([row[name] for name in self.varied]), []).append(row)
        return [{name: rows[0][name] for name in self.varied} | summarise(rows) for rows in groups.values()]

    @property
    def best(self) -> Row | None:
        """The combination that did best on validation rows, if there were any. Test rows have no say."""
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
        known = {name for row in self.summary for name, value in row.items() if value is not None}
        if "one_step_error" in known:
            return "accuracy"
        solves = any(row["success"] for row in self.summary)
        on_training_rows = ["success", "accuracy", "loss"] if solves else ["accuracy", "loss", "success"]
        order = ["validation_accuracy", "validation_loss", *on_training_rows, "updates"]
        return next(name for name in order if name in known)

    def frame(self) -> Any:
        """The rows as a pandas data frame."""
        import pandas

        return pandas.DataFrame(self.rows)

    def plot(self, measure: str | None = None) -> Any:
        """A curve, or for two settings a heat map."""
        from learnrules import plots

        if (measure := measure or self.measure) + "_low" not in self.summary[0]:
            raise unknown("measure", measure, [name[:-4] for name in self.summary[0] if name.endswith("_low")])
        return plots.sweep(self.summary, self.varied, measure)

    def __repr__(self) -> str:
        return f"<Sweep of {len(self.rows):,} runs over {', '.join(self.varied) or 'seeds'}>"


def cached_reader() -> Callable[..., Dataset]:
    """Reads each source once for all the runs. Only a built-in set depends on the rule's coding."""
    known: dict[str, Dataset] = {}

    def reader(source: Any, coding: str, **how: Any) -> Dataset:
        key = repr((source, built_in(source) and coding, how))
        if key not in known:
            known[key] = read_source(source, coding=coding, **how)
        return known[key]

    return reader


def require_acting(runs: Sequence[Setup]) -> None:
    """Each run takes the settings that act on it. A setting that acts on none of them is refused."""
    for name, message in {name: message for run in runs for name, message in run.dropped.items()}.items():
        if not any(name in run.net.given() and name not in run.job.unused for run in runs):
            raise SettingError(f"{message} Leave it out.")


def _ranked(run: Setup) -> Setup:
    """Settings are ranked on validation rows, never on the test rows."""
    return run.assuming(validation=0.2) if run.held is not None and run.taught else run


def _axes(vary: Mapping[str, Any], net: Network, of_data: dict[str, Setting]) -> dict[str, tuple[str, str, list]]:
    """For each varied name: whether it is the rule's or the data's, its own name, and its checked values."""
    recalls = stores_patterns(net) and net.report().needs_data()
    of_rule = net.declared() | ({"noise": PROBE_NOISE} if recalls else {})
    del of_rule["random_state"]
    owners = {"rule": of_rule, "data": of_data}
    axes = {}
    for key, values in vary.items():
        owner, _, name = (key := key.replace("-", "_")).rpartition(".")
        owner = owner or ("data" if name in of_data and not (name == "coding" and name in of_rule) else "rule")
        if name not in owners.get(owner, ()):
            raise unknown("setting to vary", key, [*net.job().offered().keys() - {"random_state"}, *of_data])
        listed = values_of(values) if isinstance(values, str) else values if np.iterable(values) else [values]
        if name == "rate":  # which may be 1/N
            axes[key] = owner, name, [net.with_settings(rate=value).given().get(name) for value in listed]
        else:
            axes[key] = owner, name, [owners[owner][name].read(key, value) for value in listed]
    if not 0 < math.prod(len(values) for _, _, values in axes.values()) <= 10_000:
        raise SettingError(
            "A sweep takes from 1 to 10,000 combinations of settings. Give each at least one value, or fewer."
        )
    return axes


def plan(rule: Any, source: Any, vary: Mapping[str, Any], settings: Row, test: Any = None) -> list[Task]:
    """A task, as yet without seeds, for each combination of values. Every value is checked here."""
    options = {name: settings[name] for name in OPTIONS if settings.get(name) is not None}
    settings = {name: value for name, value in settings.items() if name not in OPTIONS and value is not None}
    chosen, spec = Network.parse(rule)
    if "noise" in vary and not built_in(source) and (store := pattern_store(chosen)):
        settings.setdefault("network", spec.get("network", store))
    net, name = choose_network(rule, source, {"network": settings.get("network")}), built_in(source)
    axes = _axes(vary, net, (BUILTIN[name].settings if name else {}) | {"taps": OPTIONS["taps"]})
    for owner, varied, _ in axes.values():
        if varied in (settings if owner == "rule" else options):
            raise SettingError(f"{varied} is both given and varied. Leave out one or the other.")
    tasks, reader = [], cached_reader()
    for values in itertools.product(*(values for _, _, values in axes.values())):
        picked: dict[str, Row] = {"rule": dict(settings), "data": {}}
        for (owner, varied, _), value in zip(axes.values(), values):
            picked[owner][varied] = value
        given, theirs = picked["rule"], picked["data"]
        reading = options | ({"taps": theirs.pop("taps")} if "taps" in theirs else {})
        noise = PROBE_NOISE.read("noise", given.pop("noise", 0)) if stores_patterns(net) else 0.0
        data = source
        if theirs:
            data = f"{name}:" + ",".join(f"{key}={value}" for key, value in (split_spec(source)[1] | theirs).items())
        how: Row = {"assume": _ranked, "optional": net.declared()} if axes else {}
        run = setup(rule, data, given, reading, test=test, reader=reader, **how)
        labels = {key: _label(key, value) for key, value in zip(axes, values)}
        tasks.append(Task(run, (), labels, noise, data if name else None))
    require_acting([task.setup for task in tasks])
    return tasks


def _label(name: str, value: Any) -> Any:
    value = plain(value)
    if isinstance(value, list):
        return value[0] if len(value) == 1 else typed_setting(name.split(".")[-1], value)
    return value


def columns(tasks: Iterable[Task]) -> list[str]:
    """The columns of the table, which must be known before the first run ends."""
    names: list[str] = []
    for task in tasks:
        run, job = task.setup, task.setup.job
        parts = ["", *(["validation_"] if job.validation else []), *(["test_"] if run.held is not None else [])]
        measures = run.net.report().measure_names(job)
        names += [*task.labels, "seed", "stop", "epochs", "updates", "solved"]
        names += [part + name for part in parts for name in measures]
    return [*dict.fromkeys(names), "reason"]


def check_plot(tasks: Sequence[Task], measure: str | None) -> None:
    """Before any run: the sweep has something to draw."""
    if not tasks[0].labels:
        raise SettingError("A sweep's picture shows a measure against a setting. Name one with --vary.")
    names = columns(tasks)
    measures = ["success", *(name for name in names[names.index("stop") + 1 : -1] if name != "solved")]
    if measure is not None and measure not in measures:
        raise unknown("measure", measure, measures)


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
    for task in tasks:
        run, first = task.setup, task.setup.seed
        SETTINGS["random_state"].read("the last seed", first + runs - 1)
        if len(tasks) > 1 and run.data.X.size < 10**6:
            run.with_settings().start()  # settings that do not fit the data are refused before any run
        together = runs >= 4 and run.held is None and suits_lanes(run.with_settings().net, run.data.X, run.y)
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
    """
    tasks = plan(rule, data, vary or {}, settings, test)
    return Sweep(execute(tasks, runs, workers, scheduler, out, progress), list(tasks[0].labels))

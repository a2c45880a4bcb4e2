"""Repeats a run over seeds and settings."""

import itertools
import math
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.data import BUILTIN, OPTIONS
from learnrules.export import typed_setting
from learnrules.networks import Hopfield, Network
from learnrules.networks.base import plain
from learnrules.networks.inputs import infer_task
from learnrules.networks.lanes import LANES, suits_lanes
from learnrules.networks.settings import SETTINGS
from learnrules.rules.errors import SettingError, unknown
from learnrules.rules.settings import Setting, number, split_spec

from .setup import as_share, built_in, choose_network, own_coding, pair, read_for
from .statistics import summarise
from .tasks import Row, Task
from .workers import run_all

MOST_RUNS = 1_000_000
RUNS = Setting(kind=int, low=1, high=MOST_RUNS)
PROBE_NOISE = Setting(0.0, "the share of a probe's bits that are flipped", float, low=0, high=1)
MEASURES = ("accuracy", "loss", "r2", "rmse")


def values_of(text: str) -> list[Any]:
    """Typed values: a list `1,2,4`, a range `1:5` or `0:1:0.25`, or `0.001:1:x10` to multiply. Ends count."""
    if not (match := re.fullmatch(r"([-−\d.e]+)(?::|\.\.)([-−\d.e]+)(?::([x*]?)([\d.e-]+))?", text.strip())):
        return [value.strip() for value in re.split(r",(?![^(]*\))", text) if value.strip()]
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
        order = ["validation_accuracy", "validation_loss", *["success"] * solves, "accuracy", "loss", "success"]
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


def plan(
    rule: Any,
    source: Any,
    vary: Mapping[str, Any],
    settings: Row,
    test: Any = None,
    comparing: bool = False,
    read: Any = None,
) -> list[Task]:
    """A task, as yet without seeds, for each combination of values. Every value is checked here."""
    options = {name: settings[name] for name in OPTIONS if settings.get(name) is not None}
    settings = {name: value for name, value in settings.items() if name not in OPTIONS}
    if twice := {name for name in vary if settings.get(name) is not None}:
        raise SettingError(f"{min(twice)} is both given and varied. Leave out one or the other.")
    if "noise" in vary and "hopfield" in Network.parse(rule)[0].networks and not built_in(source):
        settings["network"] = settings.get("network") or Network.parse(rule)[1].get("network", "hopfield")
    net = choose_network(rule, source, {"network": settings.get("network")})
    name, probes = built_in(source), isinstance(net, Hopfield)
    of_rule = net.settings | net.resolved()[0].settings() | ({"noise": PROBE_NOISE} if probes else {})
    of_data = (BUILTIN[name].settings if name else {}) | {"taps": OPTIONS["taps"]}
    declared = {**of_rule, **of_data, **{key: of_rule[key] for key in ("coding",) if key in of_rule}}
    declared |= {f"rule.{key}": value for key, value in of_rule.items()} | {
        f"data.{key}": value for key, value in of_data.items()
    }
    axes = {}
    for key, values in vary.items():
        if (key := key.replace("-", "_")) not in declared or key.endswith("random_state"):
            raise unknown("setting to vary", key, [key for key in declared if "." not in key and key != "random_state"])
        axes[key] = [
            declared[key].read(key, value)
            for value in (values_of(values) if isinstance(values, str) else values if np.iterable(values) else [values])
        ]
    if not 0 < math.prod(map(len, axes.values())) <= 10_000:
        raise SettingError(
            "A sweep takes from 1 to 10,000 combinations of settings. Give each at least one value, or fewer."
        )
    tasks, read = [], {} if read is None else read
    for values in itertools.product(*axes.values()):
        chosen = dict(zip(axes, values))
        ours = {
            key.removeprefix("rule."): value
            for key, value in chosen.items()
            if declared[key] is of_rule.get(key.removeprefix("rule."))
        }
        theirs = {
            key.removeprefix("data."): value
            for key, value in chosen.items()
            if declared[key] is of_data.get(key.removeprefix("data."))
        }
        given, reading = settings | ours, options | ({"taps": theirs.pop("taps")} if "taps" in theirs else {})
        noise = PROBE_NOISE.read("noise", given.pop("noise", None) or 0) if probes else 0.0
        spec = (
            f"{name}:" + ",".join(f"{key}={value}" for key, value in (split_spec(source)[1] | theirs).items())
            if theirs
            else source
        )
        net = choose_network(rule, spec, given)
        asked = (spec if isinstance(spec, str) else id(spec), name and own_coding(net), repr(reading))
        data = read[asked] = read.get(asked) or read_for(net, spec, reading, comparing)
        setup, share = pair(net, data, comparing), as_share(test)
        if (test is not None or setup.test) and axes and setup.taught and "validation" not in net.resolved()[1]:
            setup = setup.with_settings(validation=0.2)  # settings are ranked on these rows
        setup = setup if share is not None else setup.holding_out(test, reading)
        labels = {key: _label(key, value) for key, value in chosen.items()}
        tasks.append(Task(setup, (), labels, share, noise, spec if name and not (probes and reading) else None))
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
        net, data = task.setup.net, task.setup.data
        given = net.resolved()[1]
        parts = [
            "",
            *["validation_"] * bool(given.get("validation") or given.get("stop") == "validation"),
            *["test_"] * bool(task.test or task.setup.test),
        ]
        labelled = net.recurrent or (
            given.get("task") or (data.y is not None and task.setup.taught and infer_task(data.y))
        ) in ("classify", False)
        names += [
            *task.labels,
            "seed",
            "stop",
            "epochs",
            "updates",
            "solved",
            *(part + name for part in parts for name in MEASURES[: 2 if labelled else 4]),
        ]
        names += ["one_step_error"] * isinstance(net, Hopfield)
    return [*dict.fromkeys(names), "reason"]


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
    if (total := runs * len(tasks)) > MOST_RUNS:
        raise SettingError(f"A sweep is limited to {MOST_RUNS:,} runs, and this one has {total:,}. Use fewer.")
    names, pieces = columns(tasks), []
    for task in tasks:
        first, setup = task.setup.net.resolved()[1].get("random_state", 0), task.setup
        SETTINGS["random_state"].read("the last seed", first + runs - 1)
        if len(tasks) > 1 and setup.data.X.size < 10**6:
            task.seeded(first).start()  # settings that do not fit the data are refused before any run
        lanes = (
            runs >= LANES
            and task.test is None
            and setup.test is None
            and suits_lanes(setup.with_settings().net, setup.data.X, setup.y)
        )
        size, seeds = (4 if runs >= 16 * LANES else 1) * LANES if lanes else 1, range(first, first + runs)
        pieces += [replace(task, seeds=seeds[start : start + size]) for start in range(0, runs, size)]
    return run_all(pieces, names, workers, scheduler, out, progress)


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

"""Rules side by side: a sweep over rules and data sets, with the reason for each outcome."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from learnrules.data import OPTIONS
from learnrules.networks import Network, network
from learnrules.rules import Rule
from learnrules.rules.errors import DataError, DivergedError, LearnRulesError, SettingError, unknown

from .diagnosis import diagnose
from .evaluation import measures_of
from .judging import is_share
from .planning import require_acting
from .setup import Setup, cached_reader, setup, stores_patterns
from .sweeping import Sweep, asked_columns, execute
from .tasks import Task

BASIC = ("perceptron", "delta", "backprop", "knn", "hebb", "covariance", "competitive", "boltzmann")


@dataclass(repr=False)
class Comparison(Sweep):
    """Its summary has a `reason` for each data set and rule, from one typical run. `examples` holds those runs."""

    examples: dict[tuple[str, str], Setup]
    skipped: dict[tuple[str, str], str]  # rules that were not asked for by name, and do not fit the data

    def plot(self, measure: str | None = None, kind: str | None = None) -> Any:
        """The grid of decision boundaries or, with a `kind`, a picture of a measure as for a sweep."""
        from learnrules import plots

        if kind:
            return super().plot(measure, kind)
        cells = {}
        for row in self.summary:
            run, key = self.examples[row["data"], row["rule"]], (row["data"], row["rule"])
            caption = (
                f"{row['solved']} of {row['runs']} solved"
                if row["solved"] is not None
                else f"R² {row.get('r2') or 0:.2f}"
            )
            cells[key] = (
                (None, run.data, "diverged") if run.net.result_.stop == "diverged" else (run.net, run.data, caption)
            )
        return plots.grid(cells)


def _read_by_any(nets: list[Network], name: str, value: Any) -> None:
    for net in nets:
        try:
            net.with_settings(**{name: value})
            return
        except SettingError:
            if net is nets[-1]:
                raise


def compare(
    data: Any = ("and", "xor"),
    rules: Sequence[Any] | str | None = None,
    runs: int = 20,
    *,
    test: Any = None,
    test_flip: Any = None,
    workers: int | None = None,
    scheduler: str | None = None,
    out: str | Path | None = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Comparison:
    """Train each rule from many seeds on each data set. `rules` is a list, "all", or None for the eight basic ones.

    A setting goes to every rule on which it acts. A file's columns are standardised unless `scale` says otherwise.
    """
    sources = list(data) if isinstance(data, list) or (isinstance(data, tuple) and isinstance(data[0], str)) else [data]
    named = rules not in (None, "all")
    chosen = [*BASIC, *Rule.catalogue()] if rules == "all" else [rules] if isinstance(rules, str) else rules or BASIC
    nets, skipped = {}, {}
    for rule in chosen:
        try:
            nets[rule if isinstance(rule, str) else rule.spec()] = rule, network(rule)
        except LearnRulesError as error:  # a broken plug-in
            if named:
                raise
            logging.getLogger("learnrules").warning("%s", error)
    known = {name for _, net in nets.values() for name in net.declared()} | set(OPTIONS) | {"seed"}
    for name in settings.keys() - known:
        raise unknown("setting of these rules", name, sorted(known))
    options = {name: value for name, value in settings.items() if name in OPTIONS and value is not None}
    for name, value in settings.items():
        if name not in OPTIONS and (
            name != "validation" or is_share(value)
        ):  # a bad value is the user's mistake, and no reason to pass over a rule
            _read_by_any([net for _, net in nets.values() if name in {*net.declared(), "seed"}], name, value)
    tasks: dict[tuple[str, str], Task] = {}
    reader = cached_reader()
    for source in sources:
        name = str(source) if isinstance(source, str | Path) else getattr(source, "name", "data")
        while any(name == taken for taken, _ in tasks):
            name += "′"
        for title, (rule, net) in nets.items():
            own = {key: settings[key] for key in settings.keys() & {*net.declared(), "seed"} - net.given().keys()}
            own = {key: value for key, value in own.items() if key not in OPTIONS}
            try:
                if stores_patterns(net):
                    raise SettingError(
                        f"{title} stores patterns, and has no outputs to compare. See `learnrules recall`."
                    )
                how: dict[str, Any] = {
                    "test": test,
                    "measuring": "end",
                    "comparing": True,
                    "optional": own,
                    "reader": reader,
                }
                run = setup(rule, source, own, options, test_flip=test_flip, **how)
                if run.y is None:
                    raise DataError(f"{name} has no target to compare the rules on. Name it with --target.")
                run.with_settings().start()
                tasks[name, title] = Task(run, (), {"data": name, "rule": title})
            except LearnRulesError as error:
                if named or (title == list(nets)[-1] and not any(name == taken for taken, _ in tasks)):
                    raise
                skipped[name, title] = str(error)
    require_acting([task.setup for task in tasks.values()])
    asked = asked_columns(list(tasks.values()), settings.get("measures"))
    rows = execute(list(tasks.values()), runs, workers, scheduler, out, progress)
    result = Comparison(rows, ["data", "rule"], {}, skipped, asked=asked)
    for index, (summary, (key, task)) in enumerate(zip(result.summary, tasks.items())):
        rows = result.rows[index * summary["runs"] : (index + 1) * summary["runs"]]
        typical = next((row for row in rows if row["solved"] == ((summary["success"] or 0) >= 0.5)), rows[0])
        result.examples[key] = run = task.setup.with_seed(typical["seed"])
        try:
            found = diagnose(run.fit(), run.data, test=run.test, measures=measures_of(run), experiments=False)
            summary |= {"reason": found.brief, "diagnosis": str(found)}
        except DivergedError as error:
            summary |= {"reason": "diverged", "diagnosis": str(error)}
    return result

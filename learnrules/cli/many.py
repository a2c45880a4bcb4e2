"""The commands that make many runs: compare and sweep."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
import numpy as np

from learnrules import experiments, export
from learnrules.experiments.comparing import Comparison
from learnrules.experiments.planning import plan
from learnrules.experiments.setup import stores_patterns
from learnrules.experiments.statistics import values_in
from learnrules.experiments.sweeping import Sweep, asked_columns, execute, picture_kind
from learnrules.experiments.tasks import Task
from learnrules.networks import Network
from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.networks.core.named_measures import is_share, without_part
from learnrules.rules.errors import SettingError
from learnrules.working.commands import command, flags

from .flags import RECALL_NETWORK, as_json, held_out, network_option, probed, trains, varied, vary_option
from .output import Progress, check_outputs, check_picture, note, picture, show


def repeats(function: Callable) -> Callable:
    function = held_out(function)
    for decorate in [
        as_json,
        click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster."),
        click.option("--workers", type=int, help="How many cores to use. Left out, all."),
        click.option("-o", "--out", metavar="FILE", help="Write a CSV row for each run, as it finishes."),
        click.option("--plot", metavar="FILE", help="Draw the result, as PNG, SVG or PDF."),
        click.option("--runs", type=int, default=20, show_default=True, help="How many seeds."),
    ]:
        function = decorate(function)
    return function


def _shown(name: str, value: Any) -> str:
    if value is None:
        return ""
    share = ("accuracy" in name and is_share(name)) or name == "success"
    return (
        f"{value:.1%}".replace(".0%", "%")
        if share
        else f"{value:,.0f}"
        if name in ("epochs", "updates")
        else Figures(5 if "error" in name else 4)(value)
    )


def _on_every_part(result: Sweep) -> list[str]:
    """The columns of the named measures, on the training rows and on any others."""
    columns = [part + name for name in result.asked for part in ("", "validation_", "test_")]
    return [name for name in dict.fromkeys(columns) if name in result.rows[0]]


def _spread(result: Sweep) -> Table:
    """How each named measure varies from run to run."""
    lines = []
    for name in _on_every_part(result):
        for summary, rows in zip(result.summary, result.groups):
            values, figures = values_in(rows, name), Figures(4).significant
            found = [summary[f"{name}_mean"], summary[f"{name}_sd"]]
            found += [values.min(), np.median(values), values.max()] if len(values) else [None] * 3
            cells = ["" if value is None else figures(value) for value in found]
            lines.append([name, *(export.typed_value(summary[key]) for key in result.varied), len(values), *cells])
    return Table(["measure", *result.varied, "runs", "mean", "sd", "least", "median", "most"], lines)


def _compared(result: Comparison) -> Iterator[Block]:
    for name, group in itertools.groupby(result.summary, lambda row: row["data"]):
        rows = list(group)
        task = result.examples[name, rows[0]["rule"]].net.network_settings_["task"]
        measures = [
            key
            for key in ("accuracy", "r2", "validation_accuracy", "validation_r2", "test_accuracy", "test_r2", "epochs")
            if any(row.get(key) is not None for row in rows)
        ]
        measures += [key for key in _on_every_part(result) if key not in measures]
        lines = [
            [
                row["rule"],
                "" if row["solved"] is None else f"{row['solved']}/{row['runs']}",
                *(_shown(key, row.get(key)) for key in measures),
                row["reason"],
            ]
            for row in rows
        ]
        yield Heading(f"{name} (task: {task})")
        yield Table(["rule", "solved", *(key.replace("_", " ") for key in measures), "why"], lines)


@trains
@click.argument("data", nargs=-1)
@click.option(
    "--rule",
    "rules",
    multiple=True,
    metavar="RULE",
    help="A rule to compare; repeat it for more. Left out, the eight basic ones.",
)
@click.option("--all", "every", is_flag=True, help="Compare every rule that fits.")
@repeats
def compare(
    data: tuple[str, ...],
    rules: tuple[str, ...],
    every: bool,
    plot: str | None,
    json: bool,
    settings: dict,
    options: dict,
    **how: Any,
) -> None:
    """A run is solved if it ends with no training error. Accuracy is the mean over the runs, and epochs the median."""
    check_outputs([plot, how["out"]], [*data, how["test"]])
    check_picture(plot)
    if every and rules:
        raise SettingError("--all compares every rule, so leave out --rule.")
    with Progress() as progress:
        result = experiments.compare(
            list(data) or ["and", "xor"],
            "all" if every else rules or None,
            progress=progress.runs,
            **how,
            **settings,
            **options,
        )
    for name, run in {name: run for (name, _), run in result.examples.items()}.items():
        if data:
            scaled = (
                "" if "scale" in settings or run.whole.builtin or run.whole.shape else "; its columns are standardised"
            )
            note(f"Read {run.data.summary()}{scaled}")
        for (_, rule), why in [item for item in result.skipped.items() if item[0][0] == name]:
            note(f"Left out {rule} on {name}: {why}")
    if json:
        click.echo(export.as_json({"results": result.summary}))
    else:
        show(_compared(result))
    if plot:
        picture(result.plot(), plot, quiet=json)


def _swept(result: Sweep, may_validate: bool) -> Iterator[Block]:
    wanted = (
        "success",
        "accuracy",
        "one_step_error",
        "r2",
        "epochs",
        "validation_accuracy",
        "validation_r2",
        "test_accuracy",
        "test_r2",
    )
    measures = [key for key in wanted if any(row.get(key) is not None for row in result.summary)]
    if len(measures) < 4:
        measures.append("loss")
    usual = {*wanted, "loss", "rmse", "updates"}
    tabulated = [key.removesuffix("_low") for key in result.summary[0] if key.endswith("_low")]
    usual |= {without_part(key) for key in result.asked} | {
        *result.asked
    }  # the named measures have a table of their own
    measures += [key for key in tabulated if key not in usual and not key.startswith(("validation_", "test_"))]
    diverged = ["diverged"] if any(row["diverged"] for row in result.summary) else []

    def cell(row: dict, key: str) -> str:
        middle, low, high = (_shown(key, row.get(key + end)) for end in ("", "_low", "_high"))
        return middle if low == high else f"{middle} ({low} to {high})"

    lines = [
        [
            *(export.typed_value(row[key]) for key in [*result.varied, "runs", *diverged]),
            *(cell(row, key) for key in measures),
        ]
        for row in result.summary
    ]
    yield Table([*result.varied, "runs", *diverged, *(key.replace("_", " ") for key in measures)], lines)
    yield "In brackets, 95% confidence intervals. Accuracies and error rates are means, and the rest are medians."
    if min(row["runs"] - row["diverged"] for row in result.summary) < 6:
        yield "A median of fewer than 6 runs has no such interval, and shows their range instead."
    if _on_every_part(result):
        yield _spread(result)
    if (best := result.best) and result.varied:
        by = f", by {result.ranked_by.removeprefix('validation_')}" if result.ranked_by else ""
        yield f"Best on the validation rows{by}: " + ", ".join(
            f"{key}={export.typed_value(best[key])}" for key in result.varied
        )
    elif result.varied and may_validate and any(row["loss"] is not None for row in result.summary):
        yield "These are the training rows. To rank the settings, hold some out with --validation 0.2."


def _replay(task: Task, net: Network, data: str, files: dict[str, str | None], settings: dict[str, Any]) -> str:
    """The command that makes one run of a task again."""
    run, probing = task.setup, task.probing
    words = [task.source or data, *flags(task.options | files)]
    if "measures" not in net.given():
        words += flags({"measure": run.measures or None})
    if stores_patterns(net) and net.report().needs_data():
        words += flags({"store": probing.store, "probe_rows": probing.rows, "noise": probing.noise})
        return command("recall --rule", net, words).replace(f" --network {RECALL_NETWORK}", "")
    held = {"test_flip": run.test_flip, "validation": settings["validation"] if run.validation else None}
    return command("train", net, words + flags(held | {"split": None if "split" in net.given() else run.split}))


@trains
@click.argument("rule")
@click.argument("data")
@vary_option
@network_option
@click.option("--kind", metavar="NAME", help="What --plot draws: curves, heat-map or histogram.")
@probed
@repeats
def sweep(
    rule: str,
    data: str,
    vary: tuple[str, ...],
    network: str | None,
    kind: str | None,
    store: str | None,
    probe: str | None,
    probe_rows: str | None,
    plot: str | None,
    out: str | None,
    test: str | None,
    test_flip: str | None,
    json: bool,
    settings: dict,
    options: dict,
    **how: Any,
) -> None:
    """Every run's row is written to sweep.csv, or to the next free name, unless -o names the file. To rank the
    settings, hold rows out with --validation 0.2. --plot shows the first --measure, which may also be success or a
    column such as test_accuracy.
    """
    names = itertools.chain(["sweep.csv"], (f"sweep-{count}.csv" for count in itertools.count(2)))
    out = out or next(name for name in names if not Path(name).exists())
    check_outputs([plot, out], [data, test, probe])
    check_picture(plot)
    of_run = {"store": store, "probe": probe, "probe_rows": probe_rows, "test_flip": test_flip}
    tasks = plan(rule, data, varied(vary), settings | options | of_run | {"network": network}, test)
    asked = asked_columns(tasks, settings.get("measures"))
    if plot:
        picture_kind(list(tasks[0].labels), next(iter(asked), None), kind)
    elif kind:
        raise SettingError("--kind chooses what --plot draws. Name its file, or leave it out.")
    note(f"Read {tasks[0].setup.whole.summary()}. The network: {tasks[0].setup.net.name}.")
    job = tasks[0].setup.job
    if "rate" in job.network.given() and getattr(job, "scale", "") != getattr(
        job.with_settings(rate=None), "scale", ""
    ):
        note("These data are far from unit size, and a given rate leaves them so. To scale them, add --scale standard.")
    try:
        with Progress() as progress:
            result = Sweep.of(tasks, execute(tasks, out=out, progress=progress.runs, **how), settings.get("measures"))
    finally:
        with contextlib.suppress(OSError):
            note(f"Saved a row for each finished run in {out}" if Path(out).stat() else "")
    task = tasks[0]
    first = task.setup.with_seed(result.rows[0]["seed"]).net
    replay = _replay(task, first, data, {"test": test, "probe": probe}, settings)
    if json:
        click.echo(
            export.as_json({"results": result.rows, "summary": result.summary, "best": result.best, "replay": replay})
        )
    else:
        show(
            [
                *_swept(result, not stores_patterns(first) and not task.setup.has_test),
                f"To replay a row, put its settings and seed into: {replay}",
            ]
        )
    if plot:
        picture(result.plot(kind=kind), plot, quiet=json)

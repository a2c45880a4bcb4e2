"""The commands that make many runs: compare and sweep."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click

from learnrules import experiments, export
from learnrules.experiments.comparing import Comparison
from learnrules.experiments.setup import stores_patterns
from learnrules.experiments.sweeping import Sweep, check_plot, execute, plan
from learnrules.networks.core.blocks import Block, Figures, Heading, Table
from learnrules.rules.errors import SettingError
from learnrules.working.commands import command, flags

from .flags import RECALL_NETWORK, as_json, network_option, trains
from .output import Progress, check_outputs, check_picture, note, picture, show


def repeats(function: Callable) -> Callable:
    for decorate in [
        as_json,
        click.option("--scheduler", metavar="ADDRESS", help="Run on a Dask cluster."),
        click.option("--workers", type=int, help="How many cores to use. Left out, all."),
        click.option("--test", metavar="FILE|FRACTION", help="Rows to test on, which training never sees."),
        click.option("-o", "--out", metavar="FILE", help="Write a CSV row for each run, as it finishes."),
        click.option("--plot", metavar="FILE", help="Draw the result, as PNG, SVG or PDF."),
        click.option("--runs", type=int, default=20, show_default=True, help="How many seeds."),
    ]:
        function = decorate(function)
    return function


def _shown(name: str, value: Any) -> str:
    if value is None:
        return ""
    share = name.endswith("accuracy") or name == "success"
    return (
        f"{value:.1%}".replace(".0%", "%")
        if share
        else f"{value:,.0f}"
        if name in ("epochs", "updates")
        else Figures(5 if "error" in name else 4)(value)
    )


def _compared(result: Comparison) -> Iterator[Block]:
    for name, group in itertools.groupby(result.summary, lambda row: row["data"]):
        rows = list(group)
        task = result.examples[name, rows[0]["rule"]].net.network_settings_["task"]
        measures = [
            key
            for key in ("accuracy", "r2", "validation_accuracy", "validation_r2", "test_accuracy", "test_r2", "epochs")
            if any(row.get(key) is not None for row in rows)
        ]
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


def _swept(result: Sweep) -> Iterator[Block]:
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
    if (best := result.best) and result.varied:
        yield "Best on the validation rows: " + ", ".join(
            f"{key}={export.typed_value(best[key])}" for key in result.varied
        )
    elif result.varied and "one_step_error" not in measures and any(row["loss"] is not None for row in result.summary):
        yield "These are the training rows. To rank the settings, hold some out with --validation 0.2."


@trains
@click.argument("rule")
@click.argument("data")
@click.option(
    "--vary",
    multiple=True,
    metavar="NAME=A,B,...",
    help="A setting of the rule or the data. Ranges are 1:5, 0:1:0.25 or 0.001:1:x10.",
)
@network_option
@click.option("--measure", metavar="NAME", help="What --plot shows: success, accuracy, epochs, one_step_error, ...")
@repeats
def sweep(
    rule: str,
    data: str,
    vary: tuple[str, ...],
    network: str | None,
    measure: str | None,
    plot: str | None,
    out: str | None,
    test: str | None,
    json: bool,
    settings: dict,
    options: dict,
    **how: Any,
) -> None:
    """Every run's row is written to sweep.csv, or to the next free name, unless -o names the file. To rank the
    settings, hold rows out with --validation 0.2.
    """
    names = itertools.chain(["sweep.csv"], (f"sweep-{count}.csv" for count in itertools.count(2)))
    out = out or next(name for name in names if not Path(name).exists())
    check_outputs([plot, out], [data, test])
    check_picture(plot)
    varied = {name.strip(): values for name, _, values in (item.partition("=") for item in vary)}
    if len(varied) < len(vary) or not all(varied.values()):
        raise SettingError("Write each --vary as NAME=A,B,C, and vary each name once.")
    tasks = plan(rule, data, varied, settings | options | {"network": network}, test)
    if plot:
        check_plot(tasks, measure)
    elif measure:
        raise SettingError("--measure chooses what --plot shows. Name its file, or leave it out.")
    note(f"Read {tasks[0].setup.whole.summary()}. The network: {tasks[0].setup.net.name}.")
    try:
        with Progress() as progress:
            result = Sweep(execute(tasks, out=out, progress=progress.runs, **how), list(tasks[0].labels))
    finally:
        with contextlib.suppress(OSError):
            note(f"Saved a row for each finished run in {out}" if Path(out).stat() else "")
    first, words = (
        tasks[0].setup.with_seed(result.rows[0]["seed"]).net,
        [tasks[0].source or data, *flags(options | {"test": test})],
    )
    replay = command("train", first, words)
    if stores_patterns(first) and first.report().needs_data():
        replay = command("recall --rule", first, [*words, *flags({"noise": tasks[0].noise})])
        replay = replay.replace(f" --network {RECALL_NETWORK}", "")
    if json:
        click.echo(
            export.as_json({"results": result.rows, "summary": result.summary, "best": result.best, "replay": replay})
        )
    else:
        show([*_swept(result), f"To replay a row, put its settings and seed into: {replay}"])
    if plot:
        picture(result.plot(measure), plot, quiet=json)

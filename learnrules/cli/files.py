"""The commands that work on the user's files: data and predict."""

import contextlib
from typing import Any

import click
import numpy as np

import learnrules as lr
from learnrules import export
from learnrules.data import BUILTIN
from learnrules.data.dataset import ColumnsError
from learnrules.data.series import Window
from learnrules.experiments.setup import stores_patterns
from learnrules.networks import Network
from learnrules.networks.core.blocks import Figures, Table
from learnrules.networks.core.inputs import yes_no_levels
from learnrules.networks.core.measures import unseen_labels
from learnrules.networks.core.words import counted, listed
from learnrules.rules.errors import DataError

from .flags import Configurable, as_json
from .output import check_outputs, note, show, write


@click.command(cls=Configurable)
@click.argument("source", metavar="[DATA]", required=False)
@as_json
def data(source: str | None, json: bool, options: dict) -> None:
    if source is None:
        sets = [[name, " ".join(about.settings), about.help.splitlines()[0]] for name, about in BUILTIN.items()]
        click.echo(export.as_json({"data": list(BUILTIN)})) if json else show([Table(["name", "settings", ""], sets)])
        return
    try:
        found = lr.dataset(source, **options)
    except ColumnsError as error:  # a file may well have no target
        if source == "-" or "target" in options:
            raise
        found = lr.dataset(source, supervised=False, target="none", **options)
        note(f"It has no target that a supervised rule could use as it is. {error}")
    about, figures = found.describe(), Figures()
    if json:
        click.echo(export.as_json(about))
        return
    columns = [
        [name, *map(figures, (column.min(), column.mean(), column.max()))]
        for name, column in zip(found.features[:40], found.X.T)
    ]
    if len(found.features) > 40:
        columns.append(["…", "", "", ""])
    blocks: list[Any] = [found.summary(), Table(["input", "least", "mean", "most"], columns)]
    if about["classes"]:
        blocks.append(
            f"Classes of {found.targets[0]}: "
            + listed([f"{label} ({count:,})" for label, count in about["classes"].items()], 30)
        )
    elif found.y is not None and yes_no_levels(found.y) is not None:
        blocks.append(f"Targets {listed(found.targets)}: each is yes or no")
    elif found.y is not None:
        blocks.append(f"Target {listed(found.targets)}: from {figures(found.y.min())} to {figures(found.y.max())}")
    show([*blocks, *(f"Left out: {what} ({why})" for what, why in found.left_out.items())])


def _rows_for(net: Network, source: str, options: dict) -> lr.Dataset:
    """Read as the training file was. A model from Python knows only its columns' names, or only their number."""
    schema = getattr(net, "schema_", None)
    if schema is None and stores_patterns(net) and net.report().needs_data():
        return lr.load_patterns(source, grey=False, **options)
    if schema is None:
        schema = lr.Dataset(
            "", np.zeros((1, net.n_features_in_)), features=list(getattr(net, "feature_names_in_", ()))
        ).schema
        with contextlib.suppress(DataError) if source != "-" and not schema["named"] else contextlib.nullcontext():
            if (
                not schema["named"]
                and (
                    found := lr.dataset(source, coding=net.report().coding(), supervised=source != "-", **options)
                ).X.shape[1]
                == net.n_features_in_
            ):
                return found
    return lr.dataset(source, like=schema, supervised=False, coding=net.report().coding(), **options)


def _continued(net: Network, rows: lr.Dataset, steps: int) -> np.ndarray:
    """A network without a state can go on too, if its rows were cut from the series that it predicts."""
    schema = rows.schema
    if net.report().can_forecast() or not schema["taps"] or schema["inputs"] != schema["targets"] or rows.y is None:
        return net.forecast(steps, rows.X, rows.y)
    return Window.of(schema, own_past=True).continued(net.predict, np.asarray(rows.X), rows.y, steps)


def _in_place(answers: list, rows: lr.Dataset, blank: Any) -> list:
    """An entry for each row of the file. One that --missing drop left out is blank, so that the others stay in line."""
    if rows.numbers is None or rows.source_rows is None:
        return answers
    found = dict(zip(rows.numbers.tolist(), answers))
    return [found.get(number, blank) for number in range(rows.source_rows)]


@click.command(cls=Configurable)
@click.argument("model")
@click.argument("source", metavar="DATA")
@click.option("-o", "--out", metavar="FILE", help="Write the predictions as CSV.")
@click.option(
    "--ahead",
    type=click.IntRange(1, 10**6),
    metavar="N",
    help="Continue the series for N more rows, from its own outputs.",
)
@as_json
def predict(model: str, source: str, out: str | None, ahead: int | None, json: bool, options: dict) -> None:
    check_outputs([out], [model, source])
    net = lr.load(model)
    rows = _rows_for(net, source, options)
    note(f"Read {rows.summary()}")
    further = [] if ahead is None else _continued(net, rows, ahead).tolist()
    answers, scores, labelled = net.predict(rows.X), {}, rows.test if rows.y is None else rows
    if labelled and net.target_shape_ is not None and net.network_settings_["task"] != "autoencode":
        scores = {name: value for name, value in net.report().measures(*labelled).items() if value is not None}
        whose = "its targets" if labelled is rows else f"the targets of {counted(len(labelled.X), 'row')}"
        note(f"Against {whose}: " + ", ".join(f"{name} {Figures()(value)}" for name, value in scores.items()))
        if hasattr(net, "classes_") and len(unseen := unseen_labels(net, labelled.y)):
            note(f"Labels that training never saw, whose rows count as wrong: {listed([*map(str, unseen)], 10)}")
    if hasattr(net, "target_levels_"):
        answers = answers.astype(int)
    table = answers.reshape(len(answers), -1)
    header = ["prediction"] if table.shape[1] == 1 else [f"prediction_{k + 1}" for k in range(table.shape[1])]
    details = {name: column.tolist() for name, column in net.report().answer_details(rows.X).items()}
    header += details
    lines = [[*line, *more] for line, *more in zip(table.tolist(), *details.values())]
    if rows.row_names:
        header, lines = ["name", *header], [[name, *line] for name, line in zip(rows.row_names, lines)]
    lines = [header, *_in_place(lines, rows, [""] * len(header))]
    if further:
        lines = [[*header, "ahead"], *([*line, ""] for line in lines[1:])]
        name = [""] if rows.row_names else []
        lines += [[*name, *np.ravel(answer).tolist(), count] for count, answer in enumerate(further, 1)]
    if out:
        write(out, export.as_csv(lines))
    if json:
        forecast = {"forecast": further} if further else {}
        columns = {"predictions": answers.tolist(), **details}
        columns = {name: _in_place(column, rows, None) for name, column in columns.items()}
        click.echo(export.as_json(columns | forecast | scores))
    elif not out:
        click.echo(export.as_csv(lines, "\n"), nl=False)

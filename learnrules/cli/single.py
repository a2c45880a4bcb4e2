"""The commands that make one run: train and trace."""

import dataclasses
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

import click
import numpy as np

from learnrules import export
from learnrules.data import Dataset
from learnrules.experiments.diagnosis import Examination
from learnrules.experiments.evaluation import fold_values, measures_of
from learnrules.experiments.setup import Setup
from learnrules.networks import Network
from learnrules.networks.core.blocks import Block, Figures
from learnrules.rules.errors import DataError, DivergedError, SettingError
from learnrules.working import tracing
from learnrules.working.catalogue import in_force

from .asking import Request
from .flags import as_json, exercise, held_out, source_of, trains
from .output import Progress, check_outputs, check_picture, measures_table, note, picture, show, write

FORMATS = {".md": "markdown", ".tex": "latex", ".csv": "csv", ".json": "json"}
kind_option = click.option(
    "--kind", metavar="NAME", help="Which picture: boundary, curve, network, fields, confusion, ..."
)
axes_option = click.option("--axes", metavar="A,B", help="The two inputs to draw, by name or by number from 1.")


def fit(run: Setup, request: Request, thorough: bool = False, json: bool = False) -> bool:
    """Train with progress. After Ctrl-C the network stands as it is, and this returns False."""
    try:
        with Progress(wait=0.1 if run.data.X.size > 10**6 else 2) as progress:
            run.fit(progress.epochs)
    except KeyboardInterrupt:
        if not run.net.__sklearn_is_fitted__():
            raise
        return False
    except DivergedError as error:
        if "result_" not in vars(run.net):
            raise
        note(f"Error: {error}")
        note(found := request.experiments(run, Examination(run.net, run.data, thorough=thorough)))
        if json:
            click.echo(export.as_json({"stop": "diverged", "diagnosis": f"{error} {found}", "cure": found.cure}))
        raise click.exceptions.Exit(1) from None
    return True


def draw(run: Setup, kind: str | None, axes: str | None) -> Any:
    from learnrules import plots

    return plots.draw(run.net, dataclasses.replace(run.data, test=run.test), kind, axes and axes.split(","))


def check_drawing(run: Setup, kind: str | None, axes: str | None) -> None:
    """Before training: the picture suits the network, and its axes exist."""
    if kind or axes:
        from learnrules.plots.choice import check

        trial = run.with_settings()
        check(trial.start(), trial.data, kind, axes and axes.split(","))


def _scaling(net: Network) -> str:
    what = "inputs and the target" if net.target_scaling_ and net.network_settings_["task"] == "regress" else "inputs"
    if net.network_settings_["scale"] != "standard":
        how = f"scaled ({net.network_settings_['scale']})"
    else:
        how = "standardised" if net.scaling_["offset"].any() else "brought to unit size, without centring"
    derived = net.origins_["scale"] != "given" and callable(net.rule_.defaults.get("scale"))
    why = ", since their units are far from 1 (--scale none keeps them)" if derived else ""
    return f"The {what} were {how}{why}. Weights are in the network's units, and answers in the data's."


def _equations(net: Network, data: Dataset) -> Iterator[str]:
    """What a scaled layer of linear or threshold units computes, in the data's units."""
    equation = net.report().equation()
    if not net.scaling_ or equation is None or equation[0].size > 200:
        return
    digits = 6 + max(0, int(np.log10(max(1, np.abs(net.scaling_["offset"] / net.scaling_["divisor"]).max()))))
    for name, weights, bias in zip(net.report().equation_names(data.targets), *equation):
        terms = [f"{weight:.{digits}g}·{feature}" for weight, feature in zip(weights, data.features)]
        right = " + ".join([*terms, f"{bias:.{digits}g}"] if bias else terms)
        yield f"In the data's units: {name} = " + re.sub("^-", "−", right.replace("+ -", "− "))


def _summary(net: Network, data: Dataset, measures: dict[str, Any]) -> Iterator[Block]:
    figures = Figures()
    report = net.report()
    task = net.network_settings_["task"] or "unsupervised"
    article = "an" if net.name[0] in "aeio" else "a"
    yield f"{net.rule_.name} on {article} {net.name} network {report.size()}. Task: {task}."
    yield "Settings: " + ", ".join(
        f"{name} {figures(value) if isinstance(value, float) else export.typed_setting(name, value)}"
        for name, value in in_force(net).items()
        if name != "task"
    )
    yield from report.weights(figures)
    if net.network_settings_["scale"] != "none":
        yield _scaling(net)
    yield from _equations(net, data)
    yield measures_table({part: values for part, values in measures.items() if values})


def _cross_validated(run: Setup, folds: int) -> dict[str, np.ndarray]:
    """The accuracy or R² of each fold, and any further measures."""
    score = "accuracy" if run.job.task == "classify" else "r2"
    names = [score, *(name for one in run.measures for name in one.columns(run.job.class_labels))]
    values = fold_values(run, folds, run.measures)
    if any(len(fold) != len(names) for fold in values):
        raise DataError("A class has too few rows to be measured in every fold. Leave out class-accuracy.")
    return dict(zip(names, np.array(values, float).T))


@trains
@exercise
@held_out
@click.option("--split-seed", type=click.IntRange(0), metavar="N", help="The seed of the test rows, if not --seed.")
@click.option("--folds", type=int, help="Also cross-validate on the training rows, in so many folds.")
@click.option("--save", metavar="FILE", help="Write the model.")
@click.option("--history", metavar="FILE", help="Write the values of each epoch as CSV.")
@click.option("--plot", metavar="FILE", help="Draw the result, as PNG, SVG or PDF.")
@kind_option
@axes_option
@click.option("--thorough", is_flag=True, help="Lift the limits on the proofs and experiments of the diagnosis.")
@as_json
def train(
    rule: str,
    data: str | None,
    inputs: str | None,
    desired: str | None,
    network: str | None,
    test: str | None,
    test_flip: str | None,
    split_seed: int | None,
    folds: int | None,
    save: str | None,
    history: str | None,
    plot: str | None,
    kind: str | None,
    axes: str | None,
    thorough: bool,
    json: bool,
    settings: dict,
    options: dict,
) -> None:
    check_outputs([save, history, plot], [data, test])
    check_picture(plot)
    request = Request(*source_of(data, inputs, desired, options), options, test, split_seed, test_flip)
    measuring: Literal["end", "epochs"] = "epochs" if history or kind == "curve" else "end"
    run = request.prepare(rule, settings | {"network": network}, measuring, folds is not None)
    if (kind or axes) and not plot:
        raise SettingError("--kind and --axes choose the picture of --plot. Name its file, or leave them out.")
    check_drawing(run, kind, axes)
    if folds is not None and not run.taught:
        raise SettingError("Cross-validation scores answers against targets, and this run has none.")
    by_fold = {} if folds is None else _cross_validated(run, folds)
    net, finished = run.net, fit(run, request, thorough, json)
    if save and not finished and Path(save).exists():
        save = f"{save}.interrupted"  # half a run does not replace a whole one
    if save:
        net.save(save)
        note(f"Saved {save}")
    if history:
        write(history, export.as_csv([list(net.history_), *zip(*net.history_.values())]))
    measures = measures_of(run)
    examination = Examination(net, run.data, test=run.test, thorough=thorough, measures=measures)
    if json:
        reason = examination.whole(request.experiments(run, examination))
        about = {
            "rule": net.rule_.name,
            "network": net.name,
            "task": net.network_settings_["task"],
            "settings": net.settings_,
            "origins": net.origins_,
            "parameters": net.n_parameters_,
        }
        equation = net.report().equation()
        learned = {
            "weights": net.weights_,
            "biases": net.biases_,
            "classes": getattr(net, "classes_", None),
            "features": run.data.features,
            "equation": equation and {"weights": equation[0], "biases": equation[1]},
        }
        judged = {
            "folds": next(iter(by_fold.values()), None),
            "by_fold": by_fold or None,
            "diagnosis": reason,
            "cure": reason.cure,
        }
        click.echo(export.as_json(about | net.result_._asdict() | learned | measures | judged))
    else:
        crossed = [
            f"Cross-validation in {folds} folds: {'R²' if name == 'r2' else name} "
            f"{values.mean():.4f} ± {values.std(ddof=1):.4f}"
            for name, values in by_fold.items()
        ]
        show([*_summary(net, run.data, measures), *crossed, examination.seen])
        show(request.experiments(run, examination).splitlines())
    if not finished:
        raise KeyboardInterrupt
    if plot:
        picture(draw(run, kind, axes), plot, quiet=json)


@trains
@exercise
@click.option("--probe", metavar="ROWS", help='Rows to answer after training, typed as "1 0; 0 1".')
@click.option("--digits", type=int, default=4, show_default=True, help="Decimals to show.")
@click.option(
    "--format",
    "style",
    type=click.Choice(["text", "markdown", "latex", "csv", "json"]),
    help="Left out, it follows from the name of the file.",
)
@click.option("-o", "--out", metavar="FILE", help="Write it to a file.")
@click.option("--flips", is_flag=True, help="Show each flip of a Boltzmann machine, with ΔE and its probability.")
@click.option("--states", is_flag=True, help="List every state of a recurrent net, with its energy and probability.")
@as_json
def trace(
    rule: str,
    data: str | None,
    inputs: str | None,
    desired: str | None,
    network: str | None,
    probe: str | None,
    style: str | None,
    out: str | None,
    json: bool,
    settings: dict,
    options: dict,
    **shown: Any,
) -> None:
    """If you give no value, it assumes what a textbook would, and it states the settings in force."""
    check_outputs([out], [data])
    if Path(out or "").suffix.lower() in (".pdf", ".png", ".html", ".docx", ".xlsx"):
        raise SettingError("A trace is saved as .txt, .md, .tex, .csv or .json. For a PDF, run pdflatex on the .tex.")
    if json and style not in (None, "json"):
        raise SettingError(f"--json and --format {style} ask for two formats. Leave out one.")
    source, words = (None, None) if data is inputs is desired is None else source_of(data, inputs, desired, options)
    traced = tracing.exercise(rule, source, settings | {"network": network}, options, words, probe, **shown)
    note(f"Read {traced.data.summary()}")
    style = "json" if json else style or FORMATS.get(Path(out or "").suffix.lower(), "text")
    text = getattr(traced, style)().rstrip("\r\n") + ("\r\n" if style == "csv" and out else "\n")
    if out:
        write(out, text)
    else:
        click.echo(text.replace("\r\n", "\n"), nl=False)
    if traced.net.result_.stop == "diverged":
        raise DivergedError(traced.reason)

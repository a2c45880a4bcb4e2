"""Any picture for several settings or rules: curves with a band over the seeds, or a panel for each."""

import dataclasses
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.data import Dataset
from learnrules.experiments.setup import Setup
from learnrules.experiments.variants import Variant, fit_all, plan_variants
from learnrules.export import typed_value
from learnrules.rules.errors import DivergedError, SettingError
from learnrules.rules.settings import Setting

from .choice import PICTURES, check, natural, options_for
from .curves import Curve, draw_curves, first_measure
from .style import GREY, VERBATIM, canvas, legend, new_figure, retitle
from .subject import title_of
from .sweeps import setting_name
from .wiring import share_bins

MOST_PANELS, MOST_CURVES = 24, 16
SEEDS = Setting(kind=int, low=1, high=1000)


def compare(
    rules: Any,
    data: Any,
    vary: Mapping[str, Any] | None = None,
    kind: str | None = None,
    *,
    runs: int = 1,
    axes: Any = None,
    test: Any = None,
    progress: Callable[[int, int], None] | None = None,
    **settings: Any,
) -> Figure:
    """Train a rule, or a list of rules, under each combination of the values in `vary`, and draw them together.

    The picture `curve` has a line for each, which is the mean of `runs` seeds. Any other has a panel for each.
    `data`, `vary` and the settings are as for `sweep`. With `runs` or `measures`, the picture is `curve`.
    """
    rules, runs = list(rules) if isinstance(rules, list | tuple) else [rules], SEEDS.read("runs", runs)
    measured = settings.get("measures") is not None
    kind = kind.replace("_", "-") if kind else "curve" if runs > 1 or measured else None
    if kind != "curve" and (runs > 1 or measured):
        raise SettingError("--runs and --measure belong to the picture curve. Leave them out, or --kind.")
    variants = plan_variants(rules, data, vary or {}, settings, test, runs)
    if len(variants) > (most := MOST_CURVES if kind == "curve" else MOST_PANELS):
        raise SettingError(f"This picture holds at most {most} combinations, and there are {len(variants)}. Use fewer.")
    if kind == "curve":
        options_for(kind, axes)
        if test is not None or settings.get("test_flip") is not None:
            raise SettingError("Test rows are measured only once. For a curve of other rows, give --validation.")
        if not measured and (common := _common_measure(variants)):
            variants = plan_variants(rules, data, vary or {}, settings | {"measures": common}, test, runs)
    for variant in variants if kind != "curve" else ():
        trial = variant.runs[0].with_settings()
        check(trial.start(), trial.data, kind, axes)
    logging.getLogger("learnrules").info("Read %s", variants[0].runs[0].data.summary())
    fit_all(variants, progress)
    if not any(_finished(run) for variant in variants for run in variant.runs):
        raise DivergedError("Every run diverged, so there is nothing to draw. The usual cure is a lower --rate.")
    return _curves(variants, runs) if kind == "curve" else _panels(variants, kind, axes)


def _finished(run: Setup) -> bool:
    return run.net.result_.stop != "diverged"


def _common_measure(variants: Sequence[Variant]) -> str | None:
    """A measure that means the same in all the runs, where each one's own loss does not."""
    runs = [variant.runs[0] for variant in variants]
    losses = {(run.net.name, run.job.title, str(getattr(run.job, "loss", ""))) for run in runs}
    if len(losses) == 1 and runs[0].with_settings().start().has_curve:
        return None
    if all(run.taught for run in runs):
        return "error_rate" if runs[0].job.task == "classify" else "mse"
    return "loss" if len({run.net.name for run in runs}) == 1 else "mse"


def _caption(variant: Variant) -> str:
    settings = [f"{setting_name(name)} = {typed_value(value)}" for name, value in variant.labels.items()]
    return ", ".join(filter(None, [variant.rule, *settings]))


def _title(variants: Sequence[Variant]) -> str:
    run = next(run for variant in variants for run in variant.runs if _finished(run))
    whole = title_of(run.net, run.data)
    return whole.replace(run.job.title, "Rules", 1) if variants[0].rule else whole


def _curves(variants: Sequence[Variant], runs: int) -> Figure:
    named = [one for one in variants[0].runs[0].measures if one.name != "epochs"]
    figure = new_figure(8.0, 4.8 if len(named) < 2 else 3.4 * len(named))
    usual = first_measure(next(run.net for variant in variants for run in variant.runs if _finished(run)))
    note = f"The mean of {runs:,} seeds, with a band of one standard deviation" if runs > 1 else ""
    for place, measure in enumerate([one.name for one in named] or [usual], 1):
        curves = []
        for variant in variants:
            nets = [run.net for run in variant.runs if _finished(run) and len(run.net.history_.get("epoch", ()))]
            lost = sum(not _finished(run) for run in variant.runs)
            remark = "" if not lost else "(diverged)" if lost == runs else f"({lost} diverged)"
            curves.append(Curve(nets, _caption(variant), measure, _title(variants), remark))
        ax = figure.add_subplot(max(len(named), 1), 1, place)
        draw_curves(ax, curves, named=True, note=note if place == 1 else "")
        if place > 1:
            ax.set_title("", loc="left")
    return figure


def _with_test(run: Setup) -> Dataset:
    return dataclasses.replace(run.data, test=run.test)


def _across(variants: Sequence[Variant]) -> int:
    """The last varied setting runs along each row of panels."""
    last = [typed_value(list(variant.labels.values())[-1]) for variant in variants if variant.labels]
    if len(last) == len(variants) and 1 < len(set(last)) <= 4:
        return len(set(last))
    return -(-len(variants) // -(-len(variants) // 3))


def _panels(variants: Sequence[Variant], kind: str | None, axes: Any) -> Figure:
    across = _across(variants)
    down = -(-len(variants) // across)
    figure = new_figure(4.7 * across + 1.0, 4.0 * down + 0.4)
    frames = []
    for place, variant in enumerate(variants, 1):
        ax, run = canvas(figure.add_subplot(down, across, place)), variant.runs[0]
        if _finished(run):
            name = kind or natural(run.net, _with_test(run), axes)
            PICTURES[name](run.net, _with_test(run), ax=ax, **options_for(name, axes))
        else:
            ax.text(0.5, 0.5, "diverged", ha="center", color=GREY, fontsize=14, transform=ax.transAxes)
            ax.set(xticks=[], yticks=[], facecolor="#F4F4F4")
        retitle(ax, _caption(variant))
        frames.append(ax)
    if share := {"histogram": share_bins, "weights": _share_scales}.get(kind or ""):
        share([ax for ax, variant in zip(frames, variants) if _finished(variant.runs[0])])
    for row in range(down):
        _share_legend(frames[row * across : (row + 1) * across])
    figure.suptitle(_title(variants), fontweight="bold", fontsize=15, **VERBATIM)
    return figure


def _share_scales(frames: Sequence[Axes]) -> None:
    limits = np.array([[ax.get_xlim(), ax.get_ylim()] for ax in frames])
    across, up = zip(limits[..., 0].min(axis=0), limits[..., 1].max(axis=0))
    for ax in frames:
        ax.set(xlim=across, ylim=up)


def _share_legend(frames: Sequence[Axes]) -> None:
    """If one legend of a row says all that the others do, it stands alone at the end of the row."""
    keys = [key for ax in frames if (key := ax.get_legend())]
    words = [[key.get_title().get_text(), *(text.get_text() for text in key.get_texts())] for key in keys]
    fullest = max(words, key=len, default=[])
    if len(keys) > 1 and all(own == fullest[: len(own)] for own in words):
        handles = keys[words.index(fullest)].legend_handles
        for key in keys:
            key.remove()
        legend(frames[-1], list(zip(handles, fullest[1:])), fullest[0])

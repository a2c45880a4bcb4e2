"""The command plot: a picture of one run, or of several that are compared."""

import re
from typing import Any

import click

from learnrules.data import typed
from learnrules.experiments.diagnosis import Examination
from learnrules.experiments.evaluation import measures_of
from learnrules.rules.errors import SettingError

from .asking import Request
from .flags import exercise, held_out, source_of, trains, varied, vary_option
from .output import Progress, check_outputs, check_picture, file_name, picture, show
from .single import axes_option, check_drawing, draw, fit, kind_option


def _rules(text: str) -> list[str]:
    """A list such as perceptron,delta:rate=0.1,epochs=5. A comma before a name without = starts another rule."""
    return re.split(r",\s*(?=[A-Za-z][\w-]*\s*(?:[:,]|$))(?![^(]*\))", text) if "expression" not in text else [text]


@trains
@exercise
@click.option("-o", "--out", metavar="FILE", help="Where to save it: PNG, SVG or PDF; GIF or HTML with --animate.")
@kind_option
@axes_option
@click.option("--rule", "others", multiple=True, metavar="RULE", help="Another rule to compare; repeat it for more.")
@vary_option
@click.option("--runs", type=int, metavar="N", help="Draw each learning curve as the mean of so many seeds.")
@held_out
@click.option("--animate", is_flag=True, help="Show the learning step by step.")
@click.option("--probe", metavar="ROW", help="Draw how a net with real-valued states settles from this row.")
def plot(
    rule: str,
    data: str | None,
    inputs: str | None,
    desired: str | None,
    network: str | None,
    out: str | None,
    kind: str | None,
    axes: str | None,
    others: tuple[str, ...],
    vary: tuple[str, ...],
    runs: int | None,
    test: str | None,
    test_flip: str | None,
    animate: bool,
    probe: str | None,
    settings: dict,
    options: dict,
) -> None:
    """RULE may be a list, such as perceptron,delta. With that or with --vary, learning curves share one frame, and any
    other picture gets a panel for each.

    `plot activations` and `plot losses` draw those functions with their slopes; DATA may then list some.
    """
    from learnrules import plots

    if others and data is inputs is None:  # all the rules are named by --rule
        data, rule, others = rule, others[0], others[1:]
    rules = [*_rules(rule), *others]
    compared = len(rules) > 1 or bool(vary) or runs is not None
    out = out or file_name(*rules[:4], *filter(None, [data, kind])) + (".gif" if animate else ".png")
    check_outputs([out], [data, test])
    check_picture(out, animate)
    if rule in ("activations", "losses"):
        if (
            settings
            or options
            or any([inputs, desired, network, kind, axes, animate, probe, compared, test, test_flip])
        ):
            raise SettingError(f"`plot {rule}` takes only a list of {rule} and -o. Leave out the other flags.")
        picture(getattr(plots, rule)(data and data.split(",")), out)
        return
    if compared or "measures" in settings:
        if animate or probe is not None:
            raise SettingError(
                "--animate and --probe show one run. Leave out --vary, --runs, --measure and other rules."
            )
        source, _ = source_of(data, inputs, desired, options)
        how: dict[str, Any] = {
            "runs": 1 if runs is None else runs,
            "axes": axes and axes.split(","),
            "test": test,
            "test_flip": test_flip,
        }
        with Progress(wait=1) as progress:
            given: dict[str, Any] = settings | options | {"network": network}
            compared_runs = plots.compare(rules, source, varied(vary), kind, progress=progress.runs, **how, **given)
        picture(compared_runs, out)
        return
    if probe is not None:
        if animate or kind not in (None, "activity"):
            raise SettingError("--probe draws the picture activity. Leave out --kind and --animate.")
        kind = "activity"
    alone = probe if data is inputs is None else inputs
    request = Request(*source_of(data, alone, desired, options), options, test, test_flip=test_flip)
    run = request.prepare(rule, settings | {"network": network})
    if animate and kind:
        raise SettingError("--animate shows its own picture. Leave out --kind.")
    check_drawing(run, kind, axes)
    if not fit(run, request):
        raise KeyboardInterrupt
    if probe is not None:
        figure: Any = plots.draw(run.net, typed(probe), kind)
    else:
        figure = plots.animate(run.net, run.data, axes and axes.split(",")) if animate else draw(run, kind, axes)
    examination = Examination(run.net, run.data, test=run.test, measures=measures_of(run))
    show([f"Task: {run.net.network_settings_['task'] or 'unsupervised'}. {examination.seen}"])
    picture(figure, out)
    show(request.experiments(run, examination).splitlines())

"""Learning curves: a measure in each epoch, of one network or of several in one frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from learnrules.export import typed_setting
from learnrules.networks import Network
from learnrules.networks.core.named_measures import canonical
from learnrules.networks.core.named_measures import title_of as measure_title
from learnrules.rules.errors import SettingError

from .style import COLOURS, GREY, canvas, colour, label, legend
from .subject import as_dataset, subject, title_of

PARTS: dict[str, tuple[str, Any]] = {"": ("training", "-"), "validation_": ("validation", "--")}
COUNTS = ("errors", "updates", "reproduced", "most_wrong_bits")


class Curve(NamedTuple):
    """The runs of one network from one or more seeds. `traits` tell it from the others in a legend."""

    nets: Sequence[Network]
    traits: dict[str, str]
    measure: str
    title: str = ""
    remark: str = ""


_drawn: WeakKeyDictionary[Axes, list[Curve]] = WeakKeyDictionary()


def curve(
    net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, measure: str = "", label: str = ""
) -> Axes:
    """The loss in each epoch, on the training and the validation rows; or another `measure` of `history_`.

    Further curves on the same `ax` get other colours, and a legend of their settings or of each `label`.
    """
    data = as_dataset(net, X, y) if measure and net.__sklearn_is_fitted__() else subject("curve", net, X, y)
    traits = {"": label} if label else {"": net.job().title, "data": data.name}
    traits |= {} if label else {name: typed_setting(name, value) for name, value in net.settings_.items()}
    shown = {name: value for name, value in traits.items() if name in ("", "data", "random_state", *net.given())}
    shown.pop("measures", None)
    measure = measure or first_measure(net)
    columns_of(net, measure)
    return draw_curves(ax, [Curve([net], shown, measure, title_of(net, data))], label or None)


def first_measure(net: Network) -> str:
    """The first further measure that the network took, or else the one that its report chooses."""
    named = [name for name in net.settings_.get("measures") or () if name in (*net.history_, "class_accuracy")]
    return named[0] if named else net.report().curve()


def columns_of(net: Network, measure: str) -> list[str]:
    """The entries of the history that a measure stands for."""
    history = net.history_
    if canonical(measure) == "class_accuracy" and (found := [name for name in history if name.startswith("accuracy[")]):
        return found
    for name in (measure, canonical(measure)):
        if name in history:
            return [name]
    raise SettingError(
        f"The history has no measure {measure!r}. It has: {', '.join(history)}. "
        f"For another, train with measures={measure!r}."
    )


def over_seeds(nets: Sequence[Network], column: str) -> tuple[np.ndarray, np.ndarray]:
    """The epochs, and a row of values for each run. A run that has stopped keeps its last value."""
    epochs = max((net.history_["epoch"] for net in nets), key=lambda epochs: epochs[-1])
    idle = 0 if column == "updates" else None
    return epochs, np.array(
        [np.interp(epochs, net.history_["epoch"], net.history_[column], right=idle) for net in nets]
    )


def _line(ax: Axes, nets: Sequence[Network], column: str, **pen: Any) -> None:
    """The mean over the runs, in a band of one standard deviation each way that stays within their range."""
    epochs, values = over_seeds(nets, column)
    mean = values.mean(axis=0)
    if len(epochs) == 1 and nets[0].result_.stop == "stored":  # it has no epochs, and is a level to compare with
        ax.axhline(mean[0], linewidth=2, **pen)
        return
    ax.plot(
        epochs,
        mean,
        linewidth=2 if len(epochs) <= 150 else 1.3,
        marker="o" if len(epochs) <= 30 else "",
        markersize=5,
        **pen,
    )
    if len(nets) > 1:
        spread = values.std(axis=0, ddof=1)
        low, high = np.maximum(mean - spread, values.min(axis=0)), np.minimum(mean + spread, values.max(axis=0))
        ax.fill_between(epochs, low, high, color=pen["color"], alpha=0.18, linewidth=0)


def _names(curves: Sequence[Curve], titled: bool) -> list[str]:
    """For each curve, the traits in which it differs from another."""
    keys = list(dict.fromkeys(key for one in curves for key in one.traits))
    differing = [key for key in keys if len({one.traits.get(key) for one in curves}) > 1 or titled]
    if len({one.traits.get("") for one in curves}) == len(curves) > 1:
        differing = [key for key in differing if key == "" or all(key in one.traits for one in curves)]
    measures_differ = len({one.measure for one in curves}) > 1
    names = []
    for count, one in enumerate(curves, 1):
        words = [
            one.traits[key] if key in ("", "data") else f"{key.replace('random_state', 'seed')} {one.traits[key]}"
            for key in differing
            if one.traits.get(key)
        ]
        words += [measure_title(canonical(one.measure))] if measures_differ else []
        names.append(
            ", ".join(words) or ("" if len(curves) == 1 else "default settings" if differing else f"run {count}")
        )
    return names


def _scale(ax: Axes, measure: str) -> None:
    """A logarithmic axis, if all that is drawn is positive and spans two orders of magnitude."""
    everything = np.concatenate([np.empty(0), *(np.asarray(line.get_ydata(), float) for line in ax.lines)])
    everything = everything[np.isfinite(everything)]
    wide = len(everything) and everything.min() > 0 and everything.max() > 100 * everything.min()
    ax.set_yscale("log" if wide else "linear")
    ax.autoscale()
    if not wide and measure in COUNTS:
        ax.set_ylim(bottom=-0.03 * everything.max(initial=1))
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.grid(alpha=0.25)


def draw_curves(ax: Axes | None, new: Sequence[Curve], titled: str | None = None, *notes: str) -> Axes:
    """Add curves to a frame, and draw its legend again for all that it holds. A `titled` curve is always named."""
    ax = canvas(ax)
    earlier = _drawn.get(ax, []) if ax.lines else []
    _drawn[ax] = curves = [*earlier, *new]
    entries, parts_seen, place = [], set(), 0
    for count, (one, name) in enumerate(zip(curves, _names(curves, bool(titled)))):
        columns = columns_of(one.nets[0], one.measure) if one.nets else [""]
        for column in columns:
            parts = [part for part in PARTS if one.nets and part + column in one.nets[0].history_]
            pen: dict[str, Any] = {"color": colour(place), "alpha": 1.0 if place < len(COLOURS) else 0.5}
            for part in parts if count >= len(earlier) else ():
                lone = len(curves) == len(columns) == 1 and part
                _line(
                    ax,
                    one.nets,
                    part + column,
                    linestyle=PARTS[part][1],
                    **pen | ({"color": colour(1)} if lone else {}),
                )
            words = ", ".join(filter(None, [name, column[len("accuracy[") : -1] if len(columns) > 1 else ""]))
            entries.append((Line2D([], [], linewidth=2 if one.nets else 0, **pen), f"{words} {one.remark}".strip()))
            parts_seen |= {*parts}
            place += 1
    if earlier and len(ax.lines) > 1 and ax.lines[1].get_linestyle() == "--":
        ax.lines[1].set_color(ax.lines[0].get_color())  # alone, the first validation curve had a colour of its own
    entries = [entry for entry in entries if entry[1]]
    if len(parts_seen) > 1:
        shades = [GREY, GREY] if place > 1 else [colour(0), colour(1)]
        pens = [
            Line2D([], [], color=shade, linewidth=2, linestyle=style)
            for shade, (_, style) in zip(shades, PARTS.values())
        ]
        entries += [(pen, words) for pen, (words, _) in zip(pens, PARTS.values())]
    measures = list(dict.fromkeys(canonical(one.measure) for one in curves))
    _scale(ax, measures[0])
    legend(ax, entries, **({"loc": "best"} if len(entries) <= 2 else {}))
    titles = list(dict.fromkeys(one.title for one in curves))
    height = measure_title(measures[0]) if len(measures) == 1 else "value"
    return label(ax, titles[0] if len(titles) == 1 else "Learning curves", *notes, x="epoch", y=height)

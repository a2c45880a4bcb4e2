"""Learning curves: a measure in each epoch, of one network or of several in one frame."""

import copy
from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from learnrules.networks import Network
from learnrules.networks.core.named_measures import canonical
from learnrules.networks.core.named_measures import title_of as measure_title
from learnrules.rules.errors import SettingError

from .overlay import described, told_apart
from .style import COLOURS, GREY, canvas, colour, label, legend
from .subject import as_dataset, subject, title_of

PARTS: dict[str, tuple[str, Any]] = {"": ("training", "-"), "validation_": ("validation", "--")}
GROUP = "curve"  # marks the lines that are drawn here
COUNTS = ("errors", "updates", "reproduced", "most_wrong_bits")


class Curve(NamedTuple):
    """The runs of one network from one or more seeds."""

    nets: Sequence[Network]
    name: str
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
    measure = measure or first_measure(net)
    columns_of(net, measure)
    return draw_curves(
        ax, [Curve([copy.copy(net)], label or described(net), measure, title_of(net, data))], bool(label)
    )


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
    for line in ax.lines:
        if line.get_gid() == GROUP and np.array_equal(line.get_ydata(), mean):  # it would be hidden
            line.set_linewidth(line.get_linewidth() + 4)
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


class Strand(NamedTuple):
    """The lines of one colour: a column of a curve's history, on the training and any validation rows."""

    curve: Curve
    column: str
    name: str

    def parts(self) -> list[str]:
        return [part for part in PARTS if self.curve.nets and part + self.column in self.curve.nets[0].history_]


def _names(curves: Sequence[Curve], named: bool) -> list[str]:
    """With the data and the measure, where those are all that differs."""
    names = [one.name for one in curves]
    if not named:
        names = told_apart(names) if len(curves) > 1 else [""]
    if len({one.measure for one in curves}) > 1:
        return [f"{name}, {measure_title(canonical(one.measure))}" for name, one in zip(names, curves)]
    if len(set(names)) < len({one.title for one in curves}):
        return [one.title for one in curves]
    return names


def _strands(curves: Sequence[Curve], named: bool) -> list[Strand]:
    strands = []
    for one, name in zip(curves, _names(curves, named)):
        columns = columns_of(one.nets[0], one.measure) if one.nets else [""]
        for column in columns:
            of_class = column.removeprefix("accuracy[").removesuffix("]") if len(columns) > 1 else ""
            strands.append(Strand(one, column, f"{', '.join(filter(None, [name, of_class]))} {one.remark}".strip()))
    return strands


def _draw_strands(ax: Axes, strands: Sequence[Strand]) -> list[tuple[Line2D, str]]:
    """Each has a colour, and its validation rows are dashed. A lone one has a second colour for those."""
    entries, alone = [], len(strands) == 1
    for place, strand in enumerate(strands):
        pen: dict[str, Any] = {"color": colour(place), "alpha": 1.0 if place < len(COLOURS) else 0.5}
        for index, part in enumerate(strand.parts()):
            own = pen | {"color": colour(index)} if alone else pen
            _line(ax, strand.curve.nets, part + strand.column, linestyle=PARTS[part][1], gid=GROUP, **own)
        if strand.name:
            entries.append((Line2D([], [], linewidth=2 if strand.curve.nets else 0, **pen), strand.name))
    if any(len(strand.parts()) > 1 for strand in strands):
        for index, (words, style) in enumerate(PARTS.values()):
            entries.append(
                (Line2D([], [], color=colour(index) if alone else GREY, linewidth=2, linestyle=style), words)
            )
    return entries


def draw_curves(ax: Axes | None, new: Sequence[Curve], named: bool = False, note: str = "") -> Axes:
    """Draw a frame's curves afresh, with these new ones. With `named`, their names are used as they are."""
    ax = canvas(ax)
    earlier = [line for line in ax.lines if line.get_gid() == GROUP]
    _drawn[ax] = curves = [*(_drawn.get(ax, []) if earlier else []), *new]
    for line in earlier:
        line.remove()
    entries = _draw_strands(ax, _strands(curves, named))
    measures = list(dict.fromkeys(canonical(one.measure) for one in curves))
    _scale(ax, measures[0])
    legend(ax, entries, **({"loc": "best"} if len(entries) <= 2 else {}))
    titles = list(dict.fromkeys(one.title for one in curves))
    height = measure_title(measures[0]) if len(measures) == 1 else "value"
    across = "epoch"
    if all(net.result_.stop == "stored" for one in curves for net in one.nets):
        ax.set_xticks([])
        across = "no epochs: each is solved in one step"
    return label(ax, titles[0] if len(titles) == 1 else "Learning curves", note, x=across, y=height)

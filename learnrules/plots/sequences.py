"""Answers against time."""

from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices
from learnrules.networks.core.words import counted

from .overlay import described, networks_on, remember, shared_title
from .style import COLOURS, GREY, PALE, canvas, colour, legend, marked, name_ticks, number, tint
from .style import label as name_picture
from .subject import Rows, Targets, classifies, labels_of, subject, title_of

MOST_NUMBERS = 600  # of the last rows, which are drawn
MOST_LABELS = 45


def series(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, label: str = "") -> Axes:
    """Targets and answers against time. For numbers, also how it goes on from its own outputs, where it can.

    It shows the last rows or, if a data set has test rows, those on both sides of where they begin. A further
    network on the same axes gets the next colour, and its `label` in the legend.
    """
    data, scattered = _in_time(subject("series", net, X, y, needs="y"))
    test = data.test
    parts = [(net, data), (net.after(data.X), test)] if test else [(net, data)]
    answers = np.concatenate([net.as_labels(one.predict(rows.X)) for one, rows in parts])
    targets = np.concatenate([np.asarray(rows.y) for _, rows in parts])
    most = MOST_LABELS if classifies(net) else MOST_NUMBERS
    times = np.arange(1, len(answers) + 1)[: len(data.X) + most // 2 if test else None][-most:]
    line = len(data.X) if test else max(1, len(data.X) - max(1, len(times) // 2))  # the last row before it
    labels = labels_of(net, data) if classifies(net) else None
    ax = canvas(ax, 9.5, 4.5)
    earlier = networks_on(ax)
    ink = colour(earlier)
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    notes = [f"Rows {times[0]:,} to {times[-1]:,} of {len(answers):,}."] if len(times) < len(answers) else []
    judged = np.arange(len(data.X) if test else 0, len(answers)) if scattered is None else scattered
    tested = bool(test) or scattered is not None
    if labels is not None:
        wanted, given = (class_indices(labels, values[times - 1]) for values in (targets, answers))
        entries = _labels(ax, times, wanted, given, earlier)
        name_ticks(ax.yaxis, list(labels))
        score = f"{np.mean(answers[judged] == targets[judged]):.1%} right"
    else:
        wanted, given = (np.reshape(values, (len(answers), -1))[:, 0] for values in (targets, answers))
        entries = [(ax.plot(times, wanted[times - 1], color=PALE, linewidth=4, zorder=1.5)[0], "target")]
        entries.append((ax.plot(times, given[times - 1], color=ink, linewidth=1.2)[0], label or "answer"))
        score = f"RMSE {number(np.sqrt(np.mean((given[judged] - wanted[judged]) ** 2)))}"
    networks = remember(
        ax, entries[1][0], label or described(net), f"test {score}" if tested and labels is None else score
    )
    if earlier:
        entries[1:2] = networks
    else:
        notes.append(f"{score} on the {'test' if tested else 'given'} rows.")
    if forecasts := labels is None and net.report().can_forecast():
        steps = (times[-1] - line) * (2 if test else 3) // 2
        course = _own_course(ax, net, data.X[:line], targets[:line], max(1, steps))
        lasts = len(course.get_ydata())
        course.set_color(ink if earlier else COLOURS[4])
        for first in marked(ax, "forecast")[:1] if earlier else ():
            first.set_color(colour(0))
        entries.append((course, "from its own outputs"))
        notes.append("From the dotted line on, a dashed curve gets no more inputs.")
        if lasts < steps:
            notes.append(f"It runs away after {counted(lasts, 'step')}: {net.steadier}.")
    if scattered is not None:
        marks = scattered[scattered + 1 >= times[0]]
        rings = ax.plot(marks + 1, given[marks + 1 - times[0]] if labels is not None else given[marks], "o")[0]
        rings.set(markersize=4 if labels is None else 13, markerfacecolor="none", color=COLOURS[1])
        entries.append((rings, "test row"))
    if test or forecasts:
        ax.axvline(line + 0.5, color=GREY, linestyle=":", linewidth=1)
    legend(ax, entries + (_shade_parts(ax, net, data, times) if scattered is None else []))
    title = shared_title("Predictions", data) if earlier else title_of(net, data)
    return name_picture(ax, title, " ".join(notes), x="time (row)", y=data.targets[0])


def _in_time(data: Dataset) -> tuple[Dataset, np.ndarray | None]:
    """Test rows that were drawn at random go back to their places among the others. Also returns those places."""
    test = data.test
    if not test or data.numbers is None or test.numbers is None or test.numbers.min() > data.numbers.max():
        return data, None
    numbers = np.concatenate([data.numbers, test.numbers])
    if len(np.unique(numbers)) < len(numbers):  # they come from two files
        return data, None
    order = np.argsort(numbers)
    X, y = (np.concatenate(parts)[order] for parts in zip(data, test))
    return replace(data, X=X, y=y, test=None), np.flatnonzero(order >= len(data.X))


def _shade_parts(ax: Axes, net: Network, data: Dataset, times: np.ndarray) -> list[tuple[Any, str]]:
    """Shade the test rows, and the validation rows if they are the last of the given ones."""
    end, held = len(data.X), np.sort(getattr(net, "validation_rows_", []))
    spans = []
    if len(held) and np.array_equal(held, np.arange(end - len(held), end)):
        spans.append(("validation rows", max(end - len(held), times[0] - 1), end, COLOURS[2]))
    if data.test:
        spans.append(("test rows", end, times[-1], COLOURS[1]))
    entries: list[tuple[Any, str]] = [(Patch(facecolor="white", edgecolor=PALE), "training rows")] if spans else []
    for name, first, last, ink in spans:
        entries.append((ax.axvspan(first + 0.5, last + 0.5, color=tint(ink, 0.14), lw=0, zorder=0, gid=name), name))
    return entries


def _labels(ax: Axes, times: np.ndarray, wanted: np.ndarray, given: np.ndarray, earlier: int) -> list[tuple[Any, str]]:
    """The answers of each further network lie a little higher."""
    right, heights = wanted == given, given + 0.06 * earlier
    ax.margins(y=0.3)
    return [
        (ax.plot(times, wanted, "o-", color=PALE, markersize=9, linewidth=0.8, zorder=1.5)[0], "target"),
        (ax.plot(times[right], heights[right], "o", color=colour(earlier), markersize=5)[0], "right answer"),
        (ax.plot(times[~right], heights[~right], "X", color=COLOURS[4], markersize=7)[0], "wrong answer"),
    ]


def _own_course(ax: Axes, net: Network, X: np.ndarray, y: np.ndarray, steps: int) -> Any:
    """Draw the forecast after these rows, until it runs away."""
    values = net.course(steps, X, y)
    values = values if values.ndim == 1 else values[:, 0]
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    return ax.plot(len(X) + 1 + np.arange(len(values)), values, "--", linewidth=1.5, gid="forecast")[0]

"""Answers against time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices

from .style import COLOURS, GREY, PALE, canvas, label, legend, name_ticks, number
from .subject import classifies, labels_of, subject, title_of

MOST_NUMBERS = 600  # of the last rows, which are drawn
MOST_LABELS = 45


def series(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Targets and answers against time. For numbers, also how it goes on from its own outputs, where it can.

    It shows the last rows or, if a data set has test rows, those on both sides of where they begin.
    """
    data = subject("series", net, X, y, needs="y")
    test = data.test if data.test is not None and data.test.y is not None else None
    parts = [(net, data), (net.after(data.X), test)] if test else [(net, data)]
    answers = np.concatenate([net.as_labels(one.predict(rows.X)) for one, rows in parts])
    targets = np.concatenate([np.asarray(rows.y) for _, rows in parts])
    most = MOST_LABELS if classifies(net) else MOST_NUMBERS
    times = np.arange(1, len(answers) + 1)[: len(data.X) + most // 2][-most:]
    line = len(data.X) if test else max(1, len(data.X) - max(1, len(times) // 2))  # the last row before it
    ax = canvas(ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    notes = [f"Rows {times[0]:,} to {times[-1]:,} of {len(answers):,}."] if len(times) < len(answers) else []
    judge, judged = parts[-1]
    measures, whose = judge.report().measures(judged.X, judged.y), "the test rows" if test else "the given rows"
    if classifies(net):
        labels = labels_of(net, data)
        wanted, given = (class_indices(labels, values[times - 1]) for values in (targets, answers))
        entries = _labels(ax, times, wanted, given)
        name_ticks(ax.yaxis, list(labels))
        notes.append(f"{measures['accuracy']:.1%} of {whose} are right.")
    else:
        wanted, given = (np.reshape(values, (len(answers), -1))[times - 1, 0] for values in (targets, answers))
        entries = [
            (ax.plot(times, wanted, color=PALE, linewidth=4)[0], "target"),
            (ax.plot(times, given, color=COLOURS[0], linewidth=1.2)[0], "answer"),
        ]
        if (rmse := measures.get("rmse")) is not None:
            notes.append(f"RMSE {number(rmse)} on {whose}.")
    if test:
        notes.append("The test rows begin at the dotted line.")
    if forecasts := not classifies(net) and net.report().can_forecast():
        steps = (times[-1] - line) * (2 if test else 3) // 2
        entries.append((_own_course(ax, net, data.X[:line], targets[:line], max(1, steps)), "from its own outputs"))
        notes.append(f"From {'there' if test else 'the dotted line'} on, the dashed curve gets no more inputs.")
    if test or forecasts:
        ax.axvline(line + 0.5, color=GREY, linestyle=":", linewidth=1)
    legend(ax, entries, loc="upper center", bbox_to_anchor=(0.5, -0.12), ncols=3)
    return label(ax, title_of(net, data), " ".join(notes), x="time (row)", y=data.targets[0])


def _labels(ax: Axes, times: np.ndarray, wanted: np.ndarray, given: np.ndarray) -> list[tuple[Any, str]]:
    right = wanted == given
    ax.margins(y=0.3)
    return [
        (ax.plot(times, wanted, "o-", color=PALE, markersize=9, linewidth=0.8)[0], "target"),
        (ax.plot(times[right], given[right], "o", color=COLOURS[0], markersize=5)[0], "right answer"),
        (ax.plot(times[~right], given[~right], "X", color=COLOURS[4], markersize=7)[0], "wrong answer"),
    ]


def _own_course(ax: Axes, net: Network, X: np.ndarray, y: np.ndarray, steps: int) -> Any:
    """Draw the forecast after these rows. One that runs away leaves the frame."""
    values = net.forecast(steps, X, y).reshape(steps, -1)[:, 0]
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    return ax.plot(len(X) + 1 + np.arange(steps), values, "--", color=COLOURS[4], linewidth=1.5)[0]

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
    """The last rows' targets and answers. For numbers, also how it goes on from its own outputs, where it can."""
    data = subject("series", net, X, y, needs="y")
    answers, targets = net.as_labels(net.predict(data.X)), np.asarray(data.y)
    times = np.arange(1, len(answers) + 1)[-(MOST_LABELS if classifies(net) else MOST_NUMBERS) :]
    ax = canvas(ax)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    notes = [f"The last {len(times):,} of {len(answers):,} rows."] if len(times) < len(answers) else []
    if classifies(net):
        labels = labels_of(net, data)
        wanted, given = (class_indices(labels, values[times - 1]) for values in (targets, answers))
        entries = _labels(ax, times, wanted, given)
        name_ticks(ax.yaxis, list(labels))
        notes.append(f"{np.mean(answers == targets):.1%} of all the rows are right.")
    else:
        wanted, given = (np.reshape(values, (len(answers), -1))[:, 0] for values in (targets, answers))
        entries = [
            (ax.plot(times, wanted[times - 1], color=PALE, linewidth=4)[0], "target"),
            (ax.plot(times, given[times - 1], color=COLOURS[0], linewidth=1.2)[0], "answer"),
        ]
        notes.append(f"RMSE {number(np.sqrt(np.mean((given - wanted) ** 2)))}.")
        if net.report().can_forecast():
            entries.append((_own_course(ax, net, data.X, len(times) // 2), "from its own outputs"))
            notes.append("From the dotted line on, the dashed curve gets no more inputs.")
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


def _own_course(ax: Axes, net: Network, X: np.ndarray, steps: int) -> Any:
    """Draw the forecast of the last rows, and half as many beyond them. One that runs away leaves the frame."""
    steps = max(steps, 1)
    known = max(len(X) - steps, 1)
    values = net.forecast(steps + steps // 2, X[:known])
    low, high = ax.get_ylim()
    ax.set_ylim(low - 0.1 * (high - low), high + 0.1 * (high - low))
    ax.axvline(known, color=GREY, linestyle=":", linewidth=1)
    times = known + 1 + np.arange(len(values))
    return ax.plot(times, values.reshape(len(values), -1)[:, 0], "--", color=COLOURS[4], linewidth=1.5)[0]

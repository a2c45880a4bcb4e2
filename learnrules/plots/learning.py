"""How learning went, and how well it ended."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices
from learnrules.rules.errors import unknown

from .style import canvas, colour, colour_bar, label, legend, name_ticks, table
from .subject import Rows, Targets, labels_of, subject, title_of

MEASURES = {"errors": "rows wrong", "length": "length of the weights", "sse": "sum of squared errors"}


def curve(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, measure: str = "") -> Axes:
    """The loss in each epoch, on the training and the validation rows; or another `measure` of `history_`."""
    data, history = subject("curve", net, X, y), net.history_
    measure = measure or net.report().curve()
    if measure not in history:
        raise unknown("measure", measure, history)
    ax, epochs = canvas(ax), history["epoch"]
    lines = {"training": history[measure], "validation": history.get(f"validation_{measure}")}
    drawn = {name: values for name, values in lines.items() if values is not None}
    entries = []
    for k, (name, values) in enumerate(drawn.items()):
        pen: dict[str, Any] = {"linestyle": ("-", "--")[k], "marker": "o" if len(epochs) <= 30 else ""}
        entries.append((ax.plot(epochs, values, color=colour(k), linewidth=2, **pen)[0], name))
    everything = np.concatenate(list(drawn.values()))
    if np.nanmin(everything) > 0 and np.nanmax(everything) > 100 * np.nanmin(everything):
        ax.set_yscale("log")
    elif measure == "errors":
        ax.set_ylim(bottom=-0.03 * max(1, np.nanmax(everything)))
        ax.yaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
    ax.grid(alpha=0.25)
    legend(ax, entries if len(entries) > 1 else [], loc="best")
    return label(ax, title_of(net, data), x="epoch", y=MEASURES.get(measure, measure))


def confusion(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
    """How many rows of each class were given each answer. If a data set has test rows, it counts those."""
    data = subject("confusion", net, X, y, needs="y")
    labels = labels_of(net, data)
    rows, judge = (data.test, net.after(data.X)) if data.test else (data, net)
    counts = np.zeros((len(labels), len(labels)))
    answers = net.as_labels(judge.predict(rows.X))
    np.add.at(counts, (class_indices(labels, np.asarray(rows.y)), class_indices(labels, answers)), 1)
    ax = canvas(ax, *((7, 5) if len(labels) <= 16 else (8.5, 7.5)))
    colour_bar(ax, table(ax, counts, ".0f", cmap="Blues", vmin=0), "rows", whole=True)
    ax.set_aspect("equal")
    name_ticks(ax.xaxis, list(labels))
    name_ticks(ax.yaxis, list(labels))
    whose = "test rows" if data.test else "rows"
    note = f"{counts.trace():,.0f} of {len(rows.X):,} {whose} right ({counts.trace() / len(rows.X):.1%})"
    return label(ax, title_of(net, data), note, x="predicted", y="true")

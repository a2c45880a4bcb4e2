"""A classifier's answers, class by class."""

import numpy as np
from matplotlib.axes import Axes

from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices

from .style import canvas, colour_bar, label, name_ticks, table
from .subject import Rows, Targets, labels_of, subject, title_of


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

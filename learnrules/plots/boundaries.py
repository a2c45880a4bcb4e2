"""Where a network's answer changes: among its inputs, and among its hidden units."""

import dataclasses
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from learnrules.data.dataset import Dataset, numbered
from learnrules.data.shown import plane, some_rows
from learnrules.networks import Network
from learnrules.networks.core.drawing import Hyperplane
from learnrules.networks.core.inputs import class_indices

from .lettering import name_points, short
from .plane import decisions, dots, flat, frame, held, notes_on_rows, regions, ring, show_rows, spread_out
from .style import DASHES, GREY, INK, canvas, colour, is_small, label, legend, name_ticks, number
from .subject import Choice, Rows, Targets, all_rows, classifies, labels_of, parts_of, row_names, subject, title_of

MOST_LINES = 10


def boundary(
    net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None, bare: bool = False
) -> Axes:
    """The region of each class, or the cell of each competing unit, with the data on top.

    `axes` chooses the inputs to draw along; the others are held at their means. `bare` leaves out all text.
    """
    data = subject("boundary", net, X, y)
    combined = net.report().decides_each_output()
    if combined:
        data = _with_combinations(net, data)
    if bare:
        data = dataclasses.replace(data, row_names=None)
    pair, labels = plane(data, axes), labels_of(net, data)
    extent = all_rows(data) if len(data.X) else _reach(net)
    if combined and not len(labels):
        labels = np.unique(decisions(net, net.predict(extent)))
    centre, window = (data.X if len(data.X) else extent).mean(axis=0, dtype=float), flat(extent, pair)
    by_class = len(pair) == 1 and data.y is not None and len(labels) > 0
    if by_class:  # along one input, each class has a row
        window[:, 1] = np.resize([0, len(labels) - 1], len(window))

    def place(part: Dataset) -> np.ndarray:
        points = spread_out(part, data, pair)
        if by_class and part.y is not None:
            points[:, 1] = class_indices(labels, np.asarray(part.y))
        return points

    ax, size = canvas(ax), (0.75 if len(data.X) <= 16 else 0.35) if bare else 1
    frame(ax, window)
    regions(ax, net, centre, pair, labels)
    entries = show_rows(ax, data, place, labels, size)
    if (classifies(net) or combined) and data.y is not None:
        shown = [some_rows(part)[0] for part in parts_of(data) if part.y is not None]
        wrong = [place(part)[decisions(net, net.predict(part.X)) != part.y] for part in shown]
        entries += ring(ax, np.vstack(wrong), sum(len(part.X) for part in shown), size)
    marks = net.report().marks()
    if net.clusters and marks.points is not None and not bare:
        units = flat(marks.points, pair)
        entries.append((dots(ax, units, s=45, color=INK, marker="+", zorder=5), "unit"))
    if bare:
        ax.set(xticks=[], yticks=[])
        return ax

    names = [data.features[place] for place in pair]
    equations = [_line(ax, in_slice(marks.line, centre, pair), names)] if marks.line else []
    for unit, line in enumerate(marks.unit_lines[:MOST_LINES]):
        name = f"unit {short(net.classes_[unit], 16) if classifies(net) else unit + 1}"
        pen: dict[str, Any] = {
            "color": colour(unit) if classifies(net) else INK,
            "linestyle": DASHES[unit % len(DASHES)],
        }
        equation = _line(ax, in_slice(line, centre, pair), names, pen)
        equations += [f"{name}: {equation}"] if len(marks.unit_lines) <= 3 and not is_small(ax) else []
        entries.append((ax.plot([], [], **pen)[0], name))
    if by_class:
        name_ticks(ax.yaxis, list(labels))
    elif len(pair) == 1:
        ax.set_yticks([])
    legend(ax, entries, data.targets[0] if len(labels) and data.targets else "")
    up = names[1] if len(pair) == 2 else data.targets[0] if by_class else ""
    notes = [*equations, held(data, centre, pair), *notes_on_rows(data, pair)]
    return label(ax, title_of(net, data), *notes, x=names[0], y=up)


def _with_combinations(net: Network, data: Dataset) -> Dataset:
    """With each row's yes/no targets as one class."""
    if data.y is None:
        return data
    test = data.test and _with_combinations(net, data.test)
    targets = [" ".join(data.targets)]
    return dataclasses.replace(data, y=decisions(net, data.y), targets=targets, task="classify", test=test)


def in_slice(line: Hyperplane, centre: np.ndarray, pair: list[int]) -> Hyperplane:
    """The line along the chosen inputs, with the others as in `centre`."""
    return line._replace(w=line.w[pair], b=line.b + np.delete(line.w, pair) @ np.delete(centre, pair))


def _reach(net: Network) -> np.ndarray:
    """Rows that span a window, where there are no data: the prototypes or stored rows, else ±1."""
    points = net.report().points()
    return net.unscaled(np.outer([-1, 1], np.ones(net.n_features_in_))) if points is None else points


def _line(ax: Axes, line: Hyperplane, names: list[str], look: dict[str, Any] | None = None) -> str:
    """Draw the line of an output unit, or both edges of its dead zone, and return the equation."""
    w, b, level, zone = line
    if not w.any():
        return "No line: the weights of these inputs are 0"
    window = np.array([ax.get_xlim(), ax.get_ylim()])
    normal, middle, span = np.append(w, 0)[:2] / np.abs(w).max(), window.mean(axis=1), np.ptp(window, axis=1)
    along = np.array([-normal[1], normal[0]])
    along /= np.abs(along / span).max()
    for edge in (level + zone, level - zone) if zone else (level,):
        on = middle + normal * ((edge - b) / np.abs(w).max() - normal @ middle) / (normal @ normal)
        axis = int(np.abs(along / span).argmax())
        on += along * (middle - on)[axis] / along[axis]  # slide to the middle of the window
        pen: dict[str, Any] = {"color": INK} if edge >= level else {"color": GREY, "linestyle": "--"}
        pen |= look or {}
        ax.plot(*np.transpose([on - along, on + along]), linewidth=1.8, gid="line", **pen)

    # Inputs far from 0, such as years, need more digits to place the line.
    form = f".{3 + int(np.log10(max(1, 3 * np.abs(middle / span).max())))}g"
    terms = [(weight, f"·{short(name, 20)}") for weight, name in zip(w, names)]
    terms += [(b, "")] if abs(b) > 1e-12 * np.abs(w).max() else []
    left = " + ".join(number(value, form) + name for value, name in terms).replace("+ −", "− ")
    return f"{left} = ±{number(zone)} (the dead zone)" if zone else f"{left} = {number(level, form)}"


def hidden(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
    """The rows in the plane of two features of `transform`, with the output's line where it reads just those two.

    Of several hidden layers it shows the narrowest. `axes` chooses the units, as h1, h2, ... or by number.
    """
    data = subject("hidden", net, X, y, needs="X")
    labels, report = labels_of(net, data), net.report()
    seen = _as_features(net, data)
    pair, count = plane(seen, axes), seen.X.shape[1]
    names = [seen.features[place] for place in pair]
    order = np.sort(all_rows(seen)[:, pair[0]])

    def place(part: Dataset) -> np.ndarray:
        """Along a single feature, the rows are spread out by their rank."""
        points = flat(part.X, pair)
        if len(pair) == 1:
            points[:, 1] = 1 + np.searchsorted(order, points[:, 0])
        return points

    ax = canvas(ax)
    frame(ax, np.vstack([place(part) for part in parts_of(seen)]))
    legend(ax, show_rows(ax, seen, place, labels), data.targets[0] if len(labels) and data.targets else "")
    note = f"{len(pair)} of {count} units" if count > len(pair) else ""
    if len(pair) == count and (line := report.hidden_line()):
        note = _line(ax, line._replace(w=line.w[pair]), names)
    if len(data.X) <= 8 and data.X.shape[1] <= 3 and not seen.row_names:
        name_points(ax, place(seen), [f"({', '.join(map(number, row))})" for row in data.X], clear=8)
    across, up = [*(f"{report.feature_kind()} {place + 1} (h{place + 1})" for place in pair), "rank of the row"][:2]
    title = f"{title_of(net, data)}: {'the features' if len(net.weights_) == 1 else 'the hidden layer'}"
    return label(ax, title, note, some_rows(data)[1], x=across, y=up)


def _as_features(net: Network, data: Dataset) -> Dataset:
    """Some rows as `transform` gives them. A few that have neither names nor targets are named by their numbers."""
    shown = some_rows(data)[0]
    features = np.asarray(net.transform(shown.X))
    numbers = shown.y is None and len(shown.X) <= 40 and shown.X.shape[1] > 3
    names = row_names(shown) if numbers else shown.row_names
    test = data.test and _as_features(net, data.test)
    columns = numbered("h", features.shape[1])
    return Dataset("", features, shown.y, columns, data.targets, names, test=test, task=data.task)

"""Where a network's answer changes: among its inputs, and among its hidden units."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes

from learnrules.data.dataset import Dataset, numbered
from learnrules.networks import Network
from learnrules.networks.core.drawing import Hyperplane
from learnrules.networks.core.inputs import class_indices

from .plane import dots, flat, frame, held, regions, ring, scatter
from .style import GREY, INK, canvas, label, legend, name_ticks, number, short
from .subject import classifies, labels_of, plane, some_rows, subject, title_of


def boundary(
    net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None, bare: bool = False
) -> Axes:
    """The region of each class, or the cell of each competing unit, with the data on top.

    `axes` chooses the inputs to draw along; the others are held at their means. `bare` leaves out all text.
    """
    data = subject("boundary", net, X, y)
    pair, labels, (shown, sampled) = plane(data, axes), labels_of(net, data), some_rows(data)
    extent = data.X if len(data.X) else _reach(net)
    centre, points, window = extent.mean(axis=0, dtype=float), flat(shown.X, pair), flat(extent, pair)
    by_class = len(pair) == 1 and shown.y is not None and len(labels) > 0
    if by_class:  # along one input, each class has a row
        points[:, 1], window[:, 1] = (
            class_indices(labels, np.asarray(shown.y)),
            np.resize([0, len(labels) - 1], len(window)),
        )

    ax, size = canvas(ax), (0.75 if len(points) <= 16 else 0.35) if bare else 1
    frame(ax, window)
    regions(ax, net, centre, pair, labels)
    entries = scatter(ax, points, shown.y, labels, size)
    if classifies(net) and shown.y is not None:
        entries += ring(ax, points[net.as_labels(net.predict(shown.X)) != shown.y], len(points), size)
    marks = net.report().marks()
    if net.clusters and marks.points is not None and not bare:
        units = flat(marks.points, pair)
        entries.append((dots(ax, units, s=45, color=INK, marker="+", zorder=5), "unit"))
    if bare:
        ax.set(xticks=[], yticks=[])
        return ax

    names = [data.features[place] for place in pair]
    equation = ""
    if line := marks.line:
        b = line.b + np.delete(line.w, pair) @ np.delete(centre, pair)
        equation = _line(ax, line._replace(w=line.w[pair], b=b), names)
    if by_class:
        name_ticks(ax.yaxis, list(labels))
    elif len(pair) == 1:
        ax.set_yticks([])
    legend(ax, entries, data.targets[0] if len(labels) and data.targets else "")
    up = names[1] if len(pair) == 2 else data.targets[0] if by_class else ""
    return label(ax, title_of(net, data), equation, held(data, centre, pair), sampled, x=names[0], y=up)


def _reach(net: Network) -> np.ndarray:
    """Rows that span a window, where there are no data: the prototypes or stored rows, else ±1."""
    points = net.report().points()
    return net.unscaled(np.outer([-1, 1], np.ones(net.n_features_in_))) if points is None else points


def _line(ax: Axes, line: Hyperplane, names: list[str]) -> str:
    """Draw the line of a lone output unit, or both edges of its dead zone, and return the equation."""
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
        ax.plot(*np.transpose([on - along, on + along]), linewidth=1.8, gid="line", **pen)

    # Inputs far from 0, such as years, need more digits to place the line.
    form = f".{3 + int(np.log10(max(1, 3 * np.abs(middle / span).max())))}g"
    terms = [(weight, f"·{short(name, 20)}") for weight, name in zip(w, names)]
    terms += [(b, "")] if abs(b) > 1e-12 * np.abs(w).max() else []
    left = " + ".join(number(value, form) + name for value, name in terms).replace("+ −", "− ")
    return f"{left} = ±{number(zone)} (the dead zone)" if zone else f"{left} = {number(level, form)}"


def hidden(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None) -> Axes:
    """The data as two hidden units see them, with the output's line where it reads just those two.

    Of several hidden layers it shows the narrowest. `axes` chooses the units, as h1, h2, ... or by number.
    """
    data = subject("hidden", net, X, y, needs="X")
    (shown, sampled), labels = some_rows(data), labels_of(net, data)
    outputs = np.asarray(net.transform(shown.X))
    seen = Dataset("", outputs, shown.y, numbered("h", outputs.shape[1]), task=data.task)
    pair, count = plane(seen, axes), seen.X.shape[1]
    ax, points, names = canvas(ax), flat(seen.X, pair), [seen.features[place] for place in pair]
    frame(ax, points)
    legend(ax, scatter(ax, points, shown.y, labels), "".join(data.targets[:1]))
    note = f"{len(pair)} of {count} hidden units" if count > len(pair) else ""
    if len(pair) == count and (line := net.report().hidden_line()):
        note = _line(ax, line._replace(w=line.w[pair]), names)
    if len(points) <= 8 and data.X.shape[1] <= 3:
        _name_points(ax, points, shown.X)
    across, up = [*(f"hidden unit {name}" for name in names), ""][:2]
    return label(ax, f"{title_of(net, data)}: the hidden layer's view", note, sampled, x=across, y=up)


def _name_points(ax: Axes, points: np.ndarray, rows: np.ndarray) -> None:
    """Write each row's inputs beside its point, toward the middle. Rows that land together share a label."""
    window = np.array([ax.get_xlim(), ax.get_ylim()])
    places = (points - window.mean(axis=1)) / np.ptp(window, axis=1)
    first = (np.abs(places[:, None] - places).max(axis=2) < 0.04).argmax(axis=1)
    for index in np.unique(first):
        words = ", ".join(f"({', '.join(map(number, row))})" for row in rows[first == index])
        side, shift = ("left", 12) if places[index, 0] < 0 else ("right", -12)
        ax.annotate(words, points[index], (shift, 0), textcoords="offset points", ha=side, va="center")

"""What units learn without a teacher: prototypes, maps and directions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core.drawing import Lattice
from learnrules.networks.core.inputs import class_indices

from .plane import dots, flat, frame, held, regions, scatter, swatch
from .replay import Replay
from .style import GREY, INK, VERBATIM, canvas, colour, colour_bar, label, legend, short
from .subject import labels_of, plane, some_rows, subject, title_of


def _over_data(
    ax: Axes, net: Network, data: Dataset, pair: list[int], marks: np.ndarray, key: list, note: str = ""
) -> Axes:
    """Draw the data in a window that also holds the `marks`, and label the picture."""
    shown, sampled = some_rows(data)
    frame(ax, np.vstack([flat(data.X, pair), marks.reshape(-1, 2)]))
    legend(ax, scatter(ax, flat(shown.X, pair), shown.y, labels_of(net, data), 0.7) + key)
    across, up = [*(data.features[place] for place in pair), ""][:2]
    return label(ax, title_of(net, data), note, sampled, x=across, y=up)


def _trails(path: list[np.ndarray]) -> np.ndarray:
    """Each final unit's position at each stage. Before a unit is added, it waits where it will start."""
    stages = [np.array(path[-1])]
    for units in path[-2::-1]:
        later = stages[-1]
        stages.append(np.vstack([units[: len(later)], later[len(units) :]]))
    return np.array(stages[::-1])


def prototypes(
    net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None, path: Any = None
) -> Axes:
    """The prototypes in their Voronoi cells, and the paths that took them there.

    `path` lists their positions at each stage. Left out, a copy learns these data again to find it.
    """
    data = subject("prototypes", net, X, y)
    pair = plane(data, axes)
    units = np.array(net.report().points())
    if path is None and len(data.X):
        path = [np.array(stage.report().points()) for _, stage in Replay(net, data, 40)]
    if path is None or np.shape(path[-1]) != units.shape or not np.allclose(path[-1], units):
        path = [units]  # it learned from other data, so that path is not its own
    ax = canvas(ax)
    trails = flat(_trails(path), pair)
    key: list = [(dots(ax, trails[-1], s=130, marker="X", color=INK, edgecolors="white", zorder=6), "prototype")]
    if len(trails) > 1:
        faint = min(1.0, 3 / len(units))  # many paths must not hide the data
        paths = list(trails.swapaxes(0, 1))
        ax.add_collection(LineCollection(paths, colors=INK, lw=1, alpha=faint, zorder=4, gid="path"))
    start = dots(ax, trails[0], s=35, color="white", edgecolors=INK, zorder=5)
    centre = (data.X if len(data.X) else units).mean(axis=0, dtype=float)
    if len(data.X):
        key.append((start, "start"))
    _over_data(ax, net, data, pair, trails, key, held(data, centre, pair))
    regions(ax, net, centre, pair, labels_of(net, data))
    return ax


def lattice(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None) -> Axes:
    """A map's units among the data, each joined to its neighbours on the lattice."""
    data = subject("lattice", net, X, y)
    report = net.report()
    pair = plane(data, axes)
    ax = canvas(ax)
    units = flat(np.array(report.points()), pair)
    links = list(units[report.lattice().links])
    ax.add_collection(LineCollection(links, colors=INK, linewidths=1.1, zorder=4, gid="lattice"))
    marks = dots(ax, units, s=np.clip(2500 / len(units), 6, 40), color=INK, zorder=5)
    return _over_data(ax, net, data, pair, units, [(marks, "unit")])


def _tiles(ax: Axes, units: Lattice, **paint: Any) -> PolyCollection:
    """A square or a hexagon for each unit, at its place on the lattice."""
    sides = units.sides
    turn = (np.arange(sides) + 0.5) * 2 * np.pi / sides
    corners = np.column_stack([np.cos(turn), np.sin(turn)]) / (2 * np.cos(np.pi / sides))
    shapes = units.places[:, None, ::-1] + corners
    ax.add_collection(tiles := PolyCollection(list(shapes), edgecolors="white", **paint))
    (left, top), (right, bottom) = shapes.min(axis=(0, 1)), shapes.max(axis=(0, 1))
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.set_axis_off()
    return tiles


def u_matrix(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """Each unit's distance from its neighbours. Dark ridges separate the clusters."""
    data = subject("u-matrix", net, X, y)
    ax = canvas(ax)
    units = net.report().lattice()
    colour_bar(ax, _tiles(ax, units, array=units.u_matrix().ravel(), cmap="bone_r"), "distance to neighbours")
    return label(ax, f"{title_of(net, data)}: U-matrix")


def hits(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The rows that each unit wins: by their names, or else counted and marked by commonest class."""
    data = subject("hits", net, X, y, needs="X")
    units = net.report().lattice()
    places = units.places[:, ::-1]
    winners = net.report().winners(data.X)
    labels = labels_of(net, data)
    ax, counts = canvas(ax), np.bincount(winners, minlength=len(places))
    room = 300 / (np.ptp(places, axis=0).max() + 1)  # about the side of a tile, in points
    classed = data.y is not None and len(labels) > 0
    index = class_indices(labels, np.asarray(data.y)) if classed else np.zeros_like(winners)
    named = data.row_names is not None and len(data.X) <= 200
    paint = [to_rgba(GREY, 0.07)] * len(places)
    for unit in np.flatnonzero(counts):
        (across, down), k = places[unit], int(np.bincount(index[winners == unit]).argmax())
        paint[unit] = to_rgba(colour(k), 0.15 + 0.4 * counts[unit] / counts.max())
        words, size = f"{counts[unit]:,}", min(11, room / 3)
        if named:
            names = [short(data.row_names[row], 12) for row in np.flatnonzero(winners == unit)]  # type: ignore[index]
            words = "\n".join(names if len(names) <= 4 else [*names[:3], f"+{len(names) - 3}"])
            size = min(11, max(5, room / 4.5))
        elif classed:
            mark = swatch(k)
            mark.set(data=([across], [down - 0.17]), markersize=min(10, room / 3.5))
            ax.add_line(mark)
            down += 0.2
        if named or size >= 5:
            ax.text(across, down, words, ha="center", va="center", fontsize=size, **VERBATIM)
    _tiles(ax, units, facecolors=paint)
    legend(ax, [(swatch(k), name) for k, name in enumerate(labels)] if classed else [], "commonest")
    return label(ax, title_of(net, data), "The rows that each unit wins")


def directions(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None) -> Axes:
    """Each unit's weights as an arrow over the data, two standard deviations of the data along it long."""
    data = subject("directions", net, X, y, needs="X")
    pair, w = plane(data, axes), net.weights_[0][:8].astype(float)
    w /= np.maximum(np.abs(w).max(axis=1, keepdims=True), 1e-300)
    w /= np.maximum(np.linalg.norm(w, axis=1, keepdims=True), 1e-300)
    seen = net.scaled(some_rows(data)[0].X)
    middle = seen.mean(axis=0)
    start, tips = (
        flat(net.unscaled(rows), pair) for rows in (middle, middle + 2 * (seen @ w.T).std(axis=0)[:, None] * w)
    )
    ax, key, first = canvas(ax), [], len(labels_of(net, data))
    for unit, tip in enumerate(tips):
        ink = colour(first + unit)
        arrow = {"arrowstyle": "-|>", "color": ink, "linewidth": 3, "mutation_scale": 20, "shrinkA": 0, "shrinkB": 0}
        ax.annotate("", tip, tuple(start), arrowprops=arrow, zorder=5)
        ax.annotate(str(unit + 1), tip, (5, 5), textcoords="offset points", fontweight="bold", zorder=6)
        key.append((Line2D([], [], color=ink, linewidth=3), f"unit {unit + 1}"))
    note = f"{len(pair)} of {len(middle)} inputs" if len(middle) > 2 else ""
    note += f"; the first {len(w)} of {len(net.weights_[0])} units" if len(w) < len(net.weights_[0]) else ""
    _over_data(ax, net, data, pair, tips, key, note.removeprefix("; "))
    spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    if spans.max() < 5 * spans.min():  # right angles then look right
        ax.set_aspect("equal")
    return ax

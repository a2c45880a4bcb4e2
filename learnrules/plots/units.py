"""Units among the data: prototypes, maps, centres and directions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.lines import Line2D
from matplotlib.patches import Ellipse

from learnrules.data import Dataset
from learnrules.data.shown import plane, some_rows
from learnrules.networks import Network
from learnrules.networks.core.drawing import Bumps
from learnrules.networks.core.inputs import class_indices
from learnrules.networks.core.words import counted

from .lettering import name_points
from .plane import dots, flat, frame, held, notes_on_rows, regions, scatter, show_rows, spread_out, test_entry
from .replay import Replay
from .style import COLOURS, INK, canvas, colour, is_small, label, legend, name_ticks, number
from .subject import Choice, Rows, Targets, all_rows, labels_of, parts_of, subject, title_of


def _over_data(
    ax: Axes, net: Network, data: Dataset, pair: list[int], marks: np.ndarray, key: list, note: str = ""
) -> Axes:
    """Draw the data in a window that also holds the `marks`, and label the picture."""
    frame(ax, np.vstack([flat(all_rows(data), pair), marks.reshape(-1, 2)]))
    labels = labels_of(net, data)
    entries = show_rows(ax, data, lambda part: spread_out(part, data, pair), labels, 0.7)
    legend(ax, entries + key, data.targets[0] if len(labels) and data.targets else "")
    across, up = [*(data.features[place] for place in pair), ""][:2]
    if len(pair) == 1:
        ax.set_yticks([])
    return label(ax, title_of(net, data), note, *notes_on_rows(data, pair), x=across, y=up)


def _trails(path: list[np.ndarray]) -> np.ndarray:
    """Each final unit's position at each stage. Before a unit is added, it waits where it will start."""
    stages = [np.array(path[-1])]
    for units in path[-2::-1]:
        later = stages[-1]
        stages.append(np.vstack([units[: len(later)], later[len(units) :]]))
    return np.array(stages[::-1])


def prototypes(
    net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None, path: Any = None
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


def lattice(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
    """A map's units among the data, each joined to its neighbours on the lattice."""
    data = subject("lattice", net, X, y)
    report = net.report()
    pair = plane(data, axes)
    ax = canvas(ax)
    units = flat(np.array(report.points()), pair)
    links = list(units[report.lattice().links])
    ink, width = (COLOURS[0], 0.8) if data.row_names and data.y is None else (INK, 1.1)  # names are in black
    ax.add_collection(LineCollection(links, colors=ink, linewidths=width, zorder=4, gid="lattice"))
    marks = dots(ax, units, s=np.clip(2500 / len(units), 6, 15 if is_small(ax) else 40), color=ink, zorder=5)
    note = f"Along {len(pair)} of {len(data.features)} inputs" if len(data.features) > len(pair) else ""
    return _over_data(ax, net, data, pair, units, [(marks, "unit")], note)


def centres(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
    """The centres of radial units among the data, with their widths. Along one input it draws each whole bump."""
    data = subject("centres", net, X, y)
    bumps, pair = net.report().bumps(), plane(data, axes)
    ax = canvas(ax)
    if len(pair) == 1:
        return _bumps(ax, net, data, bumps, pair[0])
    units = flat(bumps.centres, pair)
    key: list = [(dots(ax, units, s=50, marker="X", color=INK, edgecolors="white", linewidths=0.5, zorder=6), "centre")]
    if bumps.widths is not None:
        across, up = 2 * bumps.widths[pair]
        pen: dict[str, Any] = {"color": INK, "alpha": float(np.clip(5 / len(units), 0.15, 0.6)), "linewidth": 1}
        for x, height in units:
            ax.add_patch(Ellipse((x, height), across, up, fill=False, zorder=2, gid="width", **pen))
        key.append((Line2D([], [], **pen), "width σ"))
    note = counted(len(units), "centre") + (f", along 2 of {len(data.features)} inputs" if data.X.shape[1] > 2 else "")
    return _over_data(ax, net, data, pair, units, key, note)


def _bumps(ax: Axes, net: Network, data: Dataset, bumps: Bumps, along: int) -> Axes:
    """The targets above, and below them each unit's output, from 0 to 1, with the other inputs at its centre."""
    labels, parts = labels_of(net, data), [some_rows(part)[0] for part in parts_of(data) if part.y is not None]

    def place(part: Dataset) -> np.ndarray:
        y = np.asarray(part.y)
        heights = class_indices(labels, y) if len(labels) else y.reshape(len(y), -1)[:, 0]
        return np.column_stack([part.X[:, along], heights])

    reach = np.append(all_rows(data)[:, along], bumps.centres[:, along])
    across = np.linspace(reach.min() - 0.05 * np.ptp(reach), reach.max() + 0.05 * np.ptp(reach), 200)
    key: list = []
    for index, part in enumerate(parts):
        key = scatter(ax, place(part), part.y, labels, 0.7, hollow=index == 1, among=len(all_rows(data)))
    key += [test_entry()] if len(parts) > 1 else []
    if len(data.features) == 1 and not len(labels):
        answers = net.predict(across[:, None]).reshape(len(across), -1)[:, 0]
        key.append((ax.plot(across, answers, color=COLOURS[4], linewidth=2, zorder=4)[0], "answer"))
    low, high = ax.get_ylim()
    if len(labels):
        name_ticks(ax.yaxis, list(labels))
    else:
        ax.set_yticks([tick for tick in ax.get_yticks() if low <= tick <= high])
    floor, height = low - 0.4 * (high - low), 0.33 * (high - low)
    for unit, centre in enumerate(bumps.centres):
        rows = np.tile(centre, (len(across), 1))
        rows[:, along] = across
        outputs = np.asarray(net.transform(rows))[:, unit]
        (bump,) = ax.plot(across, floor + height * outputs, color=COLOURS[0], linewidth=1, alpha=0.7, gid="bump")
    tops = np.column_stack([bumps.centres[:, along], np.full(len(bumps.centres), floor + height)])
    key += [(dots(ax, tops, s=30, marker="X", color=INK, linewidths=0, zorder=6), "centre"), (bump, "a unit's output")]
    ax.set_ylim(floor, high)
    legend(ax, key)
    width = "" if bumps.widths is None else f", of width σ = {number(bumps.widths[along])}"
    note = f"{counted(len(tops), 'centre')}{width}. Their outputs, from 0 to 1, are drawn below the data."
    return label(ax, title_of(net, data), note, x=data.features[along], y=data.targets[0] if data.targets else "answer")


def directions(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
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
        key.append((Line2D([], [], color=ink, linewidth=3), f"unit {unit + 1}"))
    if not data.row_names:
        name_points(ax, tips, [str(unit + 1) for unit in range(len(tips))])
    note = f"{len(pair)} of {len(middle)} inputs" if len(middle) > 2 else ""
    note += f"; the first {len(w)} of {len(net.weights_[0])} units" if len(w) < len(net.weights_[0]) else ""
    _over_data(ax, net, data, pair, tips, key, note.removeprefix("; "))
    spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
    if spans.max() < 5 * spans.min():  # right angles then look right
        ax.set_aspect("equal")
    return ax

"""What pictures of the input space are made of: a window, points, and regions."""

from collections.abc import Callable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from learnrules.data import Dataset
from learnrules.data.shown import some_rows
from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices

from .lettering import name_points, short
from .style import GREY, INK, colour, colour_bar, is_small, marker, number, tint
from .subject import MOST_NAMES, classifies, parts_of, row_names


def flat(rows: np.ndarray, pair: list[int]) -> np.ndarray:
    """Two columns to draw. Along a single input, the second is 0."""
    points = np.zeros((*rows.shape[:-1], 2))
    points[..., : len(pair)] = rows[..., pair]
    return points


def crowded(data: Dataset, pair: list[int]) -> bool:
    """Whether many rows would hide each other, since both inputs take only a few values."""
    return len(data.X) > 30 and len(pair) == 2 and all(len(np.unique(data.X[:2000, k])) <= 3 for k in pair)


def spread_out(part: Dataset, data: Dataset, pair: list[int]) -> np.ndarray:
    """The points of some rows of the data. If they are `crowded`, each is moved a little, the same way every time."""
    points = flat(part.X, pair)
    if crowded(data, pair):
        points += np.random.default_rng(len(points)).uniform(-0.07, 0.07, points.shape) * np.ptp(
            data.X[:, pair], axis=0
        )
    return points


def notes_on_rows(data: Dataset, pair: list[int]) -> list[str]:
    return [some_rows(data)[1], "Points that coincide are drawn a little apart." if crowded(data, pair) else ""]


def frame(ax: Axes, points: np.ndarray) -> None:
    """Fix the window around these points. A gate's corners get more room, and a tick each."""
    for axis, limits, values in zip((ax.xaxis, ax.yaxis), ("xlim", "ylim"), points.T):
        low, high = values.min(), values.max()
        levels = np.unique(values)
        room = (high - low) * (0.35 if len(levels) == 2 else 0.08) or max(1, abs(low) / 10)
        ax.set(**{limits: (low - room, high + room)})
        if len(levels) == 2:
            axis.set_ticks(levels)
    low, high = ax.get_xlim()
    if len(np.unique(points[:, 0])) != 2 and max(abs(low), abs(high)) >= 10_000:  # long numbers need more room
        ax.locator_params(axis="x", nbins=2 if is_small(ax) else 4)


def dots(ax: Axes, points: np.ndarray, **look: Any) -> Any:
    return ax.scatter(points[:, 0], points[:, 1], **look)


def point_area(ax: Axes, among: int) -> float:
    """The area of a point, in square points. Many are drawn smaller than a few."""
    return float(np.clip(500 / max(among, 1) ** 0.5, 12, 150)) * (0.6 if is_small(ax) else 1)


def scatter(
    ax: Axes, points: np.ndarray, y: Any, labels: np.ndarray, size: float = 1, hollow: bool = False, among: int = 0
) -> list:
    """The points, with classes told by shape and colour. Returns the entries for a legend."""
    area = size * point_area(ax, among or len(points))
    classed = y is not None and len(labels) > 0
    index = class_indices(labels, y) if classed else np.zeros(len(points), int)
    for k in np.unique(index):
        ink = colour(k) if classed else GREY
        look: dict[str, Any] = {"color": ink, "edgecolors": "white", "linewidths": area**0.5 / 12}
        if hollow:
            look = {"facecolors": "white", "edgecolors": ink, "linewidths": 0.4 + area**0.5 / 9, "gid": "test"}
        dots(ax, points[index == k], s=area, marker=marker(k), alpha=1 if classed else 0.6, zorder=3, **look)
    return [(swatch(k), name) for k, name in enumerate(labels)]


def test_entry() -> tuple[Line2D, str]:
    return Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="none", markersize=7), "test row"


def show_rows(
    ax: Axes, data: Dataset, place: Callable[[Dataset], np.ndarray], labels: np.ndarray, size: float = 1
) -> list:
    """Each row where `place` puts it, and the test rows hollow. Returns the entries for a legend.

    Rows take the colour of their class or, if y is an amount, of that. A few named rows get their names.
    """
    parts = [some_rows(part)[0] for part in parts_of(data) if len(part.X)]
    points = [place(part) for part in parts]
    count = sum(map(len, points))
    entries = [(swatch(k), name) for k, name in enumerate(labels)]
    entries += [test_entry()] if data.test else []
    amounts = not len(labels) and all(part.y is not None and part.y.ndim == 1 for part in parts)
    if parts and amounts and parts[0].y is not None and parts[0].y.dtype.kind in "iuf":
        scale = ScalarMappable(Normalize(parts[0].y.min(), parts[0].y.max()), "viridis")
        entries = shaded_rows(ax, parts, points, scale, size)
        colour_bar(ax, scale, data.targets[0])
    else:
        for index, (part, where) in enumerate(zip(parts, points)):
            scatter(ax, where, part.y, labels, size, hollow=index == 1, among=count)
    if parts and count <= MOST_NAMES and all(part.row_names for part in parts):
        names = [*row_names(parts[0]), *(f"{name}*" for part in parts[1:] for name in row_names(part))]
        name_points(ax, np.vstack(points), names, clear=1 + (size * point_area(ax, count)) ** 0.5 / 2)
    return entries


def shaded_rows(
    ax: Axes, parts: list[Dataset], points: list[np.ndarray], scale: ScalarMappable, size: float = 1
) -> list:
    """Rows in the colour of their first target. Test rows are triangles. Returns the entries for a legend."""
    area, entries = size * point_area(ax, sum(map(len, points))), []
    for part, where, name, shape, edge in zip(parts, points, ("training", "test"), "o^", ("white", INK)):
        inks = scale.to_rgba(np.reshape(np.asarray(part.y, float), (len(where), -1))[:, 0])
        dots(ax, where, s=area, marker=shape, facecolors=inks, edgecolors=edge, linewidths=0.6, zorder=3, gid=name)
        entries.append((Line2D([], [], color=GREY, marker=shape, mec=edge, linestyle="none"), f"{name} row"))
    return entries if len(parts) > 1 else []


def decisions(net: Network, outputs: np.ndarray) -> np.ndarray:
    """Targets or answers as classes. Several yes/no outputs make one class for each combination, such as "0 1"."""
    if classifies(net):
        return net.as_labels(outputs)
    combinations, index = np.unique(np.reshape(outputs, (len(outputs), -1)), axis=0, return_inverse=True)
    return np.array([" ".join(number(float(value)) for value in row) for row in combinations])[index.ravel()]


def swatch(index: int) -> Line2D:
    return Line2D([], [], color=colour(index), marker=marker(index), linestyle="none", markersize=8)


def ring(ax: Axes, points: np.ndarray, among: int, size: float = 1) -> list:
    """Rings around the rows that are answered wrongly, and their entry for a legend."""
    if not len(points):
        return []
    area = size * 3.2 * point_area(ax, among)
    width = 1.5 if among <= 16 else 0.6
    dots(ax, points, s=area, facecolors="none", edgecolors=INK, linewidths=width, zorder=4, gid="wrong")
    return [(Line2D([], [], color=INK, marker="o", fillstyle="none", linestyle="none", markersize=11), "wrong")]


def regions(ax: Axes, net: Network, centre: np.ndarray, pair: list[int], labels: np.ndarray) -> None:
    """Tint the window by the network's answer, with the other inputs as in `centre`."""
    decides = classifies(net) or net.report().decides_each_output()
    answers = len(labels) if decides else len(net.weights_[0])
    cost = max(net.n_parameters_ / 20, len(centre), 2 * answers, len(net.weights_[0]) / 20)
    side = int(np.clip((4e6 / cost) ** 0.5, 30, 240))
    across = np.linspace(*ax.get_xlim(), side)
    up = np.linspace(*ax.get_ylim(), side if len(pair) == 2 else 2)
    rows = np.tile(centre, (len(up) * side, 1))
    rows[:, pair] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)[:, : len(pair)]
    answer = class_indices(labels, decisions(net, net.predict(rows))) if decides else net.report().winners(rows)

    # The prediction says whose a point is. Its lead over the runner-up places the border between points.
    graded = type(net).class_scores is not Network.class_scores and answers > 1
    graded = graded and (classifies(net) or not decides)
    lead = np.diff(np.sort(net.class_scores(rows))[:, -2:])[:, 0] + 1e-30 if graded else np.ones(len(rows))
    lines = net.report().marks().unit_lines if decides else ()  # which are drawn on top
    for k in np.unique(answer):
        mine = np.where(answer == k, lead, -lead).reshape(len(up), side).astype(float)
        mine = mine if graded else _soften(mine)
        plain = k < 0 or (not decides and len(labels))  # no row has this answer, or the colours are the points'
        paint = tint(GREY, 0.06) if plain else tint(colour(k), 0.2)
        ax.contourf(across, up, mine, [0, np.inf], colors=[paint], zorder=0)
        if mine.min() < 0 < mine.max():
            ink, width = (INK, 1.4) if decides and answers <= 10 and not lines else (GREY, 0.6)
            ax.contour(across, up, mine, [0], colors=ink, linewidths=width, zorder=1).set_gid("boundary")


def _soften(sides: np.ndarray) -> np.ndarray:
    """Round off the staircase of a grid of ±1. Every point of the grid stays on its side."""
    blur = sides
    for _ in range(8):
        padded = np.pad(blur, ((1, 1), (0, 0)), mode="edge")
        blur = ((padded[:-2] + padded[1:-1] + padded[2:]) / 3).T
    return sides * np.maximum(blur * sides, 0.02)


def held(data: Dataset, centre: np.ndarray, pair: list[int]) -> str:
    """Where a slice holds the inputs that it does not show."""
    others = [place for place in range(len(centre)) if place not in pair]
    if len(others) > 4:
        return f"A slice, with the other {len(others):,} inputs at their means"
    values = ", ".join(f"{short(data.features[place])} = {number(centre[place])}" for place in others)
    return values and f"A slice at {values}"

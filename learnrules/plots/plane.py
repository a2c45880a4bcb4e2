"""What pictures of the input space are made of: a window, points, and regions."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.lines import Line2D

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices

from .style import GREY, INK, colour, marker, number, short
from .subject import classifies


def flat(rows: np.ndarray, pair: list[int]) -> np.ndarray:
    """Two columns to draw. Along a single input, the second is 0."""
    points = np.zeros((*rows.shape[:-1], 2))
    points[..., : len(pair)] = rows[..., pair]
    return points


def frame(ax: Axes, points: np.ndarray) -> None:
    """Fix the window around these points. A gate's corners get more room, and a tick each."""
    for axis, limits, values in zip((ax.xaxis, ax.yaxis), ("xlim", "ylim"), points.T):
        low, high = values.min(), values.max()
        levels = np.unique(values)
        room = (high - low) * (0.35 if len(levels) == 2 else 0.08) or max(1, abs(low) / 10)
        ax.set(**{limits: (low - room, high + room)})
        if len(levels) == 2:
            axis.set_ticks(levels)


def dots(ax: Axes, points: np.ndarray, **look: Any) -> Any:
    return ax.scatter(points[:, 0], points[:, 1], **look)


def scatter(ax: Axes, points: np.ndarray, y: Any, labels: np.ndarray, size: float = 1) -> list:
    """The points, with classes told by shape and colour. Returns the entries for a legend."""
    area = size * np.clip(500 / max(len(points), 1) ** 0.5, 12, 150)
    look: dict[str, Any] = {"s": area, "edgecolors": "white", "linewidths": area**0.5 / 12, "zorder": 3}
    if y is None or not len(labels):
        dots(ax, points, color=GREY, alpha=0.55, **look)
    else:
        index = class_indices(labels, y)
        for k in np.unique(index):
            dots(ax, points[index == k], color=colour(k), marker=marker(k), **look)
    return [(swatch(k), name) for k, name in enumerate(labels)]


def swatch(index: int) -> Line2D:
    return Line2D([], [], color=colour(index), marker=marker(index), linestyle="none", markersize=8)


def ring(ax: Axes, points: np.ndarray, among: int, size: float = 1) -> list:
    """Rings around the rows that are answered wrongly, and their entry for a legend."""
    if not len(points):
        return []
    area = size * 3.2 * np.clip(500 / among**0.5, 12, 150)
    width = 1.5 if among <= 16 else 0.6
    dots(ax, points, s=area, facecolors="none", edgecolors=INK, linewidths=width, zorder=4, gid="wrong")
    return [(Line2D([], [], color=INK, marker="o", fillstyle="none", linestyle="none", markersize=11), "wrong")]


def regions(ax: Axes, net: Network, centre: np.ndarray, pair: list[int], labels: np.ndarray) -> None:
    """Tint the window by the network's answer, with the other inputs as in `centre`."""
    answers = len(net.classes_) if classifies(net) else len(net.weights_[0])
    cost = max(net.n_parameters_ / 20, len(centre), 2 * answers, len(net.weights_[0]) / 20)
    side = int(np.clip((4e6 / cost) ** 0.5, 30, 240))
    across = np.linspace(*ax.get_xlim(), side)
    up = np.linspace(*ax.get_ylim(), side if len(pair) == 2 else 2)
    rows = np.tile(centre, (len(up) * side, 1))
    rows[:, pair] = np.stack(np.meshgrid(across, up), axis=-1).reshape(-1, 2)[:, : len(pair)]
    answer = class_indices(labels, net.as_labels(net.predict(rows))) if classifies(net) else net.report().winners(rows)

    # The prediction says whose a point is. Its lead over the runner-up places the border between points.
    graded = type(net).class_scores is not Network.class_scores and answers > 1
    lead = np.diff(np.sort(net.class_scores(rows))[:, -2:])[:, 0] + 1e-30 if graded else np.ones(len(rows))
    for k in np.unique(answer):
        mine = np.where(answer == k, lead, -lead).reshape(len(up), side).astype(float)
        mine = mine if graded else _soften(mine)
        plain = not classifies(net) and len(labels)  # the colours then belong to the points' classes
        tint = 1 - (0.06 if plain else 0.2) * (1 - np.array(to_rgb(GREY if plain else colour(k))))
        ax.contourf(across, up, mine, [0, np.inf], colors=[tint], zorder=0)
        if mine.min() < 0 < mine.max():
            ink, width = (INK, 1.4) if classifies(net) else (GREY, 0.7)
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

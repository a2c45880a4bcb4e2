"""A map's units as tiles, shaded by their distance from their neighbours or by each input."""

import textwrap
from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.ticker import MaxNLocator

from learnrules.data.shown import choose
from learnrules.networks import Network
from learnrules.networks.core.drawing import Lattice

from .lettering import Box, in_boxes, short
from .style import COLOURS, GREY, best_across, canvas, colour_bar, is_small, label, number, room
from .subject import Choice, Rows, Targets, subject, title_of

MOST_PLANES = 36
SHADES = 24  # in the scale under a plane


def is_line(units: Lattice) -> bool:
    return not np.ptp(units.places[:, 0])


def outlines(units: Lattice) -> np.ndarray:
    """The corners (across, down) of a square or a hexagon around each unit."""
    turn = (np.arange(units.sides) + 0.5) * 2 * np.pi / units.sides
    corners = np.column_stack([np.cos(turn), np.sin(turn)]) / (2 * np.cos(np.pi / units.sides))
    return units.places[:, None, ::-1] + corners


def tiles(ax: Axes, units: Lattice, **paint: Any) -> PolyCollection:
    """Draw a sheet of units. Its rows and columns are numbered from 0, as `cells` gives them."""
    shapes = outlines(units)
    ax.add_collection(drawn := PolyCollection(list(shapes), edgecolors="white", **paint))
    (left, top), (right, bottom) = shapes.min(axis=(0, 1)), shapes.max(axis=(0, 1))
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    heights = np.unique(units.places[:, 0])
    for axis, places in ((ax.xaxis, np.arange(len(shapes) // len(heights))), (ax.yaxis, heights)):
        every = -(-len(places) // (6 if is_small(ax) else 15))
        axis.set_ticks(places[::every], map(str, range(0, len(places), every)))
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    return drawn


def unit_axis(ax: Axes, count: int) -> None:
    """The units of a line along the bottom, numbered from 0 as `predict` gives them."""
    ax.set_xlim(-0.7, count - 0.3)
    ax.xaxis.set_major_locator(MaxNLocator(6 if is_small(ax) else 16, integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))


def u_matrix(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
    """Each unit's distance from its neighbours. Dark ridges, or on a line high bars, separate the clusters."""
    data = subject("u-matrix", net, X, y)
    ax, units = canvas(ax), net.report().lattice()
    title, distances = f"{title_of(net, data)}: U-matrix", units.u_matrix().ravel()
    if is_line(units):
        ax.stairs(distances, np.arange(len(distances) + 1) - 0.5, fill=True, color=COLOURS[0])
        unit_axis(ax, len(distances))
        return label(ax, title, x="unit, from 0", y="mean distance to neighbours")
    colour_bar(
        ax,
        tiles(ax, units, array=distances, cmap="bone_r", clim=(0, distances.max() or 1)),
        "mean distance to neighbours",
    )
    return label(ax, title, x="column", y="row")


def components(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
    """The map once for each input, shaded by the units' values of it. Each has its own scale, in the data's units.

    `axes` chooses one or two inputs. Of more than 36, it shows those that vary most among the units.
    """
    data = subject("components", net, X, y)
    units, values = net.report().lattice(), np.asarray(net.report().points(), float)
    chosen = None if axes is None else choose(axes, data.features)
    ax = canvas(ax, *((8, 6) if values.shape[1] <= 12 or chosen else (11, 8.5)))
    widest = np.argsort(-np.ptp(values, axis=0), kind="stable")
    inputs = chosen or sorted(widest[: 9 if is_small(ax) else MOST_PLANES])

    shapes = outlines(units)
    shapes -= shapes.min(axis=(0, 1))
    span = shapes.max(axis=(0, 1))
    height = float(np.clip(span[1] / span[0], 0.2, 1.5))
    shapes *= (1 / span[0], height / span[1])  # each plane is 1 wide
    names = [textwrap.wrap(short(data.features[column], 20 if is_small(ax) else 40), 20) for column in inputs]
    wide = 1.18
    across = best_across(len(inputs), wide / (height + 0.55), float(np.divide(*room(ax))))
    line = max(0.17, 11 * across * wide / room(ax)[0])  # the height of a line of words
    head = line * max(map(len, names))
    tall = head + height + 0.14 + line
    steps = np.linspace(0, 1, SHADES + 1)
    scale = np.array([[(a, 0), (b, 0), (b, 0.05), (a, 0.05)] for a, b in pairwise(steps)])
    shades, heads, lows, highs = colormaps["viridis"], [], [], []
    for index, column in enumerate(inputs):
        left, top = index % across * wide, index // across * tall
        low, high = values[:, column].min(), values[:, column].max()
        plane = PolyCollection(list(shapes + np.array([left, top])), array=values[:, column], cmap=shades, gid="plane")
        plane.set(clim=(low, high), edgecolor="face", linewidth=0.3)
        ax.add_collection(plane)
        bar = list(scale + np.array([left, top + height + 0.04]))
        ax.add_collection(PolyCollection(bar, color=shades(np.linspace(0, 1, SHADES)), linewidths=0.3))
        heads.append(Box((left + 0.5, top - head / 2), names[index]))
        low_end, high_end = _ends(low, high)
        lows.append(Box((left, top + height + 0.09 + line / 2), [low_end], ink=GREY))
        highs.append(Box((left + 1, top + height + 0.09 + line / 2), [high_end], ink=GREY))
    ax.set(xlim=(0, across * wide - 0.1), ylim=(-(-len(inputs) // across) * tall - head, -head), aspect="equal")
    ax.set_axis_off()
    in_boxes(ax, heads, wide, head, largest=11)
    in_boxes(ax, lows, 0.5, line, largest=8, ha="left")
    in_boxes(ax, highs, 0.5, line, largest=8, ha="right")
    notes = ["Each has its own scale, in the data's units."]
    if not chosen and len(inputs) < len(widest):
        notes.append(f"The {len(inputs)} of {len(widest):,} inputs that vary most.")
    return label(ax, f"{title_of(net, data)}: component planes", *notes)


def _ends(low: float, high: float) -> list[str]:
    """The two ends of a scale, to about a hundredth of its length. Thousands are written as k."""
    places = 1 - int(np.floor(np.log10(high - low))) if high > low else 3
    if places <= -3 and high < 1e7:
        return [number(round(end / 1000), ".10g") + "k" for end in (low, high)]
    return [number(round(end, places), ".10g") for end in (low, high)]

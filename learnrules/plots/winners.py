"""The rows that each unit of a map wins: their names, their number, and the share of each class."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch, Wedge
from matplotlib.ticker import MaxNLocator

from learnrules.networks import Network
from learnrules.networks.core.drawing import Lattice
from learnrules.networks.core.inputs import class_indices

from .lettering import Box, Place, in_boxes
from .maps import is_line, tiles, unit_axis
from .style import COLOURS, GREY, INK, PALE, canvas, colour, colour_bar, is_small, label, legend, room, tint
from .subject import Rows, Targets, labels_of, parts_of, row_names, subject, title_of

MOST_NAMES = 200
MOST_NAMES_IN_CLASSES = 60  # with more rows, the shares say more than the names
CROWDS = LinearSegmentedColormap.from_list("crowds", [tint(GREY, 0.07), tint(COLOURS[0], 0.6)])


def hits(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
    """The rows that each unit wins: by their names, or else counted, with the share of each class.

    If y is an amount, each unit shows its mean. Test rows are named with a *, or else counted with the others.
    """
    data = subject("hits", net, X, y, needs="X")
    units, labels, parts = net.report().lattice(), labels_of(net, data), parts_of(data)
    parts = [part for part in parts if (part.y is None) == (data.y is None)]
    winners = np.concatenate([net.report().winners(part.X) for part in parts])
    targets = None if data.y is None else np.concatenate([np.asarray(part.y) for part in parts])
    classes = class_indices(labels, targets) if targets is not None and len(labels) else None
    amounts = targets if targets is not None and classes is None and targets.ndim == 1 else None
    tested = len(winners) - len(data.X)
    title, key = title_of(net, data), data.targets[0] if data.targets else ""

    if data.row_names and len(winners) <= (MOST_NAMES if classes is None else MOST_NAMES_IN_CLASSES):
        names = [*row_names(data), *(f"{name}*" for part in parts[1:] for name in row_names(part))]
        tints = [] if classes is None else [tint(colour(k), 0.45 if k < len(COLOURS) else 0.18) for k in classes]
        note = "The rows that each unit wins." + (" A * marks a test row." if tested else "")
        ax = (
            canvas(ax, 5.5 if len(names) <= 70 else 8, float(np.clip(1.2 + 0.19 * len(names), 4, 11)))
            if is_line(units)
            else canvas(ax, 8, 6)
        )
        if classes is not None:
            legend(ax, [(Patch(color=tints[list(classes).index(k)]), labels[k]) for k in np.unique(classes)], key)
        if is_line(units):
            _names_along_line(ax, len(units.places), winners, names, tints)
            return label(ax, title, note, y="unit, from 0")
        _names_in_cells(ax, units, winners, names, tints, amounts, key)
        return label(ax, title, note, x="column", y="row")

    ax = canvas(ax, *((7, 5) if is_line(units) else (8, 6)))
    shares = np.zeros((len(units.places), max(1, len(labels))), int)
    np.add.at(shares, (winners, np.zeros_like(winners) if classes is None else classes), 1)
    whose = f"{len(winners):,} rows" + (f", of which {tested:,} are test rows" if tested else "")
    if classes is not None:
        legend(ax, [(Patch(**_fill(k)), name) for k, name in enumerate(labels)], key)
    if is_line(units):
        _bars(ax, shares)
        return label(ax, title, whose, x="unit, from 0", y="rows won")
    if classes is not None:
        _pies(ax, units, shares)
        note = f"{whose}. Each unit has the number that it wins, and a pie of their classes."
    else:
        _counts(ax, units, winners, amounts, key)
        note = f"{whose}. A number counts the rows that a unit wins."
    return label(ax, title, note, x="column", y="row")


def _fill(index: int) -> dict[str, Any]:
    """After ten classes the colours return paler, and then hatched."""
    turn = index // len(COLOURS)
    paint = tint(colour(index), 0.4) if turn % 2 else colour(index)
    return {"facecolor": paint, "edgecolor": "white", "linewidth": 0.3, "hatch": ("", "/////", ".....")[turn // 2 % 3]}


def _bars(ax: Axes, shares: np.ndarray) -> None:
    """A bar for each unit, with a part for each class."""
    floors = shares.cumsum(axis=1) - shares
    for k, counts in enumerate(shares.T):
        won = np.flatnonzero(counts)
        ax.bar(won, counts[won], 0.9, floors[won, k], **_fill(k))
    unit_axis(ax, len(shares))
    ax.set_ylim(0, 1.05 * shares.sum(axis=1).max())
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _pies(ax: Axes, units: Lattice, shares: np.ndarray) -> None:
    """A pie for each unit, larger where it wins more rows, with their number under it."""
    totals, places = shares.sum(axis=1), units.places[:, ::-1]
    tiles(ax, units, facecolors="#F5F5F5")
    ends = 360 * shares.cumsum(axis=1) / np.maximum(totals, 1)[:, None] - 90
    starts = np.column_stack([np.full(len(ends), -90), ends[:, :-1]])
    radii = 0.13 + 0.18 * np.sqrt(totals / totals.max())
    for k in range(shares.shape[1]):
        won = np.flatnonzero(shares[:, k])
        slices = [Wedge(places[u] - (0, 0.14), radii[u], starts[u, k], ends[u, k]) for u in won]
        ax.add_collection(PatchCollection(slices, gid="pies", **_fill(k)))
    boxes = [Box(places[unit] + (0, 0.32), [f"{totals[unit]:,}"]) for unit in np.flatnonzero(totals)]
    in_boxes(ax, boxes, 0.9, 0.36)


def _shade(ax: Axes, units: Lattice, winners: np.ndarray, amounts: np.ndarray | None, name: str) -> None:
    """Shade each unit by the mean amount of its rows or, without amounts, by their number."""
    counts = np.bincount(winners, minlength=len(units.places))
    if amounts is None:
        colour_bar(ax, tiles(ax, units, array=counts, cmap=CROWDS, clim=(0, counts.max())), "rows won", whole=True)
    else:
        means = np.bincount(winners, amounts, len(counts)) / np.where(counts, counts, np.nan)
        colour_bar(ax, tiles(ax, units, array=means, cmap=CROWDS), f"mean {name}")


def _counts(ax: Axes, units: Lattice, winners: np.ndarray, amounts: np.ndarray | None, name: str) -> None:
    _shade(ax, units, winners, amounts, name)
    won, counts = np.unique(winners, return_counts=True)
    in_boxes(ax, [Box(units.places[unit, ::-1], [f"{count:,}"]) for unit, count in zip(won, counts)], 0.95, 0.8)


def _box(place: Place, rows: np.ndarray, names: list[str], tints: list) -> Box:
    return Box(place, [names[row] for row in rows], [tints[row] for row in rows] if tints else ())


def _names_in_cells(
    ax: Axes, units: Lattice, winners: np.ndarray, names: list[str], tints: list, amounts: np.ndarray | None, name: str
) -> None:
    if amounts is not None:
        _shade(ax, units, winners, amounts, name)
    else:
        won = np.bincount(winners, minlength=len(units.places)) > 0
        tiles(ax, units, facecolors=[tint(GREY if tints else COLOURS[0], 0.13) if any_ else "#F8F8F8" for any_ in won])
    ax.set_aspect("auto")  # names are wider than they are high
    boxes = [_box(units.places[u, ::-1], np.flatnonzero(winners == u), names, tints) for u in np.unique(winners)]
    in_boxes(ax, boxes, 0.97, 0.95 if units.sides == 4 else 0.75)


def _names_along_line(ax: Axes, count: int, winners: np.ndarray, names: list[str], tints: list) -> None:
    """The line of units runs down the left. The names are listed in its order, each joined to its unit."""
    order = np.argsort(winners, kind="stable")
    per_line = -(-len(order) // max(4, int(room(ax)[1] / (10 if is_small(ax) else 7))))
    pitch, width = count / -(-len(order) // per_line), 0.74 / per_line
    boxes, leaders = [], []
    for rank, row in enumerate(order):
        line, column = divmod(rank, per_line)
        height = (line + 0.5) * pitch - 0.5
        boxes.append(_box((0.25 + column * width, height), order[rank : rank + 1], names, tints))
        leaders.append([(0, winners[row]), (0.24, height)])
    ax.add_collection(LineCollection(leaders, colors=PALE, linewidths=0.8))
    ax.plot(0 * winners, winners, "o", color=INK, markersize=4, clip_on=False, zorder=3)
    ax.set(xlim=(0, 1), ylim=(count - 0.5, -0.5), xticks=[])
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    ax.spines["bottom"].set_visible(False)
    in_boxes(ax, boxes, width, pitch, ha="left")

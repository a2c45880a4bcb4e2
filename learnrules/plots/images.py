"""Rows of weights or of inputs, drawn as images, or as a table where they are not images."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage

from learnrules.data.dataset import Dataset, numbered
from learnrules.networks import Network
from learnrules.networks.core.words import counted

from .lettering import Box, in_boxes
from .style import GREY, best_across, canvas, colour_bar, is_small, label, name_ticks, room, table
from .subject import Rows, Shape, Targets, are_images, image_shape, subject, title_of, two_valued

MOST_IMAGES = 100
MOST_CAPTIONS = 40
SAMPLES = 12  # in each line


def fields(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, shape: Shape = None) -> Axes:
    """Each first-layer unit's weights, a receptive field or a prototype: as an image, or as a column of a table."""
    data = subject("fields", net, X, y)
    size = image_shape(net.n_features_in_, shape or data.shape)
    rows, are_points, names, across, most = net.report().fields()
    shown = rows[:most]
    ax = canvas(ax, 7 if are_images(data, shape) or len(shown) <= 8 else 10)
    count = counted(len(rows), "unit") if len(rows) <= most else f"the first {most} of {len(rows):,} units"
    reach = np.quantile(np.abs(shown), 0.998) or 1
    signed: dict[str, Any] = {"cmap": "RdBu", "vmin": -reach, "vmax": reach}
    if are_images(data, shape):
        image = mosaic(ax, shown, size, across, names, **({"cmap": greys(data)} if are_points else signed))
        colour_bar(ax, image, "value" if are_points else "weight")
        return label(ax, title_of(net, data), f"The weights of {count}")
    units = names or numbered("", len(shown))
    if are_points:
        profiles(ax, shown, data, units)
    else:
        colour_bar(ax, table(ax, shown.T, ".2g", **signed), "weight")
        name_ticks(ax.xaxis, units)
        name_ticks(ax.yaxis, data.features)
    return label(ax, title_of(net, data), f"The weights of {count}", x="unit" if names else "unit, from 1", y="input")


def patterns(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, shape: Shape = None) -> Axes:
    """The patterns that a Hopfield net has stored."""
    data, stored = subject("patterns", net, X, y), net.patterns_
    size = image_shape(net.n_features_in_, shape or data.shape)
    names = data.row_names if data.row_names and np.array_equal(data.X, stored) else numbered("", len(stored))
    ax, (low, high) = canvas(ax), net.levels_
    mosaic(ax, stored[:MOST_IMAGES], size, above=names, cmap="Greys", vmin=low - (high - low) / 8, vmax=high)
    count = counted(len(stored), "stored pattern")
    if len(stored) > MOST_IMAGES:
        count += f", the first {MOST_IMAGES} shown"
    return label(ax, title_of(net, data), count)


def samples(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, shape: Shape = None) -> Axes:
    """Rows that the network generates, as images. A classifier has a line of them for each class."""
    data = subject("samples", net, X, y)
    size = image_shape(net.n_features_in_, shape or data.shape)
    lines, names, remark = net.report().samples(SAMPLES)
    ax, rows = canvas(ax), np.concatenate(lines)
    if not are_images(data, shape):
        profiles(ax, rows, data, numbered("", len(rows)))
        if names:
            name_ticks(ax.xaxis, names, span=SAMPLES)
        across = "samples, by the label that was clamped" if names else "sample"
        return label(ax, title_of(net, data), "Generated rows", remark, x=across, y="input")
    mosaic(ax, rows, size, SAMPLES, beside=names, **ink_of(data, rows))
    note = "Generated with each line's label clamped" if names else "Generated rows"
    return label(ax, title_of(net, data), note, remark)


def greys(data: Dataset) -> str:
    """Patterns of two values are ink on paper. In a photograph, a higher value is brighter."""
    return "Greys" if two_valued(data.X) else "gray"


def ink_of(data: Dataset, rows: np.ndarray) -> dict[str, Any]:
    """The shading of rows like the data's. Paper is a little grey, so that each image shows its edge."""
    known = data.X[:1000] if len(data.X) else rows
    low, high = float(known.min()), float(known.max())
    return {"cmap": greys(data), "vmin": low - (high - low) / 8 if two_valued(data.X) else low, "vmax": high}


def profiles(ax: Axes, rows: np.ndarray, data: Dataset, names: Sequence[str]) -> None:
    """A column for each row. Inputs may differ in scale, so each is shaded by its own mean and spread."""
    known = data.X if len(data.X) > 1 else rows
    spread = known.std(axis=0)
    scores = (rows - known.mean(axis=0)) / np.where(spread > 0, spread, 1)
    reach = float(np.clip(np.abs(scores).max(), 1, 3))
    image = table(ax, scores.T, ".3g", written=rows.T, cmap="RdBu_r", vmin=-reach, vmax=reach)
    colour_bar(ax, image, "standard deviations from the mean")
    name_ticks(ax.xaxis, names)
    name_ticks(ax.yaxis, data.features)


def mosaic(
    ax: Axes,
    rows: np.ndarray,
    shape: tuple[int, int],
    across: int = 0,
    above: Sequence[str] = (),
    below: Sequence[str] = (),
    beside: Sequence[str] = (),
    **shading: Any,
) -> AxesImage:
    """Rows as tiles of one image. If `rows` has three axes, each tile is a stack of images.

    A tile may have words `above` and `below` it. `beside` names the lines of images, and repeats if there are more.
    """
    stacks = rows.reshape(len(rows), -1, *shape)
    (height, width), deep = shape, stacks.shape[1]
    above, below = (words if len(words) <= MOST_CAPTIONS else () for words in (above, below))
    gap = max(1, round(width / 6) if above or width <= 16 else width // 12)
    caption = max(1, round(max(height, width / 2) / (2 if is_small(ax) else 3)))
    top, foot = caption if above else 0, caption if below else 0
    wide, tall = width + gap, top + deep * (height + gap) + foot - (gap if above and not below else 0)
    across = across or best_across(len(rows), wide / tall, float(np.divide(*room(ax))))
    down = -(-len(rows) // across)
    sheet = np.full((down * tall, across * wide - gap), np.nan)
    heads, feet = [], []
    sides: list[Box] = []
    for index, stack in enumerate(stacks):
        line, left = index // across, index % across * wide
        for level, image in enumerate(stack):
            first = line * tall + top + level * (height + gap)
            sheet[first : first + height, left : left + width] = image
            if beside and not left:
                sides.append(Box((-0.5 - gap, first + (height - 1) / 2), [beside[len(sides) % len(beside)]]))
        middle = left + (width - 1) / 2
        if above:
            heads.append(Box((middle, line * tall + (top - 1) / 2), [above[index]]))
        if below:
            feet.append(Box((middle, first + height + (foot - 1) / 2), [below[index]], ink=GREY))
    ax.set_axis_off()
    drawn = ax.imshow(sheet, interpolation="nearest", **shading)
    in_boxes(ax, heads, wide, top, largest=11)
    in_boxes(ax, feet, wide, foot, largest=9)
    if beside:
        margin = sheet.shape[1] * float(np.clip((0.04 if is_small(ax) else 0.018) * max(map(len, beside)), 0.05, 0.4))
        ax.set_xlim(left=-0.5 - gap - margin)
        in_boxes(ax, sides, margin, height + gap, ha="right")
    return drawn

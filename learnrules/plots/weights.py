"""The weights themselves: as a wiring diagram, as squares, and as images."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.lines import Line2D

from learnrules.data.dataset import numbered
from learnrules.networks import Network
from learnrules.networks.core.words import counted
from learnrules.rules.errors import SettingError

from .plane import dots
from .style import GREY, INK, NEGATIVE, POSITIVE, VERBATIM, canvas, colour_bar, label, legend, name_ticks, number, short
from .subject import image_shape, subject, title_of

MOST_UNITS, MOST_SQUARES, MOST_IMAGES = 10, 100, 100
SAMPLES = 12  # in each line


def _signs(shape: str) -> list:
    pen: dict[str, Any] = {"marker": shape, "linestyle": "none", "markersize": 9} if shape else {"lw": 2}
    negative: dict[str, Any] = pen | ({"fillstyle": "none"} if shape else {"linestyle": "--"})
    return [
        (Line2D([], [], color=POSITIVE, **pen), "positive"),
        (Line2D([], [], color=NEGATIVE, **negative), "negative"),
    ]


def network(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The units and their links, thick for a large weight. A small network shows its numbers too."""
    data = subject("network", net, X, y)
    ax = canvas(ax)
    wiring = net.report().wiring(data.features)
    names = wiring.names[0]
    ringed = wiring.ring
    sizes = [len(names), *map(len, wiring.weights)]
    shown = [np.arange(n) if n <= MOST_UNITS else np.r_[:4, n - 4 : n] for n in sizes]
    if ringed:
        turn = np.linspace(np.pi, -np.pi, len(shown[0]), endpoint=False)
        places = [np.column_stack([np.cos(turn), np.sin(turn)])] * 2
        ax.set(xlim=(-1.4, 1.4), ylim=(-1.2, 1.2), aspect="equal")
    else:
        places = [_column(layer, len(units), n) for layer, (units, n) in enumerate(zip(shown, sizes))]
        ax.set(xlim=(-0.35, len(sizes) - 0.8), ylim=(-1.25, 1.1))
    links = [
        (places[layer][j], places[layer + 1][i], w[receiver, sender])
        for layer, w in enumerate(wiring.weights)
        for i, receiver in enumerate(shown[layer + 1])
        for j, sender in enumerate(shown[layer])
        if not ringed or (j < i and w[receiver, sender])
    ]
    largest, small = max([abs(w) for *_, w in links], default=0) or 1, len(links) <= 16
    for start, end, w in links:
        pen: dict[str, Any] = {"color": POSITIVE, "ls": "-"} if w >= 0 else {"color": NEGATIVE, "ls": "--"}
        ax.add_collection(LineCollection([[start, end]], lw=0.3 + (3.5 if small else 2) * abs(w) / largest, **pen))
        if small:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.annotate(number(w), 0.7 * start + 0.3 * end, ha="center", va="center", fontsize=9, bbox=box)

    for layer in range(1 if ringed else len(sizes)):
        dots(ax, places[layer], s=900 if small else 260, color="white", edgecolors=INK, zorder=3)
        for unit, place in zip(shown[layer], places[layer]):
            if not layer:
                away = (place if ringed else np.array([-1, 0])) * (20 if small else 13)
                side = "center" if abs(away[0]) < 5 else "left" if away[0] > 0 else "right"
                ax.annotate(
                    short(names[unit], 18),
                    place,
                    away * (1, 1.3),
                    textcoords="offset points",
                    ha=side,
                    va="center",
                    **VERBATIM,
                )
            if small and wiring.biases and (layer or ringed):
                ax.annotate(
                    number(wiring.biases[max(layer - 1, 0)][unit], ".2g"), place, ha="center", va="center", fontsize=8
                )
        if not ringed:
            ax.text(layer, -1.22, counted(sizes[layer], "unit" if layer else "input"), ha="center", color=GREY)
            if sizes[layer] > MOST_UNITS:
                ax.text(layer, 0, "⋮", ha="center", va="center", fontsize=16)
    ax.set_axis_off()
    legend(ax, _signs(""), "weight")
    shape = counted(sizes[0], "unit") if ringed else "-".join(map(str, sizes))
    if ringed and sizes[0] > MOST_UNITS:
        shape += f", {len(shown[0])} shown"
    biases = "; biases inside the units" if small and wiring.biases else ""
    scaled = "The weights are for the scaled data." * (net.network_settings_["scale"] != "none")
    return label(ax, title_of(net, data), f"{shape}: {counted(net.n_parameters_, 'parameter')}{biases}", scaled)


def _column(layer: int, shown: int, size: int) -> np.ndarray:
    """The places of a layer's units, with a gap in the middle where some are left out."""
    slots = shown + (size > shown)
    heights = np.linspace(1, -1, slots) * (1 - 1 / slots)
    return np.column_stack([np.full(shown, layer), np.delete(heights, shown // 2) if size > shown else heights])


def hinton(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, layer: int = 0) -> Axes:
    """A square for each weight of a layer, counted from 0. Its area is the weight's size."""
    data = subject("hinton", net, X, y)
    if not -len(net.weights_) <= layer < len(net.weights_):
        raise SettingError(f"layer counts from 0 to {len(net.weights_) - 1} in this network.")
    ax = canvas(ax)
    wiring = net.report().wiring(data.features)
    layer %= len(net.weights_)
    whole = np.atleast_2d(net.weights_[layer])
    w = whole[:MOST_SQUARES, :MOST_SQUARES].astype(float)
    largest, (down, across) = np.abs(w).max(), np.nonzero(w)
    half = 0.45 * np.sqrt(np.abs(w[down, across]) / (largest or 1))
    corners = np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)])
    squares = np.column_stack([across, down])[:, None] + half[:, None, None] * corners
    positive, width = w[down, across] > 0, min(1.5, 25 / max(w.shape))
    ax.add_collection(PolyCollection(list(squares[positive]), facecolors=POSITIVE))
    ax.add_collection(PolyCollection(list(squares[~positive]), facecolors="#FBE6D5", edgecolors=NEGATIVE, lw=width))
    ax.set(xlim=(-0.6, w.shape[1] - 0.4), ylim=(len(w) - 0.4, -0.6), aspect="equal")
    senders = numbered("", whole.shape[1]) if layer else wiring.names[0]
    name_ticks(ax.xaxis, senders[: w.shape[1]])
    name_ticks(ax.yaxis, senders[: len(w)] if wiring.ring else numbered("", len(w)))
    legend(ax, _signs("s"), "weight")
    part = "" if w.size == whole.size else "The first {} × {} of {:,} × {:,}".format(*w.shape, *whole.shape)
    which = f"Layer {layer + 1}. " if len(net.weights_) > 1 else ""
    return label(
        ax, title_of(net, data), f"{which}The largest square is {number(largest)}", part, x="from", y="to unit"
    )


def fields(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, shape: Any = None) -> Axes:
    """Each first-layer unit's weights as an image: a receptive field, or a prototype."""
    data = subject("fields", net, X, y)
    shape = image_shape(net.n_features_in_, shape or data.shape)
    rows, are_points, names, across, most = net.report().fields()
    ax = canvas(ax)
    images = rows[:most]
    if are_points:
        shades = "Greys" if len(np.unique(data.X[:100])) == 2 else "gray"
        colour_bar(ax, mosaic(ax, images, shape, across, names, cmap=shades), "value")
    else:
        reach = np.quantile(np.abs(images), 0.998) or 1
        colour_bar(ax, mosaic(ax, images, shape, across, names, cmap="RdBu", vmin=-reach, vmax=reach), "weight")
    count = counted(len(rows), "unit") if len(rows) <= most else f"the first {most} of {len(rows):,} units"
    return label(ax, title_of(net, data), f"The weights of {count}")


def patterns(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, shape: Any = None) -> Axes:
    """The patterns that a Hopfield net has stored."""
    data, stored = subject("patterns", net, X, y), net.patterns_
    shape = image_shape(net.n_features_in_, shape or data.shape)
    names = data.row_names if data.row_names and np.array_equal(data.X, stored) else numbered("", len(stored))
    ax, (low, high) = canvas(ax), net.levels_
    mosaic(ax, stored[:MOST_IMAGES], shape, names=names, cmap="Greys", vmin=low - (high - low) / 8, vmax=high)
    count = counted(len(stored), "stored pattern")
    if len(stored) > MOST_IMAGES:
        count += f", the first {MOST_IMAGES} shown"
    return label(ax, title_of(net, data), count)


def samples(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, shape: Any = None) -> Axes:
    """Rows that the network generates, as images. A classifier has a line of them for each class."""
    data = subject("samples", net, X, y)
    shape = image_shape(net.n_features_in_, shape or data.shape)
    rows, names = net.report().samples(SAMPLES)
    ax = canvas(ax)
    shades = "Greys" if len(np.unique(data.X[:100])) == 2 else "gray"
    image = mosaic(ax, np.concatenate(rows), shape, SAMPLES, cmap=shades)
    pitch = image.get_array().shape[0] / len(rows)
    for line, name in enumerate(names):
        middle = (line + 1) * pitch - (shape[0] + 1) / 2
        ax.annotate(
            short(name, 14),
            (-0.5, middle),
            (-6, 0),
            textcoords="offset points",
            ha="right",
            va="center",
            annotation_clip=False,
            **VERBATIM,
        )
    return label(ax, title_of(net, data), "Generated with each line's label clamped" if names else "Generated rows")


def mosaic(ax: Axes, rows: np.ndarray, shape: tuple[int, int], across: int = 0, names: Any = (), **shading: Any) -> Any:
    """Rows as tiles of one image, each with its name above it if there is room."""
    (height, width), named = shape, 0 < len(names) <= 30
    gap = max(1, round(width / 6) if named else width // 12)
    above = max(gap, round(height / 4)) if named else gap
    down = int(np.clip(round((len(rows) * (width + gap) / (height + above) / 1.6) ** 0.5), 1, len(rows)))
    down = min(down, down + 1, key=lambda count: -len(rows) % count)  # with the fuller last row
    across = across or -(-len(rows) // down)
    sheet = np.full((-(-len(rows) // across) * (height + above), across * (width + gap) - gap), np.nan)
    for index, row in enumerate(rows):
        top, left = index // across * (height + above) + above, index % across * (width + gap)
        sheet[top : top + height, left : left + width] = row.reshape(shape)
        if named:
            ax.text(left + (width - 1) / 2, top - 0.6, short(names[index], 12), ha="center", va="bottom", **VERBATIM)
    ax.set_axis_off()
    return ax.imshow(sheet, interpolation="nearest", **shading)

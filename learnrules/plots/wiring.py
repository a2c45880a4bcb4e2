"""The weights themselves: as a wiring diagram, as squares, and counted by size."""

from collections.abc import Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from matplotlib.patches import StepPatch
from matplotlib.ticker import MaxNLocator

from learnrules.data.dataset import Dataset, numbered
from learnrules.networks import Network
from learnrules.networks.core.words import counted
from learnrules.rules.errors import SettingError

from .lettering import VERBATIM, Box, in_boxes, short
from .overlay import described, networks_on, remember, shared_title
from .plane import dots
from .style import GREY, INK, NEGATIVE, POSITIVE, canvas, colour, is_small, legend, name_ticks, number
from .style import label as name_picture
from .subject import Rows, Targets, subject, title_of

MOST_UNITS, MOST_SQUARES = 10, 100
_counted: WeakKeyDictionary[Artist, np.ndarray] = WeakKeyDictionary()  # the weights behind each histogram


def _signs(shape: str) -> list:
    pen: dict[str, Any] = {"marker": shape, "linestyle": "none", "markersize": 9} if shape else {"lw": 2}
    negative: dict[str, Any] = pen | ({"fillstyle": "none"} if shape else {"linestyle": "--"})
    return [
        (Line2D([], [], color=POSITIVE, **pen), "positive"),
        (Line2D([], [], color=NEGATIVE, **negative), "negative"),
    ]


def network(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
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
    largest, small = max([abs(w) for *_, w in links], default=0) or 1, len(links) <= 16 and not is_small(ax)
    for start, end, w in links:
        pen: dict[str, Any] = {"color": POSITIVE, "ls": "-"} if w >= 0 else {"color": NEGATIVE, "ls": "--"}
        ax.add_collection(LineCollection([[start, end]], lw=0.3 + (3.5 if small else 2) * abs(w) / largest, **pen))
        if small:
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1}
            ax.annotate(number(w), 0.7 * start + 0.3 * end, ha="center", va="center", fontsize=9, bbox=box)

    counts = []
    area = 900 if small else 60 if is_small(ax) else 260
    for layer in range(1 if ringed else len(sizes)):
        dots(ax, places[layer], s=area, color="white", edgecolors=INK, zorder=3)
        for unit, place in zip(shown[layer], places[layer]):
            if not layer:
                away = (place if ringed else np.array([-1, 0])) * (20 if small else 7 if is_small(ax) else 13)
                side = "center" if abs(away[0]) < 5 else "left" if away[0] > 0 else "right"
                ax.annotate(
                    short(names[unit], 14 if is_small(ax) else 26),
                    place,
                    away * (1, 1.3),
                    textcoords="offset points",
                    fontsize=7 if is_small(ax) else 10,
                    ha=side,
                    va="center",
                    **VERBATIM,
                )
            if small and wiring.biases and (layer or ringed):
                ax.annotate(
                    number(wiring.biases[max(layer - 1, 0)][unit], ".2g"), place, ha="center", va="center", fontsize=8
                )
        if not ringed:
            counts.append(Box((layer, -1.17), [counted(sizes[layer], "unit" if layer else "input")], ink=GREY))
            if sizes[layer] > MOST_UNITS:
                ax.text(layer, 0, "⋮", ha="center", va="center", fontsize=16)
    in_boxes(ax, counts, 1, 0.2)
    ax.set_axis_off()
    legend(ax, _signs(""), "weight")
    shape = counted(sizes[0], "unit") if ringed else "-".join(map(str, sizes))
    if ringed and sizes[0] > MOST_UNITS:
        shape += f", {len(shown[0])} shown"
    biases = "; biases inside the units" if small and wiring.biases else ""
    scaled = "The weights are for the scaled data." if net.network_settings_["scale"] != "none" else ""
    return name_picture(ax, title_of(net, data), f"{shape}: {counted(net.n_parameters_, 'parameter')}{biases}", scaled)


def _column(layer: int, shown: int, size: int) -> np.ndarray:
    """The places of a layer's units, with a gap in the middle where some are left out."""
    slots = shown + (size > shown)
    heights = np.linspace(1, -1, slots) * (1 - 1 / slots)
    return np.column_stack([np.full(shown, layer), np.delete(heights, shown // 2) if size > shown else heights])


def hinton(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, layer: int = 0) -> Axes:
    """A square for each weight of a layer, counted from 0. Its area is the weight's size."""
    data = subject("hinton", net, X, y)
    layer = _layer(net, layer)
    ax = canvas(ax, 9 if net.weights_[layer].shape[-1] > 20 else 7)
    wiring = net.report().wiring(data.features)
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
    return name_picture(
        ax, title_of(net, data), f"{which}The largest square is {number(largest)}", part, x="from", y="to unit"
    )


def histogram(
    net: Network,
    X: Rows = None,
    y: Targets = None,
    *,
    ax: Axes | None = None,
    layer: int | None = None,
    label: str = "",
) -> Axes:
    """How many weights have each size: of all the layers, or of one, counted from 0. Biases are left out.

    A further network on the same axes gets the next colour, and its `label` in the legend. All share their bins.
    """
    data = subject("histogram", net, X, y)
    values = _links(net, data) if layer is None else net.weights_[_layer(net, layer)].ravel()
    ax = canvas(ax)
    ink = colour(networks_on(ax))
    bars = ax.stairs([0], [0, 0], fill=True, facecolor=to_rgba(ink, 0.35), edgecolor=ink, linewidth=1.5)
    _counted[bars] = values
    entries = remember(ax, bars, label or described(net))
    drawn = share_bins([ax])
    ax.yaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    legend(ax, entries if label or len(drawn) > 1 else [])
    if len(drawn) > 1:
        return name_picture(ax, shared_title("Weights", data), x="weight", y="number of weights")
    whose = "" if layer is None else f" of layer {_layer(net, layer) + 1}"
    note = f"{counted(len(values), 'weight')}{whose}, with mean {number(values.mean())} and SD {number(values.std())}"
    return name_picture(ax, title_of(net, data), note, x="weight", y="number of weights")


def share_bins(frames: Sequence[Axes]) -> list[StepPatch]:
    """Count all the histograms in these frames in the same bins. Returns them."""
    drawn = [patch for ax in frames for patch in ax.patches if isinstance(patch, StepPatch) and patch in _counted]
    everything = np.concatenate([_counted[patch] for patch in drawn])
    edges = np.histogram_bin_edges(everything, int(np.clip(2 * (len(everything) / len(drawn)) ** 0.5, 8, 60)))
    counts = [np.histogram(_counted[patch], edges)[0] for patch in drawn]
    for patch, heights in zip(drawn, counts):
        patch.set_data(heights, edges)
    margin = 0.04 * np.ptp(edges)
    for ax in frames:
        ax.set(xlim=(edges[0] - margin, edges[-1] + margin), ylim=(0, 1.05 * np.max(counts)))
    return drawn


def _links(net: Network, data: Dataset) -> np.ndarray:
    """Every weight. A symmetric link counts once, and centres are left out where weights follow them."""
    report, first = net.report(), net.weights_[0]
    if report.wiring(data.features).ring and np.array_equal(first, first.T) and len(first) > 1:
        return first[np.triu_indices(len(first), 0 if first.diagonal().any() else 1)]
    layers = net.weights_[1:] if "centres" in report.pictures() else net.weights_
    return np.concatenate([w.ravel() for w in layers])


def _layer(net: Network, layer: int) -> int:
    if not -len(net.weights_) <= layer < len(net.weights_):
        raise SettingError(f"layer counts from 0 to {len(net.weights_) - 1} in this network.")
    return layer % len(net.weights_)

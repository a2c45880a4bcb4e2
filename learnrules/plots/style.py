"""One colour-blind-safe style. It is set on each picture, so matplotlib's own settings stay as they are."""

import textwrap
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import ScalarFormatter

# Okabe and Ito's palette, then three of Paul Tol's. With 10 colours and 11 shapes, 110 classes all differ.
COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00",
    "#56B4E9", "#F0E442", "#332288", "#882255", "#999933",
)  # fmt: skip
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">", "p")
INK, GREY, PALE = "#222222", "#666666", "#BBBBBB"
POSITIVE, NEGATIVE = COLOURS[0], COLOURS[4]
VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}  # a user's $ is a dollar sign

made_here: WeakSet[Figure] = WeakSet()


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def new_figure(width: float = 7.0, height: float = 5.0) -> Figure:
    """A figure that pyplot knows, so that a notebook or `plt.show()` shows it."""
    from matplotlib import pyplot

    made_here.add(figure := pyplot.figure(figsize=(width, height), layout="constrained"))
    return figure


def canvas(ax: Axes | None) -> Axes:
    """The given axes, or new ones."""
    ax = new_figure().add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(color=GREY, labelcolor=INK)
    return ax


def panels(count: int, most_across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure of equal panels, in rows that are as even as can be."""
    down = -(-count // most_across)
    across = -(-count // down)
    figure = new_figure(max(5.0, across * width), max(3.8, down * height))
    return figure, [canvas(figure.add_subplot(down, across, place + 1)) for place in range(count)]


def label(ax: Axes, title: str, *notes: str, x: str = "", y: str = "") -> Axes:
    """Name a picture and its axes. The notes go in small print under the title."""
    lines = [line for note in notes for line in textwrap.wrap(note, 72)]
    ax.set_title(title, loc="left", fontweight="bold", pad=8 + 12.5 * len(lines), **VERBATIM)
    if isinstance(ticks := ax.yaxis.get_major_formatter(), ScalarFormatter):  # its "1e−6" would lie on the notes
        ticks.set_useOffset(False)
        if not 1e-4 < max(map(abs, ax.get_ylim())) < 1e6:
            ax.yaxis.set_major_formatter("{x:.10g}")
    if lines:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
        ax.annotate("\n".join(lines), (0, 1), (0, 4), color=GREY, fontsize=10, **place, **VERBATIM)
    ax.set_xlabel(short(x, 60), fontsize=11, **VERBATIM)
    ax.set_ylabel(short(y, 50), fontsize=11, **VERBATIM)
    return ax


def legend(owner: Axes | Figure, entries: Sequence[tuple[Any, Any]], title: str = "", **place: Any) -> None:
    """A key of (artist, name), beside the picture unless it is placed elsewhere."""
    if not entries:
        return
    if len(entries) > 16:
        title, entries = f"{title} (16 of {len(entries)})", entries[:16]
    place = place or {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "borderaxespad": 0}
    artists = [artist for artist, _ in entries]
    key = owner.legend(artists, ["."] * len(entries), frameon=False, alignment="left", **place)
    for text, (_, name) in zip(key.get_texts(), entries):  # named now, or "_x" would be dropped
        text.set(text=short(name), **VERBATIM)
    key.set_title(short(title))
    key.get_title().set(**VERBATIM)


def name_ticks(axis: Any, names: Sequence[Any]) -> None:
    """Name the places 0, 1, 2, ... of an axis, or some of them where there are many."""
    places = range(0, len(names), -(-len(names) // 20))
    words = [short(names[place], 20) for place in places]
    crowded = axis.axis_name == "x" and len(words) * max(map(len, words)) > 45
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if crowded else {}
    axis.set_ticks(places, words, **slant, **VERBATIM)


def colour_bar(ax: Axes, shades: Any, name: str, form: str | None = None) -> None:
    bar = ax.figure.colorbar(shades, cax=ax.inset_axes((1.03, 0, 0.035, 1)), format=form)
    bar.set_label(name, **VERBATIM)


def table(ax: Axes, values: np.ndarray, form: str, **shading: Any) -> Any:
    """A heat map, with its numbers written in where they fit."""
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **shading)
    for (row, column), value in np.ndenumerate(values) if max(values.shape) <= 12 else ():
        *rgb, opacity = image.to_rgba(value)
        ink = "white" if opacity and np.dot(rgb, (0.3, 0.6, 0.1)) < 0.5 else INK
        words = number(value, form) if np.isfinite(value) else "–"
        ax.text(column, row, words, color=ink, ha="center", va="center", fontsize=12 - max(values.shape) / 3)
    return image


def short(text: Any, most: int = 28) -> str:
    words = " ".join(str(text).split())
    return words if len(words) <= most else words[: most - 1] + "…"


def number(value: float, form: str = ".3g") -> str:
    """With a true minus sign, and thousands written out."""
    words = format(value + 0.0, form)
    return (f"{value:,.0f}" if "e+" in words and abs(value) < 1e7 else words).replace("-", "−")

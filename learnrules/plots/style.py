"""One colour-blind-safe style. It is set on each picture, so matplotlib's own settings stay as they are."""

import textwrap
from collections.abc import Sequence
from typing import Any
from weakref import WeakSet

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, ScalarFormatter

from .lettering import (
    LINE,
    VERBATIM,
    Box,
    before_drawing,
    in_boxes,
    short,
    step_in_points,
    width_of,
    without_shared_start,
)

# Okabe and Ito's palette, then three of Paul Tol's. With 10 colours and 11 shapes, 110 classes all differ.
COLOURS = (
    "#0072B2", "#E69F00", "#009E73", "#CC79A7", "#D55E00",
    "#56B4E9", "#F0E442", "#332288", "#882255", "#999933",
)  # fmt: skip
MARKERS = ("o", "^", "s", "D", "v", "P", "X", "*", "<", ">", "p")
DASHES = ("-", "--", "-.", ":")
INK, GREY, PALE = "#222222", "#666666", "#BBBBBB"
POSITIVE, NEGATIVE = COLOURS[0], COLOURS[4]
MOST_ENTRIES = 40  # of a legend

made_here: WeakSet[Figure] = WeakSet()


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def tint(ink: str, strength: float) -> tuple[float, float, float]:
    """A colour mixed with white."""
    red, green, blue = 1 - strength * (1 - np.array(to_rgb(ink)))
    return red, green, blue


def new_figure(width: float = 7.0, height: float = 5.0) -> Figure:
    """A figure that pyplot knows, so that a notebook or `plt.show()` shows it."""
    from matplotlib import pyplot

    made_here.add(figure := pyplot.figure(figsize=(width, height), layout="constrained"))
    return figure


def canvas(ax: Axes | None, width: float = 7.0, height: float = 5.0) -> Axes:
    """The given axes, or new ones on a figure of so many inches."""
    ax = new_figure(width, height).add_subplot() if ax is None else ax
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(color=GREY, labelcolor=INK)
    return ax


def room(ax: Axes) -> np.ndarray:
    """About the width and the height that the axes will have, in points."""
    return np.multiply(ax.get_position(original=True).size, ax.figure.bbox.size) * 72 / ax.figure.dpi


def is_small(ax: Axes) -> bool:
    """Whether it needs smaller print, as one of many panels does."""
    return bool(room(ax)[0] < 230 or room(ax)[1] < 150)


def best_across(count: int, tile: float, window: float) -> int:
    """The tiles in a line that make them largest. `tile` and `window` are widths divided by heights."""
    choices = sorted({-(-count // down) for down in range(1, count + 1)})
    return max(choices, key=lambda across: min(window / (across * tile), 1 / -(-count // across)))


def panels(count: int, most_across: int, width: float, height: float) -> tuple[Figure, list[Axes]]:
    """A figure of equal panels, in rows that are as even as can be."""
    down = -(-count // most_across)
    across = -(-count // down)
    figure = new_figure(max(5.0, across * width), max(3.8, down * height))
    return figure, [canvas(figure.add_subplot(down, across, place + 1)) for place in range(count)]


def label(ax: Axes, title: str, *notes: str, x: str = "", y: str = "") -> Axes:
    """Name a picture and its axes. The notes go in small print under the title, in place of any earlier ones."""
    (width, height), size = room(ax), 8 if is_small(ax) else 10
    letters = int(np.clip(width / (0.54 * size), 24, 90))
    lines = [line for note in notes for line in textwrap.wrap(note, letters)]
    for earlier in marked(ax, "notes"):
        earlier.remove()
    if lines:
        place: dict[str, Any] = {"xycoords": "axes fraction", "textcoords": "offset points", "va": "bottom"}
        ax.annotate("\n".join(lines), (0, 1), (0, 4), color=GREY, fontsize=size, gid="notes", **place, **VERBATIM)
    heading = _wrapped(title, width / (0.6 * (size + 2)), 3)
    ax.set_title(
        heading, loc="left", fontweight="bold", fontsize=size + 2, pad=8 + 1.25 * size * len(lines), **VERBATIM
    )
    if isinstance(ticks := ax.yaxis.get_major_formatter(), ScalarFormatter):  # its "1e−6" would lie on the notes
        ticks.set_useOffset(False)
        if not 1e-4 < max(map(abs, ax.get_ylim())) < 1e6:
            ax.yaxis.set_major_formatter("{x:.10g}")
    ax.set_xlabel(_wrapped(x, width / (0.6 * size), 2), fontsize=size + 1, **VERBATIM)
    ax.set_ylabel(_wrapped(y, height / (0.6 * size), 2), fontsize=size + 1, **VERBATIM)
    return ax


def retitle(ax: Axes, title: str) -> None:
    """Give a picture another title, above the notes that it has."""
    notes = [line for text in marked(ax, "notes") for line in text.get_text().splitlines()]
    label(ax, title, *notes, x=ax.get_xlabel(), y=ax.get_ylabel())


def marked(ax: Axes, gid: str) -> list[Any]:
    """What has been drawn on these axes under this name."""
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def _wrapped(text: object, letters: float, most_lines: int) -> str:
    width = max(14, int(letters))
    return "\n".join(textwrap.wrap(short(text, width * most_lines - 4 * (most_lines - 1)), width))


def legend(owner: Axes | Figure, entries: Sequence[tuple[Any, Any]], title: str = "", **place: Any) -> None:
    """A key of (artist, name), beside the picture unless it is placed elsewhere."""
    if not entries:
        return
    small = isinstance(owner, Axes) and is_small(owner)
    size = (8 if len(entries) <= 8 else 6) if small else (10 if len(entries) <= 12 else 8)
    height = room(owner)[1] if isinstance(owner, Axes) else 300
    lines = max(4, int(height / ((1.9 if small else 1.45) * size)))
    if len(entries) > (most := min(MOST_ENTRIES, 2 * lines)):
        title, entries = f"{title} ({most} of {len(entries)})", entries[:most]
    if not place:
        bar = 70 / room(owner)[0] if isinstance(owner, Axes) and owner.child_axes else 0  # a colour bar's room
        place = {"loc": "upper left", "bbox_to_anchor": (1.01 + bar, 1), "borderaxespad": 0}
        place["ncols"] = 1 if len(entries) <= lines else 2
    look: dict[str, Any] = {"fontsize": size, "title_fontsize": size, "labelspacing": 0.35, "columnspacing": 0.8}
    look |= {"frameon": False, "alignment": "left", "handletextpad": 0.5, "markerscale": size / 10}
    key = owner.legend([artist for artist, _ in entries], ["."] * len(entries), **look | place)
    letters = 18 if small or len(entries) > lines else 28
    names = without_shared_start([name for _, name in entries], letters)
    for text, name in zip(key.get_texts(), names):  # named now, or "_x" would be dropped
        text.set(text=_wrapped(name, letters, int(np.clip(lines // len(entries), 1, 4))), **VERBATIM)
    key.set_title(_wrapped(title, 26, 2))
    key.get_title().set(**VERBATIM)


def add_to_legend(ax: Axes, entries: Sequence[tuple[Any, Any]]) -> None:
    key = ax.get_legend()
    earlier = list(zip(key.legend_handles, [text.get_text() for text in key.get_texts()])) if key else []
    legend(ax, [*earlier, *entries], key.get_title().get_text() if key else "")


def name_ticks(axis: Axis, names: Sequence[Any], span: int = 1) -> None:
    """Name the places 0, 1, 2, ... of an axis, or some of them where there are many. A name may `span` several."""
    ax, upright = axis.axes, axis is axis.axes.yaxis
    sides = 0.8 * room(ax)
    if ax.get_aspect() == 1:
        spans = np.ptp([ax.get_xlim(), ax.get_ylim()], axis=1)
        sides = spans * min(sides / spans)
    length = sides[int(upright)]
    every = -(-len(names) // max(3, int(length / 6)))
    places = np.arange(0, len(names), every) * span + (span - 1) / 2
    letters = 14 if is_small(ax) else 26
    words = [short(name, letters) for name in without_shared_start(names, letters)[::every]]
    widest = max(map(width_of, words))
    turned = not upright and 7 * widest * len(words) > length
    slant: dict[str, Any] = {}
    if turned:
        slant = {"rotation": 90 if len(words) > 12 else 45, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    axis.set_ticks(places, words, **slant, **VERBATIM)
    needed = 1.1 if upright else widest if not turned else 1.1 if len(words) > 12 else 1.42 * LINE
    largest = min(8 if is_small(ax) else 10, 1.2 * length / len(words) / needed)
    axis.set_tick_params(labelsize=largest)

    def arrange() -> None:
        if list(axis.get_majorticklocs()) == list(places) and len(places) > 1:
            for text in axis.get_ticklabels():
                text.set_fontsize(min(largest, step_in_points(ax, every * span, every * span)[int(upright)] / needed))

    before_drawing(ax, arrange)


def colour_bar(ax: Axes, shades: Any, name: str, form: str | None = None, whole: bool = False) -> None:
    """A scale beside the picture. One that counts has only `whole` numbers."""
    size = 8 if is_small(ax) else 10
    bar = ax.figure.colorbar(shades, cax=ax.inset_axes((1.03, 0, 0.035, 1)), format=form or "{x:.6g}")
    bar.set_label(_wrapped(name, room(ax)[1] / (0.6 * size), 2), fontsize=size, **VERBATIM)
    bar.ax.tick_params(labelsize=size)
    if whole:
        bar.locator = MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10])


def table(ax: Axes, values: np.ndarray, form: str, written: np.ndarray | None = None, **shading: Any) -> Any:
    """A heat map, with its numbers written in where they fit. `written` gives other numbers for that."""
    image = ax.imshow(values, aspect="auto", interpolation="nearest", **shading)
    numbers = values if written is None else written
    filled = np.ones(values.shape, bool) if max(values.shape) <= 16 else numbers != 0
    boxes = []
    if max(values.shape) <= 40 and filled.sum() <= 300:
        for row, column in np.argwhere(filled):
            *rgb, opacity = image.to_rgba(values[row, column])
            ink = "white" if opacity and np.dot(rgb, (0.3, 0.6, 0.1)) < 0.5 else INK
            words = number(numbers[row, column], form) if np.isfinite(numbers[row, column]) else "–"
            boxes.append(Box((column, row), [words], ink=ink))
    in_boxes(ax, boxes, 1, 1, largest=11)
    return image


def number(value: float, form: str = ".3g") -> str:
    """With a true minus sign, and thousands written out."""
    words = format(value + 0.0, form)
    return (f"{value:,.0f}" if "e+" in words and abs(value) < 1e7 else words).replace("-", "−")

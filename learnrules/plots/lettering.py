"""Words that never overprint. They are placed when the picture is drawn, since only then is its size known."""

import functools
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import Any, NamedTuple

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.collections import LineCollection, PathCollection
from matplotlib.font_manager import FontProperties
from matplotlib.text import Annotation
from matplotlib.textpath import text_to_path

VERBATIM: dict[str, Any] = {"parse_math": False, "usetex": False}  # a user's $ is a dollar sign
SMALLEST = 5.0  # points; smaller print cannot be read
LINE = 1.3  # the height of a line, in font sizes
Place = Sequence[float] | np.ndarray


class _Arranger(Artist):
    """Draws nothing, but calls a function before anything else on its axes is drawn."""

    zorder = -1

    def __init__(self, arrange: Callable[[], None]) -> None:
        super().__init__()
        self.arrange = arrange
        self.set_in_layout(False)

    def draw(self, renderer: RendererBase) -> None:
        self.arrange()


def before_drawing(ax: Axes, arrange: Callable[[], None]) -> None:
    ax.add_artist(_Arranger(arrange))


def in_points(ax: Axes, places: Sequence[Sequence[float]] | np.ndarray) -> np.ndarray:
    """Where these places of the data are on the page, in points from the lower left corner of the axes."""
    return (ax.transData.transform(np.asarray(places, float)) - ax.bbox.min) * 72 / ax.figure.dpi


def size_in_points(ax: Axes) -> np.ndarray:
    return np.array(ax.bbox.size) * 72 / ax.figure.dpi


def step_in_points(ax: Axes, across: float = 1, down: float = 1) -> np.ndarray:
    """The width and the height on the page of so many units of the data."""
    start, end = in_points(ax, [(0, 0), (across, down)])
    return np.abs(end - start)


@functools.lru_cache(4096)
def width_of(words: str) -> float:
    """In font sizes, with a margin."""
    return 0.4 + 0.0107 * text_to_path.get_text_width_height_descent(words, FontProperties(size=100), False)[0]


def short(text: object, most: int = 28) -> str:
    """A long name loses its middle, since names that begin alike differ at the end."""
    words = " ".join(str(text).split())
    if len(words) <= most:
        return words
    end = (most - 1) // 3
    return words[: most - 1 - end] + "…" + words[len(words) - end :]


def without_shared_start(names: Sequence[object], most: int) -> list[str]:
    """If several names are too long and begin with the same words, those words give way to "…"."""
    words = [" ".join(str(name).split()) for name in names]
    long = [name.split()[:-1] for name in words if len(name) > most]
    alike = takewhile(lambda column: len(set(column)) == 1, zip(*long))
    shared = " ".join(column[0] for column in alike) if len(long) > 2 else ""
    return ["…" + name[len(shared) :] if shared and name.startswith(shared + " ") else name for name in words]


def _text(ax: Axes, words: str, place: Place, **given: Any) -> Annotation:
    usual: dict[str, Any] = {"ha": "center", "va": "center", "zorder": 8, "annotation_clip": False}
    text = ax.annotate(words, (place[0], place[1]), (0, 0), textcoords="offset points", **usual | given | VERBATIM)
    text.set_in_layout(False)
    return text


class Box(NamedTuple):
    """Lines of words around a place. Each may have a colour behind it."""

    place: Place
    lines: Sequence[str]
    tints: Sequence[Any] = ()
    ink: str = "#222222"


def _is_number(words: str) -> bool:
    return not any(letter.isalpha() for letter in words.replace("e", ""))


def _cut_to(words: str, width: float) -> str:
    """As much of a name as fits in so many font sizes. A number is written whole or not at all."""
    if width_of(words) <= width:
        return words
    if not _is_number(words):
        for most in range(len(words) - 1, 3, -1):
            if width_of(short(words, most)) <= width:
                return short(words, most)
    return ""


def in_boxes(
    ax: Axes, boxes: Sequence[Box], width: float, height: float, largest: float = 10, ha: str = "center"
) -> None:
    """Write in boxes of this size, in the data's units, in the largest print that fits them all.

    If even the smallest print is too large, names are shortened, and the last line counts those left out.
    """
    if not boxes:
        return
    texts = [[_text(ax, line, box.place, color=box.ink, ha=ha) for line in box.lines] for box in boxes]
    widest = max(width_of(line) for box in boxes for line in box.lines)
    tallest = LINE * max(len(box.lines) for box in boxes)
    numbers = all(_is_number(line) for box in boxes for line in box.lines)

    def arrange() -> None:
        across, down = step_in_points(ax, width, height)
        size = max(SMALLEST, min(largest, across / widest, down / tallest))
        room = max(int(down / (LINE * size) + 1e-6), int(down >= size))
        if numbers and widest * size > across + 1e-6:  # a gap among numbers would read as 0
            room = 0
        for box, column in zip(boxes, texts):
            lines = [_cut_to(line, across / size + 1e-6) for line in box.lines[:room]]
            tints = list(box.tints)
            if 0 < room < len(box.lines):
                count = f"+{len(box.lines) - room + 1}" if room > 1 else f"({len(box.lines)})"
                lines[-1] = _cut_to(count, across / size)
                tints = tints[: room - 1]
            for index, text in enumerate(column):
                text.set_visible(index < len(lines))
                if index < len(lines):
                    behind = {"facecolor": tints[index], "lw": 0, "pad": size / 12} if index < len(tints) else None
                    text.set(text=lines[index], fontsize=size, bbox=behind)
                    text.xyann = (0, LINE * size * ((len(lines) - 1) / 2 - index))

    before_drawing(ax, arrange)


def _free_place(
    point: np.ndarray, half: np.ndarray, taken: np.ndarray, window: np.ndarray, clear: float
) -> np.ndarray | None:
    """The middle of the nearest box beside a point that is inside the window and meets none of those `taken`.

    Each of those is a row: its middle, and half its width and height.
    """
    turns = np.radians([0, 180, 90, 270, 45, 135, 315, 225, 22, 158, 338, 202, 68, 112, 292, 248])
    ways = np.column_stack([np.cos(turns), np.sin(turns)])
    to_edge = ways / np.abs(ways).max(axis=1, keepdims=True)
    middles = np.concatenate([point + to_edge * (half + clear) + ways * far for far in range(0, 90, 6)])
    inside = ((middles >= half) & (middles <= window - half)).all(axis=1)
    meets = (np.abs(middles[:, None] - taken[:, :2]) < half + taken[:, 2:] - 1e-6).all(axis=2).any(axis=1)
    free = middles[inside & ~meets]
    return free[0] if len(free) else None


def name_points(ax: Axes, points: np.ndarray, names: Sequence[str], clear: float = 5) -> None:
    """Write each name near its point, with a line to it if it had to move. `clear` is a point's radius."""
    words = [short(name, 24) for name in without_shared_start(names, 24)]
    backing = {"facecolor": "white", "alpha": 0.75, "linewidth": 0, "pad": 0.3}  # keeps a line out of the letters
    texts = [_text(ax, name, point, color="#222222", gid="name", bbox=backing) for name, point in zip(words, points)]
    leaders = LineCollection([], colors="#888888", linewidths=0.5, zorder=2)
    ax.add_collection(leaders, autolim=False)
    remark = _text(ax, "", (1, 0), xycoords="axes fraction", ha="right", va="bottom", fontsize=6, color="#666666")

    def places(size: float, taken: np.ndarray) -> list[np.ndarray | None]:
        window, found = size_in_points(ax), []
        for point, name in zip(in_points(ax, points), words):
            half = np.array([width_of(name), LINE]) * size / 2
            found.append(middle := _free_place(point, half, taken, window, clear))
            if middle is not None:
                taken = np.vstack([taken, [*middle, *half]])
        return found

    def arrange() -> None:
        window, spots = size_in_points(ax), in_points(ax, points)
        area = LINE * sum(map(width_of, words))
        size = float(np.clip((0.12 * window.prod() / area) ** 0.5, SMALLEST, 10))
        marks = [np.asarray(drawn.get_offsets()) for drawn in ax.collections if isinstance(drawn, PathCollection)]
        avoided = in_points(ax, np.vstack([points, *(some for some in marks if len(some) <= 100)]))
        taken = np.column_stack([avoided, np.full(avoided.shape, 0.8 * clear)])
        middles = places(size, taken)
        if any(middle is None for middle in middles):  # try the smallest print, and keep a corner for the remark
            size = SMALLEST
            middles = places(size, np.vstack([taken, [window[0], 0, 80, 10]]))
        lines = []
        for text, name, spot, middle in zip(texts, words, spots, middles):
            text.set(visible=middle is not None, fontsize=size)
            if middle is not None:
                text.xyann = tuple(middle - spot)
                half = np.array([width_of(name), LINE]) * size / 2
                edge = np.clip(spot, middle - half, middle + half)
                if np.linalg.norm(edge - spot) > 1.5 * clear:
                    pixels = np.array([spot, edge]) * ax.figure.dpi / 72 + ax.bbox.min
                    lines.append(ax.transData.inverted().transform(pixels))
        leaders.set_segments(lines)
        missing = sum(middle is None for middle in middles)
        remark.set_text(f"{missing} of {len(words)} not named" if missing else "")

    before_drawing(ax, arrange)

"""Draws a small network with its starting weights, as SVG or as a LaTeX picture. Sizes are in millimetres."""

import itertools
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from learnrules.networks.core.blocks import printable
from learnrules.networks.core.drawing import Wiring
from learnrules.networks.core.wording import exactly
from learnrules.working.latex import escaped

MOST_LINKS = 6  # between two layers. More would crowd their labels.
MOST_LAYERS = 4
ACROSS = 46  # between layers
DOWN = 19  # between the units of a layer
RADIUS = 4.0
BORDER = 7.0
LEFT = 11.0  # room for the names of the inputs

Point = np.ndarray  # across, and down


class Drawing(NamedTuple):
    width: float
    height: float
    circles: list[Point]
    lines: list[tuple[Point, Point]]
    labels: list[tuple[Point, str]]  # each is centred on its point


def drawing_of(wiring: Wiring | None) -> Drawing | None:
    """None if the network is too large to draw, or has no layers."""
    if wiring is None or wiring.ring or len(wiring.names) > MOST_LAYERS:
        return None
    if any(w.size > MOST_LINKS or max(w.shape) > 4 for w in wiring.weights):
        return None
    tallest = max(map(len, wiring.names))
    height = DOWN * (tallest - 1) + 2 * BORDER + 3
    places = [
        [
            np.array([LEFT + ACROSS * layer, BORDER + DOWN * (unit + (tallest - len(names)) / 2)])
            for unit in range(len(names))
        ]
        for layer, names in enumerate(wiring.names)
    ]
    drawing = Drawing(ACROSS * (len(places) - 1) + LEFT + BORDER + 3, height, [], [], [])
    for layer, names in enumerate(wiring.names):
        for place, name in zip(places[layer], names):
            overhang = 0 if layer else 0.8 * max(0, len(name) - 3)  # an input's name must end before its links
            drawing.labels.append((place - np.array([overhang, 0]), printable(name)))
    for layer, w in enumerate(wiring.weights):
        senders, units = places[layer : layer + 2]
        drawing.circles.extend(units)
        share = _best_share(senders, units)
        for (unit, sender), weight in np.ndenumerate(w):
            _add_link(drawing, senders[sender], units[unit], share, exactly(weight))
        for place, bias in zip(units, wiring.biases[layer]) if wiring.biases else ():
            drawing.labels.append((place + np.array([0, RADIUS + 2.5]), f"b = {exactly(bias)}"))
    return drawing


def _best_share(senders: list[Point], units: list[Point]) -> float:
    """How far along their links the labels stand farthest apart."""

    def least_gap(share: float) -> float:
        heights = sorted((start + share * (end - start))[1] for start, end in itertools.product(senders, units))
        return min(np.diff(heights).min(initial=DOWN), 5)

    return max([0.5, 0.3, 0.35, 0.4, 0.65, 0.7], key=least_gap)


def _add_link(drawing: Drawing, start: Point, end: Point, share: float, label: str) -> None:
    """An arrow with its label in a frame. Without that, a piece of the line would look like a minus sign."""
    along = (end - start) / np.linalg.norm(end - start)
    sideways = np.array([-along[1], along[0]])
    middle, tip = start + share * (end - start), end - RADIUS * along
    half = np.array([0.8 + 0.9 * len(label), 1.9])  # of the frame's width and height
    gap = 1 / np.max(np.abs(along) / half)
    corners = [middle + half * signs for signs in [(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]]
    drawing.lines.extend(itertools.pairwise(corners))
    drawing.lines.append((start + RADIUS * along, middle - gap * along))
    drawing.lines.append((middle + gap * along, tip))
    drawing.lines.extend((tip - 1.8 * along + side * sideways, tip) for side in (-0.6, 0.6))
    drawing.labels.append((middle, label))


def as_svg(drawing: Drawing) -> Element:
    size = {"width": f"{drawing.width:g}mm", "height": f"{drawing.height:g}mm"}
    about = {"role": "img", "aria-label": "The network with its starting weights"}
    svg = Element("svg", size | about, viewBox=f"0 0 {drawing.width:g} {drawing.height:g}")
    strokes = SubElement(svg, "g", {"stroke-width": "0.2"}, stroke="black", fill="none")
    for x, y in drawing.circles:
        SubElement(strokes, "circle", cx=f"{x:.1f}", cy=f"{y:.1f}", r=f"{RADIUS:g}")
    for (x1, y1), (x2, y2) in drawing.lines:
        SubElement(strokes, "path", d=f"M{x1:.1f} {y1:.1f}L{x2:.1f} {y2:.1f}")
    texts = SubElement(svg, "g", {"font-size": "3", "text-anchor": "middle"})
    for (x, y), label in drawing.labels:
        SubElement(texts, "text", x=f"{x:.1f}", y=f"{y + 1:.1f}").text = label
    return svg


def as_picture(drawing: Drawing) -> str:
    """LaTeX's own \\line has only a few slopes, so each line is a straight curve."""

    def at(point: Point) -> str:
        return f"({point[0]:.1f},{drawing.height - point[1]:.1f})"

    parts = [rf"\put{at(place)}{{\circle{{{2 * RADIUS:g}}}}}" for place in drawing.circles]
    parts += [rf"\qbezier{at(start)}{at((start + end) / 2)}{at(end)}" for start, end in drawing.lines]
    parts += [rf"\put{at(place)}{{\makebox(0,0){{{escaped(label)}}}}}" for place, label in drawing.labels]
    begin = rf"\setlength\unitlength{{1mm}}\begin{{picture}}({drawing.width:g},{drawing.height:g})"
    return "\n".join([begin, *parts, r"\end{picture}"])

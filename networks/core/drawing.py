"""What a report gives the plots and the playground to draw."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np


class Wiring(NamedTuple):
    """Units and links. With a single list of names, the one matrix links those units to each other."""

    names: list[list[str]]  # of the inputs, and then of each layer's units
    weights: list[np.ndarray]  # for each layer, with a row for each receiving unit
    biases: list[np.ndarray] | None = None

    @property
    def ring(self) -> bool:
        return len(self.names) == 1


class Hyperplane(NamedTuple):
    """The line w·x + b = level. With a dead zone, the two lines at level ± dead_zone."""

    w: np.ndarray
    b: float
    level: float = 0.0
    dead_zone: float = 0.0


class Marks(NamedTuple):
    """What to draw among the data. A point is a row of all the inputs, in the data's units."""

    points: np.ndarray | None = None
    links: np.ndarray | None = None  # pairs of those points, counted from 0
    arrows: np.ndarray | None = None  # where they all start, and then the tip of each
    line: Hyperplane | None = None
    unit_lines: Sequence[Hyperplane] = ()  # of several output units, each of which decides by itself
    boxes: np.ndarray | None = None  # the lowest and the highest corner of each


class Lattice(NamedTuple):
    """The units of a map, as they lie beside each other."""

    places: np.ndarray  # (down, across) for each unit; neighbours are 1 apart
    links: np.ndarray  # the pairs of neighbours
    sides: int  # of each unit's tile
    u_matrix: Callable[[], np.ndarray]  # gives each unit's mean distance from its neighbours


class Bumps(NamedTuple):
    """Units that answer most at their centres, in the data's units."""

    centres: np.ndarray
    widths: np.ndarray | None = None  # along each input, if a bump is an ellipse of a known size


class Fields(NamedTuple):
    """The weights that can be shown as images of the inputs."""

    rows: np.ndarray
    are_points: bool = False  # they are in the data's units, and not signed weights
    names: Sequence[str] = ()
    across: int = 0  # the images in each line, if their arrangement matters
    most: int = 100  # that are shown


class Curves(NamedTuple):
    """Named lines over the same whole numbers, such as steps or units."""

    across: str  # what those numbers count
    places: np.ndarray
    lines: dict[str, np.ndarray]
    note: str = ""


class Samples(NamedTuple):
    """Rows that a network has generated, in the data's units."""

    rows: np.ndarray  # with the axes line, sample and input
    names: Sequence[str] = ()  # the class of each line
    remark: str = ""

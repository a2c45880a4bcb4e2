"""Pictures of networks, of what they learned, and of how they learned it.

A picture of a fitted network is called as `picture(net, X=None, y=None, *, ax=None)` and returns its axes.
X is a data set, an array or a data frame. A picture with several panels returns its figure.
"""

from .animation import Animation, animate, animate_recall
from .boundaries import boundary, hidden
from .choice import PICTURES, draw
from .compared import compare
from .comparisons import grid
from .curves import curve
from .energy import activity, annealing, recall
from .files import check_suffix, present, save
from .functions import activations, losses
from .learning import confusion, fit, surface
from .maps import directions, hits, lattice, prototypes, u_matrix
from .sequences import series
from .style import COLOURS, MARKERS
from .sweeps import spread, sweep
from .weights import fields, hinton, network, patterns, samples

__all__ = [
    "COLOURS",
    "MARKERS",
    "PICTURES",
    "Animation",
    "activations",
    "activity",
    "animate",
    "animate_recall",
    "annealing",
    "boundary",
    "check_suffix",
    "compare",
    "confusion",
    "curve",
    "directions",
    "draw",
    "fields",
    "fit",
    "grid",
    "hidden",
    "hinton",
    "hits",
    "lattice",
    "losses",
    "network",
    "patterns",
    "present",
    "prototypes",
    "recall",
    "samples",
    "save",
    "series",
    "spread",
    "surface",
    "sweep",
    "u_matrix",
]  # fmt: skip

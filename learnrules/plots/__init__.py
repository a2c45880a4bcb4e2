"""Pictures of networks, of what they learned, and of how they learned it.

A picture of a fitted network is called as `picture(net, X=None, y=None, *, ax=None)` and returns its axes.
X is a data set, an array or a data frame. A picture with several panels returns its figure.
"""

from .animation import Animation, animate, animate_recall
from .answers import confusion
from .boundaries import boundary, hidden
from .choice import PICTURES, draw
from .compared import compare
from .comparisons import grid
from .curves import curve
from .decoding import between, reconstructions
from .energy import activity, annealing, recall
from .files import check_suffix, present, save
from .fits import fit
from .functions import activations, losses
from .images import fields, patterns, samples
from .maps import components, u_matrix
from .paths import surface, weights
from .sequences import series
from .style import COLOURS, MARKERS
from .sweeps import spread, sweep
from .units import centres, directions, lattice, prototypes
from .winners import hits
from .wiring import hinton, histogram, network

__all__ = [
    "COLOURS", "MARKERS", "PICTURES", "Animation", "activations", "activity", "animate", "animate_recall",
    "annealing", "between", "boundary", "centres", "check_suffix", "compare", "components", "confusion", "curve",
    "directions", "draw", "fields", "fit", "grid", "hidden", "hinton", "histogram", "hits", "lattice", "losses",
    "network", "patterns", "present", "prototypes", "recall", "reconstructions", "samples", "save",
    "series", "spread", "surface", "sweep", "u_matrix", "weights",
]  # fmt: skip

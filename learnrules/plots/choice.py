"""The pictures of a fitted network by name, and the one that comes naturally."""

import inspect
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.data import Dataset
from learnrules.data.shown import plane
from learnrules.experiments.splitting import in_time
from learnrules.networks import Network
from learnrules.networks.core.runs import Run
from learnrules.rules.errors import SettingError, unknown

from .answers import confusion
from .boundaries import boundary, hidden
from .curves import curve
from .decoding import between, reconstructions, two_rows
from .energy import activity
from .fits import fit
from .images import fields, patterns, samples
from .maps import components, u_matrix
from .paths import surface, weights
from .sequences import series
from .subject import as_dataset, classifies, suited, unsuited
from .units import centres, directions, lattice, prototypes
from .winners import hits
from .wiring import hinton, histogram, network

PICTURES: dict[str, Callable[..., Axes]] = {
    picture.__name__.replace("_", "-"): picture
    for picture in (
        activity, between, boundary, centres, components, confusion, curve, directions, fields, fit, hidden, hinton,
        histogram, hits, lattice, network, patterns, prototypes, reconstructions, samples, series, surface, u_matrix,
        weights,
    )
}  # fmt: skip


def takes_axes(kind: str) -> bool:
    return "axes" in inspect.signature(PICTURES[kind]).parameters


def natural(net: Network, data: Dataset, axes: Any = None) -> str:
    """The name of the picture that says most about this network on these data."""
    net._require_fitted()
    images = data.shape is not None and net.n_features_in_ > 3 and axes is None
    wanted = net.report().natural(len(data.X), data.y is not None, images)
    if data.y is not None and not classifies(net) and in_time(data):
        wanted = ["series", *wanted]
    suits = suited(net)
    able = [kind for kind in wanted if kind in suits] or ["hinton" if "hinton" in suits else "curve"]
    return next((kind for kind in able if axes is None or takes_axes(kind)), able[0])


def options_for(kind: str, axes: Any) -> dict[str, Any]:
    if axes is not None and not takes_axes(kind):
        others = ", ".join(filter(takes_axes, PICTURES))
        raise SettingError(f"The picture {kind} has no axes to choose. These have: {others}.")
    return {} if axes is None else {"axes": axes}


def check(run: Run, data: Dataset, kind: str | None, axes: Any) -> None:
    """Refuse a picture that could not be drawn once this run, which has only started, has ended."""
    net = run.network
    run.advance(1 if kind == "patterns" or not net.report().can_answer() else 0)
    kind = natural(net, data, axes) if kind is None else kind.replace("_", "-")
    suits = sorted({*suited(net), "curve"}) if run.has_curve else suited(net)  # its history is still to come
    if kind not in PICTURES:
        raise unknown("picture", kind, suits)
    if kind not in suits:
        raise unsuited(kind, net, suits)
    if not options_for(kind, axes) or kind in ("hidden", "surface"):  # whose axes are units and weights
        return
    if kind == "between":
        two_rows(as_dataset(net, data), axes)
    else:
        plane(data, axes)


def draw(net: Network, data: Any = None, kind: str | None = None, axes: Any = None) -> Figure:
    """A figure of the picture with this name or, without one, of the natural picture."""
    net._require_fitted()
    kind = natural(net, as_dataset(net, data), axes) if kind is None else kind.replace("_", "-")
    if kind not in PICTURES:
        raise unknown("picture", kind, suited(net))
    return PICTURES[kind](net, data, **options_for(kind, axes)).figure.figure

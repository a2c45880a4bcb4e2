"""The pictures of a fitted network by name, and the one that comes naturally."""

import inspect
from collections.abc import Callable
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.data import Dataset
from learnrules.networks import Hopfield
from learnrules.networks.core.runs import Run
from learnrules.rules.errors import SettingError, unknown

from .boundaries import boundary, hidden
from .learning import confusion, curve, fit, surface
from .maps import directions, hits, lattice, prototypes, u_matrix
from .subject import SUITS, as_dataset, classifies, is_map, plane, subject, taught
from .weights import fields, hinton, network, patterns

PICTURES: dict[str, Callable[..., Axes]] = {
    picture.__name__.replace("_", "-"): picture
    for picture in (
        boundary, curve, network, fields, confusion, fit, hidden, surface, hinton,
        prototypes, lattice, u_matrix, hits, directions, patterns,
    )
}  # fmt: skip


def takes_axes(kind: str) -> bool:
    return "axes" in inspect.signature(PICTURES[kind]).parameters


def natural(net: Any, data: Dataset, axes: Any = None) -> str:
    """The name of the picture that says most about this network on these data."""
    net._require_fitted()
    inputs, rows, targets = net.n_features_in_, len(data.X) > 0, data.y is not None
    images = data.shape is not None and inputs > 3 and axes is None
    wishes = {
        "patterns": isinstance(net, Hopfield),
        "hits": is_map(net) and inputs > 3 and rows and not images,
        "confusion": targets and (images or inputs > 30) and not is_map(net),
        "fields": images and net.network_settings_.get("task") != "regress",
        "boundary": classifies(net) and not (is_map(net) and len(data.X) > 16),
        "lattice": is_map(net),
        "prototypes": True,
        "fit": not net.recurrent and (targets or (rows and net.network_settings_.get("task") == "autoencode")),
        "directions": rows and not taught(net),
    }
    able = [kind for kind, wished in wishes.items() if wished and SUITS[kind](net)] or ["hinton"]
    return next((kind for kind in able if axes is None or takes_axes(kind)), able[0])


def options_for(kind: str, axes: Any) -> dict[str, Any]:
    if axes is not None and not takes_axes(kind):
        others = ", ".join(filter(takes_axes, PICTURES))
        raise SettingError(f"The picture {kind} has no axes to choose. These have: {others}.")
    return {} if axes is None else {"axes": axes}


def check(run: Run, data: Dataset, kind: str | None, axes: Any) -> None:
    """Refuse a picture that could not be drawn once this run, which has only started, has ended."""
    net = run.network
    run.advance(1 if kind == "patterns" else 0)
    kind = natural(net, data, axes) if kind is None else kind.replace("_", "-")
    if kind not in PICTURES:
        raise unknown("picture", kind, PICTURES)
    if kind != "curve" or not hasattr(getattr(run, "inner", run), "engine"):  # a curve's history is still to come
        subject(kind, net, data, None)
    if options_for(kind, axes) and kind not in ("hidden", "surface"):  # whose axes are units and weights
        plane(data, axes)


def draw(net: Any, data: Any = None, kind: str | None = None, axes: Any = None) -> Figure:
    """A figure of the picture with this name or, without one, of the natural picture."""
    net._require_fitted()
    kind = natural(net, as_dataset(net, data), axes) if kind is None else kind.replace("_", "-")
    if kind not in PICTURES:
        raise unknown("picture", kind, PICTURES)
    return PICTURES[kind](net, data, **options_for(kind, axes)).figure.figure

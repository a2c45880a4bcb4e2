"""What a picture is of: which pictures suit a network, and its data in one form."""

import dataclasses
import math
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core import inputs
from learnrules.networks.core.words import listed
from learnrules.rules.errors import DataError, SettingError

MOST_POINTS = 2000
KINDS = (
    "boundary", "curve", "network", "fields", "confusion", "fit", "hidden", "surface", "hinton",
    "prototypes", "lattice", "u-matrix", "hits", "directions", "patterns",
    "series", "activity", "samples",
)  # fmt: skip


def classifies(net: Network) -> bool:
    return hasattr(net, "classes_")


def taught(net: Network) -> bool:
    return net.target_shape_ is not None


def suited(net: Network) -> list[str]:
    """The names of the pictures that suit a network."""
    names = net.report().pictures()
    return [name for name in KINDS if name in names]


def subject(kind: str, net: Network, X: Any, y: Any, needs: str = "") -> Dataset:
    """The data for a picture, once it is known to suit the network. It `needs` "X", "y" or nothing."""
    net._require_fitted()
    if kind not in suited(net):
        others = ", ".join(suited(net))
        raise SettingError(f"The picture {kind} does not suit this {net.name} network. These do: {others}.")
    if needs and X is None:
        raise DataError(f"The picture {kind} shows data. Give X, or a data set.")
    data = as_dataset(net, X, y)
    if data.X.shape[1] != net.n_features_in_:
        raise DataError(f"The network has {net.n_features_in_} inputs, but the data have {data.X.shape[1]}.")
    if needs == "y" and net.network_settings_.get("task") == "autoencode":
        return dataclasses.replace(data, y=net.targets_for(data.X), targets=data.features)
    if needs == "y" and data.y is None:
        raise DataError(f"The picture {kind} compares answers with targets. Give y.")
    return data


def as_dataset(net: Network, X: Any, y: Any = None) -> Dataset:
    """A data set from a data set, an array or a data frame. From None, one without rows."""
    data = _as_given(net, X, y)
    return data.as_classes() if classifies(net) else data


def _as_given(net: Network, X: Any, y: Any) -> Dataset:
    target = [str(y.name)] if getattr(y, "name", None) is not None else []
    names = getattr(net, "feature_names_in_", None)
    known = [] if names is None else list(names)
    if isinstance(X, Dataset):
        if (rows := inputs.in_order(X.X, names)) is not X.X:
            X = dataclasses.replace(X, X=rows, features=known)
        return X if y is None else dataclasses.replace(X, y=inputs.as_targets(y, len(X.X)), targets=target)
    X, schema = inputs.in_order(X, names), getattr(net, "schema_", None) or {}
    rows = np.empty((0, net.n_features_in_)) if X is None else inputs.as_table(X)
    inputs.require_finite(rows, "X", X)
    features = [str(name) for name in getattr(X, "columns", known if len(known) == rows.shape[1] else ())]
    y = None if y is None else inputs.as_targets(y, len(rows))
    return Dataset("", rows, y, features, target, shape=schema.get("shape") and tuple(schema["shape"]))


def title_of(net: Network, data: Dataset) -> str:
    rule = getattr(net.rule_, "name", type(net.rule_).__name__)
    return f"{rule} on {data.name}" if data.name else rule


def some_rows(data: Dataset, most: int = MOST_POINTS) -> tuple[Dataset, str]:
    """Few enough rows to draw, and a note if some are left out."""
    if len(data.X) <= most:
        return data, ""
    rows = np.sort(np.random.default_rng(0).choice(len(data.X), most, replace=False))
    return data.take(rows), f"{most:,} of {len(data.X):,} rows shown"


def labels_of(net: Network, data: Dataset) -> np.ndarray:
    """The classes in order: the network's, and any more that the data have."""
    if not classifies(net):
        return np.unique(data.y) if data.y is not None and data.classes() else np.empty(0)
    if data.y is None:
        return net.classes_
    if data.y.ndim > 1 or (data.y.dtype.kind == "U") == (net.classes_.dtype.kind in "biuf"):
        raise DataError(f"The targets are not labels like the network's: {listed([*map(str, net.classes_)])}.")
    known = inputs.class_indices(net.classes_, data.y) >= 0
    return net.classes_ if known.all() else np.union1d(net.classes_, data.y)


def choose(axes: Any, names: list[str], what: str = "input") -> list[int]:
    """The places of one or two of these, given by name or by number from 1."""
    if isinstance(axes, str):
        axes = [axes] if axes in names else [part.strip() for part in axes.split(",")]
    places = []
    for word in map(str, np.atleast_1d(np.array(axes, object))):
        if word not in names and not (word.isdecimal() and 1 <= int(word) <= len(names)):
            known = f"{listed(names, 12)}, or a number from 1 to {len(names)}"
            raise SettingError(f"There is no {what} {word!r}. Choose from: {known}.")
        places.append(names.index(word) if word in names else int(word) - 1)
    if len(places) not in (1, 2) or len(set(places)) < len(places):
        raise SettingError(f"axes names one {what} or two different ones, such as 1,2.")
    return places


def plane(data: Dataset, axes: Any) -> list[int]:
    """The inputs to draw along: those chosen, or else the two that best tell the classes apart."""
    if axes is not None:
        return choose(axes, data.features)
    merit = np.zeros(data.X.shape[1])
    if len(merit) > 2 and len(data.X):
        X, y = some = some_rows(data)[0]
        merit = X.var(axis=0)
        if some.classes():
            means = np.array([X[y == label].mean(axis=0) for label in np.unique(y)])
            merit = np.where(merit > 0, means.var(axis=0) / np.where(merit > 0, merit, 1), -1).round(9)
    return sorted(np.argsort(-merit, kind="stable")[:2].tolist())


def image_shape(size: int, shape: Any = None) -> tuple[int, int]:
    """The rows and columns of a pattern's picture: as given, else a square, else one row."""
    if shape is None:
        side = math.isqrt(size)
        return (side, side) if side * side == size and side > 2 else (1, size)
    if math.prod(shape) != size:
        raise SettingError(f"{size} values do not make a picture of {'x'.join(map(str, shape))}.")
    return size // shape[-1], shape[-1]

"""What a picture is of: which pictures suit a network, and its data in one form."""

import dataclasses
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core import inputs
from learnrules.networks.core.words import listed
from learnrules.rules.errors import DataError, SettingError

Rows = Dataset | ArrayLike | None  # what a picture takes as X
Targets = ArrayLike | None
Choice = str | Sequence[str | int] | None  # of axes: names, or numbers from 1
Shape = Sequence[int] | None

MOST_NAMES = 80  # of rows, that are written among the points


def classifies(net: Network) -> bool:
    return hasattr(net, "classes_")


def taught(net: Network) -> bool:
    return net.target_shape_ is not None


def suited(net: Network) -> list[str]:
    """The names of the pictures that suit a network."""
    return sorted(net.report().pictures())


def unsuited(kind: str, net: Network, others: list[str]) -> SettingError:
    return SettingError(f"The picture {kind} does not suit this {net.name} network. These do: {', '.join(others)}.")


def subject(kind: str, net: Network, X: Any, y: Any, needs: str = "") -> Dataset:
    """The data for a picture, once it is known to suit the network. It `needs` "X", "y" or nothing."""
    net._require_fitted()
    if kind not in suited(net):
        raise unsuited(kind, net, suited(net))
    if needs and X is None:
        raise DataError(f"The picture {kind} shows data. Give X, or a data set.")
    data = as_dataset(net, X, y)
    if data.X.shape[1] != net.n_features_in_:
        raise DataError(f"The network has {net.n_features_in_} inputs, but the data have {data.X.shape[1]}.")
    if needs == "y" and net.network_settings_.get("task") == "autoencode":
        test, clean = data.test, clean_rows(X)
        if test:
            wanted = net.targets_for(test.X if clean is None else clean)
            test = dataclasses.replace(test, y=wanted, targets=data.features)
        return dataclasses.replace(data, y=net.targets_for(data.X), targets=data.features, test=test)
    if needs == "y" and data.y is None:
        raise DataError(f"The picture {kind} compares answers with targets. Give y.")
    if needs == "y" and data.test and data.test.y is None:
        return dataclasses.replace(data, test=None)
    return data


def as_dataset(net: Network, X: Any, y: Any = None) -> Dataset:
    """A data set from a data set, an array or a data frame. From None, one without rows."""
    data = _as_given(net, X, y)
    if data.test:
        test = data.test if clean_rows(data) is None else dataclasses.replace(data.test, y=None, targets=[], task=None)
        data = dataclasses.replace(data, test=as_dataset(net, test))
    if classifies(net):
        return data.as_classes()
    names_its_rows = data.y is not None and data.y.dtype.kind == "U" and len(np.unique(data.y)) == len(data.X) > 10
    if names_its_rows and not taught(net):
        return dataclasses.replace(data, y=None, targets=[], row_names=np.asarray(data.y).tolist())
    return data


def clean_rows(X: Rows) -> np.ndarray | None:
    """The originals of test rows that are noisy copies. They are those rows' targets, under the inputs' names."""
    if not isinstance(X, Dataset) or not X.test or X.test.y is None:
        return None
    return X.test.y if X.test.y.shape == X.test.X.shape and X.test.targets == X.test.features else None


def parts_of(data: Dataset) -> list[Dataset]:
    """The rows, and then the test rows if there are any."""
    return [data, data.test] if data.test else [data]


def all_rows(data: Dataset) -> np.ndarray:
    return np.vstack([part.X for part in parts_of(data)]) if data.test else data.X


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
    rows = inputs.describing(rows, series=inputs.stated(X, "series"))
    return Dataset("", rows, y, features, target, shape=schema.get("shape") and tuple(schema["shape"]))


def rule_of(net: Network) -> str:
    return getattr(net.rule_, "name", type(net.rule_).__name__)


def title_of(net: Network, data: Dataset) -> str:
    return f"{rule_of(net)} on {data.title}" if data.title else rule_of(net)


def row_names(data: Dataset) -> list[str]:
    """The rows' names, or else their numbers from 1."""
    numbers = np.arange(len(data.X)) if data.numbers is None else data.numbers
    return data.row_names or [str(number + 1) for number in numbers]


def labels_of(net: Network, data: Dataset) -> np.ndarray:
    """The classes in order: the network's, and any more that the data or its test rows have."""
    labels = _labels(net, data)
    if len(labels) and data.test and data.test.y is not None:
        return np.union1d(labels, _labels(net, data.test) if classifies(net) else data.test.y)
    return labels


def _labels(net: Network, data: Dataset) -> np.ndarray:
    if not classifies(net):
        return np.unique(data.y) if data.y is not None and data.classes() else np.empty(0)
    if data.y is None:
        return net.classes_
    if data.y.ndim > 1 or (data.y.dtype.kind == "U") == (net.classes_.dtype.kind in "biuf"):
        raise DataError(f"The targets are not labels like the network's: {listed([*map(str, net.classes_)])}.")
    known = inputs.class_indices(net.classes_, data.y) >= 0
    return net.classes_ if known.all() else np.union1d(net.classes_, data.y)


def two_valued(rows: np.ndarray) -> bool:
    return len(np.unique(rows[:100])) == 2


def are_images(data: Dataset, shape: Shape = None) -> bool:
    """Whether rows are best drawn as images: they have a shape, or their length and values suggest a square."""
    size = data.X.shape[1]
    if shape or data.shape:
        return True
    square = math.isqrt(size) ** 2 == size and size >= 9
    return square and (size >= 25 or (two_valued(data.X) and not data.schema["named"]))


def image_shape(size: int, shape: Any = None) -> tuple[int, int]:
    """The rows and columns of a pattern's picture: as given, else a square, else one row."""
    if shape is None:
        side = math.isqrt(size)
        return (side, side) if side * side == size and side > 2 else (1, size)
    if math.prod(shape) != size:
        raise SettingError(f"{size} values do not make a picture of {'x'.join(map(str, shape))}.")
    return size // shape[-1], shape[-1]

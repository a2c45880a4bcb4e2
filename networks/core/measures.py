"""The usual measures of a classifier and of a regression."""

from typing import Any

import numpy as np

from .inputs import class_indices
from .network import Network

Measures = dict[str, float | None]


def unseen_labels(net: Network, y: Any) -> np.ndarray:
    """The labels among y that a classifier did not learn."""
    y = net.as_labels(np.asarray(y))
    return np.unique(np.ravel(y)[class_indices(net.classes_, y) < 0])


def of_classifier(net: Network, X: np.ndarray, y: Any) -> Measures:
    """A label that it did not learn counts as wrong, and leaves the loss undefined."""
    y = net.as_labels(np.asarray(y))
    same_kind = hasattr(net, "classes_") and (y.dtype.kind in "biuf") == (net.classes_.dtype.kind in "biuf")
    if same_kind and len(unseen_labels(net, y)):
        return {"accuracy": float(np.mean(net.as_labels(net.predict(X)) == np.ravel(y))), "loss": None}
    accuracy = net.score(X, y)
    loss_is_error_rate = type(net).loss is Network.loss  # so the rows need not be answered again
    return {"accuracy": accuracy, "loss": 1 - accuracy if loss_is_error_rate else net.loss(X, y)}


def errors(net: Network, X: np.ndarray, y: Any) -> np.ndarray:
    """Each answer minus its target, with a row for each row."""
    targets = net.targets_for(X, y)
    answers = net.predict(X)
    return (answers - np.reshape(targets, answers.shape)).reshape(len(X), -1)


def of_regression(net: Network, X: np.ndarray, y: Any) -> Measures:
    rmse = float(np.sqrt(np.mean(errors(net, X, y) ** 2, dtype=float)))
    return {"accuracy": None, "loss": net.loss(X, y), "r2": net.score(X, y), "rmse": rmse}

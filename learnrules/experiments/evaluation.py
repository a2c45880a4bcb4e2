"""Honest measures of a network: on its training rows, and on rows that it has not learned from."""

from dataclasses import replace
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Memory, Network, network
from learnrules.networks.core.inputs import class_indices
from learnrules.networks.layered.layers import Layered
from learnrules.rules.errors import SettingError

from . import splitting
from .setup import setup

MOST_RECALLED = 5000  # a memory is measured on at most so many of the rows that it holds


def unseen_labels(net: Any, y: Any) -> np.ndarray:
    """The labels among y that a classifier did not learn."""
    return np.unique(np.ravel(y)[class_indices(net.classes_, np.asarray(y)) < 0])


def measure(net: Any, X: np.ndarray, y: np.ndarray | None) -> dict[str, float | None]:
    """The loss, with the accuracy of a classifier or the R² and RMSE of a regression."""
    if net.recurrent:
        return {"accuracy": net.score(X, y), "loss": net.loss(X, y)}
    task = net.network_settings_["task"]
    if y is None and task != "autoencode":
        return {"accuracy": None, "loss": None if net.supervised else net.loss(X)}
    if task == "classify":
        y = np.asarray(y)
        if (y.dtype.kind in "biuf") == (net.classes_.dtype.kind in "biuf") and len(unseen_labels(net, y)):
            return {"accuracy": float(np.mean(net.predict(X) == np.ravel(y))), "loss": None}
        accuracy = net.score(X, y)
        return {"accuracy": accuracy, "loss": 1 - accuracy if isinstance(net, Memory) else net.loss(X, y)}
    targets, answers = net.targets_for(X, y), net.predict(X)
    errors = (answers - np.reshape(targets, answers.shape)).reshape(len(X), -1)
    stepped = isinstance(net, Layered) and net.activations()[-1].threshold
    accuracy = float((errors == 0).all(axis=1).mean()) if stepped else None
    return {
        "accuracy": accuracy,
        "loss": net.loss(X, y),
        "r2": net.score(X, y),
        "rmse": float(np.sqrt(np.mean(errors**2, dtype=float))),
    }


def _held(net: Any, rows: int) -> np.ndarray | None:
    held = getattr(net, "validation_rows_", None)
    return held if held is not None and held.max() < rows else None


def training_rows(net: Any, rows: int) -> Any:
    """The rows that the network learned from."""
    held = _held(net, rows)
    return slice(None) if held is None else np.delete(np.arange(rows), held)


def evaluate(net: Any, X: np.ndarray, y: np.ndarray | None, test: Dataset | None = None) -> dict[str, Any]:
    """The measures of the `train`, `validation` and `test` rows. A part that there is not is None."""
    rows, held = training_rows(net, len(X)), _held(net, len(X))
    if isinstance(net, Memory) and len(X) > MOST_RECALLED:
        rows = np.random.default_rng(0).permutation(np.arange(len(X))[rows])[:MOST_RECALLED]
    parts: dict[str, Any] = {
        "train": (X[rows], None if y is None else y[rows]),
        "validation": None if held is None else (X[held], None if y is None else y[held]),
        "test": None if test is None else (test.X, None if y is None else test.y),
    }
    found = {name: part and {"rows": len(part[0]), **measure(net, *part)} for name, part in parts.items()}
    if parts["test"] and hasattr(net, "classes_") and len(unseen := unseen_labels(net, parts["test"][1])):
        found["test"]["unseen_labels"] = unseen.tolist()
    return found


def cross_validate(net: Any, X: Any, y: Any = None, folds: int = 5) -> np.ndarray:
    """The accuracy, or R², on each fold of a fresh copy of the network that learned from the other folds.

    The folds are stratified, and follow from the network's seed. In a series each fold is tested after training on
    the rows before it. `net` may be a rule, and X a Dataset.
    """
    run = setup(net if isinstance(net, Network) else network(net), X if isinstance(X, Dataset) else (X, y))
    if not run.taught and run.job.task != "autoencode" and not run.net.recurrent:
        raise SettingError("Cross-validation scores answers against targets, and this run has none.")
    scores = []
    for train, test in splitting.folds(run.whole, folds, run.seed):
        fitted = replace(run.with_settings(), whole=train).fit()
        scores.append(fitted.score(test.X, test.y if run.taught else None))
    return np.array(scores)

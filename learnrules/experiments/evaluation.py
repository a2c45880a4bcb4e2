"""Honest measures of a network: on its training rows, and on rows that it has not learned from."""

from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Memory, Network, network
from learnrules.networks.inputs import infer_task
from learnrules.networks.layered import Layered
from learnrules.networks.splits import folds as fold_rows
from learnrules.networks.splits import hold_out

MOST_RECALLED = 5000  # a memory is measured on at most so many of the rows that it holds


def _strata(data: Dataset, task: str | None) -> np.ndarray | None:
    return data.y if data.y is not None and (task or data.task or infer_task(data.y)) == "classify" else None


def split(data: Dataset | tuple, share: float = 0.2, seed: int = 0, task: str | None = None) -> tuple[Dataset, Dataset]:
    """A training set and a share held out, with every class in proportion. Split again for a third part."""
    data = data if isinstance(data, Dataset) else Dataset("data", *data)
    return data.split(*hold_out(len(data.X), share, _strata(data, task), seed))


def measure(net: Any, X: np.ndarray, y: np.ndarray | None) -> dict[str, float | None]:
    """The loss, with the accuracy of a classifier or the R² and RMSE of a regression."""
    if net.recurrent:
        return {"accuracy": net.score(X, y), "loss": net.loss(X, y)}
    task = net.settings_["task"]
    if y is None and task != "autoencode":
        return {"accuracy": None, "loss": None if net.supervised else net.loss(X)}
    if task == "classify":
        accuracy = net.score(X, y)
        return {"accuracy": accuracy, "loss": 1 - accuracy if isinstance(net, Memory) else net.loss(X, y)}
    targets, answers = net.scaled(X) if y is None else y, net.predict(X)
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
    parts = {
        "train": (X[rows], None if y is None else y[rows]),
        "validation": None if held is None else (X[held], None if y is None else y[held]),
        "test": None if test is None else (test.X, None if y is None else test.y),
    }
    return {name: part and {"rows": len(part[0]), **measure(net, *part)} for name, part in parts.items()}


def cross_validate(net: Any, X: Any, y: Any = None, folds: int = 5) -> np.ndarray:
    """The accuracy, or R², on each fold of a fresh copy of the network that learned from the other folds.

    The folds are stratified, and follow from the network's seed. `net` may be a rule, and X a Dataset.
    """
    net = net if isinstance(net, Network) else network(net)
    data, given = X if isinstance(X, Dataset) else Dataset("data", X, y), net.resolved()[1]
    scores = []
    for rows in fold_rows(len(data.X), folds, _strata(data, given.get("task")), given.get("random_state", 0)):
        train, test = data.split(*rows)
        task = given.get("task") or data.task or (None if data.y is None else infer_task(data.y))  # not a fold's own
        scores.append(type(net)(**net.get_params() | {"task": task}).fit(*train).score(*test))
    return np.array(scores)

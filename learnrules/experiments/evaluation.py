"""Honest measures of a network: on its training rows, and on rows that it has not learned from."""

from dataclasses import replace
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network, network
from learnrules.networks.core.measures import unseen_labels
from learnrules.rules.errors import SettingError

from . import splitting
from .setup import setup


def _held(net: Network, rows: int) -> np.ndarray | None:
    held = getattr(net, "validation_rows_", None)
    return held if held is not None and held.max() < rows else None


def training_rows(net: Network, rows: int) -> Any:
    """The rows that the network learned from."""
    held = _held(net, rows)
    return slice(None) if held is None else np.delete(np.arange(rows), held)


def evaluate(net: Network, X: np.ndarray, y: np.ndarray | None, test: Dataset | None = None) -> dict[str, Any]:
    """The measures of the `train`, `validation` and `test` rows. A part that there is not is None."""
    report = net.report()
    rows = training_rows(net, len(X))
    held = _held(net, len(X))
    if report.most_measured and len(X) > report.most_measured:
        rows = np.random.default_rng(0).permutation(np.arange(len(X))[rows])[: report.most_measured]
    parts: dict[str, Any] = {
        "train": (X[rows], None if y is None else y[rows]),
        "validation": None if held is None else (X[held], None if y is None else y[held]),
        "test": None if test is None else (test.X, None if y is None else test.y),
    }
    reports = {"train": report, "validation": report, "test": net.after(X).report() if test else report}
    found = {name: part and {"rows": len(part[0]), **reports[name].measures(*part)} for name, part in parts.items()}
    if parts["test"] and hasattr(net, "classes_") and len(unseen := unseen_labels(net, parts["test"][1])):
        found["test"]["unseen_labels"] = unseen.tolist()
    return found


def cross_validate(net: Network, X: Any, y: Any = None, folds: int = 5) -> np.ndarray:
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
        scores.append(fitted.after(train.X).score(test.X, test.y if run.taught else None))
    return np.array(scores)

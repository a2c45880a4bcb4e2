"""Honest measures of a network: on its training rows, and on rows that it has not learned from."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network, network
from learnrules.networks.core.measures import unseen_labels
from learnrules.networks.core.named_measures import Measure, for_job, read_measures, take_all
from learnrules.networks.core.report import Report
from learnrules.rules.errors import SettingError

from . import splitting
from .setup import Setup, setup


def _held(net: Network, rows: int) -> np.ndarray | None:
    held = getattr(net, "validation_rows_", None)
    return held if held is not None and held.max() < rows else None


def training_rows(net: Network, rows: int) -> Any:
    """The rows that the network learned from."""
    held = _held(net, rows)
    return slice(None) if held is None else np.delete(np.arange(rows), held)


def _with_targets(rows: Dataset, taught: bool) -> tuple[np.ndarray, np.ndarray | None]:
    """Without a teacher, labels do not count. The clean form of noisy rows does."""
    return rows.X, rows.y if taught or (rows.y is not None and rows.y.shape == rows.X.shape) else None


def _untaught_measures(report: Report, X: np.ndarray, clean: np.ndarray | None) -> dict[str, float | None]:
    return report.measures(X, clean if report.net.network_settings_["task"] == "autoencode" else None)


def measures_of(run: Setup) -> dict[str, Any]:
    """`evaluate` for a run that has been set up and fitted."""
    return evaluate(run.net, run.data.X, run.y, run.test, run.validation, run.measures)


def evaluate(
    net: Network,
    X: np.ndarray,
    y: np.ndarray | None,
    test: Dataset | None = None,
    validation: Dataset | None = None,
    measures: Sequence[Measure] = (),
) -> dict[str, Any]:
    """The measures of the `train`, `validation` and `test` rows. A part that there is not is None."""
    report = net.report()
    rows = training_rows(net, len(X))
    held = _held(net, len(X))
    if report.most_measured and len(X) > report.most_measured:
        rows = np.random.default_rng(0).permutation(np.arange(len(X))[rows])[: report.most_measured]
    parts: dict[str, Any] = {
        "train": (X[rows], None if y is None else y[rows]),
        "validation": None if held is None else (X[held], None if y is None else y[held]),
        "test": test and _with_targets(test, taught=y is not None),
    }
    reports = {"train": report, "validation": report, "test": net.after(X).report() if test else report}
    if validation:
        parts["validation"] = _with_targets(validation, taught=y is not None)
    found: dict[str, Any] = dict.fromkeys(parts)
    for name, part in parts.items():
        if part:
            usual = reports[name].measures(*part) if y is not None else _untaught_measures(reports[name], *part)
            further = [one for one in measures if name == "train" or not one.of_run]
            found[name] = {"rows": len(part[0]), **usual, **take_all(further, *reports[name].measured_rows(*part))}
    if parts["test"] and hasattr(net, "classes_") and len(unseen := unseen_labels(net, parts["test"][1])):
        found["test"]["unseen_labels"] = unseen.tolist()
    return found


def cross_validate(
    net: Network, X: Any, y: Any = None, folds: int = 5, *, measure: Any = None, split: str | None = None
) -> np.ndarray:
    """The accuracy, or R², on each fold of a fresh copy of the network that learned from the other folds.

    The folds are stratified, and follow from the network's seed. In a series, or with split="blocks", each fold is
    tested after training on the rows before it. `net` may be a rule, and X a Dataset. `measure` is the name or the
    function of another measure to take.
    """
    chosen = net if isinstance(net, Network) else network(net)
    run = setup(chosen, X if isinstance(X, Dataset) else (X, y), {"split": split}, folds=True)
    measures = for_job(run.job, read_measures(measure or ()))
    if len(measures) > 1 or any(one.by_class for one in measures):
        raise SettingError("Cross-validation takes one measure, with one number for each fold.")
    return np.array([values[0] for values in fold_values(run, folds, measures, scored=not measures)], float)


def fold_values(run: Setup, folds: int, measures: Sequence[Measure], scored: bool = True) -> list[list[float | None]]:
    """For each fold: the accuracy or R² if it is to be `scored`, and then these measures."""
    if scored and not run.taught and run.job.task != "autoencode" and not run.net.recurrent:
        raise SettingError("Cross-validation scores answers against targets, and this run has none.")
    found = []
    for train, test in splitting.folds(run.data, folds, run.seed, run.split):
        fitted = replace(run.with_settings(), whole=train, held=None).fit().after(train.X)
        y = test.y if run.taught else None
        score: list[float | None] = [fitted.score(test.X, y)] if scored else []
        found.append([*score, *take_all(measures, fitted, test.X, y).values()])
    return found

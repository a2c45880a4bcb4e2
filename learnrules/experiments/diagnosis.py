"""Says why a run ended as it did. What is proved is stated; anything else is called likely."""

from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Hopfield
from learnrules.networks.inputs import as_targets

from . import findings
from .case import Case, Finding, outcome
from .evaluation import evaluate, training_rows
from .recall_findings import overload, recalls


class Diagnosis(str):
    """The explanation as text. `findings` holds its parts, the main one first."""

    findings: list[Finding]

    def __new__(cls, found: list[Finding]) -> "Diagnosis":
        diagnosis = super().__new__(cls, " ".join(finding.text for finding in found))
        diagnosis.findings = found
        return diagnosis

    def __getnewargs__(self) -> tuple:
        return (self.findings,)

    @property
    def kinds(self) -> list[str]:
        return [finding.kind for finding in self.findings]

    @property
    def brief(self) -> str:
        """The main cause in a few words, if there is one."""
        return next((finding.brief for finding in self.findings if finding.brief), "")


def diagnose(
    net: Any, X: Any, y: Any = None, test: Any = None, thorough: bool = False, measures: Any = None
) -> Diagnosis:
    """Explain a fitted network's result on the rows that it was given, or a Hopfield net's on some probes.

    `test` rows (X, y) help to tell overfitting. The proofs about separability are run on large data only if
    `thorough`. `measures` saves evaluating the network again.
    """
    X, y = (X.X, X.y if net.target_shape_ is not None else None) if isinstance(X, Dataset) else (X, y)
    if isinstance(net, Hopfield):
        return Diagnosis([*recalls(net, X), *overload(net)])
    seen = net.scaled(X)
    X, y = (
        X[list(net.feature_names_in_)] if hasattr(X, "columns") and hasattr(net, "feature_names_in_") else X,
        None if y is None else as_targets(y, len(seen)),
    )
    X, test = (np.asarray(X, seen.dtype), test if test is None or isinstance(test, Dataset) else Dataset("test", *test))
    rows = training_rows(net, len(X))
    y = y.ravel() if y is not None and hasattr(net, "classes_") else y
    case = Case(
        net,
        X[rows],
        seen[rows],
        None if y is None else y[rows],
        np.arange(len(X))[rows],
        measures or evaluate(net, X, y, test),
        thorough,
    )
    found = [finding for check in findings.CHECKS for finding in check(case)]
    return Diagnosis([outcome(case), *(found or findings.last_resort(case))])

"""Says why a run ended as it did. What is proved is stated; anything else is called likely."""

from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core.case import Case, Finding
from learnrules.networks.core.inputs import as_table, as_targets, in_order
from learnrules.networks.core.settling import PatternReport

from . import findings
from .evaluation import evaluate, training_rows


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
    net: Network, X: Any, y: Any = None, test: Any = None, thorough: bool = False, measures: Any = None
) -> Diagnosis:
    """Explain a fitted network's result on the rows that it was given, or its recall of some probes.

    X may be a Dataset. `test` rows (X, y) help to tell overfitting. The proofs about separability are run on large
    data only if `thorough`. `measures` saves evaluating the network again.
    """
    net._require_fitted()
    numbers = None
    if isinstance(X, Dataset):
        taught = net.target_shape_ is not None and net.network_settings_["task"] != "autoencode"
        X, y, numbers = X.X, X.y if taught else None, X.numbers
    if isinstance(report := net.report(), PatternReport):
        return Diagnosis(list(report.recall_findings(X)))
    seen = net.scaled(X)
    X = as_table(in_order(X, getattr(net, "feature_names_in_", None)))
    if y is not None:
        y = as_targets(y, len(X)).ravel() if hasattr(net, "classes_") else as_targets(y, len(X))
    if test is not None and not isinstance(test, Dataset):
        test = Dataset("test", in_order(test[0], getattr(net, "feature_names_in_", None)), *test[1:])
    rows = training_rows(net, len(X))
    numbers = np.arange(len(X)) if numbers is None else numbers
    measures = measures or evaluate(net, X, y, test)
    case = Case(net, X[rows], seen[rows], None if y is None else y[rows], numbers[rows], measures, thorough)
    return Diagnosis(findings.explain(case))

"""Says why a run ended as it did. A cause is named only if it was proved, or tested by experiment."""

import contextlib
import random
import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network
from learnrules.networks.core.case import Case, Finding
from learnrules.networks.core.inputs import as_table, as_targets, in_order, stated
from learnrules.networks.core.settling import PatternReport
from learnrules.networks.core.splits import is_series
from learnrules.networks.core.standing import DIVERGED, GAIN, Standing

from . import findings, verdicts
from .cures import Search
from .evaluation import evaluate, training_rows
from .trials import Exercise, Settings, Trials

SKIPPED = Finding("skipped", "The experiments were skipped.")
CAUSES = ("cause", "not-separable", "conflict")  # the kinds whose brief goes before any other


class Diagnosis(str):
    """The explanation as text. `findings` holds its parts, and `cure` the settings that were tried and helped."""

    findings: list[Finding]
    cure: Settings

    def __new__(cls, found: list[Finding], cure: Settings | None = None) -> "Diagnosis":
        sentences = (("\n" if finding.kind == "command" else " ") + finding.text for finding in found)
        diagnosis = super().__new__(cls, "".join(sentences).strip())
        diagnosis.findings, diagnosis.cure = found, cure or {}
        return diagnosis

    def __getnewargs__(self) -> tuple:
        return self.findings, self.cure

    @property
    def kinds(self) -> list[str]:
        return [finding.kind for finding in self.findings]

    @property
    def brief(self) -> str:
        """The main cause in a few words, if there is one."""
        ranked = sorted(self.findings, key=lambda finding: finding.kind not in CAUSES)
        return next((finding.brief for finding in ranked if finding.brief), "")


def case_of(
    net: Network, X: Any, y: Any, test: Dataset | None = None, measures: Any = None, numbers: Any = None
) -> Case:
    """A fitted network on the rows that it was given. A store of patterns is given probes."""
    seen, in_time = net.scaled(X), bool(stated(X, "series") or stated(y, "series"))
    X = as_table(in_order(X, getattr(net, "feature_names_in_", None)))
    numbers = np.arange(len(X)) if numbers is None else numbers
    if isinstance(net.report(), PatternReport):
        return Case(net, X, seen, None, numbers, {})
    if y is not None:
        y = net.as_labels(as_targets(y, len(X))).ravel() if hasattr(net, "classes_") else as_targets(y, len(X))
    rows, measures = training_rows(net, len(X)), measures or evaluate(net, X, y, test)
    in_time = y is not None and (in_time or is_series(X, y))
    return Case(net, X[rows], seen[rows], None if y is None else y[rows], numbers[rows], measures, series=in_time)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """The trials' warnings are not the user's, and a plug-in may draw on the program's random numbers."""
    states = random.getstate(), np.random.get_state()
    try:
        with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
            yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])


class Examination:
    """A diagnosis in two parts: what is `seen` at once, and what the `experiments` then find."""

    @_undisturbed()
    def __init__(
        self, net: Network, X: Any, y: Any = None, test: Any = None, thorough: bool = False, measures: Any = None
    ) -> None:
        numbers = None
        if isinstance(X, Dataset):
            taught = net.target_shape_ is not None and net.network_settings_["task"] != "autoencode"
            X, y, numbers = X.X, X.y if taught else None, X.numbers
        if test is not None and not isinstance(test, Dataset):
            test = Dataset("test", in_order(test[0], getattr(net, "feature_names_in_", None)), *test[1:])
        report = net.report()
        self.net, self.thorough, self.probes = net, thorough, X if isinstance(report, PatternReport) else None
        self.rows = (in_order(X, getattr(net, "feature_names_in_", None)), y)
        if net.result_.stop == "diverged":
            self.standing, self.seen = DIVERGED, Diagnosis([Finding("outcome", "It diverged.", "diverged")])
            return
        case = case_of(net, X, y, test, measures, numbers)
        case.thorough = thorough
        self.standing = case.standing
        self.seen = Diagnosis(findings.explain(case, test) if self.probes is None else list(report.findings(case)))
        if self.probes is not None:
            self.rows = (net.patterns_, None)

    @property
    def needs_experiments(self) -> bool:
        """Whether the run is finished and poor, and no proof accounts for that."""
        result, (X, y) = self.net.result_, self.rows
        only_run = not result.epochs and "weights" in self.net.given()
        targets_missing = y is None and self.net.target_shape_ is not None and self.net.job(X).task != "autoencode"
        if result.stop in ("running", "interrupted") or only_run or targets_missing or not len(X):
            return False
        return self.standing.poor and not any(finding.settles for finding in self.seen.findings)

    def _judge(self, done: Exercise) -> Standing:
        """A trial that does as well as a proof allows is not poor."""
        case = case_of(done.net, done.X if self.probes is None else self.probes, done.y)
        helped = case.poor and case.standing.share >= max(self.standing.share, 0) + GAIN
        if helped and any(finding.settles for finding in done.net.report().findings(case)):
            return case.standing._replace(enough=case.standing.share)
        return case.standing

    @_undisturbed()
    def experiments(
        self,
        repeat: Callable[[Network], str] | None = None,
        prepare: Callable[[Network], Exercise] | None = None,
        seeds: bool = True,
    ) -> Diagnosis:
        """Find the cause. `repeat` writes the command that trains a network, and Ctrl-C skips the search.

        A command gives `prepare`, which sets up the same run as it does. Without `seeds` no other seed is tried.
        """
        if not self.needs_experiments:
            return Diagnosis([])
        try:
            job = self.net.job(*self.rows)
            trials = Trials(job, prepare or (lambda net: Exercise(net, *self.rows)), self._judge, self.thorough)
            changes = [one for one in self.net.report().changes(job) if seeds or "random_state" not in one.settings]
            search = Search(trials, self.standing, changes)
            search.run()
            if search.best and not prepare and (fresh := search.control()):
                return Diagnosis([verdicts.not_the_settings(self.standing, fresh)])
        except KeyboardInterrupt:
            return Diagnosis([SKIPPED])
        found, cure = verdicts.of_search(search), search.best.settings if search.best else {}
        if cure and repeat:
            found.append(verdicts.repeating(repeat(self.net.with_settings(**cure))))
        return Diagnosis(found, cure)

    def whole(self, tested: Diagnosis) -> Diagnosis:
        return Diagnosis(self.seen.findings + tested.findings, tested.cure)


def diagnose(
    net: Network,
    X: Any,
    y: Any = None,
    test: Any = None,
    thorough: bool = False,
    measures: Any = None,
    experiments: bool = True,
) -> Diagnosis:
    """Explain a fitted network's result on the rows that it was trained on, or its recall of some probes.

    After a poor run it trains copies of the network with other settings, unless `experiments` is False, and
    `.cure` holds those that helped. X may be a Dataset. `test` rows (X, y) show whether it generalises, and no
    experiment sees them. `thorough` lifts the limits on the work. `measures` saves evaluating the network again.
    """
    from learnrules.working.commands import call

    if "result_" not in vars(net) or net.result_.stop != "diverged":
        net._require_fitted()
    examination = Examination(net, X, y, test, thorough, measures)
    return examination.whole(examination.experiments(call)) if experiments else examination.seen

"""The interface that every network shares."""

import contextlib
import math
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from learnrules.rules import Rule, SynapticRule, described
from learnrules.rules.errors import DataError, PluginError, SettingError
from learnrules.rules.settings import plain

from . import inputs, online, scaling, weighting
from .columns import read_columns
from .fitted import Fitted
from .job import Job, Rows, Scaling
from .monitor import monitor_for
from .runs import Result, Run, Step
from .scikit import ScikitEstimator
from .settings import changed, settings

if TYPE_CHECKING:
    from .report import Report

STRUCTURE = ("task", "scale", "hidden", "units", "sampling", "coding")  # what the first piece settles
LARGE = 2**22  # beyond this many cells, `fit` looks for NaN on another core while it trains


class Network(ScikitEstimator, Fitted):
    """A rule on a network. What it has learned is in the attributes that end in an underscore."""

    kinds: ClassVar[tuple[type, ...]] = (SynapticRule,)
    supplies: ClassVar[frozenset[str]] = frozenset({"w", "x", "y"})
    settings = settings(
        "max_steps",
        main="epochs order random_state",
        needs={},
        epochs=changed("epochs", default=10),
        order=changed("order", choices=("given", "shuffle", "shuffle-once", "random")),
        stop=changed("stop", help="converged stops after an epoch that changes nothing", choices=("none", "converged")),
    )
    textbook: ClassVar[dict[str, Any]] = {"epochs": 2}
    defaults = {"task": described("as the targets suggest", lambda job: job.suggested_task)}

    def fit(self, X: Any, y: Any = None, validation: tuple | None = None, **weighted: Any) -> Self:
        """Learn afresh. `validation` gives rows (X, y) to watch, in place of a share held out.

        The keyword `sample_weight` says how much each row counts, for a rule that takes a `class_weight`.
        After Ctrl-C the network is usable as it then stands. After an error it is as it was before.
        """
        with self._all_or_nothing(), ThreadPoolExecutor(1) as pool:
            checks: list[Future] = []
            try:
                weights = weighting.sample_weight_in(weighted)
                run = self._start(
                    X, y, validation, later=lambda *call: checks.append(pool.submit(*call)), weights=weights
                )
                run.finish()
            finally:
                for check in checks:
                    check.result()
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None, **weighted: Any) -> Self:
        """Add one pass over these rows. `classes` names every label, if the first rows do not show them all."""
        with self._all_or_nothing():
            weights = weighting.sample_weight_in(weighted)
            if self.__sklearn_is_fitted__():
                self._resume(X, y, weights).finish()
            else:
                self._start(X, y, None, classes, piece=True, weights=weights).finish()
        return self

    def start(self, X: Any, y: Any = None, validation: tuple | None = None, *, copy: bool = True) -> Run:
        """Prepare to learn afresh, and leave the steps to the caller. The network is usable between them.

        The run keeps a copy of the rows. With `copy=False` they must stay as they are until it ends.
        """
        with self._all_or_nothing():
            return self._start(X, y, validation, copy=copy)

    def steps(self, X: Any, y: Any = None) -> Iterator[Step]:
        """Learn afresh as `fit` does, and yield a record of each step."""
        return iter(self.start(X, y))

    def job(self, X: Any = None, y: Any = None, validation: tuple | None = None, classes: Any = None) -> Job:
        """The description of a run on these rows, or without rows of the rule alone. Nothing is learned."""
        rows = None if X is None else self._rows(inputs.as_table(X), X, y, validation, classes)
        return read_columns(Job(self, rows))

    def save(self, path: str | Path) -> None:
        """Write a model file, which `learnrules.load` reads."""
        from .files import save

        self._require_fitted()
        save(self, path)

    def report(self) -> "Report":
        """How traces, diagnoses, pictures and the playground show this network."""
        from .report import Report

        return Report(self)

    def class_scores(self, X: Any) -> np.ndarray:
        """A number for each row and class, largest for the one predicted. Without classes, for each cluster."""
        if hasattr(self, "classes_") or not self.clusters:
            return super().class_scores(X)
        clusters = self.predict(X)
        return (clusters[:, None] == np.arange(clusters.max() + 1)).astype(float)

    # A network in plain NumPy writes these three.

    def create(self, job: Job) -> None:
        """Set `weights_`, `biases_` if there are any, and any other state in attributes that end in an underscore."""

    def learn(self, x: np.ndarray, target: Any) -> dict[str, Any] | None:
        """Learn from one row, and return what the step's record should show.

        The target is the place of the row's label in `classes_`, a vector of numbers, or None without a teacher.
        """
        raise PluginError(f"{type(self).__name__} must define learn(self, x, target).")

    def answer(self, X: np.ndarray) -> np.ndarray:
        """For each row, an answer in the form of a target. If the network `clusters`, the number of a cluster."""
        raise PluginError(f"{type(self).__name__} must define answer(self, X).")

    # A network with a loop of its own writes these three instead.

    def _create(self, job: Job) -> None:
        """Set the starting weights."""
        self.weights_ = [np.zeros((0, job.inputs))]
        self.biases_ = [np.zeros(0)]
        self.create(job)

    def _run(self, job: Job) -> Run:
        """Prepare to learn from job.X and job.y, onward from the present weights."""
        return online.OnlineRun(self, job)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        return online.predictions(self, X)

    # Any network may change these.

    def _find_classes(self, job: Job, labels: np.ndarray) -> np.ndarray:
        """A lone 0, 1 or −1 implies the other value of its gate."""
        classes = inputs.find_classes(labels)
        if len(classes) == 1 and classes.dtype.kind in "bif" and classes[0] in (-1, 0, 1):
            signed = job.all.X.min() < 0 or job.given.get("coding") == "bipolar"
            bipolar = classes[0] == -1 or (classes[0] == 1 and classes.dtype != bool and signed)
            return np.array([-1 if bipolar else 0, 1], dtype=classes.dtype)
        return classes

    def _has_separate_outputs(self) -> bool:
        """Whether it can learn several yes/no targets, each with an output of its own."""
        return True

    def _implied(self, job: Job, name: str) -> Any:
        """The value of a setting, where others that the user gave settle it. It goes before any default."""
        return None

    def _fit_scaling(self, job: Job, X: np.ndarray) -> Scaling:
        return scaling.fit(job.scale, X)

    def _fit_target_scaling(self, job: Job) -> Scaling:
        return {}

    def _own_task(self, y: Any) -> str | None:
        """The task, where it is settled before the targets are looked at."""
        return self.resolved()[1].get("task")

    # Setting up a run

    def _rows(self, table: np.ndarray, X: Any, y: Any, validation: Any = None, classes: Any = None) -> Rows:
        task = self._using.task if X is None else self._own_task(y)
        if task == "autoencode":
            return Rows(table, table, task, validation=validation)
        stated = "classify" if classes is not None else inputs.stated(y, "task")
        targets = None if y is None else inputs.as_targets(y, len(table))
        series = self.sequential or bool(inputs.stated(X, "series") or inputs.stated(y, "series"))
        return Rows(table, targets, stated, series, classes, validation, bool(inputs.stated(y, "separate")))

    def _start(
        self,
        X: Any,
        y: Any,
        validation: Any,
        classes: Any = None,
        piece: bool = False,
        copy: bool = False,
        later: Callable | None = None,
        weights: Any = None,
    ) -> Run:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        table = inputs.as_table(X)
        if later and table.size > LARGE:
            later(inputs.require_finite, table, "X", X)
        else:
            inputs.require_finite(table, "X", X)
        rows = replace(self._rows(table, X, y, validation, classes), weights=inputs.as_weights(weights, len(table)))
        if copy:
            rows = replace(rows, X=rows.X.copy(), y=None if rows.y is None else rows.y.copy())
        job = self._check(Job(self, rows, piece))
        self.n_features_in_ = job.inputs
        if (names := inputs.column_names(X)) is not None:
            self.feature_names_in_ = names
        if job.class_labels is not None:
            self.classes_ = job.class_labels
        if job.all.levels is not None:
            self.target_levels_ = job.all.levels
        if job.parts[1] is not None:
            self.validation_rows_ = job.parts[1]
        self.scaling_ = job.scaling
        self.target_scaling_ = job.target_scaling
        self.target_shape_ = list(job.y.shape[1:]) if job.teacher else None
        self.state_ = {}
        self.history_ = {}
        self.result_ = Result("running", 0, 0)
        job.rule.check(job)
        self._create(job)
        self._adopt_job(job)
        run = self._monitored_run(job)
        if validation is not None:
            self._check_validation(*validation)
        return run

    def _resume(self, X: Any, y: Any, weights: Any = None) -> Run:
        table = self._admit(X, scale=False)
        for name, value in self.resolved()[1].items():
            if name in STRUCTURE and self.origins_[name] != "unused" and plain(value) != self.network_settings_[name]:
                raise SettingError(f"{name} cannot change from one partial_fit to the next. Use fit to start again.")
        rows = replace(self._rows(table, None, y), weights=inputs.as_weights(weights, len(table)))
        if (rows.y is None) != (self.target_shape_ is None):
            raise DataError(f"This network began {'with' if rows.y is None else 'without'} targets, and must go on so.")
        job = self._check(Job(self, rows, piece=True, continues=True))
        self.state_ = {name: part.copy() if part.nbytes < 2**26 else part for name, part in self.state_.items()}
        self._adopt_job(job)
        return self._monitored_run(job)

    def _monitored_run(self, job: Job) -> Run:
        run = self._run(job)
        if monitor := monitor_for(self, job, run.tallies):
            run.follow(monitor)
        return run

    def _check(self, job: Job) -> Job:
        """The job, once its targets suit its task and all its settings act."""
        job = read_columns(job)
        y = job.all.y
        if y is not None and job.task == "classify" and y.shape[1:] == (1,):
            if scikit := sys.modules.get("sklearn.exceptions"):
                message = "A column-vector y was passed when a 1d array was expected."
                warnings.warn(message, scikit.DataConversionWarning, stacklevel=4)
            job = replace(job, data=replace(job.all, y=y.ravel()))
        self._check_targets(job)
        if job.all.classes is not None and job.task != "classify":
            raise SettingError("classes names the labels of a classifier, and this run does not classify.")
        if job.all.validation is not None and job.given.get("validation"):
            raise SettingError("Validation rows are given in place of a share. Leave out one or the other.")
        if job.all.validation is not None and not ("patience" in self.settings or job.given.get("measures")):
            raise SettingError("Validation rows are watched by a rule that learns in epochs, or for further measures.")
        job.check()
        weighting.check(job)
        return job

    def _check_targets(self, job: Job) -> None:
        y = job.all.y
        if y is None:
            if self.supervised and not (job.given.get("epochs") == 0 and "weights" in job.given):
                needed = f"{job.title} requires y to be passed, but the target y is None."
                raise DataError(f"{needed} It learns from targets.")
        elif job.task == "classify" and not job.yes_no:
            inputs.require_labels(y)
            settled = "task" in job.given or job.all.task == "classify"
            if not settled and job.classes > inputs.FEW_CLASSES and inputs.looks_continuous(y):
                cure = "Try delta, backprop or knn."
                raise DataError(f"{job.title} classifies, but this target looks continuous. {cure}")
        else:
            self._numbers(y, math.prod(self.target_shape_) if job.continues else None)

    def _check_validation(self, X: Any, y: Any = None) -> None:
        """Rows that cannot be measured are refused before the first epoch."""
        self._admit(X)
        if hasattr(self, "classes_"):
            self._indices(self.targets_for(X, y), "The validation rows need labels that the training rows have.")

    def _adopt_job(self, job: Job) -> None:
        own = {name: job.own(name) for name in job.rule.settings()}
        using = {name: getattr(job, name) for name in self.settings if name not in ("weights", "biases")}
        origins = self.origins_ | dict.fromkeys(self.given(), "given") if job.continues else job.origins()
        self._adopt(job.rule.but(**own), using, origins | dict.fromkeys(job.unused, "unused"))

    def _adopt(self, rule: Rule, using: dict[str, Any], origins: dict[str, str]) -> None:
        """Fix the settings in force."""
        own = plain({name: getattr(rule, name) for name in rule.settings()})
        self.rule_ = rule
        self.origins_ = origins
        self._using = SimpleNamespace(**using)
        self.network_settings_ = plain(using)
        self.settings_ = own | self.network_settings_ | own

    @contextlib.contextmanager
    def _all_or_nothing(self) -> Iterator[None]:
        before = dict(vars(self))
        try:
            yield
        except BaseException as error:
            if isinstance(error, Exception) or not self.__sklearn_is_fitted__():
                vars(self).clear()
                vars(self).update(before)
            raise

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
from typing import Any, Self

import numpy as np

from learnrules.rules import Rule, described
from learnrules.rules.errors import DataError, NotFittedError, SettingError
from learnrules.rules.settings import plain

from . import inputs, scaling
from .estimator import Estimator
from .job import Job, Rows, Scaling
from .offers import classifies, offered_if
from .runs import Result, Run, Step
from .scikit import ScikitEstimator

STRUCTURE = ("task", "scale", "hidden", "units", "sampling", "coding")  # what the first piece settles
LARGE = 2**22  # beyond this many cells, `fit` looks for NaN on another core while it trains


class Network(ScikitEstimator, Estimator):
    """A rule on a network. What it has learned is in the attributes that end in an underscore."""

    defaults = {"task": described("as the targets suggest", lambda job: job.suggested_task)}

    weights_: list[np.ndarray]  # an array for each layer, with a row for each receiving unit
    biases_: list[np.ndarray]
    history_: dict[str, np.ndarray]  # values for each epoch
    result_: Result
    settings_: dict[str, Any]  # the settings in force, given and derived
    network_settings_: dict[str, Any]  # those of the network alone, without the rule's fields
    origins_: dict[str, str]  # of each setting: given, data, default or unused
    rule_: Rule
    classes_: np.ndarray
    scaling_: Scaling  # of the inputs
    target_scaling_: Scaling
    state_: dict[str, np.ndarray]  # what further training needs
    schema_: dict[str, Any]  # how the training file was read, if there was one
    target_shape_: Any  # of one row's target, or None without a teacher
    _using: Any  # `network_settings_`, as objects

    def fit(self, X: Any, y: Any = None, validation: tuple | None = None) -> Self:
        """Learn afresh. `validation` gives rows (X, y) to watch, in place of a share held out.

        After Ctrl-C the network is usable as it then stands. After an error it is as it was before.
        """
        with self._all_or_nothing(), ThreadPoolExecutor(1) as pool:
            checks: list[Future] = []
            try:
                self._start(X, y, validation, later=lambda *call: checks.append(pool.submit(*call))).finish()
            finally:
                for check in checks:
                    check.result()
        return self

    def partial_fit(self, X: Any, y: Any = None, classes: Any = None) -> Self:
        """Add one pass over these rows. `classes` names every label, if the first rows do not show them all."""
        with self._all_or_nothing():
            run = self._resume(X, y) if self.__sklearn_is_fitted__() else self._start(X, y, None, classes, piece=True)
            run.finish()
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
        return Job(self, None if X is None else self._rows(inputs.as_table(X), X, y, validation, classes))

    def predict(self, X: Any) -> np.ndarray:
        """The network's answer for each row, in the data's units. Labels come back as they went in."""
        return scaling.unscaled(self._predict(self._admit(X)), self.target_scaling_)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, else R²."""
        answers = self.predict(X)
        targets, weights = self.targets_for(X, y), inputs.as_weights(sample_weight, len(answers))
        if self._using.task == "classify":
            self._check_labels(targets)
            return float(np.average(answers == targets.ravel(), weights=weights))
        targets = self._numbers(targets, answers.size // len(answers)).astype(float)
        missed = np.average((targets - answers.reshape(targets.shape)) ** 2, axis=0, weights=weights)
        spread = np.average((targets - np.average(targets, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
        varies = np.ptp(targets, axis=0) > 0
        exact = missed <= (1e-9 * targets[0]) ** 2  # a constant target has no R², so it counts as right or wrong
        return float(np.mean(np.where(varies, 1 - missed / np.where(varies, spread, 1), exact)))

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean over the rows of what the rule lowers. Failing that, the error rate or the squared error."""
        answers = self.predict(X)
        if self._using.task == "classify":
            return 1 - self.score(X, y)
        targets = self._numbers(self.targets_for(X, y), answers.size // len(answers))
        return float(0.5 * ((targets - answers.reshape(targets.shape)) ** 2).sum() / len(answers))

    def targets_for(self, X: Any, y: Any = None) -> np.ndarray:
        """What the answers to these rows are compared with: y, or for an autoencoder the rows themselves."""
        if self._using.task == "autoencode":
            return scaling.unscaled(self._admit(X), self.target_scaling_)
        if y is None:
            raise DataError("A score or a loss compares answers with targets. Give y.")
        return inputs.as_targets(y, np.shape(X)[0])

    def class_scores(self, X: Any) -> np.ndarray:
        """A number for each row and class, largest for the class that is predicted. Smooth where it can be."""
        return (self.predict(X)[:, None] == self.classes_).astype(float)

    @offered_if(classifies, "a classifier")
    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each row and class. With two classes, one for each row: positive for the second class."""
        scores = self.class_scores(X).astype(float)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def scaled(self, X: Any) -> np.ndarray:
        """The rows as the network sees them, after its `scale`."""
        return self._admit(X)

    def unscaled(self, X: np.ndarray) -> np.ndarray:
        """Points of the network's own space, such as prototypes, in the units of the data."""
        return scaling.unscaled(X, self.scaling_)

    @property
    def n_parameters_(self) -> int:
        """How many weights and biases there are. A symmetric link counts once."""
        using, n = self.network_settings_, len(self.weights_[0])
        parts = [*self.weights_, *self.biases_] if using.get("bias") else self.weights_
        count = sum(part.size for part in parts)
        if self.weights_[0].shape == (n, n) and len(self.biases_) == 1 and "temperature" in using:
            return count - n * (n - 1) // 2 - (0 if using.get("diagonal") else n)
        return count

    def save(self, path: str | Path) -> None:
        """Write a model file, which `learnrules.load` reads."""
        from .files import save

        self._require_fitted()
        save(self, path)

    # A kind of network fills in these three.

    def _create(self, job: Job) -> None:
        """Set the starting weights."""
        raise NotImplementedError

    def _run(self, job: Job) -> Run:
        """Prepare to learn from job.X and job.y, onward from the present weights."""
        raise NotImplementedError

    def _predict(self, X: np.ndarray) -> np.ndarray:
        raise NotImplementedError

    # It may change these.

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        """The shapes that the weights and the biases must have, given how many units each layer has."""
        units = [len(biases) for biases in self.biases_]
        return list(zip(units, [self.n_features_in_, *units])), [(count,) for count in units]

    def _find_classes(self, job: Job, labels: np.ndarray) -> np.ndarray:
        """A lone 0, 1 or −1 implies the other value of its gate."""
        classes = inputs.find_classes(labels)
        if len(classes) == 1 and classes.dtype.kind in "bif" and classes[0] in (-1, 0, 1):
            signed = job.all.X.min() < 0 or job.given.get("coding") == "bipolar"
            bipolar = classes[0] == -1 or (classes[0] == 1 and classes.dtype != bool and signed)
            return np.array([-1 if bipolar else 0, 1], dtype=classes.dtype)
        return classes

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
        series = bool(inputs.stated(X, "series") or inputs.stated(y, "series"))
        return Rows(table, targets, stated, series, classes, validation)

    def _start(
        self,
        X: Any,
        y: Any,
        validation: Any,
        classes: Any = None,
        piece: bool = False,
        copy: bool = False,
        later: Callable | None = None,
    ) -> Run:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        table = inputs.as_table(X)
        if later and table.size > LARGE:
            later(inputs.require_finite, table, "X", X)
        else:
            inputs.require_finite(table, "X", X)
        rows = self._rows(table, X, y, validation, classes)
        if copy:
            rows = replace(rows, X=rows.X.copy(), y=None if rows.y is None else rows.y.copy())
        job = self._check(Job(self, rows, piece))
        self.n_features_in_ = job.inputs
        if (names := inputs.column_names(X)) is not None:
            self.feature_names_in_ = names
        if job.class_labels is not None:
            self.classes_ = job.class_labels
        if job.parts[1] is not None:
            self.validation_rows_ = job.parts[1]
        self.scaling_, self.target_scaling_ = job.scaling, job.target_scaling
        self.target_shape_ = list(job.y.shape[1:]) if job.teacher else None
        self.state_, self.history_, self.result_ = {}, {}, Result("running", 0, 0)
        job.rule.check(job)
        self._create(job)
        self._adopt_job(job)
        if validation is not None:
            self._check_validation(*validation)
        return self._run(job)

    def _resume(self, X: Any, y: Any) -> Run:
        table = self._admit(X, scale=False)
        for name, value in self.resolved()[1].items():
            if name in STRUCTURE and self.origins_[name] != "unused" and plain(value) != self.network_settings_[name]:
                raise SettingError(f"{name} cannot change from one partial_fit to the next. Use fit to start again.")
        rows = self._rows(table, None, y)
        if (rows.y is None) != (self.target_shape_ is None):
            raise DataError(f"This network began {'with' if rows.y is None else 'without'} targets, and must go on so.")
        job = self._check(Job(self, rows, piece=True, continues=True))
        self.state_ = {name: part.copy() if part.nbytes < 2**26 else part for name, part in self.state_.items()}
        self._adopt_job(job)
        return self._run(job)

    def _check(self, job: Job) -> Job:
        """The job, once its targets suit its task and all its settings act."""
        y = job.all.y
        if y is not None and job.task == "classify" and y.shape[1:] == (1,):
            if scikit := sys.modules.get("sklearn.exceptions"):
                message = "A column-vector y was passed when a 1d array was expected."
                warnings.warn(message, scikit.DataConversionWarning, stacklevel=4)
            job = replace(job, data=replace(job.all, y=y.ravel()))
        self._check_targets(job)
        if job.all.classes is not None and job.task != "classify":
            raise SettingError("classes names the labels of a classifier, and this run does not classify.")
        if job.all.validation is not None and (job.given.get("validation") or "patience" not in self.settings):
            raise SettingError("Validation rows are watched by a rule that learns in epochs, in place of a share.")
        job.check()
        return job

    def _check_targets(self, job: Job) -> None:
        y = job.all.y
        if y is None:
            if self.supervised and not (job.given.get("epochs") == 0 and "weights" in job.given):
                needed = f"{job.title} requires y to be passed, but the target y is None."
                raise DataError(f"{needed} It learns from targets.")
        elif job.task == "classify":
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
        self.rule_, self._using, self.origins_ = rule, SimpleNamespace(**using), origins
        self.network_settings_ = plain(using)
        self.settings_ = own | self.network_settings_ | own

    # Checks on what a fitted network is given

    def _indices(
        self, y: np.ndarray, cure: str = "Name them all in the first partial_fit, as classes=[...]."
    ) -> np.ndarray:
        """The place of each label among `classes_`."""
        index = inputs.class_indices(self.classes_, y)
        if index.min() < 0:
            label = y.ravel().tolist()[index.argmin()]
            raise DataError(f"The label {label!r} is not among the classes that the network began with. {cure}")
        return index

    def _check_labels(self, y: np.ndarray) -> None:
        """Targets to score a classifier on. Each fold of a cross-validation must get the same kind of score."""
        if (y.dtype.kind in "biuf") != (self.classes_.dtype.kind in "biuf"):
            raise DataError(f"The network's labels are like {self.classes_[0]}, but these are like {y.flat[0]}.")
        inputs.require_labels(y)
        guessed = self.origins_["task"] == "default" and y.dtype.kind in "iuf"
        if guessed and inputs.outgrows(self.classes_, y):
            raise DataError(
                "The network took its targets for classes, but together with these they look like amounts. "
                "Give task='regress' or task='classify'."
            )

    def _numbers(self, y: np.ndarray, outputs: int | None = None) -> np.ndarray:
        """Targets to regress on, as a table."""
        if y.dtype.kind not in "biuf":
            raise DataError(
                f"Regression needs numbers, but the target holds text such as {str(y.flat[0])!r}. Use task=classify."
            )
        table = y.reshape(len(y), -1)
        if outputs not in (None, table.shape[1]):
            raise DataError(f"The network has {outputs} outputs, but y has {table.shape[1]} for each row.")
        return table if table.dtype.kind == "f" else table.astype(float)

    def _shaped(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs in the shape that the targets had."""
        lone = self.target_shape_ is None and outputs.shape[1] == 1 and self.supervised
        return outputs[:, 0] if self.target_shape_ == [] or lone else outputs

    def _admit(self, X: Any, blanks: bool = False, check: bool = True, scale: bool = True) -> np.ndarray:
        """Rows for a fitted network: checked, in its column order and precision, and scaled."""
        self._require_fitted()
        X = inputs.in_order(X, getattr(self, "feature_names_in_", None))
        table = inputs.as_table(X)
        if table.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give the inputs that it learned from."
            )
        if check:
            inputs.require_finite(np.where(np.isnan(table), 0, table) if blanks else table, "X", X)
        if scale:
            table = scaling.scaled(table, self._using.scale, self.scaling_)
        return table.astype(self.weights_[0].dtype, copy=False)

    def __sklearn_is_fitted__(self) -> bool:
        return "settings_" in vars(self)

    def _require_fitted(self) -> None:
        """It has learned, and its arrays still fit together. The compiled loops check no bounds."""
        if not self.__sklearn_is_fitted__():
            scikit = sys.modules.get("sklearn.exceptions")
            kind = type("NotFittedError", (NotFittedError, scikit.NotFittedError), {}) if scikit else NotFittedError
            raise kind(f"This {type(self).__name__} is not fitted yet. Call fit first.")
        for name in ("weights_", "biases_"):
            inputs.require_layers(getattr(self, name), name)
        for name, wanted in zip(("weights_", "biases_"), self._shapes()):
            if (found := [part.shape for part in getattr(self, name)]) != wanted:
                raise DataError(
                    f"The network's arrays do not fit together: {name} has the shapes {found}, and needs {wanted}. "
                    "Each layer has a row of weights and a bias for each receiving unit."
                )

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

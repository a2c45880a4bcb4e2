"""The interface that every network shares."""

import contextlib
import sys
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Self

import numpy as np

from learnrules.rules import Rule, described
from learnrules.rules.errors import DataError, NotFittedError
from learnrules.rules.plugins import Plugin

from . import inputs
from .estimator import Estimator
from .job import Job
from .runs import Result, Run, Step
from .splits import hold_out

STRUCTURE = ("task", "scale", "hidden", "units", "sampling", "coding")  # what the first piece settles
LARGE = 2**22  # beyond this many cells, `fit` looks for NaN on another core while it trains


class Network(Estimator):
    """A rule on a network. What it has learned is in the attributes that end in an underscore."""

    defaults = {
        "task": described("as the targets suggest", lambda job: inputs.infer_task(job.y) if job.teacher else None)
    }

    weights_: list[np.ndarray]  # an array for each layer, with a row for each receiving unit
    biases_: list[np.ndarray]
    history_: dict[str, np.ndarray]  # values for each epoch
    result_: Result
    settings_: dict[str, Any]  # the settings in force, given and derived
    rule_: Rule
    classes_: np.ndarray
    state_: dict[str, np.ndarray]  # what further training needs
    schema_: dict[str, Any]  # how the training file was read, if there was one
    _using: Any  # `settings_`, as objects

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

    def start(self, X: Any, y: Any = None, validation: tuple | None = None) -> Run:
        """Prepare to learn afresh, and leave the steps to the caller. The network is usable between them."""
        with self._all_or_nothing():
            return self._start(X, y, validation)

    def steps(self, X: Any, y: Any = None) -> Iterator[Step]:
        """Learn afresh as `fit` does, and yield a record of each step."""
        return iter(self.start(X, y))

    def predict(self, X: Any) -> np.ndarray:
        """The network's answer for each row. Labels come back as they went in."""
        return self._predict(self._admit(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The accuracy of a classifier, else R²."""
        answers = self.predict(X)
        if y is None and self._using.task != "autoencode":
            raise DataError("A score compares answers with targets. Give y.")
        targets = self._admit(X) if y is None else inputs.as_targets(y, len(answers))
        if self._using.task == "classify":
            if (targets.dtype.kind in "biuf") != (answers.dtype.kind in "biuf"):
                raise DataError(f"The network's labels are like {answers[0]}, but these are like {targets.flat[0]}.")
            return float(np.mean(answers == targets.ravel()))
        targets = self._numbers(targets, answers.size // len(answers))
        missed = ((targets - answers.reshape(targets.shape)) ** 2).sum(axis=0, dtype=float)
        spread = ((targets - targets.mean(axis=0, dtype=float)) ** 2).sum(axis=0)
        return float(np.mean(np.where(spread > 0, 1 - missed / np.where(spread > 0, spread, 1), missed == 0)))

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean over the rows of what the rule lowers. Failing that, the error rate or the squared error."""
        if self._using.task == "classify":
            return 1 - self.score(X, y)
        answers = self.predict(X)
        targets = self._numbers(inputs.as_targets(y, len(answers)), answers.size // len(answers))
        return float(0.5 * ((targets - answers.reshape(targets.shape)) ** 2).sum() / len(answers))

    def class_scores(self, X: Any) -> np.ndarray:
        """A number for each row and class, largest for the class that is predicted. Smooth where it can be."""
        return (self.predict(X)[:, None] == self.classes_).astype(float)

    def scaled(self, X: Any) -> np.ndarray:
        """The rows as the network sees them, after its `scale`."""
        return self._admit(X)

    def unscaled(self, X: np.ndarray) -> np.ndarray:
        """Points of the network's own space, such as prototypes, in the units of the data."""
        return X * self.scaling_["divisor"] + self.scaling_["offset"] if self.scaling_ else X

    @property
    def n_parameters_(self) -> int:
        """How many weights and biases there are. A symmetric link counts once."""
        biases, n = self.biases_ if self.settings_.get("bias") else [], len(self.weights_[0])
        symmetric = self.weights_[0].shape == (n, n) and len(self.biases_) == 1 and "temperature" in self.settings
        repeated = symmetric * (n * (n + 1) // 2 - n * bool(self.settings_.get("diagonal")))
        return sum(part.size for part in [*self.weights_, *biases]) - repeated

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

    def _verify(self) -> None:
        """Raise ValueError unless loaded arrays fit together, since the compiled loops check no bounds."""
        for layer, w in enumerate(self.weights_):
            fits = w.ndim == 2 and w.dtype in (np.float32, float) and self.biases_[layer].shape == w.shape[:1]
            if not fits or w.shape[1] != self._fan_in(layer):
                raise ValueError("its arrays do not fit together")

    def _fan_in(self, layer: int) -> int:
        return len(self.weights_[layer - 1]) if layer else self.n_features_in_

    def _start(
        self, X: Any, y: Any, held: Any, classes: Any = None, piece: bool = False, later: Callable | None = None
    ) -> Run:
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        table = inputs.as_table(X)
        if later and table.size > LARGE:
            later(inputs.require_finite, table, "X", X)
        else:
            inputs.require_finite(table, "X", X)
        job = Job(self, table)
        job.piece = piece
        self._take_targets(job, y, job.given.get("task"))
        self.n_features_in_ = job.inputs
        if (names := inputs.column_names(X)) is not None:
            self.feature_names_in_ = names
        if job.task == "classify" and job.teacher:
            self.classes_ = self._find_classes(job, job.y if classes is None else np.ravel(classes))
            job.classes = len(self.classes_)
            if "task" not in job.given and job.classes > 20 and inputs.infer_task(job.y) == "regress":
                raise DataError(
                    f"{job.title} classifies, but this target looks continuous. Try delta, backprop or knn."
                )
        if held is None and job.validation and not piece:
            rows, self.validation_rows_ = hold_out(
                job.rows, job.validation, job.y if job.classes else None, [job.random_state, 1]
            )
            held = table[self.validation_rows_], None if y is None else job.y[self.validation_rows_]
            job.X, job.y = table[rows], job.y[rows] if job.teacher else None
        job.held = held
        self.scaling_ = inputs.fit_scaling(job.scale, job.X)
        job.X = inputs.scaled(job.X, job.scale, self.scaling_)
        job.y = job.X if job.task == "autoencode" else job.y
        self.target_shape_ = list(job.y.shape[1:]) if job.teacher else None
        self.state_, self.history_, self.result_ = {}, {}, Result("running", 0, 0)
        job.rule.check(job)
        self._create(job)
        self._adopt(job)
        return self._run(job)

    def _resume(self, X: Any, y: Any) -> Run:
        job = Job(self, self._admit(X))
        job.piece = True
        fixed = {name: value for name, value in vars(self._using).items() if name in STRUCTURE}
        derived = {name: value for name, value in vars(self._using).items() if value is not None}
        job.given = derived | job.given | fixed
        self._take_targets(job, y, self._using.task)
        if job.teacher != (self.target_shape_ is not None):
            raise DataError(f"This network began {'without' if job.teacher else 'with'} targets, and must go on so.")
        job.classes = len(getattr(self, "classes_", ()))
        self.state_ = {name: part.copy() if part.nbytes < 2**26 else part for name, part in self.state_.items()}
        self._adopt(job)
        return self._run(job)

    def _take_targets(self, job: Job, y: Any, task: str | None) -> None:
        y = job.X if task == "autoencode" else y
        if y is None and self.supervised and not (job.given.get("epochs") == 0 and "weights" in job.given):
            raise DataError(f"{job.title} requires y to be passed, but the target y is None. It learns from targets.")
        job.y, job.teacher = None if y is None else inputs.as_targets(y, job.rows), y is not None
        if job.teacher and job.task == "classify" and job.y.shape[1:] == (1,):
            job.y = job.y.ravel()
            if scikit := sys.modules.get("sklearn.exceptions"):
                message = "A column-vector y was passed when a 1d array was expected."
                warnings.warn(message, scikit.DataConversionWarning, stacklevel=4)
        elif job.teacher and job.task != "classify":
            self._numbers(job.y)

    def _find_classes(self, job: Job, labels: np.ndarray) -> np.ndarray:
        """A lone 0, 1 or −1 implies the other value of its gate."""
        classes = inputs.find_classes(labels)
        if len(classes) == 1 and classes.dtype.kind in "bif" and classes[0] in (-1, 0, 1):
            bipolar = classes[0] == -1 or (
                classes[0] == 1 and classes.dtype != bool and (job.X.min() < 0 or job.given.get("coding") == "bipolar")
            )
            return np.array([-1 if bipolar else 0, 1], dtype=classes.dtype)
        return classes

    def _adopt(self, job: Job) -> None:
        """Fix the settings in force."""
        own = {name: getattr(job, name) for name in job.rule.settings() if name not in self.settings}
        using = {name: getattr(job, name) for name in self.settings if name not in ("weights", "biases")}
        self.rule_ = job.rule.but(**own)
        self._using = SimpleNamespace(**own, **using)
        self.settings_ = {name: plain(value) for name, value in vars(self._using).items()}

    def _indices(self, y: np.ndarray) -> np.ndarray:
        """The place of each label among `classes_`."""
        index = inputs.class_indices(self.classes_, y)
        if index.min() < 0:
            raise DataError(
                f"The label {y.ravel().tolist()[index.argmin()]!r} is not among the classes that the network "
                "began with. Name them all in the first partial_fit, as classes=[...]."
            )
        return index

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

    def _admit(self, X: Any, blanks: bool = False, check: bool = True) -> np.ndarray:
        """Rows for a fitted network: checked, in its column order and precision, and scaled."""
        self._require_fitted()
        names, known = inputs.column_names(X), getattr(self, "feature_names_in_", None)
        if names is not None and known is not None and list(names) != list(known):
            if missing := [name for name in known if name not in names]:
                raise DataError(f"X lacks the columns {', '.join(missing)}, which the network learned from.")
            X = X[list(known)]
        table = inputs.as_table(X)
        if table.shape[1] != self.n_features_in_:
            raise DataError(
                f"X has {table.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input. Give the inputs that it learned from."
            )
        if check:
            inputs.require_finite(np.where(np.isnan(table), 0, table) if blanks else table, "X", X)
        table = table.astype(self.weights_[0].dtype, copy=False)
        return inputs.scaled(table, self._using.scale, self.scaling_)

    def __sklearn_is_fitted__(self) -> bool:
        return "settings_" in vars(self)

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            scikit = sys.modules.get("sklearn.exceptions")
            kind = type("NotFittedError", (NotFittedError, scikit.NotFittedError), {}) if scikit else NotFittedError
            raise kind(f"This {type(self).__name__} is not fitted yet. Call fit first.")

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


class Transformer:
    """For a network with a `transform`, which can then be a stage of a pipeline."""

    def fit_transform(self: Any, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X, y).transform(X)


def plain(value: Any) -> Any:
    """A value as JSON can hold it."""
    if isinstance(value, Plugin):
        return value.spec()
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, dict):
        return {name: plain(part) for name, part in value.items()}
    return [plain(part) for part in value] if isinstance(value, list | tuple) else value


class offered_if:
    """A method that exists only for some settings, so that `hasattr` tells the truth."""

    def __init__(self, test: Callable[[Any], bool], needs: str) -> None:
        self.test, self.needs = test, needs

    def __call__(self, method: Callable) -> Any:
        self.method, self.__doc__ = method, method.__doc__
        return self

    def __get__(self, network: Any, owner: Any = None) -> Any:
        if network is not None and not self.test(network):
            raise AttributeError(f"{self.method.__name__} needs {self.needs}.")
        return self.method.__get__(network, owner)


def classifies(network: Network) -> bool:
    """Whether a network classifies or, before it is fitted, may."""
    if network.__sklearn_is_fitted__():
        return hasattr(network, "classes_")
    return network.resolved()[1].get("task", "classify") == "classify"

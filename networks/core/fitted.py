"""What a network can be asked once it has learned, and the checks on the rows that it is asked about."""

import sys
from typing import Any, Self

import numpy as np

from learnrules.rules import Rule
from learnrules.rules.errors import DataError, NotFittedError, SettingError

from . import columns, inputs, scaling
from .estimator import Estimator
from .job import Scaling
from .offers import classifies, has_yes_no_outputs, offered_if
from .runs import Result
from .words import listed


def r_squared(answers: np.ndarray, targets: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The share of each column's variance that the answers explain, as a mean over the columns."""
    missed = np.average((targets - answers) ** 2, axis=0, weights=weights)
    spread = np.average((targets - np.average(targets, axis=0, weights=weights)) ** 2, axis=0, weights=weights)
    varies = np.ptp(targets, axis=0) > 0
    exact = missed <= (1e-9 * targets[0]) ** 2  # a constant target has no R², so it counts as right or wrong
    return float(np.mean(np.where(varies, 1 - missed / np.where(varies, spread, 1), exact)))


class Fitted(Estimator):
    """The half of `Network` that answers."""

    weights_: list[np.ndarray]  # an array for each layer, with a row for each receiving unit
    biases_: list[np.ndarray]
    history_: dict[str, np.ndarray]  # values for each epoch
    result_: Result
    settings_: dict[str, Any]  # the settings in force, given and derived
    network_settings_: dict[str, Any]  # those of the network alone, without the rule's fields
    origins_: dict[str, str]  # of each setting: given, data, default or unused
    rule_: Rule
    classes_: np.ndarray
    target_levels_: np.ndarray  # the values for no and yes, if a classifier got its targets as columns of them
    scaling_: Scaling  # of the inputs
    target_scaling_: Scaling
    state_: dict[str, np.ndarray]  # what further training needs
    schema_: dict[str, Any]  # how the training file was read, if there was one
    target_shape_: Any  # of one row's target, or None without a teacher
    _using: Any  # `network_settings_`, as objects

    def predict(self, X: Any) -> np.ndarray:
        """The network's answer for each row, in the data's units. Labels come back as they went in."""
        answers = self._plain_answers(X)
        if not hasattr(self, "target_levels_"):
            return answers
        if hasattr(self, "classes_"):
            return self.target_levels_[(answers[:, None] == self.classes_).astype(int)]
        return self._decided(answers)

    def after(self, X: Any) -> Self:
        """The network as it answers rows that follow these ones. Only a `sequential` network remembers them."""
        return self

    def forecast(self, steps: int, X: Any = None, y: Any = None) -> np.ndarray:
        """Continue a series from the network's own outputs. Only a `sequential` network can."""
        raise SettingError(
            f"The {self.name} network cannot continue a series by itself. Use reservoir or elman, or train it "
            "on one column with --taps or --lags and give its model to predict --ahead."
        )

    def _plain_answers(self, X: Any) -> np.ndarray:
        """Labels or numbers, before they take the form of yes/no columns."""
        return scaling.unscaled(self._predict(self._admit(X)), self.target_scaling_)

    def _decided(self, outputs: np.ndarray) -> np.ndarray:
        """Yes where an output is above the middle of the two levels, and else no."""
        return self.target_levels_[(outputs > self.target_levels_.mean()).astype(int)]

    def as_labels(self, y: np.ndarray) -> np.ndarray:
        """Targets or answers with each one-hot row replaced by its class. Any others stay as they are."""
        if not hasattr(self, "classes_") or y.ndim < 2 or y.shape[1] == 1:
            return y
        return self.classes_[columns.class_numbers(y, len(self.classes_))]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of a classifier, else R². With several yes/no outputs, a row is right if all of them are."""
        answers = self.as_labels(self.predict(X))
        targets, weights = self.targets_for(X, y), inputs.as_weights(sample_weight, len(answers))
        if has_yes_no_outputs(self):
            columns.require_levels(self._numbers(targets, answers.shape[1]), self.target_levels_)
            return float(np.average((answers == targets).all(axis=1), weights=weights))
        if self._using.task == "classify":
            self._check_labels(targets)
            return float(np.average(answers == targets.ravel(), weights=weights))
        targets = self._numbers(targets, answers.size // len(answers)).astype(float)
        return r_squared(answers.reshape(targets.shape), targets, weights)

    def loss(self, X: Any, y: Any = None) -> float:
        """The mean over the rows of what the rule lowers. Failing that, the error rate or the squared error."""
        answers = self.predict(X)
        if self._using.task == "classify":
            return 1 - self.score(X, y)
        targets = self._numbers(self.targets_for(X, y), answers.size // len(answers))
        return float(0.5 * ((targets - answers.reshape(targets.shape)) ** 2).sum() / len(answers))

    def targets_for(self, X: Any, y: Any = None) -> np.ndarray:
        """What the answers to these rows are compared with: y, or for an autoencoder the rows themselves.

        An autoencoder takes a y in the shape of X for the clean form of noisy rows.
        """
        if self._using.task == "autoencode":
            clean = y if np.shape(y) == np.shape(X) else X
            return scaling.unscaled(self._admit(clean), self.target_scaling_)
        if y is None:
            raise DataError("A score or a loss compares answers with targets. Give y.")
        return self.as_labels(inputs.as_targets(y, np.shape(X)[0]))

    def class_scores(self, X: Any) -> np.ndarray:
        """A number for each row and class, largest for the class that is predicted. Smooth where it can be."""
        return (self.as_labels(self.predict(X))[:, None] == self.classes_).astype(float)

    @offered_if(lambda net: classifies(net) or has_yes_no_outputs(net), "a classifier")
    def decision_function(self, X: Any) -> np.ndarray:
        """A score for each row and class. With two classes, one for each row: positive for the second class."""
        if has_yes_no_outputs(self):
            return self._plain_answers(X) - self.target_levels_.mean()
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
        parts = [*self.weights_, *self.biases_] if self.has_biases() else self.weights_
        return sum(part.size for part in parts)

    def has_biases(self) -> bool:
        """What the setting `bias` says or, without that setting, whether any bias is not 0."""
        if "bias" in self.network_settings_:
            return bool(self.network_settings_["bias"])
        return any(b.any() for b in self.biases_)

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """The answers to rows that are checked and scaled."""
        raise NotImplementedError

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        """The shapes that the weights and the biases must have. By default any will do, so a network may grow."""
        return [w.shape for w in self.weights_], [b.shape for b in self.biases_]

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

    def _class_of(self, label: Any) -> int:
        """The place among `classes_` of a label that is to be clamped."""
        if not hasattr(self, "classes_"):
            raise SettingError("This network learned without labels, so it cannot clamp one. Leave out label.")
        known = self.classes_.tolist()
        if np.ndim(label) or label not in known:
            raise SettingError(f"label must be one of {listed([*map(repr, known)], 12)}, not {label!r}.")
        return known.index(label)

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

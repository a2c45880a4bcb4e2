"""A deep belief net: what it is set to, and how it classifies and generates once its RBMs have learned."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.boltzmann.enumeration import normalised
from learnrules.networks.boltzmann.machine import Boltzmann
from learnrules.networks.core.inputs import as_targets, class_indices
from learnrules.networks.core.job import Job
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.network import Network
from learnrules.networks.core.offers import classifies, offered_if
from learnrules.networks.core.runs import Run
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import SETTINGS, TARGETS, changed, never, settings
from learnrules.networks.core.starts import need_shape, random_weights
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.arithmetic import STARTING, keys_for, softplus, stream
from learnrules.rules import CorrelationRule
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import Setting

from .greedy import GreedyRun

if TYPE_CHECKING:
    from .report import BeliefReport

SWEEPS = 20  # of the top RBM, for a sample
AT_ONCE = 256  # rows that are classified together


def _logistic(net: np.ndarray) -> np.ndarray:
    return 0.5 + 0.5 * np.tanh(0.5 * net)


def _scale(job: Job) -> str:
    """none, or minmax for inputs that do not lie from 0 to 1"""
    return "minmax" if job.data and (job.all.X.min() < 0 or job.all.X.max() > 1) else "none"


def _label_units(classes: int) -> int:
    """Two classes share one."""
    return classes if classes > 2 else min(classes, 1)


class Belief(Transformer, Network):
    """A stack of RBMs with units of 0 and 1. The label units follow the inputs of the top one.

    `weights_` has a matrix for each RBM, from the bottom up. `biases_` has the hidden biases of each, and then
    the visible biases of each. `transform` gives the probabilities of the top RBM's hidden units.

    `classifier_` holds a copy of the top RBM's three arrays, which went on to learn only the labels. That makes it
    better at classifying and useless at generating, so the stack keeps the original.
    """

    name = "belief"
    usual_rule = "dbn"
    kinds = (CorrelationRule,)
    supplies = Boltzmann.supplies
    greedy = True
    settings = settings(
        "schedule factor batch weights",
        main="epochs hidden k label_rate random_state",
        needs={
            "label_rate": [TARGETS],
            "task": [never("a network that can also regress")],
            "validation": [never("a network whose layers all learn at once")],
        },
        hidden=changed("hidden", default=(16, 16), help="the hidden units of each RBM, from the bottom up"),
        epochs=changed("epochs", default=10, help="the passes through the rows, for each RBM"),
        max_steps=changed("max_steps", help="the most steps of each RBM"),
        label_rate=Setting(
            1.0, "the rate of a last stage, where a copy of the top RBM learns the labels; 0 skips it", float, low=0
        ),
        k=Boltzmann.settings["k"],
        order=Boltzmann.settings["order"],
        init=Boltzmann.settings["init"],
    )
    defaults = {
        "task": Boltzmann.defaults["task"],
        "epochs": Stepwise.defaults["epochs"],
        "schedule": Stepwise.defaults["schedule"],
        "scale": _scale,
        "init": "he",
    }
    textbook = {"rate": 0.1, "batch": "all"}

    classifier_: list[np.ndarray]
    levels_: np.ndarray  # the scaled values that stand for the probabilities 0 and 1

    def report(self) -> "BeliefReport":
        from .report import BeliefReport

        return BeliefReport(self)

    # The layers

    def layer(self, index: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """One RBM's weights, hidden biases and visible biases. They are counted from 0 at the bottom."""
        index %= len(self.weights_)
        return self.weights_[index], self.biases_[index], self.biases_[len(self.weights_) + index]

    def classifier(self) -> Sequence[np.ndarray]:
        """The same for the RBM that classifies: the copy of the top one, if there is a copy."""
        return self.classifier_ or self.layer(-1)

    def _set_layer(self, index: int, w: np.ndarray, hidden: np.ndarray, visible: np.ndarray) -> None:
        weights, biases = list(self.weights_), list(self.biases_)
        weights[index] = w
        biases[index] = hidden
        biases[len(weights) + index] = visible
        self.weights_, self.biases_ = weights, biases

    def codes(self) -> np.ndarray:
        """The label units' states for each class. Without classes, one row that has no units."""
        count, real = len(getattr(self, "classes_", ())), self.weights_[0].dtype
        if not count:
            return np.zeros((1, 0), real)
        return np.eye(count, dtype=real)[:, -_label_units(count) :]

    def up(self, index: int, visible: np.ndarray) -> np.ndarray:
        """P(h = 1 | v) in one RBM."""
        w, hidden_biases, _ = self.layer(index)
        return _logistic(visible @ w.T + hidden_biases)

    def down(self, index: int, hidden: np.ndarray) -> np.ndarray:
        """P(v = 1 | h) in one RBM."""
        w, _, visible_biases = self.layer(index)
        return _logistic(hidden @ w + visible_biases)

    # Learning

    def _implied(self, job: Job, name: str) -> Any:
        return [len(w) for w in job.weights] if name == "hidden" and job.weights else None

    def _has_separate_outputs(self) -> bool:
        return False

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        return self._shapes_for(self._using.hidden, len(getattr(self, "classes_", ())))

    def _shapes_for(self, hidden: tuple[int, ...], classes: int) -> tuple[list[tuple], list[tuple]]:
        visible = [self.n_features_in_, *hidden[:-1]]
        visible[-1] += _label_units(classes)
        return list(zip(hidden, visible)), [(size,) for size in (*hidden, *visible)]

    def _features_out(self) -> int:
        return len(self.weights_[-1])

    def _create(self, job: Job) -> None:
        if job.teacher and not job.classes:
            raise SettingError("A belief net's units are binary, so it can classify but not regress.")
        if not job.hidden:
            raise SettingError("hidden needs a size for each RBM, such as 500-500-2000.")
        shapes, bias_shapes = self._shapes_for(job.hidden, job.classes)
        numbers = 10 * sum(a * b for a, b in shapes) + 3 * job.rows * max(b for _, b in shapes)
        require_memory(job.X.itemsize * numbers, "This belief net", "Use fewer hidden units.")
        if job.weights and len(job.weights) != len(shapes):
            raise SettingError(f"weights needs a table for each of the {len(shapes)} RBMs.")
        self.weights_ = []
        self.classifier_ = []
        for index, shape in enumerate(shapes):
            if job.weights:
                w = need_shape("weights", job.weights[index], shape, "a row for each hidden unit")
            else:
                key = stream(keys_for(job.random_state, STARTING), np.array([index]))
                w = random_weights(job.init, shape[0], shape[1], key)[..., 0]
            self.weights_.append(w.astype(job.X.dtype))
        self.biases_ = [np.zeros(shape, job.X.dtype) for shape in bias_shapes]
        self.levels_ = np.array([min(0.0, job.X.min()), max(1.0, job.X.max())], float)
        groups = max(job.classes, 1)
        self.state_["sums"] = np.zeros((groups, shapes[-1][1] - _label_units(job.classes)))
        self.state_["counts"] = np.zeros((groups, 1))

    def _run(self, job: Job) -> Run:
        return GreedyRun(self, job)

    def _note_means(self, features: np.ndarray, labels: np.ndarray) -> None:
        """Add up the top RBM's inputs in each class. A sample starts from their mean."""
        members = (np.arange(len(self.state_["sums"]))[:, None] == labels).astype(features.dtype)
        self.state_["sums"] = self.state_["sums"] + members @ features
        self.state_["counts"] = self.state_["counts"] + members.sum(axis=1, keepdims=True)

    # Going up

    def _probabilities(self, X: np.ndarray) -> np.ndarray:
        """Scaled rows as the probabilities that the input units are on."""
        low, high = self.levels_.tolist()
        return np.clip((X - low) / (high - low), 0, 1)

    def _top_inputs(self, X: np.ndarray) -> np.ndarray:
        rows = self._probabilities(X)
        for index in range(len(self.weights_) - 1):
            rows = self.up(index, rows)
        return rows

    def _label_scores(self, X: np.ndarray) -> np.ndarray:
        """−(the classifying RBM's free energy) for each row and label, without the part that all the labels share."""
        w, hidden_biases, visible_biases = self.classifier()
        codes = self.codes()
        inputs = w.shape[1] - codes.shape[1]
        from_labels = codes @ w[:, inputs:].T
        scores = np.empty((len(X), len(codes)))
        for first in range(0, len(X), AT_ONCE):
            rows = slice(first, first + AT_ONCE)
            net = self._top_inputs(X[rows]) @ w[:, :inputs].T + hidden_biases
            for label, more in enumerate(from_labels):
                scores[rows, label] = softplus(net + more).sum(axis=1, dtype=float)
        return scores + codes @ visible_biases[inputs:]

    def class_scores(self, X: Any) -> np.ndarray:
        return self._label_scores(self._admit(X))

    @offered_if(classifies, "a classifier")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, with the other inputs of the classifying RBM clamped."""
        return normalised(self.class_scores(X))[0]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """The label of lowest free energy or, without labels, the row as it comes back from the top."""
        if hasattr(self, "classes_"):
            return self.classes_[self._label_scores(X).round(9).argmax(axis=1)]
        return self._inverse_transform(self._top_hidden(X))

    def _top_hidden(self, X: np.ndarray) -> np.ndarray:
        labels = self._label_scores(X).argmax(axis=1) if hasattr(self, "classes_") else np.zeros(len(X), int)
        return self.up(-1, np.hstack([self._top_inputs(X), self.codes()[labels]]))

    def _transform(self, X: Any) -> np.ndarray:
        return self._top_hidden(self._admit(X))

    def loss(self, X: Any, y: Any = None) -> float:
        """With labels, their cross-entropy. Without, the mean |row − reconstruction| as a share of the range."""
        if not hasattr(self, "classes_"):
            seen, rebuilt = (self._probabilities(self._admit(rows)) for rows in (X, self.predict(X)))
            return float(np.abs(seen - rebuilt).mean())
        scores = self.class_scores(X)
        index = class_indices(self.classes_, self.as_labels(as_targets(y, len(scores))))
        own = np.where(index < 0, scores.min(axis=1), scores[np.arange(len(index)), index])
        return float(np.mean(normalised(scores)[1] - own))

    # Going down

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        """From the top RBM's hidden units down to the inputs, by probabilities, in the data's units."""
        rows = self.down(-1, codes)[:, : self.state_["sums"].shape[1]]
        for index in reversed(range(len(self.weights_) - 1)):
            rows = self.down(index, rows)
        low, high = self.levels_.tolist()
        return self.unscaled(low + (high - low) * rows)

    def _has_way_down(self) -> bool:
        return True

    def _sample_labels(self, n: int, label: Any, random: np.random.Generator) -> np.ndarray:
        """The class of each sample: the given one, or else drawn as often as in the training rows."""
        counts = self.state_["counts"][:, 0]
        if label is None:
            return random.choice(len(counts), n, p=counts / counts.sum() if counts.any() else None)
        return np.full(n, self._class_of(label))

    def sample(
        self, n: int = 1, sweeps: int = SWEEPS, *, label: Any = None, random_state: int | None = None
    ) -> np.ndarray:
        """Generate n rows. Each is the expected input under one sampled state of the top RBM.

        That RBM starts from its mean input in the class, and takes `sweeps` Gibbs steps with the label clamped.
        """
        self._require_fitted()
        n, sweeps = Setting(kind=int, low=1).read("n", n), SETTINGS["sweeps"].read("sweeps", sweeps)
        require_memory(32 * n * max(map(len, self.biases_)), f"{n:,} samples", "Take fewer.")
        seed = self._using.random_state if random_state is None else random_state
        random = np.random.default_rng(SETTINGS["random_state"].read("random_state", seed))

        def states(chances: np.ndarray) -> np.ndarray:
            return (random.random(chances.shape) < chances).astype(self.weights_[0].dtype)

        labels = self._sample_labels(n, label, random)
        chances = (self.state_["sums"] / np.maximum(self.state_["counts"], 1))[labels]
        for _ in range(sweeps):
            hidden = states(self.up(-1, np.hstack([states(chances), self.codes()[labels]])))
            chances = self.down(-1, hidden)[:, : chances.shape[1]]
        return self._inverse_transform(hidden)

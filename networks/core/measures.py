"""The built-in measures, and the usual ones of a classifier and of a regression."""

from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.rules.settings import Need

from .fitted import r_squared
from .inputs import class_indices
from .job import Job
from .levels import find_levels, need_levels
from .named_measures import Function, Measure
from .network import Network
from .scikit import Transformer

Measures = dict[str, float | None]


def unseen_labels(net: Network, y: Any) -> np.ndarray:
    """The labels among y that a classifier did not learn."""
    y = net.as_labels(np.asarray(y))
    return np.unique(np.ravel(y)[class_indices(net.classes_, y) < 0])


def _has_unseen_labels(net: Network, y: Any) -> bool:
    if not hasattr(net, "classes_"):
        return False
    same_kind = (np.asarray(y).dtype.kind in "biuf") == (net.classes_.dtype.kind in "biuf")
    return same_kind and len(unseen_labels(net, y)) > 0


def of_classifier(net: Network, X: np.ndarray, y: Any) -> Measures:
    """A label that it did not learn counts as wrong, and leaves the loss undefined."""
    share = accuracy(net, X, y)
    if _has_unseen_labels(net, y):
        return {"accuracy": share, "loss": None}
    loss_is_error_rate = type(net).loss is Network.loss  # so the rows need not be answered again
    return {"accuracy": share, "loss": 1 - share if loss_is_error_rate else net.loss(X, net.as_labels(np.asarray(y)))}


def of_regression(net: Network, X: np.ndarray, y: Any) -> Measures:
    return {"accuracy": None, "loss": net.loss(X, y), "r2": net.score(X, y), "rmse": rmse(net, X, y)}


# What a measure compares


def _stores_patterns(net: Network) -> bool:
    return hasattr(net, "recall")


def compared(net: Network, X: np.ndarray, y: Any) -> tuple[np.ndarray, np.ndarray]:
    """The answers as numbers, and what they should be. Without targets, the answer to a row is its reconstruction."""
    if hasattr(net, "classes_"):
        return net.outputs(X), net._targets(net.as_labels(np.asarray(y)), len(X))
    if net.target_shape_ is not None:
        answers, targets = net.predict(X), net.targets_for(X, y)
    else:
        answers = net.predict(X) if _stores_patterns(net) else net.reconstruct(X)
        targets = X if y is None else y
    return np.reshape(answers, (len(X), -1)).astype(float), np.reshape(targets, (len(X), -1)).astype(float)


def errors(net: Network, X: np.ndarray, y: Any) -> np.ndarray:
    """Each answer minus its target, with a row for each row."""
    answers, targets = compared(net, X, y)
    return answers - targets


def _wrong_bits(net: Network, X: np.ndarray, y: Any) -> np.ndarray:
    """For each row of two-valued targets, how many answers are not on the side of their target."""
    answers, targets = compared(net, X, y)
    middle = need_levels(targets).mean()
    return (np.sign(answers - middle) != np.sign(targets - middle)).sum(axis=1)


# What a measure needs of the run


def _numbers(job: Job) -> np.ndarray | None:
    """The numbers that the answers are compared with, if there are any."""
    if job.teacher:
        return None if job.classes else job.all.y
    net = job.network
    gives_rows = _stores_patterns(net) or (isinstance(net, Transformer) and net._will_have_way_down(job))
    return job.all.X if gives_rows else None


def _has_bits(job: Job) -> bool:
    return (numbers := _numbers(job)) is not None and find_levels(numbers) is not None


def _having(method: str, words: str) -> Need:
    return Need(words, lambda job: hasattr(job.network, method))


NUMBERS = Need(
    "outputs that are numbers, or rows that the network reconstructs",
    lambda job: _numbers(job) is not None or (job.classes and hasattr(job.network, "outputs")),
)
BITS = Need("patterns or targets with two values", _has_bits)
RIGHT_OR_WRONG = Need("classes, or patterns with two values", lambda job: job.classes or _has_bits(job))
CLASSES = Need("classes", lambda job: job.classes)
LOSS = Need("targets", lambda job: job.teacher or type(job.network).loss is not Network.loss)
STORE = Need("a network that stores patterns", lambda job: _stores_patterns(job.network) and _has_bits(job))


def built_in(title: str, needs: Need | None = None, **traits: Any) -> Callable[[Function], Function]:
    """Register a function under its own name."""

    def register(function: Function) -> Function:
        name = function.__name__.removeprefix("_")
        Measure.known.setdefault(name, Measure(name, function, title, needs=needs, **traits))
        return function

    return register


# Right and wrong


@built_in("accuracy", RIGHT_OR_WRONG, better="high", share=True)
def accuracy(net: Network, X: np.ndarray, y: Any) -> float:
    """The share of the rows that are right. A pattern is right if all its bits are."""
    if _has_unseen_labels(net, y):
        return float(np.mean(net.as_labels(net.predict(X)) == np.ravel(net.as_labels(np.asarray(y)))))
    if hasattr(net, "classes_") or hasattr(net, "target_levels_") or _stores_patterns(net):
        return net.score(X, y)
    return float(np.mean(_wrong_bits(net, X, y) == 0))


@built_in("error rate", RIGHT_OR_WRONG, better="low", share=True)
def error_rate(net: Network, X: np.ndarray, y: Any) -> float:
    """The share of the rows that are wrong."""
    return _errors(net, X, y) / len(X)


@built_in("rows wrong", RIGHT_OR_WRONG, better="low")
def _errors(net: Network, X: np.ndarray, y: Any) -> int:
    """The number of rows that are wrong."""
    return len(X) - reproduced(net, X, y)


@built_in("patterns reproduced exactly", RIGHT_OR_WRONG, better="high")
def reproduced(net: Network, X: np.ndarray, y: Any) -> int:
    """The number of rows that are right."""
    return round(len(X) * accuracy(net, X, y))


@built_in("accuracy of each class", CLASSES, better="high", share=True, by_class=True)
def class_accuracy(net: Network, X: np.ndarray, y: Any) -> list[float | None]:
    """For each class, the share of its rows that are right: its recall, or sensitivity."""
    labels = np.ravel(net.as_labels(np.asarray(y)))
    right = net.as_labels(net.predict(X)) == labels
    return [float(right[labels == label].mean()) if label in labels else None for label in net.classes_]


@built_in("balanced accuracy", CLASSES, better="high", share=True)
def balanced_accuracy(net: Network, X: np.ndarray, y: Any) -> float:
    """The mean of the classes' accuracies."""
    shares = [share for share in class_accuracy(net, X, y) if share is not None]
    return sum(shares) / (len(shares) + len(unseen_labels(net, y)))


@built_in("wrong bits in a pattern", BITS, better="low")
def wrong_bits(net: Network, X: np.ndarray, y: Any) -> float:
    """The mean number of wrong bits in a row."""
    return float(_wrong_bits(net, X, y).mean())


@built_in("wrong bits in the worst pattern", BITS, better="low")
def most_wrong_bits(net: Network, X: np.ndarray, y: Any) -> int:
    """The number of wrong bits in the worst row."""
    return int(_wrong_bits(net, X, y).max())


# The size of the errors


@built_in("loss", LOSS, better="low")
def loss(net: Network, X: np.ndarray, y: Any) -> float | None:
    """The mean over the rows of what the rule lowers."""
    return None if _has_unseen_labels(net, y) else net.loss(X, y)


@built_in("mean absolute error", NUMBERS, better="low")
def mae(net: Network, X: np.ndarray, y: Any) -> float | None:
    """The mean of |d − y| over the rows and outputs."""
    return None if _has_unseen_labels(net, y) else float(np.abs(errors(net, X, y)).mean(dtype=float))


@built_in("mean squared error", NUMBERS, better="low")
def mse(net: Network, X: np.ndarray, y: Any) -> float | None:
    """The mean of (d − y)² over the rows and outputs."""
    return None if _has_unseen_labels(net, y) else float(np.mean(errors(net, X, y) ** 2, dtype=float))


@built_in("root mean squared error", NUMBERS, better="low")
def rmse(net: Network, X: np.ndarray, y: Any) -> float | None:
    """The square root of mse."""
    return None if (squared := mse(net, X, y)) is None else squared**0.5


@built_in("sum of squared errors", NUMBERS, better="low")
def sse(net: Network, X: np.ndarray, y: Any) -> float | None:
    """The sum of (d − y)² over the rows and outputs."""
    return None if _has_unseen_labels(net, y) else float(np.sum(errors(net, X, y) ** 2, dtype=float))


@built_in("R²", Need("a regression or an autoencoder", lambda job: job.teacher and not job.classes), better="high")
def r2(net: Network, X: np.ndarray, y: Any) -> float:
    """The share of the targets' variance that is explained, as a mean over the outputs."""
    return r_squared(*compared(net, X, y))


# Of some families


@built_in("KL divergence", _having("kl_divergence", "a Boltzmann machine"), better="low")
def kl_divergence(net: Network, X: np.ndarray, y: Any) -> float:
    """Σ p·ln(p/q), where p is a row's share of the data and q its exact probability in the machine."""
    return net.kl_divergence(X)


def _signs(values: np.ndarray, levels: Any) -> np.ndarray:
    return (2 * values - np.sum(levels)) / np.ptp(levels)


@built_in("overlap", STORE, better="high")
def overlap(net: Network, X: np.ndarray, y: Any) -> float:
    """m = Σ s·ξ / N, between the state s in which a recall ends and its pattern ξ, both as ±1."""
    states, patterns = compared(net, X, y)
    return float(np.mean(_signs(states, net.levels_) * _signs(patterns, net.levels_)))


@built_in("time-averaged overlap", _having("mean_states", "a Hopfield net"), better="high")
def mean_overlap(net: Network, X: np.ndarray, y: Any) -> float:
    """The overlap, averaged over all the sweeps of a recall."""
    return float(np.mean(_signs(net.mean_states(X), net.levels_) * _signs(X if y is None else y, net.levels_)))


@built_in("one-step error", _having("one_step_error", "a Hopfield net"), better="low", share=True)
def one_step_error(net: Network, X: np.ndarray, y: Any) -> float:
    """The share of the patterns' bits that one update would change."""
    return net.one_step_error(X if y is None else y)


@built_in("quantisation error", _having("quantization_error", "prototypes"), better="low")
def quantization_error(net: Network, X: np.ndarray, y: Any) -> float:
    """The mean Euclidean distance from a row to its winner, after any scaling."""
    return net.quantization_error(X)


@built_in("topographic error", Need("a map", lambda job: "topology" in job.offered()), better="low", share=True)
def topographic_error(net: Network, X: np.ndarray, y: Any) -> float:
    """The share of the rows whose two nearest units are not neighbours on the lattice."""
    return net.topographic_error(X)


# Of the run


@built_in("updates", better="low", of_run=True)
def updates(net: Network, X: np.ndarray, y: Any) -> int:
    """The steps that changed a weight."""
    return net.result_.updates


@built_in("epochs", better="low", of_run=True)
def epochs(net: Network, X: np.ndarray, y: Any) -> int:
    """The passes through the rows."""
    return net.result_.epochs


@built_in("length of the weights", of_run=True)
def length(net: Network, X: np.ndarray, y: Any) -> float:
    """The Euclidean length of all the weights and biases."""
    return float(np.linalg.norm(np.concatenate([part.ravel() for part in [*net.weights_, *net.biases_]])))

"""What a network that is linear in its inputs can do at best, and whether that accounts for its result."""

import numpy as np

from learnrules.networks.core.case import CHEAP, Case, Finding, Found, sample
from learnrules.networks.core.separability import Separability, separability
from learnrules.networks.core.standing import GAIN, commonest, decimal, percent, way
from learnrules.networks.core.words import counted
from learnrules.networks.engine.arithmetic import logistic
from learnrules.rules.formula import analyse

from .layers import Layered
from .single_layer import SingleLayer

MOST_INPUTS = 100  # beyond this, a proof is sought only if the diagnosis is thorough


def is_perceptron(net: Layered) -> bool:
    """Whether it is one layer of threshold units that learn from their mistakes."""
    return isinstance(net, SingleLayer) and analyse(net.rule_).corrects and net.activations()[-1].threshold


def _splits(case: Case) -> list[tuple[str, np.ndarray]]:
    """For each output unit, words for what it must tell apart, and the rows on its high side."""
    assert case.y is not None
    if not hasattr(case.net, "classes_"):
        columns = case.y.reshape(len(case.y), -1).T
        if len(columns) == 1:
            return [("", columns[0] == 1)]
        return [(f" for output {k + 1}", column == 1) for k, column in enumerate(columns)]
    classes = case.net.classes_
    if len(classes) < 3:
        return [("", case.y == classes[-1])]
    return [(f" ({label} from the rest)", case.y == label) for label in classes]


def _with_bias(X: np.ndarray) -> np.ndarray:
    """Standardised inputs, and a last one that is always 1."""
    X = X - X.mean(axis=0, dtype=float)
    spread = X.std(axis=0)
    return np.column_stack([X / np.where(spread > 0, spread, 1), np.ones(len(X))])


def _good_line(X: np.ndarray, high: np.ndarray) -> np.ndarray:
    """The weights of a logistic regression, by Newton's method."""
    w, ridge = np.zeros(X.shape[1]), 1e-2 * np.eye(X.shape[1])
    for _ in range(10):
        p = logistic(np.clip(X @ w, -30, 30))
        w += np.linalg.solve((X.T * (p * (1 - p))) @ X + ridge, X.T @ (high - p) - ridge @ w)
    return w


def _accuracy_of_lines(case: Case, rows: np.ndarray) -> float:
    """The share of all the rows that good lines get right. They are fitted to the given rows."""
    X, sides = _with_bias(case.X), np.column_stack([high for _, high in _splits(case)])
    nets = X @ np.column_stack([_good_line(X[rows], high[rows]) for high in sides.T])
    if hasattr(case.net, "classes_") and sides.shape[1] > 1:
        return float(np.mean(nets.argmax(axis=1) == sides.argmax(axis=1)))
    return float(((nets > 0) == sides).all(axis=1).mean())


def _not_separable(net: Layered, case: Case, words: str, witness: np.ndarray, rows: np.ndarray) -> Finding:
    """The proof shows that some row must be wrong. It settles the matter only if good lines do no better."""
    assert case.y is not None
    line = "line" if case.X.shape[1] <= 2 else "hyperplane"
    why = "Linear layers collapse into one, and the" if len(net.weights_) > 1 else "The"
    origin = "" if net.has_biases() else " through the origin" + " of the scaled inputs" * bool(net.scaling_)
    task = f"split rows {case.rows(witness)}" if len(witness) > 1 else f"have row {case.rows(witness)} on one side"
    text = f"{why} classes are not linearly separable{words}: no {line}{origin} can {task}."
    possible, baseline = _accuracy_of_lines(case, rows), commonest(case.y)
    reached = max(baseline, case.measures["train"]["accuracy"])
    if way(possible, baseline, 1.0) - way(reached, baseline, 1.0) < GAIN:
        return Finding("not-separable", text, "not linearly separable", settles=len(net.weights_) == 1)
    other = f"{line} with a bias" if origin else line
    return Finding("not-separable", f"{text} That is not the whole cause: a {other} can get {percent(possible)} right.")


def _separable(net: Layered, case: Case, proofs: list[Separability]) -> Finding:
    known = all(proof.margin for proof in proofs)
    text = "The classes are linearly separable" + (
        f" with margin {min(proof.margin or 0 for proof in proofs):.3g}" if known else " by a very small margin"
    )
    if known and net.network_settings_["scale"] != "none":
        text += " in the scaled inputs"
    if not is_perceptron(net):
        text += ", but this rule does not seek a separating line as the perceptron does."
        return Finding("separable", text, "does not seek a separating line")
    bound = (
        f"at most {counted(sum(proof.bound or 0 for proof in proofs), 'update')} from a zero start (Novikoff's bound)"
        if known
        else "finitely many updates"
    )
    short = bool(case.wrong) and net.result_.stop in ("epochs", "max_steps")
    return Finding(
        "separable", f"{text}, so a perceptron needs {bound}.", "stopped before it converged" if short else ""
    )


def separable_or_not(net: Layered, case: Case) -> Found:
    """Whether a hyperplane can split the classes, for a network that draws one.

    Of large data it takes a sample, which can prove only that none does.
    """
    *hidden, output = net.activations()
    draws_lines = all(function.name == "linear" for function in hidden) and output.rising
    if case.wrong is None or not draws_lines or net.network_settings_["bias"] == "fixed":
        return
    if not (case.wrong or is_perceptron(net)) or (case.X.shape[1] > MOST_INPUTS and not case.thorough):
        return
    rows = np.arange(len(case.X))
    rows = rows if case.cheap else sample(rows, CHEAP // case.X.shape[1])
    proofs = []
    for words, high in _splits(case):
        proofs.append(proof := separability(case.seen[rows], high[rows], net.has_biases()))
        if not proof:
            yield _not_separable(net, case, words, rows[list(proof.rows)], rows)
            return
    if case.cheap and case.y is not None and commonest(case.y) < 1:
        yield _separable(net, case, proofs)


def least_squares(net: SingleLayer, case: Case) -> Found:
    """For a poor regression by linear units: whether any weights and biases could do much better."""
    linear = net.activations()[-1].name == "linear" and net.network_settings_["task"] == "regress"
    if not (linear and case.poor) or case.wrong is not None or case.y is None:
        return
    if not case.thorough and case.X.size * case.X.shape[1] > 10_000 * CHEAP:
        return
    X, targets = _with_bias(case.X), case.y.reshape(len(case.X), -1).astype(float)
    missed, spread = ((targets - X @ np.linalg.lstsq(X, targets)[0]) ** 2).mean(axis=0), targets.var(axis=0)
    best, reached = float(np.mean(1 - missed / np.where(spread > 0, spread, 1))), case.measures["train"]["r2"]
    if best - reached < GAIN / 4 * (1 - reached) / (1 - case.standing.share):
        text = f"No linear model can do much better: least squares, which is the best, gives R² {decimal(best)}."
        yield Finding("underfit", text, "as good as a linear model can be", settles=True)

"""What can be proved of a linear classifier: whether a line exists, and whether its weights cycle."""

import contextlib
import copy

import numpy as np

from learnrules.data.dataset import counted
from learnrules.networks.core.separability import separability
from learnrules.networks.layered.layers import Layered
from learnrules.rules.errors import DivergedError

from .case import Case, Finding, Found


def _splits(case: Case) -> list[tuple[str, np.ndarray]]:
    """For each output unit, words for what it must tell apart, and the rows on its high side."""
    assert case.y is not None
    if not hasattr(case.net, "classes_"):
        columns = case.y.reshape(len(case.y), -1).T
        return [(f" for output {k + 1}" * (len(columns) > 1), column == 1) for k, column in enumerate(columns)]
    classes = case.net.classes_
    return (
        [("", case.y == classes[-1])]
        if len(classes) < 3
        else [(f" ({label} from the rest)", case.y == label) for label in classes]
    )


def lines(case: Case) -> Found:
    net = case.net
    if not isinstance(net, Layered) or case.wrong is None or net.network_settings_["bias"] == "fixed":
        return
    *hidden, output = net.activations()
    unfinished = case.wrong or (case.stepped and net.result_.stop != "converged")
    if any(f.name != "linear" for f in hidden) or not output.rising or not (unfinished or case.stepped):
        return
    if not case.cheap:
        if case.wrong:
            yield Finding(
                "likely-not-separable",
                "The classes are likely not linearly separable; --thorough decides it.",
                "likely not linearly separable",
            )
        return
    bias, proofs = bool(net.network_settings_["bias"]), []
    for words, high in _splits(case):
        proofs.append(proof := separability(case.seen, high, bias))
        if not proof:
            line = ("line" if case.X.shape[1] <= 2 else "hyperplane") + " through the origin" * (not bias)
            why = "Linear layers collapse into one, and the" if hidden else "The"
            text = f"{why} classes are not linearly separable{words}: no {line} can split rows {case.rows(proof.rows)}."
            yield Finding("not-separable", text, "not linearly separable")
            return
    known = all(proof.margin for proof in proofs)
    text = "The classes are linearly separable" + (
        f" with margin {min(proof.margin or 0 for proof in proofs):.3g}" if known else " by a very small margin"
    )
    if not case.stepped:
        yield Finding(
            "separable",
            f"{text}, but this rule does not seek a separating line as the perceptron does.",
            "does not seek a separating line",
        )
        return
    bound = (
        f"at most {counted(sum(proof.bound or 0 for proof in proofs), 'update')} from a zero start (Novikoff's bound)"
        if known
        else "finitely many updates"
    )
    short = bool(case.wrong) and net.result_.stop in ("epochs", "max_steps")
    advice = "; allow more --epochs." if short else "."
    yield Finding("separable", f"{text}, so a perceptron needs {bound}{advice}", "needs more epochs" * short)


def cycle(case: Case) -> Found:
    """In a fixed order at a fixed rate, weights that come back once will come back for ever."""
    settings = case.net.network_settings_
    fixed = (
        settings.get("order") == "given" and settings.get("schedule") == "constant" and settings.get("keep") == "last"
    )
    if not (case.stepped and case.cheap and fixed and case.net.result_.stop == "epochs" and case.net.result_.epochs):
        return
    if settings["momentum"] or settings["noise"]:
        return
    twin, seen = copy.deepcopy(case.net), dict[bytes, int]()
    for epoch in range(40):
        key = (np.append(twin.weights_[0], twin.biases_[0]).round(9) + 0.0).tobytes()
        if key in seen:
            if twin.history_["updates"][-1]:
                period = "every epoch" if epoch - seen[key] == 1 else f"every {epoch - seen[key]} epochs"
                yield Finding(
                    "cycle",
                    f"The weights repeat in a cycle, {period}, so more epochs cannot help.",
                    "the weights cycle",
                )
            return
        seen[key] = epoch
        with contextlib.suppress(DivergedError):
            twin.partial_fit(case.X, case.y)

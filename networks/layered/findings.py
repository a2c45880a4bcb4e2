"""The findings of layered networks: whether a line exists, whether the weights cycle, and what ails the units."""

import contextlib
import copy
import math

import numpy as np

from learnrules.networks.core.case import SAMPLE, Case, Finding, Found, sample
from learnrules.networks.core.separability import separability
from learnrules.networks.core.words import counted
from learnrules.rules import SynapticRule
from learnrules.rules.errors import DivergedError
from learnrules.rules.formula import analyse

from .activations import Activation
from .layers import Layered
from .single_layer import SingleLayer


def _is_perceptron(net: Layered) -> bool:
    """Whether it is one layer of threshold units that learn from their mistakes."""
    return isinstance(net, SingleLayer) and net.supervised and net.activations()[-1].threshold


def _is_hebbian(net: SingleLayer) -> bool:
    return isinstance(net.rule_, SynapticRule) and not net.supervised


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


def lines(net: Layered, case: Case) -> Found:
    """Whether a hyperplane can split the classes, for a network that draws one."""
    if case.wrong is None or net.network_settings_["bias"] == "fixed":
        return
    *hidden, output = net.activations()
    unfinished = case.wrong or (_is_perceptron(net) and net.result_.stop != "converged")
    if any(f.name != "linear" for f in hidden) or not output.rising or not (unfinished or _is_perceptron(net)):
        return
    if not case.cheap:
        if case.wrong:
            yield Finding(
                "likely-not-separable",
                "The classes are likely not linearly separable; --thorough decides it.",
                "likely not linearly separable",
            )
        return
    bias = net.has_biases()
    proofs = []
    for words, high in _splits(case):
        proofs.append(proof := separability(case.seen, high, bias))
        if not proof:
            line = "line" if case.X.shape[1] <= 2 else "hyperplane"
            if not bias:
                line += " through the origin"
            why = "Linear layers collapse into one, and the" if hidden else "The"
            text = f"{why} classes are not linearly separable{words}: no {line} can split rows {case.rows(proof.rows)}."
            yield Finding("not-separable", text, "not linearly separable")
            return
    known = all(proof.margin for proof in proofs)
    text = "The classes are linearly separable" + (
        f" with margin {min(proof.margin or 0 for proof in proofs):.3g}" if known else " by a very small margin"
    )
    if known and net.network_settings_["scale"] != "none":
        text += " in the scaled inputs"
    if not _is_perceptron(net):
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
    yield Finding("separable", f"{text}, so a perceptron needs {bound}{advice}", "needs more epochs" if short else "")


def cycle(net: SingleLayer, case: Case) -> Found:
    """In a fixed order at a fixed rate, weights that come back once will come back for ever."""
    settings = net.network_settings_
    fixed = (
        settings.get("order") == "given" and settings.get("schedule") == "constant" and settings.get("keep") == "last"
    )
    if not (_is_perceptron(net) and case.cheap and fixed and net.result_.stop == "epochs" and net.result_.epochs):
        return
    if settings["momentum"] or settings["noise"]:
        return
    twin = copy.deepcopy(net)
    seen: dict[bytes, int] = {}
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


def unstable(net: SingleLayer, case: Case) -> Found:
    limit = net.rate_limit(case.seen) if net.result_.epochs else None
    if limit and (rate := net.settings_["rate"]) > limit:
        text = f"The rate {rate:g} is above this data's stability limit of about {limit:.2g}; lower --rate."
        yield Finding("unstable", text, "rate above the stability limit")


def zero_inputs(net: SingleLayer, case: Case) -> Found:
    plain_hebb = _is_hebbian(net) and analyse(net.rule_).reads <= {"x", "y"}
    if case.wrong and plain_hebb and np.isin(case.seen[:SAMPLE], (0, 1)).all():
        text = "An input of 0 teaches its weight nothing, so this rule needs ±1 inputs, not 0/1."
        yield Finding("binary-inputs", text, "needs ±1 inputs")


def units(net: Layered, case: Case) -> Found:
    """Units that are all alike, dead or saturated."""
    if not net.result_.epochs or not net.supervised:
        return
    for layer, function in enumerate(net.activations()):
        w = np.column_stack([net.weights_[layer], net.biases_[layer]])
        hidden = layer < len(net.weights_) - 1
        where = f"hidden layer {layer + 1}" if hidden else "the output layer"
        if hidden and len(w) > 1 and np.allclose(w, w[0], rtol=1e-9, atol=0):
            text = f"The units of {where} are all alike, since units that start equal stay equal; use a random --init."
            yield Finding("alike", text, "hidden units all alike")
        slope_cancels = not hidden and net.network_settings_["loss"].endswith(("entropy", "kl"))
        if not (function.threshold or function.name == "softmax" or slope_cancels):
            yield from _without_slope(function, net.net_inputs(sample(case.X), layer), where, case.poor)


def _without_slope(function: Activation, nets: np.ndarray, where: str, poor: bool) -> Found:
    count = nets.shape[1]
    if function.range == (0, math.inf):
        dead = 0 if function.slope(-1.0, 0.0) else int((nets.max(axis=0) <= 0).sum())
        if dead and (poor or 2 * dead >= count):
            text = (
                f"{dead} of the {count} units of {where} are dead, giving 0 on every row; "
                "lower --rate or use leaky-relu."
            )
            yield Finding("dead", text, "dead units")
    elif poor and math.isfinite(function.range[1]):
        slopes = np.abs(function.derivative(np.random.default_rng(0).choice(nets.ravel(), 300)))
        flat = np.mean(slopes < 0.02 * np.abs(function.derivative([0, 0.5])).max())
        if flat > 0.8:
            text = (
                f"The units of {where} are saturated, with almost no slope on {flat:.0%} of their inputs; "
                "try --scale standard or a lower --rate."
            )
            yield Finding("saturated", text, "saturated units")


def growth(net: SingleLayer, case: Case) -> Found:
    """Hebbian weights that grow without bound, or that point at the mean of the inputs."""
    if not _is_hebbian(net) or not net.result_.updates:
        return
    restrained = analyse(net.rule_).reads & {"w", "explained", "y2_mean"} or net.network_settings_["l2"]
    lengths = net.history_.get("length", np.empty(0))
    rising = len(lengths) > 1 and lengths[-1] > lengths[-2] > 0
    if not restrained and (rising or (case.y is None and len(lengths) == 1)):
        text = (
            f"The weights grow without bound (their length is now {lengths[-1]:.3g}), "
            "since nothing in the rule holds them back; add decay, or use oja."
        )
        yield Finding("growth", text, "weights grow without bound")
    if restrained and case.y is None and net.network_settings_["init"] == "unit":
        rows = sample(case.seen).astype(float)
        if (rows.mean(axis=0) ** 2).sum() > 0.5 * rows.var(axis=0).sum():
            text = (
                "The inputs are not centred, so the first unit likely points at their mean and not along their "
                "spread; try --scale center."
            )
            yield Finding("uncentred", text, "inputs not centred")


def best_linear(net: SingleLayer, case: Case) -> Finding | None:
    """For linear units that are within a twentieth of the least squared error that any weights give."""
    if net.activations()[-1].name != "linear" or not case.cheap or case.wrong is not None or case.y is None:
        return None
    missed = (case.y - net.predict(case.X)).reshape(len(case.X), -1)
    learns_bias = net.network_settings_["bias"] is True
    inputs = np.column_stack([case.seen, np.ones(len(case.X))]) if learns_bias else case.seen
    left = missed - inputs @ np.linalg.lstsq(inputs, missed)[0]
    if not np.sum(left**2) > 0.95 * np.sum(missed**2):
        return None
    cure = "backprop, which is not linear" if learns_bias else "bias=true"
    text = f"These units can fit little better, whatever their weights; try {cure}."
    return Finding("underfit", text, "as good as it can be")

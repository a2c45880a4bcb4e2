"""What can be seen in a trained layered network: a cycle, an unstable rate, and what ails its units."""

import contextlib
import copy
import math

import numpy as np

from learnrules.networks.core.case import SAMPLE, Case, Finding, Found, sample
from learnrules.rules import SynapticRule
from learnrules.rules.errors import DivergedError
from learnrules.rules.formula import analyse

from .activations import Activation
from .layers import Layered
from .linear import is_perceptron
from .single_layer import SingleLayer


def is_hebbian(net: Layered) -> bool:
    return isinstance(net.resolved()[0], SynapticRule) and not net.supervised


def cycle(net: SingleLayer, case: Case) -> Found:
    """In a fixed order at a fixed rate, weights that come back once will come back for ever."""
    settings = net.network_settings_
    fixed = (
        settings.get("order") == "given" and settings.get("schedule") == "constant" and settings.get("keep") == "last"
    )
    if not (is_perceptron(net) and case.cheap and fixed and net.result_.stop == "epochs" and net.result_.epochs):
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
    """A rate that falls may start above the limit and still end well."""
    matters = net.result_.epochs and (case.poor or net.network_settings_["schedule"] == "constant")
    limit = net.rate_limit(case.seen) if matters else None
    if limit and (rate := net.settings_["rate"]) > limit:
        text = f"The rate {rate:g} is above this data's stability limit of about {limit:.2g}."
        yield Finding("unstable", text, "rate above the stability limit")


def zero_inputs(net: SingleLayer, case: Case) -> Found:
    plain_hebb = is_hebbian(net) and analyse(net.rule_).reads <= {"x", "y"}
    if case.wrong and plain_hebb and np.isin(case.seen[:SAMPLE], (0, 1)).all():
        text = "An input of 0 teaches its weight nothing, so this rule needs ±1 inputs, not 0/1."
        yield Finding("binary-inputs", text, "needs ±1 inputs")


def units(net: Layered, case: Case) -> Found:
    """Units of a poor run that are all alike, dead or saturated."""
    if not (net.result_.epochs and net.supervised and case.poor):
        return
    for layer, function in enumerate(net.activations()):
        w = np.column_stack([net.weights_[layer], net.biases_[layer]])
        hidden = layer < len(net.weights_) - 1
        where = f"hidden layer {layer + 1}" if hidden else "the output layer"
        if hidden and len(w) > 1 and np.allclose(w, w[0], rtol=1e-9, atol=0):
            yield Finding("alike", f"The units of {where} are all alike.", "hidden units all alike")
        slope_cancels = not hidden and net.network_settings_["loss"].endswith(("entropy", "kl"))
        if not (function.threshold or function.name == "softmax" or slope_cancels):
            yield from _without_slope(function, net.net_inputs(sample(case.X), layer), where)


def _without_slope(function: Activation, nets: np.ndarray, where: str) -> Found:
    if function.range == (0, math.inf):
        dead = 0 if function.slope(-1.0, 0.0) else int((nets.max(axis=0) <= 0).sum())
        if dead:
            text = f"{dead} of the {nets.shape[1]} units of {where} are dead, giving 0 on every training row."
            yield Finding("dead", text, "dead units")
    elif math.isfinite(function.range[1]):
        slopes = np.abs(function.derivative(np.random.default_rng(0).choice(nets.ravel(), 300)))
        flat = np.mean(slopes < 0.02 * np.abs(function.derivative([0, 0.5])).max())
        if flat > 0.8:
            text = f"The units of {where} are saturated, with almost no slope on {flat:.0%} of their inputs."
            yield Finding("saturated", text, "saturated units")


def growth(net: SingleLayer, case: Case) -> Found:
    """What has become of the length of Hebbian weights that nothing in the rule holds back."""
    if not is_hebbian(net) or not net.result_.updates:
        return
    lengths = net.history_.get("length", np.empty(0))
    if analyse(net.rule_).reads & {"w", "explained", "y2_mean"} or net.network_settings_["l2"] or not len(lengths):
        return
    if case.y is None:
        start = net.with_settings().start(case.X, copy=False).network
        lengths = np.append(np.linalg.norm(np.append(start.weights_[0], start.biases_[0])), lengths)
    change = f"from {lengths[0]:.3g} to {lengths[-1]:.3g}"
    if lengths[-1] > lengths[0] and (np.diff(lengths) > 0).all():
        text = f"The weights grow without bound (their length went {change}): nothing in the rule holds them back."
        yield Finding("growth", text, "weights grow without bound")
    elif lengths[-1] < 0.99 * lengths[0]:
        yield Finding("shrinking", f"The weights shrank: their length went {change}.", "the weights shrank")

"""The checks behind a diagnosis. Each yields what it finds, and nothing where it does not apply."""

import math

import numpy as np

from learnrules.data.dataset import listed
from learnrules.networks import Boltzmann, Competitive, Memory, Multilayer, SingleLayer
from learnrules.networks.core.inputs import distinct_rows
from learnrules.networks.layered.layers import Layered
from learnrules.rules import ClosedFormRule, SynapticRule
from learnrules.rules.formula import analyse

from .case import CHEAP, Case, Finding, Found
from .linear_findings import cycle, lines

SAMPLE = 2000  # rows on which the hidden units are looked at


def conflicts(case: Case) -> Found:
    if case.wrong and case.y is not None and (case.thorough or case.X.size < 10 * CHEAP):
        first: dict[bytes, int] = {}
        for row, (x, label) in enumerate(zip(case.X + 0.0, case.y)):
            if np.any(case.y[other := first.setdefault(x.tobytes(), row)] != label):
                text = (
                    f"Rows {case.rows([other])} and {case.rows([row])} have equal inputs but different labels, "
                    "so no rule can get both right."
                )
                yield Finding("conflict", text, "equal inputs, different labels")
                return


def zero_inputs(case: Case) -> Found:
    hebbian = isinstance(case.net, SingleLayer) and isinstance(case.net.rule_, SynapticRule) and not case.net.supervised
    if (
        case.wrong
        and hebbian
        and analyse(case.net.rule_).reads <= {"x", "y"}
        and np.isin(case.seen[:SAMPLE], (0, 1)).all()
    ):
        yield Finding(
            "binary-inputs",
            "An input of 0 teaches its weight nothing, so this rule needs ±1 inputs, not 0/1.",
            "needs ±1 inputs",
        )


def unstable(case: Case) -> Found:
    net = case.net
    if (
        isinstance(net, SingleLayer)
        and net.result_.epochs
        and (limit := net.rate_limit(case.seen))
        and net.settings_["rate"] > limit
    ):
        text = (
            f"The rate {net.settings_['rate']:g} is above this data's stability limit of about {limit:.2g}; "
            "lower --rate."
        )
        yield Finding("unstable", text, "rate above the stability limit")


def scales(case: Case) -> Found:
    spans = np.ptp(case.seen[:: max(1, len(case.seen) // SAMPLE)], axis=0)
    spans, untroubled = spans[spans > 0], case.wrong == 0 or case.measures["train"].get("r2", 0) > 0.95
    indifferent = isinstance(case.net.rule_, ClosedFormRule) or (untroubled and not isinstance(case.net, Memory))
    if 1 < len(spans) <= 200 and spans.max() > 100 * spans.min() and not indifferent:
        text = (
            f"The inputs are on very unequal scales, one spanning {spans.max() / spans.min():,.0f} times another, "
            "which likely hurts; try --scale standard."
        )
        yield Finding("scales", text, "inputs on unequal scales")


def units(case: Case) -> Found:
    net = case.net
    if not isinstance(net, Layered) or not net.result_.epochs or not net.supervised:
        return
    for layer, function in enumerate(net.activations()):
        w, inner = np.column_stack([net.weights_[layer], net.biases_[layer]]), layer < len(net.weights_) - 1
        where = f"hidden layer {layer + 1}" if inner else "the output layer"
        if inner and len(w) > 1 and np.allclose(w, w[0], rtol=1e-9, atol=0):
            yield Finding(
                "alike",
                f"The units of {where} are all alike, since units that start equal stay equal; use a random --init.",
                "hidden units all alike",
            )
        if (
            function.threshold
            or function.name == "softmax"
            or (not inner and net.network_settings_["loss"].endswith(("entropy", "kl")))
        ):
            continue
        nets = net.net_inputs(case.X[:: max(1, len(case.X) // SAMPLE)], layer)
        if function.range == (0, math.inf):
            dead = int((nets.max(axis=0) <= 0).sum()) if not function.slope(-1.0, 0.0) else 0
            if dead and (case.poor or 2 * dead >= len(w)):
                yield Finding(
                    "dead",
                    f"{dead} of the {len(w)} units of {where} are dead, giving 0 on every row; "
                    "lower --rate or use leaky-relu.",
                    "dead units",
                )
        elif case.poor and math.isfinite(function.range[1]):
            slopes = np.abs(function.derivative(np.random.default_rng(0).choice(nets.ravel(), 300)))
            if (flat := np.mean(slopes < 0.02 * np.abs(function.derivative([0, 0.5])).max())) > 0.8:
                text = (
                    f"The units of {where} are saturated, with almost no slope on {flat:.0%} of their inputs; "
                    "try --scale standard or a lower --rate."
                )
                yield Finding("saturated", text, "saturated units")


def unseen(case: Case) -> Found:
    if labels := (case.measures["test"] or {}).get("unseen_labels"):
        cure = " If they are amounts, use --task regress." if not isinstance(labels[0], str) else ""
        named = listed([str(label) for label in labels], 10)
        text = f"The test rows have labels that training never saw ({named}), and those rows count as wrong.{cure}"
        yield Finding("unseen-labels", text, "test labels that training never saw")


def overfit(case: Case) -> Found:
    train, held = case.measures["train"], case.measures["validation"] or case.measures["test"]
    losses, score = (case.net.history_.get("validation_loss"), "accuracy" if train["accuracy"] is not None else "r2")
    cure = (
        "stop early, regularise, or use fewer units"
        if isinstance(case.net, Layered)
        else "use a simpler model, such as a larger k or fewer units"
    )
    watched = losses is not None and case.net.network_settings_["stop"] != "validation"
    if (
        watched
        and losses[-1] > 1.3 * losses.min() + 0.01 * losses[0]
        and case.net.history_["loss"][-1] < case.net.history_["loss"][losses.argmin()]
    ):
        text = (
            "It likely overfits: the validation loss was lowest in epoch "
            f"{case.net.history_['epoch'][losses.argmin()]:,} and has risen since; {cure}."
        )
        yield Finding("overfit", text, "likely overfits")
    elif (
        held
        and "unseen_labels" not in held
        and held.get(score) is not None
        and train[score] > 0.85
        and train[score] - held[score] > max(0.12, 2.5 / held["rows"])
    ):
        yield Finding(
            "overfit",
            f"It likely overfits, scoring {train[score]:.2f} on its training rows but {held[score]:.2f} on unseen "
            f"ones; {cure}.",
            "likely overfits",
        )


def growth(case: Case) -> Found:
    net = case.net
    if (
        not isinstance(net, SingleLayer)
        or net.supervised
        or not isinstance(net.rule_, SynapticRule)
        or not net.result_.updates
    ):
        return
    restrained, lengths = (
        analyse(net.rule_).reads & {"w", "explained", "y2_mean"} or net.network_settings_["l2"],
        net.history_.get("length", np.empty(0)),
    )
    rising = len(lengths) > 1 and lengths[-1] > lengths[-2] > 0
    if not restrained and (rising or (case.y is None and len(lengths) == 1)):
        text = (
            f"The weights grow without bound (their length is now {lengths[-1]:.3g}), "
            "since nothing in the rule holds them back; add decay, or use oja."
        )
        yield Finding("growth", text, "weights grow without bound")
    sample = case.seen[:: max(1, len(case.seen) // SAMPLE)].astype(float)
    if (
        restrained
        and case.y is None
        and net.network_settings_["init"] == "unit"
        and (sample.mean(axis=0) ** 2).sum() > 0.5 * sample.var(axis=0).sum()
    ):
        yield Finding(
            "uncentred",
            "The inputs are not centred, so the first unit likely points at their mean and not along their "
            "spread; try --scale center.",
            "inputs not centred",
        )


def winners(case: Case) -> Found:
    net = case.net
    if (
        isinstance(net, Competitive) and getattr(type(net.rule_), "outcome", None) is SynapticRule.outcome
    ):  # a map's idle units fill its gaps
        count = len(net.weights_[0])
        if len(idle := np.setdiff1d(np.arange(count), net.winner(case.X))):
            text = (
                f"{len(idle)} of the {count} units never win ({listed([str(unit + 1) for unit in idle])}); "
                "try --conscience 1, --init samples or fewer --units."
            )
            yield Finding("dead-units", text, "dead units")
    if (
        isinstance(net, Memory | Competitive)
        and case.wrong == 0
        and (isinstance(net, Competitive) or net.network_settings_["k"] == 1)
    ):
        stored = len(net.weights_[0])
        points = (
            len(case.X) if isinstance(net, Memory) else len(distinct_rows(case.X, np.arange(len(case.X)), stored + 1))
        )
        if points <= stored:
            brief = f"by remembering the {'four' if points == 4 else f'{points:,}'} points"
            yield Finding("remembers", f"It gets there {brief}, which says nothing of new ones.", brief)


def _is_best_linear_fit(case: Case) -> bool:
    """Whether linear units are within a twentieth of the least squared error that any weights give."""
    net = case.net
    linear = isinstance(net, SingleLayer) and net.activations()[-1].name == "linear"
    if not (linear and case.cheap and case.wrong is None and case.y is not None):
        return False
    missed = (case.y - net.predict(case.X)).reshape(len(case.X), -1)
    learns_bias = net.network_settings_["bias"] is True
    inputs = np.column_stack([case.seen, np.ones(len(case.X))]) if learns_bias else case.seen
    left = missed - inputs @ np.linalg.lstsq(inputs, missed)[0]
    return bool(np.sum(left**2) > 0.95 * np.sum(missed**2))


def last_resort(case: Case) -> Found:
    """The shape of the learning curve, where no cause was found."""
    losses = case.net.history_.get("loss", [])
    if not case.poor or not case.net.result_.epochs or len(case.X) == 1 or isinstance(case.net, Memory):
        return
    if case.net.result_.stop == "validation":
        yield Finding(
            "impatient", "It likely stopped too early, on a plateau; raise --patience.", "likely stopped early"
        )
    if case.net.result_.stop in ("validation", "stalled", "interrupted"):
        return
    if _is_best_linear_fit(case):
        cure = "backprop, which is not linear" if case.net.network_settings_["bias"] is True else "bias=true"
        yield Finding(
            "best-linear",
            f"These units can fit little better, whatever their weights; try {cure}.",
            "as good as it can be",
        )
        return
    falling = len(losses) > 1 and losses[-1] < 0.95 * losses[len(losses) * 3 // 4 - 1]
    if falling or (0 < len(losses) < 5 and (case.net.supervised or isinstance(case.net, Boltzmann))):
        yield Finding("unfinished", "It is likely still learning, and needs more --epochs.", "likely needs more epochs")
        return
    if isinstance(case.net, Multilayer) and len(losses) >= 10:
        yield Finding(
            "stalled",
            "The loss has stalled, likely in a local minimum or on a plateau; try another --seed or --rate.",
            "likely stalled",
        )
    yield Finding("underfit", "It likely underfits: the model is too simple for this data.", "likely underfits")


CHECKS = (unseen, conflicts, unstable, zero_inputs, lines, cycle, units, scales, overfit, growth, winners)

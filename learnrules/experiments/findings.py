"""The checks behind a diagnosis. Each yields what it finds, and nothing where it does not apply."""

import collections
import contextlib
import copy
import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from learnrules.data.dataset import counted, listed
from learnrules.networks import Competitive, Hopfield, Memory, Multilayer, SingleLayer
from learnrules.networks.inputs import distinct_rows
from learnrules.networks.layered import Layered
from learnrules.rules import ClosedFormRule, SynapticRule
from learnrules.rules.errors import DivergedError
from learnrules.rules.formula import analyse

from .separability import separability

CHEAP = 30_000  # cells of data, up to which the costly proofs are run unasked
SAMPLE = 2000  # rows on which the hidden units are looked at


class Finding(NamedTuple):
    kind: str
    text: str
    brief: str = ""  # for a table


Found = Iterator[Finding]


@dataclass
class Case:
    """A fitted network with its training rows."""

    net: Any
    X: np.ndarray
    seen: np.ndarray  # X as the network scales it
    y: np.ndarray | None
    numbers: np.ndarray  # of these rows in the user's data, from 0
    measures: dict[str, Any]
    thorough: bool

    @cached_property
    def wrong(self) -> int | None:
        train = self.measures["train"]
        return None if train["accuracy"] is None else round((1 - train["accuracy"]) * train["rows"])

    @cached_property
    def poor(self) -> bool:
        train = self.measures["train"]
        return train.get("r2", 1) < 0.7 if train["accuracy"] is None else train["accuracy"] < 0.85

    @property
    def cheap(self) -> bool:
        return self.thorough or (self.X.size <= CHEAP and self.X.shape[1] <= 100)

    @property
    def stepped(self) -> bool:
        """It is a perceptron: one layer of threshold units that learn from their mistakes."""
        return isinstance(self.net, SingleLayer) and self.net.supervised and self.net.activations()[-1].threshold

    def rows(self, indices: Any) -> str:
        return listed([str(self.numbers[index] + 1) for index in indices], 12)


def outcome(case: Case) -> Finding:
    result, train = case.net.result_, case.measures["train"]
    epochs = counted(result.epochs, "epoch")
    waited = case.net.settings_.get("stop") == "converged" and (case.stepped or case.wrong)
    how = {
        "converged": f"Converged after {epochs}",
        "level": f"Reached the error level in epoch {result.epochs:,}",
        "validation": f"Stopped after {epochs}, since the validation loss no longer fell, and went back to the best weights",
        "stalled": f"Stalled after {epochs}, since its mistakes no longer change the weights",
        "stored": "Learned in one pass",
        "interrupted": f"Interrupted in epoch {result.epochs:,}",
        "running": f"Still running, in epoch {result.epochs:,}",
        "max_steps": f"Stopped at the limit of {counted(case.net.settings_.get('max_steps') or 0, 'step')}",
    }.get(result.stop) or (
        "Ran the given weights"
        if not result.epochs
        else f"Did not converge in {epochs}"
        if waited
        else f"Ran its {epochs}"
    )
    if case.wrong is not None:
        how += f": {case.wrong:,} of {counted(train['rows'], 'row')} wrong" if case.wrong else ": every row is right"
    elif "r2" in train:
        how += f": the loss is {train['loss']:.4g}" + f", and R² {train['r2']:.3f}" * (train["rows"] > 1)
    return Finding("outcome", how + ".")


def conflicts(case: Case) -> Found:
    if case.wrong and case.y is not None and (case.thorough or case.X.size < 10 * CHEAP):
        first: dict[bytes, int] = {}
        for row, (x, label) in enumerate(zip(case.X + 0.0, case.y)):
            if np.any(case.y[other := first.setdefault(x.tobytes(), row)] != label):
                text = f"Rows {case.rows([other])} and {case.rows([row])} have equal inputs but different labels, so no rule can get both right."
                yield Finding("conflict", text, "equal inputs, different labels")
                return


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
    if not isinstance(net, Layered) or case.wrong is None or net.settings_["bias"] == "fixed":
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
    bias, proofs = bool(net.settings_["bias"]), []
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
        f"at most {sum(proof.bound or 0 for proof in proofs):,} updates from a zero start (Novikoff's bound)"
        if known
        else "finitely many updates"
    )
    yield Finding(
        "separable",
        f"{text}, so a perceptron needs {bound}" + ("; allow more --epochs." if unfinished else "."),
        "needs more epochs" * bool(unfinished),
    )


def cycle(case: Case) -> Found:
    """In a fixed order at a fixed rate, weights that come back once will come back for ever."""
    settings = case.net.settings_
    fixed = (
        settings.get("order") == "given" and settings.get("schedule") == "constant" and settings.get("keep") == "last"
    )
    if not (case.stepped and case.cheap and fixed and case.net.result_.stop == "epochs" and case.net.result_.epochs):
        return
    if settings["momentum"] or settings["noise"]:
        return
    twin, seen = copy.deepcopy(case.net), {}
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
        text = f"The rate {net.settings_['rate']:g} is above this data's stability limit of about {limit:.2g}; lower --rate."
        yield Finding("unstable", text, "rate above the stability limit")


def scales(case: Case) -> Found:
    spans = np.ptp(case.seen[:: max(1, len(case.seen) // SAMPLE)], axis=0)
    spans, untroubled = spans[spans > 0], case.wrong == 0 or case.measures["train"].get("r2", 0) > 0.95
    indifferent = isinstance(case.net.rule_, ClosedFormRule) or (untroubled and not isinstance(case.net, Memory))
    if 1 < len(spans) <= 200 and spans.max() > 100 * spans.min() and not indifferent:
        text = f"The inputs are on very unequal scales, one spanning {spans.max() / spans.min():,.0f} times another, which likely hurts; try --scale standard."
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
            or (not inner and net.settings_["loss"].endswith(("entropy", "kl")))
        ):
            continue
        nets = net.net_inputs(case.X[:: max(1, len(case.X) // SAMPLE)], layer)
        if function.range == (0, math.inf):
            dead = int((nets.max(axis=0) <= 0).sum()) if not function.slope(-1.0, 0.0) else 0
            if dead and (case.poor or 2 * dead >= len(w)):
                yield Finding(
                    "dead",
                    f"{dead} of the {len(w)} units of {where} are dead, giving 0 on every row; lower --rate or use leaky-relu.",
                    "dead units",
                )
        elif case.poor and math.isfinite(function.range[1]):
            slopes = np.abs(function.derivative(np.random.default_rng(0).choice(nets.ravel(), 300)))
            if (flat := np.mean(slopes < 0.02 * np.abs(function.derivative([0, 0.5])).max())) > 0.8:
                text = f"The units of {where} are saturated, with almost no slope on {flat:.0%} of their inputs; try --scale standard or a lower --rate."
                yield Finding("saturated", text, "saturated units")


def overfit(case: Case) -> Found:
    train, held = case.measures["train"], case.measures["validation"] or case.measures["test"]
    losses, score = (case.net.history_.get("validation_loss"), "accuracy" if train["accuracy"] is not None else "r2")
    cure = (
        "stop early, regularise, or use fewer units"
        if isinstance(case.net, Layered)
        else "use a simpler model, such as a larger k or fewer units"
    )
    watched = losses is not None and case.net.settings_["stop"] != "validation"
    if (
        watched
        and losses[-1] > 1.3 * losses.min() + 0.01 * losses[0]
        and case.net.history_["loss"][-1] < case.net.history_["loss"][losses.argmin()]
    ):
        text = f"It likely overfits: the validation loss was lowest in epoch {case.net.history_['epoch'][losses.argmin()]:,} and has risen since; {cure}."
        yield Finding("overfit", text, "likely overfits")
    elif (
        held
        and held.get(score) is not None
        and train[score] > 0.85
        and train[score] - held[score] > max(0.12, 2.5 / held["rows"])
    ):
        yield Finding(
            "overfit",
            f"It likely overfits, scoring {train[score]:.2f} on its training rows but {held[score]:.2f} on unseen ones; {cure}.",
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
        analyse(net.rule_).reads & {"w", "explained", "y2_mean"} or net.settings_["l2"],
        net.history_.get("length", []),
    )
    rising = len(lengths) > 1 and lengths[-1] > lengths[-2] > 0
    if not restrained and (rising or (case.y is None and len(lengths) == 1)):
        text = f"The weights grow without bound (their length is now {lengths[-1]:.3g}), since nothing in the rule holds them back; add decay, or use oja."
        yield Finding("growth", text, "weights grow without bound")
    sample = case.seen[:: max(1, len(case.seen) // SAMPLE)].astype(float)
    if (
        restrained
        and case.y is None
        and net.settings_["init"] == "unit"
        and (sample.mean(axis=0) ** 2).sum() > 0.5 * sample.var(axis=0).sum()
    ):
        yield Finding(
            "uncentred",
            "The inputs are not centred, so the first unit likely points at their mean and not along their spread; try --scale center.",
            "inputs not centred",
        )


def winners(case: Case) -> Found:
    net = case.net
    if (
        isinstance(net, Competitive) and type(net.rule_).outcome is SynapticRule.outcome
    ):  # a map's idle units fill its gaps
        count = len(net.weights_[0])
        if len(idle := np.setdiff1d(np.arange(count), net.winner(case.X))):
            text = f"{len(idle)} of the {count} units never win ({listed([str(unit + 1) for unit in idle])}); try --conscience 1, --init samples or fewer --units."
            yield Finding("dead-units", text, "dead units")
    if (
        isinstance(net, Memory | Competitive)
        and case.wrong == 0
        and (isinstance(net, Competitive) or net.settings_["k"] == 1)
    ):
        stored = len(net.weights_[0])
        points = (
            len(case.X) if isinstance(net, Memory) else len(distinct_rows(case.X, np.arange(len(case.X)), stored + 1))
        )
        if points <= stored:
            brief = f"by remembering the {'four' if points == 4 else f'{points:,}'} points"
            yield Finding("remembers", f"It gets there {brief}, which says nothing of new ones.", brief)


def last_resort(case: Case) -> Found:
    """The shape of the learning curve, where no cause was found."""
    losses = case.net.history_.get("loss", [])
    if not case.poor or not case.net.result_.epochs or len(case.X) == 1:
        return
    falling = len(losses) > 1 and losses[-1] < 0.95 * losses[len(losses) * 3 // 4 - 1]
    if falling or (0 < len(losses) < 5 and case.net.supervised):
        yield Finding("unfinished", "It is likely still learning, and needs more --epochs.", "likely needs more epochs")
        return
    if isinstance(case.net, Multilayer) and len(losses) >= 10:
        yield Finding(
            "stalled",
            "The loss has stalled, likely in a local minimum or on a plateau; try another --seed or --rate.",
            "likely stalled",
        )
    yield Finding("underfit", "It likely underfits: the model is too simple for this data.", "likely underfits")


CHECKS = (conflicts, unstable, zero_inputs, lines, cycle, units, scales, overfit, growth, winners)

ENDINGS = {
    "stored": "in a stored pattern",
    "inverse": "in the inverse of a stored pattern",
    "mixture": "in a mixture of stored patterns",
    "spurious": "in a spurious state",
    "cycle": "in a cycle",
    "unsettled": "without settling",
}


def recalls(net: Hopfield, probes: Any) -> Found:
    results = net.recall(probes)
    for ending, count in collections.Counter(result.outcome for result in results).most_common():
        which = f" (pattern {results[0].pattern})" if results[0].pattern else ""
        text = (
            f"Recall ended {ENDINGS[ending]}{which}."
            if len(results) == 1
            else f"{count} of {len(results)} probes ended {ENDINGS[ending]}."
        )
        yield Finding(ending, text, "" if ending == "stored" else ending)


def overload(net: Hopfield) -> Found:
    count, n = len(np.unique(net.patterns_, axis=0)), net.n_features_in_
    if not count:
        return
    corrects = "net" in analyse(net.rule_).reads
    capacity = (
        n - 1
        if isinstance(net.rule_, ClosedFormRule)
        else n / math.sqrt(2 * math.log(n + 1))
        if corrects
        else 0.138 * n
    )
    if count > max(capacity, 1):
        yield Finding(
            "overload",
            f"The load of {count} patterns on {n} units is above this rule's capacity of about {max(capacity, 1):.0f} random ones.",
            "load above capacity",
        )
    elif not net._recalling().temperature and (lost := round(len(net.patterns_) * (1 - net.score(net.patterns_)))):
        text = f"{lost} of the stored patterns are not stable, likely because they are too much alike or too many; try the pseudo-inverse rule."
        yield Finding("unstable-patterns", text, "patterns not stable")

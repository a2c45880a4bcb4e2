"""Sets out the steps, and the answers to probes, of each kind of network."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks import Bidirectional, Boltzmann, Competitive, Hopfield, Memory, Multilayer, RadialBasis
from learnrules.networks.core.runs import Step
from learnrules.networks.layered.layers import Layered

from . import associative, residue
from .competition import competition
from .document import Block, Figures, Table
from .layers import epoch_errors, forward, multilayer, single_layer
from .machines import phases
from .tables import MOST_LINES, first_of, matrix, numbered


def vote(net: Any, record: Step, show: Figures) -> Iterator[Block]:
    votes = dict(zip(record.neighbours.tolist(), record.votes))
    order = np.argsort(record.distances, kind="stable")[: min(max(12, len(votes) + 2), MOST_LINES)]
    distances = residue.beside(record.distances, 1.0 if net.network_settings_["metric"] == "cosine" else 0.0)
    lines = [
        [
            row + 1,
            show(net.weights_[0][row]),
            show(net.targets_[row]),
            show(distances[row]),
            show(votes[row]) if row in votes else "",
        ]
        for row in order
    ]
    yield f"Query x = {show(record.x)}, with the nearest rows first:"
    yield Table(["row", "stored x", "target", "distance", "vote"], lines)
    yield from first_of(len(order), len(distances), "rows")
    if hasattr(net, "classes_"):
        totals = [
            f"{show(record.votes[record.targets == label].sum())} for {label}" for label in np.unique(record.targets)
        ]
        yield f"The vote is {', '.join(totals)}. Answer: {record.y}"
    else:
        answer = residue.beside(record.y, np.abs(record.targets).max())
        yield f"Answer, the mean of the voters' targets weighted by their votes: {show(answer)}"


def working(
    net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
) -> Iterator[Block]:
    """The working of some steps of training."""
    if isinstance(net, RadialBasis):
        yield from _radial_basis(net, steps, names, show)
    elif not steps:
        return
    elif isinstance(net, Memory):
        for step in steps:
            yield from vote(net, step, show)
    elif isinstance(net, Boltzmann):
        for step in steps:
            yield from phases(net, step, flips, show)
    elif isinstance(net, Competitive):
        yield from competition(net, steps, show)
    elif isinstance(net, Multilayer):
        yield from multilayer(net, steps, names, show)
    elif isinstance(net, Layered):
        yield from _one_layer(net, steps, names, show, "x")
    else:
        yield from associative.storage(net, steps, show)


def _one_layer(net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures, symbol: str) -> Iterator[Block]:
    if "layers" in steps[0]:
        return single_layer(net, steps, names, show, symbol)
    return associative.solution(steps, names, show, symbol)


def _radial_basis(net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures) -> Iterator[Block]:
    centres = numbered(len(net.weights_[0]), "φ")
    yield from matrix("centre", centres, names, net.weights_[0], show)
    if steps:
        yield "The inputs of the output layer are φ, the heights of the bumps at each row:"
        yield from _one_layer(net.readout_, _readout_steps(steps), centres, show, "φ")


def _readout_steps(steps: Sequence[Step]) -> list[Step]:
    """The steps of a radial-basis network, without its centres."""
    return [Step(step | {"weights": step.weights[1:], "biases": step.biases[1:]}) for step in steps]


def totals(net: Any, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The squared error of each epoch, for a network that records it."""
    if isinstance(net, RadialBasis):
        yield from epoch_errors(net.readout_, _readout_steps(steps), show)
    elif isinstance(net, Layered):
        yield from epoch_errors(net, steps, show)


def probe(net: Any, x: np.ndarray, backward: bool = False) -> Step:
    """The record of "now classify this".

    A BAM takes x as a pattern of its output layer if `backward` is set, or if only that layer has its length.
    """
    if isinstance(net, Memory):
        return Step(net.explain(x), answer=net.predict([x])[0])
    if isinstance(net, Bidirectional):
        backward = backward or len(x) != net.n_features_in_
        answer = net.predict_backward([x]) if backward else net.predict([x])
        return Step(x=x, answer=answer[0], passes=net.passes(x, backward))
    if isinstance(net, Hopfield):
        end = net.recall([x])[0]
        steps = list(net.recall_steps(x))
        return Step(
            x=x, energy=net.energy([x])[0], steps=steps, answer=end.state, outcome=end.outcome, pattern=end.pattern
        )
    if isinstance(net, Boltzmann) and not hasattr(net, "classes_"):
        steps = list(net.recall_steps(x))
        return Step(x=x, steps=steps, answer=steps[-1].state)
    record = Step(x=x, answer=net.predict([x])[0])
    if isinstance(net, Layered):
        outputs = [net.scaled([x])[0], *(net.outputs([x], layer)[0] for layer in range(len(net.weights_)))]
        record["layers"] = [
            {"x": outputs[k], "net": net.net_inputs([x], k)[0], "y": outputs[k + 1]} for k in range(len(net.weights_))
        ]
        record |= {"net": record.layers[-1]["net"], "y": outputs[-1]}
    elif isinstance(net, Boltzmann):
        record["probabilities"] = net.predict_proba([x])[0]
    elif isinstance(net, Competitive):
        record |= {
            "net" if net.network_settings_["metric"] == "dot" else "distances": net.transform([x])[0],
            "winner": int(net.winner([x])[0]),
        }
    elif isinstance(net, RadialBasis):
        record["bumps"] = net.transform([x])[0]
    return record


def answers(net: Any, records: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The working of the probes."""
    if not records:
        return
    if isinstance(net, Memory):
        for record in records:
            yield from vote(net, record, show)
    elif "steps" in records[0] or "passes" in records[0]:
        yield from associative.recall_coding(net, show)
        recall = associative.settling if "steps" in records[0] else associative.resonance
        for record in records:
            yield from recall(net, record, show)
    elif "layers" in records[0] and len(records) <= 2:
        for record in records:
            weights, biases, cleaned = _layered_probe(net, record)
            yield f"x = {show(record.x)}:"
            yield from forward(net, weights, biases, cleaned.layers, show)
            yield f"Answer: {show(cleaned.answer)}"
    else:
        lines = [_flat(net, record) for record in records]
        yield Table(list(lines[0]), [[*map(show, line.values())] for line in lines])


def _layered_probe(net: Any, record: Step) -> tuple[list[np.ndarray], list[np.ndarray], Step]:
    """The weights, the biases and the record, without rounding residue."""
    weights = [residue.beside_largest(w) for w in net.weights_]
    biases = [residue.beside(b, np.abs(w).max()) for w, b in zip(weights, net.biases_)]
    layers = residue.forward_pass(net, weights, biases, record.layers)
    cleaned = Step(record | {"layers": layers, "net": layers[-1]["net"], "y": layers[-1]["y"]})
    if not hasattr(net, "classes_"):
        cleaned["answer"] = residue.beside(np.ravel(record.answer), layers[-1]["y_size"])
    return weights, biases, cleaned


def _flat(net: Any, record: Step) -> dict[str, Any]:
    """A probe as one line of a table."""
    labelled = hasattr(net, "classes_")
    line = {"x": record.x}
    if "layers" in record:
        layers = _layered_probe(net, record)[2].layers
        for index, layer in enumerate(layers[:-1]):
            line |= {f"net {index + 1}": layer["net"], f"hidden {index + 1}": layer["y"]}
        line |= {"net": layers[-1]["net"], "y": layers[-1]["y"]}
        return line | {"answer": record.answer} if labelled or net.target_scaling_ else line
    if isinstance(net, Competitive):
        measure = "net" if "net" in record else "distances"
        line |= {measure: residue.beside_largest(record[measure]), "winner": record.winner + 1}
        return line | {"answer": record.answer} if labelled else line
    if isinstance(net, RadialBasis):
        size = np.abs(net.weights_[1]) @ record.bumps + np.abs(net.biases_[1])
        answer = record.answer if labelled else residue.beside(np.ravel(record.answer), size)
        return line | {"φ": record.bumps, "answer": answer}
    return line | {name: value for name, value in record.items() if name != "answer"} | {"answer": record.answer}

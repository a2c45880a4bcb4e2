"""Sets out the steps, and the answers to probes, of each kind of network."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from learnrules.networks import Boltzmann, Competitive, Hopfield, Memory, Multilayer, RadialBasis
from learnrules.networks.layered import Layered
from learnrules.networks.runs import Step
from learnrules.rules.formula import in_numbers, in_symbols

from .document import Block, Figures, Heading, Table
from .layers import forward, matrix, multilayer, shortened, single_layer, without_blanks


def numbered(count: int) -> list[str]:
    return [str(unit + 1) for unit in range(count)]


def square(title: str, values: np.ndarray, show: Figures) -> Table:
    return matrix(title, numbered(len(values)), numbered(values.shape[1]), values, show)


def competition(net: Any, steps: Sequence[Step], show: Figures) -> Iterator[Block]:
    lines, squares = [], net.settings_["metric"] == "euclidean"
    for step in steps:
        measured = step["distances" if "distances" in step else "net"]
        start = [
            step.step,
            step.epoch,
            show(step.rate) * (net.settings_["schedule"] != "constant"),
            show(step.x),
            str(step.get("label", "")),
        ]
        start += [show(measured**2 if squares else measured), step.winner + 1]
        for place, k in enumerate(
            sorted({step.winner, *np.flatnonzero(step.change[0].any(axis=1))}, key=lambda k: (-step.y[k], k))[:9]
        ):
            seen = {
                "rate": step.rate,
                "x": step.x,
                "w": step.old_weights[0][k],
                "y": step.y[k],
                "d": step.d[k] if "d" in step else 0,
                "net": measured[k] * (1 if "net" in step else -1),
            }
            moved = [k + 1, in_numbers(net.rule_, seen, show) or "", show(step.change[0][k]), show(step.weights[0][k])]
            lines.append([*(start if not place else [""] * len(start)), *moved])
    measure = "squared distances" if squares else "dot products" if net.settings_["metric"] == "dot" else "distances"
    if lines:
        yield without_blanks(
            ["step", "epoch", "η", "x", "label", measure, "winner", "unit", in_symbols(net.rule_) or "", "Δw", "w"],
            lines,
        )


def vote(net: Any, record: Step, show: Figures) -> Iterator[Block]:
    votes = dict(zip(record.neighbours.tolist(), record.votes))
    order = np.argsort(record.distances, kind="stable")[: max(12, len(votes) + 2)]
    lines = [
        [
            row + 1,
            show(net.weights_[0][row]),
            show(net.targets_[row]),
            show(record.distances[row]),
            show(votes[row]) if row in votes else "",
        ]
        for row in order
    ]
    yield f"Query x = {show(record.x)}, with the nearest rows first:"
    yield shortened(Table(["row", "stored x", "target", "distance", "vote"], lines))
    if hasattr(net, "classes_"):
        totals = [
            f"{show(record.votes[record.targets == label].sum())} for {label}" for label in np.unique(record.targets)
        ]
        yield f"The vote is {', '.join(totals)}. Answer: {record.y}"
    else:
        yield f"Answer, the mean of the voters' targets weighted by their votes: {show(record.y)}"


def phases(net: Any, step: Step, flips: bool, show: Figures) -> Iterator[Block]:
    yield Heading(f"Step {step.step}, epoch {step.epoch}")
    yield f"Temperatures: {', '.join(map(show, step.temperatures[:40]))}" + ", …" * (len(step.temperatures) > 40)
    for name, log in zip(("clamped", "free"), step.get("flips", ()) if flips else ()):
        yield f"The first chain of the {name} phase:"
        yield Table(
            ["unit", "T", "ΔE", "P(flip)", "new state"], [[int(unit) + 1, *map(show, rest)] for unit, *rest in log]
        )
    layered, lines = "dreams" in step, []
    for i, j in np.argwhere(
        np.ones_like(step.clamped)
        if layered
        else np.tril((step.clamped != 0) | (step.free != 0) | (step.change[0] != 0))
    )[:50]:
        seen = {
            "rate": step.rate,
            "clamped": step.clamped[i, j],
            "free": step.free[i, j],
            "w": step.old_weights[0][i, j],
        }
        name = f"v{j + 1}–h{i + 1}" if layered else f"{j + 1}–{i + 1}"
        lines.append(
            [
                name,
                show(seen["clamped"]),
                show(seen["free"]),
                in_numbers(net.rule_, seen, show) or "",
                show(step.change[0][i, j]),
                show(step.weights[0][i, j]),
            ]
        )
    if lines:
        yield shortened(without_blanks(["link", "ρ⁺", "ρ⁻", in_symbols(net.rule_) or "", "Δw", "w"], lines))
    yield f"Biases: {'; '.join(map(show, step.biases))}"


def working(
    net: Any, steps: Sequence[Step], names: Sequence[str], show: Figures, flips: bool = False
) -> Iterator[Block]:
    """The working of some steps of training."""
    if isinstance(net, RadialBasis):
        centres = [f"φ{k}" for k in numbered(len(net.weights_[0]))]
        yield matrix("centre", centres, names, net.weights_[0], show)
        yield from working(
            net.readout_,
            [Step(step | {"weights": step.weights[1:], "biases": step.biases[1:]}) for step in steps],
            centres,
            show,
        )
    elif isinstance(net, Memory):
        for step in steps:
            yield from vote(net, step, show)
    elif isinstance(net, Boltzmann):
        for step in steps:
            yield from phases(net, step, flips, show)
    elif isinstance(net, Competitive):
        yield from competition(net, steps, show)
    elif isinstance(net, Layered) and all("layers" in step for step in steps):
        yield from (multilayer if isinstance(net, Multilayer) else single_layer)(net, steps, names, show)
    elif steps:  # it stores its patterns in one pass
        pairs = [(x, d) for step in steps for x, d in zip(np.atleast_2d(step.x), np.atleast_2d(step.get("d", [None])))]
        yield shortened(
            without_blanks(
                ["pattern", "x", "d"],
                [[k + 1, show(x), "" if d[0] is None else show(d)] for k, (x, d) in enumerate(pairs)],
            )
        )
        yield square("weights", steps[-1].weights[0], show)
        if steps[-1].biases[0].any():
            yield f"Biases: {show(steps[-1].biases[0])}"


def probe(net: Any, x: np.ndarray) -> Step:
    """The record of "now classify this"."""
    if isinstance(net, Memory):
        return Step(net.explain(x), answer=net.predict([x])[0])
    if isinstance(net, Hopfield):
        return Step(
            x=x,
            energy=net.energy([x])[0],
            steps=list(net.recall_steps(x)),
            **{"answer": (end := net.recall([x])[0]).state},
            outcome=end.outcome,
            pattern=end.pattern,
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
            "net" if net.settings_["metric"] == "dot" else "distances": net.transform([x])[0],
            "winner": int(net.winner([x])[0]),
        }
    elif isinstance(net, RadialBasis):
        record["bumps"] = net.transform([x])[0]
    return record


def answers(net: Any, records: Sequence[Step], show: Figures) -> Iterator[Block]:
    """The working of the probes."""
    for record in records:
        if isinstance(net, Memory):
            yield from vote(net, record, show)
        elif "steps" in record:
            yield from _settling(record, show)
        elif "layers" in record and len(records) <= 2:
            yield f"x = {show(record.x)}:"
            yield forward(net, net.weights_, net.biases_, record.layers, show)
            yield f"Answer: {show(record.answer)}"
    if (
        records
        and not isinstance(net, Memory)
        and "steps" not in records[0]
        and ("layers" not in records[0] or len(records) > 2)
    ):
        lines = [_flat(record, hasattr(net, "classes_"), isinstance(net, Competitive)) for record in records]
        yield Table(list(lines[0]), [[*map(show, line.values())] for line in lines])


def _flat(record: Step, labelled: bool, competes: bool) -> dict[str, Any]:
    line = {"x": record.x}
    for index, layer in enumerate(record.get("layers", ())[:-1]):
        line |= {f"net {index + 1}": layer["net"], f"hidden {index + 1}": layer["y"]}
    line |= {name: value for name, value in record.items() if name not in ("layers", "answer")}
    line |= {"winner": record.winner + 1} if competes else {}
    return line | ({"answer": record.answer} if labelled or not (competes or "y" in record) else {})


def _settling(record: Step, show: Figures) -> Iterator[Block]:
    yield f"From {show(record.x)}" + (f", with energy {show(record.energy)}:" if "energy" in record else ":")
    lines = []
    for step in record.steps:
        if step.flipped is not False and np.any(step.flipped) or len(record.steps) <= 200:  # noqa: RUF021
            flipped = (
                ", ".join(map(str, step.unit[step.flipped] + 1)) or "no"
                if np.ndim(step.unit)
                else "yes"
                if step.flipped
                else "no"
            )
            chance = [show(step[name]) if name in step else "" for name in ("field", "rise", "probability")]
            lines.append(
                [
                    step.sweep,
                    "" if np.ndim(step.unit) else step.unit + 1,
                    *chance,
                    flipped,
                    show(step.state),
                    show(step.energy),
                ]
            )
    if lines:
        yield without_blanks(["sweep", "unit", "field", "ΔE", "P(flip)", "flip", "state", "energy"], lines)


def states(net: Any, show: Figures) -> Iterator[Block]:
    table = net.state_table()
    yield Heading(f"Every state, at T = {show(net.settings_['temperature'] or 1)}")
    yield Table(["state", "energy", "probability"], [[*map(show, line)] for line in zip(*table)])

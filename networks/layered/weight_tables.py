"""Sets out the update of a layered network weight by weight, from the rule's formula to the new weight."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from learnrules.networks.core.blocks import Block, Figures
from learnrules.networks.core.formulas import filled, written
from learnrules.networks.core.runs import Step
from learnrules.networks.core.tables import MOST_LINES, MOST_TERMS, Line, added, factor, first_of, tabulate
from learnrules.rules import CreditRule, Synapse
from learnrules.rules.optimizers import ADAM_EPSILON, ADAM_SHARE

from .layers import Layered

FEW_LINES = 12  # under Adam, for a batch that is too large to set out in full
BIAS = -1  # the place of the bias among a unit's parameters


class Connection(NamedTuple):
    name: str
    layer: int
    unit: int
    sender: int  # the place of its input, or BIAS


def seen_by(net: Layered, step: Step, index: int, row: int, unit: int, sender: int | None, show: Figures) -> Line:
    """What one connection saw of one row or, without a `sender`, what all the weights of a unit saw."""
    layer = step.layers[index]
    old = step.parameters[index]["old"][unit]
    inputs = slice(None) if sender is None else sender
    seen = {"w": old[:BIAS] if sender is None else old[sender]}
    for name in layer.keys() & set(Synapse._fields):
        values = layer[name][row]
        if name in ("x", "x_mean"):
            seen[name] = 1.0 if sender == BIAS else values[inputs]
        elif name == "carried" and sender == BIAS:
            seen[name] = layer["bias_carried"][row][unit]
        elif name in ("explained", "carried"):
            seen[name] = values[unit][inputs]
        else:
            seen[name] = values if name in ("power", "reward", "x_average") else values[unit]
    if net.clamps_outputs():
        seen["y"] = seen["d"]
    if sender == BIAS:  # no other unit shares a bias, so it explains only itself
        seen["explained"] = f"{factor(show(seen['y']))}·{factor(show(seen['w']))}"
    return seen


def reduction(net: Layered) -> str:
    """How the rows of a batch are combined: by their mean or their sum."""
    return "sum" if net.network_settings_.get("reduce") == "sum" else "mean"


def update_tables(
    net: Layered, steps: Sequence[Step], units: Sequence[Sequence[str]], show: Figures
) -> Iterator[Block]:
    """`units` names the inputs and then the units of each layer. The steps come from `residue.layered_steps`."""
    first = steps[0]
    adam = "m" in first
    connections = list(_connections(net, units))
    in_full = len(first.rows) <= min(len(first.layers[0]["x"]), MOST_TERMS)
    shown = connections[: FEW_LINES if adam and not in_full else MOST_LINES]
    lines = []
    for step in steps:
        for place, connection in enumerate(shown):
            line = _line(net, step, connection, show)
            line["step"] = step.step if len(steps) > 1 and place == 0 else ""
            lines.append(line)
    headers = _headers(net, first)
    if adam:
        yield (
            "Adam takes the formula at η = 1 as minus the gradient g. It keeps running means m and v of g and g², "
            "and corrects them for starting at 0. t counts the steps."
        )
        parts = [["old", "formula", "g"], ["m", "v"], ["m_hat", "v_hat", "update", "change", "new", "pocket"]]
    else:
        parts = [["old", "gradient", "formula", "update", "change", "new", "pocket"]]
    for part in parts:
        chosen = {name: headers[name] for name in ["step", "weight", *part]}
        yield tabulate(chosen, lines, keys=["step", "weight"], folds=["update"])
    yield from first_of(len(shown), len(connections), "weights")


def _connections(net: Layered, units: Sequence[Sequence[str]]) -> Iterator[Connection]:
    """Those that learn, from the output layer down."""
    layers = len(units) - 2 if isinstance(net.rule_, CreditRule) else len(units) - 1
    for layer in reversed(range(layers)):
        for unit, receiver in enumerate(units[layer + 1]):
            for sender, name in enumerate(units[layer]):
                yield Connection(f"{name} → {receiver}", layer, unit, sender)
            if net.network_settings_["bias"] is True:
                yield Connection(f"bias → {receiver}", layer, unit, BIAS)


def _penalty(net: Layered, l1: str, l2: str, w: str) -> list[str]:
    """The terms that the penalties add to the gradient."""
    terms = []
    if net.network_settings_.get("l2"):
        terms.append(f"{l2}·{factor(w)}")
    if net.network_settings_.get("l1"):
        terms.append(f"{l1}·sign({w})")
    return terms


def _descent(value: str, rate: str, penalty: list[str], momentum: str) -> str:
    """Δw under momentum and penalties, in symbols or in numbers."""
    text = value
    if penalty:
        text += f" − {rate}·{penalty[0]}" if len(penalty) == 1 else f" − {rate}·({' + '.join(penalty)})"
    return f"{text} + {momentum}" if momentum else text


def _headers(net: Layered, step: Step) -> dict[str, str]:
    batched = len(step.rows) > 1
    penalty = _penalty(net, "l1", "l2", "w")
    formula = written(net)
    if formula and batched:
        formula = f"{reduction(net)} of {formula}"
    if "formula_value" in step:
        formula = f"u = {formula}" if formula else "u, the formula's value"
    momentum = "α·previous Δw" if "previous_change" in step else ""
    return {
        "step": "step",
        "weight": "weight",
        "old": "old",
        "gradient": "∂E/∂w" if batched else "∂E/∂w = −δ·x",
        "formula": formula,
        "g": " + ".join(["g = −u", *penalty]),
        "m": "m = β₁·m + (1 − β₁)·g",
        "v": "v = β₂·v + (1 − β₂)·g²",
        "m_hat": "m̂ = m/(1 − β₁ᵗ)",
        "v_hat": "v̂ = v/(1 − β₂ᵗ)",
        "update": "−η·m̂/(√v̂ + ε)" if "m" in step else _descent("u", "η", penalty, momentum),
        "change": "Δw",
        "new": "new",
        "pocket": "pocket",
    }


def _formula(net: Layered, step: Step, connection: Connection, show: Figures) -> str:
    """The rule's formula for each row, and their sum or mean."""
    _, layer, unit, sender = connection
    rate = 1.0 if "m" in step else step.rate
    rows = range(min(len(step.layers[0]["x"]), MOST_TERMS))
    terms = [filled(net.rule_, rate, seen_by(net, step, layer, row, unit, sender, show), show) for row in rows]
    if len(step.rows) == 1 or not terms[0]:
        return terms[0]
    total = added(terms, len(step.rows))
    return total if reduction(net) == "sum" else f"({total})/{len(step.rows)}"


def _line(net: Layered, step: Step, connection: Connection, show: Figures) -> Line:
    name, layer, unit, sender = connection
    values = {key: table[unit, sender] for key, table in step.parameters[layer].items()}
    line = {key: show(values[key]) for key in ("old", "change", "new")}
    line["weight"] = name
    line["formula"] = _formula(net, step, connection, show)
    if "gradients" in values and len(step.layers) > 1:
        line["gradient"] = show(values["gradients"])
    if net.network_settings_.get("keep") == "best":
        line["pocket"] = show(step.biases[layer][unit] if sender == BIAS else step.weights[layer][unit, sender])
    if "formula_value" not in values:
        return line

    number = show.significant if "m" in values else show
    value = number(values["formula_value"])
    line["formula"] = f"{line['formula']} = {value}" if line["formula"] else value
    l1, l2, momentum = (show.significant(net.network_settings_.get(key) or 0) for key in ("l1", "l2", "momentum"))
    penalty = [] if sender == BIAS else _penalty(net, l1, l2, line["old"])
    if "m" in values:
        gradient = number(values["g"])
        line["g"] = f"{' + '.join([f'−{factor(value)}', *penalty])} = {gradient}" if penalty else gradient
        return line | _adam(values, net.network_settings_.get("momentum") or 0.0, step, show)
    carried = f"{momentum}·{factor(show(values['previous_change']))}" if "previous_change" in values else ""
    line["update"] = _descent(value, show.significant(step.rate), penalty, carried)
    return line


def _adam(values: dict[str, float], beta: float, step: Step, show: Figures) -> Line:
    number = show.significant
    g, old_m, m, old_v, v, m_hat, v_hat = (
        number(values[name]) for name in ("g", "old_m", "m", "old_v", "v", "m_hat", "v_hat")
    )
    beta1 = f"{beta:.12g}"  # never rounded, since 1 − β would be lost
    beta2 = f"{1 - ADAM_SHARE:.12g}"
    power = str(step.t).translate(str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹"))
    return {
        "m": f"{beta1}·{factor(old_m)} + {1 - beta:.12g}·{factor(g)} = {m}",
        "v": f"{beta2}·{old_v} + {ADAM_SHARE:g}·{factor(g)}² = {v}",
        "m_hat": f"{m}/(1 − {beta1}{power}) = {m_hat}",
        "v_hat": f"{v}/(1 − {beta2}{power}) = {v_hat}",
        "update": f"−{number(step.rate)}·{factor(m_hat)}/(√{v_hat} + {number(ADAM_EPSILON)})",
    }

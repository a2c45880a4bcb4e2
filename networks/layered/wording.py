"""The functions of a layered network's units, as a question states them."""

from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.networks.core.blocks import Block
from learnrules.networks.core.tables import numbered
from learnrules.networks.core.wording import code, exactly, joined, table

from . import activations as known
from .activations import Activation


def _threshold(function: known.Step) -> str:
    low = exactly(function.low)
    if function.dead_zone:
        edge = exactly(function.dead_zone)
        return f"1 if net > {edge}, {low} if net < −{edge}, and 0 otherwise"
    return f"1 if net > 0, {low} if net < 0, and {exactly(function(0.0).item())} if net = 0"


def _value_and_slope(function: Activation) -> tuple[str, str] | None:
    """The formulas of a built-in function. Those of a plug-in are not known."""
    own = {name: exactly(getattr(function, name)) for name in function.settings()}
    times = "" if own.get("steepness", "1") == "1" else f"{own['steepness']}·"
    match type(function):
        case known.Step | known.Sign if isinstance(function, known.Step):
            return _threshold(function), "0"
        case known.Linear:
            return "net", "1"
        case known.Sigmoid:
            return f"1/(1 + exp(−{times}net))", f"{times}y·(1 − y)"
        case known.BipolarSigmoid:
            return f"2/(1 + exp(−{times}net)) − 1", f"{times}(1 − y²)/2"
        case known.Tanh:
            return "tanh(net)", "1 − y²"
        case known.Gaussian:
            return "exp(−net²)", "−2·y·net"
        case known.ReLU:
            return "max(0, net)", "1 if net > 0, and 0 otherwise"
        case known.LeakyReLU:
            return f"max(net, {own['leak']}·net)", f"1 if net > 0, and {own['leak']} otherwise"
        case known.Softplus:
            return "ln(1 + exp(net))", "1/(1 + exp(−net))"
        case known.Ramp:
            rise = "1/(high − low) if net is from low to high, and 0 otherwise"
            cut_offs = f"low = {own['low']} and high = {own['high']}"
            return f"(net − low)/(high − low), kept between 0 and 1, where {cut_offs}", rise
    return None


def activation(function: Activation, whose: str, sloped: bool) -> Iterator[Block]:
    """The output of a unit and, if the rule uses it, its slope."""
    if formulas := _value_and_slope(function):
        slope = f" Its slope is f′ = {formulas[1]}." if sloped else ""
        yield f"The output of {whose} is y = {formulas[0]}.{slope}"
        return
    values = [f"self.{name} = {getattr(function, name)!r}" for name in function.settings()]
    settings = f", with {joined(values)}" if values else ""
    yield f"The output y of {whose}{', and its slope f′,' if sloped else ''} is given by this code{settings}:"
    yield code(function, "value")
    if sloped:
        yield code(function, "slope")


def outputs(count: int) -> list[str]:
    return ["y"] if count == 1 else numbered(count, "y")


def starting(
    names: Sequence[Sequence[str]], weights: Sequence[np.ndarray], biases: Sequence[np.ndarray] | None
) -> Iterator[Block]:
    """A table for each layer. `names` are those of the inputs, and then of each layer's units."""
    yield "The starting weights, with a row for each unit:"
    for layer, w in enumerate(weights):
        columns = [f"from {name}" for name in names[layer]] + ([] if biases is None else ["bias"])
        yield table("unit", names[layer + 1], columns, w if biases is None else np.column_stack([w, biases[layer]]))

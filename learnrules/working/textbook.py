"""What a textbook would assume where an exercise is silent."""

import math
from typing import Any

import numpy as np

from learnrules.experiments.setup import Setup, literal
from learnrules.networks import Multilayer, SingleLayer
from learnrules.networks.stepwise import Stepwise

MOST_STEPS = 100
PLAIN = {"batch": 1, "optimizer": "sgd"}
OVERRULED = {
    "hidden": {"weights", "links"},
    "units": {"weights", "labels"},
    "init": {"weights"},
    "epochs": {"max_steps"},
}


def by_the_book(setup: Setup) -> Setup:
    """The same run with explicit settings for a hand calculation: plain, online, in order, and short."""
    net, y = setup.net, setup.y
    rule, given = net.resolved()
    assumed: dict[str, Any] = {name: value for name, value in PLAIN.items() if name in rule.defaults}
    assumed |= {"order": "given"} | net.textbook | rule.textbook
    if (
        y is not None
        and set(np.unique(y[:1000]).tolist()) <= {-1, 0, 1}
        and len(np.unique(y)) == 2
        and rule.family == "error-correction"
    ):
        assumed |= (
            {"coding": literal(net, y).get("coding")} if not given.keys() & {"activation", "output", "form"} else {}
        )
    if isinstance(net, Multilayer):
        assumed |= _one_activation(setup, assumed | given)
    known = net.get_params() if hasattr(rule, "rate") else net.settings | rule.settings()
    taken = {*given, *rule.changed(), *(name for name, others in OVERRULED.items() if others & given.keys())}
    taken |= {"rate"} if getattr(rule, "rate", None) is not None else set()
    assumed = {name: value for name, value in assumed.items() if name in known and name not in taken}
    if not isinstance(net, Stepwise):
        return setup.with_settings(**assumed)
    trial = setup.with_settings(**assumed | {"rate": None} if "rate" in assumed else assumed)
    trial.start()
    if "rate" in assumed and isinstance(net, SingleLayer) and "rate" not in rule.textbook:
        assumed["rate"] = min(assumed["rate"], 10.0 ** math.floor(math.log10(3 * trial.net.settings_["rate"])))
    drawn = "weights" not in given and trial.net.settings_["init"] not in ("zeros", "samples")
    if drawn and "init" not in given and trial.net.n_parameters_ <= 100:  # random numbers that one can copy down
        assumed.pop("init", None)
        assumed["weights"] = [layer.round(2) + 0.0 for layer in trial.net.weights_]
    if (
        not given.keys() & {"epochs", "max_steps", "stop"}
        and trial.net.settings_["epochs"] * trial.start().steps_per_epoch > MOST_STEPS
    ):
        assumed["max_steps"] = 8 if isinstance(net, Multilayer) else MOST_STEPS
    if "stop" in given and "epochs" not in given:
        assumed["epochs"] = 1000
    return setup.with_settings(**assumed)


def _one_activation(setup: Setup, settings: dict[str, Any]) -> dict[str, Any]:
    """The hidden layers' function serves the output too, unless it is only assumed and cannot reach the targets."""
    given, y = setup.net.resolved()[1], setup.y
    if "activation" not in settings:
        return {}
    function = (
        given["activation"][-1]
        if "activation" in given
        else "bipolar-sigmoid"
        if settings.get("coding") == "bipolar"
        else settings["activation"]
    )
    beyond = y is not None and settings.get("task") == "regress" and (y.max() > 1 or y.min() < -(function != "sigmoid"))
    if "loss" in given and given["loss"].outputs:
        return {"activation": function}
    output = given.get("output") or ("linear" if beyond and "activation" not in given else function)
    return {
        "activation": function,
        "output": output,
        "loss": "cross-entropy" if getattr(output, "name", "") == "softmax" else "squared",
    }

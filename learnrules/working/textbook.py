"""What a textbook would assume where an exercise gives no value."""

import math
from typing import Any

import numpy as np

from learnrules.data import Dataset, typed
from learnrules.experiments.setup import Setup, choose_network, literal
from learnrules.export import typed_value
from learnrules.networks import Multilayer, Network, SingleLayer
from learnrules.networks.core.levels import find_levels
from learnrules.networks.core.settings import SETTINGS
from learnrules.networks.core.stepwise import Stepwise
from learnrules.rules import ClosedFormRule, SettingError

MOST_STEPS = 100
PLAIN = {"batch": 1, "optimizer": "sgd"}
RECALL = {"update", "sequence", "diagonal"}  # settings that only a Hopfield net has
OVERRULED = {
    "hidden": {"weights", "links"},
    "units": {"weights", "labels"},
    "init": {"weights"},
    "epochs": {"max_steps"},
    "radius": {"neighbourhood", "final_radius"},
}


def complete(rule: Any, source: Any, settings: dict, probe: Any, states: bool) -> tuple[Any, dict[str, Any]]:
    """The data and the settings of an exercise that names no network, or that gives only weights to run."""
    chosen, spec = Network.parse(rule)
    named = {name for name, value in (spec | settings).items() if value is not None}
    unlabelled = source is None or (isinstance(source, Dataset) and source.name == "typed" and source.y is None)
    recalls = unlabelled and (source is None or (probe is not None and "weights" not in named))
    if "network" not in named and "hopfield" in chosen.networks and (recalls or states or named & RECALL):
        settings = settings | {"network": "hopfield"}
    if unlabelled and "weights" in named:
        net = choose_network(rule, None, settings)
        if "epochs" not in named and (source is None or net.supervised):
            settings = settings | {"epochs": 0}  # there is nothing to learn from
        if source is None:
            ones = [[1] * SETTINGS["weights"].read("weights", net.given()["weights"])[0].shape[1]]
            source = typed(typed_value(ones if probe is None else probe))
    if source is None:
        raise SettingError(
            'Give DATA, such as xor or a file, or else type an exercise: --inputs "1 1; 1 0" --desired "1 -1".'
        )
    return source, settings


def as_it_is_set(run: Setup) -> Setup:
    """A network that the user has set up. Only what a hand calculation could not follow is switched off."""
    job, derived = run.job, {"scale": "none", "l2": 0.0}
    return run.assuming(**{name: off for name, off in derived.items() if getattr(job, name, off) != off})


def by_the_book(run: Setup) -> Setup:
    """The same run with explicit settings for a hand calculation: plain, online, in order, and short."""
    net, rule, given = run.net, run.net.resolved()[0], run.net.given()
    assumed: dict[str, Any] = {name: value for name, value in PLAIN.items() if name in rule.defaults}
    assumed |= {"order": "given", "coding": _coding(run)} | net.textbook | rule.textbook
    if "units" in assumed and net.supervised:
        assumed["units"] = max(assumed["units"], run.job.classes)
    if isinstance(net, Multilayer):
        assumed |= _one_activation(run, assumed | given)
    if getattr(rule, "rate", None) is not None or not isinstance(given.get("schedule", ""), str):
        assumed.pop("rate", None)
    assumed = {name: value for name, value in assumed.items() if not OVERRULED.get(name, set()) & given.keys()}
    if "stop" in given and "max_steps" not in given:
        assumed["epochs"] = 1000
    if isinstance(net, Stepwise) and not isinstance(rule, ClosedFormRule):
        assumed = _for_the_data(run, assumed)
    elif isinstance(rule, ClosedFormRule):
        assumed.pop("epochs", None)
    return as_it_is_set(run.assuming(**assumed))


def _coding(run: Setup) -> str | None:
    """The coding in which the exercise writes its targets or its patterns."""
    net, y, given = run.net, run.y, run.net.given()
    if net.recurrent:
        levels = [find_levels(np.atleast_2d(side)) for side in (run.data.X, y) if side is not None]
        return "binary" if all(found is not None and found.tolist() == [0, 1] for found in levels) else None
    if y is None or net.resolved()[0].family != "error-correction" or given.keys() & {"activation", "output", "form"}:
        return None
    return literal(net, y).get("coding") if len(np.unique(y)) == 2 else None


def _for_the_data(run: Setup, assumed: dict[str, Any]) -> dict[str, Any]:
    """With a round rate that is stable, starting weights that one can copy down, and a limit on the steps."""
    rule, given, assumed = run.net.resolved()[0], run.net.given(), dict(assumed)
    if "rate" in assumed.keys() - given.keys() - rule.textbook.keys() and isinstance(run.net, SingleLayer):
        derived = run.assuming(**assumed | {"rate": None, "scale": "none"}).job
        if rate := getattr(derived, "rate", None):
            assumed["rate"] = min(assumed["rate"], 10.0 ** math.floor(math.log10(3 * rate)))
    trial = run.with_settings().assuming(**assumed)
    steps = trial.start().steps_per_epoch * trial.job.epochs
    drawn = not given.keys() & {"weights", "init"} and trial.job.init not in ("zeros", "samples")
    if drawn and trial.net.n_parameters_ <= 100:
        assumed |= {"init": None, "weights": [layer.round(2) + 0.0 for layer in trial.net.weights_]}
    if steps > MOST_STEPS and not given.keys() & {"epochs", "max_steps", "stop"}:
        assumed["max_steps"] = 8 if isinstance(run.net, Multilayer) else MOST_STEPS
    return assumed


def _one_activation(run: Setup, settings: dict[str, Any]) -> dict[str, Any]:
    """The hidden layers' function serves the output too, unless it is only assumed and cannot reach the targets."""
    given, y = run.net.resolved()[1], run.y
    if "activation" not in settings:
        return {}
    if "activation" in given:
        function = given["activation"][-1]
    else:
        function = "bipolar-sigmoid" if settings.get("coding") == "bipolar" else settings["activation"]
    if "loss" in given and given["loss"].outputs:
        return {"activation": function}
    y = run.data.X if given.get("task") == "autoencode" else y
    lowest = 0 if function == "sigmoid" else -1
    beyond = y is not None and run.job.task != "classify" and (y.max() > 1 or y.min() < lowest)
    output = given.get("output") or ("linear" if beyond and "activation" not in given else function)
    loss = "cross-entropy" if getattr(output, "name", "") == "softmax" else "squared"
    return {"activation": function, "output": output, "loss": loss}

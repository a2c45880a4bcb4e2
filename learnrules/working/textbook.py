"""What a textbook would assume where an exercise gives no value."""

from typing import Any

import numpy as np

from learnrules.data import Dataset, typed
from learnrules.experiments.setup import Setup, choose_network, pattern_store
from learnrules.export import typed_value
from learnrules.networks import Network
from learnrules.networks.core.settings import SETTINGS
from learnrules.rules import ClosedFormRule, SettingError

MOST_STEPS = 100
PLAIN = {"batch": 1, "optimizer": "sgd"}
RECALL = {"update", "sequence", "diagonal"}  # settings that show an exercise to be about recall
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
    if "network" not in named and (recalls or states or named & RECALL):
        settings = settings | {"network": pattern_store(chosen)}
    if unlabelled and "weights" in named:
        net = choose_network(rule, None, settings)
        if "epochs" not in named and "epochs" in net.settings and (source is None or net.supervised):
            settings = settings | {"epochs": 0}  # there is nothing to learn from
        if source is None:
            ones = [[1] * SETTINGS["weights"].read("weights", net.given()["weights"])[0].shape[1]]
            source = typed(typed_value(ones if probe is None else probe))
    if source is None and not choose_network(rule, None, settings).report().needs_data():
        if probe is None:
            raise SettingError('Give the values that the units start from, such as --probe "0.2 0.4 0.6".')
        source = typed(typed_value(probe))
    if source is None:
        raise SettingError(
            'Give DATA, such as xor or a file, or else type an exercise: --inputs "1 1; 1 0" --desired "1 -1".'
        )
    return source, settings


def as_it_is_set(run: Setup) -> Setup:
    """A network that the user has set up. Only what a hand calculation could not follow is switched off."""
    job, derived = run.job, {"scale": "none", "l2": 0.0}
    if job.rule.takes != "numbers":  # it cannot run without its scaling
        del derived["scale"]
    return run.assuming(**{name: off for name, off in derived.items() if getattr(job, name, off) != off})


def by_the_book(run: Setup) -> Setup:
    """The same run with explicit settings for a hand calculation: plain, online, in order, and short."""
    net, rule, given = run.net, run.net.resolved()[0], run.net.given()
    assumed: dict[str, Any] = {name: value for name, value in PLAIN.items() if name in rule.defaults}
    assumed |= {"order": "given", "coding": _coding(run)} | net.textbook | rule.textbook
    if getattr(rule, "rate", None) is not None or not isinstance(given.get("schedule", ""), str):
        assumed.pop("rate", None)
    assumed = {name: value for name, value in assumed.items() if not OVERRULED.get(name, set()) & given.keys()}
    if "stop" in given and "max_steps" not in given:
        assumed["epochs"] = 1000
    assumed = net.report().textbook(run.job, assumed)
    if isinstance(rule, ClosedFormRule):
        assumed.pop("epochs", None)
    elif "max_steps" in net.settings and not net.recurrent:
        assumed |= _by_hand(run, assumed)
    return as_it_is_set(run.assuming(**assumed))


def _coding(run: Setup) -> str | None:
    """The coding in which an exercise on error correction writes its two targets."""
    net, y = run.net, run.y
    if y is None or net.resolved()[0].family != "error-correction":
        return None
    if net.given().keys() & {"activation", "output", "form"} or len(np.unique(y)) != 2:
        return None
    return net.report().literal(y).get("coding")


def _by_hand(run: Setup, assumed: dict[str, Any]) -> dict[str, Any]:
    """Starting weights that one can copy down, and a limit on the steps."""
    given = run.net.given()
    trial = run.with_settings().assuming(**assumed)
    steps = trial.start().steps_per_epoch * trial.job.epochs
    further: dict[str, Any] = {}
    drawn = not given.keys() & {"weights", "init"} and getattr(trial.job, "init", "zeros") not in ("zeros", "samples")
    if drawn and trial.net.n_parameters_ <= 100:
        further = {"init": None, "weights": [layer.round(2) + 0.0 for layer in trial.net.weights_]}
    if steps > MOST_STEPS and not given.keys() & {"epochs", "max_steps", "stop"}:
        further["max_steps"] = run.net.report().exercise_steps
    return further

"""The changes that a diagnosis tries on a poor run. They follow from the declared settings of any network and rule."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from learnrules.rules.settings import Setting, plain

from . import scaling
from .job import Job
from .settings import SETTINGS


class Change(NamedTuple):
    """Some settings to try. None puts a setting back to its default."""

    settings: dict[str, Any]
    cause: str  # completes "It failed because of ...", if the change cures the run
    suspicion: float = 0.5  # the higher, the sooner it is tried; 1 is for a setting that is ten times its default


# These say what the job is.
KEPT = {"task", "validation", "split", "measures", "class_weight", "random_state", "labels", "image", "expression"}
SUSPECT = {"bias", "scale", "init", "weights", "biases", "max_steps", "links", "stop", "patience", "normalize"}
CAUSES = {
    "l1": "the penalty",
    "l2": "the penalty",
    "init": "the starting weights",
    "weights": "the starting weights",
    "biases": "the starting biases",
    "max_steps": "too few steps",
    "stop": "stopping too early",
    "patience": "stopping too early",
    "output": "the output function",
    "normalize": "the normalising of the weights",
    "diagonal": "the units' connections to themselves",
}
TOO_LITTLE_AND_TOO_MUCH = {
    "rate": ("too low a rate", "too high a rate"),
    "epochs": ("too few epochs", "too many epochs"),
    "hidden": ("too few hidden units", "too many hidden units"),
    "units": ("too few units", "too many units"),
    "batch": ("too small a batch", "too large a batch"),
    "k": ("too small a k", "too large a k"),
}


def value_of(job: Job, name: str) -> Any:
    """The value in force of a setting of the rule or of the network."""
    try:
        return job.own(name) if name in job.rule.settings() else getattr(job, name)
    except AttributeError:  # it is derived from the starting weights, as the width of a bump is
        return job.network.with_settings().start(job.all.X, job.all.y, copy=False).network.settings_[name]


def _amount(name: str, value: Any) -> float | None:
    """The value as one number, if it is one or counts units."""
    if name in ("hidden", "units"):
        return sum(value) if name == "hidden" else math.prod(value)
    return float(value) if isinstance(value, int | float) and not isinstance(value, bool) else None


def _suspicion(name: str, declared: Setting, value: Any, usual: Any) -> float:
    """How far a setting is from its default, in powers of ten."""
    given, default = _amount(name, value), _amount(name, usual)
    if name in SUSPECT:
        return 1.8
    if given is None:
        return 0.8
    if declared.below == 1:  # a share, which matters as it nears 1
        return 1.2 * abs(math.log10((1 - given) / (1 - (default or 0))))
    distance = math.log10((abs(given) or 1e-3) / (abs(default or 0) or 1e-3))
    if name == "epochs":
        return 0.6 - distance if distance < 0 else 0.0
    if name in ("hidden", "units", "batch") and distance > 0:
        return distance / 2
    return abs(distance)


def _cause(job: Job, name: str, value: Any, usual: Any) -> str:
    if name == "bias" and value is False:
        return "the missing bias"
    if name == "scale":
        return of_the_scale(job) if value == "none" else "the scaling"
    given, default = _amount(name, value), _amount(name, usual)
    if name in TOO_LITTLE_AND_TOO_MUCH and given is not None and default is not None and given != default:
        return TOO_LITTLE_AND_TOO_MUCH[name][given > default]
    own = name in job.rule.settings()
    return CAUSES[name] if name in CAUSES and not own else f"the {name.replace('_', ' ')}"


def of_the_scale(job: Job) -> str:
    """What is wrong with the units of the data, where standardising it is the cure."""
    X, y = job.raw
    large_targets = job.task == "regress" and scaling.off_scale(y.reshape(len(y), -1).astype(float))
    largest = X[:, abs(X).mean(axis=0).argmax()]
    if abs(largest.mean()) > 10 * largest.std() or not scaling.off_scale(X - X.mean(axis=0)):
        return "inputs far from zero" if scaling.off_scale(X) or not large_targets else "the size of the target"
    return "the size of the inputs" + (" and of the target" if large_targets else "")


def defaults_restored(job: Job) -> Iterator[Change]:
    """Each setting that the user gave, put back."""
    net = job.network
    for name in net.given():
        if name in KEPT or name in job.unused:
            continue
        value, usual = value_of(job, name), value_of(job.with_settings(**{name: None}), name)
        if plain(value) != plain(usual):
            cause = _cause(job, name, value, usual)
            yield Change({name: None}, cause, _suspicion(name, net.declared()[name], value, usual))


def _acts(job: Job, name: str) -> bool:
    return name in job.network.declared() and name not in job.unused


def tenfold(job: Job, name: str) -> Iterator[Change]:
    """A number ten times smaller and ten times larger, or halfway to a bound that is nearer."""
    value, declared = value_of(job, name), job.network.declared()[name]
    if not isinstance(value, int | float) or isinstance(value, bool) or value <= 0:
        return
    least, most = declared.low or declared.above or 0, declared.high or declared.below or math.inf
    little, much = TOO_LITTLE_AND_TOO_MUCH.get(name, (f"too low a {name}", f"too high a {name}"))
    smaller = value / 10 if value / 10 > least else (value + least) / 2
    larger = value * 10 if value * 10 < most else (value + most) / 2
    for other, cause, suspicion in ((smaller, much, 0.55), (larger, little, 0.5)):
        yield Change({name: round(other) if isinstance(value, int) else float(f"{other:.3g}")}, cause, suspicion)


def other_seeds(job: Job, cause: str, suspicion: float) -> Iterator[Change]:
    for later in (1, 2, 3):
        yield Change({"random_state": job.random_state + later}, cause, suspicion * 0.92 ** (later - 1))


def more_units(job: Job) -> Iterator[Change]:
    """Four times as many prototypes, if there are rows enough."""
    units = (2 * job.units[0], 2 * job.units[1]) if len(job.units) == 2 else (4 * job.units[0],)
    if not job.weights and math.prod(units) <= job.rows:
        yield Change({"units": units}, "too few units", 0.4)


def usual_changes(job: Job) -> Iterator[Change]:
    """The user's settings put back, longer training, scaling, and other values of the rule's and the network's own."""
    yield from defaults_restored(job)
    if {"max_steps", "epochs"} <= job.given.keys():
        yield Change({"max_steps": None, "epochs": None}, "too few steps", 1.0)
    if _acts(job, "epochs") and not job.given.get("max_steps"):
        yield Change({"epochs": 10 * max(job.epochs, 1)}, "too few epochs", 0.6)
    if _acts(job, "l2") and "l2" not in job.given and value_of(job, "l2"):
        yield Change({"l2": 0.0}, "the default penalty", 0.65)
    if _acts(job, "scale") and job.scale == "none":
        yield Change({"scale": "standard"}, of_the_scale(job), 1.1 if scaling.off_scale(job.raw[0]) else 0.3)
    for name in sorted({*job.rule.settings(), *job.network.settings.keys() - SETTINGS.keys()}):
        if _acts(job, name):
            yield from tenfold(job, name)

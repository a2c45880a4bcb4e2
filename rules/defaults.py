"""Defaults that several rules derive from the data. Each docstring is what `learnrules rules` prints."""

import math
from collections.abc import Callable
from typing import Any

Job = Any  # the settings of a run and the facts of its data: see `learnrules.networks.core.job.Job`
Default = Callable[[Job], Any]


def described(words: str, default: Default) -> Default:
    """Give a derived default the words that stand for it in the catalogue."""
    default.__doc__ = words
    return default


def enough(epochs: int, steps: int = 0, most: int = 0) -> Default:
    """So many epochs, or more to make `steps` on little data, or fewer to see `most` rows on much data."""

    def default(job: Job) -> int:
        affordable = min(epochs, max(2, most // job.rows)) if most else epochs
        return max(affordable, math.ceil(steps / job.steps_per_epoch))

    more = f", or enough for {steps:,} steps" if steps else ""
    return described(f"{epochs}{more}" + (f"; fewer above {most // epochs:,} rows" if most else ""), default)


def unless(other: str, usual: Any, instead: Any) -> Default:
    """One value, or another if the user has given the `other` setting."""
    return described(f"{usual}, or {instead} if {other} is given", lambda job: instead if other in job.given else usual)


def by_setting(taught: Any, untaught: Default | Any, hopfield: Any = None) -> Default:
    """A Hebbian default: one value with a teacher, another without, and a third in a recurrent network."""

    def default(job: Job) -> Any:
        value = hopfield if job.recurrent else taught if job.teacher else untaught
        return value(job) if callable(value) else value

    words = [value.__doc__ if callable(value) else str(value).lower() for value in (taught, untaught, hopfield)]
    recurrent = "" if hopfield is None else f", {words[2]} in a Hopfield net"
    return described(f"{words[0]} with a teacher, {words[1]} without{recurrent}", default)


def adam_rate(job: Job) -> float:
    """0.03 / √inputs"""
    return 0.03 / math.sqrt(job.inputs)


def per_unit(job: Job) -> float:
    """1 / N"""
    return 1 / job.inputs


def gentle_growth(job: Job) -> float:
    """1 / (rows · max‖x‖²)"""
    return 1 / (job.rows * job.power)


def stable_rate(job: Job) -> float:
    """0.5 / max‖x‖²"""
    return 0.5 / job.power


def standard_if_needed(job: Job) -> str:
    """standard for data far from unit size or from zero, unless a rate or weights are given; else none"""
    return "standard" if not job.by_hand and job.off_scale else "none"


def settling_epochs(job: Job, pull: float) -> int:
    """The epochs in which an error that shrinks by rate·pull in each step dies out, and the rows' noise with it."""
    steps = max(20_000, 60 / max(job.rate * pull, 1e-12))
    return math.ceil(steps / job.steps_per_epoch)

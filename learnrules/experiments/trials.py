"""Reruns a poor run with some settings changed, within a limit on the work."""

import contextlib
import enum
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks import Network
from learnrules.networks.core.changes import value_of
from learnrules.networks.core.job import Job
from learnrules.networks.core.runs import Run
from learnrules.networks.core.standing import DIVERGED, Standing
from learnrules.networks.engine import choice
from learnrules.rules.errors import DivergedError
from learnrules.rules.settings import plain

# Work is counted as in `choice.py`: in seconds, as estimated from the sizes of the arrays and never by the clock.
USUAL_WORK = 1.5  # after this much, no further change is tried
MOST_WORK = 3.0  # and after this much, the trial in progress is given up
SEED_WORK = 0.15  # for another seed of a run that stops once it has converged
HELD = ("scale", "rate", "schedule", "epochs", "stop", "l2")  # the derived settings that a trial holds as they were

Settings = dict[str, Any]


class Derived(enum.Enum):
    """What becomes of the derived settings in a trial."""

    HELD = "as they were in the user's run"
    DEFAULT = "as they would be if the user had never given the changed setting"
    FREE = "as they follow from the changed setting"


class Exercise(NamedTuple):
    """A network that is ready to learn, and the rows to train it on."""

    net: Network
    X: Any
    y: Any
    validation: tuple | None = None  # rows to watch


class TooMuchWork(Exception):
    """A trial that was given up."""


def _may_stop(net: Network) -> bool:
    return net.network_settings_.get("stop", "none") != "none"


def _tidy(value: Any) -> Any:
    """A derived value as one would type it."""
    value = plain(value)
    if isinstance(value, list) and len(value) == 1 and not isinstance(value[0], list):
        return value[0]
    return float(f"{value:.3g}") if isinstance(value, float) else value


def _held(job: Job, model: Job, change: Settings) -> Settings:
    """What must be added to the change for the derived settings to have the values that they have in `model`."""
    fixed = {*job.network.given(), *change, *model.unused}
    derived = [name for name in HELD if name in model.network.declared() and name not in fixed]
    held: Settings = {}
    while True:  # to hold one setting may move another
        changed = job.with_settings(**change, **held)
        acting = [name for name in derived if name not in held and name not in changed.unused]
        moved = [name for name in acting if _tidy(value_of(changed, name)) != _tidy(value_of(model, name))]
        if not moved:
            return held
        held[moved[0]] = _tidy(value_of(model, moved[0]))


def spelled_out(job: Job, change: Settings, derived: Derived) -> Settings:
    """The change as it can be typed: with a value for each default, and None for each setting that it leaves idle."""
    restored = job.with_settings(**change, **_held(job, job, change) if derived is Derived.HELD else {})
    defaults = [name for name, value in change.items() if value is None and name in restored.network.declared()]
    settings = change | {name: _tidy(value_of(restored, name)) for name in defaults}
    if "threshold" in change:
        settings["threshold"] = settings["threshold"] or 0
    settings |= dict.fromkeys(job.with_settings(**settings).refused())
    if derived is Derived.FREE:
        return settings
    return settings | _held(job, job if derived is Derived.HELD else restored, settings)


class Trials:
    """`prepare` gives the exercise for a network, and `judge` the standing of one that has been done."""

    def __init__(
        self, job: Job, prepare: Callable[[Network], Exercise], judge: Callable[[Exercise], Standing], thorough: bool
    ) -> None:
        self.job, self.prepare, self.judge = job, prepare, judge
        self.work = 0.0
        self.usual_work, self.most_work = (math.inf, math.inf) if thorough else (USUAL_WORK, MOST_WORK)

    def exercise(self, settings: Settings) -> Exercise:
        return self.prepare(self.job.network.with_settings(**settings))

    @contextlib.contextmanager
    def confirming(self) -> Iterator[None]:
        """The runs that check a result have a limit of their own."""
        work, self.work = self.work, 0.0
        try:
            yield
        finally:
            self.work += work

    def affordable(self, settings: Settings) -> Settings:
        """The same, with fewer added epochs if they would leave little work for other trials."""
        if "epochs" not in settings or settings["epochs"] <= 3 * self.job.epochs:
            return settings
        net, *rows = self.exercise(settings)
        with choice.as_one_of(0):
            times = net.start(*rows, copy=False).planned_work() / (self.usual_work / 2)
        if times <= 1:
            return settings
        return settings | {"epochs": max(3 * self.job.epochs, int(float(f"{settings['epochs'] / times:.0e}")))}

    def fit(self, exercise: Exercise, allowed: float) -> bool:
        """Train as a command of its own would, and say whether it stayed finite. Raises TooMuchWork."""
        net, X, y, validation = exercise

        def watch(_: Run) -> None:
            if choice.work_done() > allowed:
                raise TooMuchWork

        run = net.start(X, y, validation, copy=False)
        if not _may_stop(net) and run.planned_work() > allowed:
            raise TooMuchWork
        run.watch = watch  # type: ignore[method-assign, assignment]
        try:
            run.finish()
        except DivergedError:
            return False
        return True

    def run(self, exercise: Exercise, judged: Exercise | None = None, briefly: bool = False) -> Standing:
        """Train, and judge the result on the same rows or on others. `briefly` gives up soon, unless it is thorough."""
        allowed = self.most_work - self.work
        if briefly and allowed < math.inf and _may_stop(self.job.network):
            allowed = min(allowed, SEED_WORK)
        with choice.as_one_of(1):
            try:
                finite = self.fit(exercise, allowed)
            except TooMuchWork:
                self.work += allowed if choice.work_done() > allowed else 0.0
                raise
            standing = self.judge(judged or exercise) if finite else DIVERGED
            self.work += choice.work_done() + 0.01 + 2e-8 * np.size(exercise.X)
        return standing

    def on_other_rows(self, settings: Settings, parts: list[tuple[np.ndarray, np.ndarray]]) -> float:
        """The mean share on the second part of each pair of training rows, after training on the first."""
        shares = []
        for kept, held_out in parts:
            net, X, y, validation = self.exercise(settings | {"task": self.job.task})
            X, y = np.asarray(X), np.asarray(y)
            judged = Exercise(net, X[held_out], y[held_out])
            shares.append(self.run(Exercise(net, X[kept], y[kept], validation), judged).share)
        return float(np.mean(np.fmax(shares, -1.0)))

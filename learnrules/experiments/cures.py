"""Finds the cause of a poor run by experiment: it changes one thing at a time, and then two."""

import contextlib
import functools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from learnrules.networks.core.changes import Change
from learnrules.networks.core.splits import folds, is_series
from learnrules.networks.core.standing import GAIN, Standing
from learnrules.rules.errors import LearnRulesError

from .trials import Derived, Settings, TooMuchWork, Trials, spelled_out

FEW_ROWS = 6  # of a class. With fewer, as in a set of letters, to memorise them is the task.
PAIRED = 6  # pairs are made of so many of the first changes


class Outcome(NamedTuple):
    """A change that was tried."""

    change: Change
    settings: Settings  # as they were run
    standing: Standing


def _share(standing: Standing) -> float:
    """Below the baseline, one failure is as good as another."""
    return standing.share if standing.share > 0 else 0.0


class Search:
    """Tries the most suspect change first, until one cures the run or the work is used up."""

    def __init__(self, trials: Trials, before: Standing, changes: Iterable[Change]) -> None:
        self.trials, self.before = trials, before
        self.waiting = [(change, Derived.HELD) for change in changes]
        self.singles: list[Outcome] = []
        self.tried: list[Outcome] = []
        self.best: Outcome | None = None
        self.memorising: list[Outcome] = []  # changes that helped only on the rows that they trained on
        self.cut = False  # the limit on the work left something untried

    def run(self) -> None:
        while self.waiting and not (self.best and not self.best.standing.poor):
            if self.trials.work >= self.trials.usual_work:
                self.cut = True
                break
            self.waiting.sort(key=lambda entry: -entry[0].suspicion)
            change, derived = self.waiting.pop(0)
            if derived is Derived.HELD:
                self._add_following(change)
            if outcome := self._attempt(change, derived):
                self._consider(outcome)
        self._simplify()

    def _add_following(self, change: Change) -> None:
        """If the change fails, the settings that are derived from it may have to follow.

        To give a rate switches off a derived scaling, schedule and penalty, so those would be the true cause.
        """
        if "rate" not in change.settings:
            self.waiting.append((change._replace(suspicion=0.65 * change.suspicion), Derived.DEFAULT))
        elif change.settings["rate"] is None:
            cause = f"{change.cause}, and the defaults that a given rate switches off"
            self.waiting.append((Change(change.settings, cause, min(0.65 * change.suspicion, 0.9)), Derived.DEFAULT))

    def _attempt(self, change: Change, derived: Derived) -> Outcome | None:
        """None if the change has been tried already, cannot be made, or takes too much work."""
        if derived is Derived.HELD and change.settings.keys() & {"scale", "rule"}:
            derived = Derived.FREE  # a derived rate belongs to its rule and to the units of the data
        try:
            settings = self.trials.affordable(spelled_out(self.trials.job, change.settings, derived))
            if any(settings | {"stop": None} == earlier.settings | {"stop": None} for earlier in self.tried):
                return None
            standing = self.trials.run(self.trials.exercise(settings), briefly="random_state" in change.settings)
            self.tried.append(Outcome(change, settings, standing))
        except TooMuchWork:
            self.cut = True
            return None
        except LearnRulesError:
            return None
        return self.tried[-1]

    def _gain(self, standing: Standing) -> float:
        return _share(standing) - _share(self.before)

    def _consider(self, outcome: Outcome) -> None:
        gain = self._gain(outcome.standing)
        better = not self.best or not outcome.standing.poor or gain >= self._gain(self.best.standing) + GAIN
        if gain >= (1.5 * GAIN if outcome.standing.poor else GAIN) and better:
            if self._only_memorises(outcome):
                self.memorising.append(outcome)
            else:
                self.best = outcome
        self._add_pairs(outcome)

    def _add_pairs(self, new: Outcome) -> None:
        """A pair is tried after each of its halves, and sooner if one of them helped."""
        second = new.change
        if "random_state" in second.settings or len(second.settings) > 1:
            return
        if len(self.singles) >= PAIRED or any(old.change.settings == second.settings for old in self.singles):
            return
        for old in self.singles:
            if not (first := old.change).settings.keys() & second.settings.keys():
                helped = max(self._gain(old.standing), self._gain(new.standing)) >= GAIN / 2
                suspicion = min(first.suspicion, second.suspicion) * (1.5 if helped else 0.9)
                cause = first.cause if first.cause == second.cause else f"{first.cause} and {second.cause}"
                self.waiting.append((Change(first.settings | second.settings, cause, suspicion), Derived.HELD))
        self.singles.append(new)

    def _simplify(self) -> None:
        """Leave the held settings out of the cure, if it does as well without them."""
        if self.best and self.best.settings.keys() != self.best.change.settings.keys():
            with self.trials.confirming():
                free = self._attempt(self.best.change, Derived.FREE)
            if free and free.standing.share >= min(self.best.standing.share, 1.0) - GAIN / 4:
                self.best = free

    def control(self) -> Standing | None:
        """The standing of a fresh run with no change at all, if that alone is much better."""
        with contextlib.suppress(TooMuchWork, LearnRulesError), self.trials.confirming():
            fresh = self.trials.run(self.trials.exercise({}))
            return fresh if self._gain(fresh) >= GAIN else None
        return None

    @functools.cached_property
    def _parts(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Ways to hold out some of the training rows. A truth table has none, since it lists every case."""
        job = self.trials.job
        X, y = job.all.X, job.all.y
        if y is None or job.task == "autoencode" or (len(X) >= 2 ** X.shape[1] and len(np.unique(X)) == 2):
            return []
        if len(X) < FEW_ROWS * max(job.classes, 3):
            return []
        parts = folds(len(X), 3, y if job.classes else None, 0, job.all.series or is_series(X, y))
        return parts if len(X) < 100 else parts[-1:]

    def _only_memorises(self, outcome: Outcome) -> bool:
        """Whether the change does no better on rows that it has not trained on."""
        restores = all(value is None for value in outcome.change.settings.values())
        if not self._parts or (restores and self.before.share < GAIN / 2):
            return False
        with contextlib.suppress(TooMuchWork, LearnRulesError), self.trials.confirming():
            changed = self.trials.on_other_rows(outcome.settings, self._parts)
            if changed >= _share(self.before) + GAIN:
                return False
            return changed < max(0.0, self.trials.on_other_rows({}, self._parts)) + GAIN
        return False

"""An exercise with its right answer, and the answers that the common slips lead to."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import cast

import numpy as np
from numpy.typing import ArrayLike

from learnrules.data import OPTIONS, Dataset
from learnrules.experiments.setup import Setup, setup
from learnrules.networks import Network
from learnrules.networks.core.answer_replay import AnswerReplay
from learnrules.networks.core.replay import Replay, Settings
from learnrules.networks.core.runs import Run
from learnrules.networks.core.slips import EXPLANATIONS
from learnrules.rules import Rule
from learnrules.rules.errors import SettingError
from learnrules.working import Trace, tracing
from learnrules.working.commands import flags
from learnrules.working.textbook import as_it_is_set, by_the_book, complete

__all__ = ["EXPLANATIONS", "Problem"]

RuleLike = str | Rule | type[Rule] | Network
Source = str | Path | Dataset


@dataclass(frozen=True, eq=False)
class Problem:
    """What `trace` takes. A rule that cannot be worked by hand raises a SettingError."""

    rule: RuleLike
    source: Source | None
    settings: Settings
    options: Settings  # how a file is read
    probe: ArrayLike | None = None

    @classmethod
    def of(
        cls,
        rule: RuleLike,
        X: ArrayLike | Source | None = None,
        y: ArrayLike | None = None,
        *,
        probe: ArrayLike | None = None,
        **settings: object,
    ) -> "Problem":
        named = isinstance(X, str | Path)
        options = {name: settings.pop(name) for name in OPTIONS if named and name in settings}
        if X is None or isinstance(X, str | Path | Dataset):
            if y is not None:
                raise SettingError("A data set brings its own targets. Leave out y, or give X as rows.")
            return cls(rule, X, settings, options, probe)
        data = Dataset("typed", cast(np.ndarray, X), cast(np.ndarray, y), schema={"typed": True})
        return cls(rule, data, settings, options, probe)

    def but(self, **settings: object) -> "Problem":
        """The same exercise with these changes. None restores a default."""
        return Problem(self.rule, self.source, self.settings | settings, self.options, self.probe)

    @cached_property
    def setup(self) -> Setup:
        """The run, as a trace would set it up."""
        if isinstance(self.rule, Network):
            return setup(self.rule, self.source, self.settings, self.options, assume=as_it_is_set)
        source, settings = complete(self.rule, self.source, self.settings, self.probe, False)
        return setup(self.rule, source, settings, self.options, assume=by_the_book)

    def _begin(self, **settings: object) -> Run:
        return self.setup.with_settings(**settings).start()

    @cached_property
    def replay(self) -> Replay:
        """The steps, which can be taken again from a student's values."""
        run = self.setup
        report = run.net.report()
        report.check_trace(run.job, states=False, flips=False, probed=self.probe is not None)
        probes = None if self.probe is None else tracing.read_probes(run, self.probe)
        if probes is None and (run.net.given().get("epochs") == 0 or not report.needs_data()):
            probes = report.usual_probes(run.data.X)
        return report.by_hand(self._begin, run.job, probes)

    def replays(self) -> list[Replay]:
        """What an answer may be about, the usual thing first. After learning, it may be the outputs for the probes."""
        found = [self.replay, *self.replay.other_replays()]
        if self.probe is not None and self.replay.probes is None:
            found.append(AnswerReplay(self._begin, tracing.read_probes(self.setup, self.probe)))
        return found

    @cached_property
    def trace(self) -> Trace:
        """The right working."""
        words = [str(self.source)] if isinstance(self.source, str | Path) else None
        words = words and [*words, *flags(self.options)]
        return tracing.record(self.setup.with_settings(), words, self.probe)

    @property
    def columns(self) -> list[str]:
        """The name of each value in a row of the answer. w2_1 goes to unit 2 from input 1; (1) is a layer."""
        return self.replay.columns

    @property
    def answer(self) -> np.ndarray:
        """A row for each step: the weights after it and then the biases or, in a recall, the state."""
        return self.replay.answer

    def slipped(self) -> dict[str, np.ndarray]:
        """For each common slip that can happen here, the answer of a student who makes it in every step.

        It may equal the right answer, but `tie` is there only if it does not. `EXPLANATIONS` has their meanings.
        """
        moves = {slip.name: slip.move for slip in self.replay.common_slips()}
        answers = {name: self.replay.answer_by(move) for name, move in moves.items()}
        if "tie" in answers and np.allclose(answers["tie"], self.answer, rtol=1e-9, atol=1e-12):
            del answers["tie"]
        return {name: answer for name, answer in answers.items() if np.isfinite(answer).all()}

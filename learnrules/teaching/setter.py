"""Draws the numbers of each version again and again, until they give a fair question."""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learnrules.data import Dataset
from learnrules.experiments.setup import choose_network, setup
from learnrules.export import typed_value
from learnrules.networks import Network
from learnrules.networks.core.questions import Draw, Questions, Worked
from learnrules.networks.core.words import counted
from learnrules.rules import Rule
from learnrules.rules.errors import DivergedError, SettingError
from learnrules.working import commands
from learnrules.working.textbook import by_the_book

from .problem import Problem
from .versions import Version

LARGEST = 50  # value of an answer
MOST_DRAWS = 400  # for one version
TRIALS = 8  # the fair draws that show which slips can matter


class Candidate(NamedTuple):
    problem: Problem
    worked: Worked
    possible: frozenset[str]  # the slips that a student could make
    slipped: dict[str, np.ndarray]  # only those slips that lead to another answer


class Setter:
    """Draws the versions of one exercise."""

    def __init__(self, questions: Questions) -> None:
        self.questions = questions
        self.trials = np.random.default_rng(0)
        self.sample = questions.draw(self.trials)
        self.net = self._network(self.sample)

    def problem(self, draw: Draw) -> Problem:
        return Problem(self.net, _data(draw), self._own(draw), {}, draw.probe)

    def _own(self, draw: Draw) -> dict[str, object]:
        return {name: value for name, value in draw.settings.items() if name not in self.questions.given}

    def _network(self, draw: Draw) -> Network:
        """The network of every version. It states each setting that `trace` would otherwise choose by the rows."""
        questions = self.questions
        name, given = commands.chosen(questions.net)
        rule = name if Rule.known.get(name) is type(questions.rule) else type(questions.rule)
        settings = questions.shared | self._own(draw) | given
        idle = choose_network(rule, None, settings).job(draw.X, draw.y).unused.keys() - given.keys()
        run = setup(rule, _data(draw), settings | dict.fromkeys(idle), assume=by_the_book)
        if run.taught:
            run = run.assuming(task=run.job.task, coding=getattr(run.job, "coding", None))
        return run.net

    def candidate(self, draw: Draw, needed: frozenset[str] = frozenset()) -> Candidate | None:
        """The worked version, unless it is unfair, or one of the needed slips leads to the right answer."""
        questions = self.questions
        problem = self.problem(draw)
        try:
            answer = problem.answer
        except DivergedError:
            return None
        worked = Worked(draw, problem.replay, lambda: problem.setup.with_settings().start())
        if len(answer) != questions.steps or not np.abs(answer).max() <= LARGEST or not questions.is_fair(worked):
            return None
        digits = np.abs(answer) * 10.0**questions.decimals
        if (np.abs(digits % 1 - 0.5) < 1e-3).any():  # it could be rounded either way
            return None
        least = 4 * 10.0**-questions.decimals
        answers = problem.slipped()
        slipped = {name: wrong for name, wrong in answers.items() if np.abs(wrong - answer).max() > least}
        return Candidate(problem, worked, frozenset(answers), slipped) if needed <= slipped.keys() else None

    def _slips_that_matter(self) -> frozenset[str]:
        """Those that can all change the answer at once. Some never do, such as the order of Hebb's rows."""
        drawn = (self.candidate(self.questions.draw(self.trials)) for _ in range(MOST_DRAWS))
        trials = list(itertools.islice(filter(None, drawn), TRIALS))
        if not trials:
            raise self._failure(0)
        possible = frozenset.intersection(*(found.possible for found in trials))
        counts = Counter(possible.intersection(found.slipped) for found in trials)
        return max(counts, key=lambda slips: (len(slips), counts[slips]))

    def versions(self, seed: int) -> Iterator[Version]:
        """Each has random numbers of its own, and depends on the earlier ones only in differing from them."""
        needed = self._slips_that_matter()
        seen: set[str] = set()
        for number in itertools.count(1):
            random = np.random.default_rng([seed, number])
            for _ in range(MOST_DRAWS):
                draw = self.questions.draw(random)
                numbers = repr([typed_value(part) for part in [*draw[:3], *self._own(draw).values()]])
                if numbers not in seen and (found := self.candidate(draw, needed)):
                    break
            else:
                raise self._failure(number - 1)
            seen.add(numbers)
            yield Version(number, _command(found), found.problem, found.slipped, self.questions, found.worked)

    def _failure(self, made: int) -> SettingError:
        found = f"Only {counted(made, 'different version')}" if made else "No version"
        return SettingError(
            f"{found} of this exercise could be made with real updates, no ties, and answers below {LARGEST}. "
            "Try other steps, more inputs or decimals, a lower rate, or fewer fixed settings."
        )


def _data(draw: Draw) -> Dataset:
    return Dataset("typed", draw.X, draw.y, schema={"typed": True, "separate": True})


def _command(found: Candidate) -> str:
    parts = dict(zip(["--inputs", "--desired", "--probe"], found.worked.draw))
    words = [word for flag, values in parts.items() if values is not None for word in (flag, typed_value(values))]
    return commands.command("trace", found.problem.setup.net, words)

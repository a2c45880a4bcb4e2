"""Makes the versions of an exercise: it draws numbers until they give a fair question."""

import itertools
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from learnrules.data import Dataset
from learnrules.experiments.setup import choose_network, pattern_store, setup
from learnrules.export import typed_value
from learnrules.networks import Network
from learnrules.networks.core.questions import Draw, Questions, Worked
from learnrules.networks.core.replay import Settings
from learnrules.networks.core.words import counted
from learnrules.rules import Rule
from learnrules.rules.errors import DivergedError, LearnRulesError, SettingError
from learnrules.rules.settings import Setting
from learnrules.working import commands
from learnrules.working.textbook import RECALL, by_the_book

from .problem import Problem, RuleLike
from .versions import Exercises, Version

LIMITS = {
    "versions": Setting(kind=int, low=1, high=2000),
    "steps": Setting(kind=int, low=1, high=12),
    "inputs": Setting(kind=int, low=1, high=8),
    "decimals": Setting(kind=int, low=2, high=6),
    "seed": Setting(kind=int, low=0, below=2**63),
}
PLAIN = {"order": "given", "schedule": "constant", "optimizer": "sgd", "scale": "none"}  # as in every exercise
MOST_VALUES = 40  # in a row of the answer
LARGEST = 50  # value of an answer
MOST_DRAWS = 400  # for one version
TRIALS = 8  # the fair draws that show which slips can matter


class Candidate(NamedTuple):
    problem: Problem
    worked: Worked
    possible: frozenset[str]  # the slips that a student could make
    slipped: dict[str, np.ndarray]  # only those slips that lead to another answer


def exercise(
    rule: RuleLike,
    versions: int = 1,
    steps: int | None = None,
    seed: int = 0,
    *,
    inputs: int | None = None,
    decimals: int | None = None,
    title: str | None = None,
    **settings: object,
) -> Exercises:
    """Make different versions of an exercise to work by hand. Each setting that you give is the same in all.

    The same seed gives the same versions, and more versions begin with the same ones.

    >>> made = exercise("perceptron", versions=2, steps=3)
    >>> made.exercises[0].columns, len(made.exercises[1].answer)
    (['w1', 'w2', 'b1'], 3)
    """
    sizes = {"steps": steps, "inputs": inputs, "decimals": decimals}
    return versions_of(rule, settings, versions, seed, title, sizes)


def versions_of(
    rule: RuleLike, settings: Settings, versions: object, seed: object, title: str | None, sizes: Mapping[str, object]
) -> Exercises:
    """The same from values that may be typed. A rule's own setting may have the name of any other argument."""
    count, seed = LIMITS["versions"].read("versions", versions), LIMITS["seed"].read("seed", seed)
    given = {name: LIMITS[name].read(name, size) for name, size in sizes.items() if size is not None}
    questions = questions_on(_network_for(rule, settings), **given)
    _check(questions)
    setter = Setter(questions)
    name = rule.partition(":")[0] if isinstance(rule, str) else questions.job.title
    made = Exercises(f"Exercise on {name}" if title is None else str(title), name, seed)
    made.exercises += itertools.islice(setter.versions(seed), count)
    return made


def _network_for(rule: RuleLike, settings: Settings) -> Network:
    """As in a trace, a setting of recall chooses the network that stores patterns."""
    if not isinstance(rule, Network):
        chosen, spec = Network.parse(rule)
        named = {name for name, value in (spec | settings).items() if value is not None}
        if named & RECALL and "network" not in named:
            settings = settings | {"network": pattern_store(chosen)}
    return choose_network(rule, None, settings)


def questions_on(
    net: Network, steps: int | None = None, inputs: int | None = None, decimals: int | None = None
) -> Questions:
    return net.report().questions.suiting(net)(net, steps, inputs, decimals)


def fixable(questions: Questions) -> list[str]:
    """The settings that the user may give."""
    return sorted(questions.stated() & questions.net.job().offered().keys())


def workable() -> list[str]:
    """The names of the rules that can be worked by hand."""
    names = []
    for name in sorted(Rule.catalogue()):
        try:
            net = choose_network(name, None, {})
        except LearnRulesError:  # a broken plug-in
            continue
        if not questions_on(net).why_not():
            names.append(name)
    return names


def _check(questions: Questions) -> None:
    """Refuse what a question cannot state, and what is too large to work by hand."""
    title = questions.net.job().title
    if reason := questions.why_not():
        raise _not_by_hand(title, reason)
    stated = questions.stated()
    for name, value in questions.given.items():
        if name not in stated and (PLAIN | questions.assumed()).get(name) != value:
            offered = ", ".join(fixable(questions))
            raise SettingError(f"An exercise on {title} cannot state {name}. Leave it out. You can fix: {offered}.")
    LIMITS["steps"].read("steps", questions.steps)
    LIMITS["inputs"].read("inputs", questions.inputs)
    questions.check()


def _check_problem(problem: Problem) -> None:
    """Refuse what shows only in a run."""
    try:
        answer, other = problem.answer, problem.but(random_state=1).answer
    except DivergedError:  # other numbers may do better
        return
    if answer.shape[1] > MOST_VALUES:
        raise SettingError(
            f"A step may have {MOST_VALUES} values, and this one has {answer.shape[1]}. Use fewer units."
        )
    if not np.array_equal(answer, other, equal_nan=True):
        raise _not_by_hand(problem.setup.job.title, "its result depends on random numbers")


def _not_by_hand(title: str, reason: str) -> SettingError:
    others = ", ".join(name for name in workable() if name != title)
    return SettingError(f"{title} cannot be worked by hand: {reason}. These rules can: {others}.")


class Setter:
    """Draws the versions of one exercise."""

    def __init__(self, questions: Questions) -> None:
        self.questions = questions
        self.trials = np.random.default_rng(0)
        self.net = self._network(questions.draw(self.trials))
        self.needed = self._slips_that_matter()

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
        _check_problem(Problem(run.net, _data(draw), {}, {}, draw.probe))
        return run.net

    def candidate(self, draw: Draw, needed: frozenset[str] = frozenset()) -> Candidate | None:
        """The worked version, unless it is unfair, or one of the needed slips leads to the right answer."""
        questions = self.questions
        problem = Problem(self.net, _data(draw), self._own(draw), {}, draw.probe)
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
        seen: set[str] = set()
        for number in itertools.count(1):
            random = np.random.default_rng([seed, number])
            for _ in range(MOST_DRAWS):
                draw = self.questions.draw(random)
                numbers = repr([typed_value(part) for part in [*draw[:3], *self._own(draw).values()]])
                if numbers not in seen and (found := self.candidate(draw, self.needed)):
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

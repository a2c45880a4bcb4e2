"""Makes the versions of an exercise: it checks what was asked for, and hands that to the setter."""

import itertools
import pkgutil
from collections.abc import Mapping

import numpy as np

from learnrules.experiments.setup import choose_network, pattern_store
from learnrules.networks import Network
from learnrules.networks.core.questions import Questions
from learnrules.networks.core.replay import Settings
from learnrules.rules import Rule
from learnrules.rules.errors import DivergedError, LearnRulesError, SettingError
from learnrules.rules.settings import Setting
from learnrules.working.textbook import RECALL

from .problem import Problem, RuleLike
from .setter import Setter
from .versions import Exercises

LIMITS = {
    "versions": Setting(kind=int, low=1, high=2000),
    "steps": Setting(kind=int, low=1, high=12),
    "inputs": Setting(kind=int, low=1, high=8),
    "decimals": Setting(kind=int, low=2, high=6),
    "seed": Setting(kind=int, low=0, below=2**63),
}
PLAIN = {"order": "given", "schedule": "constant", "optimizer": "sgd", "scale": "none"}  # as in every exercise
MOST_VALUES = 40  # in a row of the answer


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
    (['w1', 'w2', 'b'], 3)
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
    _check_problem(setter.problem(setter.sample))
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
    family = pkgutil.resolve_name(f"learnrules.networks.{net.report().questions}")
    return family.suiting(net)(net, steps, inputs, decimals)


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
        if name not in stated and not (np.isscalar(value) and value == (PLAIN | questions.assumed()).get(name)):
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

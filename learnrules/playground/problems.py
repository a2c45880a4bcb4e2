"""Turns what the Exercise view asks for into a problem: a typed one, or a version that is drawn."""

import contextlib
import functools
import json
import math
import time
from typing import Any, NamedTuple

from learnrules.data import typed
from learnrules.networks.core.runs import Run
from learnrules.rules.errors import DivergedError, SettingError
from learnrules.rules.settings import cells, split_spec
from learnrules.teaching.generation import LIMITS, exercise
from learnrules.teaching.problem import Problem
from learnrules.teaching.versions import Version
from learnrules.working.textbook import complete

from . import limits
from .experiments import build_network, field, texts


class Exercise(NamedTuple):
    problem: Problem
    version: Version | None = None  # if it was drawn


def exercise_for(request: Any) -> Exercise:
    """The request's `exercise` has a `rule`, its `settings`, and the fields of either `typed` or `drawn`."""
    wish = field(request, "exercise", dict)
    return _remembered(json.dumps(wish))


@functools.lru_cache(limits.RUNS)
def _remembered(text: str) -> Exercise:
    """A late version takes seconds to draw, and is asked for again at each marking."""
    wish = json.loads(text)
    return _drawn(wish) if "drawn" in wish else _typed(wish)


def _drawn(wish: dict) -> Exercise:
    given = texts(wish, "drawn")
    limits.check_text(given)
    sizes = {name: LIMITS[name].read(name, given[name]) for name in ("seed", "steps", "inputs") if name in given}
    number = LIMITS["versions"].read("version", given.get("version", "1"))
    limits.at_most(number, limits.VERSIONS, "the version")
    net = build_network(wish)
    settings = net.resolved()[1]
    limits.at_most(sum(settings.get("hidden", ())), limits.DRAWN_HIDDEN, "hidden units in a drawn exercise")
    limits.at_most(math.prod(settings.get("units", ())), limits.DRAWN_UNITS, "units in a drawn exercise")
    rule, named = _rule_and_settings(wish)
    version = exercise(rule, number, network=named.get("network"), **sizes, **net.given()).exercises[-1]
    return Exercise(version.problem, version)


def _typed(wish: dict) -> Exercise:
    """The rows are numbers and the settings are read by their network, so no text is taken for a file's name."""
    given = texts(wish, "typed")
    limits.check_text(given)
    if "inputs" not in given and not given.keys() & {"probe", "weights"}:
        raise SettingError('Type the inputs, with a line or a semicolon after each row: "1 1; 1 0".')
    if "desired" in given and "inputs" not in given:
        raise SettingError("The desired outputs need inputs, with a row for each.")
    data = typed(given["inputs"], given.get("desired")) if "inputs" in given else None
    probe = given.get("probe")
    limits.at_most(len(cells(probe or "")), limits.PROBES, "the rows of probe")

    rule, settings = _rule_and_settings(wish)
    settings |= {name: given[name] for name in ("weights", "biases") if name in given}
    limits.check_text(settings)
    kind = complete(rule, data, settings, probe, False)[1].get("network")
    net = build_network({"rule": rule, "settings": settings}, kind)
    problem = Problem.of(rule, data, probe=probe, network=kind, **net.given())
    limits.check_data(problem.setup)
    _check_length(problem.setup.with_settings().start())
    return Exercise(problem)


def _rule_and_settings(wish: dict) -> tuple[str, dict[str, str]]:
    rule, settings = split_spec(field(wish, "rule", str))
    return rule, settings | texts(wish, "settings")


def _check_length(run: Run) -> None:
    """Take the steps once without a record, to see that there are few and that they are quick."""
    limits.check_run(run)
    limits.at_most(run.network.n_parameters_, limits.TRACED_WEIGHTS, "the weights of an exercise")
    deadline = time.perf_counter() + limits.TRACED_SECONDS
    with contextlib.suppress(DivergedError):  # its trace ends there, and says why
        while not run.done:
            if run.steps >= limits.TRACED_STEPS or time.perf_counter() > deadline:
                raise SettingError(
                    f"In the playground an exercise may take {limits.TRACED_STEPS} steps and "
                    f"{limits.TRACED_SECONDS} seconds. Lower epochs, or use the command line."
                )
            run.advance(1)

"""How a family sets an exercise to work by hand: it draws the numbers, judges them, and writes the question."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, NamedTuple

import numpy as np

from learnrules.rules.errors import SettingError

from . import wording
from .blocks import Block
from .drawing import Wiring
from .job import Job
from .network import Network
from .replay import Replay
from .runs import Run
from .tables import numbered
from .words import counted

Random = np.random.Generator
MOST_UNITS = 12
MOST_ROWS = 24
TARGETS = (-2.0, -1.0, 1.0, 2.0, 3.0)  # where they may be any numbers


class Draw(NamedTuple):
    """The numbers of one version."""

    X: np.ndarray
    y: np.ndarray | None = None
    probe: np.ndarray | None = None
    settings: dict[str, Any] = {}  # such as the starting weights. A setting that the user gave goes before these.


class Worked:
    """A version with its working."""

    def __init__(self, draw: Draw, replay: Replay, begin: Callable[[], Run]) -> None:
        self.draw = draw
        self.replay = replay
        self.begin = begin
        self.steps = replay.records

    @cached_property
    def net(self) -> Network:
        """The network before it has learned anything. The question is written from this."""
        return self.begin().network

    def changes(self) -> np.ndarray:
        """The largest change of a value of the answer, in each step."""
        return np.abs(np.diff([self.replay.start.values, *self.replay.answer], axis=0)).max(axis=1)


class Questions:
    """The default serves a network in plain NumPy: its question quotes the code of `learn`."""

    states: ClassVar[str] = ""  # the network's settings that the question can state. The rule's own always are.
    learns: ClassVar[bool] = True
    usual_steps: ClassVar[int] = 4
    usual_inputs: ClassVar[int] = 2
    usual_decimals: ClassVar[int] = 3

    def __init__(self, net: Network, steps: int | None, inputs: int | None, decimals: int | None) -> None:
        self.net = net
        self.rule = net.resolved()[0]
        self.given = net.given()
        self.inputs = inputs or self.choose_inputs()
        self.steps = steps or self.choose_steps()
        self.decimals = self.usual_decimals if decimals is None else decimals
        self.margin = max(0.02, 9 * 10.0**-self.decimals)  # a decision by less than this could be lost in rounding

    @classmethod
    def suiting(cls, net: Network) -> "type[Questions]":
        """The kind of question for this network, where a family has several."""
        return cls

    # What all the versions share

    def choose_steps(self) -> int:
        epochs = self.given.get("epochs") or 1
        return self.usual_steps if epochs == 1 else epochs * min(self.usual_steps, 3)

    def choose_inputs(self) -> int:
        return self.given["weights"][0].shape[1] if "weights" in self.given else self.usual_inputs

    def why_not(self) -> str | None:
        """Why this rule cannot be worked by hand, if it cannot."""
        if type(self) is Questions and type(self.net).learn is Network.learn:
            return f"the {self.net.name} network has no step that a question could state"
        return None

    def check(self) -> None:
        """Raise a SettingError for a value of a setting that the question cannot state."""
        if self.given.get("epochs") == 0 and self.learns:
            raise SettingError("With epochs=0 nothing is learned, so there is no exercise. Leave it out.")
        if "weights" in self.given and (width := self.given["weights"][0].shape[1]) != self.inputs:
            raise SettingError(f"The weights are for {counted(width, 'input')}. Leave out inputs, or make them agree.")
        if self.rows > MOST_ROWS:
            raise SettingError(f"An exercise may have {MOST_ROWS} rows. Use fewer steps, or a smaller batch.")
        if np.prod(self.given.get("units", 1)) > MOST_UNITS or sum(self.given.get("hidden", ())) > MOST_UNITS:
            raise SettingError(f"An exercise may have {MOST_UNITS} units. Use fewer.")

    def stated(self) -> set[str]:
        """The settings that the user may fix."""
        if type(self) is Questions:
            return {*self.net.declared()} - {*Network.settings} | {"epochs"}
        return {*self.states.split(), *self.rule.settings()} & {*self.net.declared()}

    def assumed(self) -> dict[str, Any]:
        """The settings where the user gives none. Those that would do nothing are left out later."""
        rate = 0.2 if getattr(self.rule, "rate", None) in (None, 1) else None  # 1 or ½ would hide a slip
        return {"rate": rate, "epochs": 1, "order": "given"}

    @cached_property
    def shared(self) -> dict[str, Any]:
        """Those of the assumed settings that the network has, and the user has not given."""
        free = self.net.declared().keys() - self.given.keys()
        return {name: value for name, value in self.assumed().items() if name in free and value is not None}

    @cached_property
    def job(self) -> Job:
        """The settings of every version, before there are any rows."""
        return self.net.with_settings(**self.shared).job()

    @cached_property
    def rows(self) -> int:
        """The rows that make the steps that were asked for."""
        epochs = self.given.get("epochs") or 1
        if self.steps % epochs:
            raise SettingError(f"{counted(self.steps, 'step')} cannot be divided into {epochs} epochs. Change one.")
        return self.steps // epochs

    # One version

    def draw(self, random: Random) -> Draw:
        X = whole_rows(random, self.rows, self.inputs)
        taught = self.net.supervised or self.rule.teacher == "usual"
        return Draw(X, two_values(random, self.rows, 0) if taught else None)

    def is_fair(self, worked: Worked) -> bool:
        """Whether something happens, and no decision is a tie or nearly one."""
        return self.changes_often(worked)

    def text(self, worked: Worked) -> Iterator[Block]:
        """The question, with every convention. It must not use what the run has learned."""
        net = worked.net
        yield f"Train a {net.name} network by {self.task()}."
        yield wording.data_table(worked.draw.X, worked.draw.y)
        if starting := [w for w in [*worked.net.weights_, *worked.net.biases_] if w.any()]:
            yield f"The weights, and then any biases, start as {' | '.join(map(wording.exactly, starting))}."
        yield wording.order_of_rows(net)
        yield "The network starts, and then learns from each row x, as this code says:"
        yield wording.code(net, "create")
        yield wording.code(net, "learn")
        yield from wording.formula(net, "The rule's change is", {})
        if own := [f"{name} = {net.settings_[name]}" for name in net.settings if name not in Network.settings]:
            yield f"The network's settings are: {', '.join(own)}."

    def task(self) -> str:
        return f"the rule {self.job.title}, for {counted(self.steps, 'step')}"

    def diagram(self, worked: Worked) -> Wiring | None:
        """The network before it learns, if a picture of it helps."""
        return None

    def has_whole_answers(self) -> bool:
        """Whether there is never anything to round."""
        return False

    def naming(self, worked: Worked) -> str:
        """What a row of the answer holds, and what the names of its values mean."""
        return wording.names_of_weights(worked.replay.columns)

    def starting_wiring(self, worked: Worked) -> Wiring:
        return worked.net.report().wiring(numbered(self.inputs, "x"))

    def changes_often(self, worked: Worked, share: float = 0.5) -> bool:
        """Whether this share of the steps changes a value by an amount that shows in the decimals."""
        return bool(np.mean(worked.changes() >= 2 * 10.0**-self.decimals) >= share)

    def are_apart(self, values: np.ndarray, first: int = 2) -> bool:
        """Whether the `first` smallest values differ clearly from each other."""
        return bool((np.diff(np.sort(values)[:first]) >= self.margin).all())


def tenths(random: Random, shape: int | tuple[int, ...], most: int = 9) -> np.ndarray:
    """Numbers such as −0.3, none of which is 0."""
    return random.choice([-1, 1], shape) * random.integers(1, most + 1, shape) / 10


def distinct(drawn: np.ndarray, rows: int) -> np.ndarray:
    """So many of the drawn rows. None is all 0, and they differ from each other as far as they can."""
    different = list(dict.fromkeys(map(tuple, drawn[drawn.any(axis=1)].tolist())))
    return np.resize(np.array(different), (rows, drawn.shape[1]))


def rows_of(random: Random, rows: int, inputs: int, values: Sequence[float]) -> np.ndarray:
    return distinct(random.choice(np.array(values, float), (8 * rows + 20, inputs)), rows)


def whole_rows(random: Random, rows: int, inputs: int) -> np.ndarray:
    """Rows of small whole numbers, of which few are 0."""
    return rows_of(random, rows, inputs, [-2, -2, -1, -1, 0, 1, 1, 2, 2])


def two_values(random: Random, count: int, low: float) -> np.ndarray:
    """The value 1 and the low value, about equally often."""
    return random.permutation(np.resize(random.permutation([low, 1.0]), count))


def patterns(random: Random, count: int, units: int) -> np.ndarray:
    """Rows of ±1. As far as the units allow, each has both values, and none is another or its inverse."""
    drawn = random.choice([-1.0, 1.0], (8 * count + 20, units))
    mixed = drawn[np.ptp(drawn, axis=1) > 0] if units > 1 else drawn
    different = {tuple(row * row[0]): row for row in mixed}
    return np.resize(np.array([*different.values()]), (count, units))

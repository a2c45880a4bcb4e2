"""Takes a run to the step that the page asks for. Going back is starting again."""

import contextlib
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator
from typing import Any

from learnrules.networks.core.runs import Run, Step
from learnrules.rules.errors import DivergedError

from . import limits
from .experiments import Experiment, field
from .stores import Recent


class OutOfTime(Exception):
    """Ends this request's share of a long run."""


class Player:
    """One experiment, somewhere on its way. It works only during a request, so a closed tab costs nothing."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment, self.setup, self.net = experiment, experiment.setup, experiment.setup.net
        self.memo: dict[str, tuple[Any, Any]] = {}
        self.sound: float = math.inf  # once it has diverged: the steps that are known to come before that
        self.checked = 0  # the last step at which it had not diverged
        self._start()
        limits.check_run(self.run)

    def _start(self) -> None:
        self.run: Run = self.setup.start()
        self.failure = ""
        self.records: deque[Step] = deque(maxlen=self.net.report().recent_steps)  # the last steps taken
        self.twin: Player | None = None

    def seek(self, step: int, record: bool = True) -> None:
        """Go as far toward this step as one request may."""
        if step < self.run.steps:
            self._start()
        deadline = time.perf_counter() + limits.SECONDS
        while not self.failure:
            try:
                self._advance(step, record, deadline)
                return
            except OutOfTime:
                return
            except DivergedError as error:
                if self.sound == math.inf and not self.records:  # it was in a hurry, and went past the step
                    self.sound = self.checked
                    self._start()
                else:
                    self.failure = str(error)

    def _advance(self, step: int, record: bool, deadline: float) -> None:
        """Hurry, and record only the last steps. Past the `sound` ones take each alone, to stop where it diverges."""
        run = self.run

        def watch(_: Run) -> None:
            self.checked = run.steps
            if time.perf_counter() > deadline:
                raise OutOfTime

        recorded = (self.records.maxlen or 0) if record else 0
        unseen = int(min(step, self.sound)) - run.steps - recorded
        if unseen > 0 and not run.done:
            self.records.clear()
            self.checked = run.steps
            run.watch = watch  # type: ignore[method-assign, assignment]
            run.advance(unseen)
        run.watch = lambda _: None  # type: ignore[method-assign, assignment]
        while run.steps < step and (taken := run.step()):
            self.records.append(taken)
            if run.steps > self.sound and time.perf_counter() > deadline:
                break
        run.advance(0)  # derives what follows from the weights, such as the labels of prototypes

    def recover_records(self) -> bool:
        """If the run ended in a hurry, replay it on a copy to record its last steps. False until that is done."""
        if self.records or self.failure or not (self.run.done and self.run.steps):
            return True
        self.twin = twin = self.twin or Player(self.experiment._replace(setup=self.setup.with_settings()))
        twin.seek(self.run.steps)
        if twin.run.steps < self.run.steps and not (twin.run.done or twin.failure):
            return False
        self.records.extend(twin.records)
        return True

    def remembered(self, name: str, key: Any, make: Callable[[], Any]) -> Any:
        """What `make` gave the last time, unless the key has changed."""
        if name not in self.memo or self.memo[name][0] != key:
            self.memo[name] = key, make()
        return self.memo[name][1]


class Seat:
    """A place on one tab's page, with the run that it shows."""

    def __init__(self) -> None:
        self.lock, self.wish = threading.Lock(), None
        self.player: Player


_seats: Recent[Seat] = Recent(limits.RUNS)


@contextlib.contextmanager
def player_for(request: Any, build: Callable[[dict], Experiment]) -> Iterator[Player]:
    """The player of the request's `experiment`, for this request alone."""
    seat, wish = _seats.get(field(request, "seat", str)[:100], Seat), field(request, "experiment", dict)
    with seat.lock:
        if seat.wish != wish:
            seat.player, seat.wish = Player(build(wish)), wish
        yield seat.player

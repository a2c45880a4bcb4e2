"""Takes a run to the step that the page asks for. Going back is starting again."""

import contextlib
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
        self._start()
        limits.check_run(self.run)

    def _start(self) -> None:
        self.run: Run = self.setup.start()
        self.failure = ""
        self.records: deque[Step] = deque(maxlen=self.net.report().recent_steps)  # the last steps taken

    def seek(self, step: int, record: bool = True) -> None:
        """Go as far toward this step as one request may."""
        if step < self.run.steps:
            self._start()
        self._advance(step, record)
        if record and self.run.done and not self.records and not self.failure:
            self.records.extend(self.remembered("ending", None, self._last_records))

    def _last_records(self) -> list[Step]:
        """Replay the run on a copy to record its last steps, if that is quickly done."""
        twin = Player(self.experiment._replace(setup=self.setup.with_settings()))
        twin._advance(self.run.steps, record=True)
        return list(twin.records)

    def _advance(self, step: int, record: bool) -> None:
        run, began = self.run, time.perf_counter()

        def watch(_: Run) -> None:
            if time.perf_counter() > began + limits.SECONDS:
                raise OutOfTime

        try:
            recorded = (self.records.maxlen or 0) if record else 0
            unseen = step - run.steps - recorded
            if unseen > 0 and not run.done:
                self.records.clear()
                run.watch = watch  # type: ignore[method-assign, assignment]
                run.advance(unseen)
            run.watch = lambda _: None  # type: ignore[method-assign, assignment]
            while run.steps < step and (taken := run.step()):
                self.records.append(taken)
            run.advance(0)  # derives what follows from the weights, such as the labels of prototypes
        except OutOfTime:
            pass
        except DivergedError as error:
            self.failure = str(error)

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

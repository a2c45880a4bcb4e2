"""The run that drives an epoch loop in bounded chunks, and keeps its history."""

import contextlib
import copy
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.job import Job
from learnrules.networks.core.monitor import Level
from learnrules.networks.core.runs import Result, Run, Step
from learnrules.rules import schedules
from learnrules.rules.errors import DivergedError, PluginError
from learnrules.rules.settings import number

from . import choice
from . import epochs as loop
from .arithmetic import TRAINING, keys_for
from .jit import Kernel, frozen
from .threads import ONE_AT_A_TIME, BlasPace, one_blas_thread

MOST_HISTORY = 100_000  # longer histories keep every second epoch, then every fourth, and so on
SHARED_BY_BLAS = 9000  # no step with fewer multiplications has a product for which BLAS starts threads
EPOCH_WORK = 90 * choice.CALL  # to order the rows, tally them and decide whether to stop


class Engine(NamedTuple):
    """A network's loop with its arguments.

    For a step that is recorded, the buffers may offer `recording()`, which adds room for the values that the
    loop would overwrite, and `noted()`, which gives those values as entries of the record.
    """

    kernel: Kernel
    values: tuple  # the rule's numbers
    net: Any  # the buffers, among them `parameters`
    inputs: np.ndarray
    targets: np.ndarray
    cost: float  # the multiplications in one step
    work: float  # of one step in NumPy, as `choice.py` counts it
    watched: tuple[str, ...]  # what its history shows
    limit: float = 1e300  # a mean loss above this has diverged
    smooth: bool = True  # its loss settles by degrees
    blas: bool = False


def _tally_of(measure: str) -> str:
    return "sse" if measure.endswith("mse") else measure


def _tallies(job: Job, engine: Engine) -> bool:
    """Whether `stop` is a level of one of the loop's own tallies."""
    level = Level.of(job.stop)
    return level is not None and level.tallied and _tally_of(level.column) in engine.watched


def _plan(job: Job, engine: Engine, first_step: int) -> loop.Plan:
    measure, _, typed = ("none" if job.piece else job.stop).partition(":")
    tally, level = loop.ERRORS if "errors" in engine.watched else loop.LOSS, 0.0
    if typed and not _tallies(job, engine):
        typed = ""  # the monitor watches this level
    if typed:
        tally = loop.TALLIES.index(_tally_of(measure))
        cells = engine.targets.size
        scale = {"loss": job.rows, "errors": job.rows if typed.endswith("%") else 1, "sse": 1}.get(measure, cells)
        level = scale * number(typed) ** (2 if measure == "rmse" else 1) * (1 - 1e-12)
    return loop.Plan(
        rows=job.rows,
        batch=job.batch_rows,
        epochs=min(job.epochs, 1) if job.piece else job.epochs,
        last_step=first_step + job.max_steps if job.max_steps and not job.piece else -1,
        order=loop.ORDERS.index(job.order),
        stop=loop.LEVEL if typed else loop.CONVERGED if measure == "converged" else loop.RUNNING,
        measure=tally,
        level=float(level),
        good=0.01 if engine.smooth and job.classes and "errors" in engine.watched else 0.0,
        steady=1e-10 if engine.smooth else 0.0,
        limit=engine.limit,
        fall=0.0,
        check=1 if job.rows <= 2000 else job.rows // 100,
    )


class EpochRun(Run):
    """With `seeds`, it trains a lane for each, and leaves the outcome in `log` instead of in the network."""

    def __init__(self, network: Any, job: Job, engine: Engine, seeds: Any = None) -> None:
        super().__init__(network)
        self.job, self.engine, self.alone = job, engine, seeds is None
        self.X, self.D, self.before = frozen(engine.inputs), frozen(engine.targets), network.result_
        self.first_step = int(network.state_.get("steps", 0))
        self.plan, self.steps_per_epoch = _plan(job, engine, self.first_step), job.steps_per_epoch
        self.tallies = _tallies(job, engine)
        self.pockets = getattr(job, "keep", "last") == "best"
        keys = keys_for(job.random_state if seeds is None else seeds, TRAINING)
        lanes, parameters = len(keys), engine.net.parameters
        order, copies = np.arange(job.rows, dtype=np.int32)[None], lanes * (1 + measures(job))
        self.log = loop.Log(
            clock=np.array([0, 0, self.first_step], np.int64),
            order=order if copies == 1 else order.repeat(copies, 0),
            keys=keys,
            tally=np.zeros((4, lanes)),
            measured=np.zeros((4, lanes)),
            previous=np.full(lanes, np.inf),
            stop=np.zeros(lanes, np.int64),
            ending=np.zeros(lanes, np.int64),
            epochs=np.zeros(lanes, np.int64),
            updates=np.zeros(lanes, np.int64),
            kept=parameters.copy(),
            fewest=np.full(1, np.inf),
            rates=np.empty(0),
            history=np.empty((0, 6)),
        )
        self.best: tuple[float, int, Any] = (math.inf, 0, None)  # the lowest validation loss, when, and with what
        self.pace = BlasPace()
        choice.charge(engine.kernel, runs=1)
        self.failure: DivergedError | None = None
        self.read_buffers: Callable[[], None] | None = None  # set while a step is recorded
        self.stop, self.done = ("running", False) if self.plan.epochs else ("epochs", True)
        if self.alone:
            network._show(self.log.kept if self.pockets else parameters)
            self._publish(settle=self.done or job.X.size < 2**16)

    def advance(self, steps: int, settle: bool = True) -> None:
        if self.failure:
            raise self.failure
        try:
            while steps > 0 and not self.done:
                before = self.steps
                self._chunk(steps)
                steps -= self.steps - before
                self.watch(self)
        finally:
            if self.alone:
                self._publish(settle or self.done)

    def step(self) -> Step | None:
        if self.failure:
            raise self.failure
        if self.done:
            return None
        engine = self.engine
        entries: dict[str, Any] = {}
        if hasattr(engine.net, "recording"):
            self.engine = engine._replace(net=engine.net.recording())
        self.read_buffers = self._reader(entries)
        try:
            self.advance(1, settle=self.job.X.size < 2**16)
        except DivergedError as error:  # the step that shows it is still worth seeing
            self.failure, self.done = error, False
        finally:
            self.engine = engine
            self.read_buffers = None
        if not entries:
            return self.step()  # no misclassified row was left, or the step failed
        return self._record(**entries)

    def _reader(self, entries: dict[str, Any]) -> Callable[[], None]:
        """Note how things stand, and return the function that fills `entries` once the next step is taken."""
        epoch, row, _ = self.log.clock.tolist()
        taken = self.steps
        rates, fall = self._rates(np.array([epoch]))
        tally = self.log.tally[:, 0].copy() if row else np.zeros(len(loop.TALLIES))
        before = self.network._snapshot(self)

        def read() -> None:
            if self.steps == taken:
                return
            rows = self.log.order[0, row : row + self.plan.batch].astype(int)
            loss, _, _, updated = self.log.tally[:, 0] - tally
            entries.update(epoch=self.before.epochs + epoch + 1, rows=rows, rate=float(rates[0] - fall * row))
            entries.update(loss=loss / len(rows), updated=bool(updated))
            entries.update(self.network._describe(self, rows, before))
            if hasattr(self.engine.net, "noted"):
                entries.update(self.engine.net.noted())
            if self.pockets or self.job.stop == "validation":
                entries.update(self._present_weights())

        return read

    def _present_weights(self) -> dict[str, list[np.ndarray]]:
        """The weights that the step left, in a run whose network may hold earlier ones that were better."""
        twin = copy.copy(self.network)
        twin._show(self.engine.net.parameters.copy())
        return {"new_weights": twin.weights_, "new_biases": twin.biases_}

    def _rates(self, epochs: np.ndarray) -> tuple[np.ndarray, float]:
        """The rate at the start of these epochs, and its fall with each row."""
        job = self.job
        schedule = "constant" if job.piece and job.schedule == "linear" else job.schedule  # no end is in sight
        rate = getattr(job, "rate", 1.0)
        rates, fall = schedules.rates(schedule, rate, epochs + self.before.epochs, job.epochs, job.factor)
        return rates, fall / job.rows

    @contextlib.contextmanager
    def _turn(self, compiled: bool) -> Iterator[None]:
        """BLAS would share out even a small product, and on a busy machine its threads then wait for each other."""
        with contextlib.ExitStack() as held:
            if self.engine.blas:
                held.enter_context(self.pace.turn())
            elif not compiled:
                held.enter_context(ONE_AT_A_TIME)
                if self.engine.cost > SHARED_BY_BLAS:
                    held.enter_context(one_blas_thread())
            yield

    def _sure_steps(self, epoch: int) -> int:
        """The steps that are still to come, or a few epochs' worth if the run may stop early."""
        epochs = self.plan.epochs - epoch
        steps = (epochs if self.job.stop == "none" else min(epochs, 5)) * self.steps_per_epoch
        return min(steps, self.job.max_steps or steps)

    def _step_work(self, compiled: bool) -> float:
        """The seconds that a step takes, with its share of any search through the rows."""
        engine = self.engine
        searches = self.job.rows / self.plan.check if self.pockets or self.job.order == "misclassified" else 1
        if compiled:
            return (engine.cost * searches + 500) / (2e10 if engine.blas else 5e9)
        work = engine.work * (1 if searches == 1 else 1 + searches / 1000 if self.pockets else 10)
        return work + EPOCH_WORK / self.steps_per_epoch

    def _numbers(self) -> int:
        return max(self.X.size, self.engine.net.parameters.size)

    def planned_work(self) -> float:
        steps = self.plan.epochs * self.steps_per_epoch
        return min(steps, self.job.max_steps or steps) * self._step_work(self._numbers() >= choice.LARGE)

    def _chunk(self, steps: int) -> None:
        """Run for about a tenth of a second at most, since Ctrl-C waits for a compiled call."""
        engine, epoch = self.engine, int(self.log.clock[loop.EPOCH])
        numbers = 0 if self.read_buffers else self._numbers()  # one recorded step is small
        compiled = engine.kernel.compiles(self._step_work(False) * min(steps, self._sure_steps(epoch)), numbers)
        work = self._step_work(compiled)
        steps, taken = min(steps, int((0.1 if compiled else 0.05) / work) + 1), self.steps
        covered = min(self.plan.epochs - epoch, steps // self.steps_per_epoch + 2, 2**14)
        if self.job.held or self.monitor:  # each epoch's weights are measured
            covered = 1
        rates, fall = self._rates(np.arange(epoch, epoch + covered))
        self.log = log = self.log._replace(rates=rates, history=np.empty((covered, 6)))
        try:
            with self._turn(compiled):
                plan = self.plan._replace(fall=fall, glance=32 if compiled else 1024)
                engine.kernel(compiled, engine.values, engine.net, self.X, self.D, plan, log, steps)
        except PluginError:
            raise
        except (ArithmeticError, ValueError):  # what compiled code would have turned into infinity or NaN
            log.stop[:] = loop.DIVERGED
        finally:
            self.steps, ended = (int(log.clock[loop.STEP]) - self.first_step, int(log.clock[loop.EPOCH]) - epoch)
            self.done = bool(log.stop.all())
        choice.charge(engine.kernel, work * (self.steps - taken))
        if self.read_buffers:  # before the review, which may go back to earlier weights
            with np.errstate(all="ignore"):
                self.read_buffers()
        if self.alone:
            self._review(epoch, log.history[:ended], rates[:ended])

    def _review(self, epoch: int, lines: np.ndarray, rates: np.ndarray) -> None:
        """Take in the epochs that have ended."""
        log, job = self.log, self.job
        self.stop = loop.STOPS[log.stop[0]]
        if self.stop == "diverged" or not np.abs(self.engine.net.parameters).max() < largest_weight(job.X):
            self.stop, self.done = "diverged", True
            when = int(log.clock[loop.EPOCH]) + (log.clock[loop.ROW] > 0 or not len(lines))
            cure = self.network._cure(job)
            raise DivergedError(
                f"Diverged in epoch {when + self.before.epochs}: {self.network._divergence(job)}. {cure}"
            )
        if not len(lines):
            return
        if self.one_more()[0]:
            lines, rates = (np.vstack([lines, [*log.measured[:, 0], *lines[-1, 4:]]]), np.append(rates, rates[-1]))
            log.epochs[0] += 1
        seen = np.maximum(lines[:, 4], 1)
        values = dict(zip(loop.TALLIES, lines.T)) | {"length": lines[:, 5]}
        values |= {"loss": lines[:, loop.LOSS] / seen, "accuracy": 1 - lines[:, loop.ERRORS] / seen}
        new = {"epoch": self.before.epochs + epoch + 1 + np.arange(len(lines)), "rate": rates}
        new |= {
            name: values[name].astype(int if name in ("errors", "updates") else float) for name in self.engine.watched
        }
        new |= {name: np.full(len(lines), value) for name, value in self._measure(epoch + 1).items()}
        self.network.history_ = _extended(self.network.history_, new)

    def one_more(self) -> np.ndarray:
        """A whole batch is measured before it changes anything, so the epoch that sees the level counts too."""
        whole = self.steps_per_epoch == 1 and measures(self.job)
        return whole & (self.log.stop == loop.LEVEL) & (self.log.epochs < self.job.epochs)

    def _measure(self, epoch: int) -> dict[str, float]:
        """The validation loss and any further measures of an epoch that has ended. They may end the run."""
        if not (self.job.held or self.monitor):
            return {}
        self._publish(settle=True)
        line = {"validation_loss": self.network.loss(*self.job.held)} if self.job.held else {}
        if self.monitor:
            line |= self.monitor.line()
            if self.monitor.reached(line):
                self.stop, self.done = "level", True
        if self.job.stop == "validation" and self.job.held:
            badness = self.monitor.badness(line) if self.monitor else None
            self._keep_best(epoch, line["validation_loss"] if badness is None else badness)
        return line

    def _keep_best(self, epoch: int, badness: float) -> None:
        """Note the best epoch so far. Go back to it when the patience has run out, or the run has ended."""
        parameters = self.log.kept if self.pockets else self.engine.net.parameters  # those that the network shows
        self.best = min(self.best, (badness, epoch, parameters.copy()), key=lambda entry: entry[0])
        if epoch - self.best[1] >= self.job.patience:
            self.stop, self.done = "validation", True
        if self.done and self.best[2] is not None:
            parameters[:] = self.best[2]

    def _publish(self, settle: bool) -> None:
        log, begun = self.log, bool(self.log.clock[loop.ROW])
        epochs, updates = log.epochs[0] + begun, log.updates[0] + begun * log.tally[loop.UPDATES, 0]
        self.network.result_ = Result(self.stop, self.before.epochs + int(epochs), self.before.updates + int(updates))
        self.network.state_["steps"] = log.clock[loop.STEP :].reshape(()).copy()
        if settle and self.stop != "diverged":
            self.network._settle(self)


def largest_weight(X: np.ndarray) -> float:
    """Beyond this a weight has diverged, even if it is still finite."""
    return 1e100 if X.dtype == float else 1e30


def measures(job: Job) -> bool:
    """Whether the loop must be able to tally rows without learning from them."""
    searches = job.order == "misclassified" or getattr(job, "keep", "last") == "best"
    level = Level.of(job.stop)
    checks = (level is not None and level.tallied) or (job.stop == "converged" and job.order == "random")
    return "loss" in job.network.settings and (searches or checks)


def _extended(history: dict[str, np.ndarray], new: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    if history:
        blank = np.full(len(new["epoch"]), np.nan)
        before = np.full(len(history["epoch"]), np.nan)
        new = {name: np.concatenate([history.get(name, before), new.get(name, blank)]) for name in history | new}
    if len(epoch := new["epoch"]) <= MOST_HISTORY:
        return new
    kept = (epoch - 1) % 2 ** math.ceil(math.log2(2 * epoch[-1] / MOST_HISTORY)) == 0
    kept[-1] = True
    return {name: values[kept] for name, values in new.items()}

"""The loop that every iterative network trains in: order the rows, take steps, and decide when to stop.

It can run several seeds at once. Each is a *lane*: the last axis of the tallies and of the parameters.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from .arithmetic import below, draw, real, shuffle, stream

ORDERS = ("given", "shuffle", "shuffle-once", "random", "misclassified")
GIVEN, SHUFFLE, SHUFFLE_ONCE, RANDOM, MISCLASSIFIED = range(5)
STOPS = ("running", "epochs", "max_steps", "converged", "level", "diverged")
RUNNING, EPOCHS, MAX_STEPS, CONVERGED, LEVEL, DIVERGED = range(6)
TALLIES = ("loss", "sse", "errors", "updates")
LOSS, SSE, ERRORS, UPDATES = range(4)
EPOCH, ROW, STEP = range(3)


class Plan(NamedTuple):
    """The settings of a run, as the loop takes them."""

    rows: int
    batch: int
    epochs: int
    last_step: int
    order: int
    stop: int  # CONVERGED, LEVEL, or RUNNING to run on
    measure: int  # the tally that a level, or the pocket, looks at
    level: float
    good: float  # an epoch without errors has converged below this loss
    steady: float  # and any epoch has, whose loss changed by less than this share
    limit: float  # a loss above this has diverged
    fall: float  # of the rate, with each row
    check: int  # the pocket looks at every so many updates


class Log(NamedTuple):
    """Where a run stands. The loop writes to it in place."""

    clock: np.ndarray  # EPOCH, ROW, STEP
    order: np.ndarray  # the rows in this epoch's order for each lane, and then as they were given, to measure by
    keys: np.ndarray  # each lane's random key
    tally: np.ndarray  # TALLIES so far in this epoch, each row counted before its update
    measured: np.ndarray  # TALLIES of the present weights
    previous: np.ndarray  # the last epoch's loss
    stop: np.ndarray
    epochs: np.ndarray
    updates: np.ndarray
    kept: np.ndarray  # parameters set aside: the best so far, or a lane's when it stopped
    fewest: np.ndarray  # the measure of the best
    rates: np.ndarray  # for the coming epochs
    history: np.ndarray  # for the coming epochs: the first lane's TALLIES, the rows seen, the parameters' length


class Turn(NamedTuple):
    """One step: it takes rows order[lane, first : first + count]."""

    order: np.ndarray
    in_order: bool  # every lane takes the rows as they were given
    first: int
    rows: int
    keys: np.ndarray
    step: int
    rate: float
    progress: float  # 0 in the first epoch, 1 in the last


def epoch_loop(
    learn: Callable, assess: Any = None, lanes: int = 1, hunts: bool = False, pockets: bool = False
) -> Callable:
    """Build the loop around `learn`, which takes one step, and `assess`, which only tallies its rows.

    With `hunts` each step takes a random misclassified row. With `pockets` the best parameters are kept.
    """
    measures = assess is not None

    def tally_rows(net: Any, X: Any, D: Any, log: Log, order: Any, first: int, last: int) -> None:
        assess(net, X, D, Turn(order, not hunts, first, last - first, log.keys, 0, 0.0, 0.0), log.measured)

    def measure(net: Any, X: Any, D: Any, plan: Plan, log: Log, enough: float) -> None:
        """Tally the present weights on every row, or until the measure is `enough`."""
        clear(log.measured)
        for first in range(0, plan.rows, 32):
            if log.measured[plan.measure, 0] < enough:
                tally_rows(net, X, D, log, log.order[lanes:], first, min(first + 32, plan.rows))

    def hunt(net: Any, X: Any, D: Any, plan: Plan, log: Log, row: int, step: int) -> bool:
        """Bring a random misclassified row to this place in the order, if there is one."""
        clear(log.measured)
        for place in range(plan.rows):
            draw(log.order[0], place, stream(log.keys[0], 2 * step))
            tally_rows(net, X, D, log, log.order, place, place + 1)
            if log.measured[ERRORS, 0] > 0:
                log.order[0, row], log.order[0, place] = log.order[0, place], log.order[0, row]
                return True
        return False

    def keep(net: Any, log: Log, lane: int) -> None:
        for i in range(lane, len(log.kept), lanes):
            log.kept[i] = net.parameters[i]

    def offer(net: Any, X: Any, D: Any, plan: Plan, log: Log) -> None:
        measure(net, X, D, plan, log, log.fewest[0])
        if log.measured[plan.measure, 0] < log.fewest[0]:
            log.fewest[0] = log.measured[plan.measure, 0]
            keep(net, log, 0)

    def end_epoch(net: Any, X: Any, D: Any, plan: Plan, log: Log, seen: int, step: int, line: Any) -> bool:
        for i in range(4):
            line[i] = log.tally[i, 0]
        line[4], line[5] = seen, length(net.parameters) if lanes == 1 else 0.0
        if measures:
            measure(net, X, D, plan, log, math.inf if plan.stop != RUNNING else 0.0)
        running = False
        for lane in range(lanes):
            if log.stop[lane] == RUNNING:
                log.epochs[lane] += 1
                log.updates[lane] += np.int64(log.tally[UPDATES, lane])
                log.stop[lane] = verdict(plan, log, log.measured if measures else log.tally, lane, seen, step)
                running |= log.stop[lane] == RUNNING
                if lanes > 1 and log.stop[lane] != RUNNING:
                    keep(net, log, lane)
        return running

    def loop(values: tuple, net: Any, X: Any, D: Any, plan: Plan, log: Log, steps: int) -> None:
        """Take up to so many steps, within the epochs that `log.rates` covers."""
        epoch, row, step = log.clock[EPOCH], log.clock[ROW], log.clock[STEP]
        start, last, running, offered = epoch, step + steps, True, -1.0
        while running and step < last and epoch - start < len(log.rates):
            if row == 0:
                clear(log.tally)
                for lane in range(0 if plan.order == GIVEN else lanes):
                    arrange(log.order[lane], plan.order, epoch, stream(log.keys[lane], 2 * step))
            count, found = min(plan.batch, plan.rows - row), True
            if hunts:
                found = hunt(net, X, D, plan, log, row, step)
            if pockets:
                offered = log.tally[UPDATES, 0]
                if epoch + row == 0:
                    offer(net, X, D, plan, log)
            if found:
                rate = real(log.rates[epoch - start] - plan.fall * row)
                progress = real(epoch / max(plan.epochs - 1, 1))
                learn(
                    values,
                    net,
                    X,
                    D,
                    Turn(log.order, plan.order == GIVEN, row, count, log.keys, step, rate, progress),
                    log.tally,
                )
                row, step = row + count, step + 1
            over = row == plan.rows or step == plan.last_step or not found
            if pockets:
                updates = log.tally[UPDATES, 0]
                if over or (updates > offered and updates % plan.check == 0):
                    offer(net, X, D, plan, log)
            if over:
                running = end_epoch(net, X, D, plan, log, row, step, log.history[epoch - start])
                epoch, row = epoch + 1, 0
                if not found:
                    log.stop[0], running = CONVERGED, False
        log.clock[EPOCH], log.clock[ROW], log.clock[STEP] = epoch, row, step

    return loop


def step_key(turn: Turn, lane: int) -> Any:
    """The key of this step's own random numbers. The order of the rows draws on the even ones."""
    return stream(turn.keys[lane], 2 * turn.step + 1)


def clear(table: np.ndarray) -> None:
    for i in range(table.shape[0]):
        for j in range(table.shape[1]):
            table[i, j] = 0.0


def length(parameters: np.ndarray) -> float:
    total = np.float64(0)
    for i in range(len(parameters)):
        total += np.float64(parameters[i]) * parameters[i]
    return math.sqrt(total)


def arrange(order: np.ndarray, how: int, epoch: int, key: Any) -> None:
    if how == SHUFFLE or (how == SHUFFLE_ONCE and epoch == 0):
        shuffle(order, key)
    elif how == RANDOM:
        for place in range(len(order)):
            order[place] = below(key, place, len(order))


def verdict(plan: Plan, log: Log, now: np.ndarray, lane: int, seen: int, step: int) -> int:
    """Why a lane stops after this epoch, if it does. `now` holds the tallies of its present weights."""
    loss, before = log.tally[LOSS, lane] * (1.0 / np.float64(max(seen, 1))), log.previous[lane]
    log.previous[lane] = loss
    if not loss <= plan.limit:
        return DIVERGED
    if plan.stop == LEVEL and (now[plan.measure, lane] < plan.level or now[plan.measure, lane] == 0):
        return LEVEL
    if plan.stop == CONVERGED and seen == plan.rows:
        faultless = now[ERRORS, lane] == 0
        still = log.tally[UPDATES, lane] == 0 and (faultless or plan.order != RANDOM)
        if still or (faultless and loss < plan.good) or abs(loss - before) < plan.steady * loss:
            return CONVERGED
    return MAX_STEPS if step == plan.last_step else EPOCHS if log.epochs[lane] == plan.epochs else RUNNING

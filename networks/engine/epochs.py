"""The loop that every iterative network trains in: order the rows, take steps, and decide when to stop.

It can run several seeds at once. Each is a *lane*: the last axis of the tallies and of the parameters.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from learnrules.rules.arrays import Numbers, where

from .arithmetic import below, stream
from .operations import anything, clear, copy, draw_rows, each, extremes, length, shuffle
from .primitives import real

Array = np.ndarray

ORDERS = ("given", "shuffle", "shuffle-once", "random", "misclassified")
GIVEN, SHUFFLE, SHUFFLE_ONCE, RANDOM, MISCLASSIFIED = range(5)
STOPS = ("running", "epochs", "max_steps", "converged", "level", "diverged", "stalled")
RUNNING, EPOCHS, MAX_STEPS, CONVERGED, LEVEL, DIVERGED, STALLED = range(7)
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
    glance: int = 32  # the rows that are measured at a time


class Log(NamedTuple):
    """Where a run stands. The loop writes to it in place."""

    clock: Array  # EPOCH, ROW, STEP
    order: Array  # the rows in this epoch's order for each lane, and then as they were given, to measure by
    keys: Array  # each lane's random key
    tally: Array  # TALLIES so far in this epoch, each row counted before its update
    measured: Array  # TALLIES of the present weights
    previous: Array  # the last epoch's loss
    stop: Array  # why each lane has stopped
    ending: Array  # the same, for a lane that stopped in the last epoch
    epochs: Array
    updates: Array
    kept: Array  # parameters set aside: the best so far, or a lane's when it stopped
    fewest: Array  # the measure of the best
    rates: Array  # for the coming epochs
    history: Array  # for the coming epochs: the first lane's TALLIES, the rows seen, the parameters' length


class Turn(NamedTuple):
    """One step: it takes the rows order[lane, first : first + rows]."""

    order: Array
    shuffled: bool  # False if every lane takes the rows as they were given
    first: int
    rows: int
    key: Numbers  # the run's random key, or one for each lane
    step: int
    rate: float
    progress: float  # 0 in the first epoch, 1 in the last


class Steps(NamedTuple):
    """What a family gives the loop. Each function takes the family's own buffers, `net`."""

    learn: Callable  # (values, net, X, D, turn, tally): take one step. `values` are the rule's numbers.
    assess: Any = None  # (net, X, D, turn, tally): tally the turn's rows without learning from them
    catch_up: Any = None  # (net, tally): tally the rows that `learn` has left for later
    skip: Any = None  # (net, X, D, turn): how many of the turn's first rows would change and tally nothing


def epoch_loop(steps: Steps, lanes: int = 1, hunts: bool = False, pockets: bool = False) -> Callable:
    """Build the loop around a family's steps.

    With `hunts` each step takes a random misclassified row. With `pockets` the best parameters are kept.
    """
    learn, assess, catch_up, skip = steps
    measures, defers, skips, alone = assess is not None, catch_up is not None, skip is not None, lanes == 1

    def loop(values: tuple, net: Any, X: Array, D: Array, plan: Plan, log: Log, steps: int) -> None:
        """Take up to so many steps, within the epochs that `log.rates` covers."""
        epoch, row, step = int(log.clock[EPOCH]), int(log.clock[ROW]), int(log.clock[STEP])
        start, running, offered = epoch, True, -1.0
        last = step + steps if plan.last_step < 0 else min(step + steps, plan.last_step)
        key = log.keys[0] if alone else log.keys
        while running and step < last and epoch - start < len(log.rates):
            if row == 0:
                clear(log.tally)
                arrange(log.order[:lanes], plan.order, epoch, key, 2 * step)
            count, found = min(plan.batch, plan.rows - row), True
            if hunts:
                found = hunt(net, X, D, plan, log, row, step)
            if pockets:
                offered = log.tally[UPDATES, 0]
                if epoch + row == 0:
                    offer(net, X, D, plan, log)
            if skips:
                ahead = min(plan.rows - row, last - step) - 1  # the last row is never skipped
                if ahead > 4:
                    idle = skip(net, X, D, Turn(log.order, plan.order != GIVEN, row, ahead, key, step, 0.0, 0.0))
                    row, step = row + idle, step + idle
            if found:
                rate = real(log.rates[epoch - start] - plan.fall * row)
                progress = real(epoch / max(plan.epochs - 1, 1))
                turn = Turn(log.order, plan.order != GIVEN, row, count, key, step, rate, progress)
                learn(values, net, X, D, turn, log.tally)
                row, step = row + count, step + 1
            over = row == plan.rows or step == plan.last_step or not found
            if pockets:
                updates = log.tally[UPDATES, 0]
                if over or (updates > offered and updates % plan.check == 0):
                    offer(net, X, D, plan, log)
            if defers:  # noqa: SIM102  (the compiler drops a branch only if it tests a constant alone)
                if over or step == last:
                    catch_up(net, log.tally)
            if over:
                running = end_epoch(net, X, D, plan, log, row, step, log.history[epoch - start])
                epoch, row = epoch + 1, 0
                if not found:
                    log.stop[0], running = CONVERGED, False
        log.clock[EPOCH], log.clock[ROW], log.clock[STEP] = epoch, row, step

    def end_epoch(net: Any, X: Array, D: Array, plan: Plan, log: Log, seen: int, step: int, line: Array) -> bool:
        """Write the epoch's line of the history, and say whether some lane goes on."""
        if alone:
            for i in range(4):
                line[i] = log.tally[i, 0]
            line[4], line[5] = seen, length(net.parameters)
        now = log.tally
        if measures:
            now = log.measured
            measure(net, X, D, plan, log, math.inf if plan.stop != RUNNING else 0.0)
        facts = (log.tally[LOSS], log.tally[UPDATES], now[plan.measure], now[ERRORS])
        state = (log.previous, log.stop, log.epochs, log.updates)
        judge(*((plan, seen, step) + facts + state + state + (log.ending,)))  # noqa: RUF005
        if alone:
            return log.stop[0] == RUNNING
        if not anything(log.ending):
            return True
        set_aside(log.ending, net.parameters, log.kept, log.kept)
        return extremes(log.stop)[0] == RUNNING

    def measure(net: Any, X: Array, D: Array, plan: Plan, log: Log, enough: float) -> None:
        """Tally the present weights on every row, or until the measure is `enough`."""
        clear(log.measured)
        for first in range(0, plan.rows, plan.glance):
            if log.measured[plan.measure, 0] < enough:
                turn = Turn(log.order[lanes:], False, first, min(plan.glance, plan.rows - first), 0, 0, 0.0, 0.0)
                assess(net, X, D, turn, log.measured)

    def hunt(net: Any, X: Array, D: Array, plan: Plan, log: Log, row: int, step: int) -> bool:
        """Bring a random misclassified row to this place in the order, if there is one."""
        order, key = log.order[0], stream(log.keys[0], 2 * step)
        clear(log.measured)
        for place in range(plan.rows):
            other = place + below(key, place, plan.rows - place)
            order[place], order[other] = order[other], order[place]
            assess(net, X, D, Turn(log.order, False, place, 1, 0, 0, 0.0, 0.0), log.measured)
            if log.measured[ERRORS, 0] > 0:
                order[row], order[place] = order[place], order[row]
                return True
        return False

    def offer(net: Any, X: Array, D: Array, plan: Plan, log: Log) -> None:
        """Put the present weights in the pocket, if they are the best so far."""
        measure(net, X, D, plan, log, log.fewest[0])
        if log.measured[plan.measure, 0] < log.fewest[0]:
            log.fewest[0] = log.measured[plan.measure, 0]
            copy(net.parameters, log.kept)

    vars(loop)["learn"] = learn  # for a replay of one step
    return loop


def arrange(orders: Array, how: int, epoch: int, key: Numbers, salt: int) -> None:
    """Put the rows in their order for this epoch. Each lane has a key and a row of `orders`."""
    if how == SHUFFLE or (how == SHUFFLE_ONCE and epoch == 0):
        shuffle(key, salt, orders)
    elif how == RANDOM:
        draw_rows(key, salt, orders)


def _verdict(
    plan: Plan, seen: int, step: int,
    total_loss: Numbers, changes: Numbers, measured: Numbers, errors: Numbers,
    previous: Numbers, stop: Numbers, epochs: Numbers, updates: Numbers,
) -> tuple[Numbers, ...]:  # fmt: skip
    """Close an epoch in a lane: its mean loss, why it has stopped, its epochs and updates, and why it stops now."""
    loss, running = total_loss * (1.0 / np.float64(max(seen, 1))), stop == RUNNING
    epochs = epochs + running
    why = where(epochs == plan.epochs, EPOCHS, RUNNING) if step != plan.last_step else MAX_STEPS
    if plan.stop == CONVERGED and seen == plan.rows:
        faultless = errors == 0
        still = (changes == 0) & (faultless | (plan.order != RANDOM))
        settled = (faultless & (loss < plan.good)) | (abs(loss - previous) < plan.steady * loss)
        why = where(still | settled, CONVERGED, why)
        if plan.steady == 0.0:  # threshold units, whose mistakes no longer change the weights
            why = where(still & (errors > 0), STALLED, why)
    if plan.stop == LEVEL:
        why = where((measured < plan.level) | (measured == 0), LEVEL, why)
    why = where(running, where(loss <= plan.limit, why, DIVERGED), RUNNING)
    return loss, stop + why, epochs, updates + np.int64(changes) * running, why


judge = each(_verdict, results=5)
set_aside = each(lambda ending, present, kept: where(ending != RUNNING, present, kept))

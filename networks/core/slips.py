"""The slips that need nothing of a family but its step."""

import functools
import itertools
from collections.abc import Iterator

import numpy as np

from .replay import Array, Move, Replay, Slip, State

EXPLANATIONS = {
    "sign": "You moved the values the wrong way: check the sign of the error and of the update.",
    "no-rate": "You left out the learning rate.",
    "factor": "Your change is half or twice the right one.",
    "no-bias": "You left out the bias.",
    "no-slope": "You left out the slope f′(net).",
    "new-weights": "You found the hidden errors from weights that you had already updated.",
    "batch": "You mixed up online and batch learning: check which weights each row should use.",
    "order": "You took the rows or the units in another order.",
    "tie": "You decided a tie the other way.",
    "coding": "You mixed up the values 0 and 1 with −1 and +1.",
    "winner": "You chose the wrong winner.",
    "diagonal": "You mixed up whether a unit is connected to itself: check the diagonal of the weights.",
    "synchronous": "You mixed up updating all units at once with updating one at a time.",
    "activation": "You used the wrong output function.",
    "left-out": "You left out a part of the step, such as the momentum, the decay or the neighbours.",
    "scaled": "You divided the weights by the number of units or of patterns.",
    "no-update": "You did not change anything in a step that should.",
}
LEFT_OUT: list[tuple[str, object, str]] = [  # a setting, its value when it is off, and what a student did
    ("momentum", 0.0, "You left out the momentum."),
    ("decay", 0.0, "You left out the decay."),
    ("l1", 0.0, "You left out the penalty."),
    ("l2", 0.0, "You left out the penalty."),
    ("bounds", None, "You did not clip the weights."),
    ("normalize", False, "You did not bring the weights back to length 1."),
    ("conscience", 0.0, "You left out the conscience."),
    ("forgetting", 1.0, "You left out the forgetting factor."),
]


def change_times(replay: Replay, factor: float | Array, move: Move | None = None) -> Move:
    """The step with its change multiplied by a number, or by a number for each value."""

    def scaled(k: int, state: State) -> State:
        after = (move or replay.step)(k, state)
        return replay.written(after, state.values + factor * (after.values - state.values))

    return scaled


def wrong_sign(replay: Replay) -> Slip:
    words = "Your change has the wrong sign: check the sign of the error, and that you add the change."
    return Slip("sign", words, change_times(replay, -1))


def wrong_factors(replay: Replay, rate: float | None = None) -> list[Slip]:
    """Twice the change, and half of it."""
    return [
        Slip("factor", words, change_times(replay, factor), {"rate": factor * rate} if rate else {})
        for factor, words in [(2, "Your change is twice the right one."), (0.5, "Your change is half the right one.")]
    ]


def no_update(replay: Replay) -> Slip:
    return Slip("no-update", "You left the values as they were.", change_times(replay, 0))


def from_epoch_start(replay: Replay, share: float = 1.0) -> Move:
    """Each change is found from the values with which the epoch began, and this share of it is added at once."""

    def move(k: int, state: State) -> State:
        after = replay.step(k, state._replace(values=state.epoch_start))
        return after._replace(values=state.values + share * (after.values - state.epoch_start))

    return move


def other_orders(replay: Replay, items: str = "rows") -> Iterator[tuple[tuple[int, ...], Slip]]:
    """Other orders of an epoch's items, the reverse first. Among them, each step takes each item."""

    def move(order: tuple[int, ...], k: int, state: State) -> State:
        place = k % len(order)
        return replay.step(k, state, item=k - place + order[place])

    for order in _orders(replay.per_epoch):
        yield order, Slip("order", f"You took the {items} in another order.", functools.partial(move, order))


def _orders(count: int) -> list[tuple[int, ...]]:
    """Every order of a few items. Of more, those that start elsewhere or that swap two neighbours."""
    given = tuple(range(count))
    orders = [given[::-1]]
    if count <= 4:
        orders += itertools.permutations(given)
    elif count <= 30:
        orders += [given[first:] + given[:first] for first in given]
        orders += [(*given[:i], i + 1, i, *given[i + 2 :]) for i in given[:-1]]
    return [order for order in dict.fromkeys(orders) if order != given]


def left_out(replay: Replay) -> Iterator[Slip]:
    """Each further term that the exercise has, switched off."""
    for name, off, words in LEFT_OUT:
        if replay.acts(name) and replay.net.settings_[name] != off:
            yield replay.under("left-out", words, **{name: off})


def other_coding(values: Array) -> Array | None:
    """Values of 0 and 1 as −1 and +1, or the reverse. None if they are neither."""
    found = set(values.ravel().tolist()) - {1}
    if found == {0}:
        return 2 * values - 1
    return np.maximum(values, 0) if found == {-1} else None

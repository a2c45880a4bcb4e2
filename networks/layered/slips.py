"""The slips of a student who trains layers of units. Each function yields one kind, the most usual way first."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import numpy as np

from learnrules.networks.core.replay import Array, Slip, State
from learnrules.networks.core.slips import change_times, other_coding

from .activations import Activation, Step
from .stack import Stack

if TYPE_CHECKING:
    from .replay import LayeredReplay

TIES = {"high": "the high output", "low": "the low output", "zero": "the output 0"}


def _thresholds(replay: "LayeredReplay") -> list[Step]:
    return [function for function in replay.shape.activations if isinstance(function, Step)]


def _thresholds_but(replay: "LayeredReplay", **changes: object) -> tuple[Activation, ...]:
    return tuple(f.but(**changes) if isinstance(f, Step) else f for f in replay.shape.activations)


def no_slope(replay: "LayeredReplay") -> Iterator[Slip]:
    def flatten(layers: range, stack: Stack) -> None:
        for layer in layers:
            stack.signals[layer].slope.fill(1.0)

    functions = replay.shape.activations
    if not replay.run.job.reads & {"slope", "delta"} or all(function.name == "linear" for function in functions):
        return
    top = len(functions) - 1
    places = {"": range(top + 1)}
    if top:
        places |= {" of the hidden units": range(top), " of the output units": range(top, top + 1)}
    for where, layers in places.items():
        move = replay.meddled(functools.partial(flatten, layers))
        yield Slip("no-slope", f"You left out the slope f′(net){where}.", move)

    def of_net(stack: Stack) -> None:
        for function, now in zip(functions, stack.signals):
            now.slope[:] = function.slope(now.net, now.net)

    yield Slip("no-slope", "You put the net input into the slope's formula, in place of y.", replay.meddled(of_net))


def new_weights(replay: "LayeredReplay") -> Iterator[Slip]:
    """From the top down, the step is taken again with the layers that are done swapped in for the backward pass."""

    def move(k: int, state: State) -> State:
        after = replay.step(k, state)
        for layer in reversed(range(len(replay.stack.layers) - 1)):
            done = replay.layer_of > layer
            again = replay.meddled(functools.partial(swap_in, done, after.values))(k, state)
            after = again._replace(values=np.where(done, after.values, again.values))
        return after

    def swap_in(done: Array, values: Array, stack: Stack) -> None:
        stack.parameters[replay.places[done]] = values[done]

    if len(replay.stack.layers) > 1 and replay.run.job.reads & {"error", "delta"}:
        words = "You found the hidden errors from weights that you had already updated. Use the old ones."
        yield Slip("new-weights", words, move)


def ties(replay: "LayeredReplay") -> Iterator[Slip]:
    def as_mistake(stack: Stack) -> None:
        top = stack.signals[-1]
        top.y[:] = np.where(top.net == 0, low + 1 - top.d, top.y)

    def as_right(stack: Stack) -> None:
        top = stack.signals[-1]
        top.y[:] = np.where(top.net == 0, top.d, top.y)

    def as_half(stack: Stack) -> None:
        top = stack.signals[-1]
        top.y[top.net == 0] = 0.5

    thresholds = _thresholds(replay)
    if not thresholds or replay.method.clamped:
        return
    low = thresholds[-1].low
    for tie, output in TIES.items():
        if tie != thresholds[-1].tie and (tie != "zero" or low):
            move = functools.partial(replay.step, learn=replay.learner(activations=_thresholds_but(replay, tie=tie)))
            yield Slip("tie", f"You gave {output} at a net input of 0.", move, {"tie": tie})
    if replay.run.job.teacher and replay.shape.activations[-1].threshold:
        yield Slip("tie", "You counted a net input of 0 as a mistake.", replay.meddled(as_mistake))
        yield Slip("tie", "You made no update at a net input of 0.", replay.meddled(as_right))
    if not low:
        yield Slip("tie", "You gave the output ½ at a net input of 0.", replay.meddled(as_half))


def codings(replay: "LayeredReplay") -> Iterator[Slip]:
    """The other coding in the outputs, the targets or the inputs, and in any of them together."""
    parts: dict[str, dict[str, Callable | Array]] = {}
    lows = {}
    if thresholds := _thresholds(replay):
        lows["outputs"] = -1 - thresholds[-1].low
        parts["outputs"] = {"learn": replay.learner(activations=_thresholds_but(replay, low=lows["outputs"]))}
    given = {"targets": replay.run.D, "inputs": replay.run.X} if replay.run.job.teacher else {"inputs": replay.run.X}
    for name, values in given.items():
        if (other := other_coding(values)) is not None:
            lows[name] = other.min()
            parts[name] = {name: other}
    usual = tuple(name for name in parts if name != "inputs")
    every = [chosen for count in (1, 2, 3) for chosen in itertools.combinations(parts, count)]
    for chosen in sorted(every, key=lambda chosen: chosen != usual):
        keywords = {keyword: value for name in chosen for keyword, value in parts[name].items()}
        used = [f"{'−1 and +1' if lows[name] else '0 and 1'} for the {name}" for name in chosen]
        settings = {"coding": "bipolar" if lows[chosen[0]] else "binary"} if chosen == usual else {}
        move = functools.partial(replay.step, **keywords)  # type: ignore[arg-type]
        yield Slip("coding", f"You used {', and '.join(used)}.", move, dict(settings))


def batches(replay: "LayeredReplay") -> Iterator[Slip]:
    """In an exercise that takes several rows in a step."""

    def online(k: int, state: State) -> State:
        for row in replay.rows_at(k):
            state = replay.step(k, state, rows=np.array([row]))
        return state

    job = replay.run.job
    if job.batch_rows > 1:
        yield Slip("batch", "You updated after each row, but here a batch makes one update.", online, {"batch": 1})
        if job.reduce == "mean":
            words = "You added up the changes of the batch, but here their mean is taken."
            yield Slip("batch", words, replay.rate_times(job.batch_rows), {"reduce": "sum"})
        else:
            words = "You took the mean of the batch's changes, but here they are added up."
            yield Slip("batch", words, replay.rate_times(1 / job.batch_rows), {"reduce": "mean"})


def biases(replay: "LayeredReplay") -> Iterator[Slip]:
    def without_bias(k: int, state: State) -> State:
        bare = np.where(replay.is_bias, 0.0, state.values)
        after = replay.step(k, state._replace(values=bare))
        return after._replace(values=after.values + state.values - bare)

    if not replay.is_bias.any():
        return
    yield Slip("no-bias", "You left the bias out of the net input.", without_bias)
    if replay.run.job.bias is True:
        move = change_times(replay, ~replay.is_bias, without_bias)
        yield Slip("no-bias", "You left the bias out of the net input, and did not update it.", move)
        for where, layers in _parts(replay).items():
            move = change_times(replay, ~(replay.is_bias & layers))
            yield Slip("no-bias", f"You did not update the biases of the {where} units.", move)
        words = "You left the learning rate out of the change of the bias."
        yield Slip("no-rate", words, change_times(replay, np.where(replay.is_bias, 1 / (replay.rate or 1), 1)))


def _parts(replay: "LayeredReplay") -> dict[str, Array]:
    """Which values belong to the hidden units, and which to the output units, if there are both."""
    hidden = replay.layer_of < replay.layer_of.max()
    return {"hidden": hidden, "output": ~hidden} if hidden.any() else {}


def one_part(replay: "LayeredReplay") -> Iterator[Slip]:
    """A slip in the hidden layers alone, or in the output layer alone."""
    for where, layers in _parts(replay).items():
        words = f"Your changes for the {where} units have the wrong sign."
        yield Slip("sign", words, change_times(replay, np.where(layers, -1, 1)))
        yield Slip("no-update", f"You did not update the {where} units.", change_times(replay, ~layers))


def outputs(replay: "LayeredReplay") -> Iterator[Slip]:
    def net_as_output(stack: Stack) -> None:
        stack.signals[-1].y[:] = stack.signals[-1].net

    def thresholded(stack: Stack) -> None:
        top = stack.signals[-1]
        top.y[:] = np.where(top.net > 0, 1.0, min(replay.run.D.min(), 0) if replay.run.job.teacher else -1.0)

    if replay.shape.activations[-1].name != "linear":
        yield Slip("activation", "You took the net input as the output.", replay.meddled(net_as_output))
    if not replay.shape.activations[-1].threshold:
        yield Slip("activation", "You put the output through a threshold.", replay.meddled(thresholded))


def no_decay(replay: "LayeredReplay") -> Iterator[Slip]:
    """A rule such as Oja's loses its terms in w if it is shown weights of 0."""

    def clear_weights(stack: Stack) -> None:
        stack.layers[0].w.fill(0.0)

    def move(k: int, state: State) -> State:
        after = cleared(k, state)
        return after._replace(values=after.values + np.where(replay.is_bias, 0.0, state.values))

    if replay.run.job.reads & {"w", "explained"} and len(replay.stack.layers) == 1:
        cleared = replay.meddled(clear_weights)
        yield Slip("left-out", "You left out the term of the rule that has w in it.", move)


def conventions(replay: "LayeredReplay") -> Iterator[Slip]:
    """Other books' forms of the same rule."""
    net = replay.net
    if replay.acts("loss") and net.settings_["loss"] in ("squared", "sse"):
        other, words = ("sse", "twice") if net.settings_["loss"] == "squared" else ("squared", "half")
        yield replay.under("factor", f"Your change is {words} the right one.", loss=other)
    if net.settings_.get("form") == "error":
        yield replay.under("factor", "After a mistake you added η·d·x, and not η·(d − y)·x.", form="target")
    if net.settings_.get("form") == "target":
        yield replay.under("factor", "You added η·(d − y)·x, and not η·d·x after a mistake.", form="error")


KINDS = (no_slope, new_weights, ties, codings, batches)
RARER_KINDS = (conventions, biases, one_part, outputs, no_decay)

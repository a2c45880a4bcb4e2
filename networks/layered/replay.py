"""Replays the step of a layered network. A slip may change the signals between the forward and the backward pass."""

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from learnrules.networks.core.answer_replay import AnswerReplay
from learnrules.networks.core.epoch_replay import EpochReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.learning_replay import LearningReplay
from learnrules.networks.core.replay import (
    NUDGE,
    Array,
    Begin,
    Move,
    Replay,
    Slip,
    State,
    is_round,
    rounded,
    rounded_sums,
)
from learnrules.rules import ClosedFormRule, CreditRule
from learnrules.rules.errors import SettingError

from . import buffers, slips
from .activations import Activation
from .layers import Layered
from .stack import Signals, Stack
from .step import learning_step

MEANS = {"x_mean", "y_mean", "y2_mean"}
MOST_CLOSE_CALLS = 4  # units in one step


class LayeredReplay(EpochReplay):
    net: Layered

    def prepare(self) -> None:
        job = self.run.job
        spoiled = job.noise or job.shift or job.flip or getattr(job, "dropout", 0)
        if spoiled or getattr(job.rule, "stochastic", False):
            raise SettingError("This run draws random numbers in each step, so it cannot be worked by hand.")
        super().prepare()
        self.stack: Stack = self.engine.net
        self.shape = buffers.shape_of(self.net, job.batch_rows, learning=True)
        self.method = buffers._method(self.net, job, self.shape, whole_batch=True)
        self.learn = self.learner()
        sizes = [np.prod(shape) for shape in self.shapes]
        self.layer_of = np.repeat(np.arange(len(sizes)) % len(self.stack.layers), sizes)  # for each value

    def learner(
        self, meddle: Callable[[Stack], None] = lambda stack: None, activations: tuple[Activation, ...] = ()
    ) -> Callable:
        """The real step, perhaps with other activations. `meddle` is called after the forward pass."""
        shape = dataclasses.replace(self.shape, activations=activations) if activations else self.shape
        return learning_step(shape, self.method, lambda stack, top, tally: meddle(stack))

    def meddled(self, meddle: Callable[[Stack], None]) -> Move:
        return functools.partial(self.step, learn=self.learner(meddle))

    def load(self, state: State) -> None:
        super().load(state)
        self.stack.signals[-1].slope.fill(getattr(self.shape.activations[-1], "steepness", 1.0))

    def unload(self) -> Array:
        if not self.net.supervised:
            self.net._show(self.parameters)
            self.net._settle(self.run)  # a bias may be set midway
        return super().unload()

    def written(self, state: State, values: Array) -> State:
        """Momentum carries on the change that the student made."""
        if self.run.job.momentum and self.run.job.optimizer == "sgd":
            memories = state.memory["memories"].copy()
            memories[0, self.places] += values - state.values
            state = state._replace(memory=state.memory | {"memories": memories})
        return state._replace(values=values)

    def shorter_rows(self) -> Iterator[Array]:
        """A fixed output layer may be left out."""
        yield from super().shorter_rows()
        if isinstance(self.run.job.rule, CreditRule):
            yield np.flatnonzero(self.layer_of < self.layer_of.max())

    def common_slips(self) -> Iterator[Slip]:
        yield from super().common_slips()
        for kind in slips.KINDS:
            yield from itertools.islice(kind(self), 1)

    def rarer_slips(self) -> Iterator[Slip]:
        yield from super().rarer_slips()
        for kind in slips.KINDS:
            yield from itertools.islice(kind(self), 1, None)
        for kind in slips.RARER_KINDS:
            yield from kind(self)

    # Rounding

    def _signals(self, k: int, state: State) -> tuple[Array, list[Signals]]:
        """The values after step k, and what passed through each layer. The buffers keep the weights before it."""
        after = self.take(k, state, self.step).values
        rows = len(self.rows_at(k))
        signals = [Signals._make(part[:rows].copy() for part in layer) for layer in self.stack.signals]
        self.load(state)
        return after, signals

    def _net_errors(self, signals: list[Signals], decimals: int) -> list[Array]:
        """For each layer, the most by which rounded inputs and products can move each net input."""
        errors = []
        for layer, now in zip(self.stack.layers, signals):
            exact = is_round(now.x, decimals) and is_round(now.x[:, None] * layer.w, decimals)
            from_inputs = 0 if is_round(now.x, decimals) else np.abs(layer.w).sum(axis=1)
            errors.append(np.zeros(len(layer.w)) if exact else from_inputs + np.full(len(layer.w), layer.w.shape[1]))
        return errors

    def _shifted(self, k: int, state: State, shifts: dict[tuple[int, int], float]) -> State:
        """Step k, with the net input of each (layer, unit) shifted."""

        def shift(sign: int) -> None:
            for (layer, unit), amount in shifts.items():
                self.stack.layers[layer].b[unit] += sign * amount

        unshifting = self.learner(lambda stack: shift(-1))

        def learn(*arguments: object) -> None:
            shift(+1)
            unshifting(*arguments)

        return self.take(k, state, functools.partial(self.step, learn=learn))

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """The errors of the last product, and those that reach it from the net inputs and the outputs."""
        after, signals = self._signals(k, state)
        net_errors = self._net_errors(signals, decimals)
        if not any(errors.any() for errors in net_errors) and self._is_exact(k, state, after, signals, decimals):
            return np.zeros(len(after))
        leeway = self._through_products(k, state, after, signals, decimals)
        for layer, errors in enumerate(net_errors):
            for unit in np.flatnonzero(errors).tolist():
                leeway += errors[unit] * _slope(self._shifted(k, state, {(layer, unit): NUDGE}).values, after)
        if not is_round(signals[-1].y, decimals):
            for unit in range(signals[-1].y.shape[1]):
                nudged = self.take(k, state, self.meddled(functools.partial(_nudge_output, unit)))
                leeway += _slope(nudged.values, after)
        return leeway

    def _is_exact(self, k: int, state: State, after: Array, signals: list[Signals], decimals: int) -> bool:
        """Whether no number in the step needs rounding. One that divides by ‖x‖² is never taken to be so."""
        reads, rate = self.run.job.reads, self.rate_at(k)
        seen = [after, np.array(rate), self.run.job.momentum * state.memory.get("memories", np.zeros(1))]
        if reads & MEANS:
            seen.append(state.memory["means"])
        for now in signals:
            seen += [now.y, now.slope, rate * now.delta[..., None] * now.x[:, None], rate * now.delta]
        return "power" not in reads and all(is_round(part, decimals) for part in seen)

    def _through_products(self, k: int, state: State, after: Array, signals: list[Signals], decimals: int) -> Array:
        """Δw is a product such as η·e·f′·x. If a part of it is rounded, the other factors multiply that error."""
        job, rate = self.run.job, self.rate_at(k)
        weights, biases = [], []
        for index, now in enumerate(signals):
            error = np.abs(now.error if job.reads & {"error", "delta", "d"} else now.y)
            of_push = self._push_errors(index, now, error, rate, decimals)
            of_input = rate * (1 + error) + (0 if is_round(rate * now.x, decimals) else error)
            sent = np.abs(now.x)[:, None] + (np.abs(self.stack.layers[index].w) if "w" in job.reads else 0)
            weights.append((of_push[:, :, None] * sent + of_input[:, :, None]).sum(axis=0))
            biases.append(of_push.sum(axis=0))
        leeway = self.row_of(weights, biases)
        if (rows := len(signals[0].x)) > 1:
            leeway = (leeway + rows) / (1 if job.reduce == "sum" else rows) + 1
        if not is_round(np.array(rate), decimals):
            leeway += np.abs(after - state.values) / rate
        if job.momentum:
            leeway += 1 + 2 * job.momentum
        return leeway + (1 if job.l1 or job.l2 or "w" in job.reads else 0)

    def _push_errors(self, index: int, now: Signals, error: Array, rate: float, decimals: int) -> Array:
        """The rounding errors in each unit's Δw for an input of 1."""
        reads = self.run.job.reads
        errors = np.full(error.shape, 1 + rate)
        if not is_round(now.slope, decimals):
            errors += rate * (1 + error)
        if reads & MEANS:
            errors += 2 * rate * error * (1 + error)
        if "power" in reads:
            errors += error
        if index + 1 < len(self.stack.layers):
            errors += rate * np.abs(now.slope) * (1 + np.abs(self.stack.layers[index + 1].w)).sum(axis=0)
            slope = self.shape.activations[index].slope  # which a student finds from the rounded y
            errors += rate * error * np.abs(slope(now.net, now.y + NUDGE) - slope(now.net, now.y)) / NUDGE
        return errors

    def close_calls(self, k: int, state: State, decimals: int) -> Iterator[State]:
        """A net input that is near a threshold may be rounded onto it, or past it."""
        signals = self._signals(k, state)[1]
        choices: dict[tuple[int, int], list[float]] = {}
        for index, (layer, now, function) in enumerate(zip(self.stack.layers, signals, self.shape.activations)):
            if not (function.threshold or "relu" in function.name):
                continue
            for x in (now.x, rounded(now.x, decimals)):
                biases = np.broadcast_to(layer.b, now.net.shape)[..., None]
                for net in rounded_sums(np.concatenate([x[:, None] * layer.w, biases], axis=2), decimals):
                    sided = function if function.threshold else np.sign
                    for row, unit in np.argwhere(sided(net) != sided(now.net)):
                        choices[index, unit] = [0.0, net[row, unit] - now.net[row, unit]]
        close = list(choices)[:MOST_CLOSE_CALLS]
        for shifts in itertools.product(*[choices[place] for place in close]):
            yield self._shifted(k, state, dict(zip(close, shifts)))


def _nudge_output(unit: int, stack: Stack) -> None:
    stack.signals[-1].y[:, unit] += NUDGE


def _slope(nudged: Array, after: Array) -> Array:
    """The size of each value's slope. A jump is a close call, and no slope."""
    slope = np.abs(nudged - after) / NUDGE
    return np.where(slope < 1e3, slope, 0.0)


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if not job.epochs:
        return AnswerReplay(begin, probes)
    return LearningReplay(begin) if isinstance(job.rule, ClosedFormRule) else LayeredReplay(begin)

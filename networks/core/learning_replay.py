"""Replays of learning, in which a row of the answer holds the weights and then the biases."""

import copy
import functools
import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from learnrules.rules.errors import SettingError

from . import online, slips
from .answer_replay import AnswerReplay
from .blocks import Block, Figures
from .job import Job
from .replay import MOST_STEPS, Array, Begin, Move, Replay, Slip, State, flat, limited, names_of
from .tables import numbered


class LearningReplay(Replay):
    """By default each step adds the change that the run recorded, whatever the weights before it."""

    def prepare(self) -> None:
        net = self.net
        biases = net.biases_ if self.has_biases() else []
        self.shapes = [part.shape for part in [*net.weights_, *biases]]
        self.columns = names_of("w", net.weights_) + names_of("b", biases)
        self.is_bias = np.arange(len(self.columns)) >= sum(w.size for w in net.weights_)
        values = self.row_of(net.weights_, net.biases_)
        self.start = State(values, self.remembered(), values)
        self.records = limited(self.run, len(values))
        rows = [
            self.row_of(step.get("new_weights", step.weights), step.get("new_biases", step.biases))
            for step in self.records
        ]
        if any(len(row) != len(values) for row in rows):
            raise SettingError(f"A {net.name} network changes its size as it learns, so its steps cannot be marked.")
        self.answer = np.array(rows)
        self.per_epoch = self.run.steps_per_epoch
        self.most_steps = len(rows)
        self.stops_by_itself = net.result_.stop in ("converged", "stalled", "level")
        if self.stops_by_itself:
            planned = net.network_settings_["epochs"] * self.per_epoch
            self.most_steps = min(planned, net.network_settings_.get("max_steps") or planned, MOST_STEPS)

    def has_biases(self) -> bool:
        return self.net.has_biases()

    def row_of(self, weights: list[Array], biases: list[Array]) -> Array:
        return flat([*weights, *biases] if self.is_bias.any() else weights)

    def remembered(self) -> dict[str, Array]:
        """A copy of what the next step reads besides the weights."""
        return {}

    def rows_at(self, k: int) -> Array:
        """The rows of data that step k takes. After the last record they come in the given order."""
        if k < len(self.records):
            return self.records[k].rows
        return self.records[k % self.per_epoch].rows if len(self.records) >= self.per_epoch else self._unused_rows(k)

    def _unused_rows(self, k: int) -> Array:
        """Those of a step that an exercise of less than an epoch does not reach."""
        return np.array([k % self.per_epoch])

    def step(self, k: int, state: State, *, item: int | None = None) -> State:
        before = self.answer[k - 1] if k else self.start.values
        return state._replace(values=state.values + self.answer[k] - before)

    def shorter_rows(self) -> Iterator[Array]:
        """Biases that the rule does not change may be left out."""
        if self.is_bias.any() and self.net.network_settings_.get("bias") is not True:
            yield np.flatnonzero(~self.is_bias)

    def other_orders(self) -> Iterator[tuple[str, Array]]:
        """Each unit's bias may stand with its weights."""
        ends = np.cumsum([np.prod(shape) for shape in self.shapes])
        parts = [part.reshape(shape) for part, shape in zip(np.split(np.arange(ends[-1]), ends[:-1]), self.shapes)]
        layers = list(zip(parts, parts[len(self.net.weights_) :]))
        if len(parts) == 2 * len(layers) and all(len(w) == len(b) for w, b in layers):
            for words, way in (("before", -1), ("after", 1)):
                order = np.concatenate([np.column_stack(layer[::way]).ravel() for layer in layers])
                yield f"each unit's bias {words} its weights", order

    def other_answers(self) -> Iterator[Array]:
        """The weights that the network answers with may be earlier ones, as in a pocket."""
        if "new_weights" in self.records[0]:
            yield np.array([self.row_of(step.weights, step.biases) for step in self.records])

    def working(self, steps: range, inputs: Sequence[str], show: Figures) -> Iterator[Block]:
        names = inputs if len(inputs) == self.net.n_features_in_ else numbered(self.net.n_features_in_, "x")
        return self.net.report().working(self.records[steps.start : steps.stop], names, show)

    @property
    def rate(self) -> float | None:
        """The learning rate, if the rule has one."""
        return self.net.settings_["rate"] if self.acts("rate") else None

    def without_rate(self) -> Move:
        return slips.change_times(self, 1 / (self.rate or 1))

    def common_slips(self) -> Iterator[Slip]:
        yield slips.wrong_sign(self)
        if self.rate not in (None, 1):
            yield Slip("no-rate", "You left out the learning rate.", self.without_rate())
        yield slips.wrong_factors(self, self.rate)[0]
        if self.is_bias.any() and self.net.network_settings_.get("bias", True) is True:
            yield Slip("no-bias", "You did not update the bias.", slips.change_times(self, ~self.is_bias))

    def rarer_slips(self) -> Iterator[Slip]:
        yield slips.wrong_factors(self, self.rate)[1]
        if self.is_bias.any():
            words = "Your change of the bias has the wrong sign. A bias b is added; a threshold θ = −b is subtracted."
            yield Slip("sign", words, slips.change_times(self, np.where(self.is_bias, -1, 1)))
        if self.acts("diagonal"):
            yield self.other_diagonal()
        yield from slips.left_out(self)
        yield slips.no_update(self)

    def other_diagonal(self) -> Slip:
        kept = self.net.network_settings_["diagonal"]
        words = "You set the diagonal to 0, but here it is kept." if kept else "You did not set the diagonal to 0."
        return self.under("diagonal", words, diagonal=not kept)


class RowReplay(LearningReplay):
    """For a network whose step depends on its weights, and can take any row."""

    def common_slips(self) -> Iterator[Slip]:
        yield from super().common_slips()
        if self.per_epoch > 1:
            words = "You found the change from the weights at the start of the epoch, and not from the latest ones."
            yield Slip("batch", words, slips.from_epoch_start(self), {"batch": "all", "reduce": "sum"})
            yield next(slips.other_orders(self))[1]

    def rarer_slips(self) -> Iterator[Slip]:
        yield from super().rarer_slips()
        yield from (slip for _, slip in itertools.islice(slips.other_orders(self), 1, None))
        if self.per_epoch > 1:
            words = "You took the mean of the epoch's changes, but here each row makes its own update."
            yield Slip("batch", words, slips.from_epoch_start(self, 1 / self.per_epoch), {"batch": "all"})
            for reduce, share in [("sum", 1), ("mean", 1 / self.per_epoch)]:
                words = "You updated once, at the end of the epoch, but here each row makes its own update."
                move = functools.partial(self._at_epoch_end, share)
                yield Slip("batch", words, move, {"batch": "all", "reduce": reduce})

    def _at_epoch_end(self, share: float, k: int, state: State) -> State:
        """The weights stand still until the last step of the epoch, which adds all its changes."""
        if (k + 1) % self.per_epoch == 0:
            for earlier in range(k + 1 - self.per_epoch, k + 1):
                state = slips.from_epoch_start(self, share)(earlier, state)
        return state


class OnlineReplay(RowReplay):
    """Calls the method `learn` of a network that is written in plain NumPy."""

    run: online.OnlineRun

    def remembered(self) -> dict[str, Array]:
        return copy.deepcopy(online.learned(self.net))

    def step(self, k: int, state: State, *, item: int | None = None) -> State:
        net, run = self.net, self.run
        vars(net).update(copy.deepcopy(state.memory))
        values = state.values
        for part in [*net.weights_, *net.biases_][: len(self.shapes)]:
            part[...] = values[: part.size].reshape(part.shape)
            values = values[part.size :]
        (row,) = self.rows_at(k if item is None else item)
        net.learn(run.job.X[row].copy(), None if run.targets is None else run.targets[row].copy())
        return State(self.row_of(net.weights_, net.biases_), self.remembered(), state.epoch_start)


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    """For a network whose family has no replay of its own."""
    if not isinstance(begin(), online.OnlineRun):
        raise SettingError(f"{job.title} cannot be worked by hand. `learnrules trace` shows its steps.")
    return OnlineReplay(begin) if job.epochs else AnswerReplay(begin, probes)

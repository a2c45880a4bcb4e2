"""Replays a competition. A slip in choosing the winner is another way to measure the distances."""

import functools
import itertools
from collections.abc import Callable, Iterator

import numpy as np

from learnrules.networks.core.epoch_replay import EpochReplay
from learnrules.networks.core.job import Job
from learnrules.networks.core.replay import Array, Begin, Move, Replay, Slip, State, is_round, rounded, rounded_sums
from learnrules.networks.core.slips import change_times
from learnrules.networks.engine.binding import bind
from learnrules.networks.engine.distances import distances_by
from learnrules.rules.errors import SettingError

from .counterpropagation import Counterpropagation, two_layers
from .network import Competitive
from .step import Arena, competition

METRICS = {
    "euclidean": "the Euclidean distance",
    "dot": "the dot product",
    "manhattan": "the Manhattan distance",
    "cosine": "the angle",
}


class CompetitiveReplay(EpochReplay):
    net: Competitive

    @property
    def arena(self) -> Arena:
        return self.engine.net

    def lasting_buffers(self) -> dict[str, Array]:
        return {"wins": self.arena.wins, "steps": self.arena.steps, "carried": self.arena.carried}

    def around(self, compete: Callable) -> Callable:
        """The whole step, given that of the competition."""
        return compete

    def measuring(self, change: Callable[[Array], Array], metric: str | None = None) -> Move:
        """The real step, in which the units compete with `change(distances)`."""
        job = self.run.job
        distances = distances_by(metric or job.metric)

        def measure(x: Array, w: Array, out: Array) -> None:
            distances(x, w, out)
            out[0] = change(out[0])

        learn = competition(bind(self.net.rule_), measure, job.normalize, job.topology != "hex", bool(job.bounds))
        return functools.partial(self.step, learn=self.around(learn))

    def _by_metric(self, metric: str) -> Slip:
        words = f"You chose the winner by {METRICS[metric]}, and not by {METRICS[self.run.job.metric]}."
        return Slip("winner", words, self.measuring(lambda distances: distances, metric), {"metric": metric})

    def common_slips(self) -> Iterator[Slip]:
        yield from super().common_slips()
        words = "You chose the unit that matches the row worst. The one that matches it best wins."
        yield Slip("winner", words, self.measuring(np.negative))
        yield Slip("tie", "Of two equal units you chose the later one. The first wins.", self.measuring(_later_first))

    def rarer_slips(self) -> Iterator[Slip]:
        yield from super().rarer_slips()
        yield from (self._by_metric(metric) for metric in METRICS if metric != self.run.job.metric)
        for unit in range(len(self.arena.w)):
            move = self.measuring(functools.partial(_as_winner, unit))
            yield Slip("winner", f"You took unit {unit + 1} as the winner.", move)
        if self.acts("topology") and self.run.job.radius:
            words = "You moved only the winner, and not its neighbours."
            yield self.under("left-out", words, radius=0, final_radius=None, neighbourhood=None)
        if self.net.labelled:
            words = "You moved the unit toward the row, but a unit of another class moves away from it."
            yield Slip("sign", words, self._always_toward)

    def _always_toward(self, k: int, state: State) -> State:
        self.step(k, state)
        wrong_class = self.arena.d[self.arena.winner[0]] < 0
        return self.rate_times(-1 if wrong_class else 1)(k, state)

    # Rounding

    def leeway(self, k: int, state: State, decimals: int) -> Array:
        """In η·y·(x − w), or (1 − η·y)·w + η·y·x, each product may be rounded. So may a length."""
        after = self.take(k, state, self.step).values
        arena, rate = self.arena, self.rate_at(k)
        old = state.values[: arena.w.size].reshape(arena.w.shape)
        if all(is_round(part, decimals) for part in (after, rate * arena.y, rate * old, arena.x)):
            return np.zeros(len(after))
        leeway = np.full(len(after), 1.0 + rate)
        first = leeway[: arena.w.size].reshape(arena.w.shape)
        if not is_round(rate * arena.y, decimals):
            first += (1 + rate) * (np.abs(arena.x) + np.abs(old))
        if self.run.job.normalize:
            length = np.linalg.norm(old + rate * arena.y[:, None] * (arena.x - old), axis=1, keepdims=True)
            first[:] = (2 * first + 1) / length + arena.w.shape[1] / (2 * length**2)
        return leeway

    def close_calls(self, k: int, state: State, decimals: int) -> Iterator[State]:
        """Two distances may be rounded to the same number, or even change places."""
        self.take(k, state, self.step)
        arena, metric = self.arena, self.run.job.metric
        exact = arena.distances[0].copy()
        old = state.values[: arena.w.size].reshape(arena.w.shape)
        terms = {"euclidean": (arena.x - old) ** 2, "dot": -arena.x * old, "manhattan": np.abs(arena.x - old)}
        found = rounded_sums(terms.get(metric, exact[:, None]), decimals)
        if metric == "euclidean":
            found += [rounded(distances, decimals) for distances in [exact, *np.sqrt(found)]]
        for near, far in itertools.permutations(range(len(old)), 2):
            if exact[near] < exact[far] - 1e-11 and any(distances[near] >= distances[far] for distances in found):
                yield self.take(k, state, self.measuring(functools.partial(_swapped, near, far)))


class CounterpropagationReplay(CompetitiveReplay):
    @property
    def arena(self) -> Arena:
        return self.engine.net.arena

    def around(self, compete: Callable) -> Callable:
        return two_layers(compete)

    def without_rate(self) -> Move:
        """Both layers have a rate."""
        pace = self.engine.net.pace
        second = np.arange(len(self.columns)) >= self.arena.w.size
        return change_times(self, np.where(second, 1 / pace, 1), super().without_rate())


def _later_first(distances: Array) -> Array:
    return distances - 1e-9 * np.arange(len(distances))


def _as_winner(unit: int, distances: Array) -> Array:
    return _swapped(unit, int(distances.argmin()), distances)


def _swapped(first: int, second: int, distances: Array) -> Array:
    distances[[first, second]] = distances[[second, first]]
    return distances


def replay(begin: Begin, job: Job, probes: Array | None) -> Replay:
    if not job.epochs:
        raise SettingError("With epochs=0 no weight changes, so there is nothing to mark. Raise --epochs.")
    return CounterpropagationReplay(begin) if isinstance(job.network, Counterpropagation) else CompetitiveReplay(begin)

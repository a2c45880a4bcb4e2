"""The energy of a network of binary units, and exact sums over all its states."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from learnrules.networks.engine.arithmetic import without_residue
from learnrules.rules.errors import SettingError

MOST_UNITS = 20


def all_states(units: int, low: float = -1.0) -> np.ndarray:
    """Every state, in counting order."""
    require_few(units)
    return np.where(np.arange(2**units)[:, None] >> np.arange(units)[::-1] & 1, 1.0, low)


def require_few(units: int) -> None:
    if units > MOST_UNITS:
        raise SettingError(
            f"Exact enumeration is limited to {MOST_UNITS} units, and this needs {units}. Use fewer units, or sampling."
        )


def normalised(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """exp(logs) scaled to add up to 1 along the last axis, and the logarithm of the sum."""
    top = logs.max(axis=-1, keepdims=True)
    shares = np.exp(logs - top)
    total = shares.sum(axis=-1, keepdims=True)
    return shares / total, (top + np.log(total))[..., 0]


class StateTable(NamedTuple):
    states: np.ndarray
    energy: np.ndarray
    probability: np.ndarray  # exp(−E/T) / Z


class Energy(NamedTuple):
    """E = −½ Σ w·s·s − Σ b·s. Where some units are known, they are the first ones."""

    w: np.ndarray
    b: np.ndarray
    low: float = -1.0
    temperature: float = 1.0

    def __call__(self, states: np.ndarray) -> np.ndarray:
        """The energy of each state, counting only as many units as it has."""
        n = states.shape[1]
        return 0.0 - (0.5 * np.einsum("ij,ij->i", states @ self.w[:n, :n], states) + states @ self.b[:n])

    def size(self) -> float:
        """The most that an energy can be, against which a small one counts as a rounding error."""
        return float(0.5 * np.abs(self.w).sum() + np.abs(self.b).sum())

    def table(self) -> StateTable:
        states = all_states(len(self.b), self.low)
        energies = without_residue(self(states), self.size())
        return StateTable(states, energies, normalised(-energies / self.temperature)[0])

    def mean_state(self, net_input: np.ndarray) -> np.ndarray:
        """The mean state of a unit that has this net input."""
        gap = 1 - self.low
        return self.low + gap * (0.5 + 0.5 * np.tanh(0.5 * gap * net_input / self.temperature))

    def _rest(self, known: np.ndarray) -> tuple["Energy", np.ndarray]:
        """The other units as a network of their own, and the field that each known row gives them."""
        n = known.shape[1]
        return self._replace(w=self.w[n:, n:], b=0 * self.b[n:]), known @ self.w[:n, n:] + self.b[n:]

    def _posterior(self, known: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """For a few rows at a time: the other units' states, their probabilities, and the log of their sum."""
        rest, fields = self._rest(known)
        states = all_states(len(rest.b), self.low)
        own, step = rest(states), max(1, 2**20 // len(states))
        for start in range(0, len(known), step):
            yield states, *normalised((fields[start : start + step] @ states.T - own) / self.temperature)

    def moments(self, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The mean product of every pair of units and every unit's mean, over the rows and the other units."""
        means, visits, n = [], np.zeros(1), known.shape[1]
        for states, shares, _ in self._posterior(known):
            means.append(shares @ states)
            visits = visits + shares.sum(axis=0)
        rows = np.hstack([known, np.concatenate(means)])
        pairs = rows.T @ rows
        pairs[n:, n:] = (states.T * visits) @ states
        return pairs / len(rows), rows.mean(axis=0)

    def free(self, known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The free energy −T·ln Σ exp(−E/T) of each row, and the other units' means.

        Exact if those units are not linked to each other or are at most 12; else the mean-field estimate.
        """
        (rest, fields), T = self._rest(known), self.temperature
        linked = rest.w.any()
        if linked and len(rest.b) <= 12:
            parts = [(total, shares @ states) for states, shares, total in self._posterior(known)]
            totals, means = map(np.concatenate, zip(*parts))
            return self(known) - T * totals, means
        means, inner = self.mean_state(fields), np.zeros(1)
        for unit in [*range(len(rest.b))] * (10 if linked else 0):
            means[:, unit] = self.mean_state(fields[:, unit] + means @ rest.w[unit])
        if linked:
            inner, fields = rest(means), fields + means @ rest.w
        return self(known) - inner - T * np.logaddexp(fields / T, self.low * fields / T).sum(axis=1), means

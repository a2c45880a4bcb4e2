"""What a Boltzmann machine can be asked once it has weights: labels, samples, completions, likelihoods."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from learnrules.networks.core.inputs import as_targets, class_indices
from learnrules.networks.core.levels import low_state, to_states, to_values
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.offers import classifies, offered_if
from learnrules.networks.core.runs import Step
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import SETTINGS
from learnrules.networks.core.stepwise import Stepwise
from learnrules.networks.engine.arithmetic import without_residue
from learnrules.rules.errors import DataError
from learnrules.rules.settings import Setting

from . import enumeration
from .annealing import falling, links_of, run_chains
from .enumeration import Energy, StateTable, all_states, normalised


class Distribution(Transformer, Stepwise):
    """A state has the probability exp(−E/T) / Z."""

    levels_: np.ndarray  # the user's values for off and on

    def _energy(self) -> Energy:
        self._require_fitted()
        w, b = self.weights_[0].astype(float), np.concatenate(self.biases_[::-1]).astype(float)
        if len(self.biases_) == 2:
            require_memory(16 * len(b) ** 2, "The matrix of all links", "Use fewer units.")
            w = np.block([[np.zeros((w.shape[1],) * 2), w.T], [w, np.zeros((len(w),) * 2)]])
        return Energy(w, b, low_state(self._using.coding), self._using.temperature)

    def _states(self, X: np.ndarray) -> np.ndarray:
        low, high = self.levels_
        if not hasattr(self, "classes_") and (np.nanmin(X, initial=low) < low or np.nanmax(X, initial=high) > high):
            raise DataError(f"This machine's rows lie between {low:g} and {high:g}, but these do not.")
        return to_states(X, self.levels_, low_state(self._using.coding))

    def _codes(self) -> np.ndarray:
        """The label units' states for each class. Two classes share one unit."""
        count = len(self.classes_)
        return np.where(np.eye(count) if count > 2 else np.arange(count)[:, None], 1.0, low_state(self._using.coding))

    def _label_scores(self, X: np.ndarray) -> np.ndarray:
        energy, states = self._energy(), self._states(X)
        rows = (np.hstack([states, np.tile(code, (len(X), 1))]) for code in self._codes())
        return -np.column_stack([energy.free(known)[0] for known in rows]) / energy.temperature

    def class_scores(self, X: Any) -> np.ndarray:
        return self._label_scores(self._admit(X))

    @offered_if(classifies, "a classifier")
    def predict_proba(self, X: Any) -> np.ndarray:
        """The probability of each label, with the inputs clamped."""
        return normalised(self.class_scores(X))[0]

    def _predict(self, X: np.ndarray) -> np.ndarray:
        """The label of lowest free energy or, without labels, each unit's likelier state given all the others."""
        if hasattr(self, "classes_"):
            return self.classes_[self._label_scores(X).round(9).argmax(axis=1)]
        energy, states = self._energy(), self._states(X)
        fields = (np.hstack([states, energy.free(states)[1]]) @ energy.w + energy.b)[:, : X.shape[1]]
        return to_values(np.where(fields > 0, 1, energy.low), self.levels_, energy.low)

    def _transform(self, X: Any) -> np.ndarray:
        X = self._admit(X)
        means = self._energy().free(self._states(X))[1]
        return means[:, means.shape[1] - sum(self._using.hidden) :]

    def _has_way_down(self) -> bool:
        """Only without links among the visible units do the hidden ones alone give their probabilities."""
        fitted = self.__sklearn_is_fitted__()
        links = self._using.links if fitted else self.job().links
        return isinstance(links, str) and links == "restricted" and (not fitted or self._features_out() > 0)

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        energy, inputs = self._energy(), self.n_features_in_
        means = energy.mean_state(codes @ energy.w[-codes.shape[1] :, :inputs] + energy.b[:inputs])
        return self.unscaled(to_values(means, self.levels_, energy.low).astype(float))

    def free_energy(self, X: Any) -> np.ndarray:
        """−T·ln Σ exp(−E/T), over the states of the units that each row leaves open."""
        return self._energy().free(self._states(self._admit(X)))[0]

    def loss(self, X: Any, y: Any = None) -> float:
        """With labels, their cross-entropy: the mean −ln P(label | inputs).

        Without labels, the reconstruction error: the mean absolute difference between a row and its
        reconstruction, as a share of the range from off to on. An RBM reconstructs with mean values, from the
        row to the hidden units and back. Any other machine reconstructs with `predict`.

        An RBM's `history_["loss"]` is this same measure, with each row taken before its own update; above 5,000
        rows it is taken on a tenth of each batch. Under annealed or exact sampling the history holds the
        correlation gap instead: the mean of |ρ⁺ − ρ⁻| over the links.
        """
        if not hasattr(self, "classes_"):
            if self._using.sampling == "contrastive":
                return self._reconstruction_error(self._states(self._admit(X)))
            return float(np.abs(self.predict(X) - self._admit(X)).mean() / np.ptp(self.levels_))
        scores, index = self.class_scores(X), class_indices(self.classes_, self.as_labels(as_targets(y, len(X))))
        return float(
            np.mean(
                normalised(scores)[1] - np.where(index < 0, scores.min(axis=1), scores[np.arange(len(index)), index])
            )
        )

    def _reconstruction_error(self, states: np.ndarray) -> float:
        energy = self._energy()
        visible = states.shape[1]
        hidden = energy.free(states)[1]
        rebuilt = energy.mean_state(hidden @ energy.w[visible:, :visible] + energy.b[:visible])
        return float(np.abs(states - rebuilt).mean() / (1 - energy.low))

    def state_table(self) -> StateTable:
        """Every state of all the units with its energy and probability, for up to 20 units."""
        return self._energy().table()

    def log_likelihood(self, X: Any) -> np.ndarray:
        """The exact ln probability of each row. It needs at most 20 units, or one layer of at most 20."""
        energy, states = self._energy(), self._states(self._admit(X))
        n, flipped = states.shape[1], energy._replace(w=energy.w[::-1, ::-1], b=energy.b[::-1])
        if energy.w[n:, n:].any():
            enumeration.require_few(len(energy.b))
            logs = normalised(-energy.table().energy.reshape(2**n, -1) / energy.temperature)[1]
            if np.isin(states, (energy.low, 1)).all():
                return logs[(states == 1) @ 2 ** np.arange(n)[::-1]] - normalised(logs)[1]
        side, count = (
            (flipped, len(energy.b) - n) if len(energy.b) < 2 * n and not energy.w[:n, :n].any() else (energy, n)
        )
        parts = np.array_split(all_states(count, energy.low), 1 + 2**count // 4096)
        total = normalised(-np.concatenate([side.free(part)[0] for part in parts]) / energy.temperature)[1]
        return -energy.free(states)[0] / energy.temperature - total

    def kl_divergence(self, X: Any) -> float:
        """Σ p·ln(p / q), where p is the share of each distinct row of X and q its probability in the machine."""
        _, first, counts = np.unique(self._admit(X), axis=0, return_index=True, return_counts=True)
        shares = counts / counts.sum()
        return max(0.0, float(shares @ (np.log(shares) - self.log_likelihood(X)[first])))  # rounding may go below

    def _run_free(self, states: np.ndarray, units: np.ndarray, temperatures: np.ndarray, seed: Any, **how: Any) -> None:
        energy, seed = (
            self._energy(),
            SETTINGS["random_state"].read("random_state", self._using.random_state if seed is None else seed),
        )
        receivers, senders = np.nonzero(energy.w)
        run_chains(
            links_of(receivers, senders, energy.w[receivers, senders], energy.b, energy.low),
            states,
            units,
            temperatures,
            seed,
            **how,
        )

    def _cooling(self, sweeps: int) -> np.ndarray:
        T, sweeps = self._using.temperature, SETTINGS["sweeps"].read("sweeps", sweeps)
        return np.append(falling("geometric", 4 * T, T, sweeps // 2), [T] * (sweeps - sweeps // 2))

    def sample(
        self, n: int = 1, sweeps: int = 200, hidden: bool = False, random_state: int | None = None, *, label: Any = None
    ) -> np.ndarray:
        """The inputs, or with `hidden` all the units, of n independent chains that are annealed and left to run.

        With a `label`, the label units stay clamped to it.
        """
        energy = self._energy()
        require_memory(24 * n * len(energy.b), f"{n:,} samples", "Take fewer.")
        states = np.empty((Setting(kind=int, low=1).read("n", n), len(energy.b)))
        free = np.arange(len(energy.b))
        if label is not None:
            index = self._class_of(label)
            code = self._codes()[index]
            clamped = self.n_features_in_ + np.arange(len(code))
            states[:] = energy.low
            states[:, clamped] = code
            free = np.delete(free, clamped)
        self._run_free(states, free, self._cooling(sweeps), random_state)
        return to_values(states if hidden else states[:, : self.n_features_in_], self.levels_, energy.low)

    def complete(self, X: Any, sweeps: int = 200) -> np.ndarray:
        """Fill in the NaNs of each row with the likeliest states: of all, or past 12 NaNs of 32 annealed ones."""
        energy, rows = self._energy(), self._states(self._admit(X, blanks=True)).astype(float)
        for row in rows:
            blank = np.flatnonzero(np.isnan(row))
            tries = np.tile(
                np.append(row, np.zeros(len(energy.b) - len(row))), (2 ** len(blank) if len(blank) <= 12 else 32, 1)
            )
            if len(blank) <= 12:
                tries[:, blank] = all_states(len(blank), energy.low)
            else:
                self._run_free(tries, np.append(blank, np.arange(len(row), len(energy.b))), self._cooling(sweeps), None)
            row[:] = tries[energy.free(tries[:, : len(row)])[0].argmin(), : len(row)]
        return to_values(rows, self.levels_, energy.low)

    def recall_steps(
        self, probe: Any, sweeps: int = 3, temperature: float | None = None, sequence: Any = None
    ) -> Iterator[Step]:
        """Let the machine run free from a probe, with a record of each unit's chance to flip, and what it did."""
        energy, seen = self._energy(), self._states(self._admit([np.ravel(probe)]))
        state = np.where(np.append(seen, energy.free(seen)[1]) > (energy.low + 1) / 2, 1, energy.low)
        units = np.array(SETTINGS["sequence"].read("sequence", sequence)) - 1 if sequence else np.arange(len(state))
        if units.max() >= len(state):
            raise DataError(f"sequence names unit {units.max() + 1}, but there are only {len(state)}.")
        log, level = np.empty((sweeps * len(units), 5)), float(energy(state[None])[0])
        temperatures = np.full(sweeps, max(energy.temperature if temperature is None else temperature, 1e-9))
        self._run_free(state[None].copy(), units, temperatures, None, scatter=False, log=log)
        for index, (unit, _, rise, chance, value) in enumerate(log.tolist()):
            flipped, state[int(unit)] = bool(state[int(unit)] != value), value
            if flipped:
                level = float(without_residue(level + rise, energy.size()))
            yield Step(
                step=index + 1,
                sweep=index // len(units) + 1,
                unit=int(unit),
                rise=float(without_residue(rise, energy.size())),
                probability=chance,
                flipped=flipped,
                state=to_values(state, self.levels_, energy.low),
                energy=level,
            )

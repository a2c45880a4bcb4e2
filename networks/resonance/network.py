"""A network that clusters by adaptive resonance."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from learnrules.networks.core import online
from learnrules.networks.core.job import Job, Scaling
from learnrules.networks.core.levels import find_levels
from learnrules.networks.core.limits import require_memory
from learnrules.networks.core.network import Network
from learnrules.networks.core.scikit import Transformer
from learnrules.networks.core.settings import MOST_UNITS, changed, settings
from learnrules.rules import described, enough
from learnrules.rules.errors import DataError, SettingError
from learnrules.rules.kinds import ResonanceRule
from learnrules.rules.settings import Setting

from . import run
from .step import Field

if TYPE_CHECKING:
    from .report import ResonanceReport


def _within_range(X: np.ndarray) -> bool:
    return bool(X.min() >= 0 and X.max() <= 1)


def _is_binary(X: np.ndarray) -> bool:
    return bool(((X == 0) | (X == 1)).all())


def _scale(job: Job) -> str:
    """none for inputs that the rule takes as they are, else minmax"""
    suits = _is_binary if job.rule.takes == "binary" else _within_range
    return "none" if suits(job.raw[0]) else "minmax"


def _epochs(job: Job) -> int:
    """50, or as many as max_steps takes; fewer above 4,000 rows"""
    return min(10**9, math.ceil(job.max_steps / job.rows)) if job.max_steps else enough(50, most=200_000)(job)


class Resonance(Transformer, Network):
    """It starts with no units, and adds one for a row that none accepts. Clusters count from 0, in that order.

    `weights_[0]` holds the templates. Under a rule for binary rows, `weights_[1]` holds the bottom-up weights.
    `transform` gives each row's match with each unit, and `inverse_transform` the prototype that those matches choose.
    """

    name = "resonance"
    usual_rule = "fuzzy-art"
    clusters = True
    kinds = (ResonanceRule,)
    supplies = frozenset({"w", "x"})
    settings = settings(
        "epochs max_steps",
        main="vigilance epochs order random_state",
        needs={},
        vigilance=Setting(0.7, "the least match that a unit accepts, ρ", float, low=0, high=1),
        units=changed("units", default=(MOST_UNITS,), help="the most clusters"),
        complement=Setting(False, "follow each row with 1 minus the row", bool),
        bottom_up=Setting(
            0.0, "each bottom-up weight of an unused unit; at 0 it is tried last", float, low=0, high=1e9
        ),
        weights=changed("weights", help="starting templates, a row for each unit; for art1 then the bottom-up weights"),
        order=changed("order", default="given", choices=("given", "shuffle", "shuffle-once")),
        stop=Network.settings["stop"],
        scale=changed("scale", choices=("none", "minmax")),
    )
    defaults = Network.defaults | {
        "scale": _scale,
        "epochs": _epochs,
        "stop": described(
            "converged, unless the epochs are given", lambda job: None if "epochs" in job.given else "converged"
        ),
    }
    facts = {"width": lambda job: job.inputs * (2 if job.complement else 1)}
    textbook = {"epochs": 1}

    def report(self) -> "ResonanceReport":
        from .report import ResonanceReport

        return ResonanceReport(self)

    @property
    def binary(self) -> bool:
        """Whether the rule takes only 0 and 1, and so has bottom-up weights."""
        return self.resolved()[0].takes == "binary"

    # Answering

    def answer(self, X: np.ndarray) -> np.ndarray:
        return run.answers(self, X).clusters

    def search(self, X: Any) -> run.Answers:
        """For each row its cluster, its match, and whether that reaches the vigilance. Nothing is learned."""
        return run.answers(self, self._answerable(X))

    def _transform(self, X: Any) -> np.ndarray:
        X = self._answerable(X)
        require_memory(16 * len(X) * len(self.weights_[0]), "The table of matches", "Use fewer rows.")
        return np.vstack([matches for _, _, matches in run.compared(self, X)])

    def prototypes(self) -> np.ndarray:
        """The templates or, under complement coding, the centres of their boxes, in the data's units."""
        w, inputs = self.weights_[0], self.n_features_in_
        return self.unscaled(w if w.shape[1] == inputs else (w[:, :inputs] + 1 - w[:, inputs:]) / 2)

    def _has_way_down(self) -> bool:
        return True

    def _inverse_transform(self, codes: np.ndarray) -> np.ndarray:
        """A match is ‖x ∧ w‖ / ‖x‖, so the net inputs of one row are in proportion to match · choice factor."""
        return self.prototypes()[run.choose(self, codes * self.choice_factors(), codes)[0]]

    def _answerable(self, X: Any) -> np.ndarray:
        X = self._admit(X)
        if not len(self.weights_[0]):
            raise DataError("This resonance network has no units yet. Train it for at least one step.")
        return X

    def loss(self, X: Any, y: Any = None) -> float:
        """Without targets, the mean of 1 − match."""
        return float(1 - self.search(X).matches.mean()) if self.target_shape_ is None else super().loss(X, y)

    def coded(self, X: np.ndarray) -> np.ndarray:
        """Scaled rows as the units see them. A value that the rule does not take counts as the nearest that it does."""
        x = X.clip(0, 1).round() if self.binary else X.clip(0, 1)
        return np.hstack([x, 1 - x]) if self._using.complement else np.ascontiguousarray(x)

    def choice_factors(self) -> np.ndarray:
        """For each unit, the number by which ‖x ∧ w‖ is multiplied to give its net input."""
        return self.weights_[1].max(axis=1) if self.binary else self._learned_factors(self.rule_, self.weights_[0])

    @staticmethod
    def _learned_factors(rule: Any, templates: np.ndarray) -> np.ndarray:
        return np.array([rule.choice_factor(size) for size in templates.sum(axis=1)], templates.dtype)

    # Setting up

    def _implied(self, job: Job, name: str) -> Any:
        """Given templates that include an unused unit are all the units that there are."""
        has_unused = name == "units" and self.binary and job.weights and job.weights[0].all(axis=1).any()
        return len(job.weights[0]) if has_unused else None

    def _fit_scaling(self, job: Job, X: np.ndarray) -> Scaling:
        """In a table of two values, such as −1 and 1, the higher is on even in a column that never changes."""
        levels = find_levels(X) if self.binary and job.scale == "minmax" else None
        if levels is None:
            return super()._fit_scaling(job, X)
        return {"offset": np.full(job.inputs, levels[0]), "divisor": np.full(job.inputs, levels[1] - levels[0])}

    def _check(self, job: Job) -> Job:
        job = super()._check(job)
        if self.binary and not _is_binary(job.X):
            row, column = np.argwhere((job.X != 0) & (job.X != 1))[0]
            value = job.raw[0][row, column]
            if np.isfinite(value):
                raise DataError(
                    f"{job.title} takes inputs of 0 and 1, or of two other values under scale=minmax, but column "
                    f"{column + 1} has {value:g}. Put a space between two bits, threshold the inputs, or use fuzzy-art."
                )
        elif not self.binary and job.scale == "none" and (job.X.min() < 0 or job.X.max() > 1):
            raise DataError(
                f"{job.title} takes inputs from 0 to 1, but these run from {job.X.min():g} to {job.X.max():g}. "
                "Start it with scale=minmax."
            )
        return job

    def _shapes(self) -> tuple[list[tuple[int, ...]], list[tuple[int, ...]]]:
        count, width = len(self.biases_[0]), self.n_features_in_ * (2 if self._using.complement else 1)
        return [(count, width)] * (2 if self.binary else 1), [(count,)]

    def _create(self, job: Job) -> None:
        layers = self._given_layers(job) if job.weights else [np.zeros((0, job.width))] * (2 if self.binary else 1)
        self.weights_ = [layer.astype(job.X.dtype) for layer in layers]
        self.biases_ = [np.zeros(len(layers[0]), job.X.dtype)]

    def _given_layers(self, job: Job) -> list[np.ndarray]:
        templates, *rest = job.weights
        if templates.shape[1] != job.width or not (_is_binary if self.binary else _within_range)(templates):
            values = "0 or 1" if self.binary else "from 0 to 1"
            halves = ", for the inputs and then their complements" if job.complement else ""
            raise SettingError(f"weights needs a row for each unit, of {job.width} values that are {values}{halves}.")
        if len(templates) > math.prod(job.units):
            raise SettingError(f"weights has {len(templates)} rows, which is more than units allows. Raise units.")
        if len(rest) > self.binary:
            layers = "the templates and the bottom-up weights" if self.binary else "the templates"
            raise SettingError(f"weights has {len(job.weights)} tables, but {job.title} has only {layers}.")
        if not self.binary:
            return [templates]
        if not rest:
            rule = job.rule.but(**{name: job.own(name) for name in job.rule.settings()})
            factors = np.where(templates.all(axis=1), job.bottom_up, self._learned_factors(rule, templates))
            return [templates, factors[:, None] * templates]
        b = rest[0]
        if b.shape != templates.shape or b.min() < 0 or (b != b.max(axis=1, keepdims=True) * templates).any():
            raise SettingError(
                "Each unit's bottom-up weights must be one positive number where its template is 1, and 0 elsewhere. "
                "Give the templates first, and in both tables a row for each unit."
            )
        return [templates, b]

    # What the run asks of it

    def _run(self, job: Job) -> run.GrowingRun:
        self._require_fitted()
        return run.GrowingRun(self, job)

    def _adopt_field(self, net: Field) -> None:
        """Take the units that are in use from the buffers."""
        templates = net.w[: net.used[0]]
        self.weights_ = [templates, net.factors[: len(templates), None] * templates] if self.binary else [templates]
        self.biases_ = [np.zeros(len(templates), templates.dtype)]

    def _show(self, parameters: np.ndarray) -> None:
        """The parameters include spare units, so the run calls `_adopt_field` instead."""

    def _snapshot(self, running: run.GrowingRun) -> np.ndarray:
        return self.weights_[0].copy()

    def _describe(self, running: run.GrowingRun, rows: np.ndarray, before: np.ndarray) -> dict[str, Any]:
        return run.describe(running, before, self.binary)

    def _settle(self, running: run.GrowingRun) -> None:
        """Name each cluster after its rows' targets."""
        self._adopt_field(running.engine.net)
        if running.job.teacher and len(self.weights_[0]):
            self.state_["votes"] = online.cluster_votes(self, running.job, running.earlier_votes)

    def _divergence(self, job: Job) -> str:
        return "the templates grew without bound"

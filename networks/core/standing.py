"""How well a run did, between a baseline that takes no learning and the best that is possible."""

from typing import NamedTuple

import numpy as np

GAIN = 0.2  # a smaller step from the baseline toward the best is not worth reporting


class Standing(NamedTuple):
    """A score, placed on the way from the baseline (0) to the best (1)."""

    words: str  # such as "50% right"
    share: float  # of that way
    remark: str = ""  # a sentence on the baseline, or on what was learned
    enough: float = 0.8  # a run with a smaller share is poor
    always: bool = False  # the remark is made after a good run too
    again: str = ""  # the words in short, for a second mention

    @property
    def poor(self) -> bool:
        return not self.share >= self.enough


UNJUDGED = Standing("", 1.0)
DIVERGED = Standing("diverged", -np.inf)


def percent(share: float) -> str:
    """50%, 98.67%."""
    return f"{100 * share:.2f}".rstrip("0").removesuffix(".") + "%"


def decimal(value: float) -> str:
    """Three decimals, or three digits of a large number."""
    return format(round(value, 3) + 0.0, ".3f" if abs(value) < 100 else ".3g").replace("-", "−")


def way(score: float, baseline: float, best: float) -> float:
    """The share of the way from the baseline to the best that a score has come."""
    if baseline == best:
        return 1.0 if score == best else 0.0
    return (score - baseline) / (best - baseline)


def commonest(y: np.ndarray) -> float:
    """The share of the rows that have the commonest target."""
    return float(np.unique(y, axis=0 if y.ndim > 1 else None, return_counts=True)[1].max() / len(y))


def of_accuracy(accuracy: float, y: np.ndarray) -> Standing:
    """Against the majority class. 90% right is enough, unless that is less than half of the way."""
    baseline = commonest(y)
    enough = min(0.8, max(0.5, way(0.9, baseline, 1.0)))
    remark = f"Always answering the commonest class gets {percent(baseline)} right." if baseline < 1 else ""
    share = way(accuracy, baseline, 1.0)
    return Standing(f"{percent(accuracy)} right", share, remark, enough - 1e-9, again=percent(accuracy))


def of_r2(r2: float) -> Standing:
    """R² is itself the share of the way from answering the mean."""
    return Standing(f"R² {decimal(r2)}", r2, "Always answering the mean gives R² 0.")


def of_series(r2: float, X: np.ndarray, y: np.ndarray) -> Standing:
    """Against repeating the last value, which is the first or the last input, where that beats the mean."""
    targets = y.reshape(len(y), -1).astype(float)
    missed = min(float(np.mean((targets - X[:, [column]]) ** 2)) for column in (0, -1))
    baseline = way(missed, float(targets.var(axis=0).mean()), 0.0)
    if not 0 < baseline < 1:
        return of_r2(r2)
    remark = f"Repeating the last value of the series gives R² {decimal(baseline)}."
    share = way(r2, baseline, 1.0)
    return Standing(of_r2(r2).words, share, remark, enough=max(0.3, way(0.8, baseline, 1.0)))


def principal_axes(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The variance of centred rows along each principal axis, the largest first, and the axes as rows."""
    if rows.shape[1] > len(rows):
        _, lengths, axes = np.linalg.svd(rows, full_matrices=False)
        return lengths**2 / len(rows), axes
    variances, columns = np.linalg.eigh(rows.T @ rows / len(rows))
    return variances[::-1], columns.T[::-1]

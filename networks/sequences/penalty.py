"""Chooses the penalty of a reservoir's readout, from the training rows alone."""

from typing import Any

import numpy as np

from learnrules.networks.core.job import Job

ENOUGH_ROWS = 20  # for each unit. With so many, the readout can fit little of the noise.
CAUTION = 1.4  # each degree of freedom counts so many times, since the plain score sometimes fits the noise


def cross_validated(H: np.ndarray, D: np.ndarray, penalties: list[float]) -> float:
    """The penalty with the least generalised cross-validation score: Σe² / (rows − degrees of freedom)²."""
    strengths, axes = np.linalg.eigh(H.T @ H)
    strengths = np.maximum(strengths, 0)
    along = H @ axes
    pulls = along.T @ D

    def score(penalty: float) -> float:
        errors = D - along @ (pulls / (strengths + penalty)[:, None])
        free_rows = len(H) - CAUTION * np.sum(strengths / (strengths + penalty))
        return float(np.sum(errors**2) / free_rows**2) if free_rows > 0 else np.inf

    return min(penalties, key=score)


def best_ridge(job: Job) -> float:
    """A power of ten. The least one that is tried lies just above the rounding errors of HᵀH."""
    least = max(-11, int(np.log10(job.rows)) - 14)
    if job.piece or job.rows >= ENOUGH_ROWS * job.hidden[0] or job.washout >= job.rows:
        return float(f"1e{least}")
    twin: Any = job.network.with_settings(ridge=1.0, task=job.task)
    twin.start(job.all.X, job.all.y, copy=False)
    X, y = job.raw
    H = np.column_stack([twin.states(X), np.ones(len(X))])
    D = twin.desired_outputs(y)
    return cross_validated(H[job.washout :], D[job.washout :], [float(f"1e{power}") for power in range(least, 3)])

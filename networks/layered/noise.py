"""A quick estimate of how much of the targets is noise, from which a default penalty follows."""

import numpy as np

from learnrules.networks.core import scaling

SAMPLE = 500
FEWEST = 20  # fewer rows cannot tell noise from structure


def noise_share(X: np.ndarray, D: np.ndarray) -> float:
    """The share of the targets' variance that neither a linear fit nor each row's nearest neighbour explains."""
    if len(X) < FEWEST or _is_truth_table(X):
        return 0.0
    rows = np.linspace(0, len(X) - 1, min(len(X), SAMPLE)).astype(int)
    X, D = X[rows].astype(float), D[rows].astype(float)
    X = scaling.scaled(X, "standard", scaling.fit("standard", X))
    D = D - D.mean(axis=0)
    variance = np.mean(D**2)
    if not (variance > 0 and np.isfinite(X).all()):
        return 0.0
    by_neighbour = _neighbour_error(X, D) / variance
    if by_neighbour > 1.5:  # neighbours differ more than chance would have it, as in parity: that is structure
        return 0.0
    return float(min(by_neighbour, _linear_error(X, D) / variance, 1))


def _is_truth_table(X: np.ndarray) -> bool:
    """Every combination of two-valued inputs, once. No unseen row exists, so nothing can be overfitted."""
    two_valued = len(X) == 2 ** X.shape[1] and all(len(np.unique(column)) == 2 for column in X.T)
    return two_valued and len(np.unique(X, axis=0)) == len(X)


def _neighbour_error(X: np.ndarray, D: np.ndarray) -> float:
    """Two rows with the same inputs differ by twice the variance of the noise."""
    distances = ((X**2).sum(axis=1) - 2 * X @ X.T).round(6)  # squared, less a constant for each row
    np.fill_diagonal(distances, np.inf)
    return float(np.mean((D - D[distances.argmin(axis=1)]) ** 2) / 2)


def _linear_error(X: np.ndarray, D: np.ndarray) -> float:
    """The residual variance of least squares, where there are rows enough to judge it."""
    if 2 * X.shape[1] > len(X):
        return np.inf
    w, _, rank, _ = np.linalg.lstsq(X, D, rcond=1e-9)
    return float(np.mean((D - X @ w) ** 2) * len(X) / (len(X) - rank - 1))

"""Changes of unit. A scaling holds what to subtract from each column (`offset`) and what to divide it by."""

from typing import Any

import numpy as np

SAMPLE = 2000  # the rows from which it is judged whether data need scaling
SMALL, LARGE = 0.2, 5.0  # the standard deviations between which a column is of about unit size


def off_scale(table: np.ndarray) -> bool:
    """Whether some column is far from unit size, or far from zero."""
    table = table[:: -(-len(table) // SAMPLE)]
    if table.shape[1] > 100 and 0.5 <= np.abs(table).max() <= 1:
        return False  # pixels: those that seldom change must not be magnified
    with np.errstate(all="ignore"):
        mean, spread = np.abs(table.mean(axis=0, dtype=float)), table.std(axis=0, dtype=float)
    varies = np.ptp(table, axis=0) > 0
    bits = np.isin(table, (-1, 0, 1)).all(axis=0)
    small = ~bits & (np.where(varies, spread, mean) < SMALL)
    distant = mean > LARGE * np.where(varies & ~bits, np.minimum(spread, 1), 1)
    return bool((small | distant | (spread > LARGE)).any())


def _root_mean_square(X: np.ndarray, centre: Any) -> np.ndarray:
    squares = sum(((X[start : start + 4096] - centre) ** 2).sum(axis=0) for start in range(0, len(X), 4096))
    return np.sqrt(squares / len(X))


def fit(kind: str, X: np.ndarray) -> dict[str, np.ndarray]:
    """The scaling of this kind for these rows. A constant column is not divided."""
    if kind in ("none", "unit"):
        return {}
    low, span = X.min(axis=0), np.ptp(X, axis=0)
    if kind == "minmax":
        return {"offset": low, "divisor": np.where(span > 0, span, 1)}
    mean = np.where(span > 0, X.mean(axis=0, dtype=float), low)
    if kind == "center":
        return {"offset": mean, "divisor": np.ones_like(mean)}
    return {"offset": mean, "divisor": np.where(span > 0, _root_mean_square(X, mean), 1)}


def fit_uncentred(X: np.ndarray, least: float = 0.0, together: bool = False) -> dict[str, np.ndarray]:
    """Divide each column by its root mean square, but by no less than `least`; or all `together` by one."""
    zeros = np.zeros(X.shape[1])
    size = _root_mean_square(X, zeros)
    if together:
        size[:] = np.sqrt(np.mean(size**2))
    return {"offset": zeros, "divisor": np.where(size > 0, np.maximum(size, least), 1)}


def scaled(X: np.ndarray, kind: str, scaling: dict[str, np.ndarray]) -> np.ndarray:
    if kind == "unit":
        return unit_rows(X)
    if not scaling:
        return X
    result = X - scaling["offset"].astype(X.dtype)
    result /= scaling["divisor"].astype(X.dtype)
    return result


def scaled_targets(y: Any, scaling: dict[str, np.ndarray]) -> Any:
    if not scaling:
        return y
    return ((y.reshape(len(y), -1) - scaling["offset"]) / scaling["divisor"]).reshape(y.shape)


def unscaled(values: np.ndarray, scaling: dict[str, np.ndarray]) -> np.ndarray:
    """Inputs or outputs of the network, in the data's units."""
    return values * scaling["divisor"] + scaling["offset"] if scaling else values


def unit_rows(X: np.ndarray) -> np.ndarray:
    """Each row at length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", X, X))[:, None]
    return X / np.where(lengths > 0, lengths, 1)

"""Decides whether a line, or a hyperplane, can split two classes, and proves it either way."""

from typing import Any, NamedTuple

import numpy as np

from learnrules.rules.errors import DataError

from .inputs import as_table, as_targets, require_finite


class Separability(NamedTuple):
    """If the classes can be split: by what margin. If not: a few rows that no line can split."""

    separable: bool
    rows: tuple[int, ...] = ()  # counted from 0
    margin: float | None = None  # γ, with the bias as one more weight on an input of 1
    bound: int | None = None  # Novikoff's (R/γ)²: the most updates of a perceptron that starts at zero

    def __bool__(self) -> bool:
        return self.separable


def _nearest_mixture(Z: np.ndarray) -> np.ndarray:
    """A share for each row, none negative, so that the shares add up to nearly 1 and mix the rows to nearly 0.

    This is Lawson and Hanson's active-set method for non-negative least squares. It is written here because SciPy
    takes longer to import than a gate takes to learn.
    """
    A = np.vstack([Z.T, np.ones(len(Z))])
    target = np.append(np.zeros(Z.shape[1]), 1)
    shares = np.zeros(len(Z))
    for _ in range(20 * len(A)):
        active = np.flatnonzero(shares)
        residual = target - A @ shares
        residual -= A[:, active] @ np.linalg.lstsq(A[:, active], residual)[0]  # removes rounding errors
        gain = residual @ A
        gain[active] = 0
        length = np.linalg.norm(residual)
        if length < 1e-14 or gain.max() < 1e-13 * length:
            break
        _fit_shares(A, target, shares, np.union1d(active, gain.argmax()))
        if np.array_equal(np.flatnonzero(shares), active):
            break
    return shares


def _fit_shares(A: np.ndarray, target: np.ndarray, shares: np.ndarray, active: np.ndarray) -> None:
    """Move the active shares toward their least-squares values. A share that reaches 0 on the way drops out."""
    while len(active):
        wanted = np.linalg.lstsq(A[:, active], target)[0]
        if wanted.min() > 0:
            shares[active] = wanted
            return
        now = shares[active]
        reach = np.where(wanted <= 0, now / np.maximum(now - wanted, 1e-300), np.inf)
        shares[active] = np.maximum(now + reach.min() * (wanted - now), 0)
        shares[active[reach.argmin()]] = 0
        active = np.delete(active, reach.argmin())


def _widest(Z: np.ndarray) -> np.ndarray | None:
    """The shortest w with Z·w ≥ 1. None if there is none, or it is too long to trust."""
    support = Z[_nearest_mixture(Z) > 0]
    w = np.linalg.lstsq(support, np.ones(len(support)))[0]
    return w if (Z @ w).min() > 1 - 1e-6 else None


def separability(X: Any, y: Any, bias: bool = True) -> Separability:
    """Whether a hyperplane puts the rows of one label strictly on one side and the others on the other.

    By Gordan's theorem either there is one, or some mixture of each class's rows is the same point.
    """
    X = as_table(X).astype(float)
    require_finite(X)
    labels = np.unique(as_targets(y, len(X)), return_inverse=True)[1].ravel()
    if labels.max() > 1 or len(labels) > len(X):
        raise DataError("A line separates two classes. Compare one class with the rest, as in y == label.")
    signs = 2.0 * labels[:, None] - 1
    ones = np.ones((len(X), int(bias)))
    Z = signs * np.hstack([X, ones])
    size = np.abs(Z).max() or 1.0
    radius = np.linalg.norm(Z / size, axis=1).max() or 1.0
    if (w := _widest(Z / size / radius)) is not None:
        return Separability(True, margin=float(size * radius / np.linalg.norm(w)), bound=int(w @ w * (1 + 1e-9)))

    # Neither a shift nor a stretch of a column changes the answer, but both help the solver.
    centred = X - X.mean(axis=0) if bias else X
    spans = np.abs(centred).max(axis=0)
    Z = signs * np.hstack([centred / np.where(spans > 0, spans, 1), ones])
    shares = _nearest_mixture(Z)
    if np.abs(shares @ Z).max() > 1e-11 * shares.sum():
        return Separability(True)
    return Separability(False, tuple(np.flatnonzero(shares > 1e-12).tolist()))

"""Decides whether a line, or a hyperplane, can split two classes, and proves it either way."""

from typing import Any, NamedTuple

import numpy as np

from learnrules.networks.core.inputs import as_table, as_targets, require_finite
from learnrules.rules.errors import DataError


class Separability(NamedTuple):
    """If the classes can be split: by what margin. If not: a few rows that no line can split."""

    separable: bool
    rows: tuple[int, ...] = ()  # counted from 0
    margin: float | None = None  # γ, with the bias as one more weight on an input of 1
    bound: int | None = None  # Novikoff's (R/γ)²: the most updates of a perceptron that starts at zero

    def __bool__(self) -> bool:
        return self.separable


def _widest(Z: np.ndarray) -> np.ndarray | None:
    """The shortest w with Z·w ≥ 1, by an active set. None if there is none, or it is too long to trust.

    This is Lawson and Hanson's method, written here because SciPy takes longer to import than a gate to learn.
    """
    A, target = np.vstack([Z.T, np.ones(len(Z))]), np.append(np.zeros(Z.shape[1]), 1)
    shares = np.zeros(len(Z))
    for _ in range(20 * len(A)):
        pull = (target - A @ shares) @ A
        if pull.max() < 1e-13:
            break
        active = np.union1d(np.flatnonzero(shares), pull.argmax())
        while len(active) and (wanted := np.linalg.lstsq(A[:, active], target)[0]).min() <= 0:
            now = shares[active]
            reach = np.where(wanted <= 0, now / np.maximum(now - wanted, 1e-300), np.inf)
            shares[active] = now + reach.min() * (wanted - now)
            shares[active[reach.argmin()]], active = 0, np.delete(active, reach.argmin())
        shares[active] = wanted if len(active) else 0
    w = np.linalg.lstsq(Z[shares > 0], np.ones(np.count_nonzero(shares > 0)))[0]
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
    signs, ones = 2.0 * labels[:, None] - 1, np.ones((len(X), int(bias)))
    Z = signs * np.hstack([X, ones])
    size = np.abs(Z).max() or 1.0
    radius = np.linalg.norm(Z / size, axis=1).max() or 1.0
    if (w := _widest(Z / size / radius)) is not None:
        return Separability(True, margin=float(size * radius / np.linalg.norm(w)), bound=int(w @ w * (1 + 1e-9)))
    from scipy.optimize import linprog

    even = X - X.mean(axis=0) * bias  # neither a shift nor a stretch changes the answer, but both help the solver
    even = signs * np.hstack([even / np.where(even.any(axis=0), np.abs(even).max(axis=0), 1), ones])
    same_point = np.vstack([even.T, np.ones(len(X))]), np.append(np.zeros(even.shape[1]), 1)
    tight = {"primal_feasibility_tolerance": 1e-10}
    found = linprog(np.zeros(len(X)), A_eq=same_point[0], b_eq=same_point[1], method="highs-ds", options=tight)
    if found.status != 0 or np.abs(even.T @ found.x).max() > 1e-11:
        return Separability(True)
    return Separability(False, tuple(np.flatnonzero(found.x > 1e-12).tolist()))

"""Recurrent networks read two-valued patterns as their two states, and answer in the user's values."""

import numpy as np

from learnrules.rules.errors import DataError


def find_levels(X: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray | None:
    """The off and the on value, or None if there are more than two. A lone value is on if it is positive."""
    low, high = float(X.min()), float(X.max())
    if earlier is not None and len(earlier):
        low, high = min(low, earlier.min()), max(high, earlier.max())
    if not all(((part == low) | (part == high)).all() for part in (X[:1], X)):
        return None
    return np.array([low, high] if low < high else [-low, low] if low > 0 else [low, 1.0])


def need_levels(X: np.ndarray, earlier: np.ndarray | None = None) -> np.ndarray:
    if (levels := find_levels(X, earlier)) is None:
        shown = ", ".join(f"{value:g}" for value in np.unique(X if earlier is None else np.append(X, earlier))[:5])
        raise DataError(
            f"Patterns must have two values, such as −1 and 1 or 0 and 1, but these have {shown}. Threshold them first."
        )
    return levels


def to_states(X: np.ndarray, levels: np.ndarray, low: float) -> np.ndarray:
    """Values between the two levels stay between the two states."""
    if (levels[0], levels[1]) == (low, 1):
        return X
    return (low + (X - levels[0]) * (1 - low) / (levels[1] - levels[0])).astype(X.dtype)


def to_values(states: np.ndarray, levels: np.ndarray, low: float) -> np.ndarray:
    values = np.where(states == 1, levels[1], levels[0] + (states - low) * (levels[1] - levels[0]) / (1 - low))
    return values.astype(int) if (values == values.round()).all() else values


def low_state(coding: str) -> float:
    return 0.0 if coding == "binary" else -1.0

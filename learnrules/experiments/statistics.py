"""Summarises the runs of one setting, with 95% confidence intervals."""

import math
from typing import Any

import numpy as np

from learnrules.networks.core.named_measures import is_share

Z = 1.959964


def wilson(successes: int, runs: int) -> tuple[float, float, float]:
    """A rate and its Wilson interval."""
    centre = (successes + Z**2 / 2) / (runs + Z**2)
    half = Z * math.sqrt(successes * (runs - successes) / runs + Z**2 / 4) / (runs + Z**2)
    return successes / runs, centre - half if successes else 0.0, centre + half if successes < runs else 1.0


def median(values: np.ndarray) -> tuple[float, float, float]:
    """The median, between the two order statistics that hold it in any distribution; for few runs, the range."""
    values, n = np.sort(values), len(values)
    chances = np.exp(np.cumsum([0, *np.log((n - np.arange(n)) / np.arange(1, n + 1))]) - n * math.log(2))
    rank = max(int(np.searchsorted(np.cumsum(chances), 0.025, side="right")) - 1, 0)
    return float(np.median(values)), float(values[rank]), float(values[-1 - rank])


def mean(values: np.ndarray) -> tuple[float, float, float]:
    """The mean of shares, with Student's interval by a series that is close from four runs on."""
    centre, free = float(values.mean()), len(values) - 1
    t = {0: 0, 1: 12.706, 2: 4.303}.get(free) if free < 3 else Z + 2.372 / free + 2.823 / free**2 + 3.1 / free**3
    half = (t or 0) * float(values.std()) / math.sqrt(max(free, 1))
    return centre, max(0.0, centre - half), min(1.0, centre + half)


def values_in(rows: list[dict[str, Any]], name: str) -> np.ndarray:
    """A measure's value in each run that has one, and did not diverge."""
    return np.array([row[name] for row in rows if row.get(name) is not None and row["stop"] != "diverged"], float)


def summarise(rows: list[dict[str, Any]]) -> dict[str, Any]:
    """Shares by their mean, anything else by its median. Diverged runs count as unsolved.

    Each measure also has its mean and its standard deviation, as NAME_mean and NAME_sd.
    """
    solved = [row["solved"] for row in rows if row["solved"] is not None]
    judged = len(solved) == len(rows)
    summary: dict[str, Any] = {
        "runs": len(rows),
        "solved": sum(solved) if judged else None,
        "diverged": sum(row["stop"] == "diverged" for row in rows),
    }
    names = list(rows[0])
    for name in ["success", *names[names.index("stop") + 1 : -1]]:
        values = values_in(rows, name)
        found: Any = (None,) * 3
        if name == "success" and judged:
            found = wilson(sum(solved), len(rows))
        elif len(values):
            found = (mean if is_share(name) else median)(values)
        if name != "solved":
            summary |= dict(zip((name, f"{name}_low", f"{name}_high"), found))
        if name not in ("solved", "success"):
            summary[f"{name}_mean"] = float(values.mean()) if len(values) else None
            summary[f"{name}_sd"] = float(values.std(ddof=1)) if len(values) > 1 else None
    return summary

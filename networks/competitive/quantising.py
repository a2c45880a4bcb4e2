"""How well prototypes stand for the rows, between a single one at their mean and k-means with as many."""

import numpy as np

from learnrules.networks.core.case import Case, sample
from learnrules.networks.core.standing import Standing, percent, way

from .buffers import measure
from .network import Competitive

ORDERED = 16  # a map with fewer units is not judged by its order


def k_means(rows: np.ndarray, count: int) -> np.ndarray:
    """The centres that Lloyd's algorithm finds from the start of k-means++ (Arthur and Vassilvitskii, 2007)."""
    middle = rows.mean(axis=0, dtype=float)
    rows = rows - middle
    squares, random = (rows**2).sum(axis=1), np.random.default_rng(0)
    chosen, gaps = [0], np.full(len(rows), np.inf)
    for draw in random.random(min(count, len(rows)) - 1):
        gaps = np.clip(squares - 2 * rows @ rows[chosen[-1]] + squares[chosen[-1]], 0, gaps)
        chosen.append(int(np.searchsorted(np.cumsum(gaps), draw * gaps.sum() * (1 - 1e-9))))
    centres = rows[chosen]
    for _ in range(int(np.clip(3e8 // (rows.size * count), 1, 10))):
        members = ((centres**2).sum(axis=1) - 2 * rows @ centres.T).argmin(axis=1) == np.arange(len(centres))[:, None]
        sizes = members.sum(axis=1, keepdims=True)
        centres = np.where(sizes > 0, members @ rows / np.maximum(sizes, 1), centres)
    return centres + middle


def standing(net: Competitive, case: Case, is_map: bool) -> Standing:
    """A map is also judged by its topographic error, against that of units in random places."""
    settings, count, error = net.network_settings_, len(net.weights_[0]), case.measures["train"]["loss"]
    words, rows = f"a quantisation error of {error:.4g}", sample(case.seen)
    single, best = (
        float(measure(case.seen, centres, "euclidean")[1].mean())
        for centres in (rows.mean(axis=0, keepdims=True), k_means(rows, count))
    )
    share = 1 - (error - best) / max(single - best, 0.25 * single, 1e-300)
    by_direction = settings["metric"] == "cosine" or settings["normalize"]
    if by_direction and not np.allclose(np.linalg.norm(rows, axis=1), 1, atol=0.1):
        share = 1.0  # it does not seek to lie near the rows
    if is_map and count >= ORDERED:
        disorder, units = net.topographic_error(sample(case.X)), np.arange(count)
        by_chance = 1 - net.neighbours(units, units[count // 2]).sum() / (count - 1)
        words += f" and a topographic error of {percent(disorder)}"
        share = min(share, 1.5 * way(disorder, by_chance, 0.0))
    others = f"A single unit at the mean has a quantisation error of {single:.4g}, and k-means has {best:.4g}."
    return Standing(words, share, f"It has {words}. {others}", enough=0.7, always=True)

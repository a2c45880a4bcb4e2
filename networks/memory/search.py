"""Exact search for the nearest stored rows, by whichever way is fastest for the data.

Few inputs: a k-d tree. Many: a matrix product bounds every distance from below, and only the rows that
the bound cannot rule out are measured. Where a few directions hold most of the variance, the bound uses
those alone, with the length of what they leave out as one more coordinate.
"""

import functools
from importlib.util import find_spec
from typing import Any

import numpy as np

from learnrules.networks.core.scaling import unit_rows
from learnrules.networks.engine.choice import CELL, LARGE
from learnrules.networks.engine.jit import Kernel, frozen
from learnrules.networks.engine.primitives import Layout
from learnrules.networks.engine.threads import in_pieces

from .neighbours import scanning

DIRECTIONS = 126
LEAF = 16  # the most rows in a leaf of the tree
STORED, QUERIES = 2048, 256  # the sides of one block of bounds


@functools.cache
def _scanner(metric: str, stored: np.dtype, small: bool) -> Kernel:
    return Kernel(scanning(metric), Layout(size="small" if small else "online"))


def _tree(X: np.ndarray) -> Any:
    from scipy.spatial import cKDTree

    return cKDTree(X, leafsize=LEAF, balanced_tree=False, compact_nodes=False)


def _by_place(rows: np.ndarray) -> np.ndarray:
    """An order in which rows that lie together come together, so that a search stays in the processor's cache."""
    first, last = ((column - column.min()) * (255 / (np.ptp(column) or 1)) for column in rows.T[[0, -1]])
    return np.argsort(first.astype(np.uint16) * np.uint16(256) + last.astype(np.uint16), kind="stable")


class Search:
    """Prepared once for about so many queries."""

    def __init__(self, X: np.ndarray, metric: str, queries: int) -> None:
        self.X, self.metric, (rows, inputs) = frozen(X), metric, X.shape
        large = rows * queries > (5e6 if rows > 2000 else 2e8)
        treed = large and inputs <= 8 and metric in ("euclidean", "manhattan") and queries > 50
        treed = treed and find_spec("scipy") is not None  # the static site has no SciPy
        self.kernel = _scanner(metric, X.dtype, inputs < 16)
        work = CELL * rows * queries * (2 * inputs + 3)
        self.compiled = self.kernel.choose(0 if treed else work, LARGE if large else X.size * (queries > 16))
        self.tree: Any = None
        if treed:
            self.places = _by_place(X)  # the tree's rows, as rows of X
            self.tree = _tree(X.take(self.places, axis=0).astype(float, copy=False))
        self.basis: np.ndarray | None = None
        boundable = self.compiled and not treed and metric in ("euclidean", "cosine")
        self.bounded = boundable and queries > 16 and rows > 256
        if self.bounded:
            self._prepare_bounds(queries)

    def _space(self, rows: np.ndarray) -> np.ndarray:
        return unit_rows(rows) if self.metric == "cosine" else rows

    def _prepare_bounds(self, queries: int) -> None:
        sample = self._space(self.X[:: max(1, len(self.X) // 3000)])
        self.centre = sample.mean(axis=0, dtype=float).astype(sample.dtype)
        self.scale = 1 / (float(np.abs(sample - self.centre).max()) or 1.0)
        self.projected = None
        if 2 * DIRECTIONS < sample.shape[1] <= 2048 and queries * len(self.X) > 1e8 * (sample.shape[1] / 784) ** 2:
            centred = ((sample - self.centre) * self.scale).astype(np.float32)
            variances, axes = np.linalg.eigh((centred.T @ centred).astype(float))
            if variances[-DIRECTIONS:].sum() > 0.8 * variances.sum():
                self.basis = axes[:, -DIRECTIONS:].astype(np.float32)
        width = DIRECTIONS if self.basis is not None else self.X.shape[1]
        if len(self.X) * (width + 2) < 2**24:
            self.projected = np.concatenate(
                in_pieces(lambda part: self._stored(self.X[part]), len(self.X), self.X.shape[1] * width, STORED)
            )

    def _project(self, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Coordinates whose distances are no greater than the true ones, and each squared length less a margin."""
        centred = ((self._space(rows) - self.centre) * self.scale).astype(np.float32, copy=False)
        lengths = np.einsum("ij,ij->i", centred, centred)
        margin = 1e-6 * (centred.shape[1] ** 0.5 + 8)  # for float32's rounding
        if self.basis is not None:
            kept = centred @ self.basis
            rest = np.sqrt(np.maximum(lengths - np.einsum("ij,ij->i", kept, kept), 0))
            centred, margin = (np.column_stack([kept, rest]), 4e-3)  # the root magnifies the rounding of a small rest
        blur = 1e-6 * self.scale**2 * (self.metric == "cosine")  # unit rows are rounded before they are centred
        return centred, np.nan_to_num(lengths * np.float32(1 - margin) - np.float32(blur), posinf=-np.inf)

    def _stored(self, rows: np.ndarray) -> np.ndarray:
        coordinates, lengths = self._project(rows)
        return np.column_stack([-2 * coordinates, lengths])

    def nearest(self, Q: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """The distances and the indices of each query's `count` nearest rows, nearest first."""
        if self.tree is not None and count <= 256:
            return self._by_tree(Q, count)
        distances, indices = np.full((len(Q), count), np.inf), np.zeros((len(Q), count), np.int64)
        kernel, X = functools.partial(self.kernel, self.compiled), self.X

        def run(part: slice) -> None:
            queries, found, rows = frozen(Q[part]), distances[part], indices[part]
            if not self.bounded:
                kernel(queries, X, 0, found, rows, np.empty((0, 0), np.float32), np.empty(0, np.float32), 1.0)
                return
            coordinates, lengths = self._project(queries)
            coordinates = np.column_stack([coordinates, np.ones_like(lengths)])
            for first in range(0, len(X), STORED):
                block = slice(first, first + STORED)
                stored = self._stored(X[block]) if self.projected is None else self.projected[block]
                for start in range(0, len(queries), QUERIES):
                    some = slice(start, start + QUERIES)
                    bounds = coordinates[some] @ stored.T
                    kernel(
                        queries[some], X[block], first, found[some], rows[some], bounds, lengths[some], self.scale**2
                    )

        in_pieces(run, len(Q), X.size / (50 if self.bounded else 1) + 100)
        order = np.lexsort((indices, distances))
        return np.take_along_axis(distances, order, 1), np.take_along_axis(indices, order, 1)

    def _ask_tree(self, Q: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """A limit on the distance saves a quarter of the time. The few queries that it cuts short are asked again."""
        ask = functools.partial(self.tree.query, k=range(1, count + 1), p=1 if self.metric == "manhattan" else 2)
        sample = ask(Q[::100])[0][:, -1]
        distances, places = ask(Q, distance_upper_bound=np.quantile(sample, 0.98, method="higher"))
        short = np.flatnonzero(np.isinf(distances[:, -1]))
        distances[short], places[short] = ask(Q[short])
        return distances, places

    def _by_tree(self, Q: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        order = _by_place(Q)
        distances, indices = np.empty((len(Q), count)), np.empty((len(Q), count), np.int64)
        # Seen as one item each, the rows of a table are put in place several times faster.
        tables = [table.view(f"V{8 * count}")[:, 0] for table in (distances, indices)]

        def run(part: slice) -> None:
            rows = order[part]
            lengths, places = self._ask_tree(Q.take(rows, axis=0), count)
            found = lengths, self.places.take(places, mode="clip")  # a distance that overflows has no row
            for table, values, kind in zip(tables, found, (float, np.int64)):
                table.put(rows, values.astype(kind, copy=False).ravel().view(table.dtype))

        in_pieces(run, len(Q), 1000 * count * self.X.shape[1])
        return distances, indices

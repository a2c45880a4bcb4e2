"""Graphs as lists of edges, and matrices of couplings."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from learnrules.rules.errors import DataError

from . import words
from .drawings import LIST
from .files import content_of, gunzip, reading
from .formats import ARRAYS, text_of
from .layout import COMMENT
from .loading import load_bytes

MOST_NODES = 10**7


def load_graph(source: str | Path) -> tuple[Any, str]:
    """A symmetric sparse matrix, and "graph" for a list of edges or "couplings" for a square matrix.

    An edge is a line `i j` or `i j weight`. A first line may count the nodes and edges, as in Gset.
    Nodes count from 1, unless there is a node 0.
    """
    content, name = content_of(source)
    content = gunzip(content, name)
    with reading(name, "a graph"):
        if content.startswith(ARRAYS) or LIST.match(text := text_of(content, name)):
            rows = load_bytes(content, name, supervised=False, target="none").X.tolist()
            lines = list(range(1, len(rows) + 1))
        else:
            lines, rows = _rows(text, name)
        if all(len(row) == len(rows) for row in rows):
            square = np.array(rows)
            symmetric = np.allclose(square, square.T, rtol=1e-9, atol=0)
            ends = square[:, :2]
            edges = len(rows) in (2, 3) and (ends >= 0).all() and not (ends % 1).any() and square.diagonal().any()
            if symmetric and not edges:
                from scipy.sparse import csr_matrix

                return csr_matrix((square + square.T) / 2), "couplings"
            if not edges:
                i, j = np.unravel_index(np.abs(square - square.T).argmax(), square.shape)
                raise DataError(
                    f"{name} is not symmetric: row {i + 1}, column {j + 1} is {square[i, j]:g}, "
                    f"and row {j + 1}, column {i + 1} is {square[j, i]:g}. Make them equal."
                )
        return _graph(name, lines, rows), "graph"


def _rows(text: str, name: str) -> tuple[list[int], list[list[float]]]:
    lines: list[int] = []
    rows: list[list[float]] = []
    for number, line in enumerate(COMMENT.sub("", text).split("\n"), 1):
        cells = line.replace(",", "." if ";" in line.rstrip("; ") else " ").replace(";", " ").split()
        values = [int(cell) if re.fullmatch("[0-9]{1,15}", cell) else words.to_number(cell, ".") for cell in cells]
        if all(value is None for value in values) and not (cells and rows):  # a blank line or a header
            continue
        for cell, value in zip(cells, values):
            if value is None or abs(value) == np.inf:
                raise DataError(f"{name}, line {number}: {cell[:40]!r} is not a number. An edge is i j weight.")
        lines.append(number)
        rows.append([float(value or 0) for value in values])
    if not rows:
        raise DataError(f"{name} holds no edges. Write one per line, as i j or i j weight, with numbered nodes.")
    return lines, rows


def _node_count(name: str, rows: list[list[float]]) -> int | None:
    """The number of nodes, if the first line counts the nodes and the edges."""
    if len(rows[0]) != 2 or len(rows) < 2:
        return None
    nodes, edges = rows[0]
    if all(len(row) == 3 for row in rows[1:]):
        if edges != len(rows) - 1:
            raise DataError(f"{name} announces {edges:g} edges and lists {len(rows) - 1}. Is it cut off?")
        return int(nodes)
    top = max(max(row[:2]) for row in rows[1:])
    if edges != len(rows) - 1 or nodes < top:
        return None
    if nodes == top > edges and [edges, nodes] not in rows and rows[0] not in rows[1:]:
        raise DataError(f"The first line of {name} may be an edge or the counts. Add a weight to every edge.")
    return int(nodes)


def _graph(name: str, lines: list[int], rows: list[list[float]]) -> Any:
    from scipy.sparse import csr_matrix

    if (nodes := _node_count(name, rows)) is not None:
        lines, rows = lines[1:], rows[1:]
    first = 0 if any(0 in row[:2] for row in rows) else 1
    weights: dict[tuple[int, int], float] = {}
    for line, row in zip(lines, rows):
        if len(row) not in (2, 3) or any(end % 1 or end < 0 for end in row[:2]):
            raise DataError(f"{name}, line {line} is no edge. Write i j or i j weight, or give a square matrix.")
        i, j = sorted(int(end) - first for end in row[:2])
        weight = row[2] if len(row) == 3 else 1.0
        if i == j:
            raise DataError(f"{name}, line {line} joins a node to itself. Remove the line.")
        if j >= (MOST_NODES if nodes is None else nodes):
            most = f"the limit of {MOST_NODES:,}" if nodes is None else f"the {nodes:,} that the file announces"
            raise DataError(f"{name}, line {line} names a node beyond {most}.")
        if weights.setdefault((i, j), weight) != weight:
            raise DataError(f"{name}, line {line} gives an edge a second, different weight. Keep one.")
    ends = np.array(list(weights)).T
    nodes = nodes or int(ends.max()) + 1
    if nodes > MOST_NODES:
        raise DataError(f"{name} has more than the limit of {MOST_NODES:,} nodes.")
    upper = csr_matrix((list(weights.values()), tuple(ends)), shape=(nodes, nodes))
    return upper + upper.T

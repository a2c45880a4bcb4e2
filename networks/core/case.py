"""A finished run as a diagnosis sees it, and the form of a finding."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .network import Network
from .standing import Standing
from .words import listed

CHEAP = 30_000  # cells of data, up to which the costly proofs are run unasked
SAMPLE = 2000  # the rows from which a finding is estimated


class Finding(NamedTuple):
    """One sentence of a diagnosis."""

    kind: str
    text: str
    brief: str = ""  # for a table
    settles: bool = False  # it is a proof that accounts for a poor result, so no experiment is needed


Found = Iterator[Finding]


@dataclass
class Case:
    """A fitted network with its training rows, or a store of patterns with its probes."""

    net: Network
    X: np.ndarray
    seen: np.ndarray  # X as the network scales it
    y: np.ndarray | None
    numbers: np.ndarray  # of these rows in the user's data, from 0
    measures: dict[str, Any]
    thorough: bool = False
    series: bool = False  # the rows follow each other in time

    @cached_property
    def wrong(self) -> int | None:
        train = self.measures["train"]
        return None if train["accuracy"] is None else round((1 - train["accuracy"]) * train["rows"])

    @cached_property
    def standing(self) -> Standing:
        return self.net.report().standing(self)

    @property
    def poor(self) -> bool:
        return self.standing.poor

    @property
    def cheap(self) -> bool:
        return self.thorough or (self.X.size <= CHEAP and self.X.shape[1] <= 100)

    def rows(self, indices: Any) -> str:
        return listed([str(self.numbers[index] + 1) for index in indices], 12)


def sample(rows: np.ndarray, most: int = SAMPLE) -> np.ndarray:
    """At most so many of the rows, the same each time. Evenly spaced ones could all be of one class."""
    if len(rows) <= most:
        return rows
    return rows[np.sort(np.random.default_rng(0).choice(len(rows), most, replace=False))]


def remembers(points: int) -> Finding:
    """For a network that is right only because it has a unit on every training point."""
    brief = "by remembering the " + {1: "one point", 4: "four points"}.get(points, f"{points:,} points")
    return Finding("remembers", f"It is right {brief} that it stores. New points may be wrong.", brief)

"""A finished run as a diagnosis sees it, and the form of a finding."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from .network import Network
from .words import listed

CHEAP = 30_000  # cells of data, up to which the costly proofs are run unasked
SAMPLE = 2000  # the rows from which a finding is estimated


class Finding(NamedTuple):
    """One sentence of a diagnosis."""

    kind: str
    text: str
    brief: str = ""  # for a table


Found = Iterator[Finding]


@dataclass
class Case:
    """A fitted network with its training rows."""

    net: Network
    X: np.ndarray
    seen: np.ndarray  # X as the network scales it
    y: np.ndarray | None
    numbers: np.ndarray  # of these rows in the user's data, from 0
    measures: dict[str, Any]
    thorough: bool

    @cached_property
    def wrong(self) -> int | None:
        train = self.measures["train"]
        return None if train["accuracy"] is None else round((1 - train["accuracy"]) * train["rows"])

    @cached_property
    def poor(self) -> bool:
        train = self.measures["train"]
        return train.get("r2", 1) < 0.7 if train["accuracy"] is None else train["accuracy"] < 0.85

    @property
    def cheap(self) -> bool:
        return self.thorough or (self.X.size <= CHEAP and self.X.shape[1] <= 100)

    def rows(self, indices: Any) -> str:
        return listed([str(self.numbers[index] + 1) for index in indices], 12)


def sample(rows: np.ndarray) -> np.ndarray:
    """About SAMPLE of the rows, evenly spaced."""
    return rows[:: max(1, len(rows) // SAMPLE)]


def remembers(points: int) -> Finding:
    """For a network that is right only because it has a unit on every training point."""
    brief = f"by remembering the {'four' if points == 4 else f'{points:,}'} points"
    return Finding("remembers", f"It gets there {brief}, which says nothing of new ones.", brief)


def from_the_curve(
    case: Case, lowers_loss: bool, plateau: Finding | None = None, cause: Finding | None = None
) -> Found:
    """What the learning curve of a poor run suggests. `plateau` is said of a long curve that has become flat.

    A `cause` that is known takes the place of any guess about the curve's shape.
    """
    result = case.net.result_
    losses = case.net.history_.get("loss", np.empty(0))
    if not case.poor or not result.epochs or len(case.X) == 1:
        return
    if result.stop == "validation":
        text = "It likely stopped too early, on a plateau; raise --patience."
        yield Finding("impatient", text, "likely stopped early")
    if result.stop in ("validation", "stalled", "interrupted"):
        return
    if cause:
        yield cause
        return
    falling = len(losses) > 1 and losses[-1] < 0.95 * losses[len(losses) * 3 // 4 - 1]
    if falling or (lowers_loss and 0 < len(losses) < 5):
        yield Finding("unfinished", "It is likely still learning, and needs more --epochs.", "likely needs more epochs")
        return
    if plateau and len(losses) >= 10:
        yield plateau
    yield Finding("underfit", "It likely underfits: the model is too simple for this data.", "likely underfits")

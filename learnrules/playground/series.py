"""The scene of a network whose answer depends on the rows before: its targets and its answers, over time."""

from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Network

from .scene import window_around

MOST_ROWS = 200  # the last ones are drawn
MOST_OF_LONG_CLASSES = 30  # the same for a longer series of classes, which may jump in every row


class Series:
    """It has the parts of a `Scene`. A point is the number of a row and its target."""

    def __init__(self, net: Network, data: Dataset) -> None:
        self.net, self.data = net, data
        self.classes = getattr(net, "classes_", None)
        rows = len(data.X)
        count = MOST_ROWS if self.classes is None or rows <= MOST_ROWS else MOST_OF_LONG_CLASSES
        self.shown = np.arange(rows)[-count:]
        targets: Any = data.X if data.y is None else data.y
        self.points = np.column_stack([np.arange(1, rows + 1), self._heights(targets)])
        name = (data.targets or data.features)[0]
        self.still = {
            "points": self.points[self.shown],
            "labels": None if self.classes is None else np.searchsorted(self.classes, targets[self.shown]),
            "classes": [] if self.classes is None else [str(label) for label in self.classes],
            "window": window_around(self.points[self.shown]),
            "names": ["row" if count >= rows else f"row (the last {count})", name],
            "axes": [],
            "features": [],
            "editable": False,
        }

    def _heights(self, values: np.ndarray) -> np.ndarray:
        """The first target. Classes that are words are counted from 1."""
        if self.classes is not None and self.classes.dtype.kind not in "iuf":
            return np.searchsorted(self.classes, values) + 1.0
        return np.reshape(values, (len(values), -1))[:, 0].astype(float)

    def moving(self) -> dict[str, Any]:
        if not self.net.report().can_answer():
            return {}
        answers = self.net.predict(self.data.X)
        line = np.column_stack([self.points[:, 0], self._heights(answers)])
        parts = {"line": line[self.shown], "note": "Points: targets. Line: answers."}
        if self.classes is None:
            return parts
        wrong = answers != self.data.y
        return parts | {"wrong": np.flatnonzero(wrong[self.shown]), "errors": int(wrong.sum())}

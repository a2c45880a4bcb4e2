"""The data's plane as the page draws it: the points, and the network's answers and units among them."""

import base64
import math
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.data.shown import plane
from learnrules.networks import Network
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import matrix

from . import limits

MOST_CELLS = 30  # clusters whose regions are drawn
MOST_REBUILT = 200  # rows whose reconstructions are drawn


def packed(values: Any, kind: str = "<f4") -> str:
    """Many numbers, in a form that is far quicker to write and to read than JSON's."""
    return base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()


def choose_axes(data: Dataset, axes: str) -> list[int]:
    if data.X.shape[1] <= 2:
        return list(range(data.X.shape[1]))
    return plane(data, axes or None)


def window_around(points: np.ndarray) -> list[list[float]]:
    """The least and the most of each axis. A gate's corners get more room."""
    window = []
    for values in points.T:
        room = np.ptp(values) * (0.35 if len(np.unique(values)) == 2 else 0.1) or max(1, abs(values[0]) / 10)
        window.append([float(values.min() - room), float(values.max() + room)])
    return window


def read_window(text: str) -> list[list[float]]:
    try:
        window = matrix(text).reshape(2, 2)
        if (window[:, 0] < window[:, 1]).all():
            return window.tolist()
    except (ValueError, ArithmeticError):
        pass
    raise SettingError("A window is four numbers: left, right, bottom and top.")


class Scene:
    """What stays the same through a run is in `still`, and `moving()` gives the rest."""

    def __init__(self, net: Network, data: Dataset, axes: str, window: str) -> None:
        self.net, self.data, self.pair = net, data, choose_axes(data, axes)
        self.shown = np.linspace(0, len(data.X) - 1, min(len(data.X), limits.POINTS)).round().astype(int)
        y: Any = data.y
        self.fits = y is not None and (net.network_settings_["task"] == "regress" or y.ndim > 1)
        self.curved = data.X.shape[1] == 1  # the answer is a function of the one input
        self.labels: Any = getattr(net, "classes_", np.unique(y) if data.classes() and not self.fits else [])
        points, names = self.flat(data.X), [*(data.features[k] for k in self.pair), ""][:2]
        if self.fits:  # along one input the fit is a curve; with more, each answer is set against its target
            points[:, 1], target = np.reshape(y, (len(points), -1))[:, 0], data.targets[0]
            names = [names[0], target] if self.curved else ["the network's answer", target]
            points[:, 0] = points[:, 0 if self.curved else 1]
        self.points, self.window = points, read_window(window) if window else window_around(points)
        flat = data.X.shape[1] == 2 and not self.fits
        self.still = {
            "points": points[self.shown],
            "labels": np.searchsorted(self.labels, y[self.shown]) if len(self.labels) else None,
            "classes": [str(label) for label in self.labels],
            "window": self.window,
            "names": names,
            "axes": self.pair,
            "features": [] if self.fits else data.features,
            "editable": flat and len(data.X) <= limits.POINTS and len(self.labels) <= 10,
        }

    def flat(self, rows: np.ndarray) -> np.ndarray:
        """Two columns to draw. Along a single input, the second is 0."""
        points = np.zeros((len(rows), 2))
        points[:, : len(self.pair)] = rows[:, self.pair]
        return points

    def moving(self) -> dict[str, Any]:
        net, data = self.net, self.data
        report = net.report()
        if not report.can_answer():
            return {}
        if self.fits:
            return self._fit()
        parts: dict[str, Any] = {"note": report.note(data.X)}
        if hasattr(net, "classes_"):
            wrong = net.predict(data.X) != data.y
            parts |= {"wrong": np.flatnonzero(wrong[self.shown]), "errors": int(wrong.sum())}
        has_regions = hasattr(net, "classes_") or (net.clusters and len(net.weights_[0]) <= MOST_CELLS)
        marks = report.marks()  # its line is the border of the regions
        if has_regions and (marks.boxes is None or hasattr(net, "classes_")):
            parts["regions"] = self._regions()
        if marks.boxes is not None:
            parts["boxes"] = [self.flat(corners) for corners in marks.boxes]
        if marks.points is not None:
            parts["units"] = self.flat(marks.points)
        if marks.links is not None:
            parts["lattice"] = marks.links
        if marks.arrows is not None:
            parts["arrows"] = self.flat(marks.arrows)
        if not parts.keys() & {"regions", "units", "arrows"} and "reconstructions" in report.pictures():
            parts |= self._reconstructions()
        return parts

    def _reconstructions(self) -> dict[str, Any]:
        """For a network that learns to give back its inputs."""
        rows = self.data.X[self.shown[:: math.ceil(len(self.shown) / MOST_REBUILT)]]
        rebuilt = self.net.inverse_transform(self.net.transform(rows))
        return {"units": self.flat(rebuilt), "note": "A cross is a row, as the network rebuilds it."}

    def _fit(self) -> dict[str, Any]:
        if self.curved:
            across = np.linspace(self.window[0][0], self.window[0][1], 200)
            answers = self.net.predict(across[:, None]).reshape(200, -1)[:, 0]
            return {"line": np.column_stack([across, answers])}
        answers = self.net.predict(self.data.X[self.shown]).reshape(len(self.shown), -1)[:, 0]
        points = np.column_stack([answers, self.points[self.shown, 1]])
        return {"points": points, "line": np.transpose(self.window)}

    def _regions(self) -> dict[str, Any]:
        """For each point of a grid: whose it is, and by what lead. The other inputs are at their means."""
        side = self.net.report().grid_side()
        across, up = np.meshgrid(*(np.linspace(low, high, side) for low, high in self.window))
        rows = np.tile(self.data.X.mean(axis=0), (side * side, 1))
        rows[:, self.pair] = np.column_stack([across.ravel(), up.ravel()])[:, : len(self.pair)]
        scores = self.net.class_scores(rows).astype(float)
        owner, place = scores.argmax(axis=1), np.arange(len(rows))
        best = scores[place, owner]
        scores[place, owner] = -np.inf
        lead = np.clip(best - scores.max(axis=1), 1e-30, 1e30)
        named = hasattr(self.net, "classes_")
        leads = packed(lead) if np.ptp(lead) else None  # a plain vote has the same lead everywhere
        return {"side": side, "owner": packed(owner, "u1"), "lead": leads, "named": named}

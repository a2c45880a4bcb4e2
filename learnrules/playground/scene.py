"""The data's plane as the page draws it: the points, and the network's answers and units among them."""

import base64
from typing import Any

import numpy as np

from learnrules.data import Dataset
from learnrules.networks import Boltzmann, Competitive, Memory, RadialBasis, SingleLayer
from learnrules.rules import SynapticRule
from learnrules.rules.errors import SettingError
from learnrules.rules.settings import matrix

from . import limits


def packed(values: Any, kind: str = "<f4") -> str:
    """Many numbers, in a form that is far quicker to write and to read than JSON's."""
    return base64.b64encode(np.asarray(values).astype(kind).tobytes()).decode()


def choose_axes(data: Dataset, axes: str) -> list[int]:
    if data.X.shape[1] <= 2:
        return list(range(data.X.shape[1]))
    from learnrules.plots.subject import plane  # matplotlib is slow to import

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

    def __init__(self, net: Any, data: Dataset, axes: str, window: str) -> None:
        self.net, self.data, self.pair = net, data, choose_axes(data, axes)
        self.shown = np.linspace(0, len(data.X) - 1, min(len(data.X), limits.POINTS)).round().astype(int)
        y: Any = data.y
        self.fits = net.network_settings_["task"] == "regress" and y is not None
        self.labels: Any = getattr(net, "classes_", np.unique(y) if data.classes() and not self.fits else [])
        points, names = self.flat(data.X), [*(data.features[k] for k in self.pair), ""][:2]
        if self.fits:  # along one input the fit is a curve; with more, each answer is set against its target
            points[:, 1], target = np.reshape(y, (len(points), -1))[:, 0], data.targets[0]
            names = [names[0], target] if data.X.shape[1] == 1 else ["the network's answer", target]
            points[:, 0] = points[:, 0 if data.X.shape[1] == 1 else 1]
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
        if self.fits:
            return self._fit()
        parts: dict[str, Any] = {}
        if hasattr(net, "classes_"):
            wrong = net.predict(data.X) != data.y
            parts |= {"wrong": np.flatnonzero(wrong[self.shown]), "errors": int(wrong.sum())}
        if hasattr(net, "classes_") or (isinstance(net, Competitive) and len(net.weights_[0]) <= 30):
            parts["regions"] = self._regions()
        if isinstance(net, Competitive | RadialBasis):
            parts["units"] = self.flat(net.unscaled(net.weights_[0]))
        if isinstance(net, Competitive) and _is_map(net):
            parts["lattice"] = _lattice(net)
        if isinstance(net, SingleLayer) and net.target_shape_ is None:
            origin = net.unscaled(np.zeros((1, net.n_features_in_)))
            parts["arrows"] = self.flat(np.vstack([origin, net.unscaled(net.weights_[0][:10])]))
        return parts

    def _fit(self) -> dict[str, Any]:
        if self.data.X.shape[1] == 1:
            across = np.linspace(self.window[0][0], self.window[0][1], 200)
            answers = self.net.predict(across[:, None]).reshape(200, -1)[:, 0]
            return {"line": np.column_stack([across, answers])}
        answers = self.net.predict(self.data.X[self.shown]).reshape(len(self.shown), -1)[:, 0]
        points = np.column_stack([answers, self.points[self.shown, 1]])
        return {"points": points, "line": np.transpose(self.window)}

    def _regions(self) -> dict[str, Any]:
        """For each point of a grid: whose it is, and by what lead. The other inputs are at their means."""
        side = _grid_side(self.net)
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


def _grid_side(net: Any) -> int:
    """As fine as there is time for. The page interpolates, so a straight line needs few points."""
    lone = isinstance(net, SingleLayer) and len(net.weights_[0]) == 1
    if lone and net.activations()[-1].threshold and net.network_settings_["scale"] != "unit":
        return 3
    if isinstance(net, Memory):  # drawn only once, and with no lead to interpolate
        return 160 if net.n_parameters_ * net.network_settings_["k"] < 50_000 else 64
    cost = net.n_parameters_ + 10 * net.n_features_in_
    if isinstance(net, Boltzmann) and net.network_settings_["links"] != "restricted":
        cost += 30 * 2 ** sum(net.network_settings_["hidden"])
    return int(np.clip((8e5 / cost) ** 0.5, 24, 72))


def _is_map(net: Any) -> bool:
    """Whether the rule shares a win with the winner's neighbours."""
    return type(net.rule_).outcome is not SynapticRule.outcome


def _lattice(net: Any) -> np.ndarray:
    """The pairs of units that are next to each other on a map."""
    places = net.lattice()
    apart = np.linalg.norm(places[:, None] - places, axis=2)
    closes = (net.network_settings_["topology"] == "ring") & (apart == len(places) - 1)
    return np.argwhere(np.triu(np.isclose(apart, 1) | closes))

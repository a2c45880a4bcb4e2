"""What a regression has learned: a curve over one input, a surface over two, or answers against targets."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from learnrules.data import Dataset
from learnrules.data.shown import choose, some_rows
from learnrules.networks import Network
from learnrules.rules.errors import DataError

from .overlay import described, networks_on, remember, shared_title
from .plane import dots, flat, frame, held, point_area, shaded_rows, swatch, test_entry
from .style import COLOURS, GREY, INK, canvas, colour, colour_bar, legend, marker, number
from .style import label as name_picture
from .subject import Choice, Rows, Targets, all_rows, parts_of, subject, title_of

ANSWER_COLOURS = (COLOURS[4], *COLOURS[:4], *COLOURS[5:])  # of the first network on some axes, the second, ...


def fit(
    net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None, label: str = ""
) -> Axes:
    """The fitted curve over one input, or the surface over two. With more, each answer against its target.

    `axes` chooses one or two of several inputs; the others are held at their means. A further network on the
    same axes gets the next colour, and its `label` in the legend.
    """
    data = subject("fit", net, X, y, needs="y")
    wanted = _targets(data)
    if wanted.dtype.kind == "U" or wanted.shape[1] != np.prod(net.target_shape_):
        raise DataError("These targets are not of the kind that the network learned. Give the same columns.")
    inputs, outputs = data.X.shape[1], wanted.shape[1]
    few = not net.recurrent and (inputs == 1 or (inputs == 2 and outputs == 1))
    pair = choose(axes, data.features) if axes is not None else list(range(inputs)) if few else []
    errors = [np.sqrt(np.mean((_answers(net, part.X) - _targets(part)) ** 2)) for part in parts_of(data)]
    score = f"RMSE {number(errors[0])}" + (f", and {number(errors[1])} on the test rows" if data.test else "")
    most = max(1, min(2000, 20_000 // outputs))
    parts, sampled = [some_rows(part, most)[0] for part in parts_of(data)], some_rows(data, most)[1]
    centre = data.X.mean(axis=0, dtype=float)
    notes = [held(data, centre, pair) if pair else "", sampled]
    ax = canvas(ax)
    if len(pair) == 2:
        _surface(ax, net, data, parts, centre, pair)
        across, up = (data.features[place] for place in pair)
        key = "The shading is the answer, and a point's colour is its target."
        return name_picture(ax, title_of(net, data), score, key, *notes, x=across, y=up)

    earlier = networks_on(ax)
    inks = [colour(k + earlier * outputs) for k in range(outputs)] if 1 < outputs <= len(COLOURS) else []
    own = ANSWER_COLOURS[earlier % len(ANSWER_COLOURS)]
    if pair:
        _curves(ax, net, data, parts, centre, pair[0], inks or [own] * outputs, bool(earlier))
    else:
        _against_targets(ax, net, parts, inks or [own] * outputs)
    look: dict[str, Any] = {"linewidth": 2} if pair else {"linestyle": "none", "marker": "o"}
    own_score = f"{'test ' if data.test else ''}RMSE {number(errors[-1])}"
    ax.add_line(key_line := Line2D([], [], color=inks[0] if inks else own, **look))
    entries = remember(ax, key_line, label or described(net), own_score)
    if not earlier:
        entries = [(swatch(k), data.targets[k]) for k in range(len(inks))] or [(key_line, label or "answer")]
    if pair and not inks:
        entries.append((Line2D([], [], color=GREY, alpha=0.6, marker="o", linestyle="none"), "training row"))
    if not pair:
        entries.append((Line2D([], [], color=INK, linewidth=1, linestyle="--"), "no error"))
    legend(ax, [*entries, test_entry()] if data.test else entries)
    target = data.targets[0] if outputs == 1 else "output"
    across, up = (data.features[pair[0]], target) if pair else (f"true {target}", f"predicted {target}")
    if earlier:
        return name_picture(ax, shared_title("Fits", data), *notes, x=across, y=up)
    return name_picture(ax, title_of(net, data), score, *notes, x=across, y=up)


def _targets(data: Dataset) -> np.ndarray:
    return np.reshape(np.asarray(data.y), (len(data.X), -1))


def _answers(net: Network, X: np.ndarray) -> np.ndarray:
    return net.predict(X).reshape(len(X), -1)


def _points(ax: Axes, across: np.ndarray, up: np.ndarray, inks: list[str], area: float, test: bool) -> None:
    """A column of `across` and of `up` for each output."""
    groups = [slice(k, k + 1) for k in range(len(inks))] if len(set(inks)) > 1 else [slice(None)]
    for k, group in enumerate(groups):
        points = np.column_stack([across[:, group].ravel(), up[:, group].ravel()])
        look = {"color": inks[k], "edgecolors": "white", "linewidths": 0.4, "alpha": 0.6}
        hollow = {"facecolors": "white", "edgecolors": inks[k], "linewidths": 1, "gid": "test"}
        dots(ax, points, s=area, marker=marker(k), zorder=3, **(hollow if test else look))


def _curves(
    ax: Axes,
    net: Network,
    data: Dataset,
    parts: list[Dataset],
    centre: np.ndarray,
    along: int,
    inks: list[str],
    again: bool,
) -> None:
    """The answers along one input. The rows are drawn only with the first network."""
    reach = all_rows(data)[:, along]
    rows = np.tile(centre, (400, 1))
    rows[:, along] = np.linspace(reach.min(), reach.max(), len(rows))
    for ink, answers in zip(inks, _answers(net, rows).T):
        ax.plot(rows[:, along], answers, color=ink, linewidth=2, zorder=4)
    area = point_area(ax, len(inks) * sum(len(part.X) for part in parts))
    for index, part in enumerate([] if again else parts):
        across = part.X[:, [along] * len(inks)]
        _points(ax, across, _targets(part), inks if len(set(inks)) > 1 else [GREY], area, test=index == 1)


def _against_targets(ax: Axes, net: Network, parts: list[Dataset], inks: list[str]) -> None:
    area = point_area(ax, len(inks) * sum(len(part.X) for part in parts))
    for index, part in enumerate(parts):
        _points(ax, _targets(part), _answers(net, part.X), inks, area, test=index == 1)
    ends = [_targets(parts[0]).min(), _targets(parts[0]).max()]
    ax.plot(ends, ends, color=INK, linewidth=1, linestyle="--", zorder=4)


def _surface(ax: Axes, net: Network, data: Dataset, parts: list[Dataset], centre: np.ndarray, pair: list[int]) -> None:
    """The first output over two inputs, in the same colours as the rows' targets."""
    frame(ax, flat(all_rows(data), pair))
    across, up = np.meshgrid(np.linspace(*ax.get_xlim(), 80), np.linspace(*ax.get_ylim(), 80))
    rows = np.tile(centre, (across.size, 1))
    rows[:, pair] = np.column_stack([across.ravel(), up.ravel()])
    heights = _answers(net, rows)[:, 0].reshape(across.shape)
    targets = _targets(data)[:, 0]
    shades = Normalize(min(heights.min(), targets.min()), max(heights.max(), targets.max()))
    look: dict[str, Any] = {"aspect": "auto", "interpolation": "bilinear", "origin": "lower"}
    image = ax.imshow(heights, "viridis", shades, extent=(*ax.get_xlim(), *ax.get_ylim()), **look)
    if np.ptp(heights):
        ax.contour(across, up, heights, 10, colors="white", linewidths=0.5, alpha=0.5)
    entries = shaded_rows(ax, parts, [flat(part.X, pair) for part in parts], image)
    colour_bar(ax, image, data.targets[0])
    legend(ax, entries)

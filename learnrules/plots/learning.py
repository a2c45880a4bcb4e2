"""How learning went, and how well it ended."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from learnrules.networks import Network
from learnrules.networks.core.inputs import class_indices
from learnrules.rules.errors import DataError

from .plane import scatter
from .replay import Replay, targets_for
from .style import COLOURS, INK, canvas, colour, colour_bar, label, legend, name_ticks, number, table
from .subject import choose, labels_of, some_rows, subject, title_of

HEIGHTS = LinearSegmentedColormap.from_list("heights", ["white", COLOURS[5], COLOURS[0]])


def confusion(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """How many rows of each class were given each answer."""
    data = subject("confusion", net, X, y, needs="y")
    labels = labels_of(net, data)
    counts = np.zeros((len(labels), len(labels)))
    answers = net.as_labels(net.predict(data.X))
    np.add.at(counts, (class_indices(labels, np.asarray(data.y)), class_indices(labels, answers)), 1)
    ax = canvas(ax)
    image = table(ax, counts, ".0f", cmap="Blues", vmin=0)
    if len(labels) > 12:
        colour_bar(ax, image, "rows")
    ax.set_aspect("equal")
    name_ticks(ax.xaxis, list(labels))
    name_ticks(ax.yaxis, list(labels))
    note = f"{counts.trace():,.0f} of {len(data.X):,} right ({counts.trace() / len(data.X):.1%})"
    return label(ax, title_of(net, data), note, x="predicted", y="true")


def fit(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None) -> Axes:
    """The fitted curve over the data or, with several inputs, each answer against its target."""
    data = subject("fit", net, X, y, needs="y")
    wanted = np.reshape(np.asarray(data.y), (len(data.X), -1))
    if wanted.dtype.kind == "U" or wanted.shape[1] != np.prod(net.target_shape_):
        raise DataError("These targets are not of the kind that the network learned. Give the same columns.")
    error = np.sqrt(np.mean((net.predict(data.X).reshape(wanted.shape) - wanted) ** 2))
    shown, sampled = some_rows(data, max(1, min(2000, 20_000 // wanted.shape[1])))
    ax, wanted = canvas(ax), np.reshape(np.asarray(shown.y), (len(shown.X), -1))
    outputs, along = np.arange(wanted.shape[1]), data.X.shape[1] == 1 and not net.recurrent
    if along:
        across = np.linspace(data.X.min(), data.X.max(), 400)[:, None]
        for k, answers in enumerate(net.predict(across).reshape(len(across), -1).T):
            ax.plot(across, answers, color=colour(k) if len(outputs) > 1 else COLOURS[4], linewidth=2, zorder=4)
        points = np.column_stack([shown.X.repeat(len(outputs)), wanted.ravel()])
    else:
        points = np.column_stack([wanted.ravel(), net.predict(shown.X).ravel()])
        ax.plot(*[[points.min(), points.max()]] * 2, color=INK, linewidth=1, linestyle="--")
    few = len(outputs) <= len(COLOURS)
    entries = scatter(ax, points, np.resize(outputs, len(points)), outputs if few else outputs[:0])
    legend(ax, [(artist, data.targets[k]) for artist, k in entries] if len(outputs) > 1 else [])
    target = data.targets[0] if len(outputs) == 1 else "output"
    across_name, up = (data.features[0], target) if along else (f"true {target}", f"predicted {target}")
    return label(ax, title_of(net, data), f"RMSE {number(error)}", sampled, x=across_name, y=up)


def surface(net: Network, X: Any = None, y: Any = None, *, ax: Axes | None = None, axes: Any = None) -> Axes:
    """The loss over one or two weights, and the path that they take when a copy learns these data.

    `axes` names them: w1, w2, ..., b for a lone unit, else wLAYER.UNIT.INPUT and bLAYER.UNIT. By default
    they are the two that move furthest. The other weights are held where they end.
    """
    data = subject("surface", net, X, y, needs="y")
    names = _weight_names(net)
    pair = None if axes is None else choose(axes, names, "weight")
    replay = Replay(net, data, int(np.clip(2e7 / len(names), 10, 200)))
    path = np.array([np.concatenate([part.ravel() for part in _parts(stage)]) for _, stage in replay])
    pair = pair or sorted(np.argsort(-np.ptp(path, axis=0), kind="stable")[:2].tolist())
    path, twin = path[:, pair].astype(float), replay.final
    shown, sampled = some_rows(data, int(np.clip(4e6 / len(names), 50, 1000)))
    cells = [(part, place) for part in _parts(twin) for place in np.ndindex(part.shape)]

    def loss_at(*values: float) -> float:
        for chosen, value in zip(pair, values):
            part, place = cells[chosen]
            part[place] = value
        return twin.loss(shown.X, targets_for(twin, shown))

    reach = 1.25 * np.abs(path - path[-1]).max() or 1.0
    sides = [np.linspace(end - reach, end + reach, 200 if len(pair) == 1 else 35) for end in path[-1]]
    ax, losses = canvas(ax), np.vectorize(loss_at, otypes=[float])
    if len(pair) == 1:
        ax.plot(sides[0], losses(sides[0]), color=COLOURS[0], linewidth=2)
        path = np.column_stack([path, losses(path[:, 0])])
    else:
        heights = losses(*np.meshgrid(*sides))
        levels = heights.min() + (np.ptp(heights) or 1) * np.linspace(0, 1, 15) ** 2  # finer near the floor
        shades = ax.contourf(*sides, heights, levels, cmap=HEIGHTS)
        colour_bar(ax, shades, "loss", "{x:.3g}")
    ax.plot(*path.T, color=COLOURS[4], marker=".", linewidth=1.8, gid="path")
    for point, name, shape in ((path[0], "start", "o"), (path[-1], "end", "*")):
        ax.plot(*point, marker=shape, markersize=9 if shape == "o" else 15, color="white", mec=INK)
        box = {"facecolor": "white", "edgecolor": "none", "alpha": 0.8, "pad": 1}
        ax.annotate(name, point, (10, 8), textcoords="offset points", color=INK, bbox=box)
    note = "The other weights are held where they end" if len(names) > len(pair) else ""
    across, up = [*(names[place] for place in pair), "loss"][:2]
    return label(ax, title_of(net, data), note, sampled.replace("shown", "used"), x=across, y=up)


def _parts(net: Network) -> list[np.ndarray]:
    return [*net.weights_, *(net.biases_ if net.has_biases() else [])]


def _weight_names(net: Network) -> list[str]:
    depth, lone = len(net.weights_), sum(map(len, net.biases_)) == 1
    return [
        "wb"[index >= depth] + ".".join(str(k + 1) for k in (place[1:] if lone else (index % depth, *place)))
        for index, part in enumerate(_parts(net))
        for place in np.ndindex(part.shape)
    ]

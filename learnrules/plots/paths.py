"""The paths that the weights take as a copy of the network learns: over time, and over the loss."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.ticker import MaxNLocator

from learnrules.data import Dataset
from learnrules.data.shown import choose, some_rows
from learnrules.networks import Network

from .lettering import name_points
from .replay import Replay, targets_for
from .style import COLOURS, DASHES, INK, PALE, canvas, colour, colour_bar, label, legend
from .subject import Choice, Rows, Targets, subject, title_of

HEIGHTS = LinearSegmentedColormap.from_list("heights", ["white", COLOURS[5], COLOURS[0]])
MOST_WEIGHTS = 16
Place = tuple[int, tuple[int, ...]]  # which of the arrays in `_parts`, and where in it


def weights(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
    """Each weight and bias against the steps, as a copy learns these data. Of many, the 16 that move furthest."""
    data = subject("weights", net, X, y, needs="X")
    replay = Replay(net, data, 200)
    final, count = replay.final, sum(part.size for part in _parts(replay.final))
    places: list[Place] = []
    steps, values = [], []
    for step, stage in replay:
        places = places or _furthest(_parts(stage), _parts(final))
        steps.append(step)
        values.append([_value(_parts(stage), place) for place in places])
    ax, entries = canvas(ax), []
    ax.axhline(0, color=PALE, linewidth=0.8)
    dot = "o" if len(steps) <= 30 else ""
    for index, (place, path) in enumerate(zip(places, np.transpose(values))):
        dashes = DASHES[index // len(COLOURS)]
        (line,) = ax.plot(steps, path, color=colour(index), linestyle=dashes, marker=dot, markersize=4, gid="path")
        entries.append((line, _described(final, data, place)))
    ax.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    legend(ax, entries)
    some = f"The {len(places)} of {count:,} that move furthest" if count > len(places) else ""
    scaled = "The weights are for the scaled data." if final.network_settings_["scale"] != "none" else ""
    return label(ax, f"{title_of(net, data)}: weights over time", some, scaled, x="step", y="weight")


def _furthest(first: list[np.ndarray], last: list[np.ndarray]) -> list[Place]:
    """The places that change most. A layer that has grown is compared with 0."""
    moves = []
    for index, end in enumerate(last):
        start = first[index] if index < len(first) and first[index].shape == end.shape else 0
        moved = np.abs(end - start).ravel()
        for cell in np.argsort(-moved, kind="stable")[:MOST_WEIGHTS]:
            moves.append((-moved[cell], index, tuple(map(int, np.unravel_index(cell, end.shape)))))
    return sorted((index, where) for _, index, where in sorted(moves)[:MOST_WEIGHTS])


def _value(parts: list[np.ndarray], place: Place) -> float:
    """NaN for the weight of a unit that is still to be added."""
    index, where = place
    exists = index < len(parts) and np.less(where, parts[index].shape).all()
    return float(parts[index][where]) if exists else np.nan


def _described(net: Network, data: Dataset, place: Place) -> str:
    """Such as "petal width → unit 2"."""
    index, where = place
    depth = len(net.weights_)
    layer = index % depth
    unit = f"unit {where[0] + 1}" if depth == 1 else f"unit {layer + 1}.{where[0] + 1}"
    lone = depth == 1 and len(net.weights_[0]) == 1
    if index >= 2 * depth:
        return f"visible bias {where[0] + 1}" if depth == 1 else f"visible bias {layer + 1}.{where[0] + 1}"
    if index >= depth:
        return "bias" if lone else f"bias of {unit}"
    from_data = layer == 0 and where[-1] < len(data.features)
    sender = data.features[where[-1]] if from_data else f"input {where[-1] + 1}"
    if layer and len(net.weights_[layer - 1]) == net.weights_[layer].shape[-1] and not net.sequential:
        sender = f"unit {layer}.{where[-1] + 1}"
    return sender if lone else f"{sender} → {unit}"


def surface(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None) -> Axes:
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
    for point, shape in ((path[0], "o"), (path[-1], "*")):
        ax.plot(*point, marker=shape, markersize=9 if shape == "o" else 15, color="white", mec=INK)
    name_points(ax, path[[0, -1]], ["start", "end"], clear=8)
    note = "The other weights are held where they end" if len(names) > len(pair) else ""
    across, up = [*(f"weight {names[place]}" for place in pair), "loss"][:2]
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

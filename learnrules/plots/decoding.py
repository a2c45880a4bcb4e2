"""The way down: rows as they come back from their codes, and rows decoded between two codes."""

import dataclasses

import numpy as np
from matplotlib.axes import Axes

from learnrules.data import Dataset
from learnrules.data.shown import choose, some_rows
from learnrules.networks import Network
from learnrules.rules.errors import SettingError

from .images import ink_of, mosaic, profiles
from .lettering import short
from .plane import scatter
from .style import COLOURS, INK, canvas, is_small, label, legend, number, room
from .subject import (
    Choice,
    Rows,
    Shape,
    Targets,
    are_images,
    clean_rows,
    image_shape,
    row_names,
    subject,
    title_of,
    two_valued,
)

MOST_ROWS = 32
STEPS = 9  # from one row to the other, with both ends


def reconstructions(
    net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, shape: Shape = None
) -> Axes:
    """Rows above what `reconstruct` makes of them, with the mean squared error. It shows the test rows, if any.

    Test rows that are noisy copies are compared with their originals.
    """
    data = subject("reconstructions", net, X, y, needs="X")
    size = image_shape(net.n_features_in_, shape or data.shape)
    rows, sampled = some_rows(dataclasses.replace(data.test or data, y=clean_rows(X)))
    given, rebuilt = net.unscaled(net.scaled(rows.X)), net.reconstruct(rows.X)
    originals = rows.y
    wanted = given if originals is None else originals
    errors = ((rebuilt - wanted) ** 2).mean(axis=1)
    whose = f"{len(given):,} {'test rows' if data.test else 'rows'}"
    score = f"Mean squared error {number(errors.mean())} on {whose}"
    score += "." if originals is None else ", against their originals."
    ax, title = canvas(ax, 8, 5.5), f"{title_of(net, data)}: reconstructions"
    if not are_images(data, shape) and not (two_valued(data.X) and len(given) <= MOST_ROWS):
        _input_by_input(ax, data, wanted, rebuilt)
        return label(ax, title, score, sampled, x="input (standardised)", y="output (standardised)")
    most = 8 if is_small(ax) else MOST_ROWS if len(given) <= MOST_ROWS else 20
    lines = {"original": originals, "input": given, "output": rebuilt}
    lines = {name: images[:most] for name, images in lines.items() if images is not None}
    stacks = np.stack(list(lines.values()), axis=1)
    least = 1e-4 * given.var()  # smaller errors cannot be seen, and their digits would not fit
    numbers = [number(error, ".2g") if error > least else "≈0" for error in errors[:most]]
    mosaic(ax, stacks, size, above=row_names(rows)[:most], below=numbers, beside=list(lines), **ink_of(data, given))
    some = f" The first {most} are shown." if len(given) > most else ""
    return label(ax, title, f"{score} Each row's own is under it.{some}")


def _input_by_input(ax: Axes, data: Dataset, given: np.ndarray, rebuilt: np.ndarray) -> None:
    """Each value against its reconstruction, on a scale that all the inputs share."""
    mean, spread = data.X.mean(axis=0), data.X.std(axis=0)
    across, up = (((rows - mean) / np.where(spread > 0, spread, 1))[:500].ravel() for rows in (given, rebuilt))
    inputs = np.arange(len(mean))
    labels = inputs if len(inputs) <= 2 * len(COLOURS) else inputs[:0]
    entries = scatter(ax, np.column_stack([across, up]), np.resize(inputs, len(across)), labels, 0.8)
    errors = np.sqrt(((rebuilt - given) ** 2).mean(axis=0))
    ends = [across.min(), across.max()]
    (diagonal,) = ax.plot(ends, ends, color=INK, linewidth=1, linestyle="--", zorder=4)
    if is_small(ax) or not entries:
        legend(ax, [*((mark, data.features[k]) for mark, k in entries), (diagonal, "no error")])
    else:
        named = [(mark, f"{short(data.features[k], 19)} ({number(errors[k], '.2g')})") for mark, k in entries]
        legend(ax, [*named, (diagonal, "no error")], "input (its RMSE)")


def two_rows(data: Dataset, axes: Choice) -> list[int]:
    """The places of the two rows that `axes` names or numbers. By default, the first two."""
    places = [0, 1][: len(data.X)] if axes is None else choose(axes, row_names(data), "row")
    if len(places) != 2:
        raise SettingError("The picture between needs two rows. Name or number them in axes, such as 1,2.")
    return places


def between(
    net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None, axes: Choice = None, shape: Shape = None
) -> Axes:
    """The rows that `inverse_transform` gives along the straight line from one row's code to another's.

    `axes` chooses the two rows, by name or by number from 1.
    """
    data = subject("between", net, X, y, needs="X")
    size, places = image_shape(net.n_features_in_, shape or data.shape), two_rows(data, axes)
    first, last = (row_names(data)[place] if data.row_names else f"row {row_names(data)[place]}" for place in places)
    start, end = np.asarray(net.transform(data.X[places]))
    rows = net.inverse_transform(np.linspace(start, end, STEPS))
    names = [first, *(f"{step}/{STEPS - 1}" for step in range(1, STEPS - 1)), last]
    title, note = title_of(net, data), f"Decoded along the line from the code of {first} to that of {last}"
    if are_images(data, shape):
        ax = canvas(ax, 9, 2.5)
        mosaic(ax, rows, size, STEPS if np.divide(*room(ax)) > 2 else 0, above=names, **ink_of(data, rows))
        return label(ax, title, note)
    ax = canvas(ax, 8, 5)
    profiles(ax, rows, data, names)
    return label(ax, title, note, x="share of the way", y="input")

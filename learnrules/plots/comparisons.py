"""Many runs in one figure: rules side by side, and a measure over settings."""

import numbers
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.networks import Network
from learnrules.rules.errors import DataError, SettingError

from .boundaries import boundary
from .choice import PICTURES, natural
from .style import (
    COLOURS,
    GREY,
    INK,
    PALE,
    VERBATIM,
    canvas,
    colour_bar,
    label,
    name_ticks,
    new_figure,
    panels,
    short,
    table,
)
from .subject import as_dataset, suited

MOST_ACROSS, MOST_PANELS = 8, 36


def grid(cells: Mapping[tuple[str, str], tuple[Any, Any, str]]) -> Figure:
    """A row for each data set and a column for each rule, from {(data, rule): (net, dataset, caption)}.

    A cell whose net is None shows its caption alone.
    """
    if not cells:
        raise DataError("A grid needs at least one cell.")
    sets, rules = (list(dict.fromkeys(names)) for names in zip(*cells))
    bands = -(-len(rules) // MOST_ACROSS)
    across, down = -(-len(rules) // bands), bands * len(sets)
    side = 1.75 if across > 4 else 2.6
    captions = {place: _wrapped(cell[2], 12 * side) for place, cell in cells.items()}
    titles = {rule: _wrapped(re.sub("([:,])", r"\1 ", short(rule, 45)), 8.5 * side) for rule in rules}
    below = 0.2 * max(text.count("\n") + 1 for text in captions.values())
    above = 0.27 * max(text.count("\n") + 1 for text in titles.values()) * (down if bands > 1 else 1)
    figure = new_figure(side * across + 0.5, (side + below + 0.1) * down + above + 0.2)
    for row, name in enumerate(sets):
        for column, rule in enumerate(rules):
            band, column = divmod(column, across)
            ax = figure.add_subplot(down, across, (row * bands + band) * across + column + 1)
            net, data, _ = cells.get((name, rule), (None, None, ""))
            sliced = net is not None and _cell(ax, net, data)
            ax.set(xticks=[], yticks=[], box_aspect=1)
            ax.spines[:].set(visible=True, color=PALE)
            lines = captions.get((name, rule), "")
            if net is None:
                ax.set_facecolor("#F4F4F4")
                ax.text(0.5, 0.5, lines, ha="center", va="center", color=GREY, transform=ax.transAxes, **VERBATIM)
            ax.set_xlabel("" if net is None else lines, color=INK, fontsize=11, **VERBATIM)
            heading: dict[str, Any] = {"fontsize": 14, "fontweight": "bold", "color": INK, **VERBATIM}
            ax.set_ylabel("" if column else short(name, 16) + ("\n(a slice)" if sliced else ""), **heading)
            if row == 0 or bands > 1:
                ax.set_title(titles[rule], **heading)
    if any(marks.get_gid() == "wrong" for ax in figure.axes for marks in ax.collections):
        figure.supxlabel("A ring marks a row that is answered wrongly.", x=0.995, ha="right", size=10, color=GREY)
    return figure


def _wrapped(text: str, width: float) -> str:
    return "\n".join(textwrap.fill(line, int(width)) for line in text.splitlines())


def _cell(ax: Axes, net: Network, data: Any) -> bool:
    """Draw a network without its words, and say whether that is a slice."""
    kind = natural(net, as_dataset(net, data))
    if "boundary" in suited(net) and kind not in ("confusion", "fields"):
        boundary(net, data, ax=ax, bare=True)
        return net.n_features_in_ > 2
    PICTURES[kind](net, data, ax=ax).set_title("", loc="left")
    for words in [*ax.texts, *ax.child_axes, *filter(None, [ax.get_legend()])]:
        if not getattr(words, "arrow_patch", None):
            words.remove()
    ax.set_axis_on()
    ax.set_aspect("auto")
    return False


def sweep(summary: Sequence[Mapping[str, Any]], varied: Iterable[str], measure: str) -> Figure:
    """A measure over one setting as a curve with its band, over two as a heat map, over more as several.

    Each row of `summary` holds the varied settings, the measure under its name, and the band's edges under
    that name with _low and _high. A missing value, as of a run that diverged, leaves a gap.
    """
    names = [varied] if isinstance(varied, str) else list(varied)
    if not summary or not names:
        raise DataError("A sweep's picture needs some results, and a setting that was varied.")
    if not any(measure in row for row in summary):  # it may also be under the word "measure"
        summary = [{re.sub("^measure", lambda _: measure, key): row[key] for key in row} for row in summary]
    if missing := [name for name in [*names, measure] if not any(name in row for row in summary)]:
        raise SettingError(f"The results have no {missing[0]}. They have: {', '.join(summary[0])}.")
    if len(names) == 1:
        return _band(canvas(None), summary, names[0], measure).figure.figure

    up, across = (_levels(summary, name) for name in names[:2])
    sheets: dict[str, np.ndarray] = {}
    for row in summary:
        rest = ", ".join(f"{name} = {_word(row[name])}" for name in names[2:])
        sheet = sheets.setdefault(rest, np.full((len(up), len(across)), np.nan))
        sheet[up.index(_word(row[names[0]])), across.index(_word(row[names[1]]))] = _column([row], measure)[0]
    known = _column(summary, measure)
    known = known[np.isfinite(known)] if np.isfinite(known).any() else np.array([0, 1])
    figure, frames = panels(min(len(sheets), MOST_PANELS), 4, *((4.2, 3.6) if len(sheets) > 1 else (7, 5)))
    for ax, (rest, sheet) in zip(frames, sheets.items()):
        image = table(ax, sheet, ".3g", cmap="cividis", vmin=known.min(), vmax=known.max(), origin="lower")
        name_ticks(ax.xaxis, across)
        name_ticks(ax.yaxis, up)
        label(ax, textwrap.fill(rest, 32) or measure, x=names[1], y=names[0])
    colour_bar(frames[-1], image, measure)
    if len(sheets) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(sheets)} combinations")
    return figure


def _band(ax: Axes, summary: Sequence[Mapping[str, Any]], name: str, measure: str) -> Axes:
    numeric = all(_is_number(row[name]) for row in summary)
    rows = sorted(summary, key=lambda row: row[name]) if numeric else summary
    middle, low, high = (_column(rows, measure + edge) for edge in ("", "_low", "_high"))
    across = _column(rows, name) if numeric else np.arange(len(rows))
    ax.plot(across, middle, color=COLOURS[0], marker="o", linewidth=2, linestyle="-" if numeric else "none")
    ax.update_datalim([(across[0], 0), (across[-1], 0)], updatey=False)  # a gap at either end still shows
    if numeric:
        ax.fill_between(across, low, high, color=COLOURS[0], alpha=0.2, linewidth=0)
        if across[0] > 0 and across[-1] >= 20 * across[0] and np.median(across) < 0.35 * across[-1]:
            ax.set_xscale("log")
        elif len(across) <= 12 and not np.any(across % 1):
            ax.set_xticks(across)
    else:
        ax.vlines(across, low, high, color=COLOURS[0], alpha=0.3, linewidth=8)
        ax.set_xlim(-0.5, len(rows) - 0.5)
        name_ticks(ax.xaxis, [_word(row[name]) for row in rows])
    ax.grid(alpha=0.25)
    gaps = ", ".join(_word(row[name]) for row, value in zip(rows, middle) if not np.isfinite(value))
    return label(ax, f"{measure} by {name}", gaps and f"No value at {gaps}", x=name, y=measure)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _word(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "-".join(map(_word, value))
    return f"{value:.10g}" if _is_number(value) else str(value)


def _levels(summary: Sequence[Mapping[str, Any]], name: str) -> list[str]:
    values = [row[name] for row in summary]
    return list(dict.fromkeys(map(_word, sorted(values) if all(map(_is_number, values)) else values)))


def _column(rows: Sequence[Mapping[str, Any]], name: str) -> np.ndarray:
    return np.array([row.get(name) for row in rows], float)

"""The pictures of a sweep: a measure over the settings, or its spread over the runs."""

import numbers
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from learnrules.networks.core.named_measures import is_share, title_of
from learnrules.rules.errors import DataError, SettingError

from .style import INK, VERBATIM, canvas, colour, colour_bar, label, legend, marker, name_ticks, number, panels, table

MOST_PANELS = 36
Row = Mapping[str, Any]


def sweep(
    summary: Sequence[Row], varied: Iterable[str], measure: str, kind: str | None = None, title: str = ""
) -> Figure:
    """A measure over one setting as a curve with its band, over two as a heat map, over more as several.

    With kind="curves", the setting with the most values runs along the axis, and the others give a curve each.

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
    if len(names) == 1 or kind == "curves":
        return _curves(canvas(None), summary, names, measure, title).figure.figure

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
        label(
            ax,
            textwrap.fill(rest, 32) or title or title_of(measure),
            x=setting_name(names[1]),
            y=setting_name(names[0]),
        )
    colour_bar(frames[-1], image, title_of(measure))
    if len(sheets) > MOST_PANELS:
        figure.suptitle(f"The first {MOST_PANELS} of {len(sheets)} combinations")
    return figure


def setting_name(setting: str) -> str:
    return setting.removeprefix("rule.").replace("_", " ").replace(".", " ")


def _caption(row: Row, names: Iterable[str]) -> str:
    return ", ".join(f"{setting_name(name)} = {_word(row[name])}" for name in names)


def _curves(ax: Axes, summary: Sequence[Row], names: list[str], measure: str, title: str) -> Axes:
    numeric = {name: all(_is_number(row[name]) for row in summary) for name in names}
    along = max(names[::-1], key=lambda name: (numeric[name], len(_levels(summary, name))))
    levels, groups = _levels(summary, along), dict[str, list[Row]]()
    for row in sorted(summary, key=lambda row: levels.index(_word(row[along]))):
        groups.setdefault(_caption(row, [name for name in names if name != along]), []).append(row)
    entries, gaps = [], []
    for place, (caption, rows) in enumerate(groups.items()):
        middle, low, high = (_column(rows, measure + edge) for edge in ("", "_low", "_high"))
        pen: dict[str, Any] = {"color": colour(place), "marker": marker(place), "linewidth": 2}
        if numeric[along]:
            across = _column(rows, along)
            line = ax.plot(across, middle, markersize=6 if len(rows) <= 25 else 3, **pen)[0]
            ax.fill_between(across, low, high, color=colour(place), alpha=0.2, linewidth=0)
        else:
            aside = 0.5 * (place + 0.5) / len(groups) - 0.25  # so that equal values do not hide each other
            across = np.array([levels.index(_word(row[along])) for row in rows]) + aside
            line = ax.plot(across, middle, linestyle="none", **pen)[0]
            ax.vlines(across, low, high, color=colour(place), alpha=0.3, linewidth=8)
        ax.update_datalim([(across[0], 0), (across[-1], 0)], updatey=False)  # a gap at either end still shows
        entries.append((line, caption))
        gaps += [_word(row[along]) for row, value in zip(rows, middle) if not np.isfinite(value)]
    if numeric[along]:
        _scale_across(ax, np.unique(_column(summary, along)))
    else:
        ax.set_xlim(-0.5, len(levels) - 0.5)
        name_ticks(ax.xaxis, levels)
    if (heights := _column(summary, measure))[np.isfinite(heights)].size and not is_share(measure):
        ax.set_yscale("log" if np.nanmax(heights) > 100 * np.nanmin(heights) > 0 else "linear")
    ax.grid(alpha=0.25)
    legend(ax, entries if len(entries) > 1 else [])
    notes = [_averaging(summary, measure), f"No value at {', '.join(dict.fromkeys(gaps))}" if gaps else ""]
    return label(
        ax, title or f"{title_of(measure)} by {setting_name(along)}", *notes, x=setting_name(along), y=title_of(measure)
    )


def _scale_across(ax: Axes, values: np.ndarray) -> None:
    if values[0] > 0 and values[-1] >= 20 * values[0] and np.median(values) < 0.35 * values[-1]:
        ax.set_xscale("log")
    elif values[0] == 0 and len(values) > 2 and values[-1] >= 50 * values[1] and np.median(values) < 0.2 * values[-1]:
        ax.set_xscale("symlog", linthresh=values[1], linscale=0.8)  # penalties such as 0, 0.0001, 0.001, ...
        ax.set_xticks(values, [_word(value) for value in values])
        ax.minorticks_off()
    elif not np.any(values % 1):
        ax.set_xticks(values) if len(values) <= 12 else ax.xaxis.set_major_locator(MaxNLocator(integer=True))


def _averaging(summary: Sequence[Row], measure: str) -> str:
    runs = summary[0].get("runs", 1)
    if runs == 1:
        return ""
    if is_share(measure):
        return f"The {'share' if measure == 'success' else 'mean'} of {runs:,} runs, with its 95% interval"
    return f"The median of {runs:,} runs, with {'its 95% interval' if runs >= 6 else 'their range'}"


def spread(labels: Sequence[Row], values: Sequence[np.ndarray], measure: str, title: str = "") -> Figure:
    """A histogram of a measure over the runs, for each combination of settings. All share their bins."""
    known = [part[np.isfinite(part)] for part in values]
    everything = np.concatenate(known)
    if not len(everything):
        raise DataError(f"No run has a value of {measure}, so there is no histogram.")
    bins = min(40, max(5, round(2 * max(map(len, known)) ** (1 / 3) + 4)))
    edges = np.histogram_bin_edges(everything, bins)
    if whole := not np.any(everything % 1):  # each bin then holds equally many whole numbers
        width = np.ceil((np.ptp(everything) + 1) / bins)
        edges = np.arange(everything.min(), everything.max() + width + 1, width) - 0.5
    figure, frames = panels(min(len(known), MOST_PANELS), 3, *((4.6, 3.4) if len(known) > 1 else (7, 5)))
    for ax, row, part in zip(frames, labels, known):
        ax.hist(part, edges.tolist(), color=colour(0), edgecolor="white", linewidth=0.5)
        ax.sharey(frames[0])
        ax.yaxis.set_major_locator(MaxNLocator(integer=True))
        if whole:
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, min_n_ticks=1))
        note = "No run has a value"
        if len(part):
            ax.axvline(part.mean(), color=INK, linestyle="--", linewidth=1.2)
            deviation = f", sd {number(part.std(ddof=1))}" if len(part) > 1 else ""
            note = f"{len(part):,} runs: mean {number(part.mean(), '.4g')} (dashed){deviation}"
        label(
            ax, textwrap.fill(_caption(row, row), 36) or title or title_of(measure), note, x=title_of(measure), y="runs"
        )
    if len(known) > 1:
        first = f" (the first {MOST_PANELS} of {len(known)} combinations)" if len(known) > MOST_PANELS else ""
        figure.suptitle(title + first, fontweight="bold", **VERBATIM)
    return figure


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real) and not isinstance(value, bool)


def _word(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "-".join(map(_word, value))
    return f"{value:.10g}" if _is_number(value) else str(value)


def _levels(summary: Sequence[Row], name: str) -> list[str]:
    values = [row[name] for row in summary]
    return list(dict.fromkeys(map(_word, sorted(values) if all(map(_is_number, values)) else values)))


def _column(rows: Sequence[Row], name: str) -> np.ndarray:
    return np.array([row.get(name) for row in rows], float)

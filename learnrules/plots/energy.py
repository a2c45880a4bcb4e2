"""Energy falling: as a probe is recalled, and as the temperature is lowered."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter

from learnrules.networks import Network
from learnrules.networks.core.settling import PatternReport, SettlingReport
from learnrules.networks.core.words import counted
from learnrules.rules.errors import SettingError

from .style import COLOURS, MARKERS, NEGATIVE, PALE, VERBATIM, canvas, colour, label, legend, new_figure, number, short
from .subject import Rows, Targets, as_dataset, image_shape, rule_of, subject, title_of

MOST_PROBES = 10
OUTCOMES = {
    "stored": "recalled {}",
    "inverse": "the inverse of {}",
    "mixture": "a mixture",
    "spurious": "a spurious state",
    "cycle": "a cycle",
    "unsettled": "not settled",
}


def outcome_title(outcome: str, pattern: str) -> str:
    return OUTCOMES.get(outcome, outcome.replace("-", " ")).format(pattern)


def recall(net: Network, probes: Any, shape: Any = None, names: Any = None) -> Figure:
    """For each probe: the stored pattern nearest to its result, the probe, the result, and the energy.

    `names` are those of the stored patterns.
    """
    if not isinstance(report := net.report(), PatternReport):
        raise SettingError(f"The picture recall needs a Hopfield net, not a {net.name} network.")
    data = as_dataset(net, [probes] if np.ndim(getattr(probes, "X", probes)) == 1 else probes)
    rows = data.X[:MOST_PROBES]
    results, shape = net.recall(rows), image_shape(rows.shape[1], shape or data.shape)
    figure = new_figure(9.5, 1.75 * len(rows) + 1)
    frames = figure.subplots(len(rows), 4, squeeze=False, width_ratios=(1, 1, 1, 2))
    for (stored, given, ended, falling), probe, result in zip(frames, rows, results):
        if result.nearest:
            name = short(names[result.nearest - 1], 14) if names else f"pattern {result.nearest}"
            show_state(stored, net, net.patterns_[result.nearest - 1], shape, f"stored: {name}")
        else:
            name = ""
            stored.set_axis_off()
        show_state(given, net, probe, shape, "probe")
        show_state(ended, net, result.state, shape, outcome_title(result.outcome, name))
        show_energy(canvas(falling), energies(report, probe))
        falling.set_xlabel("updates" if falling is frames[-1, -1] else "")
    some = f": the first {len(rows)} of {len(data.X):,} probes" if len(data.X) > len(rows) else ""
    figure.suptitle(f"Recall under {rule_of(net)}{some}", fontweight="bold", **VERBATIM)
    return figure


def energies(report: SettlingReport, probe: np.ndarray) -> list[float]:
    """The energy of a probe, and after each update."""
    steps = report.net.recall_steps(probe)
    first = next(steps)
    return [report.starting_energy(probe, first), first.energy, *(step.energy for step in steps)]


def show_state(ax: Axes, net: Network, state: np.ndarray, shape: tuple[int, int], title: str) -> None:
    low, high = net.levels_
    ax.imshow(np.reshape(state, shape), cmap="Greys", vmin=low, vmax=high, interpolation="nearest")
    ax.set(xticks=[], yticks=[])
    ax.spines[:].set(visible=True, color=PALE)
    ax.set_title(title, fontsize=11, **VERBATIM)


def show_energy(ax: Axes, levels: list[float], ink: str = COLOURS[0]) -> None:
    ax.plot(levels, color=ink, linewidth=2, drawstyle="steps-post")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, steps=[1, 2, 5, 10]))
    ax.set(xlabel="updates", ylabel="energy")


def activity(net: Network, X: Rows = None, y: Targets = None, *, ax: Axes | None = None) -> Axes:
    """How the units' outputs change as the network settles from the first row."""
    data = subject("activity", net, X, y, needs="X")
    curves = net.report().activity(data.X[0])
    ax, entries = canvas(ax), []
    for index, (name, values) in enumerate(curves.lines.items()):
        marker = MARKERS[index % len(MARKERS)] if len(values) <= 30 else ""
        (line,) = ax.plot(curves.places, values, color=colour(index), marker=marker, linewidth=2)
        entries.append((line, name))
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    legend(ax, entries)
    return label(
        ax,
        title_of(net, data),
        ("From the first row. " if len(data.X) > 1 else "") + curves.note,
        x=curves.across,
        y="output",
    )


def annealing(annealed: Any, *, ax: Axes | None = None) -> Axes:
    """The energy of the runs of `lr.anneal` against the temperature, which falls to the right."""
    ax, heat, curve = canvas(ax), annealed.temperatures, annealed.curve
    drops = np.flatnonzero(heat[2:] < heat[1:-1] / 100)  # the sweeps after such a drop are all but frozen
    if len(drops):
        heat, curve = heat[: drops[0] + 2], curve[: drops[0] + 2]
    band = ax.fill_between(heat, curve.min(axis=1), curve.max(axis=1), color=COLOURS[0], alpha=0.2, linewidth=0)
    (mean,) = ax.plot(heat, curve.mean(axis=1), color=COLOURS[0], linewidth=2, marker=".")
    best = ax.axhline(annealed.energy, color=NEGATIVE, linestyle="--")
    if heat.min() > 0 and heat.max() > 3 * heat.min():
        ax.set_xscale("log")
        ax.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if heat.max() < 300 * heat.min() else (1,)))
        ax.xaxis.set_major_formatter("{x:g}")
        ax.xaxis.set_minor_formatter(NullFormatter())
    ax.xaxis.set_inverted(True)
    entries = [(mean, "mean"), (band, "all runs"), (best, f"lowest: {number(annealed.energy, '.7g')}")]
    legend(ax, entries, loc="upper right")
    return label(ax, "Annealing", counted(curve.shape[1], "run"), x="temperature", y="energy")

"""Activations and losses, each with its slope."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.networks.layered.activations import Activation, Softmax
from learnrules.rules import Loss

from .style import COLOURS, PALE, label, legend, panels


def activations(names: Any = None) -> Figure:
    """A panel for each activation, given by name, spec or instance; by default for all of them."""
    chosen, net = _chosen(Activation, names), np.linspace(-4, 4, 801)
    figure, frames = panels(len(chosen), 4, 3.1, 2.6)
    for ax, function in zip(frames, chosen):
        shared = isinstance(function, Softmax)
        y = function(np.column_stack([net, 0 * net]))[:, 0] if shared else function(net)
        _with_slope(ax, net, y, np.vectorize(function.slope, otypes=[float])(net, y))
        label(ax, function.spec(), x="net input, with a rival at 0" if shared else "net input")
    legend(figure, list(zip(frames[0].lines[-2:], ["output", "slope"])), loc="outside lower center", ncols=2)
    return figure


def losses(names: Any = None) -> Figure:
    """A panel for each loss of one output y, given by name, spec or instance; by default for all of them."""
    chosen = _chosen(Loss, names)
    figure, frames = panels(len(chosen), 5, 3.1, 2.7)
    for ax, loss in zip(frames, chosen):
        y, d = (np.linspace(0.01, 1, 400), 1) if loss.outputs else (np.linspace(-3, 3, 601), 0)
        _with_slope(ax, y, *(np.vectorize(part, otypes=[float])(y, d) for part in (loss.value, loss.slope)))
        if loss.outputs:  # the slope has no bound near 0
            ax.set_ylim(bottom=-6, top=5)
        label(ax, loss.spec(), x=f"output, where the target is {d}")
    legend(figure, list(zip(frames[0].lines[-2:], ["loss", "slope"])), loc="outside lower center", ncols=2)
    return figure


def _chosen(kind: Any, names: Any) -> list:
    return [kind.build(name) for name in ([names] if isinstance(names, str | kind) else names or kind.catalogue())]


def _with_slope(ax: Axes, x: np.ndarray, values: np.ndarray, slopes: np.ndarray) -> None:
    ax.axhline(0, color=PALE, linewidth=0.8)
    ax.axvline(0, color=PALE, linewidth=0.8)
    ax.plot(x, values, color=COLOURS[0], linewidth=2.4)
    ax.plot(x, slopes, color=COLOURS[1], linewidth=2, linestyle="--")

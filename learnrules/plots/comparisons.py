"""Rules side by side."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from learnrules.data.dataset import stem_of
from learnrules.networks import Network
from learnrules.rules.errors import DataError

from .boundaries import boundary
from .choice import PICTURES, natural
from .style import GREY, INK, PALE, VERBATIM, new_figure, short
from .subject import as_dataset, suited

MOST_ACROSS = 8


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
            words = short(stem_of(name), 22 if side > 2 else 16) + ("\n(a slice)" if sliced else "")
            ax.set_ylabel("" if column else words, **heading)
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

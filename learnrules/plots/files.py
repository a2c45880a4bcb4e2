"""Pictures and animations into files, and onto the screen."""

import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from learnrules.networks.core.files import replacing
from learnrules.rules.errors import SettingError

from .style import made_here

STILL, MOVING = (".png", ".svg", ".pdf"), (".gif", ".html")


def check_suffix(path: str | Path, animated: bool = False) -> str:
    """The format that a file's name asks for, if a picture or an animation can be written in it."""
    suffix, known = Path(path).suffix.lower(), MOVING if animated else STILL
    if suffix not in known:
        what = "an animation" if animated else "a picture"
        raise SettingError(f"Cannot save {what} as {path}. End its name in {' or '.join(known)}.")
    return suffix[1:]


def save(thing: Any, path: str | Path) -> None:
    """Write a figure, the figure of some axes, or an animation. A figure that was opened here is closed."""
    figure = _write(thing, path)
    if figure is not None and figure in made_here:
        _pyplot().close(figure)


def present(thing: Any, path: str | Path) -> None:
    """Save, say so, and also open a window if there is a person at a terminal to close it."""
    figure = _write(thing, path)
    print(f"Saved {path}", flush=True)
    if figure is not None:
        try:
            if sys.stdout.isatty() and figure.canvas.required_interactive_framework:
                _pyplot().show()
        finally:
            _pyplot().close(figure)


def _write(thing: Any, path: str | Path) -> Figure | None:
    if not hasattr(thing, "figure"):
        thing.save(path)
        return None
    figure = thing.figure.figure  # the whole figure, also from inside a subfigure
    try:
        kind = check_suffix(path)
        with replacing(path) as file:
            figure.savefig(file, format=kind, dpi=150, bbox_inches="tight", facecolor="white")
    except BaseException:
        if figure in made_here:
            _pyplot().close(figure)
        raise
    return figure


def _pyplot() -> Any:
    from matplotlib import pyplot

    return pyplot

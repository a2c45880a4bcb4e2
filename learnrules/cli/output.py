"""Results go to stdout, notes and progress to stderr, and files only where they do no harm."""

import contextlib
import os
import re
import sys
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import click
import numpy as np

from learnrules.networks.core.blocks import Block, Figures, Table, printable
from learnrules.networks.core.files import replacing
from learnrules.networks.core.named_measures import is_share
from learnrules.networks.core.runs import Run
from learnrules.rules import plugins
from learnrules.rules.errors import DataError, SettingError
from learnrules.working.document import as_text


def note(text: str) -> None:
    clear = "\r\x1b[K" if sys.stderr.isatty() else ""
    click.echo(clear + "\n".join(map(printable, text.splitlines())), err=True)


def show(blocks: Iterable[Block]) -> None:
    if text := as_text(list(blocks)):
        click.echo(text)


def shown_measure(name: str, value: float | None) -> str:
    if value is None:
        return ""
    if "accuracy" in name and is_share(name):
        return f"{value:.2%}"
    return f"{value:,}" if isinstance(value, int) else Figures()(value)


def measures_table(parts: dict[str, dict[str, Any]]) -> Table:
    """A row for each part of the data and a column for each measure or, with many measures, the other way round."""
    names = [name for name in next(iter(parts.values())) if any(one.get(name) is not None for one in parts.values())]
    cells = [[shown_measure(name, values.get(name)) for name in names] for values in parts.values()]
    if len(names) > 7 or sum(map(len, names)) > 80:
        return Table(["", *parts], [[name, *column] for name, column in zip(names, zip(*cells))])
    return Table(["", *names], [[part, *line] for part, line in zip(parts, cells)])


class Progress:
    """One line that is rewritten in a terminal, and elsewhere a new line every few seconds."""

    def __init__(self, wait: float = 0.0) -> None:
        self.due, self.live = time.monotonic() + wait, sys.stderr.isatty()

    def __call__(self, text: str) -> None:
        if time.monotonic() >= self.due:
            self.due = time.monotonic() + (0.1 if self.live else 2)
            click.echo(f"\r\x1b[K{text}" if self.live else text, err=True, nl=not self.live)

    def __enter__(self) -> "Progress":
        return self

    def __exit__(self, *_: object) -> None:
        if self.live:
            click.echo("\r\x1b[K", err=True, nl=False)

    def runs(self, done: int, total: int) -> None:
        self(f"{done:,} of {total:,} runs")

    def epochs(self, run: Run) -> None:
        losses = run.network.history_.get("loss", np.empty(0))
        epochs = run.network.network_settings_["epochs"] * run.rounds
        epoch = min(run.steps // run.steps_per_epoch + 1, epochs)
        self(f"epoch {epoch:,} of {epochs:,}" + (f", loss {losses[-1]:.4g}" if len(losses) else ""))


def _identity(path: Any) -> Any:
    with contextlib.suppress(OSError, ValueError):
        status = os.fstat(sys.stdin.fileno()) if path == "-" else os.stat(os.path.expanduser(path))
        return status.st_dev, status.st_ino
    return os.path.realpath(path)


def check_outputs(outputs: Iterable[str | None], inputs: Iterable[Any]) -> None:
    """Before any work: each output can be written, and is neither an input nor another output."""
    context = click.get_current_context(silent=True)
    options = context.params.get("options", {}) if context else {}
    second_files = [options.get(name) for name in ("target", "test_target", "validation_target", "names")]
    second_files.append(context.params.get("settings", {}).get("validation") if context else None)
    sources = [path for path in [*inputs, *second_files, *plugins.sources] if isinstance(path, str)]
    sources += [str(file) for path in sources if os.path.isdir(path) for file in Path(path).rglob("*")]
    taken = {
        _identity(path): "an input of this command"
        for path in sources
        if path == "-" or os.path.exists(os.path.expanduser(path))
    }
    for path in filter(None, outputs):
        folder = Path(path).absolute().parent
        if (key := _identity(path)) in taken:
            raise SettingError(f"{path} is {taken[key]}, and would be overwritten. Choose another name.")
        taken[key] = "named for two outputs"
        if os.path.isdir(path):
            raise DataError(f"{path} is a folder. Give a file's name.")
        if not folder.is_dir() or not os.access(path if os.path.exists(path) else folder, os.W_OK):
            raise DataError(
                f"Cannot write {path}: "
                + ("permission denied." if folder.is_dir() else f"there is no folder {folder}.")
            )


def check_picture(path: str | None, animated: bool = False) -> None:
    if path:
        from learnrules import plots

        plots.check_suffix(path, animated)


def picture(thing: Any, path: str, quiet: bool = False) -> None:
    """Save a figure and say where. Beside JSON that is said on stderr."""
    from learnrules import plots

    if isinstance(thing, plots.Animation):
        with Progress(wait=1) as progress:
            thing.render(lambda done, most: progress(f"Drawing frame {done} of {most}"))
    with contextlib.redirect_stdout(sys.stderr if quiet else sys.stdout):
        plots.present(thing, path)


def write(path: str, text: str) -> None:
    """A CSV that is not ASCII gets a byte-order mark, without which Excel misreads it."""
    with replacing(path) as file:
        file.write(
            text.encode("utf-8-sig" if path.lower().endswith(".csv") and not text.isascii() else "utf-8", "replace")
        )
    note(f"Saved {path}")


def file_name(*parts: str) -> str:
    """A plain name made of a rule's and the data's."""
    return "-".join(re.sub(r"\W+", "-", Path(re.sub(r"(?<=\w\w):.*", "", part)).stem).strip("-") for part in parts)

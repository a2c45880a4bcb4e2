"""The command line: a thin front on the library."""

import atexit
import contextlib
import copy
import errno
import gc
import inspect
import io
import logging
import os
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import learnrules as lr

COMMANDS = {
    "compare": ("many", "Compare rules side by side, by default on AND and XOR."),
    "train": ("single", "Train one network, and say how it did and why."),
    "plot": ("drawing", "Draw the decision boundary, or another picture of a run."),
    "trace": ("single", "Show the working, step by step."),
    "check": ("checking", "Mark a student's working, and name the slip."),
    "exercise": ("setting", "Set exercises in many versions, with a worked key."),
    "predict": ("files", "Apply a saved model to new rows."),
    "recall": ("recurrent", "Store patterns in a Hopfield net, and recall them."),
    "anneal": ("recurrent", "Find low-energy states of couplings, or large cuts of a graph."),
    "sweep": ("many", "Repeat a run over seeds and settings."),
    "data": ("files", "Show how a file is read, or list the built-in sets."),
    "rules": ("browse", "List the rules, or give one's formula, settings and source."),
    "demo": ("browse", "List the demos, or run one."),
    "play": ("play", "Watch any rule learn, in the browser."),
    "site": ("play", "Write the playground as static files, for any web host."),
}
NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)

atexit.register(gc.freeze)  # Python's last search for garbage would take a tenth of a short command's time


def note(text: str) -> None:
    import_module(".output", __name__).note(text)


def _report_no_room(error: OSError) -> None:
    """Say so, and drop the output that is still waiting, which Python would try to write again as it exits."""
    what = error.filename or "the output"
    with contextlib.suppress(OSError):
        note(f"Error: Cannot write {what}: {error.strerror}. Free some space, or write elsewhere.")
    for stream in (sys.stdout, sys.stderr):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Notes(logging.Handler):
    """Passes on what the library has to say, each thing once."""

    said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            note(message)


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """A command's docstring goes on from its summary here, which `--help` lists without importing any."""
        if name not in COMMANDS:
            return None
        module, summary = COMMANDS[name]
        command = copy.copy(getattr(import_module(f".{module}", __name__), name))
        command.help = f"{summary}\n\n{inspect.cleandoc(command.help or '')}"
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, summary) for name, (_, summary) in COMMANDS.items()])

    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        log, handler = logging.getLogger("learnrules"), Notes()
        handler.said = set()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)
                return super().main(*arguments, **options)
        except OSError as error:
            if error.errno not in NO_ROOM:
                raise
            _report_no_room(error)
            sys.exit(1)
        except (ValueError, MemoryError) as error:
            if not isinstance(error, lr.LearnRulesError | MemoryError):
                raise
            note(
                f"Error: {error}"
                if isinstance(error, lr.LearnRulesError)
                else "Error: out of memory. Use fewer rows or units."
            )
            sys.exit(2 if isinstance(error, lr.SettingError) else 1)
        finally:
            log.removeHandler(handler)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Plug-ins load first, wherever they are named, because their settings become flags."""
        words = [part for word in args for part in (word.split("=", 1) if word.startswith("--plugin=") else [word])]
        while "--plugin" in words[:-1]:
            place = words.index("--plugin")
            path, words = words[place + 1], words[:place] + words[place + 2 :]
            if not Path(path).is_file():
                raise lr.DataError(f"There is no plug-in file {path}. Check its name and folder.")
            try:
                lr.load_plugin(path)
            except lr.PluginError as error:
                note(f"{error}\nGoing on without it.")
        return super().parse_args(ctx, words)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            result = super().invoke(ctx)
            print(end="", flush=True)  # a full disk must show now, and not as Python exits
            return result
        except KeyboardInterrupt:
            note("Interrupted.")
            sys.exit(130)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option(
    "--plugin", metavar="FILE", expose_value=False, help="Load your own rules and networks from a Python file."
)
@click.version_option(package_name="learnrules")
def main() -> None:
    """Simulate the classic neural learning rules, and show their working.

    Start with `learnrules compare`. RULE is a name or a spec (delta:rate=0.1), and DATA is a file or a
    built-in set (xor, moons:n=500, iris).
    """

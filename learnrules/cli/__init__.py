"""The command line: a thin front on the library."""

import io
import logging
import sys
import warnings
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from learnrules.rules.errors import DataError, LearnRulesError, PluginError, SettingError
from learnrules.rules.plugins import load_plugin

from .output import note

MODULES = {
    "compare": "many", "train": "single", "plot": "single", "trace": "single", "predict": "files", "recall": "recurrent",
    "anneal": "recurrent", "sweep": "many", "data": "files", "rules": "browse", "demo": "browse",
    "play": "play",
}  # fmt: skip


class Notes(logging.Handler):
    """Passes on what the library has to say, each thing once."""

    said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            note(message)


class Program(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(MODULES)

    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        return getattr(import_module(f".{MODULES[name]}", __name__), name) if name in MODULES else None

    def main(self, *arguments: Any, **options: Any) -> Any:  # type: ignore[override]
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="replace")
        log, handler = logging.getLogger("learnrules"), Notes()
        handler.said = set()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda message, *_, **__: log.warning("%s", message)  # type: ignore[assignment]
                return super().main(*arguments, **options)
        except (LearnRulesError, MemoryError) as error:
            note(
                f"Error: {error}"
                if isinstance(error, LearnRulesError)
                else "Error: out of memory. Use fewer rows or units."
            )
            sys.exit(2 if isinstance(error, SettingError) else 1)
        finally:
            log.removeHandler(handler)

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        """Plug-ins load first, wherever they are named, because their settings become flags."""
        words = [part for word in args for part in (word.split("=", 1) if word.startswith("--plugin=") else [word])]
        while "--plugin" in words[:-1]:
            place = words.index("--plugin")
            path, words = words[place + 1], words[:place] + words[place + 2 :]
            if not Path(path).is_file():
                raise DataError(f"There is no plug-in file {path}. Check its name and folder.")
            try:
                load_plugin(path)
            except PluginError as error:
                note(f"{error}\nGoing on without it.")
        return super().parse_args(ctx, words)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except KeyboardInterrupt:
            note("Interrupted.")
            sys.exit(130)


@click.group(cls=Program, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.option("--plugin", metavar="FILE", expose_value=False, help="Load your own rules from a Python file.")
@click.version_option(package_name="learnrules")
def main() -> None:
    """Simulate the classic neural learning rules, and show their working.

    Start with `learnrules compare`. RULE is a name or a spec (delta:rate=0.1), and DATA is a file or a
    built-in set (xor, moons:n=500, iris).
    """

"""What the static site's worker calls. It runs in the browser, where Python has NumPy and no other package."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from learnrules.rules.errors import PluginError
from learnrules.rules.plugins import load_plugin

from . import calls

PLUGINS = Path("/packages/plugins")


def start() -> None:
    os.environ["LEARNRULES_COMPILE"] = "never"  # there is no numba
    for name in json.loads((PLUGINS / "order.json").read_bytes()):
        with contextlib.suppress(PluginError):  # the menu lists those that fail
            load_plugin(PLUGINS / name)


def answer(name: str, body: Any, file: str | None) -> str | bytes:
    """`body` is a buffer of JavaScript."""
    return calls.answer(name, body.to_bytes(), file)

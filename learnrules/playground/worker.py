"""What the static site's worker calls. It runs in the browser, where NumPy is the only compiled package."""

import contextlib
import json
import os
from pathlib import Path
from typing import Any

from learnrules.rules import plugins
from learnrules.rules.errors import PluginError

from . import calls, exports

PLUGINS = Path("/packages/plugins")


def start() -> None:
    os.environ["LEARNRULES_COMPILE"] = "never"  # there is no numba
    for name in json.loads((PLUGINS / "order.json").read_bytes()):
        with contextlib.suppress(PluginError):  # the menu lists those that fail
            plugins.load_plugin(PLUGINS / name)
    for path in list(plugins.sources):  # a copied command will run on the visitor's computer, in any folder
        plugins.sources[Path(path).name] = plugins.sources.pop(path)
    calls.CALLS["texts"] = texts_with_plugins


def texts_with_plugins(request: Any) -> dict[str, Any]:
    """The command and the code need the plug-ins' files, which a visitor does not have."""
    files = {
        Path(path).relative_to(Path(plugin.path).parent).as_posix(): text.decode(errors="replace")
        for plugin in plugins.files.values()
        for path, text in plugin.texts.items()
    }
    return {**exports.texts(request), "files": files}


def answer(name: str, body: Any, file: str | None) -> str | bytes:
    """`body` is a buffer of JavaScript."""
    return calls.answer(name, body.to_bytes(), file)

"""Loads a plug-in that may define networks as well as rules."""

from pathlib import Path

from learnrules.rules import plugins
from learnrules.rules.errors import PluginError

from .network import Network


def load_plugin(path: str | Path) -> None:
    """Run a file of rules, networks, activations or losses. If it fails, nothing of it stays."""
    before = dict(Network.known)
    try:
        plugins.load_plugin(path)
    except PluginError:
        Network.known.clear()
        Network.known.update(before)
        raise

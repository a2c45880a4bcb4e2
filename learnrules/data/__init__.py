"""Data to learn from: built-in sets, the user's own files, and exercises typed by hand."""

from typing import Any

from learnrules.rules.errors import unknown
from learnrules.rules.settings import Setting

from .builtin import BUILTIN, make
from .dataset import Dataset
from .exercise import typed

OPTIONS: dict[str, Setting] = {}


def load(
    source: Any, *, supervised: bool = True, coding: str = "binary", like: Any = None, **options: Any
) -> Dataset:
    """A built-in set."""
    if source.partition(":")[0] not in BUILTIN:
        raise unknown("data", source, BUILTIN)
    return make(source, coding)


__all__ = ["BUILTIN", "OPTIONS", "Dataset", "load", "typed"]

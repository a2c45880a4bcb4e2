"""Data to learn from: built-in sets, the user's own files, and exercises typed by hand."""

from .builtin import BUILTIN
from .dataset import Dataset
from .exercise import typed
from .graphs import load_graph
from .loading import load, load_bytes, load_patterns
from .options import OPTIONS
from .series import tapped

__all__ = ["BUILTIN", "OPTIONS", "Dataset", "load", "load_bytes", "load_graph", "load_patterns", "tapped", "typed"]

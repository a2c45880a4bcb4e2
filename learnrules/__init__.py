"""A simulator of the classic neural learning rules that shows its working.

>>> import learnrules as lr
>>> X, y = lr.dataset("and")
>>> lr.network("perceptron").fit(X, y).score(X, y)
1.0
"""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from . import plots as plots
    from .api import *  # noqa: F403


def __getattr__(name: str) -> Any:
    """Nothing is imported before it is used, so that the command line starts at once."""
    if name.isidentifier() and name[0] != "_" and find_spec(f"{__name__}.{name}"):
        return import_module(f".{name}", __name__)
    if (name[0] != "_" or name == "__all__") and hasattr(api := import_module(".api", __name__), name):
        return globals().setdefault(name, getattr(api, name))
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*import_module(".api", __name__).__all__, "plots"]

"""What the page can ask for. Each call is a plain function of a request, whether a server or a worker runs it."""

import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.rules.errors import LearnRulesError

from . import exercises, exports, limits
from .experiments import field
from .frames import frame
from .menu import menu
from .preview import preview, suited
from .recall import recall

log = logging.getLogger("learnrules")


def attempt(work: Callable[..., Any], *given: Any) -> Any:
    """The result, or a message. A student's rule may raise anything, and the page should say what."""
    try:
        with np.errstate(all="ignore"):
            return work(*given)
    except LearnRulesError as error:
        return {"error": str(error)}
    except Exception as error:
        log.debug("A request failed.", exc_info=True)
        return {"error": f"Unexpected {type(error).__name__}: {error}"}


def frames(request: Any) -> dict[str, Any]:
    """A run that fails does not stop those beside it."""
    runs = field(request, "runs", list)
    limits.at_most(len(runs), limits.SIDE_BY_SIDE, "rules side by side")
    return {"frames": [attempt(frame, run) for run in runs]}


CALLS: dict[str, Callable[[Any], Any]] = {
    "menu": lambda _: menu(),
    "frames": frames,
    "recall": recall,
    "preview": preview,
    "suited": suited,
    "question": exercises.question,
    "mark": exercises.mark,
    "solution": exercises.solution,
    "cause": exports.cause,
    "texts": exports.texts,
    "picture": exports.picture,
    "model": exports.model,
}

"""What the page can ask for. Each call is a plain function of a request, whether a server or a worker runs it."""

import json
import logging
from collections.abc import Callable
from typing import Any

import numpy as np

from learnrules.export import as_json
from learnrules.networks.engine.choice import as_one_of
from learnrules.rules.errors import DataError, LearnRulesError

from . import exercises, exports, limits
from .experiments import field, keep_file
from .frames import frame
from .menu import menu
from .preview import preview, suited
from .recall import recall

log = logging.getLogger("learnrules")

NOT_HERE = (
    "This needs the Python package {}, which this page does not have. "
    "Install learnrules and run: learnrules play. For a data file, you can also save it as CSV."
)


def attempt(work: Callable[..., Any], *given: Any) -> Any:
    """The result, or a message. A student's rule may raise anything, and the page should say what."""
    try:
        with np.errstate(all="ignore"):
            return work(*given)
    except LearnRulesError as error:
        return {"error": str(error)}
    except ModuleNotFoundError as error:
        return {"error": NOT_HERE.format(str(error.name).partition(".")[0])}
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
    "model": exports.model,
}


def most_bytes(name: str) -> int:
    return limits.FILE_BYTES if name == "upload" else limits.REQUEST_BYTES


def _work(name: str, body: bytes, file: str | None) -> Any:
    if len(body) > most_bytes(name):
        raise DataError(f"That is more than the playground's limit of {most_bytes(name):,} bytes.")
    if name == "upload":
        return {"file": keep_file(body, (file or "The file")[:100])}
    try:
        request = json.loads(body)
    except (ValueError, RecursionError):
        raise DataError("The request is not JSON.") from None
    return CALLS[name](request)


def answer(name: str, body: bytes, file: str | None = None) -> str | bytes:
    """The answer to a call, as JSON or as the bytes of a file. The body of "upload" is the content of `file`."""
    with as_one_of(0):  # a pause to compile would spoil a small run more than it could speed it up
        result = attempt(_work, name, body, file)
    return result if isinstance(result, bytes) else as_json(result)

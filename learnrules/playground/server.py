"""The routes. Each hands a request to a plain function, on a thread, and turns any error into a message."""

import json
import logging
import mimetypes
import time
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from learnrules.export import as_json
from learnrules.networks.engine.choice import as_one_of
from learnrules.rules.errors import DataError

from . import limits
from .calls import CALLS, attempt
from .experiments import keep_file
from .guard import Guard

log = logging.getLogger("learnrules")


class Latest(logging.Handler):
    """The last thing that the library said, such as that it is compiling. A waiting page shows it."""

    text, when = "", 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            self.text, self.when = record.getMessage(), time.monotonic()

    def notice(self, _: Any) -> dict[str, Any]:
        return {"text": self.text, "age": time.monotonic() - self.when}


def from_json(work: Callable[[Any], Any]) -> Callable[[bytes, Request], Any]:
    def read(body: bytes, _: Request) -> Any:
        try:
            request = json.loads(body)
        except (ValueError, RecursionError):
            raise DataError("The request is not JSON.") from None
        return work(request)

    return read


def upload(body: bytes, request: Request) -> dict[str, str]:
    return {"file": keep_file(body, request.query_params.get("name", "The file")[:100])}


def endpoint(work: Callable[[bytes, Request], Any], most: int) -> Callable[[Request], Awaitable[Response]]:
    """A mistake in an experiment is an ordinary answer, {"error": message}, so its status is 200."""

    def reply(result: Any, status: int = 200) -> Response:
        if isinstance(result, bytes):
            return Response(result, media_type="application/octet-stream")
        return Response(as_json(result).encode(errors="replace"), status, media_type="application/json")

    def worked(body: bytes, request: Request) -> Response:
        with as_one_of(0):  # a pause to compile would spoil a small run more than it could speed it up
            return reply(attempt(work, body, request))

    async def answer(request: Request) -> Response:
        body = bytearray()
        try:
            async for piece in request.stream():
                body += piece
                if len(body) > most:
                    return reply({"error": f"That is more than the playground's limit of {most:,} bytes."}, 413)
        except ClientDisconnect:
            return Response(status_code=400)
        return await run_in_threadpool(worked, bytes(body), request)

    return answer


def application() -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser will not run
    log.addHandler(latest := Latest())
    calls = CALLS | {"notice": latest.notice}
    endpoints = {name: endpoint(from_json(work), limits.REQUEST_BYTES) for name, work in calls.items()}
    endpoints["upload"] = endpoint(upload, limits.FILE_BYTES)
    routes = [Route(f"/api/{name}", answer, methods=["POST"]) for name, answer in endpoints.items()]
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Starlette(routes=[*routes, page], middleware=[Middleware(Guard)])

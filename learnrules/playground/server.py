"""The routes. Each hands a request to `calls.py`, on a thread."""

import logging
import mimetypes
import time
from collections.abc import Awaitable, Callable
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from . import calls
from .guard import Guard

log = logging.getLogger("learnrules")


class Latest(logging.Handler):
    """The last thing that the library said, such as that it is compiling. A waiting page shows it."""

    text, when = "", 0.0

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.INFO:
            self.text, self.when = record.getMessage(), time.monotonic()

    async def notice(self, _: Request) -> Response:
        return JSONResponse({"text": self.text, "age": time.monotonic() - self.when})


def endpoint(name: str) -> Callable[[Request], Awaitable[Response]]:
    """A mistake in an experiment is an ordinary answer, {"error": message}, so its status is 200."""

    async def respond(request: Request) -> Response:
        body, status = bytearray(), 200
        try:
            async for piece in request.stream():
                body += piece
                if len(body) > calls.most_bytes(name):  # read no more: the answer will be a refusal
                    status = 413
                    break
        except ClientDisconnect:
            return Response(status_code=400)
        answer = await run_in_threadpool(calls.answer, name, bytes(body), request.query_params.get("name"))
        if isinstance(answer, bytes):
            return Response(answer, media_type="application/octet-stream")
        return Response(answer.encode(errors="replace"), status, media_type="application/json")

    return respond


def application() -> Starlette:
    mimetypes.add_type("text/javascript", ".js")  # Windows may say text/plain, which a browser will not run
    log.addHandler(latest := Latest())
    endpoints = {name: endpoint(name) for name in [*calls.CALLS, "upload"]} | {"notice": latest.notice}
    routes = [Route(f"/api/{name}", answer, methods=["POST"]) for name, answer in endpoints.items()]
    page = Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    return Starlette(routes=[*routes, page], middleware=[Middleware(Guard)])

"""The command that opens the playground."""

import contextlib
import socket
import threading
import webbrowser

import click

from learnrules.rules.errors import DataError

USUAL_PORT = 8642  # always the same if it is free, so that saved links go on working


def listen(port: int | None) -> socket.socket:
    """A socket that only this machine can reach."""
    try:
        listener = socket.create_server(("127.0.0.1", USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return listen(0)
        raise DataError(f"Cannot listen on port {port}: it is in use, or reserved. Choose another.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or small answers are held for 40 ms
    return listener


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), metavar="N", help=f"[default: {USUAL_PORT}, or any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def play(port: int | None, no_browser: bool) -> None:
    with listen(port) as listener:
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        click.echo(f"The playground is at {address} (Ctrl-C stops it)")
        if not no_browser:  # it starts while the server does, and its request waits in the socket's queue
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

        import uvicorn

        from learnrules.playground.server import application

        config = uvicorn.Config(application(), log_level="error", ws="none", lifespan="off")
        with contextlib.suppress(KeyboardInterrupt):
            uvicorn.Server(config).run([listener])

"""The commands that open the playground, and that write it as a static site."""

import contextlib
import socket
import threading
import webbrowser
from pathlib import Path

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


@click.command()
@click.argument("folder", type=click.Path(path_type=Path))
def site(folder: Path) -> None:
    """Visitors install nothing: Python runs in their browser. Files given with --plugin are included.

    FOLDER must be new, or empty, or hold an earlier site. The build needs Node.js and the internet.
    """
    from learnrules.playground.site import build

    try:
        build(folder)
    except OSError as error:
        raise DataError(f"Cannot write the site to {folder}: {error.strerror or error}.") from error
    size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
    click.echo(f"Wrote the site to {folder} ({size / 1e6:.1f} MB). Copy that folder to a web host.")
    click.echo("To try it first, run this in the folder: python -m http.server --bind 127.0.0.1")

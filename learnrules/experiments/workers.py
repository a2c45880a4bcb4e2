"""Runs a sweep's tasks on this machine or on a cluster, and writes each row as it finishes."""

import contextlib
import functools
import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

from learnrules.export import as_csv
from learnrules.networks.files import replacing
from learnrules.networks.threads import cores, one_blas_thread
from learnrules.rules import plugins
from learnrules.rules.errors import DataError

from .tasks import Row, Task


def on_this_machine(tasks: list[Task], workers: int | None) -> Generator[tuple[int, list[Row]], None, None]:
    """Each task's place and rows, as it finishes."""
    stopping = threading.Event()

    def watch(_: Any) -> None:
        if stopping.is_set():
            raise CancelledError

    pool = ThreadPoolExecutor(workers or cores())
    with one_blas_thread():
        try:
            places = {pool.submit(task.rows, watch): place for place, task in enumerate(tasks)}
            for future in as_completed(places):
                yield places[future], future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


def _load_plugins(sources: dict[str, bytes]) -> None:
    for path, source in sources.items():
        if plugins.sources.get(path) != source:
            plugins.load_plugin(path, source)


def on_a_cluster(tasks: list[Task], address: str) -> Generator[tuple[int, list[Row]], None, None]:
    """The same on a Dask cluster, whose workers are sent the user's plug-in files."""
    try:
        import distributed
    except ImportError:
        raise DataError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`.") from None
    with client:
        client.register_worker_callbacks(functools.partial(_load_plugins, dict(plugins.sources)))
        places = {future: place for place, future in enumerate(client.map(Task.rows, tasks, retries=2, pure=False))}
        for future, rows in distributed.as_completed(places, with_results=True, loop=client.loop):
            yield places[future], rows


def _append(path: str | Path, lines: list[list], afresh: bool) -> None:
    try:
        with open(path, "w" if afresh else "a", encoding="utf-8", newline="") as file:
            file.write(as_csv(lines))
    except OSError as error:
        raise DataError(f"Cannot write {path}: {error.strerror}.") from None


def run_all(
    pieces: list[Task],
    names: list[str],
    workers: int | None,
    scheduler: str | None,
    out: str | Path | None,
    progress: Callable[[int, int], None] | None,
) -> list[Row]:
    """The rows of all the tasks, in order, with the columns `names`."""
    total = sum(len(piece.seeds) for piece in pieces)
    finished: dict[int, list[Row]] = {}
    done, blank = 0, dict.fromkeys(names)
    work = on_a_cluster(pieces, scheduler) if scheduler else on_this_machine(pieces, workers)
    with contextlib.closing(work):
        for place, rows in work:
            finished[place] = rows = [blank | row for row in rows]
            if out:
                _append(out, [names] * (not done) + [[row[name] for name in names] for row in rows], afresh=not done)
            done += len(rows)
            if progress:
                progress(done, total)
    rows = [row for place in sorted(finished) for row in finished[place]]
    if out and Path(out).is_file():
        with replacing(out) as ordered:
            ordered.write(as_csv([names, *([row[name] for name in names] for row in rows)]).encode())
    return rows

"""Runs a sweep's tasks on this machine or on a cluster, and writes each row as it finishes."""

import contextlib
import threading
from collections.abc import Callable, Generator
from concurrent.futures import CancelledError, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from learnrules.networks.engine.threads import as_finished, cores, one_blas_thread

from .cluster import on_a_cluster
from .row_file import RowFile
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
            for future in as_finished(places):
                yield places[future], future.result()
        finally:
            stopping.set()
            pool.shutdown(cancel_futures=True)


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
    done = 0
    blank = dict.fromkeys(names)
    file = RowFile(out, names) if out else None
    work = on_a_cluster(pieces, scheduler) if scheduler else on_this_machine(pieces, workers)
    try:
        with contextlib.closing(work):
            for place, rows in work:
                finished[place] = [blank | row for row in rows]
                if file:
                    file.add(finished[place])
                done += len(rows)
                if progress:
                    progress(done, total)
    finally:
        rows = [row for place in sorted(finished) for row in finished[place]]
        if file and (done == total or file.waiting):
            file.close(rows)
    return rows

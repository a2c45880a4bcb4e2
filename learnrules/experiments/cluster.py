"""Runs a sweep's tasks on a Dask cluster. It installs nothing there, and the tasks carry the user's plug-ins."""

import logging
import pickle
import threading
import time
from collections.abc import Generator
from typing import Any

from learnrules.networks.engine.threads import as_finished
from learnrules.rules import plugins
from learnrules.rules.errors import DataError

from .tasks import Row, Task

WAIT = 30  # the seconds that a sweep waits for a cluster that has no workers

log = logging.getLogger("learnrules")
_unpacking = threading.Lock()


class Parcel:
    """The tasks with the plug-ins that they need. Only a worker opens it: the scheduler may lack those plug-ins."""

    def __init__(self, tasks: list[Task]) -> None:
        import cloudpickle

        self.files = [file.with_neighbours() for file in plugins.files.values()]
        self.packed = cloudpickle.dumps(tasks)
        self.tasks: list[Task] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"tasks": None}

    def rows(self, place: int) -> list[Row]:
        with _unpacking:
            if self.tasks is None:
                if [file.name for file in plugins.files.values()] != [file.name for file in self.files]:
                    for file in self.files:
                        plugins.load_file(file)
                self.tasks = pickle.loads(self.packed)
        return self.tasks[place].rows()


class _Watch:
    """Raises a DataError once the cluster cannot finish the sweep."""

    def __init__(self, client: Any, address: str) -> None:
        self.client = client
        self.address = address
        self.empty_since: float | None = None

    def lost(self) -> DataError:
        return DataError(f"The Dask scheduler at {self.address} closed during the sweep. Start it, and run again.")

    def __call__(self) -> None:
        if self.client.status != "running":
            raise self.lost()
        try:
            workers = self.client.nthreads(callback_timeout=WAIT)
        except (OSError, RuntimeError) as error:
            raise self.lost() from error
        if workers:
            self.empty_since = None
        elif self.empty_since is None:
            self.empty_since = time.monotonic()
            log.warning("The Dask cluster has no workers. Waiting up to %g seconds for one.", WAIT)
        elif time.monotonic() - self.empty_since > WAIT:
            raise DataError(f"The Dask cluster has no workers. Start one with: dask worker {self.address}")


def _is_news(record: logging.LogRecord) -> bool:
    """A client that is closed while it tries to reach a lost scheduler logs a traceback, which adds nothing."""
    from asyncio import CancelledError

    return not (record.exc_info and isinstance(record.exc_info[1], CancelledError))


def on_a_cluster(tasks: list[Task], address: str) -> Generator[tuple[int, list[Row]], None, None]:
    """Each task's place and rows, as it finishes."""
    try:
        import distributed
    except ImportError:
        raise DataError('A cluster needs Dask. Install it with: pip install "dask[distributed]"') from None
    try:
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise DataError(f"No Dask scheduler answers at {address} ({error}). Start one with `dask scheduler`.") from None
    logging.getLogger("distributed.client").addFilter(_is_news)
    watch = _Watch(client, address)
    with client:
        # As the result of a task, the parcel goes to each worker once, and is made again if a worker is lost.
        parcel = client.submit(pickle.loads, pickle.dumps(Parcel(tasks)), pure=False)
        futures = client.map(Parcel.rows, [parcel] * len(tasks), range(len(tasks)), retries=2, pure=False)
        places = {future.key: place for place, future in enumerate(futures)}
        for future in as_finished(futures, watch):
            try:
                rows = future.result()
            except distributed.KilledWorker as error:
                raise DataError("Each Dask worker that tried one of the runs died. Give them more memory.") from error
            except Exception as error:
                if future.status == "error":
                    raise
                raise watch.lost() from error
            yield places[future.key], rows

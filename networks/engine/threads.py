"""Shares work among the cores. The compiled loops release the GIL, so plain threads serve."""

import collections
import contextlib
import functools
import os
import queue
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, TypeVar

T = TypeVar("T")
GLANCE = 0.2  # the longest wait, in seconds: on Windows, Ctrl-C cannot end a wait that has no timeout
ONE_AT_A_TIME = threading.RLock()  # for many small NumPy calls, which only hinder each other across threads
_lock = threading.Lock()
_limits: list[Any] = []


def cores() -> int:
    if sys.platform == "emscripten":  # in a browser there are no threads
        return 1
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def libraries() -> Any:
    """The thread pools of the native libraries, which are looked for again when more have been imported."""
    return _libraries("scipy.linalg" in sys.modules)


@functools.cache
def _libraries(with_scipy: bool) -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextlib.contextmanager
def one_blas_thread() -> Iterator[None]:
    """Keep BLAS from starting threads of its own, which would fight ours for the cores."""
    if sys.platform == "emscripten":  # in a browser there are no threads
        yield
        return
    with _lock:
        _limits.append(_limits[0] if _limits else libraries().limit(limits=1, user_api="blas"))
    try:
        yield
    finally:
        with _lock:
            limit = _limits.pop()
            if not _limits:
                limit.restore_original_limits()


class BlasPace:
    """Lets BLAS use its own threads while they get the cores. On a busy machine one thread is far faster."""

    def __init__(self) -> None:
        self.turns_alone = 0

    @contextlib.contextmanager
    def turn(self) -> Iterator[None]:
        wall, used = time.perf_counter(), time.process_time()
        with one_blas_thread() if self.turns_alone else contextlib.nullcontext():
            yield
        crowded = time.process_time() - used < 1.5 * (time.perf_counter() - wall)
        self.turns_alone = self.turns_alone - 1 if self.turns_alone else 20 * crowded


def as_finished(futures: Collection[Any], while_waiting: Callable[[], None] = lambda: None) -> Iterator[Any]:
    """Each future of a thread pool or of a Dask cluster, as it finishes."""
    finished: queue.SimpleQueue = queue.SimpleQueue()
    for future in futures:
        future.add_done_callback(finished.put)
    left = len(futures)
    while left:
        try:
            future = finished.get(timeout=GLANCE)
        except queue.Empty:
            while_waiting()
        else:
            left -= 1
            yield future


def in_parallel(work: Callable[[Any], T], items: Iterable[Any], workers: int | None = None) -> Iterator[T]:
    """The results in order. On an error or Ctrl-C, work that has not begun is dropped."""
    items = list(items)
    if min(len(items), workers or cores()) < 2:
        yield from map(work, items)
        return
    pool = ThreadPoolExecutor(workers or cores())
    try:
        with one_blas_thread():
            futures = collections.deque(pool.submit(work, item) for item in items)
            while futures:
                if wait([futures[0]], timeout=GLANCE).done:
                    yield futures.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def as_they_come(work: Callable[[Any], T], items: Iterable[Any]) -> Iterator[T]:
    """The results in order, for items that take time to make. Only a few items are held at a time."""
    workers = min(cores(), 4)
    with one_blas_thread(), ThreadPoolExecutor(workers) as pool:
        futures: collections.deque = collections.deque()
        for item in items:
            futures.append(pool.submit(work, item))
            if len(futures) > workers:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()


def in_pieces(work: Callable[[slice], T], rows: int, cost: float, most: int = 2**62) -> list[T]:
    """Run `work` on slices of the rows, in parallel if they are worth it. `cost` is a row's multiplications."""
    size = min(most, max(1, int(5e8 / cost)), rows if rows * cost < 2e6 else -(-rows // cores()))
    pieces = -(-rows // size)
    pieces += -pieces % cores() if 1 < pieces < rows - cores() else 0  # an even share for each core
    return list(in_parallel(work, [slice(rows * i // pieces, rows * (i + 1) // pieces) for i in range(pieces)]))

"""Chooses between NumPy and the compiler, by the amount of work alone.

Work is counted in the seconds that NumPy would take on an ordinary laptop, as estimated from the sizes of the arrays.
Neither the clock nor the cache has a say, so the same program gives the same bits every time.
"""

import contextlib
import os
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

import numpy as np

PATIENCE = 2.0  # the work that a loop does in NumPy before it is compiled
CLASSROOM_PATIENCE = 6.0  # the same for a few runs on small data, which would gain nothing: compiling takes as long
FEW_RUNS = 6
CLASSROOM = 40_000  # numbers in the data
LARGE = 2**18  # a job with so many numbers is compiled at once

CALL = 4.5e-7  # the work of calling a NumPy function
CELL = 7e-10  # for each number that it works on
PRODUCT = 5e-11  # for each multiplication in a matrix product
FORMULA = 1.5e-6  # a plug-in's formula on one number


@dataclass
class Account:
    """The runs of each loop, and the work that they did. All of it counts so many `times`."""

    times: int = 1
    runs: Counter[object] = field(default_factory=Counter)
    work: dict[object, float] = field(default_factory=dict)
    compiled: set[object] = field(default_factory=set)  # a loop that has earned it stays compiled


PROCESS = Account()
_account = ContextVar("account", default=PROCESS)


@contextlib.contextmanager
def as_one_of(runs: int) -> Iterator[None]:
    """Choose as for so many like runs, whatever else the process does. Each of a sweep's threads then chooses alike.

    With 0 runs, only a large job is compiled.
    """
    token = _account.set(Account(runs))
    try:
        yield
    finally:
        _account.reset(token)


def compiles(loop: object, ahead: float, numbers: int) -> bool:
    """Whether to compile a loop that has this much work ahead, in a job of so many numbers.

    LEARNRULES_COMPILE=always or never overrides it.
    """
    wish = "never" if os.environ.get("NUMBA_DISABLE_JIT") == "1" else os.environ.get("LEARNRULES_COMPILE")
    if wish in ("always", "never"):
        return wish == "always"
    account = _account.get()
    few = numbers <= CLASSROOM and account.times * account.runs[loop] <= FEW_RUNS
    if account.times * (account.work.get(loop, 0.0) + ahead) >= (CLASSROOM_PATIENCE if few else PATIENCE):
        account.compiled.add(loop)
    return loop in account.compiled or numbers >= LARGE


def charge(loop: object, work: float = 0.0, runs: int = 0) -> None:
    account = _account.get()
    account.runs[loop] += runs
    account.work[loop] = account.work.get(loop, 0.0) + work


def work_done() -> float:
    """All that has been charged, in the process or within `as_one_of`."""
    return sum(_account.get().work.values())


def query_size(X: np.ndarray) -> int:
    """What rows that are only answered count as. The grid of a picture has many numbers, but is no large job."""
    return max(len(X), X.size // 16)

"""Chooses between NumPy and the compiler, by the amount of work alone.

Work is counted in the seconds that NumPy would take on an ordinary laptop, as estimated from the sizes of the arrays.
Neither the clock nor the cache has a say, so the same program gives the same bits every time.
"""

import contextlib
import os
from collections.abc import Iterator
from contextvars import ContextVar
from typing import NamedTuple

PATIENCE = 2.5  # the work that a loop does in NumPy before it is compiled
LARGE = 2**18  # a job with so many numbers in its data or its weights is no classroom job, and is compiled at once
CALL = 4.5e-7  # of a NumPy function
CELL = 7e-10  # for each number that it works on
PRODUCT = 5e-11  # for each multiplication in a matrix product
FORMULA = 1.5e-6  # a plug-in's formula on one number


class Account(NamedTuple):
    """The work that each loop has done in NumPy. It counts so many `times`."""

    spent: dict[object, float]
    times: int = 1


PROCESS = Account({})
_account = ContextVar("account", default=PROCESS)


@contextlib.contextmanager
def as_one_of(runs: int) -> Iterator[None]:
    """Choose as for so many like runs, whatever else the process does. Each of a sweep's threads then chooses alike.

    With 0 runs, only a large job is compiled.
    """
    token = _account.set(Account({}, runs))
    try:
        yield
    finally:
        _account.reset(token)


def compiles(loop: object, ahead: float, large: bool) -> bool:
    """Whether to compile a loop that has this much work ahead. LEARNRULES_COMPILE=always or never overrides it."""
    wish = "never" if os.environ.get("NUMBA_DISABLE_JIT") == "1" else os.environ.get("LEARNRULES_COMPILE")
    if wish in ("always", "never"):
        return wish == "always"
    spent, times = _account.get()
    if times * (spent.get(loop, 0.0) + ahead) < PATIENCE:
        return large
    spent[loop] = PATIENCE
    return True


def charge(loop: object, work: float) -> None:
    spent = _account.get().spent
    spent[loop] = spent.get(loop, 0.0) + work

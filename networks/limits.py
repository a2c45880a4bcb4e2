"""Refuses at once what cannot fit in memory."""

import sys

from learnrules.rules.errors import DataError

SURELY_FITS = 2**26


def memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    free = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
    return int(free)


def require_memory(size: float, what: str, cure: str) -> None:
    """Raise a DataError unless `size` bytes are free."""
    if size > SURELY_FITS and size > (free := memory()):
        raise DataError(f"{what} would take {size / 1e9:,.1f} GB, and {free / 1e9:.1f} GB are free. {cure}")

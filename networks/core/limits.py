"""Refuses at once what cannot fit in memory."""

import contextlib
import sys
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from learnrules.rules.errors import DataError

SURELY_FITS = 2**26
MEMBERSHIP = Path("/proc/self/cgroup")
GROUPS = Path("/sys/fs/cgroup")


def _room_in_group(folder: Path, limit: str, usage: str, prefix: str) -> int:
    """Cached files count as used, but the system drops them when the room is needed."""
    details = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    cached = sum(int(details.get(prefix + name, 0)) for name in ("active_file", "inactive_file"))
    return int((folder / limit).read_text()) - int((folder / usage).read_text()) + cached


def _room_in_containers() -> Iterator[int]:
    """The bytes left in this process's control group, and in each group above it, that has a limit."""
    lines = MEMBERSHIP.read_text().splitlines() if MEMBERSHIP.exists() else []
    for line in lines:
        _, controllers, path = line.split(":", 2)
        group = PurePosixPath(path.lstrip("/"))
        for level in [group, *group.parents]:
            with contextlib.suppress(OSError, ValueError):  # a container hides this level, or its limit is "max"
                if not controllers:  # version 2
                    yield _room_in_group(GROUPS / level, "memory.max", "memory.current", "")
                elif "memory" in controllers.split(","):  # version 1
                    folder = GROUPS / "memory" / level
                    yield _room_in_group(folder, "memory.limit_in_bytes", "memory.usage_in_bytes", "total_")


def memory() -> int:
    """The bytes that this process can still take."""
    import psutil

    free = psutil.virtual_memory().available
    if sys.platform == "linux":
        process = psutil.Process()
        cap, _ = process.rlimit(psutil.RLIMIT_AS)
        if cap != psutil.RLIM_INFINITY:
            free = min(free, cap - process.memory_info().vms)
        free = min([free, *_room_in_containers()])
    return max(0, int(free))


def require_memory(size: float, what: str, cure: str) -> None:
    """Raise a DataError unless `size` bytes are free."""
    if size > SURELY_FITS and size > (free := memory()):
        raise DataError(f"{what} would take {size / 1e9:,.1f} GB, and {free / 1e9:.1f} GB are free. {cure}")

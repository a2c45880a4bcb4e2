"""A sweep's CSV file. It holds whole rows only, and loses none while another program has it locked."""

import contextlib
import itertools
import logging
import os
from pathlib import Path

from learnrules.export import as_csv
from learnrules.networks.core.files import replacing
from learnrules.rules.errors import DataError

from .tasks import Row

log = logging.getLogger("learnrules")


class RowFile:
    def __init__(self, path: str | Path, names: list[str]) -> None:
        self.path = Path(path)
        self.names = names
        self.started = False  # the file has this sweep's header
        self.waiting: list[Row] = []  # the rows that a lock has kept out of it

    def _text(self, rows: list[Row], header: bool) -> bytes:
        lines = [[row[name] for name in self.names] for row in rows]
        return as_csv([self.names, *lines] if header else lines).encode()

    def _write_waiting(self) -> None:
        with open(self.path, "ab" if self.started else "wb", buffering=0) as file:
            size = os.fstat(file.fileno()).st_size
            text = self._text(self.waiting, header=not self.started)
            try:
                while text:
                    text = text[file.write(text) :]
            except OSError:
                with contextlib.suppress(OSError):  # a device has no size
                    file.truncate(size)
                raise
        self.started = True
        self.waiting = []

    def add(self, rows: list[Row]) -> None:
        was_locked = bool(self.waiting)
        self.waiting += rows
        try:
            self._write_waiting()
        except OSError as error:
            if not (isinstance(error, PermissionError) and self.path.is_file()):
                self.waiting = []
                raise DataError(f"Cannot write {self.path}: {error.strerror}.") from None
            if not was_locked:
                log.warning("%s is locked, perhaps by Excel. Close it there. The sweep goes on.", self.path)

    def close(self, rows: list[Row]) -> None:
        """Write all the finished rows again, in order. If the file is still locked, they go to a new one."""
        if not rows or not self.path.is_file():
            return
        if self.waiting:
            self.add([])
        if self.waiting:
            names = (self.path.with_stem(f"{self.path.stem}-{count}") for count in itertools.count(2))
            spare = next(name for name in names if not name.exists())
            with replacing(spare) as file:
                file.write(self._text(rows, header=True))
            log.warning("%s is still locked and lacks some rows. All of them are in %s.", self.path, spare)
            return
        try:
            with replacing(self.path) as file:
                file.write(self._text(rows, header=True))
        except DataError as error:
            log.warning("%s Its rows stay in the order in which the runs finished.", error)

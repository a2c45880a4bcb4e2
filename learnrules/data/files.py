"""Gets a file's bytes, within limits, and turns bytes into text."""

import gzip
import io
import logging
import os
import sys
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import cast

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, LearnRulesError

MOST_BYTES = 4 * 10**9
MOST_LINES = 50_000_000
ALWAYS_UNPACKED = 200 * 10**6  # beyond this size, a file may grow only MOST_GROWTH times
MOST_GROWTH = 50

logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())  # the error about such a file says more


@contextmanager
def reading(name: str, form: str) -> Iterator[None]:
    """Turns whatever a library raises on a damaged file into a DataError."""
    try:
        yield
    except LearnRulesError:
        raise
    except MemoryError:
        raise DataError(f"{name} does not fit in memory. Use a part of it.") from None
    except Exception as error:
        raise DataError(f"Cannot read {name} as {form} ({error}). Save or copy it again.") from error


def content_of(source: str | Path) -> tuple[bytes, str]:
    """The bytes and the name of a file, or of standard input."""
    if source == "-":
        return read_stream(cast(io.BufferedIOBase, sys.stdin.buffer), "standard input"), "standard input"
    if not os.path.exists(path := os.path.expanduser(source)):
        raise DataError(f"There is no file {source}. Check its name and folder.")
    return read_file(Path(path)), str(source)


def read_file(path: Path) -> bytes:
    """The bytes of a file."""
    try:
        require_size(path.stat().st_size, str(path))
        with path.open("rb") as file:
            return file.read() if path.is_file() else read_stream(file, str(path))
    except OSError as error:
        raise DataError(f"Cannot read {path}: {error.strerror}.") from error


def read_stream(stream: io.BufferedIOBase, name: str, packed: int | None = None) -> bytes:
    """All of a stream whose length is not known beforehand."""
    content = io.BytesIO()
    while piece := stream.read(2**24):
        require_size(content.tell() + len(piece), name, packed)
        content.write(piece)
    return content.getvalue()


def require_size(size: float, name: str, packed: int | None = None) -> None:
    """Refuses content of `size` bytes that is too large, or far larger than its `packed` file."""
    if packed is not None and size > (most := max(ALWAYS_UNPACKED, MOST_GROWTH * packed)):
        raise DataError(f"{name} unpacks to more than {most / 1e6:,.0f} MB. If it should, save it unpacked.")
    if size > MOST_BYTES:
        raise DataError(f"{name} is larger than the limit of {MOST_BYTES / 1e9:.0f} GB. Use a part of it.")
    require_memory(4 * size, f"Reading {name}", "Use a part of it.")


def gunzip(content: bytes, name: str) -> bytes:
    """The content, unpacked if gzip packed it."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    with reading(name, "a gzip file"), gzip.open(io.BytesIO(content)) as stream:
        return read_stream(stream, name, len(content))


def open_zip(content: bytes, name: str) -> zipfile.ZipFile:
    """A zip archive (workbooks and .npz files are such) whose members are within the limits."""
    with reading(name, "a workbook or zip file"):
        archive = zipfile.ZipFile(io.BytesIO(content))
    require_size(sum(member.file_size for member in archive.infolist()), name, len(content))
    return archive


def decode(content: bytes, encoding: str | None = None) -> str:
    """Text in the given encoding, or that of its byte-order mark, or UTF-8, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    given = [encoding] if encoding else []
    return UnicodeDammit(content, given, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""

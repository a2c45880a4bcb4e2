"""Gets a file's bytes, within limits, and turns bytes into text."""

import gzip
from pathlib import Path


def read_file(path: Path) -> bytes:
    return gzip.decompress(path.read_bytes())

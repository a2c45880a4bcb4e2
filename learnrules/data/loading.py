"""The way from a name or a file to a data set: find the source, read its format, choose the columns."""

import math
import os
import re
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, cast

import numpy as np

from learnrules.rules.errors import DataError, SettingError, unknown
from learnrules.rules.settings import read_settings

from . import arrays, drawings, files, images, roles
from .arff import read_arff
from .builtin import BUILTIN, make
from .coding import code
from .dataset import Dataset, counted
from .delimited import read_delimited
from .options import OPTIONS, Options
from .table import Table, from_array, from_dataset
from .workbooks import read_workbook

ARRAYS = (b"\x93NUMPY", b"MATLAB ", b"PK\x03\x04")
PLAIN = (".csv", ".tsv", ".txt", ".dat", ".data")
LONG = 10**7  # bytes
REFUSED = {
    rb"\xd0\xcf\x11\xe0": "an old .xls or a locked workbook. Save it as .xlsx, without a password, or as CSV",
    rb"\x80[\x02-\x05]": "a pickle, which is never loaded because it can run code. Save it as .npz or CSV",
    rb"%PDF|PAR1\x15|\x89HDF|\{\\rtf|\s*<(\?xml|!DOCTYPE|html)": "no table. Save it as CSV",
    rb'[\s\[]*\{\s*"': "a file of JSON records. Save it as CSV",
}


@dataclass
class Request:
    """How the caller wants a source read."""

    supervised: bool
    like: dict[str, Any] | None
    options: dict[str, Any]
    two_valued: bool = False

    def __post_init__(self) -> None:
        self.options = read_settings(OPTIONS, self.options, "the data")
        if self.like:
            self.two_valued = self.like.get("two_valued", False)
            if self.like["shape"]:
                self.options["shape"] = tuple(self.like["shape"])

    @property
    def known(self) -> list[str]:
        """The column names to expect."""
        return self.like["inputs"] if self.like and self.like["named"] else []


def load(
    source: str | Path,
    *,
    supervised: bool = True,
    coding: str = "binary",
    like: dict[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """A built-in set such as "moons:n=500", a file, a folder of images, or "-" for standard input.

    With `supervised`, a table's last column is its target. `coding` is that of the built-in gates.
    `like` is the `schema` of a training set, whose columns and coding this one must share. With `like` and not
    `supervised`, rows need no target. If some lack it, `y` is None and `test` holds the rows that have one.
    The options are those in `OPTIONS`.
    """
    return _load(source, Request(supervised, like, options), coding)


def load_bytes(
    content: bytes,
    name: str,
    *,
    supervised: bool = True,
    coding: str = "binary",
    like: dict[str, Any] | None = None,
    **options: Any,
) -> Dataset:
    """As `load`, for the content of a file. `name` is never opened."""
    request = Request(supervised, like, options)
    return _finish(_read(content, name, request), request)


def load_patterns(source: str | Path, shape: Any = None, **options: Any) -> Dataset:
    """Patterns to store, one per row, with no target. Images come as +1 for dark and −1 for light."""
    data = _load(source, Request(False, None, {"shape": shape, **options}, two_valued=True), "bipolar")
    if data.y is None:
        return data
    return replace(data, y=None, targets=[], task=None, schema=data.schema | {"targets": [], "labels": None})


def content_of(source: str | Path) -> tuple[bytes, str]:
    """The bytes and the name of a file, or of standard input."""
    if source == "-":
        return files.read_stream(cast(Any, sys.stdin.buffer), "standard input"), "standard input"
    if not os.path.exists(path := os.path.expanduser(source)):
        raise DataError(f"There is no file {source}. Check its name and folder.")
    return files.read_file(Path(path)), str(source)


def _load(source: str | Path, request: Request, coding: str) -> Dataset:
    if not isinstance(source, str | os.PathLike):
        raise SettingError(f"Data to load is a name or a path, not {type(source).__name__}.")
    path = os.path.expanduser(source)
    word = str(source).partition(":")[0].strip().lower()
    if isinstance(source, str) and source != "-" and not os.path.isfile(path):
        if word in BUILTIN:
            return _finish(make(source, coding), request)
        if re.fullmatch(r"[\w-]{2,}|", word) and not os.path.exists(path) and "/" not in source:
            raise unknown("file or built-in data", word, BUILTIN)
    if os.path.isdir(path):
        return _finish(images.read_folder(Path(path), request.options.get("shape"), request.two_valued), request)
    if long := _read_long(Path(path), str(source), request):
        return _finish(long, request)
    content, name = content_of(source)
    labels = Path(path).with_name(re.sub(r"images([-.]idx)3", r"labels\g<1>1", Path(path).name))
    if labels != Path(path) and labels.is_file():  # a pair of files, as in MNIST
        pair = ((content, name), content_of(labels))
        return _finish(arrays.from_values(name, *(arrays.read_idx(files.gunzip(*f), f[1]) for f in pair)), request)
    return _finish(_read(content, name, request), request)


def _read_long(path: Path, name: str, request: Request) -> Table | None:
    """A long and plain text table, by a short cut. None leaves it to `_read`, which also words any error."""
    if path.suffix.lower() not in PLAIN or request.options.keys() & {"encoding", "footer", "text"}:
        return None
    with suppress(ValueError, OSError, Warning, MemoryError, ImportError):
        if path.stat().st_size > LONG:
            files.require_size(path.stat().st_size, name)
            with path.open("rb") as file:
                start = file.read(LONG // 50).rpartition(b"\n")[0]
            if not any(mark in start for mark in (b"\0", b"\n@", b"\n[", b"\n [")):
                return read_delimited(
                    files.decode(start, name), name, cast(Options, request.options), request.known, path=path
                )
    return None


def _read(content: bytes, name: str, request: Request) -> Table | Dataset:
    """Reads the format that the content shows."""
    options, known = cast(Options, request.options), request.known
    content = files.gunzip(content, name)
    for signature, what in REFUSED.items():
        if re.match(signature, content[:200]):
            raise DataError(f"{name} is {what}.")
    if images.is_image(content, name):
        return images.read_images(name, [(name, content)], 1, options.get("shape"), request.two_valued)
    if content.startswith(b"\x93NUMPY"):
        return arrays.from_values(name, arrays.read_npy(content, name))
    if re.match(rb"\0\0[\x08\x09\x0b-\x0e][\x01-\x04]", content):
        return arrays.from_values(name, arrays.read_idx(content, name))
    if re.match(rb"MATLAB \d\.\d MAT", content) or (name.lower().endswith(".mat") and b"\0" in content[:20]):
        return arrays.from_arrays(name, arrays.read_mat(content, name), options.get("sheet"))
    if content.startswith(b"PK\x03\x04"):
        archive = files.open_zip(content, name)
        if any(member.startswith("xl/") for member in archive.namelist()):
            return read_workbook(content, name, options, known)
        if all(member.endswith(".npy") for member in archive.namelist()):
            return arrays.from_arrays(name, arrays.read_npz(archive, name), options.get("sheet"))
        raise DataError(f"{name} is a zip file, and neither .xlsx nor .npz. Unpack it, or save it as CSV.")
    with files.reading(name, "a table"):
        text = files.decode(content, name, options.get("encoding"))
        if re.match(r"(?i)\s*(?:%.*\s+)*+@(relation|attribute)\s", text):
            return read_arff(text, name)
        if not options.keys() & {"separator", "header", "taps"} or drawings.LIST.match(text):
            if drawings.LIST.match(text):
                return arrays.from_values(name, drawings.read_lists(text, name))
            if art := drawings.read_art(text, name, options.get("shape")):
                return art
        return read_delimited(text, name, options, known)


def _finish(found: Table | Dataset, request: Request) -> Dataset:
    """Applies the options, or the training set's schema, to what was read."""
    shape = request.options.get("shape")
    if isinstance(found, Table):
        found, shape = _regroup(found, shape, request)
        data = _from_table(found, request)
    elif _is_ready(found, request):
        data = found
        if shape and data.y is None and not data.shape and math.prod(shape) != data.X.shape[1]:
            data = _from_table(_regroup(from_array(data.name, data.X), shape, request)[0], request)
    else:
        data = _from_table(from_dataset(found), request)
        task = found.task if data.targets == found.targets else None
        names = found.row_names if len(data.X) == len(found.X) else None
        data = replace(data, builtin=found.builtin, task=data.task or task, row_names=names)
        shape = shape or (found.shape if data.features == found.features else None)
        if found.test:
            data = replace(data, test=_finish(found.test, Request(True, data.schema, {})))
    if not shape or data.shape == shape:
        return data
    if math.prod(shape) != data.X.shape[1]:
        raise DataError(
            f"{data.name} has {counted(data.X.shape[1], 'value')} per row, which make no pictures of "
            f"{'x'.join(map(str, shape))}. Check --shape, and name a column of labels with --target."
        )
    return replace(data, shape=shape, schema=data.schema | {"shape": list(shape)})


def _is_ready(data: Dataset, request: Request) -> bool:
    """Whether a data set can stay as it is."""
    like = request.like
    if like and (like["inputs"] != data.features or like["taps"] or like["levels"]):
        return False
    if not like and request.options.keys() & {"target", "features", "drop", "text", "taps"}:
        return False
    numbers = [values for values in data if values is not None and values.dtype.kind == "f"]
    return data.builtin or all(np.isfinite(values).all() for values in numbers)


def _from_table(table: Table, request: Request) -> Dataset:
    chosen = (
        roles.match(table, request.like) if request.like else roles.assign(table, request.supervised, request.options)
    )
    return code(table, chosen, request.options, request.like, to_answer=bool(request.like) and not request.supervised)


def _regroup(table: Table, shape: tuple[int, ...] | None, request: Request) -> tuple[Table, Any]:
    """Plain numbers with a picture or a time step per row, where the file lays them out in another way."""
    rows, width = len(table.lines), len(table.columns)
    options = request.options
    if table.named or options.keys() & {"features", "drop"} or options.get("target", "none") != "none":
        return table, shape
    series = rows == 1 and (request.like["taps"] if request.like else "taps" in options)
    blocks = np.split(table.lines, np.flatnonzero(np.diff(table.lines) > 1) + 1) if rows < 10**5 else []
    stacked = len(blocks) > 1 and len({len(block) for block in blocks}) == 1 and len(blocks[0]) > 1
    stacked = stacked and not (shape or request.supervised or request.like)
    if not (shape or series or stacked) or any(column.kind != "numbers" for column in table.columns):
        return table, shape
    values = np.column_stack([table.numbers(column) for column in table.columns])
    if stacked and len(np.unique(values)) <= 2:  # pictures with blank lines between them
        shape = (len(blocks[0]), width)
    size = math.prod(shape) if shape else 1 if series else width
    if size == width or values.size % size or (size % width and width % size):
        return table, shape
    return replace(from_array(table.name, values.reshape(-1, size)), left_out=table.left_out), shape

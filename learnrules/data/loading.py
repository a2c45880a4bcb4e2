"""The way from a name or a file to a data set: find the source, read its format, choose the columns and rows."""

import math
import os
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from learnrules.networks.core.inputs import one_hot_levels, stated
from learnrules.rules.errors import DataError, SettingError, unknown
from learnrules.rules.settings import split_spec

from . import arrays, files, formats, images, roles, second_files
from .builtin import BUILTIN, make
from .coding import code
from .dataset import ColumnsError, Dataset, Schema, counted
from .matching import match
from .options import OPTIONS, Request, chosen_rows
from .patterns import regroup, two_valued
from .table import Table, from_array, from_dataset


def load(
    source: str | Path,
    *,
    supervised: bool = True,
    coding: str = "binary",
    like: Schema | None = None,
    **options: object,
) -> Dataset:
    """A built-in set such as "moons:n=500", a file, a folder of images, or "-" for standard input.

    With `supervised`, a table has a target: the one that it shows, or else its last column. `coding` is that of the
    built-in gates. `like` is the `schema` of a training set, whose columns and coding this one must share. With `like`
    and not `supervised`, rows need no target. If some lack it, `y` is None and `test` holds the rows that have one.
    The options are those in `OPTIONS`.
    """
    return _load(source, Request.checked(supervised, like, options), coding)


def load_bytes(
    content: bytes,
    name: str,
    *,
    supervised: bool = True,
    coding: str = "binary",
    like: Schema | None = None,
    **options: object,
) -> Dataset:
    """As `load`, for the content of a file. No file is opened, whatever `name` and the options say."""
    request = replace(Request.checked(supervised, like, options), opens_files=False)
    return _finish(formats.read(content, name, request), request)


def load_patterns(source: str | Path, shape: object = None, *, grey: bool | None = None, **options: object) -> Dataset:
    """Patterns to store, one per row, with no target. Images come as +1 for dark and −1 for light.

    Rows of many different numbers come as +1 above the middle of their range, and −1 below. `grey` says whether
    they are to be split so; a probe takes it from the `schema` of the stored patterns.
    """
    request = replace(Request.checked(False, None, {"shape": shape, **options}), two_valued=True)
    data = _load(source, request, "bipolar")
    if data.y is not None:
        left_out = data.left_out | dict.fromkeys(data.targets, "labels")
        schema: Schema = data.schema | {"targets": [], "labels": None, "one_hot": None}
        data = replace(data, y=None, targets=[], task=None, schema=schema, left_out=left_out)
    return data if data.builtin else two_valued(data, grey)


def _load(source: str | Path, request: Request, coding: str) -> Dataset:
    if not isinstance(source, str | os.PathLike):
        raise SettingError(f"Data to load is a name or a path, not {type(source).__name__}.")
    path = os.path.expanduser(source)
    word = str(source).partition(":")[0].strip().lower()
    if isinstance(source, str) and source != "-" and not os.path.isfile(path):
        if word in BUILTIN:
            formats.require_no_transpose(source, request)
            return _built_in(source, request, coding)
        if re.fullmatch(r"[\w-]{2,}|", word) and not os.path.exists(path) and "/" not in source:
            raise unknown("file or built-in data", word, BUILTIN)
    if os.path.isdir(path):
        formats.require_no_transpose(str(source), request)
        return _finish(images.read_folder(Path(path), request.options.get("shape"), request.two_valued), request)
    if long := formats.read_long(Path(path), str(source), request):
        return _finish(long, request)
    content, name = files.content_of(source)
    labels = Path(path).with_name(re.sub(r"images([-.]idx)3", r"labels\g<1>1", Path(path).name))
    if labels != Path(path) and labels.is_file():  # a pair of files, as in MNIST
        formats.require_no_transpose(name, request)
        X, y = (arrays.read_idx(files.gunzip(*file), file[1]) for file in ((content, name), files.content_of(labels)))
        return _finish(arrays.from_values(name, X, y), request)
    return _finish(formats.read(content, name, request), request)


def _built_in(spec: str, request: Request, coding: str) -> Dataset:
    """Under lags or a horizon, a built-in series is one column, which is predicted from its own past."""
    data, asked = make(spec, coding), request.like or request.options
    if not stated(data.X, "series") or (not asked.get("lags") and asked.get("horizon") is None):
        return _finish(data, request)
    if "horizon" in (given := split_spec(spec)[1]) and not request.like:
        if "horizon" in request.options:
            raise SettingError(f"{spec} has a horizon already. Leave out that one, or --horizon.")
        horizon = OPTIONS["horizon"].read("horizon", given["horizon"])
        request = replace(request, options=request.options | {"horizon": horizon})
    column = replace(from_dataset(replace(data, y=None, targets=[], schema={})), targets=None)
    return replace(_finish(column, request), builtin=True, task=data.task)


def _finish(found: Table | Dataset, request: Request) -> Dataset:
    try:
        return _as_requested(found, request)
    except DataError as error:
        raise ColumnsError(*error.args) from None


def _as_requested(found: Table | Dataset, request: Request) -> Dataset:
    """Applies the options, or the training set's schema, to what was read."""
    shape = request.options.get("shape")
    if isinstance(found, Dataset) and shape and found.y is None and not found.shape:
        cut = math.prod(shape) != found.X.shape[1]
        found = from_array(found.name, found.X) if cut else found
    if isinstance(found, Table):
        found, shape = regroup(found, request)
        data = _from_table(found, request)
    elif _is_ready(found, request):
        data = _with_names_and_rows(found, request)
    else:
        data = _from_table(from_dataset(found), request)
        task = found.task if data.targets == found.targets else None
        data = replace(data, builtin=found.builtin, task=data.task or task)
        shape = shape or (found.shape if data.features == found.features else None)
        data.schema["two_valued"] = found.schema.get("two_valued", False)
        if found.test:
            data = replace(data, test=_finish(found.test, Request(True, data.schema, {})))
    if request.like and request.like.get("grey"):
        data = two_valued(data, True)
    if not shape or data.shape == shape:
        return data
    if math.prod(shape) != data.X.shape[1]:
        raise DataError(
            f"{data.name} has {counted(data.X.shape[1], 'value')} per row, which make no pictures of "
            f"{'x'.join(map(str, shape))}. Check --shape, and name a column of labels with --target."
        )
    return replace(data, shape=shape, schema=data.schema | {"shape": list(shape)})


def _is_ready(data: Dataset, request: Request) -> bool:
    """Whether a data set's columns can stay as they are."""
    like = request.like
    if like and (like["inputs"] != data.features or like["taps"] or like["levels"] or like.get("one_hot")):
        return False
    if request.options.keys() & ({"target"} if like else {"target", "features", "drop", "text", "taps"}):
        return False
    if not like and data.y is not None and one_hot_levels(data.y) is not None:
        return False
    numbers = [values for values in data if values is not None and values.dtype.kind == "f"]
    return data.builtin or all(np.isfinite(values).all() for values in numbers)


def _with_names_and_rows(data: Dataset, request: Request) -> Dataset:
    options = request.options
    if "names" in options:
        data = replace(data, row_names=second_files.read_names(options["names"], data.name, len(data.X), request))
    return data.take(chosen_rows(options, len(data.X), data.name)) if "rows" in options else data


def _from_table(table: Table, request: Request) -> Dataset:
    table, options = second_files.join(table, request)
    like = request.like
    chosen = match(table, like) if like else roles.assign(table, request.supervised, options)
    if "rows" not in options:
        return code(table, chosen, options, like, to_answer=bool(like) and not request.supervised)
    rows = chosen_rows(options, len(table.lines), table.name)
    if (like["taps"] if like else "taps" in options) and np.any(np.diff(rows) != 1):
        raise SettingError("A series can have no gaps. Give --rows one range, such as 1-500.")
    data = code(*chosen.take(table, rows), options, like, to_answer=bool(like) and not request.supervised)
    if like or data.schema["taps"]:
        return data
    return replace(data, numbers=rows if data.numbers is None else rows[data.numbers], source_rows=len(table.lines))

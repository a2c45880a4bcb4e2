"""Files of arrays: NumPy's .npy and .npz, and IDX (the format of MNIST). And which of several arrays are the data."""

import io
import math
import re
import zipfile
from typing import Literal

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, unknown

from .dataset import ColumnsError, Dataset, listed
from .files import reading
from .options import Options, Request
from .table import Table, from_array, from_words

Maker = Literal["numpy", "matlab", "octave"]
IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
INPUTS = re.compile(r"(?i)(\w+\.)?(x|p|\w*inputs|input|data|features|patterns|images|x_?train|train_?x|arr_0)")
TARGETS = re.compile(r"(?i)(\w+\.)?(y|t|d|\w*targets|target|outputs?|labels?|class|y_?train|train_?y|arr_1)")


def _view(content: bytes, name: str, start: int, shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """The values after a header, which is not taken at its word."""
    size = math.prod(shape) * dtype.itemsize
    if size != len(content) - start:
        raise DataError(
            f"{name} is cut off or damaged: it should hold {size:,} bytes of values, "
            f"and holds {len(content) - start:,}. Copy it again."
        )
    return np.frombuffer(content, dtype, offset=start)


def read_idx(content: bytes, name: str) -> np.ndarray:
    """The array of an IDX file. Pictures of bytes come as pixels from 0 to 1."""
    with reading(name, "an IDX file"):
        shape = tuple(np.frombuffer(content, ">u4", content[3], 4).tolist())
        values = _view(content, name, 4 + 4 * len(shape), shape, np.dtype(IDX_TYPES[content[2]])).reshape(shape)
    require_memory(4 * values.size, f"Reading {name}", "Use a part of it.")
    return values / np.float32(255) if values.dtype == np.uint8 and values.ndim > 1 else values


def read_npy(content: bytes, name: str) -> np.ndarray:
    """The array of a .npy file. Python objects are refused, since loading them runs code."""
    with reading(name, "a NumPy file"):
        stream, form = io.BytesIO(content), np.lib.format
        header = form.read_array_header_1_0 if form.read_magic(stream) == (1, 0) else form.read_array_header_2_0
        shape, fortran, dtype = header(stream)
        if dtype.hasobject:
            raise DataError(f"{name} holds pickled Python objects, which are never loaded. Save plain numbers.")
        return _view(content, name, stream.tell(), shape, dtype).reshape(shape, order="F" if fortran else "C")


def read_npz(archive: zipfile.ZipFile, name: str) -> dict[str, np.ndarray]:
    """The arrays of a .npz file."""
    with reading(name, "a NumPy file"):
        return {file.removesuffix(".npy"): read_npy(archive.read(file), name) for file in archive.namelist()}


def turned(X: np.ndarray, options: Options) -> np.ndarray:
    """With `--transpose`, the array with its last axis first."""
    return np.moveaxis(X, -1, 0) if options.get("transpose") and X.ndim else X


def from_arrays(name: str, arrays: dict[str, np.ndarray], request: Request, maker: Maker) -> Table | Dataset:
    """The data among named arrays: those that `--sheet` names, the only one, or those named like X and y."""
    if wanted := request.options.get("sheet"):
        chosen = [part.strip() for part in wanted.split(",", 1)]
        if absent := [part for part in chosen if part not in arrays]:
            raise unknown("array", absent[0], arrays)
    else:
        needs_targets = request.supervised and not request.like and "target" not in request.options
        chosen = _choose(name, arrays, maker, needs_targets)
    X, y = arrays[chosen[0]], arrays[chosen[1]] if len(chosen) > 1 else None
    if maker != "numpy" and X.ndim > 2 and not request.options.get("transpose") and _counts_last(X, y):
        X = np.moveaxis(X, -1, 0)
    found = from_values(name, turned(X, request.options), y)
    for title, values in arrays.items():
        if title not in chosen:
            found.left_out[f"array {title}"] = "not chosen by --sheet" if values.size else "neither numbers nor words"
    return found


def _choose(name: str, arrays: dict[str, np.ndarray], maker: Maker, needs_targets: bool) -> list[str]:
    """The inputs, and perhaps their targets. In a MATLAB file a list of words that repeat holds the classes."""
    filled = [title for title, values in arrays.items() if values.size > 1]
    numbers = [title for title in filled if arrays[title].dtype.kind != "U"]
    if len(filled) == 1 and not numbers and _is_vector(arrays[filled[0]]):
        return filled
    if not numbers:
        held = f" It holds {listed(list(arrays))}." if arrays else ""
        raise DataError(f"{name} holds no matrix of numbers.{held}")
    X = numbers if len(numbers) == 1 else [title for title in numbers if INPUTS.fullmatch(title)]
    others = [title for title in filled if title not in X]
    y = [title for title in others if TARGETS.fullmatch(title)]
    if len(X) == 1 and not y:
        fitting = [title for title in others if _is_vector(arrays[title]) and arrays[title].size in arrays[X[0]].shape]
        lists = {title: arrays[title] for title in fitting if title not in numbers}
        classes = [title for title, labels in lists.items() if len(np.unique(labels)) < labels.size]
        if maker != "numpy" and len(classes) == 1:
            return X + classes
        may_be_targets = bool(classes or set(fitting) & set(numbers))
        if (needs_targets and may_be_targets) or (maker == "octave" and len(numbers) > 1):
            X = []
    if len(X) != 1 or len(y) > 1:
        held = listed(filled, 12)
        raise ColumnsError(f"{name} holds {held}. Choose with --sheet INPUTS or --sheet INPUTS,TARGETS.")
    return X + y


def _is_vector(values: np.ndarray) -> bool:
    return values.size in values.shape


def _counts_last(X: np.ndarray, y: np.ndarray | None) -> bool:
    """MATLAB stacks pictures along the last axis. Targets or square pictures may show that a file does not."""
    if y is not None and (len(X) in y.shape) != (X.shape[-1] in y.shape):
        return X.shape[-1] in y.shape
    return X.shape[0] == X.shape[1] or X.shape[1] != X.shape[2]


def from_values(name: str, X: np.ndarray, y: np.ndarray | None = None) -> Table | Dataset:
    """A matrix as a table; a stack of pictures, or inputs with their targets, as a data set."""
    if y is None and X.dtype.kind == "U" and X.size and _is_vector(X):
        return Table(name, [from_words("column 1", X.ravel().tolist())], np.arange(1, X.size + 1), unit="row")
    if y is not None and y.dtype.kind == "U" and _is_vector(y):
        y = np.char.strip(y.ravel())
    if X.dtype.kind not in "biuf" or not X.size or not X.ndim or (y is not None and y.dtype.kind not in "biufU"):
        raise DataError(f"{name} holds no rows of plain, real numbers. Save a matrix with a row per sample.")
    require_memory(16 * X.size, f"Reading {name}", "Use a part of it.")
    with np.errstate(all="ignore"):
        X = X.astype(np.float32 if X.dtype.str[1:] == "f4" else np.float64, copy=False)
    if y is None and X.ndim < 3:
        return from_array(name, X.reshape(len(X), -1))
    if y is not None:
        if X.ndim == 2 and len(X) not in y.shape and X.shape[1] in y.shape:  # a column per sample
            X = X.T
        y = y if y.shape[:1] == (len(X),) else y.T
        if y.shape[:1] != (len(X),) or y.ndim > (1 if y.dtype.kind == "U" else 2) or not y.size:
            raise DataError(f"{name} has {len(X):,} rows of inputs, and targets of shape {y.T.shape}.")
    data = Dataset(name, X.reshape(len(X), -1), y, shape=X.shape[1:] if X.ndim > 2 else None)
    return data if data.X.flags.writeable else data.take(np.arange(len(X)))

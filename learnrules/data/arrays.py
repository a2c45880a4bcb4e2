"""Files of arrays: NumPy's .npy and .npz, MATLAB's .mat, and IDX (the format of MNIST)."""

import io
import math
import sys
import zipfile
from pathlib import Path

import numpy as np

from learnrules.networks.core.limits import require_memory
from learnrules.rules.errors import DataError, unknown

from .dataset import Dataset, listed
from .files import ALWAYS_UNPACKED, MOST_GROWTH, open_zip, reading
from .table import Table, from_array

IDX_TYPES = {8: "u1", 9: "i1", 11: ">i2", 12: ">i4", 13: ">f4", 14: ">f8"}
INPUTS = ("x", "inputs", "data", "patterns", "images", "x_train", "xtrain", "arr_0")
TARGETS = ("y", "t", "d", "targets", "target", "labels", "y_train", "ytrain", "arr_1")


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


def read_mat(content: bytes, name: str) -> dict[str, np.ndarray]:
    """The matrices of a MATLAB file. SciPy can crash on a damaged one, so it runs in its own process."""
    if content.startswith(b"MATLAB 7.3"):
        raise DataError(f"{name} is in MATLAB's format 7.3. Save it again with save(..., '-v7').")
    most = max(ALWAYS_UNPACKED, MOST_GROWTH * len(content))
    command = [sys.executable, "-P", str(Path(__file__).with_name("mat_to_npz.py")), str(most)]
    import subprocess

    with reading(name, "a MATLAB file"):
        done = subprocess.run(command, input=content, capture_output=True, timeout=120)
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "damaged")
    return read_npz(open_zip(done.stdout, name), name)


def from_arrays(name: str, arrays: dict[str, np.ndarray], wanted: str | None) -> Table | Dataset:
    """The data among named arrays: those `wanted`, the only one, or those named like X and y."""
    if wanted:
        chosen = [part.strip() for part in wanted.split(",", 1)]
        if absent := [part for part in chosen if part not in arrays]:
            raise unknown("array", absent[0], arrays)
    else:
        chosen = [title for title, values in arrays.items() if values.size > 1]
        if not chosen:
            raise DataError(f"{name} holds no matrix of numbers.")
        if len(chosen) > 1:
            X, y = ([title for title in chosen if title.lower() in usual] for usual in (INPUTS, TARGETS))
            if len(X) != 1 or len(y) > 1:
                raise DataError(f"{name} holds {listed(chosen)}. Choose with --sheet INPUTS or --sheet INPUTS,TARGETS.")
            chosen = X + y
    found = from_values(name, *(arrays[title] for title in chosen))
    found.left_out.update({f"array {title}": "not chosen by --sheet" for title in arrays if title not in chosen})
    return found


def from_values(name: str, X: np.ndarray, y: np.ndarray | None = None) -> Table | Dataset:
    """A matrix as a table; a stack of pictures, or inputs with their targets, as a data set."""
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

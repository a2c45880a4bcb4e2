"""Has pandas cut a large text table into columns. It is a short cut that gives the same table as `body.py`."""

import io
import re
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from . import words
from .table import Column, Table

NO_NUMBER = sorted({form(word) for word in words.NO_NUMBER for form in (str, str.upper)} | {"NaN"})
PLAIN_WORD = re.compile(r'(?![#%/`])[^"\n\0]*(?<!;)')  # no comment, and no quote that runs on


def read_large(source: Path | bytes, skip: int, separator: str, start: Table) -> Table:
    """The rows after `skip` lines, of which `start` holds the first ones.

    Raises ValueError unless every line is a row like those, and ImportError where there is no pandas.
    """
    import pandas as pd

    width = len(start.columns)
    numeric = [i for i, column in enumerate(start.columns) if column.spellings is None]
    if start.decimal == separator:
        raise ValueError("the numbers are in quotes")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        frame = pd.read_csv(
            source if isinstance(source, Path) else io.BytesIO(source),
            skiprows=skip,
            sep=r"\s+" if separator == " " else separator,
            decimal=start.decimal or ".",
            names=range(width),
            index_col=False,
            dtype={i: object for i in range(width) if i not in numeric} or None,
            keep_default_na=False,
            na_values=NO_NUMBER if len(numeric) == width else dict.fromkeys(numeric, NO_NUMBER),
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    content = np.memmap(source, mode="r") if isinstance(source, Path) else np.frombuffer(source, np.uint8)
    end = content[-1000:].tobytes()
    frame = frame[: len(frame) - max(0, end.count(b"\n", len(end.rstrip(b"\r\n"))) - 1)]  # without blank last lines
    columns = []
    for i, (early, (_, cells)) in enumerate(zip(start.columns, frame.items())):
        if i in numeric:
            values = cells.to_numpy()
            if values.dtype.kind not in "iuf" or not np.allclose(values[:5], early.values[:5], atol=0, equal_nan=True):
                raise ValueError("a column of numbers holds something else")
            columns.append(Column("", values.astype(float, copy=False)))
        else:
            index, found = pd.factorize(cells.fillna("").to_numpy())
            if not all(map(PLAIN_WORD.fullmatch, found)):
                raise ValueError("a line may be a comment")
            columns.append(Column("", index, [words.tidy(cell) for cell in found]))
    if columns[-1].blank().any():  # pandas fills up short rows and blank lines, so count the separators
        rest = content[sum(map(len, content[: 10**6].tobytes().splitlines(True)[:skip])) :]
        count = sum(np.count_nonzero(piece == ord(separator)) for piece in np.array_split(rest, 200))
        in_cells = any(separator in cell for column in columns for cell in column.spellings or ())
        blank_rows = np.all([column.blank() for column in columns], axis=0)
        if separator == " " or in_cells or blank_rows.any() or count != len(frame) * (width - 1):
            raise ValueError("a row may be short")
    return replace(start, columns=columns, lines=np.arange(len(frame)) + skip + 1)

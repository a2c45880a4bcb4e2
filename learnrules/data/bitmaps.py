"""Rows of bits with nothing between them, such as 01110, that come with labels."""

import itertools
import re
from dataclasses import replace

import numpy as np

from .dataset import Dataset
from .options import Options
from .table import BETWEEN_CELLS, Column, Table, column_names

BITS = re.compile(r"(?<![\w.,:/-])0[01]{3,}(?![\w.:/-])")  # no number is written with a leading zero


def read_labelled(text: str, name: str) -> Dataset | None:
    """Pictures that each have a line with their class below them, or with its number above. Else None.

    As in other drawings, 1 is +1 and 0 is −1.
    """
    if not (first := re.search(r"(?m)^[ \t]*[01]{3,}[ \t]*\n[ \t]*([01]{3,})[ \t]*$", text[:20_000])):
        return None
    width = len(first[1])
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    groups = itertools.groupby(lines, lambda line: len(line) == width and not line.strip("01"))
    runs = [(is_picture, list(run)) for is_picture, run in groups]
    pictures = [run for is_picture, run in runs if is_picture]
    between = [run for is_picture, run in runs if not is_picture]
    above = [] if runs[0][0] else between.pop(0)
    if runs[-1][0]:  # the labels are above; words there name the pictures, which `read_art` reads
        between.insert(0, above[-1:])
        above = above[:-1]
        if not all(run and run[0].isdecimal() for run in between):
            return None
    labels = [run[0] for run in between if len(run) == 1 and re.fullmatch(r"[+-]?\w+", run[0])]
    if len(labels) != len(pictures) or len({len(picture) for picture in pictures}) > 1 or len(pictures) < 2:
        return None
    pixels = np.frombuffer("".join(map("".join, pictures)).encode(), np.uint8).reshape(len(pictures), -1)
    y = np.array(labels, int if all(re.fullmatch(r"[+-]?[0-9]{1,9}", label) for label in labels) else str)
    left_out = {"the lines above the first picture": "no picture"} if above else {}
    X = np.where(pixels == ord("1"), 1, -1)
    return Dataset(name, X, y, shape=(len(pictures[0]), width), task="classify", left_out=left_out)


def with_bits_apart(table: Table, options: Options) -> Table:
    """The table with a column for each bit, where its inputs are one column of equally long rows of bits."""
    if len(table.columns) != 2 or options.keys() & {"text", "features", "drop", "target"}:
        return table
    for place, column in enumerate(table.columns):
        rows = [cell.strip() for cell in (column.written or "").split(BETWEEN_CELLS)]
        alike = all(len(row) == len(rows[0]) and not row.strip("01") for row in rows)
        if alike and any(map(BITS.fullmatch, rows)):
            bits = np.array([list(row) for row in rows], float).T
            names = [f"{column.name} {i + 1}" if table.named else "" for i in range(len(bits))]
            target = table.columns[1 - place]
            *names, target.name = column_names([*names, target.name if table.named else ""])
            return replace(table, columns=[*map(Column, names, bits), target], targets=[target])
    return table

"""The variables in a file of MATLAB or Octave. One that holds neither numbers nor words comes as an empty array."""

import math
import re
import sys
from pathlib import Path

import numpy as np

from learnrules.rules.errors import DataError

from .arrays import read_npz
from .files import ALWAYS_UNPACKED, MOST_GROWTH, open_zip, reading

OCTAVE = re.compile(r"\s*+(?:[#%](?! name:).*\s++)*+[#%] name: .*\n[#%] type: ")


def read_mat(content: bytes, name: str) -> dict[str, np.ndarray]:
    """The variables of a binary file. SciPy can crash on a damaged one, so it runs in its own process."""
    if content.startswith(b"MATLAB 7.3"):
        raise DataError(f"{name} is in MATLAB's format 7.3. Save it again with save(..., '-v7').")
    most = max(ALWAYS_UNPACKED, MOST_GROWTH * len(content))
    command = [sys.executable, "-P", str(Path(__file__).with_name("mat_to_npz.py")), str(most)]
    import subprocess

    import scipy  # noqa: F401  (where it is missing, say so before a process is started)

    with reading(name, "a MATLAB file"):
        done = subprocess.run(command, input=content, capture_output=True, timeout=120)
        if done.returncode:
            raise ValueError(done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or "damaged")
    return read_npz(open_zip(done.stdout, name), name)


def read_octave(text: str, name: str) -> dict[str, np.ndarray]:
    """The variables of a file in Octave's text format, where comments give each one's name, type and size."""
    parts = re.split(r"(?m)^[#%] name: (?!<cell-element>)(.*)\n", text)
    with reading(name, "an Octave file"):
        return {title.strip(): _variable(part) for title, part in zip(parts[1::2], parts[2::2])}


def _variable(part: str) -> np.ndarray:
    facts = dict(reversed(re.findall(r"(?m)^[#%] (\w+): (.*?) *$", part)))  # the first of each counts
    kind = facts["type"].removeprefix("global ")
    lines = [line for line in part.split("\n") if line.strip() and not line.startswith(("#", "%"))]
    kinds = set(re.findall(r"(?m)^[#%] type: (\w+)", part))
    if kinds - {"cell"} and kinds <= {"cell", "string", "sq_string"}:
        return np.array([line.strip() for line in lines], str)
    if not re.fullmatch(r"((bool|float|u?int\d+) )?(matrix|scalar)", kind):
        return np.empty(0)
    values = np.array(" ".join(lines).replace("NA", "nan").split(), float)
    if "ndims" in facts:  # the sizes come first, and then the values, column by column
        count = int(facts["ndims"])
        return values[count:].reshape(values[:count].astype(int), order="F")
    shape = (int(facts.get("rows", 1)), int(facts.get("columns", 1)))
    if math.prod(shape) != len(values):
        raise ValueError(f"a matrix of {shape[0]} by {shape[1]} has {len(values)} values")
    return values.reshape(shape)

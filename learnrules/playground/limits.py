"""What one request may ask for. The command line and the library have none of these limits."""

import gzip
import io
import math
import zipfile
from typing import Any

import numpy as np

from learnrules.data import files
from learnrules.experiments.setup import Setup
from learnrules.networks import Network
from learnrules.networks.core.runs import Run
from learnrules.rules.errors import DataError, SettingError

REQUEST_BYTES = 500_000
FILE_BYTES = 2_000_000
UNPACKED_BYTES = 20_000_000
FILES = 8  # kept at once; the one longest unused goes first
RUNS = 32  # likewise
SIDE_BY_SIDE = 6
SECONDS = 0.1  # of learning for each run in a request; the page asks again for more
STEP_COST = 3e8  # multiplications
TEXT = 2000  # characters in a setting
TABLE = 30_000  # characters in a typed table, which the link holds
ROWS, INPUTS, OUTPUTS, POINTS, PATTERNS = 10_000, 1024, 30, 1000, 30
NUMBERS = 1_000_000  # rows times inputs
PAST = 100  # values of a series that are inputs
LAYERS = 6
SIZES = {"hidden": 256, "units": 400, "k": 200, "sweeps": 100, "samples": 100, "chains": 100, "memory": 10_000}
DATA_SIZES = {"n": ROWS, "inputs": 100, "classes": OUTPUTS, "bits": 10}
TRACED_STEPS, TRACED_SECONDS, TRACED_WEIGHTS, PROBES = 200, 3, 1500, 10  # of a typed exercise
VERSIONS, DRAWN_HIDDEN, DRAWN_UNITS = 50, 6, 16  # of a drawn one
ANSWER_STEPS, ANSWER_CELLS, CELL_TEXT = 40, 400, 30  # in the table to fill in


def at_most(count: float, most: float, what: str) -> None:
    if count > most:
        raise SettingError(
            f"The playground's limit for {what} is {most:,.0f}, and this is {count:,.0f}. "
            "Use less, or use the command line."
        )


def check_file(content: bytes, name: str) -> None:
    size = 0
    with files.reading(name, "a packed file"):
        if content.startswith(b"\x1f\x8b"):
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(UNPACKED_BYTES + 1)
            size = len(content)
        if size <= UNPACKED_BYTES and content.startswith(b"PK\x03\x04"):
            size = sum(member.file_size for member in zipfile.ZipFile(io.BytesIO(content)).infolist())
    if size > UNPACKED_BYTES:
        raise DataError(f"{name} unpacks to more than {UNPACKED_BYTES // 10**6} MB. Use the command line.")


def check_reading(options: dict[str, Any]) -> None:
    """Before a series is cut into rows, which repeats each value in many of them."""
    at_most(options.get("taps", 0), PAST, "taps")
    at_most(len(options.get("lags", ())), PAST, "lags")


def check_data(setup: Setup) -> None:
    data = setup.data
    at_most(len(data.X), ROWS, "rows")
    at_most(data.X.shape[1], INPUTS, "inputs")
    at_most(data.X.size, NUMBERS, "rows times inputs")
    at_most(len(data.targets), OUTPUTS, "targets")
    if data.y is not None and data.classes():
        at_most(len(np.unique(data.y)), OUTPUTS, f"classes in the target {data.targets[0]}")


def check_text(settings: dict[str, str]) -> None:
    """Before the settings are read, since "20x1000000" is read as a million temperatures."""
    for name, text in settings.items():
        at_most(len(text), TEXT, f"the characters in {name}")
    if "x" in settings.get("annealing", ""):
        raise SettingError("In the playground, write out each temperature of annealing: 20 20 15 10.")


def check_settings(net: Network) -> None:
    """Before any weights are made."""
    given: dict[str, Any] = net.resolved()[1]
    at_most(len(given.get("hidden", ())), LAYERS, "hidden layers")
    sizes = given | {"hidden": sum(given.get("hidden", ())), "units": math.prod(given.get("units", ()))}
    for name, most in SIZES.items():
        at_most(sizes.get(name, 0), most, name)


def check_run(run: Run) -> None:
    """Before the first step, which cannot be cut short."""
    for limit in run.network.report().limits():
        at_most(limit.size, limit.most, limit.what)
    if engine := getattr(run, "engine", None):
        at_most(engine.cost, STEP_COST, "the multiplications in one step")

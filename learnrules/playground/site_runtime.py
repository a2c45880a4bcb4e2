"""Gets the two packages that run Python in a browser: Pyodide from npm, and its NumPy from pip."""

import shutil
import subprocess
import sys
import tarfile
import zipfile
from importlib.util import find_spec
from pathlib import Path, PurePosixPath

from learnrules.rules.errors import DataError

# The four belong together: a release of Pyodide has one version of Python, and runs the wheels of one platform.
PYODIDE = "pyodide@314.0.8"
PYTHON = "3.14"
PLATFORM = "pyemscripten_2026_0_wasm32"
NUMPY = "numpy==2.6.0"

PYODIDE_FILES = ("pyodide.mjs", "pyodide.asm.mjs", "pyodide.asm.wasm", "pyodide-lock.json", "python_stdlib.zip")
UNUSED_FOLDERS = {"tests", "f2py", "include", "_examples"}  # of NumPy
UNUSED_SUFFIXES = {".pyi", ".pxd", ".a"}


def program(name: str) -> str:
    """The path of npm or node."""
    if path := shutil.which(name):
        return path
    raise DataError(f"Building a site needs {name}, which is not on the PATH. Install Node.js, which includes it.")


def require_tools() -> None:
    program("npm")
    program("node")
    if not find_spec("pip"):
        raise DataError("Building a site needs pip, which this Python lacks. Add it with: python -m ensurepip")


def run(command: list[str], folder: Path, failure: str) -> None:
    """If the command fails, the message ends with what it said."""
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        said = [line[:200] for line in (done.stderr or done.stdout).splitlines() if line.strip()]
        raise DataError("\n  ".join([failure, *said[-8:]]))


def get_pyodide(work: Path, target: Path) -> None:
    """Unpack it into `work`/package, for Node, and copy what a browser needs to `target`."""
    failure = f"npm cannot get the package {PYODIDE}. Check your connection. npm said:"
    run([program("npm"), "pack", PYODIDE, "--loglevel=error"], work, failure)
    with tarfile.open(next(work.glob("pyodide-*.tgz"))) as archive:
        archive.extractall(work, filter="data")
    target.mkdir(parents=True)
    for name in (*PYODIDE_FILES, "package.json"):
        shutil.copyfile(work / "package" / name, target / name.replace(".mjs", ".js"))  # some hosts do not know .mjs


def get_numpy(work: Path, target: Path) -> None:
    """Unpack it into `target`, with its licences, and without its tests and its tools for C and Fortran."""
    wanted = ["--platform", PLATFORM, "--python-version", PYTHON, "--only-binary", ":all:", "--no-deps", NUMPY]
    failure = f"pip cannot get the package {NUMPY} for {PLATFORM}. Check your connection. pip said:"
    run([sys.executable, "-m", "pip", "download", "--disable-pip-version-check", *wanted], work, failure)
    with zipfile.ZipFile(next(work.glob("numpy-*.whl"))) as wheel:
        for name in wheel.namelist():
            path = PurePosixPath(name)
            if path.suffix not in UNUSED_SUFFIXES and UNUSED_FOLDERS.isdisjoint(path.parts):
                wheel.extract(name, target)

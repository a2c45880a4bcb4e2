"""The part of a site's build that runs under Pyodide. It does the work that every visitor would have to repeat.

Compiling the modules takes the browser several times as long as running them, and only Pyodide's own version of
Python can compile for it.
"""

import compileall
import py_compile
import sys
import zipfile
from importlib import import_module
from pathlib import Path

PACKAGES, SITE = Path("/packages"), Path("/site")
UNCHECKED = py_compile.PycInvalidationMode.UNCHECKED_HASH  # unpacking changes the files' dates
USED_LATER = ("numpy.ma", "numpy.random")  # NumPy imports these when they are first used


def prepare() -> None:
    compileall.compile_dir(PACKAGES / "learnrules", quiet=1, invalidation_mode=UNCHECKED)
    from . import calls, worker

    worker.start()
    menu = calls.answer("menu", b"{}")
    (SITE / "menu.json").write_text(str(menu), "utf-8")
    for name in USED_LATER:
        import_module(name)
    _compile_imported()


def _compile_imported() -> None:
    """Of NumPy and the standard library, only the modules in use are worth their size."""
    files = {getattr(module, "__file__", None) or "" for module in list(sys.modules.values())}
    with zipfile.ZipFile(SITE / "pyodide/python_stdlib.zip", "a", zipfile.ZIP_DEFLATED) as library:
        for file in sorted(file for file in files if file.endswith(".py")):
            if Path(file).is_relative_to(PACKAGES / "numpy"):
                py_compile.compile(file, doraise=True, invalidation_mode=UNCHECKED)
            elif name := file.partition(".zip/")[2]:
                Path("module.py").write_bytes(library.read(name))
                py_compile.compile("module.py", "module.pyc", file, doraise=True, invalidation_mode=UNCHECKED)
                library.write("module.pyc", f"{name}c")

"""Builds the playground as static files: the same page, and the same package for a worker to run."""

import json
import logging
import shutil
import tempfile
from importlib import import_module
from importlib.metadata import distribution, distributions
from pathlib import Path

from learnrules.rules import plugins

from . import site_folder, site_runtime

log = logging.getLogger("learnrules")

HERE = Path(__file__).parent
SUBPACKAGES = ("data", "experiments", "networks", "playground", "rules", "teaching", "working")
PLAIN_PYTHON = ("beautifulsoup4", "soupsieve", "typing_extensions")  # installed packages that turn bytes into text
# send.js starts Python, which need not wait for the page's other modules.
FIRST_SCRIPTS = '<script defer src="from-disk.js"></script><script type="module" src="send.js"></script>'
NOTICE = """\
This site is made of these works.

Pyodide ({pyodide}), in the folder pyodide/, is under the Mozilla Public License 2.0.
Its files are unchanged, except that .mjs is renamed to .js and compiled modules are added to python_stdlib.zip.
  The licence: https://mozilla.org/MPL/2.0/
  The source: https://github.com/pyodide/pyodide

Python {python}, which is part of Pyodide, is under the Python Software Foundation License Version 2.
Copyright (c) 2001 Python Software Foundation. All Rights Reserved.
  The licence, and those of the libraries in Python: https://docs.python.org/{python}/license.html

learnrules, NumPy ({numpy}), Beautiful Soup and what it needs are in packages.zip. Their licences follow.
"""


def build(folder: Path) -> None:
    """The site is made elsewhere first, so a build that fails leaves the folder as it was."""
    site_folder.require_own(folder)
    site_runtime.require_tools()
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        site, packages = work / "site", work / "packages"
        log.info("Getting %s and %s.", site_runtime.PYODIDE, site_runtime.NUMPY)
        site_runtime.get_pyodide(work, site / "pyodide")
        site_runtime.get_numpy(work, packages)
        _copy_page(site)
        _copy_library(packages / "learnrules")
        _copy_installed(packages)
        _copy_plugins(packages / "plugins")
        (site / "licences.txt").write_text(_licences(packages), "utf-8")

        log.info("Compiling the Python files for the browser.")
        command = [site_runtime.program("node"), str(HERE / "prepare.mjs"), str(work)]
        site_runtime.run(command, work, "Node.js cannot run Pyodide. It may be too old. It said:")
        for plugin in json.loads((site / "menu.json").read_bytes())["broken"]:
            log.warning("%s does not work in the site, which has only NumPy. %s", plugin["name"], plugin["error"])
        shutil.make_archive(str(site / "packages"), "zip", packages)
        site_folder.replace(folder, site)


def _copy_page(site: Path) -> None:
    """A file in hosted/ takes the place of the one with its name in static/."""
    for file in [*(HERE / "static").iterdir(), *(HERE / "hosted").iterdir()]:
        shutil.copyfile(file, site / file.name)
    page = (site / "index.html").read_text("utf-8")
    (site / "index.html").write_text(page.replace("<script", f"{FIRST_SCRIPTS}<script", 1), "utf-8")


def _copy_library(target: Path) -> None:
    """Each subpackage is looked up by itself, since in a checkout some are outside the package's folder."""
    unused = shutil.ignore_patterns("__pycache__", ".*", "static", "hosted")
    for name in SUBPACKAGES:
        source = import_module(f"learnrules.{name}").__path__[0]
        shutil.copytree(source, target / name, ignore=unused, copy_function=shutil.copyfile)
    for file in HERE.parent.glob("*.py"):
        shutil.copyfile(file, target / file.name)


def _copy_installed(target: Path) -> None:
    """Their modules and licences."""
    for name in PLAIN_PYTHON:
        for file in distribution(name).files or ():
            if file.suffix == ".py" or "licenses" in file.parts:
                (target / file).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(str(file.locate()), target / file)


def _copy_plugins(target: Path) -> None:
    """Each loaded plug-in gets a folder, with the modules that it has imported from beside it."""
    target.mkdir()
    order = []
    for number, plugin in enumerate(plugins.files.values(), 1):
        main = Path(plugin.path)
        order.append(f"{number}/{main.name}")
        for path, text in plugin.with_neighbours().texts.items():
            copy = target / str(number) / Path(path).relative_to(main.parent)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(text)
    (target / "order.json").write_text(json.dumps(order))


def _licences(packages: Path) -> str:
    parts = [NOTICE.format(pyodide=site_runtime.PYODIDE, python=site_runtime.PYTHON, numpy=site_runtime.NUMPY)]
    own = {text for found in distributions(name="learnrules") if (text := found.read_text("licenses/LICENSE"))}
    parts += [f"===== learnrules =====\n\n{text}" for text in sorted(own)]
    for file in sorted(packages.glob("*.dist-info/licenses/**/*")):
        if file.is_file():
            parts.append(f"===== {file.relative_to(packages).as_posix()} =====\n\n{file.read_text('utf-8')}")
    return "\n".join(parts)

"""Every demo runs, prints its lesson and saves a picture."""

import ast
import re
import runpy
import sys
from importlib.machinery import PathFinder
from pathlib import Path

import matplotlib.image
import pytest

import learnrules as lr
from learnrules import demos
from learnrules.data import mnist

FOLDER = Path(demos.__file__).parent.resolve()
GALLERY = Path(__file__).parents[1] / "docs" / "gallery.md"
SCRIPTS = {path.stem.replace("_", "-"): path for path in sorted(FOLDER.glob("[!_]*.py"))}
NEED_IMAGES = [name for name, path in SCRIPTS.items() if '"fashion-mnist"' in path.read_text("utf-8")]


@pytest.fixture(autouse=True)
def no_download(monkeypatch):
    def refuse(name):
        raise lr.DataError(f"Could not download {name}.")

    monkeypatch.setattr(mnist, "_download", refuse)


@pytest.mark.parametrize("name", SCRIPTS)
def test_it_prints_and_saves_a_picture(name, cli, folder):
    if name in NEED_IMAGES and not (mnist.INSTALLED / "fashion-mnist").is_dir():
        pytest.skip("Fashion-MNIST is not installed")
    *lesson, saved = cli(f"demo {name}").stdout.splitlines()
    assert re.search(r"\d", "".join(lesson)) and not re.search(r"\b(nan|inf)\b", " ".join(lesson))
    assert saved == f"Saved {name}.png"
    assert [path.name for path in folder.iterdir()] == [f"{name}.png"]
    assert matplotlib.image.imread(f"{name}.png")[..., :3].std() > 0.05


def test_a_demo_runs_as_a_script(python, folder):
    line = [sys.executable, str(SCRIPTS["perceptron"])]
    assert "without a mistake" in python(f"import subprocess; subprocess.run({line!r}, check=True)")
    assert (folder / "perceptron.png").is_file()


@pytest.mark.parametrize("name", NEED_IMAGES)
def test_without_images_it_ends_with_the_message(name, folder, monkeypatch):
    monkeypatch.setattr(mnist, "INSTALLED", folder)
    with pytest.raises(SystemExit, match="Could not download fashion-mnist"):
        runpy.run_path(str(SCRIPTS[name]), run_name="__main__")


@pytest.mark.parametrize("name", SCRIPTS)
def test_it_keeps_to_the_public_names(name):
    nodes = list(ast.walk(ast.parse(SCRIPTS[name].read_bytes())))
    modules = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    modules += [f"{node.module}." for node in nodes if isinstance(node, ast.ImportFrom)]
    assert not [module for module in modules if module.startswith("learnrules.")]
    for node in (node for node in nodes if isinstance(node, ast.Attribute)):
        public = {"lr": dir(lr), "lr.plots": lr.plots.__all__}.get(ast.unparse(node.value))
        assert node.attr in public if public else not node.attr.startswith("_")


def test_no_name_shadows_a_module():
    elsewhere = [entry for entry in sys.path if Path(entry).resolve() != FOLDER]
    for path in SCRIPTS.values():
        assert path.stem not in sys.stdlib_module_names and not PathFinder.find_spec(path.stem, elsewhere)


def test_the_list_gives_every_lesson(cli):
    listed = cli("demo").stdout
    for name, path in SCRIPTS.items():
        lesson = ast.get_docstring(ast.parse(path.read_bytes())).splitlines()[0]
        assert lesson.endswith(".") and re.search(rf"^{name} +{re.escape(lesson[:25])}", listed, re.MULTILINE)


def test_the_gallery_names_real_demos_and_pictures():
    page = GALLERY.read_text("utf-8")
    commands = set(re.findall(r"learnrules demo ([a-z-]+)", page))
    pictures = set(re.findall(r"\]\(images/gallery/([\w-]+)\.png\)", page))
    assert pictures == {path.stem for path in (GALLERY.parent / "images" / "gallery").iterdir()}
    assert pictures <= commands <= set(SCRIPTS)

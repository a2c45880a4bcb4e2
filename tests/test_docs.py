"""The manual stays true."""

import re
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

from learnrules.data import mnist

ROOT = Path(__file__).parent.parent
PAGES = {page.name: page for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]}


def blocks(name, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[name].read_text("utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    "shown", blocks("traces.md", "console") + blocks("diagnoses.md", "console"), ids=lambda shown: shown.split()[3]
)
def test_a_command_prints_what_its_page_shows(cli, shown):
    line, output = shown.split("\n", 1)
    assert cli(line.removeprefix("$ learnrules ")).stdout == output


@pytest.mark.parametrize("name", ["README.md", "using.md", "sweeps.md", "measures.md", "labs.md"])
def test_the_python_of_a_page_runs(name, folder, capsys):
    exec("\n".join(blocks(name, "python")), {})
    assert capsys.readouterr().out


def test_the_plug_in_of_the_manual_works(cli, folder):
    (folder / "instar.py").write_text(blocks("writing-a-rule.md", "python")[0])
    assert "η·d·(x − w)" in cli("--plugin instar.py trace instar and").stdout


@pytest.mark.parametrize("name", PAGES)
def test_links_lead_somewhere(name):
    links = re.findall(r"\]\((?!http|#)([^)#]+)", PAGES[name].read_text("utf-8"))
    assert [link for link in links if not (PAGES[name].parent / link).exists()] == []


def test_the_notebook_runs(folder, monkeypatch):
    monkeypatch.delenv("MPLBACKEND")
    notebook = NotebookClient(nbformat.read(ROOT / "docs" / "tour.ipynb", 4), timeout=600).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", ())]
    assert sum("image/png" in data for data in shown) >= 3 and sum("text/html" in data for data in shown) == 3


@pytest.mark.parametrize("line", re.findall(r"`learnrules (\w+ [^`]+)`", PAGES["books.md"].read_text("utf-8")))
def test_a_command_for_a_book_runs(cli, line):
    assert cli(line).stdout


LAB_COMMANDS = blocks("labs.md", "sh")


@pytest.mark.parametrize("block", LAB_COMMANDS, ids=lambda block: "-".join(block.split()[1:4]))
def test_a_lab_makes_the_pictures_that_its_page_shows(cli, folder, block):
    if "fashion-mnist" in block and not (mnist.INSTALLED / "fashion-mnist").is_dir():
        pytest.skip("Fashion-MNIST is not installed")
    for line in block.splitlines():
        assert cli(line.removeprefix("learnrules ")).output
    page = PAGES["labs.md"].read_text("utf-8")
    for name in re.findall(r"\w+\.png", block):
        assert (folder / name).stat().st_size and f"images/labs/{name}" in page
        assert (ROOT / "docs" / "images" / "labs" / name).exists()

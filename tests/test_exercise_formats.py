"""The sheets, keys and Moodle questions of an exercise, and the manual's way from nothing to a marked class."""

import functools
import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from bs4 import BeautifulSoup
from question_reader import Question, solve

import learnrules as lr

TITLE = r"<script>x</script> & {1:NUMERICAL:=1} $a_b$ \input{x} 50% #1 *b* a/b"
GAP = r"\{1:NUMERICAL:(.*?)\}"


@functools.cache
def made(rule, **settings):
    return lr.exercise(rule, versions=2, title=TITLE, **settings)


def with_signs():
    return made("custom", expression="rate * (x < w) * (x - w)")


def numbers(text):
    return set(re.findall(r"\d\.\d{3,}", text))


@pytest.mark.parametrize("format", ["html", "latex", "markdown", "text"])
def test_the_key_has_the_answers_and_the_sheet_has_none(format):
    exercises = made("backprop")
    answers = {f"{abs(value):.4f}".rstrip("0") for version in exercises.exercises for value in version.answer[-1]}
    assert numbers(" ".join(answers)) <= numbers(exercises.key(format))
    sheet = exercises.sheet(format)
    assert not numbers(sheet) and "trace" not in sheet and "<!--" not in sheet
    assert "says version 2" in " ".join(sheet.split())


def test_a_web_page_loads_nothing_and_has_a_section_for_each_version():
    page = BeautifulSoup(made("backprop").sheet(), "html.parser")
    assert [heading.text for heading in page.select("section > h1")] == [f"{TITLE}, version {k}" for k in (1, 2)]
    assert not page.select("script, link, img, [src], [href]") and "url(" not in page.style.text
    blank = page.section.select_one("table.blank")
    assert [cell.text for cell in blank.select("th")][1:] == made("backprop").exercises[0].columns
    assert [cell.text for cell in blank.select("td") if cell.text] == ["1", "2"]


def test_the_diagram_has_the_starting_weights():
    exercises = made("backprop")
    question = Question(exercises.exercises[0].question)
    labels = [
        text.text.replace("−", "-") for text in BeautifulSoup(exercises.sheet(), "html.parser").svg.select("text")
    ]
    drawn = [float(label.removeprefix("b = ")) for label in labels if "." in label]
    stated = np.concatenate([question.columns(table, "from .*|bias").ravel() for table in (1, 2)])
    assert sorted(drawn) == sorted(stated)


def test_names_and_formulas_stay_text():
    exercises = with_signs()
    formula = "Δw = η·[x < w]·(x − w)"
    for page in (exercises.sheet(), exercises.key()):
        assert BeautifulSoup(page, "html.parser").title.text.startswith(TITLE)
    assert formula in BeautifulSoup(exercises.sheet(), "html.parser").text
    markdown = exercises.sheet("markdown")
    assert "<script>" not in markdown and r"\*b\*" in markdown and r"η·\[x &lt; w\]" in markdown
    quiz = ElementTree.fromstring(exercises.moodle())
    assert BeautifulSoup(quiz[1].findtext("name/text"), "html.parser").text == f"{TITLE}, version 1"
    assert formula in BeautifulSoup(quiz[1].findtext("questiontext/text"), "html.parser").text


def test_latex_compiles_in_one_run_with_a_page_for_each_version(folder):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    for text, pages in [(made("backprop").sheet("latex"), 2), (with_signs().key("latex"), 2)]:
        Path("sheet.tex").write_text(text, "utf-8")
        subprocess.run(["pdflatex", "-interaction=batchmode", "sheet.tex"], capture_output=True, check=True)
        log = Path("sheet.log").read_text("latin-1")
        assert re.findall("Overfull.*|Missing character.*", log) == [] and f"({pages} pages" in log


def gaps_of(question):
    """For each gap, its answers as (mark, value, tolerance, feedback), in the order in which Moodle tries them."""
    option = r"(=|%0%)(-?[\d.]+):([\d.]+)(?:#(.*))?"
    gaps = re.findall(GAP, question.findtext("questiontext/text"))
    found = [[re.fullmatch(option, part).groups() for part in gap.split("~")] for gap in gaps]
    return [[(mark == "=", float(value), float(room), text) for mark, value, room, text in gap] for gap in found]


def response(gap, value):
    return next(((right, text) for right, wanted, room, text in gap if abs(value - wanted) <= room), (False, None))


def test_moodle_has_one_category_and_accepts_carried_rounding():
    exercises = made("delta", activation="sigmoid", decimals=2)
    category, *questions = ElementTree.fromstring(exercises.moodle())
    assert category.findtext("category/text") == "$course$/top/" + TITLE.replace("/", "//")
    assert [question.get("type") for question in questions] == ["cloze", "cloze"]
    for version, question in zip(exercises.exercises, questions):
        stated, gaps = Question(version.question), gaps_of(question)
        w, written = stated.columns(1, "from .*|bias")[0], []
        for *x, d in stated.columns(0, r"x\d|d"):
            y = round(1 / (1 + np.exp(-w @ [*x, 1])), 2)
            w = np.round(w + 0.2 * round((d - y) * y * (1 - y), 2) * np.array([*x, 1]), 2)
            written += list(w)
        assert len(gaps) == len(written) == 12
        assert all(response(gap, value)[0] for gap, value in zip(gaps, written))


def test_moodle_names_a_slip_and_agrees_with_check(cli):
    exercises = made("perceptron")
    version, gaps = exercises.exercises[0], gaps_of(ElementTree.fromstring(exercises.moodle())[1])
    slipped = solve(version.question.replace("η = 0.4", "η = 1")).ravel()
    first = np.flatnonzero(np.abs(slipped - np.ravel(version.answer)) > 1e-9)[0]
    right, feedback = response(gaps[first], slipped[first])
    assert not right and "You left out the learning rate." in feedback

    exercises = made("backprop")
    version, gaps = exercises.exercises[0], gaps_of(ElementTree.fromstring(exercises.moodle())[1])
    line = version.command.replace("learnrules trace", "check")
    for share, accepted in [(0.7, True), (1.5, False)]:
        row = " ".join(f"{value + share * room:.4f}" for (_, value, room, _), *_ in gaps[-9:])
        assert json.loads(cli(f'{line} --decimals 4 --answer "{row}" --json').stdout)["right"] is accepted


@pytest.mark.parametrize("name", ["sheet-key.md", "sheet-key.json"])
def test_a_file_that_it_did_not_write_is_not_replaced(cli, folder, name):
    Path(name).write_text("my notes")
    assert f"{name} is not from this command" in cli("exercise maxnet -o sheet.md", status=2).stderr
    assert [(path.name, path.read_text()) for path in folder.iterdir()] == [(name, "my notes")]


def test_it_says_when_it_replaces_other_versions(cli):
    for seed, replaces in [(1, False), (1, False), (2, True)]:
        assert ("held other versions" in cli(f"exercise maxnet --seed {seed} -o sheet.tex").stderr) is replaces
    assert Path("sheet-key.json").read_text("utf-8") == cli("exercise maxnet --seed 2 --json").stdout


def test_a_bad_output_is_refused_before_the_work(cli):
    assert "there is no folder" in cli("exercise rbm -o absent/sheet.html", status=1).stderr
    assert "print the .html" in cli("exercise rbm -o sheet.pdf", status=2).stderr


def test_the_manual_leads_to_a_marked_class(cli, folder):
    """Its console blocks run in order. `cat` stands for a student who writes that file."""
    manual = (Path(__file__).parent.parent / "docs" / "teaching.md").read_text("utf-8")
    sessions = "".join(re.findall(r"```console\n(.*?)```", manual, re.DOTALL))
    commands = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", sessions, re.MULTILINE)
    assert len(commands) > 5
    for line, shown in commands:
        if line.startswith("cat "):
            Path(line[4:]).parent.mkdir(exist_ok=True)
            Path(line[4:]).write_text(shown)
        else:
            assert cli(line.removeprefix("learnrules ")).output == shown
    assert len(Path("marks.csv").read_text("utf-8-sig").splitlines()) == 4
    exec("\n".join(re.findall(r"```python\n(.*?)```", manual, re.DOTALL)), {})
    assert "<svg" in Path("delta.html").read_text("utf-8")

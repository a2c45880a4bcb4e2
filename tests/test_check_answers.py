"""The forms in which an answer may come, and the marking of a class."""

import csv
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import learnrules as lr

EXERCISE = 'delta --inputs "1; 2; -1" --desired "3 5 1" --weights 0.5 --biases -0.5 --rate 0.1 --epochs 1'
RIGHT = [[0.8, -0.2], [1.52, 0.16], [1.284, 0.396]]
TYPED = "0.8 -0.2; 1.52 0.16; 1.284 0.396"
NO_BIAS = "0.8 -0.5; 1.58 -0.5; 1.272 -0.5"


def check(answer):
    return lr.check("delta", [[1], [2], [-1]], [3, 5, 1], weights=0.5, biases=-0.5, rate=0.1, epochs=1, answer=answer)


FORMS = [
    TYPED,
    "1.284 0.396",
    "1.28, 0.40",
    "0.5 -0.5; " + TYPED,
    "0,8 −0,2; 1,52 0,16; 1,284 0,396",
    "4/5 -1/5; 38/25 4/25; 1.284 0.396",
    "0.8 1.52 1.284; -0.2 0.16 0.396",
    "0.8 -0.2 1.52 0.16 1.284 0.396",
    "[[0.8, -0.2], [1.52, 0.16], [1.284, 0.396]]",
    "(0.8, -0.2); (1.52, 0.16); (1.284, 0.396)",
    "0.8,-0.2\r\n1.52,0.16\r\n1.284,0.396\r\n",
    "0,8;-0,2\n1,52;0,16\n1,284;0,396",
    '"0,8","-0,2"\n"1,52","0,16"\n"1,284","0,396"',
    "w1,b\n0.8,(0.2)\n1.52,0.16\n1.284,0.396",
    "8e-1\t-2e-1\n1.52\t0.16\n1.284\t0.396",
    "1 0.8 -0.2; 2 1.52 0.16; 3 1.284 0.396",
    "Step 1: 0.8 -0.2\nStep 2: 1.52 0.16\nStep 3: 1.284 0.396",
    "Homework 3\n\nstep,w1,b\n0,0.5,-0.5\n1,0.8,-0.2\n2,1.52,0.16\n3,1.284,0.396\nI hope that is right",
    ",w1,b\n0,0.8,-0.2\n1,1.52,0.16\n2,1.284,0.396",
    "step,w1,b\n2,1.52,0.16\n3,1.284,0.396",
    "bias w; -0.2 0.8; 0.16 1.52; 0.396 1.284",
    "w0,w1\n-0.2,0.8\n0.16,1.52\n0.396,1.284",
    "w,θ\n0.8,0.2\n1.52,-0.16\n1.284,-0.396",
    "step,x,net,w1,b,comment\n1,1,0,0.8,-0.2,easy\n2,2,1.4,1.52,0.16,\n3,-1,-1.36,1.284,0.396,done",
    "| step | w1 | b |\n|---|---|---|\n| 1 | 0.8 | -0.2 |\n| 2 | 1.52 | 0.16 |\n| 3 | 1.284 | 0.396 |",
    "w1 = 0.8, b = -0.2; w1 = 1.52, b = 0.16; w1 = 1.284, b = 0.396",
    "Step 1: net = 0, b = -0,2, w = 0,8\nStep 2: b = 0,16, w = 1,52\nStep 3: b = 0,396, w = 1,284",
    "w(1) = [0.8, -0.2]\nw(2) = [1.52, 0.16]\nw(3) = [1.284, 0.396]",
    "- 0.8 -0.2\n- 1.52 0.16\n- 1.284 0.396",
    "-0.2 0.8; 0.16 1.52; 0.396 1.284",
    "step,1,2,3\nb,-0.2,0.16,0.396\nw1,0.8,1.52,1.284",
]


@pytest.mark.parametrize("text", FORMS)
def test_a_form_is_understood_and_hides_no_mistake(text):
    assert check(text).right
    assert not check(re.sub(r"1([.,])28", r"1\g<1>48", text)).right


@pytest.mark.parametrize(
    "answer",
    [
        RIGHT,
        np.array(RIGHT, np.float32),
        np.array(RIGHT)[-1],
        np.array(RIGHT) * (1 + 1e-15),
        [([np.array([[w]])], [np.array([b])]) for w, b in RIGHT],
        pd.DataFrame(np.array(RIGHT)[:, ::-1], columns=["b", "w1"]),
    ],
)
def test_an_array_is_understood(answer):
    assert check(answer).right


def test_files_are_understood(folder):
    book = openpyxl.Workbook()
    for row in [["My answer"], [], [None, "w1", "b"], *([None, *row] for row in RIGHT)]:
        book.active.append(row)
    book.save("answer.xlsx")
    np.save("answer.npy", RIGHT)
    Path("answer.txt").write_text(TYPED.replace("-", "−"), "utf-16")
    assert [check(name).right for name in ("answer.xlsx", Path("answer.npy"), "answer.txt")] == [True] * 3


@pytest.mark.parametrize("text", ["0.8 -0.2; 1.52 0.16", "step,w1,b\n1,0.8,-0.2\n2,1.52,0.16\n3,,"])
def test_an_unfinished_answer_keeps_its_marks(text):
    result = check(text)
    assert (result.right, result.step, result.slip, result.marks, result.out_of) == (False, 3, "unfinished", 2, 3)


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ("", "it is empty"),
        ([], "it is empty"),
        ("no idea", "no rows of numbers"),
        ("1 2 3 4 5", "1 row of 5 values"),
        ("0.8; 1.52; 1.284", "3 rows of 1 value"),
        ("0.8 -0.2; 1.52; 1.284 0.396", "row 2 has 1 value"),
        ("0.8 -0.2; 1.52 O.16; 1.284 0.396", "'O.16' in row 2 is not a number"),
        ("step,w1\n1,0.8\n2,1.52\n3,1.284", "3 rows of 1 value"),
        ([[0.8, np.nan]], "'nan' in row 1 is not a number"),
        ("; ".join(["7 9"] * 5), "5 rows of 2 values"),
    ],
)
def test_a_misfit_is_shown_the_expected_form(answer, words):
    with pytest.raises(lr.DataError, match=r"Give a row of 2 values \(w1, b\) after each of the 3 steps") as error:
        check(answer)
    assert words in str(error.value)


@given(st.lists(st.sampled_from([*'0123,.;- \n\t|()/e"', "w1", "b", "step", "0.5", "1e308", "θ"]), max_size=25))
def test_any_text_is_marked_wrong_or_gets_a_message(parts):
    try:
        assert not check(" " + "".join(parts)).right
    except lr.DataError as error:
        assert "Give a row of 2 values" in str(error)


def test_a_huge_table_is_refused():
    with pytest.raises(lr.DataError, match="too large"):
        check("1 " * 1100 + "\n1" * 1100)


def test_the_command_gives_json(cli):
    result = json.loads(cli(f'check {EXERCISE} --answer "{NO_BIAS}" --json').stdout)
    assert [result[key] for key in ("right", "step", "slip", "marks")] == [False, 1, "no-bias", 0]


def test_a_folder_gives_a_table_in_which_a_bad_file_has_its_own_row(cli, folder):
    answers = folder / "class"
    answers.mkdir()
    texts = {"student-2.csv": TYPED, "student-10.csv": NO_BIAS, "=1+1.csv": "", "scan.pdf": "%PDF-1.4", ".DS_Store": ""}
    for name, text in texts.items():
        (answers / name).write_text(text)
    assert (
        "1 of 4 answers right. First slips: no-bias 1." in cli(f"check {EXERCISE} --answer class -o marks.csv").stdout
    )
    rows = list(csv.DictReader(Path("marks.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["file"], row["marks"], row["slip"]) for row in rows] == [
        ("'=1+1.csv", "", ""),
        ("scan.pdf", "", ""),
        ("student-2.csv", "3", ""),
        ("student-10.csv", "0", "no-bias"),
    ]
    assert "empty" in rows[0]["problem"] and "PDF" in rows[1]["problem"]
    assert "in the folder of the answers" in cli(f"check {EXERCISE} --answer class -o class/marks.csv", 2).stderr


def test_each_student_is_marked_against_their_version(cli, folder):
    (folder / "plug.py").write_text("open('loaded', 'w')")
    commands = [f"learnrules --plugin plug.py trace {EXERCISE} --digits 3 -o out.txt", "learnrules trace hebb and"]
    commands.append("learnrules train hebb and")
    exercises = [{"version": number, "command": line, "decimals": 3} for number, line in enumerate(commands, 1)]
    (folder / "versions.json").write_text(json.dumps({"exercises": exercises}))
    (folder / "class").mkdir()
    texts = {
        "1.csv": TYPED,
        "a_v2.csv": "2 2 -2",
        "b.csv": "Version,2\n2,2,-2",
        "c.csv": "version 1\n" + NO_BIAS,
        "d-version-2.txt": "version 1\n" + TYPED,
        "e-7.csv": TYPED,
        "f_v9.csv": TYPED,
        "g_v3.csv": TYPED,
    }
    for name, text in texts.items():
        (folder / "class" / name).write_text(text)
    students = json.loads(cli("check --versions versions.json --answer class --json").stdout)["students"]
    assert [(one["version"], one["right"]) for one in students[:4]] == [(1, True), (2, True), (2, True), (1, False)]
    for one, words in zip(
        students[4:], ["versions 1, 2", "no version.", "no version 9", "learnrules trace"], strict=True
    ):
        assert words in one["problem"] and one["marks"] is None
    assert not {"loaded", "out.txt"} & {path.name for path in folder.iterdir()}
    assert "is right" in cli("check --versions versions.json --answer class/a_v2.csv").stdout
    assert "Leave out the rule" in cli("check hebb --versions versions.json --answer class", 2).stderr
    assert "not a record of versions" in cli("check --versions plug.py --answer class", 1).stderr
    assert "Give RULE" in cli("check --answer class", 2).stderr


def test_a_typed_answer_and_a_csv_file_need_no_compiled_package_but_numpy(python):
    code = """
        import sys, learnrules as lr
        lr.trace
        before = any("teaching" in name for name in sys.modules)
        open("answer.csv", "w", encoding="utf-8").write("w1,w2,b\\n2,2,\\u22122")
        marks = [lr.check("hebb", "and", answer=answer).right for answer in ("answer.csv", "2 2 2")]
        print(before, marks, {"scipy", "matplotlib", "pandas", "numba", "click"} & set(sys.modules))
    """
    assert python(code) == "False [True, False] set()"


PAGE = (Path(__file__).parent.parent / "docs" / "checking.md").read_text("utf-8")


@pytest.mark.parametrize("shown", re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
def test_a_command_prints_what_the_page_shows(cli, shown):
    line, output = shown.split("\n", 1)
    assert cli(line.removeprefix("$ learnrules ")).stdout == output


def test_the_page_lists_every_slip():
    from learnrules.teaching.problem import EXPLANATIONS

    assert set(re.findall(r"^\| `([a-z-]+)` \|", PAGE, re.MULTILINE)) >= {*EXPLANATIONS, "unknown", "unfinished"}


def test_a_square_table_is_not_turned_because_its_rows_cannot_be_read():
    with pytest.raises(lr.DataError, match="not a number"):
        lr.check("delta", [[1], [2]], [3, 5], rate=0.1, epochs=1, answer="> 0.3 0.3\n> 1.12 0.71")


def test_a_lone_row_may_be_the_first_step():
    result = lr.check("delta", [[1], [2], [-1]], [3, 9, 1], rate=0.1, epochs=1, answer="0.3 0.3")
    assert (result.step, result.slip, result.marks) == (2, "unfinished", 1)

"""The command line, as a user meets it."""

import csv
import io
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import learnrules as lr

PETS = "name,weight,fur,kind\nTom,4,long,=1+1\nRex,30,short,dog\nKit,3,short,=1+1\nMax,25,long,dog\n"


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("train percepton and", 2, "Did you mean perceptron?"),
        ("train delta andd", 2, "Did you mean and?"),
        ("train delta missing.csv", 1, "no file missing.csv"),
        ("train delta and --rate -1", 2, "rate must be a number (above 0)"),
        ("train delta:speed=1 and", 2, "Unknown setting"),
        ("train delta and --k 3", 2, "Unknown setting of delta"),
        ("train delta and --bias 1", 2, "--biases"),
        ("train delta and --rate 5", 1, "above this data's limit"),
        ("train delta and --network hopfield", 2, "It runs on: single-layer"),
        ("train delta and --activation step", 2, "learns by the slope"),
        ("train delta and --weights '1 2 3'", 2, "is 1 × 3, but must be 1 × 2"),
        ("train backprop and --output linear --loss cross-entropy", 2, "needs probabilities"),
        ("train delta --inputs '0; 1' --desired '0 4' --activation sigmoid", 1, "only from 0 to 1"),
        ("train perceptron sine", 1, "continuous"),
        ("train perceptron and:coding=binary --form target --coding binary", 2, "±1"),
        ("train knn xor --k 5", 2, "Lower k"),
        ("train perceptron", 2, "Give DATA"),
        ("train boltzmann parity:bits=4 --hidden 40 --sampling exact", 2, "limited to 20 units"),
        ("train perceptron parity:bits=64", 2, "bits must be"),
        ("train backprop xor --hidden 100000-100000", 1, "GB"),
        ("train rbm iris", 1, "--scale minmax"),
        ("train delta and --save nowhere/model", 1, "no folder"),
        ("train delta and --plot picture.doc", 2, "png"),
        ("recall patterns:n=1,units=100000", 1, "limited to 30,000 units"),
        ("recall iris", 1, "two values"),
        ("sweep delta and --vary speed=1,2", 2, "Unknown setting to vary"),
        ("sweep delta and --vary rate=1,-1", 2, "rate must be"),
        ("sweep delta and --runs 2000000", 2, "at most 1,000,000"),
        ("trace delta moons --epochs 1000000", 2, "limited to"),
        ("predict missing.model and", 1, "Cannot read"),
        ("train lvq iris --units 2", 2, "a unit of its own"),
        ("train perceptron iris --target 1", 1, "continuous"),
        ("train competitive iris --radius 2", 2, "only the winner learns"),
        ("train delta and --dead-zone 0.2", 2, "threshold units"),
        ("train delta and --factor 0.5 --schedule linear", 2, "schedule=exponential"),
        ("trace perceptron and --flips", 2, "Boltzmann"),
        ("trace perceptron and --probe '1 1 1'", 2, "--probe needs 2 values"),
        ("trace perceptron and -o trace.pdf", 2, "pdflatex"),
        ("sweep delta and --rate 1 --vary rate=1,2", 2, "both given and varied"),
        ("sweep knn and --vary k=1,9", 2, "Lower k"),
        ("demo nothing", 2, "Unknown demo"),
    ],
)
def test_bad_input_gets_a_cause_and_a_status(cli, folder, line, status, message):
    result = cli(line, status)
    assert message in result.stderr and not result.stdout and not list(folder.iterdir())


def test_train_save_and_predict_on_a_file(cli, folder):
    Path("pets.csv").write_text(PETS)
    Path("new.csv").write_text("FUR;Weight\nshort;28,5\nlong;2,5\n")
    trained = cli("train perceptron pets.csv --scale standard --save pets.model --history history.csv --json")
    assert json.loads(trained.stdout)["train"]["accuracy"] == 1 and "4 rows, 3 inputs" in trained.stderr
    assert json.loads(cli("predict pets.model new.csv --json").stdout) == {"predictions": ["dog", "=1+1"]}
    assert cli("predict pets.model -", stdin=PETS).stdout.splitlines()[:2] == ["name,prediction", "Tom,'=1+1"]
    assert list(csv.DictReader(Path("history.csv").read_text().splitlines()))[-1]["errors"] == "0"


def test_a_model_from_python_predicts_a_file(cli):
    lr.network("knn").fit([[0, 0], [5, 5]], ["a", "b"]).save("model")
    for text in ("4,4\n1,0\n", "p,q\n4,4\n1,0\n", "4,4,b\n1,0,a\n"):
        Path("rows.csv").write_text(text)
        assert json.loads(cli("predict model rows.csv --json").stdout)["predictions"] == ["b", "a"]


@pytest.mark.parametrize(
    "line",
    [
        "train knn pets.csv --save pets.csv",
        "train knn and --test pets.csv --history ./pets.csv",
        "trace knn pets.csv -o link.csv",
        "sweep knn pets.csv -o pets.csv",
        "compare pets.csv -o pets.csv",
        "predict pets.csv and -o pets.csv",
        "recall pets.csv --save pets.csv",
    ],
)
def test_no_output_overwrites_an_input(cli, line):
    Path("pets.csv").write_text(PETS)
    os.link("pets.csv", "link.csv")
    assert "overwritten" in cli(line, 2).stderr and Path("pets.csv").read_text() == PETS


def test_a_target_is_never_an_input_of_an_unsupervised_rule(cli):
    Path("t.csv").write_text("a,b,c\n1,2,0\n2,1,1\n4,4,0\n")
    widths = [
        len(json.loads(cli(f"train oja {data} --epochs 1 --json").stdout)["weights"][0][0])
        for data in ("t.csv", "t.csv --target c", "iris")
    ]
    assert widths == [3, 2, 4]


def test_test_rows_fit_nothing(cli):
    Path("train.csv").write_text("x,y\n1,a\n3,b\n")
    Path("test.csv").write_text("y,x\nb,1000\nc,0\n")
    result = json.loads(cli("train perceptron train.csv --scale standard --test test.csv --save model --json").stdout)
    assert lr.load("model").scaling_["offset"] == [2] and result["test"]["accuracy"] == 0.5


def test_a_diagnosis_numbers_rows_as_the_file_does(cli):
    Path("t.csv").write_text("x,y\n?,a\n?,b\n" + "".join(f"{x},{'ab'[x % 2]}\n" for x in range(10, 30)) + "5,a\n5,b\n")
    assert "Rows 23 and 24 have equal inputs" in cli("train knn t.csv --missing drop --test 0.1").stdout


def test_a_hopfield_sweep_replays_with_recall(cli):
    result = json.loads(cli("sweep hebb patterns:n=9,units=60 --vary noise=0.3 --seed 4 --runs 1 --json").stdout)
    ends = json.loads(cli(result["replay"].removeprefix("learnrules ") + " --json").stdout)["results"]
    home = [end["outcome"] == "stored" and end["pattern"] == k for k, end in enumerate(ends, 1)]
    assert sum(home) / 9 == result["results"][0]["accuracy"]


def test_recall_and_anneal(cli, folder):
    result = json.loads(cli("recall letters:n=3 --noise 0.1 --json").stdout)
    assert [(end["outcome"], end["pattern"]) for end in result["results"]] == [
        ("stored", 1),
        ("stored", 2),
        ("stored", 3),
    ]
    assert (
        "2 fixed points" in cli('recall "1 -1 1" --probe "1 1 1" --fixed-points').stdout
        and (folder / "recall.png").exists()
    )
    Path("ring.txt").write_text("5 5\n1 2 1\n2 3 1\n3 4 1\n4 5 1\n5 1 1\n")
    result = json.loads(cli("anneal ring.txt --json").stdout)
    assert (result["cut"], result["energy"], len(result["state"])) == (4, -3, 5)


def test_a_hopfield_exercise(cli):
    traced = json.loads(cli('trace hebb --inputs "1 1 1 -1" --probe "-1 -1 1 -1" --sequence "1 4 3 2" --json').stdout)
    assert traced["weights"][0][0] == [0, 1, 1, -1]
    assert [(step["unit"], step["field"], step["energy"]) for step in traced["steps"][1:5]] == [
        (0, 1, 0),
        (3, -1, 0),
        (2, 1, 0),
        (1, 3, -6),
    ]
    assert "0.3333" in cli('trace hebb --inputs "1 1 -1" --rate 1/N --states').stdout
    assert (
        json.loads(cli('trace hebb --weights "0 -1; -1 0" --probe "1 1" --update sync --json').stdout)["probes"][0][
            "outcome"
        ]
        == "cycle"
    )


def test_a_diverging_trace_shows_its_steps(cli):
    assert re.search(r"^ +4 +1 ", cli("trace delta and --rate 50", 1).stdout, re.MULTILINE)


NAMES = "a_1 & 50%,$\\b{#}~^ <i>|é中,class\n0,1,=1+1\n1,0,[x]\n1,1,[x]\n"


@pytest.mark.parametrize(
    "rule", ["perceptron", "backprop", "knn", "lvq", "boltzmann --flips --states", "covariance", "storkey"]
)
def test_the_latex_compiles(cli, rule):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    Path("odd_names.csv").write_text(NAMES, "utf-8")
    cli(f"trace {rule} odd_names.csv --probe '1 0' -o trace.tex")
    done = subprocess.run(["pdflatex", "-interaction=nonstopmode", "trace.tex"], capture_output=True, errors="replace")
    assert done.returncode == 0 and "Missing character" not in Path("trace.log").read_text("latin-1"), done.stdout


def test_users_text_stays_text(cli):
    Path("odd.csv").write_text(NAMES.replace("a_1", "@a_1"), "utf-8")
    cells = [cell for row in csv.reader(io.StringIO(cli("trace knn odd.csv --format csv").stdout)) for cell in row]
    assert "'=1+1" in cells and not any(cell.startswith(("=", "@")) for cell in cells)
    assert "&lt;i&gt;\\|" in cli("trace perceptron odd.csv --format markdown").stdout
    assert "<i>" not in lr.trace("perceptron", lr.dataset("odd.csv"))._repr_html_()


def test_output_is_utf8_whatever_the_console(folder):
    done = subprocess.run(
        [sys.executable, "-m", "learnrules", "rules"],
        capture_output=True,
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert "η·(d − y)·x" in done.stdout.decode("utf-8")


@pytest.mark.skipif(sys.platform == "win32", reason="sends SIGINT")
def test_ctrl_c_leaves_the_network_usable(folder):
    line = "train backprop moons:n=2000 --epochs 10000000 --rate 0.01 --save model"
    with subprocess.Popen(
        [sys.executable, "-m", "learnrules", *line.split()],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        assert any(line.startswith("epoch") for line in process.stderr)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert "Interrupted in epoch" in process.communicate(timeout=120)[0] and process.returncode == 130
    assert lr.load("model").score(*lr.dataset("moons:n=2000")) > 0.9

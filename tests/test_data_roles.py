"""Which columns are targets, inputs and row labels, and the flags that add a second file or choose rows."""

import io
import json

import numpy as np
import openpyxl
import pytest

import learnrules as lr
from learnrules.data import load, load_bytes
from learnrules.rules.errors import DataError, SettingError

X = np.random.default_rng(0).random((30, 2)).round(2)
CLASSES = np.arange(30) % 3
ONE_HOT = np.eye(3, dtype=int)[CLASSES]
WORDS = np.array(["u", "v", "w"])[CLASSES]


def text(header, *columns, separator=","):
    blocks = [np.asarray(column).astype(str).reshape(len(column), -1) for column in columns]
    return "".join(f"{line}\n" for line in [header] * bool(header) + [separator.join(r) for r in np.hstack(blocks)])


def read(content, /, **options):
    return load_bytes(content.encode(), "file", **options)


@pytest.fixture
def write(folder):
    return lambda name, content: (folder / name).write_text(content)


@pytest.mark.parametrize("marks", [ONE_HOT, 2 * ONE_HOT - 1, np.where(ONE_HOT, 0.9, 0.1), ONE_HOT == 1])
@pytest.mark.parametrize("first", [False, True])
def test_one_hot_columns_are_classes(marks, first):
    content = text("a,b,c,d,e" * (marks.dtype == bool), *([marks, X] if first else [X, marks]))
    for data in (read(content), read(content, target="1-3" if first else "3-5")):
        assert data.X.tolist() == X.tolist()
        assert np.unique(data.y, return_inverse=True)[1].tolist() == CLASSES.tolist()
        assert "3 classes; one-hot in columns" in data.summary()


def test_one_hot_classes_take_the_names_of_their_columns():
    data = read(text("a,b,kind_u,kind_v,kind_w", X, ONE_HOT))
    assert (data.describe()["target"], data.y.tolist()) == ("kind", WORDS.tolist())
    like = json.loads(json.dumps(data.schema))
    assert read("kind_w,b,a,kind_u,kind_v\n1,2,3,0,0", like=like).y.tolist() == ["w"]
    assert read("3,2", like=like).y is None
    with pytest.raises(DataError, match=r"line 1.*no single class"):
        read("3,2,1,1,0", like=like)


def test_one_hot_files_in_the_commands(cli, write):
    write("f.csv", text("", X, ONE_HOT))
    about = json.loads(cli("data f.csv --json").stdout)
    assert (len(about["features"]), about["target"], about["classes"]) == (2, "class", {"0": 10, "1": 10, "2": 10})
    run = json.loads(cli("train lvq f.csv --target 3-5 --epochs 2 --test f.csv --json").stdout)
    assert (run["classes"], run["train"]["accuracy"]) == ([0, 1, 2], run["test"]["accuracy"])
    run = json.loads(cli("train pseudo-inverse f.csv --task regress --test f.csv --json").stdout)
    best = np.linalg.lstsq(np.column_stack([X, np.ones(30)]), ONE_HOT)[0]
    np.testing.assert_allclose(run["weights"][0], best[:2].T)


def test_columns_that_only_look_one_hot():
    assert read("0,0,1\n0,1,0\n1,0,1\n1,1,0").y.tolist() == [1, 0, 1, 0]  # NOT x2
    assert read("0,0,1,0\n0,1,0,1\n1,0,0,1\n1,1,1,0").y.tolist() == [0, 1, 1, 0]  # XOR
    with pytest.raises(DataError, match=r"--target 3-4.*--target 4"):
        read("0,0,1,0\n0,1,0,1\n1,0,0,1\n0,1,0,1\n0,0,1,0")
    assert read(text("", ONE_HOT, X, CLASSES % 2)).targets == ["column 6"]
    data = read(text("state_a,state_b,state_c,cost,profit", ONE_HOT, X))
    assert (data.targets, data.alternative[-12:]) == (["profit"], "--target 1-3")
    assert read(text("", X, np.zeros(30), ONE_HOT)).X.shape == (30, 3)


@pytest.mark.parametrize(
    ("header", "columns", "targets"),
    [
        ("class,length,mass", [CLASSES, X], ["class"]),
        ("id,diagnosis,radius,area", [np.arange(30), WORDS, X], ["diagnosis"]),
        ("label,pixel0,pixel1", [CLASSES, ONE_HOT[:, :2]], ["label"]),
        ("digit,pixel0,pixel1", [CLASSES, X], ["digit"]),
        ("y,x1,x2", [X[:, 0] * 2, X], ["y"]),
        ("a,target,b", [X, CLASSES], ["target"]),
        ("X1,X2,Y1,Y2", [X, X * 2], ["Y1", "Y2"]),
        ("target1,target2,a,b", [X * 2, X], ["target1", "target2"]),
        ("x,y,z", [X, X[:, 0] * 2], ["z"]),
        ("x1,y1,x2,y2", [X, X * 2], ["y2"]),
        ("t1,t2,t3,load", [X, X * 2], ["load"]),
        ("age,class,fare,happy", [X[:, 0], CLASSES, X[:, 1], CLASSES % 2], ["happy"]),
        ("class,age,fare,survived", [CLASSES, X, CLASSES % 2], ["survived"]),
    ],
)
def test_names_show_the_target(header, columns, targets):
    data = read(text(header, *columns))
    assert data.targets == targets
    assert data.features == [name for name in header.split(",") if name not in [*targets, "id"]]
    assert bool(data.why) == (targets != header.split(",")[-1:])


def test_labels_are_no_inputs_without_a_teacher_either():
    for content in (text("class,a,b", CLASSES, X), text("", X, ONE_HOT)):
        data = read(content, supervised=False)
        assert (data.X.tolist(), data.y, set(data.left_out.values())) == (X.tolist(), None, {"labels"})
    assert read(text("", np.eye(8)), supervised=False).X.shape == (8, 8)
    assert read(text("class,a,b", CLASSES, X), supervised=False, target="none").X.shape == (30, 3)


def test_a_copy_of_the_target_is_no_input():
    assert read(text("a,b,class_id,species", X, CLASSES, WORDS), target="species").X.tolist() == X.tolist()
    assert read(text("a,b,target,species", X, CLASSES, WORDS)).X.tolist() == X.tolist()
    assert read(text("a,b,species,u,v,w", X, WORDS, ONE_HOT)).X.tolist() == X.tolist()
    assert read(text("a,b,c,y", X, CLASSES, CLASSES)).features == ["a", "b", "c"]


def test_tickets_and_counted_days_label_the_rows():
    tickets = [f"A/{i}" if i % 3 else i for i in range(60)]
    data = read(text("Ticket,Date,x,y", tickets, 45000 + np.arange(60), np.arange(60) % 7, np.arange(60) % 2))
    assert data.left_out == {"Ticket": "names", "Date": "dates"}


def test_row_numbers_above_a_total():
    assert read(text("Id,a,y", np.arange(30), X) + "Total,1,1").features == ["a"]


def test_a_line_of_counts_that_is_as_long_as_a_row():
    content = "30,2,3\n" + text("", X, CLASSES)
    with pytest.raises(DataError, match="--skip 1"):
        read(content)
    assert read(content, skip=1).X.tolist() == X.tolist()


def test_a_first_column_of_classes_is_named_as_the_alternative(cli, write):
    write("f.txt", text("", WORDS, X, separator="\t"))
    assert load("f.txt").y.tolist() == X[:, 1].tolist()
    for result in (cli("train perceptron f.txt", status=1), cli("train knn f.txt")):
        assert "column 1 instead, use --target 1" in " ".join(result.stderr.split())


def test_a_last_column_that_never_changes_asks_for_the_target():
    with pytest.raises(DataError, match=r"same number.*--target 1\."):
        read(text("", CLASSES, X, np.zeros(30)))


GAPS = np.delete(np.arange(1, 34), [8, 15, 20])
CODES = np.random.default_rng(1).integers(10**6, 10**8, 30)


@pytest.mark.parametrize(
    ("name", "values", "kept"),
    [
        ("Sample", GAPS, False),
        ("Nummer", GAPS, False),
        ("", GAPS, False),
        ("", CODES, False),
        ("", np.arange(501, 531), False),
        ("Sample code number", CODES, False),
        ("year", np.arange(1950, 1980), True),
        ("", np.arange(1950, 1980), True),
        ("x1", np.arange(30), True),
        ("", CODES // 1000 * 1000, True),
    ],
)
def test_row_numbers_are_no_inputs(name, values, kept):
    data = read(text(name and f"{name},a,b,kind", values, X, np.sort(WORDS)))
    assert data.X.tolist() == (np.column_stack([values, X]) if kept else X).tolist()


def test_ids_before_the_target_and_years_as_the_only_input():
    assert read(text("", CODES, WORDS, X), target=2).X.tolist() == X.tolist()
    assert read(text("year,level", np.arange(1950, 1980), X[:, 0])).features == ["year"]


def test_surnames_that_repeat_are_names():
    data = read(text("Surname,Age,Left", [f"Name{i % 30}" for i in range(90)], np.arange(90) % 40, np.arange(90) % 2))
    assert (data.features, data.left_out) == (["Age"], {"Surname": "names"})


def test_an_empty_last_column_is_listed():
    assert read("2.9\t3.1\t\n5.1\t4.7\t\n").left_out == {"column 3": "empty"}


def test_a_mostly_empty_column_is_named():
    content = text("age,cabin,alive", ["", *range(29)], np.where(np.arange(30) % 5, "", WORDS), CLASSES % 2)
    with pytest.raises(DataError, match=r"cabin is empty in 24 of 30 rows.*--drop cabin"):
        read(content)
    assert "--drop cabin" in read(content, missing="drop").summary()


def test_one_long_line_asks_for_its_shape(cli, write):
    write("f.dat", ",".join("011" * 24))
    assert "--shape" in cli("train som f.dat", status=1).stderr
    assert "--shape" in cli("data f.dat").stderr
    assert lr.load_patterns("f.dat").X.shape == (1, 72)


def test_a_header_may_start_with_a_percent_sign():
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in (["% fat", "age", "y"], [3, 70, 200], [4, 90, 260]):
        book.active.append(row)
    book.save(file)
    for data in (read("% fat,age,y\n3,70,200\n4,90,260"), load_bytes(file.getvalue(), "f")):
        assert (data.features, data.targets, data.X.tolist()) == (["% fat", "age"], ["y"], [[3, 70], [4, 90]])


def test_fortran_numbers():
    assert read("1.0D+00 2.5D-01 1\n-2.0d+01 .15D+00 0").X.tolist() == [[1, 0.25], [-20, 0.15]]


def test_text_is_taken_as_written():
    data = read("zip,y\n01,01\n1,1\n1.0,1", text="zip,y")
    assert (data.features, data.y.tolist()) == (["zip=01", "zip=1", "zip=1.0"], ["01", "1", "1"])
    assert read("zip\n1.0\n01", like=data.schema).X.tolist() == [[0, 0, 1], [1, 0, 0]]


@pytest.mark.parametrize(
    ("content", "y"),
    [
        (text("", WORDS), WORDS),
        (text("kind", WORDS), WORDS),
        (text("", ["only once", *WORDS[1:]]), ["only once", *WORDS[1:]]),
        (text("", np.char.add("iris ", WORDS)), np.char.add("iris ", WORDS)),
        (text("", CLASSES), CLASSES),
        (text("", [f"{v:.0f}" for v in CLASSES * 111]), CLASSES * 111),
        (" ".join(map(str, CLASSES)), CLASSES),
        (",".join(WORDS), WORDS),
        (text("id,kind", np.arange(30), WORDS), WORDS),
        (text("", ONE_HOT), CLASSES),
        (text("", ONE_HOT.T), CLASSES),
        (text("", X * 2), X * 2),
    ],
    ids=range(12),
)
def test_targets_from_a_second_file(content, y, write):
    write("X.csv", text("", X))
    write("y.txt", content)
    data = load("X.csv", target="y.txt")
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), list(np.asarray(y).tolist()))


def test_second_files_that_do_not_fit(write):
    write("X.csv", text("id,a,b", np.arange(30), X))
    for content in (text("", CLASSES[1:]), text("label", WORDS[1:]), text("", [0, *CLASSES])):
        write("y.txt", content)
        with pytest.raises(DataError, match=r"targets for (29|31) rows.*has 30"):
            load("X.csv", target="y.txt")
    write("y.txt", text("id,kind", np.arange(30)[::-1], WORDS))
    with pytest.raises(DataError, match="differ in id"):
        load("X.csv", target="y.txt")
    with pytest.raises(DataError, match="31 names"):
        load("X.csv", names="y.txt")
    with pytest.raises(DataError, match=r"no file absent\.txt"):
        load("X.csv", target="absent.txt")
    for option in ("target", "names"):
        with pytest.raises(SettingError):
            read(text("a,b", X), **{option: "y.txt"})


def test_second_files_in_the_commands(cli, write):
    write("X.csv", text("", X))
    write("y.txt", text("", WORDS))
    write("names.txt", "".join(f"'town {i}'\t\n" for i in range(30)))
    write("tX.csv", text("", X[:4]))
    write("ty.txt", "u\nv\nw\nw\n")
    files = "X.csv --target y.txt --names names.txt --rows 1-20 --test tX.csv"
    run = json.loads(cli(f"train knn {files} --test-target ty.txt --k 1 --save m.lr --json").stdout)
    assert (run["train"]["rows"], run["test"]["rows"], run["test"]["accuracy"]) == (20, 4, 0.75)
    assert "75" in cli(f"sweep knn {files} --test-target ty.txt --k 1 --runs 1").stdout
    assert "75" in cli(f"compare {files} --test-target ty.txt --rule knn:k=1 --runs 1").stdout
    assert "--test-target" in cli(f"train knn {files}", status=1).stderr
    for line in ("train knn X.csv --test 0.2", "data X.csv"):
        assert "--test FILE" in cli(f"{line} --target y.txt --test-target ty.txt", status=2).stderr
    assert json.loads(cli("predict m.lr tX.csv --target ty.txt --json").stdout)["accuracy"] == 0.75
    assert cli("predict m.lr X.csv --names names.txt --rows 2,1").stdout == "name,prediction\ntown 1,v\ntown 0,u\n"
    assert "overwritten" in cli("train knn X.csv --target y.txt --history y.txt", status=2).stderr


def test_the_printed_command_repeats_the_flags(cli, write):
    write("X.txt", text("", X.T, separator=" "))
    write("y.txt", text("", CLASSES % 2))
    traced = json.loads(cli("trace perceptron --transpose X.txt --target y.txt --rows 1-3,7 --json").stdout)
    again = json.loads(cli(traced["command"].removeprefix("learnrules ") + " --json").stdout)
    assert (again["train"]["rows"], len(again["features"])) == (4, 2)


def test_transpose(tmp_path):
    np.save(tmp_path / "f.npy", X.T)
    named = text("", ["a", "b", "kind"], np.vstack([X.T.astype(str), WORDS]), separator=";")
    for data in (
        read(text("", X.T, separator="  "), transpose=True, target="none"),
        load(tmp_path / "f.npy", transpose=True, target="none"),
        read(named, transpose=True),
    ):
        assert data.X.tolist() == X.tolist()
    assert (data.features, data.y.tolist()) == (["a", "b"], WORDS.tolist())
    with pytest.raises(DataError, match="line 2 has 2 values"):
        read("9 2 3\n4 5\n6 7 8.5", transpose=True)
    with pytest.raises(SettingError, match="--transpose"):
        load("xor", transpose=True)


def test_chosen_rows(cli, write):
    data = read("a,y\n1,0\n2,1\n3,0\n?,1\n5,1", rows="1-2, 5")
    assert (data.X.tolist(), data.numbers.tolist()) == ([[1], [2], [5]], [0, 1, 4])
    assert load("iris", rows=[1, 150]).X.tolist() == load("iris").X[[0, -1]].tolist()
    with pytest.raises(SettingError, match="rows 1 to 4, and no 3-5"):
        load("xor", rows="3-5")
    with pytest.raises(SettingError, match="no gaps"):
        read("1\n2\n3\n5\n8", taps=1, rows="1-2,4-5")
    write("p.txt", "1 1 -1 -1\n1 -1 1 -1\n1 1 1 1")
    assert len(json.loads(cli("recall p.txt --rows 1-2 --probe p.txt --json").stdout)["results"]) == 3


COUNT = np.arange(1, 31)
SORTED = np.sort(CLASSES)
GATE = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
SEGMENTS = np.random.default_rng(0).integers(2, size=(10, 4))
LAYOUTS = {
    "one-hot columns beside the labels": (text("a,b,u,v,w,kind", X, ONE_HOT, WORDS), {}, "a b", "kind"),
    "all but one of them": (text("a,b,v,w,kind", X, ONE_HOT[:, 1:], WORDS), {}, "a b", "kind"),
    "one of several outputs": (text("x1,x2,d1,d2,d3", X, ONE_HOT), {"target": "d1"}, "x1 x2", "d1"),
    "row numbers twice, as R saves them": (text(",X,a,b,kind", COUNT, COUNT, X, SORTED), {}, "a b", "kind"),
    "a second id": (text("Id,Roll No,a,b,kind", COUNT, COUNT + 500, X, SORTED), {}, "a b", "kind"),
    "shuffled row numbers": (text("", COUNT * 7 % 31, X, CLASSES), {}, "column 2 column 3", "column 4"),
    "an amount that counts up": (text("dose,a,effect", COUNT, X), {}, "dose a", "effect"),
    "a few points in a row": (text("", COUNT[:6], X[:6, 0], COUNT[:6] % 2), {}, "column 1 column 2", "column 3"),
    "each digit once": (text("digit,a,b,c,g", np.arange(10), SEGMENTS), {}, "a b c g", "digit"),
    "a coded input at the end": (
        text("a,Survived,b,port_u,port_v,port_w", X[:, 0], COUNT % 2, X[:, 1], ONE_HOT),
        {},
        "a b port_u port_v port_w",
        "Survived",
    ),
    "a half adder": (text("A,B,Sum,Carry", GATE, [0, 1, 1, 0], [0, 0, 0, 1]), {}, "A B", "Sum Carry"),
    "a product as an input": (text("A,B,A*B,XOR", GATE, [0, 0, 0, 1], [0, 1, 1, 0]), {}, "A B A*B", "XOR"),
    "an open range": (text("n,b,y", np.array(["2", "3", "4+"])[CLASSES], X), {}, "n=2 n=3 n=4+ b", "y"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_no_label_becomes_an_input_and_no_input_is_lost(layout):
    content, options, features, targets = LAYOUTS[layout]
    data = read(content, **options)
    assert (" ".join(data.features), " ".join(data.targets)) == (features, targets)


@pytest.mark.parametrize("slip", [[0, 0, 0], [0, 1, 1]])
def test_one_wrong_row_among_one_hot_classes_is_named(slip):
    marks = ONE_HOT.copy()
    marks[6] = slip
    with pytest.raises(DataError, match=r"line 7 .*columns 3-5 are one-hot classes in nearly every row"):
        read(text("", X, marks))


def test_a_target_that_is_not_last_names_the_last_column_and_several_coded_inputs_ask():
    assert "use --target Profit" in read(text("NY,LA,SF,Spend,Profit", ONE_HOT, X)).summary()
    with pytest.raises(DataError, match="several groups of one-hot columns"):
        read(text("a,price,sex_f,sex_m,city_u,city_v,city_w", X, np.eye(2, dtype=int)[COUNT % 2], ONE_HOT))

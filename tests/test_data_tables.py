"""Text tables and workbooks, as people save them."""

import gzip
import io
import json
import sys

import numpy as np
import openpyxl
import pandas as pd
import pytest

from learnrules.data import formats, load, load_bytes, tapped
from learnrules.rules.errors import DataError, SettingError

CLEAN = "größe,mass,kind\n1.5,1200,café\n-2,30.25,thé\n0.5,7,café\n"
X, Y = [[1.5, 1200], [-2, 30.25], [0.5, 7]], ["café", "thé", "café"]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def read(text, /, **options):
    return load_bytes(text if isinstance(text, bytes) else text.encode(), "file", **options)


def workbook(**sheets):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


SAVED = {
    **{name: CLEAN.encode(name) for name in ("utf-8", "utf-8-sig", "utf-16", "cp1252")},
    "gzip": gzip.compress(CLEAN.encode()),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "a line of spaces": CLEAN.replace("\n-2", "\n   \n-2"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "stray spaces": CLEAN.replace(",", " , "),
    "decimal commas": SEMICOLONS,
    "thousands points": SEMICOLONS.replace("1200", "1.200"),
    "thousands spaces": SEMICOLONS.replace("1200", "1\xa0200"),
    "thousands commas": CLEAN.replace("1200", '"1,200"'),
    "spaces and decimal commas": SEMICOLONS.replace(";", " "),
    "minus sign": CLEAN.replace("-", "−"),
    "brackets for minus": CLEAN.replace("-2", "(2)"),
    "fraction": CLEAN.replace("0.5", "1/2"),
    "comments": "% about\n" + CLEAN.replace("\n-2", "\n# a note, with, commas\n-2"),
    "savetxt": "# " + CLEAN,
    "title": "Drinks, 2020\n\n" + CLEAN,
    "group names": "inputs,,output\n" + CLEAN,
    "units": CLEAN.replace("kind\n", "kind\ncm,g,\n"),
    "totals": CLEAN + "Total,1237.25,\n",
    "empty rows and columns": "\n" + CLEAN.replace("\n", ",,\n\n") + ",,,,\n",
    "rows end in semicolons": CLEAN.replace("\n", ";\n"),
    "line for Excel": "sep=;\n" + SEMICOLONS,
    "letter case": CLEAN.replace("7,café", "7,Café "),
    "pandas index": pd.read_csv(io.StringIO(CLEAN)).to_csv(),
    "R row names": '"größe" "mass" "kind"\n"1" 1.5 1200 "café"\n"2" -2 30.25 "thé"\n"3" .5 7 "café"\n',
    "workbook": workbook(
        notes=[["By me"], ["Year", 2020]],
        data=[[], [None, "größe", "mass", "kind"], *([None, *x, y] for x, y in zip(X, Y))],
    ),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same(way):
    data = read(SAVED[way])
    assert (data.X.tolist(), data.y.tolist()) == (X, Y)
    assert (data.features, data.targets) == (["größe", "mass"], ["kind"])


@pytest.mark.parametrize(
    ("text", "message", "options", "rows"),
    [
        ('a,y\n"1,234",0\n"2,345",1', "line 2.*--decimal", {"decimal": "point"}, [[1234], [2345]]),
        ("a;y\n1.234;0\n2.345;1", "line 2.*--decimal", {"decimal": ","}, [[1234], [2345]]),
        ("x\n1,5\n2,5", "--decimal comma", {"decimal": "comma", "target": "none"}, [[1.5], [2.5]]),
        ("0,1\n.5,.2\n.1,.3\n.2,.4", "line 1.*--header", {"header": True}, [[0.5], [0.1], [0.2]]),
        ("a,y\n1,0\n2,0\n5more,1", r"line 4.*\(a\).*--text a", {"text": "a"}, np.eye(3).tolist()),
        ("a,y\n1,0\n?,0\n3,1", r"line 3 \(row 2\).*\(a\).*--missing", {"missing": "fill"}, [[1], [2], [3]]),
        ("a,y\n1,0\nNA,NA\n3,1", "line 3.*--missing", {"missing": "drop"}, [[1], [3]]),
        ("a,y\n1,0\n2,1\nSource: me", "line 4 has 1 value.*--footer", {"footer": 1}, [[1], [2]]),
        ("2 2\n1 2 0\n3 4 1", "line 1 has 2 values.*--skip", {"skip": 1}, [[1, 2], [3, 4]]),
        ("a,y\n1,b\n2,B", "'B' and 'b'.*--text y", {"text": "y"}, [[1], [2]]),
        ("a,y\n1,yes\n2,NA", "'NA' is a label, use --text y", {"text": "y"}, [[1], [2]]),
        ("a,y\n3 kg,0\n4 kg,1", "unit 'kg'", {"text": 1}, [[1, 0], [0, 1]]),
        ("a,y\n" + "1,2\n" * 5 + "5,10", "line 7.*--footer 1", {"footer": 1}, [[1]] * 5),
        (workbook(a=[[1, 2]] * 3, b=[[3, 4]] * 3), "a, b.*--sheet", {"sheet": "B"}, [[3]] * 3),
    ],
    ids=range(14),
)
def test_doubt_names_the_flag_that_settles_it(text, message, options, rows):
    with pytest.raises(DataError, match=message):
        read(text)
    assert read(text, **options).X.tolist() == rows


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("a,b\n", "no rows"),
        ("a b y\n1 2 0\n3 1\n4 5 1", "line 3 has 2 values"),
        ("a,b,y\n1,2,0\n3,1,4,4\n4,5,1", "line 3 has 4 values"),
        ("a,y\n" + "1,0\n" * 200 + "1,0,7\n", "line 202 has 3 values"),
        ('a,y\n1,"two\nlines"\n2,b\nq,b\n3,b', "line 5.*'q' is not a number"),
        ('a,y\n1,"x\n2,b\n', "line 2: a quote"),
        ("a,y\n1,0\ninf,1", "not a finite number"),
        ("a,y\n1,0\n#DIV/0!,1\n2,1", "line 3.*#DIV/0!"),
        ("a,b,y\n1,2,\n3,4,", "y has no values"),
    ],
    ids=range(10),
)
def test_faults_are_not_filled_over(text, message):
    with pytest.raises(DataError, match=message):
        read(text, missing="fill")


@pytest.mark.parametrize("labels", [["NA", "EU", "NA"], ["None", "Some", "None"], ["#1", "#2", "#1"]])
def test_odd_labels_are_labels(labels):
    assert read("x,y\n" + "".join(f"1,{label}\n" for label in labels)).y.tolist() == labels
    assert read("y,x\n" + "".join(f"{label},1\n" for label in labels), target="Y").y.tolist() == labels


def test_columns_that_only_label_rows_are_no_inputs():
    rows = "".join(f"{i},Town {i},2024-01-0{i},{i},{'uv'[i % 2]},{i / 2}\n" for i in range(1, 6))
    text = "Id,town,day,x,soil,y\n" + rows
    data = read(text)
    assert data.features == ["x", "soil=u", "soil=v"]
    assert data.X[:2].tolist() == [[1, 0, 1], [2, 1, 0]]
    assert data.left_out == {"Id": "row numbers", "town": "names", "day": "dates"}
    assert data.take([4, 0]).row_names == ["Town 5", "Town 1"]
    assert read(text, supervised=False).features == ["x", "y"]
    assert read(text, supervised=False, target="y").features == ["x"]
    assert read(text, features="4,id").features == ["x", "Id"]
    assert read(text, target=["y", "X"]).y[:2].tolist() == [[0.5, 1], [1, 2]]
    assert read(text, drop="y").y.tolist() == list("vuvuv")
    with pytest.raises(SettingError, match="Did you mean soil"):
        read(text, target="soyl")


def test_a_last_column_of_names_asks_for_the_target():
    text = "".join(f'{i}.5   8  {i * i}.\t"car no {i}"\n' for i in range(30))
    with pytest.raises(DataError, match=r"names.*--target 1"):
        read(text)
    data = read(text, target=1)
    assert (data.X[3].tolist(), data.y[3], data.row_names[3]) == ([8, 9], 3.5, "car no 3")


def test_tables_of_words_with_and_without_a_header():
    rows = "sun,hot,no\nrain,hot,yes\nsun,cold,no\n"
    assert read(rows).y.tolist() == read("sky,air,play\n" + rows).y.tolist() == ["no", "yes", "no"]


def test_twin_names_stay_apart():
    assert read("a,a,y\n1,2,0\n3,4,1").features == ["a (column 1)", "a (column 2)"]


def test_arff():
    head = "% note\n@RELATION r\n@attribute 'a b' real\n@attribute v { 'n', 'y'}\n@attribute c {0,1}\n@data\n"
    data = read(head + "1, 'y', 1\n% note\n2, ?, 0\n3, 'y', 0\n4, 'n', 1\n", missing="fill")
    assert data.features == ["a b", "v=n", "v=y"]
    assert data.X.tolist() == [[1, 0, 1], [2, 0, 1], [3, 0, 1], [4, 1, 0]]
    assert (data.y.tolist(), data.task, data.describe()["filled"]) == ([1, 0, 0, 1], "classify", 1)
    with pytest.raises(DataError, match="line 8"):
        read(head + "1,'y',1\n?,'n',0\n")


def test_gaps_are_filled_from_the_training_rows_alone():
    train, test = read("a,y\n1,0\n3,1\n?,0\n100,1\n?,1", missing="fill").split([0, 1, 2], [3, 4])
    assert (train.X.ravel().tolist(), test.X.ravel().tolist()) == ([1, 3, 2], [100, 2])
    assert read("a,b\n?,1\n8,1", like=train.schema).X.tolist() == [[2], [8]]


def test_a_second_file_is_read_like_the_first():
    like = json.loads(json.dumps(read("Id,Top speed,fuel,y\n1,5,gas,no\n2,6,oil,yes\n3,7,gas,no").schema))
    data = read("Y;extra;FUEL;top_speed\nYES;0;Oil;1,5", like=like)
    assert (data.X.tolist(), data.y.tolist()) == ([[1.5, 0, 1]], ["yes"])
    for text in ("9,8,gas", "8,gas", "fuel,top speed,y\ngas,8,?"):
        data = read(text, like=like)
        assert (data.X.tolist(), data.y) == ([[8, 1, 0]], None)
    with pytest.raises(DataError, match="lacks fuel"):
        read("top speed,y\n1,no", like=like)
    with pytest.raises(DataError, match=r"line 2.*'coal' was not in the training data"):
        read("top speed,fuel\n1,coal", like=like)
    assert read("a,b\n1,0", like=load("xor").schema).X.tolist() == [[1, 0]]


def test_taps():
    for text in ("x\n1\n2\n4\n8", "1 2 4 8", "day,x\n2024-01,1\n2024-02,2\n2024-03,4\n2024-04,8"):
        data = read(text, taps=2)
        assert (data.X.tolist(), data.y.tolist()) == ([[2, 1], [4, 2]], [4, 8])
    assert data.features == ["x(t-1)", "x(t-2)"]
    assert read("x\n3\n5\n7", like=data.schema).X.tolist() == [[5, 3]]
    data = read("u,v,d\n1,5,0\n2,6,1\n3,7,0", taps=2)
    assert (data.X.tolist(), data.y.tolist()) == ([[2, 1, 6, 5], [3, 2, 7, 6]], [1, 0])
    assert [part.tolist() for part in tapped([1, 2, 3], 2, [7, 8, 9])] == [[[2, 1], [3, 2]], [8, 9]]
    with pytest.raises(DataError, match="too short"):
        tapped([1, 2], 2)
    with pytest.raises(DataError, match="no gaps"):
        read("x\n1\n?\n3\n4", taps=1, missing="drop")


def test_sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "xor").write_text("5,6\n")
    assert load("xor").X.tolist() == [[5]]
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(CLEAN.encode())))
    assert load("-").summary() == "standard input: 3 rows, 2 inputs, target kind (2 classes)"
    with pytest.raises(DataError, match="no file"):
        load("absent.csv")
    with pytest.raises(SettingError, match="Did you mean moons"):
        load("mons")
    assert read("a,y\n1,да\n2,нет".encode("cp1251"), encoding="cp1251").y.tolist() == ["да", "нет"]


@pytest.mark.parametrize(
    "late", ["", "7,8,v", "# 1,2,u", "7,?,u", "7,8", "7,8,u,9", "7,x,u", "7,8,é", "Total,1,u", ",,", '7,8,"u']
)
def test_the_short_cut_for_long_files_changes_nothing(late, tmp_path, monkeypatch):
    def outcome(reader, *source):
        try:
            data = reader(*source)
        except DataError as error:
            return str(error)
        return data.X.tolist(), data.y.tolist(), data.describe()

    monkeypatch.setattr(formats, "LONG", 5000)
    path = tmp_path / "long.csv"
    path.write_text("Title\na,b,y\n" + "1.5,2,u\n-3,4,v\n" * 400 + late + "\n", "cp1252")
    assert outcome(load, path) == outcome(load_bytes, path.read_bytes(), str(path))


def test_an_ordinary_table_needs_no_heavy_library(python, tmp_path):
    rows = np.random.default_rng(0).normal(size=(1000, 30))
    np.savetxt(tmp_path / "rows.csv", rows, delimiter=",")
    code = """
        import sys
        import learnrules
        print(learnrules.dataset("rows.csv").X.shape, {"pandas", "scipy", "numba"} & set(sys.modules))
    """
    assert python(code) == "(1000, 29) set()"

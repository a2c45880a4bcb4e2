"""The formats of other programs: Weka, MATLAB, Octave, spreadsheets and the older simulators."""

import bz2
import gzip
import io
import json
import lzma

import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.io.arff
import xlwt
from sklearn.datasets import dump_svmlight_file

from learnrules.data import files, load_bytes, load_patterns
from learnrules.rules.errors import DataError

XOR = [[0, 0], [0, 1], [1, 0], [1, 1]]


def read(content, /, **options):
    return load_bytes(content if isinstance(content, bytes) else content.encode(), "file", **options)


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def arff(first, classes, rows):
    return f"% about\n@relation r\n@attribute {first}\n@attribute class {classes}\n@data\n{rows}\n"


@pytest.mark.parametrize(
    ("first", "classes", "rows", "features", "X", "y"),
    [
        ("a real", "{yes,no}", "1,yes % first\n2,no", ["a"], [[1], [2]], ["yes", "no"]),
        ("s {#,a}", "{u,v}", "#,u\na,v", ["s=#", "s=a"], [[1, 0], [0, 1]], ["u", "v"]),
        ("b {1.1,1.10}", "{01,1}", "1.1,01\n1.10,1", ["b=1.1", "b=1.10"], [[1, 0], [0, 1]], ["01", "1"]),
        ("a real", "{'not ok',ok}", "1,'not ok'\n2,\"not ok\"", ["a"], [[1], [2]], ["not ok"] * 2),
        (r"'it\'s' real", r"{'don\'t, 5%'}", r"1,'don\'t, 5%'", ["it's"], [[1]], ["don't, 5%"]),
        ("a real", "{'?',NA,A,a}", "1,'?'\n2,NA\n3,A\n4,a", ["a"], [[1], [2], [3], [4]], ["?", "NA", "A", "a"]),
        ("a real", "{u,v}", "{0 2.5, 1 v}\n{}\n{1 v}", ["a"], [[2.5], [0], [0]], ["v", "u", "v"]),
        ("a INTEGER [0,9]", "{ u , v }", "1\tu\n2 v, {1}", ["a"], [[1], [2]], ["u", "v"]),
        ("d date yyyyMMdd\n@attribute a real", "{u}", "20010403,2,u", ["a"], [[2]], ["u"]),
    ],
    ids=["comment", "hash", "codes", "quotes", "escapes", "declared", "sparse", "spaces", "date"],
)
def test_arff_follows_its_specification(first, classes, rows, features, X, y):
    data = read(arff(first, classes, rows))
    assert (data.features, data.X.tolist(), data.y.tolist()) == (features, X, y)


def test_arff_agrees_with_scipy():
    rng = np.random.default_rng(0)
    text = arff("a numeric", "{u,v,w}", "\n".join(f"{rng.normal():.3e},{rng.choice(list('uvw'))}" for _ in range(20)))
    theirs, data = scipy.io.arff.loadarff(io.StringIO(text))[0], read(text)
    assert (data.X[:, 0].tolist(), data.y.tolist()) == (theirs["a"].tolist(), theirs["class"].astype(str).tolist())


def test_declared_types_hold():
    assert read("@relation r\n@attribute a real\n@attribute n real\n@data\n" + "1,1\n1,2\n1,3\n" * 3).task == "regress"
    like = read(arff("s {a,b,c}", "{u,v}", "a,u\nb,v")).schema
    assert read(arff("s {a,b,c}", "{u,v}", "c,u\nb,v"), like=like).X.tolist() == [[0, 0], [0, 1]]


@pytest.mark.parametrize(
    ("first", "rows", "message"),
    [
        ("a real", "1,u,{5}", r"line 6: \{5\} is a row weight"),
        ("a real", "1,u\n2,w", "line 7: class is declared as one of u, v, not 'w'"),
        ("a real", "x,u", "line 6: a is declared as a number"),
        ("a real", "1,2,u", "line 6 has 3 values"),
        ("a real", "{7 1}", "index from 0 to 1"),
        ("a relational", "1,u", "relational"),
    ],
)
def test_faulty_arff(first, rows, message):
    with pytest.raises(DataError, match=message):
        read(arff(first, "{u,v}", rows))


def test_matlab_labels_in_cells():
    X, labels = np.arange(24.0).reshape(6, 4), np.array([["u"], ["vv"]] * 3, object)
    variables = {"meas": X, "species": labels, "notes": np.array([np.eye(2), "a"], object), "set": {"k": 3}}
    data = read(saved(lambda file: scipy.io.savemat(file, variables)))
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), ["u", "vv"] * 3)
    assert set(data.left_out) == {"array notes", "array set.k"}


def test_matlab_stacks_pictures_along_the_last_axis():
    pictures = np.arange(75.0).reshape(3, 5, 5)
    data = read(saved(lambda file: scipy.io.savemat(file, {"images": np.moveaxis(pictures, 0, -1)})))
    assert (data.X.tolist(), data.shape) == (pictures.reshape(3, 25).tolist(), (5, 5))


def test_arrays_of_one_hot_targets_and_of_unknown_use():
    X, classes = np.arange(10.0).reshape(5, 2), [0, 2, 1, 1, 0]
    data = read(saved(lambda file: np.savez(file, irisInputs=X.T, irisTargets=np.eye(3)[classes].T)))
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), classes)
    with pytest.raises(DataError, match=r"X, group.*--sheet"):
        read(saved(lambda file: np.savez(file, X=X, group=classes)))


def test_octave_text():
    def matrix(name, rows):
        return f"# name: {name}\n# type: matrix\n# rows: {len(rows)}\n# columns: 2\n" + "\n".join(rows) + "\n\n\n"

    text = "# Created by Octave\n" + matrix("X", [" 1 2", " 3 4", " 5 7"]) + matrix("W", [" 8 9", " 6 5"])
    with pytest.raises(DataError, match=r"X, W.*--sheet"):
        read(text, supervised=False)
    data = read(text, sheet="W", supervised=False)
    assert (data.X.tolist(), list(data.left_out)) == ([[8, 9], [6, 5]], ["array X"])
    stack = read("# name: p\n# type: matrix\n# ndims: 3\n 2 2 2\n" + "\n".join("12345678"))
    assert stack.X.tolist() == [[1, 3, 2, 4], [5, 7, 6, 8]]


def test_xls_and_ods():
    rows = [["a", "b", "y"], [1.234, 2, "u"], [-3, 4.5, "v"]]
    book = xlwt.Workbook()
    sheet = book.add_sheet("data")
    for (i, j), cell in np.ndenumerate(np.array(rows, object)):
        sheet.write(i + 1, j + 2, cell)
    frame = pd.DataFrame(rows[1:], columns=rows[0])
    for content in (saved(book.save), saved(lambda file: frame.to_excel(file, engine="odf", index=False))):
        data = read(content)
        assert (data.features, data.X.tolist(), data.y.tolist()) == (["a", "b"], [[1.234, 2], [-3, 4.5]], ["u", "v"])


def test_a_workbook_names_the_row_of_an_error_and_has_a_limit():
    book = openpyxl.Workbook()
    for place, value in zip(["B3", "C3", "B4", "C4", "B5", "C5"], ["a", "y", 1, 2, "#DIV/0!", 3]):
        book.active[place] = value
    with pytest.raises(DataError, match=r"row 5.*#DIV/0!"):
        read(saved(book.save))
    book.active["XFD1048576"] = 1
    with pytest.raises(DataError, match="limit of 20,000,000 cells"):
        read(saved(book.save))


SNNS = "SNNS pattern definition file V3.2\ngenerated at noon\n\nNo. of patterns : 4\nNo. of input units  : 2\n"
PROBEN = "bool_in=0\nreal_in=2\nbool_out=2\nreal_out=0\ntraining_examples=2\nvalidation_examples=1\ntest_examples=1\n"


@pytest.mark.parametrize(
    "text",
    [
        "4 2 1\n0 0\n0\n0 1\n1\n1 0\n1\n1 1\n0\n",
        "4 2 2\r\n0 0 \r\n1 0 \r\n0 1 \r\n0 1 \r\n1 0 \r\n0 1 \r\n1 1 \r\n1 0 \r\n",
        SNNS + "No. of output units : 1\n# Input 1:\n0\n0\n# Output 1:\n0\n0 1 1 1 0 1\n1 1\n0",
        SNNS + "No. of classes : 2\n0 0 0\n0 1 1\n1 0 1\n1 1 0",
        PROBEN + "0 0 1 0\n0 1 0 1\n1 0 0 1\n1 1 1 0\n",
        "0\n1 2:1 # a note\n1 1:1.0\n0 1:1 2:1\n",
    ],
    ids=["fann", "fann one-hot", "snns", "snns classes", "proben1", "libsvm"],
)
def test_the_formats_of_other_simulators(text):
    data = read(text)
    assert (data.X.tolist(), data.y.tolist()) == (XOR, [0, 1, 1, 0])
    assert read(text, like=data.schema).y.tolist() == [0, 1, 1, 0]
    assert read("1,0", like=data.schema).X.tolist() == [[1, 0]]


def test_libsvm_agrees_with_its_writer():
    X, y = np.random.default_rng(0).normal(size=(9, 4)).round(3).clip(0), np.arange(9) % 2 * 2 - 1
    for zero_based in (False, True):
        data = read(saved(lambda file, zero=zero_based: dump_svmlight_file(X, y, file, zero_based=zero)))
        assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), y.tolist())
    assert read("+1 1:0.5", like=data.schema).X.tolist() == [[0, 0.5, 0, 0]]


def test_tsplib():
    data = read("NAME: a\nTYPE : TSP\nDIMENSION : 2\nNODE_COORD_SECTION\n 1 2.5 6e1\n 2 4 1\nDEPOT_SECTION\n1\nEOF\n")
    assert (data.X.tolist(), data.y, data.row_names) == ([[2.5, 60], [4, 1]], None, ["1", "2"])
    assert "DEPOT_SECTION" in data.left_out


def test_a_table_of_three_whole_numbers_is_no_fann_file():
    assert read("1 1 2\n3 4 5\n").X.tolist() == [[1, 1], [3, 4]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("5 2 1\n0 0\n0\n0 1\n1\n", "announces 5 rows of 3 values"),
        ("4 2 1\n0 0 0\n0 1 1\n1 0 1\n1 1 0\n", "--skip 1"),
        (SNNS + "0 1\n", "announces 4 rows"),
        ("1 1:2 999999999:1", "limit is 100,000"),
        ("NAME: a\nEDGE_WEIGHT_SECTION\n0 1 0\n", "TSPLIB file without coordinates"),
        (bz2.compress(b"1,2"), "bzip2"),
        (lzma.compress(b"1,2"), "xz"),
        (gzip.compress(b"RDX3\nX\n"), "data file of R"),
        (b"PAR1\x15\x04", "Parquet"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 1 5\n", "Matrix Market"),
        ("1,2\n3,4".encode("utf-16-le"), "--encoding"),
        (gzip.compress(b"\n" * 10**6), "is empty"),
    ],
    ids=range(12),
)
def test_what_cannot_be_read_is_named(content, message):
    with pytest.raises(DataError, match=message):
        read(content)


def test_the_limit_on_lines(monkeypatch):
    monkeypatch.setattr(files, "MOST_LINES", 100)
    with pytest.raises(DataError, match="limit of 100 lines"):
        read("1,2" + "\n" * 101)


def test_patterns_drawn_with_ones_and_spaces(tmp_path):
    (tmp_path / "f").write_text("111\n 1 \n\n1 1\n1\n")
    data = load_patterns(tmp_path / "f")
    assert (data.X.tolist(), data.shape) == ([[1, 1, 1, -1, 1, -1], [1, -1, 1, 1, -1, -1]], (2, 3))


@pytest.mark.parametrize("text", ["about\nwidth = 3\n010\n111\n 0\n100\n001\n 7\n", "0\n010\n111\n\n7\n100\n001\n"])
def test_bitmaps_with_labels(text):
    data = read(text)
    assert ((data.X > 0).tolist(), data.y.tolist()) == ([[0, 1, 0, 1, 1, 1], [1, 0, 0, 0, 0, 1]], [0, 7])
    assert data.shape == (2, 3)


def test_rows_of_bits_with_labels():
    data = read("0110 u\n1001 v\n0011 u")
    assert (data.X.tolist(), data.y.tolist()) == ([[0, 1, 1, 0], [1, 0, 0, 1], [0, 0, 1, 1]], ["u", "v", "u"])


def test_grey_patterns_are_split_and_slips_are_not(cli, folder):
    (folder / "grey.txt").write_text("0 200 30 255\n250 210 20 5\n")
    (folder / "probe.txt").write_text("0 255 0 255\n")
    assert load_patterns("grey.txt").X.tolist() == [[-1, 1, -1, 1], [1, 1, -1, -1]]
    result = json.loads(cli("recall grey.txt --probe probe.txt --save m.lr --json").stdout)["results"][0]
    assert result["state"] == json.loads(cli("predict m.lr probe.txt --json").stdout)["predictions"][0]
    assert result["state"] == [-1, 1, -1, 1]
    (folder / "slip.txt").write_text("1 -1 11 -1\n1 1 -1 -1\n")
    assert "two values" in cli("recall slip.txt", status=1).stderr

"""Patterns, arrays, images and graphs; limits; and arbitrary bytes."""

import contextlib
import gzip
import io
import pickle
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
import scipy.io
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from learnrules.data import files, load, load_bytes, load_graph, load_patterns
from learnrules.rules.errors import DataError

PICTURES = np.array([[[1, -1, 1], [1, 1, -1]], [[-1, 1, -1], [1, -1, -1]]])
ROWS = PICTURES.reshape(2, 6).tolist()
quick = settings(derandomize=True, deadline=None, max_examples=150, database=None)


def saved(save, *values, **named):
    file = io.BytesIO()
    save(file, *values, **named)
    return file.getvalue()


def image(pixels, form="PNG"):
    return saved(Image.fromarray(np.array(pixels, np.uint8)).save, form)


@pytest.fixture
def write(tmp_path):
    def to_file(content, name="file"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return to_file


@pytest.mark.parametrize(
    "content",
    [
        "* *\n**\n=\n *\n*\n=\n",
        "#.#\n##.\n\n.#.\n#..\n",
        "A\nX . X\nX X .\nB:\n. X .\nX . .\n",
        "101\n110\n\n010\n100\n",
        "1 -1 1\n1 1 -1\n\n-1 1 -1\n1 -1 -1\n",
        "\n\n".join(str(picture.tolist()) for picture in PICTURES),
        f"x = {PICTURES!r}",
        str(PICTURES),
        saved(np.save, PICTURES),
        saved(np.savez_compressed, pictures=np.asfortranarray(PICTURES)),
    ],
    ids=range(10),
)
def test_pictures_show_their_shape(content, write):
    data = load_patterns(write(content))
    assert (data.X.tolist(), data.shape, data.y) == (ROWS, (2, 3), None)


@pytest.mark.parametrize("text", [",".join(map(str, PICTURES.flat)), str(ROWS), "[1 -1 1 1 1 -1; -1 1 -1 1 -1 -1];"])
def test_shape_cuts_rows_of_numbers(text, write):
    for data in (load_patterns(write(text), "2x3"), load(write(text), shape=(2, 3))):
        assert (data.X.tolist(), data.shape, data.y) == (ROWS, (2, 3), None)
    with pytest.raises(DataError, match="no pictures of 5x5"):
        load_patterns(write(text), "5x5")


@pytest.mark.parametrize(
    ("text", "message"),
    [("#.#\n##.\n\n.#.\n", "Picture 2"), ("#.#\n#?#\n###", "line 2"), ("[[1,2],[3]]", "differ in length")],
)
def test_faulty_drawings(text, message, write):
    with pytest.raises(DataError, match=message):
        load_patterns(write(text))


def test_a_folder_of_images(write, tmp_path):
    write(image(np.where(PICTURES[0] > 0, 0, 255), "BMP"), "p2.bmp")
    write(image(np.where(PICTURES[1] > 0, 51, 102)), "p10.PNG")
    write("notes", "notes.txt")
    data = load_patterns(tmp_path)
    assert (data.X.tolist(), data.row_names, data.shape) == (ROWS, ["p2", "p10"], (2, 3))
    assert data.left_out == {"notes.txt": "not an image"}
    assert load(tmp_path).X[1, :2] == pytest.approx([0.4, 0.2])
    assert load(tmp_path / "p10.PNG", like=data.schema).X.tolist() == ROWS[1:]
    write(image(np.kron(PICTURES[0] < 0, np.full((2, 2), 255))), "p11.png")
    with pytest.raises(DataError, match="--shape 2x3"):
        load(tmp_path)
    assert load_patterns(tmp_path, "2x3").X[2].tolist() == ROWS[0]


def test_transparent_is_paper():
    assert load_bytes(image([[[0, 0, 0, 0], [0, 0, 0, 255]]]), "f").X.tolist() == [[1, 0]]


def test_arrays():
    X = np.arange(6, dtype=np.float32).reshape(3, 2)
    data = load_bytes(saved(np.save, X), "f")
    assert (data.X.dtype, data.X.tolist(), data.y.tolist()) == (np.float32, [[0], [2], [4]], [1, 3, 5])
    data = load_bytes(saved(scipy.io.savemat, {"X": X.T, "y": [1, 0, 1], "note": "words"}), "f")
    assert (data.X.tolist(), data.y.tolist()) == (X.tolist(), [1, 0, 1])
    both = saved(np.savez, a=X, b=np.array(["u", "v", "u"]))
    with pytest.raises(DataError, match="--sheet"):
        load_bytes(both, "f")
    assert load_bytes(both, "f", sheet="a,b").y.tolist() == ["u", "v", "u"]
    with pytest.raises(DataError, match=r"row 2.*--missing"):
        load_bytes(saved(np.savez, X=[[1], [np.nan]], y=[0, 1]), "f")


@pytest.mark.parametrize(
    ("text", "kind", "dense"),
    [
        ("3 2 \n1 2 1\n3 2 -1\n", "graph", [[0, 1, 0], [1, 0, -1], [0, -1, 0]]),
        ("from,to\n0,1\n1,2\n", "graph", [[0, 1, 0], [1, 0, 1], [0, 1, 0]]),
        ("1 2 5\n2 1 5\n# note\n1 3 .5\n", "graph", [[0, 5, 0.5], [5, 0, 0], [0.5, 0, 0]]),
        ("0 1 2\n1 0 3\n2 3 0\n", "couplings", [[0, 1, 2], [1, 0, 3], [2, 3, 0]]),
        ("[[0, -1], [-1, 0]]", "couplings", [[0, -1], [-1, 0]]),
    ],
)
def test_graphs(text, kind, dense, write):
    matrix, found = load_graph(write(text))
    assert (matrix.toarray().tolist(), found, matrix.format) == (dense, kind, "csr")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("3 5\n1 2 1\n", "announces 5 edges"),
        ("3 1\n1 9 1\n", "line 2 names a node beyond"),
        ("1 2 1\n2 1 3\n", "second, different weight"),
        ("0 -1\n2 0\n", "not symmetric"),
        ("1 99999999999 1\n", "limit"),
    ],
)
def test_faulty_graphs(text, message, write):
    with pytest.raises(DataError, match=message):
        load_graph(write(text))


def test_what_is_too_large_or_unsafe_is_refused(monkeypatch):
    monkeypatch.setattr(files, "ALWAYS_UNPACKED", 10**5)
    huge = {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    for content, message in [
        (gzip.compress(bytes(10**6)), "unpacks to more"),
        (saved(np.savez_compressed, X=np.zeros(10**5)), "unpacks to more"),
        (saved(np.lib.format.write_array_header_1_0, huge), "cut off"),
        (struct.pack(">4I", 0x803, 10**9, 1000, 1000), "cut off"),
        (saved(Image.new("1", (8000, 8000)).save, "PNG"), "limit of 50,000,000 pixels"),
        (saved(np.save, np.array([{}, {}])), "pickled"),
        (pickle.dumps([1]), "pickle"),
        (b"1," * 200_000, "limit of 100,000 columns"),
    ]:
        with pytest.raises(DataError, match=message):
            load_bytes(content, "f")


def test_a_damaged_matlab_file_is_an_error():
    content = bytearray(saved(scipy.io.savemat, {"X": np.eye(2)}))
    content[176:178] = b"\xff\x7f"  # the type of the values
    with pytest.raises(DataError, match="MATLAB"):
        load_bytes(bytes(content), "f")


def _workbook():
    book = openpyxl.Workbook()
    book.active.append([1, 2])
    source, file = zipfile.ZipFile(io.BytesIO(saved(book.save))), io.BytesIO()
    with zipfile.ZipFile(file, "w") as stored:
        for name in source.namelist():
            stored.writestr(zipfile.ZipInfo(name), source.read(name) if "docProps" not in name else b"<a/>")
    return file.getvalue()


GOOD = [
    b"a,b,y\n1,2,u\n3,4,v\n",
    b"@relation r\n@attribute a real\n@attribute b {u,v}\n@data\n1,u\n2,v\n",
    b"#.#\n##.\n\n.#.\n#..\n",
    b"[[1, 2], [3, 4]]",
    struct.pack(">4I", 0x803, 1, 2, 2) + bytes(4),
    saved(np.save, np.eye(2)),
    image(np.eye(2)),
    image(np.eye(2), "BMP"),
    _workbook(),
]
PIECES = [*'01-.,;\t "\n\n#%?[]*=', "a", "NA", "1,5", "2.5", "1e999", "Id", "Total", "2024-01-01", "é"]


@st.composite
def damaged(draw):
    content = draw(st.sampled_from(GOOD))
    start = draw(st.integers(0, len(content)))
    return content[:start] + draw(st.binary(max_size=4)) + content[start + draw(st.integers(0, 4)) :]


ANY_BYTES = st.binary() | damaged() | st.lists(st.sampled_from(PIECES)).map(lambda p: "".join(p).encode())


@quick
@given(ANY_BYTES, st.booleans(), st.sampled_from([None, "fill", "drop"]))
def test_any_bytes_end_in_data_or_a_data_error(content, supervised, missing):
    with contextlib.suppress(DataError):
        data = load_bytes(content, "f", supervised=supervised, missing=missing)
        assert data.X.size and np.isfinite(data.X).all() and data.summary()


@quick
@given(ANY_BYTES)
def test_any_bytes_end_in_a_graph_or_a_data_error(tmp_path_factory, content):
    path = tmp_path_factory.getbasetemp() / "graph"
    path.write_bytes(content)
    with contextlib.suppress(DataError):
        matrix, _ = load_graph(path)
        assert (matrix != matrix.T).nnz == 0


@quick
@given(
    st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 3), min_size=1, max_size=5),
    st.sampled_from([(",", "."), (";", ","), ("\t", ","), ("\t", "."), ("  ", ".")]),
    st.booleans(),
)
def test_numbers_come_back(rows, marks, header):
    separator, decimal = marks
    lines = [["a", "b", "c"]] * header + [[f"{v:.17e}".replace(".", decimal) for v in row] for row in rows]
    data = load_bytes("\n".join(map(separator.join, lines)).encode(), "f", features="1-3", target="none")
    np.testing.assert_allclose(data.X, rows, rtol=1e-14, atol=1e-300)

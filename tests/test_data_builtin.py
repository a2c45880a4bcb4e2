"""The built-in sets and typed exercises."""

import gzip
import hashlib
import json
import socket
import struct
import subprocess
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pytest
from sklearn.datasets import load_iris

from learnrules.data import BUILTIN, load, mnist, typed
from learnrules.rules.errors import DataError, SettingError


@pytest.mark.parametrize("name", sorted(set(BUILTIN) - set(mnist.SOURCES)))
def test_every_set_is_repeatable_and_described(name):
    data = load(name)
    assert BUILTIN[name].help and data.builtin and data.X.flags.c_contiguous
    assert np.array_equal(data.X, load(name, like=data.schema).X)
    assert json.loads(json.dumps([data.describe(), data.schema]))[0]["rows"] == len(data.X)
    if "seed" in BUILTIN[name].settings and name != "sine":
        assert not np.array_equal(data.X, load(f"{name}:seed=1").X)


def test_gates():
    X, y = load("andnot")
    assert (X.tolist(), y.tolist()) == ([[0, 0], [0, 1], [1, 0], [1, 1]], [0, 0, 1, 0])
    X, y = load("AND:rows=descending", coding="bipolar")
    assert (X.tolist(), y.tolist()) == ([[1, 1], [1, -1], [-1, 1], [-1, -1]], [1, -1, -1, -1])
    assert load("or:coding=binary", coding="bipolar").y.tolist() == [0, 1, 1, 1]
    assert load("truth:outputs=01101001").y.tolist() == load("parity:bits=3").y.tolist()
    X, y = load("parity:bits=5")
    assert np.array_equal(X.sum(axis=1) % 2, y)


@pytest.mark.parametrize("spec", ["parity:bits=64", "truth:outputs=011", "moons:n=1e12", "iris:n=3"])
def test_wrong_specs(spec):
    with pytest.raises(SettingError):
        load(spec)


def test_a_set_too_large_for_memory_is_refused():
    with pytest.raises(DataError, match="GB"):
        load("patterns:n=1e9,units=1e6")


def test_geometry():
    X, y = load("double-moon:distance=-4")
    radii = np.hypot(*(X - np.outer(y, [10, 4])).T)
    assert 7 <= radii.min() < 7.1 and 12.9 < radii.max() <= 13
    assert X[y == 0, 1].min() >= 0 and X[y == 1, 1].max() <= 4
    X, y = load("gaussian:n=20000,inputs=3,scale=2")
    assert y is None and np.allclose(X.mean(axis=0), 0)
    assert np.linalg.eigvalsh(np.cov(X.T)) ** 0.5 == pytest.approx([0.72, 1.2, 2], rel=0.03)
    X, y = load("blobs")
    assert np.array_equal(X.sum(axis=1) > 0, y)
    X, y = load("sine")
    assert X[-1, 0] == 2 * np.pi and np.allclose(y, np.sin(X[:, 0]))
    X, _ = load("patterns:units=200,load=0.1,activity=0.2")
    assert X.shape == (20, 200) and (X == 1).mean() == pytest.approx(0.2, abs=0.02)


def test_iris():
    data = load("iris", supervised=False)
    assert np.array_equal(data.X, load_iris().data)
    assert data.describe()["classes"] == {"setosa": 50, "versicolor": 50, "virginica": 50}
    petals = load("iris", features="petal_length,4")
    assert (petals.X[0].tolist(), petals.y[0], petals.task) == ([1.4, 0.2], "setosa", "classify")
    assert np.array_equal(load("iris", like=petals.schema).X, petals.X)


def test_hebbs_rule_holds_the_first_four_letters():
    X, _ = load("letters:n=4")
    assert np.array_equal(np.sign(X @ (X.T @ X - 4 * np.eye(100))), X)


@pytest.mark.parametrize(
    ("inputs", "desired", "y"),
    [
        ("1 1; 1 0", "1 −1", [1, -1]),
        ("1, 1; 1, 0", "1/2; 0", [0.5, 0]),
        ("1 1", "0.01 0.99", [[0.01, 0.99]]),
        ("1 1; 1 0", "1 -1; 1 1", [[1, -1], [1, 1]]),
        ("1 1; 1 0", "yes no", ["yes", "no"]),
    ],
)
def test_typed(inputs, desired, y):
    data = typed(inputs, desired)
    assert (data.X[0].tolist(), data.y.tolist()) == ([1, 1], y)


@pytest.mark.parametrize(
    ("inputs", "desired"), [("", None), ("1 1; 1", None), ("1; 2", "1 2 3"), ("1; 2", "1 o"), ("0,5 1,5", "1")]
)
def test_mistyped(inputs, desired):
    with pytest.raises(SettingError):
        typed(inputs, desired)


def test_importing_is_light():
    code = "import sys, learnrules.data; print({'pandas', 'scipy', 'PIL', 'pooch', 'bs4'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@pytest.fixture
def publish(tmp_path, monkeypatch):
    """Writes a tiny MNIST, and gives a function that points the download at a local port."""
    images = gzip.compress(struct.pack(">4I", 0x803, 2, 1, 2) + bytes([0, 255, 51, 0]))
    labels = gzip.compress(struct.pack(">2I", 0x801, 2) + bytes([7, 3]))
    for file, content in zip(mnist.FILES, [images, labels] * 2):
        (tmp_path / file).write_bytes(content)
    sums = tuple(hashlib.md5(content).hexdigest() for content in [images, labels] * 2)
    monkeypatch.setattr(mnist, "INSTALLED", tmp_path / "none")
    monkeypatch.setenv("LEARNRULES_DATA", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    return lambda port: monkeypatch.setitem(mnist.SOURCES, "mnist", mnist.Source("", f"http://127.0.0.1:{port}/", sums))


def test_mnist_is_checked_and_downloaded_once(publish, tmp_path):
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        publish(server.server_port)
        last = tmp_path / mnist.FILES[-1]
        good = last.read_bytes()
        last.write_bytes(b"damaged")
        with pytest.raises(DataError, match="wrong checksum"):
            load("mnist")
        last.write_bytes(good)
        load("mnist")
        server.shutdown()
    data = load("mnist")
    assert data.X.dtype == np.float32 and np.allclose(data.X, [[0, 1], [0.2, 0]])
    assert (data.shape, data.test.y.tolist()) == ((1, 2), [7, 3])
    assert load(tmp_path / mnist.FILES[0]).y.tolist() == [7, 3]


def test_offline_says_what_to_fetch_and_where_to_put_it(publish):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        publish(closed.getsockname()[1])
        with pytest.raises(DataError, match=r"(?s)cache.mnist.*http://127.*t10k-labels-idx1-ubyte\.gz"):
            load("mnist")

"""NumPy and the compiler run the same steps, and the choice between them follows from the work alone."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

import learnrules as lr
from learnrules.networks.engine import choice, loops, operations
from learnrules.networks.engine.primitives import Layout
from learnrules.rules.python_numbers import one_at_a_time

RNG = np.random.default_rng(0)
IMAGES, CLASSES = RNG.random((45, 36)), np.arange(45) % 3


def in_both(monkeypatch, run):
    found = []
    for mode in ("never", "always"):
        monkeypatch.setenv("LEARNRULES_COMPILE", mode)
        found.append(run())
    return found


@pytest.mark.parametrize(
    "spec",
    [
        "backprop:hidden=9-7,activation=softplus,loss=focal,momentum=0.5,l1=0.01,dropout=0.2,noise=0.1,shift=1,batch=8",
        "competitive:conscience=1,normalize=true,metric=cosine,order=random",
        "boltzmann:flip=0.1,batch=8,chains=2,sweeps=2,samples=2",
        "rbm:task=classify,form=sign,k=2,batch=8",
    ],
)
def test_the_back_ends_agree_under_the_rarer_settings(spec, monkeypatch):
    nets = in_both(monkeypatch, lambda: lr.network(spec, epochs=2).fit(IMAGES, CLASSES))
    for part in ("weights_", "biases_"):
        for by_numpy, compiled in zip(*(getattr(net, part) for net in nets), strict=True):
            assert_allclose(compiled, by_numpy, rtol=0, atol=1e-11)
    assert_allclose(*(net.history_["loss"] for net in nets), rtol=1e-11)


@pytest.mark.parametrize(
    "spec", ["backprop:hidden=3,epochs=30,batch=1,stop=sse:0.5", "perceptron:rate=0.1", "boltzmann:epochs=10"]
)
def test_the_back_ends_agree_in_lanes(spec, monkeypatch):
    assert_frame_equal(*in_both(monkeypatch, lambda: lr.sweep(spec, "xor", runs=5).frame()), rtol=1e-10, atol=0)


@given(st.integers(1, 5), st.integers(1, 5), st.integers(2, 4), st.integers(0, 99))
def test_an_operation_and_its_loop_agree_in_lanes(rows, units, lanes, seed):
    """The loops are plain Python too, so this needs no compiler."""
    a, b = np.random.default_rng(seed).integers(-2, 3, (2, rows, units, lanes)).astype(float)
    cases = {
        "softmax": ([a], np.zeros_like(a)),
        "row_dots": ([a, b], np.zeros_like(a)),
        "largest": ([a], np.zeros((rows, lanes))),
        "add_rows": ([a], b[0]),
        "add_to_rows": ([a[0]], b),
        "count_rows": ([a * (b > 0)], np.ones(lanes)),
        "transpose": ([a], np.zeros((units, rows, lanes))),
    }
    for name, (inputs, out) in cases.items():
        by_numpy, by_loop = out.copy(), out.copy()
        getattr(operations, name)(*inputs, by_numpy)
        getattr(loops, name)(Layout(lanes=lanes))(*inputs, by_loop)
        assert_allclose(by_loop, by_numpy, rtol=1e-14, err_msg=name)


def test_classroom_commands_load_neither_numba_nor_scipy(python):
    code = """
        import sys
        from learnrules.cli import main
        for line in [
            "compare", "train backprop iris --test 0.3 --activation relu", "train perceptron moons", "train som iris",
            "train knn iris --k 5 --folds 5", "train rbf moons", "train rbm letters", "plot knn moons -o a.png",
            "recall letters:n=4 --noise 0.15", "sweep backprop xor --vary hidden=1,2,4",
        ]:
            main(line.split(), standalone_mode=False)
        print("loaded:", *{"numba", "scipy"} & set(sys.modules))
    """
    assert python(code).endswith("loaded:")


def test_a_loop_is_compiled_once_its_work_adds_up():
    loop, medium = object(), choice.CLASSROOM + 1
    assert not choice.compiles(loop, 0.9 * choice.PATIENCE, medium)
    assert choice.compiles(loop, 0, choice.LARGE)
    choice.charge(loop, 0.6 * choice.PATIENCE, runs=1)
    assert not choice.compiles(loop, 0.6 * choice.PATIENCE, 100)  # a classroom job waits longer
    choice.charge(loop, runs=choice.FEW_RUNS)
    assert choice.compiles(loop, 0.6 * choice.PATIENCE, 100)
    assert choice.compiles(loop, 0, 100) and not choice.compiles(object(), 0, 100)
    with choice.as_one_of(10):  # a sweep forgets what the process has done, and counts its own runs
        assert not choice.compiles(loop, 0.09 * choice.PATIENCE, medium)
        assert choice.compiles(loop, 0.11 * choice.PATIENCE, medium)
    with choice.as_one_of(0):
        assert not choice.compiles(loop, 1e9, medium)


def test_a_program_gives_the_same_bits_whatever_the_cache_holds(python, folder):
    code = """
        import learnrules as lr
        from learnrules.networks.engine import choice
        choice.CLASSROOM_PATIENCE = 0.02  # so that the loop is compiled on the way
        fits = [lr.network("som", units=9, epochs=2).fit(*lr.dataset("iris")) for _ in range(8)]
        print([net.weights_[0].tobytes().hex() for net in fits], "numba" in __import__("sys").modules)
    """
    cold, warm = (python(code, NUMBA_CACHE_DIR=str(folder / "cache")) for _ in range(2))
    assert cold == warm and cold.endswith("True")


def plain(self, s):
    return self.rate * np.tanh(s.y) * abs(s.x - s.w)


def in_place(self, s):
    x = s.x
    x *= self.rate
    return x


def noisy(self, s):
    return self.rate * np.random.normal()


def compares(self, s):
    return self.rate * ((s.x > 0) + (s.y > 0))


@pytest.mark.parametrize(("change", "alone"), [(plain, False), (in_place, True), (noisy, True), (compares, True)])
def test_only_plain_arithmetic_is_given_whole_arrays(change, alone):
    kind = dataclass(frozen=True)(
        type("Mine", (lr.SynapticRule,), {"change": change, "rate": 0.1, "__annotations__": {"rate": float}})
    )
    assert one_at_a_time(kind(), "change", lr.Synapse._fields) == alone
    x, w = np.array([[1.0, 2.0, -1.0]]), np.array([[0.5, 0.25, 0.125]])
    moved = lr.network(kind(), weights=w, epochs=1).fit(x).weights_[0] - w
    if change is noisy:
        assert len(set(moved[0])) == 3
    else:
        y = float(x[0] @ w[0])
        assert_allclose(moved[0], [change(kind(), lr.Synapse(a, b, y)) for a, b in zip(w[0].tolist(), x[0].tolist())])


@pytest.mark.filterwarnings("error")
def test_a_network_outside_the_package_is_compiled_if_it_uses_the_operations(monkeypatch):
    lr.load_plugin(Path(__file__).parent / "data" / "compiled_leader.py")
    X, units = lr.dataset("blobs").X, []
    for x in X:
        gaps = [np.linalg.norm(x - w) for w in units]
        if not units or min(gaps) > 1:
            units.append(x.copy())
        else:
            units[np.argmin(gaps)] += 0.1 * (x - units[np.argmin(gaps)])
    blank = lr.network("competitive", "quick-leader", rate=0.1, schedule="constant", order="given", epochs=1)
    for net in in_both(monkeypatch, lambda: blank.with_settings().fit(X)):
        assert_allclose(net.weights_[0][: len(units)], units, rtol=1e-12)
        assert len(set(net.predict(X))) == len(units) > 1

"""Each diagnosis has a case in which it fires, and one in which it must not."""

import itertools

import numpy as np
import pytest

import learnrules as lr

MOONS, NOISY = lr.dataset("moons:n=100"), lr.dataset("moons:n=60,noise=0.45")
CLOUD = lr.dataset("gaussian:n=100").X
GATES = {gate: tuple(lr.dataset(gate)) for gate in ("and", "xor")}
SIGNED = tuple(lr.dataset("and:coding=bipolar"))
BLOBS = lr.dataset("blobs:n=60").X
LINE = np.arange(20.0)[:, None] / 10, np.arange(20) >= 17
PATTERNS = np.random.default_rng(0).choice([-1, 1], (30, 100))

CASES = {
    "not-separable": (("perceptron", *GATES["xor"]), ("perceptron:epochs=1", *GATES["and"])),
    "separable": (("delta", *LINE), ("delta", *GATES["xor"])),
    "cycle": (("perceptron:order=given", *GATES["xor"]), ("perceptron:order=given,epochs=2", *GATES["and"])),
    "conflict": (("knn", [[0], [0], [1]], [0, 1, 1]), ("delta", [[0], [0], [1], [2]], [0, 0, 1, 0])),
    "unstable": (("delta:rate=0.8,epochs=1", *SIGNED), ("delta:rate=0.1,epochs=1", *SIGNED)),
    "scales": (("knn", MOONS.X * [1, 1e4], MOONS.y), ("knn:scale=standard", MOONS.X * [1, 1e4], MOONS.y)),
    "saturated": (("backprop:epochs=2,rate=1e-6", MOONS.X * 1e3, MOONS.y), ("backprop:epochs=2,rate=1e-6", *MOONS)),
    "dead": (("backprop:activation=relu,threshold=50,epochs=9", *MOONS), ("backprop:activation=relu", *MOONS)),
    "alike": (("backprop:init=zeros", *GATES["xor"]), ("backprop", *GATES["xor"])),
    "stalled": (("backprop:hidden=1", *GATES["xor"]), ("backprop", *GATES["xor"])),
    "unfinished": (("backprop:epochs=2,rate=1e-4", *lr.dataset("circles")), ("backprop:hidden=1", *GATES["xor"])),
    "impatient": (("backprop:patience=1,hidden=1", *lr.dataset("circles")), ("backprop:patience=300", *MOONS)),
    "underfit": (("delta", *lr.dataset("sine")), ("backprop", *lr.dataset("sine"))),
    "overfit": (("backprop:validation=0.5,epochs=1500,l2=0", *NOISY), ("backprop:validation=0.5,epochs=100", *MOONS)),
    "growth": (("hebb", CLOUD, None), ("oja", CLOUD, None)),
    "uncentred": (("oja", CLOUD + 5, None), ("oja:scale=center", CLOUD + 5, None)),
    "binary-inputs": (("hebb", *GATES["and"]), ("hebb", *lr.dataset("xor:coding=bipolar"))),
    "dead-units": (("competitive:weights=0 0; 90 90", BLOBS, None), ("competitive:units=2", BLOBS, None)),
    "remembers": (("competitive", *GATES["xor"]), ("competitive", *lr.dataset("blobs:n=60"))),
    "overload": (("hebb:network=hopfield", PATTERNS, None), ("pseudo-inverse:network=hopfield", PATTERNS, None)),
    "stored": (
        ("hebb:network=hopfield", PATTERNS[:3], None),
        ("hebb:network=hopfield", np.vstack([PATTERNS, PATTERNS[::-1] * PATTERNS[0]]), None),
    ),
    "spurious": (("hebb:network=hopfield", PATTERNS, None), ("hebb:network=hopfield", PATTERNS[:3], None)),
}


@pytest.mark.parametrize("kind", CASES)
def test_it_fires_only_where_it_should(kind):
    found = [lr.diagnose(lr.network(rule).fit(X, y), X, y) for rule, X, y in CASES[kind]]
    assert kind in found[0].kinds and kind not in found[1].kinds, found


def test_the_ends_of_recall():
    net = lr.Hopfield().fit(PATTERNS[:3])
    assert lr.diagnose(net, -PATTERNS[:1]) == "Recall ended in the inverse of a stored pattern (pattern 1)."
    assert lr.diagnose(net, [np.sign(PATTERNS[:3].sum(axis=0))]).kinds == ["mixture"]
    assert [
        lr.diagnose(lr.Hopfield(update=how).fit([[1, -1]]), [[1, 1]]).kinds == ["cycle"] for how in ("sync", "async")
    ] == [True, False]


def test_novikoffs_bound_for_and():
    proof = lr.separability(*GATES["and"])
    assert (proof.bound, proof.margin) == (51, pytest.approx(17**-0.5))
    assert "at most 51 updates" in lr.diagnose(lr.network("perceptron").fit(*GATES["and"]), *GATES["and"])


@pytest.mark.parametrize(("inputs", "separable"), [(1, 4), (2, 14), (3, 104), (4, 1882)])
def test_the_count_of_separable_boolean_functions(inputs, separable):
    """Swapping or negating inputs keeps a function separable, so one of each such family is decided."""
    X, size = np.array(list(itertools.product((0, 1), repeat=inputs))), 2**inputs
    tables = np.arange(2**size)[:, None] >> np.arange(size) & 1
    moves = [
        (X[:, order] ^ flip) @ 2 ** np.arange(inputs)[::-1]
        for order in itertools.permutations(range(inputs))
        for flip in X
    ]
    families, counts = np.unique(np.min([tables @ 2**move for move in moves], axis=0), return_counts=True)
    assert sum(count for family, count in zip(families, counts) if lr.separability(X, tables[family])) == separable


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, 1e6)])
def test_the_witness_is_small_and_cannot_be_split(scale, offset):
    X = MOONS.X * scale + offset
    rows = list(lr.separability(X, MOONS.y).rows)
    assert 2 <= len(rows) <= 4 and not lr.separability(X[rows], MOONS.y[rows])
    assert all(
        lr.separability(X[rest], MOONS.y[rest]) for rest in map(list, itertools.combinations(rows, len(rows) - 1))
    )
    assert lr.separability(X, MOONS.X[:, 0] > 0.3)


def test_large_data_is_proved_only_on_request():
    X, y = lr.dataset("moons:n=20000")
    net = lr.network("perceptron", epochs=1).fit(X, y)
    assert [lr.diagnose(net, X, y, thorough=asked).kinds[1] for asked in (False, True)] == [
        "likely-not-separable",
        "not-separable",
    ]

"""Each finding that needs no experiment has a case in which it fires, and one in which it must not."""

import itertools
import re
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score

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
    "underfit": (("delta", *lr.dataset("sine")), ("backprop", *lr.dataset("sine"))),
    "overfit": (("backprop:validation=0.5,epochs=1500,l2=0", *NOISY), ("backprop:validation=0.5,epochs=100", *MOONS)),
    "growth": (("hebb", CLOUD, None), ("oja", CLOUD, None)),
    "one-answer": (("backprop:l2=5,epochs=50", *MOONS), ("delta", *MOONS)),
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
    found = [lr.diagnose(lr.network(rule).fit(X, y), X, y, experiments=False) for rule, X, y in CASES[kind]]
    assert kind in found[0].kinds and kind not in found[1].kinds, found


def test_the_ends_of_recall():
    net = lr.Hopfield().fit(PATTERNS[:3])
    assert lr.diagnose(net, -PATTERNS[:1]).startswith("Recall ended in the inverse of a stored pattern (pattern 1).")
    assert lr.diagnose(net, [np.sign(PATTERNS[:3].sum(axis=0))]).kinds[0] == "mixture"
    assert [
        lr.diagnose(lr.Hopfield(update=how).fit([[1, -1]]), [[1, 1]]).kinds[0] == "cycle" for how in ("sync", "async")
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


def test_a_sample_of_large_data_proves_only_that_no_line_exists():
    X, y = lr.dataset("moons:n=20000")
    found = lr.diagnose(lr.network("pseudo-inverse").fit(X, y), X, y)
    rows = [int(row) - 1 for row in re.search(r"split rows ([\d, ]+)", found)[1].split(",")]
    assert found.brief == "not linearly separable" and not lr.separability(X[rows], y[rows])
    y = X[:, 0] > 1.2
    net = lr.network("hebb").fit(X, y)
    assert net.score(X, y) < 1 and "separable" not in lr.diagnose(net, X, y, experiments=False)
    assert "separable" in lr.diagnose(net, X, y, thorough=True, experiments=False).kinds


def test_a_proof_must_account_for_the_size_of_the_failure():
    X, y = np.vstack([MOONS.X, MOONS.X[:1]]), np.append(MOONS.X[:, 0] > 0.5, MOONS.X[0, 0] <= 0.5)
    found = lr.diagnose(lr.network("perceptron", noise=30, epochs=5).fit(X, y), X, y, experiments=False)
    assert found.brief == "" and "equal inputs" not in found and "That is not the whole cause" in found
    assert lr.diagnose(lr.network("knn").fit(X, y), X, y).brief == "equal inputs, different labels"


def test_a_rare_class_that_is_never_answered():
    X, y = CLOUD, np.arange(100) % 20 == 0
    net = lr.network("pseudo-inverse").fit(X, y)
    assert net.score(X, y) == 0.95 and "It answers False, the majority class, to every row." in lr.diagnose(net, X, y)


def test_a_series_is_judged_against_its_last_value():
    walk = np.random.default_rng(0).normal(size=400).cumsum()
    X, y = np.column_stack([walk[:-2], walk[1:-1]]), walk[2:]
    found = lr.diagnose(lr.network("pseudo-inverse").fit(X, y), X, y)
    assert f"Repeating the last value of the series gives R² {r2_score(y, X[:, 1]):.3f}." in found and not found.cure


def test_test_rows_from_another_region_are_not_called_overfitting():
    x = np.linspace(0, 1, 30)[:, None]
    net = lr.network("pseudo-inverse").fit(x, x[:, 0] ** 2)
    found = lr.diagnose(net, x, x[:, 0] ** 2, test=(x + 2, (x[:, 0] + 2) ** 2))
    assert found.kinds == ["outcome", "different-rows"] and "overfit" not in found


def test_traces_that_have_nothing_wrong():
    X, y = [[1, 0, 0, 0], [1, 1, 0, 0], [0, 0, 0, 1], [0, 0, 1, 1]], [[1, 0], [1, 0], [0, 1], [0, 1]]
    assert not re.search("underfit|R² 0\\.", (reason := lr.trace("hebb", X, y, bias=False).reason))
    assert "every pair is recalled" in reason or "every row is right" in reason
    assert lr.trace("hebb", weights="0 1; 1 0", probe="1 1").reason.kinds == ["fixed-point"]


def test_what_is_said_of_a_plug_in_was_measured():
    @dataclass(frozen=True)
    class Correlating(lr.SynapticRule):
        rate: float = 1.0

        def change(self, s):
            return self.rate * s.d * s.x

    @dataclass(frozen=True)
    class Anti(lr.SynapticRule):
        rate: float = 0.001

        def change(self, s):
            return -self.rate * s.y * s.x

    assert "unstable" not in lr.diagnose(lr.network(Correlating).fit(*GATES["and"]), *GATES["and"]).kinds
    found = lr.diagnose(lr.network(Anti, epochs=3).fit(CLOUD), CLOUD)
    assert found.kinds == ["outcome", "learned", "shrinking"]


def figures(diagnosis):
    return [float(text) for text in re.findall(r"\d+\.\d+", diagnosis.findings[1].text)]


def test_a_hebbian_layer_is_set_beside_the_principal_components():
    X = lr.dataset("iris").X
    net, pca = lr.network("sanger", units=2, scale="center", epochs=2).fit(X), PCA(2).fit(X)
    w, centred = net.weights_[0], X - X.mean(axis=0)
    explained = 100 * (centred @ np.linalg.pinv(w) @ w).var(axis=0).sum() / X.var(axis=0).sum()
    cosine, best = abs(w[0] @ pca.components_[0]) / np.linalg.norm(w[0]), 100 * pca.explained_variance_ratio_.sum()
    assert figures(lr.diagnose(net, X, experiments=False)) == [round(cosine, 4), round(explained, 1), round(best, 1)]
    assert lr.diagnose(lr.network("oja", epochs=10).fit(CLOUD + 5), CLOUD + 5).cure == {"scale": "center"}


def test_prototypes_are_set_beside_k_means():
    net = lr.network("competitive", units=3).fit(BLOBS)
    best = KMeans(3, n_init=10, random_state=0).fit_transform(BLOBS).min(axis=1).mean()
    single = np.linalg.norm(BLOBS - BLOBS.mean(axis=0), axis=1).mean()
    expected = pytest.approx([net.quantization_error(BLOBS), single, best], rel=0.02)
    assert figures(lr.diagnose(net, BLOBS)) == expected
    unordered = lr.diagnose(lr.network("som", units=(5, 5), epochs=10, rate=1e-6).fit(CLOUD), CLOUD)
    assert unordered.brief == "too low a rate" and "topographic error" in unordered


def test_a_machine_is_set_beside_units_without_links():
    X = np.array([[1, 1, 0, 0], [0, 0, 1, 1]])
    net = lr.network("rbm", hidden=2, epochs=1).fit(X)
    found = lr.diagnose(net, X)
    assert figures(found) == [round(net.kl_divergence(X), 4), round(3 * np.log(2), 4)]  # 4 bits against 1
    assert found.brief == "too few epochs"


def test_the_selectivity_of_a_bcm_unit():
    net = lr.network("bcm", epochs=1).fit(np.eye(4))
    answers = np.abs(net.weights_[0][0])
    expected = [round(1 - answers.mean() / answers.max(), 3), 0.75]
    assert figures(lr.diagnose(net, np.eye(4), experiments=False)) == expected

"""Hebbian feature learning and competitive learning."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import learnrules as lr


@pytest.mark.parametrize("scale", [0.001, 1, 1000])
@pytest.mark.parametrize(("rule", "count"), [("oja", 1), ("sanger", 3)])
@pytest.mark.parametrize("inputs", [5, 20])
def test_principal_directions(rule, count, scale, inputs):
    X = lr.dataset(f"gaussian:inputs={inputs},scale={scale}").X
    w, axes = lr.network(rule).fit(X).weights_[0], np.linalg.eigh(X.T @ X)[1][:, ::-1]
    assert len(w) == count and (np.abs(np.diag(w @ axes)) / np.linalg.norm(w, axis=1) > 0.99).all()
    assert_allclose(np.linalg.norm(w, axis=1), 1, atol=0.02)


def test_covariance_is_the_covariance():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 3)) + 5, rng.normal(size=30) + 2
    assert_allclose(lr.network("covariance").fit(X, y).weights_[0][0], 30 * np.cov(X.T, y, bias=True)[-1, :3])


def test_decay_bounds_hebbian_weights():
    net = lr.network("hebb", rate=0.3, decay=0.1, epochs=400, bias=False, task="regress").fit([[1, 0]], [1])
    assert_allclose(net.weights_[0], [[0.3 / 0.1, 0]])


def test_winners_end_at_the_centres_of_their_clusters():
    X, y = lr.dataset("blobs:classes=3")
    net = lr.network("competitive", units=3, conscience=1).fit(X, y)
    assert net.score(X, y) > 0.99
    assert_allclose(net.weights_[0], [X[y == label].mean(axis=0) for label in net.unit_labels_], atol=0.1)


def test_unit_length_is_a_setting_of_its_own():
    X = lr.dataset("circles").X * 3
    for metric in ("dot", "euclidean"):
        lengths = [
            np.linalg.norm(lr.network("competitive", metric=metric, normalize=unit).fit(X).weights_[0], axis=1)
            for unit in (True, False)
        ]
        assert_allclose(lengths[0], 1)
        assert lengths[1].max() > 2


def test_equal_distances_go_to_the_first_unit():
    assert lr.network("competitive", weights=[[0.1], [0.3]], epochs=0).fit([[0.2]]).predict([[0.2]]).tolist() == [0]


@pytest.mark.parametrize("scale", [0.001, 1000])
def test_a_conscience_revives_dead_units(scale):
    X, start = scale * lr.dataset("blobs").X, scale * np.array([[0, 0], [50, 50], [60, 60]])
    assert [len(set(lr.network("competitive", weights=start, conscience=c).fit(X).predict(X))) for c in (0, 1)] == [
        1,
        3,
    ]


@pytest.mark.parametrize(
    ("topology", "units", "winner", "moved"),
    [
        ("line", 9, 0, [0, 1]),
        ("ring", 9, 0, [0, 1, 8]),
        ("grid", "3x3", 0, [0, 1, 3, 4]),
        ("hex", "3x3", 4, [1, 2, 3, 4, 5, 7, 8]),
    ],
)
def test_who_learns_with_the_winner(topology, units, winner, moved):
    net = lr.network(
        "som", topology=topology, units=units, neighbourhood="box", radius=1, weights=np.arange(9)[:, None]
    )
    assert np.flatnonzero(next(net.steps([[winner + 0.1]])).change[0]).tolist() == moved


def test_a_map_matches_a_plain_loop():
    rng = np.random.default_rng(1)
    X, w, places = rng.normal(size=(40, 20)), rng.normal(size=(12, 20)), np.indices((3, 4)).reshape(2, -1).T
    net = lr.network("som", units=(3, 4), weights=w.copy(), rate=0.3, radius=1.5, epochs=1, order="given").fit(X)
    for x in X:
        gaps = ((places - places[np.linalg.norm(w - x, axis=1).argmin()]) ** 2).sum(axis=1)
        w += 0.3 * np.exp(-gaps / (2 * 1.5**2))[:, None] * (x - w)
    assert_allclose(net.weights_[0], w, atol=1e-12)


def test_the_errors_of_a_map():
    net = lr.network("som", weights=[[0], [2], [1]], epochs=0).fit([[0]])
    assert net.quantization_error([[0.2], [1.6]]) == pytest.approx(0.3)
    assert net.topographic_error([[0.2], [1.6]]) == 0.5
    assert_array_equal(net.u_matrix(), [2, 1.5, 1])


def test_a_default_map_unfolds():
    X = np.random.default_rng(2).random((1000, 2))
    net = lr.network("som").fit(X)
    assert net.topographic_error(X) < 0.1 and net.quantization_error(X) < 0.045  # an even lattice gives 0.038

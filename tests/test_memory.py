"""k-NN against brute force, and radial basis functions."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.model_selection import LeaveOneOut, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

import learnrules as lr


def brute(Q, X, metric):
    return cdist(Q, X, {"manhattan": "cityblock"}.get(metric, metric)) * (X.shape[1] if metric == "hamming" else 1)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine", "hamming"])
@pytest.mark.parametrize(("rows", "queries", "inputs"), [(30, 5, 3), (2500, 300, 21), (9000, 2500, 2)])
def test_distances_match_brute_force(metric, rows, queries, inputs):
    rng = np.random.default_rng(0)
    X, Q = (rng.normal(size=(n, inputs)).round(0 if metric == "hamming" else 9) for n in (rows, queries))
    found, _ = lr.network("knn", k=4, metric=metric).fit(X, X[:, 0]).kneighbors(Q)
    assert_allclose(found[:300], np.sort(brute(Q[:300], X, metric))[:, :4], atol=1e-13)


@pytest.mark.parametrize(
    ("kind", "offset", "scale"), [(np.float32, 0, 1), (float, 1e8, 1), (float, 0, 1e-30), (np.float32, 100, 1e15)]
)
@pytest.mark.parametrize("rank", [5, 300])
def test_pruning_loses_no_neighbour(kind, offset, scale, rank):
    rng = np.random.default_rng(1)
    points = ((rng.normal(size=(9000, rank)) @ rng.normal(size=(rank, 300)) + offset) * scale).astype(kind)
    X, Q = points[:6000], points[5900:]
    _, indices = lr.network("knn", k=3).fit(X, np.arange(6000) % 2).kneighbors(Q)
    assert_array_equal(indices[:200], np.argsort(cdist(Q[:200], X))[:, :3])


@pytest.mark.parametrize(
    ("ours", "theirs"), [("uniform", "uniform"), ("inverse", "distance"), ("inverse-square", lambda d: d**-2.0)]
)
def test_votes_match_scikit_learn(ours, theirs):
    rng = np.random.default_rng(2)
    X, Q, y, values = (
        rng.normal(size=(80, 3)),
        rng.normal(size=(40, 3)),
        rng.integers(3, size=80),
        rng.normal(size=(80, 2)),
    )
    assert_allclose(
        lr.network("knn", k=5, weighting=ours).fit(X, y).predict_proba(Q),
        KNeighborsClassifier(weights=theirs).fit(X, y).predict_proba(Q),
    )
    assert_allclose(
        lr.network("knn", k=5, weighting=ours).fit(X, values).predict(Q),
        KNeighborsRegressor(weights=theirs).fit(X, values).predict(Q),
    )


@given(
    st.lists(st.tuples(st.integers(0, 3), st.integers(0, 3), st.integers(0, 2)), min_size=3, max_size=14),
    st.integers(1, 3),
)
def test_ties_follow_the_stated_rule_whatever_the_order_of_the_rows(table, k):
    """The oracle works in whole numbers, while the network gets tenths with their rounding errors."""
    X, y, Q = np.array(table)[:, :2], np.array(table)[:, 2], list(itertools.product(range(4), repeat=2))
    expected = []
    for query in Q:
        ranked = sorted((int(((x - query) ** 2).sum()), *x, label) for x, label in zip(X, y))
        voters = [row[-1] for row in ranked if row[0] <= ranked[k - 1][0]]
        expected.append(max(voters, key=voters.count))
    for order in (slice(None), slice(None, None, -1)):
        net = lr.network("knn", k=k, task="classify").fit(X[order] * 0.1 + 1000, y[order])
        assert net.predict(np.array(Q) * 0.1 + 1000).tolist() == expected


def test_an_exact_match_is_at_distance_zero_and_alone_votes():
    X = np.random.default_rng(3).normal(size=(400, 30)) + 1e4
    net = lr.network("knn", k=3, weighting="inverse").fit(X, X[:, 0])
    assert not net.kneighbors(X)[0][:, 0].any()
    assert_array_equal(net.predict(X), X[:, 0])


def test_leave_one_out_matches_scikit_learn():
    X, y = lr.dataset("moons:n=60,noise=0.3")
    for k in (1, 5):
        expected = 1 - cross_val_score(KNeighborsClassifier(k), X, y, cv=LeaveOneOut()).mean()
        assert lr.network("knn").fit(X, y).leave_one_out(k) == pytest.approx(expected)


def test_a_row_left_out_does_not_break_its_own_tie():
    assert lr.network("knn").fit([[0], [1], [2.5]], list("aba")).leave_one_out(2) == 1


def test_crowds_of_equal_rows_all_vote():
    rng = np.random.default_rng(4)
    X, Q = rng.integers(2, size=(30_000, 2)), rng.random((3000, 2))
    y, cells = rng.random(30_000) < 0.2 + 0.6 * X[:, 0], X @ [2, 1]
    shares, net = np.bincount(cells, y) / np.bincount(cells), lr.network("knn", k=3).fit(X, y)
    assert_allclose(net.predict_proba(Q)[:, 1], shares[Q.round().astype(int) @ [2, 1]])
    assert net.leave_one_out() == np.mean(y != X[:, 0])
    values = rng.normal(size=30_000)
    assert_allclose(
        lr.network("knn").fit(X, values).predict(X), (np.bincount(cells, values) / np.bincount(cells))[cells]
    )


def test_distances_that_overflow_are_refused():
    with pytest.raises(lr.DataError, match="overflow"):
        lr.network("knn").fit([[1e200], [2e200]], ["a", "b"]).predict([[1.9e200]])
    assert lr.network("knn", scale="minmax").fit([[1e200], [2e200]], ["a", "b"]).predict([[1.9e200]]) == "b"


def test_a_memory_takes_new_labels_and_keeps_its_own_copy():
    X = np.array([[0.0], [1.0]])
    net = lr.network("knn").fit(X, ["a", "b"]).partial_fit([[5]], ["longer"])
    X[:] = 9
    assert net.predict([[0], [1], [6]]).tolist() == ["a", "b", "longer"]


def test_rbf_on_every_row_is_the_interpolant():
    X, y = lr.dataset("sine:n=8")
    net = lr.network("rbf", centres="samples", units=8, width=0.7).fit(X, y)
    assert_allclose(net.transform(X), np.exp(-cdist(X, X, "sqeuclidean") / (2 * 0.7**2)))
    assert_allclose(net.predict(X), y, atol=1e-9)


@pytest.mark.parametrize("rule", ["rbf", "rbf:centres=samples", "rbf:readout=delta", "lvq"])
def test_iris_under_cross_validation(rule):
    assert lr.cross_validate(lr.network(rule), *lr.dataset("iris")).mean() >= 0.9

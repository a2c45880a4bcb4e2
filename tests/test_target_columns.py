"""Targets in columns of yes and no: one-hot classes, and several outputs that are classified separately."""

import json

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, get_scorer
from sklearn.neighbors import KNeighborsClassifier

import learnrules as lr

CLASSES = np.arange(30) % 3
X = np.random.default_rng(0).normal(size=(30, 2)) + np.array([[0, 2], [2, -1], [-2, -1]])[CLASSES]
SIGNS = (X > 0).astype(int)

pytestmark = pytest.mark.usefixtures("uncompiled")


@pytest.mark.parametrize("rule", ["perceptron:epochs=3", "backprop:epochs=3", "lvq:epochs=3", "knn", "rbf"])
@pytest.mark.parametrize("low", [0, -1])
def test_one_hot_targets_are_classes_and_come_back_as_they_went_in(rule, low, tmp_path):
    rows = np.where(np.eye(3), 1, low)
    net = lr.network(rule).fit(X, rows[CLASSES])
    coding = {"coding": net.settings_["coding"]} if rule.startswith("perceptron") else {}
    labels = lr.network(rule, **coding).fit(X, CLASSES).predict(X)
    net.save(tmp_path / "m.lr")
    assert (net.settings_["task"], net.classes_.tolist()) == ("classify", [0, 1, 2])
    assert lr.load(tmp_path / "m.lr").predict(X).tolist() == rows[labels].tolist()
    assert net.score(X, rows[CLASSES]) == net.score(X, CLASSES) == accuracy_score(CLASSES, labels)


def test_one_hot_targets_in_pieces_folds_and_sweeps():
    Y = np.eye(3)[CLASSES]
    net = lr.network("knn", k=1)
    assert lr.cross_validate(net, X, Y, 3).tolist() == lr.cross_validate(net, X, CLASSES, 3).tolist()
    assert lr.split((X, Y), 0.2)[1].y.sum(axis=0).tolist() == [2, 2, 2]
    for row in range(30):
        net.partial_fit(X[[row]], Y[[row]])
    assert net.predict(X).tolist() == Y.tolist()
    assert "every row is right" in lr.diagnose(net, X, Y)
    with pytest.raises(lr.DataError, match="just one of 3 columns"):
        net.partial_fit(X[:1], [[1, 1, 0]])


def test_yes_no_outputs_are_classified_each_by_itself():
    net = lr.network("knn", k=5).fit(X, SIGNS)
    theirs = KNeighborsClassifier(5).fit(X, SIGNS)
    assert (net.settings_["task"], net.predict(X).tolist()) == ("classify", theirs.predict(X).tolist())
    assert net.score(X, SIGNS) == get_scorer("accuracy")(net, X, SIGNS) == theirs.score(X, SIGNS)
    fitted = LinearRegression().fit(X, SIGNS).predict(X)
    np.testing.assert_allclose(lr.network("pseudo-inverse").fit(X, SIGNS).decision_function(X), fitted - 0.5)
    np.testing.assert_allclose(lr.network("pseudo-inverse", task="regress").fit(X, SIGNS).predict(X), fitted)
    with pytest.raises(lr.DataError, match="one label or one-hot class"):
        lr.network("lvq").fit(X, SIGNS)


def test_a_half_adder_is_no_regression(cli, folder):
    (folder / "f.csv").write_text("x1,x2,target1,target2\n0,0,0,0\n0,1,0,1\n1,0,0,1\n1,1,1,0\n")
    run = json.loads(cli("train backprop f.csv --save m.lr --json").stdout)
    assert (run["task"], run["train"]["accuracy"], "r2" in run["train"]) == ("classify", 1, False)
    assert json.loads(cli("predict m.lr f.csv --json").stdout)["predictions"] == [[0, 0], [0, 1], [0, 1], [1, 0]]
    assert lr.network("knn", k=1).fit(*lr.dataset("f.csv", rows="2-4")).decision_function([[1, 1]]).shape == (1, 2)


def test_a_poor_run_on_one_hot_targets_is_diagnosed():
    Y = np.eye(3)[CLASSES]
    net = lr.network("perceptron", epochs=0).fit(X, Y)
    assert "It answers 0 to every row" in lr.diagnose(net, X, Y, experiments=False)

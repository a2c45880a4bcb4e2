"""From features back to inputs, against scikit-learn and direct calculations."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.decomposition import PCA
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import learnrules as lr

IRIS = np.array(lr.dataset("iris").X)
BITS = (np.random.default_rng(0).random((12, 5)) < 0.5).astype(float)


def test_principal_directions_give_the_reconstruction_of_pca():
    oracle = make_pipeline(StandardScaler(), PCA(2)).fit(IRIS)
    net = lr.network("sanger", scale="standard", weights=[oracle[1].components_], epochs=0).fit(IRIS)
    codes = np.array([[0, 0], [1, -2.5]])
    assert_allclose(net.inverse_transform(codes), oracle.inverse_transform(codes))
    assert_allclose(net.reconstruct(IRIS), oracle.inverse_transform(oracle.transform(IRIS)))


def test_ojas_rule_in_a_pipeline_comes_near_pca():
    learned = make_pipeline(StandardScaler(), lr.network("oja", epochs=20)).fit(IRIS)
    best = make_pipeline(StandardScaler(), PCA(1)).fit(IRIS)
    errors = [np.mean((one.inverse_transform(one.transform(IRIS)) - IRIS) ** 2) for one in (learned, best)]
    assert errors[0] == pytest.approx(errors[1], rel=0.02)


def test_units_with_the_same_weights_count_once():
    net = lr.network("oja", weights=[[[0.6, 0.8], [0.6, 0.8]]], units=2, epochs=0).fit([[3, 4]])
    assert_allclose(net.reconstruct([[3, 4], [4, -3]]), [[3, 4], [0, 0]], atol=1e-12)


@pytest.mark.parametrize("scale", ["standard", "minmax", "center"])
def test_an_autoencoder_decodes_from_its_narrowest_layer_into_the_datas_units(scale):
    net = lr.network("backprop", task="autoencode", hidden="3-2-5", output="linear", scale=scale, epochs=2).fit(IRIS)
    offset = IRIS.min(axis=0) if scale == "minmax" else IRIS.mean(axis=0)
    divisor = {"standard": IRIS.std(axis=0), "minmax": np.ptp(IRIS, axis=0), "center": 1}[scale]
    (w, v), (b, c), codes = net.weights_[2:], net.biases_[2:], np.array([[0.3, -0.7]])
    assert_allclose(net.inverse_transform(codes), (np.tanh(codes @ w.T + b) @ v.T + c) * divisor + offset)
    assert_allclose(net.reconstruct(IRIS), net.outputs(IRIS) * divisor + offset)


def test_an_rbm_goes_up_as_scikit_learns_does_and_down_by_probabilities():
    oracle = BernoulliRBM(3, n_iter=20, random_state=0).fit(BITS)
    given = {"weights": [oracle.components_], "biases": [oracle.intercept_hidden_, oracle.intercept_visible_]}
    chances = expit(oracle.transform(BITS) @ oracle.components_ + oracle.intercept_visible_)
    assert_allclose(lr.network("rbm", epochs=0, **given).fit(BITS).reconstruct(BITS), chances)
    signed = 2 * BITS - 1
    assert_allclose(lr.network("rbm", epochs=0, **given).fit(signed).reconstruct(signed), 2 * chances - 1)


def test_samples_for_a_label_follow_the_machines_distribution_given_that_label():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], ["a", "b", "c", "c"]
    w = np.array([[3.0, -2, -3, 0, 3], [-1, 2.5, 0, 3, -2]])
    net = lr.network("rbm", weights=[w], epochs=0).fit(X, y)
    for label, code in zip("abc", np.eye(3)):
        odds = np.prod(1 + np.exp(np.hstack([X, np.tile(code, (4, 1))]) @ w.T), axis=1)
        shares = np.bincount(net.sample(4000, sweeps=20, label=label) @ [2, 1], minlength=4) / 4000
        assert_allclose(shares, odds / odds.sum(), atol=4 * 0.5 / 4000**0.5)  # four standard errors
    with pytest.raises(lr.SettingError, match="must be one of"):
        net.sample(label="d")
    with pytest.raises(lr.SettingError, match="without labels"):
        lr.network("rbm", epochs=0).fit(X).sample(label=0)


@pytest.mark.parametrize(
    "rule", ["som:units=2x3,scale=standard", "competitive:metric=dot", "fuzzy-art:complement=true"]
)
def test_a_row_comes_back_as_the_prototype_of_its_cluster(rule):
    net = lr.network(rule, epochs=1).fit(IRIS)
    assert_array_equal(net.inverse_transform(net.transform(IRIS)), net.report().points()[net.predict(IRIS)])


@pytest.mark.parametrize("rule", ["perceptron", "backprop", "rbf", "knn", "boltzmann"])
def test_there_is_no_way_down_where_it_means_nothing(rule):
    net = lr.network(rule, **{} if rule in ("rbf", "knn") else {"epochs": 1})
    assert not hasattr(net, "inverse_transform")
    assert not hasattr(net.fit(BITS, BITS[:, 0]), "reconstruct")


def test_codes_are_checked():
    net = lr.network("rbm", hidden=3, epochs=0)
    with pytest.raises(lr.LearnRulesError, match="not fitted"):
        net.inverse_transform([[0, 0, 0]])
    net.fit(BITS)
    for codes, message in [([[0, 1]], "needs 3 columns"), ([[0, 1, np.nan]], "codes"), ([0, 1, 0], "table")]:
        with pytest.raises(lr.DataError, match=message):
            net.inverse_transform(codes)


def test_a_map_gives_each_rows_cell(cli, folder):
    (folder / "towns.csv").write_text("name,x,y\nAby,0,0\nBro,2,0\nEd,1,1\n")
    rows = lr.dataset("towns.csv", supervised=False)
    grid = [[x, y] for y in range(2) for x in range(3)]
    net = lr.network("som", units="2x3", weights=[grid], epochs=0).fit(rows.X)
    assert net.cells(rows.X).tolist() == [[0, 0], [0, 2], [1, 1]]
    net.save("map")
    lines = cli("predict map towns.csv").stdout.splitlines()
    assert lines == ["name,prediction,row,column", "Aby,0,0,0", "Bro,2,0,2", "Ed,4,1,1"]
    found = json.loads(cli("predict map towns.csv --json").stdout)
    assert found == {"predictions": [0, 2, 4], "row": [0, 0, 1], "column": [0, 2, 1]}

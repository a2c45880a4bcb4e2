"""The deep belief net, against lone RBMs and sums over all states."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

import learnrules as lr

LETTERS = lr.dataset("letters").X[:4]


@pytest.fixture(scope="module")
def letters():
    """A net that has learned four noisy letters, and new rows to test it on."""
    y = np.tile(np.arange(4), 50)
    train, test = (lr.spoil(LETTERS[y], 0.1, seed) for seed in (0, 1))
    return lr.network("dbn", hidden=[30, 30, 40]).fit(train, y), test, y


def test_it_classifies_new_rows_and_generates_each_class(letters):
    net, X, y = letters
    assert net.score(X, y) > 0.95
    for label in range(4):
        assert np.mean((net.sample(20, label=label) @ LETTERS.T).argmax(axis=1) == label) >= 0.9
    assert_array_equal(net.sample(3, label=1), net.sample(3, label=1))
    with pytest.raises(lr.SettingError, match="label must be one of"):
        net.sample(label=7)


def test_going_up_and_down_removes_the_noise(letters):
    net, X, y = letters
    assert np.mean(np.sign(net.inverse_transform(net.transform(X))) == LETTERS[y]) > 0.97


def test_its_picture_has_a_line_for_each_class(letters):
    net, X, y = letters
    ax = lr.plots.draw(net, lr.Dataset("letters", X, y, shape=(10, 10))).axes[0]
    assert {"0", "1", "2", "3"} <= {text.get_text() for text in ax.texts}


def test_the_labels_probabilities_are_sums_over_the_top_states():
    X, y = np.random.default_rng(0).random((9, 4)), np.arange(9) % 3
    net = lr.network("dbn", hidden="3-5", epochs=5).fit(X, y)
    w, hidden_biases, visible_biases = net.classifier_
    features = expit(X @ net.weights_[0].T + net.biases_[0])
    shares = np.zeros((9, 3))
    for label, h in itertools.product(range(3), itertools.product([0, 1], repeat=5)):
        v = np.hstack([features, np.tile(np.eye(3)[label], (9, 1))])
        shares[:, label] += np.exp(v @ w.T @ h + hidden_biases @ h + v @ visible_biases)
    assert_allclose(net.predict_proba(X), shares / shares.sum(axis=1, keepdims=True))


def test_each_rbm_learns_in_turn_from_the_one_below():
    X, y = np.random.default_rng(0).random((4, 3)), np.array([0, 1, 2, 0])
    net = lr.network("dbn", hidden="2-3", epochs=1, rate=0.5, batch="all", order="given")
    first, second, third = net.steps(X, y)
    inputs = np.hstack([expit(X @ first.weights[0].T + first.biases[0]), np.eye(3)[y]])
    assert_allclose(second.x, inputs)
    old = first.weights[1]
    gap = expit(inputs @ old.T).T @ inputs - expit(second.dreams @ old.T).T @ second.dreams
    assert_allclose(second.weights[1], old + 0.5 * gap / 4)
    assert_array_equal(third.weights[0], first.weights[0])
    assert_array_equal(third.weights[1], second.weights[1])  # the last stage changes only a copy
    assert_array_equal(third.old_weights[0], second.weights[1])


def test_a_lower_layer_that_loses_the_inputs_is_diagnosed():
    X, y = lr.dataset("blobs:n=40")
    found = lr.diagnose(lr.network("dbn", hidden="4-4-4", epochs=30).fit(X, y), X, y, experiments=False)
    assert "flat-layer" in found.kinds

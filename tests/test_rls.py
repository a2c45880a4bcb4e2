"""Recursive least squares against direct solutions."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import learnrules as lr


def rows(count=30):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(count, 3))
    return X, X @ rng.normal(size=(3, 2)) + 1 + rng.normal(size=(count, 2))


@pytest.mark.parametrize("forgetting", [1, 0.9])
@pytest.mark.parametrize("bias", [False, True])
def test_it_is_ridge_regression_after_every_row(forgetting, bias):
    X, y = rows()
    A = np.column_stack([X, np.ones((len(X), int(bias)))])
    for n, step in enumerate(lr.network("rls", epsilon=0.5, forgetting=forgetting, bias=bias).steps(X, y), 1):
        weighted = A[:n].T * forgetting ** np.arange(n)[::-1]
        P = np.linalg.inv(weighted @ A[:n] + 0.5 * forgetting**n * np.eye(A.shape[1]))
        found = np.column_stack([*step.weights, *step.biases])[:, : A.shape[1]]
        assert_allclose(found.T, P @ weighted @ y[:n], atol=1e-11)
        assert_allclose(step.P, P, atol=1e-11)
        assert_allclose(step.gain, P @ A[n - 1], atol=1e-11)
    assert n == len(X)


def test_inputs_in_the_millions_keep_their_digits():
    X, y = rows()
    X = X * [1e7, 1, 1e3] + [5e7, 2000, 0]
    A = np.vstack([np.column_stack([X, np.ones(len(X))]), np.sqrt(0.001) * np.eye(4)])
    expected = A[: len(X)] @ np.linalg.lstsq(A, np.vstack([y, np.zeros((4, 2))]))[0]
    assert_allclose(lr.network("rls").fit(X, y).predict(X), expected, atol=1e-5)


def test_forgetting_follows_a_change():
    X = rows(400)[0]
    y = np.append(X[:200] @ [1, 2, 3], X[200:] @ [-1, 0, 1])
    assert_allclose(lr.network("rls", forgetting=0.9).fit(X, y).weights_[0], [[-1, 0, 1]], atol=1e-6)


def test_an_idle_input_under_forgetting_is_explained():
    X = rows(3000)[0] * [1, 1, 0]
    with pytest.raises(lr.DivergedError, match="forgetting nearer to 1"):
        lr.network("rls", forgetting=0.5).fit(X, X[:, 0])


def test_it_classifies_and_says_when_no_line_is_better():
    X, y = lr.dataset("blobs:classes=3")
    assert lr.network("rls").fit(X, y).score(X, y) == 1
    X, y = lr.dataset("xor:coding=bipolar")
    net = lr.network("rls").fit(X, y)
    assert net.score(X, y) == 0.5 and "underfit" in lr.diagnose(net, X, y).kinds


def test_the_trace_shows_a_hand_calculation(cli):
    line = 'trace rls --inputs "1 0; 1 1" --desired "2 3" --epsilon 1 --bias false'
    first, second = json.loads(cli(line + " --json").stdout)["steps"]
    assert_allclose([first["gain"], second["gain"]], [[0.5, 0], [0.2, 0.4]])
    assert_allclose([first["error"], second["error"]], [[2], [2]])
    assert_allclose(second["P"], [[0.4, -0.2], [-0.2, 0.6]])
    text = " ".join(cli(line).stdout.split())
    assert "x2 1 1 0.4 0.8 0.8" in text and "x1 0.4 −0.2 x2 −0.2 0.6" in text

"""Neural gas, LVQ2 and counterpropagation, against direct calculations and k-means."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

import learnrules as lr

RANDOM = np.random.default_rng(0)
X, START, LABELS = RANDOM.normal(size=(30, 3)), RANDOM.normal(size=(6, 3)), RANDOM.integers(3, size=30)


def words(cli, line):
    return " ".join(cli(line).stdout.split())


def test_neural_gas_is_its_formula():
    w = START.copy()
    for reach in np.geomspace(3, 0.2, 4):
        for x in X:
            for rank, unit in enumerate(np.argsort(np.linalg.norm(x - w, axis=1))):
                w[unit] += 0.3 * np.exp(-rank / reach) * (x - w[unit])
    net = lr.network("neural-gas", weights=START, rate=0.3, radius=3, final_radius=0.2, epochs=4, order="given")
    assert_allclose(net.fit(X).weights_[0], w, atol=1e-12)


@pytest.mark.parametrize(("data", "units"), [("iris", 8), ("moons", 16)])
@pytest.mark.parametrize("start", ["samples", "zeros", "far away"])
def test_neural_gas_has_no_dead_units_and_is_as_good_as_k_means(data, units, start):
    rows = np.array(lr.dataset(data).X)
    given = {"weights": np.full((units, rows.shape[1]), 1000.0)} if start == "far away" else {"init": start}
    net = lr.network("neural-gas", units=units, **given).fit(rows)
    best = KMeans(units, n_init=10, random_state=0).fit(rows).transform(rows).min(axis=1).mean()
    assert len(set(net.predict(rows))) == units
    assert net.quantization_error(rows) < 1.05 * best


def test_the_trace_of_neural_gas_shows_ranks_and_the_range(cli):
    text = words(cli, 'trace neural-gas --inputs "1 0" --weights "0 0; 1 1; 3 3"')
    assert "λ winner unit rank" in text and "0.5·0.3679·((1, 0) − (1, 1))" in text and "(2.8647, 2.797)" in text


@pytest.mark.parametrize("either", [False, True])
@pytest.mark.parametrize("window", [0.2, 1])
def test_lvq2_is_its_formula(either, window):
    w, labels, updates = START.copy(), np.arange(6) % 3, 0
    for x, label in zip(X, LABELS):
        distances = np.linalg.norm(x - w, axis=1)
        first, second = np.argsort(distances)[:2]
        right = [unit for unit in (first, second) if labels[unit] == label]
        suits = len(right) == 1 and (either or right == [second])
        if suits and distances[first] / distances[second] > (1 - window) / (1 + window):
            updates += 1
            for unit in (first, second):
                w[unit] += (0.1 if unit in right else -0.1) * (x - w[unit])
    given = {"weights": START, "labels": labels, "rate": 0.1, "epochs": 1, "order": "given"}
    net = lr.network("lvq2", window=window, either=either, **given).fit(X, LABELS)
    assert_allclose(net.weights_[0], w, atol=1e-12)
    assert net.result_.updates == updates > 0


def test_the_edge_of_the_window_is_outside(cli):
    line = 'trace lvq2 --inputs 0.1 --desired b --weights "0; 0.4" --labels "a b" --epochs 1 --json --window '
    assert [json.loads(cli(line + window).stdout)["updates"] for window in ("0.5", "0.51")] == [0, 1]


@pytest.mark.parametrize("classes", [False, True])
def test_counterpropagation_is_a_competition_and_an_outstar(classes):
    D = np.eye(3)[LABELS] if classes else X[:, :2] ** 2
    w, v = START.copy(), np.zeros((D.shape[1], 6))
    for epoch in range(2):
        for x, d in zip(X, D):
            winner = np.linalg.norm(x - w, axis=1).argmin()
            w[winner] += 0.3 * 0.5**epoch * (x - w[winner])
            v[:, winner] += 0.2 * 0.5**epoch * (d - v[:, winner])
    given = {"weights": START, "rate": 0.3, "outstar_rate": 0.2, "factor": 0.5, "epochs": 2, "order": "given"}
    net = lr.network("counterpropagation", **given).fit(X, LABELS if classes else D)
    assert_allclose(net.weights_[0], w, atol=1e-12)
    assert_allclose(net.weights_[1], v, atol=1e-12)
    outputs = v.T[np.linalg.norm(X[:, None] - w, axis=2).argmin(axis=1)]
    assert_allclose(net.predict(X), outputs.argmax(axis=1) if classes else outputs)


def test_the_trace_of_counterpropagation_shows_both_layers(cli):
    start = '--weights "1; 3" --weights "1 1" --epochs 1 --probe 3'
    text = words(cli, f'trace counterpropagation --inputs "0.5; 4" --desired "2; 0.25" {start}')
    assert "0.5·1·(4 − 3) 0.5 3.5" in text and "0.5·1·(0.25 − 1) −0.375 0.625" in text and "2 0.625" in text


def test_given_weights_of_counterpropagation_can_be_run():
    net = lr.network("counterpropagation", weights=[[[0], [4]], [[7, 9]]], epochs=0).fit([[0]])
    assert_array_equal(net.predict([[1], [3]]), [7, 9])


@pytest.mark.parametrize(
    ("rule", "data"), [("lvq2", "iris"), ("counterpropagation", "iris"), ("counterpropagation", "sine")]
)
def test_the_defaults_learn(rule, data):
    rows, y = lr.dataset(data)
    assert lr.network(rule).fit(rows, y).score(rows, y) > 0.95


def test_too_few_units_are_found():
    rows, y = lr.dataset("sine")
    net = lr.network("counterpropagation", units=1).fit(rows, y)
    assert "units" in lr.diagnose(net, rows, y).cure


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("neural-gas iris --radius 0", "above 0"),
        ("neural-gas iris --topology ring", "topology does nothing"),
        ("lvq2 iris --metric dot", "cannot be dot"),
        ('counterpropagation sine --weights "1; 2" --weights "1; 2; 3"', "must be 1 × 2"),
    ],
)
def test_bad_settings_are_refused(line, message, cli):
    assert message in " ".join(cli(f"train {line}", 2).stderr.split())

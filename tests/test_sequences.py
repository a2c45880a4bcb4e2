"""The Elman net and the reservoir, against direct calculations."""

import dataclasses
import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.integrate import simpson
from threadpoolctl import threadpool_limits

import learnrules as lr
from learnrules import plots

both = pytest.mark.parametrize("rule", ["elman", "reservoir"])


def states(weights, biases, X, leak=1.0, h=0.0):
    found = [h + np.zeros(len(biases[0]))]
    for x in X:
        found.append((1 - leak) * found[-1] + leak * np.tanh(weights[0] @ x + weights[1] @ found[-1] + biases[0]))
    return np.array(found[1:])


def outputs(net, X):
    return states(net.weights_, net.biases_, X, net.settings_.get("leak", 1.0)) @ net.weights_[2].T + net.biases_[1]


def rows(count=14):
    rng = np.random.default_rng(0)
    return rng.normal(size=(count, 2)), rng.normal(size=(count, 2))


def short(rule, **settings):
    return lr.network(rule, **{"epochs": 2} if rule == "elman" else {"ridge": 1e-3, "hidden": 20}, **settings)


@pytest.mark.parametrize("batch", [1, 5, "all"])
def test_the_changes_of_an_elman_net_are_minus_its_gradients(batch):
    X, y = rows()
    run = lr.network("elman", hidden=3, batch=batch, rate=0.1, optimizer="sgd", reduce="sum", epochs=1).start(X, y)
    parts, context = [part.copy() for part in [*run.network.weights_, *run.network.biases_]], 0.0

    def loss(taken):
        h = states(parts[:3], parts[3:], X[taken], h=context)
        return 0.5 * np.sum((y[taken] - h @ parts[2].T - parts[4]) ** 2)

    for step in run:
        for part, new in zip(parts, [*step.weights, *step.biases]):
            for place in np.ndindex(part.shape):
                old, sides = part[place], []
                for nudge in (1e-6, -1e-6):
                    part[place] = old + nudge
                    sides.append(loss(step.rows))
                part[place] = old
                assert new[place] - old == pytest.approx(-0.1 * (sides[0] - sides[1]) / 2e-6, abs=1e-8)
        context = states(parts[:3], parts[3:], X[step.rows], h=context)[-1]
        parts = [*step.weights, *step.biases]


@both
@pytest.mark.parametrize("seed", [0, 1])
def test_it_predicts_every_third_bit_and_no_other(rule, seed):
    X, y = lr.dataset("xor-stream")
    net = lr.network(rule, seed=seed).fit(X, y)
    fresh = lr.dataset("xor-stream:n=3000,seed=9")
    right = (net.after().predict(fresh.X) == fresh.y).reshape(-1, 3).mean(axis=0)
    assert right[1] > 0.98 and np.abs(right[[0, 2]] - 0.5).max() < 0.06
    diagnosis = lr.diagnose(net, X, y)
    assert "rows 2, 5, 8" in diagnosis and "conflict" not in diagnosis.kinds


@pytest.mark.parametrize(("hidden", "washout"), [(6, 0), (90, 7)])
def test_the_readout_is_ridge_regression_on_the_states(hidden, washout):
    X, y = rows(60)
    net = lr.network("reservoir", hidden=hidden, ridge=0.3, leak=0.4, washout=washout).fit(X, y)
    H = np.column_stack([states(net.weights_, net.biases_, X, 0.4), np.ones(len(X))])[washout:]
    A, D = np.vstack([H, 0.3**0.5 * np.eye(hidden + 1)]), np.vstack([y[washout:], np.zeros((hidden + 1, 2))])
    assert_allclose(np.column_stack([net.weights_[2], net.biases_[1]]).T, np.linalg.lstsq(A, D)[0], atol=1e-10)


def test_a_long_run_in_blocks_and_threads_gives_the_same_readout(uncompiled):
    X, y = rows(6500)
    net = lr.network("reservoir", hidden=400, ridge=1, washout=2000).fit(X, y)
    H = np.column_stack([states(net.weights_, net.biases_, X, 0.7), np.ones(len(X))])[2000:]
    assert_allclose(net.predict(X)[2000:], H @ np.linalg.solve(H.T @ H + np.eye(401), H.T @ y[2000:]), atol=1e-8)


@pytest.mark.parametrize(("hidden", "tolerance"), [(50, 1e-12), (300, 0.01)])
def test_the_spectral_radius_is_as_asked(hidden, tolerance):
    w = lr.network("reservoir", hidden=hidden, spectral_radius=0.8).fit(*rows()).weights_[1]
    with threadpool_limits(1):
        assert np.abs(np.linalg.eigvals(w)).max() == pytest.approx(0.8, rel=tolerance)


@both
def test_later_rows_go_on_from_the_state_that_the_earlier_left(rule):
    X, y = rows(40)
    net = short(rule).fit(X[:30], y[:30])
    expected = outputs(net, X)
    assert_allclose(net.predict(X), expected, atol=1e-10)
    assert_allclose(net.after(X[:35]).predict(X[35:]), expected[35:], atol=1e-10)
    assert_allclose(net.after().predict(X[30:]), outputs(net, X[30:]), atol=1e-10)
    assert_allclose(net.predict(X[30:]), expected[30:], atol=1e-10)


def test_a_bit_that_equals_the_first_one_does_not_restart_the_sequence():
    X, y = lr.dataset("xor-stream:n=60")
    net = short("reservoir").fit(X, y)
    assert_allclose(net.states(X[:1]), net.states(np.vstack([X, X[:1]]))[-1:])


@both
def test_splits_validation_and_folds_are_in_time(rule, cli, folder):
    X, y = rows(40)
    np.savetxt("rows.csv", np.column_stack([X, y[:, 0]]), delimiter=",")
    found = json.loads(cli(f"train {rule} rows.csv --hidden 4 --test 0.25 --validation 0.2 --save m --json").stdout)
    net = lr.load("m")
    assert_array_equal(net.validation_rows_, np.arange(24, 30))
    assert found["test"]["rmse"] == pytest.approx(np.sqrt(np.mean((outputs(net, X)[30:, 0] - y[30:, 0]) ** 2)))
    first = short(rule).fit(X[:14], y[:14]).after(X[:14]).score(X[14:27], y[14:27])
    assert lr.cross_validate(short(rule), X, y, folds=2)[0] == pytest.approx(first)
    with pytest.raises(lr.SettingError, match="order"):
        lr.network(rule, order="shuffle")


@both
@pytest.mark.parametrize("taps", [1, 3])
def test_a_forecast_feeds_the_answers_back(rule, taps):
    series = list(500 + 100 * np.sin(np.arange(80) / 3))
    X, y = lr.tapped(series, taps)
    net = short(rule).fit(X, y)
    series[-1] = net.predict(X)[-1]
    for _ in range(4):
        series.append(net.predict(lr.tapped([*series, 0], taps)[0])[-1])
    assert_allclose(net.forecast(4, X), series[-4:])


def test_a_forecast_needs_a_series():
    with pytest.raises(lr.DataError, match="next row's inputs"):
        short("reservoir").fit(*rows()).forecast(3)
    with pytest.raises(lr.SettingError, match="cannot continue a series"):
        lr.network("rls").fit(*rows()).forecast(3)


def test_the_reservoir_predicts_and_continues_mackey_glass(cli, folder):
    train, test = lr.split(lr.dataset("mackey-glass"))
    net = lr.network("reservoir").fit(*train)
    repeating = np.sqrt(np.mean((test.X[:, 0] - test.y) ** 2))
    assert np.sqrt(np.mean((net.predict(test.X) - test.y) ** 2)) < repeating / 100
    assert np.abs(net.forecast(30) - test.y[:30]).max() < repeating
    net.save("m")
    assert_allclose(
        json.loads(cli("predict m mackey-glass:n=1600 --ahead 30 --json").stdout)["forecast"],
        net.forecast(30),
        atol=1e-6,
    )
    target, answer, own, _ = plots.draw(net, train).axes[0].lines
    assert_array_equal(target.get_ydata(), train.y[-600:])
    assert_array_equal(answer.get_ydata(), net.predict(train.X)[-600:])
    assert own.get_xdata()[0] == 1301 and own.get_ydata()[0] == pytest.approx(train.y[1300], abs=0.01)


def test_the_built_in_series_follow_their_definitions():
    X, y = lr.dataset("mackey-glass:n=300,horizon=5")
    x = X[:, 0]
    assert_array_equal(x[5:], y[:-5])
    slope = 0.2 * x[:-17] / (1 + x[:-17] ** 10) - 0.1 * x[17:]
    windows = np.lib.stride_tricks.sliding_window_view(slope, 3)
    assert_allclose(x[19:] - x[17:-2], simpson(windows), atol=2e-4)
    bits = lr.dataset("xor-stream:n=30").X.reshape(-1, 3)
    assert_array_equal(bits[:, 2], bits[:, 0] != bits[:, 1])


def test_the_traces_show_a_hand_calculation(cli):
    given = '--inputs "1; 0" --desired "0.5; 1" --weights'
    first = np.tanh(0.5)
    second = np.tanh(0.8 * first)
    late = (1 - second) * (1 - second**2)
    early = (0.5 - first + 0.8 * late) * (1 - first**2)
    text = cli(f'trace elman {given} "0.5 | 0.8 | 1"').stdout
    for number in (first, second, late, early, 0.5 + 0.1 * early, 0.8 + 0.1 * late * first):
        assert f" {number:.4f}".rstrip("0") in text
    assert f"{first**2 + second**2:.4f}" in cli(f'trace reservoir {given} "0.5 | 0.8"').stdout


def test_given_weights_run_without_targets():
    probes = lr.trace("elman", weights="1 | 0.5 | 2", probe="1; 0").probes
    assert_allclose([probe.answer for probe in probes], 2 * np.tanh([1, 0.5 * np.tanh(1)]))


def test_the_default_penalty_keeps_a_short_noisy_series_from_being_memorised():
    noise = np.random.default_rng(0).normal(0, 0.1, 500)
    X, y = lr.tapped(np.sin(np.arange(500) / 4) + noise, 1)
    errors = lr.network("reservoir").fit(X[:150], y[:150]).predict(X[150:]) - y[150:]
    assert errors.std() < 1.5 * noise.std()


@pytest.mark.parametrize("rule", ["elman", "reservoir", "rls"])
def test_the_loss_is_in_the_units_of_the_data(rule):
    X, y = lr.tapped(500 + 80 * np.sin(np.arange(200) / 3), 1)
    net = lr.network(rule, scale="standard").fit(X, y)
    assert net.loss(X, y) == pytest.approx(np.mean((net.predict(X) - y) ** 2) / 2)
    if rule == "elman":
        assert net.history_["loss"][-1] == pytest.approx(net.loss(X, y), rel=0.1)  # its rate has fallen to 0


def test_a_forecast_starts_from_the_last_known_value():
    X, y = lr.tapped(np.sin(np.arange(200) / 3) + np.random.default_rng(0).normal(0, 0.1, 200), 1)
    net = lr.network("reservoir").fit(X[:150], y[:150])
    assert_allclose(net.forecast(1), net.predict(X[150:151]))
    assert_allclose(net.forecast(1, X[:150], np.append(y[:149], 5)), net.predict([[5]]))


def test_the_time_beside_a_series_is_no_input(tmp_path):
    values = np.sin(np.arange(40)).round(3)
    np.savetxt(path := tmp_path / "s.csv", np.column_stack([1950 + np.arange(40) / 4, values]), "%g", ",")
    X, y = lr.dataset(path, taps=1)
    assert X.ravel().tolist() == values[:-1].tolist() and y.tolist() == values[1:].tolist()


def test_the_picture_of_a_series_goes_on_from_where_the_test_rows_begin():
    train, test = lr.split(lr.dataset("mackey-glass:n=500"))
    net = lr.network("reservoir").fit(*train)
    target, _, own, _ = plots.draw(net, dataclasses.replace(train, test=test)).axes[0].lines
    assert_array_equal(target.get_ydata()[-len(test.y) :], test.y)
    assert own.get_xdata()[0] == len(train.y) + 1
    assert_allclose(own.get_ydata()[:10], net.forecast(10))

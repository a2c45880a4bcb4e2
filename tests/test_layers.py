"""Single-layer and multilayer networks, against finite differences, exact fractions and peers."""

import itertools
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Perceptron, SGDRegressor
from sklearn.neural_network import MLPRegressor

import learnrules as lr
from learnrules.networks.engine import arithmetic

SMOOTH = [name for name, kind in lr.Activation.catalogue().items() if not kind.threshold]
SMOOTH += ["sigmoid(steepness=2)", "bipolar-sigmoid(steepness=3)", "ramp(low=-1,high=2)"]
FITTING = [
    (output, name)
    for output in SMOOTH
    for name, loss in lr.Loss.catalogue().items()
    if not loss.outputs or output.partition("(")[0] in loss.outputs
]


def check_gradient(sizes, rows=3, **settings):
    """One plain step at rate 1 must be minus the slope of the penalised loss."""
    rng = np.random.default_rng(0)
    X, D = rng.normal(size=(rows, sizes[0])), rng.dirichlet(np.ones(sizes[-1]), rows)
    start = [rng.normal(size=(b, a)) / a**0.5 for a, b in itertools.pairwise(sizes)]
    fixed = {"weights": start, "biases": [rng.normal(size=b) / 2 for b in sizes[1:]], "task": "regress"}
    fixed |= {"optimizer": "sgd", "batch": "all", "rate": 1} | settings
    stepped, net = (lr.network("backprop", epochs=epochs, **fixed).fit(X, D) for epochs in (1, 0))

    def cost():
        penalty = sum(
            settings.get("l1", 0) * abs(w).sum() + settings.get("l2", 0) * (w**2).sum() / 2 for w in net.weights_
        )
        return net.loss(X, D) + penalty

    for old, new in zip([*net.weights_, *net.biases_], [*stepped.weights_, *stepped.biases_]):
        for place in [*np.ndindex(old.shape)][:: 1 + old.size // 7]:
            value, costs = old[place], []
            for old[place] in (value + 1e-6, value - 1e-6, value):
                costs.append(cost())
            assert value - new[place] == pytest.approx((costs[0] - costs[1]) / 2e-6, abs=1e-7)


@pytest.mark.parametrize(("output", "loss"), FITTING)
@pytest.mark.parametrize("penalty", [{}, {"l1": 0.1}, {"l2": 0.1}], ids=["plain", "l1", "l2"])
def test_gradients_match_finite_differences(output, loss, penalty, uncompiled):
    check_gradient([2, 2, 2], activation="tanh" if output == "softmax" else output, output=output, loss=loss, **penalty)


@pytest.mark.parametrize(("sizes", "rows"), [([37, 13, 7, 3], 11), ([37, 13, 7, 3], 1), ([1100, 130, 7, 3], 300)])
def test_gradients_of_every_size_of_product(sizes, rows):
    check_gradient(sizes, rows, activation="tanh,relu", output="softmax", momentum=0.5 * (rows == 11))


def test_dropout_descends_the_loss_of_the_thinned_network(uncompiled):
    X, D = np.array([[0.3, -0.7]]), [0.4]
    step = next(lr.network("backprop", hidden=8, dropout=0.5, optimizer="sgd", rate=1).steps(X, D))
    mask = 2.0 * (step.layers[0]["y"] != 0)
    assert 0 < np.count_nonzero(mask) < 8

    def cost(w):
        return 0.5 * (D[0] - step.old_weights[1][0] @ (mask * np.tanh(w @ X[0])) - step.old_biases[1][0]) ** 2

    for place in np.ndindex(8, 2):
        nudge = np.zeros((8, 2))
        nudge[place] = 1e-6
        slope = (cost(step.old_weights[0] + nudge) - cost(step.old_weights[0] - nudge)) / 2e-6
        assert step.change[0][place] == pytest.approx(-slope, abs=1e-8)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_momentum_matches_scikit_learn():
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(10, 3)), rng.normal(size=10)
    peer = MLPRegressor(hidden_layer_sizes=[4], activation="tanh", solver="sgd", alpha=0, batch_size=4, shuffle=False)
    peer.set_params(learning_rate_init=0.05, nesterovs_momentum=False, random_state=0).partial_fit(X, y)
    del peer._optimizer
    start = {"weights": [w.T.copy() for w in peer.coefs_], "biases": [b.copy() for b in peer.intercepts_]}
    net = lr.network("backprop", rate=0.05, momentum=0.9, batch=4, order="given", **start)
    for _ in range(5):
        assert_allclose(net.partial_fit(X, y).weights_[0], peer.partial_fit(X, y).coefs_[0].T, atol=1e-12)


def test_adam_matches_the_paper_step_for_step():
    rng = np.random.default_rng(2)
    X, y = rng.normal(size=(6, 3)), rng.normal(size=6)
    w, m, v = np.zeros((3, 3))
    for t, step in enumerate(
        lr.network("delta", optimizer="adam", rate=0.01, bias=False, order="given", epochs=9).steps(X, y), 1
    ):
        g = (w @ X[(t - 1) % 6] - y[(t - 1) % 6]) * X[(t - 1) % 6]
        m, v = 0.9 * m + 0.1 * g, 0.999 * v + 0.001 * g * g
        w = w - 0.01 * m / (1 - 0.9**t) / (np.sqrt(v / (1 - 0.999**t)) + 1e-8)
        assert_allclose(step.weights[0][0], w, atol=1e-13)


@pytest.mark.parametrize("rate", ["0.1", "0.3", "1"])
@pytest.mark.parametrize("mode", ["never", "always"])
def test_all_three_input_gates_match_exact_fractions(rate, mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    X = list(itertools.product((0, 1), repeat=3))
    for outputs in itertools.product((0, 1), repeat=8):
        w, net = [Fraction(0)] * 4, lr.network("perceptron", rate=rate, order="given", epochs=8, stop="none")
        for step, (x, d) in zip(net.steps(X, outputs), itertools.cycle(zip(X, outputs))):
            y = int(sum(a * b for a, b in zip(w, (*x, 1))) > 0)
            w = [a + Fraction(rate) * (d - y) * b for a, b in zip(w, (*x, 1))]
            found = [*step.weights[0][0], *step.biases[0]]
            assert step.y[0] == y and all(abs(a - b) <= 1e-12 * abs(b) for a, b in zip(found, w))
        assert net.predict(X).tolist() == [sum(a * b for a, b in zip(w, (*x, 1))) > 0 for x in X]


@pytest.mark.parametrize("inputs", [3, 40])
def test_a_tie_is_exact_but_a_small_value_is_none(inputs):
    w, rows = np.zeros(inputs), np.zeros((3, inputs))
    w[:3], rows[:, :3] = [0.1, 0.2, -0.3], [[1, 1, 1], [1e-30, 0, 0], [1, 1, 1 - 1e-9]]
    for tie, answers in (("low", [0, 1, 1]), ("high", [1, 1, 1])):
        assert (
            lr.network("perceptron", weights=w, tie=tie, epochs=0).fit(rows, [0, 1, 1]).predict(rows).tolist()
            == answers
        )


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("kind", [np.float32, float])
def test_wide_online_rules_match_scikit_learn(kind):
    rng = np.random.default_rng(3)
    X = rng.normal(size=(200, 37)).astype(kind)
    y, start = X[:, :6].argmax(axis=1), rng.normal(size=(6, 37)).astype(kind)
    peer = Perceptron(max_iter=2, tol=None, shuffle=False).fit(X, y, coef_init=start.copy())
    net = lr.network("perceptron", epochs=2, order="given", weights=start).fit(X, y)
    assert_allclose(net.weights_[0], peer.coef_, atol=1e-4)
    assert_array_equal(net.predict(X), peer.predict(X))
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.01, max_iter=2, tol=None, shuffle=False).fit(
        X, X[:, 0] + 1
    )
    net = lr.network("delta", rate=0.01, epochs=2, order="given").fit(X, X[:, 0] + 1)
    assert_allclose(net.weights_[0][0], peer.coef_, atol=1e-5)
    assert net.weights_[0].dtype == kind


@given(st.floats(-700, 700))
def test_the_exponential(x):
    assert arithmetic.exp(x) == pytest.approx(np.exp(x), rel=1e-15)
    assert lr.activation("tanh")(x / 500) == pytest.approx(np.tanh(x / 500), rel=1e-15)


@pytest.mark.parametrize("name", lr.Activation.catalogue())
def test_no_activation_overflows(name):
    z, function = [-1e300, -1e4, 0, 1e4, 1e300], lr.activation(name)
    assert np.isfinite([function(z), function.derivative(z)]).all()


def test_paired_losses_and_their_gradients():
    rng, paired = np.random.default_rng(4), lr.paired_losses
    assert paired.discriminator([0.5], [0.5])[0] == pytest.approx(np.log(4))
    assert paired.triplet([[0, 0]], [[1, 0]], [[0, 1.2]])[0] == pytest.approx(1 - 1.44 + 1)
    for loss, arguments in [
        (paired.discriminator, rng.random((2, 5))),
        (paired.minimax, rng.random((2, 5))),
        (paired.triplet, rng.normal(size=(3, 6, 2))),
    ]:
        for place in np.ndindex(arguments.shape):
            nudge = np.zeros(arguments.shape)
            nudge[place] = 1e-7
            slope = (loss(*arguments + nudge)[0] - loss(*arguments - nudge)[0]) / 2e-7
            assert np.array(loss(*arguments)[1:])[place] == pytest.approx(slope, abs=1e-5)


@pytest.mark.parametrize(
    ("schedule", "rates"),
    [
        ("constant", [0.4] * 4),
        ("linear", [0.4, 0.3, 0.2, 0.1]),
        ("exponential", [0.4, 0.2, 0.1, 0.05]),
        ("inverse", [0.4, 0.2, 0.4 / 3, 0.1]),
        ([0.3, 0.1], [0.3, 0.1, 0.1, 0.1]),
    ],
)
def test_schedules(schedule, rates):
    net = lr.network(
        "hebb",
        rate=rates[0],
        schedule=schedule,
        factor=0.5 if schedule == "exponential" else None,
        epochs=4,
        task="regress",
    )
    assert_allclose([step.change[0][0, 0] for step in net.steps([[1]], [1])], rates)


@pytest.mark.parametrize("seed", range(3))
def test_the_defaults_fit_a_sine(seed):
    X, y = lr.dataset("sine")
    assert np.sqrt(np.mean((lr.network("backprop", random_state=seed).fit(X, y).predict(X) - y) ** 2)) < 0.05


def test_an_autoencoder_finds_a_code():
    net = lr.network("backprop", task="autoencode", hidden=3, output="sigmoid", loss="kl").fit(np.eye(8))
    assert net.transform(np.eye(8)).shape == (8, 3)
    assert_array_equal(net.predict(np.eye(8)).round(), np.eye(8))


def test_stopping_on_validation_restores_the_best_weights():
    X, y = lr.dataset("moons:n=60,noise=0.4")
    net = lr.network("backprop", patience=10, scale="standard").fit(X, y)
    held, losses = net.validation_rows_, net.history_["validation_loss"]
    assert net.result_.stop == "validation" and len(losses) == losses.argmin() + 11
    assert net.loss(X[held], y[held]) == losses.min()
    assert_allclose(net.scaling_["offset"], np.delete(X, held, axis=0).mean(axis=0))


def test_stopping_on_an_error_level():
    X, y = lr.dataset("moons:n=400")
    net = lr.network("backprop", stop="errors:1%", epochs=500, rate=0.02).fit(X, y)
    earlier = lr.network("backprop", epochs=net.result_.epochs - 1, rate=0.02).fit(X, y)
    assert net.result_.stop == "level" and net.score(X, y) > 0.99 >= earlier.score(X, y)


def test_augmentation(uncompiled):
    image = np.arange(1.0, 13).reshape(3, 4)
    padded, settings = np.pad(image, 1), {"epochs": 80, "rate": 1e-9}
    shifts = {padded[i : i + 3, j : j + 4].tobytes() for i in range(3) for j in range(3)}
    assert {
        step.x.tobytes() for step in lr.network("delta", shift=1, image="3x4", **settings).steps([image.ravel()], [0.5])
    } == shifts
    noise = (
        np.array([step.x for step in lr.network("delta", noise=0.5, **settings).steps([image.ravel()], [0.5])])
        - image.ravel()
    )
    assert abs(noise.mean()) < 0.05 and abs(noise.std() - 0.5) < 0.04


@pytest.mark.parametrize(("init", "deviation"), [("xavier", (2 / 500) ** 0.5), ("he", (2 / 400) ** 0.5)])
def test_starts(init, deviation):
    assert lr.network("backprop", init=init, hidden=100, epochs=0).fit(np.eye(2, 400), [0, 1]).weights_[
        0
    ].std() == pytest.approx(deviation, rel=0.02)


def test_the_pocket_keeps_the_best_weights_that_the_perceptron_met():
    X, y = lr.dataset("moons:n=40,noise=0.3")
    met = [
        np.mean((X @ step.weights[0][0] + step.biases[0] > 0) == y)
        for step in lr.network("perceptron", epochs=5).steps(X, y)
    ]
    assert lr.network("pocket", epochs=5).fit(X, y).score(X, y) == max(met)


def test_misclassified_order_updates_at_every_step():
    X, y = lr.dataset("blobs:classes=2,n=30")
    net = lr.network("perceptron", order="misclassified")
    assert all(step.updated for step in net.steps(X, y)) and net.score(X, y) == 1 and net.result_.stop == "converged"


def test_nlms_identifies_a_filter_at_any_scale():
    signal = np.random.default_rng(5).normal(size=300)
    for scale in (1e-3, 1e3):
        X, y = lr.tapped(scale * signal, 3, np.convolve(scale * signal, [0.5, -0.3, 0.1])[:300])
        assert_allclose(
            lr.network("nlms", rate=1, epochs=1, bias=False).fit(X, y).weights_[0], [[0.5, -0.3, 0.1]], atol=1e-6
        )


def test_the_default_rate_is_stable_and_a_diverging_one_is_an_error():
    X, y = lr.dataset("and:coding=bipolar")
    assert np.abs(lr.network("delta").fit(100 * X, y).weights_[0]).max() < 1
    for epochs in (1, 100):
        with pytest.raises(lr.DivergedError, match=r"epoch 1: rate 0.5 is above this data's limit of about 0.0001"):
            lr.network("delta", rate=0.5, epochs=epochs).fit(100 * X, y)


@pytest.mark.parametrize(
    ("y", "task"),
    [
        ("abab", "classify"),
        ([99, 100, 99, 100], "classify"),
        ([1, 2, 3] * 2, "classify"),
        ([1, 2, 3, 4], "regress"),
        ([30000, 40000, 55000] * 4, "regress"),
        ([0.5, 1.5] * 2, "regress"),
        ([*range(26)] * 5, "classify"),
        ([*range(18, 66)] * 3, "regress"),
    ],
)
def test_the_task_follows_from_the_targets(y, task):
    assert lr.network("knn").fit(np.arange(len(y))[:, None], list(y)).settings_["task"] == task


def test_a_long_history_is_thinned():
    net = lr.network("hebb", epochs=300_000).fit([[1.0]], [1.5])
    assert len(net.history_["epoch"]) <= 100_000 and net.history_["epoch"][[0, -1]].tolist() == [1, 300_000]


def test_a_nan_in_large_data_is_found_while_training():
    X, y = np.ones((2**18, 20), np.float32), np.arange(2**18) % 2
    X[-1, 3] = np.nan
    for net in (lr.network("perceptron", epochs=1), lr.network("delta"), lr.network("knn")):
        with pytest.raises(lr.DataError, match="row 262144, column 4"):
            net.fit(X, y)
        assert not hasattr(net, "weights_")

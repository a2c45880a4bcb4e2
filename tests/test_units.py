"""The default rules work whatever the units of the data."""

import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import datasets
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import learnrules as lr
from learnrules.rules import standard_if_needed

DATA = Path(__file__).parent / "data"
SCALING = [name for name, rule in lr.Rule.catalogue().items() if rule.defaults.get("scale") is standard_if_needed]
REGRESSING = [name for name in SCALING if lr.Rule.known[name].defaults.get("task") != "classify"]


def mean_test_score(make, X, y, splits=3):
    parts = (lr.split((X, y), 0.3, seed) for seed in range(splits))
    return np.mean(
        [make(seed).fit(*map(np.array, train)).score(*map(np.array, test)) for seed, (train, test) in enumerate(parts)]
    )


def near_unit_size(task):
    if task == "classify":
        return datasets.make_classification(200, 4, n_informative=3, n_redundant=0, random_state=0)
    X, y = datasets.make_friedman1(200, 5, noise=1, random_state=0)
    return 3 * (X - 0.5), (y - y.mean()) / y.std()


@pytest.mark.parametrize(
    ("rule", "task"),
    [(rule, "classify") for rule in [*SCALING, "pseudo-inverse"]]
    + [(rule, "regress") for rule in [*REGRESSING, "pseudo-inverse"]],
)
def test_a_change_of_units_costs_next_to_nothing(rule, task):
    X, y = near_unit_size(task)
    usual = mean_test_score(lambda seed: lr.network(rule, seed=seed), X, y)
    first = np.arange(X.shape[1]) == 0
    changes = [(X * np.where(first, factor, 1), y) for factor in (1000, 0.001)] + [(X + 2000 * first, y)]
    changes += [(X, y * 1000), (X, y / 1000), (X, y + 2000)] if task == "regress" else []
    for rows in changes:
        assert mean_test_score(lambda seed: lr.network(rule, seed=seed), *rows) > usual - 0.02


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("name", ["wine", "breast_cancer", "digits", "diabetes"])
def test_backprop_is_about_as_good_as_scikit_learns_on_standardised_data(name):
    def peer(seed):
        regressor = TransformedTargetRegressor(MLPRegressor(random_state=seed), transformer=StandardScaler())
        return make_pipeline(StandardScaler(), regressor if name == "diabetes" else MLPClassifier(random_state=seed))

    X, y = getattr(datasets, f"load_{name}")(return_X_y=True)
    assert mean_test_score(lambda seed: lr.network("backprop", seed=seed), X, y) > mean_test_score(peer, X, y) - 0.02


@pytest.mark.parametrize("flags", ["", "--scale standard"])
def test_backprop_fits_prices(cli, flags):
    assert json.loads(cli(f"train backprop {DATA / 'house.csv'} {flags} --json").stdout)["train"]["r2"] > 0.99


@pytest.mark.parametrize("rule", ["delta", "nlms"])
def test_a_scaled_run_says_so_and_gives_its_equation_in_the_datas_units(cli, rule):
    printed = cli(f"train {rule} {DATA / 'years.csv'}").stdout
    assert "were standardised" in printed and "level = 2·year − 3899.5\n" in printed and "R² 1.000" in printed


def test_losses_and_levels_are_in_the_datas_units():
    X, y = lr.dataset(DATA / "house.csv")
    both = np.column_stack([y, X[:, 0] / 1000])
    net = lr.network("delta").fit(X, both)
    assert net.loss(X, both) == pytest.approx(0.5 * ((both - net.predict(X)) ** 2).sum() / len(X))
    assert net.history_["loss"][-1] == pytest.approx(net.loss(X, both), rel=0.05)
    assert_allclose(X @ net.coef_.T + net.intercept_, net.predict(X))
    stopped = lr.network("backprop", stop="rmse:20000").fit(X, y)
    assert stopped.result_.stop == "level" and 10_000 < np.sqrt(np.mean((stopped.predict(X) - y) ** 2)) < 20_000


def test_without_a_bias_the_line_still_goes_through_the_origin():
    X, y = lr.dataset(DATA / "house.csv")
    net = lr.network("delta", bias=False).fit(X, y)
    assert net.predict([[0, 0]]) == 0
    assert_allclose(net.coef_[0], LinearRegression(fit_intercept=False).fit(X, y).coef_, rtol=0.01)


def test_rows_that_arrive_one_at_a_time_are_scaled_too():
    X, y = lr.dataset(DATA / "house.csv")
    net = lr.network("nlms")
    for row in np.tile(np.arange(len(X)), 5):
        net.partial_fit(X[[row]], y[[row]].astype(float))
    assert net.score(X, y) > 0.98


@pytest.mark.parametrize("rule", REGRESSING)
@pytest.mark.parametrize("given", [{"rate": 1e-9}, {"biases": 0}, {"schedule": [1e-9]}])
def test_a_run_with_a_given_rate_or_weights_is_neither_scaled_nor_penalised(rule, given):
    X, y = datasets.load_diabetes(return_X_y=True)
    hidden = {"hidden": 0} if rule == "backprop" else {}
    assert [lr.network(rule, **given, **hidden).job(X, y).scale, lr.network(rule).job(X, y).scale] == [
        "none",
        "standard",
    ]
    assert lr.network(rule, **given, **hidden).job(X, y).l2 == 0
    for traced in (rule, lr.network(rule, max_steps=2)):
        settings = lr.trace(traced, X[:30], y[:30] / 100).net.settings_
        assert (settings["scale"], settings["l2"]) == ("none", 0)


@pytest.mark.parametrize("source", ["xor", "parity:bits=6", "sine", "circles", "spirals"])
def test_data_without_noise_get_no_penalty(source):
    assert lr.network("backprop").job(*lr.dataset(source)).l2 == 0


@pytest.mark.parametrize("collinear", [False, True])
def test_the_pseudo_inverse_fits_timestamps(collinear):
    n = np.arange(100.0)
    X = np.column_stack([1.7e9 + 60 * n, n % 2, 1 - n % 2])[:, : 3 if collinear else 1]
    assert_allclose(lr.network("pseudo-inverse").fit(X, 3 + n / 2).predict(X), 3 + n / 2, atol=1e-6)


@given(st.integers(1, 30), st.integers(1, 6), st.integers(0, 100))
def test_the_pseudo_inverse_is_still_the_shortest_solution(rows, inputs, seed):
    rng = np.random.default_rng(seed)
    X, y = rng.integers(-2, 3, (rows, inputs)) * rng.integers(1, 9, inputs), rng.normal(size=rows)
    net = lr.network("pseudo-inverse").fit(X, y)
    expected = np.linalg.pinv(np.column_stack([X, np.ones(rows)]), 1e-10) @ y
    assert_allclose([*net.weights_[0][0], *net.biases_[0]], expected, atol=1e-8)


def test_a_small_rbm_leaves_its_start():
    X = lr.dataset(DATA / "xor_rows.csv", target="none").X
    found = [
        lr.network("rbm", hidden=2, k=20, coding="bipolar", seed=seed).fit(X).kl_divergence(X) for seed in range(20)
    ]
    assert np.median(found) < 0.37 and np.mean(np.array(found) > 0.6) <= 0.2  # a machine that learned nothing has ln 2


@pytest.mark.parametrize(("low", "output"), [(-1, "tanh"), (0, "sigmoid")])
def test_an_autoencoders_output_suits_its_inputs(low, output):
    X = np.where(np.eye(8), 1, low)
    net = lr.network("backprop", hidden=3, task="autoencode").fit(X)
    assert net.settings_["output"] == output and net.score(X) > 0.999


def test_a_scaled_autoencoder_answers_in_the_datas_units():
    X = lr.dataset("iris").X * [1, 10, 100, 1000]
    assert_allclose(lr.network("backprop", hidden=4, task="autoencode").fit(X).predict(X), X, rtol=0.25)


@pytest.mark.parametrize("rule", ["delta", "nlms", "backprop"])
@pytest.mark.parametrize("size", [1, 7])
def test_rows_that_come_a_few_at_a_time_are_scaled_too(rule, size):
    years = np.random.default_rng(0).permutation(np.arange(1960.0, 2020))[:, None]
    level = 1.6 * years[:, 0] - 2820.5
    net = lr.network(rule)
    for first in list(range(0, 60, size)) * 10:
        net.partial_fit(years[first : first + size], level[first : first + size])
    assert net.score(years, level) > 0.99


def test_a_constant_target_is_predicted_in_its_own_size():
    X = np.random.default_rng(0).normal(size=(100, 2))
    Y = np.column_stack([X @ [1, 2], np.full(100, 3.3e-6)])
    assert np.allclose(lr.network("backprop").fit(X, Y).predict(X)[:, 1], 3.3e-6, rtol=0.01, atol=0)
    assert lr.network("pseudo-inverse").fit(X, Y * [1, 1e6]).score(X, Y * [1, 1e6]) == pytest.approx(1)


def test_the_best_linear_fit_is_not_told_to_learn_on():
    years = np.arange(1960.0, 2020)[:, None]
    level = 1.6 * years[:, 0] - 2820.5
    text = str(lr.diagnose(lr.network("delta", bias=False).fit(years, level), years, level))
    assert "the missing bias" in text and "epochs" not in text.partition("It failed")[2]

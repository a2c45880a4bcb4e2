"""The books' other names, and the rules that complete their lists."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.neighbors import KernelDensity, KNeighborsClassifier

import learnrules as lr

MOONS = lr.dataset("moons:n=61,noise=0.3")
QUERIES = np.random.default_rng(0).normal(size=(40, 2))


@pytest.mark.parametrize("name", lr.Rule.other_names)
def test_another_name_stands_for_its_spec(name, cli):
    ours, theirs = lr.network(name), lr.network(lr.Rule.other_names[name])
    assert (type(ours), ours.resolved()[0], ours.given()) == (type(theirs), theirs.resolved()[0], theirs.given())
    assert name in cli(f"rules {name}").stdout


def test_other_names_work_wherever_a_rule_is_named(cli):
    assert json.loads(cli("train Adaline:rate=0.1 and --json").stdout)["rule"] == "delta"
    assert "every row is right" in cli('trace mcculloch-pitts and --weights "1 1" --threshold 2').stdout
    assert [row["solved"] for row in lr.compare("and", ["lms", "kohonen"], runs=1, epochs=50).summary] == [1, 1]
    assert "stored" in cli("recall letters:n=2 --rule hopfield --json").stdout
    assert "Did you mean adaline?" in cli("train adalin and", status=2).stderr


def test_a_plug_in_wins_over_a_built_in_name(instar, folder):
    built_in = lr.Rule.find("instar")
    lr.load_plugin(instar)
    (folder / "mine.py").write_text(instar.read_text().replace('"instar"', '"adaline"'))
    lr.load_plugin(folder / "mine.py")
    assert lr.Rule.find("instar") is not built_in and lr.network("adaline").resolved()[0].name == "adaline"


def test_the_outstar_exercise(cli):
    steps = json.loads(cli('trace outstar --inputs 1 --desired "-1 -1 1" --rate 0.2 --json').stdout)["steps"]
    assert_allclose([np.ravel(step["weights"]) for step in steps], [[-0.2, -0.2, 0.2], [-0.36, -0.36, 0.36]])


def test_the_adaline_exercise_on_andnot(cli):
    line = 'trace adaline andnot:coding=bipolar,rows=descending --weights "0.2 0.2" --biases 0.2 --rate 0.2 --json'
    errors = [step["epoch_squared_error"] for step in json.loads(cli(line).stdout)["steps"][3::4]]
    assert_allclose(errors, [5.7156, 2.4302], atol=5e-5)


def test_the_rbf_exercise_on_xor(cli):
    net = json.loads(cli("trace rbf xor --width 1/√2 --bias false --coding binary --json").stdout)
    assert_allclose(np.ravel(net["steps"][-1]["weights"][1]), [-0.9841, 1.5185, 1.5185, -0.9841], atol=5e-5)


def test_an_instar_learns_the_mean_of_its_class():
    X, y = lr.dataset("blobs:classes=3")
    assert_allclose(lr.network("instar").fit(X, y).weights_[0], [X[y == k].mean(axis=0) for k in range(3)], atol=0.03)


def test_the_correlation_rule_adds_the_outer_products():
    X, y = MOONS.X, 2 * MOONS.y - 1
    assert_allclose(lr.network("correlation").fit(X, y).weights_[0][0], y @ X)


def test_reward_penalty_learns_and_but_can_lock_in_without_a_penalty():
    solved = [
        np.mean([lr.network("reward-penalty", seed=seed, **how).fit(X, y).score(X, y) == 1 for seed in range(12)])
        for X, y in [lr.dataset("and")]
        for how in ({}, {"rate": 4, "epochs": 150}, {"rate": 4, "epochs": 150, "penalty": 0})
    ]
    assert solved[0] == 1 and solved[2] < solved[1]


def test_a_stochastic_unit_fires_as_often_as_its_probability_says():
    steps = list(
        lr.network("reward-penalty", rate=1e-12, weights=[[1.0]], epochs=1).steps(np.ones((600, 1)), [1] * 600)
    )
    chance = 1 / (1 + np.exp(-1))
    assert abs(np.mean([step.y for step in steps]) - chance) < 4 * np.sqrt(chance * (1 - chance) / 600)
    assert all(step.reward == step.y[0] for step in steps)


def test_parzen_windows_are_a_density_estimate_for_each_class():
    densities = [
        np.exp(KernelDensity(bandwidth=0.4).fit(rows).score_samples(QUERIES)) * len(rows)
        for rows in (MOONS.X[MOONS.y == k] for k in (0, 1))
    ]
    found = lr.network("pnn", width=0.4).fit(*MOONS).predict_proba(QUERIES)
    assert_allclose(found[:, 1], densities[1] / sum(densities), rtol=1e-6)


def test_parzen_tends_to_the_nearest_row_and_to_the_majority():
    nearest = KNeighborsClassifier(1).fit(*MOONS).predict(QUERIES)
    assert_array_equal(lr.network("parzen", width=1e-6).fit(*MOONS).predict(QUERIES), nearest)
    assert set(lr.network("parzen", width=1e6).fit(*MOONS).predict(QUERIES)) == {np.bincount(MOONS.y).argmax()}


def test_the_general_regression_net_and_its_default_width():
    X, y = lr.dataset("sine:n=80,noise=0.3")
    votes = np.exp(-((X - X.T) ** 2) / (2 * 0.3**2))
    assert_allclose(lr.network("grnn", width=0.3).fit(X, y).predict(X), votes @ y / votes.sum(axis=1))
    default = lr.network("grnn").fit(X, y)
    others = [lr.network("grnn", width=default.rule_.width * times).fit(X, y) for times in (0.5, 2)]
    assert default.leave_one_out() < min(net.leave_one_out() for net in others)


def test_a_term_that_a_setting_turns_off_may_name_any_field(uncompiled):
    """Hebb's decay of 0 stands before w, and here only one of the two units learns in a step."""
    X, targets = np.array([[1, 0, 0, 0], [0, 0, 1, 1]]), np.eye(2)
    net = lr.network("hebb", rate=1, bias=False, task="regress").fit(X, targets)
    assert net.weights_[0].tolist() == (targets.T @ X).tolist()

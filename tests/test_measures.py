"""Named measures: each against an outside oracle, and then everywhere that one can be used."""

import csv
import json
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn import metrics
from sklearn.base import clone
from sklearn.decomposition import PCA
from suiting import suited

import learnrules as lr
from learnrules.experiments.setup import stores_patterns
from learnrules.networks.core import named_measures

pytestmark = pytest.mark.usefixtures("uncompiled")


def taken(net, X, y, name):
    values = named_measures.catalogue()[name].take(net, np.asarray(X), y)
    return values.get(name, values)


@given(st.integers(0, 10**6), st.sampled_from(["perceptron", "knn:k=5", "backprop:epochs=2", "lvq:epochs=1"]))
def test_the_measures_of_classes_match_scikit_learn(seed, rule):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(30, 2)), np.array(["low", "high", "mid"])[np.arange(30) ** 2 % 7 % 3]
    net = lr.network(rule, **({"epochs": 1} if rule == "perceptron" else {})).fit(X, y)
    X += rng.normal(size=X.shape)
    answers = net.predict(X)
    assert_allclose(taken(net, X, y, "error_rate"), metrics.zero_one_loss(y, answers))
    assert taken(net, X, y, "errors") == metrics.zero_one_loss(y, answers, normalize=False)
    assert_allclose(taken(net, X, y, "balanced_accuracy"), metrics.balanced_accuracy_score(y, answers))
    recalls = metrics.recall_score(y, answers, average=None, labels=["high", "low", "mid"])
    assert taken(net, X, y, "class_accuracy") == {
        f"accuracy[{label}]": share for label, share in zip(["high", "low", "mid"], recalls)
    }


@pytest.mark.parametrize("rule", ["delta:epochs=3", "rbf", "knn:k=3", "rls"])
def test_the_measures_of_amounts_match_scikit_learn(rule):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(40, 3)), rng.normal(size=(40, 2)) * [1, 500] + 1000
    net = lr.network(rule).fit(X, y)
    answers = net.predict(X)
    squared = metrics.mean_squared_error(y, answers)
    expected = {"mae": metrics.mean_absolute_error(y, answers), "mse": squared, "rmse": squared**0.5}
    expected |= {"sse": 80 * squared, "r2": metrics.r2_score(y, answers)}
    assert_allclose([taken(net, X, y, name) for name in expected], list(expected.values()), rtol=1e-12)


def test_a_classifier_s_squared_error_is_that_of_its_outputs():
    X, y = lr.dataset("and:coding=bipolar")
    net = lr.network("delta", rate=0.1, epochs=2).fit(X, y)
    assert_allclose(taken(net, X, y, "mse"), np.mean((X @ net.weights_[0][0] + net.biases_[0] - y) ** 2))


def test_without_a_teacher_the_error_is_that_of_the_reconstruction():
    X = lr.dataset("gaussian:inputs=4").X
    net, peer = lr.network("sanger", units=2, scale="center").fit(X), PCA(2).fit(X)
    assert_allclose(
        taken(net, X, None, "mse"), np.mean((peer.inverse_transform(peer.transform(X)) - X) ** 2), rtol=0.01
    )


def test_an_autoencoder_s_patterns_are_counted_bit_by_bit():
    clean = lr.dataset("letters").X
    net, noisy = lr.network("backprop", task="autoencode", hidden=8, epochs=300).fit(clean), lr.spoil(clean, 0.1)
    for X in (clean, noisy):
        wrong = (np.sign(net.predict(X)) != clean).sum(axis=1)
        found = [taken(net, X, clean, name) for name in ("reproduced", "wrong_bits", "most_wrong_bits")]
        assert found == [np.sum(wrong == 0), wrong.mean(), wrong.max()] and wrong.any()


def test_kl_divergence_matches_an_enumeration():
    X = np.array([[-1, -1, -1], [1, -1, 1], [-1, 1, 1], [1, 1, -1]])
    net = lr.network("boltzmann", hidden=2, sampling="exact", epochs=20, measures="kl").fit(X)
    states, _, chances = net.state_table()
    q = np.array([chances[(states[:, :3] == row).all(axis=1)].sum() for row in X])
    assert_allclose(net.history_["kl_divergence"][-1], np.sum(0.25 * np.log(0.25 / q)))


@pytest.mark.parametrize("topology", ["grid", "torus"])
def test_the_errors_of_a_map_match_a_direct_calculation(topology):
    X = lr.dataset("iris").X
    net = lr.network("som", units="4x5", topology=topology, epochs=3).fit(X)
    distances = np.linalg.norm(X[:, None] - net.weights_[0], axis=2)
    gaps = np.abs(np.diff(np.divmod(np.argsort(distances, axis=1)[:, :2], 5)))[..., 0]
    gaps = np.minimum(gaps, [[4], [5]] - gaps) if topology == "torus" else gaps
    assert_allclose(taken(net, X, None, "quantization_error"), distances.min(axis=1).mean())
    assert_allclose(taken(net, X, None, "topographic_error"), np.mean(gaps.max(axis=0) > 1))


@pytest.mark.parametrize("low", [-1, 0])
def test_the_overlaps_match_the_recorded_recall(low):
    signs = lr.dataset("patterns:units=30,n=3").X
    patterns = np.where(signs > 0, 1, low)
    net = lr.Hopfield(temperature=0.6, sweeps=7).fit(patterns)
    ends = [np.where(step.state > 0, 1, -1) @ signs[0] / 30 for step in net.recall_steps(patterns[0])][29::30]
    assert len(ends) == 7 and len(set(ends)) > 1
    assert_allclose(taken(net, patterns[:1], None, "overlap"), ends[-1])
    assert_allclose(taken(net, patterns[:1], None, "mean_overlap"), np.mean(ends))


def test_the_mean_overlap_of_one_pattern_solves_the_mean_field_equation():
    found = lr.sweep("hebb", "patterns:units=300,n=1", runs=1, temperature=0.5, sweeps=100, measures="mean-overlap")
    assert abs(found.rows[0]["mean_overlap"] - 0.9575) < 0.01  # m = tanh(2m)


@pytest.mark.parametrize("rule", [rule for rule in lr.Rule.catalogue() if lr.network(rule).report().needs_data()])
def test_every_measure_is_taken_or_refused(rule):
    rng = np.random.default_rng(0)
    X, y = suited(rule, np.sign(rng.normal(size=(12, 4)))), np.arange(12) % 2
    blank = lr.network(rule)
    short = {"epochs": 1 if stores_patterns(blank) else 2, "hidden": 2, "units": 4}
    for teacher in [None] if stores_patterns(blank) else [y] if blank.supervised else [y, None]:
        net = blank.with_settings(**{name: short[name] for name in short.keys() & blank.declared().keys()})
        net.set_params(**dict.fromkeys([*net.job(X, teacher).refused(), *(["units"] if teacher is not None else [])]))
        names = named_measures.suited(net.job(X, teacher))
        history = net.with_settings(measures=names).fit(X, teacher).history_
        wanted = {*names} - {"updates", "epochs", "length", "class_accuracy"}
        assert not len(history["epoch"]) or all(np.isfinite(history[name]).all() for name in wanted)
        assert len({len(values) for values in history.values()}) == 1
        for name in named_measures.catalogue().keys() - {*names}:
            with pytest.raises(lr.SettingError, match=f"{name} needs"):
                net.with_settings(measures=name).fit(X, teacher)


@pytest.mark.parametrize("rule", ["perceptron:stop=none", "pocket", "backprop", "rbf:rate=0.05", "lvq", "elman"])
def test_the_history_holds_the_measure_at_the_end_of_each_epoch(rule):
    X, y = lr.dataset("moons:n=60,noise=0.3")
    watched = lr.dataset("moons:n=40,seed=1")
    steady = {} if rule.startswith(("perceptron", "pocket", "rbf")) else {"rate": 0.05, "schedule": "constant"}
    net = lr.network(rule, epochs=3, measures="error-rate", **steady)
    net.fit(X, y, None if rule.startswith("rbf") else tuple(watched))
    for epoch in (1, 2, 3):
        alone = lr.network(rule, epochs=epoch, **steady).fit(X, y)
        assert_allclose(net.history_["error_rate"][epoch - 1], 1 - alone.score(X, y))
        if not rule.startswith("rbf"):
            assert_allclose(net.history_["validation_error_rate"][epoch - 1], 1 - alone.score(*watched))
    assert all(np.array_equal(*pair) for pair in zip(net.weights_, alone.weights_))


def first_weight(net, X, y):
    return net.weights_[0][0, 0]


def test_a_function_serves_the_history_and_the_model_opens_without_it(folder):
    X, y = lr.dataset("sine:n=20")
    net = lr.network("delta", rate=0.01, epochs=3, measures={"w 1": first_weight}).fit(X, y)
    assert net.history_["w 1"].tolist() == [step.weights[0][0, 0] for step in net.with_settings().steps(X, y)][19::20]
    assert len(net.partial_fit(X, y).history_["w 1"]) == 4
    assert len(pickle.loads(pickle.dumps(clone(net))).fit(X, y).history_["w 1"]) == 3
    net.save("a.model")
    assert_allclose(lr.load("a.model").history_["w 1"], net.history_["w 1"])


@pytest.mark.parametrize(
    ("stop", "column", "reached"),
    [
        ("mae:0.3", "mae", lambda value: value < 0.3),
        ("accuracy:95%", "accuracy", lambda value: value >= 0.95),
        ("validation-error-rate:0.1", "validation_error_rate", lambda value: value < 0.1),
        ("sure>0.8", "sure", lambda value: value >= 0.8),
    ],
)
def test_a_run_stops_in_the_first_epoch_that_reaches_a_level(stop, column, reached):
    sure = {"sure": lambda net, X, y: net.predict_proba(X).max(axis=1).mean()}
    net = lr.network("backprop", rate=0.005, epochs=500, stop=stop, measures=sure).fit(*lr.dataset("moons"))
    assert net.result_.stop == "level" and net.result_.epochs > 1
    assert [reached(value) for value in net.history_[column]] == [False] * (net.result_.epochs - 1) + [True]


def test_early_stopping_goes_back_to_the_best_epoch_of_its_monitor():
    X, y = lr.dataset("moons:n=80,noise=0.4")
    net = lr.network("perceptron", monitor="accuracy", patience=5).fit(X, y)
    scores, held = net.history_["validation_accuracy"], net.validation_rows_
    assert len(scores) == scores.argmax() + 6 and net.score(X[held], y[held]) == scores.max()


def test_a_sweep_takes_a_function_and_sums_it_up():
    measures = [{"w": first_weight}, "mae", "updates"]
    found = lr.sweep("delta", "sine:noise=0.3", {"epochs": [1, 9]}, 5, rate=0.01, validation=0.3, measures=measures)
    X, y = lr.dataset("sine:noise=0.3")
    nets = [lr.network("delta", rate=0.01, epochs=9, validation=0.3, seed=seed).fit(X, y) for seed in range(5)]
    weights = [first_weight(net, X, y) for net in nets]
    assert_allclose([row["w"] for row in found.rows[5:]], weights)
    summary = found.summary[1]
    assert_allclose([summary["w"], summary["w_mean"]], [np.median(weights), np.mean(weights)])
    assert_allclose(summary["w_sd"], np.std(weights, ddof=1))
    held = nets[0].validation_rows_
    assert_allclose(found.rows[5]["validation_mae"], metrics.mean_absolute_error(y[held], nets[0].predict(X[held])))


def test_the_named_measure_ranks_the_settings():
    X, y = np.ones((100, 1)), np.where(np.arange(100) % 10, 0.5, 50.5)  # the median suits mae, and the mean suits mse
    how = {"vary": {"loss": ["mae", "squared"]}, "runs": 3, "validation": 0.5, "rate": 0.01, "epochs": 9}
    best = {name: lr.sweep("delta", (X, y), measures=name, **how).best["rule.loss"] for name in ("mae", "r2")}
    assert best == {"mae": "mae", "r2": "squared"}


def test_a_plug_in_s_measure_serves_every_command(cli, folder):
    (folder / "mine.py").write_text(
        "import learnrules as lr\n\n@lr.measure(better='low')\ndef worst(net, X, y):\n"
        "    return abs(net.predict(X) - y).max()\n"
    )
    X, y = lr.dataset("sine")
    expected = np.abs(lr.network("delta", epochs=4).fit(X, y).predict(X) - y).max()
    flags = "--plugin mine.py --epochs 4 --measure worst --json"
    assert_allclose(json.loads(cli(f"train delta sine {flags} --history h.csv").stdout)["train"]["worst"], expected)
    assert_allclose(float(list(csv.DictReader((folder / "h.csv").read_text().splitlines()))[-1]["worst"]), expected)
    for line in ("sweep delta sine", "compare sine --rule delta"):
        assert_allclose(json.loads(cli(f"{line} {flags} --runs 1").stdout)["results"][0]["worst"], expected)
    assert "Reached the level in epoch 1" in cli("--plugin mine.py train delta sine --stop worst:5").stdout


def test_the_folds_are_measured_too(cli):
    found = json.loads(cli("train knn iris --k 5 --folds 5 --measure error-rate --json").stdout)
    assert_allclose(np.add(found["folds"], found["by_fold"]["error_rate"]), 1)
    assert_allclose(
        lr.cross_validate("knn:k=5", lr.dataset("iris"), measure="error-rate"), found["by_fold"]["error_rate"]
    )


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train delta sine --measure accuracy", "needs classes"),
        ("train delta sine --measure maee", "Did you mean mae"),
        ("train competitive iris --measure topographic-error", "needs a map"),
        ("train delta sine --stop updates:5", "cannot stop on updates"),
        ("train delta sine --stop validation-mae:1 --validation 0", "needs rows to watch"),
        ("trace delta and --measure mae", "does nothing here"),
        ("sweep delta and --measure test-mae", "Unknown measure"),
        ("sweep delta and --kind histogram", "Name its file"),
        ("sweep delta and --kind curves --plot a.png", "--vary"),
        ("plot delta and --measure mae --kind boundary", "belong to the picture curve"),
    ],
)
def test_a_measure_that_means_nothing_is_refused(cli, line, words):
    assert words in cli(line, 2).stderr


@pytest.mark.parametrize(
    ("function", "words"), [(lambda net, X, y: X, "one number"), (lambda net, X, y: 1 / 0, "failed: ZeroDivision")]
)
def test_a_faulty_function_is_named(function, words):
    with pytest.raises(lr.PluginError, match=f"mine.*{words}"):
        lr.network("delta", measures={"mine": function}).fit(*lr.dataset("and"))


@pytest.mark.parametrize(
    ("name", "values", "column"),
    [("loss", ["mae", "huber"], "rule.loss"), ("stop", ["none", "mse:9"], "rule.stop"), ("seed", [4, 5], "data.seed")],
)
def test_a_varied_setting_keeps_a_column_apart_from_the_result_of_its_name(name, values, column):
    found = lr.sweep("delta", "sine:n=9,noise=0.1", {name: values}, runs=2, epochs=2)
    assert [(row[column], row["runs"]) for row in found.summary] == [(value, 2) for value in values]

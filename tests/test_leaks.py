"""Data keep their order in time, their names, their types and their rows, and a model stays as it was fitted."""

import json
import shutil
import tracemalloc
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import learnrules as lr
from learnrules.experiments import splitting
from learnrules.experiments.setup import stores_patterns

DATA = Path(__file__).parent / "data"


@pytest.fixture
def files(folder):
    shutil.copytree(DATA, folder, dirs_exist_ok=True)


@pytest.fixture
def iris():
    data = lr.dataset("iris")
    return pd.DataFrame(np.array(data.X), columns=["a", "b", "c", "d"]), pd.Series(data.y, name="kind")


def test_a_series_is_tested_on_its_last_rows(cli, files):
    X, y = lr.tapped(np.loadtxt("series.csv", skiprows=1), 12)
    result = cli("train knn series.csv --taps 12 --test 0.3 --json")
    nearest = np.linalg.norm(X[-38:, None] - X[:-38], axis=2).argmin(axis=1)
    assert json.loads(result.stdout)["test"]["r2"] == pytest.approx(
        1 - np.mean((y[nearest] - y[-38:]) ** 2) / y[-38:].var()
    )
    assert "38 later rows" in result.stderr


@pytest.mark.parametrize("taps", [1, 12])
@pytest.mark.parametrize("form", ["file", "arrays", "oldest first"])
def test_validation_rows_and_folds_of_a_series_are_later_than_their_training_rows(taps, form):
    data = lr.dataset(DATA / "series.csv", taps=taps)
    if form != "file":
        data = lr.Dataset("rows", np.array(data.X)[:, :: 1 if form == "arrays" else -1], np.array(data.y))
    held = lr.network("delta", validation=0.25, epochs=1).fit(*data).validation_rows_
    assert_array_equal(held, np.arange(len(data.X))[-len(held) :])
    parts = [lr.split(data), *splitting.folds(data, 4, 0)]
    assert all(train.numbers.max() < test.numbers.min() for train, test in parts)
    expected = [lr.network("knn").fit(*train).score(*test) for train, test in parts[1:]]
    assert_allclose(lr.cross_validate("knn", data, folds=4), expected)


@pytest.mark.parametrize("X", [np.eye(12), np.arange(12.0)[:, None] + [0, 1], lr.dataset("parity:bits=5").X])
def test_other_rows_are_not_taken_for_a_series(X):
    assert not splitting.in_time(lr.Dataset("rows", X, np.arange(len(X)) + 1.0))


def test_a_model_from_the_command_line_matches_columns_by_name(cli, iris):
    frame, labels = iris
    frame.assign(kind=labels).to_csv("iris.csv", index=False)
    cli("train knn iris.csv --save m.model")
    assert lr.load("m.model").score(frame[["d", "a", "c", "b"]], labels) == 1


def test_names_outlast_a_split_and_reach_a_diagnosis(iris):
    frame, labels = iris
    mixed = frame[["d", "a", "c", "b"]]
    train, test = lr.split((frame, labels))
    assert (train.features, test.targets) == (["a", "b", "c", "d"], ["kind"])
    net = lr.network("knn", k=3).fit(*train)
    assert_array_equal(net.predict(mixed), net.predict(frame))
    assert net.score(*lr.split((mixed, labels))[1]) == net.score(*test) > 0.8
    assert "overfit" not in lr.diagnose(net, train, test=(mixed, labels)).kinds


def test_a_data_sets_arrays_are_ordinary_ones(iris):
    X = lr.Dataset("iris", *iris).X
    assert type(X + 1) is type(X[:3]) is type(X.mean(axis=0)) is np.ndarray and isinstance(X.sum(), float)
    assert not hasattr(lr.network("knn").fit(X[:, ::-1], iris[1]), "feature_names_in_")


def test_numbers_in_an_array_of_objects_stay_numbers():
    X, y = lr.dataset("sine")
    assert_array_equal(lr.cross_validate("knn", X.astype(object), y.astype(object)), lr.cross_validate("knn", X, y))
    assert lr.split((X, y.astype(object)))[0].y.dtype == float
    for call in (lambda y: lr.split((X, y)), lambda y: lr.cross_validate("knn", X, y)):
        with pytest.raises(lr.DataError, match=r"missing value.*row 100"):
            call(np.array([*y[1:], None]))


@pytest.mark.parametrize("missing", ["fill", "drop"])
def test_predict_answers_every_row(cli, files, missing):
    cli(f"train knn prices.csv --missing {missing} --save m.model")
    result = cli("predict m.model prices_new.csv --json")
    expected = lr.load("m.model").predict(pd.read_csv("prices_new.csv"))
    assert json.loads(result.stdout)["predictions"] == expected.tolist() and len(expected) == 5
    assert "targets of 3 rows" in result.stderr
    answers = json.loads(cli("predict m.model prices.csv --missing drop --json").stdout)["predictions"]
    assert answers == [100.5, None, 140.5, 160.5, 180.5]


def test_test_labels_that_training_never_saw_are_named(cli, files):
    found = json.loads(cli("train backprop steps.csv --test steps_test.csv --json").stdout)
    assert "never saw (25, 35)" in found["diagnosis"] and found["test"]["loss"] is None
    assert "never saw (25, 35)" in cli("train backprop steps.csv --test steps_test.csv").stdout


def test_a_memory_keeps_its_own_copy_of_many_rows():
    X = np.random.default_rng(0).random((2**23 // 64 + 1, 64))
    y, queries = np.arange(len(X)) % 7, X[:5].copy()
    net = lr.network("knn").fit(X, y)
    X[:] = X[::-1]
    y[:] = 0
    assert net.predict(queries).tolist() == [0, 1, 2, 3, 4]


def test_a_started_run_keeps_its_own_rows():
    X, y = map(np.array, lr.dataset("sine"))
    expected = lr.network("delta", epochs=2).fit(X, y).weights_[0]
    run = lr.network("delta", epochs=2).start(X, y)
    X[:] = y[:] = np.nan
    run.finish()
    assert_array_equal(run.network.weights_[0], expected)


PAIRS = [(name, kind) for name, rule in lr.Rule.catalogue().items() for kind in rule.networks]
DAMAGE = {
    "narrow": lambda parts: [part[..., :-1] for part in parts],
    "short": lambda parts: [part[:-1] for part in parts],
    "deep": lambda parts: [*parts, parts[-1]],
    "whole": lambda parts: [part.astype(int) for part in parts],
    "bare": lambda parts: parts[0],
}


@pytest.mark.parametrize(("rule", "kind"), PAIRS)
def test_arrays_that_were_replaced_by_misfits_reach_no_loop(rule, kind, uncompiled):
    X = np.sign(np.random.default_rng(0).normal(size=(8, 3)))
    y = None if stores_patterns(lr.network(rule, kind)) else np.arange(8) % 2
    short = {"max_steps": 2} if "max_steps" in lr.network(rule, kind).job().offered() else {}
    net = lr.network(rule, kind, **short).fit(X, y)
    for name in ("weights_", "biases_"):
        whole = getattr(net, name)
        for damage in DAMAGE.values():
            setattr(net, name, damage(whole))
            for call in (net.score, net.loss, net.partial_fit, lambda X, _: net.predict(X)):
                with pytest.raises(lr.DataError, match="do not fit together"):
                    call(X, y)
        setattr(net, name, whole)


def test_transposed_weights_are_an_error_and_fitting_ones_are_used():
    X, y = lr.dataset("iris")
    net = lr.network("backprop", hidden=7, epochs=1).fit(X, y)
    net.weights_ = [w.T for w in net.weights_]
    with pytest.raises(lr.DataError, match=r"\(4, 7\), \(7, 3\)"):
        net.score(X, y)
    bumps = lr.network("rbf").fit(*lr.dataset("sine"))
    bumps.weights_ = [bumps.weights_[0], 0 * bumps.weights_[1]]
    assert bumps.predict([[1.0]]) == bumps.biases_[1]


def test_a_radial_basis_net_keeps_no_rows(folder):
    X, y = lr.dataset("moons:n=60000")
    given = {"weights": X[::1500], "width": 0.1}
    tracemalloc.start()
    whole = lr.network("rbf", **given).fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    whole.save("m.model")
    assert Path("m.model").stat().st_size < 50_000 and peak < len(X) * 40 * 8
    pieces = lr.network("rbf", **given).fit(X[1:], y[1:]).partial_fit(X[:1], y[:1])
    expected = np.linalg.lstsq(np.column_stack([whole.transform(X), np.ones(len(X))]), 2.0 * y - 1)[0]
    for net in (whole, pieces):
        assert_allclose([*net.weights_[1][0], *net.biases_[1]], expected, atol=1e-8)


def test_floats_that_are_whole_keep_their_task_through_splits():
    y = np.repeat(np.arange(3.0, 15), 5)
    X = y[:, None] + np.random.default_rng(0).normal(size=(60, 1))
    train, test = lr.split((X, y), 0.3)
    assert lr.network("delta").fit(*train).score(*test) > 0.85
    assert lr.cross_validate("delta", X, y, folds=3).min() > 0.85


@pytest.mark.parametrize("series", [np.repeat([4.5, 4.75, 5, 5.25, 5.5], 40), np.arange(100) * 0.5, np.arange(9) ** 2])
@pytest.mark.parametrize("scale", [False, True])
def test_every_tapped_series_is_split_in_time(series, scale):
    X, y = lr.tapped(series, 2)
    X = (X - X.mean(axis=0)) / X.std(axis=0) if scale else X
    train, test = lr.split((X, y), 0.25)
    assert [*train.y, *test.y] == list(y)
    earlier, later = lr.split(train, 0.25)
    assert [*earlier.y, *later.y] == list(train.y)
    rows = lr.network("delta", validation=0.25, epochs=1).fit(X, y).validation_rows_
    assert list(rows) == list(range(len(train.y), len(y)))

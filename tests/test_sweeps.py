"""Splits, cross-validation, sweeps and comparisons."""

import csv
import json

import distributed
import numpy as np
import pandas
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from scipy import stats

import learnrules as lr
from learnrules.experiments import statistics
from learnrules.experiments.planning import values_of
from learnrules.networks.core.splits import folds, hold_out


@given(st.lists(st.integers(2, 40), min_size=1, max_size=4), st.sampled_from([0.1, 0.25, 0.5]), st.integers(0, 99))
def test_splits_are_disjoint_and_stratified(sizes, share, seed):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    train, held = hold_out(len(labels), share, labels, seed)
    assert sorted([*train, *held]) == list(range(len(labels))) and set(labels[train]) == set(labels)
    assert np.abs(np.bincount(labels[held], minlength=len(sizes)) - share * np.array(sizes)).max() <= 1
    parts = [np.bincount(labels[test], minlength=len(sizes)) for _, test in folds(len(labels), 2, labels, seed)]
    assert (sum(parts) == sizes).all() and np.ptp(parts, axis=0).max() <= 1


def test_cross_validation_does_not_see_its_test_rows():
    rng = np.random.default_rng(0)
    assert (
        abs(lr.cross_validate(lr.network("knn"), rng.normal(size=(400, 2)), rng.integers(2, size=400)).mean() - 0.5)
        < 0.1
    )


def test_intervals_match_scipy():
    assert statistics.wilson(7, 20)[1:] == pytest.approx(stats.binomtest(7, 20).proportion_ci(method="wilson"))
    for count in (3, 4, 10, 100):
        values = np.random.default_rng(count).normal(0.5, 0.01, count)
        low, high = stats.t.interval(0.95, count - 1, values.mean(), stats.sem(values))
        assert np.ptp(statistics.mean(values)) == pytest.approx(high - low, rel=0.002)
    assert statistics.median(values)[1:] == pytest.approx(stats.quantile_test(values).confidence_interval())


def test_ranges():
    assert [values_of(text) for text in ("1:3", "0:0.3:0.1", "0.01:1:x10", "4-4,8")] == [
        ["1", "2", "3"],
        ["0", "0.1", "0.2", "0.3"],
        ["0.01", "0.1", "1"],
        ["4-4", "8"],
    ]


@pytest.mark.parametrize(
    "spec",
    [
        "backprop:hidden=2,epochs=500,batch=1,momentum=0.5,rate=0.3,stop=sse:0.1",
        "backprop:hidden=3,epochs=500,dropout=0.1",
        "delta:epochs=50",
        "perceptron:rate=0.1",
        "perceptron:batch=all,coding=bipolar",
        "boltzmann:epochs=10",
    ],
)
def test_runs_in_lanes_equal_lone_runs(spec, uncompiled):
    together = lr.sweep(spec, "xor", runs=130).rows
    seeds = (0, 1, 127, 129)
    alone = [lr.sweep(spec, "xor", runs=1, random_state=seed).rows[0] for seed in seeds]
    assert_frame_equal(pandas.DataFrame([together[seed] for seed in seeds]), pandas.DataFrame(alone), rtol=1e-8, atol=0)


def test_one_thread_all_cores_and_a_cluster_give_the_same_rows(instar):
    lr.load_plugin(instar)
    job = {"data": "moons:n=40", "vary": {"rate": [0.01, 0.1], "noise": [0.1, 0.3]}, "runs": 3, "test": 0.25}
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        for rule in ("instar", "backprop:epochs=20"):
            alone = lr.sweep(rule, workers=1, **job).rows
            assert (
                len(alone) == 12
                and alone
                == lr.sweep(rule, **job).rows
                == lr.sweep(rule, scheduler=cluster.scheduler_address, **job).rows
            )


def test_a_row_replays_with_train(cli):
    result = json.loads(cli("sweep backprop iris --vary hidden=2,3-3 --epochs 9 --test 0.3 --runs 2 --json").stdout)
    row, replay = result["results"][-1], result["replay"].removeprefix("learnrules ")
    again = json.loads(cli(f"{replay} --hidden {row['hidden']} --seed {row['seed']} --json").stdout)
    assert [again[part]["loss"] for part in ("train", "validation", "test")] == [
        row["loss"],
        row["validation_loss"],
        row["test_loss"],
    ]


def test_settings_are_ranked_on_validation_rows_alone():
    data = lr.dataset("moons:noise=0.3")
    flipped = lr.Dataset("flipped", data.X, 1 - data.y)
    assert [lr.sweep("knn", data, {"k": [9, 160]}, 5, test=test).best["k"] for test in (data, flipped)] == [9, 9]
    assert lr.sweep("knn", data, {"k": [9, 160]}, 2).best is None


def test_a_diverged_run_is_a_row_with_its_reason(cli, folder):
    cli("sweep delta and --vary rate=0.1,5 --runs 2")
    cli("sweep delta and --runs 1")
    rows = list(csv.DictReader((folder / "sweep.csv").open(encoding="utf-8")))
    assert [row["stop"] for row in rows] == ["epochs"] * 2 + ["diverged"] * 2 and "limit" in rows[-1]["reason"]
    assert (folder / "sweep-2.csv").exists()


def test_an_interrupted_sweep_keeps_its_finished_rows(folder):
    def interrupt(done, total):
        if done == 5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lr.sweep("hebb", "and", runs=50, out="rows.csv", progress=interrupt)
    assert [row["solved"] for row in csv.DictReader((folder / "rows.csv").open())] == ["True"] * 5


def test_hopfield_recall_against_load_and_noise():
    summary = lr.sweep("hebb", "patterns:units=100", {"load": [0.03, 0.4], "noise": [0.1, 0.5]}, runs=10).summary
    assert [row["accuracy"] > 0.9 for row in summary] == [True, False, False, False]
    assert summary[2]["one_step_error"] == pytest.approx(stats.norm.cdf(-((99 / 39) ** 0.5)), abs=0.006)


def test_compare_gives_its_reasons(cli):
    text = cli("compare --runs 2").stdout
    assert text.count("remembering the four points") == 4 and text.count("not linearly separable") == 4
    assert len(text.splitlines()) <= 24
    results = json.loads(cli("compare iris --all --runs 1 --json").stdout)["results"]
    able = {name for name, rule in lr.Rule.catalogue().items() if rule.takes != "binary"}
    assert {row["rule"] for row in results} == {name for name in able if not lr.network(name).recurrent} - {"madaline"}


def test_compare_standardises_a_file_unless_told(cli, folder):
    X, y = lr.dataset("circles")
    np.savetxt("wide.csv", np.column_stack([X * [1, 1e4], y]), delimiter=",")
    scores = [
        json.loads(cli(f"compare wide.csv --rule knn --test 0.3 --runs 3 --json {flag}").stdout)["results"][0][
            "test_accuracy"
        ]
        for flag in ("", "--scale none")
    ]
    assert scores[0] > 0.95 > 0.85 > scores[1]

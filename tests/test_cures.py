"""A poor run's cause is found by experiment, and every cure gives the score that is stated for it."""

import json
import pickle
import random
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest

import learnrules as lr
from learnrules.experiments import trials, verdicts
from learnrules.networks.engine import choice

XOR, MOONS = lr.dataset("xor"), lr.dataset("moons:n=60")


@pytest.fixture
def files(folder):
    for name in ("house.csv", "years.csv"):
        shutil.copy(Path(__file__).parent / "data" / name, folder)
    x = np.linspace(1, 20, 20)
    np.savetxt("big_targets.csv", np.column_stack([x, 1000 + 1.5 * x + 0.01]), delimiter=",")


@pytest.fixture
def rows_trained_on(monkeypatch):
    """The inputs of every trial."""
    seen, fit = [], trials.Trials.fit
    monkeypatch.setattr(trials.Trials, "fit", lambda *given: (seen.append(np.array(given[1].X)), fit(*given))[1])
    return seen


def repeated(cli, diagnosis):
    """The stated score, and the one that the offered command gives."""
    stated = re.search(r"(?:, and|it gets) (?:R² )?([\d.]+)(%?)(?: right)? with[^\n]*\nTo", diagnosis)
    train = json.loads(cli(diagnosis.split("To repeat that: learnrules ")[1].strip() + " --json").stdout)["train"]
    if stated[2]:
        return float(stated[1]), round(100 * train["accuracy"], 2)
    return float(stated[1]), round(train["r2"], 3)


CIRCLES = "backprop circles --hidden 8-8-8 --optimizer sgd --rate 0.03 --batch 10 --epochs 300 --l2 0.3"
SIGMOIDS = "backprop xor --hidden 2 --activation sigmoid --optimizer sgd --rate 0.35 --loss squared --batch 1"
FAULTS = {
    CIRCLES: ("the penalty", {"l2": 0}),
    f"{SIGMOIDS} --epochs 500": ("too few epochs", {"epochs": 2500}),
    "delta big_targets.csv --bias false": ("the missing bias", {"bias": True}),
    "delta years.csv --scale none": ("inputs far from zero", {"scale": "standard"}),
    "backprop house.csv --scale none": ("the size of the inputs and of the target", {"scale": "standard"}),
    "backprop spirals --hidden 8-8 --optimizer sgd --rate 0.3 --batch 30 --l2 10": ("the penalty", {"l2": 0}),
    "hebb house.csv": ("the rule, which does not reduce an error", {"rule": "delta"}),
    "perceptron and --bias false": ("the missing bias", {"bias": True}),
    "hebb and --coding binary": ("the coding", {"coding": "bipolar"}),
    "knn circles --k 150": ("too large a k", {"k": 5}),
    "backprop xor --activation linear --epochs 200": ("the linear activation", {"activation": "tanh"}),
    "backprop xor --l1 1 --l2 1 --epochs 200": ("the penalty", {"l1": 0, "l2": 0}),
}


@pytest.mark.parametrize("line", FAULTS)
def test_the_true_cause_is_named_and_the_command_gives_the_stated_score(cli, files, line):
    cause, cure = FAULTS[line]
    found = json.loads(cli(f"train {line} --json").stdout)
    assert f"It failed because of {cause}: " in found["diagnosis"] and "Converged" not in found["diagnosis"]
    assert found["cure"] == cure
    stated, given = repeated(cli, found["diagnosis"])
    assert stated == given


def test_a_run_that_diverges_gets_a_tested_cure(cli):
    found = json.loads(cli("train delta and --rate 5 --json", status=1).stdout)
    assert found["stop"] == "diverged" and list(found["cure"]) == ["rate"]
    message = cli("train delta and --rate 5", status=1).stderr
    assert "It diverged because of too high a rate" in message
    assert repeated(cli, message) == (100, 100)


def test_a_threshold_out_of_reach(cli):
    found = json.loads(cli("recall patterns:units=100,activity=0.1,n=5 --threshold 1000 --json").stdout)
    assert "It failed because of the threshold" in found["diagnosis"] and found["cure"]["threshold"] == 0
    again = json.loads(cli(found["diagnosis"].split("that: learnrules ")[1] + " --json").stdout)
    assert [end["outcome"] for end in again["results"]] == ["stored"] * 5 and again["cure"] == {}


def test_a_local_minimum_needs_another_seed_that_did_better():
    nets = [lr.network("backprop", hidden=2, epochs=400, seed=seed).fit(*XOR) for seed in range(8)]
    solved = [net.score(*XOR) == 1 for net in nets]
    stuck = next(seed for seed in range(7) if not solved[seed] and solved[seed + 1] and nets[seed].loss(*XOR) > 0.3)
    found = lr.diagnose(nets[stuck], *XOR)
    assert found.cure and nets[stuck].with_settings(**found.cure).fit(*XOR).score(*XOR) == 1
    assert ("local minimum" in found) == ("random_state" in found.cure)


def test_no_trial_sees_a_test_row_even_from_another_seed(cli, rows_trained_on):
    line = "train lvq circles:n=80 --units 2 --rate 0.1 --test 0.25 --seed 3 --thorough --epochs 3"
    found = json.loads(cli(line + " --json").stdout)
    test = lr.split(lr.dataset("circles:n=80"), 0.25, seed=3)[1]
    assert len(rows_trained_on) > 3 and not any(np.isin(X[:, 0], test.X[:, 0]).any() for X in rows_trained_on)
    stated, given = repeated(cli, found["diagnosis"])
    assert stated == given


def test_another_seed_keeps_the_test_rows(cli):
    first, second = (
        json.loads(cli(f"train pseudo-inverse iris --test 0.3 {flags} --json").stdout)["weights"]
        for flags in ("--seed 4", "--seed 9 --split-seed 4")
    )
    assert first == second
    assert "here none are drawn" in cli("train delta iris --split-seed 1", status=2).stderr


def test_a_good_run_a_proof_a_trace_and_a_sweep_try_nothing(cli, rows_trained_on):
    for line in ["train perceptron and", "train perceptron xor", "train delta sine", "trace backprop xor"]:
        assert "because" not in cli(line).stdout
    lr.compare("xor", "backprop", runs=2, l2=5, epochs=5)
    assert rows_trained_on == []


def test_memorising_is_no_cure():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 6)), rng.integers(2, size=60)
    found = lr.diagnose(lr.network("rbf", units=15).fit(X, y), X, y, thorough=True)
    assert found.cure == {} and found.kinds[-2:] == ["memorising", "no-cause"] and "--seed 1" in found


@pytest.mark.parametrize("seed", range(4))
def test_a_fair_k_on_few_noisy_rows_is_no_failure(seed):
    noisy = lr.dataset(f"moons:n=36,noise=0.5,seed={seed}")
    assert lr.diagnose(lr.network("knn", k=9).fit(*noisy), *noisy).cure == {}


def test_a_rate_is_not_blamed_for_the_penalty_that_it_would_switch_off():
    job = lr.network("backprop", epochs=30).job(*lr.dataset("moons:n=40,noise=0.6"))
    slower = job.with_settings(**trials.spelled_out(job, {"rate": job.rate / 10}, trials.Derived.HELD))
    assert slower.l2 == job.l2 > 0 and slower.schedule == job.schedule


def test_too_much_noise_in_the_probes(cli):
    found = json.loads(cli("recall patterns:units=100,n=5 --noise 0.5 --json").stdout)
    assert found["cure"] == {"noise": 0.1} and "too much noise in the probes" in found["diagnosis"]
    assert "5 of 5 probes ended in a stored" in cli(found["diagnosis"].split("that: learnrules ")[1] + " --json").stdout


def test_a_field_without_a_flag_is_written_as_in_a_spec():
    assert (
        verdicts.in_words({"target": 1.0, "l2": 0.0, "weights": None}) == "with target=1 --l2 0 and without --weights"
    )


def test_settings_are_not_blamed_for_half_a_training():
    net = lr.network("backprop", hidden=8, l2=1e-6).partial_fit(*MOONS)
    found = lr.diagnose(net, *MOONS)
    assert found.cure == {} and "Its settings are not the cause" in found


def test_a_plug_in_gets_its_changes_from_its_settings_and_nothing_is_disturbed():
    @dataclass(frozen=True)
    class Leaky(lr.SynapticRule):
        name = "leaky"
        rate: float = 0.1
        leak: float = 0.0

        def change(self, s):
            return self.rate * s.error * s.x - self.leak * s.w + 1e-9 * (random.random() + np.random.normal())

    X, y = lr.dataset("and")
    net = lr.network("leaky", leak=0.9).fit(X, y)
    before = pickle.dumps((net.weights_, net.history_, net.given(), random.getstate(), np.random.get_state()))
    found = lr.diagnose(net, X, y)
    assert found.cure == {"leak": 0} and found.brief == "the leak" and "lr.network('leaky', leak=0.0)" in found
    assert pickle.dumps((net.weights_, net.history_, net.given(), random.getstate(), np.random.get_state())) == before
    assert lr.diagnose(net, X, y) == found and pickle.loads(pickle.dumps(found)).cure == found.cure


def test_a_derived_setting_is_held_while_another_changes():
    job = lr.network("backprop", hidden=1).job(*MOONS)
    wider = job.with_settings(**trials.spelled_out(job, {"hidden": None}, trials.Derived.HELD))
    assert wider.hidden == (16,) and job.with_settings(hidden=16).epochs != job.epochs
    assert (wider.epochs, wider.schedule, wider.stop) == (job.epochs, job.schedule, job.stop)
    assert wider.rate == pytest.approx(job.rate, rel=0.005)


def test_the_work_is_limited_unless_it_is_thorough(monkeypatch):
    monkeypatch.setattr(trials, "MOST_WORK", 1000 * choice.CALL)
    net = lr.network("backprop", l2=5, epochs=100).fit(*XOR)
    assert lr.diagnose(net, *XOR).kinds[-2:] == ["no-cause", "limited"]
    assert lr.diagnose(net, *XOR, thorough=True).cure == {"l2": 0}


def test_ctrl_c_skips_the_experiments(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(trials.Trials, "fit", interrupt)
    printed = cli("train perceptron and --bias false").stdout
    assert "75.00%" in printed and printed.endswith("The experiments were skipped.\n")

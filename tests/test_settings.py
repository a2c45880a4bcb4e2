"""A setting acts or is refused. Every rule is found by itself, and so is a plug-in."""

import contextlib
import itertools
import json
import shutil
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from suiting import suited

import learnrules as lr
from learnrules.experiments.setup import stores_patterns
from learnrules.networks.core.job import Job
from learnrules.playground.menu import menu
from learnrules.rules.formula import analyse
from learnrules.rules.settings import plain

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True)
class Leaky(lr.SynapticRule):
    """A plug-in, which declares nothing about where its settings act."""

    rate: float = 0.002
    leak: float = 0.5

    def change(self, s):
        return self.rate * s.y * (s.x - self.leak * s.w)


RULES = [(name, kind) for name, rule in lr.Rule.catalogue().items() for kind in rule.networks]
RULES += [(Leaky, "single-layer"), (Leaky, "competitive"), (Leaky, "hopfield")]

# Other values to try, where they do not follow from the declaration.
OTHERS = {
    "washout": [3],
    "rate": [0.013], "schedule": ["inverse", "constant"], "factor": [0.5], "epochs": [3, 0], "max_steps": [1],
    "stop": ["loss:1000"], "validation": [0.3], "batch": [3], "hidden": [3], "units": [3, 2], "k": [5], "memory": [2],
    "activation": ["tanh", "step", "relu"], "output": ["tanh", "linear"], "loss": ["sse"], "threshold": [0.7],
    "dead_zone": [0.6], "momentum": [0.5], "l1": [0.05], "l2": [0.05], "dropout": [0.5], "noise": [0.3], "shift": [1],
    "image": ["1x4"], "conscience": [3], "radius": [0.9], "final_radius": [1.7], "sequence": ["2 1"], "sweeps": [1],
    "temperature": [3.0], "samples": [3], "chains": [3], "flip": [0.4], "width": [0.3, 9], "epsilon": [0.5],
    "scale": ["minmax", "unit"], "order": ["random"], "task": ["regress"], "init": ["he", "normal"],
    "bias": [False, True, "midway"], "metric": ["manhattan"], "tie": ["high", "low"], "patience": [1],
    "topology": ["ring"], "bounds": ["-0.0001 0.0001"], "expression": ["rate * y * x / 2"],
    "alpha": [0.25, 50], "L": [3], "window": [1], "bottom_up": [5],
    "monitor": ["mse", "quantization_error", "error_rate"],
    "measures": ["error_rate", "loss", "mse"], "class_weight": ["0=3"], "split": ["blocks"], "radius_factor": [0.3],
    "centres": ["samples"],
}  # fmt: skip

# The other settings under which a setting has something to act on.
UNDER = {
    "factor": {"schedule": "exponential"}, "patience": {"stop": "validation", "epochs": 15, "noise": 1},
    "reduce": {"batch": 4, "optimizer": "sgd", "rate": 0.01}, "image": {"shift": 1}, "weighting": {"k": 7},
    "dead_zone": {"activation": "step"}, "topology": {"units": 6, "radius": 2},
    "keep": {"order": "given", "epochs": 3}, "memory": {"rate": 0.01}, "sweeps": {"temperature": 1.0},
    "tie": {"bias": False}, "annealing": {"sweeps": 8, "samples": 1, "chains": 2}, "rate": {"readout": "delta"},
    "epochs": {"readout": "delta"}, "order": {"readout": "delta"},
    "alpha": {"vigilance": 0.75, "units": 16}, "split": {"validation": 0.3},
}  # fmt: skip
SHORT = {"epochs": 2, "units": 4, "chains": 1, "samples": 2, "sweeps": 3, "hidden": 2}


def rows_for(kind):
    """Rows, their targets, and probes. A probe of zeros is a tie."""
    rng = np.random.default_rng(1)
    if lr.Network.known[kind].recurrent:
        X, y, probes = np.sign(rng.normal(size=(3, 6, 8)))
        return X, y, np.vstack([np.zeros(8), np.linspace(0, 1, 8), probes, -probes[:, ::-1]])
    y = np.arange(16) % 2
    X = np.clip(rng.normal(size=(16, 4)) * 0.6 + 0.2 * y[:, None], -1, 1)
    return X, y, np.vstack([np.zeros(4), np.clip(rng.normal(size=(15, 4)), -1, 1)])


def outcome(net, probes):
    """All that can be seen of a run, but for its settings."""
    seen = [net.weights_, net.biases_, net.history_, net.result_, net.predict(probes), hasattr(net, "classes_")]
    return plain(seen + ([[end.sweeps for end in net.recall(probes)]] if stores_patterns(net) else []))


def other_values(name, declared, net):
    if name == "weights" and net.rule_.takes != "numbers":
        return [[w[::-1] for w in net.weights_]]
    if name == "weights":
        return [
            [w * 1.5 + (net.name != "boltzmann") for w in net.weights_[: 1 if net.name == "radial-basis" else None]]
        ]
    if declared.choices and declared.kind is None and not {*OTHERS.get(name, ())} & {*declared.choices}:
        return list(declared.choices)
    if name == "biases":
        return [[b + 0.37 for b in net.biases_]]
    if name == "labels":
        return [getattr(net, "unit_labels_", np.arange(4))[::-1]]
    return OTHERS.get(name) or list(declared.choices) or ([True, False] if declared.kind is bool else [0.25])


def circumstances(blank, name, X, y):
    """A short run in which this setting has something to act on."""
    under = ({} if blank.recurrent else SHORT) | UNDER.get(name, {})
    if name == "tie" and blank.name == "hopfield":
        under = {"weights": np.zeros((8, 8)), "epochs": 0}
    if name == "tie" and blank.name == "single-layer" and not analyse(blank.resolved()[0]).corrects:
        under["coding"] = "bipolar"  # a linear unit is then undecided at 0
    if name == "sampling":  # each way refuses the settings of the others
        under = {"epochs": 2, "hidden": 2}
    if name == "patience":  # at a constant rate the validation loss goes up and down
        under |= {
            "schedule": "constant",
            "batch": 1,
            "rate": 0.9 if blank.name == "competitive" else 0.01,
            "epochs": 60,
        }
    if name in ("biases", "threshold") and not blank.recurrent and isinstance(blank.resolved()[0], lr.ClosedFormRule):
        under["bias"] = "fixed"
    if name == "dead_zone" and blank.job().reads & {"slope", "delta"}:  # threshold units can then only be run
        under |= {"epochs": 0, "init": "normal"}
    if getattr(blank.resolved()[0], "stochastic", False):  # its units are sigmoid
        under.pop("activation", None)
    if blank.name == "single-layer" and y is not None:
        under.pop("units")
    if blank.name == "radial-basis" and "readout" not in under:
        under.pop("epochs")
    under = {key: value for key, value in under.items() if key != name and key in blank.declared()}
    return {key: under[key] for key in under.keys() - blank.with_settings(**under).job(X, y).unused.keys()}


@pytest.mark.parametrize(("rule", "kind"), RULES)
def test_a_setting_changes_the_run_or_is_refused(rule, kind, uncompiled):
    blank, (X, y, probes), acted, usual = lr.network(rule, kind), rows_for(kind), set(), {}
    X, probes = suited(rule, X), suited(rule, probes)
    teachers = [None] if stores_patterns(blank) else [y] if blank.supervised else [y, None]
    for (name, declared), (taught, teacher) in itertools.product(blank.declared().items(), enumerate(teachers)):
        if name == "scale" and blank.resolved()[0].takes == "binary":
            acted.add(name)  # it acts only on rows that are refused without it
            continue
        under = circumstances(blank, name, X, teacher)
        if (key := (taught, repr(sorted(under.items())))) not in usual:
            usual[key] = blank.with_settings(**under).fit(X, teacher)
        net, changes = usual[key], []
        for value in other_values(name, declared, net) if name != "random_state" else ():
            with contextlib.suppress(lr.LearnRulesError):
                other = blank.with_settings(**under, **{name: value})
                if plain(other.given()[name]) != net.settings_.get(name):
                    changes.append(outcome(other.fit(X, teacher), probes) != outcome(net, probes))
            if any(changes):
                acted.add(name)
                break
        assert any(changes) or not changes, f"{name} is accepted and does nothing, under {under}"
    listed = blank.job().offered().keys()
    assert acted - listed <= {"epochs"}  # epochs=0 runs the given weights of any rule
    assert listed - acted <= {"random_state", "task"}  # a rule that seldom has a teacher is given one by a task


@pytest.mark.parametrize(("rule", "kind"), RULES)
def test_a_seed_and_every_value_in_force_are_accepted(rule, kind, uncompiled):
    X, y, _ = rows_for(kind)
    X = suited(rule, X)
    y = None if stores_patterns(lr.network(rule, kind)) else y
    short = {"max_steps": 5} if "max_steps" in lr.network(rule, kind).job().offered() else {}
    first = lr.network(rule, kind, seed=7, **short).fit(X, y)
    again = lr.network(rule, kind, **first.settings_).fit(X, y)
    assert plain(again.weights_) == plain(first.weights_)


@pytest.mark.parametrize(
    ("rule", "name", "value"),
    [
        ("boltzmann", "k", 5), ("rbm", "sweeps", 5), ("rbm", "samples", 5), ("rbm", "annealing", "linear"),
        ("hebb", "memory", 5), ("lvq", "radius", 0), ("hebb", "optimizer", "adam"), ("hebb", "shift", 1),
        ("pseudo-inverse", "l1", 1), ("pseudo-inverse", "noise", 1), ("pseudo-inverse", "loss", "mae"),
        ("pseudo-inverse", "batch", 2), ("pseudo-inverse", "epochs", 5), ("madaline", "l2", 0.1),
    ],
)  # fmt: skip
def test_an_idle_setting_is_refused_and_listed_nowhere(rule, name, value, cli):
    assert f"{name} does nothing" in cli(f"train {rule} and --{name} {value}", 2).stderr
    for line in (f"rules {rule}", f"train {rule} --help"):
        assert f"--{name}:" not in cli(line).stdout and "--seed:" in cli(line).stdout
    assert f" {name} " not in cli(f"train {rule} and").stdout.splitlines()[1]
    about = next(about for about in menu()["rules"] if about["name"] == rule)
    assert name not in [control["name"] for control in about["controls"][about["learns"][0]]]


def test_the_main_settings_come_first(cli):
    page = cli("rules backprop").stdout
    assert page.index("--rate") < page.index("--hidden") < page.index("More settings") < page.index("--dropout")


def test_another_sampling_brings_its_own_settings(cli):
    assert "--k:" in cli("rules boltzmann:sampling=contrastive").stdout
    assert lr.network("boltzmann", sampling="contrastive", k=3, epochs=1).fit([[0, 1], [1, 0]]).settings_["k"] == 3


def test_compare_and_sweep_give_a_setting_to_the_runs_that_take_it(cli):
    result = lr.compare("xor", ["knn", "boltzmann"], runs=1, k=3)
    assert [run.net.settings_["k"] for run in result.examples.values()] == [3, 1]
    assert "k does nothing" in cli("compare xor --rule boltzmann --k 3", 2).stderr
    rows = lr.sweep("delta", "and", {"batch": [1, 2]}, runs=1, reduce="sum", rate=0.1, epochs=1).rows
    alone = lr.network("delta", batch=2, reduce="sum", rate=0.1, epochs=1).fit(*lr.dataset("and:coding=bipolar"))
    assert rows[1]["loss"] == alone.loss(*lr.dataset("and:coding=bipolar"))
    assert "sweeps does nothing" in cli("sweep rbm xor --vary sweeps=10,20", 2).stderr


def test_l2_makes_the_pseudo_inverse_ridge_regression(cli):
    X, y = lr.dataset(DATA / "house.csv")
    found = json.loads(cli(f"train pseudo-inverse {shutil.copy(DATA / 'house.csv', '.')} --l2 1000000 --json").stdout)
    peer = Ridge(alpha=len(X) * 1e6).fit(X, y)  # l2 is added to the mean loss, and alpha to the sum
    assert_allclose([*found["weights"][0][0], *found["biases"][0]], [*peer.coef_, peer.intercept_], rtol=1e-9)


def test_a_threshold_acts_under_the_covariance_rule(cli):
    line = "recall patterns:units=100,activity=0.1,n=5 --rule covariance --json"
    outcomes = [
        [end["outcome"] for end in json.loads(cli(line + more).stdout)["results"]] for more in ("", " --threshold 1000")
    ]
    assert outcomes[0] == ["stored"] * 5 and "stored" not in outcomes[1]
    assert lr.network("covariance", threshold=9).fit(*lr.dataset("and")).biases_[0] == -9


@pytest.mark.parametrize("coding", [None, "binary"])
def test_the_covariance_rule_stores_binary_patterns_as_they_are(coding):
    X = (np.random.default_rng(0).random((5, 30)) < 0.2).astype(float)
    expected = (X - X.mean()).T @ (X - X.mean()) * (1 - np.eye(30))
    assert_allclose(lr.Hopfield("covariance", rate=1, coding=coding).fit(X).weights_[0], expected, atol=1e-12)


def test_diagonal_false_clears_a_given_diagonal():
    given = {"weights": [[-2, 1], [1, -2]], "epochs": 0}
    assert lr.Hopfield(**given, diagonal=False).fit([[1, 1]]).weights_[0].tolist() == [[0, 1], [1, 0]]
    kept = lr.Hopfield(**given).fit([[1, 1]])
    assert kept.weights_[0].tolist() == given["weights"] and kept.settings_["diagonal"]


def test_the_shape_of_a_network_cannot_change_between_pieces():
    net = lr.network("backprop", hidden=2).partial_fit(*lr.dataset("xor"))
    with pytest.raises(lr.SettingError, match="hidden cannot change"):
        net.set_params(hidden=5).partial_fit(*lr.dataset("xor"))


def test_a_job_is_frozen_and_knows_where_its_settings_came_from():
    job = lr.network("delta", rate=0.1).job(*lr.dataset("iris"))
    assert isinstance(job, Job) and (job.task, job.scale, job.rate) == ("classify", "none", 0.1)
    assert [job.origins()[name] for name in ("rate", "epochs", "memory")] == ["given", "default", "unused"]
    with pytest.raises(AttributeError):
        job.rate = 1


def test_a_schedule_by_epochs_needs_more_than_one(cli):
    for flag in ("--factor 0.5", "--schedule inverse"):
        assert "more than one epoch" in cli(f"train hebb and {flag}", 2).stderr


def test_only_settings_that_can_act_are_suggested():
    with pytest.raises(lr.SettingError, match="persistent") as refusal:
        lr.network("rbm", momentum=0.5)
    assert "sweeps" not in str(refusal.value)


def test_a_traced_lvq_has_a_unit_for_each_class(cli):
    assert "units 3" in cli('trace lvq --inputs "1 0; 0 1; 1 1" --desired "1 2 3"').stdout

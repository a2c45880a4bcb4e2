"""Every front end sets up the same run, and a given value always wins."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import learnrules as lr
from learnrules.data import typed
from learnrules.experiments import tasks
from learnrules.playground import experiments as playground
from learnrules.working.commands import command

DATA = Path(__file__).parent / "data"


@pytest.fixture
def files(folder):
    shutil.copytree(DATA, folder, dirs_exist_ok=True)


def flat(weights, biases):
    return np.concatenate([np.ravel(part) for part in [*weights, *biases]])


def weights_of(cli, line):
    found = json.loads(cli(line.removeprefix("learnrules ") + " --json").stdout)
    return flat(found["weights"], found["biases"])


@pytest.mark.parametrize("rule", [*(name for name in lr.Rule.catalogue() if not lr.network(name).recurrent), "instar"])
@pytest.mark.parametrize("source", ["blobs:n=24", "house.csv"])
def test_every_front_end_makes_the_same_run(rule, source, cli, instar, files, monkeypatch):
    lr.load_plugin(instar)
    blank = lr.network(rule)
    short = {name: "3" for name in ("epochs", "hidden") if name in blank.job().offered() and rule != "rbf"}
    if rule in ("boltzmann", "rbm"):
        short["scale"] = "minmax"
    data = lr.dataset(source, supervised=blank.supervised or blank.resolved()[0].teacher == "usual")
    y = None if blank.resolved()[0].teacher == "rare" else data.y
    spec = f"{rule}:seed=4," + ",".join(f"{name}={value}" for name, value in short.items())
    try:
        net = lr.network(spec).fit(np.array(data.X), None if y is None else np.array(y))
    except lr.LearnRulesError as error:  # the rule does not suit these data, so every front end says the same
        assert str(error) in cli(f"train {spec} {source}", 2 if isinstance(error, lr.SettingError) else 1).stderr
        return
    expected = flat(net.weights_, net.biases_)
    assert_allclose(weights_of(cli, f"train {spec} {source}"), expected, rtol=1e-12)

    fitted, fit = [], tasks.Setup.fit
    monkeypatch.setattr(tasks.Setup, "fit", lambda run, *watch: fitted.append(fit(run, *watch)) or fitted[-1])
    replay = json.loads(cli(f"sweep {spec} {source} --runs 1 --json").stdout)["replay"]
    assert_allclose(flat(fitted[0].weights_, fitted[0].biases_), expected, rtol=1e-12)
    assert_allclose(weights_of(cli, replay), expected, rtol=1e-12)

    asked = {"data": "blobs", "options": {"n": "24"}}
    if source.endswith(".csv"):
        asked = {"file": playground.keep_file(Path(source).read_bytes(), source), "name": source}
    page = playground.build({"rule": spec, **asked})
    shown = page.setup.fit()
    assert_allclose(flat(shown.weights_, shown.biases_), expected, rtol=1e-12)
    assert_allclose(weights_of(cli, command("train", page.asked, page.words)), expected, rtol=1e-12)


@pytest.mark.parametrize("rule", [*lr.Rule.catalogue(), "instar"])
@pytest.mark.parametrize("as_network", [False, True])
@pytest.mark.parametrize("y", [[1, -1, 1], [0, 1, 0], [0.5, 0.1, 0.2], None])
def test_the_same_run_line_ends_at_the_weights_of_its_trace(rule, as_network, y, cli, instar, uncompiled):
    lr.load_plugin(instar)
    short = {"epochs": 2} if "epochs" in lr.network(rule).job().offered() and not lr.network(rule).recurrent else {}
    X = [[1, 0], [0, 1], [1, 1]]
    try:
        trace = lr.trace(lr.network(rule, **short) if as_network else rule, X, y)
    except lr.LearnRulesError:
        assert y != [1, -1, 1] or lr.network(rule).recurrent
    else:
        assert_allclose(weights_of(cli, trace.command), flat(trace.net.weights_, trace.net.biases_), rtol=1e-12)
        assert (trace.net.target_shape_ is not None) == (y is not None or rule == "pseudo-inverse")


def test_a_given_value_wins_when_it_equals_the_class_default(cli):
    line = 'trace som --inputs 0 --weights "1; 2; 3" --rate 0.5 --radius 1 --neighbourhood gaussian --epochs 1 --json'
    expected = np.array([1, 2, 3]) * (1 - 0.5 * np.exp(-np.array([0, 1, 4]) / 2))
    assert_allclose(np.ravel(json.loads(cli(line).stdout)["weights"]), expected)


@pytest.mark.parametrize(
    "name", ["power", "rows", "title", "gain", "momentum", "threshold", "target", "seed", "myGain"]
)
def test_a_rules_own_field_may_have_any_name(name, cli, folder):
    (folder / "own.py").write_text(
        "from dataclasses import dataclass\nimport learnrules as lr\n\n@dataclass(frozen=True)\n"
        f"class Own(lr.SynapticRule):\n    name = 'own'\n    rate: float = None\n    {name}: float = 2.0\n"
        "    defaults = {'rate': lambda job: 1 / job.power}\n\n"
        f"    def change(self, s):\n        return self.rate * self.{name} * s.x\n"
    )
    lr.load_plugin("own.py")
    trace = lr.trace(lr.network("own", weights=[0, 0], epochs=2, **{name: 3.0}), [[3, 4]])
    assert_allclose(trace.net.weights_[0], [[2 * 3 * 3 / 25, 2 * 3 * 4 / 25]])
    assert trace.net.settings_[name] == 3
    trace.net.save("own.model")
    assert_allclose(lr.load("own.model").partial_fit([[3, 4]]).weights_[0], 1.5 * trace.net.weights_[0])
    assert_allclose(weights_of(cli, trace.command)[:2], trace.net.weights_[0][0])


def test_seed_and_random_state_are_one_setting():
    X, y = lr.dataset("and")
    assert lr.network("delta", seed=3).set_params(random_state=5).fit(X, y).settings_["random_state"] == 5
    assert lr.network("delta:seed=3", random_state=5).fit(X, y).settings_["random_state"] == 5
    assert lr.network("delta", random_state=3).set_params(seed=5).fit(X, y).settings_["random_state"] == 5
    with pytest.raises(lr.SettingError, match="one setting"):
        lr.network("delta", seed=3, random_state=5)


@pytest.mark.parametrize(
    "line",
    [
        "sweep hebb patterns --vary n=2,3 --runs 1 --rate 1/N", "sweep hebb patterns --vary rate=1/N,1 --runs 1",
        "recall patterns --rate 1/N --json", "compare and --rule hebb:rate=1/N --runs 1", "trace delta and --rate 1/n",
    ],
)  # fmt: skip
def test_every_command_takes_a_rate_of_one_over_n(line, cli):
    assert cli(line).stdout
    assert lr.network("hebb", rate="1/N").fit(np.ones((1, 4)), [1]).settings_["rate"] == 0.25


def test_patterns_with_a_probe_are_a_hopfield_exercise_in_python_too(cli):
    typed_in = json.loads(cli('trace hebb --inputs "1 -1 1; -1 1 1" --probe "1 -1 -1" --json').stdout)
    trace = lr.trace("hebb", [[1, -1, 1], [-1, 1, 1]], probe=[[1, -1, -1]])
    assert isinstance(trace.net, lr.Hopfield) and trace.net.weights_[0].tolist() == typed_in["weights"][0]


def test_the_task_is_decided_before_any_split(cli, files):
    for seed in range(4):
        assert json.loads(cli(f"train knn counts.csv --test 0.3 --seed {seed} --json").stdout)["task"] == "regress"
        train, _ = lr.split(tuple(map(np.array, lr.dataset("counts.csv"))), 0.3, seed)
        assert lr.network("knn").fit(*train).settings_["task"] == "regress"
    assert all(row["test_r2"] is not None for row in lr.sweep("knn", "counts.csv", runs=4, test=0.3).rows)


def test_many_numbered_classes_are_classes(cli, files):
    result = cli("train lvq many_classes.csv --json")
    assert "30 classes" in result.stderr and len(json.loads(result.stdout)["classes"]) == 30
    assert "looks continuous" in cli("train lvq house.csv", 1).stderr


def test_partial_fit_classifies_when_it_is_told_the_classes():
    net = lr.network("delta")
    for label in (2, 0, 1) * 20:
        net.partial_fit(np.eye(3)[[label]], [label], classes=[0, 1, 2])
    assert net.predict(np.eye(3)).tolist() == [0, 1, 2] and net.settings_["task"] == "classify"


def test_odd_combinations_give_a_result_or_a_refusal(cli):
    assert json.loads(cli("trace rbf xor --rate 0.1 --json").stdout)["settings"]["readout"] == "delta"
    assert cli("trace rbf xor --rate 0.1").stdout
    assert json.loads(cli("train knn iris --task autoencode --json").stdout)["train"]["r2"] == 1
    with pytest.raises(lr.DataError, match="one label or one-hot class for each row"):
        lr.network("lvq", labels=[0, 1]).fit([[0], [1]], [[0, 1], [1, 1]])


def test_typed_patterns_may_start_with_a_minus_sign(cli):
    found = json.loads(cli('recall "-1 -1 1 1" --probe "-1 1 1 1" --json').stdout)
    assert found["results"][0]["state"] == [-1, -1, 1, 1]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("sweep rbm xor --vary hidden=1,2 --measure luck --plot a.png", "Unknown measure 'luck'"),
        ("sweep rbm xor --plot a.png --kind curves", "--vary"),
        ("sweep rbm xor --vary hidden=1,2 --kind curves", "--plot"),
        ("train backprop xor --plot a.png --kind lattice --save m", "does not suit"),
        ("train backprop iris --plot a.png --axes 1,9 --save m", "no input '9'"),
        ("train backprop xor --kind curve", "--plot"),
        ("train backprop xor --folds 9 --save m", "number of folds"),
        ("plot backprop xor --animate --kind curve", "--kind"),
        ("plot losses --rate 1", "takes only"),
    ],
)
def test_what_can_be_refused_is_refused_before_any_run(line, message, cli, folder, monkeypatch):
    monkeypatch.delattr(tasks.Setup, "fit")
    assert message in cli(line, 2).stderr and not list(folder.iterdir())


def test_a_radial_basis_exercise_keeps_its_targets(cli):
    line = 'trace rbf --inputs "1 1; 0 1; 0 0; 1 0" --desired "0 1 0 1" --weights "1 1; 0 0" --width 0.70710678'
    found = json.loads(cli(line + " --json").stdout)
    assert_allclose([*found["weights"][1][0], *found["biases"][1]], [-2.5027, -2.5027, 2.8413], atol=5e-5)


def test_a_midway_bias_is_the_same_step_by_step():
    X, y = lr.dataset("moons:n=12")
    stepped, whole = (lr.network("delta", bias="midway", rate=0.1, epochs=2) for _ in range(2))
    last = list(stepped.steps(X, y))[-1]
    assert_allclose(flat(last.weights, last.biases), flat(whole.fit(X, y).weights_, whole.biases_), rtol=1e-12)


def test_typed_labels_and_roots():
    data = typed("1/√2 −1/√2; 2√3 √4/2", "e1 e2")
    assert_allclose(data.X, [[0.5**0.5, -(0.5**0.5)], [12**0.5, 1]])
    assert data.y.tolist() == ["e1", "e2"]

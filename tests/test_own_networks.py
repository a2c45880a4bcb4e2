"""Networks from outside the package, used as a student would: the one in the manual, and some with no report."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image

import learnrules as lr
from learnrules.playground import exports
from learnrules.playground.frames import frame
from learnrules.playground.menu import menu

PAGE = (Path(__file__).parent.parent / "docs" / "writing-a-network.md").read_text("utf-8")
LEADER = re.search(r"```python\n(.*?)```", PAGE, re.DOTALL)[1]
BARE = '''
import numpy as np
import learnrules as lr

class Means(lr.Network):
    """Keeps the mean of each class, and has no weights."""

    name = "means"
    usual_rule = "hebb"
    supervised = True

    def create(self, job):
        self.sums_ = np.zeros((job.classes, job.inputs))
        self.counts_ = [0] * job.classes

    def learn(self, x, target):
        self.sums_[target] += x
        self.counts_[target] += 1

    def answer(self, X):
        means = self.sums_ / np.maximum(self.counts_, 1)[:, None]
        return np.linalg.norm(X[:, None] - means, axis=2).argmin(axis=1)

class Line(lr.Network):
    name = "line"
    usual_rule = "delta"
    supplies = {"x", "error", "slope"}
    defaults = lr.Network.defaults | {"rate": 0.1}

    def create(self, job):
        self.weights_, self.biases_ = [np.zeros((1, job.inputs))], [np.zeros(1)]

    def learn(self, x, target):
        error = target - self.answer(x[None])[0]
        self.weights_[0] += self.rule_.change(lr.Synapse(x=x, error=error))
        self.biases_[0] += self.rule_.change(lr.Synapse(x=1.0, error=error))
        return {"error": error, "loss": error @ error / 2}

    def answer(self, X):
        return X @ self.weights_[0].T + self.biases_[0]
'''
ROWS = [[0, 0], [0, 0.5], [3, 3]]


@pytest.fixture(autouse=True)
def plugins(folder):
    before = dict(lr.Network.known)
    (folder / "leader.py").write_text(LEADER, "utf-8")
    (folder / "unreported.py").write_text(LEADER.partition("    def report(")[0], "utf-8")
    (folder / "bare.py").write_text(BARE)
    yield
    lr.Network.known.clear()
    lr.Network.known.update(before)
    pyplot.close("all")


@pytest.fixture
def leader():
    lr.load_plugin("leader.py")
    return lr.network("leader", order="given", epochs=1)


def test_the_commands_of_the_page(cli):
    assert len(LEADER.splitlines()) < 100
    lines = re.findall(r"^learnrules (--plugin leader.py (\w+) .*)", PAGE, re.MULTILINE)
    printed = {name: cli(line).stdout for line, name in lines}
    assert "Δw = η·(x − w)" in printed["rules"] and "--vigilance: 0.5" in printed["rules"]
    assert "leader on a growing network" in printed["train"] and "vigilance 0.4" in printed["train"]
    X = lr.dataset("blobs").X
    expected = lr.network("leader", vigilance=0.4).fit(X).predict(X)
    assert printed["predict"].split()[1:] == [str(cluster) for cluster in expected]
    assert printed["trace"].count("new unit") == 2
    assert "((0, 0.1); (3, 3))" in printed["trace"]
    assert np.ptp(np.asarray(Image.open("leader.png"))) > 200
    assert "clusters" in printed["sweep"] and len(Path("sweep.csv").read_text().splitlines()) == 10


def test_it_grows_step_by_step(leader):
    steps = list(leader.steps(ROWS))
    assert [(step.action, step.winner, len(step.weights[0])) for step in steps] == [
        ("new unit", 0, 1),
        ("follow", 0, 1),
        ("new unit", 1, 2),
    ]
    assert_allclose(leader.weights_[0], [[0, 0.1], [3, 3]])
    assert leader.result_ == ("epochs", 1, 3) and leader.wins_.tolist() == [2, 1] and leader.n_parameters_ == 4


def test_its_trace_has_every_format(leader):
    trace = lr.trace(leader, ROWS, probe="3 2")
    for text in (str(trace), trace.markdown(), trace.latex(), trace.csv(), trace.json(), trace._repr_html_()):
        assert text.count("new unit") == 2
    assert json.loads(trace.json())["probes"] == [{"x": [3, 2], "answer": 1}]
    assert re.search(r"winner\n.*\n\(3, 2\) +2\n", str(trace))


def test_by_default_its_units_lie_in_a_row(leader):
    lattice = leader.fit([[0.0], [2], [6]]).report().lattice()
    assert lattice.links.tolist() == [[1, 0], [2, 1]] and lattice.u_matrix().tolist() == [2, 3, 4]


def test_its_own_finding_and_measure(leader):
    X = lr.dataset("blobs").X
    assert lr.diagnose(leader.fit(X), X).kinds == ["outcome"]
    assert lr.diagnose(leader.set_params(vigilance=0.99).fit(X), X).brief == "too many clusters"
    few, many = lr.sweep("leader", "blobs", {"vigilance": [0.2, 0.8]}, runs=2, epochs=1).summary
    assert few["clusters"] < many["clusters"] and few["loss"] > many["loss"]


def test_a_saved_one_keeps_its_state_and_goes_on_growing(leader):
    leader.partial_fit(ROWS[:2]).save("half.model")
    loaded = lr.load("half.model").partial_fit(ROWS[2:])
    assert_array_equal(loaded.weights_[0], leader.fit(ROWS).weights_[0])
    assert loaded.wins_.tolist() == [2, 1] and loaded.history_["epoch"].tolist() == [1, 2]
    del lr.Network.known["growing"]
    with pytest.raises(lr.PluginError, match="--plugin"):
        lr.load("half.model")


def test_targets_name_its_clusters(leader):
    assert leader.fit(ROWS, ["a", "a", "b"]).predict([[4, 4], [0, 1]]).tolist() == ["b", "a"]
    assert_allclose(leader.fit(ROWS, [0.5, 1.5, 7.25]).predict([[4, 4], [0, 1]]), [7.25, 1])


@pytest.mark.parametrize(
    ("error", "wins", "stop"), [(KeyboardInterrupt, [3, 1], "interrupted"), (OSError, [2, 1], "epochs")]
)
def test_ctrl_c_keeps_what_was_learned_and_an_error_does_not(leader, monkeypatch, error, wins, stop):
    learn = type(leader.fit(ROWS)).learn

    def failing(net, x, target):
        if x[1] == 0.5:
            raise error
        return learn(net, x, target)

    monkeypatch.setattr(type(leader), "learn", failing)
    with pytest.raises(error):
        leader.partial_fit(ROWS)
    assert (leader.wins_.tolist(), leader.result_.stop) == (wins, stop)


def test_the_order_and_the_limits(leader):
    def rows(**settings):
        return [int(step.rows[0]) for step in leader.with_settings(epochs=2, **settings).steps(np.eye(8))]

    once, shuffled = rows(order="shuffle-once"), rows(order="shuffle")
    assert once[:8] == once[8:] != list(range(8))
    assert shuffled[:8] != shuffled[8:] and sorted(shuffled[8:]) == list(range(8))
    assert shuffled == rows(order="shuffle") != rows(order="shuffle", seed=1)
    assert rows(max_steps=3) == [0, 1, 2]
    with pytest.raises(lr.DataError, match="no units yet"):
        leader.with_settings(epochs=0).fit(ROWS).predict(ROWS)


def test_its_units_appear_in_the_playground(leader):
    offered = next(rule for rule in menu()["rules"] if rule["name"] == "leader")
    assert "vigilance" in [control["name"] for control in offered["controls"]["growing"]]
    request = {"seat": "leader", "experiment": {"rule": "leader", "data": "xor", "settings": {"vigilance": "0.9"}}}
    frames = [frame(request | {"step": step, "working": True, "network": True}) for step in (0, 1, 3, 1000)]
    assert [len(one["scene"].get("units", ())) for one in frames] == [0, 1, 3, 4]
    assert "new unit" in frames[1]["working"] and "lower --vigilance" in frames[-1]["diagnosis"]


CASES = [
    ("leader.py", "leader", "growing", "blobs:n=30"),
    ("unreported.py", "leader", "growing", "blobs:n=30"),
    ("bare.py", "hebb", "means", "blobs:n=30"),
    ("bare.py", "delta", "line", "sine:n=30"),
]


@pytest.mark.parametrize(("file", "rule", "network", "data"), CASES)
def test_every_front_end_takes_it(cli, file, rule, network, data):
    def run(command, flags=""):
        return cli(f"--plugin {file} {command} {rule} {data} --network {network} {flags}").stdout

    assert f"on a {network} network" in run("train", "--save net.model --plot net.png --test 0.2")
    assert json.loads(run("train", "--json --save net.model --epochs 3"))["diagnosis"].startswith("Ran its 3 epochs")
    assert len(cli(f"predict net.model {data}").stdout.splitlines()) == 31
    traced = json.loads(run("trace", "--json"))
    again = traced["command"]
    assert traced["diagnosis"] in cli(shlex.join(shlex.split(again)[1:])).stdout
    for style in ("text", "markdown", "latex", "csv"):
        assert len(run("trace", f"--format {style}").splitlines()) > 30
    assert len(json.loads(run("sweep", "--vary epochs=1,2 --runs 2 --json --plot sweep.png"))["results"]) == 4

    net, rows = lr.load("net.model"), lr.dataset(data)
    for kind in net.report().pictures():
        assert lr.plots.draw(net, rows, kind).axes[0].get_title(loc="left").startswith(rule)
    assert len(lr.plots.animate(net, rows, frames=4).frames) >= 3

    name = data.partition(":")[0]
    experiment = {"rule": rule, "data": name, "options": {"n": "30"}, "settings": {"network": network, "epochs": "10"}}
    request = {"seat": file + network, "experiment": experiment, "working": True, "network": True}
    first, last = (frame(request | {"step": step}) for step in (0, 300))
    while not last["done"]:
        last = frame(request | {"step": 300})
    assert first["step"] == 0 and "<table>" in last["working"] and {"regions", "line"} & last["scene"].keys()
    assert exports.model(request).startswith(b"PK")


def test_bare_networks_learn():
    lr.load_plugin("bare.py")
    X, y = lr.dataset("iris")
    assert lr.network("hebb", "means").fit(X, y).score(X, y) > 0.9
    X = np.linspace(-1, 1, 20)[:, None]
    line = lr.network("delta", "line", rate=0.2, epochs=200).fit(X, 2 * X[:, 0] + 0.5)
    assert_allclose(line.predict([[3]]), [6.5])
    assert line.history_["loss"][0] > line.history_["loss"][-1]
    assert line.n_parameters_ == 2
    assert line.with_settings(stop="converged", task="regress").fit(X, 0 * X).result_ == ("converged", 1, 0)
    with pytest.raises(lr.DivergedError, match="lower --rate"):
        line.set_params(rate=50).fit(X, 2 * X[:, 0] + 0.5)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (LEADER + "\nraise ValueError('late')", "late"),
        (LEADER.replace('name = "growing"', 'name = "hopfield"'), "built-in network"),
        (LEADER.replace('usual_rule = "leader"', ""), "usual_rule"),
    ],
    ids=["raises", "taken name", "no rule"],
)
def test_a_file_loads_whole_or_not_at_all(folder, source, message):
    before = dict(lr.Network.known)
    (folder / "broken.py").write_text(source, "utf-8")
    with pytest.raises(lr.PluginError, match=message):
        lr.load_plugin("broken.py")
    assert lr.Network.known == before and "leader" not in lr.Rule.catalogue()


def test_the_keys_of_a_dict_are_saved_as_they_are(folder):
    net = lr.network("perceptron").fit(*lr.dataset("and"))
    net.ages_ = {(0, 1): 3, 2: {5: "five"}}
    net.save("ages.model")
    assert lr.load("ages.model").ages_ == net.ages_

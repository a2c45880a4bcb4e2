"""The playground's server, asked as its page asks it."""

import base64
import gzip
import json
import re
import shlex
import socket
from pathlib import Path

import numpy as np
import pytest
from starlette.testclient import TestClient

import learnrules as lr
from learnrules import playground
from learnrules.cli.play import listen
from learnrules.playground import limits, player
from learnrules.playground.server import application

END = 2**53 - 1
TABLE = b"width,height,kind\n1,2,a\n2,1,b\n3,5,a\n4,2,b\n"


@pytest.fixture(scope="module")
def client():
    return TestClient(application(), "http://127.0.0.1:8642")


@pytest.fixture
def ask(client, request):
    """Sends a request about one run, from a tab of this test's own."""

    def send(path, experiment, **more):
        run = {"seat": request.node.name[-80:], "experiment": experiment, **more}
        response = client.post(f"/api/{path}", json={"runs": [run]} if path == "frames" else run)
        assert response.status_code == 200
        if "json" not in response.headers["content-type"]:
            return response.content
        return response.json()["frames"][0] if path == "frames" else response.json()

    return send


def reach(ask, experiment, step=END, **more):
    while True:
        frame = ask("frames", experiment, step=step, network=True, working=True, **more)
        assert "error" not in frame, frame
        if frame["done"] or frame["step"] == step:
            return frame


def upload(client, content, name="rows.csv"):
    return client.post("/api/upload", params={"name": name}, content=content).json() | {"name": name}


def model(ask, experiment, folder, **more):
    (folder / "saved.model").write_bytes(ask("model", experiment, **more))
    return lr.load(folder / "saved.model")


def same(first, second):
    return all(np.array_equal(a, b) for a, b in zip(first, second, strict=True))


@pytest.mark.parametrize(
    "experiment",
    [
        {"rule": "perceptron", "data": "and", "settings": {"rate": "1/2", "random_state": "3"}},
        {"rule": "hebb", "data": "or"},
        {"rule": "backprop:hidden=3,epochs=30", "data": "moons", "options": {"n": "40", "seed": "2"}},
        {"rule": "oja", "data": "iris", "settings": {"scale": "center", "epochs": "2"}},
        {"rule": "boltzmann", "data": "blobs", "settings": {"epochs": "2", "random_state": "5"}},
        {"rule": "delta", "points": "-1 0.5 A;1 -2 B;0.25 3 C"},
        {"rule": "competitive", "points": "-1 0.5 A;1 -2 A;0.25 3 A", "settings": {"units": "2"}},
        {"rule": "delta", "name": '-it\'s $(a) "file".csv', "options": {"features": "height"}},
        {"rule": "oja", "name": "xor", "options": {"drop": "kind"}, "settings": {"epochs": "3"}},
    ],
    ids=lambda experiment: f"{experiment['rule']} {experiment.get('data', list(experiment)[1])}",
)
def test_the_command_the_code_and_the_model_file_have_the_weights_on_show(client, ask, cli, folder, experiment):
    if "name" in experiment:
        experiment |= upload(client, TABLE, experiment["name"])
        (folder / experiment["name"]).write_bytes(TABLE)
    for step in (1, 2, 9, 5):  # the way there makes no difference
        reach(ask, experiment, step)
    shown, texts = reach(ask, experiment)["network"]["weights"], ask("texts", experiment)
    trained = json.loads(cli(texts["command"].removeprefix("learnrules ") + " --json").stdout)
    exec(texts["code"], scope := {})
    assert same(shown, trained["weights"])
    assert same(shown, scope["net"].weights_)
    assert same(shown, model(ask, experiment, folder).weights_)


def test_going_back_shows_the_same_frame_and_tabs_do_not_meet(ask):
    mine = {"rule": "delta", "data": "xor"}
    first = reach(ask, mine, 7)
    reach(ask, mine, 30)
    assert reach(ask, mine, 3, seat="another tab")["step"] == 3
    assert reach(ask, mine, 7) == first
    assert reach(ask, mine, 7, seat="a third") == first


def test_the_regions_are_the_networks_answers(ask, folder):
    experiment = {"rule": "backprop", "data": "xor"}
    scene = reach(ask, experiment)["scene"]
    owner = np.frombuffer(base64.b64decode(scene["regions"]["owner"]), np.uint8)
    across, up = np.meshgrid(*(np.linspace(*ends, scene["regions"]["side"]) for ends in scene["window"]))
    answers = model(ask, experiment, folder).predict(np.column_stack([across.ravel(), up.ravel()]))
    assert np.array_equal(owner, answers) and 0.2 < owner.mean() < 0.8


def test_a_request_does_a_bounded_share_of_an_endless_run(ask):
    endless = {"rule": "perceptron", "data": "xor", "settings": {"epochs": "1000000000"}}
    first, second = (ask("frames", endless, step=END) for _ in range(2))
    assert 0 < first["step"] < second["step"] and not second["done"]


def test_open_runs_are_limited_and_a_forgotten_one_replays(ask):
    experiment = {"rule": "perceptron", "data": "and"}
    first = reach(ask, experiment, 6)
    for tab in range(limits.RUNS + 1):
        ask("frames", experiment, step=0, seat=str(tab))
    assert len(player._seats.things) == limits.RUNS
    assert reach(ask, experiment, 6) == first


def test_a_diverged_run_says_so(ask):
    frame = reach(ask, {"rule": "delta", "data": "double-moon", "settings": {"rate": "5"}})
    assert frame["diagnosis"].startswith("Diverged")


@pytest.mark.parametrize(
    ("experiment", "message"),
    [
        ({"rule": "nothing"}, "Unknown rule"),
        ({"rule": "storkey"}, "under Remember"),
        ({"rule": 3}, "needs rule"),
        ({"settings": {"rate": "fast"}}, "rate must be"),
        ({"settings": {"rate": [1]}}, "needs rate"),
        ({"settings": {"rule": "hebb"}}, "not a setting"),
        ({"settings": {"weights": "1 " * 2000}}, "limit"),
        ({"rule": "backprop:hidden=200-200"}, "limit for hidden"),
        ({"rule": "som:units=100x100"}, "limit for units"),
        ({"rule": "boltzmann:hidden=18"}, "limit for hidden units"),
        ({"rule": "boltzmann:annealing=2x1000000"}, "write out"),
        ({"rule": "boltzmann:chains=100,sweeps=100,samples=100,batch=all", "data": "double-moon"}, "one step"),
        ({"data": "moons", "options": {"n": "1000000000"}}, "limit for n"),
        ({"data": "parity", "options": {"bits": "24"}}, "limit for bits"),
        ({"data": "blobs", "options": {"classes": "31"}}, "limit for classes"),
        ({"data": "sine", "settings": {"task": "classify"}}, "look continuous"),
        ({"data": "mnist"}, "Unknown data"),
        ({"data": "-"}, "Unknown data"),
        ({"data": "rows.csv"}, "Unknown data"),
        ({"file": "rows.csv", "name": "rows.csv"}, "Drop rows.csv on the page again"),
        ({"points": ""}, "no points yet"),
        ({"points": "1 2 A;3 B"}, "two numbers and a class"),
        ({"points": "1 nan A"}, "not a number"),
        ({"points": "1 2 A;" * 1001}, "limit for drawn points"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_input_gets_a_message(ask, folder, experiment, message):
    (folder / "rows.csv").write_bytes(TABLE)
    assert message in ask("frames", {"rule": "perceptron", "data": "and"} | experiment, step=1)["error"]


@pytest.mark.parametrize("path", ["frames", "recall", "texts", "model"])
def test_a_malformed_request_gets_a_message(client, path):
    for body in (b"", b"\xff", b"[]", b"null", b'{"runs": 1, "seat": 1}', b"[" * 100_000):
        assert client.post(f"/api/{path}", content=body).json()["error"].startswith("The request")


def test_a_file_named_like_a_built_in_set_is_not_read(ask, folder):
    (folder / "iris").write_bytes(TABLE)
    assert reach(ask, {"rule": "knn", "data": "iris"}, 0)["rows"] == 150


def test_uploads_are_limited(client, ask):
    assert "limit" in upload(client, b"1," * limits.FILE_BYTES)["error"]
    assert "unpacks" in upload(client, gzip.compress(b"1,0\n" * limits.UNPACKED_BYTES, 1))["error"]
    long = upload(client, b"1,2,0\n2,1,1\n" * limits.ROWS)
    assert "limit for rows" in ask("frames", {"rule": "delta"} | long, step=0)["error"]


def test_foreign_hosts_and_origins_are_refused(client):
    for headers in (
        {"host": "example.test:8642"},
        {"host": "127.0.0.1.example.test"},
        {"origin": "http://example.test"},
        {"origin": "http://127.0.0.1:9999"},
        {"origin": "null"},
    ):
        assert client.get("/", headers=headers).status_code == 403
        assert client.post("/api/menu", json={}, headers=headers).status_code == 403
    page = client.get("/", headers={"host": "localhost:8642", "origin": "http://localhost:8642"})
    assert page.status_code == 200 and "default-src 'self'" in page.headers["content-security-policy"]
    assert client.get("/%2e%2e/server.py").status_code == 404


def test_it_listens_on_loopback_and_says_when_the_port_is_taken(cli):
    with listen(0) as taken:
        host, port = taken.getsockname()
        assert (host, taken.family) == ("127.0.0.1", socket.AF_INET)
        assert "Choose another" in cli(f"play --no-browser --port {port}", status=1).stderr


@pytest.mark.parametrize("rule", ["hebb", "rbm:epochs=300"])
def test_a_recall_is_the_librarys(client, ask, cli, rule):
    patterns = list(client.post("/api/menu", json={}).json()["letters"].values())[:3]
    experiment = {"rule": rule, "patterns": patterns}
    given = {"probe": "1" * 12 + patterns[0][12:], "temperature": "0.4"}
    while "learning" in (recall := ask("recall", experiment, **given)):
        pass
    states = np.frombuffer(base64.b64decode(recall["states"]), np.uint8).reshape(-1, 100) // 255
    assert "".join(map(str, states[0])) == given["probe"] and recall["energies"][-1] < recall["energies"][0]
    texts = ask("texts", experiment, **given)
    exec(texts["code"], scope := {})
    assert np.array_equal(scope["last"].state[:100], states[-1])
    printed = json.loads(cli(texts["command"].removeprefix("learnrules ") + " --json").stdout)
    if shlex.split(texts["command"])[1] == "recall":
        assert printed["results"][0]["state"] == states[-1].tolist()
    else:
        assert same(printed["weights"], scope["net"].weights_)


def test_the_page_has_the_plots_colours_and_names_no_other_site():
    static = Path(playground.__file__).with_name("static")
    table = re.search(r"COLOURS = \[(.*?)\]", (static / "canvas.js").read_text("utf-8"), re.DOTALL)[1]
    assert tuple(re.findall(r"#\w+", table)) == lr.plots.COLOURS
    assert not [file for file in static.iterdir() if file.suffix != ".svg" and "://" in file.read_text("utf-8")]


@pytest.mark.parametrize("names", [b"target1,target2", b"class_u,class_v"])
def test_targets_in_columns_play(client, ask, names):
    last = b"1,1" if b"target" in names else b"1,0"
    rows = upload(client, b"a,b," + names + b"\n1,2,1,0\n2,1,0,1\n3,5,1,0\n4,2," + last)
    assert reach(ask, {"rule": "delta", **rows}, step=3)["step"] == 3

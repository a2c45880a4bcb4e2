"""A student's own rule, activation or loss: found in four ways, compiled, cached, and safe when broken."""

import dataclasses
import json
import math
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import learnrules as lr
from learnrules.networks.engine.jit import UncompiledWarning
from learnrules.playground.menu import menu
from learnrules.rules import plugins
from learnrules.rules.formula import analyse, in_numbers, in_symbols
from learnrules.rules.plugin_files import is_built_in

ONE_STEP = """
import logging, sys, learnrules as lr
logging.basicConfig(level=logging.INFO, stream=sys.stdout, format="%(message).9s")
for path in {paths}:
    lr.load_plugin(path)
    print(lr.network("instar", weights=[0.5], epochs=1).fit([[2.0]]).weights_[0][0, 0])
"""


def test_instar_trains_compares_plots_and_traces(instar, cli):
    assert "η·y·(x − w)" in cli("--plugin instar.py rules instar").stdout
    assert "0.1·1·(2 − 0.5)" in cli("--plugin instar.py trace instar --inputs 2 --weights 0.5").stdout
    assert json.loads(cli("train instar and --plugin instar.py --rate 0.05 --json").stdout)["settings"]["rate"] == 0.05
    assert (
        json.loads(cli("--plugin instar.py compare and --rule instar --runs 3 --json").stdout)["results"][0]["solved"]
        == 3
    )
    X, y = lr.dataset("iris")
    assert_allclose(lr.network("instar", rate=0.01).fit(X, y).weights_[0][0], X[:50].mean(axis=0), atol=0.05)
    cli("--plugin instar.py plot instar moons -o instar.png")
    assert Path("instar.png").stat().st_size > 1000


def test_the_cache_is_hit_by_a_second_process_and_missed_after_an_edit(instar, python, folder):
    def run(*paths):
        return python(
            ONE_STEP.format(paths=paths), LEARNRULES_COMPILE="always", NUMBA_CACHE_DIR=str(folder / "cache")
        ).split()

    text = (
        instar.read_text().replace("(s.x - s.w)", "pull(s)")
        + "\nGAIN = 1\ndef pull(s):\n    return GAIN * (s.x - s.w)\n"
    )
    instar.write_text(text)
    assert run("instar.py") == ["Compiling", "0.65"]
    assert run("instar.py") == ["0.65"]
    (folder / "twin.py").write_text(text)  # the same class name, with another formula beside it
    instar.write_text(text.replace("GAIN = 1", "GAIN = 2"))
    assert run("instar.py", "twin.py") == ["Compiling", "0.8", "0.65"]


def test_a_tiny_job_loads_no_heavy_library(python):
    code = """
    import sys
    from learnrules.cli import main
    main(["train", "perceptron", "and"], standalone_mode=False)
    print(sorted({"numba", "scipy", "pandas", "matplotlib", "sklearn"} & set(sys.modules)))
    """
    assert python(code).endswith("[]")


def test_an_entry_point_is_found_and_a_broken_one_is_passed_over(instar, python, folder):
    (info := folder / "course-1.0.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: course\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[learnrules.rules]\nbroken = missing:Rule\ninstar = instar:Instar\n")
    assert python("import learnrules as lr; print(lr.network('instar'))") == "SingleLayer('instar')"


def test_a_file_among_the_rules_is_found(instar, python, folder):
    shutil.copytree(Path(lr.rules.__file__).parent, folder / "rules", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(instar, folder / "rules" / "hebbian")
    (folder / "rules" / "broken.py").write_text("1 / 0")
    code = """
    import learnrules as lr
    lr.rules.plugins.__file__ = "rules/plugins.py"
    lr.rules.__path__[:] = ["rules"]
    print(lr.rules.Instar(), lr.rules.Hebb.name)
    """
    assert python(code) == "Instar(rate=0.1) hebb"


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("def change(self", "def change self", "SyntaxError"),
        ("import dataclass", "import nothing", "line 2"),
        ("@dataclass(frozen=True)", "", "@dataclass"),
        ('"instar"', '"in,star"', "commas"),
        (" = 0.1", "", "default"),
    ],
)
def test_a_plug_in_that_does_not_load_takes_nothing_down(instar, cli, old, new, message):
    instar.write_text(instar.read_text().replace(old, new))
    result = cli("--plugin instar.py train hebb and")
    assert "instar.py" in result.stderr and message in result.stderr and "every row is right" in result.stdout
    assert is_built_in(lr.Rule.find("instar"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [("s.y", "s.output", "output"), ("return ", "", "return a number"), ("def change", "def update", "define change")],
)
def test_a_formula_that_fails_is_named(instar, cli, old, new, message):
    instar.write_text(instar.read_text().replace(old, new))
    assert message in cli("--plugin instar.py train instar and", status=1).stderr
    assert "perceptron" in cli("--plugin instar.py rules").stdout
    assert "perceptron" in cli("--plugin instar.py compare and --all --runs 1 --epochs 1").stdout


@pytest.mark.parametrize("mode", ["never", "always"])
def test_a_rule_that_branches_trains_and_shows_its_source(mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)

    @dataclass(frozen=True)
    class Clipped(lr.SynapticRule):
        name = "clipped"
        rate: float = 0.5
        style: str = "soft"

        def change(self, s):
            if s.d == s.y:
                return -0.25 * s.w  # this must act even where there is no error
            return self.rate * (math.tanh(s.d - s.y) if self.style in ("soft", "gentle") else 1) * s.x

    net = lr.network("clipped", weights=[1], bias=False, epochs=1, order="given", task="regress")
    assert net.supervised and net.fit([[1], [2]], [1, 2]).weights_[0][0, 0] == pytest.approx(0.75 + math.tanh(0.5))
    assert "if s.d == s.y:" in str(lr.trace("clipped", "and"))


def test_a_rule_that_numba_cannot_compile_still_runs(monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")

    @dataclass(frozen=True)
    class Roundabout(lr.SynapticRule):
        rate: float = 0.5

        def pull(self, s):
            return self.rate * (s.d - s.y)

        def change(self, s):
            return self.pull(s) * s.x

    with pytest.warns(UncompiledWarning):
        assert lr.SingleLayer(Roundabout(), epochs=1).fit([[1.0]], [0.5]).weights_[0] == 0.25


@pytest.mark.parametrize("kind", [lr.SingleLayer, lr.Multilayer])
def test_a_decay_term_acts_in_batches(kind, uncompiled):
    @dataclass(frozen=True)
    class Leaky(lr.SynapticRule):
        rate: float = 0.1

        def change(self, s):
            return self.rate * (s.delta * s.x - 0.3 * s.w)

    X, y = lr.dataset("sine:n=7")
    same = {"rate": 0.1, "batch": 3, "epochs": 2, "bias": False, "optimizer": "sgd"}
    assert_allclose(
        kind(Leaky(), **same).fit(X, y).weights_[0],
        kind("delta" if kind is lr.SingleLayer else None, l2=0.3, **same).fit(X, y).weights_[0],
    )


def test_an_own_activation_and_loss(monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")

    @dataclass(frozen=True)
    class Wave(lr.Activation):
        name = "wave"
        pitch: float = 1.0

        def value(self, net):
            return math.sin(self.pitch * net)

        def slope(self, net, y):
            return self.pitch * math.cos(self.pitch * net)

    @dataclass(frozen=True)
    class Quartic(lr.Loss):
        name = "quartic"

        def value(self, y, d):
            return (y - d) ** 4

        def slope(self, y, d):
            return 4 * (y - d) ** 3

    net = lr.network("delta:activation=wave(pitch=2),loss=quartic", rate=0.1, weights=[0.2], bias=False, epochs=1)
    assert net.fit([[1]], [0.9]).weights_[0][0, 0] == pytest.approx(
        0.2 - 0.1 * 4 * (np.sin(0.4) - 0.9) ** 3 * 2 * np.cos(0.4)
    )


@pytest.mark.parametrize(
    "rule", [lr.rules.Hebb(decay=0.2), lr.rules.Oja(), lr.rules.NLMS(epsilon=0.5), lr.rules.Storkey(), lr.rules.BCM()]
)
def test_the_printed_arithmetic_is_the_formula(rule):
    values = dict(zip(lr.Synapse._fields, np.random.default_rng(0).normal(size=14).tolist()))
    printed = in_numbers(rule, values | {"rate": 0.3}, lambda value: repr(value).replace("-", "−"))
    expected = dataclasses.replace(rule, rate=0.3).change(lr.Synapse(**values))
    assert eval(printed.replace("·", "*").replace("−", "-")) == pytest.approx(expected)


def test_a_setting_of_zero_drops_its_term():
    assert [in_symbols(lr.rules.Hebb(decay=decay)) for decay in (0, 0.1)] == ["η·y·x", "η·y·x − λ·w"]
    assert [analyse(lr.rules.Hebb(decay=decay)).proportional for decay in (0, 0.1)] == [True, False]


NEIGHBOUR = "GAINS = (1.0, 2.0)\n"


@pytest.fixture
def course(instar, folder):
    """The instar in a folder that is not on Python's path, with its gain in a module beside it."""
    (folder / "course").mkdir()
    (folder / "course" / "gains.py").write_text(NEIGHBOUR)
    plugin = folder / "course" / "instar.py"
    plugin.write_text("import gains\n" + instar.read_text().replace("self.rate *", "gains.GAINS[1] * self.rate *"))
    return plugin


def one_step(name="instar"):
    return lr.network(name, weights=[0.5], epochs=1).fit([[2.0]]).weights_[0][0, 0]


def test_an_edit_to_a_tuple_beside_the_plug_in_reaches_the_next_process(course, python, folder):
    code = ONE_STEP.format(paths=[str(course)])
    how = {"LEARNRULES_COMPILE": "always", "NUMBA_CACHE_DIR": str(folder / "cache")}
    assert python(code, **how).split() == ["Compiling", "0.8"]
    course.with_name("gains.py").write_text(NEIGHBOUR.replace("2.0", "4.0"))
    assert python(code, **how).split() == ["Compiling", "1.1"]


def test_each_plug_in_gets_its_own_neighbours_and_they_shadow_nothing(course, folder):
    shutil.copytree(course.parent, folder / "other")
    (folder / "other" / "gains.py").write_text("import colorsys, tqdm\nfrom deep.inside import GAINS")
    (folder / "other" / "deep").mkdir()
    (folder / "other" / "deep" / "__init__.py").touch()
    (folder / "other" / "deep" / "inside.py").write_text("GAINS = (0, 4)")
    for name in ("colorsys", "tqdm"):
        (folder / "other" / f"{name}.py").write_text("1 / 0")
    lr.load_plugin(course)
    assert one_step() == pytest.approx(0.8)
    lr.load_plugin(folder / "other" / "instar.py")
    assert one_step() == pytest.approx(1.1)


def test_a_loaded_rule_works_in_scikit_learns_workers(course):
    from sklearn.model_selection import cross_validate

    X, y = lr.dataset("moons:n=30")
    for gain in ("2.0", "4.0"):  # the second time, the workers are already running
        course.with_name("gains.py").write_text(NEIGHBOUR.replace("2.0", gain))
        lr.load_plugin(course)
        for rule in ("instar", lr.rules.Instar(rate=0.05)):
            here, there = (
                cross_validate(lr.network(rule, epochs=2), X, y, cv=2, n_jobs=jobs, return_estimator=True)["estimator"]
                for jobs in (1, 2)
            )
            for ours, theirs in zip(here, there):
                assert type(theirs.rule_) is lr.rules.Instar
                assert_allclose(theirs.weights_[0], ours.weights_[0])


def test_a_name_is_found_in_any_letter_case(instar, cli):
    instar.write_text(instar.read_text().replace('"instar"', '"InStar"'))
    lr.load_plugin(instar)
    assert [one_step(name) for name in ("InStar", "instar", "INSTAR")] == pytest.approx([0.65] * 3)
    assert lr.Rule.find("InStar") is lr.rules.Instar
    assert "instar" in [rule["name"] for rule in menu()["rules"]]
    cli("train InStar and --save m.model")
    assert lr.load("m.model").rule_.name == "instar"


@pytest.mark.parametrize("field", ["myGain", "_x", "count", "index", "kind", "source", "teacher"])
def test_a_field_may_have_any_name(instar, field):
    text = instar.read_text().replace("self.rate *", f"self.{field} * self.rate *")
    instar.write_text(text.replace("    rate:", f"    {field}: float = 1.0\n    rate:"))
    lr.load_plugin(instar)
    assert one_step(f"instar:{field}=2") == pytest.approx(0.8)
    assert "instar" in [rule["name"] for rule in menu()["rules"]]


@pytest.mark.parametrize("field", ["settings", "spec", "check", "known", "defaults", "networks", "formula"])
def test_a_field_that_would_hide_a_part_of_the_rule_is_refused(instar, field):
    instar.write_text(instar.read_text().replace("    rate:", f"    {field}: float = 1.0\n    rate:"))
    with pytest.raises(lr.PluginError, match=f"setting called {field}"):
        lr.load_plugin(instar)


def test_a_failure_is_on_record_until_the_plug_in_loads(instar):
    text = instar.read_text()
    instar.write_text(text.replace('"instar"', '"in:star"'))
    with pytest.raises(lr.PluginError) as caught:
        lr.load_plugin(instar)
    assert plugins.failures == {"instar.py": str(caught.value)} and "colons" in str(caught.value)
    instar.write_text(text)
    lr.load_plugin(instar)
    assert plugins.failures == {}


def test_a_damaged_cache_heals(instar, python, folder):
    def run():
        code = ONE_STEP.format(paths=["instar.py"])
        how = {"LEARNRULES_COMPILE": "always", "NUMBA_CACHE_DIR": str(folder / "cache")}
        return python(code, PYTHONWARNINGS="error::UserWarning", **how).split()

    def garbled(content):
        middle = len(content) // 2
        return content[:middle] + bytes(255 - byte for byte in content[middle : middle + 8]) + content[middle + 8 :]

    assert run() == ["Compiling", "0.65"]
    for pattern, damage in [
        ("*.nbi", lambda content: b""),
        ("*.nbc", garbled),
        ("*.nb?", lambda content: content[:99]),
    ]:
        for file in (folder / "cache").rglob(pattern):
            file.write_bytes(damage(file.read_bytes()))
        assert run() == ["Compiling", "0.65"]
        assert run() == ["0.65"]


@pytest.mark.skipif(sys.platform == "win32", reason="needs a limit on the size of files")
@pytest.mark.parametrize(
    "trouble",
    [
        "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))",
        "import numba.core.caching as caching; caching.CacheImpl._locator_classes = []",
    ],
    ids=["full", "read-only"],
)
def test_a_cache_that_cannot_be_written_still_compiles(instar, python, folder, trouble):
    how = {"LEARNRULES_COMPILE": "always", "NUMBA_CACHE_DIR": str(folder / "cache"), "PYTHONDONTWRITEBYTECODE": "1"}
    printed = python(trouble + ONE_STEP.format(paths=["instar.py"]), PYTHONWARNINGS="error::UserWarning", **how)
    assert printed.split() == ["Compiling", "0.65"]
    assert not list((folder / "cache").rglob("*.nbc"))

"""A plug-in computes what plain Python would, compiled or not."""

import itertools
import math
import random
import sys
import textwrap
import types
import warnings
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose

import learnrules as lr
from learnrules.networks.engine.jit import UncompiledWarning
from learnrules.rules.formula import analyse, in_numbers, in_symbols

ROWS = [[2.0, -1.0], [-0.5, 0.25], [1.0, 1.5]]
START = [0.5, -0.25]
HEAD = """
import math, operator, random
from dataclasses import dataclass
import numpy as np
import learnrules as lr
import helper
"""
HELPER = """
import math
import numpy as np
MODE = "learn"
GAINS = (1.0, 2.0)
TABLE = np.array([1.0, 2.0])
def pull(s, gain=1.0):
    return gain * GAINS[1] * math.tanh(s.x - s.w)
def miss(s):
    return math.tanh(s.d - s.y)
"""


@pytest.fixture
def helper(monkeypatch):
    module = types.ModuleType("helper")
    exec(HELPER, vars(module))
    monkeypatch.setitem(sys.modules, "helper", module)
    return module


def define(formula, body=""):
    """A rule's class that has no source file. The last line of `formula` is what it returns."""
    *steps, result = formula.split("\n")
    method = textwrap.indent("\n".join([*steps, f"return {result}"]), "    ")
    inside = textwrap.indent(f"rate: float = 0.1\n{body}\ndef change(self, s):\n{method}", "    ")
    scope = {"__name__": __name__}
    exec(f"{HEAD}\n@dataclass(frozen=True)\nclass Own(lr.SynapticRule):\n{inside}", scope)
    return scope["Own"]


def by_hand(rule):
    weights = START
    for row in ROWS:
        y = sum(w * x for w, x in zip(weights, row))
        weights = [w + rule.change(lr.Synapse(w=w, x=x, y=y, net=y)) for w, x in zip(weights, row)]
    return weights


def trained(rule):
    return lr.SingleLayer(rule, weights=START, epochs=1, order="given").fit(ROWS).weights_[0][0]


@pytest.mark.parametrize(
    ("formula", "body", "reads"),
    [
        ("h = s.y * s.x\nself.rate * min(h, self.delta)", "delta: float = 0.5", "x y"),
        ("math.tanh(s.x) * min(s.delta, self.delta)", "delta: float = 0.5", "x delta"),
        ("s.delta if math.exp(s.x) > 1e9 and s.y < -7 else self.delta", "delta: float = 0.5", "x y delta"),
        ("s.delta * s.x if self.form == 'delta' else math.tanh(s.y)", "form: str = 'hebb'", "y"),
        ("helper.miss(s) * s.x", "", "d x y"),
        ("self.pull(s) * s.x", "def pull(self, c): return c.error if c.w > 9 else math.sin(c.y)", "error w x y"),
        ("w, x, y, d, *rest = s\nmath.tanh(d - y) * x", "", "d x y"),
        ("w, x, y, *rest = s\nmax(y, 0) * (x - w)", "", "w x y"),
        ("max(getattr(s, self.signal), 0) * s[1]", "signal: str = 'error'", "error x"),
        ("max(operator.attrgetter('d')(s), s._asdict()['x'])", "", "d x"),
        ("np.power(s.x, 2) * np.clip(s.y, -1, 1)", "", "x y"),
        ("s.d if float(s.x) == 12.5 else self.error", "error: float = 0.0", "d x"),
        ("s.d * s.x if self.cap is None else self.cap * s.x", "cap: float | None = None", "d x"),
        ("y = s.y\nwhile y > 1: y /= 2\ny * s.x", "", "x y"),
    ],
)
def test_what_a_formula_reads(helper, formula, body, reads):
    assert analyse(define(formula, body)()).reads == set(reads.split())


@pytest.mark.parametrize("typo", ["s.weight", "weight"])
def test_a_typo_in_a_rare_branch_is_reported_at_once(helper, typo):
    with pytest.raises(lr.PluginError, match=r"Own\.change fails.*'weight'"):
        analyse(define(f"{typo} if s.y < -5 else s.x")())


def test_a_field_called_delta_does_not_make_a_rule_supervised(helper):
    rule = define("h = s.y * s.x\nself.rate * min(h, self.delta)", "delta: float = 0.5")()
    assert not lr.network(rule).supervised
    assert_allclose(trained(rule), by_hand(rule))


def test_a_field_is_not_printed_as_the_quantity_of_the_same_name(helper):
    rule = define("self.delta * s.delta", "delta: float = 0.5")()
    assert in_symbols(rule) == "delta·δ"
    assert in_numbers(rule, {"delta": 3}, str) == "0.5·3"


TEXT = "text: str = 'banana'"
WHOLE = "n: int = -7\nm: int = 2"
COMPILED = [
    (
        "a = helper.pull(s, gain=0.5) if helper.MODE == 'learn' else 0.0\n"
        "b = (self.text in ('apple', 'banana')) + (self.text != 'pear') + (self.text in {'fig', 'date'})\n"
        "self.rate * a * b * helper.TABLE[1] * (lambda word: word == 'banana')(self.text)",
        TEXT,
    ),
    (
        "sign = (s.x > 0) - (s.x < 0) + ((s.x > 0) + (s.w > 0))\n"
        "whole = self.n // 2 + self.n % 3 + self.n / self.m + 2.0**self.n + 2 * self.m + s.x // 0.75 + s.x % -0.75\n"
        "self.rate * sign * whole * (self.on is True) * (self.on + self.on) * self.HALF * self.PAIR[1] * self.ROW[0]",
        WHOLE + "\non: bool = True\nHALF = np.float32(0.5)\nPAIR = (1, 0.25)\nROW = np.array([0.5, 1])",
    ),
    (
        "s.x * self.myGain * self._x * self.count * self.index * self.kind * self.source",
        "myGain: float = 0.5\n_x: float = 0.25\ncount: int = 3\nindex: float = 0.7\nkind: float = 0.9\n"
        "source: float = 1.1",
    ),
]
UNCOMPILED = [
    ("s.x * ('a' in self.text)", TEXT),
    ("s.x * len(self.text)", TEXT),
    ("s.x * (self.text < 'b') + s.w * (self.text < 'c')", TEXT),
    ("s.x * (self.text + 's' == 'bananas')", TEXT),
    ("s.x * (1.0 if self.text else 0.5)", "text: str = ''"),
    ("s.x * (str(self.m) == '2')", WHOLE),
    ("s.x * self.m**self.n", WHOLE),
    ("s.x * pow(self.m, self.n)", WHOLE),
    ("s.x / (self.n * self.n) * 1e24", "n: int = 10**12"),
    ("s.x / self.n * 1e24", "n: int = 10**24"),
    ("s.x * self.TABLE['gain']", "TABLE = {'gain': 0.5}"),
    ("s.x * type(self).GAIN", "GAIN = 0.5"),
    ("s.x * self.twice", "@property\ndef twice(self): return 2 * self.rate"),
]


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize(("formula", "body"), COMPILED, ids=["text", "numbers", "names"])
def test_what_compiles_equals_python(helper, monkeypatch, mode, formula, body):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    rule = define(formula, body)()
    assert_allclose(trained(rule), by_hand(rule))
    assert by_hand(rule) != START


@pytest.mark.parametrize(("formula", "body"), UNCOMPILED, ids=[formula for formula, _ in UNCOMPILED])
def test_what_would_differ_runs_uncompiled(helper, monkeypatch, formula, body):
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")
    rule = define(formula, body)()
    with pytest.warns(UncompiledWarning):
        assert_allclose(trained(rule), by_hand(rule))


@pytest.mark.parametrize("draw", ["random.random()", "np.random.normal()"])
def test_random_numbers_follow_pythons_seed(helper, monkeypatch, draw):
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")
    rule = define(f"s.x * {draw}")()
    found = []
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        for _ in range(2):
            random.seed(1)
            np.random.seed(1)
            found.append(trained(rule))
    assert "random numbers" in str(said[0].message)
    assert_allclose(*found)


@pytest.mark.parametrize("mode", ["never", "always"])
def test_constants_may_change_between_fits(helper, monkeypatch, mode):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    formula = "self.rate * self.GAIN * helper.TABLE[0] * (helper.pull(s) if helper.MODE == 'learn' else s.y * s.x)"
    kind = define(formula, "GAIN = 1")
    edits = [
        lambda: None,
        lambda: setattr(helper, "GAINS", (1.0, 3.0)),
        lambda: helper.TABLE.fill(0.5),
        lambda: setattr(kind, "GAIN", 0.5),
        lambda: setattr(helper, "MODE", "hebb"),
    ]
    seen = []
    for edit in edits:
        edit()
        seen.append(by_hand(kind()))
        assert_allclose(trained(kind()), seen[-1])
    assert all(before != after for before, after in itertools.pairwise(seen))


def test_the_analysis_follows_a_changed_constant(helper):
    rule = define("s.y * s.x if helper.MODE == 'learn' else s.error * s.x")()
    assert not analyse(rule).supervised
    helper.MODE = "correct"
    assert analyse(rule).supervised


def test_a_setting_that_only_a_second_method_reads_acts(helper, uncompiled):
    kind = define("self.pull(s)", "gain: float = 1.0\ndef pull(self, s): return self.gain * math.tanh(s.x)")
    for gain in (1.0, 2.0):
        assert_allclose(trained(kind(gain=gain)), by_hand(kind(gain=gain)))


def test_a_rule_may_call_its_parent(uncompiled):
    @dataclass(frozen=True)
    class Doubled(lr.rules.Oja):
        defaults = {}

        def change(self, s):
            return 2 * super().change(s)

    assert_allclose(trained(Doubled(rate=0.1)), by_hand(lr.rules.Oja(rate=0.2)))


def test_an_activation_follows_a_changed_constant(helper, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")

    class Wave(lr.Activation):
        name = "wave"
        HEIGHT = 1.0

        def value(self, net):
            return self.HEIGHT * math.sin(helper.GAINS[0] * net)

        def slope(self, net, y):
            return self.HEIGHT * helper.GAINS[0] * math.cos(helper.GAINS[0] * net)

    net = lr.network("delta", activation=Wave(), weights=[0.2], bias=False, epochs=0, task="regress")
    net.fit([[1.0], [2.0]], [0.5, 0.7])
    assert net.predict([[1.0]]) == pytest.approx(math.sin(0.2))
    helper.GAINS = (3.0,)
    assert net.predict([[1.0]]) == pytest.approx(math.sin(0.6))
    Wave.HEIGHT = 2.0
    assert net.predict([[1.0]]) == pytest.approx(2 * math.sin(0.6))


@dataclass(frozen=True)
class Forgetful(lr.SynapticRule):
    rate: float = 0.1

    def change(self, s):
        if s.x < 1.5:
            return self.rate * s.x * s.y
        return None


@pytest.mark.filterwarnings("ignore::learnrules.networks.engine.jit.UncompiledWarning")
@pytest.mark.parametrize("mode", ["never", "always"])
def test_a_branch_without_a_number_is_named(mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    with pytest.raises(lr.LearnRulesError, match=r"Forgetful\.change gave None"):
        lr.network(Forgetful(), init="normal").fit([[1, 2], [-1, 0.5]])

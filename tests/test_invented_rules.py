"""Rules that students invent: with state in each connection, or typed as a formula. The oracle is a plain loop."""

import io
import math
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import learnrules as lr
from learnrules.networks.core.files import save
from learnrules.rules import expressions, formula

RNG = np.random.default_rng(0)
X, START = RNG.random((9, 3)), RNG.random((2, 3))
IN_ORDER = {"order": "given", "epochs": 2}
both_back_ends = pytest.mark.parametrize("mode", ["never", "always"])


@pytest.fixture
def eligible():
    @dataclass(frozen=True)
    class Eligible(lr.SynapticRule):
        name = "eligible"
        rate: float = 0.1
        fading: float = 0.5

        def carry(self, s):
            return self.fading * s.carried + (2 * s.y - 1) * s.x

        def change(self, s):
            return self.rate * (2 * s.reward - 1) * s.carried

    return Eligible


@both_back_ends
def test_an_eligibility_trace(eligible, mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    d, w, trace = np.arange(9) % 2, np.append(START[0], 0.0), np.zeros(4)
    for x, target in [*zip(np.column_stack([X, np.ones(9)]), d)] * 2:
        y = float(w @ x > 0)
        trace = 0.5 * trace + (2 * y - 1) * x
        w += 0.1 * (1 if y == target else -1) * trace
    net = lr.network("eligible", activation="step", weights=START[:1], **IN_ORDER).fit(X, d)
    assert_allclose(np.append(net.weights_[0], net.biases_[0]), w, atol=1e-13)


def test_what_is_carried_lasts_through_pieces_and_model_files_and_is_traced(eligible):
    d, blank = np.arange(9) % 2, lr.network("eligible", activation="step", order="given", epochs=1)
    save(blank.with_settings().partial_fit(X[:4], d[:4]), file := io.BytesIO())
    assert_allclose(lr.load(file).partial_fit(X[4:], d[4:]).weights_, blank.fit(X, d).weights_, atol=1e-14)
    traced = lr.trace("eligible", [[1, 2], [2, 0]], [1, 0], activation="step", epochs=1)
    assert [(step.reward, step.carried.tolist()) for step in traced.steps] == [(0, [[-1, -2]]), (0, [[1.5, -1]])]
    assert "c ← fading·c + (2·y − 1)·x" in str(traced) and "0.1·(2·0 − 1)·(1.5, −1)" in str(traced)


@both_back_ends
def test_foldiaks_trace_rule(mode, monkeypatch):
    @dataclass(frozen=True)
    class Foldiak(lr.SynapticRule):
        networks = ("competitive",)
        rate: float = 0.1

        def carry(self, s):
            return 0.8 * s.carried + 0.2 * s.y

        def change(self, s):
            return self.rate * s.carried * (s.x - s.w) / (1 + s.rank)

    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    w, trace = START.copy(), np.zeros(2)
    for x in [*X] * 2:
        ranks = np.linalg.norm(x - w, axis=1).argsort().argsort()
        trace = 0.8 * trace + 0.2 * (ranks == 0)
        w += 0.1 * (trace / (1 + ranks))[:, None] * (x - w)
    assert_allclose(lr.network(Foldiak, weights=START, **IN_ORDER).fit(X).weights_[0], w, atol=1e-14)


@both_back_ends
def test_subtractive_normalisation_keeps_the_sum_until_a_bound_is_met(mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)

    @dataclass(frozen=True)
    class Subtractive(lr.SynapticRule):
        rate: float = 0.5

        def change(self, s):
            return self.rate * s.y * (s.x - s.x_average)

    w = START.copy()
    for x in [*X] * 2:
        w = np.clip(w + 0.5 * np.outer(w @ x, x - x.mean()), 0.3, 0.7)
    net = lr.network(Subtractive, weights=START, bounds=(0.3, 0.7), **IN_ORDER).fit(X)
    assert_allclose(net.weights_[0], w, atol=1e-13)
    monkeypatch.setenv("LEARNRULES_COMPILE", "never")
    assert_allclose(net.with_settings(bounds=None).fit(X).weights_[0].sum(axis=1), START.sum(axis=1))


def test_units_at_equal_distances_are_ranked_in_their_order():
    net = lr.network("custom", "competitive", expression="rank", weights="0.1; 0.5; 0.3; 0.3", epochs=1).fit([[0.3]])
    assert_allclose(net.weights_[0].ravel(), [0.1 + 2, 0.5 + 3, 0.3, 0.3 + 1])


@pytest.mark.parametrize("rule", ["oja", "sanger", "bcm", "covariance", "delta", "instar", "outstar", "correlation"])
def test_a_printed_formula_can_be_typed_back(rule):
    own = lr.network(rule).resolved()[0]
    y = np.arange(9.0) / 4 if lr.network(rule).supervised else None
    fixed = {"rate": 0.01, "weights": START[:1], "bias": False, "activation": "linear", **IN_ORDER}
    typed = lr.network("custom", expression=formula.in_symbols(own), **fixed).fit(X, y)
    assert_allclose(typed.weights_, lr.network(rule, **fixed).fit(X, y).weights_, atol=1e-15)


@both_back_ends
def test_the_functions_of_a_formula(mode, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    text = "η·([x > 0.5] + [y ≥ 0])·tanh(y)·min(|x − w|, 0.3)^1.5 − sign(w)·exp(-w²)·sqrt(max(x, 0.2))·log(2)/100"
    w = START[0].copy()
    for x in [*X] * 2:
        y = w @ x
        growth = (1.0 * (x > 0.5) + (y >= 0)) * math.tanh(y) * np.minimum(abs(x - w), 0.3) ** 1.5
        w = w + 0.1 * growth - np.sign(w) * np.exp(-(w**2)) * np.maximum(x, 0.2) ** 0.5 * math.log(2) / 100
    net = lr.network("custom", expression=text, rate=0.1, weights=START[:1], **IN_ORDER).fit(X)
    assert_allclose(net.weights_[0][0], w, atol=1e-13)


def test_a_formula_needs_no_file(cli):
    assert "Δw = η·y·(x − y·w)" in cli('trace custom gaussian --expression "rate * y * (x - y * w)"').stdout
    cli('train custom and --expression "η·(d − y)·x" --activation step --save m.model')
    assert lr.load("m.model").score(*lr.dataset("and")) == 1
    assert "rate does nothing" in cli('train custom gaussian --expression "x / 100" --rate 0.1', status=2).stderr


REFUSED = [
    "__import__('os').system('x')", "x.__class__", "s.x", "self", "(lambda: 1)()", "[x for x in y]", "x if y else w",
    "x; y", "'a' * 9", "f'{x}'", "(y := 1)", "abs(*x)", "abs(x, out=w)", "exp", "count(x)", "2x", "η(x)", "1j",
    "x // 2", "1e999", "0 < x < 1", "x and y", "True", "", "(" * 90 + "x", "x+" * 100 + "x", "ｅｖａｌ(x)", "x\0",
    "carried",
]  # fmt: skip


@pytest.mark.parametrize("text", REFUSED)
def test_anything_else_is_refused(text):
    with pytest.raises(lr.SettingError, match="expression"):
        lr.network("custom", expression=text)


PIECES = [*"xywd()()+-*/^.,[]|<>=:'_ 09η·−²", "rate", "abs(", "min(", "**", "lambda", "__", " if ", "eval(", "9e99"]


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=12).map("".join) | st.text(max_size=20))
@example("9^9^9^9^9")
@example("-" * 199 + "x")
def test_any_text_is_arithmetic_or_is_refused(text):
    try:
        code = expressions.function_of(text).__code__
    except lr.SettingError:
        return
    assert set(code.co_names) <= {*expressions.FUNCTIONS, *expressions.FIELDS, "count", "rate"}
    assert all(type(constant) in (float, type(None)) for constant in code.co_consts)


def test_a_formula_without_the_rate_takes_no_schedule(cli):
    assert "schedule does nothing" in cli('trace custom and --expression "x * d" --schedule inverse', 2).stderr


def test_a_formula_is_not_replaced_to_cure_a_run(cli):
    assert "--expression" not in cli('train custom sine --expression "rate * (y - d) * x"', 1).stderr


def test_a_sweep_keeps_the_commas_of_a_formula(cli):
    formulas = ["rate*(d-y)*x", "rate*max(-1,min(1,d-y))*x"]
    rows = lr.sweep("custom", "and", {"expression": ",".join(formulas)}, runs=1).rows
    assert [row["expression"] for row in rows] == formulas


def test_a_rule_goes_to_a_network_that_has_what_it_reads(cli):
    @dataclass(frozen=True)
    class Gas(lr.SynapticRule):
        rate: float = 0.1

        def change(self, s):
            return self.rate * (s.x - s.w) / (1 + s.rank)

    assert lr.network(Gas).name == "competitive"
    assert "--network competitive" in cli('train custom iris --expression "rate * rank * x"', 2).stderr

"""What every rule must do. A new rule is found and tested without being listed."""

import copy
import doctest
import io
import pickle
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from suiting import suited

import learnrules as lr
from learnrules.networks.core.files import save

PAIRS = [(name, kind) for name, rule in lr.Rule.catalogue().items() for kind in rule.networks or ["single-layer"]]
every = pytest.mark.parametrize(("rule", "kind"), PAIRS)


def make(rule, kind, **settings):
    net = lr.network(rule, kind)
    short = {"epochs": 1 if net.recurrent else 3, "chains": 1, "sweeps": 2, "samples": 2}
    if kind == "radial-basis":
        short = {}
    return net.set_params(**{name: value for name, value in short.items() if name in net.job().offered()} | settings)


def rows(rule, kind, seed=0):
    rng = np.random.default_rng(seed)
    y = np.arange(12) % 2
    X = suited(rule, rng.normal(size=(12, 3)) * 0.4 + y[:, None] - 0.5)
    net = lr.network(rule, kind)
    return (np.sign(X), y if net.supervised else None) if net.recurrent else (X, y)


def same(first, second, tolerance=0):
    for a, b in zip([*first.weights_, *first.biases_], [*second.weights_, *second.biases_], strict=True):
        assert_allclose(a, b, rtol=0, atol=tolerance)


@every
def test_same_seed_same_result_and_inputs_untouched(rule, kind):
    X, y = rows(rule, kind)
    kept, state = X.copy(), np.random.get_state()[1].copy()
    first = make(rule, kind, random_state=3).fit(X, y)
    make(rule, kind, random_state=4).fit(X, y).predict(X)
    same(first, make(rule, kind, random_state=3).fit(X, y))
    same(first, copy.deepcopy(first).fit(X, y))
    if first.sequential:  # an answer depends on the earlier rows, and on no later one
        assert_array_equal(first.predict(X)[:5], first.predict(X[:5]))
        assert_array_equal(first.predict(X)[5], first.after(X[:5]).predict(X[5:6])[0])
    else:
        assert_array_equal(first.predict(X)[::-1], first.predict(X[::-1]))
        assert_array_equal(first.predict(X)[5], first.predict(X[5:6])[0])
    assert_array_equal(X, kept)
    assert_array_equal(np.random.get_state()[1], state)


@every
def test_compiled_equals_uncompiled(rule, kind, monkeypatch):
    """To rounding: the two back ends add in different orders."""
    X, y = rows(rule, kind)
    nets = []
    for mode in ("never", "always"):
        monkeypatch.setenv("LEARNRULES_COMPILE", mode)
        nets.append((net := make(rule, kind).fit(X, y), net.predict(X)))
    same(nets[0][0], nets[1][0], 1e-12)
    assert_array_equal(nets[0][1], nets[1][1])


@pytest.mark.parametrize(("rule", "kind"), [pair for pair in PAIRS if not lr.network(*pair).recurrent])
@pytest.mark.parametrize("labels", [(-1, 1), (99, 100), ("cat", "dog"), (False, True), (0.5, 2.5)])
def test_labels_of_any_kind(rule, kind, labels):
    X, y = rows(rule, kind)
    named = make(rule, kind, task="classify").fit(X, np.array(labels)[y]).predict(X)
    assert named.dtype == np.array(labels).dtype
    assert_array_equal(named, np.array(labels)[make(rule, kind).fit(X, y).predict(X)])


@pytest.mark.parametrize(("rule", "kind"), [pair for pair in PAIRS if lr.network(*pair).report().needs_data()])
def test_the_last_step_equals_fit(rule, kind):
    X, y = rows(rule, kind)
    last, fitted = list(make(rule, kind).steps(X, y))[-1], make(rule, kind).fit(X, y)
    for stepped, whole in zip([*last.weights, *last.biases], [*fitted.weights_, *fitted.biases_], strict=True):
        assert_allclose(stepped, whole, rtol=0, atol=1e-15)


@every
def test_it_traces_in_every_format(rule, kind):
    X, y = rows(rule, kind)
    trace = lr.trace(rule, X[:4], None if y is None else y[:4], network=kind, probe=X[:1])
    assert bool(trace.steps) == trace.net.report().needs_data() and trace.probes
    for text in (str(trace), trace.markdown(), trace.latex(), trace.json(), trace._repr_html_()):
        assert rule.split("-")[0] in text
    assert len(trace.csv().splitlines()) > len(trace.steps)


@every
@settings(max_examples=3)
@given(seed=st.integers(0, 1000), scale=st.sampled_from(["none", "standard"]))
def test_a_saved_network_predicts_and_trains_the_same(rule, kind, seed, scale):
    X, y = rows(rule, kind, seed)
    scale = scale if scale in lr.Network.known[kind].settings["scale"].choices else "minmax"
    net = make(rule, kind, random_state=seed, scale="none" if lr.network(rule, kind).recurrent else scale).fit(X, y)
    save(net, file := io.BytesIO())
    for twin in (lr.load(file), pickle.loads(pickle.dumps(net))):
        assert (twin.settings_, twin.result_, twin.rule_) == (net.settings_, net.result_, net.rule_)
        assert_array_equal(twin.predict(X), net.predict(X))
        same(twin.partial_fit(X, y), copy.deepcopy(net).partial_fit(X, y))


@pytest.mark.parametrize(
    ("rule", "kind"),
    [pair for pair in PAIRS if pair[1] != "radial-basis" and pair[0] != "pocket" and not lr.network(*pair).greedy],
)
def test_pieces_equal_one_online_epoch(rule, kind):
    X, y = rows(rule, kind)
    start = make(rule, kind).start(X, y).network
    wanted = {"rate": 0.05, "order": "given", "batch": 1, "epochs": 1, "weights": start.weights_, "chains": 2}
    given = {name: value for name, value in wanted.items() if name in start.job().offered()}
    if not start.weights_[0].size:  # it begins without units
        given.pop("weights", None)
    given |= {"labels": start.unit_labels_} if "labels" in start.job().offered() else {}
    whole, pieces = make(rule, kind, **given).fit(X, y), make(rule, kind, **given)
    for part in (slice(0, 5), slice(5, 6), slice(6, 12)):
        pieces.partial_fit(X[part], None if y is None else y[part])
    for a, b in zip([*whole.weights_, *whole.biases_], [*pieces.weights_, *pieces.biases_]):
        assert_allclose(a, b, atol=1e-12)


@every
def test_a_nan_is_named_and_nothing_is_lost(rule, kind):
    X, y = rows(rule, kind)
    net = make(rule, kind).fit(X, y)
    before, X[4, 1] = copy.deepcopy(net), np.nan
    for call in (lambda: net.fit(X, y), lambda: net.partial_fit(X, y), lambda: net.predict(X)):
        with pytest.raises(lr.DataError, match="row 5, column 2"):
            call()
    with pytest.raises(lr.DataError, match="2 features"):
        net.predict(X[:1, :2])
    same(net, before)


@pytest.mark.parametrize("rule", lr.Rule.catalogue().values())
def test_its_example_runs_and_it_names_its_source(rule):
    outcome = doctest.testmod(sys.modules[rule.__module__])
    assert outcome.attempted and not outcome.failed and rule.source


@pytest.mark.parametrize("gate", ["and", "or", "nand", "nor", "xor", "xnor"])
def test_which_rules_learn_which_gates(gate):
    for row in lr.compare(gate, runs=100).summary:
        able = "x" not in gate or row["rule"] in ("backprop", "knn", "competitive", "boltzmann")
        assert row["solved"] >= 95 if able else row["solved"] == 0, row

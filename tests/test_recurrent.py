"""Hopfield nets, Boltzmann machines and annealing, against enumeration and plain loops."""

import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import learnrules as lr


def patterns(count, units, seed=0):
    return np.random.default_rng(seed).choice([-1, 1], (count, units))


def couplings(units, seed=0):
    w = np.tril(np.random.default_rng(seed).normal(size=(units, units)), -1)
    return w + w.T


def boltzmann_law(w, b, low, temperature):
    states = np.array(list(itertools.product((low, 1), repeat=len(w))))
    weights = np.exp([(s @ w @ s / 2 + b @ s) / temperature for s in states])
    return states, weights / weights.sum()


@given(
    st.integers(0, 10**6),
    st.sampled_from(["hebb", "covariance", "storkey", "pseudo-inverse"]),
    st.sampled_from(["shuffle", "random"]),
)
def test_energy_never_rises_and_recall_ends_at_a_fixed_point(seed, rule, order):
    net, probe = lr.Hopfield(rule, order=order, random_state=seed).fit(patterns(4, 14, seed)), patterns(1, 14, seed + 1)
    steps = list(net.recall_steps(probe))
    energies = net.energy([probe[0], *(step.state for step in steps)])
    assert (np.diff(energies) < 1e-12).all()
    assert_allclose([step.energy for step in steps], energies[1:], atol=1e-12)
    assert_array_equal(net.predict(probe)[0], steps[-1].state)
    assert net.one_step_error(net.predict(probe)) == 0


def test_storage_matches_the_formulas():
    P, w = patterns(5, 9), np.zeros((9, 9))
    assert_allclose(lr.Hopfield("hebb", diagonal=True).fit(P).weights_[0], P.T @ P / 9, atol=1e-15)
    assert_allclose(lr.Hopfield("pseudo-inverse", diagonal=True).fit(P).weights_[0], np.linalg.pinv(P) @ P, atol=1e-12)
    for p in P:
        h = np.array([[sum(w[i, k] * p[k] for k in range(9) if k not in (i, j)) for j in range(9)] for i in range(9)])
        w = (w + (np.outer(p, p) - p[:, None] * h.T - h * p) / 9) * (1 - np.eye(9))
    assert_allclose(lr.Hopfield("storkey").fit(P).weights_[0], w, atol=1e-14)


def test_storkey_holds_what_hebb_cannot():
    P = patterns(50, 200)
    assert lr.Hopfield("storkey").fit(P).score(P) == 1 and lr.Hopfield("hebb").fit(P).score(P) < 0.2


def test_covariance_holds_sparse_patterns():
    P = lr.dataset("patterns:n=8,units=200,activity=0.15").X
    assert lr.Hopfield("covariance").fit(P).score(P) == 1 and lr.Hopfield("hebb").fit(P).score(P) == 0


@pytest.mark.parametrize("rate", [1, 1 / 3, 0.1, None])
def test_a_field_of_zero_is_a_tie_at_any_scale(rate):
    P = [[1 if c == "+" else -1 for c in p] for p in ("--+-+--+", "-----+--", "-++--+-+")]
    assert [len(lr.Hopfield(rate=rate, tie="high", diagonal=d).fit(P).fixed_points()) for d in (True, False)] == [14, 6]


def test_small_integers_do_not_overflow_and_answers_keep_their_values():
    net = lr.Hopfield(rate=1).fit(np.tile(np.array([0, 127, 127, 0], np.int8), (200, 1)))
    assert net.weights_[0][0].tolist() == [0, -200, -200, 200]
    assert net.predict([[0, 127, 0, 0]]).tolist() == [[0, 127, 127, 0]]


def test_every_outcome_is_named():
    P = patterns(3, 200)
    ends = lr.Hopfield().fit(P).recall([P[1], -P[2], np.sign(P.sum(axis=0))])
    assert [(end.outcome, end.pattern) for end in ends] == [("stored", 2), ("inverse", 3), ("mixture", None)]
    assert lr.Hopfield(update="sync").fit([[1, -1]]).recall([[1, 1]])[0].outcome == "cycle"
    P = patterns(40, 60)
    assert lr.Hopfield().fit(P).recall(P[:1])[0].outcome == "spurious"


def test_a_given_order_of_units_decides():
    ends = [lr.Hopfield(sequence=order).fit([[1, -1]]).predict([[1, 1]]).tolist() for order in ("1 2", "2 1")]
    assert ends == [[[-1, 1]], [[1, -1]]]


def test_a_state_that_other_units_would_leave_has_not_settled():
    assert lr.Hopfield(sequence="1 3").fit([[1, -1, 1, -1]]).recall([[1, 1, 1, -1]])[0].outcome == "unsettled"


def test_a_warm_hopfield_net_follows_the_boltzmann_law():
    w = couplings(3) / 2
    net = lr.Hopfield(weights=w, epochs=0, temperature=1.5, sweeps=6000).fit([[1, 1, 1]])
    seen = np.array([step.state for step in net.recall_steps([1, 1, 1])][::9])
    assert (
        stats.chisquare(
            np.bincount((seen > 0) @ [4, 2, 1]), boltzmann_law(w, np.zeros(3), -1, 1.5)[1] * len(seen)
        ).pvalue
        > 0.001
    )


def test_a_bidirectional_memory_answers_both_ways():
    A, B = patterns(3, 40), (patterns(3, 30, 1) + 1) // 2
    net = lr.Bidirectional(rate=1).fit(A, B)
    assert_array_equal(net.weights_[0], (2 * B - 1).T @ A)
    assert_array_equal(net.predict(lr.spoil(A, 0.1, 0)), B)
    assert_array_equal(net.predict_backward(B), A)


@pytest.mark.parametrize(("coding", "low"), [("bipolar", -1), ("binary", 0)])
def test_the_sampler_follows_the_boltzmann_law(coding, low):
    w, b = couplings(4) / 2, np.array([0.3, -0.2, 0, 0.5])
    net = lr.Boltzmann(weights=w, biases=b, coding=coding, temperature=1.3, epochs=0).fit([[low, 1, 1, 1]])
    law = boltzmann_law(w, b, low, 1.3)[1]
    assert_allclose(net.state_table().probability, law)
    assert stats.chisquare(np.bincount((net.sample(40_000, 40) > 0) @ [8, 4, 2, 1]), law * 40_000).pvalue > 0.001


@pytest.mark.parametrize(("sampling", "tolerance"), [("exact", 1e-6), ("anneal", 0.02)])
@pytest.mark.parametrize("taught", [False, True])
def test_a_step_climbs_the_likelihood(sampling, tolerance, taught):
    w, X = couplings(5) / 3, np.array([[1, -1, 1], [-1, -1, -1], [1, 1, -1]])
    data = (X[:, :2], X[:, 2]) if taught else (X,)
    step = next(
        lr.Boltzmann(weights=w, rate=1, sampling=sampling, chains=3000 if sampling == "anneal" else None).steps(*data)
    )

    def likelihood(w):
        states, law = boltzmann_law(w, np.zeros(5), -1, 1)
        chance = lambda x: law[(states[:, : len(x)] == x).all(axis=1)].sum()  # noqa: E731
        return np.mean([np.log(chance(x) / chance(x[: 2 * taught])) for x in X])

    for i, j in itertools.combinations(range(5), 2):
        nudge = np.zeros((5, 5))
        nudge[i, j] = nudge[j, i] = 1e-6
        assert step.change[0][i, j] == pytest.approx(
            (likelihood(w + nudge) - likelihood(w - nudge)) / 2e-6, abs=tolerance
        )


@pytest.mark.parametrize("coding", ["binary", "bipolar"])
@pytest.mark.parametrize("hidden", [2, 5])
def test_long_contrastive_chains_find_the_exact_gradient(coding, hidden):
    w, X = np.random.default_rng(1).normal(size=(hidden, 3)) / 2, np.array([[1, 0, 1], [0, 0, 1]])
    whole = np.block([[np.zeros((3, 3)), w.T], [w, np.zeros((hidden, hidden))]])
    exact = lr.Boltzmann(weights=whole, links="restricted", sampling="exact", coding=coding, rate=1)
    net = lr.network("rbm", weights=w, coding=coding, k=20, batch="all", rate=1)
    assert_allclose(next(net.steps(np.tile(X, (8000, 1)))).change[0], next(exact.steps(X)).change[0][3:, :3], atol=0.03)
    states, law = boltzmann_law(whole, np.zeros(3 + hidden), -(coding == "bipolar"), 1)
    expected = [np.log(law[((states[:, :3] > 0) == x).all(axis=1)].sum()) for x in X]
    for machine in (net, exact):
        assert_allclose(machine.set_params(epochs=0).fit(X).log_likelihood(X), expected)


@pytest.mark.parametrize("rule", ["rbm", "rbm:persistent=true", "boltzmann", "boltzmann:sampling=exact"])
def test_a_machine_learns_its_rows_in_either_coding(rule, uncompiled):
    X = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 1, 1, 1, 0], [1, 0, 0, 0, 1, 1]])
    binary, bipolar = lr.network(rule).fit(X), lr.network(rule).fit(2 * X - 1)
    assert_array_equal(binary.weights_[0], bipolar.weights_[0])
    assert binary.kl_divergence(X) < 0.5  # chance is ln(64/3) = 3.06
    assert bipolar.complete([[1, 1, 1, np.nan, np.nan, np.nan]]).tolist() == [[1, 1, 1, -1, -1, -1]]


def test_missing_links_stay_missing():
    w = lr.Boltzmann(links="restricted", hidden=2, epochs=5).fit(patterns(4, 3)).weights_[0]
    assert not w[:3, :3].any() and not w[3:, 3:].any() and w[3:, :3].all()


@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_annealing_finds_the_ground_state_at_any_scale(scale):
    w, states = couplings(14), np.array(list(itertools.product((-1, 1), repeat=14)))
    found = lr.anneal(sparse.csr_array(scale * w), runs=16, sweeps=200)
    assert found.energy == pytest.approx(scale * (-0.5 * ((states @ w) * states).sum(axis=1)).min())
    assert found.energy == pytest.approx(-0.5 * scale * found.state @ w @ found.state)


def test_an_annealed_run_does_not_depend_on_the_others():
    assert_array_equal(
        lr.anneal(couplings(40), runs=70, sweeps=20).states[:5], lr.anneal(couplings(40), runs=5, sweeps=20).states
    )

"""Quick forms of the gallery's results. A sampled value may miss by four of its own standard errors."""

from itertools import permutations, product

import numpy as np
import pytest
from scipy import sparse, stats

import learnrules as lr
from learnrules.data import mnist


def agrees(samples, published, rounding=0.0):
    assert np.mean(samples) == pytest.approx(published, abs=4 * stats.sem(samples) + rounding)


def patterns(n, units, seed):
    return np.random.default_rng([n, seed]).choice([-1.0, 1.0], (n, units))


# Error correction


@pytest.mark.parametrize(("n", "count"), [(1, 4), (2, 14), (3, 104)])
def test_separable_boolean_functions(n, count):
    X = list(product((0, 1), repeat=n))
    assert sum(bool(lr.separability(X, y)) for y in product((0, 1), repeat=2**n)) == count


@pytest.mark.parametrize(("points", "share"), [(15, 0.910), (20, 0.5), (25, 0.154), (30, 0.031)])
def test_covers_capacity(points, share):
    rng, trials = np.random.default_rng(points), 120
    problems = ((rng.normal(size=(points, 10)), rng.choice(2, points)) for _ in range(trials))
    found = sum(bool(lr.separability(X, y, bias=False)) for X, y in problems)
    assert stats.binomtest(found, trials, share).pvalue > 1e-4


def test_novikoffs_bound_on_and():
    X, y = lr.dataset("and")
    assert lr.separability(X, y).bound == 51
    for order in map(list, permutations(range(4))):
        result = lr.network("perceptron", order="given").fit(X[order], y[order]).result_
        assert result.stop == "converged" and result.updates <= 51


@pytest.mark.parametrize(("n", "steps", "slack", "disagreement"), [(10, 10, 0.5, 0.107), (100, 115, 5, 0.013)])
def test_perceptron_on_a_random_line(n, steps, slack, disagreement):
    rng, updates, wrong = np.random.default_rng(n), [], []
    for run in range(200):
        (a, b), X = rng.uniform(-1, 1, (2, 2)), rng.uniform(-1, 1, (n + 500, 2))
        y = np.sign((X - a) @ [a[1] - b[1], b[0] - a[0]])
        net = lr.network(
            "perceptron", form="target", tie="zero", order="misclassified", epochs=10**5, random_state=run
        ).fit(X[:n], y[:n])
        assert net.result_.updates <= lr.separability(X[:n], y[:n]).bound
        updates.append(net.result_.updates)
        wrong.append(1 - net.score(X[n:], y[n:]))
    agrees(updates, steps, slack)
    agrees(wrong, disagreement, 0.0005)


@pytest.mark.parametrize(("rate", "misadjustment"), [(0.01, 0.053), (0.05, 0.357)])
def test_lms_misadjustment(rate, misadjustment):
    rng, excess = np.random.default_rng(0), []
    for _ in range(16):
        X, best, noise = rng.normal(size=(20_000, 10)), rng.normal(size=10), rng.normal(0, 0.1, 20_000)
        net = lr.network("delta", rate=rate, weights=[best], bias=False, order="given", epochs=1)
        excess.append(net.fit(X, X @ best + noise).history_["sse"][0] / (noise @ noise) - 1)
    agrees(excess, misadjustment, 0.0005)


def test_lms_diverges_below_the_bound_on_the_mean():
    X = np.random.default_rng(0).normal(size=(2000, 10))
    assert 2 / np.linalg.eigvalsh(X.T @ X / len(X)).max() > 0.3
    with pytest.raises(lr.DivergedError):
        lr.network("delta", rate=0.3, bias=False, order="given", epochs=1).fit(X, X.sum(axis=1))


@pytest.mark.parametrize(("distance", "error"), [(1, 0.0), (-4, 0.10)])
def test_double_moon(distance, error):
    """The published figure is a single run's, so it is held to the spread of single runs."""
    errors = []
    for seed in range(20):
        X, y = lr.dataset(f"double-moon:n=3000,distance={distance},seed={seed}")
        net = lr.network("perceptron", rate=0.1, schedule="linear", epochs=50, random_state=seed)
        errors.append(1 - net.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]))
    assert min(errors) <= error <= max(errors)
    assert np.mean(errors) == pytest.approx(error, abs=2 * np.std(errors))


def test_adaline_on_or():
    net = lr.network("delta", weights="0.1 0.1", biases=[0.1], rate=0.1, order="given", epochs=5)
    net.fit(*lr.dataset("or:coding=bipolar,rows=descending"))
    assert net.history_["sse"] == pytest.approx([3.0211, 1.9384, 1.5493, 1.4175, 1.3782], abs=5e-5)


def test_madaline_on_xor():
    net = lr.network("madaline", weights="0.05 0.2; 0.1 0.2", biases="0.3 0.15", rate=0.5, order="given")
    net.fit(*lr.dataset("xor:coding=bipolar,rows=descending"))
    assert net.history_["errors"].tolist() == [4, 3, 0]
    ends = np.c_[net.weights_[0], net.biases_[0]].ravel()
    assert ends == pytest.approx([1.3203, -1.3391, -1.0672, -1.2922, 1.2859, -1.0766], abs=5e-5)


def test_xor_with_momentum():
    start = {
        "weights": ["0.432171 0.448781; -0.038413 0.036489", "0.27208 0.081714"],
        "biases": ["-0.27659 -0.4025", "0.2793"],
    }
    rule = "backprop:activation=sigmoid,loss=squared,rate=0.5,momentum=0.9,batch=all,reduce=sum"
    assert lr.network(rule, stop="sse:0.04", **start).fit(*lr.dataset("xor")).result_.epochs == 289


@pytest.mark.skipif(not (mnist.INSTALLED / "fashion-mnist").is_dir(), reason="Fashion-MNIST is not installed")
def test_fashion_mnist():
    train = lr.dataset("fashion-mnist")
    X, y = train.test.take(slice(500))
    agrees(lr.network("knn", k=5, scale="standard").fit(*train).predict(X) == y, 0.849)
    net = lr.network("backprop", hidden=100, activation="relu", scale="standard", epochs=3).fit(*train)
    assert net.score(*train.test) >= 0.871


# Memory based


@pytest.mark.parametrize(("k", "error"), [(1, 0.2248), (101, 0.1587)])
def test_cover_and_hart(k, error):
    rng, errors = np.random.default_rng(k), []
    for _ in range(12):
        y = rng.choice([-1, 1], 4000)
        X = rng.normal(y, 1)[:, None]
        errors.append(1 - lr.network("knn", k=k).fit(X[:2000], y[:2000]).score(X[2000:], y[2000:]))
    agrees(errors, error)
    assert np.mean(errors) < 0.2670


# Hebbian


@pytest.mark.parametrize(("rule", "units"), [("oja", 1), ("sanger", 3)])
def test_principal_axes(rule, units):
    X = lr.dataset("gaussian:inputs=5").X
    axes = np.linalg.svd(X, full_matrices=False).Vh[:units]
    w = lr.network(rule, units=units).fit(X).weights_[0]
    assert np.abs(w @ axes.T) == pytest.approx(np.eye(units), abs=0.01)


def test_bcm_answers_one_pattern_with_the_inverse_of_its_probability():
    X, counts, ratios = np.eye(3) + 0.2 * np.eye(3, k=1), np.array([5, 3, 2]), []
    for seed in range(12):
        net = lr.network("bcm", order="random", random_state=seed).fit(X.repeat(counts, axis=0))
        *others, chosen = np.sort(net.transform(X).ravel() * counts / counts.sum())
        assert others == pytest.approx([0, 0], abs=0.01)
        ratios.append(chosen)
    agrees(ratios, 1)


@pytest.mark.parametrize(
    ("diagonal", "published"),
    [(False, {24: 0.01147, 70: 0.09456, 120: 0.15866}), (True, {24: 0.00313, 70: 0.01850, 120: 0.02230})],
)
def test_hopfield_one_step_error(diagonal, published):
    net = lr.Hopfield("hebb", diagonal=diagonal, tie="high")
    for n, error in published.items():
        agrees([net.fit(X).one_step_error(X) for X in (patterns(n, 120, seed) for seed in range(30))], error)


def test_hopfield_capacity_lies_between_two_loads():
    """At 1,000 units the edge of 0.138 is blurred, and lies a little higher."""
    for n, held in (120, True), (200, False):
        X = patterns(n, 1000, 0)
        overlaps = (lr.Hopfield("hebb").fit(X).predict(X[:25]) * X[:25]).mean(axis=1)
        assert (np.median(overlaps) > 0.9) == held


@pytest.mark.parametrize(
    ("rule", "n"),
    [("hebb", 200 / (2 * np.log(200))), ("storkey", 200 / np.sqrt(2 * np.log(200))), ("pseudo-inverse", 199)],
)
def test_error_free_capacity(rule, n):
    """Most patterns are stable at the formula's number, and most are not at two and a half times as many."""
    net, few, many = lr.Hopfield(rule), patterns(round(n), 200, 0), patterns(round(2.5 * n), 200, 0)
    assert net.fit(few).score(few) > 0.5
    assert rule == "pseudo-inverse" or net.fit(many).score(many) < 0.5


@pytest.mark.parametrize(("diagonal", "count"), [(True, 14), (False, 6)])
def test_hopfield_fixed_points(diagonal, count):
    X = [[1 if bit == "+" else -1 for bit in row] for row in ("--+-+--+", "-----+--", "-++--+-+")]
    for rate in 1, 1 / 3, 1 / 8:
        assert len(lr.Hopfield("hebb", rate=rate, diagonal=diagonal, tie="high").fit(X).fixed_points()) == count


def test_stochastic_hopfield():
    overlaps = []
    for seed in range(60):
        X = patterns(7, 200, seed)
        net = lr.Hopfield("hebb", temperature=0.5, order="random", sweeps=1000, random_state=seed).fit(X)
        overlaps.append(np.mean(net.predict(X[:1]) * X[0]))
    agrees(overlaps, 0.90, 0.005)


# Competitive


def test_a_ring_map_finds_the_shortest_tour():
    """Cities on a circle are best visited in the order of their angles."""
    angles = np.random.default_rng(0).permutation(np.linspace(0, 2 * np.pi, 10, endpoint=False))
    cities = np.column_stack([np.cos(angles), np.sin(angles)])
    tour = cities[np.argsort(lr.network("som", topology="ring").fit(cities).winner(cities))]
    assert np.linalg.norm(tour - np.roll(tour, 1, axis=0), axis=1).sum() == pytest.approx(20 * np.sin(np.pi / 10))


# Boltzmann


@pytest.mark.parametrize("coding", ["binary", "bipolar"])
def test_samples_follow_the_boltzmann_distribution(coding):
    rows = np.column_stack([*lr.dataset(f"xor:coding={coding}")])
    net = lr.network("boltzmann", hidden=2, coding=coding, init="uniform", temperature=0.8, epochs=0).fit(rows)
    states = np.array(list(product(np.unique(rows), repeat=5)))
    weights = np.exp(((states @ net.weights_[0] * states).sum(axis=1) / 2 + states @ net.biases_[0]) / 0.8)
    counts = (net.sample(20_000, hidden=True)[:, None] == states).all(axis=2).sum(axis=0)
    assert stats.chisquare(counts, 20_000 * weights / weights.sum()).pvalue > 1e-4


def test_the_encoder_learns_by_annealing():
    """If the median is the published 110 cycles, about half of the runs are done by then."""
    X, group = np.hstack([np.eye(4)] * 2), np.array([0, 0, 0, 0, 1, 1, 1, 1, 2, 2])
    paper = {"annealing": "20x2 15x2 12x2 10x4", "samples": 10, "chains": 2, "flip": (0.15, 0.05)}
    paper |= {"hidden": 2, "links": 1 * (group[:, None] + group != 1), "coding": "binary", "init": "zeros"}
    cycles = []
    for seed in range(40):
        net = lr.network("boltzmann", form="sign", rate=2, epochs=1810, random_state=seed, **paper)
        run = net.start(X)
        while not run.done:
            run.advance(1 if run.steps < 110 else 10)
            w, b = net.weights_[0][8:], net.biases_[0][8:]
            gains = (X @ w[:, :8].T + b) @ [[0, 0, 1, 1], [0, 1, 0, 1]] + [0, 0, 0, w[0, 9]]
            best = gains == gains.max(axis=1, keepdims=True)
            if best.sum() == 4 and best.any(axis=0).all():
                cycles.append(run.steps)
                break
    assert stats.binomtest(sum(count <= 110 for count in cycles), 40).pvalue > 1e-3
    assert len(cycles) >= 35  # about one run in fifty locks into three codes or fewer


@pytest.mark.parametrize(("hidden", "k", "floor"), [(1, 1, 0.576), (2, 1, 0.347), (4, 20, 0), (8, 20, 0)])
def test_rbm_on_xor(hidden, k, floor):
    """The best of some starts comes close to the least divergence that so many hidden units allow."""
    rows = np.column_stack([*lr.dataset("xor")])
    rule = f"rbm:hidden={hidden},k={k}"
    found = [lr.network(rule, random_state=seed).fit(rows).kl_divergence(rows) for seed in range(10)]
    assert floor - 0.001 <= min(found) < floor + 0.05
    assert max(found) < np.log(2)


def test_max_cut_of_the_petersen_graph():
    edges = np.zeros((10, 10))
    for i in range(5):
        edges[i, (i + 1) % 5] = edges[i, i + 5] = edges[i + 5, (i + 2) % 5 + 5] = 1
    assert (edges.sum() - lr.anneal(-edges - edges.T).energy) / 2 == 12


def test_onsagers_solution():
    ring = np.roll(np.eye(16), 1, axis=0) + np.roll(np.eye(16), -1, axis=0)
    cooled = lr.anneal(sparse.kronsum(ring, ring), runs=256, annealing=[*np.linspace(3, 2, 1000), *[2] * 500])
    agrees(cooled.energies / 256, -1.745565)
    agrees(np.abs(cooled.states.mean(axis=1)), 0.911319)

"""The settings that labs prescribe, each against a peer or a direct calculation."""

import itertools
import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Perceptron, SGDRegressor

import learnrules as lr

RNG = np.random.default_rng(0)
X, WEIGHTS = RNG.normal(size=(40, 3)), RNG.uniform(0, 3, 40)
LABELS = np.where(X @ [1, -1, 0.5] + RNG.normal(size=40) > 1, "rare", "usual")


def flat(net):
    return np.concatenate([part.ravel() for part in net.weights_ + net.biases_])


# Rows that count more than others


@pytest.mark.parametrize("class_weight", ["balanced", {"rare": 4}, None])
def test_a_weighted_perceptron_matches_scikit_learn(class_weight):
    start = np.array([[0.1, 0.2, 0.3]])
    peer = Perceptron(eta0=0.5, max_iter=3, shuffle=False, tol=None, class_weight=class_weight)
    weights = None if class_weight == "balanced" else WEIGHTS
    peer.fit(X, LABELS, coef_init=start.copy(), sample_weight=weights)
    net = lr.network("perceptron", rate=0.5, epochs=3, order="given", weights=start, class_weight=class_weight)
    assert_allclose(flat(net.fit(X, LABELS, sample_weight=weights)), [*peer.coef_[0], *peer.intercept_])


def test_a_weighted_delta_rule_and_least_squares_match_scikit_learn():
    y = X @ [1, 2, 3] + np.arange(40) % 3
    peer = SGDRegressor(penalty=None, learning_rate="constant", eta0=0.02, max_iter=2, shuffle=False, tol=None)
    net = lr.network("delta", rate=0.02, epochs=2, order="given").fit(X, y, sample_weight=WEIGHTS)
    assert_allclose(flat(net), [*peer.fit(X, y, sample_weight=WEIGHTS).coef_, *peer.intercept_])
    peer = LinearRegression().fit(X, y, WEIGHTS)
    assert_allclose(flat(lr.network("pseudo-inverse").fit(X, y, sample_weight=WEIGHTS)), [*peer.coef_, peer.intercept_])


@pytest.mark.parametrize("rule", ["backprop:hidden=3,optimizer=sgd", "backprop:hidden=3,optimizer=adam", "perceptron"])
def test_in_a_summed_batch_a_whole_weight_repeats_its_row(rule):
    counts = np.arange(40) % 4
    net = lr.network(rule, rate=0.01, epochs=5, batch="all", reduce="sum")
    repeated = flat(net.fit(X.repeat(counts, axis=0), LABELS.repeat(counts)))
    assert_allclose(flat(net.fit(X, LABELS, sample_weight=counts)), repeated)


@pytest.mark.parametrize("rule", ["backprop:hidden=3,batch=8,flip=0.2", "perceptron"])
def test_both_back_ends_weigh_and_flip_alike(rule, monkeypatch):
    found = []
    for choice in ("never", "always"):
        monkeypatch.setenv("LEARNRULES_COMPILE", choice)
        found.append(flat(lr.network(rule, rate=0.05, epochs=2, class_weight="balanced").fit(np.sign(X), LABELS)))
    assert_allclose(*found, atol=1e-12)


@pytest.mark.parametrize("rule", ["delta", "nlms", "backprop:optimizer=sgd"])
def test_a_derived_rate_stays_stable_under_a_heavy_class(rule):
    plain, heavy = (
        lr.network(rule, epochs=9, class_weight=weights).fit(X, LABELS) for weights in (None, {"rare": 500})
    )
    assert_allclose(heavy.settings_["rate"], plain.settings_["rate"] / 500)
    assert (heavy.predict(X[LABELS == "rare"]) == "rare").all()


def test_weights_that_cannot_act_are_refused(cli):
    with pytest.raises(lr.SettingError, match="knn cannot honour"):
        lr.network("knn").fit(X, LABELS, sample_weight=WEIGHTS)
    assert "Choose from: setosa" in cli("train delta iris --class-weight rose=2", 2).stderr
    assert "needs classes" in cli("train delta sine --class-weight balanced", 2).stderr
    assert "count alike" in cli("trace delta and --class-weight balanced", 2).stderr


# Starts and noise


@pytest.mark.parametrize(
    ("init", "expected"),
    [("uniform(0,1)", stats.uniform(0, 1)), ("U(-3, -1)", stats.uniform(-3, 2)), ("N(2, 0.01)", stats.norm(2, 0.01))],
)
def test_starting_weights_follow_their_distribution(init, expected):
    net = lr.network("backprop", hidden=500, init=init, epochs=0).fit(X, LABELS)
    for values in (net.weights_[0].ravel(), net.biases_[0]):
        assert stats.kstest(values, expected.cdf).pvalue > 0.001


@pytest.mark.parametrize("init", ["uniform(1,0)", "normal(0,0)", "normal(1)", "beta(1,2)"])
def test_a_distribution_that_is_none_is_refused(init):
    with pytest.raises(lr.SettingError, match=r"uniform\(LOW,HIGH\)"):
        lr.network("delta", init=init)


@pytest.mark.parametrize("scale", ["none", "standard"])
def test_bits_are_flipped_by_chance_and_the_target_stays_clean(scale):
    bits = np.random.default_rng(1).integers(2, size=(50, 40)) * 5 + 2
    net = lr.network("backprop", task="autoencode", hidden=2, flip="0.3 0.1", batch=1, epochs=1, rate=0.01, scale=scale)
    steps = list(net.steps(bits, None))
    clean, seen = bits[[step.rows[0] for step in steps]], net.unscaled(np.array([step.x for step in steps])).round(9)
    assert_allclose(net.unscaled(np.array([step.d for step in steps])), clean)
    assert set(seen.flat) == {2, 7}
    for level, chance in ((7, 0.3), (2, 0.1)):
        flipped = seen[clean == level] != level
        assert stats.binomtest(int(flipped.sum()), flipped.size, chance).pvalue > 0.001


def test_noisy_copies_are_tested_against_their_clean_rows(cli):
    line = "train backprop letters --task autoencode --hidden 4 --epochs 5 --test-flip 0.2 --save a.model --json"
    found, clean = json.loads(cli(line).stdout)["test"], lr.dataset("letters").X
    noisy = lr.spoil(clean, 0.2, 0)
    assert_array_equal((noisy != clean).sum(axis=1), 20)
    errors = lr.load("a.model").predict(noisy) - clean
    assert_allclose([found["rmse"], found["loss"]], [np.mean(errors**2) ** 0.5, np.sum(errors**2) / 20])


# Maps and centres


@pytest.mark.parametrize("compiled", ["never", "always"])
def test_a_torus_with_an_exponential_radius_matches_a_direct_calculation(compiled, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", compiled)
    w = np.random.default_rng(2).random((20, 3))
    given = {"units": "4x5", "topology": "torus", "weights": w, "order": "given", "epochs": 4}
    net = lr.network("som", rate=0.3, factor="exp(-0.1)", radius=2, radius_factor="exp(-0.5)", **given).fit(X)
    ended = lr.network("som", rate=0.3, factor="exp(-0.1)", radius=2, **given)
    ended.set_params(radius_schedule="exponential", final_radius=2 * np.exp(-1.5))
    places = np.column_stack(np.divmod(np.arange(20), 5))
    for epoch, x in itertools.product(range(4), X):
        gaps = np.abs(places - places[np.linalg.norm(x - w, axis=1).argmin()])
        apart = (np.minimum(gaps, [4, 5] - gaps) ** 2).sum(axis=1, keepdims=True)
        w = w + 0.3 * np.exp(-0.1 * epoch) * np.exp(-apart / (2 * (2 * np.exp(-0.5 * epoch)) ** 2)) * (x - w)
    assert_allclose(net.weights_[0], w, atol=1e-12)
    assert_allclose(ended.fit(X).weights_[0], w, atol=1e-12)


def test_a_pca_start_spans_the_first_two_components():
    rows = lr.dataset("iris").X
    peer, w = PCA(3).fit(rows), lr.network("som", units="3x5", init="pca", epochs=0).fit(rows).weights_[0]
    codes = (peer.transform(w) / peer.transform(rows).std(axis=0)).reshape(3, 5, 3)
    across, down = np.meshgrid(np.linspace(-1, 1, 5), np.linspace(-1, 1, 3))
    assert_allclose(np.abs(codes), np.abs(np.dstack([across, down, 0 * down])), atol=1e-9)


@pytest.mark.parametrize(
    ("given", "centres"),
    [({"centres": "1 3 5"}, [1, 3, 5]), ({"centres": "even", "units": 3}, [0, 3, 6]), ({"centres": "all"}, range(7))],
)
def test_an_rbf_net_solves_for_the_centres_that_it_is_given(given, centres):
    x = np.arange(7.0)[:, None]
    bumps = np.exp(-((x - list(centres)) ** 2) / (2 * 0.8**2))
    net = lr.network("rbf", width=0.8, **given, **({} if given["centres"] == "all" else {"bias": False}))
    assert_allclose(net.fit(x, np.sin(x[:, 0])).weights_[1][0], np.linalg.lstsq(bumps, np.sin(x[:, 0]))[0])


def test_given_centres_are_in_the_data_s_units():
    net = lr.network("rbf", centres=X[:3] * 100, scale="standard").fit(X * 100, LABELS)
    assert_allclose(net.unscaled(net.weights_[0]), X[:3] * 100)


@pytest.mark.parametrize("whole", [True, False])
def test_annealing_with_fields_finds_the_ground_state(whole, cli, folder):
    rng = np.random.default_rng(3)
    w, b = np.triu(rng.normal(size=(10, 10)), 1) * 2, rng.normal(size=10) * 4
    w, b = ((w + w.T).round(), b.round()) if whole else (w + w.T, b)
    states = np.array(list(itertools.product([-1, 1], repeat=10)))
    energies = -0.5 * np.einsum("si,ij,sj->s", states, w, states) - states @ b
    found = lr.anneal(w, runs=16, sweeps=40, biases=b)
    assert_allclose([found.energy, found.curve[-1].min()], energies.min(), rtol=1e-6)
    np.savetxt(folder / "w.txt", w)
    np.savetxt(folder / "b.txt", b)
    assert_allclose(json.loads(cli("anneal w.txt --biases b.txt --sweeps 40 --json").stdout)["energy"], energies.min())


# Time


@given(st.lists(st.integers(0, 9), min_size=1, max_size=4, unique=True), st.integers(1, 5))
def test_lags_and_a_horizon_pick_their_times(lags, horizon):
    inputs, targets = lr.tapped(np.arange(30), lags=lags, horizon=horizon)
    times = np.arange(max(lags), 30 - horizon)
    assert_array_equal(inputs, times[:, None] - lags)
    assert_array_equal(targets, times + horizon)


def test_a_file_a_built_in_series_and_a_model_agree_on_the_window(cli, folder):
    x = lr.dataset("mackey-glass:n=125").X[:, 0]
    (folder / "x.csv").write_text("t,x\n" + "".join(f"{t},{value!r}\n" for t, value in enumerate(x.tolist())))
    expected = np.column_stack([x[20 - lag : 120 - lag] for lag in (0, 5, 10, 15, 20)])
    for source, how in [
        ("x.csv", {"horizon": 5}),
        ("mackey-glass:n=125", {"horizon": 5}),
        ("mackey-glass:n=125,horizon=5", {}),
    ]:
        data = lr.dataset(source, lags="0:20:5", **how)
        assert_array_equal(data.X, expected)
        assert_array_equal(data.y, x[25:])
        assert data.features == ["x(t)", "x(t-5)", "x(t-10)", "x(t-15)", "x(t-20)"]
    line = "train pseudo-inverse mackey-glass:n=125 --lags 0,5,10,15,20 --horizon 5 --test 0.2 --save a.model --json"
    peer = LinearRegression().fit(expected[:80], x[25:105])
    assert_allclose(json.loads(cli(line).stdout)["test"]["r2"], peer.score(expected[80:], x[105:]))
    for source in ("x.csv", "mackey-glass:n=125"):
        assert_allclose(
            json.loads(cli(f"predict a.model {source} --json").stdout)["predictions"], peer.predict(expected)
        )


def test_a_horizon_moves_another_target_ahead(folder):
    (folder / "a.csv").write_text("u,d\n" + "".join(f"{(7 * t) % 5},{t + 0.5}\n" for t in range(6)))
    data = lr.dataset("a.csv", lags="0,2", horizon=1)
    assert (data.X.tolist(), data.y.tolist()) == ([[4, 0], [1, 2], [3, 4]], [3.5, 4.5, 5.5])


def test_blocks_are_consecutive_and_a_series_may_be_drawn_at_random(cli):
    cli("train delta moons:n=100 --test 0.2 --validation 0.25 --split blocks --epochs 1 --save a.model")
    assert_array_equal(lr.load("a.model").validation_rows_, np.arange(60, 80))
    assert_array_equal(lr.split(lr.dataset("moons:n=100"), 0.2, split="blocks")[1].numbers, np.arange(80, 100))
    assert lr.split(lr.dataset("mackey-glass:n=100"), 0.2, split="random")[1].numbers.min() < 80
    assert "later rows" in cli("train knn moons --test 0.2 --split blocks").stderr


@pytest.mark.parametrize("rule", ["delta", "knn"])
def test_a_validation_file_is_watched_and_never_learned(rule, cli, folder):
    rows = np.column_stack([X, X @ [1, 2, 3] + WEIGHTS])
    np.savetxt(folder / "a.txt", rows[:30])
    np.savetxt(folder / "b.txt", rows[30:])
    found = json.loads(cli(f"train {rule} a.txt --validation b.txt --measure mae --history h.csv --json").stdout)
    alone = lr.network(rule).fit(X[:30], rows[:30, 3])
    error = np.abs(alone.predict(X[30:]) - rows[30:, 3]).mean()
    assert (found["train"]["rows"], found["validation"]["rows"]) == (30, 10)
    watched = np.genfromtxt(folder / "h.csv", delimiter=",", names=True, ndmin=1)["validation_mae"][-1]
    swept = lr.sweep(rule, "a.txt", runs=1, validation="b.txt", measures="mae").rows[0]["validation_mae"]
    assert_allclose([found["validation"]["mae"], watched, swept], error)
    assert "an input of this command" in cli(f"train {rule} a.txt --validation b.txt --history b.txt", 2).stderr


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("train delta moons --split blocks", "split does nothing"),
        ("train elman xor-stream --test 0.2 --split random", "only be split in blocks"),
        ("train delta mackey-glass --lags 0,1 --taps 2", "Leave out one"),
        ("train delta mackey-glass --lags 0,1 --horizon 0", "would be the input"),
        ("train delta mackey-glass --lags 1,1", "different numbers"),
        ("train delta moons --test-flip 0.1", "more than two values"),
        ("train backprop moons --flip 0.1", "two values"),
        ("train som iris --radius-factor 0.9 --final-radius 1", "final_radius does nothing"),
        ("train rbf sine --centres all --units 5", "Leave out units"),
        ("train rbf iris --centres even", "one or two inputs"),
        ("sweep delta and --store 2", "stores patterns"),
        ("recall letters --probe-rows 11", "Correct --probe-rows"),
    ],
)
def test_what_cannot_be_done_is_refused(cli, line, words):
    assert words in cli(line, 2).stderr


# Probes


def test_a_sweep_stores_some_patterns_and_probes_with_others(cli, folder):
    letters = lr.dataset("letters").X
    rows = np.vstack([letters[:3], lr.spoil(letters[[2, 0]], 0.15, 5)])
    np.savetxt(folder / "p.txt", rows)
    found = json.loads(
        cli("sweep hebb p.txt --store 3 --probe-rows 4,5 --noise 0.3 --runs 3 --measure overlap --json").stdout
    )
    for seed, row in enumerate(found["results"]):
        ends = lr.Hopfield(seed=seed).fit(letters[:3]).predict(lr.spoil(rows[3:], 0.3, seed))
        assert_allclose(row["overlap"], np.mean(ends * letters[[2, 0]]))
    again = json.loads(cli(found["replay"].removeprefix("learnrules ") + " --json").stdout)
    assert again["measures"] == {"overlap": found["results"][0]["overlap"]}


def test_a_sweep_compares_no_class_weight_with_a_balanced_one():
    result = lr.sweep("delta", (X, LABELS), {"class_weight": "none,balanced"}, runs=1, measures="class-accuracy")
    plain = lr.network("delta", random_state=result.rows[0]["seed"]).fit(X, LABELS)
    assert result.rows[0]["accuracy[rare]"] == pytest.approx(np.mean(plain.predict(X[LABELS == "rare"]) == "rare"))
    ax = result.plot().axes[0]
    drawn = sorted(value for line in ax.lines for value in line.get_ydata())
    assert_allclose(drawn, sorted(row[f"accuracy[{label}]"] for row in result.rows for label in ("rare", "usual")))


@pytest.mark.parametrize("cut", ["--taps 4", "--lags 0,1,3 --horizon 2", "--lags 2,5 --horizon 4"])
def test_a_model_without_a_state_continues_its_series(cli, folder, cut):
    """A sine is a linear function of any two of its earlier values."""
    wave = np.sin(0.3 * np.arange(72))
    np.savetxt(folder / "wave.csv", wave[:60])
    cli(f"train pseudo-inverse wave.csv {cut} --save wave.model")
    assert_allclose(
        json.loads(cli("predict wave.model wave.csv --ahead 12 --json").stdout)["forecast"], wave[60:], atol=1e-6
    )


def test_a_forecast_that_runs_away_is_an_error_and_ends_its_curve():
    X, y = lr.tapped(np.linspace(0, 1, 30), 1)
    net = lr.network("reservoir", weights="0.001 | 0", leak=1).fit(X, y)  # nearly linear, so it goes on rising by 1/29
    assert_allclose(net.forecast(20), 1 + np.arange(1, 21) / 29, rtol=0.02)
    with pytest.raises(lr.DivergedError, match=r"runs away after 5[5-9] steps"):
        net.forecast(200)
    assert net.course(200).max() < 3


def test_scattered_test_rows_are_drawn_at_their_own_times():
    whole = lr.dataset("mackey-glass:n=200", lags="0,5", horizon=5)
    train, test = lr.split(whole, 0.3, split="random")
    lines = lr.plots.series(lr.network("pseudo-inverse").fit(*train), replace(train, test=test)).lines
    assert_array_equal(lines[0].get_ydata(), whole.y)
    assert_array_equal(lines[2].get_xdata(), test.numbers + 1)


def test_a_class_among_columns_of_words_is_no_input_of_a_map(folder):
    rows = [f"{a},{b},{'left' if a == 'y' else 'right'}" for a, b in ["yn", "yy", "nn", "ny"] * 3]
    (folder / "votes.csv").write_text("\n".join(["tax,roads,Class", *rows]))
    assert lr.dataset(folder / "votes.csv", supervised=False).features == ["tax=n", "tax=y", "roads=n", "roads=y"]


def test_the_cure_of_a_recall_may_be_a_rule_without_the_given_rate(cli):
    sparse = "patterns:activity=0.05,units=100,n=5 --rule covariance --noise 0 --rate 1 --coding binary --threshold 0"
    assert "pseudo-inverse" in json.loads(cli(f"recall {sparse} --json").stdout)["diagnosis"]


@pytest.mark.parametrize(
    ("settings", "advice"),
    [
        ({"stop": "accuracy:95"}, "0.95 or 95%"),
        ({"stop": "class-accuracy:0.9"}, "balanced_accuracy"),
        ({"stop": "mse:1", "measures": {"mse": lambda net, X, y: 7.0}}, "another name"),
        ({"measures": lambda net, X, y: 7.0}, "dictionary"),
    ],
)
def test_a_level_or_a_measure_that_cannot_act_is_refused(settings, advice):
    with pytest.raises(lr.SettingError, match=advice):
        lr.network("backprop", **settings).fit(X, LABELS)


@pytest.mark.parametrize("ending", [",", ";", ",,"])
def test_a_series_with_a_separator_after_each_value(folder, ending):
    (folder / "series.csv").write_text("".join(f"{cell}{ending}\n" for cell in ["x", "2.000", "2.296", "2.565", "2.8"]))
    assert lr.dataset(folder / "series.csv", taps=1).y.tolist() == [2.296, 2.565, 2.8]


def test_a_column_of_one_word_is_not_the_target_of_a_series(folder):
    (folder / "series.csv").write_text("x,remark\n" + "".join(f"{np.sin(t):.3f},checked\n" for t in range(9)))
    with pytest.raises(lr.DataError, match="--target x"):
        lr.dataset(folder / "series.csv", taps=1)

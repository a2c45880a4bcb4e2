"""ART1 and fuzzy ART, against the textbook's search in exact fractions."""

import json
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import learnrules as lr

ROWS = "1 1 0 0; 0 0 0 1; 1 0 0 0; 0 0 1 1"


def art1_by_hand(rows, vigilance, L, units, epochs):
    """Two full matrices, and a loop that resets one unit at a time. Gives each step's resets and winner."""
    n = len(rows[0])
    b = [[Fraction(1, 1 + n)] * n for _ in range(units)]
    t = [[1] * n for _ in range(units)]
    searches = []
    for s in rows * epochs:
        y = {j: sum(weight * bit for weight, bit in zip(b[j], s)) for j in range(units)}
        resets, winner = [], None
        while y and winner is None:
            j = max(y, key=y.get)
            x = [bit * top for bit, top in zip(s, t[j])]
            if Fraction(sum(x), sum(s)) >= vigilance:
                winner, t[j], b[j] = j, x, [L * bit / (L - 1 + sum(x)) for bit in x]
            else:
                resets.append(j)
                del y[j]
        searches.append((resets, winner))
    return searches, t, b


def fuzzy_by_hand(rows, vigilance, rate, alpha=0.001):
    templates, clusters = [], []
    for x in np.hstack([rows, 1 - rows]):
        order = sorted(
            range(len(templates)), key=lambda j: -np.fmin(x, templates[j]).sum() / (alpha + sum(templates[j]))
        )
        j = next((j for j in order if np.fmin(x, templates[j]).sum() / x.sum() >= vigilance), len(templates))
        if j == len(templates):
            templates.append(x)
        templates[j] = rate * np.fmin(x, templates[j]) + (1 - rate) * templates[j]
        clusters.append(j)
    return clusters, np.array(templates)


def traced(cli, flags):
    return json.loads(cli(f"trace art1 {flags} --json").stdout)


def test_the_textbook_exercise(cli):
    low, high = (traced(cli, f'--inputs "{ROWS}" --vigilance {level}') for level in (0.4, 0.7))
    assert [step["winner"] for step in low["steps"]] == [0, 1, 0, 1]
    assert low["weights"][0] == [[1, 0, 0, 0], [0, 0, 0, 1]]
    assert [step["winner"] for step in high["steps"]] == [0, 1, 0, 2]
    assert_allclose(high["weights"][1][2], [0, 0, 2 / 3, 2 / 3])
    text = " ".join(cli(f'trace art1 --inputs "{ROWS}" --vigilance 0.7').stdout.split())
    assert "(0, 1, 0.4) 2 1/2 = 0.5 < 0.7 reset 3 2/2 = 1 ≥ 0.7 new cluster" in text
    assert "3 (1, 1, 1, 1) (0, 0, 1, 1) (0, 0, 0.6667, 0.6667)" in text and "1, 2, 1, 3." in text


@pytest.mark.parametrize("vigilance", ["0.1", "0.3", "0.5", "0.7", "1"])
@pytest.mark.parametrize(("L", "units"), [("2", 3), ("1.5", 40), ("5", 6)])
def test_every_reset_and_tie_is_the_textbooks(vigilance, L, units):
    rows = [row for row in (np.random.default_rng(units).random((15, 10)) < 0.5).astype(int).tolist() if any(row)]
    searches, t, b = art1_by_hand(rows, Fraction(vigilance), Fraction(L), units, 2)
    net = lr.network("art1", vigilance=vigilance, L=L, units=units, epochs=2)
    assert [(step.unit[: step.resets].tolist(), step.winner) for step in net.steps(rows)] == searches
    count = len(net.weights_[0])
    assert_array_equal(net.weights_[0], t[:count])
    assert_allclose(net.weights_[1], np.array(b[:count], float))


def test_given_weights_and_an_unused_unit_that_wins_first(cli):
    start = '--weights "1 0 0 0; 0 0 0 1; 1 1 1 1" --weights "0.67 0 0 0; 0 0 0 0.67; 0.2 0.2 0.2 0.2" --units 3'
    first, second = (traced(cli, f'--inputs "{x}" --vigilance 0.2 {start}')["steps"][0] for x in ("0 0 1 1", "1 1 1 1"))
    assert_allclose([first["net"], second["net"]], [[0, 0.67, 0.4], [0.67, 0.67, 0.8]])
    assert (first["winner"], second["winner"]) == (1, 2)
    assert first["updated"]  # only its bottom-up weights change
    derived = lr.network("art1", weights=[[1, 1, 0], [1, 1, 1]], L=1.5, gain=1, epochs=0).fit([[1, 0, 0]])
    assert_allclose(derived.weights_[1], [[0.4, 0.4, 0], [0.25, 0.25, 0.25]])


def test_a_row_that_finds_no_unit_is_reported(cli):
    text = " ".join(cli(f'trace art1 --inputs "{ROWS}" --units 2').stdout.split())
    assert "not clustered" in text and "1, 2, 1, none." in text and "no unit is left" in text
    X = lr.dataset("letters").X
    net = lr.network("art1", units=2, vigilance=0.9).fit(X)
    assert not net.search(X).accepted.all() and set(net.predict(X)) <= {0, 1}
    assert lr.diagnose(net, X).cure["units"] > 2


@pytest.mark.parametrize("mode", ["never", "always"])
@pytest.mark.parametrize(("vigilance", "rate"), [(0.6, 1), (0.7, 0.5), (0.8, 1)])
def test_fuzzy_art_is_the_papers_while_its_buffers_grow(mode, vigilance, rate, monkeypatch):
    monkeypatch.setenv("LEARNRULES_COMPILE", mode)
    monkeypatch.setattr("learnrules.networks.resonance.run.SPARE", 1)
    X = np.random.default_rng(0).random((120, 6))
    clusters, templates = fuzzy_by_hand(X, vigilance, rate)
    net = lr.network("fuzzy-art", vigilance=vigilance, rate=rate, epochs=1)
    assert len(templates) > 16
    assert_allclose(net.fit(X).weights_[0], templates, atol=1e-14)
    steps = list(net.steps(X))
    assert [step.winner for step in steps] == clusters
    assert all((step.template <= step.old_template).all() for step in steps)


def test_a_higher_vigilance_makes_more_clusters_and_each_holds_its_rows():
    X = lr.dataset("iris").X
    nets = [lr.network("fuzzy-art", vigilance=level).fit(X) for level in (0, 0.5, 0.7, 0.9, 1)]
    counts = [len(net.weights_[0]) for net in nets]
    assert counts == sorted(set(counts)) and (counts[0], counts[-1]) == (1, len(np.unique(X, axis=0)))
    assert all(net.result_.stop == "converged" and net.search(X).accepted.all() for net in nets)


def test_any_two_values_serve_and_a_row_of_zeros_erases_nothing():
    bits = np.array([[1, 1, 0], [0, 0, 0], [0, 1, 1], [0, 0, 0]])
    for X in (bits, 255 * bits, 2 * bits - 1, bits.astype(np.float32)):
        assert lr.network("art1").fit(X).predict(X).tolist() == [0, 1, 2, 1]
    assert lr.network("art1").fit([[1, -1]]).weights_[0].tolist() == [[1, 0]]


def test_too_low_a_vigilance_is_found():
    X, y = lr.dataset("iris")
    assert lr.network("fuzzy-art").fit(X, y).score(X, y) > 0.9
    assert lr.diagnose(lr.network("fuzzy-art", vigilance=0.05).fit(X, y), X, y).cure["vigilance"] > 0.05


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("art1 iris", "use fuzzy-art"),
        ("fuzzy-art iris --scale none", "from 0 to 1"),
        ('fuzzy-art xor --weights "1 0"', "4 values"),
        ('art1 xor --weights "1 0.5"', "0 or 1"),
        ('art1 xor --weights "1 0; 0 1" --units 1', "Raise units"),
        ('art1 xor --weights "1 0" --weights "0.5 0.5"', "bottom-up"),
        ("art1 xor --L 1", "above 1"),
    ],
)
def test_bad_input_is_refused(line, words, cli):
    code = 1 if "iris" in line else 2
    assert words in " ".join(cli(f"train {line}", code).stderr.split())


def test_a_given_template_of_ones_is_an_unused_unit():
    net = lr.network("art1", weights=np.ones((2, 4)), vigilance=0.5, epochs=1)
    steps = list(net.steps([[1, 1, 0, 0], [0, 0, 1, 1], [1, 1, 0, 0]]))
    assert [(len(step.net), step.winner, step.new) for step in steps] == [(2, 0, True), (2, 1, True), (2, 0, False)]

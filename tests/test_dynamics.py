"""Maxnet, the Mexican hat, the Hamming net, BSB and the continuous Hopfield net, against outside calculations."""

import json
from fractions import Fraction

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import integrate, optimize

import learnrules as lr
from learnrules.playground import exports, recall


def traced(cli, line):
    """The record of the first probe, and the diagnosis."""
    found = json.loads(cli(f"trace {line} --json").stdout)
    return found["probes"][0], found["diagnosis"]


def states(record):
    return np.array([step["state"] for step in record["steps"]])


def test_the_maxnet_exercise(cli):
    record, diagnosis = traced(cli, 'maxnet --epsilon 0.2 --probe "0.2 0.4 0.6 0.8"')
    assert len(record["steps"]) == 5 and diagnosis == "Unit 4 wins, after 5 steps."
    assert_allclose(states(record)[[0, 4]], [[0, 0.08, 0.32, 0.56], [0, 0, 0, 0.4209]], atol=5e-5)


def test_the_mexican_hat_exercise(cli):
    record, _ = traced(cli, 'mexican-hat --kernel "0.6 0.6 -0.4" --probe "0 0.5 0.8 1 0.8 0.5 0" --max-steps 2')
    assert_allclose(states(record)[:, :4], [[0, 0.38, 1.06, 1.16], [0, 0.4, 1.136, 1.664]], atol=1e-12)


def test_the_hamming_exercise(cli):
    record, _ = traced(cli, 'hamming --patterns "1 -1 -1 -1; -1 -1 -1 1" --probe "1 1 -1 -1"')
    assert (record["start"], record["pattern"], record["answer"]) == ([3, 1], 1, [1, -1, -1, -1])


@pytest.mark.parametrize("seed", range(5))
def test_maxnet_follows_exact_fractions_even_through_a_tie(seed):
    tenths = np.random.default_rng(seed).integers(1, 8, 9)
    y = [Fraction(int(value), 10) for value in tenths]
    net = lr.network("maxnet", epsilon=0.1, max_steps=300).fit([tenths / 10])
    for step in net.recall_steps(tenths / 10):
        y = [max(Fraction(0), own - (sum(y) - own) / 10) for own in y]
        assert_allclose(step.state, np.array(y, float), rtol=1e-9)


def test_a_winner_that_an_external_input_raises_ends_the_run(cli):
    record, diagnosis = traced(cli, 'maxnet --epsilon 0.5 --probe "1 3" --biases 0.1')
    assert_allclose(states(record), [[0, 2.6], [0, 2.7]])
    assert diagnosis.startswith("Unit 2 wins")


def test_a_tie_and_too_much_inhibition_are_explained(cli):
    assert "Units 2, 3 are equal" in traced(cli, 'maxnet --probe "0.1 0.7 0.7"')[1]
    assert "Lower --epsilon" in traced(cli, 'maxnet --epsilon 0.9 --probe "0.5 0.6 0.7"')[1]
    assert "1 of 1 probe decided with --epsilon" in cli('train maxnet --epsilon 0.9 --inputs "0.5 0.6 0.7"').stdout
    record, diagnosis = traced(cli, 'hamming --patterns "1 1 0; 1 0 1" --probe "1 1 1"')
    assert record["outcome"] == "tie" and record["answer"] == [1, 0.5, 0.5] and "1, 2 are equal" in diagnosis


@pytest.mark.parametrize("ring", [False, True])
def test_the_mexican_hat_is_a_clipped_convolution_with_an_external_input(ring):
    probe, external = np.random.default_rng(0).random((2, 11))
    given = {"kernel": "0.5 0.3 -0.2 -0.4", "low": -0.1, "high": 1.2, "ring": ring, "biases": external, "hold": 0.5}
    y = probe
    for _ in range(3):
        padded = np.pad(y, 3, "wrap" if ring else "constant")
        net = np.convolve(padded, [-0.4, -0.2, 0.3, 0.5, 0.3, -0.2, -0.4], "valid") + external + 0.5 * probe
        y = np.clip(net, -0.1, 1.2)
    assert_allclose(lr.network("mexican-hat", max_steps=3, **given).fit([probe]).predict([probe])[0], y, atol=1e-12)


def test_the_hamming_net_finds_the_nearest_pattern():
    patterns, probes = np.random.default_rng(0).integers(0, 2, (2, 30, 41))
    matches = (probes[:, None] == patterns).sum(axis=2)
    net = lr.network("hamming").fit(patterns)
    assert_array_equal(net.scores(probes), matches)
    for end, row in zip(net.recall(probes), matches):
        assert end.pattern == (row.argmax() + 1 if (row == row.max()).sum() == 1 else None)


def test_bsb_follows_its_formula_and_its_energy_falls():
    patterns = np.random.default_rng(0).choice([-1, 1], (3, 12))
    y = np.random.default_rng(1).uniform(-0.3, 0.3, 12)
    net = lr.network("bsb", feedback=0.4, retention=0.9).fit(patterns)
    energies = [net.energy([y])[0]]
    for step in net.recall_steps(y):
        y = np.clip(0.9 * y + 0.4 * patterns.T @ (patterns @ y) / 12, -1, 1)
        assert_allclose(step.state, y, atol=1e-12)
        energies.append(step.energy)
    assert np.diff(energies).max() < 1e-12


@pytest.mark.parametrize("curve", ["tanh", "arctan"])
@pytest.mark.parametrize(("gain", "dt"), [(0.5, 0.2), (3, 1), (100, 0.5)])
def test_the_energy_of_the_continuous_net_never_rises(curve, gain, dt):
    rng = np.random.default_rng(0)
    w, b, probe = rng.normal(size=(8, 8)), rng.normal(size=8), rng.uniform(-1, 1, 8)
    given = {"weights": w + w.T, "biases": b, "epochs": 0, "max_steps": 100}
    net = lr.network("continuous-hopfield", curve=curve, gain=gain, dt=dt, **given).fit([probe])
    inverse = np.arctanh if curve == "tanh" else lambda y: np.tan(np.pi * y / 2) * 2 / np.pi
    start = -probe @ w @ probe - b @ probe + sum(integrate.quad(inverse, 0, y)[0] for y in probe) / gain
    assert net.energy([probe])[0] == pytest.approx(start)
    assert np.diff([start, *(step.energy for step in net.recall_steps(probe))]).max() < 1e-11


def test_the_continuous_net_solves_its_differential_equation(cli):
    line = 'continuous-hopfield --weights "0 1; 1 0" --gain 1.4 --probe "0.2 0.7"'
    start = np.arctanh([0.2, 0.7]) / 1.4
    u = integrate.solve_ivp(lambda t, u: np.tanh(1.4 * u[::-1]) - u, (0, 1), start, rtol=1e-9).y[:, -1]
    assert_allclose(traced(cli, f"{line} --dt 0.002 --max-steps 500")[0]["answer"], np.tanh(1.4 * u), atol=1e-3)
    end = optimize.brentq(lambda y: np.tanh(1.4 * y) - y, 0.1, 1)
    assert_allclose(traced(cli, line)[0]["answer"], [end, end], atol=1e-4)
    assert "Below a gain of 1," in traced(cli, line.replace("1.4", "0.7"))[1]


def test_at_high_gain_it_ends_at_the_corners_of_the_discrete_net():
    rng = np.random.default_rng(0)
    patterns = rng.choice([-1, 1], (3, 20))
    ends = lr.network("continuous-hopfield", gain=1000).fit(patterns).predict(rng.uniform(-1, 1, (30, 20)))
    assert_allclose(np.abs(ends), 1, atol=1e-6)
    assert_array_equal(lr.Hopfield().fit(patterns).predict(np.sign(ends)), np.sign(ends))


@pytest.mark.parametrize("rule", ["bsb", "continuous-hopfield", "hamming"])
def test_a_memory_recalls_and_sweeps_with_its_defaults(rule, cli):
    ends = json.loads(cli(f"recall patterns:n=4,units=100 --rule {rule} --json").stdout)["results"]
    assert [end["pattern"] for end in ends] == [1, 2, 3, 4]
    rows = lr.sweep(rule, "patterns:n=4,units=100", {"noise": [0.1, 0.9]}, runs=1).rows
    assert [row["accuracy"] for row in rows] == [1, 0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("trace maxnet", "--probe"),
        ('trace maxnet --probe "1 2" --weights "1 0; 0 1"', "weights does nothing"),
        ('trace mexican-hat --probe "1 2" --low 3', "must be below"),
        ('trace mexican-hat --probe "1 2" --kernel "1; 2"', "kernel must be"),
        ('trace bsb --weights "1 0; 0 1" --probe "1 0" --rate 3', "rate does nothing"),
        ("recall letters --rule maxnet", "stores no patterns"),
    ],
)
def test_a_mistake_is_named(line, words, cli):
    assert words in cli(line, 2).stderr


def test_patterns_that_are_too_alike_are_diagnosed(cli):
    assert "too many or too alike" in cli("train bsb letters").stdout


@pytest.mark.parametrize("rule", ["maxnet", "mexican-hat", "hamming", "bsb", "continuous-hopfield"])
def test_the_command_of_a_sweep_and_of_the_playground_runs(rule, cli):
    replay = json.loads(cli(f"sweep {rule} patterns:n=2,units=20 --runs 1 --json").stdout)["replay"]
    cli(replay.removeprefix("learnrules ") + " --json")
    pattern, probe = "0011" * 25, "1" + ("0011" * 25)[1:]
    experiment = {"rule": rule, "patterns": [pattern, "01" * 50]}
    request = {"seat": "test", "experiment": experiment, "probe": probe, "temperature": "0"}
    shown = recall.recall(request)
    assert ("Recalled pattern 1" in shown["diagnosis"]) == lr.network(rule).report().needs_data()
    cli(exports.texts(request)["command"].removeprefix("learnrules ") + " --json")


def test_outputs_that_fade_to_zero_have_recalled_nothing():
    X = [[1, 1, -1, -1], [1, -1, 1, -1]]
    assert [lr.network("continuous-hopfield", gain=gain).fit(X).score(X) for gain in (0.1, 10)] == [0, 1]
    assert lr.network("hamming").fit([X[0], X[0]]).score(X[:1]) == 0  # a tie


def test_given_weights_are_run_as_they_are(cli):
    line = 'continuous-hopfield --weights "0 1; 1 0" --gain 1.4 --curve arctan --inputs "0.5 -0.2"'
    result = json.loads(cli(f"train {line} --json").stdout)
    assert result["weights"] == [[[0, 1], [1, 0]]] and result["train"]["accuracy"] == 1
    assert "rate does nothing" in cli(f"train {line} --rate 3", 2).stderr


def test_each_of_several_probes_names_its_winner(cli):
    text = cli('trace maxnet --probe "0.2 0.4 0.6; 0.9 0.1 0.3"').stdout
    assert "update = max(net, 0)" in text and text.index("Unit 3 wins") < text.index("Unit 1 wins")


def test_a_picture_starts_from_the_probe(cli):
    assert "Saved" in cli('plot bsb --patterns "1 1 -1; 1 -1 1" --probe "0.2 0.3 -0.1"').output
    assert "does not suit" in cli('plot perceptron and --probe "1 0"', 2).stderr


def test_a_kernel_with_both_sides_is_refused(cli):
    assert (
        '--kernel "0.7 0.7 -0.3"' in cli('trace mexican-hat --kernel "-0.3 0.7 0.7 0.7 -0.3" --probe "0 1 0"', 2).stderr
    )

"""Textbook examples, each from one command line, against their published numbers."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose

import learnrules as lr


def close(found, expected, tolerance=1e-9):
    assert_allclose(np.ravel(found), np.ravel(expected), rtol=0, atol=tolerance)


@pytest.fixture
def trace(cli):
    """The JSON of a trace, once the `train` command in its header has ended with the same weights."""

    def run(line):
        traced = json.loads(cli(f"trace {line} --json").stdout)
        trained = json.loads(cli(traced["command"].removeprefix("learnrules ") + " --json").stdout)
        assert (trained["weights"], trained["biases"]) == (traced["weights"], traced["biases"])
        assert cli(f"trace {line}").stdout
        return traced

    return run


def column(traced, name, layer=None):
    return [step[name] if layer is None else step[name][layer] for step in traced["steps"]]


def test_pike(trace):
    line = 'delta --inputs "0.3; 0.6; 1" --desired "0.2 0.4 0.45" --weights 1 --bias false --loss sse'
    traced = trace(line + " --batch all --reduce sum --rate 0.18 --epochs 4")
    close(column(traced, "weights"), [0.748, 0.627544, 0.569966032, 0.542443763296])
    close(column(traced, "gradients"), [1.4, 0.6692, 0.3198776, 0.1529014928])
    close(3 * np.array(column(traced, "loss")), [0.3525, 0.0917808, 0.0322106343072, 0.018599804569])


@pytest.mark.parametrize("rule", ["pseudo-inverse", "delta:batch=all,rate=1,epochs=500"])
def test_pike_with_a_bias(rule):
    net = lr.network(rule).fit([[0.3], [0.6], [1]], [0.2, 0.4, 0.45])
    close([net.weights_[0][0, 0], net.biases_[0][0]], [0.344594594595, 0.131756756757])


def test_salary_runs_given_weights(trace):
    traced = trace('backprop --inputs "30 8" --weights "2 3; 1 1" --weights "1 2" --activation linear')
    assert [layer["y"] for layer in traced["probes"][0]["layers"]] == [[84, 38], [160]]


@pytest.mark.parametrize(
    ("weights", "outputs"), [("0.5 0.5", [0, 0, 0, 1]), ("0.9 0.9", [0, 0, 0, 1]), ("1 1", [0, 1, 1, 1])]
)
def test_threshold_unit(trace, weights, outputs):
    traced = trace(f'perceptron and --weights "{weights}" --threshold 0.9 --epochs 0')
    assert [probe["answer"] for probe in traced["probes"]] == outputs


def test_mcculloch_pitts_xor(trace):
    line = 'backprop xor --activation step --weights "2 -1; -1 2" --weights "2 2" --threshold 2 --tie high --epochs 0'
    assert [probe["answer"] for probe in trace(line)["probes"]] == [0, 1, 1, 0]


def test_two_three_to_one(trace):
    line = 'backprop --inputs "2 3" --desired 1 --weights "0.11 0.21; 0.12 0.08" --weights "0.14 0.15"'
    traced = trace(line + ' --activation linear --bias false --rate 0.05 --probe "2 3"')
    (step,) = traced["steps"]
    close([*step["layers"][0]["y"], *step["y"], step["loss"]], [0.85, 0.48, 0.191, 0.3272405])
    close(step["gradients"][0], [-0.22652, -0.33978, -0.2427, -0.36405])
    close(step["weights"][0], [0.121326, 0.226989, 0.132135, 0.0982025])
    close(step["weights"][1], [0.1743825, 0.169416])
    close(traced["probes"][0]["y"], 0.255745780807)


def test_the_gradient_has_its_minus_sign(trace):
    traced = trace(
        'delta --inputs "1 0.5" --desired 1 --weights "0.2 -0.4" --activation sigmoid --bias false --epochs 1'
    )
    close(column(traced, "gradients"), [-0.125, -0.0625])


def test_boltzmann_states(trace):
    traced = trace('boltzmann --weights "0 1 -0.5; 1 0 0.25; -0.5 0.25 0" --states --probe "1 1 1"')
    close(traced["states"]["energy"], [-0.75, -1.25, 1.75, 0.25, 0.25, 1.75, -1.25, -0.75])
    close(traced["states"]["probability"][:4], [0.161358732932, 0.266035575198, 0.0132451313707, 0.0593605604992])
    close([traced["steps"][0]["rise"], traced["steps"][0]["probability"]], [1, 1 / (1 + np.e)])


def test_hagan_perceptron(trace):
    traced = trace(
        'perceptron --inputs "1 2; -1 2; 0 -1" --desired "1 0 0" --weights "1 -0.8" --bias false --tie high --epochs 1'
    )
    close(column(traced, "weights"), [2, 1.2, 3, -0.8, 3, 0.2])
    traced = trace(
        'perceptron --inputs "1 -1 -1; '
        '1 1 -1" --desired "0 1" --weights "0.5 -1 -0.5" --biases 0.5 --tie high --max-steps 3'
    )
    close(column(traced, "weights"), [-0.5, 0, 0.5, 0.5, 1, -0.5, -0.5, 2, 0.5])
    close(column(traced, "biases"), [-0.5, 0.5, -0.5])


def test_hagan_associators(trace):
    traced = trace(
        'hebb --inputs "1/2 −1/2 1/2 −1/2; 0.5 0.5 -0.5 -0.5" --desired "1 -1; '
        '1 1" --bias false --probe "0.5 -0.5 0.5 -0.5"'
    )
    close(traced["weights"], [1, 0, 0, -1, 0, 1, -1, 0])
    close(traced["probes"][0]["y"], [1, -1])
    close(trace('pseudo-inverse --inputs "1 -1 -1; 1 1 -1" --desired "-1 1" --bias false')["weights"], [0, 1, 0])


def test_hagan_lms(trace):
    traced = trace('delta --inputs "1 -1 -1; 1 1 -1" --desired "-1 1" --bias false --rate 0.4 --max-steps 3')
    close(column(traced, "error"), [-1, 1.4, -0.36])
    close(column(traced, "weights"), [-0.4, 0.4, 0.4, 0.16, 0.96, -0.16, 0.016, 1.104, -0.016])


def test_hagan_backprop(trace):
    line = 'backprop --inputs 1 --desired 1.70710678119 --weights "-0.27; -0.41" --weights "0.09 -0.17"'
    (step,) = trace(line + ' --biases "-0.48 -0.13" --biases 0.48 --output linear --rate 0.2')["steps"]
    close(step["layers"][0]["delta"], [0.024725466154, -0.0498609951752])
    close(
        [*np.ravel(step["weights"][0]), *step["biases"][0]],
        [-0.265054906769, -0.419972199035, -0.475054906769, -0.139972199035],
    )
    close([*step["weights"][1][0], *step["biases"][1]], [0.17089988748, -0.0771559964997, 0.732164950619])


def test_hagan_competition(trace):
    traced = trace(
        'competitive --inputs "0.1961 0.9806" --weights "0.7071 -0.7071; 0.7071 0.7071; '
        '-1 0" --metric dot --rate 0.5 --epochs 1'
    )
    close(column(traced, "net"), [-0.55471995, 0.83204457, -0.1961])
    close(traced["weights"][0][1], [0.4516, 0.84385])


def test_fausett_hebb(trace):
    traced = trace("hebb and:rows=descending")
    assert [[*step["weights"][0][0], *step["biases"][0]] for step in traced["steps"]] == [
        [1, 1, 1],
        [0, 2, 0],
        [1, 1, -1],
        [2, 2, -2],
    ]
    traced = trace("hebb and:coding=binary")
    assert (traced["weights"], traced["biases"]) == ([[[0, 0]]], [[-2]])


def test_fausett_perceptron(trace):
    traced = trace(
        'perceptron --inputs "1 1; 1 0; 0 1; 0 0" --desired "1 -1 -1 -1" --rate 1 --dead-zone 0.2 --form target'
    )
    ends = [[*step["weights"][0][0], *step["biases"][0]] for step in traced["steps"][3::4]]
    assert ends == [
        [0, 0, -1],
        [0, 0, -2],
        [0, 1, -2],
        [0, 1, -3],
        [1, 1, -3],
        [1, 2, -3],
        [1, 2, -4],
        [2, 2, -4],
        [2, 3, -4],
        [2, 3, -4],
    ]
    assert (traced["stop"], traced["epochs"]) == ("converged", 10)


@pytest.mark.parametrize("rule", ["som", "competitive"])
def test_fausett_kohonen(trace, rule):
    rows, start = "1 1 0 0; 0 0 0 1; 1 0 0 0; 0 0 1 1", "0.2 0.6 0.5 0.9; 0.8 0.4 0.7 0.3"
    traced = trace(f'{rule} --inputs "{rows}" --weights "{start}" --rate 0.6 --factor 0.5 --epochs 2')
    assert column(traced, "winner") == [1, 0] * 4
    close(np.square(column(traced, "distances")[:4]), [1.86, 0.98, 0.66, 2.2768, 1.8656, 0.6768, 0.7056, 2.724288])
    close(traced["weights"], [0.01568, 0.04704, 0.6332, 0.99216, 0.98432, 0.35896, 0.05488, 0.02352])


def test_fausett_lvq(trace):
    traced = trace(
        'lvq --inputs "0 0 1 1; 1 0 0 0; 0 1 1 0" --desired "1 0 1" --weights "1 1 0 0; '
        '0 0 0 1" --labels "0 1" --epochs 1'
    )
    close(traced["weights"], [1.1, 0.89, -0.1, 0, 0, 0, 0.1, 1])


def test_zurada(trace):
    traced = trace('hebb --inputs "1 -2 1.5 0; 1 -0.5 -2 -1.5; 0 1 -1 1.5" --weights "1 -1 0 0.5" --activation sign')
    close(column(traced, "net"), [3, -0.25, -3])
    close(traced["weights"], [1, -3.5, 4.5, 0.5])
    rows = "1 -2 0 -1; 0 1.5 -0.5 -1; -1 1 0.5 -1"
    traced = trace(
        f'perceptron --inputs "{rows}" --desired "-1 -1 1" --weights "1 -1 0 0.5" --bias false --rate 0.1 --epochs 1'
    )
    close(column(traced, "net"), [2.5, -1.6, -2.1])
    close(traced["weights"], [0.6, -0.4, 0.1, 0.5])


def test_mazur(trace, cli):
    line = (
        'backprop --inputs "0.05 0.1" --desired "0.01 0.99" --weights "0.15 0.2; 0.25 0.3" --weights "0.4 0.45; '
        '0.5 0.55"'
    )
    traced = trace(line + " --biases 0.35 --biases 0.6 --bias fixed --rate 0.5")
    (step,) = traced["steps"]
    close([step["loss"], *step["delta"]], [0.29837110876, -0.138498561629, 0.0380982365166])
    close(step["weights"][0], [0.149780716133, 0.199561432266, 0.249751143632, 0.299502287265])
    close(step["weights"][1], [0.358916479718, 0.408666186076, 0.511301270239, 0.561370121108])
    long = json.loads(cli(traced["command"].removeprefix("learnrules ") + " --epochs 10000 --json").stdout)
    close(long["train"]["loss"], 3.51018778298e-05, 1e-15)


def test_pdp_xor_with_momentum(trace):
    line = (
        'backprop xor --weights "0.432171 0.448781; '
        '-0.038413 0.036489" --weights "0.27208 0.081714" --biases "-0.27659 -0.4025"'
    )
    traced = trace(line + " --biases 0.2793 --rate 0.5 --momentum 0.9 --batch all --reduce sum --stop sse:0.04")
    assert (traced["stop"], traced["epochs"], traced["updates"]) == ("level", 289, 288)
    close(
        8 * np.array(column(traced, "loss"))[[0, 30, 210, 270]],
        [1.05065241015, 1.0017899979, 0.896725646835, 0.146811867657],
    )
    close(traced["weights"][0], [5.70578291222, 5.71091973018, 3.15173822704, 3.15425660421])
    close([*traced["weights"][1][0], *traced["biases"][1]], [6.36559941202, -6.90606549745, -2.81348193922])


def test_adaline_on_or():
    net = lr.network("delta", rate=0.1, weights=[[0.1, 0.1]], biases=[0.1], order="given", epochs=5)
    net.fit(*lr.dataset("or:coding=bipolar,rows=descending"))
    close(net.history_["sse"], [3.0211, 1.9384, 1.5493, 1.4175, 1.3782], 5e-5)


def test_madaline_on_xor(trace):
    traced = trace('madaline xor:rows=descending --weights "0.05 0.2; 0.1 0.2" --biases "0.3 0.15"')
    assert np.reshape(column(traced, "updated"), (3, 4)).sum(axis=1).tolist() == [4, 3, 0]
    close(
        [*np.ravel(traced["weights"][0]), *traced["biases"][0]],
        [1.3203, -1.3391, -1.2922, 1.2859, -1.0672, -1.0766],
        5e-5,
    )


def test_the_notes_functions():
    z = [-2, 0, 0.5, 2]
    close(lr.activation("sigmoid")(z), [0.119202922022, 0.5, 0.622459331202, 0.880797077978])
    close(lr.activation("sigmoid").derivative(z), [0.104993585404, 0.25, 0.235003712202, 0.104993585404])
    close(lr.activation("softplus")(z), [0.126928011043, 0.69314718056, 0.97407698418, 2.12692801104])
    close(lr.loss("cross-entropy")([[0.33, 0.67]], [[1, 0]]), 1.10866262452)
    close(lr.loss("binary-cross-entropy")([0.9, 0.2], [1, 0]), 0.164252033486)
    close([lr.loss("huber")([r], [0]) for r in (0.5, 1.35, 3)], [0.125, 0.91125, 3.13875])
    assert (
        lr.network("backprop", hidden="16-16", epochs=0).fit(np.eye(10, 784), list("abcdefghij")).n_parameters_ == 13002
    )

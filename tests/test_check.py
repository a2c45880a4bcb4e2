"""Marking a student's working. The expected numbers are worked by hand, or by separate NumPy code."""

import runpy
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import learnrules as lr
from learnrules.teaching.problem import EXPLANATIONS, Problem

STUDENTS = runpy.run_path(str(Path(__file__).parent.parent / "benchmarks" / "simulated_students.py"))
X, D = [[1, 2], [-1, 2], [2, -1], [0, 1]], [1, 0, 1, 0]
PERCEPTRON = {"weights": "-0.2 0.1", "biases": -0.1, "rate": 0.2, "epochs": 1}
RIGHT = [[0, 0.5, 0.1], [0.2, 0.1, -0.1], [0.2, 0.1, -0.1], [0.2, 0.1, -0.1]]  # the last step has a net input of 0
PATTERNS = [[1, 1, -1, -1], [1, -1, 1, -1]]


def perceptron(answer, **settings):
    return lr.check("perceptron", X, D, answer=answer, **PERCEPTRON | settings)


def outcome(result):
    return result.right, result.step, result.slip, result.marks


def test_simulated_students():
    count = STUDENTS["simulate"](24, seed=0)["all"]
    assert count["right answers"] > 20 and count["slips"] > 12
    assert count["right answers marked wrong"] == count["right final results marked wrong"] == 0
    assert count["step found"] >= 0.99 * count["slips"] and count["named"] >= 0.9 * count["slips"]


@given(st.sampled_from(STUDENTS["EXERCISES"]), st.integers(0, 10**6), st.integers(2, 4), st.integers(0, 3))
def test_a_right_answer_is_right_however_it_is_rounded(kind, seed, decimals, way):
    exercise = kind(np.random.default_rng(seed))
    rows = STUDENTS["work"](exercise, STUDENTS["Student"](decimals, way))[0]
    if np.abs(rows).max() < STUDENTS["LARGEST"]:
        assert lr.check(exercise.rule, exercise.X, exercise.y, answer=rows, **exercise.settings).right


@settings(max_examples=12)
@given(st.integers(0, 3), st.integers(0, 2), st.sampled_from([-1, -0.3, -0.01, 0.01, 0.07, 2]))
def test_any_wrong_number_is_found_where_nothing_needs_rounding(step, place, error):
    rows = np.array(RIGHT, float)
    rows[step, place] += error
    assert perceptron(rows).step == step + 1


def test_later_steps_are_judged_from_the_students_own_weights():
    result = perceptron("0 0.5 -0.1; 0.2 0.1 -0.3; 0.6 -0.1 -0.1; 0.6 -0.1 -0.1")
    assert outcome(result) == (False, 1, "no-bias", 3)
    assert "Step 1 should give w1 = 0, w2 = 0.5, b = 0.1, but you have b = −0.1." in result.feedback
    assert "Steps 2 to 4 follow correctly from your own step 1." in result.feedback


def test_an_unknown_slip_gets_the_right_working():
    result = perceptron([RIGHT[0], [0.37, 0.1, -0.1], [0.37, 0.1, -0.1], [0.37, 0.1, -0.1]])
    assert outcome(result) == (False, 2, "unknown", 3)
    assert "0.2·(0 − 1)·(−1, 2)" in result.feedback and "0.2·(1 − 0)·(1, 2)" not in result.feedback


def test_slips_that_give_the_same_numbers_are_all_listed():
    result = lr.check("delta", [[1, 2]], [3], rate=0.5, epochs=1, answer="3 6 3")
    assert result.slips == ["no-rate", "factor"]


def test_the_other_steps_decide_between_slips():
    """With the rate ½ and then ¼, no rate is twice the change in step 1, and four times in step 2."""
    exercise = {"rate": 0.5, "factor": 0.5, "epochs": 2, "bias": False}
    assert lr.check("delta", [[2]], [3], answer="6; -12", **exercise).slips == ["no-rate"]
    assert lr.check("delta", [[2]], [3], answer="6; -3", **exercise).slips == ["factor"]


@pytest.mark.parametrize(
    ("rule", "data", "settings", "answer", "slip", "flags"),
    [
        ("perceptron", (X, D), PERCEPTRON, [*RIGHT[:3], [0.2, -0.1, -0.3]], "tie", "--tie high"),
        ("perceptron", ([[1, 2], [2, 0]], [1, -1]), {"epochs": 1}, "1 2 1; -1 2 0", "factor", "--rate 0.5"),
        ("delta", ([[1], [2]], [3, 5]), {"epochs": 1}, "0.3 0.3; 1.3 0.8", "batch", None),
        ("delta", ([[1], [2]], [3, 5]), {"epochs": 1}, "1.3 0.8", "batch", "--batch all --reduce sum"),
        ("delta", ([[1], [2]], [3, 5]), {"epochs": 1, "batch": "all"}, "0.3 0.3; 1.12 0.71", "batch", "--batch 1"),
        ("competitive", ([[1, 0]],), {"weights": "1 1; 4 0", "epochs": 1}, "1 1 2.5 0", "winner", "--metric dot"),
        ("hopfield", ([[1, -1]],), {}, "1 -1; -1 1", "diagonal", "--diagonal true"),
        ("hopfield", ([[1, -1, 1, -1]],), {"probe": "1 1 1 1"}, "-1 -1 -1 -1; 1 1 1 1", "synchronous", "--update sync"),
    ],
)
def test_a_convention_is_named_only_if_all_the_work_is_right_under_it(rule, data, settings, answer, slip, flags):
    result = lr.check(rule, *data, answer=answer, **settings)
    assert (result.right, result.slip, result.convention) == (False, slip, flags)


def test_a_final_result_shows_a_slip_in_one_step():
    """The bias was not updated in step 2 of 3."""
    result = lr.check("delta", [[1], [2], [-1]], [3, 5, 1], epochs=1, answer="0.938 0.482")
    assert outcome(result) == (False, 2, "no-bias", 0)


def test_dropped_zeros_hide_no_slip():
    """Rounded to one decimal the right weight, 0.075, would be 0.1. So is exactly the change without the rate."""
    exercise = {"rate": 0.75, "epochs": 1, "bias": False}
    assert lr.check("delta", [[1]], [0.1], answer="0.1", **exercise).slip == "no-rate"
    assert lr.check("delta", [[1]], [0.1], answer="0.08", **exercise).right


def test_rounding_may_decide_a_threshold_or_a_winner():
    near = {"weights": "0.01", "bias": False, "epochs": 1}  # the net input of 0.004 is 0.00 to two decimals
    assert [lr.check("perceptron", [[0.4]], [1], answer=row, **near).right for row in ("0.41", "0.410")] == [
        True,
        False,
    ]
    close = {"weights": "-0.41; 0.4", "epochs": 1}  # the squared distances are 0.1681 and 0.16
    assert lr.check("competitive", [[0]], answer="-0.41 0.2", **close).right
    assert lr.check("competitive", [[0]], answer="-0.205 0.400", **close).slip == "winner"
    assert lr.check("competitive", [[0]], answer="-0.11 0.21", weights="-0.22; 0.21", epochs=1).right is False
    assert lr.check("competitive", [[0]], answer="-0.06 0.11", weights="-0.12; 0.11", epochs=1).right


def test_a_small_slip_that_gives_every_digit_is_not_taken_for_rounding():
    exercise = {"weights": ["0.1; -0.2", "0.8 0.9"], "biases": ["0.1 0.1", "0.1"], "rate": 1, "epochs": 1}
    w, v, b, c, rows = np.array([0.1, -0.2]), np.array([0.8, 0.9]), np.full(2, 0.1), 0.1, []
    for x, d in [(5, 1), (-2, 0)]:
        h = 1 / (1 + np.exp(-w * x - b))
        y = 1 / (1 + np.exp(-v @ h - c))
        top = (d - y) * y * (1 - y)
        v = v + top * h
        below = v * top * h * (1 - h)
        w, b, c = w + below * x, b + below, c + top
        rows.append(np.round([*w, *v, *b, c], 3))
    assert outcome(lr.check("backprop", [[5], [-2]], [1, 0], answer=rows, **exercise))[1:3] == (1, "new-weights")


def test_stated_decimals_and_significant_digits():
    exercise = {"weights": "1.2 0.01", "bias": False, "epochs": 1, "rate": 0.0123}  # gives 1.22214 and 0.010111
    assert lr.check("delta", [[1, 0.005]], [3], answer="1.22 0.0101", **exercise).right
    assert not lr.check("delta", [[1, 0.005]], [3], answer="1.2200 0.0101", **exercise).right
    assert lr.check("delta", [[1, 0.005]], [3], answer="1.2200 0.0101", decimals=2, **exercise).right


def test_momentum_carries_on_the_students_own_change():
    exercise = {"rate": 0.1, "momentum": 0.5, "epochs": 2, "bias": False}
    assert lr.check("delta", [[1]], [3], answer="0.3; 0.72", **exercise).right
    assert outcome(lr.check("delta", [[1]], [3], answer="0.4; 0.86", **exercise)) == (False, 1, "unknown", 1)
    assert outcome(lr.check("delta", [[1]], [3], answer="0.3; 0.57", **exercise)) == (False, 2, "left-out", 1)


def test_a_slip_in_an_earlier_part_is_found():
    assert (
        lr.check("oja", [[1, 2]], weights="0.3 0.1", epochs=1, answer="0.350 0.200").slip == "left-out"
    )  # Hebb's rule
    stored_as_written = lr.check(
        "hopfield", [[1, 1, 0, 0]], probe="1 0 1 0", answer="1 0 1 0; 1 1 1 0; 1 1 1 0; 1 1 1 0"
    )
    assert "coding" in stored_as_written.slips


def test_a_recall_may_be_given_by_visits_by_sweeps_or_by_its_end():
    def recall(answer):
        return lr.check("hopfield", [[1, 1, -1, -1]], probe="1 -1 -1 -1", answer=answer)

    visits = ["1 -1 -1 -1", *["1 1 -1 -1"] * 7]
    assert all(recall(";".join(rows)).right for rows in (visits, visits[:4], visits[-2:], visits[-1:], visits[:2]))
    assert outcome(recall(";".join(visits[:1] * 4)))[:2] == (False, 2)
    assert recall("0 1 -1 -1; 1 0 -1 -1; -1 -1 0 1; -1 -1 1 0").right  # the weights


def test_art_may_give_only_the_templates_in_use():
    rows = [[1, 1, 0, 0], [0, 0, 0, 1], [1, 0, 0, 0]]
    assert lr.check(
        "fuzzy-art", rows, complement=False, vigilance=0.4, answer="1 1 0 0; 1 1 0 0 0 0 0 1; 1 0 0 0 0 0 0 1"
    ).right
    assert lr.check("art1", rows, vigilance=0.4, answer="1 1 0 0; 1 1 0 0 0 0 0 1; 1 0 0 0 0 0 0 1").right
    assert lr.check("art1", rows, vigilance=0.4, answer="1 0 0 0; 0 0 0 1").right
    assert lr.check("art1", [[1, 1, 0, 0], [1, 0, 1, 1]], vigilance=0.4, answer="1 1 0 0; 1 0 0 0").slip == "winner"
    extra = "1 1 0 0; 1 1 0 0 0 0 0 1; 1 1 0 0 0 0 0 1 1 0 0 0"
    assert lr.check("art1", rows, vigilance=0.4, answer=extra).step == 3


def test_a_pocket_may_give_either_set_of_weights():
    trace = lr.trace("pocket", "xor", epochs=2)
    for weights, biases in [("weights", "biases"), ("new_weights", "new_biases")]:
        assert lr.check("pocket", "xor", epochs=2, answer=[[step[weights], step[biases]] for step in trace.steps]).right


def test_a_plug_in_rule_and_network_are_marked():
    @dataclass(frozen=True)
    class Cubic(lr.SynapticRule):
        name = "cubic"
        rate: float = 0.1

        def change(self, s):
            return self.rate * (s.d - s.y) ** 3 * s.x

    class Follower(lr.Network):
        name = "follower"
        usual_rule = "instar"

        def create(self, job):
            self.weights_ = [np.zeros((1, job.inputs))]

        def learn(self, x, target):
            self.weights_[0] += self.rule_.change(lr.Synapse(w=self.weights_[0], x=x, y=1.0))

        def answer(self, X):
            return X @ self.weights_[0].T

    for rule in ("cubic", "custom:expression=rate*(d-y)**3*x"):
        assert lr.check(rule, [[3]], [2], epochs=1, answer="2.4 0.8").right
        assert lr.check(rule, [[3]], [2], epochs=1, answer="-2.4 -0.8").slip == "sign"
    follower = {"network": "follower", "rate": 0.2, "epochs": 1}
    assert lr.check("instar", [[1], [2]], answer="0.2; 0.56", **follower).right
    assert outcome(lr.check("instar", [[1], [2]], answer="0.2; 0.6", **follower)) == (False, 2, "batch", 1)


ROWS, LABELS = [[1, 0, 1], [0, 1, 1], [1, 1, 0]], [1, 0, 1]
TAUGHT = ["backprop", "counterpropagation", "covariance", "elman", "lvq2", "nlms", "pseudo-inverse", "rbf", "rls"]
EXERCISES = [
    *((rule, (ROWS, LABELS), {}) for rule in TAUGHT),
    *((rule, (ROWS,), {}) for rule in ["art1", "bcm", "fuzzy-art", "neural-gas", "sanger", "storkey"]),
    *((rule, (PATTERNS,), {"probe": "1 1 1 -1"}) for rule in ["bsb", "hamming", "storkey"]),
    ("backprop", (ROWS, LABELS), {"optimizer": "adam", "batch": 2, "hidden": "2-2", "epochs": 2}),
    ("delta", (ROWS, LABELS), {"schedule": "linear", "order": "shuffle", "l2": 0.1, "momentum": 0.5}),
    ("som", (ROWS,), {"units": 3, "radius": 1, "normalize": True, "conscience": 1}),
    ("boltzmann", (ROWS,), {"sampling": "exact", "hidden": 0}),
    ("maxnet", (), {"probe": "0.2 0.4 0.6"}),
]


@pytest.mark.parametrize(("rule", "data", "settings"), EXERCISES)
def test_the_replay_of_each_family_gives_its_trace(rule, data, settings):
    problem = Problem.of(rule, *data, **settings)
    trace = problem.trace
    if "probe" in settings:
        rows = [step.state for step in trace.probes[0].steps]
    else:
        first = int(rule == "rbf")  # its centres are fixed
        rows = [np.concatenate([*map(np.ravel, step.weights[first:] + step.biases[first:])]) for step in trace.steps]
        rows = [row[: len(problem.columns)] for row in (rows[-1:] if "art" in rule else rows)]
    assert lr.check(rule, *data, answer=rows, **settings).right
    assert not lr.check(rule, *data, answer=[rows[-1] + 0.37], **settings).right
    assert problem.slipped().keys() <= EXPLANATIONS.keys()


def test_answers_to_probes_are_marked():
    assert [perceptron(answer, probe="1 1; 0 -1").right for answer in ("1; 0", "1; 1", RIGHT)] == [True, False, True]
    assert lr.check("knn", [[0], [4]], [1, 2], probe="1; 3", answer="1; 2").right
    assert outcome(lr.check("mcculloch-pitts", "and", weights="1 1", threshold=2, answer="0 0 0 0"))[1:3] == (4, "tie")
    assert lr.check("bam", [[1, -1, 1]], [[1, -1]], probe="1 1 1", answer="1 -1").right


@pytest.mark.parametrize(
    ("rule", "settings", "words"),
    [
        *(
            (rule, {}, "cannot be worked by hand")
            for rule in ["boltzmann", "rbm", "dbn", "reward-penalty", "reservoir"]
        ),
        ("backprop", {"dropout": 0.5}, "cannot be worked by hand"),
        ("knn", {}, "--probe"),
        ("delta", {"epochs": 400}, "1,000 steps"),
    ],
)
def test_what_cannot_be_marked_is_refused(rule, settings, words):
    with pytest.raises(lr.SettingError, match=words):
        lr.check(rule, ROWS, LABELS, answer="0 0 0", **settings)


def test_madaline_corrects_the_first_of_two_units_that_are_equal_on_paper():
    """Both net inputs are −0.3, but −0.1 − 0.2 is a little lower in binary."""
    exercise = {"weights": "-0.1 -0.2; -0.3 0", "biases": "0 0", "rate": 0.5, "epochs": 1}
    assert lr.check("madaline", [[1, 1]], [1], answer="0.55 0.45 -0.3 0 0.65 0", **exercise).right


@pytest.mark.parametrize(("setting", "cause"), [({"class_weight": "balanced"}, "alike"), ({"flip": 0.1}, "random")])
def test_what_the_replay_would_leave_out_is_refused(setting, cause):
    with pytest.raises(lr.SettingError, match=cause):
        lr.check("delta", *lr.dataset("and"), answer="1 1 1", **setting)

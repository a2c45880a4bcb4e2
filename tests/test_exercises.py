"""The versions of an exercise. The oracle is a student who reads only the question: see `question_reader.py`."""

import functools
import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from question_reader import Question, solve

import learnrules as lr
from learnrules.teaching.answers import read_answer
from learnrules.teaching.checking import Checker
from learnrules.teaching.generation import workable

OTHER_NAMES = ["hopfield", "bam", "pnn", "mcculloch-pitts"]
SETTINGS = [
    "perceptron --form target --dead-zone 0.2 --threshold 0.3 --bias fixed",
    "perceptron --init zeros --rate 1 --inputs 3",
    "adaline --momentum 0.5 --l2 0.1 --batch 2 --epochs 2 --factor 0.5 --loss sse --rate 0.05",
    "covariance --activation bipolar-sigmoid --bounds '-1 1'",
    "backprop --activation relu --hidden 3 --steps 1",
    "backprop --loss cross-entropy --batch all",
    "kohonen --units 2x3 --neighbourhood gaussian --metric manhattan",
    "hebb --update sync --coding binary --diagonal",
    "boltzmann --hidden 1 --coding binary --temperature 2",
]
PLAIN_NETWORK = """
import numpy as np
import learnrules as lr

class Averaging(lr.Network):
    name = "averaging"
    usual_rule = "instar"

    def create(self, job):
        self.weights_ = [START]

    def learn(self, x, target):
        self.weights_[0] += self.rule_.change(lr.Synapse(w=self.weights_[0], x=x, y=1.0))

    def answer(self, X):
        return np.zeros(len(X), int)
"""


@functools.cache
def versions(rule, count=3):
    return lr.exercise(rule, versions=count, seed=1).exercises


def typed(answer, decimals):
    return "; ".join(" ".join(f"{value:.{decimals}f}" for value in row) for row in answer)


def assert_solved_and_marked(cli, exercise):
    """The question alone gives the key, and the version's command accepts it."""
    answer = solve(exercise["question"])
    np.testing.assert_allclose(answer, exercise["answer"], atol=1e-9, strict=True)
    line = exercise["command"].replace("learnrules ", "").replace("trace", "check")
    assert json.loads(cli(f'{line} --answer "{typed(answer, exercise["decimals"])}" --json').stdout)["right"]


@pytest.mark.parametrize("rule", workable() + OTHER_NAMES)
def test_the_question_alone_gives_the_key(cli, rule):
    (version,) = lr.exercise(rule).exercises
    assert_solved_and_marked(cli, version)


@pytest.mark.parametrize("line", SETTINGS)
def test_the_question_states_a_given_setting(cli, line):
    (exercise,) = json.loads(cli(f"exercise {line} --json").stdout)["exercises"]
    assert_solved_and_marked(cli, exercise)
    for flag in set(re.findall(r"--[a-z2-]+", line)) - {"--steps"}:
        assert flag in exercise["command"]


def test_the_command_traces_the_key(cli):
    version = versions("perceptron")[0]
    steps = json.loads(cli(version.command.removeprefix("learnrules ") + " --json").stdout)["steps"]
    np.testing.assert_allclose([[*step["weights"][0][0], *step["biases"][0]] for step in steps], version.answer)


@settings(max_examples=4)
@given(seed=st.integers(0, 2**32), steps=st.integers(2, 6), inputs=st.integers(2, 4))
def test_a_perceptron_makes_mistakes_and_never_ties(seed, steps, inputs):
    (version,) = lr.exercise("perceptron", steps=steps, inputs=inputs, seed=seed).exercises
    question = Question(version.question)
    X = np.column_stack([question.columns(0, r"x\d"), np.ones(steps)])
    weights = np.vstack([question.columns(1, "from .*|bias"), solve(version.question)])
    assert X.shape == (steps, inputs + 1) and np.isin(X, range(-2, 3)).all()
    assert np.abs((weights[:-1] * X).sum(axis=1)).min() > 0.05
    assert 2 * np.diff(weights, axis=0).any(axis=1).sum() >= steps


@settings(max_examples=3)
@given(seed=st.integers(0, 2**32))
def test_no_winner_is_a_tie_and_no_answer_lies_on_a_rounding_boundary(seed):
    """Halving whole numbers often gives eighths, which would round either way."""
    for version in lr.exercise("competitive", 3, 3, seed, rate=0.5, decimals=2).exercises:
        question, answer = Question(version.question), solve(version.question)
        assert (answer * 100 % 1 != 0.5).all()
        before = [question.columns(1, "from .*"), *answer.reshape(3, 2, 2)]
        assert min(np.ptp(question.distances(x, w)) for x, w in zip(question.columns(0, r"x\d"), before)) > 0.05


@pytest.mark.parametrize(
    ("rule", "right", "wrong"),
    [
        ("perceptron", "η = 0.4", "η = 1"),
        ("perceptron", "(d − y)", "(y − d)"),
        ("perceptron", "A bias changes", "A bias is not trained"),
        ("backprop", "f′ = y·(1 − y)", "f′ = 1"),
        ("hopfield", "the diagonal is always 0", "it is kept"),
    ],
)
def test_a_student_who_misreads_the_question_gets_another_answer(rule, right, wrong):
    for version in versions(rule):
        assert np.abs(solve(version.question.replace(right, wrong)) - version.answer).max() > 0.003


def test_no_recall_depends_on_a_tie():
    """An odd number of units would often give a net input of 0."""
    for version in lr.exercise("hopfield", 4, inputs=5).exercises:
        assert solve(version.question.replace("keeps its state", "becomes 9")).tolist() == version.answer


def test_versions_differ_and_follow_from_the_seed_alone():
    questions = [version.question for version in lr.exercise("maxnet", 40, seed=3).exercises]
    assert len(set(questions)) == 40
    assert [version.question for version in lr.exercise("maxnet", 5, seed=3).exercises] == questions[:5]
    assert lr.exercise("maxnet", seed=4).exercises[0].question != questions[0]


def test_too_few_possible_versions_are_an_error():
    with pytest.raises(lr.SettingError, match=r"Only \d+ different versions"):
        lr.exercise("maxnet", 200, steps=1, inputs=2)


def test_a_plug_in_rule_is_stated_with_its_own_rate(cli, instar):
    (exercise,) = json.loads(cli("--plugin instar.py exercise instar --json").stdout)["exercises"]
    assert "Δw = η·y·(x − w), with η = 0.1." in exercise["question"]
    assert_solved_and_marked(cli, exercise)


def test_a_formula_that_branches_is_quoted_as_code(cli, instar):
    instar.write_text(instar.read_text().replace("(s.x - s.w)", "(s.x if s.x > s.w else -s.w)"))
    question = cli("--plugin instar.py exercise instar").stdout
    assert "return self.rate * s.y * (s.x if s.x > s.w else -s.w)" in question
    assert "self.rate = 0.1" in question and "s.w is the weight before the step" in question


def test_a_plug_in_network_is_quoted_as_code(cli, instar, folder):
    (folder / "mean.py").write_text(PLAIN_NETWORK.replace("START", "np.ones((1, job.inputs))"))
    made = cli("--plugin instar.py --plugin mean.py exercise instar --network averaging --json").stdout
    (exercise,) = json.loads(made)["exercises"]
    assert "def learn(self, x, target):" in exercise["question"] and "start as (1, 1)" in exercise["question"]
    w = np.ones(2)
    rows = Question(exercise["question"]).columns(0, r"x\d")
    np.testing.assert_allclose([w := w + 0.1 * (x - w) for x in rows], exercise["answer"])


def test_a_plug_in_network_that_draws_random_numbers_is_refused(cli, instar, folder):
    drawn = "np.random.default_rng(job.random_state).random((1, job.inputs))"
    (folder / "mean.py").write_text(PLAIN_NETWORK.replace("START", drawn))
    refusal = cli("--plugin instar.py --plugin mean.py exercise instar --network averaging", status=2).stderr
    assert "depends on random numbers" in refusal


def test_every_other_rule_is_refused_with_its_reason(cli):
    refused = set(lr.Rule.catalogue()) - set(workable())
    assert refused == {"dbn", "rbm", "reservoir", "reward-penalty"}
    for rule in refused:
        assert re.search(
            "cannot be worked by hand: .*random.* These rules can: art1, ", cli(f"exercise {rule}", 2).stderr
        )


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("delta --versions 0", "versions must be a whole number"),
        ("delta --versions 100000", "at most 2000"),
        ("delta --steps 1000", "at most 12"),
        ("delta --epochs 1000", "at most 12"),
        ("delta --batch 1000000000", "may have 24 rows"),
        ("delta --epochs 2 --steps 3", "cannot be divided into 2 epochs"),
        ("delta --optimizer adam", "cannot state optimizer. Leave it out. You can fix: activation, "),
        ("delta --order shuffle", "cannot state order"),
        ("delta --loss huber", "cannot state the loss huber"),
        ("delta --dead-zone 0.1", "dead_zone does nothing"),
        ("maxnet --epsilon 50", "No version of this exercise"),
        ("perceptron --weights '1 1' --inputs 3", "The weights are for 2 inputs"),
        ("backprop --hidden 5000", "may have 12 units"),
        ("backprop --hidden 12", "may have 40 values"),
        ("hopfield --temperature 1", "cannot state temperature"),
        ("bam --steps 3", "even number of steps"),
    ],
)
def test_what_a_question_cannot_state_is_refused(cli, line, message):
    assert message in cli(f"exercise {line}", status=2).stderr.replace("2,000", "2000")


def test_it_needs_only_numpy(python):
    code = """
        import sys
        sys.modules.update(dict.fromkeys(["numba", "scipy", "pandas", "matplotlib", "click"]))
        import learnrules as lr
        lr.network
        print("learnrules.teaching" in sys.modules, end=" ")
        made = [lr.exercise(rule) for rule in ("backprop", "som", "hopfield", "knn")]
        print(all(one.sheet() and one.key() and one.moodle() for one in made))
    """
    assert python(code) == "False True"


def test_a_matrix_that_the_question_cannot_state_is_refused():
    with pytest.raises(lr.SettingError, match="cannot state centres"):
        lr.exercise("rbf", centres="1 0; 0 1")


def test_to_copy_the_starting_weights_earns_no_mark():
    for version in lr.exercise("backprop", versions=8).exercises:
        copied = read_answer([version.problem.replay.start.values] * 2)
        assert Checker(version.problem, version.decimals).check(copied).marks == 0


def test_an_answer_that_keeps_a_decimal_too_few_is_accused_of_no_slip():
    for version in lr.exercise("delta", versions=30, activation="sigmoid").exercises:
        assert Checker(version.problem, version.decimals).check(read_answer(np.round(version.answer, 2))).right


def test_a_question_shows_what_the_code_of_a_plugin_uses(folder):
    (folder / "clip.py").write_text(
        "import dataclasses, learnrules as lr\nCAP = 0.7\ndef squash(e):\n    return e / (1 + abs(e))\n"
        "@dataclasses.dataclass(frozen=True)\nclass Clip(lr.SynapticRule):\n    name = 'clip'\n    rate: float = 0.1\n"
        "    def change(self, s):\n        if s.d - s.y > CAP:\n            return self.rate * CAP * s.x\n"
        "        return self.rate * squash(s.d - s.y) * s.x\n"
    )
    lr.load_plugin(folder / "clip.py")
    question = lr.exercise("clip").exercises[0].question
    assert "CAP = 0.7" in question
    assert "return e / (1 + abs(e))" in question

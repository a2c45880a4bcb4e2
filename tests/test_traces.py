"""A trace prints the arithmetic that the update used, and fits its page."""

import json
import os
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from printed import column, tables, value, values
from suiting import suited

import learnrules as lr
from learnrules.networks.core.blocks import Figures, Table
from learnrules.networks.core.runs import Step
from learnrules.working.document import Command, as_text, width
from learnrules.working.latex import as_latex

pytestmark = pytest.mark.usefixtures("uncompiled")

DIGITS = 14
X = np.array([[0.9, -0.4], [-0.7, 0.3], [0.2, 0.8], [-0.5, -0.6], [0.6, 0.1]])
LABELS = np.array([1, 0, 0, 1, 0])
PATTERNS = np.array([[1, -1, 1, 1], [1, 1, -1, 1], [-1, 1, 1, 1]])
PAIRED = np.array([[1, -1], [1, 1], [-1, 1]])
LAYERED = {
    "plain": {},
    "mean": {"batch": 2},
    "sum": {"batch": 3, "reduce": "sum"},
    "momentum": {"momentum": 0.7},
    "l1": {"l1": 0.03},
    "l2": {"l2": 0.2},
    "together": {"batch": 2, "reduce": "sum", "momentum": 0.5, "l1": 0.03, "l2": 0.2},
    "adam": {"optimizer": "adam"},
    "adam-together": {"optimizer": "adam", "batch": 2, "l1": 0.03, "l2": 0.2},
    "best": {"keep": "best"},
    "best-momentum": {"keep": "best", "momentum": 0.7},
    "level": {"stop": "sse:1e-9"},
    "falling": {"schedule": "linear"},
    "threshold": {"threshold": 0.2},
}
VARIANTS = {
    "single-layer": LAYERED,
    "multilayer": LAYERED | {"dropout": {"dropout": 0.4}},
    "competitive": {"plain": {}, "normalize": {"normalize": True, "metric": "dot"}, "conscience": {"conscience": 2}},
    "boltzmann": {
        "plain": {},
        "batch": {"batch": 2},
        "exact": {"sampling": "exact", "links": "restricted", "hidden": 2},
    },
    "hopfield": {"plain": {}, "diagonal": {"diagonal": True}},
    "bam": {"plain": {}},
    "belief": {"plain": {}, "batch": {"batch": 2}},
}
RULES = [*lr.Rule.catalogue(), "instar"]


def close(found, expected, message=""):
    assert_allclose(np.ravel(found), np.ravel(expected), rtol=1e-9, atol=1e-11, err_msg=message)


def worked(*arguments, **settings):
    return lr.trace(*arguments, digits=DIGITS, **settings)


@pytest.fixture
def plugin(instar):
    lr.load_plugin(instar)


def networks_of(name):
    """The networks in which a rule changes weights by its formula."""
    if name == "instar":
        return ["single-layer", "competitive", "hopfield", "bam"]
    kind = lr.Rule.catalogue()[name]
    return [network for network in kind.networks if network in VARIANTS] if kind.formula == "change" else ()


def data_for(kind, taught):
    if kind in ("hopfield", "bam"):
        return PATTERNS, PAIRED if taught else None
    if kind == "boltzmann":
        return PATTERNS[:, :2], LABELS[:3] if taught else None
    return X, LABELS if taught else None


def cases():
    """Every rule in each of its networks, with and without a teacher, under the settings that act on it."""
    for name in RULES:
        corrects = name != "instar" and lr.network(name).supervised
        for kind in networks_of(name):
            teachers = [True] if corrects or kind == "bam" else [False] if kind == "hopfield" else [True, False]
            for variant, settings in VARIANTS[kind].items():
                if not corrects and settings.keys() & {"optimizer", "stop"}:
                    continue
                if "metric" in settings and hasattr(lr.Rule.known.get(name), "pair_outcome"):
                    settings = settings | {"metric": "cosine", "either": True}  # dot products have no window
                if name == "madaline" and settings.keys() & {"l1", "l2", "dropout"}:
                    continue
                for taught in teachers:
                    if taught or not settings.keys() & {"keep", "threshold"}:
                        label = f"{name}-{kind}-{variant}-{'teacher' if taught else 'alone'}"
                        yield pytest.param(name, kind, taught, settings, id=label)


def joined(text, keys):
    """The rows of the trace by their keys, with the parts of a split table joined again."""
    rows = defaultdict(dict)
    for paragraph in re.split(r"\n(?=Step \d+, epoch)", text):
        heading = re.match(r"Step (\d+)", paragraph)
        for table in tables(paragraph):
            if keys[-1] not in table[0]:
                continue
            place = {"step": heading and heading[1]}
            for row in table:
                place |= {key: row[key] for key in keys if row.get(key)}
                rows[tuple(place.get(key) for key in keys)] |= {name: cell for name, cell in row.items() if cell}
    return rows


def under(row, pattern):
    """The cell whose header matches."""
    (cell,) = [cell for header, cell in row.items() if re.search(pattern, header)]
    return cell


def check_each_weight(trace, text):
    """The tables with a line for each weight. Each line starts from what the line of the step before left."""
    latest = {}
    for (_, weight), row in joined(text, ["step", "weight"]).items():
        before = latest.get(weight, {"Δw": "0", "new": row["old"]})
        close(value(row["old"]), value(before["new"]))
        close(value(row["old"]) + value(row["Δw"]), value(row["new"]), str(row))
        arithmetic = under(row, "^(η|(mean|sum) of|u = )")
        if "m = β₁·m + (1 − β₁)·g" in row:
            check_adam(row, before, value(arithmetic))
            arithmetic = under(row, "^−η·m̂")
        elif " = " in arithmetic:
            first_term = arithmetic.split(" = ")[-1]
            value(arithmetic)
            arithmetic = under(row, "^u [−+]")
            assert arithmetic.startswith(first_term + " ") or arithmetic == first_term
            if "momentum" in trace.command:
                close(value(arithmetic.split("·")[-1]), value(before["Δw"]))
        close(value(arithmetic), value(row["Δw"]), str(row))
        latest[weight] = row
    ends = [value(row.get("pocket", row["new"])) for row in latest.values()]
    learners = range(1 if trace.net.rule_.name == "madaline" else len(trace.net.weights_))
    expected = []
    for layer in reversed(learners):
        table = np.column_stack([trace.net.weights_[layer], trace.net.biases_[layer]])
        expected += table[:, : None if trace.net.settings_["bias"] is True else -1].ravel().tolist()
    close(ends, expected)


def check_adam(row, before, pull):
    """Each printed value follows from the one before it, as in Kingma and Ba's Algorithm 1."""
    g, m, v, m_hat, v_hat = (value(under(row, f"^{name} = ")) for name in ("g", "m", "v", "m̂", "v̂"))
    old_m, old_v = (value(under(before, f"^{name} = ")) if "old" in before else 0 for name in "mv")
    w, t = value(row["old"]), before.get("t", 0) + 1
    penalised = "l2" in " ".join(row) and not row["weight"].startswith("bias")
    close(g, -pull + (0.2 * w + 0.03 * np.sign(w) if penalised else 0))
    close([m, v], [0.9 * old_m + 0.1 * g, 0.999 * old_v + 0.001 * g**2])
    close([m_hat, v_hat], [m / (1 - 0.9**t), v / (1 - 0.999**t)])
    row["t"] = t


def lines_of_one_layer(text):
    """The lines of a single layer's table, whose parts may leave out lines in which they have nothing to show."""
    lines = defaultdict(dict)
    for table in tables(text):
        step = row_number = None
        for row in table if "step" in table[0] else ():
            step = row["step"] or step
            is_total = "row" in row and not row["row"] and row.get("unit", "1") == "1"
            row_number = "total" if is_total else row.get("row") or row_number
            lines[step, row_number, row.get("unit") or "1"] |= {name: cell for name, cell in row.items() if cell}
    return lines


def check_one_layer(trace, text):
    """The table with a line for each row and unit, in which a batch ends on its sum or mean."""
    sign = -1 if "θ" in text else 1
    offset = "θ" if "θ" in text else "b"
    now = {"w": trace.start.weights[0].copy(), offset: sign * trace.start.biases[0]}
    terms = defaultdict(list)
    ends = {}
    lines = sorted(lines_of_one_layer(text).items(), key=lambda line: (int(line[0][0]), line[0][1] == "total"))
    for (step, row_number, unit), row in lines:
        formulas = [cell for header, cell in row.items() if re.match(r"(−\()?η[·/]", header)]
        if row_number != "total":
            terms[step, unit].append([value(cell) for cell in formulas])
        if "Δw" not in row:
            continue
        combine = np.sum if formulas[0].startswith("sum") else np.mean
        for name, parts in zip(now, zip(*terms[step, unit])):
            close(combine(parts, axis=0), value(row[f"Δ{name}"]), str(row))
            now[name][int(unit) - 1] += value(row[f"Δ{name}"])
            close(now[name][int(unit) - 1], value(row[name]), str(row))
        assert len(terms[step, unit][0]) == (2 if trace.net.settings_["bias"] is True else 1)
        ends[unit] = value(row.get("pocket w", row["w"]))
    close(list(ends.values()), trace.net.weights_[0])


def check_competition(trace, text):
    w = trace.start.weights[0].copy()
    for (_, unit), row in joined(text, ["step", "unit"]).items():
        if "handicapped distance" in row:
            close(value(under(row, r"^r \+ c")), value(row["handicapped distance"]))
        if "Δw" not in row:
            continue
        k = int(unit) - 1
        close(value(under(row, "^η·")), value(row["Δw"]))
        w[k] += value(row["Δw"])
        rests = "its label" in row and not np.any(value(row["Δw"]))  # a pair is listed even if it does not learn
        if trace.net.settings_["normalize"] and not rests:
            w[k] /= np.linalg.norm(w[k])
            close(value(row["(w + Δw)/‖w + Δw‖"]), w[k])
        close(value(row["w"]), w[k])
    close(w, trace.net.weights_[0])
    if trace.net.settings_["conscience"]:
        handicapped = values(text, "handicapped distance").reshape(len(trace.steps), -1)
        assert_array_equal(handicapped.argmin(axis=1) + 1, values(text, "winner"))


def check_links(trace, text):
    """The tables of a Boltzmann machine, a Hopfield net and a BAM."""
    w = trace.start.weights[0].copy()
    symmetric = trace.net.name != "bam" and "Gibbs" not in text and ("–" in text or "symmetric" in text)
    for (_, _, link), row in joined(text, ["step", "pattern", "link"]).items():
        sender, receiver = (int(number) - 1 for number in re.findall(r"\d+", link))
        close(value(under(row, "^η·")), value(row["Δw"]), str(row))
        w[receiver, sender] += value(row["Δw"])
        close(value(row["w"]), w[receiver, sender])
        if symmetric:
            w[sender, receiver] = w[receiver, sender]
    close(w, trace.net.weights_[0])
    if trace.net.name == "boltzmann":
        biases = defaultdict(float)
        for (_, unit), row in joined(text, ["step", "bias of"]).items():
            close(value(under(row, "^η·")), value(row["Δb"]))
            biases[unit] += value(row["Δb"])
            close(value(row["b"]), biases[unit])
        close(list(biases.values()), np.concatenate(trace.net.biases_[::-1])[-len(biases) :])


def check_stages(trace, text):
    """The links of each RBM in a stack, and last those of the copy that classifies."""
    net = trace.net
    ends = [*net.weights_, *net.classifier_[:1]]
    starts = [*trace.start.weights, net.weights_[-1]][: len(ends)]
    for part, start, end in zip(re.split(r"\nStage \d+", text)[1:], starts, ends, strict=True):
        w = start.copy()
        for (_, link), row in joined(part, ["step", "link"]).items():
            sender, receiver = (int(number) - 1 for number in re.findall(r"\d+", link))
            close(value(under(row, "^η·")), value(row["Δw"]), str(row))
            w[receiver, sender] += value(row["Δw"])
            close(value(row["w"]), w[receiver, sender])
        close(w, end)


@pytest.mark.parametrize(("name", "kind", "taught", "settings"), list(cases()))
def test_the_printed_arithmetic_is_the_update(plugin, name, kind, taught, settings):
    epochs = {} if kind in ("hopfield", "bam") else {"epochs": 2}
    trace = worked(name, *data_for(kind, taught), network=kind, **epochs, **settings)
    text = str(trace)
    if trace.net.greedy:
        check_stages(trace, text)
    elif column(text, "weight"):
        check_each_weight(trace, text)
    else:
        {"single-layer": check_one_layer, "competitive": check_competition}.get(kind, check_links)(trace, text)
    assert any(step.change[0].any() for step in trace.steps)
    assert max(map(width, text.splitlines())) <= 120


@pytest.mark.parametrize("rule", ["perceptron:form=target", "hebb:decay=0.1", "delta:activation=sigmoid,loss=mae"])
def test_other_forms_of_a_rule_with_several_units(rule):
    trace = worked(rule, X, list("abcba"), batch=2, epochs=2)
    check_one_layer(trace, str(trace))


def test_compiled_loops_record_the_same(monkeypatch):
    def records():
        net = lr.network("sanger", rate=0.1, l2=0.1, momentum=0.5, batch=2, epochs=1)
        return [[step.explained, step.formula_value[0], step.previous_change[0]] for step in net.steps(X)]

    uncompiled = records()
    monkeypatch.setenv("LEARNRULES_COMPILE", "always")
    for compiled, expected in zip(records(), uncompiled, strict=True):
        for found, wanted in zip(compiled, expected):
            assert_allclose(found, wanted, rtol=1e-13)


# One example for each kind of trace, against a hand calculation


def test_the_pocket_has_a_column_beside_the_perceptrons_own_rows(cli):
    pocket, perceptron = (cli(f"trace {rule} and").stdout for rule in ("pocket", "perceptron"))
    for header in ("x = (x1, x2)", "net", "y", "Δw", "w", "b"):
        assert column(pocket, header) == column(perceptron, header)
    assert column(pocket, "x = (x1, x2)")[:4] == ["(0, 0)", "(0, 1)", "(1, 0)", "(1, 1)"]
    assert (column(pocket, "w")[3], column(pocket, "pocket w")[3]) == ("(1, 1)", "(0, 0)")
    assert column(pocket, "pocket w")[-1] == column(pocket, "w")[-1] == "(2, 1)"


def test_sanger_with_targets():
    net = lr.network("sanger", weights=[[0.5, 0.5]], rate=0.1, epochs=1, order="given")
    text = str(lr.trace(net, [[1, 2], [2, 1]], [1, -1]))
    assert column(text, "η·d·(x − x̂)")[0] == "0.1·1·((1, 2) − (0.5, 0.5))"
    assert column(text, "Δw")[0] == "(0.05, 0.15)"


def test_hebb_under_a_teacher_is_written_with_d(cli):
    text = cli("trace hebb and").stdout
    assert "Δw = η·d·x" in text and column(text, "η·d·x")[0] == "1·(−1)·(−1, −1)"
    assert "Δw = η·y·x" in cli('trace hebb --inputs "1 2" --weights "1 0"').stdout


def test_momentum_and_a_penalty():
    settings = {"weights": [[0.5]], "bias": False, "rate": 0.1, "momentum": 0.9, "l2": 0.2, "epochs": 2}
    text = str(lr.trace("delta", [[1]], [1.5], **settings))
    assert column(text, "u − η·l2·w + α·previous Δw") == [
        "0.1 − 0.1·0.2·0.5 + 0.9·0",
        "0.091 − 0.1·0.2·0.59 + 0.9·0.09",
    ]
    assert column(text, "new") == ["0.59", "0.7502"]


def test_the_first_step_of_adam():
    text = str(lr.trace("delta", [[2]], [1.5], weights=[[0.5]], bias=False, rate=0.1, optimizer="adam", epochs=1))
    assert column(text, "m = β₁·m + (1 − β₁)·g") == ["0.9·0 + 0.1·(−1) = −0.1"]
    assert column(text, "−η·m̂/(√v̂ + ε)") == ["−0.1·(−1)/(√1 + 1e−08)"]
    assert column(text, "new") == ["0.6"]


def test_dropout_is_a_factor_of_the_output_and_of_the_slope():
    text = str(worked("backprop", X[:1], [0.3], hidden=8, dropout=0.5))
    kept = values(text, "dropout r")
    plain = 1 / (1 + np.exp(-values(text, "net")[:8]))
    assert set(kept) == {0, 2}
    close(values(text, "output = r·f(net)")[:8], kept * plain)
    close(values(text, "r·f′(net)")[1:], kept * plain * (1 - plain))


def test_a_batch_that_is_cut_to_two_rows_says_that_it_has_more():
    rows = np.random.default_rng(0).normal(size=(32, 2))
    net = lr.network("backprop", optimizer="adam", batch=32)
    step = next(net.steps(rows, rows[:, 0] > 0))
    layers = [{name: cells[:2] for name, cells in layer.items()} for layer in step.layers]
    text = as_text(list(net.report().working([Step(step | {"x": step.x[:2], "layers": layers})], "ab", Figures(12))))
    sums = column(text, "u = mean of η·δ·x")
    assert len(sums) == 12 and all(" + …)/32 = " in cell for cell in sums)
    close([value(cell.split(" = ")[1]) for cell in sums], -step.gradients[1][0, :12])
    close(values(text, "−η·m̂/(√v̂ + ε)"), step.change[1][0, :12])


@pytest.mark.parametrize(
    ("coding", "start", "nets"),
    [("bipolar", "(−1, −1, 1, −1)", [1, 3, 3, -3]), ("binary", "(0, 0, 1, 0)", [1, 2, 2, -3])],
)
def test_hopfield_recall_is_in_one_coding(cli, coding, start, nets):
    text = cli(f'trace hebb --patterns "1 1 1 0" --probe "0 0 1 0" --coding {coding}').stdout
    assert f"From {start}" in text and not re.search(r"\bfield", text)
    assert values(text, "net input")[:4].tolist() == values(text, "Σ w·s")[:4].tolist() == nets
    assert ("Your values 0 and 1 are shown as those states" in text) == (coding == "bipolar")


def test_rbf_shows_the_bumps_under_phi(cli):
    line = 'trace rbf --inputs "1 1; 0 1; 0 0; 1 0" --desired "0 1 0 1" --weights "1 1; 0 0" --width 0.70710678'
    text = cli(line + " --task regress").stdout
    assert column(text, "φ = (φ1, φ2)") == ["(1, 0.1353)", "(0.3679, 0.3679)", "(0.1353, 1)", "(0.3679, 0.3679)"]
    assert column(text, "φ1") == column(text, "φ2") == ["−2.5027"] and "Biases: 2.8413" in text


def test_rbf_with_the_delta_rule(cli):
    text = cli(f"trace rbf xor --rate 0.1 --epochs 2 --digits {DIGITS}").stdout
    assert len(column(text, "Δw")) == 8
    close(values(text, "η·e·f′·φ"), values(text, "Δw"))


@pytest.mark.parametrize(
    ("coding", "nets", "answer"),
    [("binary", [0, 0, 0, 0, 0], [0, 0]), ("bipolar", [-2, 2, -4, 4, -4, -6, 6, -4, 4, -4], [0, 1])],
)
def test_a_bam_shows_its_passes(cli, coding, nets, answer):
    line = f'trace hebb --network bam --inputs "1 0 1; 0 1 0" --desired "1 0; 0 1" --probe "1 1 0" --coding {coding}'
    text = cli(line).stdout
    assert values(text, "net input").tolist() == values(text, "Σ w·s").tolist() == nets
    assert column(text, "direction")[:2] == ["x → y", "y → x"] and ("is a tie" in text) == (coding == "binary")
    assert json.loads(cli(line + " --json").stdout)["probes"][0]["answer"] == answer


def test_a_bam_is_probed_from_its_output_layer():
    net = lr.Bidirectional(rate=1).fit([[1, -1, 1], [-1, 1, -1]], [[1, -1], [-1, 1]])
    record = net.report().probe(np.array([1.0, -1.0]))
    text = as_text(list(net.report().answers([record], Figures())))
    assert column(text, "direction")[:2] == ["y → x", "x → y"] and "Answer: x = (1, −1, 1)" in text
    assert values(text, "net input")[:5].tolist() == [4, -4, 4, 6, -6]


@pytest.mark.parametrize(("coding", "low"), [("binary", 0), ("bipolar", -1)])
def test_an_rbm_shows_its_samples(coding, low):
    w = np.array([[0.5, -1, 0.2, 0.3], [1, 0.4, -0.6, 0.1]])
    text = str(worked("rbm", PATTERNS, weights=[w], coding=coding, k=2, epochs=1))
    v = values(text, "v").reshape(3, 3, 4)
    h = values(text, "sampled h").reshape(3, 2, 2)
    chances = 1 / (1 + np.exp(-(1 - low) * v @ w.T))
    assert_array_equal(v[:, 0], np.maximum(PATTERNS, low))
    assert set(v.ravel()) == set(h.ravel()) == {low, 1}
    close(values(text, "P(h = 1 | v)"), chances)
    close(values(text, "P(v = 1 | h)"), 1 / (1 + np.exp(-(1 - low) * h @ w)))
    close(values(text, "ρ⁻")[:8], (low + (1 - low) * chances[:, -1]).T @ v[:, -1] / 3)


@pytest.mark.parametrize("settings", [{}, {"coding": "bipolar"}, {"k": 3}, {"persistent": True, "chains": 2}])
def test_an_rbms_history_and_loss_are_the_reconstruction_error(settings):
    random = np.random.default_rng(0)
    grey, w = random.random((6, 5)), random.normal(size=(3, 5))
    low = -1 if settings.get("coding") == "bipolar" else 0

    def mean(net_input):
        return low + (1 - low) / (1 + np.exp(-(1 - low) * net_input))

    states = low + (1 - low) * grey
    expected = np.abs(states - mean(mean(states @ w.T) @ w)).mean() / (1 - low)
    net = lr.network("rbm", weights=[w], rate=1e-14, batch=4, epochs=1, **settings).fit(grey)
    close([net.history_["loss"][0], net.loss(grey)], [expected, expected])


@pytest.mark.parametrize("labels", [[0, 1, 1], [0, 1, 2]])
@pytest.mark.parametrize("coding", ["binary", "bipolar"])
def test_a_labelled_rbms_history_and_loss_are_the_cross_entropy(labels, coding):
    net = lr.network("rbm", hidden=70, init="uniform", rate=1e-14, coding=coding, temperature=0.7, epochs=1)
    net.fit(PATTERNS, labels)
    expected = -np.log(net.predict_proba(PATTERNS)[range(3), labels]).mean()
    close([net.history_["loss"][0], net.loss(PATTERNS, labels)], [expected, expected])


@pytest.mark.parametrize("rule", ["delta", "backprop"])
def test_the_squared_error_of_each_row_and_epoch(rule):
    trace = worked(rule, X, X[:, 0] ** 2, batch=2, epochs=2)
    steps = json.loads(trace.json())["steps"]
    expected = np.concatenate([(np.ravel(step["d"]) - np.ravel(step["y"])) ** 2 for step in steps])
    close(np.concatenate([step["squared_error"] for step in steps]), expected)
    close([step["epoch_squared_error"] for step in steps[2::3]], expected.reshape(2, 5).sum(axis=1))
    close(values(str(trace), "Σ (d − y)²"), expected.reshape(2, 5).sum(axis=1))
    printed = column(str(trace), "(d − y)²") or re.findall(r"\(d − y\)² = (\S+)\.", str(trace))
    close([value(cell) for cell in printed], expected)


@pytest.mark.parametrize(
    "line",
    [
        'boltzmann --weights "0 0.1 0.2; 0.1 0 0.3; 0.2 0.3 0" --states --probe "1 1 -1"',
        'hebb --weights "0 0.1 0.2; 0.1 0 0.3; 0.2 0.3 0" --states --probe "1 1 -1; -1 1 1"',
        'delta --inputs "1 1" --desired 0.3 --weights "0.1 0.2" --bias false --probe "2 -1"',
        'delta --inputs "0.1; 0.2; -0.3" --desired "1 1 1" --bias false --task regress --batch all --momentum 0.5',
        'delta --inputs "0.1; 0.2; -0.3" --desired "1 1 1" --bias false --task regress --batch all --rate 1',
        'backprop --inputs "1 1 1" --desired 0 --weights "0.1 0.2 -0.3" --weights 2 --activation tanh --epochs 2',
        'competitive --inputs "0.1 0.2 -0.3" --weights "1 1 1; -1 -1 -1" --metric dot',
        'pseudo-inverse --inputs "1 -1 -1; 1 1 -1" --desired "-1 1"',
        'rbf xor --task regress --probe "0 0; 1 1"',
        'covariance --inputs "0.1; 0.2; -0.3" --desired "1 -1 1"',
        "boltzmann xor --sampling exact --init zeros",
    ],
)
def test_what_is_zero_on_paper_prints_as_zero(cli, line):
    cells = [cell for table in tables(cli(f"trace {line}").stdout) for row in table for cell in row.values()]
    assert cells and [cell for cell in cells if re.search(r"e−[1-9]\d", cell)] == []


def test_a_number_that_is_merely_small_is_kept(cli):
    text = cli("trace delta --inputs 1e-15 --desired 2e-15 --bias false --rate 0.5 --epochs 1").stdout
    assert (column(text, "d − y"), column(text, "Δw"), column(text, "w")) == (["2e−15"], ["1e−30"], ["1e−30"])
    assert column(cli('trace boltzmann --weights "0 20; 20 0" --states').stdout, "probability")[1] == "2.12e−18"


# Scaled targets, and the best weights


@pytest.mark.parametrize("loss", ["squared", "mae"])
def test_the_tallies_of_scaled_targets_are_in_the_datas_units(loss):
    targets = np.column_stack([X[:, 0] ** 2 * 1e6, X[:, 1] + 9])
    divisor = targets.std(axis=0)
    settings = {"rate": 0.1, "epochs": 2, "order": "given", "loss": loss}
    standard = [(part - part.mean(axis=0)) / part.std(axis=0) for part in (X, targets)]
    plain = list(lr.network("delta", **settings).steps(*standard))
    net = lr.network("delta", scale="standard", **settings)
    steps = list(net.steps(X, targets))
    errors = np.array([step.d - step.y for step in plain]).reshape(2, 5, 2) * divisor
    losses = 0.5 * (errors**2).sum(axis=2) if loss == "squared" else np.abs(errors).mean(axis=2)
    close(net.history_["sse"], (errors**2).sum(axis=(1, 2)))
    close(net.history_["loss"], losses.mean(axis=1))
    for name in ("weights", "loss", "squared_error"):
        close([step[name] for step in steps], [step[name] for step in plain])
    close(steps[-1].epoch_squared_error, plain[-1].epoch_squared_error)


def test_a_trace_says_that_it_shows_scaled_values():
    assert "shows scaled values" in str(lr.trace("delta", X, LABELS, scale="standard"))
    assert "scaled" not in str(lr.trace("delta", X, LABELS))


@pytest.mark.parametrize("keep", ["last", "best"])
def test_stopping_on_validation_ends_with_the_best_weights(keep):
    """w goes 0.2, 0.36, 0.488, 0.5904, 0.67232 toward 1, and the validation row wants 0.5."""
    net = lr.network("delta", rate=0.2, bias=False, keep=keep, stop="validation", patience=2, epochs=20)
    steps = list(net.start([[1.0]], [1.0], validation=([[1.0]], [0.5])))
    close(net.weights_[0], 0.488)
    close([steps[-1].weights[0], steps[-1].new_weights[0], steps[-1].change[0]], [0.488, 0.67232, 0.08192])


# The page

LONG_NAMES = [f"a column whose name goes on, and on, and on for number {k} " + "W" * 130 for k in range(3)]


def wide_traces(name):
    """Traces with many inputs, and with long names and labels."""
    random = np.random.default_rng(0)
    net = lr.network(name)
    for inputs, names in [(14, None), (30, None), (3, LONG_NAMES)]:
        rows = random.choice([-1.0, 1.0], (4, inputs)) if net.recurrent or net.name == "boltzmann" else None
        rows = suited(name, random.normal(size=(4, inputs))) if rows is None else rows
        labels = None if net.recurrent else np.array(["short", "a label that is rather long " * 6] * 2)
        trace = lr.trace(name, rows, labels, probe=rows[:3], **{"epochs": 1} if "epochs" in net.settings else {})
        trace.data.features[:] = names or trace.data.features
        yield trace


@pytest.mark.parametrize("name", RULES)
def test_text_fits_120_columns(plugin, name):
    for trace in wide_traces(name):
        assert max(map(width, str(trace).splitlines())) <= 120
        assert "\n" not in trace.command and json.loads(trace.json())["command"] == trace.command


def test_a_table_that_is_split_and_wrapped_loses_nothing():
    header = ["step", *(f"column {k}" for k in range(9))]
    rows = [[str(step), *(" + ".join([f"{step}.{k}25"] * k + ["1"]) for k in range(9))] for step in (1, 2)]
    text = as_text([Table(header, rows)], 120)
    assert len(tables(text)) > 1 and max(map(width, text.splitlines())) <= 120
    assert [list(row.values()) for row in joined(text, ["step"]).values()] == rows


@pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")
def test_a_wrapped_command_can_be_pasted():
    numbers = "; ".join(["0.125 -1 3e-05"] * 30)
    words = [f'--inputs "{numbers}"', "'" + "a $b/" * 60 + "'", '--names "' + "two  words " * 30 + '"', "x" * 300]
    command = " ".join([r"printf '%s\n'", *words, "--rate 1"])
    text = as_text([Command(command)], 120)
    whole, pasted = (subprocess.check_output(["sh", "-c", line], text=True).splitlines() for line in (command, text))
    assert max(map(width, text.splitlines())) <= 120
    assert pasted[1].split() == numbers.split() and pasted[2:] == whole[2:] and len(pasted) == 8


def test_latex_fits_a4(plugin, folder):
    if not shutil.which("pdflatex") and not os.environ.get("CI"):
        pytest.skip("pdflatex is not installed")
    traces = [trace for name in RULES for trace in wide_traces(name)]
    traces.append(worked("backprop", X, LABELS, optimizer="adam", l1=0.1, batch=3))
    traces.append(worked("hebb", PATTERNS, PAIRED, network="bam", probe=PATTERNS))
    odd = Table(["中" * 40, "Ж" * 40, "@" * 90], [["m" * 200, "(−1.5, " * 30, "%&" * 60]])
    Path("trace.tex").write_text(as_latex([*(block for trace in traces for block in trace.blocks()), odd]), "utf-8")
    for _ in range(2):  # a long table finds the widths of its columns in the first run
        subprocess.run(
            ["pdflatex", "-interaction=batchmode", "-draftmode", "trace.tex"], capture_output=True, check=True
        )
    log = Path("trace.log").read_text("latin-1")
    assert re.findall("Overfull.*|Missing character.*", log) == []
    assert r"\paperwidth=597.50787pt" in log and r"\paperheight=845.04684pt" in log


def test_typed_one_hot_targets_are_those_of_separate_units():
    net = lr.trace("perceptron", [[1, 0], [0, 1]], [[1, -1], [-1, 1]], rate=1, epochs=1).net
    assert (net.settings_["task"], net.weights_[0].shape, hasattr(net, "classes_")) == ("classify", (2, 2), False)

"""Pictures that compare runs: what each line, band and bar stands for."""

import numpy as np
import pytest
from matplotlib import pyplot
from numpy.testing import assert_allclose

import learnrules as lr

MOONS = lr.dataset("moons:n=40")
pytestmark = pytest.mark.usefixtures("uncompiled")


@pytest.fixture(autouse=True)
def closed():
    yield
    pyplot.close("all")


def key(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_curves_on_one_frame_differ_in_colour_and_name_and_share_a_scale():
    ax = None
    for rate in (0.5, 0.001, 0.05):
        ax = lr.plots.curve(lr.network("backprop", rate=rate, epochs=60).fit(*MOONS), ax=ax)
    heights = np.concatenate([line.get_ydata() for line in ax.lines])
    assert len({line.get_color() for line in ax.lines}) == 3 and key(ax) == [
        f"backprop, rate={rate}" for rate in (0.5, 0.001, 0.05)
    ]
    assert ax.get_yscale() == "log" and ax.get_ylim()[0] < heights.min() < heights.max() < ax.get_ylim()[1]
    lr.plots.curve(lr.network("perceptron").fit(*lr.dataset("and")), ax=ax, measure="loss", label="$mine$")
    assert ax.get_yscale() == "linear" and key(ax)[-1] == "$mine$"  # it reaches 0


def test_a_validation_curve_keeps_the_colour_of_its_run():
    ax = None
    for rule in ("delta", "backprop"):
        ax = lr.plots.curve(lr.network(rule, epochs=3, validation=0.3).fit(*MOONS), ax=ax)
    first, second = lr.plots.COLOURS[:2]
    assert [line.get_color() for line in ax.lines] == [first, first, second, second]
    assert key(ax) == ["delta", "backprop", "training", "validation"]


def test_a_curve_is_the_mean_of_its_seeds_and_a_stopped_run_keeps_its_last_value():
    data = lr.dataset("blobs:n=30,noise=0.9,seed=3")
    ax = lr.plots.compare("perceptron", data, runs=4, measures="errors", init="normal(0,9)", epochs=30).axes[0]
    nets = [lr.network("perceptron", seed=seed, measures="errors", init="normal(0,9)", epochs=30) for seed in range(4)]
    histories = [net.fit(*data).history_["errors"] for net in nets]
    assert len({len(values) for values in histories}) > 1
    padded = np.array([np.pad(values, (0, max(map(len, histories)) - len(values)), "edge") for values in histories])
    assert_allclose(ax.lines[0].get_ydata(), padded.mean(axis=0))
    top = np.minimum(padded.mean(axis=0) + padded.std(axis=0, ddof=1), padded.max(axis=0)).max()
    assert_allclose(ax.collections[0].get_paths()[0].vertices[:, 1].max(), top)


def test_rules_are_compared_by_one_measure_and_take_the_settings_that_act_on_them():
    ax = lr.plots.compare(["perceptron", "delta", "knn"], MOONS, {"rate": [0.1, 50]}, "curve", epochs=9, k=5).axes[0]
    assert ax.get_ylabel() == "error rate"
    assert key(ax)[2:] == ["delta, rate = 0.1", "delta, rate = 50 (diverged)", "knn"]
    nets = [lr.network("delta", rate=0.1, epochs=9), lr.network("knn", k=5)]
    assert_allclose(
        [line.get_ydata()[-1] for line in ax.lines[2:]], [1 - net.fit(*MOONS).score(*MOONS) for net in nets]
    )


def test_each_combination_has_a_panel_of_its_own_run():
    figure = lr.plots.compare("delta", "sine:n=9", {"rate": [0.01, 99], "epochs": [20, 30]}, "fit")
    assert [ax.get_title("left") for ax in figure.axes][1:3] == ["rate = 0.01, epochs = 30", "rate = 99, epochs = 20"]
    x, answers = figure.axes[1].lines[0].get_data()
    assert_allclose(answers, lr.network("delta", rate=0.01, epochs=30).fit(*lr.dataset("sine:n=9")).predict(x[:, None]))
    assert [text.get_text() for text in figure.axes[2].texts] == ["diverged"]


@pytest.mark.parametrize("rules", ["perceptron,delta:rate=0.1,epochs=3 and", "and --rule perceptron --rule delta"])
def test_the_command_takes_several_rules(cli, folder, rules):
    cli(f"plot {rules} -o a.svg")
    assert all(f"<!-- {name}" in (folder / "a.svg").read_text("utf-8") for name in ("perceptron", "delta"))


def test_while_one_column_is_the_target_the_other_varied_ones_are_no_inputs(folder):
    (folder / "a.csv").write_text(
        "u,v,party,sex\n" + "".join(f"{k % 7},{k * k % 5},{k % 3},{k % 2}\n" for k in range(24))
    )
    found = lr.sweep("som", "a.csv", {"target": ["party", "sex"]}, runs=1, units="2x2", epochs=2)
    assert found.rows[0]["loss"] == found.rows[1]["loss"] and found.rows[0]["accuracy"] != found.rows[1]["accuracy"]


def test_a_sweep_draws_a_curve_for_each_value_of_the_other_setting():
    found = lr.sweep("hebb", "patterns:units=40", {"noise": [0, 0.2, 0.4], "n": [2, 8]}, runs=3)
    ax = found.plot(kind="curves").axes[0]
    assert key(ax) == ["n = 2", "n = 8"] and ax.get_xlabel() == "noise"
    assert_allclose(ax.lines[1].get_ydata(), [row["accuracy"] for row in found.summary if row["n"] == 8])


def test_a_histogram_counts_every_run_in_bins_of_whole_numbers():
    found = lr.sweep("perceptron", "and", runs=200, measures="updates")
    updates, bars = np.array([row["updates"] for row in found.rows]), found.plot().axes[0].patches
    inside = [np.sum((updates > bar.get_x()) & (updates < bar.get_x() + bar.get_width())) for bar in bars]
    assert [bar.get_height() for bar in bars] == inside and sum(inside) == 200


def test_a_curve_under_an_equal_one_still_shows():
    first, second = lr.plots.compare("perceptron", MOONS, {"rate": [0.5, 1]}, "curve", epochs=3).axes[0].lines
    assert np.array_equal(first.get_ydata(), second.get_ydata()) and first.get_linewidth() > second.get_linewidth()


def test_every_unit_of_a_torus_has_four_links():
    net = lr.network("som", units="3x4", topology="torus", epochs=1).fit(MOONS.X)
    assert np.bincount(net.report().lattice().links.ravel()).tolist() == [4] * 12

"""The pictures show what the network does, and every rule has one."""

import io
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from matplotlib import pyplot
from matplotlib.colors import to_hex
from matplotlib.text import Text
from PIL import Image

import learnrules as lr
from learnrules import plots

pyplot.switch_backend("agg")
AND = lr.dataset("and")
LETTERS = lr.dataset("letters:n=3")


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


def trained(rule, data, teacher=True, **settings):
    data = lr.dataset(data) if isinstance(data, str) else data
    return lr.network(rule, **settings).fit(data.X, data.y if teacher else None), data


def words(thing):
    return [text.get_text() for text in thing.figure.findobj(Text) if text.get_text()]


def marked(ax, gid):
    return [artist for artist in ax.get_children() if artist.get_gid() == gid]


def border(ax):
    return np.vstack([path.vertices for lines in marked(ax, "boundary") for path in lines.get_paths()])


def changes_at(net, points, reach):
    around = reach * np.array([(1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)])
    answers = net.predict((points[:, None] + around).reshape(-1, 2)).reshape(len(points), -1)
    return (answers != answers[:, :1]).any(axis=1).all()


def pixels(thing):
    thing.figure.canvas.draw()
    return np.array(thing.figure.canvas.buffer_rgba())


@pytest.mark.parametrize(
    ("rule", "reach"),
    [("delta", 0.002), ("delta:coding=binary", 0.002), ("backprop:epochs=50", 0.005), ("lvq", 0.02), ("knn", 0.02)],
)
def test_the_boundary_lies_where_the_prediction_changes(rule, reach):
    net, data = trained(rule, "moons")
    assert changes_at(net, border(plots.boundary(net, data)), reach)


@pytest.mark.parametrize("settings", ["coding=binary", "scale=standard", "scale=minmax", "activation=sigmoid"])
def test_the_line_and_its_equation_are_in_the_units_of_the_data(settings):
    X, y = lr.dataset("blobs")
    X = X * [3, 0.5] + ([2000, -40] if "scale" in settings else 0)
    net = lr.network(f"delta:{settings}").fit(X, y)
    ax = plots.boundary(net, X, y)
    ends = marked(ax, "line")[0].get_xydata()
    assert changes_at(net, ends, 1e-6)
    left, right = next(text for text in words(ax) if " = " in text).replace("−", "-").replace(",", "").split(" = ")
    first, second, constant = (float(term.split("·")[0]) for term in left.replace("- ", "+ -").split(" + "))
    misses = ends @ [first, second] + constant - float(right)
    assert np.abs(misses).max() < 0.02 * np.ptp(X @ [first, second])


@pytest.mark.parametrize(
    ("weights", "settings", "lines", "expected"),
    [
        ([1, 2], {}, 1, "1·x1 + 2·x2 − 2.5 = 0"),
        ([1, -2], {"dead_zone": 0.2, "coding": "bipolar"}, 2, "1·x1 − 2·x2 − 2.5 = ±0.2 (the dead zone)"),
        ([0, 0], {}, 0, "No line: the weights of these inputs are 0"),
    ],
)
def test_the_equation_of_given_weights(weights, settings, lines, expected):
    net, _ = trained("perceptron", AND, weights=[[weights]], biases=[[-2.5]], epochs=0, **settings)
    ax = plots.boundary(net, AND)
    assert expected in words(ax)
    assert len(marked(ax, "line")) == lines


def test_integer_data_give_a_straight_boundary():
    X = AND.X.astype(int)
    net = lr.network("delta").fit(X, AND.y)
    points = border(plots.boundary(net, X, AND.y))
    assert len(points) > 100
    assert np.abs(net.net_inputs(points) - net.boundary_level()).max() < 1e-9


def test_any_labels_in_the_same_order_give_the_same_picture():
    pictures = []
    for labels in ([0, 1], [-1, 1], [99, 100], ["no", "yes"], [False, True], np.array(["a", "b"], object)):
        y = np.asarray(labels)[AND.y]
        pictures.append(pixels(plots.boundary(lr.network("knn").fit(AND.X, y), AND.X, y, bare=True)))
    assert all((picture == pictures[0]).all() for picture in pictures)


def test_a_class_keeps_its_colour_when_another_is_absent_and_wrong_rows_are_ringed():
    net, data = trained("delta", "iris")
    some = data.take(data.y == "virginica")
    ax = plots.boundary(net, some)
    points = next(marks for marks in ax.collections if len(marks.get_offsets()) == 50)
    assert to_hex(points.get_facecolor()[0]) == plots.COLOURS[2].lower()
    assert len(marked(ax, "wrong")[0].get_offsets()) == (net.predict(some.X) != some.y).sum()


def test_a_slice_names_its_axes_and_says_where_it_is():
    net, data = trained("delta", "iris")
    for axes in ("sepal width,4", [2, "petal width"]):
        ax = plots.boundary(net, data, axes=axes)
        assert (ax.get_xlabel(), ax.get_ylabel()) == ("sepal width", "petal width")
        assert "A slice at sepal length = 5.84, petal length = 3.76" in words(ax)
    assert plots.boundary(net, data).get_xlabel() == "petal length"
    for axes in ("0,1", "1,5", "1,1", "1,2,3", "petals,1"):
        with pytest.raises(lr.SettingError):
            plots.boundary(net, data, axes=axes)


def test_one_input_many_classes_and_many_rows():
    X = np.arange(10.0)[:, None]
    ax = plots.boundary(lr.network("delta", scale="standard").fit(X, X[:, 0] > 4), X, X[:, 0] > 4)
    assert border(ax)[:, 0] == pytest.approx(4.5, abs=0.1)
    ax = plots.boundary(*trained("knn", "blobs:classes=50,n=3000"))
    assert {"2,000 of 3,000 rows shown", "y (40 of 50)"} <= set(words(ax))


@pytest.mark.parametrize("kind", ["boundary", "network", "hinton", "confusion", "hits", "lattice"])
def test_text_stays_text(kind):
    names, labels = ["$a_1$ & 50%", r"_x $\broken{$"], np.array(["$^$", "_hidden"])
    X, y = pd.DataFrame(AND.X, columns=names), pd.Series(labels[AND.y], name="$_$")
    ax = plots.PICTURES[kind](lr.network("competitive").fit(X, y), X[names[::-1]], y)
    pixels(ax)  # as mathematics, these would raise
    expected = {"network": names, "hinton": names, "confusion": labels, "hits": labels}
    assert set(expected.get(kind, [*names, *labels])) <= set(words(ax))
    assert not any(text.get_parse_math() for text in ax.figure.findobj(Text) if "$" in text.get_text())


@pytest.mark.parametrize("rule", list(lr.Rule.catalogue()))
def test_every_rule_draws(rule):
    net = lr.network(rule)
    net.set_params(**{"epochs": 1} if "epochs" in net.settings else {})
    net.fit(AND.X, None if net.recurrent else AND.y)
    assert pixels(plots.draw(net, AND)).std() > 0


PAIRS = lr.Dataset("pairs", LETTERS.X, np.array([[1, -1], [-1, 1], [1, 1]]))
CASES = [
    ("backprop:epochs=2,hidden=2", "xor", True, "boundary"),
    ("delta:epochs=2", "sine", True, "fit"),
    ("rbf", "sine", True, "fit"),
    ("knn", "iris", True, "boundary"),
    ("pseudo-inverse", LETTERS, False, "fields"),
    ("oja:epochs=1", "gaussian:n=20", False, "directions"),
    ("competitive:epochs=1,units=3", "blobs:n=20", False, "prototypes"),
    ("som:epochs=1,units=3x3,topology=hex", "iris", False, "hits"),
    ("som:epochs=1,units=4,topology=ring", "sine:n=20", False, "lattice"),
    ("hebb:network=hopfield", LETTERS, False, "patterns"),
    ("hebb:network=bam", PAIRS, True, "hinton"),
    ("boltzmann:epochs=1", "xor", False, "hinton"),
    ("rbm:epochs=1,hidden=4", LETTERS, False, "fields"),
]


@pytest.mark.parametrize(("rule", "data", "teacher", "natural"), CASES, ids=[case[0] for case in CASES])
def test_each_picture_draws_or_names_those_that_do(rule, data, teacher, natural):
    net, data = trained(rule, data, teacher)
    before, drawn, refusals = [w.copy() for w in net.weights_], {}, []
    for kind in plots.PICTURES:
        try:
            drawn[kind] = words(plots.draw(net, data, kind))
        except lr.SettingError as error:
            refusals.append(str(error))
        pyplot.close("all")
    assert all(message.endswith(f"These do: {', '.join(drawn)}.") for message in refusals)
    assert words(plots.draw(net, data)) == drawn[natural]
    assert all((old == new).all() for old, new in zip(before, net.weights_))
    assert plots.draw(net).axes  # also without data


def test_bad_requests_are_explained():
    net, _ = trained("perceptron", AND)
    for message, call in {
        "Did you mean boundary": lambda: plots.draw(net, AND, "boundry"),
        "no axes": lambda: plots.draw(net, AND, "curve", "1,2"),
        "not fitted": lambda: plots.boundary(lr.network("delta"), AND),
        "2 inputs": lambda: plots.boundary(net, lr.dataset("iris")),
        "Give y": lambda: plots.confusion(net, AND.X),
        "not labels like": lambda: plots.boundary(net, AND.X, list("abab")),
        "Hopfield": lambda: plots.recall(net, AND.X),
    }.items():
        with pytest.raises(lr.LearnRulesError, match=message):
            call()
    assert not pyplot.get_fignums()


def test_the_hidden_layers_line_parts_xor():
    weights, biases = [[[4, 4], [4, 4]], [[5, -5]]], [[-2, -6], [-4]]
    net, data = trained("backprop", "xor", weights=weights, biases=biases, epochs=0)
    start, end = marked(plots.hidden(net, data), "line")[0].get_xydata()
    sides = (net.outputs(data.X, 0) - start) @ ((end - start)[::-1] * [1, -1]) > 0
    assert (sides == data.y).all() or (sides != data.y).all()


def test_paths_are_those_of_the_training():
    net, _ = trained("delta", AND, epochs=3)
    path = marked(plots.surface(net, AND, axes="w2,b"), "path")[0].get_xydata()
    steps = lr.network("delta", epochs=3).steps(*AND)
    assert path == pytest.approx(np.array([(0, 0)] + [(s.weights[0][0, 1], s.biases[0][0]) for s in steps]))
    net, data = trained("competitive", "blobs:n=20", False, units=2, epochs=2, scale="standard")
    trails = np.array(marked(plots.prototypes(net, data), "path")[0].get_segments())
    assert trails[:, -1] == pytest.approx(net.unscaled(net.weights_[0]))
    assert not marked(plots.prototypes(net, data.X + 1), "path")


def test_pictures_hold_the_networks_own_numbers():
    net, data = trained("delta", "iris", validation=0.2, epochs=5)
    lines = plots.curve(net).lines
    assert [list(line.get_ydata()) for line in lines] == [
        list(net.history_[name]) for name in ("loss", "validation_loss")
    ]
    counts = plots.confusion(net, data).images[0].get_array()
    assert counts.sum(axis=1).tolist() == [50, 50, 50]
    assert counts.trace() / 150 == net.score(*data)
    note = "4-3: 15 parameters; biases inside the units\nThe weights are for the scaled data."
    assert note in words(plots.network(net))
    net, data = trained("som", "iris", False, units="3x4", epochs=1)
    assert len(marked(plots.lattice(net, data), "lattice")[0].get_segments()) == 17
    assert sum(int(text.get_text()) for text in plots.hits(net, data.X).texts[:-1]) == 150
    assert (plots.u_matrix(net).collections[0].get_array() == net.u_matrix().ravel()).all()


def test_slopes_are_the_derivatives_of_the_curves():
    for figure in (plots.activations(["tanh", "softmax", "sigmoid:steepness=2"]), plots.losses("huber")):
        for ax in figure.axes:
            (x, value), (_, slope) = (line.get_data() for line in ax.lines[-2:])
            assert np.gradient(value, x) == pytest.approx(slope, abs=0.01)
    assert len(plots.activations().axes) == len(lr.Activation.catalogue())
    assert len(plots.losses().axes) == len(lr.Loss.catalogue())


def test_recall_and_annealing():
    net, _ = trained("hebb:network=hopfield", LETTERS, False)
    probes = LETTERS.X[:2] * np.where(np.arange(100) % 9, 1, -1) * [[1], [-1]]
    figure = plots.recall(net, probes, (10, 10), LETTERS.row_names)
    assert {"recalled A", "the inverse of T"} <= set(words(figure))
    energy = figure.axes[3].lines[0].get_ydata()
    assert (energy[0], energy[-1]) == pytest.approx(tuple(net.energy([probes[0], LETTERS.X[0]])))
    ax = plots.annealing(lr.anneal(np.eye(4) - 1, runs=2, sweeps=30))
    assert ax.xaxis_inverted()
    assert "lowest: −2" in words(ax)


def test_grid():
    cells = {
        ("AND", "$knn$"): (*trained("knn", AND), "solved"),
        ("AND", "broken"): (None, AND, "diverged"),
        ("sine", "$knn$"): (*trained("knn", "sine"), "RMSE 0"),
    }
    figure = plots.grid(cells)
    pixels(figure)
    assert len(figure.axes) == 4
    assert {"AND", "sine", "$knn$", "broken", "solved", "diverged", "RMSE 0"} <= set(words(figure))


def test_sweep():
    def rows(*settings):
        return [{**given, "loss": k, "loss_low": k - 1, "loss_high": k + 1} for k, given in enumerate(settings)]

    ax = plots.sweep(rows({"rate": 1}, {"rate": 0.01}, {"rate": 0.1}), ["rate"], "loss").axes[0]
    assert ax.get_xscale() == "log"
    assert ax.lines[0].get_xydata().tolist() == [[0.01, 1], [0.1, 2], [1, 0]]
    assert plots.sweep(rows(*({"k": k} for k in range(1, 40))), ["k"], "loss").axes[0].get_xscale() == "linear"
    figure = plots.sweep([*rows({"hidden": [4, 4]}), {"hidden": "$", "loss": None}], ["hidden"], "loss")
    assert {"4-4", "$", "No value at $"} <= set(words(figure))
    cube = rows(*({"a": a, "b": b, "c": c} for c in "xy" for a in (1, 2) for b in (3, 4, 5)))
    figure = plots.sweep(cube, ["a", "b", "c"], "loss")
    assert figure.axes[1].images[0].get_array().tolist() == [[6, 7, 8], [9, 10, 11]]


def test_saving_leaves_nothing_behind(tmp_path, capsys):
    net, settings = trained("perceptron", AND)[0], dict(matplotlib.rcParams)
    for name, start in {"a.png": b"\x89PNG", "a.SVG": b"<?xml", "a.pdf": b"%PDF"}.items():
        plots.present(plots.boundary(net, AND), tmp_path / name)
        assert (tmp_path / name).read_bytes().startswith(start)
        assert capsys.readouterr().out == f"Saved {tmp_path / name}\n"
    for name, error in {"a.gif": lr.SettingError, "a": lr.SettingError, "no/a.png": lr.DataError}.items():
        with pytest.raises(error):
            plots.save(plots.draw(net, AND), tmp_path / name)
    assert not pyplot.get_fignums()
    assert len(list(tmp_path.iterdir())) == 3
    assert dict(matplotlib.rcParams) == settings

    figure, ax = pyplot.subplots()
    assert plots.boundary(net, AND, ax=ax) is ax
    plots.save(ax, tmp_path / "mine.png")
    assert pyplot.get_fignums() == [figure.number]  # the user's own stays open


@pytest.mark.parametrize(("terminal", "toolkit"), [(True, "tk"), (False, "tk"), (True, None)])
def test_a_window_needs_a_terminal_and_a_toolkit(terminal, toolkit, tmp_path, monkeypatch):
    figure, shown = plots.losses("mae"), []
    monkeypatch.setattr(figure.canvas, "required_interactive_framework", toolkit)
    monkeypatch.setattr(sys.stdout, "isatty", lambda: terminal)
    monkeypatch.setattr(pyplot, "show", lambda: shown.append(True))
    plots.present(figure, tmp_path / "a.svg")
    assert bool(shown) == bool(terminal and toolkit)


def test_an_animation_is_a_gif_or_a_page_that_needs_nothing_else(tmp_path):
    net = lr.network("perceptron")
    film = plots.animate(net, lr.Dataset("</script><b>", *AND), frames=4)
    plots.save(film, tmp_path / "a.gif")
    film.save(tmp_path / "a.html")
    with Image.open(tmp_path / "a.gif") as gif:
        assert gif.n_frames == len(film.frames) == 4
    page = (tmp_path / "a.html").read_text()
    assert film._repr_html_() in page
    assert "://" not in page
    assert "<b>" not in page
    assert not hasattr(net, "weights_")
    assert not pyplot.get_fignums()
    with pytest.raises(lr.SettingError, match="gif"):
        film.save(tmp_path / "a.png")


@pytest.mark.parametrize(("rule", "data", "teacher", "natural"), CASES, ids=[case[0] for case in CASES])
def test_every_kind_of_network_animates(rule, data, teacher, natural):
    assert plots.animate(*trained(rule, data, teacher), frames=2).frames


def test_frames_are_dense_at_first_and_reach_the_end():
    assert plots.replay.milestones(7, 60) == list(range(8))
    steps = plots.replay.milestones(10_000, 60)
    assert (steps[:4], steps[-1], len(steps)) == ([0, 1, 2, 3], 10_000, 60)


@pytest.mark.parametrize("rule", ["hebb:network=hopfield", "hebb:network=hopfield,update=sync", "rbm:epochs=1"])
def test_recall_animates(rule):
    probe = LETTERS.X[0] * np.where(np.arange(100) % 9, 1, -1)
    film = plots.animate_recall(trained(rule, LETTERS, False)[0], probe, (10, 10), frames=3)
    assert 2 <= len(film.frames) <= 3
    first, last = (np.array(Image.open(io.BytesIO(film.frames[k])).convert("L")) for k in (0, -1))
    assert (first != last).any()

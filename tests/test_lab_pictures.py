"""Pictures for a report: they hold the right numbers, mark the test rows, and overprint nothing."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import confusion_matrix

import learnrules as lr
from learnrules import plots
from learnrules.plots.replay import Replay
from learnrules.plots.style import marked

RANDOM = np.random.default_rng(0)
NAMES = [f"{('Land', 'Republic', 'Isle')[k % 3]} no. {k}" for k in range(28)]
LANDS = lr.Dataset(
    "/home/me/lands.csv",
    RANDOM.lognormal(size=(28, 4)) * [1e5, 1e3, 1, 0.01],
    features=["area", "income", "inflation", "growth"],
    row_names=NAMES,
)
LETTERS = lr.dataset("letters:n=4")


def frame(width=7, height=5):
    return Figure((width, height)).add_subplot()


def with_test(data):
    train, test = lr.split(lr.dataset(data) if isinstance(data, str) else data, 0.25)
    return replace(train, test=test)


def written(ax):
    """The words inside the picture, once it is drawn."""
    ax.figure.draw_without_rendering()
    return [text for text in ax.texts if text.get_visible() and text.get_text() and text.get_gid() != "notes"]


def overprinted(texts):
    boxes = [(text.get_text(), Text.get_window_extent(text)) for text in texts]
    return [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)]


def key(ax):
    return [text.get_text().replace("\n", " ") for text in ax.get_legend().get_texts()]


def notes(ax):
    return marked(ax, "notes")[0].get_text().replace("\n", " ")


@pytest.mark.parametrize(
    ("rule", "kind"),
    [("som:units=100", "hits"), ("som:units=3x3", "hits"), ("som:units=3x3", "lattice"), ("sanger:units=2", "hidden")],
)
def test_names_never_overprint(rule, kind):
    net = lr.network(rule, scale="standard", epochs=5).fit(LANDS.X)
    ax = plots.PICTURES[kind](net, LANDS, ax=frame(8, 6))
    texts = written(ax)
    assert sorted(text.get_text() for text in texts) == sorted(NAMES)
    assert not overprinted(texts)
    assert ax.get_title("left").startswith(f"{rule.partition(':')[0]} on lands")
    small = written(plots.PICTURES[kind](net, LANDS, ax=frame(2.6, 2.2)))
    assert len(small) > 8
    assert not overprinted(small)


def test_a_cell_counts_the_names_that_do_not_fit():
    net = lr.network("som", units="2x1", weights=[[[0, 0, 0, 0], [-1e9, 0, 0, 0]]], epochs=0).fit(LANDS.X)
    *names, rest = (text.get_text() for text in written(plots.hits(net, LANDS, ax=frame(3, 2))))
    assert names == NAMES[: len(names)]
    assert rest == f"+{28 - len(names)}"


def test_a_pie_has_the_shares_of_the_classes_and_the_count_of_all():
    X, y = np.repeat([[0.0], [1.0]], [12, 4], axis=0), np.array(list("aaabbbbbbbbb" + "aaaa"))
    net = lr.network("som", units="2x1", weights=[[[0], [1]]], epochs=0).fit(X)
    ax = plots.hits(net, X, y, ax=frame())
    assert [text.get_text() for text in written(ax)] == ["12", "4"]

    def area(path):
        x, y = path.to_polygons(Affine2D().scale(1000))[0].T
        return abs(x[:-1] @ y[1:] - x[1:] @ y[:-1])

    (first_a, _), (first_b,) = (map(area, pies.get_paths()) for pies in marked(ax, "pies"))
    assert first_b / first_a == pytest.approx(3, rel=0.01)


def test_29_classes_all_look_different():
    y = np.array([f"The electoral district of {k}" for k in np.arange(87) % 29])
    X = RANDOM.random((87, 2))
    ax = plots.hits(lr.network("som", units="3x3", epochs=1).fit(X), X, y, ax=frame(8, 6))
    assert len(set(key(ax))) == 29
    assert len({(to_hex(patch.get_facecolor()), patch.get_hatch()) for patch in ax.get_legend().legend_handles}) == 29


def test_each_input_of_a_map_has_its_own_scale():
    net = lr.network("som", units="3x3", scale="standard", epochs=2).fit(LANDS.X)
    units = net.weights_[0] * LANDS.X.std(axis=0) + LANDS.X.mean(axis=0)
    ax = plots.components(net, LANDS, ax=frame())
    assert_allclose([plane.get_array() for plane in marked(ax, "plane")], units.T)
    assert_allclose([plane.get_clim() for plane in marked(ax, "plane")], np.transpose([units.min(0), units.max(0)]))
    assert set(LANDS.features) <= {text.get_text() for text in written(ax)}
    assert not overprinted(written(ax))
    assert_allclose(plots.fields(net, LANDS, ax=frame()).images[0].get_array(), net.weights_[0].T, atol=1e-9)


def test_noisy_rows_are_rebuilt_and_compared_with_their_originals():
    net = lr.network("backprop", task="autoencode", hidden=3, epochs=5).fit(LETTERS.X)
    noisy = replace(LETTERS, X=lr.spoil(LETTERS.X, 0.1, seed=0))
    error = np.mean((net.predict(noisy.X) - LETTERS.X) ** 2)
    test = replace(noisy, y=LETTERS.X, targets=LETTERS.features)
    ax = plots.reconstructions(net, replace(LETTERS, test=test), ax=frame(12, 4))
    assert f"error {error:.3g} on 4 test rows, against their originals" in notes(ax)
    first = ax.images[0].get_array()[:, :10].compressed().reshape(3, 100)
    assert_allclose(first, [LETTERS.X[0], noisy.X[0], net.predict(noisy.X)[0]])


def test_other_rows_that_share_the_names_are_not_taken_for_copies():
    net = lr.network("backprop", task="autoencode", hidden=3, epochs=1).fit(LETTERS.X)
    others = replace(LETTERS, X=LETTERS.X[::-1])
    assert "originals" not in notes(plots.reconstructions(net, replace(LETTERS, test=others), ax=frame()))


def test_between_decodes_along_the_line_between_two_named_rows():
    net = lr.network("sanger", units=2, scale="standard", epochs=2).fit(LANDS.X)
    ax = plots.between(net, LANDS, axes=f"{NAMES[5]},2", ax=frame())
    ends = (net.reconstruct(LANDS.X[[5, 1]]) - LANDS.X.mean(axis=0)) / LANDS.X.std(axis=0)
    assert_allclose(ax.images[0].get_array().T, np.linspace(*ends, 9))
    for axes, message in [("1", "two rows"), ("1,Atlantis", "no row 'Atlantis'")]:
        with pytest.raises(lr.SettingError, match=message):
            plots.between(net, LANDS, axes=axes)


def test_the_surface_over_two_inputs_is_the_answer():
    X = RANDOM.random((20, 2))
    net = lr.network("pseudo-inverse", bias=True).fit(X, 1 + X @ [2, -3])
    ax = plots.fit(net, X, 1 + X @ [2, -3], ax=frame())
    corners = [[1 + 2 * x - 3 * y for x in ax.get_xlim()] for y in ax.get_ylim()]
    assert_allclose(ax.images[0].get_array()[::79, ::79], corners)


def test_any_network_on_a_series_is_drawn_against_time():
    data = with_test(lr.Dataset("wave", *lr.tapped(np.sin(np.arange(83) / 3), 3)))
    net = lr.network("delta", epochs=2).fit(*data)
    assert plots.choice.natural(net, data) == "series"
    ax = plots.series(net, data, ax=frame())
    assert_allclose(ax.lines[1].get_ydata(), net.predict(np.vstack([data.X, data.test.X])))
    (span,) = marked(ax, "test rows")
    assert (span.get_x(), span.get_width()) == (60.5, 20)


@pytest.mark.parametrize("kind", ["fit", "series", "histogram"])
def test_two_networks_on_the_same_axes_get_two_colours_and_a_legend(kind):
    data, ax = lr.dataset("sine:n=20"), frame()
    for units in (3, 6):
        plots.PICTURES[kind](lr.network("rbf", units=units, width=1).fit(*data), data, ax=ax)
    assert [name.partition(":")[0] for name in key(ax) if "rbf" in name] == ["rbf, units=3", "rbf, units=6"]
    drawn = marked(ax, "network")
    assert len({to_hex(one.get_edgecolor() if kind == "histogram" else one.get_color()) for one in drawn}) == 2
    assert len(marked(ax, "notes")) <= 1
    if kind == "histogram":
        first, second = (one.get_data() for one in drawn)
        assert (first.values.sum(), second.values.sum()) == (3, 6)
        assert_array_equal(first.edges, second.edges)


def test_test_rows_are_marked_and_counted():
    data = with_test("iris")
    net = lr.network("lvq", epochs=1).fit(*data)
    ax = plots.lattice(net, data, axes="1,2", ax=frame())
    hollow = np.vstack([marks.get_offsets() for marks in marked(ax, "test")])
    assert sorted(hollow.tolist()) == sorted(data.test.X[:, :2].tolist())
    assert "test row" in key(ax)
    ax = plots.confusion(net, data, ax=frame())
    assert_array_equal(ax.images[0].get_array(), confusion_matrix(data.test.y, net.predict(data.test.X)))
    assert "test rows" in notes(ax)


def test_weights_over_time_are_those_of_the_steps():
    X = lr.dataset("gaussian:n=6").X
    paths = marked(plots.weights(lr.network("oja", epochs=2).fit(X), X, ax=frame()), "path")
    steps = [step.weights[0][0] for step in lr.network("oja", epochs=2).steps(X)]
    assert_allclose(np.transpose([path.get_ydata()[1:] for path in paths]), steps)


def test_centres_and_widths_are_in_the_datas_units():
    X, y = lr.dataset("moons:n=20")
    X = X * [100, 1]
    net = lr.network("rbf", units=3, width=0.5, scale="standard").fit(X, y)
    for unit, ring in enumerate(marked(plots.centres(net, X, y, ax=frame()), "width")):
        on_ring = ring.center + np.diag([ring.width, ring.height]) / 2
        assert_allclose(net.transform(on_ring)[:, unit], np.exp(-0.5))
    assert unit == 2
    data = lr.dataset("sine:n=20")
    net = lr.network("rbf", units=3).fit(*data)
    bumps = marked(plots.centres(net, data, ax=frame()), "bump")
    assert_allclose([bump.get_xdata()[bump.get_ydata().argmax()] for bump in bumps], net.weights_[0][:, 0], atol=0.02)


@pytest.mark.parametrize("targets", [[[0, 0], [0, 1], [0, 1], [1, 1]], [[1, 0, 0], [0, 1, 0], [0, 1, 0], [0, 0, 1]]])
def test_each_output_unit_has_its_line(targets):
    X = lr.dataset("and").X
    units = len(targets[0])
    start = {"weights": [[[1, 2], [2, -1], [1, 1]][:units]], "biases": [[-1.5, 0.5, -1][:units]]}
    net = lr.network("perceptron", epochs=0, **start).fit(X, targets)
    lines = marked(plots.boundary(net, X, targets, ax=frame()), "line")
    assert len(lines) == units
    for unit, line in enumerate(lines):
        assert_allclose(net.net_inputs(line.get_xydata())[:, unit], 0, atol=1e-9)


def test_an_animation_shows_the_row_and_the_weight_vector_and_reports_progress():
    data, net = lr.dataset("and"), lr.network("perceptron", order="shuffle")
    steps = list(net.with_settings().steps(*data))
    rows = Replay(net, data, 60).rows()
    assert_array_equal([rows[step.step][0] for step in steps[:8]], [step.x for step in steps[:8]])
    film, told = plots.animate(net, data, frames=2), []
    film.render(lambda *counts: told.append(counts))
    assert told == [(1, 2), (2, 2)]
    ax = film._screen.figure.axes[0]
    assert_array_equal(marked(ax, "current")[0].get_offsets(), [steps[-1].x])
    (arrow,) = marked(ax, "weights")
    along, w = np.subtract(arrow.xy, arrow.xyann), steps[-1].weights[0][0]
    assert_allclose(along / np.linalg.norm(along), w / np.linalg.norm(w))


@pytest.mark.parametrize(
    ("name", "title"), [("typed", "knn"), ("C:\\labs\\pets.csv.gz", "knn on pets"), ("run 0.5", "knn on run 0.5")]
)
def test_a_title_names_the_data_plainly(name, title):
    data = lr.Dataset(name, *lr.dataset("and"))
    assert plots.subject.title_of(lr.network("knn").fit(*data), data) == title


def test_an_unknown_picture_lists_those_that_suit():
    with pytest.raises(lr.SettingError, match=r"Choose from: boundary, confusion, fields, hinton, network, series\."):
        plots.draw(lr.network("knn").fit(*lr.dataset("and")), kind="nonsense")

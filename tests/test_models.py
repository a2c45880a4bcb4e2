"""Model files, and life among scikit-learn's tools."""

import io
import json
import os
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.inspection import DecisionBoundaryDisplay
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import learnrules as lr

MODELS = Path(__file__).parent / "models"
CLASSIFIERS = (
    "perceptron pocket delta nlms backprop madaline knn rbf hebb covariance pseudo-inverse competitive som lvq "
    "boltzmann rbm"
)
REGRESSORS = "delta nlms backprop knn rbf pseudo-inverse"


@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit", "ignore:SettingError occurred during set_params")
@pytest.mark.parametrize(
    ("rule", "task"),
    [(rule, "classify") for rule in CLASSIFIERS.split()] + [(rule, "regress") for rule in REGRESSORS.split()],
)
def test_scikit_learns_checks(rule, task):
    results = check_estimator(lr.network(rule, task=task), on_fail=None, on_skip=None)
    failed = {
        result["check_name"]: str(result["exception"])[:300] for result in results if result["status"] == "failed"
    }
    assert len(results) > 40 and not failed


def test_pipelines_searches_and_displays():
    X, y = lr.dataset("iris")
    assert (
        cross_val_score(
            make_pipeline(StandardScaler(), lr.network("sanger", units=2), lr.network("knn", k=5)), X, y
        ).mean()
        > 0.85
    )
    assert GridSearchCV(lr.network("knn"), {"k": [3, 120]}).fit(X, y).best_params_ == {"k": 3}
    assert (
        GridSearchCV(lr.SingleLayer(lr.rules.Delta()), {"rate": [1e-9, 0.01], "epochs": [5]})
        .fit(X[:100], y[:100])
        .best_params_["rate"]
        == 0.01
    )
    assert set(
        DecisionBoundaryDisplay.from_estimator(
            lr.network("pocket").fit(X[:, 2:], y), X[:, 2:], response_method="predict"
        ).response.flat
    ) == {0, 1, 2}
    assert repr(clone(lr.network("backprop", hidden=[3]))) == "Multilayer('backprop', hidden=[3])"


def test_a_data_frame_is_matched_by_its_column_names(folder):
    frame = pd.DataFrame({"a": [0, 1, 0, 1], "b": [0, 0, 1, 1], "label": ["no", "yes", "no", "no"]})
    lr.network("perceptron").fit(frame[["a", "b"]], frame.label).save("model")
    assert lr.load("model").predict(frame[["b", "label", "a"]]).tolist() == frame.label.tolist()
    with pytest.raises(lr.DataError, match="lacks the columns b"):
        lr.load("model").predict(frame[["a", "label"]])


@pytest.mark.parametrize("name", json.loads((MODELS / "answers.json").read_text()))
def test_a_model_of_format_1_still_opens(name):
    kept, net = json.loads((MODELS / "answers.json").read_text())[name], lr.load(MODELS / name)
    assert net.predict(kept["X"]).ravel().tolist() == pytest.approx(kept["answers"])
    assert_allclose(net.partial_fit(kept["X"], kept["y"]).weights_[-1], kept["weights_after_one_more_pass"], atol=1e-9)


def rewritten(source, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, change(name, old.read(name)))
    return file


def npy(array):
    np.save(file := io.BytesIO(), array)
    return file.getvalue()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda name, content: content.replace(b'"format": 1', b'"format": 3'), "newer"),
        (lambda name, content: content.replace(b'"rule": "backprop"', b'"rule": "mine"'), "--plugin"),
        (lambda name, content: npy(np.array([print], object)) if "npy" in name else content, "damaged"),
        (lambda name, content: content.replace(b'"n_features_in_": 2', b'"n_features_in_": 9'), "do not fit"),
        (lambda name, content: bytes(2**27) if name == "0.npy" else content, "unpack"),
    ],
)
def test_a_model_that_cannot_be_opened_says_why(change, message):
    with pytest.raises(lr.LearnRulesError, match=message):
        lr.load(rewritten(MODELS / "backprop.model", change))


@settings(max_examples=300)
@given(st.data())
def test_any_damage_ends_in_the_model_or_a_clear_error(data):
    content = (MODELS / "backprop.model").read_bytes()
    start, length = data.draw(st.integers(0, len(content))), data.draw(st.sampled_from([0, 1, 9, 10**6]))
    try:
        net = lr.load(io.BytesIO(content[:start] + data.draw(st.binary(max_size=9)) + content[start + length :]))
    except lr.DataError as error:
        assert str(error)
    else:
        assert_allclose(net.weights_[0], lr.load(io.BytesIO(content)).weights_[0])


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError(28, "No space left on device")])
def test_a_failed_save_leaves_the_old_file_whole(folder, monkeypatch, failure):
    def fail(*_):
        raise failure

    (folder / "model").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises((KeyboardInterrupt, lr.DataError)):
        lr.network("hebb").fit(*lr.dataset("and")).save("model")
    assert [(path.name, path.read_bytes()) for path in folder.iterdir()] == [("model", b"old")]

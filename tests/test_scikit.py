"""scikit-learn's scorers, wrappers and pipelines work on classifiers, regressors and transformers."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.ensemble import BaggingClassifier, StackingClassifier, VotingRegressor
from sklearn.feature_selection import RFE
from sklearn.linear_model import LinearRegression
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.multiclass import OneVsOneClassifier, OneVsRestClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from suiting import suited

import learnrules as lr

pytestmark = pytest.mark.filterwarnings("error::UserWarning:sklearn.model_selection._validation")
LEARNERS = [name for name in lr.Rule.catalogue() if not lr.network(name).recurrent]
FEATURES = [name for name, rule in lr.Rule.catalogue().items() if rule.teacher == "rare"]


def short(rule, **settings):
    return lr.network(rule, **{"epochs": 30} if "max_steps" in lr.network(rule).job().offered() else {}, **settings)


@pytest.fixture
def blobs():
    X, y = lr.dataset("blobs:n=60,noise=1")
    return StandardScaler().fit_transform(X), np.array(y)


@pytest.mark.parametrize("rule", LEARNERS)
def test_decision_function_agrees_with_predict_and_serves_roc_auc(rule, blobs):
    X, y = suited(rule, blobs[0]), blobs[1]
    net = short(rule).fit(X, y)
    assert_array_equal(net.decision_function(X) > 0, net.predict(X) == 1)
    assert np.isfinite(cross_val_score(short(rule), X, y, scoring="roc_auc", cv=2)).all()


def test_a_perceptrons_decision_is_its_net_input(blobs):
    X, y = blobs
    net = lr.network("perceptron").fit(X, y)
    assert_allclose(net.decision_function(X), X @ net.weights_[0][0] + net.biases_[0], atol=1e-12)


@pytest.mark.parametrize("rule", ["perceptron", "delta", "backprop", "knn", "rbf", "lvq"])
@pytest.mark.parametrize("wrap", [OneVsRestClassifier, OneVsOneClassifier, CalibratedClassifierCV, BaggingClassifier])
def test_wrappers_of_classifiers(rule, wrap):
    X, y = lr.dataset("blobs:n=90,classes=3")
    assert wrap(short(rule)).fit(X, y).score(X, y) > 0.95


def test_a_search_by_roc_auc_picks_a_rate_that_learns(blobs):
    net = lr.network("delta", epochs=5, weights=[-1, 1])
    assert GridSearchCV(net, {"rate": [1e-9, 0.01]}, scoring="roc_auc").fit(*blobs).best_params_ == {"rate": 0.01}


@pytest.mark.filterwarnings("ignore:The least populated", "ignore:The number of unique classes")
@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("scoring", [None, "r2"])
def test_every_fold_of_a_regression_gives_r2(whole, scoring):
    X, y = lr.dataset(Path(__file__).parent / "data" / "counts.csv")
    y, folds = np.array(y) + (0.0 if whole else 0.5), KFold(5, shuffle=True, random_state=0)
    expected = cross_val_score(LinearRegression(), X, y, cv=folds)
    assert_allclose(cross_val_score(lr.network("delta"), X, y, scoring=scoring, cv=folds), expected, atol=0.002)
    assert cross_val_score(lr.network("delta"), X, y, scoring=scoring).min() > 0.9


def test_a_score_refuses_to_count_amounts_as_classes():
    net = lr.network("knn").fit(np.arange(40)[:, None], np.arange(40) % 20)
    with pytest.raises(lr.DataError, match="look like amounts"):
        net.score([[0], [1]], [1, 25])


def test_wrappers_of_regressors():
    X, y = lr.dataset(Path(__file__).parent / "data" / "house.csv")
    voters = [(rule, lr.network(rule, task="regress")) for rule in ("delta", "backprop")]
    for wrapped in (
        VotingRegressor(voters),
        TransformedTargetRegressor(lr.network("delta"), transformer=StandardScaler()),
    ):
        assert r2_score(y, cross_val_predict(wrapped, X, y)) > 0.98
    assert RFE(voters[0][1], n_features_to_select=1).fit(StandardScaler().fit_transform(X), y).support_.tolist() == [
        True,
        False,
    ]


def test_stacking(blobs):
    assert StackingClassifier([(rule, short(rule)) for rule in ("delta", "knn")], cv=2).fit(*blobs).score(*blobs) > 0.9


@pytest.mark.parametrize("rule", FEATURES)
def test_a_stage_that_finds_features_ignores_the_targets(rule):
    X = np.random.default_rng(0).integers(0, 2, (30, 4)).astype(float)
    y = X @ [1.5, 2, 3, 4]
    stage = make_pipeline(short(rule), LinearRegression()).fit(X, y)[0]
    assert_array_equal(stage.weights_[0], short(rule).fit(X).weights_[0])
    assert hasattr(short(rule).fit(X, y > 5), "classes_")


@pytest.mark.parametrize("rule", [name for name in LEARNERS if hasattr(lr.network(name), "transform")])
def test_frames_and_names_come_out_of_a_transformer(rule, blobs):
    frame, y = pd.DataFrame(blobs[0] > 0, columns=["a", "b"], index=np.arange(60) + 100).astype(float), blobs[1]
    net = clone(short(rule).set_output(transform="pandas"))
    found = net.fit_transform(frame, y)
    assert list(found.index) == list(frame.index) and list(found.columns) == list(net.get_feature_names_out())
    assert_array_equal(found, short(rule).fit_transform(frame, y))
    with sklearn.config_context(transform_output="pandas"):
        both = ColumnTransformer([("net", short(rule), ["a", "b"])]).fit_transform(frame, y)
    assert both.columns[0] == f"net__{rule}0"


def test_metadata_routing(blobs):
    (X, y), weights = blobs, np.arange(60.0)
    with sklearn.config_context(enable_metadata_routing=True):
        pipeline = make_pipeline(short("oja"), short("delta"))
        assert pipeline.fit(X, y).score(X, y) == accuracy_score(y, pipeline.predict(X))
        assert GridSearchCV(short("delta"), {"rate": [0.01]}).fit(X, y).best_score_ > 0.9
        pipeline = make_pipeline(StandardScaler(), short("delta").set_score_request(sample_weight=True))
        pipeline = clone(pipeline).fit(X, y)
        expected = accuracy_score(y, pipeline.predict(X), sample_weight=weights)
        assert pipeline.score(X, y, sample_weight=weights) == pytest.approx(expected)

"""The adapters meet their libraries' own checks, and give hannan's own answers."""

import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx
from river import checks, datasets, dummy, evaluate, linear_model, metrics, preprocessing, stats
from sklearn.datasets import load_diabetes, load_wine
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold, cross_val_score
from sklearn.utils.estimator_checks import check_estimator

import hannan
from hannan.integrations import river
from hannan.integrations.sklearn import OnlineClassifier, OnlineRegressor


def members():
    """The first diverges on raw features."""
    scaled = preprocessing.StandardScaler() | linear_model.LinearRegression()
    return [linear_model.LinearRegression(), scaled, dummy.StatisticRegressor(stats.Mean())]


def as_arrays(stream):
    rows, labels = zip(*stream, strict=True)
    return np.array([[row[name] for name in sorted(row)] for row in rows], dtype=float), np.array(
        labels
    )


@pytest.mark.parametrize("rule", ["auto", "ogd"])
@pytest.mark.parametrize("kind", [OnlineRegressor, OnlineClassifier])
def test_scikit_learns_checks(kind, rule):
    reason = "one pass depends on the rows' order, which this check shuffles"
    unmet = {
        f"check_sample_weight_equivalence_on_{form}_data": reason for form in ("dense", "sparse")
    }
    check_estimator(kind(rule), on_skip=None, expected_failed_checks=unmet)


def test_batches_give_the_model_of_one_pass():
    x, y = load_diabetes(return_X_y=True)
    model = OnlineRegressor(quantile=0.8).fit(-x, y).fit(x[:100], y[:100])
    model.partial_fit(x[100:], y[100:])
    assert_allclose(model.predict(x), hannan.learn(x, y, quantile=0.8).model.predict(x))
    assert_allclose(model.predict(x), x @ model.coef_ + model.intercept_)


def test_one_pass_on_raw_features_scores_like_a_batch_fit():
    folds, data = KFold(shuffle=True, random_state=0), load_diabetes(return_X_y=True, scaled=False)
    ours, exact = (
        cross_val_score(model, *data, cv=folds).mean()
        for model in (OnlineRegressor(), LinearRegression())
    )
    assert ours > exact - 0.02
    assert cross_val_score(OnlineClassifier(), *load_wine(return_X_y=True), cv=folds).mean() > 0.9


def test_the_first_batch_fixes_the_classes():
    model = OnlineClassifier().partial_fit([[1.0], [2.0]], ["b", "b"], classes=["c", "b", "a"])
    before = model.predict_proba([[1.0]])
    assert before.argmax() == 1
    with pytest.raises(ValueError, match="'d' is a new class"):
        model.partial_fit([[1.0], [2.0]], ["a", "d"])
    with pytest.raises(ValueError, match="those of the first call"):
        model.partial_fit([[1.0]], ["a"], classes=["a", "b"])
    assert_array_equal(model.predict_proba([[1.0]]), before)


@pytest.mark.parametrize(
    "model",
    [
        river.Regressor(),
        river.Regressor("ogd"),
        river.Classifier(),
        river.Classifier("ogd"),
        river.Ensemble(members()[1:]),
        river.Ensemble([river.Classifier(), river.Classifier("ogd")]),
    ],
    ids=["regressor", "regressor ogd", "classifier", "classifier ogd", "ensemble", "classifiers"],
)
def test_rivers_checks(model):
    assert not model._unit_test_skips()
    checks.check_estimator(model)


@pytest.mark.parametrize(
    ("model", "stream", "metric"),
    [
        (river.Regressor, datasets.TrumpApproval(), metrics.MSE),
        (river.Classifier, datasets.Phishing(), metrics.LogLoss),
    ],
)
def test_progressive_validation_scores_what_the_audit_does(model, stream, metric):
    audit = hannan.learn(*as_arrays(stream)).audit()
    score = evaluate.progressive_val_score(stream, model(), metric()).get()
    assert score == approx(audit.loss / audit.scored_rows, rel=0.01)  # River skips a first row


def test_a_late_label_is_paired_with_its_own_row():
    rows, asked, unasked = list(datasets.TrumpApproval()), river.Regressor(), river.Regressor()
    evaluate.progressive_val_score(rows, asked, metrics.MAE(), delay=5)
    for x, y in rows:
        unasked.learn_one(x, y)
    assert asked.predict_one(x) == approx(unasked.predict_one(x))


def test_the_ensemble_is_combine_on_its_members_predictions():
    rows, alone, said = list(datasets.TrumpApproval()), members(), []
    for x, y in rows:
        said.append([model.predict_one(x) for model in alone])
        for model in alone:
            model.learn_one(x, y)
    labels, ensemble = as_arrays(rows)[1], river.Ensemble(members())
    expected = np.abs(hannan.combine(np.array(said), labels).forecast - labels).mean()
    assert evaluate.progressive_val_score(rows, ensemble, metrics.MAE()).get() == approx(expected)
    assert abs(ensemble.weights[0]) < 1e-9


@pytest.mark.parametrize("answer", [None, np.nan, np.inf, 1e200])
def test_a_member_without_a_usable_answer_is_absent(answer):
    broken, sound = members()[2], members()[2]
    broken.predict_one = lambda x: answer
    ensemble = river.Ensemble([broken, sound], rule="mlpoly")
    ensemble.learn_one({}, 3.0)
    assert ensemble.predict_one({}) == 3.0


def test_an_ensemble_of_classifiers_is_bayes_rule():
    def classifiers():
        return [river.Classifier(), dummy.PriorClassifier()]

    ensemble, alone, evidence = river.Ensemble(classifiers(), "bayes"), classifiers(), np.ones(2)
    assert metrics.LogLoss().works_with(ensemble) and ensemble.predict_proba_one({}) == {}
    for t, (x, y) in enumerate(datasets.Phishing().take(25)):
        said = [model.predict_proba_one(x) for model in alone]
        if t == 8:  # both have met both classes by now
            ensemble.predict_proba_one(x)
            evidence = np.array(ensemble.weights)
        if t >= 8:
            chances = np.array([each[y] for each in said])
            expected = evidence @ chances / evidence.sum()
            assert ensemble.predict_proba_one(x)[y] == approx(expected, abs=1e-4)
            evidence *= chances
        for model in ensemble, *alone:
            model.learn_one(x, y)


def test_the_ensemble_refuses_classifiers_beside_regressors():
    with pytest.raises(hannan.InputError, match="not both"):
        river.Ensemble([members()[1], preprocessing.StandardScaler() | river.Classifier()])


@pytest.mark.parametrize("extra", ["sklearn", "river"])
def test_without_its_extra_an_adapter_says_what_to_install(extra):
    script = f"import sys; sys.modules[{extra!r}] = None; import hannan.integrations.{extra}"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert f'pip install ".[{extra}]"' in done.stderr.splitlines()[-1]

"""The best affine model and the best constant, against independent solvers."""

import cvxpy as cp
import numpy as np
import polars as pl
import pytest
from pytest import approx
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from support import SHARED, needs_shared

from hannan.losses.label import label_loss, outputs_for
from hannan.regret import linear
from hannan.regret.linear import audit_linear, direct

# A loss, its quantile level and its number of classes.
TASKS = [
    ("square", None, 0),
    ("absolute", None, 0),
    ("pinball", 0.8, 0),
    ("logistic", None, 2),
    ("logistic", None, 4),
]


@pytest.fixture(params=TASKS, ids=str)
def task(request):
    return request.param


@pytest.fixture
def iteratively(monkeypatch):
    monkeypatch.setattr(linear, "is_affordable", lambda *_, **__: False)


def sample(task, seed=0, rows=300, features=4):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(rows, features)) * (rng.random((rows, features)) < 0.6)
    y = x @ rng.normal(size=features) + 2 * rng.standard_t(4, size=rows)
    classes = task[2]
    return x, 1.0 * np.digitize(y, np.arange(classes - 1) - 0.5) if classes else y + 10


def audited(task, x, y, series=None):
    name, level, classes = task
    predictions = np.full((len(y), outputs_for(classes)), 1 / max(classes, 1))
    loss = label_loss(name, level).loss
    return audit_linear(loss, x, y, predictions, series, range(x.shape[1]))


def best(task, x, y, series=None):
    return audited(task, x, y, series).comparators["best_fixed"]


def total(task, scores, y):
    """For logistic loss the first class's score is 0."""
    name, level, classes = task
    if classes:
        scores = cp.hstack([np.zeros((len(y), 1)), scores])
        chosen = cp.multiply(np.eye(classes)[y.astype(int)], scores)
        return cp.sum(cp.log_sum_exp(scores, axis=1)) - cp.sum(chosen)
    short = y - scores[:, 0]
    if name == "square":
        return cp.sum_squares(short)
    return cp.norm1(short) if level is None else cp.sum(level * short + cp.neg(short))


def least(task, x, y):
    design = np.column_stack([x, np.ones(len(y))])
    weights = cp.Variable((design.shape[1], max(task[2] - 1, 1)))
    return cp.Problem(cp.Minimize(total(task, design @ weights, y))).solve(cp.CLARABEL)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_the_losses_are_those_of_a_convex_solver(task, form):
    x, y = sample(task)
    audit = audited(task, form(x), y)
    fixed, constant = audit.comparators["best_fixed"], audit.comparators["best_constant"]
    assert fixed.loss == approx(least(task, x, y), rel=1e-7)
    assert 0 <= fixed.gap < 1e-8 * fixed.loss
    assert constant.loss == approx(least(task, x[:, :0], y), rel=1e-7)
    assert fixed.regret == approx(audit.loss - fixed.loss)


def test_the_runs_own_loss_is_summed(task):
    x, y = sample(task)
    scores = np.zeros((len(y), task[2] - 1)) if task[2] else np.ones((len(y), 1))
    assert audited(task, x, y).loss == approx(total(task, scores, y).value)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("task", TASKS[:4], ids=str)
def test_the_weights_lose_what_is_reported(task, is_wide, request):
    if is_wide:
        request.getfixturevalue("iteratively")
    x, y = sample(task, 1)
    x = np.column_stack([x * [1e-3, 1, 1, 1e3] + [0, 500, 0, 0], np.zeros(len(y))])
    found = best(task, sparse.csr_array(x), y)
    *slopes, intercept = found.weights.values()
    assert total(task, (x @ slopes + intercept)[:, None], y).value == approx(found.loss)


@pytest.mark.parametrize("seed", [2, 5, 8])
def test_scales_offsets_and_redundant_columns_change_nothing(task, seed):
    x, y = sample(task, seed)
    moved = x * [1e-9, 1, 1e9, 1] + [0, 1e6, 0, 0]
    moved = np.column_stack([moved, np.full(len(y), 0.1), -moved[:, 2], x[:, 3] + 1])
    assert best(task, moved, y).loss == approx(least(task, x, y), rel=1e-7)


@pytest.mark.parametrize("is_wide", [False, True])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_each_series_has_its_own_model_and_fills_its_own_gaps(task, form, is_wide, request):
    if is_wide:
        request.getfixturevalue("iteratively")
    (x, y), rng = sample(task, 3, rows=900), np.random.default_rng(3)
    series = rng.choice([0, 2, 3], 900, p=[0.2, 0.3, 0.5])
    x[series == 2] = 5 - x[series == 2]
    x[rng.random(x.shape) < 0.1], y[::13] = np.nan, np.nan
    expected = 0.0
    for rows in (series == np.array([[0], [2], [3]])) & ~np.isnan(y):
        filled = np.where(np.isnan(x[rows]), np.nanmean(x[rows], axis=0), x[rows])
        expected += least(task, filled, y[rows])
    found = best(task, form(x), y, series)
    assert found.loss == approx(expected, rel=2e-3 if is_wide else 1e-7)
    assert found.loss - found.gap <= expected * (1 + 1e-7)


@pytest.mark.parametrize("task", TASKS[1:3], ids=str)
@pytest.mark.parametrize("ties", [False, True])
def test_a_long_series_is_solved_from_the_rows_near_the_fit(task, ties, monkeypatch):
    monkeypatch.setattr(direct, "_LONG", 100)
    x, y = sample(task, 4, rows=3000)
    x, y = (x.round(), y.round()) if ties else (x, y)
    found = best(task, x, y)
    assert found.loss == approx(least(task, x, y), rel=1e-7)
    assert found.gap < 1e-8 * found.loss


def test_with_more_features_than_rows_nothing_need_be_lost(task):
    assert best(task, *sample(task, 5, rows=20, features=40)).loss == approx(0, abs=1e-7)


def test_classes_that_are_partly_separable_or_never_occur():
    task = TASKS[4]
    x, y = sample(TASKS[3], 6)
    x[:40, 0], y[:40] = 50, 2
    found, rest = best(task, x, y), least(TASKS[3], x[40:], y[40:])
    assert found.loss == approx(rest, rel=1e-6)
    assert found.loss - found.gap <= rest * (1 + 1e-7)


@pytest.mark.parametrize("task", [TASKS[0], TASKS[3]], ids=str)
def test_wide_sparse_features_against_least_squares_and_scikit_learn(task, iteratively):
    rng = np.random.default_rng(7)
    x = sparse.random_array((6000, 300), density=0.03, format="csr", rng=rng)
    y = x @ rng.normal(size=300) + 2 * rng.normal(size=6000)
    if task[2]:
        y = 1.0 * (y > 0)
        model = LogisticRegression(alpha=0, solver="newton-cholesky", tol=1e-10).fit(x, y)
        expected = log_loss(y, model.predict_proba(x), normalize=False)
    else:
        expected = np.linalg.lstsq(np.column_stack([x.toarray(), np.ones(6000)]), y)[1][0]
    x.resize(6000, 2**20)
    assert best(task, x, y).loss == approx(expected, rel=1e-6)


def test_without_labels_nothing_is_scored(task):
    audit = audited(task, np.ones((3, 2)), np.full(3, np.nan))
    assert (audit.scored_rows, audit.loss, audit.comparators["best_fixed"].loss) == (0, 0, 0)


@needs_shared
def test_public_streams_are_solved_and_agree_with_the_recorded_figures():
    for peer in pl.read_csv(SHARED / "streams" / "peers.csv").to_dicts():
        table = pl.read_parquet(SHARED / "streams" / f"{peer['stream']}.parquet").cast(float)
        x, y = table.drop("y").to_numpy(), table["y"].to_numpy()
        task = peer["loss"], None, 2 * (peer["loss"] == "logistic")
        found = audited(task, x, y).comparators
        fixed, constant = found["best_fixed"], found["best_constant"]
        *slopes, intercept = fixed.weights.values()
        assert total(task, (x @ slopes + intercept)[:, None], y).value == approx(fixed.loss)
        assert fixed.gap < 1e-6 * fixed.loss
        assert constant.loss / len(y) == approx(peer["constant"], rel=1e-4)
        # The recorded logistic fits are not exact where the classes are nearly separable.
        assert fixed.loss / len(y) == approx(peer["hindsight"], rel=0.02 if task[2] else 1e-4)


def test_a_feature_named_intercept_keeps_its_coefficient():
    x = np.arange(8.0)[:, None]
    audit = audit_linear(label_loss("square").loss, x, 3 * x[:, 0] + 5, 0 * x, None, ["intercept"])
    weights = audit.comparators["best_fixed"].weights
    assert weights == approx({"intercept": 3, "intercept (hannan)": 5})

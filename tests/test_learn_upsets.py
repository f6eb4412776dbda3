"""Synthetic streams that change under the default's feet."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pytest import approx
from scipy import sparse

import hannan
from hannan.compiling import tier

NUMBERS = [{"loss": "square"}, {"loss": "absolute"}, {"quantile": 0.9}]
CLASSES = [{"classes": [0, 1]}, {"classes": [0, 1, 2]}]
OF_FEATURES = ["wakes", "wakes wildly", "unit up", "unit down", "explodes", "huge value"]
OF_LABELS = ["level jumps", "huge first label", "first move is huge"]


def upset(kind, seed=0, rows=900, features=4, classes=()):
    """A linear stream, to which something happens a third of the way in."""
    rng, at = np.random.default_rng(seed), rows // 3
    x = rng.normal(size=(rows, features))
    if kind.startswith("wakes"):
        x[:at, 0] = 0
    y = x[:, :3] @ [2, -1, 0.5] + rng.normal(size=rows) / 2
    x[:, 0] += [7, 1000, 0][seed % 3]
    factor = [1e3, 3, 1e9, 30][seed % 4]
    match kind:
        case "wakes":
            x[:at, 0] += rng.integers(-1, 2, at) * np.spacing(1 + x[0, 0])
        case "wakes wildly" | "huge value":
            x[at, 0] = 1e30
        case "unit up":
            x[at:, 0] *= factor
        case "unit down":
            x[at:, 0] /= factor
        case "explodes":
            x[at:, 0] *= 1.2 ** np.arange(rows - at).clip(max=200)
        case "level jumps":
            y[at:] += factor
        case "huge first label":
            y[seed % 3] = 1e9
        case "first move is huge":
            y[:at], y[at] = 7.1 * (seed % 2), 1e9
    return x, np.digitize(y, [0, 1.5][: len(classes) - 1]).astype(float) if classes else y


def losses(said, y, options):
    if "classes" in options:
        return -np.log(said[np.arange(len(y)), y.astype(int)])
    level, error = options.get("quantile", 0.5), y - said
    if options.get("loss") == "square":
        return error**2
    return np.maximum(level * error, (level - 1) * error)


def learned(x, y, **options):
    run = hannan.learn(x, y, **options)
    return np.asarray(run.probabilities if run.classes else run.forecast)


def late_error(x, y):
    return ((learned(x, y) - y)[-len(y) // 3 :] ** 2).mean()


def running_constant(y, delay, options):
    """The frequencies, mean or quantile of the labels that have arrived."""
    if classes := len(options.get("classes", ())):
        counts = pd.get_dummies(y).cumsum().shift(delay + 1).fillna(0).to_numpy() + 1 / classes
        return counts / counts.sum(axis=1, keepdims=True)
    past = pd.Series(y).expanding()
    is_square = options.get("loss") == "square"
    level = past.mean() if is_square else past.quantile(options.get("quantile", 0.5))
    return level.shift(delay + 1).fillna(0).to_numpy()


@pytest.mark.parametrize("options", NUMBERS + CLASSES, ids=str)
@pytest.mark.parametrize("kind", OF_FEATURES)
def test_no_feature_makes_it_much_worse_than_a_constant(kind, options):
    for seed, (features, delay) in enumerate([(4, 0)] * 4 + [(4, 10)] * 3 + [(260, 0)]):
        x, y = upset(kind, seed, features=features, classes=options.get("classes", ()))
        ours = losses(learned(x, y, delay=delay, **options), y, options)
        constant = losses(running_constant(y, delay, options), y, options)
        assert ours.sum() < 1.2 * constant.sum(), seed


@pytest.mark.parametrize("options", NUMBERS, ids=str)
@pytest.mark.parametrize("kind", OF_FEATURES + OF_LABELS)
def test_a_regressor_stays_near_its_own_constant_member(kind, options):
    for seed in range(3):
        (x, y), model, said = upset(kind, seed, rows=300), hannan.Regressor(**options), []
        for row, label in zip(x, y, strict=True):
            said.append((model.predict(row), model._model.steady.constant[0]))
            model.update(label)
        ours, constant = (losses(each, y, options).sum() for each in np.transpose(said))
        assert ours < 2 * constant, seed


@pytest.mark.parametrize("kind", OF_FEATURES + OF_LABELS)
def test_units_sparse_rows_and_plain_python_change_nothing(kind):
    x, y = upset(kind, rows=240)
    x[::2, 3] = 0
    said = learned(x, y)
    assert_allclose(learned(x * 2.0 ** np.array([-40, 0, 30, 9]), y), said, atol=1e-6)
    assert_allclose(learned(sparse.csr_array(x), y), said, atol=1e-6)
    with tier("python"):
        plain = learned(x, y)
    assert_allclose(plain, said, rtol=1e-5, atol=1e-5)


@pytest.mark.parametrize("features", [4, 260])
@pytest.mark.parametrize("kind", ["wakes", "wakes wildly", "unit up"])
def test_it_goes_on_to_learn_the_new_stream(kind, features):
    x, y = upset(kind, rows=4500, features=features)
    assert late_error(x, y) < 1  # the noise is 0.25, and without the feature it would be 4.25


@pytest.mark.parametrize("seed", [0, 1])
def test_a_wild_label_after_equal_labels_does_no_lasting_harm(seed):
    x, y = upset("first move is huge", seed)
    assert late_error(x, y) < 1.1 * late_error(x, np.where(y == 1e9, y[0], y))


def test_a_feature_that_woke_has_its_true_coefficient():
    model = hannan.learn(*upset("wakes", rows=3000)).model
    assert model.coefficients[0] == approx([2, -1, 0.5, 0], abs=0.06)


@pytest.mark.parametrize("level", [0.0, 1e6])
def test_a_wild_label_among_equal_first_labels_is_forgotten(level):
    x, y = upset("nothing")
    y[:20], y[1] = 0, 1e12
    assert np.abs(learned(x, y + level)[10:] - level).max() < 20


def test_a_trend_is_followed_beyond_the_labels_that_have_arrived():
    x = np.arange(300.0)[:, None]
    assert_allclose(learned(x, 2 * x[:, 0], delay=30)[100:], 2 * x[100:, 0], rtol=0.05)

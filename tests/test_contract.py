"""What every rule must do. The rules are found in the registry."""

import pickle
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import forecasts_and_outcomes

import hannan
from hannan.compiling import tier
from hannan.learners.base import ExpertRule
from hannan.tasks.rules import RULES

VARIANTS = [
    *({"rule": name} for name in RULES),
    *(
        {"rule": name, **options}
        for name, kind in RULES.items()
        if issubclass(kind, ExpertRule)
        for options in ({"gradient": False}, {"quantile": 0.8})
    ),
    {"rule": "auto", "quantile": 0.8},
    {"rule": "auto", "loss": "percentage"},
]


@pytest.fixture(params=VARIANTS, ids=lambda options: "-".join(map(str, options.values())))
def variant(request):
    return request.param


@pytest.fixture(params=["python", "compiled"])
def options(request, variant):
    with tier(request.param):
        yield variant


def forecast(*data, **options):
    return hannan.combine(*data, **options).forecast


def test_the_tiers_agree(variant):
    x, y = forecasts_and_outcomes(0, gaps=True)
    found = []
    for name in "python", "compiled":
        with tier(name):
            run = hannan.combine(x, y, delay=1, **variant)
            found.append((run.forecast, run.weights))
    assert_allclose(found[0][0], found[1][0], rtol=1e-9)
    assert_allclose(found[0][1], found[1][1], atol=1e-9)


def test_weights_are_feasible_and_reproduce_the_forecast(options):
    x, y = forecasts_and_outcomes(1, gaps=True)
    run = hannan.combine(x, y, **options)
    some = ~np.isnan(x).all(axis=1)
    assert_array_equal(np.isfinite(run.forecast), some)
    assert (run.weights[np.isnan(x)] == 0).all()
    rebuilt = np.nansum(run.weights * x, axis=1) + run.offset
    assert_allclose(rebuilt[some], run.forecast[some], rtol=1e-12)
    if options["rule"] not in ("auto", "ridge"):
        assert (run.weights >= 0).all()
        assert_allclose(run.weights[some].sum(axis=1), 1, rtol=1e-12)


@pytest.mark.parametrize("delay", [0, 3])
def test_changing_the_future_never_changes_the_past(options, delay):
    x, y = forecasts_and_outcomes(2, gaps=True)
    before = forecast(x, y, delay=delay, **options)
    x[71:] *= 3
    y[70 - delay :] += 50
    after = forecast(x, y, delay=delay, **options)
    assert_array_equal(after[:71], before[:71])


def test_an_expert_that_has_yet_to_appear_changes_nothing(options):
    x, y = forecasts_and_outcomes(3, gaps=True)
    assert_allclose(
        forecast(x, y, **options)[:40], forecast(x[:40, :-1], y[:40], **options), rtol=1e-11
    )


@pytest.mark.parametrize("delay", [0, 2])
def test_step_by_step_equals_the_whole_table(options, delay):
    x, y = forecasts_and_outcomes(4, gaps=True)
    model, live = hannan.Combiner(**options), []
    for t, row in enumerate(x):
        present = {f"e{k}": value for k, value in enumerate(row) if not np.isnan(value)}
        live.append(model.predict(present, key=t if delay else None))
        if t % 50 == 7:
            model = pickle.loads(pickle.dumps(model))
        if t >= delay:
            model.update(y[t - delay], key=t - delay if delay else None)
    assert_allclose(live, forecast(x, y, delay=delay, **options), rtol=1e-10)


def test_column_order_does_not_matter(options):
    x, y = forecasts_and_outcomes(5, gaps=True)
    x, y, order = x.round(), y.round(), [3, 0, 4, 2, 1]  # whole numbers, so that there are ties
    assert_allclose(forecast(x[:, order], y, **options), forecast(x, y, **options), rtol=1e-9)


@pytest.mark.parametrize("scale", [1e-9, 1e9])
def test_units_do_not_matter(options, scale):
    x, y = forecasts_and_outcomes(6, gaps=True)
    scaled = hannan.combine(x * scale, y * scale, **options)
    assert_allclose(scaled.weights, hannan.combine(x, y, **options).weights, atol=1e-8)


def test_series_are_independent(options):
    parts = [forecasts_and_outcomes(seed, rows=40, gaps=True) for seed in (7, 8)]
    frame = pl.concat(
        pl.DataFrame(x).with_columns(y=y, t=np.arange(40), place=pl.lit(f"p{s}"))
        for s, (x, y) in enumerate(parts)
    )
    together = forecast(frame, "y", time="t", by="place", delay=1, **options)
    apart = np.concatenate([forecast(x, y, delay=1, **options) for x, y in parts])
    assert_allclose(together.to_numpy(), apart, rtol=1e-12)


def test_the_first_forecast_is_the_priors_mean(options):
    x, y = np.array([[10.0, 20, 60]]), [5.0]
    plain, weighted = (20, 10) if options["rule"] == "median" else (30, 18)
    if options["rule"] in ("auto", "convex"):  # without a prior, they lean to the median
        plain, weighted = (30 + 3 * 20) / 4, (3 * 18 + 20) / 4
    assert forecast(x, y, **options)[0] == pytest.approx(plain)
    assert forecast(x, y, prior=[6, 3, 1], **options)[0] == pytest.approx(weighted)


def test_a_nan_does_not_poison_later_forecasts(options):
    x, y = forecasts_and_outcomes(9)
    x[3, 1] = y[5] = np.nan
    without_that_row = forecast(np.delete(x, 5, axis=0), np.delete(y, 5), **options)
    assert np.isfinite(without_that_row).all()
    assert_allclose(np.delete(forecast(x, y, **options), 5), without_that_row, rtol=1e-12)


@pytest.mark.parametrize("case", ["single", "tied", "perfect", "all perfect", "all zero"])
def test_degenerate_experts_give_sound_forecasts(options, case):
    if case == "all zero" and options.get("loss") == "percentage":
        options = options | {"loss": "absolute"}
    x, y = forecasts_and_outcomes(10)
    x, y = {
        "single": (x[:, :1], y),
        "tied": (x[:, [0, 0, 0]], y),
        "perfect": (np.column_stack([x, y]), y),
        "all perfect": (np.column_stack([y, y]), y),
        "all zero": (0 * x, 0 * y),
    }[case]
    run = hannan.combine(x, y, **options)
    assert np.isfinite(run.weights).all()
    assert np.abs(run.forecast - y).mean() <= 1.1 * np.abs(x - y[:, None]).mean(axis=0).max() + 1e-9


def test_a_newcomer_gets_at_most_its_share_on_arrival(options):
    rng = np.random.default_rng(11)
    x = 20 + rng.normal(size=(500, 5))  # the mix beats each expert, so regrets run negative
    x[:-2, 4] = np.nan
    weights = hannan.combine(x, np.full(500, 20.0), **options).weights
    assert weights[-2, 4] <= (0.3 if options["rule"] in ("auto", "convex") else 0.2 + 1e-9)


def test_a_second_process_compiles_nothing():
    script = """if True:
        import hannan, hannan.compiling, hannan.tasks.rules
        compiled = []
        hannan.compiling.on_compile.append(lambda: compiled.append(1))
        for rule in hannan.tasks.rules.RULES:
            hannan.combine([[1, 2], [2, 4], [3, 3]], [1, 2, 3], rule=rule).audit()
            hannan.Combiner(rule).predict([1, 2])
        print(len(compiled))
    """
    for _ in range(2):
        done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert done.stdout == "0\n", done.stderr

"""The default rule, and pooling."""

import json

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import SHARED, forecasts_and_outcomes, needs_shared

import hannan


def ratio_to_mean(x, y, rows=slice(None), **options):
    errors = hannan.combine(x, y, **options).forecast - y, np.nanmean(x, axis=1) - y
    return (errors[0][rows] ** 2).sum() / (errors[1][rows] ** 2).sum()


@needs_shared
@pytest.mark.parametrize(
    "name", ["insurgency", "national_load", "tourism_quarterly", "regional_load", "weekly_load"]
)
def test_the_default_beats_every_peer_on_these_real_tables(name):
    (table,) = (SHARED / "forecasts").rglob(f"{name}.parquet")
    task = json.loads(table.with_name("tasks.json").read_text())[name]
    roles = {role: task[role] for role in ("by", "pool", "id", "loss")}
    audit = hannan.combine(table, "y", time="time", known_at="known_at", **roles).audit(switches=0)
    assert audit.loss / audit.comparators["mean"].loss < min(task["peers"].values())
    assert audit.guarantee.verdict == "holds"


def test_it_loses_little_where_the_mean_is_best():
    rng = np.random.default_rng(0)
    assert ratio_to_mean(rng.normal(size=(2000, 8)) / 2, rng.normal(size=2000)) < 1.005


def test_it_corrects_a_bias_that_all_experts_share():
    x, y = forecasts_and_outcomes(1, rows=400)
    x = y[:, None] + 2 + (x - y[:, None]) / 4
    assert ratio_to_mean(x, y) < 0.05
    assert ratio_to_mean(x, y, rule="convex") > 0.5


@pytest.mark.parametrize("experts", [100, 300])
def test_many_near_identical_and_mostly_absent_experts(experts):
    rng = np.random.default_rng(2)
    x, y = forecasts_and_outcomes(2, rows=300, experts=2)
    x = np.repeat(x, experts // 2, axis=1) + 1e-9 * rng.normal(size=(300, experts))
    x[:, 1:][rng.random((300, experts - 1)) < 0.9] = np.nan
    assert ratio_to_mean(x, y) < 1


@pytest.mark.parametrize("rule", ["auto", "convex"])
@pytest.mark.parametrize("experts", [2, 3, 8])
@pytest.mark.parametrize("row", [0, 2, 60])
@pytest.mark.parametrize("factor", [800, -1e9])
def test_a_wild_forecast_harms_neither_its_row_nor_later_ones(rule, experts, row, factor):
    x, y = forecasts_and_outcomes(3, rows=200, experts=experts)
    x[row, 0] = np.nan
    without = hannan.combine(x, y, rule=rule).forecast
    x[row, 0] = factor * y[row]
    run = hannan.combine(x, y, rule=rule)
    assert_allclose(run.forecast, without, rtol=1e-9)
    assert run.weights[row, 0] == 0
    assert run.audit().guarantee.verdict == "holds"


def test_a_row_whose_only_forecast_is_wild_does_not_harm_later_rows():
    x, y = forecasts_and_outcomes(4, rows=300)
    clean = ratio_to_mean(x, y, slice(101, None))
    x[100] = 800 * y[100], *[np.nan] * 4
    assert ratio_to_mean(x, y, slice(101, None)) < 1.1 * clean


def test_a_lone_expert_who_sees_a_jump_is_soon_followed():
    x, y = forecasts_and_outcomes(5, rows=200)
    y[100:] += 1000
    x[100:, 0] += 1000
    assert np.abs(hannan.combine(x, y).forecast - y)[130:].mean() < 50


@pytest.mark.parametrize("loss", ["square", "absolute", "log"])
def test_it_stays_within_the_range_seen_so_far(loss):
    rng = np.random.default_rng(6)
    chance = np.sin(np.arange(600) / 20).clip(0.001, 0.999)
    y = 1.0 * (rng.random(600) < chance)
    x = (0.2 + 0.6 * chance[:, None] + rng.normal(size=(600, 4)) / 10).clip(0.01, 0.99)
    forecast = hannan.combine(x, y, loss=loss).forecast
    seen = np.column_stack([x, np.append(x[0, 0], y[:-1])])
    assert (forecast >= np.minimum.accumulate(seen.min(axis=1))).all()
    assert (forecast <= np.maximum.accumulate(seen.max(axis=1))).all()
    assert (forecast < x.min(axis=1)).any()


def test_the_offset_is_only_the_correction_and_the_weights_add_up_to_one():
    x, y = forecasts_and_outcomes(7, rows=300)
    run = hannan.combine(x + 1e4, y + 1e4)
    assert_allclose(run.weights.sum(axis=1), 1, atol=1e-9)
    assert np.abs(run.offset).max() < 5
    assert_allclose(run.weights, hannan.combine(x, y).weights, atol=1e-6)
    assert run.weights_frame().columns[-1] == "offset"


def hostile(seed, delay):
    """Outcomes that turn against whichever expert the known outcomes favour."""
    rng = np.random.default_rng(seed)
    y = np.sign(np.sin(np.pi * (np.arange(600) + 0.5) / (delay + 1))) * rng.uniform(0.5, 1, 600)
    return np.tile([-1.0, 0.2, 1.0], (600, 1)), y


@pytest.mark.parametrize("delay", [0, 1, 7, 1000])
@pytest.mark.parametrize("options", [{}, {"quantile": 0.1}, {"rule": "convex", "prior": [9, 1, 1]}])
def test_the_bound_holds_with_delays_and_covers_the_plain_mean_and_median(delay, options):
    for x, y in hostile(0, delay), forecasts_and_outcomes(8, experts=3, gaps=True):
        audit = hannan.combine(x, y, delay=delay, **options).audit()
        assert audit.guarantee.verdict == "holds"
        for plain in "mean", "median":
            assert audit.comparators[plain].regret <= audit.regret + 1e-9


def test_a_top_layer_that_learns_nothing_is_caught():
    x, y = forecasts_and_outcomes(9, rows=5000)
    run = hannan.combine(pl.DataFrame(x + 5).with_columns(y=y), "y")
    results = run._results
    blend = results._outputs.caches @ [1 / 3, 1 / 3, 1 / 3]
    results._outputs = results._outputs._replace(issued=blend[:, None])
    assert run.audit().guarantee.verdict == "violated"


def panel(seed, series=30, rounds=12):
    """Short series of very different sizes, in all of which the expert `a` is best."""
    rng = np.random.default_rng(seed)
    place, time = np.divmod(np.arange(series * rounds), rounds)
    size, y = 10.0 ** (place % 5), rng.normal(size=len(time))
    noise = {
        name: spread * rng.normal(size=len(y))
        for name, spread in zip("abc", (0.2, 1, 1), strict=True)
    }
    columns = {"y": y * size, **{name: (y + each) * size for name, each in noise.items()}}
    return pl.DataFrame({"land": place % 2, "place": place, "time": time, **columns})


POOLED = {"time": "time", "by": ["land", "place"], "pool": "place"}


@pytest.fixture(params=["auto", "mlpoly", "ridge"])
def rule(request):
    return request.param


def test_pooling_helps_short_series_and_its_weights_reproduce_the_forecast(rule):
    table = panel(0)
    pooled = hannan.combine(table, "y", rule=rule, **POOLED)
    apart = hannan.combine(table, "y", rule=rule, **POOLED | {"pool": None})
    size = 10.0 ** (table["place"] % 5)
    losses = [(((run.forecast - table["y"]) / size) ** 2).sum() for run in (pooled, apart)]
    assert losses[0] < 0.95 * losses[1]
    rebuilt = (pooled.weights * table.select(*"abc")).sum_horizontal() + pooled.offset
    assert_allclose(rebuilt, pooled.forecast, rtol=1e-9, atol=1e-9)


def test_pools_are_independent_and_ignore_row_order_and_each_series_units(rule):
    table = panel(1)
    whole = hannan.combine(table, "y", rule=rule, **POOLED).forecast
    changed = table.with_columns(
        pl.col("y", *"abc") * pl.when(place=4).then(1e6).otherwise(1),
        expected=whole * np.where(table["place"] == 4, 1e6, 1),
    )
    part = changed.filter(land=0).sample(fraction=1, shuffle=True, seed=0)
    run = hannan.combine(part, "y", rule=rule, ignore="expected", **POOLED)
    assert_allclose(run.forecast, part["expected"], rtol=1e-7)


@pytest.mark.parametrize("delay", [0, 2])
def test_pooling_does_not_look_ahead(rule, delay):
    table = panel(2).sample(fraction=0.8, seed=0).sort("place", "time")
    known = pl.col("time").shift(-1 - delay).over("place").fill_null(99)
    later = table.with_columns(
        y=pl.when(known > 6).then(1e3).otherwise("y"),
        a=pl.when(pl.col("time") > 6).then(7).otherwise("a"),
    )
    before, after = (
        hannan.combine(t, "y", rule=rule, delay=delay, **POOLED).forecast for t in (table, later)
    )
    assert_array_equal(before.filter(table["time"] <= 6), after.filter(table["time"] <= 6))
    assert not before.equals(after)


def test_holding_few_series_at_a_time_changes_nothing(monkeypatch):
    table = panel(3)
    for options in POOLED, POOLED | {"pool": None}:
        whole = hannan.combine(table, "y", delay=1, **options).forecast
        with monkeypatch.context() as patch:
            patch.setattr("hannan.protocol.banks._BYTES_TO_A_BANK", 1)
            assert hannan.combine(table, "y", delay=1, **options).forecast.equals(whole)


@pytest.mark.parametrize("delay", [0, 7])
def test_one_outlying_outcome_does_not_echo(delay):
    x, y = forecasts_and_outcomes(10, rows=400)
    clean = ratio_to_mean(x, y, slice(101, None), delay=delay)
    y[100] *= 800
    assert ratio_to_mean(x, y, slice(101, None), delay=delay) < max(1.1 * clean, 1.05)


def test_late_outcomes_from_the_rise_of_a_wave_do_little_harm_after_its_peak():
    """The experts run three rounds behind, so what they teach is wrong by the time it is known."""
    rng = np.random.default_rng(19)
    series, time = np.divmod(np.arange(160 * 30), 30)
    late, y = (100 + 1000 * np.exp(-(((t - 12 - series % 7) / 5) ** 2)) for t in (time - 3, time))
    x = late[:, None] * np.exp(0.2 * rng.normal(size=(len(y), 6)))
    table = pl.DataFrame(x).with_columns(y=y, series=series, time=time)
    audit = hannan.combine(table, "y", by="series", time="time", delay=4).audit()
    assert audit.loss < 1.045 * audit.comparators["mean"].loss


def seasonal_counts(seed):
    rng = np.random.default_rng(seed)
    level = 1 + 1000 * np.exp(-(((np.arange(156) % 52 - 26) / 4) ** 2))
    x = level[:, None] * np.exp(0.2 * rng.normal(size=(156, 5)))
    return x, 1.0 + rng.poisson(level * np.exp(0.2 * rng.normal(size=156)))


def test_late_corrections_from_a_peak_do_not_swamp_a_trough():
    audit = hannan.combine(*seasonal_counts(0), loss="percentage", delay=10).audit()
    assert audit.loss < 1.1 * audit.comparators["mean"].loss


def test_wild_forecasts_are_caught_in_a_trough_a_dry_spell_and_long_after_a_spike():
    x, y = seasonal_counts(0)
    x[104, 1] = 800 * y[104]
    assert hannan.combine(x, y).weights[104, 1] == 0
    assert hannan.combine([[0, 0, 0, 0]] * 30 + [[0, 0, 0, 4000]], [0] * 31).forecast[-1] == 0
    assert hannan.combine([[0, 0, 0, 5, 4000]], [5]).forecast[0] == 1.25 / 4
    x, y = forecasts_and_outcomes(11, rows=2000)
    y[10] = x[1900, 1] = 2000
    assert hannan.combine(x, y).weights[1900, 1] == 0


def test_the_one_expert_who_foresees_a_recurring_peak_is_heard():
    x, y = forecasts_and_outcomes(12, rows=1000)
    y[::50] += 100
    x[::50, 0] += 100
    assert np.abs(hannan.combine(x, y).forecast - y)[500::50].mean() < 20


def load(seed, rows=300):
    """A level near 1,000, and four experts of whom the first is the best."""
    rng = np.random.default_rng(seed)
    y = 1000 + 300 * np.sin(np.arange(rows) / 9) + 10 * rng.normal(size=rows)
    return y[:, None] + rng.normal(size=(rows, 4)) * [40, 80, 80, 120], y


@pytest.mark.parametrize("blank", [0, -999])
@pytest.mark.parametrize("expert", [0, 3])
def test_a_model_that_sends_blanks_counts_as_absent(expert, blank):
    x, y = load(13)
    x[200:205, expert] = np.nan
    without = hannan.combine(x, y).forecast
    x[200:205, expert] = blank
    assert_allclose(hannan.combine(x, y).forecast, without, rtol=1e-9)


@pytest.mark.parametrize("stuck", [0, -999, 9999])
@pytest.mark.parametrize("delay", [0, 2])
def test_a_stuck_meter_does_not_spoil_the_next_month(stuck, delay):
    x, y = load(14)
    broken = np.where((np.arange(300) // 10) == 20, stuck, y)
    clean, found = (
        np.abs(hannan.combine(x, each, delay=delay).forecast - y)[210:240].mean()
        for each in (y, broken)
    )
    assert found < 1.3 * clean


@pytest.mark.parametrize("shift", [200, -2000, 20_000])
def test_a_true_shift_that_no_expert_sees_is_followed(shift):
    x, y = load(15)
    y[200:] += shift
    assert np.abs(hannan.combine(x, y).forecast - y)[210:220].mean() < abs(shift) / 4


def test_a_constant_outcome_is_believed_once_it_has_outlasted_the_past():
    x, y = load(16)
    y[50:] = 0
    assert np.abs(hannan.combine(x, y).forecast[-50:]).mean() < 100


def test_where_every_expert_has_been_right_to_say_zero_the_forecast_is_zero():
    x, y = load(17)
    day = np.arange(300) % 24 >= 12
    x, y = x * day[:, None], 1.3 * y * day
    assert (hannan.combine(x, y).forecast[~day] == 0).all()
    assert (hannan.combine(x, y + 50).forecast[~day][24:] > 0).mean() > 0.5


@pytest.mark.parametrize("rule", ["auto", "convex"])
def test_rounding_is_not_magnified(rule):
    x, y = forecasts_and_outcomes(18, rows=3000, experts=50)
    forwards, backwards = (hannan.combine(each, y, rule=rule).forecast for each in (x, x[:, ::-1]))
    assert_allclose(forwards, backwards, rtol=1e-10)

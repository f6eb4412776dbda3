"""Context: what is known about a row when it is forecast. The data is synthetic."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import forecast_table, forecasts_and_outcomes
from support import shops as panel_of_shops

import hannan
from hannan.errors import InputError


def shops(rounds=300, series=1):
    """`a` is right in the sun and `b` in the rain, and nobody foresees a sale."""
    rng = np.random.default_rng(0)
    shop, time = np.divmod(np.arange(series * rounds), rounds)
    sunny, sale = rng.random(len(time)) < 0.5, rng.random(len(time)) < 0.2
    usual, noise = 50 + rng.normal(size=len(time)), rng.normal(size=(3, len(time)))
    return pl.DataFrame(
        {
            "shop": shop,
            "t": time,
            "sky": np.where(sunny, "sun", "rain"),
            "sale": sale,
            "y": usual + 2 * sale + noise[2] / 4,
            "a": usual + 2 * noise[0] * ~sunny,
            "b": usual + 2 * noise[1] * sunny,
        }
    )


TOLD = {"time": "t", "by": "shop", "context": ["sky", "sale"]}


def forecast(table, **options):
    return hannan.combine(table, "y", **TOLD | options).forecast.to_numpy()


def test_the_weights_and_the_correction_follow_the_context():
    table = shops(2000)
    run, late = hannan.combine(table, "y", **TOLD), table["t"] >= 1000
    blind = forecast(table.drop("sky", "sale"), context=None)
    errors = [((each - table["y"]).filter(late) ** 2).mean() for each in (run.forecast, blind)]
    assert errors[0] < 0.3 * errors[1]
    on_a, sunny = run.weights["a"], table["sky"] == "sun"
    assert on_a.filter(late & sunny).mean() > 0.8 > 0.2 > on_a.filter(late & ~sunny).mean()
    offsets = [run.offset.filter(late & (table["sale"] == on)).mean() for on in (True, False)]
    assert 1 < offsets[0] - offsets[1] < 2.2
    assert_allclose(run.weights.select("a", "b").sum_horizontal(), 1, atol=1e-9)


def test_a_rare_event_with_a_large_effect_is_soon_allowed_for():
    rng, rows = np.random.default_rng(3), np.arange(4000)
    event = rows % 20 == 7
    y = rng.normal(size=4000) + 3 * event
    table = pl.DataFrame(rng.normal(size=(4000, 4)) / 2)
    table = table.with_columns(y=y, event=event, series=rows // 400)
    forecast = hannan.combine(table, "y", by="series", context="event").forecast.to_numpy()
    assert forecast[event & (rows % 400 > 100)].mean() > 2


def test_numbers_under_a_keys_name_are_categories():
    rng = np.random.default_rng(1)
    store = rng.integers(20, size=300)
    table = shops().with_columns(y=pl.col("y") + rng.normal(0, 8, 20)[store])
    whole, as_floats, as_text = (
        forecast(table.with_columns(store=codes), context="store", ignore=["sky", "sale"])
        for codes in (pl.Series(store), pl.Series(store * 1.0), "s" + pl.Series(store).cast(str))
    )
    assert_allclose(whole, as_text)
    assert_allclose(as_floats, as_text)


def test_useless_context_costs_little():
    table, rng = shops(2000), np.random.default_rng(1)
    noisy = table.with_columns(u=rng.normal(size=2000), v=rng.choice(list("abcde"), 2000))
    found = forecast(noisy.drop("sky", "sale"), context=["u", "v"])
    blind = forecast(table.drop("sky", "sale"), context=None)
    y = table["y"].to_numpy()
    assert ((found - y) ** 2).sum() < 1.005 * ((blind - y) ** 2).sum()


def test_the_weekday_serves_unasked():
    table = shops(1400).with_columns(
        day=pl.Series([date(2020, 1, 6) + timedelta(days) for days in range(1400)]),
        a=pl.col("y") + (pl.col("a") - 50) * (pl.col("t") % 7 < 3),
        b=pl.col("y") + (pl.col("b") - 50) * (pl.col("t") % 7 >= 3),
    )
    dated, counted = (
        ((hannan.combine(table[time, "y", "a", "b"], "y", time=time).forecast - table["y"]) ** 2)
        for time in ("day", "t")
    )
    assert dated[700:].mean() < 0.5 * counted[700:].mean()


def test_an_id_remembers_its_own_errors():
    table = shops(40, series=20).drop("sky", "sale")
    table = table.with_columns(pl.col("y") + 4 * (pl.col("shop") % 2))
    found = forecast(table, by=None, id="shop", context=None)
    assert np.abs(found - table["y"].to_numpy())[table["t"] > 20].mean() < 1.5


def test_every_form_of_a_table_gives_the_same_forecasts(tmp_path):
    table = shops(40, series=3)
    whole = forecast(table)
    table.write_csv(tmp_path / "shops.csv")
    assert_allclose(forecast(tmp_path / "shops.csv", context=["sale", "sky"]), whole, rtol=1e-9)
    assert_allclose(forecast(table, parts=2), whole, rtol=1e-9)
    assert_allclose(forecast(table.cast({"sky": pl.Categorical, "sale": int})), whole, rtol=1e-9)
    long = table.unpivot(["a", "b"], index=["shop", "t", "sky", "sale", "y"])
    assert_allclose(forecast(long, model="variable", value="value"), whole, rtol=1e-9)


def test_a_state_remembers_the_context_of_waiting_rows(tmp_path):
    table, state = shops(12, series=2), tmp_path / "job.hannan"
    whole = forecast(table)
    for t in range(12):
        today = table.filter(t=t)
        found = forecast(today.with_columns(y=pl.lit(None, float)), state=state)
        assert_allclose(found, whole[table["t"] == t], rtol=1e-9)
        hannan.combine(today["shop", "t", "y"], "y", state=state, **TOLD)
    with pytest.raises(InputError, match="--context is sky in this run"):
        forecast(table.drop("sale"), context="sky", state=state)


def test_a_live_combiner_agrees_and_saves_its_context(tmp_path):
    table, model, found = shops(30), hannan.Combiner(), []
    for row in table.iter_rows(named=True):
        context = {"sky": row["sky"], "sale": row["sale"]}
        found.append(model.predict({"a": row["a"], "b": row["b"]}, context=context))
        model.save(tmp_path / "live.hannan")
        model = hannan.Combiner.load(tmp_path / "live.hannan")
        model.update(row["y"])
    assert_allclose(found, forecast(table), rtol=1e-9)


def test_context_may_first_come_while_a_row_waits():
    model = hannan.Combiner()
    model.predict([1.0, 3.0], key="early")
    assert model.predict([1.0, 3.0], context={"sky": "sun", "wind": None}) == 2
    model.update(3.0, key="early")
    model.update(3.0)
    assert 2 < model.predict([1.0, 3.0]) < 3


def test_bad_context_is_named():
    table = shops(20).with_columns(sale=pl.Series(["1"] * 19 + ["l"]))
    with pytest.raises(InputError, match="sale"):
        forecast(table)
    with pytest.raises(InputError, match="both --target and --context"):
        forecast(shops(20), context="y")
    with pytest.raises(InputError, match="by name"):
        hannan.Combiner().predict([1, 2], context=[1])


def backtest():
    table = shops(10, series=8).drop("sky", "sale")
    return table.rename({"shop": "unique_id", "t": "cutoff"}).with_columns(ds=pl.col("cutoff") + 1)


def test_a_nixtla_frame_is_pooled_unless_its_series_are_named():
    found = hannan.combine(backtest()).forecast
    assert found.equals(hannan.combine(backtest(), pool="unique_id").forecast)
    assert not found.equals(hannan.combine(backtest(), by="unique_id").forecast)
    assert_allclose(hannan.combine(backtest(), parts=2).forecast, found, rtol=1e-9)


def test_a_job_that_began_without_a_pool_goes_on_so(tmp_path):
    table, state = backtest(), tmp_path / "job.hannan"
    early, apart = table["cutoff"] < 6, hannan.combine(table, by="unique_id").forecast
    hannan.combine(table.filter(early), by="unique_id", state=state)
    found = hannan.combine(table.filter(~early), state=state).forecast
    assert_allclose(found, apart.filter(~early), rtol=1e-9)


@pytest.mark.parametrize("options", [{}, {"round": "day"}, {"by": "k", "parts": 2}])
def test_the_calendar_is_that_of_the_rows_own_clock(options):
    """Across the change of clocks in spring, whether the zone is a type or an offset in text."""
    hours = pl.datetime_range(
        pl.datetime(2024, 3, 27),
        pl.datetime(2024, 4, 4),
        "3h",
        time_zone="Europe/Berlin",
        eager=True,
    )
    x, y = forecasts_and_outcomes(3, rows=len(hours), experts=3)
    forms = hours.dt.replace_time_zone(None), hours, hours.dt.strftime("%FT%T%:z")
    keys = {"k": 1} if "by" in options else {}
    wall, *zoned = (
        hannan.combine(forecast_table(x, y, t=form, **keys), "y", **options).forecast
        for form in forms
    )
    assert_allclose(*zoned)
    if "round" not in options:  # whose rows are told apart by the hours since its start
        assert_allclose(zoned[0], wall)


def test_a_nixtla_frame_whose_id_has_another_name_is_read_alike():
    frame = (
        panel_of_shops(count=6)
        .drop("region")
        .rename({"day": "cutoff"})
        .with_columns(ds=pl.col("cutoff") + 1)
    )
    usual = hannan.combine(frame.rename({"shop": "unique_id"}))
    assert_allclose(hannan.combine(frame, by="shop").forecast, usual.forecast)
    apart = hannan.combine(frame.rename({"shop": "unique_id"}), by="unique_id")
    assert_allclose(hannan.combine(frame, by="shop", known_at="ds").forecast, apart.forecast)

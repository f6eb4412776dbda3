"""The future's forecasts are those that its rows would get at the end of the table."""

import pickle
from functools import partial

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from polars.testing import assert_frame_equal
from support import ROOT, forecasts_and_outcomes, shops
from typer.testing import CliRunner

import hannan
from hannan import InputError
from hannan.cli import app

WINDOWS = pl.read_csv(ROOT / "tests/tables/data/cross_validation.csv", try_parse_dates=True)
PLAN = ROOT / "examples" / "plan"
BY_SHOP = {"target": "y", "time": "day", "by": ["region", "shop"], "rule": "mlpoly"}


def nixtla():
    """Earlier windows, the last as `forecast` gives it, and the table that holds them all."""
    is_last = pl.col("cutoff") == WINDOWS["cutoff"].max()
    whole = WINDOWS.with_columns(y=pl.when(pl.col("ds") <= WINDOWS["cutoff"].max()).then("y"))
    return whole.filter(~is_last), whole.filter(is_last).drop("cutoff", "y"), whole, is_last


@pytest.mark.parametrize("parts", [1, 2])
@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("rule", ["mlpoly", "auto"])
def test_a_nixtla_forecast_needs_no_cutoff(rule, saved, parts, tmp_path):
    past, future, whole, is_last = nixtla()
    options, state = {"rule": rule, "interval": 0.8}, tmp_path / "job" if saved else None
    wanted = hannan.combine(whole, **options).to_frame().filter(is_last).drop("cutoff", "y")
    wanted = wanted.rename({"lower": "forecast-lo-80", "upper": "forecast-hi-80"})
    wanted = wanted.select("unique_id", "ds", "^forecast.*$")
    run = hannan.combine(past, **options, state=state, parts=parts)
    before = state and state.read_bytes()
    for each in run, run, pickle.loads(pickle.dumps(run)):
        assert_frame_equal(each.predict(future), wanted, rel_tol=1e-9)
    if state:
        assert_frame_equal(hannan.predict(future, state=state), wanted, rel_tol=1e-9)
        assert state.read_bytes() == before


def test_no_outcome_from_after_the_futures_first_date_is_used():
    _, future, _, is_last = nixtla()
    run = hannan.combine(WINDOWS.filter(~is_last), rule="mlpoly")
    wanted = hannan.combine(WINDOWS, rule="mlpoly").to_frame().filter(is_last)["forecast"]
    assert_allclose(run.predict(future)["forecast"], wanted)


def test_pandas_keeps_its_index_and_a_file_may_have_been_the_past(tmp_path):
    past, future, *_ = nixtla()
    past.write_csv(tmp_path / "past.csv")
    run = hannan.combine(tmp_path / "past.csv", rule="mlpoly")
    indexed = future.to_pandas().set_index("unique_id")
    found = run.predict(indexed)
    assert found.index.equals(indexed.index) and list(found) == ["ds", "forecast"]
    assert found["ds"].equals(indexed["ds"])
    assert_allclose(found["forecast"], run.predict(future)["forecast"])


@pytest.mark.parametrize("where", [{}, {"parts": 4}, {"state": 1}, {"state": 1, "parts": 4}])
@pytest.mark.parametrize("more", [{}, {"pool": "shop"}, {"delay": 2}, {"quantile": 0.9}])
def test_models_and_series_may_come_and_go(more, where, tmp_path):
    table = shops(count=8, days=20)
    past = table.filter(pl.col("day") < 18, pl.col("shop") != 3)
    future = table.filter(pl.col("day") >= 18, pl.col("shop") != 5).rename({"d": "new"})
    whole = pl.concat([past, future.drop("y")], how="diagonal")
    wanted = hannan.combine(whole, **BY_SHOP, **more).forecast.tail(len(future))
    where = where | ({"state": tmp_path / "job"} if "state" in where else {})
    found = hannan.combine(past, **BY_SHOP, **more, **where).predict(future)
    assert found.columns == ["region", "shop", "day", "forecast"]
    assert_allclose(found["forecast"], wanted)


def test_arrays_and_tables_without_times():
    x, y = forecasts_and_outcomes(0, rows=30)
    whole = hannan.combine(x, np.append(y[:27], [np.nan] * 3), rule="mlpoly", interval=0.9)
    found = hannan.combine(x[:27], y[:27], rule="mlpoly", interval=0.9).predict(x[27:])
    assert_allclose(found.T, [whole.forecast[27:], whole.lower[27:], whole.upper[27:]])
    frame = pl.DataFrame(x).with_columns(n=pl.int_range(30))
    for table, target in (frame, y[:27]), (frame.with_columns(y=y), "y"):
        run = hannan.combine(table[:27], target, rule="mlpoly")
        assert_allclose(run.predict(frame[27:])["forecast"], whole.forecast[27:])


@pytest.mark.parametrize("saved", [False, True])
def test_a_long_table_of_quantiles(saved, tmp_path):
    table = shops(count=2, days=12, gaps=False).join(pl.DataFrame({"q": [0.1, 0.9]}), how="cross")
    table = table.with_columns(y=pl.when(pl.col("day") < 11).then("y"))
    long = table.unpivot(list("abcd"), index=["region", "shop", "day", "q", "y"])
    options = BY_SHOP | {"quantile": "q", "model": "variable", "value": "value"}
    wanted = hannan.combine(long, **options).to_frame().filter(day=11)["forecast"]
    state = tmp_path / "job" if saved else None
    run = hannan.combine(long.filter(pl.col("day") < 11), **options, state=state)
    assert_allclose(run.predict(long.filter(day=11).drop("y"))["forecast"], wanted)


def test_rows_that_await_their_outcomes_are_forecast_anew():
    table = shops(count=2, days=12, gaps=False)
    table = table.with_columns(y=pl.when(pl.col("day") < 11).then("y"))
    run = hannan.combine(table, **BY_SHOP)
    assert_allclose(run.predict(table.filter(day=11))["forecast"], run.forecast.tail(2))


def test_a_bad_future_is_refused_in_its_own_terms():
    past, future, *_ = nixtla()
    run = hannan.combine(past, rule="mlpoly")
    for bad, problem in [
        (future.drop("unique_id"), "no column 'unique_id'"),
        (future.select("unique_id", "ds", other=pl.lit(1.0)), "none of the experts 'Naive'"),
        (future.with_columns(Naive=np.inf), "row 0, column 'Naive'"),
        (future.with_columns(pl.col("ds").dt.offset_by("-9y")), "row 0, column 'ds'"),
        (np.ones((1, 3)), "a frame or a file"),
    ]:
        with pytest.raises(InputError, match=problem):
            run.predict(bad)


def test_the_command_writes_the_future_and_weights_that_give_it(tmp_path):
    out, weights, state = (tmp_path / name for name in ("o.csv", "w.csv", "job"))
    future = pl.read_csv(PLAN / "future.csv")
    shared = f"--future={PLAN}/future.csv", f"--state={state}", f"--out={out}"
    first = str(PLAN / "windows.csv"), f"--sums={PLAN}/sums.csv", "--rule=mlpoly"
    written = []
    for given in first, ():
        done = CliRunner().invoke(app, ["combine", *given, *shared, f"--weights={weights}"])
        assert done.exit_code == 0, done.exception
        found, weighed = pl.read_csv(out), pl.read_csv(weights)
        total = weighed["offset"] + sum(weighed[name] * future[name] for name in future.columns[2:])
        assert_allclose(found["forecast"], total)
        assert_frame_equal(found[:, :2], future[:, :2])
        written.append(found)
    assert_frame_equal(*written)
    refused = CliRunner().invoke(app, ["combine", *shared, "--rule=mlpoly", "--interval=0.8"])
    assert "--interval is" in str(refused.exception) + refused.output


def test_horizons_in_steps_and_times_with_a_zone():
    table = shops(count=1, days=30, gaps=False).drop("region", "shop")
    ahead = table.join(pl.DataFrame({"horizon": [1, 2]}), how="cross")
    ahead = ahead.with_columns(
        pl.col("a") + pl.col("horizon"), pl.when(pl.col("day") < 29).then("y")
    )
    options = {"target": "y", "time": "day", "horizon": "horizon", "rule": "mlpoly"}
    found = hannan.combine(ahead[:-2], **options).predict(ahead[-2:].drop("y"))
    assert_allclose(found["forecast"], hannan.combine(ahead, **options).forecast[-2:])

    zoned = pl.col(pl.Date).cast(pl.Datetime("ns")).dt.replace_time_zone("Asia/Tokyo")
    past, future, *_ = nixtla()
    found = hannan.combine(past.with_columns(zoned), rule="mlpoly").predict(
        future.with_columns(zoned)
    )
    assert_allclose(
        found["forecast"], hannan.combine(past, rule="mlpoly").predict(future)["forecast"]
    )


def test_outcomes_may_have_been_given_beside_the_table_and_dated(tmp_path):
    table = shops(count=1, days=20, gaps=False).drop("region", "shop")
    table = table.with_columns(pl.col("day").cast(pl.Date), k=(pl.col("day") + 3).cast(pl.Date))
    options = {"time": "day", "known_at": "k", "rule": "mlpoly"}
    wanted, future = hannan.combine(table, "y", **options).forecast[-1], table[-1].drop("y", "k")
    for state in None, tmp_path / "job":
        run = hannan.combine(table[:-1].drop("y"), table["y"][:-1], **options, state=state)
        assert run.predict(future)["forecast"].item() == pytest.approx(wanted)
    run = hannan.combine(table, "y", **options)
    with pytest.raises(InputError, match="row 0, column 'day': this is no row to come"):
        run.predict(future)
    with pytest.raises(InputError, match="column 'day': this is a number"):
        run.predict(future.with_columns(day=99))


def test_probabilities_of_classes(tmp_path):
    rng, options = np.random.default_rng(0), {"time": "day", "pmf": "class", "rule": "bayes"}
    keys = {"day": np.arange(12).repeat(3), "class": [*"xyz"] * 12}
    experts = {name: rng.dirichlet(np.ones(3), 12).ravel() for name in "ab"}
    table = pl.DataFrame({**keys, "y": np.eye(3)[rng.integers(3, size=12)].ravel(), **experts})
    wanted, future = hannan.combine(table, "y", **options).forecast[-3:], table[-3:].drop("y")
    for state in None, tmp_path / "job":
        run = hannan.combine(table[:-3], "y", **options, state=state)
        assert_allclose(run.predict(future)["forecast"], wanted)
    assert_allclose(hannan.predict(future, state=state)["forecast"], wanted)


def test_an_error_lists_only_the_futures_own_columns():
    past, future, *_ = nixtla()
    run = hannan.combine(past.with_columns(promotion=True), context="promotion")
    with pytest.raises(InputError, match="the future has no column 'promotion'") as refused:
        run.predict(future)
    assert "cutoff" not in str(refused.value)


@pytest.mark.parametrize("kind", [str, "category", "period[D]"])
def test_the_result_joins_on_the_futures_own_keys(kind):
    past, future, *_ = nixtla()
    run, texts = hannan.combine(past, rule="mlpoly"), future.cast({"ds": pl.String})
    frame = texts.to_pandas().astype({"ds": kind})
    assert run.predict(frame)[["unique_id", "ds"]].equals(frame[["unique_id", "ds"]])
    assert_frame_equal(run.predict(texts).drop("forecast"), texts["unique_id", "ds"])


@pytest.mark.parametrize("more", [{}, {"by": "unique_id", "parts": 2}])
def test_context_reaches_the_future(more, tmp_path):
    rng = np.random.default_rng(0)
    series, cutoff = np.divmod(np.arange(120), 40)
    is_hot, truth = rng.random(120) < 0.5, rng.normal(50, 5, 120)
    table = pl.DataFrame(
        {"unique_id": series, "cutoff": cutoff, "ds": cutoff + 1, "hot": is_hot}
        | {"y": truth + 9 * is_hot, "a": truth + rng.normal(size=120), "b": truth - 1}
    )
    options, is_last = more | {"context": "hot"}, pl.col("cutoff") == 39
    wanted = hannan.combine(table, **options).to_frame().filter(is_last)["forecast"]
    past, future = table.filter(~is_last), table.filter(is_last).drop("cutoff", "y")
    live, saved = (hannan.combine(past, **options, state=s) for s in (None, tmp_path / "job"))
    for predict in live.predict, saved.predict, partial(hannan.predict, state=tmp_path / "job"):
        assert_allclose(predict(future)["forecast"], wanted)
        hot, cold = (predict(future.with_columns(hot=each))["forecast"] for each in (True, False))
        assert (hot > cold + 1).all()


def test_a_nixtla_job_takes_forecasts_without_a_column_of_outcomes(tmp_path):
    past, _, whole, is_last = nixtla()
    options = {"rule": "mlpoly", "state": tmp_path / "job"}
    hannan.combine(past, **options)
    wanted = hannan.combine(whole, rule="mlpoly").to_frame().filter(is_last)["forecast"]
    assert_allclose(hannan.combine(whole.filter(is_last).drop("y"), **options).forecast, wanted)


def test_the_intervals_of_neuralforecast_s_quantile_losses_are_used():
    def renamed(frame, point):
        ends = {"N-lo-80.0": pl.col("Naive") - 500, "N-hi-80.0": pl.col("Naive") + 500}
        return frame.select("^(unique_id|ds|cutoff|y)$", pl.col("Naive").alias(point), **ends)

    past, future, *_ = nixtla()
    plain, median = (
        hannan.combine(renamed(past, name), interval=0.8).predict(renamed(future, name))
        for name in ("N", "N-median")
    )
    assert_frame_equal(median, plain)


@pytest.mark.parametrize("awaited", [False, True])
def test_the_future_keeps_to_the_clock_that_its_times_are_written_in(awaited):
    hours, rng = 3 * np.arange(120), np.random.default_rng(0)
    times = [f"{np.datetime64('2024-01-01T00:00') + 60 * hour}+09:00" for hour in hours]
    y, a, b = rng.normal(10, size=(3, len(hours)))
    table = pl.DataFrame({"t": times, "y": y + 3 * (hours % 24 < 8), "a": a, "b": b})
    past, future = table.head(-1), table.tail(1).drop("y")
    if awaited:
        past = pl.concat([past, future], how="diagonal")
        future = future.with_columns(pl.col("t").str.replace("T", " "))
    found = hannan.combine(past, "y", time="t").predict(future)["forecast"].item()
    assert found == pytest.approx(hannan.combine(table, "y", time="t").forecast[-1], rel=1e-9)

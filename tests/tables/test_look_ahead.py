"""No run has an order or a delay that its own table contradicts. The tables are synthetic."""

from datetime import date, datetime, timedelta

import numpy as np
import pandas as pd
import polars as pl
import pytest

import hannan
from hannan.errors import InputError
from hannan.tables import Roles, as_table, read_panel

CALENDARS = {
    "days": pd.date_range("2024-01-01", periods=50),
    "hours": pd.date_range("2024-01-01", periods=50, freq="h"),
    "weeks": pd.date_range("2024-01-01", periods=50, freq="W"),
    "months": pd.date_range("2020-01-01", periods=50, freq="MS"),
    "month ends": pd.date_range("2020-01-01", periods=50, freq="ME"),
    "quarters": pd.date_range("2000-01-01", periods=50, freq="QE"),
    "business days": pd.bdate_range("2024-01-01", periods=51).delete(22),
    "zoned days": pd.date_range("2024-03-10", periods=50, tz="Europe/Berlin"),
    "counts": pd.Index(range(50)),
    "numbered months": pd.Index([100 * (2020 + k // 12) + k % 12 + 1 for k in range(50)]),
}


def windows(calendar="days", horizons=(1, 2, 7), every=1):
    times, rng = CALENDARS[calendar], np.random.default_rng(0)
    y = 100 + rng.normal(size=len(times)).cumsum()
    rows = [
        (times[k], times[k + h], h, y[k + h], *(y[k + h] + rng.normal(size=2) * [1, 2]))
        for k in range(0, len(times) - max(horizons), every)
        for h in horizons
    ]
    return pd.DataFrame(rows, columns=["issued", "date", "k", "y", "a", "b"])


def run(frame, **options):
    return hannan.combine(frame, "y", rule="mlpoly", **options)


def forecast(frame, **options):
    return pytest.approx(np.asarray(run(frame, **options).forecast))


def by_dates(frame, **options):
    return np.asarray(run(frame, time="issued", known_at="date", **options).forecast)


@pytest.mark.parametrize("calendar", CALENDARS)
@pytest.mark.parametrize(("kept", "dropped"), [("date", "issued"), ("issued", "date")])
def test_a_horizon_stands_for_the_other_date(calendar, kept, dropped):
    frame = windows(calendar)
    short = frame.drop(columns=dropped)
    assert by_dates(frame, by="k") == forecast(short, time=kept, horizon="k", by="k")
    assert by_dates(frame, id="k") == forecast(short, time=kept, horizon="k")


@pytest.mark.parametrize(("horizons", "every"), [((1, 2, 3, 4, 5, 6), 2), ((1, 2, 3), 3)])
@pytest.mark.parametrize("dropped", ["issued", "date"])
def test_windows_may_be_several_steps_apart(horizons, every, dropped):
    frame = windows("months", horizons, every)
    assert by_dates(frame, id="k") == forecast(frame.drop(columns=dropped), horizon="k")


def test_each_series_has_its_own_steps_also_in_parts(tmp_path):
    frame = pd.concat([windows(each).assign(shop=each) for each in ("days", "months", "weeks")])
    frame = frame.reset_index(drop=True)
    pl.DataFrame(frame.drop(columns="issued").to_dict("list")).write_parquet(tmp_path / "t.parquet")
    right = by_dates(frame, by=["shop", "k"])
    for parts in None, 4:
        assert right == forecast(tmp_path / "t.parquet", horizon="k", by=["shop", "k"], parts=parts)


@pytest.mark.parametrize(
    ("name", "spell"),
    [("k", "{} days".format), ("k", timedelta), ("lead_days", int), ("k", "{}d".format)],
)
def test_a_horizon_may_give_its_unit(name, spell, tmp_path):
    frame = windows(horizons=(7, 14), every=7)
    short = frame.drop(columns=["issued", "k"]).assign(**{name: [spell(k) for k in frame["k"]]})
    assert by_dates(frame, by="k") == forecast(short, horizon=name, by=name)
    assert by_dates(frame, by="k") == forecast(short, horizon=name, by=name, state=tmp_path / "s")


def test_at_horizon_zero_no_row_knows_the_outcome_of_its_issue_date():
    frame = windows(horizons=(0, 1, 2))
    late = frame.assign(date=frame["date"] + timedelta(days=1))
    assert by_dates(late, id="k") == forecast(frame.drop(columns="issued"), horizon="k")


def test_the_panel_keeps_each_rows_horizon():
    frame = windows().drop(columns="issued")
    panel = read_panel(as_table(frame), Roles(target="y", horizon="k"))
    assert panel.horizon.tolist() == frame["k"].tolist()


@pytest.mark.parametrize(
    ("dropped", "options", "way_on"),
    [
        ("issued", {"by": "k"}, "--horizon 'k'"),
        ("issued", {"id": "k"}, "--horizon 'k'"),
        ("issued", {"by": "k", "delay": 5}, "--horizon 'k'"),
        ("date", {"by": "k"}, "--horizon 'k'"),
        ("issued", {"expert": ["a", "b"]}, "--horizon if it says"),
        ("k", {"time": "issued", "id": "date"}, "--known-at 'date'"),
        ("k", {"time": "issued", "by": "date"}, "--known-at 'date'"),
        ("k", {"time": "date", "by": "issued"}, "--time 'issued' --known-at 'date'"),
        ([], {"time": "issued", "by": "k"}, "--known-at 'date'"),
        ([], {"time": "date", "by": "k", "expert": "a"}, "--time 'issued'"),
        ("issued", {"horizon": "k", "delay": 1}, "either --horizon or --delay"),
    ],
)
def test_a_leak_is_refused_with_the_way_on(dropped, options, way_on):
    with pytest.raises(InputError, match=way_on):
        run(windows().drop(columns=dropped), **options)


def test_other_tables_and_tasks_are_checked_too(tmp_path):
    frame = windows(horizons=(3,)).drop(columns="k")
    long = frame.melt(["issued", "date", "y"])
    for refused in (
        lambda: run(long, time="issued", model="variable", value="value"),
        lambda: hannan.learn(frame, "y", time="issued"),
        lambda: run(frame.drop(columns="issued").assign(horizon=3), expert="a"),
    ):
        with pytest.raises(InputError, match=r"--known-at"):
            refused()
    dated = windows().drop(columns="issued").rename(columns={"k": "horizon"})
    with pytest.raises(InputError, match="--horizon 'horizon'"):
        run(dated.assign(out=dated["date"] + timedelta(1)), known_at="out", by="horizon")
    with pytest.raises(InputError, match="cannot show its steps"):
        run(windows().drop(columns="issued"), horizon="k", state=tmp_path / "state")


def test_what_contradicts_nothing_runs():
    frame, near = windows(), windows(horizons=(1,)).drop(columns="k")
    assert by_dates(frame, by="k").shape == run(frame, time="date", by="k", delay=6).forecast.shape
    for time in "date", "issued":
        assert by_dates(near) == forecast(near, time=time)
    hourly = windows("hours", (1,)).drop(columns=["issued", "k"])
    assert run(hourly).forecast.tolist() == forecast(
        hourly.assign(day=hourly["date"].dt.normalize()), time="date"
    )
    assert len(run(frame.drop(columns="issued"), by="k", ignore="k").forecast) == len(frame)


DESCRIPTIONS = {
    "exported": lambda days: pd.Timestamp("2025-01-01"),
    "opened": lambda days: pd.Timestamp("2015-01-01"),
    "joined": lambda days: pd.Timestamp("2020-01-01") + pd.to_timedelta(days.index % 7, "D"),
    "week ending": lambda days: days.dt.to_period("W-SAT").dt.end_time.dt.normalize(),
    "month end": lambda days: days + pd.offsets.MonthEnd(0),
}


@pytest.mark.parametrize("name", DESCRIPTIONS)
def test_a_date_that_only_describes_its_row_changes_nothing(name):
    frame = windows(horizons=(1,)).drop(columns=["issued", "k"])
    described = frame.assign(x=DESCRIPTIONS[name](frame["date"]))
    assert run(frame).forecast.tolist() == forecast(described, time="date")


def test_dates_that_resemble_descriptions_still_contradict():
    frame = windows(horizons=(1,)).drop(columns=["issued", "k"])
    days, ends = frame["date"], DESCRIPTIONS["week ending"](frame["date"])
    for other in (
        frame.assign(x=ends, y=ends.dt.day_of_year),  # the week's total, forecast on each day
        frame.assign(x=pd.Timestamp("2023-12-31")),
        frame.assign(x=days - timedelta(1000)),
        frame.assign(x=(days + timedelta(7)).dt.strftime("%Y%m%d").astype(int)),
    ):
        with pytest.raises(InputError, match="--known-at"):
            run(other, time="date", expert="a")


def test_one_time_may_be_given_in_two_zones():
    frame = windows("hours", (1,)).drop(columns=["issued", "k"])
    earlier = frame["date"] - timedelta(hours=2)
    assert run(frame).forecast.tolist() == forecast(frame.assign(date_utc=earlier), time="date")
    with pytest.raises(InputError, match="--time 'issued_utc'"):
        run(frame.assign(issued_utc=earlier), time="date")


def test_a_few_overlapping_windows_and_lettered_horizons_are_seen():
    frame = windows(horizons=(1, 2, 3))
    lettered = frame.drop(columns="issued").assign(k="D-" + frame["k"].astype(str))
    assert by_dates(frame, id="k") == forecast(lettered, horizon="k")
    for table in lettered, frame.drop(columns="date").head(24):
        with pytest.raises(InputError, match="--horizon 'k'"):
            run(table, by="k")


def daily_job(frame, state, **options):
    """Each day's table has that day's forecasts, and the outcomes that came on it."""
    made = []
    for day in frame["issued"].unique():
        news = frame[frame["date"] == day].assign(a=np.nan, b=np.nan)
        table = pd.concat([frame[frame["issued"] == day].assign(y=np.nan), news], ignore_index=True)
        table = table.drop(columns="date" if options["time"] == "issued" else "issued")
        made += run(table, state=state, **options).forecast.tolist()[: len(table) - len(news)]
    return made


def test_a_daily_job_gives_the_backtests_forecasts(tmp_path):
    frame = windows(horizons=(1, 3)).head(16)
    right = pytest.approx(by_dates(frame, by="k"))
    days = frame.rename(columns={"k": "k_days"})
    assert right == daily_job(days, tmp_path / "a", time="date", horizon="k_days", by="k_days")
    with pytest.raises(InputError, match="'issued' looks like the date of issue"):
        daily_job(days, tmp_path / "b", time="issued", horizon="k_days")
    # Outcomes that are only given once they are known need no declaring.
    named = frame.rename(columns={"k": "horizon"})
    assert right == daily_job(named, tmp_path / "c", time="issued", by="horizon")


def test_losses_cannot_show_which_date_the_time_is():
    frame = windows().drop(columns="y")
    with pytest.raises(InputError, match="nothing shows whether 'issued'"):
        hannan.allocate(frame.drop(columns="date"), horizon="k")
    assert read_panel(as_table(frame.drop(columns="issued")), Roles(horizon="k")).reach


def test_numbered_shops_with_small_counts_are_no_horizons():
    rng = np.random.default_rng(0)
    for _ in range(60):
        shops, days, mean = rng.integers(2, 6), rng.integers(4, 60), rng.choice([0.3, 2, 30])
        day, shop = np.divmod(np.arange(shops * days), shops)
        frame = pl.DataFrame({"t": day, "k": shop + 1, "y": rng.poisson(mean, len(day)), "a": 0.5})
        roles = Roles(target="y", time="t", by=["k"], experts=["a"])
        assert read_panel(as_table(frame), roles).series_keys.height == shops


@pytest.mark.parametrize("calendar", ["days", "counts"])
def test_nixtla_frames_keep_their_delay(calendar):
    frame = windows(calendar).assign(item="x")
    renamed = frame.drop(columns="k").rename(columns={"issued": "cutoff", "date": "ds"})
    right = by_dates(frame, id="k")
    assert right == forecast(renamed, by="item") and right == forecast(renamed)
    assert right == forecast(renamed, by="item", time="cutoff", id="ds")
    apart = windows(calendar, (1, 2, 3), 3).drop(columns="k").set_axis(renamed.columns[:-1], axis=1)
    with pytest.raises(InputError, match="--time 'cutoff'"):
        run(apart.assign(unique_id="x"), time="ds", expert=["a", "b"])


def ticks(panel):
    return pl.Series(panel.time).cast(pl.Datetime("us")).to_list()


@pytest.mark.parametrize(
    ("header", "rows", "times"),
    [
        ("year,quarter", ["2024,Q1", "2023,Q4"], [(2024, 1, 1), (2023, 10, 1)]),
        ("Month,Year", ["March,2024", "Dec,2023"], [(2024, 3, 1), (2023, 12, 1)]),
        ("year,week", ["2021,1", "2020,53"], [(2021, 1, 4), (2020, 12, 28)]),
        ("year,month,day", ["2024,2,29", "2024,1,31"], [(2024, 2, 29), (2024, 1, 31)]),
        ("date,hour", ["2024-01-02,24", "2024-01-02,1"], [(2024, 1, 2, 23), (2024, 1, 2)]),
        (
            "Date,Time",
            ["20240102,1:30 PM", "20240102,12:00 AM"],
            [(2024, 1, 2, 13, 30), (2024, 1, 2)],
        ),
    ],
)
def test_a_split_time_is_joined(panel_of, header, rows, times):
    panel = panel_of(f"{header},y,a\n" + "".join(f"{row},1,1.5\n" for row in rows))
    assert (ticks(panel), panel.experts) == ([datetime(*time) for time in times], ["a"])


def test_a_split_time_runs_as_the_whole_one_does(tmp_path):
    whole = windows("hours", (1,)).drop(columns=["issued", "k"])
    split = whole.assign(date=whole["date"].dt.date, hour=whole["date"].dt.hour, shop="x")
    right = run(whole, round="day").forecast.to_numpy()
    assert right == forecast(split, round="day")
    assert right == forecast(split, round="day", by="shop", parts=2)
    assert right == forecast(split.assign(slot=split["hour"]), id="slot", expert=["a", "b"])
    long = split.melt(["date", "hour", "shop", "y"])
    assert right == forecast(long, round="day", model="variable", value="value")


def local_clock(zone="Europe/Berlin", day="2024-10-26 22:00", step="h"):
    frame = windows("hours", (1,)).drop(columns=["issued", "k"])
    zoned = frame.assign(date=pd.date_range(day, periods=len(frame), freq=step, tz=zone))
    return zoned, zoned.assign(date=zoned["date"].dt.strftime("%Y-%m-%d %H:%M"))


@pytest.mark.parametrize("step", ["h", "15min"])
@pytest.mark.parametrize(
    "night", [("Europe/Berlin", "2024-10-26 22:00"), ("America/Chicago", "2024-11-02 22:00")]
)
@pytest.mark.parametrize("options", [{}, {"round": "day"}])
def test_the_repeated_hour_goes_by_row_order(night, step, options):
    zoned, local = local_clock(*night, step)
    right = run(zoned, **options).forecast.to_numpy()
    assert right == forecast(local, **options)
    assert right[::-1] == forecast(local[::-1], **options)
    long = local.melt(["date", "y"])
    assert right == forecast(long, model="variable", value="value", **options)


def test_the_repeated_hour_may_be_marked_but_no_other_may_repeat():
    zoned, local = local_clock()
    local.loc[[4, 5], "date"] = ["2024-10-27 2A:00", "2024-10-27 2B:00"]
    assert run(zoned).forecast.to_numpy() == forecast(local)
    local.loc[[4, 5], "date"] = "2024-10-20 02:00"
    with pytest.raises(InputError, match="the same time"):
        run(local)


def test_24_00_ends_its_own_day():
    clean = windows("hours", (1,)).drop(columns=["issued", "k"])[:47]
    ending = [f"{at.date()} {at.hour + 1:02}:00" for at in clean["date"]]
    for unit in "day", "6h":
        assert run(clean, round=unit).forecast.to_numpy() == forecast(
            clean.assign(date=ending), round=unit
        )


@pytest.mark.parametrize(
    "index",
    [
        pd.period_range("2024-01-01", periods=49, freq="W"),
        pd.Index([str(date(2024, 1, 1) + timedelta(k)) for k in range(49)]),
        pd.MultiIndex.from_product([["x"], pd.date_range("2024-01-01", periods=49)]),
    ],
)
def test_an_unnamed_index_gives_the_order(index):
    frame = windows(horizons=(1,))[["y", "a", "b"]]
    backwards = run(frame.set_axis(index)[::-1]).forecast
    assert backwards.index.equals(index[::-1])
    assert backwards.to_numpy()[::-1] == forecast(frame)


def test_an_unnamed_level_can_name_the_series():
    one = windows(horizons=(1,)).set_index("date").rename_axis(None)[["y", "a", "b"]]
    both = pd.concat({"p": one, "q": one})
    with pytest.raises(InputError, match="level_0"):
        run(both)
    assert np.tile(run(one).forecast, 2) == forecast(both, by="level_0")


@pytest.mark.parametrize("parts", [None, 2])
@pytest.mark.parametrize(
    ("calendar", "dropped", "options", "words"),
    [
        ("days", "issued", {}, "only the outcomes of rows with an earlier date."),
        ("days", "issued", {"delay": 2}, "at least 3 rounds before"),
        ("days", [], {"time": "issued", "known_at": "date"}, "date was no later than its issued"),
        ("business days", "issued", {"horizon": "k"}, "k steps of 1 business day before its date"),
        ("hours", "issued", {}, "say --round day"),
    ],
)
def test_the_summary_states_the_timing(calendar, dropped, options, words, parts):
    frame = windows(calendar, (1,)).drop(columns=dropped)
    assert words in " ".join(run(frame, by="k", parts=parts, **options).overview().notes)

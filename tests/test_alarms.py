"""Alarms on synthetic tables with planted faults, and on a real daily job."""

import json
import pickle
from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import hannan
from hannan.cli import app

DAYS, FIRST = 45, date(2024, 1, 1)
ROLES = {"time": "day", "by": "shop", "rule": "mlpoly"}
VICTORIA = Path(__file__).parents[2] / "shared/data/forecasts/wider/victoria_load.parquet"


def day(number):
    return FIRST + timedelta(number)


def sales(shops=6, days=DAYS):
    rng, rows = np.random.default_rng(0), shops * days
    level = np.tile(rng.uniform(50, 5000, shops), days)
    truth = level * (1 + 0.05 * rng.normal(size=rows))
    columns = {name: truth + 0.03 * level * rng.normal(size=rows) for name in ("load", *"abc")}
    dates = pl.Series([day(k) for k in range(days)]).gather(np.arange(rows) // shops)
    return pl.DataFrame({"day": dates, "shop": np.arange(rows) % shops, **columns})


def spoiled(table, column, value, first, last=None, where=True):
    days = pl.col("day").is_between(day(first), day(last or first)) & where
    return table.with_columns(pl.when(days).then(value).otherwise(column).alias(column))


def about(run):
    return [(alarm.kind, alarm.expert or alarm.outcome, alarm.time) for alarm in run.alarms]


def morning(table, number):
    """Yesterday's outcomes and today's forecasts."""
    told = table.filter(day=day(number - 1)).select("day", "shop", "load")
    return pl.concat([told, table.filter(day=day(number)).drop("load")], how="diagonal")


@pytest.fixture
def job(tmp_path):
    """It has forecast day 39, and is waiting for that day's outcomes."""

    def run(table, **options):
        return hannan.combine(table, "load", state=tmp_path / "job", **ROLES | options)

    run(spoiled(sales(), "load", None, 39).filter(pl.col("day") < day(40)))
    return run


FAULTS = [
    ("b", 0.0, "stuck"),
    ("b", None, "silent"),
    ("b", pl.col("b") * 1000, "far_off"),
    ("b", pl.col("b") / 10, "far_off"),
    ("b", pl.col("b").shift().over("shop"), "stuck"),
    ("load", pl.col("load") * 1000, "implausible"),
    ("load", pl.col("load") / 1000, "implausible"),
    ("load", None, "overdue"),
]


@pytest.mark.parametrize(("column", "value", "kind"), FAULTS)
def test_a_fault_is_named_in_its_first_run_and_not_after_it_ends(job, column, value, kind):
    table = spoiled(sales(), column, value, 41)
    runs = {number: job(morning(table, number)) for number in range(40, 44)}
    first = 41 + (column == "load")
    found = {number: about(run) for number, run in runs.items() if run.alarms}
    assert found == {first: [(kind, column, day(41))]}
    assert str(runs[first].alarms[0]) in " ".join(runs[first].summary().split())


@pytest.mark.parametrize(("column", "value", "kind"), FAULTS)
def test_a_fault_is_found_in_a_table_s_history(column, value, kind):
    run = hannan.combine(spoiled(sales(), column, value, 35), "load", **ROLES | {"rule": "uniform"})
    assert about(run) == [(kind, column, day(35))] and not run.alarms[0].ongoing


def test_a_missing_column_is_silent_for_as_long_as_it_is_missing(job):
    for number in 40, 41, 42:
        assert about(job(morning(sales(), number).drop("c"))) == [("silent", "c", day(40))]


def test_a_model_whose_file_comes_later_is_waited_for_until_the_outcome(job):
    def early(number):
        return job(morning(sales(), number).drop("c"))

    def late(number):
        return job(sales().filter(day=day(number)).select("day", "shop", "c", load=None))

    assert about(early(40)) == [("silent", "c", day(40))]  # no habit yet
    assert not any(run.alarms for run in [late(40), early(41), late(41), early(42)])
    assert about(early(43)) == [("silent", "c", day(42))]


def test_of_two_experts_the_one_that_moved_is_named():
    table = spoiled(sales(shops=1).drop("c"), "a", pl.col("a") * 100, 44)
    assert about(hannan.combine(table, "load", **ROLES)) == [("far_off", "a", day(44))]


def test_an_expert_that_rests_at_weekends_raises_nothing_once_that_is_known():
    table = spoiled(sales(), "a", None, 0, DAYS, pl.col("day").dt.weekday() > 5)
    run = hannan.combine(table, "load", **ROLES)
    assert [alarm.time for alarm in run.alarms] == [day(5)]


def test_a_bad_day_in_thousands_of_series_is_one_alarm_in_any_number_of_parts():
    table = spoiled(sales(shops=2000, days=35), "b", 0.0, 34)
    table = spoiled(table, "load", pl.col("load") * 1000, 33, where=pl.col("shop") == 7)
    whole, parted = (
        hannan.combine(table, "load", parts=parts, **ROLES | {"rule": "uniform"})
        for parts in (None, 3)
    )
    assert about(whole) == [("stuck", "b", day(34)), ("implausible", "load", day(33))]
    assert "all 2,000 series" in str(whole.alarms[0]) and "shop 7" in str(whole.alarms[1])
    assert whole.alarms == parted.alarms == pickle.loads(pickle.dumps(whole.alarms))


def test_a_history_gives_what_is_still_going_on_and_the_five_worst_episodes():
    table = spoiled(sales(days=400), "c", None, 330, 399)
    for k in range(1, 9):
        table = spoiled(table, "ab"[k % 2], pl.col("ab"[k % 2]) * 10**k, 40 * k)
    run = hannan.combine(table, "load", **ROLES | {"rule": "uniform"})
    assert about(run) == [("silent", "c", day(330))] + [
        ("far_off", "ab"[k % 2], day(40 * k)) for k in range(8, 3, -1)
    ]


def test_trouble_that_keeps_coming_back_is_given_once():
    table = spoiled(sales(days=400), "c", None, 40, 399, pl.col("day").dt.day() == 1)
    (alarm,) = hannan.combine(spoiled(table, "c", None, 92), "load", **ROLES).alarms
    assert str(alarm) == (
        "Expert c sent nothing from 2024-04-01 to 2024-04-02 in all 6 series "
        "(the worst of 12 such episodes)."
    )


def test_losing_to_the_mean_and_not_covering_are_raised():
    table = sales().with_columns(ours=pl.mean_horizontal("a", "b", "c"))
    table = spoiled(table, "ours", pl.col("ours") * 1.15, 30, 44)
    growth = (pl.col("day").rank("dense") / 185) ** 30
    wider = spoiled(sales(days=200), "load", pl.col("load") * growth, 186, 199)
    run = hannan.combine(wider, "load", interval=0.9, **ROLES)
    assert "coverage" in [alarm.kind for alarm in run.alarms]
    line = ["audit", "-", "--forecast", "ours", "--target", "load", "--by", "shop", "--json", "-"]
    printed = CliRunner().invoke(app, line, input=table.write_csv()).stdout
    assert [(each["kind"], each["ongoing"]) for each in json.loads(printed)["alarms"]] == [
        ("loss", True)
    ]


def test_arrays_count_rounds_and_learning_watches_its_labels():
    table = spoiled(sales(shops=1), "load", pl.col("load") * 1000, 44)
    run = hannan.combine(table[list("abc")].to_numpy(), table["load"].to_numpy(), rule="uniform")
    assert about(run) == [("implausible", "outcome", 45)]
    run = hannan.learn(table.drop("shop"), "load", time="day")
    assert about(run) == [("implausible", "load", day(44))]


def test_a_series_that_passes_through_zero_raises_only_its_real_faults():
    rng = np.random.default_rng(0)
    x = rng.normal(size=600)
    y, *experts = 3 * x + 0.3 * rng.normal(size=(4, 600))
    experts = np.column_stack(experts)
    assert not hannan.combine(experts, y, rule="uniform").alarms
    assert not hannan.learn(x[:, None], y).alarms
    slip = 500 + int(y[500:].argmax())
    y[slip] /= 1000
    run = hannan.combine(experts, y, rule="uniform")
    assert about(run) == [("implausible", "outcome", slip + 1)]


def test_failing_on_an_alarm_writes_everything_first(job, tmp_path):
    table = morning(spoiled(sales(), "b", 0.0, 40), 40)
    table.write_csv(tmp_path / "in.csv")
    files = {"state": "job", "out": "out.csv", "json": "run.json", "report": "run.html"}
    line = ["combine", str(tmp_path / "in.csv"), "--target", "load", "--fail-on-alarm"]
    line += [f"--{name}={value}" for name, value in ROLES.items()]
    line += [f"--{name}={tmp_path / file}" for name, file in files.items()]
    assert CliRunner().invoke(app, line).exit_code == 3
    (alarm,) = json.loads((tmp_path / "run.json").read_text())["alarms"]
    assert (alarm["kind"], alarm["expert"], alarm["time"]) == ("stuck", "b", "2024-02-10")
    assert alarm["sentence"] in (tmp_path / "run.html").read_text()
    assert len(pl.read_csv(tmp_path / "out.csv")) == len(table)
    morning(sales(), 41).write_csv(tmp_path / "in.csv")
    after = CliRunner().invoke(app, line[:-1])
    assert after.exit_code == 0 and "learned from 6 rows" in after.stdout


def test_a_resumed_summary_sets_the_latest_outcomes_beside_the_rounds_before(job):
    table = sales()
    errors = table.select("day", error=(pl.mean_horizontal("a", "b", "c") - pl.col("load")) ** 2)
    lines = job(morning(table, 40)).summary().splitlines()
    for start, first, last in ("On the 6 latest outcomes", 39, 39), ("Over the 30 rounds", 9, 38):
        rmse = errors.filter(pl.col("day").is_between(day(first), day(last)))["error"].mean() ** 0.5
        assert any(line.startswith(start) and f"mean {rmse:.4g})" in line for line in lines)
    assert "In: 6 new outcomes. Out: 6 forecasts." in lines and lines[-1] == "No alarms."
    corrected = table.filter(day=day(38)).select("day", "shop", pl.col("load") + 1)
    assert "Relearned with 6 corrections" in job(corrected).summary()


@pytest.mark.skipif(not VICTORIA.exists(), reason="needs the tables in ../shared")
def test_a_real_history_has_no_silent_or_stuck_expert():
    context = ["temperature", "holiday", "weekday"]
    roles = {"time": "time", "known_at": "known_at", "by": "hour", "ignore": context}
    run = hannan.combine(VICTORIA, "y", rule="mlpoly", **roles)
    assert not [alarm for alarm in run.alarms if alarm.expert or alarm.ongoing]


def test_a_retired_expert_is_neither_alarmed_about_nor_listed(job, tmp_path):
    hannan.retire_expert(tmp_path / "job", "c")
    run = job(morning(sales(), 40).drop("c"))
    assert not run.alarms and "Experts (2): a, b\n" in run.summary()

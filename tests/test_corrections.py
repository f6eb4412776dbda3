"""A daily job that people misuse, against the job that had the right tables from the start."""

import contextlib
import subprocess
import sys
from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_allclose
from support import ROOT, command, shops

import hannan
from hannan.engine.partitions import memory_limits
from hannan.engine.partitions.scratch import Scratch

EXPERTS, KEYS, DAY = list("abcd"), ["day", "shop"], pl.col("day")
ROLES = {"time": "day", "by": "shop"}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "job.hannan"


def truth(seed=0, days=50, count=3, gaps=False):
    return shops(seed, count, days, gaps).drop("region")


def run(table, path=None, **options):
    return hannan.combine(table, "y", state=path, **ROLES | options)


def morning(table, day):
    """Today's forecasts, and yesterday's outcomes."""
    rows = [table.filter(day=day - 1).drop(EXPERTS), table.filter(day=day).drop("y")]
    return pl.concat(rows, how="diagonal")


def job_until(table, day, path, **options):
    run(table.filter(day >= DAY).with_columns(y=pl.when(day > DAY).then("y")), path, **options)


def on_day(done, day):
    frame = done.to_frame().filter(day=day).sort(KEYS)
    return frame.select(pl.selectors.by_name("forecast", "lower", "upper", require_all=False))


def assert_clean(done, table, day, **options):
    assert_allclose(on_day(done, day), on_day(run(table, **options), day), rtol=1e-8)


@pytest.mark.parametrize(
    ("seed", "options"),
    [
        (0, {"interval": 0.8}),
        (1, {"pool": "shop", "delay": 1}),
        (7, {"rule": "mlpoly", "known_at": "known", "window": 12}),
        (3, {"rule": "boa", "parts": 2, "window": 12}),
        (4, {"rule": "mlpoly", "pool": "shop", "window": 12}),
        (6, {"rule": "mlpoly", "id": "ticket", "window": 12}),
    ],
)
def test_any_mishaps_end_at_the_clean_jobs_forecasts(seed, options, path):
    rng, days = np.random.default_rng(seed), 45
    table = truth(seed, days, gaps=True)
    if "known_at" in options:
        table = table.with_columns(known=DAY + rng.integers(1, 4, len(table)))
    if "id" in options:  # ids that never come again, as with --round or a Nixtla frame
        table = table.with_columns(ticket=pl.format("t{}", DAY * 7 % 100))
    keys = [name for name in table.columns if name not in (*EXPERTS, "y")]
    clean = run(table, **{k: v for k, v in options.items() if k not in ("window", "parts")})
    pending, sent, checked = [], [], 0

    def send(rows, **more):
        if rng.random() < 0.15:  # killed before its state is saved, and started again
            with contextlib.suppress(KeyboardInterrupt), hannan.StateFile(path) as held:
                run(rows, held, **options, **more)
                raise KeyboardInterrupt
        sent.append(rows)
        return run(rows, path, **options, **more)

    def later(day, rows, **more):
        pending.append((day + rng.integers(1, 5), rows, more))

    job_until(table, 4, path, **options)
    for day in range(5, days):
        outcomes = table.filter(day=day - 1).select(*keys, "y")
        forecasts = table.filter(day=day).drop("y").with_columns(y=None)
        mishap = rng.integers(14) if day < days - 5 else None
        for _, rows, more in (each for each in pending if each[0] == day):
            send(rows, **more)
        if mishap == 0:  # late
            later(day, outcomes)
        elif mishap == 1:  # in the wrong unit, and then corrected
            send(outcomes.with_columns(pl.col("y") * 1000))
            later(day, outcomes)
        elif mishap == 2:  # made up where there were none, and then withdrawn
            send(outcomes.with_columns(pl.col("y").fill_null(-999)))
            later(day, outcomes, withdraw=True)
        else:
            send(outcomes)
        if forecasts.select(pl.all_horizontal(pl.col(EXPERTS).is_null()).all()).item():
            continue  # a day with no forecast at all is refused
        if mishap == 3:  # garbage with a new column, undone
            run(forecasts.with_columns(pl.col(EXPERTS) * 0 + 19, e=20.5, y=21.0), path, **options)
            hannan.undo_state(path)
        if mishap == 4:  # two days of garbage, undone together
            for ahead in 0, 1:
                run(table.filter(day=day + ahead).with_columns(pl.col("a") + 3), path, **options)
            hannan.undo_state(path, to=day - 1)
        if mishap == 5:  # a day that is filled in late
            later(day, forecasts)
            continue
        if mishap == 6:  # one model's file comes after the outcome
            later(day + 1, forecasts.drop("a", "b", "c"))
            forecasts = forecasts.drop("d")
        if mishap == 7:  # the models' files come one by one
            send(forecasts.drop("c", "d"))
            forecasts = forecasts.drop("a", "b")
        if mishap == 8:  # an old table of forecasts again
            send(table.filter(day=day - 3))
        if mishap == 10:  # a mistyped time, in forecasts or in outcomes alone
            for rows in forecasts, outcomes.with_columns(y=1.0):
                with pytest.raises(hannan.InputError, match="--allow-jump"):
                    run(rows.with_columns(pl.col("^(day|known)$") + 365), path, **options)
        done = send(forecasts)
        if mishap == 9:
            done = send(forecasts)
        if all(due <= day for due, _, _ in pending):
            assert_allclose(on_day(done, day), on_day(clean, day), rtol=1e-8, err_msg=str(day))
            checked += 1
    assert checked >= 10


def test_what_was_issued_stays_on_record_and_is_what_is_scored(path):
    table = truth()
    job_until(table, 39, path, rule="mlpoly")
    issued = on_day(run(morning(table, 40), path, rule="mlpoly"), 40)
    refitted = table.filter(day=40).with_columns(**dict.fromkeys(EXPERTS, pl.col("y")))
    done = run(refitted, path, rule="mlpoly", expert=EXPERTS)
    assert on_day(done, 40).equals(issued) and done.changes.changed_forecasts == 3
    assert done.audit().loss == pytest.approx(((issued["forecast"] - refitted["y"]) ** 2).sum())
    assert_clean(run(morning(table, 41), path, rule="mlpoly"), table, 41, rule="mlpoly")


def test_a_correction_changes_no_forecast_that_was_issued(path):
    table = truth()
    wrong = table.with_columns(y=pl.when(day=35).then(pl.col("y") * 1000).otherwise("y"))
    first = run(wrong.filter(DAY < 40), path)
    again = run(table.filter(DAY.is_between(30, 40)), path)
    assert on_day(again, 38).equals(on_day(first, 38))
    assert_clean(again, table, 40)


def test_a_row_that_sits_out_its_delay_keeps_its_forecast_through_a_correction(path):
    table, options = truth(), {"rule": "mlpoly", "delay": 2}
    wrong = table.with_columns(y=pl.when(day=35).then(pl.col("y") * 1000).otherwise("y"))
    first, again = (
        run(rows.filter(day >= DAY).with_columns(pl.when(day - 2 > DAY).then("y")), path, **options)
        for rows, day in ((wrong, 40), (table, 41))
    )
    assert on_day(again, 40).equals(on_day(first, 40))
    assert_clean(again, table, 41, **options)


@pytest.mark.parametrize("delay", [0, 1, 6])
def test_a_rolling_table_gets_fresh_forecasts(delay, path):
    table, options = truth(), {"rule": "mlpoly", "delay": delay}
    job_until(table, 30, path, **options)
    for day in range(31, 36):
        coming = table.filter(DAY.is_between(day, day + 6)).with_columns(
            pl.col(EXPERTS) + (DAY - day) * 0.3, y=None
        )
        done = run(
            pl.concat([table.filter(day=day - 1).drop(EXPERTS), coming], how="diagonal_relaxed"),
            path,
            **options,
        )
        known = pl.concat([table.filter(day > DAY), coming], how="vertical_relaxed")
        for ahead in 0, 3, 6:
            assert_clean(done, known, day + ahead, **options)


def test_a_mistyped_year_is_refused_until_confirmed_and_can_be_undone(path):
    table = truth().with_columns(day=pl.lit(date(2024, 1, 1)) + pl.duration(days="day"))
    days = table["day"].unique().sort()
    run(table.filter(days[40] > DAY), path, rule="mlpoly")
    saved, today = path.read_bytes(), table.filter(day=days[40])
    slip = today.with_columns(DAY + timedelta(366))
    with pytest.raises(
        hannan.InputError, match=r"row 0, column 'day'.*after.*2024-02-09.*--allow-jump"
    ):
        run(slip, path, rule="mlpoly")
    assert path.read_bytes() == saved
    run(slip, path, rule="mlpoly", allow_jump=True)
    hannan.undo_state(path, to=str(days[39]))
    assert_clean(run(today, path, rule="mlpoly"), table, days[40], rule="mlpoly")


def send_one(time, path):
    return run(truth()[0].with_columns(day=pl.lit(time)), path, rule="uniform")


@pytest.mark.parametrize(
    ("times", "slip"),
    [
        (["2025-03-03"], "2026-03-04"),
        (["2025-03-03", "2025-03-04"], "2024-03-05"),
        (["2025-01", "2025-02", "2025-03"], "2026-04"),
        ([20250130, 20250131, 20250201], 20260202),
        ([202411, 202412, 202501], 202602),
        (["2023-12-31", "2024-12-31", "2025-12-31"], "2062-12-31"),
        (["2025-03-07 16:50", "2025-03-07 16:55", "2025-03-10 09:00"], "2025-04-10 09:05"),
        ([-1.0, -0.5, 0.0, 0.5], 100.0),
    ],
)
def test_a_slip_is_told_from_the_calendars_own_gaps(times, slip, path):
    for time in times:
        assert send_one(time, path).changes.forecasts == 1
    with pytest.raises(hannan.InputError, match="--allow-jump"):
        send_one(slip, path)


def test_the_usual_step_is_that_of_a_series_and_not_that_between_series(path):
    table = truth(count=10, days=3).with_columns(day=1000 * DAY + pl.col("shop"))
    run(table.filter(DAY < 2000), path, rule="uniform")
    later = table.filter(DAY >= 2000).with_columns(DAY + 5000)
    assert run(later, path, rule="uniform").changes.forecasts == 10


def test_a_run_that_could_forecast_none_of_its_new_rows_fails(path):
    table = truth()
    job_until(table, 39, path, rule="mlpoly")
    saved, empty = path.read_bytes(), morning(table, 40).with_columns(pl.col(EXPERTS) * None)
    with pytest.raises(hannan.InputError, match="new rows are empty"):
        run(empty, path, rule="mlpoly")
    assert path.read_bytes() == saved
    assert run(empty.drop(EXPERTS), path, rule="mlpoly").changes.outcomes == 3


def test_a_corrected_loss_is_relearned(path):
    table = truth().drop("y").with_columns(pl.col(EXPERTS).abs() / 100)
    wrong = table.with_columns(pl.when(day=35).then(pl.col("a") * 1000).otherwise("a"))

    def allocate(rows, state):
        return hannan.allocate(rows, **ROLES, rule="adahedge", state=state)

    allocate(wrong.filter(DAY < 40), path)
    assert allocate(table.filter(day=35), path).changes.revised_outcomes == 3
    found, clean = allocate(table.filter(DAY >= 40), path), allocate(table, None)
    assert_allclose(found.weights, clean.weights.filter(table["day"] >= 40), rtol=1e-8)


@pytest.mark.parametrize("classes", [None, 2, 3])
def test_learn_takes_features_alone_and_keeps_a_lifetime_loss(classes, path):
    table = truth()
    if classes:
        table = table.with_columns(y=pl.format("class {}", pl.col("y").rank("ordinal") % classes))

    def learn(rows, state):
        return hannan.learn(rows, "y", **ROLES, rule="ogd", state=state)

    learn(table.filter(DAY < 49), path)
    with pytest.raises(hannan.InputError, match="no column 'y'"):
        learn(table.filter(day=49).with_columns(sales=1.5).drop("y"), path)
    learn(table.filter(day=49).drop("y"), path)
    learn(table.filter(day=49).drop(EXPERTS), path)
    lifetime = hannan.show_state(path).lifetime
    assert (lifetime.rows, lifetime.loss) == (150, pytest.approx(learn(table, None).audit().loss))


def test_a_job_of_few_models_names_a_silent_one_whatever_the_others_did(path):
    absences = [
        pl.when(day != DAY).then(name) for name, day in zip("abc", (30, 35, 40), strict=True)
    ]
    table = truth().with_columns(absences)
    run(table.filter(DAY < 49), path, rule="uniform")
    alarms = run(table.filter(day=49).drop("d"), path, rule="uniform").alarms
    assert [(alarm.kind, alarm.expert) for alarm in alarms] == [("silent", "d")]


def test_undo_takes_back_a_long_table_and_stops_at_the_window(path):
    table = truth(days=120)
    run(table.filter(DAY < 50), path, rule="mlpoly")
    run(table.filter(DAY >= 50).with_columns(pl.col("y") + 5), path, rule="mlpoly")
    with pytest.raises(hannan.InputError, match=r"before the state's window.*rebuild"):
        hannan.undo_state(path, to=60)
    assert hannan.undo_state(path, to=500) == 0
    assert hannan.undo_state(path) == 1
    with pytest.raises(hannan.InputError, match="older than the state's window"):
        hannan.undo_state(path)
    assert_clean(run(table.filter(DAY >= 50), path, rule="mlpoly"), table, 119, rule="mlpoly")


def test_undoing_the_first_run_leaves_a_new_state(path):
    run(truth(), path, rule="mlpoly")
    hannan.undo_state(path)
    assert_clean(run(truth(1), path, rule="boa"), truth(1), 49, rule="boa")


def test_a_longer_window_reaches_further_back(path):
    table = truth(days=80)
    wrong = table.with_columns(y=pl.when(day=20).then(0).otherwise("y"))
    run(wrong.filter(DAY < 70), path, rule="mlpoly", window=60)
    run(table.filter(day=70), path, rule="mlpoly")
    done = run(table.filter(DAY.is_in([20, 71])), path, rule="mlpoly")
    assert done.changes.revised_too_late == 0
    assert_clean(done, table, 71, rule="mlpoly")


@pytest.mark.parametrize("days_unnoticed", [0, 3])
def test_a_renamed_expert_keeps_its_history(days_unnoticed, path):
    table = truth()
    now = table.rename({"b": "b2"})
    run(table.filter(DAY < 40), path)
    for day in range(40, 40 + days_unnoticed):
        run(now.filter(day=day), path)
    hannan.rename_expert(path, "b", "b2")
    done = run(now.filter(40 + days_unnoticed <= DAY), path)
    assert done.weights.columns == ["a", "b2", "c", "d"]
    assert_clean(done, table, 49)


def test_two_experts_are_not_merged_by_a_rename(path):
    run(truth(days=10), path, rule="mlpoly")
    with pytest.raises(hannan.InputError, match="forecast one row differently"):
        hannan.rename_expert(path, "a", "b")
    with pytest.raises(hannan.InputError, match="has no expert 'z'"):
        hannan.rename_expert(path, "z", "b")


def test_a_retired_expert_is_absent_even_if_its_column_still_comes(path):
    table = truth()
    run(table.filter(DAY < 40), path)
    hannan.retire_expert(path, "c")
    done = run(table.filter(DAY >= 40), path)
    assert done.weights.columns == ["a", "b", "d"]
    assert_clean(done, table.with_columns(pl.when(DAY < 40).then("c")), 49)


def test_outcomes_that_never_come_expire(path):
    table = truth(days=130).with_columns(pl.when(DAY % 2 == 0).then("y"))
    sizes, expired = [], 0
    for rows in table.iter_slices(30):
        done = run(rows, path, rule="mlpoly")
        sizes, expired = [*sizes, path.stat().st_size], expired + done.changes.expired
    assert sizes[-1] == pytest.approx(sizes[6], rel=0.05)
    assert expired + done.changes.waiting == table["y"].null_count() > 2 * done.changes.waiting


def test_a_dry_run_forecasts_and_leaves_the_state_alone(path):
    table = truth()
    run(table.filter(DAY < 40), path, rule="mlpoly")
    saved = path.read_bytes()
    done = run(table.filter(day=40), path, rule="mlpoly", dry_run=True)
    assert path.read_bytes() == saved
    assert_clean(done, table, 40, rule="mlpoly")
    with pytest.raises(hannan.InputError, match="--dry-run is for a run with --state"):
        run(table, dry_run=True)


@pytest.mark.parametrize("name", ["parts.state", "auto.hannan"])
def test_a_format_1_state_can_be_corrected_from_its_next_run_on(name, tmp_path):
    folder, options = (
        ROOT / "tests" / "saved" / "format-1",
        {"by": ["region", "shop"], "rule": "mlpoly"},
    )
    table = pl.read_csv(folder / "parts.csv").filter(DAY >= 30)
    if name == "auto.hannan":
        table = pl.read_csv(folder / "next.csv", try_parse_dates=True)
        options = {"pool": "shop", "interval": 0.9, "delay": 1}
    last, found = table["day"].max(), []
    for factor in 1, 1000:
        path = tmp_path / str(factor)
        path.write_bytes((folder / name).read_bytes())
        run(
            table.filter(last > DAY).with_columns(pl.col("y") * factor),
            path,
            **options,
            expert=[c for c in EXPERTS if c in table],
        )
        run(table.filter(day=last).with_columns(pl.col("a") + 1), path, **options)
        hannan.undo_state(path)
        found.append(on_day(run(table, path, **options), last))
    assert_allclose(*found, rtol=1e-8)


def test_a_state_that_outgrows_one_partition_is_split(path, monkeypatch):
    table = truth(count=16, days=4)
    run(table.filter(day=0), path)
    monkeypatch.setattr(memory_limits, "STATE_BYTES_TO_A_PARTITION", 40_000)
    done = [run(table.filter(day=day), path) for day in (1, 2, 3)][-1]
    with hannan.StateFile(path) as file:
        assert len(file.partitions) >= 4
    assert_clean(done, table, 3)


def test_the_next_run_removes_the_folder_that_a_killed_one_left(tmp_path):
    program = f"import os, sys; from {Scratch.__module__} import Scratch; "
    program += "kept = Scratch(sys.argv[1]); os._exit(9)"
    subprocess.run([sys.executable, "-c", program, tmp_path])
    (left,) = tmp_path.iterdir()
    runs = [run(truth(), rule="mlpoly", parts=2, scratch=tmp_path) for _ in range(2)]
    assert not left.exists() and runs[0].forecast.equals(runs[1].forecast)


def test_the_commands(path, tmp_path):
    table = truth()
    run(table.filter(DAY < 40), path, rule="mlpoly")
    run(table.filter(DAY >= 40).with_columns(pl.col("y") + 9), path, rule="mlpoly")
    for line in ("undo", path, "--to", "39"), ("rename", path, "a", "z"), ("retire", path, "d"):
        command("state", *line, check=True)
    done = run(table.filter(DAY >= 40).rename({"a": "z"}), path, rule="mlpoly")
    assert_clean(done, table.with_columns(pl.when(DAY < 40).then("d")), 49, rule="mlpoly")
    missing = command("state", "undo", tmp_path / "other")
    assert missing.returncode == 2 and not (tmp_path / "other").exists()


def test_a_table_of_known_experts_needs_no_column_of_outcomes(path):
    table = truth()
    run(table.filter(DAY < 40), path, rule="mlpoly")
    with pytest.raises(hannan.InputError, match="no column 'y'"):
        run(table.filter(day=40).rename({"y": "sales"}), path, rule="mlpoly")
    assert_clean(run(table.filter(day=40).drop("y"), path, rule="mlpoly"), table, 40, rule="mlpoly")


@pytest.mark.parametrize(
    "options",
    [
        {"expert": EXPERTS},
        {"expert": ["A", "b", "c", "d"], "parts": 2},
        {"expert": "?"},
        {"ignore": "price"},
    ],
    ids=str,
)
def test_a_job_may_leave_out_columns_that_its_options_name(options, path):
    table, asked = truth().with_columns(price=pl.col("a") + 1), {"rule": "mlpoly"} | options
    job_until(table, 39, path, **asked)
    outcomes = table.filter(day=39).drop(EXPERTS)
    changes = run(
        outcomes if "expert" in options else outcomes.drop("price"), path, **asked
    ).changes
    assert (changes.outcomes, changes.new_experts) == (3, [])
    done = run(table.filter(day=40).drop("y", "b", "price"), path, **asked)
    without_b = table.drop("price").with_columns(b=pl.when(DAY != 40).then("b"))
    assert_clean(done, without_b, 40, rule="mlpoly")


def test_a_long_table_may_leave_out_a_named_model(path):
    table = truth().with_columns(b=pl.when(DAY != 40).then("b"))
    long = table.unpivot(EXPERTS, index=[*KEYS, "y"]).drop_nulls("value")
    asked = {"rule": "mlpoly", "model": "variable", "value": "value", "expert": ["a", "b", "c"]}
    run(long.filter(DAY < 40), path, **asked)
    done = run(long.filter(day=40), path, **asked)
    assert_clean(done, table.drop("d"), 40, rule="mlpoly")


def test_a_column_that_the_job_does_not_know_is_still_missed(path):
    table = truth().with_columns(price=pl.col("a") + 1)
    job_until(table, 39, path, rule="mlpoly", ignore="price")
    with pytest.raises(hannan.InputError, match="no column 'e'"):
        run(table.filter(day=40), path, rule="mlpoly", expert=["a", "e"])
    with pytest.raises(hannan.InputError, match="no column 'price'"):
        run(table.filter(day=40).rename({"price": "cost"}), path, rule="mlpoly", ignore="price")


def test_learn_may_leave_out_named_features_but_takes_no_renamed_labels_for_one(path):
    table = truth().with_columns(kind=DAY % 2, y=pl.when(DAY % 3 == 0).then(pl.lit("x")))
    table = table.with_columns(pl.col("y").fill_null("z"))

    def learn(rows, **options):
        return hannan.learn(rows, "y", **ROLES, rule="ogd", state=path, **options)

    named = {"feature": EXPERTS, "category": "kind"}
    learn(table.filter(DAY < 48), **named)
    with pytest.raises(hannan.InputError, match="no column 'y'"):
        learn(table.filter(day=48).rename({"y": "label"}))
    assert learn(table.filter(day=48).drop("y", "b"), **named).changes.forecasts == 3
    done = learn(table.filter(day=48).drop(*EXPERTS, "kind").with_columns(other=1.5), **named)
    assert (done.changes.outcomes, done.changes.new_experts) == (3, [])

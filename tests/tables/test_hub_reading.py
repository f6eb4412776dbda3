from datetime import date
from functools import partial
from urllib.parse import quote

import hubs
import polars as pl
import pytest
from hubs import DAY, SATURDAYS, WEEK, build, rounds, save, weekly

import hannan
from hannan.errors import InputError
from hannan.tables import Roles, read_table, write_hub
from hannan.tables.layouts.hub.reading import Hub
from hannan.tables.layouts.hub.versions import REPORTED
from hannan.tables.outputs import check_outputs


def read(hub, lag=None):
    opened = Hub(hub, Roles(), lag, read_table)
    return opened.table(opened.outputs[0])


@pytest.mark.parametrize(("seed", "lag"), [(0, None), (1, None), (2, None), (3, 10)])
def test_a_row_has_the_version_that_its_first_learner_saw(tmp_path, seed, lag):
    versions = hubs.ragged_versions(seed).sort("as_of")
    fixed = {"start": "2024-01-01", "end": "2024-02-04"}
    entries = [rounds(SATURDAYS[:5]), rounds(SATURDAYS[5:6], due=fixed), rounds(SATURDAYS[6:])]
    due = {day: day - 3 * DAY for day in SATURDAYS} | {SATURDAYS[5]: date(2024, 2, 4)}
    cells = read(build(tmp_path, entries, versions), lag).cells

    def standing(day, by):
        out = [value for own, as_of, value in versions.rows() if own == day and as_of <= by]
        return out[-1] if out and day + (lag or 0) * DAY <= by else None

    for row in cells.iter_rows(named=True):
        day = row["origin"] + row["horizon"] * WEEK
        seen = [(later, standing(day, due[later])) for later in due if later > row["origin"]]
        seen = [each for each in seen if each[1] is not None]
        assert row["observation"] == standing(day, date.max)
        if seen:
            assert (row["known_at"], row[REPORTED]) == seen[0]
        else:
            assert row["known_at"] > SATURDAYS[-1] or row[REPORTED] is None


def test_admin_json_may_name_the_folder_of_models(tmp_path):
    hub = build(tmp_path, [rounds(SATURDAYS)], weekly())
    usual, admin = read(hub).cells, hub / "hub-config" / "admin.json"
    folder = (hub / "model-output").rename(hub / "forecasts")
    admin.write_text('{"model_output_dir": "forecasts"}')
    assert read(hub).cells.equals(usual)
    with pytest.raises(InputError, match="named team-model"):
        write_hub(hannan.combine(hub, rule="uniform"), hub, folder / "low")
    with pytest.raises(InputError, match="overwrite the input"):
        check_outputs([folder / "low" / "2024-01-06-low.csv"], [], hub)
    admin.write_text('{"model_output_dir": "../forecasts"}')
    with pytest.raises(InputError, match="within the hub"):
        read(hub)


@pytest.mark.parametrize("spelling", ["us", "US.", "\uff35\uff33"])
def test_a_label_is_read_as_the_hub_spells_it(tmp_path, spelling):
    outcomes = weekly(location=pl.lit(spelling))
    cells = read(build(tmp_path, [rounds(SATURDAYS, location=["US"])], outcomes)).cells
    assert cells.filter(origin=SATURDAYS[0], horizon=0)["observation"].unique().item() == 11


def test_one_late_deadline_for_past_dates_tells_them_no_future(tmp_path):
    entries = [rounds(SATURDAYS, due={"start": "2025-01-01", "end": "2025-02-01"})]
    cells = read(build(tmp_path, entries, weekly())).cells.filter(horizon=1)
    assert (cells["known_at"] == cells["origin"] + 2 * WEEK).all()


@pytest.mark.parametrize(
    ("columns", "said"),
    [({}, "revisions were used"), ({"as_of": date(2025, 1, 1)}, "nothing was learned")],
)
def test_notes_say_which_versions_were_used(tmp_path, columns, said):
    assert said in read(build(tmp_path, [rounds(SATURDAYS)], weekly(**columns))).notes[0]


def test_bad_versions_are_named(tmp_path):
    once = weekly(as_of=pl.col("date") + DAY)
    hub = build(tmp_path, [rounds(SATURDAYS)], pl.concat([once, once[2:3]]))
    assert read(hub).cells["observation"].null_count() == 0
    for change, error in (
        ({"observation": 0.0}, "line 12, column 'observation'.*line 4"),
        ({"as_of": pl.lit(None, pl.Date)}, "line 12, column 'as_of'"),
    ):
        twice = pl.concat([once, once[2:3].with_columns(**change)])
        save(twice, hub / "target-data" / "time-series.csv")
        with pytest.raises(InputError, match=error):
            read(hub)


def test_each_target_has_its_own_time_unit(tmp_path):
    days = pl.date_range(date(2023, 12, 1), date(2024, 4, 1), eager=True).to_frame("date")
    units = {"daily": "day", "monthly": "month", "weekly": "week"}
    outcomes = days.join(pl.DataFrame({"what": [*units]}), how="cross")
    outcomes = outcomes.with_columns(observation=pl.col("date").dt.ordinal_day())
    cells = read(build(tmp_path, [rounds(SATURDAYS[:1], units)], outcomes)).cells
    found = dict(cells.filter(horizon=1).select("what", "observation").rows())
    assert found == {"daily": 7, "weekly": 13, "monthly": 37}


@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_partitioned_folder_is_read_and_a_stray_table_is_not(tmp_path, suffix):
    versions = hubs.ragged_versions(0).with_columns(what=pl.lit("flu cases"))
    hub = build(tmp_path, [rounds(SATURDAYS, {"flu cases": "week"})], versions)
    whole, folder = read(hub).cells, hub / "target-data"
    for (as_of, what), part in versions.group_by("as_of", "what"):
        name = f"time-series/as_of={as_of}/what={quote(what)}/part-0{suffix}"
        save(part.drop("as_of", "what"), folder / name)
    with pytest.raises(InputError, match="keep one"):
        read(hub)
    (folder / "time-series.csv").unlink()
    save(weekly(), folder / "old.csv")
    assert read(hub).cells.equals(whole)


def test_date_col_names_the_outcomes_date(tmp_path):
    outcomes = weekly(week=pl.col("date")).with_columns(date=pl.col("date") + WEEK)
    hub = build(tmp_path, [rounds(SATURDAYS)], outcomes)
    (hub / "hub-config" / "target-data.json").write_text('{"date_col": "week"}')
    assert set(read(hub).cells.filter(origin=SATURDAYS[0], horizon=0)["observation"]) == {11}


def test_date_col_chooses_among_task_ids(tmp_path):
    dates = {"week": SATURDAYS[3:4], "target_season": SATURDAYS[:1]}
    hub = build(tmp_path, [rounds(SATURDAYS[:2], **dates)], weekly().rename({"date": "week"}))
    (hub / "hub-config" / "target-data.json").write_text('{"date_col": "week"}')
    assert set(read(hub).cells["observation"]) == {14}


def test_oracle_output_may_have_horizons(tmp_path):
    hub = build(tmp_path, [rounds(SATURDAYS)], None)
    oracle = pl.concat([weekly(horizon=k) for k in (-1, 0, 1)]).rename(
        {"observation": "oracle_value"}
    )
    for kind, scale in ("quantile", 1), ("pmf", 0):
        part = oracle.with_columns(pl.col("oracle_value") * scale)
        save(part, hub / "target-data" / "oracle-output" / f"output_type={kind}" / "0.csv")
    assert set(read(hub).cells.filter(origin=SATURDAYS[0])["observation"]) == {10, 11, 12}


def test_a_later_round_may_add_task_ids(tmp_path):
    entries = [rounds(SATURDAYS[:4]), rounds(SATURDAYS[4:], {"cases": "week"}, age=["old"])]
    old = weekly(what=pl.lit("cases"), age=pl.lit("old"))
    hub = build(tmp_path / "hub", entries, old)
    assert "Forecasts without 'age' have no outcomes" in read(hub).notes[1]

    everyone = old.with_columns(pl.col("observation") + 100, age=pl.lit(None, pl.String))
    save(pl.concat([old, everyone]), hub / "target-data" / "time-series.csv")
    run = hannan.combine(hub, rule="mlpoly")
    outcomes = run.to_frame().filter(horizon=0, output_type_id=0.25)["observation"]
    assert sorted(outcomes) == [15, 16, 17, 18, 111, 112, 113, 114]
    first, *_, last = (pl.read_csv(f).columns[:-3] for f in write_hub(run, hub, tmp_path / "a-b"))
    assert (first, last) == (["origin", "horizon"], ["origin", "what", "horizon", "age"])

    file = hub / "model-output" / "low" / f"{SATURDAYS[-1]}-low.csv"
    save(pl.read_csv(file).drop("age"), file)
    with pytest.raises(InputError, match=f"{file.name} has no column 'age'"):
        read(hub)


def test_a_file_of_known_keys_is_read_as_any_other(tmp_path):
    hub = build(tmp_path, [rounds(SATURDAYS[:1])], weekly())
    high, low = sorted(hub.glob("model-output/*/*"))
    header, *lines = low.read_text().splitlines()
    sample = f"{SATURDAYS[0]},0,sample,s1,7"
    high.write_text(f"{high.read_text()}{sample}\n")

    def low_forecasts(*rows, **options):
        low.write_text("\n".join([header, sample, *rows]))
        opened = Hub(hub, Roles(), None, partial(read_table, **options))
        return opened.table(opened.outputs[0]).cells["low"].fill_nan(None).to_list()

    assert low_forecasts(*lines[::-1]) == [3.75, 6.25] * 3
    assert low_forecasts(*lines, "# by hand") == [3.75, 6.25] * 3
    assert low_forecasts(*lines, missing=["6.25"]) == [3.75, None] * 3
    with pytest.raises(InputError, match="line 4, column 'value'"):
        low_forecasts(lines[0], lines[1].replace("6.25", "inf"))
    with pytest.raises(InputError, match=r"line 4.*line 3"):
        low_forecasts(lines[0], lines[0])

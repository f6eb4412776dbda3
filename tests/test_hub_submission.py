"""A whole submission: every output type, scored by itself, in files that the hub accepts."""

import json
import pickle
import runpy
import shutil
from contextlib import contextmanager
from datetime import date
from functools import partial

import numpy as np
import polars as pl
import pytest
from hub_checks import validate
from support import ROOT, SHARED, command, needs_shared

import hannan
from hannan import InputError, write_hub

EXAMPLE = runpy.run_path(str(ROOT / "examples" / "make_hub.py"))
FIRST, SECOND = EXAMPLE["SEASONS"]
PEAK, PMF = ("quantile", "peak admissions"), ("pmf", "activity")


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    hub = EXAMPLE["make_hub"](tmp_path_factory.mktemp("hub"))
    return hub, combine(hub)


@pytest.fixture
def hub(original, tmp_path):
    return shutil.copytree(original[0], tmp_path / "hub")


@pytest.fixture
def run(original):
    return original[1]


def combine(hub, target=None, **options):
    return hannan.combine(hub, target, **{"rule": "mlpoly", "ignore": "Hub-*"} | options)


@contextmanager
def editing(hub, name="tasks.json"):
    file = hub / "hub-config" / name
    config = json.loads(file.read_text())
    yield config
    file.write_text(json.dumps(config))


def rewrite(file, change):
    change(pl.read_csv(file, infer_schema=False)).write_csv(file)


def latest(hub, suffix):
    return hub / "model-output" / "our-mix" / f"{SECOND[-1]}-our-mix.{suffix}"


@pytest.mark.parametrize("suffix", ["csv", "parquet", "arrow"])
def test_a_submission_is_whole_and_passes_the_hub_s_checks(hub, run, suffix):
    with editing(hub, "admin.json") as admin:
        admin["file_format"] = [suffix]
    files = write_hub(run, hub, latest(hub, suffix).parent, whole="*admissions")
    assert len(files) == 12
    for file in files[::5]:
        rows = validate(hub, file).with_columns(pl.col("value").cast(pl.Float64))
        assert len(rows) == len(pl.read_csv(next(hub.glob("model-output/north-sir/*"))))
        is_count = ~rows["output_type"].is_in(["pmf", "cdf"])
        assert (rows["value"].filter(is_count) % 1 == 0).all()
        assert (rows["value"].filter(~is_count) % 1 > 0).any()


def test_each_output_is_scored_by_its_own_proper_loss(run):
    def losses(output):
        rows = run.outputs[output].to_frame().drop_nulls("observation")
        return rows["observation"].to_numpy(), rows["forecast"].to_numpy(), rows

    def reported(output):
        return pytest.approx(run.outputs[output].audit().loss)

    seen, said, _ = losses(("mean", "admissions"))
    assert ((seen - said) ** 2).sum() == reported(("mean", "admissions"))
    seen, said, _ = losses(("median", "admissions"))
    assert abs(seen - said).sum() / 2 == reported(("median", "admissions"))
    seen, said, rows = losses(("cdf", "admissions"))
    assert ((seen - said) ** 2).sum() == reported(("cdf", "admissions"))
    tasks = rows.select("target_end_date", "location", "output_type_id").rows()
    assert list(seen) == [EXAMPLE["admissions"](day, at) <= int(x) for day, at, x in tasks]
    seen, said, rows = losses(PMF)
    assert -np.log(said[seen == 1]).sum() == reported(PMF)
    tasks = rows.select("target_end_date", "location", "output_type_id").rows()
    assert list(seen) == [EXAMPLE["class_of"](day, at) == name for day, at, name in tasks]

    assert set(run.to_frame()["target"]) == {"admissions"}
    assert pickle.loads(pickle.dumps(run)).outputs.keys() == run.outputs.keys()


def test_the_command_reports_each_output(hub, tmp_path):
    page, facts, file = tmp_path / "page.html", tmp_path / "facts.json", latest(hub, "parquet")
    outputs = "--report", page, "--json", facts, "--hub-out", file, "--whole", "admissions"
    done = command("combine", hub, "--rule", "mlpoly", *outputs)
    validate(hub, file)
    names = json.loads(facts.read_text())["outputs"]
    assert [each["loss_name"] for each in names.values()] == [
        *("square", "pinball", "square", "log", "pinball")
    ]
    for name in names:
        assert f"The {name}:" in done.stdout and f"<h2>The {name}</h2>" in page.read_text()


def test_no_output_uses_a_version_from_after_its_deadline(hub, run):
    late = pl.col("as_of") > str(FIRST[3] - 3 * (FIRST[1] - FIRST[0]) / 7)
    swapped = pl.col("output_type_id").replace({"low": "high", "high": "middle", "middle": "low"})
    for name, column, other in (
        ("time-series.csv", "observation", pl.col("observation") + "0"),
        ("oracle-output.csv", "output_type_id", swapped),
    ):
        changed = pl.when(late).then(other).otherwise(column).alias(column)
        rewrite(hub / "target-data" / name, lambda rows, new=changed: rows.with_columns(new))
    for output, after in combine(hub).outputs.items():
        before = run.outputs[output].to_frame()
        moved = before.filter(after.forecast != before["forecast"])["reference_date"]
        assert (moved > FIRST[3]).all()
        assert moved.is_empty() == (output == PEAK), output


@pytest.mark.parametrize(
    ("day", "as_of", "learned_from", "scored"),
    [
        (None, date(2024, 6, 1), SECOND[0], FIRST),
        (None, FIRST[2], None, []),  # the peak so far
        (None, SECOND[-1] + (FIRST[1] - FIRST[0]), None, SECOND),
        (FIRST[3], None, SECOND[0], FIRST),
        (FIRST[3], SECOND[2], SECOND[3], FIRST),
        (None, None, None, []),  # of which season?
    ],
)
def test_a_peak_is_known_only_after_its_season(hub, day, as_of, learned_from, scored):
    def change(rows):
        peaks = rows.filter(target=PEAK[1])
        return peaks.with_columns(target_end_date=pl.lit(day), as_of=pl.lit(as_of))

    rewrite(hub / "target-data" / "oracle-output.csv", change)
    run = combine(hub, PEAK[1])
    days = run.to_frame()["reference_date"]
    assert days.filter(run.weights["north-sir"] != 0.5).min() == learned_from
    assert sorted(set(days.filter(run.to_frame()["observation"].is_not_null()))) == scored


@pytest.mark.parametrize("option", ["state", "parts"])
def test_a_state_or_parts_change_no_output(hub, run, tmp_path, option):
    again = combine(hub, **{option: tmp_path / "state" if option == "state" else 2})
    files = [write_hub(own, hub, tmp_path / f"{k}.csv")[0] for k, own in enumerate([run, again])]
    np.testing.assert_allclose(*(pl.read_csv(file, columns=["value"]) for file in files))


def test_the_main_output_may_be_a_pmf(hub, run):
    alone = combine(hub, "activity", pmf=None)  # as the command passes it
    assert alone.forecast.equals(run.outputs[PMF].forecast)


def test_a_cdf_may_take_its_outcomes_from_oracle_output(hub, run):
    rows = run.outputs["cdf", "admissions"].to_frame()
    oracle = rows.select("target", "location", "target_end_date", "output_type_id").with_columns(
        output_type=pl.lit("cdf"),
        oracle_value=rows["observation"],
        as_of=pl.col("target_end_date") + pl.duration(days=3),
    )
    (hub / "target-data" / "time-series.csv").unlink()
    oracle.write_csv(hub / "target-data" / "oracle-output.csv")
    again = combine(hub, "admissions").outputs["cdf", "admissions"]
    assert again.forecast.equals(rows["forecast"])


def test_a_rule_that_cannot_combine_pmfs_leaves_them_to_the_default(hub):
    (file,) = write_hub(combine(hub, rule="median", pool="location"), hub, latest(hub, "csv"))
    assert validate(hub, file)["output_type"].n_unique() == 5


@pytest.mark.parametrize("declared", [None, "character"])
def test_levels_and_values_have_the_hub_s_types(hub, declared):
    with editing(hub) as config:
        tasks = config["rounds"][0]["model_tasks"]
        tasks[0]["output_type"] = {"quantile": tasks[0]["output_type"]["quantile"]}
        tasks[0]["output_type"]["quantile"]["value"] = {"type": "integer", "maximum": 900}
        del tasks[1:]
        config["output_type_id_datatype"] = declared
    (file,) = write_hub(combine(hub), hub, latest(hub, "parquet"))
    rows = validate(hub, file)
    assert rows["output_type_id"][0] == ("0.1" if declared else 0.1)
    assert rows["value"].max() == 900


def test_what_the_hub_does_not_allow_is_left_out(hub, run):
    with editing(hub) as config:
        weekly, activity, _ = config["rounds"][0]["model_tasks"]
        weekly["task_ids"]["horizon"]["optional"] = [0]
        weekly["output_type"]["cdf"]["output_type_id"]["required"] += [9000]
        activity["output_type"]["pmf"]["output_type_id"]["required"] = ["low", "middle"]
    with pytest.warns(UserWarning, match="lacks 26 of its rows"):
        (file,) = write_hub(run, hub, latest(hub, "csv"))
    assert "cdf" not in validate(hub, file)["output_type"]


def test_what_the_hub_requires_is_never_missing(hub, run, tmp_path):
    with pytest.raises(InputError, match=r"requires quantile output for .*location '48'"):
        with editing(hub) as config:
            config["rounds"][0]["model_tasks"][0]["task_ids"]["location"]["required"] += ["48"]
        write_hub(run, hub, tmp_path / "our-mix")
    with editing(hub) as config:
        weekly = config["rounds"][0]["model_tasks"][0]
        weekly["task_ids"]["location"]["required"] = ["US"]
        weekly["output_type"]["sample"] = {"is_required": True, "value": {"type": "double"}}
    with pytest.raises(InputError, match="requires sample output"):
        write_hub(run, hub, tmp_path / "our-mix")
    assert not (tmp_path / "our-mix").exists()


@pytest.mark.parametrize(
    ("name", "error"),
    [
        ("our-mix/2025-02-08-our-mix.arrow", "the hub takes .csv, .parquet"),
        ("our-mix/latest.csv", "is named 2025-02-08-our-mix.csv"),
        ("our-mix/2025-02-15-our-mix.csv", "is named 2025-02-08-our-mix.csv"),
        ("our+team-mix", "named team-model"),
        ("north-sir", "add --ignore north-sir"),
    ],
)
def test_a_name_that_the_hub_would_refuse(hub, run, name, error):
    with pytest.raises(InputError, match=error):
        write_hub(run, hub, hub / "model-output" / name)


def test_models_are_known_by_their_folders(hub):
    (hub / "model-output" / "new-team").mkdir()
    run = combine(hub, "activity", ignore=["new-team", "hub-*"], expert=["*-sir", "Hub-baseline"])
    assert run.weights.columns == ["north-sir", "Hub-baseline"]
    with pytest.raises(InputError, match=r"no forecasts to combine .* 'new-team'"):
        combine(hub, expert="new-team")
    next(hub.glob("model-output/north-sir/*")).write_bytes(b"\0unreadable")
    for wrong in {"ignore": "nort-sir"}, {"expert": "west-*"}:
        with pytest.raises(InputError, match="has no model"):
            combine(hub, **wrong)
    with pytest.raises(InputError, match=r"'admissions', .* and not 'admission'"):
        combine(hub, "admission")
    with pytest.raises(InputError, match="no columns for --context"):
        combine(hub, context="horizon")


def test_a_hub_has_no_future_but_its_latest_round(hub, run, tmp_path):
    combine(hub, state=tmp_path / "job")
    file = next(hub.glob("model-output/north-sir/*"))
    from_state = partial(hannan.predict, state=tmp_path / "job")
    for predict, future in (run.predict, file), (run.outputs[PMF].predict, file), (from_state, hub):
        with pytest.raises(InputError, match="write it with --hub-out"):
            predict(future)


def test_a_bad_pmf_stops_the_submission_and_not_the_quantiles(hub, run):
    file = hub / "model-output" / "south-trend" / f"{FIRST[1]}-south-trend.csv"
    wrong = pl.when(output_type="pmf").then(pl.lit("0.5")).otherwise("value")
    rewrite(file, lambda rows: rows.with_columns(value=wrong))
    again = combine(hub)
    assert again.forecast.equals(run.forecast)
    assert "pmf of activity was not combined" in again.summary()
    with pytest.raises(InputError, match=f"{file.name}, line 10, column 'value'.*add up to 1.5"):
        write_hub(again, hub, latest(hub, "csv"))


@needs_shared
@pytest.mark.filterwarnings("ignore:.*tasks.json")
def test_flusight(tmp_path):
    hub = shutil.copytree(SHARED / "published" / "hub", tmp_path / "hub")
    (hub / "hub-config" / "admin.json").write_text('{"file_format": ["parquet"]}')
    run = combine(hub, ignore="FluSight-*")
    assert len(run.outputs) == 4
    assert run.outputs["quantile", "peak inc flu hosp"].audit().scored_rows == 0
    (file,) = write_hub(run, hub, tmp_path / "a-b", whole="*inc flu hosp")[-1:]
    assert validate(hub, file)["target"].n_unique() == 3  # last season's peak weeks are not listed

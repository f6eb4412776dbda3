import json
from datetime import date, timedelta
from itertools import product

import polars as pl
import pytest
from support import SHARED, command, needs_shared

import hannan
from hannan.errors import InputError
from hannan.tables import write_hub

WEEK = timedelta(weeks=1)
DATES = [date(2024, 1, 6) + k * WEEK for k in range(-1, 7)]
ROUNDS = DATES[1:6]
COLUMNS = ["origin", "what", "horizon", "place", "output_type", "output_type_id", "value"]


def write_outcomes(hub, changed_from=date.max):
    rows = [
        (day, place, "cases", 100 if day >= changed_from else 10 + k)
        for (k, day), place in product(enumerate(DATES), ["06", "US"])
    ]
    frame = pl.DataFrame(rows, ["date", "place", "what", "observation"], orient="row")
    frame.write_csv(hub / "target-data" / "time-series.csv")


@pytest.fixture
def hub(tmp_path):
    """Its names are not FluSight's, and only a horizon dates its outcomes."""
    hub = tmp_path / "hub"
    for folder in "hub-config", "target-data", "model-output/a-low", "model-output/b-high":
        (hub / folder).mkdir(parents=True)
    ids = {"origin": ROUNDS, "what": ["cases"], "horizon": [-1, 0, 1], "place": ["06", "US"]}
    task = {
        "task_ids": {name: {"required": None, "optional": each} for name, each in ids.items()},
        "output_type": {"quantile": {"value": {"type": "double", "minimum": 0}}},
        "target_metadata": [{"target_keys": {"what": "cases"}, "time_unit": "week"}],
    }
    due = {"relative_to": "origin", "start": -6, "end": -3}
    each = {"round_id_from_variable": True, "round_id": "origin", "submissions_due": due}
    config = {"rounds": [each | {"model_tasks": [task]}]}
    (hub / "hub-config" / "tasks.json").write_text(json.dumps(config, default=str))
    write_outcomes(hub)
    for day in ROUNDS:
        tasks = product([day], ["cases"], ids["horizon"], ids["place"], ["quantile"], [0.25, 0.75])
        rows = [(*task, 40 * task[-1] - 22) for task in tasks]
        low = pl.DataFrame(rows, COLUMNS, orient="row")
        high = low.with_columns(pl.col("value") + 20).select(COLUMNS[::-1])
        high.write_parquet(hub / "model-output" / "b-high" / f"{day}-b-high.parquet")
        text = low.write_csv().replace(",06,", ",6,") + f"{day},cases,0,US,pmf,rise,1\n"
        (hub / "model-output" / "a-low" / f"{day}-a-low.csv").write_text(text)
    return hub


def combine(hub, **options):
    return hannan.combine(hub, None, rule="mlpoly", **options)


def test_a_hub_needs_no_options(hub):
    run = combine(hub)
    assert run.weights.columns == ["a-low", "b-high"]
    assert (run.overview().rows, run.overview().series) == (60, 12)
    first = run.to_frame().row(0, named=True)
    assert (first["place"], first["observation"], first["forecast"]) == ("06", 10, -2)
    assert list(hannan.audit(hub, forecast="a-low").experts) == ["b-high"]


@pytest.mark.parametrize(("lag", "weeks"), [(None, 2), (5, 2), (4, 1), (0, 1)])
def test_an_outcome_is_used_once_reported_by_the_deadline(hub, lag, weeks):
    before = combine(hub, reporting_lag=lag).to_frame()
    write_outcomes(hub, changed_from=ROUNDS[0])
    moved = before.filter(combine(hub, reporting_lag=lag).forecast != before["forecast"])
    assert moved["origin"].min() == ROUNDS[weeks]


def test_errors_name_the_model_s_file(hub):
    file = hub / "model-output" / "a-low" / f"{ROUNDS[1]}-a-low.csv"
    file.write_text(file.read_text() + f"{ROUNDS[1]},cases,0,US,quantile,0.250,1\n")
    with pytest.raises(InputError, match=rf"{file.name}, line 15.*{file.name}, line 8"):
        combine(hub)


def test_model_output(hub, tmp_path):
    run = combine(hub)
    files = write_hub(run, hub, hub / "model-output" / "our-mix")
    assert [file.name for file in files] == [f"{day}-our-mix.csv" for day in ROUNDS]
    first = pl.read_csv(files[0], infer_schema=False)
    assert first.columns == COLUMNS
    assert first.row(0) == ("2024-01-06", "cases", "-1", "06", "quantile", "0.25", "0.0")

    with pytest.raises(InputError, match="add --ignore our-mix"):
        write_hub(combine(hub), hub, files[0].parent)
    options = ["--rule", "mlpoly", "--ignore", "our-mix", "--hub-out", tmp_path / "latest.csv"]
    assert "Weighted interval score" in command("combine", hub, *options).stdout
    assert (tmp_path / "latest.csv").read_text() == files[-1].read_text()


def test_the_hub_s_own_files_are_not_overwritten(hub):
    done = command("combine", hub, "--out", hub / "target-data" / "time-series.csv")
    assert "would overwrite the input" in done.stderr


@needs_shared
def test_flusight():
    run = combine(SHARED / "published" / "hub", ignore="FluSight-ensemble")
    frame = run.to_frame()
    assert run.weights.width == 9
    assert set(frame["location"]) == {"06", "US"}
    assert frame["observation"].null_count() == 0
    assert (frame["known_at"] > frame["reference_date"]).all()

import json
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from hannan.errors import InputError
from hannan.tables import Roles, as_table, read_panel, read_table, write_outputs

SHARED = Path(__file__).parents[3] / "shared" / "data"
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="no real tables in ../shared/data")


def test_series_are_numbered_in_key_order(panel_of):
    panel = panel_of(
        "t,zip,h,q,y,a\n1,10,10,0.9,1,2\n1,06,10,0.1,1,2\n1,06,2,0.9,1,2\n2,10,10,0.90,1,2\n"
        "1,,2,0.5,1,2\n",
        time="t",
        by=["zip", "h"],
        quantile="q",
    )
    assert panel.series.tolist() == [2, 1, 0, 2, 3]
    assert panel.series_keys.rows() == [
        ("06", 2, 0.9),
        ("06", 10, 0.1),
        ("10", 10, 0.9),
        (None, 2, 0.5),
    ]
    assert panel.levels.tolist() == [0.9, 0.1, 0.9, 0.5]
    assert panel.keys.columns == ["t", "zip", "h", "q", "y"]


def test_ids_rank_the_rows_of_a_round(panel_of):
    panel = panel_of("t,shop,y,a\n1,c,1,2\n1,a,1,2\n1,b,1,2\n", time="t", id=["shop"])
    assert (panel.rank.tolist(), panel.series) == ([2, 0, 1], None)


def test_without_dates_there_is_no_time(panel_of):
    panel = panel_of("y,a\n1,2\n1,2\n")
    assert (panel.time_column, panel.time, panel.known_at) == (None, None, None)


@pytest.mark.parametrize(
    ("content", "name"),
    [(",y,a\n2024-01-01,1,2\n", "Unnamed: 0"), ("Date,y,a\n20240101,1,2\n", "Date")],
)
def test_the_time_is_found(panel_of, content, name):
    panel = panel_of(content)
    assert (panel.time_column, panel.experts) == (name, ["a"])


@pytest.mark.parametrize(
    ("content", "roles", "message"),
    [
        ("s,e,y,a\n2024-01-01,2024-01-02,1,2\n", {}, r"several date columns \('s', 'e'\)"),
        ("k,y,a\n2024-01-01,1,2\n", {"known_at": "k"}, "--known-at needs the time"),
        ("y,a\n1,2\n", {"experts": ["Y"]}, "'y' is given as both --target and --expert"),
        ("q,y,a\n1,1,2\n", {"quantile": "q"}, "line 2, column 'q': .* between 0 and 1"),
        ("t,y,a\n1,1,2\n2,1,2\n1,1,2\n", {"time": "t"}, "line 4, .* as line 2; .*--by.*--id"),
        ("t,i,y,a\n1,x,1,2\n1,x,1,2\n", {"time": "t", "id": ["i"]}, "same time and id as line 2"),
        ("y,a,b\n1,2,none yet\n1,2,none yet\n1,2,3\n", {}, "line 2, column 'b'"),
        ("y,a,b\n1,2,12 MW\n", {}, "column 'b': '12 MW' is not a number; .* without a unit"),
        ("y,a,b\n1,2,$12\n", {}, "is not a number; .* without a unit"),
        ("day,h,y,a\n1,1,1,2\n1,2,1,2\n", {"id": ["day", "h"]}, "--id needs the time"),
        ("y,a,b\n1,2,40 MW\n", {}, "column 'b': '40 MW' is not a number"),
    ],
)
def test_refusals(panel_of, content, roles, message):
    with pytest.raises(InputError, match=message):
        panel_of(content, **roles)


def test_which_columns_are_experts(panel_of):
    panel = panel_of(
        ",week,y,a,empty,note,flag,old\n7,1,1,1,,fine,true,5\n9,2,2,2,,late,false,6\n",
        ignore=["old"],
    )
    assert panel.experts == ["a", "empty"]
    assert [*panel.skipped] == ["Unnamed: 0", "week", "note", "flag"]
    assert (panel.skipped["Unnamed: 0"], panel.skipped["flag"]) == ("an index column", "text")


@pytest.mark.parametrize(
    ("values", "is_expert"),
    [(range(11), True), (range(12), False), (np.arange(20.0), True)],
)
def test_only_a_long_run_of_integers_is_a_counter(values, is_expert):
    frame = pl.DataFrame({"x": values}).with_columns(a=0.5)
    assert ("x" in read_panel(as_table(frame), Roles()).experts) == is_expert


def test_forecasts_are_not_taken_for_keys_or_times(panel_of):
    panel = panel_of(
        "y,region,hybrid,last_week,day_ahead,week\n1,1.5,7,9,2023,2.5\n1,2,7,8,2022,2\n"
    )
    assert panel.skipped == {}


def test_named_experts_are_taken_as_they_are(panel_of):
    panel = panel_of("n,y,a,b\n1,5,6,7\n2,5,8,9\n", experts=["b", "n"])
    assert panel.forecasts.tolist() == [[7, 1], [9, 2]]
    assert panel.skipped == {"a": "not named by --expert"}


def test_names_are_never_patterns(panel_of, tmp_path):
    panel = panel_of("t,*,y,a.*,ab\n13/01/2024 10:00,k,1, 2 ,3\n", by=["*"])
    assert panel.forecasts.tolist() == [[2, 3]]
    write_outputs({tmp_path / "out.csv": panel.keys})
    assert (tmp_path / "out.csv").read_text() == "t,*,y\n2024-01-13 10:00:00,k,1.0\n"


@needs_shared
@pytest.mark.parametrize("name", ["power_prices", "inflation_survey", "temperature"])
def test_real_tables_read_alike_from_parquet_and_csv(name, tmp_path):
    task = json.loads((SHARED / "forecasts/tasks.json").read_text())[name]
    roles = Roles(target="y", known_at="known_at", by=task["by"])
    parquet, csv = SHARED / f"forecasts/{name}.parquet", tmp_path / "copy.csv"
    write_outputs({csv: pl.read_parquet(parquet)})
    typed, text = (read_panel(read_table(path), roles) for path in (parquet, csv))
    assert typed.skipped == text.skipped == {}
    for field in ("experts", "forecasts", "outcomes", "time", "known_at", "series"):
        assert_array_equal(getattr(text, field), getattr(typed, field))


@needs_shared
def test_a_published_file_with_its_own_code_for_missing():
    table = read_table(SHARED / "published/SF.FC.C1.csv", missing=["-0.01"])
    panel = read_panel(table, Roles(target="rlz.C1"))
    assert (panel.time_column, panel.forecasts.shape) == ("VALID_DATE", (731, 18))
    assert np.nanmin(panel.forecasts) >= 0


def test_series_spelled_almost_alike_must_occur_together(panel_of):
    text = "t,shop,y,a\n1,ab,1,2\n{},aB,1,2\n"
    assert panel_of(text.format(1), time="t", by=["shop"]).series_keys.height == 2
    with pytest.raises(InputError, match="line 3, column 'shop': 'aB' looks like another spelling"):
        panel_of(text.format(2), time="t", by=["shop"])
    with pytest.raises(InputError, match="another spelling"):
        panel_of("t,k,shop,y,a\n1,1,ab,1,2\n1,2,aB,1,2\n", time="t", by=["shop"], id=["k"])

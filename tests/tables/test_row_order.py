"""A table whose time is not named never runs backwards."""

import numpy as np
import polars as pl
import pytest

from hannan.errors import InputError
from hannan.tables import Roles, as_table, read_panel


def table_with(name, cells):
    return f"{name},y,a\n" + "".join(f"{cell},1,2.5\n" for cell in cells)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("year", [2023, 2022, 2021]),
        ("day", [20240103, 20240102, 20240101]),
        ("x", [20240201, 20240115, 20231231]),
        ("period", [202402, 202401, 202312]),
        ("month", ["Mar-24", "Jan-24", "Dec-23"]),
        ("x", ["Feb-24", "Jan-24", "Dec-23"]),
        ("x", ["2024Q2", "2024Q1", "2023Q4"]),
        ("x", ["2024-W05", "2024-W04", "2023-W52"]),
    ],
)
def test_plain_dates_are_the_time(panel_of, name, cells):
    panel = panel_of(table_with(name, cells))
    assert (panel.time_column, panel.experts) == (name, ["a"])
    assert (np.diff(panel.time) < 0).all()


@pytest.mark.parametrize(
    ("name", "rising"),
    [
        ("week", [1, 2, 5]),
        ("ds", [45292, 45299, 45306]),
        ("order_date", [45292.5, 45293.25]),
        ("t", [0.5, 1.0, 1.5]),
        ("x", [202312, 202401, 202402]),
        ("x", range(12)),
        ("id", [1, 2, 3]),
        ("", [0, 1, 2]),
        ("period", ["Week 9", "Week 10"]),
    ],
)
def test_other_times_must_agree_with_row_order(panel_of, name, rising):
    panel = panel_of(table_with(name, rising))
    assert (panel.time, panel.experts) == (None, ["a"])
    for roles in ({}, {"experts": ["a"]}):
        with pytest.raises(InputError, match=r"line 3: .*--time.*--ignore"):
            panel_of(table_with(name, rising[::-1]), **roles)


@pytest.mark.parametrize("cells", [[1, 1, 2], ["Mon", "Tue"]])
def test_an_order_that_cannot_be_told_is_settled_by_ignore(panel_of, cells):
    with pytest.raises(InputError, match="--ignore 'day'"):
        panel_of(table_with("day", cells))
    assert panel_of(table_with("day", cells), ignore=["day"]).time is None


def test_order_is_judged_within_each_series(panel_of):
    assert panel_of(table_with("week,k", ["1,p", "2,p", "1,q", "2,q"]), by=["k"]).experts == ["a"]


def test_the_longest_unit_decides(panel_of):
    assert panel_of(table_with("month,year", ["12,2023", "1,2024", "2,2024"])).experts == ["a"]
    with pytest.raises(InputError, match="'fiscal_year', 'month'"):
        panel_of(table_with("month,fiscal_year", ["1,2024", "12,2023"]))


@pytest.mark.parametrize(
    "cells",
    [
        [1_701_076_400 - 3600 * k for k in range(8)],
        [2024.75 - k / 4 for k in range(8)],
        [f"{9 - k}.1.2024 early shift" for k in range(8)],
        [f"batch {90 - 3 * k}" for k in range(8)],
    ],
)
@pytest.mark.parametrize("roles", [{}, {"experts": ["a"]}])
def test_a_column_that_only_falls_or_looks_like_dates_is_asked_about(panel_of, cells, roles):
    with pytest.raises(InputError, match="'stamp'"):
        panel_of(table_with("stamp", cells), **roles)


def test_a_forecast_may_fall_with_its_outcome(panel_of):
    assert (
        panel_of("y,a\n" + "".join(f"{90 - 3 * k},{91 - 3 * k}\n" for k in range(20))).time is None
    )


def test_days_without_a_year_are_not_read_as_months(panel_of):
    with pytest.raises(InputError, match="may end in a day or a year"):
        panel_of(table_with("day", ["Mar-30", "Mar-31", "Apr-01"]))


def test_numbered_dates_beside_the_time_are_no_experts():
    frame = pl.DataFrame({"n": [1, 2], "due": [20240105, 20240109], "year": 2024, "a": 0.5})
    assert read_panel(as_table(frame), Roles(time="n")).experts == ["a"]

from datetime import UTC, date, datetime

import numpy as np
import polars as pl
import pytest

from hannan.errors import InputError
from hannan.tables import Roles, as_table, read_panel

HOUR = 3_600_000_000


def read(when, known=None, outcome=1.0, **notation):
    frame = pl.DataFrame({"when": when}).with_columns(
        y=outcome, a=2.0, known=pl.Series(known or [None] * len(when))
    )
    roles = Roles(target="y", time="when", known_at="known" if known else None)
    return read_panel(as_table(frame, **notation), roles)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *(
            (cell, date(2024, 1, 13))
            for cell in (
                *("2024-01-13", "2024/1/13", "13/01/2024", "1/13/24", "13.01.2024", "13-Jan-24"),
                *("January 13th, 2024", "Saturday, 13 January 2024", "13JAN2024", "2024-W02-6"),
            )
        ),
        ("01.02.2024", date(2024, 2, 1)),
        ("2024-03", date(2024, 3, 1)),
        ("Mar 2024", date(2024, 3, 1)),
        ("2024Q3", date(2024, 7, 1)),
        ("Q2 2024", date(2024, 4, 1)),
        ("2024-01-13T14:30:00.25", datetime(2024, 1, 13, 14, 30, 0, 250_000)),
        ("2024-01-13 24:00", datetime(2024, 1, 14)),
        ("1/13/2024 12:05 AM", datetime(2024, 1, 13, 0, 5)),
        ("1/13/2024 2:05:09 pm", datetime(2024, 1, 13, 14, 5, 9)),
        *(
            (cell, datetime(2024, 1, 13, 2))
            for cell in (
                *("2024-01-13T02", "2024-01-13 02", "20240113T0200", "2024-01-13 02:00 IST"),
                *("2024-01-13 02:00 A", "13.01.2024 2B:00", "2024-01-13 02:00*"),
                *("13.01.2024 02:00 - 13.01.2024 03:00", "2024-01-13 02:00 - 03:00"),
                *("2024-01-13T02:00/2024-01-13T03:00", "1/13/2024 2:00 AM to 3:00 AM"),
                *("13.01.2024 02:00 - 13.01.2024 03:00 (CET/CEST)", "2024-01-13 - 02:00"),
            )
        ),
        *(
            (cell, datetime(2024, 1, 13, 13, tzinfo=UTC))
            for cell in (
                *("2024-01-13 14:00 CET", "2024-01-13 14:00:00 Europe/Paris", "2024-01-13T13Z"),
                *("2024-01-13 13:00 UTC", "2024-01-13 8:00 AM EST", "2024-01-13 14:00 GMT+1"),
                *("2024-01-13T14:00+01:00[Europe/Paris]", "2024-01-13 18:30 +0530 IST"),
                *("13/01/2024 14:00 (CET) - 13/01/2024 15:00 (CET)", "2024-01-13T06-07"),
                *("2024-01-13 14:00 - 15:00 CET", "2024-01-13T13:00Z/2024-01-13T14:00Z"),
                *(
                    "2024-01-13 10:00 America/Argentina/Buenos_Aires",
                    "Sat Jan 13 14:00:00 CET 2024",
                ),
                "20240113T130000Z",
            )
        ),
        *(
            (cell, date(2024, 1, 13))
            for cell in (
                *("2024-01-13/2024-01-19", "13.01.2024-19.01.2024", "2024-01-13 UTC"),
                *("13 Jan 2024 to 19 Jan 2024", "13 - Jan - 2024"),
            )
        ),
        ("01.2020", date(2020, 1, 1)),
        ("2019/20", date(2019, 1, 1)),
        ("2001-02", date(2001, 2, 1)),
        ("2024-01-13T14:30:00Z", datetime(2024, 1, 13, 14, 30, tzinfo=UTC)),
        ("2024-01-13 14:30:00-03:30", datetime(2024, 1, 13, 18, tzinfo=UTC)),
    ],
)
def test_spellings_are_found_and_parsed(panel_of, cell, expected):
    assert panel_of(f'when,y,a\n"{cell}",1,2\n').keys["when"].to_list() == [expected]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1999-00", "2000-01", "2001-02"], ["1999-01-01", "2000-01-01", "2001-01-01"]),
        (["2001-02", "2001-03"], ["2001-02-01", "2001-03-01"]),
        (["11.2019", "12.2019", "1.2020"], ["2019-11-01", "2019-12-01", "2020-01-01"]),
        ([11.2019, 12.2019, 1.202], ["2019-11-01", "2019-12-01", "2020-01-01"]),
        ([1.2019, 1.202, 1.2021], ["1.2019", "1.202", "1.2021"]),
        (
            ["2024-01-13 22:00-23:00", "2024-01-13 23:00-00:00"],
            ["2024-01-13 22:00:00", "2024-01-13 23:00:00"],
        ),
    ],
)
def test_the_column_settles_a_spelling(cells, expected):
    assert [*map(str, read(cells).keys["when"])] == expected


def test_an_exchange_rate_is_no_month(panel_of):
    assert panel_of("y,a\n1.2,1.2020\n1.2,1.2013\n1.3,1.1999\n").experts == ["a"]


@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.parametrize("zones", [["CEST", "CEST", "CET", "CET"], ["Europe/Paris"] * 4])
def test_named_zones_tell_the_autumn_hours_apart(zones, step):
    cells = [f"2024-10-27 0{hour}:00 {zone}" for hour, zone in zip("1223", zones, strict=True)]
    assert np.diff(read(cells[::step]).time).tolist() == [step * HOUR] * 3


def test_a_day_starts_in_its_named_zone(panel_of):
    rows = "".join(f"2024-06-13 {hour}:00 Asia/Tokyo,1,2\n" for hour in (1, 23))
    start = datetime(2024, 6, 12, 15, tzinfo=UTC).timestamp() * 1e6
    assert panel_of("when,y,a\n" + rows, round="day").time.tolist() == [start] * 2


@pytest.mark.parametrize(("order", "month"), [("day-first", 2), ("month-first", 1)])
def test_date_order(order, month):
    assert read(["01/02/2024"], date_order=order).keys["when"][0].month == month


def test_known_at_tells_the_date_order_of_the_time():
    assert read(["01/02/2024"], ["13/02/2024"]).keys["when"][0] == date(2024, 2, 1)


@pytest.mark.parametrize(
    ("when", "known", "message"),
    [
        (["01/02/2024"], None, "row 0, column 'when': .* --date-order day-first"),
        (["24-01-13"], None, "--date-order"),
        (["13/01/2024", "01/14/2024"], None, "row 1, .* not a day-first date"),
        (["2024-02-28", "2024-02-30"], None, "row 1, .* is not a date"),
        (["2024-02-28", "NA"], None, "row 1, column 'when': the time is missing"),
        ([1.0, float("nan")], None, "row 1, column 'when': the time is missing"),
        (["2024-01-01 10:00Z", "2024-01-01 11:00"], None, "row 1, .* has no time zone"),
        (["2024-01-01 10:00Z"], ["2024-01-02 11:00"], "only one of"),
        (["2024-01-01 10:00 CET", "2024-01-01 11:00 XYZ"], None, "row 1, .* 'XYZ' is not known"),
        (["2024-03-31 02:30 Europe/Paris"], None, "row 0, .* skip"),
        (["2024-01-01"], [5], "both be dates or both be numbers"),
        ([1, 2], [2, 2], "row 1, column 'known': .* later than"),
        ([1, 2], [2, None], "row 1, column 'known': the row has an outcome"),
    ],
)
def test_refusals(when, known, message):
    with pytest.raises(InputError, match=message):
        read(when, known)


def test_dates_and_datetimes_share_a_scale():
    panel = read([date(1970, 1, 2)], [datetime(1970, 1, 2, 6)])
    assert (panel.time.tolist(), panel.known_at.tolist()) == ([24 * HOUR], [30 * HOUR])


def test_a_date_starts_at_midnight_in_the_zone_of_the_other_column():
    noon = pl.Series([datetime(2024, 1, 1, 12)]).dt.replace_time_zone("Asia/Tokyo")
    panel = read(noon, [date(2024, 1, 2)])
    assert (panel.known_at - panel.time).tolist() == [12 * HOUR]


def test_nanoseconds_are_kept():
    assert read(pl.Series([1, 2]).cast(pl.Datetime("ns"))).time.tolist() == [1, 2]
    assert read([str(2**60 + 1)]).time.tolist() == [2**60 + 1]


def test_integers_and_floats_share_a_scale():
    panel = read([-2, 0, 3], [-0.5, 3.0, 3.25])
    ticks = np.concatenate([panel.time, panel.known_at])
    assert np.unique(ticks, return_inverse=True)[1].tolist() == [0, 2, 3, 1, 3, 4]


@pytest.mark.parametrize("when", [[1], [0.5], ["2024-01-01"]])
def test_an_empty_outcome_needs_no_known_at(when):
    assert read(when, [None], outcome=None).known_at.tolist() == [2**63 - 1]

"""Whether a column of dates beside the time may date the forecasts, or only describes the rows."""

from datetime import timedelta

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.tables.hints import unit_of, words_of
from hannan.tables.moments import DAY, HOUR
from hannan.tables.split_time import as_days
from hannan.tables.table import Table
from hannan.tables.times import NEVER, holds_numbered_dates, on_one_scale, read_times

_WIDEST_ZONE = 14 * HOUR
_UTC = {"utc", "gmt"}
_DATES = pl.Date, pl.Datetime


def read_second_date(
    table: Table, name: str, own: pl.Series, series: Ints | None, outcomes: Floats | None
) -> tuple[Ints, Ints, int] | None:
    """The time and that column as ticks, and by how much a zone may part them.

    None if the column cannot say when a forecast was made or what date it is for.
    """
    try:
        (other,) = read_times(table, [name])
    except InputError:
        return None  # it only looked like dates
    if own.dtype.is_integer() != other.dtype.is_integer():  # 20240131 beside a date
        own, other = (_or_days(column) for column in (own, other))
    if own.dtype.is_integer() and other.dtype.is_integer():
        return _as_ticks(table, own, other) if _count_alike(table, own, other) else None
    if own.dtype not in _DATES or other.dtype not in _DATES or _starts_its_period(own, other):
        return None
    ticks, dates, slack = _as_ticks(table, own, other)
    # One date, or a period's last day, is not the date forecast if its outcomes differ.
    stamp = (other.n_unique() == 1 and dates[0] >= ticks.max()) or _ends_its_period(own, other)
    if _is_long_ago(ticks, dates) or (stamp and _outcomes_differ(dates, series, outcomes)):
        return None
    return ticks, dates, slack


def _or_days(column: pl.Series) -> pl.Series:
    days = as_days(column) if column.dtype.is_integer() else None
    return column if days is None else days


def _count_alike(table: Table, own: pl.Series, other: pl.Series) -> bool:
    if any(holds_numbered_dates(table, column.name) for column in (own, other)):
        return len(str(own.max())) == len(str(other.max()))
    return unit_of(own.name) == unit_of(other.name)


def _as_ticks(table: Table, own: pl.Series, other: pl.Series) -> tuple[Ints, Ints, int]:
    own, other = (c.dt.cast_time_unit("us") if c.dtype == pl.Datetime else c for c in (own, other))
    zone, other_zone = (getattr(column.dtype, "time_zone", None) for column in (own, other))
    timed = own.dtype == pl.Datetime and other.dtype == pl.Datetime
    if bool(zone) != bool(other_zone) and other.dtype == pl.Datetime:
        other = other.dt.replace_time_zone(zone and "UTC")
    (ticks, dates), _ = on_one_scale([own, other], table.source)
    unsure = timed and (bool(zone) != bool(other_zone) or _in_two_zones(own.name, other.name))
    return ticks, dates, _WIDEST_ZONE * unsure


def _in_two_zones(*names: str) -> bool:
    """As `start_utc` beside `start` or `start_local`."""
    one, other = ({word.strip("()[]") for word in words_of(name).split()} for name in names)
    return any(a & _UTC and not b & _UTC and a - _UTC <= b for a, b in ((one, other), (other, one)))


def _starts_its_period(own: pl.Series, other: pl.Series) -> bool:
    """Whether it is the first day of each row's day, week, month, quarter or year."""
    days, day = own.dt.date(), timedelta(days=1)
    starts = [days.dt.truncate(unit) for unit in ("1d", "1w", "1mo", "1q", "1y")]
    return _is_one_of(other, [*starts, (days + day).dt.truncate("1w") - day])


def _ends_its_period(own: pl.Series, other: pl.Series) -> bool:
    """Weeks may end on a Friday, a Saturday or a Sunday."""
    days, day = own.dt.date(), timedelta(days=1)
    ends = [days.dt.truncate(unit).dt.offset_by(unit) - day for unit in ("1mo", "1q", "1y")]
    ends += [(days + k * day).dt.truncate("1w") + (6 - k) * day for k in range(3)]
    return _is_one_of(other, ends)


def _is_one_of(column: pl.Series, calendars: list[pl.Series]) -> bool:
    labels = as_days(column)
    return labels is not None and any((labels == days).all() for days in calendars)


def _outcomes_differ(dates: Ints, series: Ints | None, outcomes: Floats | None) -> bool:
    if outcomes is None:
        return False
    rows = pl.DataFrame({"date": dates, "series": 0 if series is None else series, "y": outcomes})
    rows = rows.drop_nans("y")
    return rows.n_unique() > 1.5 * rows.n_unique(["date", "series"])


def _is_long_ago(ticks: Ints, dates: Ints) -> bool:
    """As the day a shop opened is: well before the table, and not moving along with its time."""
    dated = dates != NEVER
    if not dated.any() or np.median(dates[dated]) > ticks.min() - np.maximum(
        np.ptp(ticks), 400 * DAY
    ):
        return False
    own, other = (values[dated] - values[dated].mean() for values in (ticks, dates))
    return bool(np.ptp(other) == 0 or own @ other < 0.5 * np.sqrt((own @ own) * (other @ other)))

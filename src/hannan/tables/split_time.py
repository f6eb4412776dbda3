"""A time that is spread over several columns: a date and an hour, or a year and its parts."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np
import polars as pl

from hannan.errors import InputError
from hannan.tables.hints import unit_of
from hannan.tables.table import Table, is_text, listed
from hannan.tables.times import holds_dates, holds_numbered_dates, read_times

_CLOCK = (
    r"(?i)^(?P<hour>\d\d?)[AB]?:(?P<minute>\d\d)(?::(?P<second>\d\d))?(?:\.\d+)?\s*(?P<half>[ap]m)?"
)
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_RANGES = {
    "year": (1000, 2999),
    "quarter": (1, 4),
    "month": (1, 12),
    "week": (0, 53),
    "day": (1, 31),
    "hour": (0, 25),
    "minute": (0, 59),
}
_DAY_SECONDS = 86_400
_CELLS_AT_A_GLANCE = 20


def find_split_time(
    table: Table, free: Sequence[str], named: str | None, keys: Sequence[str]
) -> list[str]:
    """The columns that make up the time together, longest unit first.

    There are none if the time's own column, with the `keys`, already tells the rows apart.
    """
    names = [*filter(None, [named]), *free]
    parts = _parts(table, names)
    within_day = [parts[unit] for unit in ("clock", "hour", "minute") if unit in parts]
    if "clock" in parts:
        within_day = within_day[:1]
    elif "hour" not in parts:
        within_day = []
    dates = [name for name in names if name not in parts.values() and _is_dated(table, name)]
    dates = [named] if named in dates else dates
    if len(dates) == 1 and within_day:
        days = read_times(table, dates)[0]
        found = [*dates, *within_day] if as_days(days) is not None else []
    elif not dates and _name_a_period(names, parts):
        found = [
            parts[unit] for unit in ("year", "quarter", "month", "week", "day") if unit in parts
        ]
        found += within_day if "day" in parts else []
    else:
        return []
    if len(found) < 2 or named not in (None, *found):
        return []
    stands_alone = (dates or named) and named in (None, found[0])
    telling = list(dict.fromkeys([found[0], *keys]))
    return [] if stands_alone and table.cells[telling].is_unique().all() else found


def read_split_time(table: Table, names: Sequence[str]) -> pl.Series:
    """The columns as one of dates or datetimes, under the name of the first."""
    parts = _parts(table, names)
    first = [name for name in names if name not in parts.values()]
    days = as_days(read_times(table, first)[0]) if first == [names[0]] else None
    if days is None and (first or "year" not in parts):
        raise InputError(
            f"{table.source}: {listed(names)} do not make up a time; they must be a date and an "
            "hour, or a year and its quarter, month or week"
        )
    counts = {unit: _count(table, name, unit) for unit, name in parts.items()}
    for unit, count in counts.items():
        low, high = _RANGES.get(unit, (0, _DAY_SECONDS))
        outside = ~count.is_between(low, high).fill_null(False)
        table.refuse(outside.to_numpy(), parts[unit], f"this is not a valid {unit}")
    if days is None:
        days = _days_of(counts)
        table.refuse(days.is_null().to_numpy(), parts.get("day"), "the month has no such day")
    if "clock" not in counts and "hour" not in counts:
        return days.alias(names[0])
    seconds = counts["clock"] if "clock" in counts else 3600 * counts["hour"]
    seconds += 60 * counts.get("minute", 0)
    if (seconds >= _DAY_SECONDS).any():  # hours that are counted by their ends, from 1 to 24
        seconds -= seconds.min()
    seconds = seconds.clip(0, _DAY_SECONDS - 1)  # a day of 25 hours must not run into the next
    return (days.cast(pl.Datetime("us")) + (seconds * 10**6).cast(pl.Duration("us"))).alias(
        names[0]
    )


def _parts(table: Table, names: Sequence[str]) -> dict[str, str]:
    """For each unit, the first column that counts it."""
    parts: dict[str, str] = {}
    for name in names:
        cells = table.cells.get_column(name)
        if cells.dtype == pl.Time or (is_text(cells) and _is_clock(cells)):
            parts.setdefault("clock", name)
        elif (unit := unit_of(name)) in _RANGES and (is_text(cells) or cells.dtype.is_numeric()):
            count = _count(table.take(np.arange(min(len(table), _CELLS_AT_A_GLANCE))), name, unit)
            if 2 * count.is_between(*_RANGES[unit]).sum() > len(count):
                parts.setdefault(unit, name)
    return parts


def _is_clock(cells: pl.Series) -> bool:
    sample = cells.head(_CELLS_AT_A_GLANCE).cast(pl.String).str.strip_chars().drop_nulls()
    return len(sample) > 0 and sample.str.contains(_CLOCK + r"($|\s*\D{1,4}$|\s*-)").all()


def _is_dated(table: Table, name: str) -> bool:
    return holds_dates(table, name) or holds_numbered_dates(table, name)


def _name_a_period(names: Sequence[str], parts: dict[str, str]) -> bool:
    """Whether the calendar orders these parts, and no finer one is left over."""
    if "year" not in parts or any(unit_of(name) for name in names if name not in parts.values()):
        return False
    if "month" not in parts:
        return not parts.keys() & {"day", "hour", "clock"}
    fiscal = parts["year"].casefold().startswith("f")  # it may start in any month
    return not fiscal and ("day" in parts or not parts.keys() & {"week", "hour", "clock"})


def _count(table: Table, name: str, unit: str) -> pl.Series:
    """Whole numbers as in 3, Q3 or March; for a clock, the seconds since midnight."""
    text = table.text(name)
    if unit == "clock":
        hour, minute, second = (pl.col(n).cast(pl.Int64) for n in ("hour", "minute", "second"))
        half = pl.col("half").str.to_lowercase()
        hour = pl.when(half.is_null()).then(hour).otherwise(hour % 12 + 12 * (half == "pm"))
        fields = text.str.extract_groups(_CLOCK).struct.unnest()
        return fields.select(3600 * hour + 60 * minute + second.fill_null(0)).to_series()
    numbers = text.str.extract(r"^[A-Za-z ]*(\d{1,4})(\.0+|[ABab*])?$").cast(pl.Int64)
    if unit != "month":
        return numbers
    short = text.str.slice(0, 3).str.to_lowercase()
    return numbers.fill_null(short.replace_strict(_MONTHS, range(1, 13), default=None))


def as_days(moments: pl.Series) -> pl.Series | None:
    """As dates, if they are whole days: 20240131, or midnights."""
    if moments.dtype.is_integer():
        days = moments.cast(pl.String).str.to_date("%Y%m%d", strict=False)
        return days if days.count() == moments.count() else None
    if moments.dtype == pl.Datetime and (moments == moments.dt.truncate("1d")).all():
        return moments.dt.date()
    return moments if moments.dtype == pl.Date else None


def _days_of(counts: dict[str, pl.Series]) -> pl.Series:
    year = counts["year"]
    if "week" in counts and "month" not in counts:
        week = counts["week"]
        iso = pl.select(pl.format("{} {} 1", year, week)).to_series()
        mondays = iso.str.to_date("%G %V %u", strict=False)
        if not mondays.has_nulls():
            return mondays
        # Other calendars have a week 0 or more weeks 53. These days keep their order.
        return pl.select(pl.date(pl.lit(year), 1, 1) + week * timedelta(days=6)).to_series()
    month = counts["month"] if "month" in counts else 3 * counts.get("quarter", 1) - 2
    written = pl.select(pl.format("{}-{}-{}", year, month, counts.get("day", 1))).to_series()
    return written.str.to_date("%Y-%m-%d", strict=False)

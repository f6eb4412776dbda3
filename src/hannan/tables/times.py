"""When forecasts were made and outcomes known, as integers on one scale."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import CellError, InputError
from hannan.tables.dates import (
    MONTH_DOT_YEAR,
    dotted_months,
    find_date_order,
    looks_like_date,
    parse_dates,
    parse_iso,
)
from hannan.tables.hints import are_plain_dates
from hannan.tables.table import Table, is_text

NEVER = np.iinfo(np.int64).max

# Under these names even numbers are times: 20240131, Unix seconds, a spreadsheet's serial days.
_TIME_NAMES = {"date", "datetime", "time", "timestamp"}
_SAMPLE_CELLS = 9


def holds_dates(table: Table, name: str) -> bool:
    cells = table.cells.get_column(name)
    if cells.dtype in (pl.Date, pl.Datetime) or name.strip().casefold() in _TIME_NAMES:
        return True
    if cells.dtype.is_float():
        return dotted_months(cells) is not None
    if not is_text(cells):
        return False
    missing = table.notation.missing_words
    sample = [cell.strip() for cell in cells.drop_nulls().head(_SAMPLE_CELLS).to_list()]
    sample = [cell for cell in sample if cell.lower() not in missing]
    if sample and all(re.match(MONTH_DOT_YEAR, cell) for cell in sample):
        return dotted_months(table.text(name)) is not None
    return 2 * sum(map(looks_like_date, sample)) > len(sample)


def holds_numbered_dates(table: Table, name: str) -> bool:
    """Whether the column holds numbers that are plainly dates, such as 20240131."""
    cells = table.cells.get_column(name)
    if not (is_text(cells) or cells.dtype.is_numeric()):
        return False
    if cells.dtype.is_float() and 0 < (cells[0] or 0) % 1 < 1:
        return False

    def fit(part: pl.Series) -> bool:
        part = part.cast(pl.String).str.strip_chars() if is_text(part) else part
        return are_plain_dates(name, part.cast(pl.Float64, strict=False).to_numpy())

    return fit((cells.drop_nulls() if cells.has_nulls() else cells)[:_SAMPLE_CELLS]) and fit(cells)


def read_times(table: Table, names: Sequence[str]) -> list[pl.Series]:
    """Columns as dates, datetimes, durations or numbers, with null for missing."""
    return [_read_time(table, name, names) for name in names]


def on_one_scale(columns: Sequence[pl.Series], source: str) -> tuple[list[Ints], str]:
    """Integers that compare as the times do, with NEVER for missing, and that scale's name.

    Dates count microseconds since 1970 in UTC, and whole numbers stand for themselves.
    """
    known = [column for column in columns if column.count()]
    if all(column.dtype in (pl.Date, pl.Datetime) for column in known):
        ticks, clock = _date_ticks(known, source)
    elif all(column.dtype.is_numeric() for column in known):
        ticks, clock = _number_ticks(known)
    elif all(column.dtype == pl.Duration for column in known):
        ticks, clock = [column.dt.total_microseconds() for column in known], "durations"
    else:
        raise InputError(f"{source}: {_both(columns)} must both be dates or both be numbers")
    by_name = {column.name: column.fill_null(NEVER).to_numpy() for column in ticks}
    return [by_name.get(column.name, np.full(len(column), NEVER)) for column in columns], clock


def _read_time(table: Table, name: str, alike: Sequence[str]) -> pl.Series:
    cells = table.as_written(name)
    if cells.dtype in (pl.Date, pl.Datetime, pl.Duration) or cells.dtype.is_integer():
        return cells
    if is_text(cells):
        if not table.notation.missing and (dates := parse_iso(cells.cast(pl.String))) is not None:
            return dates  # with no need of tidying
        text = table.text(name)
        if (dates := parse_iso(text)) is not None:
            return dates
        whole = text.cast(pl.Int64, strict=False)  # exact, where floats would round nanoseconds
        if whole.null_count() == text.null_count():
            return whole
        if (months := dotted_months(text, is_time=True)) is not None:
            return months
        if table.try_numbers([name])[1].sum() * 2 >= text.count():
            return _read_dates(table, text, alike)
    if cells.dtype.is_float() and (months := dotted_months(cells)) is not None:
        return months
    return pl.Series(name, table.numbers([name])[:, 0], nan_to_null=True)


def _read_dates(table: Table, text: pl.Series, alike: Sequence[str]) -> pl.Series:
    order = table.notation.date_order or find_date_order(map(table.text, alike))
    try:
        return parse_dates(text, order)
    except CellError as bad:
        raise table.error(bad.row, text.name, bad.problem) from None


def _date_ticks(columns: Sequence[pl.Series], source: str) -> tuple[list[pl.Series], str]:
    zones = [column.dtype.time_zone for column in columns if isinstance(column.dtype, pl.Datetime)]
    if any(zones) and not all(zones):
        raise InputError(f"{source}: only one of {_both(columns)} has a time zone; give both one")
    moments = [
        _midnight(column, zones[0] if zones else None) if column.dtype == pl.Date else column
        for column in columns
    ]
    # Nanoseconds span only the years 1678 to 2261, so they serve only where they are needed.
    fine = any(
        column.dtype == pl.Datetime and (column.dt.nanosecond() % 1000 > 0).any()
        for column in columns
    )
    clock = ("zoned dates" if any(zones) else "dates") + " in nanoseconds" * fine
    return [column.dt.epoch("ns" if fine else "us") for column in moments], clock


def _midnight(days: pl.Series, zone: str | None) -> pl.Series:
    naive = days.cast(pl.Datetime("us"))
    if zone is None:
        return naive

    def local(moments: pl.Series) -> pl.Series:
        return moments.dt.replace_time_zone(zone, ambiguous="earliest", non_existent="null")

    # Where the clocks skip midnight, the day starts at one.
    return local(naive).fill_null(local(naive.dt.offset_by("1h")))


def _number_ticks(columns: Sequence[pl.Series]) -> tuple[list[pl.Series], str]:
    whole = [column.cast(pl.Int64, strict=False) for column in columns]
    if all(cast.eq_missing(column).all() for cast, column in zip(whole, columns, strict=True)):
        return whole, "whole numbers"
    return [_float_ticks(column) for column in columns], "numbers"


def on_finer_scale(ticks: Ints, clock: str, finer: str) -> Ints | None:
    """Times from `on_one_scale` on another scale, or None if that one cannot hold them."""
    if finer == clock:
        return ticks
    if finer == f"{clock} in nanoseconds":
        return np.where(ticks == NEVER, NEVER, ticks * 1000)
    if (clock, finer) == ("whole numbers", "numbers"):
        return np.where(ticks == NEVER, NEVER, _float_ticks(pl.Series(ticks)).to_numpy())
    return None


def _float_ticks(column: pl.Series) -> pl.Series:
    """The bits of a float's magnitude, read as an integer, keep its order exactly."""
    values = column.cast(pl.Float64).to_numpy()
    bits = np.abs(values).view(np.int64)
    return pl.Series(column.name, np.where(values < 0, -bits, bits)).set(column.is_null(), None)


def _both(columns: Sequence[pl.Series]) -> str:
    return " and ".join(repr(column.name) for column in columns)

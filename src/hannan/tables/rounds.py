"""Timestamps grouped into rounds, such as the 24 hours of a day that are forecast at once."""

import re
from datetime import timedelta

import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.tables.dates import zone_offsets
from hannan.tables.table import Table, is_text

_UNITS = {"hour": "1h", "day": "1d", "week": "1w", "month": "1mo", "quarter": "1q", "year": "1y"}
_DURATION = r"[1-9]\d{0,2}(y|q|mo|w|d)|([1-9]\d{0,4}[hms])+"


def round_length(unit: str) -> str:
    """The unit as a Polars duration."""
    length = _UNITS.get(str(unit).lower(), str(unit))
    if not re.fullmatch(_DURATION, length):
        raise InputError(
            f"--round is {', '.join(_UNITS)} or a length such as 15m, 6h, 2d or 3mo, not {unit!r}"
        )
    return length


def round_starts(table: Table, moments: pl.Series, length: str, series: Ints | None) -> pl.Series:
    """When each row's round starts, by the clock of the row's own zone."""
    if moments.dtype not in (pl.Date, pl.Datetime):
        raise InputError(f"{table.source}: --round needs dates, and {moments.name!r} holds none")
    written = is_text(table.cells[moments.name]) and moments.dtype == pl.Datetime
    if written:
        moments = _before_their_ends(moments, table.text(moments.name))
    if not (written and getattr(moments.dtype, "time_zone", None)):
        return moments.dt.truncate(length)

    # Text gives offsets and no zone. A round in which the clocks change goes by its first row's.
    moment, offset, local_start = map(pl.col, ("moment", "offset", "local_start"))
    rows = pl.DataFrame(
        {
            "moment": moments,
            "offset": zone_offsets(table.text(moments.name), table.notation.date_order),
        }
    )
    rows = rows.with_columns(
        local_start=(moment + offset).dt.truncate(length),
        series=pl.lit(0) if series is None else pl.Series(series),
    )
    first_offset = offset.sort_by(moment).first().over("series", local_start)
    within_an_hour = local_start.dt.offset_by(length) - local_start <= timedelta(hours=1)
    start = local_start - pl.when(within_an_hour).then(offset).otherwise(first_offset)
    return rows.select(start.alias(moments.name)).to_series()


def _before_their_ends(moments: pl.Series, text: pl.Series) -> pl.Series:
    """24:00 ends its day. A column that has it in place of 00:00 gives the end of every row."""
    ends = text.str.contains(r"^[^:]*[T\s]24:00")
    if not ends.any():
        return moments
    every_row = not text.str.contains(r"^[^:]*[T\s]0?0:00").any()
    return (moments - timedelta(seconds=1)).zip_with(ends | every_row, moments)

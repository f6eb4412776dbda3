"""The hour that a local clock shows twice, when it is put back in autumn."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from hannan.arrays import Ints
from hannan.protocol.ordering import runs_forwards
from hannan.tables.moments import HOUR
from hannan.tables.table import Table, is_text

# Between them, these zones put their clocks back on the nights and at the hours that most do.
_ZONES = (
    "Europe/London",
    "Europe/Berlin",
    "Europe/Helsinki",
    "America/New_York",
    "America/Santiago",
    "America/Sao_Paulo",
    "Australia/Sydney",
    "Pacific/Auckland",
)
_FIRST_SATURDAY_NIGHT = 71 * HOUR  # 23:00 on 3 January 1970
_MARK = r"(\d)[AB](:\d\d)|(:\d\d) ?(?:[ABab*]|\(?DST\)?)$"


def without_marks(table: Table, name: str) -> Table:
    """2A:00, 02:00 B and 02:00* are all 02:00; the order of the rows tells them apart."""
    if not is_text(table.cells[name]):
        return table
    text = table.text(name).str.replace(_MARK, "${1}${2}${3}")
    return replace(table, cells=table.cells.with_columns(text))


def unfold(moments: pl.Series, keys: Sequence[pl.Series], series: Ints | None) -> pl.Series:
    """The same times, but the second pass through such an hour comes just after the first."""
    if moments.dtype != pl.Datetime or getattr(moments.dtype, "time_zone", None):
        return moments
    epoch = moments.dt.epoch("us").fill_null(0)
    ticks = epoch.to_numpy()
    if series is not None and runs_forwards(series, ticks, None, strictly=True):
        return moments
    night = ((epoch - _FIRST_SATURDAY_NIGHT) % (168 * HOUR) <= 5 * HOUR).arg_true().to_numpy()
    rows = pl.DataFrame({str(k): key[night] for k, key in enumerate(keys)})
    names, tick = rows.columns, pl.col("tick")
    rows = pl.DataFrame({"row": night, "tick": ticks[night], **rows.to_dict()})
    twice = rows.filter(pl.len().over("tick", *names) == 2)
    if twice.is_empty():
        return moments
    twice = twice.filter(_shown_twice(twice["tick"]))
    later = pl.col("row").max() if ticks[0] <= ticks[-1] else pl.col("row").min()
    same_night = [(tick + HOUR) // (24 * HOUR), *names]
    after_first_pass = tick.max() + 1 + (tick - tick.min()) // 10**6
    second = twice.filter(pl.col("row") == later.over("tick", *names))
    second = second.with_columns(after_first_pass.over(same_night))
    moved = pl.Series(moments.name, ticks).scatter(second["row"], second["tick"])
    return moved.cast(pl.Datetime("us")).set(moments.is_null(), None) if len(second) else moments


def _shown_twice(ticks: pl.Series) -> pl.Series:
    """Whether some zone shows this time twice, or the hour that it ends."""
    readings = [pl.lit(ticks - back).cast(pl.Datetime("us")) for back in (0, 1)]
    ambiguous = [
        reading.dt.replace_time_zone(zone, ambiguous="null", non_existent="null").is_null()
        & reading.dt.replace_time_zone(zone, ambiguous="latest", non_existent="null").is_not_null()
        for zone in _ZONES
        for reading in readings
    ]
    return pl.select(pl.any_horizontal(ambiguous)).to_series()

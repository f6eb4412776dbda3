"""What is known about a row when it is forecast, apart from the experts' forecasts."""

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.dates import zone_offsets
from hannan.tables.experts import is_prose
from hannan.tables.hints import names_a_key
from hannan.tables.keys import number_keys
from hannan.tables.moments import DAY, HOUR, MONTH
from hannan.tables.panel import Panel
from hannan.tables.table import Table, is_text
from hannan.tasks.context import Context, category, rooms_for


def read_context(table: Table, panel: Panel) -> Context:
    roles = panel.roles
    rooms = rooms_for(roles.time is not None, bool(roles.id or roles.round), len(roles.context))
    context = np.full((len(table), len(rooms)), np.nan)
    if panel.time is not None and panel.id_keys is not None:
        context[:, 0] = _ids(panel, panel.time)
    if panel.time is not None and "dates" in panel.clock:
        context[:, 1:4] = _calendar(_wall_clock(table, panel, _microseconds(panel, panel.time)))
    names = sorted(roles.context, key=loose_name)
    for k, name in enumerate(names, context.shape[1] - len(names)):
        column = _column(table, name)
        context[:, k] = _codes(column) if column.dtype == pl.String else column.to_numpy()
    return Context(context, rooms)


def _column(table: Table, name: str) -> pl.Series:
    """As numbers, or as the names of categories."""
    cells = table.cells[name]
    if (
        cells.dtype.is_nested()
        or cells.dtype.is_temporal()
        or cells.dtype in (pl.Object, pl.Binary)
    ):
        raise InputError(
            f"{table.source}: column {name!r} holds {cells.dtype}; context is numbers or "
            "categories, and the calendar of --time is used already"
        )
    if names_a_key(name):  # store 102 does not lie between 101 and 103, and pandas makes it 102.0
        return table.text(name).str.to_lowercase().str.strip_suffix(".0")
    if cells.dtype == pl.Boolean or is_text(cells):
        text = table.text(name).str.to_lowercase()
        if text.drop_nulls().is_in(["true", "false"]).all():
            return (text == "true").cast(pl.Float64)
        if cells.dtype != pl.String or (table.try_numbers([name])[1].any() and is_prose(text)):
            return text
    return pl.Series(name, table.numbers([name])[:, 0])


def _ids(panel: Panel, time: Ints) -> Floats:
    """A time that tells rows apart never comes again, but its distance from the round does."""
    assert panel.id_keys is not None and panel.rank is not None
    roles, parts = panel.roles, {}
    timed = {roles.known_at, *[panel.id_keys.columns[0]] * bool(roles.round)}
    for key in panel.id_keys:
        if key.name not in timed:
            text = key.cast(pl.String) if key.dtype != pl.Duration else key.to_physical()
            parts[loose_name(key.name)] = text.gather(panel.rank)
        elif "dates" in panel.clock:
            lead = key.fill_null(0).to_numpy()[panel.rank] - _microseconds(panel, time)
            parts[loose_name(key.name)] = pl.Series(_in_usual_steps(lead))
        else:
            lead = key.to_physical().gather(panel.rank) - pl.Series(time)
            parts[loose_name(key.name)] = lead.cast(pl.Int64, strict=False) * int(
                panel.clock != "numbers"
            )
    codes, ids = number_keys([parts[name].alias(name) for name in sorted(parts)])
    names = pl.concat_str(pl.all().cast(pl.String), separator="\n", ignore_nulls=True)
    return _codes(ids.select(names).to_series())[codes]


def _in_usual_steps(lead: Ints) -> Ints:
    """Months differ in length, and so do days where the clocks change."""
    months, days = ((lead + step // 2) // step * step for step in (MONTH, DAY))
    is_months = (months > 0) & (np.abs(lead - months) < 3 * DAY)
    return np.where(is_months & (np.abs(lead - days) <= HOUR), months, lead)


def _wall_clock(table: Table, panel: Panel, time: Ints) -> Ints:
    """Zoned times as their own clocks show them, since that is what people keep to."""
    if "zoned" not in panel.clock:
        return time
    name = str(panel.time_column)
    if not is_text(table.cells[name]):
        moments = pl.from_epoch(pl.Series(time), "us").dt.replace_time_zone("UTC")
        zone = getattr(table.cells[name].dtype, "time_zone", None) or "UTC"
        return moments.dt.convert_time_zone(zone).dt.replace_time_zone(None).dt.epoch().to_numpy()
    offsets = zone_offsets(table.text(name), table.notation.date_order).dt.total_microseconds()
    rows = pl.DataFrame({"offset": offsets, "moment": panel.keys[name], "time": time})
    if panel.roles.round:  # one in which the clocks change starts by its first row's
        rows = rows.with_columns(pl.col("offset").sort_by("moment").first().over("time"))
    return time + rows["offset"].to_numpy()


def _calendar(time: Ints) -> Floats:
    """Midnight is what a plain date says, so it is no part of the day."""
    days, clock = np.divmod(time, DAY)
    months = days.astype("datetime64[D]").astype("datetime64[M]").astype(np.int64)
    codes = np.array([category(str(k)) for k in range(12)])
    part = np.where(clock == 0, np.nan, codes[clock // (4 * HOUR)])
    return np.column_stack([codes[days % 7], codes[months % 12], part])


def _microseconds(panel: Panel, time: Ints) -> Ints:
    return time // 1000 if panel.clock.endswith("nanoseconds") else time


def _codes(text: pl.Series) -> Floats:
    codes = {name: category(name) for name in text.drop_nulls().unique()}
    return text.replace_strict(codes, default=None, return_dtype=pl.Float64).to_numpy()

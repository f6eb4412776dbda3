"""The groups of rows that `--per` asks for."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hannan.errors import InputError
from hannan.names import loose_name
from hannan.protocol.ordering import order_by
from hannan.tables.hints import names_a_horizon
from hannan.tables.keys import read_key
from hannan.tables.panel import Panel
from hannan.tables.roles import Roles
from hannan.tables.table import Table
from hannan.tables.times import holds_dates


def labels_among(table: Table, roles: Roles, per: Sequence[str]) -> list[str]:
    """The columns that only group the rows. One that could bear on the timing is no mere label."""
    given = [*roles.by, *roles.id, *roles.time_parts, *roles.times, *roles.experts]
    taken = {
        table.find(name or "") for name in (*given, roles.target, roles.quantile, roles.horizon)
    }
    return [
        name
        for name in filter(None, map(table.find, per))
        if not (name in taken or names_a_horizon(name) or holds_dates(table, name))
    ]


def read_breakdown(table: Table, panel: Panel, name: str) -> pl.Series:
    """A column of that name comes before a horizon or a month that is worked out."""
    derived = {"horizon": _horizons, "month": _months}.get(loose_name(name))
    if derived and not table.find(name):
        return derived(panel).alias(loose_name(name))
    column = table.column(name)
    if column in panel.experts:
        raise InputError(f"--per {name!r} names an expert; it takes a key, horizon or month")
    key = panel.keys[column] if column in panel.keys else read_key(table, column)
    if key.dtype.is_float():
        return key.fill_nan(None)
    return key.cast(pl.String) if key.dtype in (pl.Categorical, pl.Enum) else key


def _horizons(panel: Panel) -> pl.Series:
    """As the table gives them, or else each row's place in its round, from 1."""
    if panel.horizon is not None:
        return pl.Series(panel.horizon)
    if panel.rank is None or panel.time is None:
        raise InputError("--per horizon needs --horizon, or several rows to a round")
    series = np.zeros(len(panel.time), np.int64) if panel.series is None else panel.series
    order, places = order_by(series, panel.time, panel.rank), np.arange(len(series))
    opens = (np.diff(series[order], prepend=-1) != 0) | (np.diff(panel.time[order], prepend=0) != 0)
    horizons = np.empty_like(places)
    horizons[order] = places - np.maximum.accumulate(places * opens) + 1
    return pl.Series(horizons)


def _months(panel: Panel) -> pl.Series:
    """Of the date that is forecast, where the table has one beside the time of the forecast."""
    for name in *panel.roles.id, *panel.roles.times[:1]:
        if name in panel.keys and isinstance(panel.keys[name].dtype, pl.Date | pl.Datetime):
            return panel.keys[name].dt.strftime("%Y-%m")
    raise InputError("--per month needs a column of dates; name it with --time")

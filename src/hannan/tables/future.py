"""A table of forecasts to come, which lacks the outcomes and perhaps the time of issue."""

from collections.abc import Collection
from dataclasses import replace

import numpy as np
import polars as pl

from hannan.arrays import Ints
from hannan.errors import InputError
from hannan.tables.codes import codes_of
from hannan.tables.experts import read_experts
from hannan.tables.keys import read_key
from hannan.tables.moments import amounts_of
from hannan.tables.roles import Roles, settle_roles
from hannan.tables.table import Table, listed
from hannan.tables.times import on_finer_scale, on_one_scale, read_times


def completed(table: Table, roles: Roles, moments: Ints, clock: str) -> Table:
    """With the columns that these roles need, and no outcomes.

    `moments` are the times at which the past has a forecast or an outcome.
    """
    added = []
    if roles.time and roles.known_at and not table.find(roles.time):
        added.append(_cutoffs(table, roles, moments, clock).alias(roles.time))
    elif roles.known_at and not table.find(roles.known_at):
        added.append(_empty(table, roles.known_at))
    if roles.target:
        added.append(_empty(table, table.find(roles.target) or roles.target))
    return replace(table, cells=table.cells.with_columns(added))


def with_experts(
    table: Table, roles: Roles, known: Collection[str], barred: Collection[str]
) -> Roles:
    """The roles under the table's own names. New experts are welcome, unless they are `barred`."""
    ignored = [name for name in roles.ignore if table.find(name)]
    own = [*filter(None, map(table.find, known))]
    if not own:
        raise InputError(
            f"{table.source} has none of the experts {listed([*known])}. "
            f"Its columns are {listed(table.columns)}"
        )
    settled, free = settle_roles(table, replace(roles, experts=(), ignore=ignored), known=own)
    if roles.time is None:  # the past is in row order, whatever dates these rows have
        settled = replace(settled, time=None, time_parts=())
    candidates = [name for name in free if name in own or name not in barred]
    experts = read_experts(table, None, candidates, False, own)[0]
    return replace(settled, experts=experts)


def _empty(table: Table, name: str) -> pl.Series:
    return pl.repeat(None, len(table), dtype=pl.Float64, eager=True).alias(name)


def _cutoffs(table: Table, roles: Roles, moments: Ints, clock: str) -> pl.Series:
    """The last of the moments before each series' first date, so that no later outcome is used."""
    column = table.column(roles.known_at)
    (dates,) = read_times(table, [column])
    table.refuse(dates.is_null().to_numpy(), column, "the date is missing")
    (ticks,), own_clock = on_one_scale([dates], table.source)
    if (finer := on_finer_scale(moments, clock, own_clock)) is not None:
        moments, clock = finer, own_clock
    elif (finer := on_finer_scale(ticks, own_clock, clock)) is not None:
        ticks = finer
    else:
        raise InputError(f"{table.source}: {column!r} holds {own_clock}, but the past has {clock}")
    keys = [read_key(table, table.column(name)) for name in roles.by if name != roles.horizon]
    series = codes_of(keys, len(table))
    firsts = pl.DataFrame({"series": series, "tick": ticks}).select(pl.min("tick").over("series"))
    moments = np.unique(moments)
    before = moments.searchsorted(firsts["tick"].to_numpy()) - 1
    table.refuse(before < 0, column, "this is no date to come: it is before all of the past")
    return _as_times(moments[before], clock, dates.dtype)


def _as_times(ticks: Ints, clock: str, like: pl.DataType) -> pl.Series:
    """The inverse of `on_one_scale`."""
    if clock == "numbers":
        return pl.Series(amounts_of(ticks, clock))
    if "dates" not in clock:
        return pl.Series(ticks).cast(pl.Duration("us") if clock == "durations" else pl.Int64)
    zone = like.time_zone if isinstance(like, pl.Datetime) else None
    return pl.Series(ticks).cast(pl.Datetime("ns" if "nanoseconds" in clock else "us", zone))

"""When each row's forecast was made and its outcome known, from the columns that have a role."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.tables.codes import codes_of
from hannan.tables.horizons import Horizons, Reach, find_reach, read_horizons
from hannan.tables.keys import read_key
from hannan.tables.repeated_hour import unfold, without_marks
from hannan.tables.roles import Roles
from hannan.tables.rounds import round_starts
from hannan.tables.split_time import read_split_time
from hannan.tables.table import Table
from hannan.tables.times import NEVER, on_one_scale, read_times


@dataclass(frozen=True)
class Timeline:
    moments: pl.Series  # each row's own time, whole
    columns: list[pl.Series]  # the columns of times, as an output repeats them
    time: Ints
    known_at: Ints | None
    clock: str
    horizons: Horizons | None = None
    reach: Reach | None = None


def read_moments(
    table: Table, roles: Roles, keys: Sequence[pl.Series], series: Ints | None = None
) -> tuple[pl.Series, list[pl.Series]]:
    """Each row's time, and the columns of times. `keys` tell apart the rows that share one."""
    assert roles.time is not None
    if roles.time_parts:
        names = [roles.time, *roles.time_parts]
        moments = read_split_time(table, names)
        columns = [read_key(table, name) for name in names] + read_times(table, roles.times[1:])
    else:
        try:
            columns = read_times(table, roles.times)
        except InputError:
            columns = read_times(without_marks(table, roles.time), roles.times)
        moments = columns[0]
    return unfold(moments, [*keys, *(c for c in columns if c.name in roles.id)], series), columns


def read_timeline(
    table: Table,
    roles: Roles,
    series: Ints | None,
    keys: Sequence[pl.Series],
    outcomes: Floats | None,
) -> Timeline:
    """`keys` are the columns of series and ids."""
    moments, columns = read_moments(table, roles, keys, series)
    table.refuse(moments.is_null().to_numpy(), roles.time, "the time is missing")
    starts = round_starts(table, moments, roles.round, series) if roles.round else moments
    reported = columns[-1:] if roles.known_at else []
    (time, *known_at), clock = on_one_scale([starts, *reported], table.source)
    line = Timeline(moments, columns, time, known_at[0] if known_at else None, clock)
    if roles.horizon:
        line = _with_horizons(table, roles, line, starts, apart_from(roles.horizon, keys), outcomes)
    if roles.known_at and line.known_at is not None:
        early = f"an outcome must become known later than its forecast's time ({roles.time!r})"
        table.refuse(line.known_at <= line.time, roles.known_at, early)
        if outcomes is not None:
            undated = (line.known_at == NEVER) & ~np.isnan(outcomes)
            problem = "the row has an outcome, but not when it was known"
            table.refuse(undated, roles.known_at, problem)
    return line


def apart_from(name: str, keys: Sequence[pl.Series]) -> list[pl.Series]:
    """The other keys, without dates, which move with a horizon."""
    return [key for key in keys if key.name != name and not key.dtype.is_temporal()]


def _with_horizons(
    table: Table,
    roles: Roles,
    line: Timeline,
    starts: pl.Series,
    keys: Sequence[pl.Series],
    outcomes: Floats | None,
) -> Timeline:
    assert roles.horizon is not None
    horizons, series = read_horizons(table, roles.horizon), codes_of(keys, len(table))
    problem = "a horizon cannot be negative; give the dates with --time and --known-at instead"
    table.refuse(horizons.counts < 0, roles.horizon, problem)
    if roles.round and horizons.unit:
        raise InputError("with --round, a horizon counts rounds and can have no unit of its own")
    if roles.round:  # the rows of a round forecast different outcomes
        within = pl.Series("within", (line.moments.cast(starts.dtype) - starts).to_physical())
        series = codes_of([*keys, within], len(table))
    reach = find_reach(table, horizons, starts, series, outcomes)
    # Where there is a horizon of 0, an outcome is still being forecast on its own date.
    due = reach.due + (np.bincount(series, horizons.counts == 0) > 0)[series]
    known_at = due if line.known_at is None else line.known_at
    return replace(line, time=reach.made, known_at=known_at, horizons=horizons, reach=reach)

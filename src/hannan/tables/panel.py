"""A table of forecasts as the arrays that the tasks take."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.protocol.ordering import runs_forwards
from hannan.protocol.schedule import Timing
from hannan.tables.experts import read_experts
from hannan.tables.hints import names_a_horizon
from hannan.tables.horizons import Reach
from hannan.tables.keys import number_keys, read_key, read_levels, refuse_respelled, time_as_key
from hannan.tables.look_ahead import PlannedRun
from hannan.tables.roles import Roles, settle_roles
from hannan.tables.row_order import check_row_order, refuse_falling
from hannan.tables.screening import refuse_non_forecasts
from hannan.tables.table import Table, is_text, listed
from hannan.tables.timeline import Timeline, read_timeline

_TOTALS = {"total", "totals", "grand total", "sum", "average", "mean"}


@dataclass(frozen=True, eq=False)
class Panel:
    """Arrays with a value per row are in the table's own row order."""

    experts: list[str]
    forecasts: Floats  # rows by experts, NaN where one is absent
    target: str | None
    outcomes: Floats | None
    time_column: str | None
    time: Ints | None  # with `roles.round`, the start of the round
    known_at: Ints | None  # on the scale of `time`; the largest int64 for never
    series: Ints | None  # each row's place in `series_keys`
    series_keys: pl.DataFrame | None  # sorted
    levels: Floats | None  # the quantile level of each series
    rank: Ints | None  # orders the rows of a round by their ids
    id_keys: pl.DataFrame | None  # sorted, so that `rank` indexes them
    clock: str  # the name of the scale of `time`
    roles: Roles  # as settled
    keys: pl.DataFrame  # what an output repeats beside its forecasts
    skipped: dict[str, str]  # columns without a role that are not experts, and why
    horizon: Ints | None = None  # as the column `roles.horizon` counts it
    reach: Reach | None = None  # how those horizons were read

    def written_times(self, table: Table) -> list[pl.Series]:
        """The time as text, if it must be read again so: only that has each row's own offset."""
        if not (self.roles.round or "zoned" in self.clock):
            return []
        return [cells for cells in table.cells if cells.name == self.time_column and is_text(cells)]


def read_panel(
    table: Table,
    roles: Roles,
    outcomes_alone: bool = False,
    *,
    delay: int = 0,
    level: float | None = None,
    known: Collection[str] = (),
    learns: bool = True,
) -> Panel:
    """`outcomes_alone` allows a table without experts, which a saved state can still use.

    `level` is the one quantile that is scored, if any. `known` experts are not judged again. A task
    that `learns` nothing cannot look ahead.
    """
    known, are_named = set(known), bool(roles.experts)
    roles, free = settle_roles(table, roles, known=known)
    if roles.horizon and delay:
        raise InputError("give either --horizon or --delay, not both")
    outcomes = None if roles.target is None else table.numbers([roles.target])[:, 0]
    chosen = roles.experts if are_named else None
    experts, forecasts, skipped = read_experts(table, chosen, free, outcomes_alone, known)
    guessed = [] if are_named else [name for name in experts if name not in known]
    refuse_total_row(table, [*skipped])

    by = [read_key(table, name) for name in roles.by if name != roles.known_at]
    ids = [read_key(table, name) for name in roles.id if name != roles.known_at]
    quantile = [] if roles.quantile is None else [read_levels(table, roles.quantile)]
    named = [read_key(table, name) for name in roles.by if name == roles.known_at] + by + quantile
    series, series_keys = number_keys(named) if named else (None, None)
    others = [*by, *ids, *quantile]
    line = read_timeline(table, roles, series, others, outcomes) if roles.time else None
    all_ids = [*_timed_ids(roles, line), *ids]
    rank, id_keys = number_keys(all_ids) if all_ids else (None, None)
    time, known_at = (line.time, line.known_at) if line else (None, None)
    if line is None:
        check_row_order(table, [*skipped], series, outcomes)
        columns = dict(zip(experts, forecasts.T, strict=True))
        scale = forecasts if outcomes is None else outcomes
        refuse_falling(table, {name: columns[name] for name in guessed}, series, scale)
    else:
        _refuse_repeats(table, roles, line.time, series, rank, [*skipped])
        for key in by:
            refuse_respelled(table, key, line.time, *([] if rank is None else [rank]))
        _refuse_unsure_reach(roles, line, outcomes, outcomes_alone)
    timing = Timing(series, time, known_at, rank, delay)
    unused = [*skipped, *filter(names_a_horizon, guessed)]
    past = None
    if outcomes_alone and outcomes is not None:
        past = ~np.isnan(outcomes) & ~np.isnan(forecasts).all(axis=1)
    if learns:
        PlannedRun(table, roles, line, timing, others, outcomes, past).refuse_look_ahead(unused)
    levels = series_keys[:, -1].to_numpy() if quantile and series_keys is not None else None
    if guessed:
        scored = level if levels is None else levels
        refuse_non_forecasts(table, experts, forecasts, outcomes, series, time, scored, known)

    keys = [*(line.columns if line else []), *others]
    if roles.target is not None:
        keys.append(pl.Series(roles.target, outcomes, nan_to_null=True))
    return Panel(
        experts=experts,
        forecasts=forecasts,
        target=roles.target,
        outcomes=outcomes,
        time_column=roles.time,
        time=time,
        known_at=known_at,
        series=series,
        series_keys=series_keys,
        levels=levels,
        rank=rank,
        id_keys=id_keys,
        clock=line.clock if line else "dates",
        roles=roles,
        keys=pl.DataFrame(keys or None, height=len(table)),
        skipped={**table.left_out, **skipped},
        horizon=line.horizons.counts if line and line.horizons else None,
        reach=line.reach if line else None,
    )


def _timed_ids(roles: Roles, line: Timeline | None) -> list[pl.Series]:
    """The times that tell the rows of a round apart."""
    if line is None:
        return []
    times = [line.moments] * bool(roles.round) + [c for c in line.columns if c.name in roles.id]
    return list(map(time_as_key, times))


def _refuse_unsure_reach(
    roles: Roles, line: Timeline, outcomes: Floats | None, piecemeal: bool
) -> None:
    """Steps, and which end of a horizon the time is, are read from many rows and their outcomes."""
    if line.horizons is None or line.reach is None:
        return
    way_on = "give the two dates with --time and --known-at in place of --horizon"
    if piecemeal and not (line.horizons.unit and line.clock.endswith("dates")):
        raise InputError(
            "a table that comes a few rows at a time, as with --state, cannot show its steps; "
            f"beside a column of dates, put the unit in the name or the cells of {roles.horizon!r}"
            f" (horizon_days, or 3 days), or {way_on}"
        )
    if piecemeal and (line.reach.from_issue_date or line.reach.may_be_issue_date):
        raise InputError(
            f"{roles.time!r} looks like the date of issue, and with --state a horizon counts back "
            f"from the date that is forecast; give that date as --time, or {way_on}"
        )
    if outcomes is None and line.reach.may_be_issue_date and roles.horizon not in roles.by:
        raise InputError(
            f"without outcomes, nothing shows whether {roles.time!r} is the date of issue or the "
            f"date that is forecast; add --by {roles.horizon!r}, or {way_on}"
        )


def refuse_total_row(table: Table, unused: list[str]) -> None:
    """A spreadsheet's last row of sums would otherwise pass for a round."""
    for name in unused:
        cells = table.cells.get_column(name)
        if str(cells[-1]).strip(" :").casefold() in _TOTALS and (cells == cells[-1]).sum() == 1:
            problem = "this looks like a row of totals; remove it, or --ignore the column"
            raise table.error(len(table) - 1, name, problem)


def _refuse_repeats(
    table: Table,
    roles: Roles,
    time: Ints,
    series: Ints | None,
    rank: Ints | None,
    unused: list[str],
) -> None:
    if (time[1:] > time[:-1]).all():
        return
    if runs_forwards(np.zeros_like(time) if series is None else series, time, rank, strictly=True):
        return
    parts = np.array([part for part in (time, series, rank) if part is not None])
    first_seen = pl.DataFrame(parts.T, orient="row").select(pl.struct(pl.all()).is_first_distinct())
    repeated = ~first_seen.to_series().to_numpy()
    if repeated.any():
        row = int(repeated.argmax())
        earlier = int((parts == parts[:, [row]]).all(axis=0).argmax())
        same = "time" + ", series" * (series is not None) + ", id" * (rank is not None)
        raise table.error(
            row,
            roles.time,
            f"the same {' and '.join(same.rsplit(', ', 1))} as {table.place(earlier)}; name the "
            "column that tells them apart: --horizon if it says how far ahead a forecast is, "
            "--by for separate series, or --id for rows of one"
            + f" (without a role: {listed(unused)})"
            * bool(unused),
        )

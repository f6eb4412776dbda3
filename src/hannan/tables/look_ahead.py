"""Refusing a run that would learn an outcome sooner than the table's other columns allow."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.errors import InputError
from hannan.protocol.schedule import Timing, due_steps, plan
from hannan.tables.codes import codes_of
from hannan.tables.hints import names_a_horizon, unit_of
from hannan.tables.horizons import (
    find_reach,
    outcome_rows,
    read_horizons,
    shares_outcomes,
    steps_to_a_horizon,
)
from hannan.tables.roles import Roles
from hannan.tables.second_dates import read_second_date
from hannan.tables.table import Table
from hannan.tables.timeline import Timeline, apart_from
from hannan.tables.times import NEVER, holds_dates, holds_numbered_dates, on_one_scale

_ROWS_AT_A_GLANCE = 10_000
_ROWS_TO_RULE_OUT_CHANCE = 50


def telling_columns(table: Table, time: str | None, names: Sequence[str]) -> list[str]:
    """Those of these columns that may say when a forecast was made, or what date it is for."""
    unit = time and unit_of(time)
    return [
        name
        for name in names
        if names_a_horizon(name)
        or holds_dates(table, name)
        or holds_numbered_dates(table, name)
        or (unit and unit_of(name) == unit)
    ]


@dataclass(frozen=True)
class PlannedRun:
    """What the roles would have each forecast know."""

    table: Table
    roles: Roles
    line: Timeline | None
    timing: Timing
    keys: Sequence[pl.Series]  # of series and ids
    outcomes: Floats | None
    # With a state, the rows that are forecast though their outcome is in. The others are forecast
    # live, when every outcome in the table is truly known.
    past: Flags | None = None

    def refuse_look_ahead(self, unused: Sequence[str]) -> None:
        roles = self.roles
        keys = [name for name in (*roles.by, *roles.id) if name not in (*roles.ignore, roles.pmf)]
        undeclared = not (roles.known_at or roles.horizon)
        telling = telling_columns(self.table, roles.time, [*unused, *keys * undeclared])
        for name in telling:
            if self.line and not names_a_horizon(name):
                self._check_dates(name, self.line)
        for name in () if roles.horizon else dict.fromkeys([*telling, *keys]):
            if names_a_horizon(name):
                # With --known-at, all that can be wrong is a time that is the date forecast.
                suspect = undeclared or self._shows(name, shares_outcomes)
            else:
                suspect = undeclared and name in keys and self._shows(name, _repeats_outcomes)
            if suspect:
                self._check_horizons(name)

    def _check_dates(self, name: str, line: Timeline) -> None:
        second = read_second_date(self.table, name, line.moments, self.timing.series, self.outcomes)
        if second is None:
            return
        own, dates, slack = second
        time, dated = self.roles.time, dates != NEVER
        or_ignore = f"or --ignore {name!r} if it does not date the forecasts"
        self.table.refuse(
            dated & self._learned_before(dates - slack),
            name,
            f"this row's outcome would be learned before this date; say --known-at {name!r} in "
            f"place of any --delay, {or_ignore}",
        )
        self.table.refuse(
            dated & (dates < own) & self._knows_after(np.where(dated, dates, 0) + slack, own),
            name,
            f"in order of {time!r}, this forecast would use outcomes from after this date; say "
            f"--time {name!r} --known-at {time!r} --id {time!r}, {or_ignore}",
        )

    def _check_horizons(self, name: str) -> None:
        try:
            horizons = read_horizons(self.table, name)
        except InputError:
            return
        way_on = f"--horizon {name!r}"
        if self.line is None:
            early, way_on = horizons.counts > self.timing.delay + 1, f"--time and {way_on}"
        else:
            series = codes_of(apart_from(name, self.keys), len(self.table))
            reach = find_reach(self.table, horizons, self.line.moments, series, self.outcomes)
            early = (
                self._learned_before(reach.due)
                if reach.from_issue_date
                else self._knows_after(reach.made, reach.due)
            )
        self.table.refuse(
            early,
            name,
            f"a forecast this far ahead would use outcomes that were not known yet; add {way_on}, "
            f"or --known-at or a long enough --delay, or --ignore {name!r} if it is no horizon",
        )

    def _shows(self, name: str, sign: Callable[[pl.DataFrame], bool | None]) -> bool:
        """Whether the earliest rows show this sign, with the column taken as their horizon."""
        if self.line is None or self.outcomes is None:
            return False
        time, share = self.line.time, min(1.0, _ROWS_AT_A_GLANCE / len(self.table))
        early = time <= np.quantile(time[:: 1 + len(time) // 1000], share, method="higher")
        rows = np.flatnonzero(early)[: 2 * _ROWS_AT_A_GLANCE]
        with suppress(InputError):
            counts = read_horizons(self.table.take(rows), name).counts
            series = codes_of([key[rows] for key in apart_from(name, self.keys)], len(rows))
            (own,), _ = on_one_scale([self.line.moments[rows]], self.table.source)
            rounds = np.unique(own, return_inverse=True)[1]
            seen = outcome_rows(series, rounds, counts, self.outcomes[rows])
            return bool(sign(seen))
        return False

    def _learned_before(self, dates: Ints) -> Flags:
        order, due = self._steps
        assert self.timing.time is not None
        first_use = np.empty_like(order)
        first_use[order] = np.append(self.timing.time[order], NEVER)[due]
        if self.past is not None:
            first_use[first_use > self.timing.time[self.past].max(initial=-NEVER)] = NEVER
        return first_use < dates

    def _knows_after(self, made: Ints, dates: Ints) -> Flags:
        """Whether a row's forecast uses the outcome of a row that is dated after `made`."""
        order, due = self._steps
        latest = np.full(len(order) + 1, -1)
        np.maximum.at(latest, due, np.arange(len(order)))
        latest = np.maximum.accumulate(latest)[:-1]
        series = self.timing.series
        knows = (latest >= 0) & (dates[order][latest] > made[order])
        if series is not None:
            knows &= series[order][latest] == series[order]
        if self.past is not None:
            knows &= self.past[order]
        return np.isin(np.arange(len(order)), order[knows])

    @cached_property
    def _steps(self) -> tuple[Ints, Ints]:
        """The row of each step, and the first step that learns from it."""
        schedule = plan(len(self.table), self.timing)
        due = due_steps(schedule)
        if self.outcomes is not None:
            due[np.isnan(self.outcomes[schedule.order])] = schedule.rows
        return schedule.order, due


def _repeats_outcomes(rows: pl.DataFrame) -> bool:
    """Whether rows of different horizons forecast the same outcomes, too often for chance."""
    distinct, many = rows.n_unique(["series", "outcome"]), len(rows) >= _ROWS_TO_RULE_OUT_CHANCE
    if distinct > 0.75 * len(rows) or not (many or distinct > 3):
        return False
    return shares_outcomes(rows, 0.1) or steps_to_a_horizon(rows, 0.2 if many else 0.45) is not None

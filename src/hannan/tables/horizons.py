"""From a time and a horizon to when a forecast was made, and the date that it is for."""

import re
from dataclasses import dataclass

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.hints import are_plain_dates, words_of
from hannan.tables.steps import Steps
from hannan.tables.table import Table
from hannan.tables.times import on_one_scale

_UNITS = {"minute": "m", "hour": "h", "day": "d", "week": "w", "month": "mo", "quarter": "q"}
_UNITS |= {"year": "y", "second": "s"}
_SHORT_UNITS = {"min": "minute", "h": "hour", "hr": "hour", "d": "day", "w": "week", "wk": "week"}
_SHORT_UNITS |= {"mo": "month", "q": "quarter", "y": "year"}
_CELL = (
    r"^(?:[A-Za-z_ ]*[A-Za-z]-|[A-Za-z_ =+]*)"  # the hyphen of D-1 is no minus sign
    r"(?P<count>-?\d{1,6})(?:\.0+)?[ _-]*(?P<unit>[A-Za-z]*)[A-Za-z _-]*$"
)
_LONGEST = 100_000


@dataclass(frozen=True)
class Horizons:
    name: str
    counts: Ints
    unit: str | None  # None for the series' own steps


@dataclass(frozen=True)
class Reach:
    """Where each row's forecast starts and ends, on the scale of the table's time."""

    made: Ints
    due: Ints
    from_issue_date: bool  # the table's time is `made`, and not `due`
    may_be_issue_date: bool  # no outcome tells, and the latest time has several horizons
    step: str | None  # what a horizon of 1 is, in words


def read_horizons(table: Table, name: str) -> Horizons:
    """Whole numbers as in 3, h3, D-3 or 3 days. The column's name may give the unit instead."""
    cells = table.as_written(name)
    if cells.dtype == pl.Duration:
        table.refuse(cells.is_null().to_numpy(), name, "the horizon is missing")
        return Horizons(name, cells.dt.total_seconds().to_numpy(), "second")
    text = table.text(name)
    fields = text.str.extract_groups(_CELL).struct.unnest()
    counts, units = fields["count"].cast(pl.Int64), fields["unit"].str.to_lowercase()
    unfit = (counts.abs() > _LONGEST).fill_null(True)
    table.refuse(unfit.to_numpy(), name, "a horizon is a whole number, such as 3 or 3 days")
    named = {word: _unit(word) or word for word in units.unique()}
    differs = units.replace(named) != named[units[0]]
    table.refuse(differs.to_numpy(), name, "write every horizon in the same unit")
    in_name = (_unit(word) for word in re.findall(r"[a-z]{3,}", words_of(name)))
    return Horizons(name, counts.to_numpy(), _unit(units[0]) or next(filter(None, in_name), None))


def horizons_among(ids: pl.DataFrame | None, name: str | None, rank: Ints | None) -> Ints | None:
    """Each row's horizon, if that column is among the ids, where `read_horizons` has passed it."""
    for key in ids if ids is not None and name else ():
        if loose_name(key.name) != loose_name(name):
            continue
        if key.dtype == pl.Duration:
            return key.dt.total_seconds().to_numpy()[rank]
        counts = key.cast(pl.String).str.strip_chars().str.extract(_CELL)
        return counts.cast(pl.Int64).fill_null(1).to_numpy()[rank]
    return None


def find_reach(
    table: Table, horizons: Horizons, moments: pl.Series, series: Ints, outcomes: Floats | None
) -> Reach:
    """`series` must not tell horizons apart, since together they show the steps."""
    (ticks,), clock = on_one_scale([moments], table.source)
    # 202412 is one step from 202501, and fractions are on a scale that keeps only their order.
    numbered = clock == "whole numbers" and are_plain_dates("month", ticks.astype(float))
    steps = Steps.of(series, ticks, clock, gapless=numbered or clock == "numbers")
    counts = horizons.counts.clip(0)
    rows = outcome_rows(series, steps.counts[steps.place], counts, outcomes)
    shared = shares_outcomes(rows)
    forwards, unsure = shared is False, shared is None and _ends_in_window(ticks, counts, outcomes)
    step = steps.name
    if horizons.unit and clock.endswith("dates"):
        moved = _offset(moments, counts if forwards else -counts, horizons.unit)
        other, step = on_one_scale([moved], table.source)[0][0], f"1 {horizons.unit}"
    elif forwards:
        pace = steps_to_a_horizon(rows) or _pace_without_overlap(rows)
        other = steps.moved(counts * pace)
        step = step if pace == 1 else None
    else:
        other = steps.moved(-counts)
    made, due = (ticks, other) if forwards else (other, ticks)
    return Reach(made, due, forwards, unsure, step)


def outcome_rows(series: Ints, time: Ints, counts: Ints, outcomes: Floats | None) -> pl.DataFrame:
    """One row for each series, time and horizon that has an outcome."""
    outcomes = np.full(len(time), np.nan) if outcomes is None else outcomes
    rows = pl.DataFrame({"series": series, "time": time, "horizon": counts, "outcome": outcomes})
    return rows.drop_nans("outcome").unique(["series", "time", "horizon"], keep="first")


def shares_outcomes(rows: pl.DataFrame, tolerance: float = 0.5) -> bool | None:
    """Whether the horizons of one time forecast one outcome, or None if nothing shows it.

    They may differ, as revisions do, `tolerance` times as often as one time does from the next.
    """

    def share_that_differ(within: str, along: str) -> float:
        pairs = rows.sort("series", within, along).select(
            (pl.col("outcome").diff() != 0).filter(_as_before("series", within)).mean()
        )
        return float("nan") if pairs.item() is None else float(pairs.item())

    at_one_time = share_that_differ("time", "horizon")
    over_time = share_that_differ("horizon", "time")
    if np.isnan(at_one_time) or (at_one_time == 0 and not over_time > 0):
        return None
    return at_one_time < tolerance * over_time


def steps_to_a_horizon(rows: pl.DataFrame, share: float = 1 / 30) -> float | None:
    """Where windows overlap, an outcome comes again so many steps later, one horizon nearer.

    At least this `share` of the rows must show it.
    """
    telling = rows.filter(pl.len().over("series", "outcome") <= rows["horizon"].n_unique())
    later, nearer = pl.col("time").diff(), -pl.col("horizon").diff()
    again = _as_before("series", "outcome") & (later > 0) & (nearer > 0)
    paces = telling.sort("series", "outcome", "time").select(pace=(later / nearer).filter(again))
    commonest = paces["pace"].value_counts().sort("count", "pace").tail(1)
    for pace, count in commonest.iter_rows():
        if count >= max(3, share * len(rows), len(paces) / 2):
            return float(pace)
    return None


def _ends_in_window(ticks: Ints, counts: Ints, outcomes: Floats | None) -> bool:
    """Of the dates that are forecast, only the longest horizon has reached the last one yet."""
    last = ticks == ticks.max()
    waiting = outcomes is None or np.isnan(outcomes[last]).all()
    return bool(waiting and np.ptp(counts[last]) > 0)


def _pace_without_overlap(rows: pl.DataFrame) -> float:
    """Whole windows whose last outcomes do not come again in the next end before it begins."""
    horizons = rows["horizon"].unique().to_numpy()
    whole = len(horizons) == np.ptp(horizons) + 1 and horizons.min() <= 1
    ends = rows.filter(horizon=horizons.max()).with_columns(pl.col("time") + 1)
    again = ends.join(rows, on=["series", "time", "outcome"], how="semi")
    return 1 / horizons.max() if whole and 3 * len(again) < len(ends) else 1.0


def _as_before(*names: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(names).diff() == 0)


def _unit(word: str) -> str | None:
    word = word.removesuffix("s")
    return word if word in _UNITS else _SHORT_UNITS.get(word)


def _offset(moments: pl.Series, counts: Ints, unit: str) -> pl.Series:
    if moments.dtype == pl.Date:
        moments = moments.cast(pl.Datetime("us"))
    try:
        moved = moments.dt.offset_by(pl.Series(counts).cast(pl.String) + _UNITS[unit])
    except pl.exceptions.ComputeError as problem:
        raise InputError(f"a horizon leads from {moments.name!r} to no date: {problem}") from None
    by_months = unit in ("month", "quarter", "year")
    return (
        moved.dt.month_end() if by_months and (moments == moments.dt.month_end()).all() else moved
    )

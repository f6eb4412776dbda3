"""Reading sums, and refusing those that a table does not bear out."""

from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.keys import read_key
from hannan.tables.panel import Panel
from hannan.tables.table import Table, listed
from hannan.tasks.batch import Batch
from hannan.tasks.sums import Block, Sums, names_in

_DIGITS_LOST = 1e-5  # by 32-bit floats, or by six significant digits
_MOST_ROUNDING = 0.01


def read_sums(table: Table) -> Sums:
    """From the columns `total` and `part`, or from hierarchicalforecast's `S_df`."""
    if table.find("total") and table.find("part"):
        totals, parts = (_names(table, table.column(name)) for name in ("total", "part"))
        return _of_pairs(totals, parts, table.source)
    key = table.find("unique_id") or table.columns[0]
    names, bottom = _names(table, key), [name for name in table.columns if name != key]
    if not bottom or not set(bottom) <= set(names):
        raise InputError(
            f"{table.source}: give the columns 'total' and 'part', or else a column of series and "
            f"a column for each bottom one, as S_df has. Its columns are {listed(table.columns)}"
        )
    rows = []
    for name in bottom:
        cells = table.numbers([name])[:, 0]
        table.refuse(~np.isin(cells, (0, 1)), name, "a series is in a sum or not: write 1 or 0")
        rows.append(np.flatnonzero(cells))
    columns = np.arange(len(rows)).repeat([*map(len, rows)])
    return of_summing_matrix(names, bottom, (np.concatenate(rows), columns), table.source)


def of_summing_matrix(names: Any, bottom: Any, ones: Any, source: str) -> Sums:
    """`ones` has the rows and the columns of its entries."""
    totals, parts = (np.array([*map(str, each)], object) for each in (names, bottom))
    totals, parts = totals[ones[0]], parts[ones[1]]
    return _of_pairs(totals[totals != parts], parts[totals != parts], source)


def with_key(sums: Sums, table: Table, panel: Panel, key: str | None) -> Sums:
    """Find the column that the sums are about. Unless a job knows it, it must hold every name."""
    if panel.time is None or panel.series_keys is None:
        raise InputError("--sums needs --time, and --by for the column that names the series")
    if key:
        return replace(sums, key=key)
    held = {each.name: set(names_in(each.unique().drop_nulls())) for each in panel.series_keys}
    column = max(held, key=lambda name: len(held[name].intersection(sums.names)))
    if unknown := [name for name in sums.names if name not in held[column]]:
        close = get_close_matches(unknown[0], held[column].difference(sums.names), n=1)
        raise InputError(
            f"{sums.source}: column {column!r} of {table.source} has no series {listed(unknown)}. "
            + "".join(f"Did you mean {name!r}? " for name in close)
            + "Every total and part needs forecasts of its own"
        )
    return replace(sums, key=loose_name(column))


def check_sums(sums: Sums, table: Table, panel: Panel, batch: Batch) -> None:
    """A series without a row counts as 0, so outcomes must have shown that it has ended."""
    outcomes, is_forecast = batch.scored_outcomes, ~np.isnan(batch.inputs).all(axis=1)
    unit, lacking = _unit_of(outcomes), np.isin(sums.names, sums.ended)
    for block in sums.blocks(batch):
        actual, is_absent = block.of(outcomes), block.rows < 0
        forecast = block.of(is_forecast, False).any(axis=0)
        gaps, sizes = np.abs(block.gaps(actual)), block.summed(np.abs(actual))
        rounding = np.minimum(unit * (block.summed(~is_absent) + 1) / 2, _MOST_ROUNDING * sizes)
        # A job's outcomes may come a few series at a time.
        is_whole = forecast | (block.matrix @ is_absent[block.bottom] == 0)
        for total, at in np.argwhere(is_whole & (gaps > _DIGITS_LOST * sizes + rounding))[:1]:
            raise table.error(
                block.rows[total, at], panel.target, _disagreement(sums, block, actual, total, at)
            )
        # Each cross-section is held against the latest in which outcomes bore out a sum.
        shown = np.where((~np.isnan(gaps)).any(axis=0), np.arange(len(forecast)) + 1, 0)
        excused = np.column_stack([lacking, is_absent])[:, np.maximum.accumulate(shown)]
        is_live = forecast & np.isnan(actual).all(axis=0)
        for at, series in np.argwhere((is_absent & ~excused & is_live).T)[:1]:
            raise table.error(
                int(block.rows[:, at].max()),
                table.column(sums.key),
                f"{sums.names[series]!r} is in {sums.source}, and has no row for this time; add "
                "one, with forecasts of 0 if the series has ended",
            )
        lacking = excused[:, -1]


def _disagreement(sums: Sums, block: Block, actual: Floats, total: int, at: int) -> str:
    parts = block.matrix[[total]].indices + block.matrix.shape[0]
    absent = [sums.names[part] for part in parts if block.rows[part, at] < 0]
    return (
        f"the outcome of {sums.names[total]!r} is {actual[total, at]:.7g}, but its parts in "
        f"{sums.source} add up to {np.nansum(actual[parts, at]):.7g}"
        + f", with no row for {listed(absent)}" * bool(absent)
        + "; correct the sums or the outcomes"
    )


def _unit_of(outcomes: Floats) -> float:
    """The last decimal place, if they have been rounded to one."""
    known = outcomes[~np.isnan(outcomes)]
    fits = (10.0**-d for d in range(7) if np.allclose(known.round(d), known, rtol=1e-7, atol=0))
    return next(fits, 0.0)


def _names(table: Table, column: str) -> list[str]:
    key: pl.Series = read_key(table, column)
    table.refuse(key.is_null().to_numpy(), column, "the name of the series is missing")
    return names_in(key)


def _of_pairs(totals: Any, parts: Any, source: str) -> Sums:
    found: dict[str, set[str]] = {}
    for total, part in zip(totals, parts, strict=True):
        found.setdefault(total, set()).add(part)
    if not found:
        raise InputError(f"{source} has no total")
    sums = Sums({total: sorted(found[total]) for total in sorted(found)}, source=source)
    _ = sums.matrix  # which refuses a circle
    return sums

"""Whether row order may stand in for time, judged by the columns that hint at a time."""

from collections.abc import Mapping, Sequence

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints
from hannan.errors import InputError
from hannan.tables.hints import INDEX_NAME, hints_at_time, time_unit
from hannan.tables.table import Table, is_text, listed

_DATE_LIKE = r"\b(19|20)\d\d[-/.]\d\d?\b|\b\d\d?[-/. ]\w{1,9}[-/. ,]+(19|20)\d\d\b|\d:\d\d"
_ROWS_AT_A_GLANCE = 20
_FALLS_TO_TELL = 5  # a forecast may well fall fewer times in a row


def check_row_order(
    table: Table, unused: Sequence[str], series: Ints | None, outcomes: Floats | None
) -> None:
    """Refuse a table without a time if its unused columns say that it may not run forwards."""
    numbers = {name: _as_numbers(table, name) for name in unused}
    hints = {name: values for name, values in numbers.items() if _hints(table, name, values)}
    if not hints:
        refuse_falling(table, numbers, series, outcomes)
        return
    order, same_series = _by_series(len(table), series)

    # The longest unit that changes decides, so that the month may start again in a new year.
    names = sorted(hints, key=time_unit)
    step = np.zeros(len(table) - 1)
    for name in names:
        step = np.where(step == 0, np.diff(hints[name][order]), step)
    doubtful = same_series & ~(step > 0)
    if doubtful.any():
        raise _doubt(table, int(order[1:][doubtful].min()), names)


def refuse_falling(
    table: Table, columns: Mapping[str, Floats], series: Ints | None, outcomes: Floats | None
) -> None:
    """A column that only falls, and is too far from the outcomes to forecast them, is a time."""
    if outcomes is None or np.isnan(outcomes).all():
        return
    start = slice(_ROWS_AT_A_GLANCE)
    order, same_series = _by_series(len(outcomes[start]), None if series is None else series[start])
    for name, values in columns.items():
        if (np.diff(values[order])[same_series] > 0).any():
            continue
        rows, within = _by_series(len(table), series)
        steps, low, high = np.diff(values[rows])[within], np.nanmin(outcomes), np.nanmax(outcomes)
        near = (values > low - 2 * (high - low)) & (values < high + 2 * (high - low))
        if (steps <= 0).all() and (steps < 0).sum() >= _FALLS_TO_TELL and not near.any():
            raise _doubt(table, int(rows[1:][within][steps < 0].min()), [name])


def hinting_columns(table: Table, unused: Sequence[str]) -> list[str]:
    return [name for name in unused if _hints(table, name, _as_numbers(table, name))]


def _hints(table: Table, name: str, values: Floats) -> bool:
    cells = table.cells.get_column(name)
    if cells.dtype.is_temporal() or hints_at_time(name, values):
        return True
    if is_text(cells) and np.isnan(values).all():
        dated = cells.head(_ROWS_AT_A_GLANCE).cast(pl.String).str.contains(_DATE_LIKE)
        return 2 * dated.sum() > len(dated)
    with np.errstate(over="ignore"):
        steps = np.diff(values)
    is_index = name in table.index_columns or INDEX_NAME.fullmatch(name)
    return len(steps) > 0 and bool((steps < 0).all() if is_index else (steps == -1).all())


def _by_series(rows: int, series: Ints | None) -> tuple[Ints, Flags]:
    """The rows series by series, and whether each after the first goes on with one."""
    if series is None:
        return np.arange(rows), np.full(rows - 1, True)
    order = np.argsort(series, kind="stable")
    return order, np.diff(series[order]) == 0


def _doubt(table: Table, row: int, names: Sequence[str]) -> InputError:
    return InputError(
        f"{table.source}, {table.place(row)}: the time may be in {listed(names)}, which does "
        "not show this row to be later than the one before; name the time column with "
        f"--time, or --ignore {listed(names)} if the rows are oldest first"
    )


def _as_numbers(table: Table, name: str) -> Floats:
    """Numbers that order as the cells do, with NaN where that cannot be told."""
    cells = table.cells.get_column(name)
    if cells.dtype.is_temporal():
        return cells.to_physical().cast(pl.Float64).to_numpy()
    if not (cells.dtype.is_numeric() or is_text(cells)):
        return np.full(len(table), np.nan)
    values, unreadable = table.try_numbers([name])
    if unreadable.any():
        text = table.text(name)
        if text.str.replace(r"\d+", "0").n_unique() == 1:  # Week 9, Week 10
            return text.str.extract(r"\d+", 0).cast(pl.Float64, strict=False).to_numpy()
    return np.where(np.isfinite(values[:, 0]), values[:, 0], np.nan)

"""Which series share a pool, and which rows are quantiles of one outcome."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from hannan.arrays import Floats, Ints
from hannan.errors import InputError
from hannan.names import loose_name
from hannan.tables.codes import codes_of
from hannan.tables.panel import Panel
from hannan.tables.table import Table


def group_series(series_keys: pl.DataFrame, ignoring: Sequence[str]) -> Ints:
    """A code for each series, shared by those that differ only in these keys."""
    ignored = set(map(loose_name, ignoring))
    kept = [key for key in series_keys if loose_name(key.name) not in ignored]
    return codes_of(kept, series_keys.height)


def across_levels(series_keys: pl.DataFrame, series: Ints, time: Ints, rank: Ints | None) -> Ints:
    """A code for each row, shared by those that differ only in level, which is the last key."""
    alike = group_series(series_keys, series_keys.columns[-1:])[series]
    return codes_of([alike, time] if rank is None else [alike, time, rank], len(series))


def group_quantiles(table: Table, panel: Panel, outcomes: Floats) -> Ints | None:
    """As `across_levels`, if there are several. Such rows must agree on their outcome."""
    assert panel.series is not None and panel.series_keys is not None and panel.levels is not None
    if np.ptp(panel.levels) == 0:
        return None
    if panel.time is None:
        raise InputError("several quantile levels need --time, to tell which rows belong together")
    targets = across_levels(panel.series_keys, panel.series, panel.time, panel.rank)
    first = np.unique(targets, return_index=True)[1][targets]
    differs = ~np.isclose(outcomes, outcomes[first], rtol=0, atol=0, equal_nan=True)
    if differs.any():
        row = int(differs.argmax())
        other = table.place(int(first[row]))
        problem = f"the outcome differs from that of {other}, which is another quantile of it"
        raise table.error(row, panel.target, problem)
    return targets

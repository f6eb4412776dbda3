"""A table of earlier outcomes, from which each series gets its scale."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.inference.scales import naive_losses
from hannan.protocol.ordering import order_by
from hannan.tables.keys import number_keys, read_key
from hannan.tables.panel import Panel
from hannan.tables.table import Table, listed
from hannan.tables.times import holds_dates, on_one_scale, read_times


@dataclass(frozen=True)
class Scales:
    keys: pl.DataFrame  # as text, under the names in the table of forecasts
    losses: Floats  # (series, 2): the naive forecast's absolute and square loss

    def of(self, panel: Panel) -> Floats:
        """For the panel's series, with NaN for those that have no history."""
        if panel.series_keys is None or not self.keys.width:
            count = 1 if panel.series_keys is None else len(panel.series_keys)
            return self.losses.repeat(count, axis=0)
        places = {key: k for k, key in enumerate(self.keys.iter_rows())}
        wanted = panel.series_keys[self.keys.columns].cast(pl.String).iter_rows()
        return np.vstack([self.losses, [np.nan] * 2])[[places.get(key, -1) for key in wanted]]


def read_scales(history: Table, panel: Panel, season: int) -> Scales:
    """It has the forecasts' columns of series and outcomes, less any such as a horizon."""
    roles = panel.roles
    if panel.target is None:
        raise InputError("--history needs a table that names its column of outcomes")
    outcomes = history.numbers([panel.target])[:, 0]
    named = [read_key(history, own).alias(key) for key in roles.by if (own := history.find(key))]
    if not named and set(roles.by) - {roles.horizon}:
        raise InputError(f"{history.source} needs the columns of series: {listed(roles.by)}")
    series, keys = number_keys(named) if named else (np.zeros(len(history), int), pl.DataFrame())
    time, column = np.arange(len(history)), _time_column(history, panel)
    if column:
        moments = read_times(history, [column])
        history.refuse(moments[0].is_null().to_numpy(), column, "the time is missing")
        (time,), _ = on_one_scale(moments, history.source)
    order = order_by(series, time)
    repeats = order[1:][(np.diff(series[order]) == 0) & (np.diff(time[order]) == 0)]
    if len(repeats):
        problem = "a history has one row for each series and time, and this is a second"
        raise history.error(int(repeats.min()), column, problem)
    ordered = series[order], outcomes[order], max(len(keys), 1), season
    losses = np.column_stack([naive_losses(*ordered, squared) for squared in (False, True)])
    return Scales(keys.cast(pl.String), losses)


def _time_column(history: Table, panel: Panel) -> str | None:
    """Without one, or where the time is split over several, the rows are in order."""
    roles = panel.roles
    if roles.time_parts:
        return None
    shared = map(history.find, filter(None, [roles.known_at, roles.time, *roles.id]))
    dates = (name for name in history.columns if holds_dates(history, name))
    return next(filter(None, shared), None) or next(dates, None)

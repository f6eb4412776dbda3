"""Narrowing the figures to some series and a range of times."""

from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from hannan.arrays import Flags
from hannan.errors import InputError
from hannan.regret.audit import Guarantee
from hannan.regret.running import Payments
from hannan.report.clock import Clock
from hannan.report.story import History, Story
from hannan.tables.picking import as_moment, described, rows_with
from hannan.tables.steps import DAY

# These are drawn from the audit's totals, which are over the whole run.
OF_TOTALS = "experts", "quantiles"


class Selection(NamedTuple):
    series: Any = None  # keys and their values, or the value of the only key
    start: Any = None
    end: Any = None

    @property
    def is_everything(self) -> bool:
        return all(each is None for each in self)

    def narrowed(self, story: Story) -> tuple[Story, str]:
        """The story of these rows, and what to call them."""
        if (history := story.history) is None:
            raise InputError("a run in parts keeps no rows to choose from; run those series alone")
        keys, rows = self._keys(history), self._in_range(history.clock)[history.steps]
        if keys and history.series_keys is not None:
            if not (chosen := rows_with(history.series_keys, keys)).any():
                raise InputError(f"no series has {described(keys)}")
            rows &= chosen[history.series]
        if not history.spans_rounds(rows):
            raise InputError("a figure needs two rounds or more; choose a wider range of times")
        paid, kept = history.paid, rows[history.paid.rows]
        rivals = {name: losses[kept] for name, losses in paid.rivals.items()}
        history = replace(history, paid=Payments(paid.rows[kept], paid.run[kept], rivals))
        story = replace(
            story,
            overview=replace(story.overview, series=len(np.unique(history.series[rows]))),
            audit=replace(story.audit, guarantee=Guarantee("none claimed")),
            history=history.only(rows),
        )
        return story, described(keys)

    def _keys(self, history: History) -> Mapping[str, Any]:
        if self.series is None:
            return {}
        if (keys := history.series_keys) is None:
            raise InputError("this run has one series; leave out series=")
        if isinstance(self.series, Mapping):
            return self.series
        values = self.series if isinstance(self.series, tuple | list) else [self.series]
        if len(values) != keys.width:
            raise InputError(f"name the series by its keys, like series={keys.row(0, named=True)}")
        return dict(zip(keys.columns, values, strict=True))

    def _in_range(self, clock: Clock) -> Flags:
        """Both ends count, and an end that is a date counts with its whole day."""
        places, within = clock.places, np.ones(len(clock), dtype=bool)
        if self.start is not None:
            within &= places >= _place(self.start, clock)
        if self.end is not None:
            end, is_day = _place(self.end, clock), clock.has_dates and _is_day(self.end)
            within &= places < end + 1 if is_day else places <= end
        return within


def _place(time: Any, clock: Clock) -> float:
    if clock.has_dates:
        return float(as_moment(time).dt.epoch("us")[0] / DAY)
    if not isinstance(time, Real):
        raise InputError(f"this run's {clock.label} is a number, so {time!r} is not on its axis")
    return float(time)


def _is_day(time: Any) -> bool:
    return as_moment(time).dtype == pl.Date

"""A run's rows as rounds: series by series, and in time order within each."""

from functools import cached_property
from typing import Any

import numpy as np

from hannan.arrays import Flags, Floats, Ints
from hannan.protocol.ordering import order_by
from hannan.tasks.batch import Batch


class Rounds:
    """Of the rows that were forecast. Without times, a round's time is its number, from 1."""

    def __init__(self, batch: Batch, is_issued: Flags) -> None:
        series, time = batch.series, batch.timing.time
        order = order_by(series, np.arange(len(batch)) if time is None else time)
        if time is None:
            time, ordered = np.empty(len(batch), np.int64), series[order]
            time[order] = np.arange(len(batch)) - ordered.searchsorted(ordered) + 1
        self.rows: Ints = order[is_issued[order]]
        series, time = series[self.rows], time[self.rows]
        opens = np.append(True, (series[1:] != series[:-1]) | (time[1:] != time[:-1]))
        self._opens = np.flatnonzero(opens)
        self.series, self.time = series[opens], time[opens]
        counts = np.bincount(self.series)
        self.stop: Ints = counts.cumsum()[self.series]  # where each round's series ends
        self.age: Ints = np.arange(len(self)) - self.stop + counts[self.series]  # earlier rounds

    def __len__(self) -> int:
        return len(self.time)

    def reduced(self, how: np.ufunc, values: Any) -> Any:
        """One value for each round, from one for each of `rows`."""
        return values if len(self) == len(self.rows) else how.reduceat(values, self._opens)

    def any(self, flags: Flags | None) -> Flags:
        """From flags by row of the batch. None stands for all."""
        if flags is None:
            return np.ones(len(self), dtype=bool)
        return self.reduced(np.logical_or, flags[self.rows])

    def mean(self, values: Floats) -> Floats:
        """Of the values that are there."""
        if len(self) == len(self.rows):
            return values
        counts = self.reduced(np.add, (~np.isnan(values)).astype(float))
        return self.reduced(np.add, np.nan_to_num(values)) / counts

    def steps(self, values: Floats) -> Floats:
        """How far each value is from that of its series' round before."""
        steps = np.empty(len(values))
        np.subtract(values[1:], values[:-1], out=steps[1:])
        steps[self._firsts] = np.nan
        return np.abs(steps, out=steps)

    def series_most(self, values: Ints | Flags, least: int) -> Ints:
        """For each round, the largest value in its series."""
        most = np.maximum(np.maximum.reduceat(values, self._firsts), least)
        return np.repeat(most, np.diff(self._firsts, append=len(self)))

    @cached_property
    def _firsts(self) -> Ints:
        return np.flatnonzero(self.age == 0)

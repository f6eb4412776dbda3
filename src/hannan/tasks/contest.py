"""Scoring several forecasts of a batch's outcomes side by side, on a scoresheet."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from hannan.arrays import Flags, Floats, Ints, read_only
from hannan.inference.metrics import Metric, usual_metric
from hannan.inference.scales import naive_losses
from hannan.inference.scoresheet import OWN, UNIT, Scoresheet, coarsened
from hannan.inference.totals import Field, Series, add_pairs, add_up
from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.protocol.ordering import order_by
from hannan.tasks.batch import Batch

_MOST_IN_A_TOURNAMENT = 300  # beyond that, models are ranked by their ratios to the median


@dataclass(frozen=True)
class Contest:
    """The models are the columns of `experts`, and then those of `others`."""

    batch: Batch
    loss: ForecastLoss
    experts: Floats
    others: Floats
    references: Sequence[int]  # the baseline, and for a ranking the median
    metric: Metric | None = None  # by default the loss's own, with series weighed alike
    season: int = 1
    given_scales: Floats | None = None  # (series, 2): for absolute and for square errors

    def steps(self, wanted: Flags) -> Ints:
        """The places in the schedule of the wanted rows that have an outcome."""
        return np.flatnonzero((wanted & ~np.isnan(self.batch.scored_outcomes))[self.order])

    def sheet(self, steps: Ints) -> Scoresheet:
        """Of at least one step."""
        batch = self.batch
        metric = self.metric or self._usual(many_series=batch.has_series)
        series, unscaled = batch.series[self.order[steps]], 0
        if metric.scaled:
            has_scale = ~np.isnan(self._scales)[series]
            unscaled = 0 if has_scale.all() else self._count(series[~has_scale])
            if has_scale.any() or self.metric:
                steps, series = steps[has_scale], series[has_scale]
            else:
                metric, unscaled = self._usual(many_series=False), 0
        return replace(self._added_up(metric, steps, series), unscaled=unscaled)

    def _added_up(self, metric: Metric, steps: Ints, series: Ints) -> Scoresheet:
        batch, rows, rounds = self.batch, self.order[steps], self.batch.rounds[steps]
        time = rounds if batch.timing.time is None else batch.timing.time[rows]
        times, shift = coarsened(pl.Series(time).unique().sort().to_numpy())
        starts = np.flatnonzero(np.diff(series, prepend=-1))
        bounds, own, ones = np.append(starts, len(rows)), series[starts], np.ones(len(starts))
        levels = ones * self.loss.level if batch.levels is None else batch.levels[own]
        scaling = (self._scales[own], 1 / np.diff(bounds)) if metric.scaled else (ones, ones)
        slots = times.searchsorted(time >> shift)

        models = self.experts.shape[1] + self.others.shape[1]
        field = Field(
            _plain(self.experts),
            _plain(self.others),
            _plain(batch.scored_outcomes),
            kind=metric.kind,
            of_outcomes=metric.of_outcomes,
            roots=metric.root and metric.scaled,
            references=np.array([models, *self.references]),
        )
        layout, pairs = Series(rows, slots, bounds, levels, *scaling), np.empty((0, 0))
        totals = np.zeros((len(times), len(field.references), 2, models))
        add_up(field, layout, totals, counts := np.zeros(models, np.int64))
        if len(self.references) > 1 and not metric.is_signed and models <= _MOST_IN_A_TOURNAMENT:
            if counts.min() < len(rows):
                add_pairs(field, layout, pairs := np.zeros((models, models)))
            else:
                pairs = np.tile(totals[:, UNIT, OWN].sum(axis=0)[:, None], models)

        opens = (np.diff(rounds, prepend=0) != 0) | (np.diff(series, prepend=-1) != 0)
        longest = int(np.bincount(series[opens]).max(initial=0))
        waits = float(self._waits[steps].sum())
        return Scoresheet(
            metric, times, shift, totals, pairs, counts, self._count(own), longest, waits
        )

    @cached_property
    def order(self) -> Ints:
        """The row of each step."""
        order = self.batch.schedule.order
        return order if len(order) else np.arange(len(self.batch))

    def _usual(self, many_series: bool) -> Metric:
        return usual_metric(self.loss.kind, many_series, self.batch.targets is not None)

    def _count(self, series: Ints) -> int:
        """The quantile levels of one outcome count as one series."""
        own, levels = np.unique(series), self.batch.levels
        if levels is None or not len(own):
            return len(own)
        return int(np.unique(levels[own], return_counts=True)[1].max())

    @cached_property
    def _waits(self) -> Ints:
        """For each step, the rounds of its series that pass until its outcome may be used."""
        batch = self.batch
        if batch.timing.known_at is None:
            return np.broadcast_to(np.int64(min(batch.timing.delay, len(batch)) + 1), len(batch))
        lengths = np.bincount(batch.series)
        last = np.repeat(lengths.cumsum() - 1, lengths)
        return batch.rounds[np.minimum(batch.due, last)] - batch.rounds + (batch.due > last)

    @cached_property
    def _scales(self) -> Floats:
        squared = (self.metric or self.loss).kind == SQUARE
        if self.given_scales is not None:
            return self.given_scales[:, int(squared)]
        batch, rows = self.batch, self._each_outcome_once()
        outcomes = batch.series[rows], batch.scored_outcomes[rows]
        return naive_losses(*outcomes, batch.series_count, self.season, squared)

    def _each_outcome_once(self) -> Ints:
        """Rows by series and date. Overlapping windows repeat an outcome and its date."""
        batch, rows, timing = self.batch, self.order, self.batch.timing
        if timing.rank is None or timing.known_at is None or timing.time is None:
            return rows
        rows = rows[order_by(batch.series[rows], timing.known_at[rows])]
        outcomes, again = batch.scored_outcomes[rows], np.diff(timing.time[rows]) != 0
        again &= (np.diff(batch.series[rows]) == 0) & (np.diff(timing.known_at[rows]) == 0)
        again &= (outcomes[1:] == outcomes[:-1]) | np.isnan(outcomes[1:])
        return rows[np.append(True, ~again)]


def _plain(values: Floats) -> Floats:
    """So that one compiled version serves every input."""
    return read_only(np.ascontiguousarray(values))

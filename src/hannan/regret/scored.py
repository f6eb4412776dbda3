"""The rows that count towards a loss, series by series."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints, read_only
from hannan.compiling import at, entry
from hannan.losses.forecast import ITSELF, ForecastLoss
from hannan.protocol.schedule import Schedule
from hannan.protocol.spans import Span
from hannan.reductions.mixture import charge


class Scored(NamedTuple):
    """Rows with an outcome, a forecast and an expert, in the order they were forecast."""

    losses: ForecastLoss  # a stack, one to a series
    bounds: Ints  # series s is bounds[s]:bounds[s + 1]
    rows: Ints  # each one's place in the input
    heard: Ints  # the first scored row that may use each outcome, or else the end of its series
    rounds: Ints  # each row's round within its series, from 1
    experts: Floats
    outcomes: Floats
    forecasts: Floats

    @property
    def series(self) -> Ints:
        """Each row's."""
        return np.arange(len(self.bounds) - 1).repeat(np.diff(self.bounds))

    def by_series(self, *by_row: Any) -> Floats:
        """(series, columns): the sum of each of these within each series."""
        series, count = self.series, len(self.bounds) - 1
        return np.column_stack([np.bincount(series, each, count) for each in by_row])


class Tally(NamedTuple):
    """Losses, with an absent expert counting as the mean of those present unless noted."""

    run: Floats  # (series,)
    mean: Floats
    average: Floats  # of the losses of the experts that are present
    rows: Floats  # (series, experts), and only the rows where the expert is present
    own: Floats
    run_on_own: Floats
    filled: Floats  # (series, experts), on all rows
    judged: Floats  # the same, but an absence costs the average loss of the experts present
    by_round: Floats  # (rounds, experts); infinite for an expert that a series never has
    firsts: Ints  # the first scored row of each round
    round_bounds: Ints  # series s is by_round[round_bounds[s]:round_bounds[s + 1]]

    @property
    def standings(self) -> Floats:
        """(series, 3, experts): what decides the best expert. It adds up over time."""
        return np.stack([self.rows, self.filled, self.judged], axis=1)


def select_scored(
    losses: ForecastLoss,
    schedule: Schedule,
    span: Span,
    rounds: Ints,
    due: Ints,
    experts: Floats,
    outcomes: Floats,
    forecasts: Floats,
) -> Scored:
    """`rounds` and `due` are by step of the schedule, and the rest by row."""
    first, stop, has_order = span.steps.start, span.steps.stop, len(schedule.order) > 0
    rows = schedule.order[span.steps] if has_order else np.arange(first, stop)
    counts = ~np.isnan(outcomes[rows]) & ~np.isnan(forecasts[rows])
    steps, rows = np.flatnonzero(counts) + first, rows[counts]
    bounds = np.array([0, len(rows)])
    if has_order:
        series = np.arange(span.series.start, span.series.stop + 1)
        bounds = schedule.series[rows].searchsorted(series)
    whole = len(rows) == stop - first and (rows == steps).all()
    data = experts, outcomes, forecasts
    chosen = (array[span.steps] if whole else array.take(rows, axis=0) for array in data)
    heard = np.append(0, np.cumsum(counts)).take(due[steps] - first, mode="clip")
    heard = np.minimum(heard, np.repeat(bounds[1:], np.diff(bounds)))
    return Scored(losses, bounds, rows, heard, rounds[steps], *map(read_only, chosen))


def tally(scored: Scored) -> Tally:
    series, experts = len(scored.bounds) - 1, scored.experts.shape[1]
    by_round, firsts = np.zeros(scored.experts.shape), np.empty(len(scored.rounds), np.int64)
    sums = *np.zeros((3, series)), *np.zeros((5, series, experts))
    totals = Tally(*sums, by_round, firsts, np.zeros(series + 1, np.int64))  # type: ignore[call-arg]
    _add_up(scored, totals)
    rounds = totals.round_bounds[-1]
    if (totals.rows == 0).any():
        never = np.repeat(totals.rows == 0, np.diff(totals.round_bounds), axis=0)
        by_round[:rounds][never] = math.inf
    return totals._replace(by_round=by_round[:rounds], firsts=firsts[:rounds])


@entry
def _add_up(scored: Scored, totals: Tally) -> None:
    now = -1
    for s in range(len(scored.bounds) - 1):
        loss, rows, own = at(scored.losses, s), totals.rows[s], totals.own[s]
        ours, filled, judged = totals.run_on_own[s], totals.filled[s], totals.judged[s]
        for t in range(scored.bounds[s], scored.bounds[s + 1]):
            if t == scored.bounds[s] or scored.rounds[t] != scored.rounds[t - 1]:
                now += 1
                totals.firsts[now] = t
            row, outcome, this_round = scored.experts[t], scored.outcomes[t], totals.by_round[now]
            total, present = 0.0, 0.0
            for k in range(len(row)):
                total += 0.0 if math.isnan(row[k]) else row[k]
                present += not math.isnan(row[k])
            paid = loss.value(scored.forecasts[t], outcome)
            mean = loss.value(total / present, outcome)
            totals.run[s] += paid
            totals.mean[s] += mean
            together = 0.0
            for k in range(len(row)):
                absent = math.isnan(row[k])
                theirs = mean if absent else loss.value(row[k], outcome)
                this_round[k] += theirs
                rows[k] += not absent
                own[k] += 0.0 if absent else theirs
                ours[k] += 0.0 if absent else paid
                filled[k] += theirs
                together += 0.0 if absent else theirs
            totals.average[s] += together / present
            if present < len(row):
                for k in range(len(row)):
                    judged[k] += together / present if math.isnan(row[k]) else 0.0
        for k in range(len(own)):
            judged[k] += own[k]
        totals.round_bounds[s + 1] = now + 1


def has_median(loss: ForecastLoss) -> bool:
    """Nobody could have paid the median of some losses: only hindsight shows whose it is."""
    return bool(np.all(loss.kind != ITSELF))


def regrets_of(scored: Scored, on_gradient: bool) -> tuple[Floats, Floats]:
    """What a rule over these experts was shown in each row: the regrets, and what it paid."""
    regrets, paid = np.empty(scored.experts.shape), np.empty(len(scored.outcomes))
    _charge_all(scored, on_gradient, regrets, paid)
    return regrets, paid


@entry
def _charge_all(scored: Scored, on_gradient: bool, regrets: Floats, paid: Floats) -> None:
    for s in range(len(scored.bounds) - 1):
        for t in range(scored.bounds[s], scored.bounds[s + 1]):
            shown = scored.experts[t], scored.forecasts[t], scored.outcomes[t]
            paid[t] = charge(at(scored.losses, s), on_gradient, *shown, regrets[t])


def row_losses(scored: Scored, forecasts: Floats) -> Floats:
    """The loss of each column of other forecasts for the scored rows."""
    losses = np.empty(forecasts.shape)
    _score_all(scored, forecasts, losses)
    return losses


@entry
def _score_all(scored: Scored, forecasts: Floats, losses: Floats) -> None:
    for s in range(len(scored.bounds) - 1):
        for t in range(scored.bounds[s], scored.bounds[s + 1]):
            for j in range(forecasts.shape[1]):
                losses[t, j] = at(scored.losses, s).value(forecasts[t, j], scored.outcomes[t])

"""Intervals around a forecast, by tracking quantiles of its errors online."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats, read_only
from hannan.compiling import entry, inline, middle_two, part, saved
from hannan.errors import InputError, require, require_positive
from hannan.learners.coverage import OVERALL, SLOPES, Coverage, coverage
from hannan.learners.recent_errors import (
    LOG_HORIZON,
    SIZE,
    SPREAD,
    WILD,
    RecentErrors,
    recent_errors,
)
from hannan.losses.forecast import LOG, PINBALL, ForecastLoss, difference

Levels = float | Sequence[float] | None

# A row's cache has each level's two ends, and then these.
_EXPECTED, _ACCOUNT = 0, 1  # the error that past ones foretold, or 0; the horizon's account
COUNTS = 2  # the rows learned by the horizon's account and overall: the series', then the pool's
CIRCUMSTANCES = COUNTS + 4
_TERMS = CIRCUMSTANCES + SLOPES  # how the circumstances differed from the usual ones
_COEFFICIENTS = _TERMS + SLOPES  # theirs, and the horizon's constant
CACHED = _COEFFICIENTS + SLOPES + 1

# For the forecast's size, the experts' spread, the horizon, and the horizon's constant.
_PRIORS = (0.5, 0.25, 0.15, 0.0)
_PRIOR_WEIGHTS = (20.0, 20.0, 2.0, 50.0)
_ERROR_TO_A_DISTANCE = 2.5  # experts are nearer to each other than to the outcome
_MOST_SHARED = 0.25  # a pool's misses may be one day's bad luck, many times over
_ROUNDING = 2e-14


@part
@saved("recent", "coverage", "floor")
class IntervalTracker(NamedTuple):
    """A row is a forecast, the error that its experts suggest, and its horizon.

    A half-width is the error to expect, times a multiplier that rises with the misses beyond those
    allowed so far. docs/methods.md has the details, and what they promise.
    """

    levels: Floats  # rising
    ceiling: float
    is_pooled: bool
    recent: RecentErrors
    coverage: Coverage
    floor: Floats  # (1,) 0 until an outcome is negative

    def predict(self, row: Floats, cache: Floats) -> float:
        return self.predict_with(self.coverage, row, cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.learn_with(self.coverage, row, forecast, outcome, cache)

    def emit(self, row: Floats, output: Floats) -> None:
        pass

    def predict_with(self, pool: Coverage, row: Floats, cache: Floats) -> float:
        forecast, own, cached = row[0], self.coverage, cache[2 * len(self.levels) :]
        if math.isnan(forecast):
            for j in range(len(cache)):
                cache[j] = math.nan
            return forecast
        cached[_ACCOUNT] = account = own.account_of(row[2])
        for j in range(4):
            learned = (pool if j >= 2 else own).rows_learned
            cached[COUNTS + j] = learned[OVERALL if j % 2 else account]
        cached[_EXPECTED] = error = self.expect_error(pool, row, cached)
        evidence = self.recent.error_count() + 1 if error else math.inf
        if error == 0:
            is_blind = row[1] <= _ROUNDING * abs(forecast) and self.recent.error_count() == 0
            error = abs(forecast) if is_blind else row[1]
        floor, reach = self.floor[0] if forecast >= 0 else -math.inf, 0.0
        for k in range(len(self.levels)):
            multiplier = _quantile(self.levels[k], evidence) * self.correction(pool, k, account)
            reach = max(reach, error * multiplier + _ROUNDING * abs(forecast))
            cache[2 * k] = max(forecast - reach, floor)
            cache[2 * k + 1] = min(forecast + reach, self.ceiling)
        self.recent.round_over[0] = 1.0
        return forecast

    def learn_with(
        self, pool: Coverage, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        error, cached = abs(difference(outcome, forecast)), cache[2 * len(self.levels) :]
        account, expected = int(cached[_ACCOUNT]), cached[_EXPECTED]
        for side in range(2 if self.is_pooled else 1):
            taught = pool if side else self.coverage
            for k in range(len(self.levels)):
                lower, upper = cache[2 * k], cache[2 * k + 1]
                missed = outcome < lower or outcome > upper
                if missed or upper - lower > 3 * _ROUNDING * abs(forecast):  # no credit for a point
                    taught.debts[k, account] += missed - (1 - self.levels[k])
                    taught.debts[k, OVERALL] += missed - (1 - self.levels[k])
            taught.count_row(account, cached[COUNTS + 2 * side])
            taught.count_row(OVERALL, cached[COUNTS + 2 * side + 1])
            if expected > 0 and error > 0:
                surprise = _surprise(error / expected)
                for j in range(SLOPES):
                    taught.fit_term(j, cached[_TERMS + j], cached[_COEFFICIENTS + j], surprise)
                taught.fit_term(SLOPES + account, 1.0, cached[_COEFFICIENTS + SLOPES], surprise)
        self.recent.remember_error(error, expected, cached[CIRCUMSTANCES:_TERMS])
        if outcome < 0:
            self.floor[0] = -math.inf

    def emit_with(self, pool: Coverage, row: Floats, output: Floats) -> None:
        pass

    def expect_error(self, pool: Coverage, row: Floats, cached: Floats) -> float:
        """The usual error, scaled for how this row differs from the usual one."""
        now, terms = cached[CIRCUMSTANCES:_TERMS], cached[_TERMS:_COEFFICIENTS]
        now[SIZE], now[SPREAD], now[LOG_HORIZON] = abs(row[0]), row[1], math.log(max(row[2], 0.5))
        usual, exponent = self.recent.usual_error(), 0.0
        for j in range(SLOPES):
            before = self.recent.usual_circumstance(j, now[j])
            if j == LOG_HORIZON:
                terms[j] = now[j] - before
            else:
                terms[j] = math.log((now[j] + usual) / (before + usual)) if usual else 0.0
            terms[j] = min(max(terms[j], -2.0), 2.0)
        for j in range(SLOPES + 1):
            term, prior = j if j < SLOPES else j + int(cached[_ACCOUNT]), _PRIORS[j]
            if self.is_pooled:
                prior = pool.coefficient_of(term, prior, _PRIOR_WEIGHTS[j])
            found = self.coverage.coefficient_of(term, prior, _PRIOR_WEIGHTS[j])
            cached[_COEFFICIENTS + j] = used = min(max(found, -0.7), 1.5)
            exponent += used * (terms[j] if j < SLOPES else 1.0)
        spread = self.recent.usual_circumstance(SPREAD, 0.0)
        if spread > 0:  # it counts as one more error
            usual += (min(spread, WILD * usual) - usual) / (self.recent.error_count() + 1)
        return usual * math.exp(exponent)

    def correction(self, pool: Coverage, k: int, account: int) -> float:
        """Only the series' debt at this horizon has no limit, so nothing can outweigh it."""
        level = self.levels[k]
        others = self.coverage.push_for(k, level, OVERALL)
        if self.is_pooled:
            shared = pool.push_for(k, level, account) + pool.push_for(k, level, OVERALL)
            others += min(max(shared, -_MOST_SHARED), _MOST_SHARED)
        push = self.coverage.push_for(k, level, account) + min(max(others, -1.0), 1.0)
        return math.exp(min(push, 50.0)) if push > 0 else max(1 + push, 0.0)


@inline
def _quantile(level: float, evidence: float) -> float:
    """Of the size of logistic errors, over its mean; more if few errors have shown that mean."""
    known = math.log((1 + level) / (1 - level)) / math.log(4.0)
    return evidence * math.expm1(known / evidence) if evidence < math.inf else known


@inline
def _surprise(ratio: float) -> float:
    """Near to the log of the factor by which errors were misjudged, and bounded both ways."""
    return 1.5 * math.log((min(ratio, 4.0) + 0.5) / 1.28)


@entry
def suggest_errors(forecasts: Floats, experts: Floats, work: Floats, suggested: Floats) -> None:
    """Fill in each NaN of `suggested` from the median distance of the experts from the forecast."""
    for t in range(len(forecasts)):
        count = 0
        for k in range(experts.shape[1] if math.isnan(suggested[t]) else 0):
            work[count] = abs(experts[t, k] - forecasts[t])
            count += not math.isnan(work[count])
        if count:
            lower, upper = middle_two(work[:count])
            suggested[t] = _ERROR_TO_A_DISTANCE * (lower + upper) / 2


def single_row(forecast: float, experts: Floats) -> Floats:
    """What the tracker is shown of a forecast that is a round of its own."""
    row = np.array([forecast, math.nan, 1.0])
    suggest_errors(read_only(row[:1]), read_only(experts[None]), np.empty(len(experts)), row[1:2])
    return row


def interval_levels(interval: Any) -> tuple[float, ...]:
    """None, one level or several, as distinct rising ones."""
    if isinstance(interval, str) or not isinstance(interval, Iterable):
        interval = [] if interval is None else [interval]
    levels = list(interval)
    for level in levels:
        require_positive(interval=level)
        require(level is not None and level < 1, "interval", level, "a share below 1, such as 0.9")
    return tuple(sorted({float(level) for level in levels}))


def as_setting(levels: Sequence[float]) -> Levels:
    return list(levels) if len(levels) > 1 else next(iter(levels), None)


def cache_size(levels: Sequence[float]) -> int:
    return 2 * len(levels) + CACHED if levels else 0


def interval_tracker(
    levels: Sequence[float], loss: ForecastLoss, by_horizon: bool = False, is_pooled: bool = False
) -> IntervalTracker:
    if loss.kind == PINBALL:
        raise InputError("an interval goes around a point forecast, and these are quantiles")
    ceiling, own = 1.0 if loss.kind == LOG else math.inf, coverage(len(levels), by_horizon)
    return IntervalTracker(np.array(levels), ceiling, is_pooled, recent_errors(), own, np.zeros(1))

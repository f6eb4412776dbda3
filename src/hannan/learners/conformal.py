"""An interval around a forecast, by tracking a quantile of its errors online."""

import math
from statistics import NormalDist
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, runner_up, saved
from hannan.errors import InputError, require, require_positive
from hannan.losses.forecast import LOG, PINBALL, ForecastLoss, difference

CACHE_SIZE = 3  # the interval's ends, and the rows learned when it was given

_MEMORIES = (0.7, 0.9, 0.99)  # errors cluster over a few rounds, over ten, and over a hundred
_STEP = 0.015  # over the deviation of a miss, so that one widens a 90% interval by about 5%
_ROUNDING = 2e-14
_LARGEST_ERROR = 100.0  # in usual errors: one wild row must not widen the interval for good


@part
@saved("errors", "counts", "debt", "rows_learned", "wait", "floor", "round_over")
class IntervalState(NamedTuple):
    """A row is a forecast, and then the experts'.

    The half-width is the recent mean error times a multiplier. The multiplier follows the
    regularised leader on pinball loss: it rises with the misses beyond those allowed so far.
    """

    level: float
    start: float  # the multiplier that suits normal errors
    step: float
    ceiling: float
    errors: Floats  # fading sums of the errors' sizes, one to a memory
    counts: Floats
    debt: Floats  # (1,) misses, minus those allowed
    rows_learned: Floats  # (1,)
    wait: Floats  # (1,) the longest of late, in rows learned
    floor: Floats  # (1,) 0 until an outcome is negative
    round_over: Floats  # (1,)

    def predict(self, row: Floats, cache: Floats) -> float:
        forecast, usual = row[0], self.usual_error()
        if usual == 0:
            usual = runner_up(row[1:], forecast)
        if usual <= _ROUNDING * abs(forecast) and self.rows_learned[0] == 0:
            usual = abs(forecast)
        push = self.step * self.debt[0] / math.sqrt(1 + self.wait[0])  # late misses come in crowds
        multiplier = self.start * (math.exp(min(push, 50.0)) if push > 0 else max(1 + push, 0.0))
        reach = usual * multiplier + _ROUNDING * abs(forecast)
        floor = self.floor[0] if forecast >= 0 else -math.inf
        cache[0] = floor if forecast - reach < floor else forecast - reach
        cache[1] = self.ceiling if forecast + reach > self.ceiling else forecast + reach
        cache[2] = self.rows_learned[0]
        if not math.isnan(forecast):
            self.round_over[0] = 1.0
        return forecast

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        error, usual = abs(difference(outcome, forecast)), self.usual_error()
        missed = outcome < cache[0] or outcome > cache[1]
        if missed or cache[1] - cache[0] > 3 * _ROUNDING * abs(forecast):  # a point earns no credit
            self.debt[0] += missed - (1 - self.level)
        self.wait[0] = max(_MEMORIES[-1] * self.wait[0], self.rows_learned[0] - cache[2])
        self.rows_learned[0] += 1
        if outcome < 0:
            self.floor[0] = -math.inf
        for i in range(len(_MEMORIES)):
            kept = _MEMORIES[i] if self.round_over[0] else 1.0
            self.errors[i] *= kept
            self.errors[i] += min(error, _LARGEST_ERROR * usual) if usual > 0 else error
            self.counts[i] = kept * self.counts[i] + 1
        self.round_over[0] = 0.0

    def emit(self, row: Floats, output: Floats) -> None:
        pass

    def usual_error(self) -> float:
        total = 0.0
        for i in range(len(_MEMORIES) if self.rows_learned[0] else 0):
            total += self.errors[i] / self.counts[i]
        return total / len(_MEMORIES)


def interval_tracker(level: float, loss: ForecastLoss) -> IntervalState:
    require_positive(interval=level)
    require(level < 1, "interval", level, "a share below 1, such as 0.9")
    if loss.kind == PINBALL:
        raise InputError("an interval goes around a point forecast, and these are quantiles")
    start = NormalDist().inv_cdf((1 + level) / 2) * math.sqrt(math.pi / 2)
    settings = (
        float(level),
        start,
        _STEP / math.sqrt(level * (1 - level)),
        1.0 if loss.kind == LOG else math.inf,
    )
    return IntervalState(*settings, *np.zeros((2, len(_MEMORIES))), *np.zeros((5, 1)))

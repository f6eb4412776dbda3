"""Recalibration: a mean of calibrated forecasts is too flat, and one of bold ones too sharp."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, inline, larger, part, saved
from hannan.losses.forecast import LEAST_PROBABILITY
from hannan.reductions.pmf.outcome import SPARE, ClassRows

# The power is expected to lie within about 0.3 of 1.
_PRIOR_VARIANCE = 0.1
_FLATTEST, _SHARPEST = 0.25, 4.0


@part
@saved("inner", "power", "precision", "batch")
class Sharpened(NamedTuple):
    """Offers a forecast, and then the same raised to a power and scaled to add up to 1.

    The power takes Newton steps on log loss, which is convex in it. It is fitted to the forecasts
    as they were offered: those that the weights would give now have seen the outcome's
    neighbours, and would make it too bold.
    """

    inner: Any
    power: Floats  # (1,)
    precision: Floats  # (1,)
    batch: Floats  # (2,) the slope and the curvature on the outcomes that have just come

    def pmfs_offered(self) -> int:
        return 2

    def offer_pmfs(self, classes: ClassRows, row: int) -> None:
        self.inner.offer_pmfs(classes, row)
        _raise(classes.sheet[row], self.power[0], classes.sheet[row + 1])

    def learn_offered(self, classes: ClassRows, row: int, happened: float) -> None:
        self.inner.learn_offered(classes, row, happened)
        plain, raised = classes.sheet[row], classes.sheet[SPARE]
        _raise(plain, self.power[0], raised)
        slope, square = 0.0, 0.0
        for c in range(len(plain)):
            odds = math.log(plain[c] / plain[int(happened)])
            slope += raised[c] * odds
            square += raised[c] * odds * odds
        self.batch[0] += slope
        self.batch[1] += square - slope * slope

    def end_batch(self) -> None:
        self.inner.end_batch()
        slope, curvature = self.batch[0], self.batch[1]
        # Both estimate the information. The first keeps the step small after a great surprise.
        self.precision[0] += (slope * slope + curvature) / 2
        self.power[0] = min(larger(self.power[0] - slope / self.precision[0], _FLATTEST), _SHARPEST)
        clear(self.batch)

    def emit(self, classes: ClassRows, weights: Floats) -> None:
        self.inner.emit(classes, weights)


@inline
def _raise(pmf: Floats, power: float, raised: Floats) -> None:
    total = 0.0
    for c in range(len(pmf)):
        raised[c] = pmf[c] ** power
        total += raised[c]
    for c in range(len(pmf)):
        raised[c] = LEAST_PROBABILITY + (1 - len(pmf) * LEAST_PROBABILITY) * raised[c] / total


def sharpened(inner: Any) -> Sharpened:
    return Sharpened(inner, np.ones(1), np.array([1 / _PRIOR_VARIANCE]), np.zeros(2))

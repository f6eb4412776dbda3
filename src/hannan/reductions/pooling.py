"""Series that learn from each other as well as from themselves."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.learners.base import Forecaster
from hannan.losses.forecast import LOG, ForecastLoss
from hannan.reductions.error_scale import ErrorScale, error_scale
from hannan.reductions.top_combiner import TopCombiner, top_combiner

CACHE_SIZE = 4  # the top-level combiner's: two forecasts and their weights


@part
@saved("own", "pool")
class Joined(NamedTuple):
    """A forecaster made of one series' state and its pool's."""

    own: Any
    pool: Any

    def predict(self, row: Floats, cache: Floats) -> float:
        return self.own.predict_with(self.pool, row, cache)

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.own.learn_with(self.pool, row, forecast, outcome, cache)

    def emit(self, row: Floats, weights: Floats) -> None:
        self.own.emit_with(self.pool, row, weights)


@part
@saved("alone", "scale", "top")
class Pooled(NamedTuple):
    """Any rule, once for the series and once for its pool, with a combiner on top of the two.

    The pool's copy learns from rows divided by their series' typical error, so that large series
    do not drown small ones.
    """

    alone: Forecaster
    scale: ErrorScale
    top: TopCombiner
    work: Floats  # scratch

    def predict_with(self, pool: Forecaster, row: Floats, cache: Floats) -> float:
        for v in range(2):
            cache[v] = (pool if v else self.alone).predict(row, cache[:0])
        return self.top.blend(cache)

    def learn_with(
        self, pool: Forecaster, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.top.settle(cache, outcome)
        error, present = 0.0, 0
        for k in range(len(row)):
            if not math.isnan(row[k]):
                error, present = error + abs(row[k] - outcome), present + 1
        self.scale.age()
        self.scale.add_error(error / present)
        deviation = 1.0 if self.scale.loss.kind == LOG else self.scale.deviation()
        for v in range(2 if deviation > 1e-100 else 1):
            learner, unit = (pool, deviation) if v else (self.alone, 1.0)
            for k in range(len(row)):
                self.work[k] = row[k] / unit
            learner.learn(
                self.work, learner.predict(self.work, cache[:0]), outcome / unit, cache[:0]
            )

    def emit_with(self, pool: Forecaster, row: Floats, weights: Floats) -> None:
        trust = self.top.mixture.scores
        self.alone.emit(row, weights)
        pool.emit(row, self.work)
        for k in range(len(row)):
            weights[k] = trust[0] * weights[k] + trust[1] * self.work[k]


def pooled(alone: Forecaster, pool: Forecaster, loss: ForecastLoss, experts: int) -> Joined:
    own = Pooled(alone, error_scale(loss), top_combiner(loss, np.ones(2)), np.zeros(experts))
    return Joined(own, pool)

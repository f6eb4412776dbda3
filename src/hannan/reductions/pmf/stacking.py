"""A top-level combiner over the plain mean, a series' own forecasts and its pool's."""

import math
from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import clear, part, saved
from hannan.reductions.pmf.linear_pool import LinearPool
from hannan.reductions.pmf.outcome import LATEST, MEMBERS, ClassRows
from hannan.reductions.top_combiner import TopCombiner


@part
@saved("own", "top")
class Stacked(NamedTuple):
    """Its members are in that order. The combiner is shown their losses, and caches its weights."""

    mean: LinearPool
    own: Any
    top: TopCombiner
    work: Floats  # scratch

    def predict(self, classes: ClassRows, cache: Floats) -> float:
        self.own.end_batch()
        self.mean.offer_pmfs(classes, MEMBERS)
        self.own.offer_pmfs(classes, MEMBERS + 1)
        trust, pmf = self.top.mixture.scores, classes.sheet[LATEST]
        clear(cache)
        self.top.blend(cache)
        clear(pmf)
        for m in range(len(trust)):
            member = classes.sheet[MEMBERS + m]
            for c in range(len(pmf)):
                pmf[c] += trust[m] * member[c]
        return math.nan if math.isnan(classes.sheet[MEMBERS][0]) else pmf[0]

    def learn(self, classes: ClassRows, forecast: float, outcome: float, cache: Floats) -> None:
        for m in range(len(self.top.mixture.scores)):
            cache[m] = self.mean.loss.of_pmf(classes.sheet[MEMBERS + m], int(outcome))
        self.top.settle(cache, 0.0)
        self.own.learn_offered(classes, MEMBERS + 1, outcome)

    def emit(self, classes: ClassRows, weights: Floats) -> None:
        clear(weights)
        self.add_weights(self.mean, 0, classes, weights)
        self.add_weights(self.own, 1, classes, weights)

    def predict_with(self, pool: Any, classes: ClassRows, cache: Floats) -> float:
        pool.end_batch()
        pool.offer_pmfs(classes, MEMBERS + 1 + self.own.pmfs_offered())
        return self.predict(classes, cache)

    def learn_with(
        self, pool: Any, classes: ClassRows, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.learn(classes, forecast, outcome, cache)
        pool.learn_offered(classes, MEMBERS + 1 + self.own.pmfs_offered(), outcome)

    def emit_with(self, pool: Any, classes: ClassRows, weights: Floats) -> None:
        self.emit(classes, weights)
        self.add_weights(pool, 1 + self.own.pmfs_offered(), classes, weights)

    def add_weights(self, source: Any, first: int, classes: ClassRows, weights: Floats) -> None:
        source.emit(classes, self.work)
        for m in range(first, first + source.pmfs_offered()):
            for k in range(len(weights)):
                weights[k] += self.top.mixture.scores[m] * self.work[k]

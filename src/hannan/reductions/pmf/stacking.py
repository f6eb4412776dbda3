"""A top-level combiner over the plain mean, a series' own forecasts and its pool's."""

import math
from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import clear, inline, part, saved
from hannan.reductions.pmf.linear_pool import LinearPool
from hannan.reductions.pmf.outcome import LATEST, MEMBERS, ClassRows
from hannan.reductions.top_combiner import TopCombiner


@part
@saved("source", "blend")
class SharedStack(NamedTuple):
    """A pool's own forecasts, and its weights on the members that each of its series has."""

    source: Any
    blend: LinearPool
    trust: Floats  # scratch, one to a member


@part
@saved("own", "top")
class Stacked(NamedTuple):
    """Its members are in that order. The combiner is shown their losses, and caches its weights.

    In a pool, the last member is the pool's blend of the others.
    """

    mean: LinearPool
    own: Any
    top: TopCombiner
    work: Floats  # scratch

    def predict(self, classes: ClassRows, cache: Floats) -> float:
        self.offer_own(classes)
        return self.stacked(classes, cache)

    def learn(self, classes: ClassRows, forecast: float, outcome: float, cache: Floats) -> None:
        for m in range(len(self.top.mixture.scores)):
            cache[m] = self.mean.loss.of_pmf(classes.sheet[MEMBERS + m], int(outcome))
        self.top.settle(cache, 0.0)
        self.own.learn_offered(classes, MEMBERS + 1, outcome)

    def emit(self, classes: ClassRows, weights: Floats) -> None:
        self.emit_own(self.top.mixture.scores, classes, weights)

    def predict_with(self, pool: SharedStack, classes: ClassRows, cache: Floats) -> float:
        self.offer_own(classes)
        pool.source.end_batch()
        pool.source.offer_pmfs(classes, MEMBERS + 1 + self.own.pmfs_offered())
        pool.blend.end_batch()
        pool.blend.offer_pmfs(_as_experts(classes), len(classes.sheet) - 1)
        return self.stacked(classes, cache)

    def learn_with(
        self, pool: SharedStack, classes: ClassRows, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.learn(classes, forecast, outcome, cache)
        pool.source.learn_offered(classes, MEMBERS + 1 + self.own.pmfs_offered(), outcome)
        pool.blend.learn_offered(_as_experts(classes), len(classes.sheet) - 1, outcome)

    def emit_with(self, pool: SharedStack, classes: ClassRows, weights: Floats) -> None:
        trust, direct = pool.trust, self.top.mixture.scores
        pool.blend.emit(_as_experts(classes), trust)
        for m in range(len(trust)):
            trust[m] = direct[m] + direct[len(trust)] * trust[m]
        self.emit_own(trust, classes, weights)
        self.add_weights(pool.source, trust[1 + self.own.pmfs_offered() :], classes, weights)

    def offer_own(self, classes: ClassRows) -> None:
        self.own.end_batch()
        self.mean.offer_pmfs(classes, MEMBERS)
        self.own.offer_pmfs(classes, MEMBERS + 1)

    def stacked(self, classes: ClassRows, cache: Floats) -> float:
        trust, pmf = self.top.mixture.scores, classes.sheet[LATEST]
        clear(cache)
        self.top.blend(cache)
        clear(pmf)
        for m in range(len(trust)):
            member = classes.sheet[MEMBERS + m]
            for c in range(len(pmf)):
                pmf[c] += trust[m] * member[c]
        return math.nan if math.isnan(classes.sheet[MEMBERS][0]) else pmf[0]

    def emit_own(self, trust: Floats, classes: ClassRows, weights: Floats) -> None:
        clear(weights)
        self.add_weights(self.mean, trust, classes, weights)
        self.add_weights(self.own, trust[1:], classes, weights)

    def add_weights(self, source: Any, trust: Floats, classes: ClassRows, weights: Floats) -> None:
        source.emit(classes, self.work)
        for m in range(source.pmfs_offered()):
            for k in range(len(weights)):
                weights[k] += trust[m] * self.work[k]


@inline
def _as_experts(classes: ClassRows) -> ClassRows:
    """With every member but the last in the experts' place."""
    return ClassRows(classes.sheet[MEMBERS:-1].T, classes.sheet)

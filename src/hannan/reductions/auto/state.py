"""The default rule's compiled state: a guard, ensembles, correctors, and a combiner on top."""

import math
from typing import NamedTuple

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.learners.kalman import Kalman
from hannan.losses.forecast import LOG, PERCENTAGE, difference
from hannan.reductions.auto.ensemble import Ensemble, ScaledFeedback, clip
from hannan.reductions.auto.guard import Guard, RowStats
from hannan.reductions.auto.signals import Signals
from hannan.reductions.error_scale import ErrorScale
from hannan.reductions.top_combiner import TopCombiner

# The first members of the top-level combiner, whose forecasts open a row's cache.
MEAN, ENSEMBLE, CORRECTED = range(3)

# In typical errors. What feeds later forecasts is capped here, so that one spike does not echo.
_OUTLIER = 4.0


@part
@saved("ensemble", "corrector", "clock")
class AutoModel(NamedTuple):
    """What is learned from one series, or from all the series of a pool."""

    ensemble: Ensemble
    corrector: Kalman
    clock: Floats  # (3,) whether a round of feedback has ended; its rows; those of the one before

    def begin_feedback(self) -> bool:
        """Memories fade by the round, and a round of feedback ends at the next forecast."""
        new_round = self.clock[0] > 0
        if new_round:
            self.clock[0], self.clock[1], self.clock[2] = 0.0, 0.0, self.clock[1]
            self.ensemble.age()
            self.corrector.drift(len(self.corrector.coefficients))
        self.clock[1] += 1
        return new_round

    def crowding(self) -> float:
        """A round's n rows err together, so they count as about the square root of n."""
        return math.sqrt(max(self.clock[1], self.clock[2]))


@part
@saved("guard", "scale", "noise", "signals", "model", "top")
class AutoState(NamedTuple):
    """A cache holds the top's own, the row's two medians, the signals, and each ensemble's own."""

    models: int  # 2 if the pool's model joins the series' own
    corrects: bool
    guard: Guard
    scale: ErrorScale  # of the median's errors, with outliers capped
    noise: ErrorScale  # of this rule's own: what is left to explain
    signals: Signals
    model: AutoModel
    top: TopCombiner
    shares: Floats  # (3,) scratch: the weight on the ensembles, and the row's two medians

    def medians_at(self) -> int:
        return self.top.cache_size()

    def signals_at(self) -> int:
        return self.medians_at() + 2

    def ensemble_at(self, model: int) -> int:
        first = self.signals_at() + len(self.signals.memories)
        return first + model * self.model.ensemble.cache_size()

    def cache_size(self) -> int:
        return self.ensemble_at(self.models)

    def predict_with(self, pool: AutoModel, row: Floats, cache: Floats) -> float:
        stats, lower, upper = self.guard.screen_ahead(row, self.scale.deviation())
        if math.isnan(stats.mean):
            return math.nan
        within, median, proposed = self.limits(stats), (lower + upper) / 2, 0.0
        for v in range(self.models):
            model = pool if v else self.model
            model.clock[0] = 1.0
            its_cache = cache[self.ensemble_at(v) :]
            proposed += model.ensemble.propose(
                self.guard.tame, stats.mean, median, self.scale.deviation(), within, its_cache
            )
        proposed /= self.models
        features = cache[self.signals_at() : self.ensemble_at(0)]
        self.signals.read(proposed, features)
        cache[MEAN], cache[ENSEMBLE] = stats.mean, proposed
        for v in range(self.models if self.corrects else 0):
            corrector = pool.corrector if v else self.model.corrector
            cache[CORRECTED + v] = clip(proposed + corrector.estimate(features), within)

        abstains = self.is_lost(pool, median)
        for j in range(len(self.top.mixture.prior) if abstains else 0):
            cache[j] = stats.mean
        forecast = self.top.blend(cache)
        self.shares[0] = 0.0 if abstains else 1 - self.top.mixture.scores[MEAN]
        medians = self.medians_at()
        self.shares[1], self.shares[2] = cache[medians], cache[medians + 1] = lower, upper
        return clip(forecast, within)

    def learn_with(
        self, pool: AutoModel, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.top.settle(cache, outcome)
        usual = unit = self.scale.deviation()
        lower, upper = cache[self.medians_at()], cache[self.medians_at() + 1]
        if usual == 0:
            usual = max(abs(outcome - clip(outcome, (lower, upper))), abs(outcome) / 4)
        stats = self.guard.screen_behind(row, outcome, usual)
        for v in range(self.models):
            model = pool if v else self.model
            if model.begin_feedback() and v == 0:
                self.guard.age()
                self.scale.age()
                self.noise.age()
                self.signals.age()
        if math.isnan(stats.mean) or self.guard.is_wild(cache[ENSEMBLE], outcome, usual):
            self.scale.add_error(_OUTLIER * usual)  # if this is the new normal, it is soon accepted
            return
        # The experts' disagreement keeps the scales from vanishing while the forecast is exact.
        least = (stats.most - stats.least) / 100
        most = max(_OUTLIER * unit, stats.most - stats.least) if unit > 0 else math.inf
        self.scale.add_error(clip(abs(difference(outcome, (lower + upper) / 2)), (least, most)))
        self.noise.add_error(max(abs(difference(outcome, forecast)), least))
        tempered = clip(outcome, (cache[ENSEMBLE] - most, cache[ENSEMBLE] + most))
        self.signals.record(self.scale.surprise(cache[ENSEMBLE], tempered), tempered)
        features = cache[self.signals_at() : self.ensemble_at(0)]
        for v in range(self.models):
            model = pool if v else self.model
            noise = self.noise.deviation() ** 2 * model.crowding()
            feedback = ScaledFeedback(
                outcome, unit, self.noise, self.noise.importance() if v else 1.0, noise
            )
            its_cache = cache[self.ensemble_at(v) :]
            model.ensemble.review(self.guard.tame, stats.mean, feedback, its_cache)
            corrected = cache[ENSEMBLE] + model.corrector.estimate(features)
            model.corrector.correct(features, self.noise.surprise(corrected, outcome), noise)

    def emit_with(self, pool: AutoModel, row: Floats, weights: Floats) -> None:
        """Corrections and clipping are left out: they are the offset."""
        tame, lower, upper = self.guard.tame, self.shares[1], self.shares[2]
        on_mean, on_median = 1 - self.shares[0], 0.0
        for k in range(len(row)):
            weights[k] = 0.0
        for v in range(self.models):
            ensemble = pool.ensemble if v else self.model.ensemble
            to_mean, to_median = ensemble.credit(tame, self.shares[0] / self.models, weights)
            on_mean, on_median = on_mean + to_mean, on_median + to_median
        mass, at_lower, at_upper = 0.0, 0, 0
        for k in range(len(row)):
            mass += 0.0 if math.isnan(tame[k]) else self.guard.prior[k]
            at_lower, at_upper = at_lower + (tame[k] == lower), at_upper + (tame[k] == upper)
        for k in range(len(row)):
            if math.isnan(tame[k]):
                weights[k] = 0.0
            else:
                middle = (tame[k] == lower) / at_lower + (tame[k] == upper) / at_upper
                weights[k] += on_mean * self.guard.prior[k] / mass + on_median * middle / 2

    def limits(self, row: RowStats) -> tuple[float, float]:
        least, most = min(self.guard.seen[0], row.least), max(self.guard.seen[1], row.most)
        if self.scale.loss.kind == LOG:  # where a forecast near 0 or 1 can be ruinous
            return max(least, row.least / 2), min(most, (1 + row.most) / 2)
        if self.scale.loss.kind == PERCENTAGE and row.least > 0:  # where only the ratio counts
            return max(least, row.least / 2), min(most, 2 * row.most)
        return least, most

    def is_lost(self, pool: AutoModel, median: float) -> bool:
        """With no past to go on, or with every forecast wild, all members give the mean."""
        if not self.guard.has_past():
            return self.models == 1 or pool.clock[1] == 0
        return self.guard.is_wild(median, self.guard.latest[0], self.scale.deviation())

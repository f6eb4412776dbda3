"""The default rule's compiled state: a guard, ensembles, corrections, and a combiner on top."""

import math
from typing import NamedTuple

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.losses.forecast import LOG, PERCENTAGE, difference
from hannan.reductions.auto.correction import (
    BY_CELLS,
    CONTEXT_AT,
    PLAIN,
    Correction,
    SharedCorrection,
)
from hannan.reductions.auto.ensemble import Ensemble, ScaledFeedback, clip
from hannan.reductions.auto.guard import Guard, RowStats
from hannan.reductions.error_scale import ErrorScale
from hannan.reductions.top_combiner import TopCombiner

# The members of the top-level combiner, whose forecasts open a row's cache.
MEAN, MEDIAN, LEARNED = range(3)

# In typical errors. What feeds later forecasts is capped here, so that one spike does not echo.
_OUTLIER = 4.0
# The first few outcomes mislead most. What was learned counts in full only after so many
# independent ones.
_WARM_UP = 20.0

# A clock holds whether a round of feedback has ended, its rows, those of the one before, and the
# count of rounds.
ENDED, ROWS, ROWS_BEFORE, ROUNDS = range(4)


@part
@saved("ensemble", "clock")
class AutoModel(NamedTuple):
    """The weights that are learned from one series, or from all the series of a pool."""

    ensemble: Ensemble
    clock: Floats
    blocks: Floats  # (1,) how many rows each stands for; more than 1 only in a block's copy

    def begin_feedback(self) -> bool:
        """Memories fade by the round, and a round of feedback ends at the next forecast."""
        clock, new_round = self.clock, self.clock[ENDED] > 0
        if new_round:
            clock[ENDED], clock[ROWS], clock[ROWS_BEFORE] = 0.0, 0.0, clock[ROWS]
            clock[ROUNDS] += 1
            self.ensemble.age()
        clock[ROWS] += 1
        return new_round

    def crowding(self, rounds_waited: float) -> float:
        """Rows that wait for their outcomes at the same time err together: n count as about √n."""
        rows = max(self.clock[ROWS], self.clock[ROWS_BEFORE]) * rounds_waited
        return math.sqrt(rows) / self.blocks[0]


@part
@saved("model", "correction", "rows")
class AutoPool(NamedTuple):
    """A series on its own is a pool of one, whose model is not used."""

    model: AutoModel
    correction: SharedCorrection
    rows: Floats  # (1,) how many it has learned from, as if they were independent


@part
@saved("guard", "scale", "noise", "model", "correction", "top")
class AutoState(NamedTuple):
    """A cache holds the top's, the two medians, the round, each ensemble's and the correction's."""

    models: int  # 2 if the pool's model joins the series' own
    corrects: bool
    guard: Guard
    scale: ErrorScale  # of the median's errors, with outliers capped
    noise: ErrorScale  # of this rule's own: what is left to explain
    model: AutoModel
    correction: Correction
    top: TopCombiner
    shares: Floats  # scratch: the weights on the three members, and the row's two medians

    def medians_at(self) -> int:
        return self.top.cache_size()

    def round_at(self) -> int:
        return self.medians_at() + 2

    def ensemble_at(self, model: int) -> int:
        return self.round_at() + 1 + model * self.model.ensemble.cache_size()

    def correction_at(self) -> int:
        return self.ensemble_at(self.models)

    def cache_size(self) -> int:
        return self.correction_at() + CONTEXT_AT

    def predict_with(self, pool: AutoPool, row: Floats, cache: Floats) -> float:
        unit, tame = self.scale.deviation(), self.guard.tame
        stats, lower, upper = self.guard.screen_ahead(row, unit)
        if math.isnan(stats.mean):
            return math.nan
        within, median, proposed = self.limits(stats), (lower + upper) / 2, 0.0
        for v in range(self.models):
            model, its_cache = pool.model if v else self.model, cache[self.ensemble_at(v) :]
            model.clock[ENDED] = 1.0
            proposed += model.ensemble.propose(tame, stats.mean, median, unit, within, its_cache)
        cache[MEAN], cache[MEDIAN] = stats.mean, median
        cache[self.round_at()] = self.model.clock[ROUNDS]
        fallback, belief = MEAN, min(pool.rows[0] / _WARM_UP, 1.0)
        if belief == 0 or self.guard.trusts_zero(stats):
            fallback, belief = MEDIAN if self.guard.is_impartial() else MEAN, 0.0
        its_cache = cache[self.correction_at() :]
        learned = its_cache[PLAIN] = proposed / self.models if belief > 0 else cache[fallback]
        if self.corrects:
            noise = self.noise.deviation()
            learned = self.correction.adjust(pool.correction, tame, noise, within, its_cache)
        cache[LEARNED] = cache[fallback] + belief * (learned - cache[fallback])
        # A broken meter must not judge the members, so they agree while the outcomes look broken.
        agree = self.guard.suspects_outcomes()
        if agree:
            cache[MEAN] = cache[MEDIAN] = cache[LEARNED]

        forecast, trust = self.top.blend(cache), self.top.mixture.scores
        for j in MEAN, MEDIAN:
            self.shares[j] = 0.0 if agree else trust[j]
        rest = 1.0 if agree else trust[LEARNED]
        self.shares[LEARNED] = belief * rest
        self.shares[fallback] += (1 - belief) * rest
        medians = self.medians_at()
        self.shares[3], self.shares[4] = cache[medians], cache[medians + 1] = lower, upper
        return clip(forecast, within)

    def learn_with(
        self, pool: AutoPool, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.top.settle(cache, outcome)
        usual = unit = self.scale.deviation()
        lower, upper = cache[self.medians_at()], cache[self.medians_at() + 1]
        its_cache = cache[self.correction_at() :]
        plain = its_cache[PLAIN]
        if usual == 0:
            usual = max(abs(outcome - clip(outcome, (lower, upper))), abs(outcome) / 4)
        for v in range(self.models):
            model = pool.model if v else self.model
            if model.begin_feedback() and v == 0:
                self.guard.age()
                self.scale.age()
                self.noise.age()
                self.correction.age()
        outcome, has_shifted = self.guard.screen_outcome(row, outcome, unit)
        if math.isnan(outcome):
            return
        stats = self.guard.screen_behind(row, outcome, usual)
        if math.isnan(stats.mean) or self.guard.is_wild(plain, outcome, usual):
            self.scale.add_error(_OUTLIER * usual)  # if this is the new normal, it is soon accepted
            return
        waited = max(self.model.clock[ROUNDS] - cache[self.round_at()], 1.0)
        pool.rows[0] += 1 / (pool.model if self.models > 1 else self.model).crowding(waited)
        # The experts' disagreement keeps the scales from vanishing while the forecast is exact.
        least = (stats.most - stats.least) / 100
        most = max(_OUTLIER * unit, stats.most - stats.least)
        most = math.inf if unit == 0 or has_shifted else most
        self.scale.add_error(clip(abs(difference(outcome, (lower + upper) / 2)), (least, most)))
        self.noise.add_error(max(abs(difference(outcome, forecast)), least))
        variance, tame = self.noise.deviation() ** 2, self.guard.tame
        feedback = ScaledFeedback(outcome, unit, self.noise, 1.0, variance)
        for v in range(self.models):
            model, importance = pool.model if v else self.model, self.noise.importance()
            noise = variance * model.crowding(waited)
            feedback = ScaledFeedback(outcome, unit, self.noise, importance if v else 1.0, noise)
            model.ensemble.review(tame, stats.mean, feedback, cache[self.ensemble_at(v) :])
        if self.corrects:
            shared, own_noise = pool.correction, variance * self.model.crowding(waited)
            self.correction.remember(shared, clip(outcome, (plain - most, plain + most)), its_cache)
            self.correction.revise(shared, tame, feedback, own_noise, its_cache)

    def emit_with(self, pool: AutoPool, row: Floats, weights: Floats) -> None:
        """Clipping, and what the signals and the ridges' constants add, are the offset."""
        tame, lower, upper = self.guard.tame, self.shares[3], self.shares[4]
        on_mean, on_median, learned = self.shares[MEAN], self.shares[MEDIAN], self.shares[LEARNED]
        for k in range(len(row)):
            weights[k] = 0.0
        if self.corrects:
            shared = pool.correction
            trust = learned * shared.combiner.scores[BY_CELLS]
            learned -= shared.ridge.shift_weights(shared.cells, tame, trust, weights)
        for v in range(self.models):
            ensemble = pool.model.ensemble if v else self.model.ensemble
            to_mean, to_median = ensemble.credit(tame, learned / self.models, weights)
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
            return max(least, row.least / 1.5), min(most, 1.5 * row.most)
        return least, most

"""The default rule's compiled state: a guard, councils, correctors, and a referee on top."""

import math
from typing import NamedTuple

from hannan.arrays import Floats
from hannan.compiling import part
from hannan.learners.kalman import Kalman
from hannan.losses.forecast import LOG, PERCENTAGE, difference
from hannan.reductions.auto.council import Council, Lesson, clip
from hannan.reductions.auto.guard import Guard, Summary
from hannan.reductions.auto.signals import Signals
from hannan.reductions.error_scale import ErrorScale
from hannan.reductions.referee import Referee

# A cache starts with the referee's, whose first members are the mean and the councils' forecast.
# Then come the row's two medians, the signals, and each voice's council.
MEAN, COUNCIL, CORRECTED = range(3)
MEDIANS, SIGNALS, COUNCILS, PER_COUNCIL = 8, 10, 14, 8
CACHE_SIZE = COUNCILS + 2 * PER_COUNCIL

# In typical errors. What feeds later forecasts is capped here, so that one spike does not echo.
_OUTLIER = 4.0


@part
class Voice(NamedTuple):
    """What is learned from one series, or from all the series of a pool."""

    council: Council
    corrector: Kalman
    clock: Floats  # (3,) whether a round of lessons has ended; its lessons; those of the one before

    def begin_lesson(self) -> bool:
        """Memories fade by the round, and a round of lessons ends at the next forecast."""
        new_round = self.clock[0] > 0
        if new_round:
            self.clock[0], self.clock[1], self.clock[2] = 0.0, 0.0, self.clock[1]
            self.council.age()
            self.corrector.drift(len(self.corrector.coefficients))
        self.clock[1] += 1
        return new_round

    def crowding(self) -> float:
        """A round's n rows err together, so they count as about the square root of n."""
        return math.sqrt(max(self.clock[1], self.clock[2]))


@part
class AutoState(NamedTuple):
    voices: int  # 2 if the pool's voice joins the series' own
    corrects: bool
    guard: Guard
    scale: ErrorScale  # of the median's errors, with outliers capped
    noise: ErrorScale  # of this rule's own: what is left to explain
    signals: Signals
    voice: Voice
    referee: Referee
    shares: Floats  # (3,) scratch: the weight on the councils, and the row's two medians

    def predict_with(self, pool: Voice, row: Floats, cache: Floats) -> float:
        summary, lower, upper = self.guard.screen_ahead(row, self.scale.deviation())
        if math.isnan(summary.mean):
            return math.nan
        within, median, proposed = self.limits(summary), (lower + upper) / 2, 0.0
        for v in range(self.voices):
            voice = pool if v else self.voice
            voice.clock[0] = 1.0
            its_cache = cache[COUNCILS + v * PER_COUNCIL :]
            proposed += voice.council.propose(
                self.guard.tame, summary.mean, median, self.scale.deviation(), within, its_cache
            )
        proposed /= self.voices
        features = cache[SIGNALS:COUNCILS]
        self.signals.read(proposed, features)
        cache[MEAN], cache[COUNCIL] = summary.mean, proposed
        for v in range(self.voices if self.corrects else 0):
            corrector = pool.corrector if v else self.voice.corrector
            cache[CORRECTED + v] = clip(proposed + corrector.estimate(features), within)

        abstains = self.is_lost(pool, median)
        for j in range(len(self.referee.mixture.prior) if abstains else 0):
            cache[j] = summary.mean
        forecast = self.referee.blend(cache)
        self.shares[0] = 0.0 if abstains else 1 - self.referee.mixture.scores[MEAN]
        self.shares[1], self.shares[2] = cache[MEDIANS], cache[MEDIANS + 1] = lower, upper
        return clip(forecast, within)

    def learn_with(
        self, pool: Voice, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.referee.settle(cache, outcome)
        usual = unit = self.scale.deviation()
        lower, upper = cache[MEDIANS], cache[MEDIANS + 1]
        if usual == 0:
            usual = max(abs(outcome - clip(outcome, (lower, upper))), abs(outcome) / 4)
        summary = self.guard.screen_behind(row, outcome, usual)
        for v in range(self.voices):
            voice = pool if v else self.voice
            if voice.begin_lesson() and v == 0:
                self.guard.age()
                self.scale.age()
                self.noise.age()
                self.signals.age()
        if math.isnan(summary.mean) or self.guard.is_wild(cache[COUNCIL], outcome, usual):
            self.scale.add_error(_OUTLIER * usual)  # if this is the new normal, it is soon accepted
            return
        # The experts' disagreement keeps the scales from vanishing while the forecast is exact.
        least = (summary.most - summary.least) / 100
        most = max(_OUTLIER * unit, summary.most - summary.least) if unit > 0 else math.inf
        self.scale.add_error(clip(abs(difference(outcome, (lower + upper) / 2)), (least, most)))
        self.noise.add_error(max(abs(difference(outcome, forecast)), least))
        tempered = clip(outcome, (cache[COUNCIL] - most, cache[COUNCIL] + most))
        self.signals.record(self.scale.surprise(cache[COUNCIL], tempered), tempered)
        features = cache[SIGNALS:COUNCILS]
        for v in range(self.voices):
            voice = pool if v else self.voice
            noise = self.noise.deviation() ** 2 * voice.crowding()
            lesson = Lesson(outcome, unit, self.noise, self.noise.importance() if v else 1.0, noise)
            its_cache = cache[COUNCILS + v * PER_COUNCIL :]
            voice.council.review(self.guard.tame, summary.mean, lesson, its_cache)
            corrected = cache[COUNCIL] + voice.corrector.estimate(features)
            voice.corrector.correct(features, self.noise.surprise(corrected, outcome), noise)

    def emit_with(self, pool: Voice, row: Floats, weights: Floats) -> None:
        """Corrections and clipping are left out: they are the offset."""
        tame, lower, upper = self.guard.tame, self.shares[1], self.shares[2]
        on_mean, on_median = 1 - self.shares[0], 0.0
        for k in range(len(row)):
            weights[k] = 0.0
        for v in range(self.voices):
            council = pool.council if v else self.voice.council
            to_mean, to_median = council.credit(tame, self.shares[0] / self.voices, weights)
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

    def limits(self, row: Summary) -> tuple[float, float]:
        least, most = min(self.guard.seen[0], row.least), max(self.guard.seen[1], row.most)
        if self.scale.loss.kind == LOG:  # where a forecast near 0 or 1 can be ruinous
            return max(least, row.least / 2), min(most, (1 + row.most) / 2)
        if self.scale.loss.kind == PERCENTAGE and row.least > 0:  # where only the ratio counts
            return max(least, row.least / 2), min(most, 2 * row.most)
        return least, most

    def is_lost(self, pool: Voice, median: float) -> bool:
        """With no past to go on, or with every forecast wild, all members give the mean."""
        if not self.guard.has_past():
            return self.voices == 1 or pool.clock[1] == 0
        return self.guard.is_wild(median, self.guard.latest[0], self.scale.deviation())

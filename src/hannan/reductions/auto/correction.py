"""The second stage: two predictions of the ensemble's error, and how far to trust each."""

import math
from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import at, part, saved
from hannan.learners.kalman import Kalman
from hannan.losses.forecast import difference
from hannan.reductions.auto.cells import TRAITS, Cells, add_to_moments, standardised
from hannan.reductions.auto.ensemble import ScaledFeedback, clip
from hannan.reductions.auto.local import LocalRidge
from hannan.reductions.auto.signals import Signals
from hannan.reductions.mixture import Mixture

# A cache holds three forecasts and their blend, the signals of the series and then of the row's
# id, the traits, and the context.
PLAIN, BY_SERIES, BY_CELLS, BLEND, SIGNALS_AT = range(5)
LATEST_ERROR, ID_SIGNALS_AT, TRAITS_AT = SIGNALS_AT + 2, SIGNALS_AT + 4, SIGNALS_AT + 6
CONTEXT_AT = TRAITS_AT + TRAITS


@part
@saved("cells", "ridge", "combiner")
class SharedCorrection(NamedTuple):
    """What all the series of a pool teach."""

    cells: Cells
    ridge: LocalRidge
    combiner: Mixture

    def corrected(self, cache: Floats) -> float:
        """For the row that the ridge describes."""
        self.cells.locate(cache[TRAITS_AT:], cache[CONTEXT_AT:])
        return cache[PLAIN] + self.ridge.estimate_in(self.cells)


@part
@saved("signals", "by_id", "levels", "ridge")
class Correction(NamedTuple):
    """What one series keeps to itself."""

    signals: Signals
    by_id: Any  # a stack of signals, one for each cell of the first column of context
    levels: Floats  # (3,) the moments of the ensemble's forecasts
    ridge: Kalman

    def adjust(
        self, shared: SharedCorrection, row: Floats, noise: float, within: Any, cache: Floats
    ) -> float:
        """The blend, given the ensemble's forecast in the cache."""
        plain, signals, place = cache[PLAIN], cache[SIGNALS_AT:TRAITS_AT], self.id_of(shared, cache)
        self.signals.read(plain, signals)
        cache[ID_SIGNALS_AT] = cache[ID_SIGNALS_AT + 1] = 0.0
        if place >= 0:
            at(self.by_id, place).read(plain, cache[ID_SIGNALS_AT:])
        shared.ridge.describe(signals, row, plain)
        spread, unit = 0.0, max(noise, 1e-200)
        for deviation in shared.ridge.features[len(signals) :]:
            spread += deviation**2
        cache[TRAITS_AT] = standardised(self.levels, plain)
        cache[TRAITS_AT + 1] = 1 + 2 * math.log(max(math.sqrt(spread) / unit, 1e-9))
        cache[TRAITS_AT + 2] = 2 * cache[LATEST_ERROR] / unit
        cache[BY_SERIES] = clip(plain + self.ridge.estimate(signals), within)
        cache[BY_CELLS] = clip(shared.corrected(cache), within)
        cache[BLEND] = shared.combiner.predict(cache[:BLEND], cache[:0])
        return cache[BLEND]

    def remember(self, shared: SharedCorrection, outcome: float, cache: Floats) -> None:
        error, place = difference(outcome, cache[PLAIN]), self.id_of(shared, cache)
        self.signals.record(error, outcome)
        if place >= 0:
            signals = at(self.by_id, place)
            signals.age()
            signals.record(error, outcome)
        add_to_moments(self.levels, cache[PLAIN])

    def revise(
        self,
        shared: SharedCorrection,
        row: Floats,
        feedback: ScaledFeedback,
        own_noise: float,
        cache: Floats,
    ) -> None:
        plain, signals = cache[PLAIN], cache[SIGNALS_AT:TRAITS_AT]
        scale, outcome = feedback.scale, feedback.outcome
        error = scale.surprise(plain + self.ridge.estimate(signals), outcome)
        self.ridge.correct(signals, error, own_noise)
        shared.ridge.describe(signals, row, plain)
        error = scale.surprise(shared.corrected(cache), outcome)
        shared.ridge.correct_in(shared.cells, error, feedback.noise)
        shared.cells.enrol(cache[CONTEXT_AT:])
        shared.combiner.predict(cache[:BLEND], cache[:0])
        shared.combiner.study(cache[:BLEND], cache[BLEND], outcome, feedback.importance)

    def age(self) -> None:
        self.signals.age()
        self.ridge.drift(TRAITS_AT - SIGNALS_AT)

    def id_of(self, shared: SharedCorrection, cache: Floats) -> int:
        return shared.cells.place_of(0, cache[CONTEXT_AT]) if len(self.by_id.sums) else -1

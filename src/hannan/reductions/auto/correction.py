"""The second stage: three predictions of the ensemble's error, and how far to trust each."""

import math
from typing import Any, NamedTuple

from hannan.arrays import Floats
from hannan.compiling import at, part, saved
from hannan.losses.forecast import difference
from hannan.reductions.auto.cells import TRAITS, Cells, add_to_moments, standardised
from hannan.reductions.auto.ensemble import ScaledFeedback, clip, judge
from hannan.reductions.auto.local import LocalRidge
from hannan.reductions.auto.offsets import Offsets
from hannan.reductions.auto.signals import Signals
from hannan.reductions.mixture import Mixture

# A cache holds the forecasts of the series' two ridges and of the cells, their blend, the
# ensemble's forecast with the context's offsets, the signals of the series and of the row's id,
# the typical error, the traits, and the context.
BY_CELLS, BLEND, PLAIN, SIGNALS_AT = range(2, 6)
LATEST_ERROR, ID_SIGNALS_AT, UNIT = SIGNALS_AT + 2, SIGNALS_AT + 4, SIGNALS_AT + 6
TRAITS_AT = UNIT + 1
CONTEXT_AT = TRAITS_AT + TRAITS


@part
@saved("cells", "offsets", "ridge", "combiner")
class SharedCorrection(NamedTuple):
    """What all the series of a pool teach."""

    cells: Cells
    offsets: Offsets
    ridge: LocalRidge
    combiner: Mixture

    def corrected(self, cache: Floats) -> float:
        """For the row that the ridge describes, and whose context is located."""
        self.cells.locate_traits(cache[TRAITS_AT:])
        return cache[PLAIN] + self.ridge.estimate_in(self.cells)


@part
@saved("signals", "by_id", "levels", "ridges")
class Correction(NamedTuple):
    """What one series keeps to itself."""

    signals: Signals
    by_id: Any  # a stack of signals, one for each cell of the first column of context
    levels: Floats  # (3,) the moments of the ensemble's forecasts
    ridges: Any  # a stack; they regress the ensemble's error on the signals

    def adjust(
        self, shared: SharedCorrection, row: Floats, noise: float, within: Any, cache: Floats
    ) -> float:
        """The blend, given the ensemble's forecast in the cache."""
        shared.cells.locate_context(cache[CONTEXT_AT:])
        cache[PLAIN] = clip(cache[PLAIN] + noise * shared.offsets.offset_in(shared.cells), within)
        plain, signals, place = cache[PLAIN], cache[SIGNALS_AT:UNIT], self.id_of(shared, cache)
        self.signals.read(plain, signals)
        cache[UNIT] = noise
        cache[ID_SIGNALS_AT] = cache[ID_SIGNALS_AT + 1] = 0.0
        if place >= 0:
            at(self.by_id, place).read(plain, cache[ID_SIGNALS_AT:])
        shared.ridge.describe(signals, row, plain)
        spread, unit = 0.0, max(noise, 1e-200)
        for deviation in shared.ridge.features[len(signals) :]:
            spread += deviation**2
        cache[TRAITS_AT] = standardised(self.levels, plain)
        cache[TRAITS_AT + 1] = 2 * math.log(max(math.sqrt(spread) / unit, 1e-9))
        cache[TRAITS_AT + 2] = 2 * cache[LATEST_ERROR] / unit
        for j in range(BY_CELLS):
            cache[j] = clip(plain + at(self.ridges, j).estimate(signals), within)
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
        plain, signals = cache[PLAIN], cache[SIGNALS_AT:UNIT]
        scale, outcome = feedback.scale, feedback.outcome
        for j in range(BY_CELLS):
            ridge = at(self.ridges, j)
            error = scale.surprise(plain + ridge.estimate(signals), outcome)
            ridge.correct(signals, error, own_noise)
        shared.ridge.describe(signals, row, plain)
        shared.cells.locate_context(cache[CONTEXT_AT:])
        error = scale.surprise(shared.corrected(cache), outcome)
        shared.ridge.correct_in(shared.cells, error, feedback.noise)
        error = scale.surprise(cache[BLEND], outcome)
        shared.offsets.refit_in(shared.cells, cache[UNIT], error, feedback.noise)
        shared.cells.enrol(cache[CONTEXT_AT:])
        judge(shared.combiner, cache[:BLEND], cache[BLEND], feedback)

    def age(self) -> None:
        self.signals.age()
        for j in range(BY_CELLS):
            at(self.ridges, j).drift(UNIT - SIGNALS_AT)

    def id_of(self, shared: SharedCorrection, cache: Floats) -> int:
        return shared.cells.place_of(0, cache[CONTEXT_AT]) if len(self.by_id.sums) else -1

"""Keep wild forecasts out, and results within the range seen so far."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, inline, larger, middle_two, part, runner_up, saved

WILD = 20.0  # typical errors. No honest forecast is this far out, even with heavy tails.
_APART = 2.0  # typical errors, which are enough for a value that looks broken on other grounds
_MARGIN = 0.25  # of the width of the outcomes' range
_OUT_OF_SCALE = 200.0  # times the series' present size, as when units are mixed up
_RANGE_MEMORY = 0.998  # a yearly peak in daily data is still half remembered


class RowStats(NamedTuple):
    """The tame forecasts of one row."""

    mean: float  # under the prior; NaN if there are none
    least: float
    most: float


@part
@saved("outcomes", "seen", "latest", "streak", "zeros")
class Guard(NamedTuple):
    """A wild forecast counts as absent. To be wild it must be far from the others, and strange.

    Far alone is not enough, or the one expert who foresees a recurring peak would never be heard.
    """

    prior: Floats
    outcomes: Floats  # (2,) the least and the most, fading towards the latest
    seen: Floats  # (2,) the least and the most of all outcomes and tame forecasts
    latest: Floats  # (1,) outcome
    streak: Floats  # (3,) the latest outcome if it was odd; its repeats; the outcomes before it
    zeros: Floats  # (1,) how much more often than not a row of zeros has been right
    tame: Floats  # scratch: the row without its wild forecasts
    work: Floats  # scratch

    def screen_ahead(self, row: Floats, usual: float) -> tuple[RowStats, float, float]:
        """Fill `tame` before the outcome is known. Also gives its lower and upper median."""
        copy(self.tame, row)
        stats = self.summarise()
        if math.isnan(stats.mean):
            return stats, math.nan, math.nan
        lower, upper = self.medians(math.nan)
        centre = min(max(self.latest[0], lower), upper)
        if self.has_strangers(stats, centre):
            usual = usual if self.has_past() else abs(centre) / 4
            if self.drop_wild(centre, max(usual, self.medians(centre)[0])):
                stats, (lower, upper) = self.summarise(), self.medians(math.nan)
        return stats, lower, upper

    def screen_outcome(self, row: Floats, outcome: float, usual: float) -> tuple[float, bool]:
        """The outcome to learn from, or NaN for none, and whether it confirms a shift in level.

        One is odd if it lies well outside the past ones, and apart from every forecast. The first
        is tempered. A true shift then goes on varying. A broken meter repeats itself exactly, and
        is not believed until a forecast agrees with it or it has outlasted the past.
        """
        least, most = math.inf, -math.inf
        for k in range(len(row)):
            if not math.isnan(row[k]):
                least, most = min(least, row[k]), max(most, row[k])
        beyond, follows_odd = max(least - outcome, outcome - most), self.suspects_outcomes()
        if follows_odd and outcome == self.streak[0] and beyond > 0:
            self.streak[1] += 1
            return (math.nan if self.streak[1] <= self.streak[2] else outcome), False
        is_odd = beyond > _APART * usual > 0 and self.is_outside(outcome, _MARGIN)
        self.streak[0], self.streak[1] = outcome, 1.0 if is_odd else 0.0
        self.streak[2] += 1
        if is_odd and not follows_odd:
            return min(max(outcome, least - _APART * usual), most + _APART * usual), False
        return outcome, is_odd

    def screen_behind(self, row: Floats, outcome: float, usual: float) -> RowStats:
        """Fill `tame` once the outcome is known, so that a lone expert who was right is heard."""
        self.latest[0] = outcome
        _widen(self.outcomes, outcome, outcome)
        copy(self.tame, row)
        stats = self.summarise()
        if stats.least == 0 == stats.most:
            self.zeros[0] += 1.0 if outcome == 0 else -1.0
        if self.has_strangers(stats, outcome) and self.drop_wild(outcome, usual):
            stats = self.summarise()
        _widen(self.seen, min(stats.least, outcome), max(stats.most, outcome))
        return stats

    def age(self) -> None:
        for end in range(2 * self.has_past()):
            self.outcomes[end] += (1 - _RANGE_MEMORY) * (self.latest[0] - self.outcomes[end])

    def has_past(self) -> bool:
        return self.outcomes[0] <= self.outcomes[1]

    def suspects_outcomes(self) -> bool:
        return self.streak[1] > 0

    def trusts_zero(self, row: RowStats) -> bool:
        return row.least == 0 == row.most and self.zeros[0] >= 0

    def is_impartial(self) -> bool:
        """Whether the tame experts have the same prior."""
        least, most = math.inf, 0.0
        for k in range(len(self.tame)):
            if not math.isnan(self.tame[k]):
                least, most = min(least, self.prior[k]), max(most, self.prior[k])
        return least == most

    def is_outside(self, value: float, widths: float) -> bool:
        """Whether it is past the outcomes' range by so many of its widths, or there is none."""
        least, most = self.outcomes[0], self.outcomes[1]
        margin = widths * (most - least)
        return least > most or value > most + margin or value < least - margin

    def has_strangers(self, row: RowStats, centre: float) -> bool:
        for value in row.least, row.most:
            if self.is_strange(value, centre) or self.is_blank(value, centre):
                return True
        return False

    def is_strange(self, value: float, centre: float) -> bool:
        """Outside the outcomes' range by more than its width, or out of all scale."""
        size = max(abs(centre), abs(self.latest[0]))
        return self.is_outside(value, 1.0) or abs(value) > _OUT_OF_SCALE * size > 0

    def is_blank(self, value: float, centre: float) -> bool:
        """Next to nothing or of the wrong sign, like 0 or -999, where outcomes never come close."""
        is_nothing = value * centre < centre * centre / _OUT_OF_SCALE
        return is_nothing and centre * self.latest[0] > 0 and self.is_outside(0.0, _MARGIN)

    def is_wild(self, value: float, centre: float, usual: float) -> bool:
        distance = abs(value - centre)
        if distance > _APART * usual > 0 and self.is_blank(value, centre):
            return True
        return distance > WILD * usual > 0 and self.is_strange(value, centre)

    def drop_wild(self, centre: float, usual: float) -> bool:
        if usual == 0:  # as in a dry spell: only the other dissenters give a scale, if any do
            usual = max(runner_up(self.tame, centre), 1e-300 * self.has_past())
        dropped = False
        for k in range(len(self.tame)):
            if self.is_wild(self.tame[k], centre, usual):
                self.tame[k], dropped = math.nan, True
        return dropped

    def summarise(self) -> RowStats:
        total, mass, below, most = 0.0, 0.0, -math.inf, -math.inf
        for k in range(len(self.tame)):
            value, prior = self.tame[k], self.prior[k]
            absent = math.isnan(value)
            total += 0.0 if absent else prior * value
            mass += 0.0 if absent else prior
            below = larger(below, -math.inf if absent else -value)
            most = larger(most, -math.inf if absent else value)
        return RowStats(
            min(max(total / mass, -below), most) if mass > 0 else math.nan, -below, most
        )

    def medians(self, centre: float) -> tuple[float, float]:
        """Those of the tame forecasts or, unless `centre` is NaN, of their distances from it."""
        count = 0
        for k in range(len(self.tame)):
            self.work[count] = self.tame[k] if math.isnan(centre) else abs(self.tame[k] - centre)
            count += not math.isnan(self.tame[k])
        return middle_two(self.work[:count])


@inline
def _widen(limits: Floats, least: float, most: float) -> None:
    limits[0], limits[1] = min(limits[0], least), max(limits[1], most)


def guard(prior: Floats) -> Guard:
    outcomes, seen = np.array([[math.inf, -math.inf]] * 2)
    return Guard(
        prior, outcomes, seen, np.zeros(1), np.zeros(3), np.zeros(1), *np.zeros((2, len(prior)))
    )

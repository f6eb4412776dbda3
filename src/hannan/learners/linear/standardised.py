"""A row's features in standard deviations from their recent means, which frees them of units."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import larger, part, saved
from hannan.learners.linear.frame import LEAST, MOST, Frame

MOST_FOLLOWED = 64  # features: a filter takes time in their square

_WILD = 5.0  # in standard deviations
_SLOWEST = 2000.0  # in rows: means and variances follow at least this fast


@part
@saved("counts", "means", "variances")
class Standardised(NamedTuple):
    """By place in a frame. Place 0, which is the frame's constant, is for a summary of the row."""

    counts: Floats
    means: Floats
    variances: Floats
    values: Floats  # scratch

    def places_in(self, frame: Frame) -> int:
        return max(min(frame.width(), len(self.values)), 1)

    def leaves_out(self, frame: Frame) -> bool:
        return not 0 < frame.width() <= len(self.values)

    def standardise(self, frame: Frame, summary: float) -> None:
        """The frame's row. `summary` stands for the features that there is no room for."""
        values = self.values[: self.places_in(frame)]
        for p in range(len(values)):
            values[p] = self.standard_score(p, frame.packed[p])
        values[0] = self.standard_score(0, summary) if self.leaves_out(frame) else 0.0

    def standard_score(self, place: int, value: float) -> float:
        variance = self.variances[place]
        scaled = (value - self.means[place]) / math.sqrt(variance)
        return min(max(scaled, -_WILD), _WILD) if variance > 0 else 0.0

    def follow_moments(self, frame: Frame, summary: float) -> None:
        for p in range(1, self.places_in(frame)):
            has_dropped_wild_value = self.variances[p] > frame.span(p) ** 2
            if has_dropped_wild_value or self.counts[p] == 0:  # of earlier rows, take the range
                self.counts[p] = min(frame.counts[1] - frame.since[p] - 1, 10.0)
                self.means[p] = (frame.extremes[LEAST, p] + frame.extremes[MOST, p]) / 2
                self.variances[p] = frame.span(p) ** 2 / 16
        self.follow_value(0, summary)
        for p in range(1, self.places_in(frame)):
            self.follow_value(p, frame.packed[p])

    def follow_value(self, place: int, value: float) -> None:
        self.counts[place] = count = min(larger(self.counts[place], 0.0) + 1, _SLOWEST)
        gap, pace = value - self.means[place], 1 / count
        self.means[place] += pace * gap
        self.variances[place] = (1 - pace) * (self.variances[place] + pace * gap * gap)


def standardised(features: int) -> Standardised:
    return Standardised(*np.zeros((4, 1 + min(features, MOST_FOLLOWED))))

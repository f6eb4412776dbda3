"""The labels' range, which tells a forecast that rests on experience from one that does not."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import larger, part, saved

_NARROWEST, _WIDEST = 0.25, 2.0  # margins, in widths of the range


@part
@saved("ends", "past")
class LabelRange(NamedTuple):
    ends: Floats  # (2,) the least and the most
    past: Floats  # (2,) the labels taken, and the sum of the widths after each

    def take(self, label: float) -> None:
        self.ends[0], self.ends[1] = min(self.ends[0], label), max(self.ends[1], label)
        self.past[0] += 1
        self.past[1] += self.ends[1] - self.ends[0]

    def width(self) -> float:
        return larger(self.ends[1] - self.ends[0], 0.0)

    def margin(self) -> float:
        """Room for the next record: more if the range keeps growing, as with a trend."""
        growth = self.width() * self.past[0] / self.past[1] - 1 if self.past[1] > 0 else 0.0
        return self.width() * min(max(2 * growth, _NARROWEST), _WIDEST)

    def rein(self, forecast: float, fallback: float) -> float:
        """The forecast up to a margin beyond the range, fading to the fallback at two margins.

        Clipping would hold a model that has lost its footing at the very worst allowed value.
        """
        if self.ends[0] <= forecast <= self.ends[1]:
            return forecast
        beyond, margin = larger(self.ends[0] - forecast, forecast - self.ends[1]), self.margin()
        if beyond <= margin:
            return forecast
        if beyond >= 2 * margin:
            return fallback
        return fallback + (2 - beyond / margin) * (forecast - fallback)


def label_range() -> LabelRange:
    return LabelRange(np.array([math.inf, -math.inf]), np.zeros(2))

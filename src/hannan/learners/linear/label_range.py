"""The labels' range, which tells a forecast that rests on experience from one that does not."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import larger, part

_MARGIN = 0.25  # in widths of the range: room for a trend, and for the next record


@part
class LabelRange(NamedTuple):
    ends: Floats  # (2,) the least and the most

    def take(self, label: float) -> None:
        self.ends[0], self.ends[1] = min(self.ends[0], label), max(self.ends[1], label)

    def width(self) -> float:
        return larger(self.ends[1] - self.ends[0], 0.0)

    def credence(self, forecast: float) -> float:
        """1 up to a margin beyond the range, falling to 0 at two margins."""
        beyond = larger(self.ends[0] - forecast, forecast - self.ends[1])
        margin = _MARGIN * self.width()
        if beyond <= margin:
            return 1.0
        return 2 - beyond / margin if beyond < 2 * margin else 0.0


def label_range() -> LabelRange:
    return LabelRange(np.array([math.inf, -math.inf]))

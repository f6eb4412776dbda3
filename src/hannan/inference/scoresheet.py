"""Totals by time, which are all that a comparison needs. Those of different series add up.

Series that share a shock share a total, so the tests need assume nothing about how they depend.
"""

from dataclasses import dataclass, replace

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.inference.metrics import Metric

MOST_TIMES = 1024
# The references that each model is held against, on the rows that it shares with them. `UNIT`
# loses 1 in every row, so that a ratio to it is a mean.
UNIT, BASELINE, MEDIAN = range(3)
OWN, THEIRS = range(2)


@dataclass(frozen=True, eq=False)
class Scoresheet:
    metric: Metric
    times: Ints  # sorted, and without their last `shift` bits
    shift: int
    totals: Floats  # (times, references, OWN or THEIRS, models)
    pairs: Floats  # (models, models): each one's total on the rows of each other; may be empty
    rows: Ints  # of each model
    series: int
    rounds: int  # of the longest series
    waits: float  # the rounds from a forecast until its outcome is known, summed over the rows
    unscaled: int = 0  # series that are left out for want of a scale

    def __add__(self, other: Scoresheet) -> Scoresheet:
        """Plain scores stand in for scaled ones only if no series at all has a scale."""
        if self.metric != other.metric:
            kept, other = (self, other) if self.metric.scaled else (other, self)
            return replace(kept, unscaled=kept.unscaled + other.series)
        shift = max(self.shift, other.shift)
        every = np.concatenate([each.times >> (shift - each.shift) for each in (self, other)])
        times, further = coarsened(np.unique(every))
        totals = np.zeros((len(times), *self.totals.shape[1:]))
        np.add.at(
            totals, times.searchsorted(every >> further), np.vstack([self.totals, other.totals])
        )
        return Scoresheet(
            self.metric,
            times,
            shift + further,
            totals,
            self.pairs + other.pairs,
            self.rows + other.rows,
            self.series + other.series,
            max(self.rounds, other.rounds),
            self.waits + other.waits,
            self.unscaled + other.unscaled,
        )

    @property
    def overlap(self) -> float:
        """How many rounds' errors share a shock, at the least: 4 for forecasts 4 rounds ahead."""
        return max(self.waits / max(int(self.rows.max()), 1), 1.0)


def coarsened(times: Ints, most: int = MOST_TIMES) -> tuple[Ints, int]:
    """Sorted distinct times, with the fewest last bits dropped that leave at most so many.

    The result is the same however the table was cut up.

    >>> coarsened(np.arange(10), most=3)
    (array([0, 1, 2]), 2)
    """
    if len(times) <= most:
        return times, 0
    differences = (times[1:] ^ times[:-1]).view(np.uint64)
    shift = int(np.partition(differences, -most)[-most]).bit_length()
    return times[np.append(True, differences >> shift > 0)] >> shift, shift

"""Random Fourier features, on which a linear model can follow a curved surface."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part
from hannan.compiling.matrices import cosines_and_sines, sum_rows
from hannan.learners.linear.standardised import MOST_FOLLOWED

# In radians to a standard deviation. There are rows enough to fit finer waves along one feature.
_ALONG, _ACROSS = (0.7, 5.0), (0.4, 2.0)


@part
class Fourier(NamedTuple):
    """Half of the waves run along one feature, as a tree's cuts do, and half across a few."""

    directions: Floats  # (features, pairs)
    stretches: Floats  # by the features in use: what brings each direction to its frequency
    angles: Floats  # scratch

    def expand(self, values: Floats, waves: Floats) -> None:
        """Fill `waves`, whose squares add up to 1."""
        sum_rows(self.angles, values, self.directions)
        height = math.sqrt(2 / max(len(waves), 1))
        pairs, stretches = len(self.angles), self.stretches[len(values) - 1]
        for k in range(pairs):
            self.angles[k] *= stretches[k]
        cosines_and_sines(self.angles, waves[:pairs], waves[pairs:])
        for k in range(len(waves)):
            waves[k] *= height


@cache
def _drawn(pairs: int) -> tuple[Floats, Floats]:
    """Saved models depend on these, so they come from the generator that NumPy has frozen."""
    directions = np.random.RandomState(0).standard_cauchy((1 + MOST_FOLLOWED, pairs))
    directions[0] = 0.0  # the summary's place
    directions[:, ::2] **= 3  # so that one feature nearly always dominates
    frequencies = np.column_stack([np.geomspace(*ends, pairs // 2) for ends in (_ALONG, _ACROSS)])
    lengths = np.sqrt(np.cumsum(directions**2, axis=0))
    return directions, frequencies.ravel() / np.where(lengths > 0, lengths, 1.0)


def fourier(places: int, waves: int) -> Fourier:
    directions, stretches = (each[:places].copy() for each in _drawn(waves // 2))
    return Fourier(directions, stretches, np.zeros(waves // 2))

"""How large a series' errors have lately been, and in what circumstances."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved

SIZE, SPREAD, LOG_HORIZON, _COUNT = range(4)  # the columns of `circumstances`

_MEMORIES = (0.7, 0.9, 0.99)  # errors cluster over a few rounds, over ten, and over a hundred
_WILD = 10.0  # in usual errors: one wild row must not widen the interval for long


@part
@saved("errors", "largest", "counts", "circumstances", "round_over")
class RecentErrors(NamedTuple):
    """Fading sums, one to a memory. They fade once a round."""

    errors: Floats  # without the largest
    largest: Floats  # kept apart, since a first error can be judged only by later ones
    counts: Floats
    circumstances: Floats  # (memories, 4)
    round_over: Floats  # (1,)

    def error_count(self) -> float:
        return self.counts[-1]

    def usual_error(self) -> float:
        total = 0.0
        for i in range(len(_MEMORIES) if self.counts[-1] else 0):
            largest = self.largest[i]
            if self.errors[-1] > 0:
                largest = min(largest, _WILD * self.errors[-1] / max(self.counts[-1] - 1, 1.0))
            total += (self.errors[i] + largest) / self.counts[i]
        return total / len(_MEMORIES)

    def usual_circumstance(self, column: int, unknown: float) -> float:
        if self.circumstances[-1, _COUNT] == 0:
            return unknown
        total = 0.0
        for i in range(len(_MEMORIES)):
            total += self.circumstances[i, column] / self.circumstances[i, _COUNT]
        return total / len(_MEMORIES)

    def remember_error(self, error: float, expected: float, circumstances: Floats) -> None:
        """`expected` is 0 if nothing was known of the errors."""
        if expected > 0:
            error = min(error, _WILD * max(expected, self.errors[-1] / self.counts[-1]))
        for i in range(len(_MEMORIES)):
            kept = _MEMORIES[i] if self.round_over[0] else 1.0
            largest = kept * self.largest[i]
            self.errors[i] = kept * self.errors[i] + min(error, largest)
            self.largest[i] = max(error, largest)
            self.counts[i] = kept * self.counts[i] + 1
            for j in range(_COUNT + 1):
                now = circumstances[j] if j < _COUNT else 1.0
                self.circumstances[i, j] = kept * self.circumstances[i, j] + now
        self.round_over[0] = 0.0


def recent_errors() -> RecentErrors:
    errors, largest, counts = np.zeros((3, len(_MEMORIES)))
    circumstances = np.zeros((len(_MEMORIES), _COUNT + 1))
    return RecentErrors(errors, largest, counts, circumstances, np.zeros(1))

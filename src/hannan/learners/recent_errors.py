"""How large a series' errors have lately been, and in what circumstances."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved

SIZE, SPREAD, LOG_HORIZON, _COUNT = range(4)  # the columns of `circumstances`
WILD = 10.0  # in usual errors: one wild row must not widen the interval for long

_MEMORIES = (0.7, 0.9, 0.99)  # errors cluster over a few rounds, over ten, and over a hundred


@part
@saved("errors", "counts", "largest", "largest_weights", "circumstances", "round_over")
class RecentErrors(NamedTuple):
    """Fading sums, one to a memory. They fade once a round."""

    errors: Floats  # without the largest
    counts: Floats
    largest: Floats  # (1,) kept apart, since a first error can be judged only by later ones
    largest_weights: Floats  # how far it has faded
    circumstances: Floats  # (memories, 4)
    round_over: Floats  # (1,)

    def error_count(self) -> float:
        return self.counts[-1]

    def usual_error(self) -> float:
        total, largest = 0.0, self.tamed_largest()
        for i in range(len(_MEMORIES) if self.counts[-1] else 0):
            total += (self.errors[i] + largest * self.largest_weights[i]) / self.counts[i]
        return total / len(_MEMORIES)

    def tamed_largest(self) -> float:
        if self.errors[-1] == 0:
            return self.largest[0]
        return min(self.largest[0], WILD * self.errors[-1] / max(self.counts[-1] - 1, 1.0))

    def usual_circumstance(self, column: int, unknown: float) -> float:
        if self.circumstances[-1, _COUNT] == 0:
            return unknown
        total = 0.0
        for i in range(len(_MEMORIES)):
            total += self.circumstances[i, column] / self.circumstances[i, _COUNT]
        return total / len(_MEMORIES)

    def remember_error(self, error: float, expected: float, circumstances: Floats) -> None:
        """`expected` is 0 if nothing was known of the errors. Unknown circumstances are NaN."""
        if expected > 0:
            error = min(error, 3 * WILD * max(expected, self.errors[-1] / self.counts[-1]))
        former = self.tamed_largest()
        is_largest = error > self.largest[0] * self.largest_weights[-1]
        if is_largest:
            self.largest[0] = error
        for i in range(len(_MEMORIES)):
            kept = _MEMORIES[i] if self.round_over[0] else 1.0
            weight = kept * self.largest_weights[i]
            self.errors[i] = kept * self.errors[i] + (former * weight if is_largest else error)
            self.largest_weights[i] = 1.0 if is_largest else weight
            self.counts[i] = kept * self.counts[i] + 1
            for j in range(0 if math.isnan(circumstances[SIZE]) else _COUNT + 1):
                now = circumstances[j] if j < _COUNT else 1.0
                self.circumstances[i, j] = kept * self.circumstances[i, j] + now
        self.round_over[0] = 0.0


def recent_errors() -> RecentErrors:
    errors, counts, weights = np.zeros((3, len(_MEMORIES)))
    circumstances = np.zeros((len(_MEMORIES), _COUNT + 1))
    return RecentErrors(errors, counts, np.zeros(1), weights, circumstances, np.zeros(1))

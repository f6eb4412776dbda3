"""What a series' own past says about the ensemble's next error."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.losses.forecast import difference


@part
@saved("sums", "counts")
class Signals(NamedTuple):
    """The ensemble's mean error at several memories, then the latest outcome minus its forecast."""

    memories: Floats  # the last is 0, for the latest round's outcomes
    sums: Floats
    counts: Floats

    def read(self, forecast: float, features: Floats) -> None:
        last = len(self.memories) - 1
        for i in range(last):
            features[i] = self.sums[i] / (self.counts[i] + 1)  # one error of 0 damps a short past
        known = self.counts[last] > 0
        features[last] = difference(self.sums[last] / self.counts[last], forecast) if known else 0.0

    def record(self, error: float, outcome: float) -> None:
        for i in range(len(self.memories)):
            self.sums[i] += error if i < len(self.memories) - 1 else outcome
            self.counts[i] += 1

    def age(self) -> None:
        for i in range(len(self.memories)):
            self.sums[i] *= self.memories[i]
            self.counts[i] *= self.memories[i]


def signals(error_memories: list[float]) -> Signals:
    memories = np.array([*error_memories, 0.0])
    return Signals(memories, *np.zeros((2, len(memories))))

"""The labels of the nearest among the latest rows."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import copy, part, saved
from hannan.compiling.matrices import find_least, squared_distances
from hannan.losses.label import LabelLoss

_NEAREST = 6
_AGEING = 0.05  # the squared distance that the oldest row is handicapped by
_FALLBACK_WEIGHT = 0.02  # beside the nearest row's 1: it keeps a probability off 0


@part
@saved("rows", "labels", "weights", "taken")
class Neighbours(NamedTuple):
    loss: LabelLoss
    rows: Floats  # (features, window), a ring
    labels: Floats
    weights: Floats
    taken: Ints  # (1,)
    ages: Floats  # what each step back adds to a squared distance, twice over, for the ring
    distances: Floats  # scratch
    nearest: Ints  # scratch

    def vote(self, values: Floats, fallback: Floats, said: Floats) -> None:
        """A mean of the nearest labels, weighted by the inverse squared distance."""
        window = len(self.labels)
        distances = self.distances[: min(self.taken[0], window)]
        ages = self.ages[window - self.taken[0] % window :]
        squared_distances(distances, ages, values, self.rows)
        copy(said, fallback)
        total, nearest = _FALLBACK_WEIGHT, self.nearest[: min(_NEAREST, len(distances))]
        find_least(distances, nearest)
        for k in nearest:
            weight = self.weights[k] * distances[nearest[0]] / distances[k]
            total += weight
            for c in range(len(said)):
                target = self.labels[k] if len(said) == 1 else 1.0 * (self.labels[k] == c)
                said[c] += weight / total * (target - said[c])

    def remember(self, values: Floats, label: float, weight: float) -> None:
        k = self.taken[0] % len(self.labels)
        for p in range(len(values)):
            self.rows[p, k] = values[p]
        self.labels[k], self.weights[k] = label, weight
        self.taken[0] += 1

    def _in_bulk(self) -> tuple[Floats, ...]:
        return self.rows, self.labels, self.weights, self.ages, self.distances


def neighbours(loss: LabelLoss, places: int, window: int) -> Neighbours:
    ages = np.tile(np.linspace(_AGEING, _AGEING / max(window, 1), window), 2)
    labels, weights, distances = np.zeros((3, window))
    taken, nearest = np.zeros(1, dtype=np.int64), np.zeros(_NEAREST, dtype=np.int64)
    return Neighbours(
        loss, np.zeros((places, window)), labels, weights, taken, ages, distances, nearest
    )

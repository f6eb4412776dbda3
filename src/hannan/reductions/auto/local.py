"""A correction that differs from one kind of row to another."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, dot, inline, part, saved
from hannan.losses.forecast import difference
from hannan.reductions.auto.cells import Cells


@part
@saved("coefficients", "variances")
class LocalRidge(NamedTuple):
    """A sum of regressions, one for each of the row's cells, fitted together.

    It is a Kalman filter that keeps only the diagonal of its covariance, so it takes time in
    proportion to the experts. Its features are the signals and each expert's deviation
    from the ensemble, through which the weights come to depend on the cells.
    """

    coefficients: Floats  # (cells, features)
    variances: Floats
    features: Floats  # scratch

    def describe(self, signals: Floats, row: Floats, centre: float) -> None:
        copy(self.features[: len(signals)], signals)
        share = _share(row)
        for k in range(len(row)):
            self.features[len(signals) + k] = share * difference(row[k], centre)

    def estimate_in(self, cells: Cells) -> float:
        total = 0.0
        for cell in cells.found[: cells.size[0]]:
            total += dot(self.features, self.coefficients[cell])
        return total

    def correct_in(self, cells: Cells, error: float, noise: float) -> None:
        features, variance = self.features, noise
        for cell in cells.found[: cells.size[0]]:
            for i in range(len(features)):
                variance += self.variances[cell, i] * features[i] ** 2
        if variance < 1e-280:
            return
        precision = 1 / variance
        for cell in cells.found[: cells.size[0]]:
            coefficients, variances = self.coefficients[cell], self.variances[cell]
            for i in range(len(features)):
                gain = variances[i] * features[i] * precision
                coefficients[i] += gain * error
                variances[i] *= 1 - gain * features[i]

    def shift_weights(self, cells: Cells, row: Floats, trust: float, weights: Floats) -> float:
        """Add `trust` times what it moves to each expert. Returns the total."""
        first, share, moved = len(self.features) - len(row), trust * _share(row), 0.0
        for cell in cells.found[: cells.size[0]]:
            for k in range(len(row)):
                weight = 0.0 if math.isnan(row[k]) else share * self.coefficients[cell, first + k]
                weights[k], moved = weights[k] + weight, moved + weight
        return moved


@inline
def _share(row: Floats) -> float:
    """All the deviations together may explain about as much as three signals."""
    present = 0.0
    for k in range(len(row)):
        present += 0.0 if math.isnan(row[k]) else 1.0
    return math.sqrt(3 / present)


def local_ridge(prior_variances: Floats) -> LocalRidge:
    shape = prior_variances.shape
    return LocalRidge(np.zeros(shape), prior_variances, np.zeros(shape[1]))

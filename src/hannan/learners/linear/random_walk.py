"""Kalman filters for linear models whose coefficients take a random walk."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, dot, inline, larger, part, saved
from hannan.compiling.matrices import downdate_and_multiply
from hannan.losses.label import LabelLoss

_ERROR_PACE = 0.05
_FEWEST_STRAYS, _FIRST_STRAYS = 1e-3, 0.02
_STRAY_PACE = 0.01


class Pace(NamedTuple):
    """The variance of one row's step, in variances of a label's noise."""

    intercept: float
    slope: float
    wave: float = 0.0
    strays: float = 0.3  # the largest share of classes that it may put down to chance


_PRIOR = Pace(intercept=4.0, slope=0.5, wave=8.0)  # the variances before the first row


@part
@saved("coefficients", "covariances", "owed", "errors", "strays")
class RandomWalks(NamedTuple):
    """One filter to a pace. Features are the constant, then any waves, then the row's own.

    A filter's outputs share its covariance, so that many classes cost little more than two.
    """

    loss: LabelLoss
    steps: Floats  # (filters, features)
    most_strays: Floats
    prior: Floats  # each coefficient's variance at the start
    coefficients: Floats  # (filters, outputs, features)
    covariances: Floats  # in the lower triangle
    owed: Floats  # each one's square is yet to be taken from its covariance, which spares a pass
    errors: Floats  # each filter's recent absolute error
    strays: Floats  # the share of classes that each takes to be drawn at random, whatever the row
    features: Floats  # scratch, from here on
    gains: Floats
    doubts: Floats  # the variance of each filter's score
    fitted: Floats  # (filters, outputs): the predictions, were there no doubt

    def filter_row(self, width: int, said: Floats) -> None:
        """Predict from the first `width` features, a row of `said` to a filter."""
        features, padded = self.features[:width], _padded(width)
        for i in range(width, padded):
            self.features[i] = 0.0
        for j in range(len(self.steps)):
            owed, gain = self.owed[j], self.gains[j][:padded]
            downdate_and_multiply(self.covariances[j], owed, self.features, gain)
            for i in range(len(owed)):
                owed[i] = 0.0
            self.doubts[j] = larger(dot(features, self.gains[j]), 0.0)
            for c in range(said.shape[1]):
                said[j, c] = self.fitted[j, c] = dot(features, self.coefficients[j, c])
            if self.loss.classifies():  # MacKay's approximation to the mean over that doubt
                for c in range(said.shape[1]):
                    said[j, c] /= math.sqrt(1 + math.pi / 8 * self.doubts[j])
                self.loss.link(said[j])
                for c in range(said.shape[1]):
                    said[j, c] += self.strays[j] * (1 / max(said.shape[1], 2) - said[j, c])

    def correct_filters(self, width: int, label: float, weight: float) -> None:
        for j in range(len(self.steps)):
            fitted, gain, covariance = self.fitted[j], self.gains[j][:width], self.covariances[j]
            self.loss.link(fitted)
            unit, curvature = self.curvature_at(j, label)
            unit, curvature = weight * unit, weight * curvature
            damping = 1 / (1 + curvature * self.doubts[j])
            for c in range(len(fitted)):
                move = damping * unit * self.loss.pull(fitted, c, label)
                coefficients = self.coefficients[j, c]
                for i in range(width):
                    coefficients[i] += move * gain[i]
            root = math.sqrt(curvature * damping)
            for i in range(width):
                self.owed[j, i] = root * gain[i]
            for i in range(width):
                covariance[i, i] += self.steps[j, i]

    def curvature_at(self, j: int, label: float) -> tuple[float, float]:
        """What turns the loss's pull into an error, and the row's precision."""
        fitted = self.fitted[j]
        if self.loss.classifies():
            curvature, miss = 0.0, 0.0
            for c in range(len(fitted)):
                miss = larger(miss, abs(self.loss.pull(fitted, c, label)))
                curvature = larger(curvature, fitted[c] * (1 - fitted[c]))
            # One step of expectation-maximisation: a class counts as far as it is not a stray.
            meant = (1 - self.strays[j]) * (1 - miss)
            meant /= meant + self.strays[j] / max(len(fitted), 2)
            self.strays[j] += _STRAY_PACE * (1 - meant - self.strays[j])
            self.strays[j] = min(larger(self.strays[j], _FEWEST_STRAYS), self.most_strays[j])
            return meant, meant * larger(curvature, miss / 4)  # which limits a confident mistake
        if not self.loss.loss.is_kinked():
            return 1.0, 1.0
        error, (below, above) = abs(label - fitted[0]), self.loss.loss.kink(1.0)
        self.errors[j] += (error - self.errors[j]) * (_ERROR_PACE if self.errors[j] > 0 else 1.0)
        unit = self.errors[j] * (above - below) / (-below * above)
        distance = larger(error, self.errors[j])
        pull = abs(self.loss.pull(fitted, 0, label))
        return unit, unit * pull / distance if distance > 0 else 0.0

    def start_at(self, level: float) -> None:
        clear(self.coefficients)
        clear(self.covariances)
        clear(self.owed)
        for j in range(len(self.steps)):
            self.coefficients[j, 0, 0], self.errors[j] = level, 0.0
            for i in range(len(self.prior)):
                self.covariances[j, i, i] = self.prior[i]

    def _in_bulk(self) -> tuple[Floats, ...]:
        return (self.covariances,)


@inline
def _padded(width: int) -> int:
    """Covariances are kept in blocks of 4 by 4."""
    return (width + 3) & ~3


def random_walks(
    loss: LabelLoss, paces: Sequence[Pace], places: int, waves: int, outputs: int
) -> RandomWalks:
    def by_feature(pace: Pace) -> Floats:
        counts = [1, waves, _padded(1 + places) - 1]
        return np.repeat([pace.intercept, pace.wave, pace.slope], counts)

    prior, filters = by_feature(_PRIOR), len(paces)
    return RandomWalks(
        loss=loss,
        steps=np.array([by_feature(pace) for pace in paces]).reshape(filters, len(prior)),
        most_strays=np.array([pace.strays for pace in paces]),
        prior=prior,
        coefficients=np.zeros((filters, outputs, len(prior))),
        covariances=np.tile(np.diag(prior), (filters, 1, 1)),
        owed=np.zeros((filters, len(prior))),
        errors=np.zeros(filters),
        strays=np.full(filters, _FIRST_STRAYS),
        features=np.eye(1, len(prior))[0],
        gains=np.zeros((filters, len(prior))),
        doubts=np.zeros(filters),
        fitted=np.zeros((filters, outputs)),
    )

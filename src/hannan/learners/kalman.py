"""Ridge regression that forgets: a Kalman filter on coefficients that drift back towards 0."""

from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import dot, larger, part, saved


@part
@saved("coefficients", "covariance")
class Kalman(NamedTuple):
    """With a memory of 1 this is ridge regression, each row weighted by 1 / its noise.

    Features may be fewer than it has room for; the others are taken as 0.
    """

    memory: float
    prior_variance: float
    coefficients: Floats
    covariance: Floats  # only its lower triangle is kept up
    gain: Floats  # scratch

    def estimate(self, features: Floats) -> float:
        return dot(features, self.coefficients)

    def correct(self, features: Floats, error: float, noise: float) -> None:
        """Learn from a row whose target was `error` above the estimate, with this variance."""
        for i in range(len(features)):
            line, feature = self.covariance[i], features[i]
            total = line[i] * feature
            for j in range(i):
                total += line[j] * features[j]
                self.gain[j] += line[j] * feature
            self.gain[i] = total
        variance = noise + larger(dot(features, self.gain), 0.0)
        if variance < 1e-280:
            return
        for i in range(len(features)):
            step, line = self.gain[i] / variance, self.covariance[i]
            self.coefficients[i] += step * error
            for j in range(i + 1):
                line[j] -= step * self.gain[j]

    def drift(self, features: int) -> None:
        """Let one round pass."""
        if self.memory == 1:
            return
        kept = self.memory**2
        for i in range(features):
            self.coefficients[i] *= self.memory
            line = self.covariance[i]
            for j in range(i + 1):
                line[j] *= kept
            line[i] += (1 - kept) * self.prior_variance


def kalman(features: int, memory: float, prior_variance: float) -> Kalman:
    coefficients, gain = np.zeros((2, features))
    return Kalman(memory, prior_variance, coefficients, prior_variance * np.eye(features), gain)

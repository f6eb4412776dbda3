"""How large a series' errors are, so that series of any size can teach one learner."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.losses.forecast import ABSOLUTE, PINBALL, SQUARE, ForecastLoss, difference

_MEMORY = 0.9  # about ten rounds: enough to be steady, few enough to follow a season


@part
@saved("sums")
class ErrorScale(NamedTuple):
    loss: ForecastLoss
    memory: float
    sums: Floats  # (2,) fading sums of the errors' sizes, and of 1

    def add_error(self, error: float) -> None:
        self.sums[0] += abs(error) if self.loss.is_kinked() else error * error
        self.sums[1] += 1

    def age(self) -> None:
        """Let one round pass."""
        self.sums[0] *= self.memory
        self.sums[1] *= self.memory

    def deviation(self) -> float:
        """The errors' standard deviation, were they normal; 0 before the first."""
        mean = self.sums[0] / self.sums[1] if self.sums[1] > 0 else 0.0
        return mean * math.sqrt(math.pi / 2) if self.loss.is_kinked() else math.sqrt(mean)

    def importance(self) -> float:
        """The factor that frees this series' losses from its units."""
        kind, deviation = self.loss.kind, self.deviation()
        if kind != SQUARE and kind != ABSOLUTE and kind != PINBALL:
            return 1.0
        size = deviation**2 if kind == SQUARE else deviation
        return 1 / size if size > 1e-200 else 0.0

    def surprise(self, forecast: float, outcome: float) -> float:
        """How far this outcome says the forecast should move: a Newton step on the loss."""
        if not self.loss.is_kinked():
            return -difference(forecast, outcome)
        below, above = self.loss.kink(outcome)
        curvature = (above - below) / math.sqrt(2 * math.pi)  # times 1 / deviation, if normal
        return -self.loss.slope(forecast, outcome) * self.deviation() / curvature


def error_scale(loss: ForecastLoss, memory: float = _MEMORY) -> ErrorScale:
    return ErrorScale(loss, memory, np.zeros(2))

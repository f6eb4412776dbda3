"""The median of the forecasts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import middle_two, part
from hannan.learners.base import ForecastRule
from hannan.losses.forecast import ForecastLoss

_TIE = 1e-12  # weights such as 0.1 and 0.2 against 0.3 are level, whatever rounding says


@part
class MedianState(NamedTuple):
    prior: Floats
    work: Floats  # scratch

    def predict(self, row: Floats, cache: Floats) -> float:
        lower, upper = self.weighted_medians(row)
        return (lower + upper) / 2

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        pass

    def emit(self, row: Floats, weights: Floats) -> None:
        """Half goes to each of the two medians. Experts that agree share it by their priors."""
        for k in range(len(row)):
            weights[k] = 0.0
        for median in self.weighted_medians(row):
            total = self.weight_within(row, median, median)
            for k in range(len(row)):
                if row[k] == median:
                    weights[k] += self.prior[k] / total / 2

    def weighted_medians(self, row: Floats) -> tuple[float, float]:
        """The lower and the upper one, by halving the candidates. Equal weights take one pass."""
        half, above, below = self.weight_within(row, -math.inf, math.inf) / 2, -math.inf, math.inf
        lower, upper = math.nan, math.nan
        while True:
            count = 0
            for k in range(len(row)):
                self.work[count] = row[k]
                count += above < row[k] < below
            if count == 0:
                return lower, upper
            middle = middle_two(self.work[:count])[0]
            so_far = self.weight_within(row, -math.inf, middle)
            if so_far < half * (1 - _TIE):
                above = middle
                continue
            if so_far <= half * (1 + _TIE):
                return middle, self.next_above(row, middle)
            lower, upper, below = middle, middle, middle
            if so_far - self.weight_within(row, middle, middle) < half * (1 - _TIE):
                return lower, upper

    def weight_within(self, row: Floats, least: float, most: float) -> float:
        total = 0.0
        for k in range(len(row)):
            total += self.prior[k] if least <= row[k] <= most else 0.0
        return total

    def next_above(self, row: Floats, value: float) -> float:
        found = math.inf
        for k in range(len(row)):
            if value < row[k] < found:
                found = row[k]
        return found


@dataclass(frozen=True)
class Median(ForecastRule):
    """The median of the experts present, weighted by any prior. It learns nothing."""

    def forecaster(self, loss: ForecastLoss, prior: Floats) -> MedianState:
        return MedianState(prior, np.zeros(len(prior)))

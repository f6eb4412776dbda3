"""Ridge regression of the outcome on the forecasts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Flags, Floats
from hannan.compiling import part, saved
from hannan.errors import InputError, require_positive
from hannan.learners.base import ForecastRule
from hannan.losses.forecast import SQUARE, ForecastLoss, difference
from hannan.sets.quadratic.least_squares import LeastSquares, least_squares

# The ratio of noise variance to weight variance if weights stray about 0.2 from the prior.
_PENALTY_PER_SQUARED_ERROR = 25.0


@part
@saved("penalty", "errors", "penalised", "seen", "fit", "correction")
class RidgeState(NamedTuple):
    """Learns a correction to the prior's mean. An absent expert counts as that mean."""

    tuned: bool
    prior: Floats
    penalty: Floats  # (1,)
    errors: Floats  # (2,) the sum and the count of the experts' squared errors
    penalised: Floats  # how much of the penalty each expert has had
    seen: Flags
    fit: LeastSquares
    correction: Floats
    features: Floats  # scratch

    def predict(self, row: Floats, cache: Floats) -> float:
        mean, _ = self.prior_mean(row)
        forecast = mean
        for k in range(len(row)):
            forecast += self.correction[k] * (mean if math.isnan(row[k]) else row[k])
        return forecast

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        for k in range(len(row)):
            if not math.isnan(row[k]):
                self.seen[k] = True
                self.errors[0] += difference(row[k], outcome) ** 2
                self.errors[1] += 1
        wanted = _PENALTY_PER_SQUARED_ERROR * self.errors[0] / self.errors[1]
        if self.tuned and wanted > 2 * self.penalty[0]:
            self.penalty[0] = wanted
        if self.penalty[0] == 0:  # every expert has been exactly right so far
            return
        self.top_up_penalty()
        mean, _ = self.prior_mean(row)
        for k in range(len(row)):
            self.features[k] = mean * self.seen[k] if math.isnan(row[k]) else row[k]
        self.fit.absorb(self.features, outcome - mean)
        self.fit.solve(self.correction)

    def emit(self, row: Floats, weights: Floats) -> None:
        _, mass = self.prior_mean(row)
        on_mean = 1.0
        for k in range(len(row)):
            on_mean += self.correction[k] if math.isnan(row[k]) else 0.0
        for k in range(len(row)):
            weight = self.correction[k] + on_mean * self.prior[k] / mass
            weights[k] = 0.0 if math.isnan(row[k]) else weight

    def prior_mean(self, row: Floats) -> tuple[float, float]:
        """The mean of the present experts under the prior, and their prior weight."""
        total, mass = 0.0, 0.0
        for k in range(len(row)):
            if not math.isnan(row[k]):
                total += self.prior[k] * row[k]
                mass += self.prior[k]
        return (total / mass if mass > 0 else math.nan), mass

    def top_up_penalty(self) -> None:
        for k in range(len(self.seen)):
            if self.seen[k] and self.penalised[k] < self.penalty[0]:
                for j in range(len(self.features)):
                    self.features[j] = 0.0
                self.features[k] = math.sqrt(self.penalty[0] - self.penalised[k])
                self.fit.absorb(self.features, 0.0)
                self.penalised[k] = self.penalty[0]


@dataclass(frozen=True)
class Ridge(ForecastRule):
    """The weights w, of any sign, that minimise past square loss + penalty * |w - prior|².

    With no penalty given, it is 25 times the experts' mean squared error, and is raised whenever
    that figure has doubled.
    """

    penalty: float | None = None

    def __post_init__(self) -> None:
        require_positive(penalty=self.penalty)

    def forecaster(self, loss: ForecastLoss, prior: Floats) -> RidgeState:
        if loss.kind != SQUARE:
            raise InputError("the rule ridge works with square loss only")
        experts = len(prior)
        return RidgeState(
            tuned=self.penalty is None,
            prior=prior,
            penalty=np.array([self.penalty or 0.0], dtype=float),
            errors=np.zeros(2),
            penalised=np.zeros(experts),
            seen=np.zeros(experts, dtype=bool),
            fit=least_squares(experts),
            correction=np.zeros(experts),
            features=np.zeros(experts),
        )

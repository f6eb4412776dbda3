"""From a rule over experts to a forecaster, with absent experts and the gradient trick."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import inline, part, saved
from hannan.learners.base import ExpertRule, Feedback, Weigher
from hannan.losses.forecast import ForecastLoss, difference


@part
@saved("rule")
class Mixture(NamedTuple):
    """Forecasts the weighted mean of the experts that are present."""

    rule: Weigher
    loss: ForecastLoss
    on_gradient: bool  # charge experts the loss's tangent, so as to compete with their mixes
    prior: Floats
    present: Floats  # scratch: the prior, 0 where absent
    scores: Floats  # scratch
    regrets: Floats  # scratch

    def predict(self, row: Floats, cache: Floats) -> float:
        for k in range(len(row)):
            prior = self.prior[k]
            self.present[k] = 0.0 if math.isnan(row[k]) else prior
        self.rule.weigh(self.present, self.scores)
        weighted, total = self.weighted_sum(row)
        if total == 0:
            for k in range(len(row)):
                self.scores[k] = self.present[k]
            weighted, total = self.weighted_sum(row)
        return weighted / total if total > 0 else math.nan

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.study(row, forecast, outcome, 1.0)

    def study(self, row: Floats, forecast: float, outcome: float, importance: float) -> None:
        """Learn, with the losses multiplied by `importance`."""
        paid = charge(self.loss, self.on_gradient, row, forecast, outcome, self.regrets)
        if importance != 1:
            paid *= importance
            for k in range(len(row)):
                self.regrets[k] *= importance
        self.rule.observe(Feedback(self.present, self.scores, self.regrets, paid))

    def emit(self, row: Floats, weights: Floats) -> None:
        _, total = self.weighted_sum(row)
        for k in range(len(row)):
            weights[k] = self.scores[k] / total if total > 0 else 0.0

    def weighted_sum(self, row: Floats) -> tuple[float, float]:
        weighted, total = 0.0, 0.0
        for k in range(len(row)):
            weighted += self.scores[k] * (0.0 if math.isnan(row[k]) else row[k])
            total += self.scores[k]
        return weighted, total


@inline
def charge(
    loss: ForecastLoss,
    on_gradient: bool,
    row: Floats,
    forecast: float,
    outcome: float,
    regrets: Floats,
) -> float:
    """Write the forecast's regret against each expert, and return what it paid."""
    if on_gradient:
        slope = loss.slope(forecast, outcome)
        paid = slope * forecast
        for k in range(len(row)):
            regrets[k] = slope * difference(forecast, row[k])
    else:
        paid = loss.value(forecast, outcome)
        for k in range(len(row)):
            differs = difference(forecast, row[k]) != 0
            regret = difference(paid, loss.value(row[k], outcome))
            regrets[k] = regret if differs else 0.0
    return paid


def mixture(rule: ExpertRule, loss: ForecastLoss, prior: Floats, on_gradient: bool) -> Mixture:
    present, scores, regrets = np.zeros((3, len(prior)))
    return Mixture(rule.start(len(prior)), loss, on_gradient, prior, present, scores, regrets)

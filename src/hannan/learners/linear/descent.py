"""Gradient descent on a linear model, touching only the features that a row has."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, inline, part, saved
from hannan.losses.label import LabelLoss

ROUNDS, LONGEST, ERROR, LENGTH = range(4)


@part
@saved("coefficients", "intercepts", "lag", "intercept_lag", "totals")
class LinearDescent(NamedTuple):
    """A missing feature counts as 0."""

    loss: LabelLoss
    rate: float  # 0 for a step that is sized by the data
    averages: bool
    coefficients: Floats  # (outputs, features)
    intercepts: Floats
    lag: Floats  # the sum of each step times the rounds before it, from which the average follows
    intercept_lag: Floats
    totals: Floats  # rounds; the largest |x|² + 1; the summed error; scratch: this row's |x|² + 1
    predictions: Floats  # scratch

    def infer(self, row: Any) -> float:
        score = self.score_of(row, 0)
        if not self.loss.classifies():  # spares a number the loops over classes
            return score
        for c in range(1, len(self.predictions)):
            self.score_of(row, c)
        self.loss.link(self.predictions)
        return self.loss.headline(self.predictions)

    def write_cache(self, cache: Floats) -> None:
        """It has no cache, so the driver asks it again about a row whose label is late."""

    def has_moved_on(self, cache: Floats) -> bool:
        return False

    def judge_members(self, cache: Floats, label: float, weight: float) -> None:
        pass

    def score_of(self, row: Any, c: int) -> float:
        values, coefficients = row.values, self.coefficients[c]
        score, length = self.intercepts[c], 1.0
        for i in range(len(values)):
            value = 0.0 if math.isnan(values[i]) else values[i]
            score += coefficients[row.column(i)] * value
            length += value * value
        self.predictions[c], self.totals[LENGTH] = score, length
        return score

    def train(self, row: Any, label: float, weight: float) -> None:
        self.totals[ROUNDS] += 1
        self.totals[LENGTH] *= weight
        step = weight * (self.rate if self.rate > 0 else self.tuned_step(label))
        if len(self.predictions) == 1:
            self.move_along(row, 0, step * self.loss.pull(self.predictions, 0, label))
        else:
            for c in range(len(self.predictions)):
                self.move_along(row, c, step * self.loss.pull(self.predictions, c, label))

    def move_along(self, row: Any, c: int, move: float) -> None:
        _add(self.coefficients[c], move, row, row.values)
        self.intercepts[c] += move
        if self.averages:
            lagged = (self.totals[ROUNDS] - 1) * move
            _add(self.lag[c], lagged, row, row.values)
            self.intercept_lag[c] += lagged

    def tuned_step(self, label: float) -> float:
        """1 / (curvature * sqrt t), which cannot overshoot a row's label."""
        if self.totals[LENGTH] > self.totals[LONGEST]:  # rare, so the step need not wait for it
            self.totals[LONGEST] = self.totals[LENGTH]
        step = 1 / (self.totals[LONGEST] * math.sqrt(self.totals[ROUNDS]))
        if self.loss.loss.is_kinked():
            self.totals[ERROR] += abs(label - self.predictions[0])
            return step * self.totals[ERROR] / self.totals[ROUNDS]
        return 4 * step if self.loss.classifies() else step

    def outputs(self, predictions: Floats) -> None:
        copy(predictions, self.predictions)

    def _batch_model(self) -> tuple[Floats, Floats, Floats]:
        """The mean of the models after each row, and what stands for a missing feature."""
        rounds = max(self.totals[ROUNDS], 1)
        coefficients = self.coefficients - self.lag / rounds
        fills = np.zeros(coefficients.shape[1])
        return coefficients, self.intercepts - self.intercept_lag / rounds, fills

    def _admit_class(self, known: int) -> None:
        pass


@inline
def _add(coefficients: Floats, move: float, row: Any, values: Floats) -> None:
    for i in range(len(values)):
        coefficients[row.column(i)] += 0.0 if math.isnan(values[i]) else move * values[i]


def linear_descent(
    loss: LabelLoss, features: int, outputs: int, rate: float | None, averages: bool
) -> LinearDescent:
    coefficients, lag = np.zeros((outputs, features)), np.zeros((outputs, features * averages))
    intercepts, intercept_lag, predictions = np.zeros((3, outputs))
    arrays = coefficients, intercepts, lag, intercept_lag, np.zeros(4), predictions
    return LinearDescent(loss, float(rate or 0), averages, *arrays)

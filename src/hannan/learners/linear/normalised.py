"""Normalised least mean squares, which follows drift in time linear in a row's non-zeros."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.learners.linear.diagonal import Diagonal

_STEP = 0.4  # the variance that a score is taken to have, in variances of a label's noise


@part
@saved("coefficients", "intercepts")
class Normalised(NamedTuple):
    """A correction to a first-order model, on the features as that model scales them."""

    coefficients: Floats  # (features, outputs)
    intercepts: Floats
    length: Floats  # (1,) scratch: the row's |x|² + 1

    def add_correction(self, model: Diagonal, row: Any, scores: Floats) -> None:
        self.length[0] = 1.0
        for c in range(len(scores)):
            scores[c] += self.intercepts[c]
        for i in range(len(row.values)):
            value = model.scaled_value(row, i)
            self.length[0] += value * value
            for c in range(len(scores)):
                scores[c] += self.coefficients[row.column(i), c] * value

    def chase(self, model: Diagonal, row: Any, output: int, pull: float, curvature: float) -> None:
        """The pull and curvature are over the loss's usual curvature."""
        move = _STEP * pull / ((1 + _STEP * curvature) * self.length[0])
        self.intercepts[output] += move
        for i in range(len(row.values)):
            self.coefficients[row.column(i), output] += move * model.scaled_value(row, i)


def normalised(features: int, outputs: int) -> Normalised:
    return Normalised(np.zeros((features, outputs)), np.zeros(outputs), np.ones(1))

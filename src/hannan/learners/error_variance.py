"""What a series' past says about how far its forecast may be moved to make sums add up."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved

# Its totals, and a row's cache: discounted sums over past rows, and the negative outcomes so far.
SQUARES, COUNT, NEGATIVES = range(3)
_KEPT = 0.98


@part
@saved("totals")
class ErrorVariance(NamedTuple):
    """A row is a forecast. A series learns this alone, even in a pool."""

    totals: Floats

    def predict(self, row: Floats, cache: Floats) -> float:
        for j in range(len(self.totals)):
            cache[j] = self.totals[j]
        return row[0]

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        self.totals[SQUARES] = _KEPT * self.totals[SQUARES] + math.pow(outcome - forecast, 2)
        self.totals[COUNT] = _KEPT * self.totals[COUNT] + 1
        if outcome < 0:
            self.totals[NEGATIVES] += 1

    def emit(self, row: Floats, output: Floats) -> None:
        pass

    def predict_with(self, pool: Any, row: Floats, cache: Floats) -> float:
        return self.predict(row, cache)

    def learn_with(
        self, pool: Any, row: Floats, forecast: float, outcome: float, cache: Floats
    ) -> None:
        self.learn(row, forecast, outcome, cache)

    def emit_with(self, pool: Any, row: Floats, output: Floats) -> None:
        pass


def error_variance() -> ErrorVariance:
    return ErrorVariance(np.zeros(3))

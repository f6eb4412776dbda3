"""What a series' past says about how far its forecast may be moved to make sums add up."""

from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved

# Its totals: discounted sums of e², 1, d² and d e, and the count of negative outcomes. Here e is
# the outcome minus the forecast, and d the sum of its parts' forecasts minus the forecast.
SQUARES, COUNT, GAPS, PRODUCTS, NEGATIVES = range(5)
_GAP = 5  # a row's cache is the totals, and then its own d
CACHE_SIZE = 6
_KEPT = 0.98


@part
@saved("totals")
class ErrorVariance(NamedTuple):
    """A row is a forecast and its d, which is 0 for a bottom series. It ignores any pool."""

    totals: Floats

    def predict(self, row: Floats, cache: Floats) -> float:
        for j in range(len(self.totals)):
            cache[j] = self.totals[j]
        cache[_GAP] = row[1]
        return row[0]

    def learn(self, row: Floats, forecast: float, outcome: float, cache: Floats) -> None:
        totals, error, gap = self.totals, outcome - forecast, cache[_GAP]
        totals[SQUARES] = _KEPT * totals[SQUARES] + error * error
        totals[COUNT] = _KEPT * totals[COUNT] + 1
        totals[GAPS] = _KEPT * totals[GAPS] + gap * gap
        totals[PRODUCTS] = _KEPT * totals[PRODUCTS] + gap * error
        if outcome < 0:
            totals[NEGATIVES] += 1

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
    return ErrorVariance(np.zeros(_GAP))

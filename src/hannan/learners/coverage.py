"""What the intervals of one series, or of a pool, have shown about the right width."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import inline, part, saved

SLOPES = 3
OVERALL = -1  # the last account is for all horizons together

_NEAR = 13  # horizons below this have an account each
_TO_A_DOUBLING, _FAR = 3, 18  # later ones share, and come round again so that any unit will do
_STEP = 0.0075  # over the deviation of a miss, for each of a row's two accounts
_YOUNG = 50.0  # rows, for about which an account moves up to three times as fast
_MEMORY = 0.998


@part
@saved("debts", "rows_learned", "waits", "sums", "weights")
class Coverage(NamedTuple):
    """An account of misses for each horizon, and a regression of the log of the errors' size."""

    debts: Floats  # (levels, accounts) misses, minus those allowed
    rows_learned: Floats  # (accounts,)
    waits: Floats  # (accounts,) the longest of late, in rows learned
    sums: Floats  # the regression's terms: `SLOPES`, and then a constant for each horizon
    weights: Floats

    def account_of(self, horizon: float) -> int:
        if len(self.waits) == 2:
            return 0
        if horizon < _NEAR:
            return int(horizon)
        return _NEAR + int(_TO_A_DOUBLING * math.log2(horizon / _NEAR)) % _FAR

    def push_for(self, k: int, level: float, account: int) -> float:
        """How far a debt moves the log of the width: the regularised leader on pinball loss."""
        crowd = 1 + self.waits[account]  # late misses come in crowds
        haste = 1 + 2 * _YOUNG / (_YOUNG + self.rows_learned[account])
        step = haste * _STEP / math.sqrt(level * (1 - level) * crowd)
        return self.debts[k, account] * min(step, _steadiest_step(level, crowd))

    def coefficient_of(self, term: int, prior: float, weight: float) -> float:
        weight *= math.sqrt(self.crowd_of(term))  # rows that come together share their luck
        return (self.sums[term] + weight * prior) / (self.weights[term] + weight)

    def crowd_of(self, term: int) -> float:
        return 1 + self.waits[OVERALL if term < SLOPES else term - SLOPES]

    def count_row(self, account: int, learned_by_then: float) -> None:
        wait = self.rows_learned[account] - learned_by_then
        self.waits[account] = max(0.99 * self.waits[account], wait)
        self.rows_learned[account] += 1

    def fit_term(self, term: int, value: float, used: float, surprise: float) -> None:
        """Average the coefficients that would have been right. Late rows cannot overshoot so."""
        kept = 1 - (1 - _MEMORY) / self.crowd_of(term)
        self.sums[term] = kept * self.sums[term] + value * (used * value + surprise)
        self.weights[term] = kept * self.weights[term] + value * value


@inline
def _steadiest_step(level: float, crowd: float) -> float:
    """With a larger one, a whole crowd's misses would carry the width past the right one."""
    return 0.1 / ((1 - level) * crowd)


def coverage(levels: int, by_horizon: bool) -> Coverage:
    horizons = _NEAR + _FAR if by_horizon else 1
    rows_learned, waits = np.zeros((2, horizons + 1))
    sums, weights = np.zeros((2, SLOPES + horizons))
    return Coverage(np.zeros((levels, horizons + 1)), rows_learned, waits, sums, weights)

"""ML-Poly: polynomial weights with a rate for each expert."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats, Ints
from hannan.compiling import entry, larger, part, saved
from hannan.learners.base import ExpertRule, Feedback
from hannan.learners.claims import Claim, ExpertTrace


@part
@saved("regret", "squares", "largest_square")
class MLPolyState(NamedTuple):
    regret: Floats
    squares: Floats
    largest_square: Floats  # (1,)

    def weigh(self, prior: Floats, scores: Floats) -> None:
        floor = larger(self.largest_square[0], 1e-300)
        for k in range(len(prior)):
            scores[k] = prior[k] * larger(self.regret[k], 0.0) / (floor + self.squares[k])

    def observe(self, feedback: Feedback) -> None:
        largest = self.largest_square[0]
        for k in range(len(self.regret)):
            regret = feedback.regrets[k]
            self.regret[k] += regret
            self.squares[k] += regret * regret
            largest = larger(largest, regret * regret)
        self.largest_square[0] = largest


@dataclass(frozen=True)
class MLPoly(ExpertRule):
    """Weights proportional to prior * max(R, 0) / (B + S), with nothing to tune.

    R and S sum the past regrets against an expert and their squares. B is the largest such square
    over all experts, which makes the rule independent of units.
    """

    def start(self, experts: int) -> MLPolyState:
        return MLPolyState(np.zeros(experts), np.zeros(experts), np.zeros(1))

    def claim(self, trace: ExpertTrace) -> Claim:
        bound = _bound(trace.regrets, trace.bounds, trace.prior, *np.zeros((2, len(trace.prior))))
        return Claim("√((B + S) Φ / p)", bound, [trace.loss_range()], "best_expert")


@entry
def _bound(regrets: Floats, bounds: Ints, prior: Floats, sums: Floats, squares: Floats) -> float:
    bound = 0.0
    for s in range(len(bounds) - 1):
        for k in range(len(prior)):
            sums[k], squares[k] = 0.0, 0.0
        potential, largest = 0.0, 1e-300
        for t in range(bounds[s], bounds[s + 1]):
            row, before = regrets[t], largest
            for k in range(len(prior)):
                largest = larger(largest, row[k] ** 2)
            for k in range(len(prior)):
                scale = before + squares[k] if sums[k] > 0 else largest + squares[k] + row[k] ** 2
                potential += prior[k] * row[k] ** 2 / scale
                sums[k] += row[k]
                squares[k] += row[k] ** 2
        worst = 0.0
        for k in range(len(prior)):
            worst = larger(worst, (largest + squares[k]) / prior[k])
        bound += math.sqrt(worst) * math.sqrt(potential)
    return bound

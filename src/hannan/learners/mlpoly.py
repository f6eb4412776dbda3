"""ML-Poly: polynomial weights with a rate for each expert."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import larger, part, saved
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
        scales = trace.largest_regret[:, None] ** 2 + trace.squared_regrets
        bound = np.sqrt((scales / trace.prior).max(axis=1)) @ np.sqrt(trace.potential)
        return Claim("√((B + S) Φ / p)", float(bound), [trace.loss_range()], "best_expert")

"""Bernstein online aggregation."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.learners.base import ExpertRule, Feedback
from hannan.learners.softmax import softmax


@part
@saved("variance", "corrected_regret", "exponent", "seen", "late", "handicap")
class BOAState(NamedTuple):
    variance: Floats
    corrected_regret: Floats
    exponent: Floats
    seen: Floats
    late: Floats  # 1 for a newcomer that has yet to differ from the mix
    handicap: Floats  # a newcomer starts level with the others, however far they have fallen
    level: Floats  # (1,) scratch

    def weigh(self, prior: Floats, scores: Floats) -> None:
        for k in range(len(prior)):
            scores[k] = self.exponent[k]
        self.level[0] = softmax(prior, self.variance, scores)

    def observe(self, feedback: Feedback) -> None:
        under_way = False
        for k in range(len(self.variance)):
            under_way |= (feedback.prior[k] > 0) & (self.variance[k] > 0)
        for k in range(len(self.variance)):
            if feedback.prior[k] > 0 and self.seen[k] == 0:
                self.seen[k], self.late[k] = 1.0, under_way
            regret = feedback.regrets[k]
            if regret * regret > 0:
                self.variance[k] += 2.2 * regret * regret
                rate = 1 / math.sqrt(self.variance[k])
                self.corrected_regret[k] += regret - rate * regret * regret
                if self.late[k] and under_way:
                    self.handicap[k] = self.level[0] - math.log(rate)
                self.late[k] = 0.0
                self.exponent[k] = (
                    self.handicap[k] + rate * self.corrected_regret[k] + math.log(rate)
                )


@dataclass(frozen=True)
class BOA(ExpertRule):
    """Weights proportional to prior * rate * exp(rate * Q), with nothing to tune.

    An expert's rate is 1 / sqrt(2.2 * the sum of its squared regrets r), and Q sums r - rate * r².
    """

    def start(self, experts: int) -> BOAState:
        variance, corrected, exponent, seen, late, handicap = np.zeros((6, experts))
        return BOAState(variance, corrected, exponent, seen, late, handicap, np.zeros(1))

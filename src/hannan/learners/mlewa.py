"""ML-EWA: exponential weights with a rate for each expert."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import larger, part, saved
from hannan.learners.base import ExpertRule, Feedback
from hannan.learners.softmax import softmax


@part
@saved("regret", "squares", "seen", "handicap")
class MLEWAState(NamedTuple):
    boldness: float  # the factor on every rate
    regret: Floats
    squares: Floats
    seen: Floats
    handicap: Floats  # a newcomer starts level with the others, however far they have fallen
    level: Floats  # (1,) scratch

    def weigh(self, prior: Floats, scores: Floats) -> None:
        experts = 0.0
        for k in range(len(prior)):
            experts += self.seen[k]
        boldness = self.boldness * math.sqrt(math.log(larger(experts, 1.0)))
        for k in range(len(prior)):
            spread = math.sqrt(larger(self.squares[k], 1e-300))
            scores[k] = self.handicap[k] + boldness * self.regret[k] / spread
        self.level[0] = softmax(prior, self.seen, scores)

    def observe(self, feedback: Feedback) -> None:
        for k in range(len(self.regret)):
            if (feedback.prior[k] > 0) & (self.seen[k] == 0):
                self.seen[k], self.handicap[k] = 1.0, self.level[0]
            self.regret[k] += feedback.regrets[k]
            self.squares[k] += feedback.regrets[k] ** 2

    def forget(self, memory: float) -> None:
        for k in range(len(self.regret)):
            kept = memory if self.squares[k] > 1e-280 else 0.0  # stay clear of slow subnormals
            self.regret[k] *= kept
            self.squares[k] *= kept * kept
            self.handicap[k] *= kept


@dataclass(frozen=True)
class MLEWA(ExpertRule):
    """Weights proportional to prior * exp(R * sqrt(ln K / S)), with nothing to tune.

    R and S sum the past regrets against an expert and their squares.
    """

    def start(self, experts: int) -> MLEWAState:
        return mlewa(experts, 1.0)


def mlewa(experts: int, boldness: float) -> MLEWAState:
    regret, squares, seen, handicap = np.zeros((4, experts))
    return MLEWAState(boldness, regret, squares, seen, handicap, np.zeros(1))

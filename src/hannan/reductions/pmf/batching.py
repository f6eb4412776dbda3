"""Outcomes that arrive together count as one round."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import clear, larger, part, saved
from hannan.learners.base import ExpertRule, Feedback, Weigher
from hannan.reductions.on_simplex import weigh_to_one


@part
@saved("rule", "present", "regrets", "paid", "waiting")
class BatchedState(NamedTuple):
    rule: Weigher
    present: Floats  # the prior of the experts that the batch has seen
    regrets: Floats
    paid: Floats  # (1,)
    waiting: Floats  # (1,) how many outcomes the batch holds
    scores: Floats  # scratch

    def weigh(self, prior: Floats, scores: Floats) -> None:
        self.rule.weigh(prior, scores)

    def observe(self, feedback: Feedback) -> None:
        for k in range(len(self.regrets)):
            self.present[k] = larger(self.present[k], feedback.prior[k])
            self.regrets[k] += feedback.regrets[k]
        self.paid[0] += feedback.paid
        self.waiting[0] += 1

    def end_batch(self) -> None:
        if self.waiting[0] > 0:
            weigh_to_one(self.rule, self.present, self.scores)
            self.rule.observe(Feedback(self.present, self.scores, self.regrets, self.paid[0]))
            clear(self.present)
            clear(self.regrets)
            self.paid[0], self.waiting[0] = 0.0, 0.0


@dataclass(frozen=True)
class Batched(ExpertRule):
    """A rule that is shown the summed regrets of all the outcomes between two forecasts.

    Such outcomes tend to go the same way. One by one they would pass for independent evidence, and
    the weights would chase the latest round. A rate that is tuned on their sums allows for that.
    """

    rule: ExpertRule

    def start(self, experts: int) -> BatchedState:
        present, regrets, scores = np.zeros((3, experts))
        paid, waiting = np.zeros((2, 1))
        return BatchedState(self.rule.start(experts), present, regrets, paid, waiting, scores)

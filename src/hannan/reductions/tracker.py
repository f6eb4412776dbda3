"""A learner over learners that follows the best expert, however often that changes."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import at, dot, part, saved, stack
from hannan.learners.base import ExpertRule, Feedback, Weigher
from hannan.learners.claims import Claim, ExpertTrace
from hannan.learners.fixed_share import FixedShare
from hannan.learners.hedge import AdaHedge, tuned_bound

# Members expect a change ever more rarely, almost never, or every hundred rounds. A self-tuned
# rate guards against the worst case, so each also comes in a bolder form.
_MEMBERS = [
    FixedShare(share=share, boldness=boldness)
    for share in (None, 1e-4, 1e-2)
    for boldness in (1, 4)
]


@part
@saved("top", "members")
class TrackerState(NamedTuple):
    """Its members and its top are exponential weights, whose scores add up to 1."""

    top: Weigher
    members: Any  # a stack
    even: Floats  # the top's prior
    trust: Floats  # scratch: the top's weights
    weights: Floats  # scratch: each member's
    gains: Floats  # scratch: the regret against each member

    def weigh(self, prior: Floats, scores: Floats) -> None:
        self.top.weigh(self.even, self.trust)
        for k in range(len(prior)):
            scores[k] = 0.0
        for j in range(len(self.trust)):
            at(self.members, j).weigh(prior, self.weights[j])
            for k in range(len(prior)):
                scores[k] += self.trust[j] * self.weights[j, k]

    def observe(self, feedback: Feedback) -> None:
        prior, _, regrets, paid = feedback
        size = 0.0
        for k in range(len(prior)):
            size += abs(regrets[k])
        for j in range(len(self.trust)):
            gain = dot(self.weights[j], regrets) - dot(self.weights[0], regrets)
            self.gains[j] = gain if abs(gain) > 1e-13 * size else 0.0  # members that agree tie
            at(self.members, j).observe(Feedback(prior, self.weights[j], regrets, paid))
        self.top.observe(Feedback(self.even, self.trust, self.gains, paid))


@dataclass(frozen=True)
class Tracker(ExpertRule):
    """AdaHedge over self-tuned Fixed Share learners. It needs no rate, horizon or loss range."""

    def start(self, experts: int) -> TrackerState:
        count = len(_MEMBERS)
        top, members = AdaHedge().start(count), stack([rule.start(experts) for rule in _MEMBERS])
        trust, weights, gains = np.zeros(count), np.zeros((count, experts)), np.zeros(count)
        return TrackerState(top, members, np.ones(count), trust, weights, gains)

    def claim(self, trace: ExpertTrace) -> Claim:
        choice = np.log(len(_MEMBERS))
        spreads = trace.squared_spreads, trace.widest
        top = tuned_bound(choice, choice, choice, *spreads)
        member = np.min([rule.bounds(trace) for rule in _MEMBERS], axis=0)
        formula = "AdaHedge's over the members, plus the least of their Fixed Share bounds"
        return Claim(formula, (top + member).sum(), [trace.loss_range()], "switching")

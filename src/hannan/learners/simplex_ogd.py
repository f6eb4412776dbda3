"""Online gradient descent as a rule over experts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.errors import require_positive
from hannan.learners.base import ExpertRule, Feedback
from hannan.learners.claims import Claim, ExpertTrace, measured
from hannan.learners.ogd import OGDState, constant_step_bound, descent, shrinking_step_bound
from hannan.sets.simplex import SimplexProjector


@part
@saved("learner")
class SimplexOGDState(NamedTuple):
    learner: OGDState  # over the experts seen so far; a newcomer enters with no weight
    gradient: Floats  # scratch

    def weigh(self, prior: Floats, scores: Floats) -> None:
        for k in range(len(prior)):
            scores[k] = self.learner.point[k] if prior[k] > 0 else 0.0

    def observe(self, feedback: Feedback) -> None:
        prior, seen = feedback.prior, self.learner.domain.allowed
        mass = 0.0
        for k in range(len(prior)):
            mass += prior[k]
            seen[k] |= prior[k] > 0
            self.gradient[k] = feedback.paid - feedback.regrets[k] if seen[k] else 0.0
        if self.learner.rounds[0] == 0:
            for k in range(len(prior)):
                self.learner.point[k] = prior[k] / mass
        self.learner.update(self.gradient)


@dataclass(frozen=True)
class SimplexOGD(ExpertRule):
    """Gradient descent on the weights, from the prior.

    The step is `rate` if given, and otherwise 1 / (G sqrt t), G being the largest gradient so far.
    """

    rate: float | None = None

    def __post_init__(self) -> None:
        require_positive(rate=self.rate)

    def start(self, experts: int) -> SimplexOGDState:
        domain, tuned = SimplexProjector(np.zeros(experts, dtype=bool)), self.rate is None
        learner = descent(domain, np.zeros(experts), self.rate or 1, 0.5 if tuned else 0, tuned)
        return SimplexOGDState(learner, np.zeros(experts))

    def claim(self, trace: ExpertTrace) -> Claim:
        longest = trace.longest_gradient
        checked = [measured("gradient norm", longest.max(initial=0))]
        if self.rate is None:
            bound = shrinking_step_bound(math.sqrt(2), 1.0, longest, trace.rounds).sum()
            return Claim("2 G √T", bound, checked, "best_expert")
        bound = constant_step_bound(math.sqrt(2), self.rate, longest**2 * trace.rounds).sum()
        return Claim("1 / η + η G² T / 2", bound, checked, "best_expert")

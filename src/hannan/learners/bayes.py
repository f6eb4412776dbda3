"""The Bayesian mixture."""

from dataclasses import dataclass

from hannan.learners.base import ExpertRule
from hannan.learners.claims import Claim, ExpertTrace
from hannan.learners.hedge import HedgeState, exponential_weights


@dataclass(frozen=True)
class Bayes(ExpertRule):
    """Weights proportional to prior * the probability that an expert gave to all that happened.

    That is Hedge at the rate 1 on log loss itself, and the claim is for that loss alone.
    """

    def start(self, experts: int) -> HedgeState:
        return exponential_weights(experts, 1.0, share=0.0)

    def claim(self, trace: ExpertTrace) -> Claim:
        return Claim("ln(1/p)", trace.surprise * len(trace.rounds), [], "best_expert")

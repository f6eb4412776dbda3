"""Fixed Share: exponential weights that can follow a changing leader."""

from dataclasses import KW_ONLY, dataclass

import numpy as np

from hannan.arrays import Floats
from hannan.errors import require, require_positive
from hannan.learners.base import ExpertRule
from hannan.learners.claims import Claim, ExpertTrace
from hannan.learners.hedge import HedgeState, exponential_weights, require_rate, tuned_claim


@dataclass(frozen=True)
class FixedShare(ExpertRule):
    """Hedge that hands `share` of the weight back to the prior each round.

    With no share, round t hands back 1 / (t + 1). With no rate, it is tuned as in AdaHedge and
    multiplied by `boldness`.
    """

    rate: float | None = None
    share: float | None = None
    _: KW_ONLY
    boldness: float = 1.0

    def __post_init__(self) -> None:
        require_rate(self.rate)
        require_positive(share=self.share, boldness=self.boldness)
        require(self.share is None or self.share < 1, "share", self.share, "less than 1")

    def start(self, experts: int) -> HedgeState:
        return exponential_weights(experts, self.rate, self.share, self.boldness)

    def claim(self, trace: ExpertTrace) -> Claim | None:
        if self.rate == 0:
            return None
        formula = "C / η + η Σ s² / 8" if self.rate else "(1 + C / c₁) (½ √(c Σ s²) + S)"
        return Claim(formula, self.bounds(trace).sum(), [trace.loss_range()], "switching")

    def bounds(self, trace: ExpertTrace) -> Floats:
        """Each series' bound on the regret against the best path."""
        rounds = trace.rounds
        switches = np.minimum(trace.switches, rounds - 1)
        leak = np.log1p(rounds) if self.share is None else -rounds * np.log1p(-self.share)
        each_switch = trace.surprise - np.log(self.share or 1 / rounds)
        complexity = trace.surprise + switches * each_switch + leak
        if self.rate:
            return complexity / self.rate + self.rate * trace.squared_spreads / 8
        return tuned_claim(trace, complexity, leak, self.boldness)

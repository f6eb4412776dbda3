"""Exponential weights: Hedge, AdaHedge and Fixed Share are three settings of one update."""

import math
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import LARGEST, Floats
from hannan.compiling import larger, part, saved
from hannan.errors import require, require_positive
from hannan.learners.base import ExpertRule, Feedback
from hannan.learners.claims import Claim, ExpertTrace
from hannan.learners.softmax import softmax


@part
@saved("rounds", "leak", "rate", "gap", "lead", "seen")
class HedgeState(NamedTuple):
    boldness: float  # the factor on a tuned rate, and 0 for a fixed one
    share: float
    fading: bool  # whether round t hands back share / (t + 1)
    rounds: Floats  # (1,)
    leak: Floats  # (1,) the sum of -ln(1 - share): what sharing has cost a steady leader
    rate: Floats  # (1,); a tuned rate is infinite while `gap` is 0, and is stored as 0
    gap: Floats  # (1,) the summed mixability gap: what the weights lost beyond the mix loss
    lead: Floats  # in units of loss, so that a weight too small for a float can still come back
    seen: Floats
    level: Floats  # (1,) scratch: the log of the weights' normaliser
    posterior: Floats  # scratch

    def weigh(self, prior: Floats, scores: Floats) -> None:
        rate = self.rate[0]
        for k in range(len(prior)):
            scores[k] = rate * self.lead[k]
        self.level[0] = softmax(prior, self.seen, scores)

    def observe(self, feedback: Feedback) -> None:
        prior, weights, regrets, _ = feedback
        rate, level = self.rate[0], self.level[0]
        newcomer_lead = level / rate if rate > 0 else 0.0
        mean, best, mass, experts = 0.0, -math.inf, 0.0, 0.0
        for k in range(len(prior)):
            if (prior[k] > 0) & (self.seen[k] == 0):
                self.seen[k], self.lead[k] = 1.0, newcomer_lead
            mean += weights[k] * regrets[k]
            best = larger(best, regrets[k] if prior[k] > 0 else -math.inf)
            mass += prior[k]
            experts += self.seen[k]
            self.posterior[k] = rate * (self.lead[k] + regrets[k])
        # Measured from the mix loss, the present experts keep their total weight.
        mix = (softmax(prior, self.seen, self.posterior) - level) / rate if rate > 0 else best
        self.rounds[0] += 1
        share = self.share / (self.rounds[0] + 1) if self.fading else self.share
        if share == 0:
            for k in range(len(prior)):
                self.lead[k] += regrets[k] - mix if prior[k] > 0 else 0.0
        elif rate > 0:
            for k in range(len(prior)):
                if prior[k] > 0:
                    kept = (1 - share) * self.posterior[k] * mass / prior[k]
                    self.lead[k] = (level + math.log(kept + share)) / rate
            self.leak[0] -= math.log1p(-share)
        if self.boldness > 0 and mix - mean > 1e-14 * abs(mix):
            self.gap[0] += mix - mean
            choices = math.log(larger(experts, 2.0)) + self.leak[0]
            balanced = self.boldness * choices / self.gap[0]
            self.rate[0] = min(balanced, rate) if rate > 0 else balanced


def exponential_weights(
    experts: int, rate: float | None, share: float | None, boldness: float = 1.0
) -> HedgeState:
    return HedgeState(
        boldness=float(boldness) if rate is None else 0.0,
        share=1.0 if share is None else float(share),
        fading=share is None,
        rounds=np.zeros(1),
        leak=np.zeros(1),
        rate=np.array([rate or 0.0], dtype=float),
        gap=np.zeros(1),
        lead=np.zeros(experts),
        seen=np.zeros(experts),
        level=np.zeros(1),
        posterior=np.zeros(experts),
    )


def tuned_bound(complexity: Any, first: Any, last: Any, squared_spreads: Any, widest: Any) -> Any:
    """For a rate tuned as c / gap, where c grows from `first` to `last`."""
    return (1 + complexity / first) * (np.sqrt(last * squared_spreads) / 2 + widest)


def tuned_claim(trace: ExpertTrace, complexity: Any, leak: Any, boldness: float) -> Floats:
    """Each series' bound against a comparator that costs `complexity` nats to describe."""
    choices = math.log(max(len(trace.prior), 2))
    spreads = trace.squared_spreads, trace.widest
    return tuned_bound(complexity, boldness * choices, boldness * (choices + leak), *spreads)


def require_rate(rate: float | None) -> None:
    valid = rate is None or (isinstance(rate, Real) and 0 <= float(rate) <= LARGEST)
    require(valid, "rate", repr(rate), f"a number from 0 to {LARGEST:g}")


@dataclass(frozen=True)
class AdaHedge(ExpertRule):
    """Hedge at the rate ln K / (summed mixability gap), which needs no horizon or loss range."""

    def start(self, experts: int) -> HedgeState:
        return exponential_weights(experts, None, share=0.0)

    def claim(self, trace: ExpertTrace) -> Claim:
        bound = tuned_claim(trace, trace.surprise, 0.0, 1.0).sum()
        formula = "(1 + ln(1/p) / ln K) (½ √(ln K Σ s²) + S)"
        return Claim(formula, bound, [trace.loss_range()], "best_expert")


@dataclass(frozen=True)
class Hedge(ExpertRule):
    """Weights proportional to prior * exp(-rate * past loss). With no rate, AdaHedge tunes it.

    `loss_range` declares how far apart a round's losses can be, for the audit to check.
    """

    rate: float | None = None
    _: KW_ONLY
    loss_range: float | None = None

    def __post_init__(self) -> None:
        require_rate(self.rate)
        require_positive(loss_range=self.loss_range)

    def start(self, experts: int) -> HedgeState:
        return exponential_weights(experts, self.rate, share=0.0)

    def claim(self, trace: ExpertTrace) -> Claim | None:
        if not self.rate:
            return AdaHedge().claim(trace) if self.rate is None else None
        widest = self.loss_range or trace.widest
        bound, sharper = (
            np.sum(trace.surprise / self.rate + self.rate * squares / 8)
            for squares in (widest**2 * trace.rounds, trace.squared_spreads)
        )
        checked = [trace.loss_range(self.loss_range)]
        return Claim("ln(1/p) / η + η S² T / 8", bound, checked, "best_expert", sharper)

"""Fixed Share that forgets the losses' scale, held to a regret bound by AdaHedge."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, dot, exp, larger, part, saved
from hannan.learners.base import Feedback
from hannan.learners.hedge import HedgeState
from hannan.reductions.top_combiner import top_bound, top_rule

ROUNDS, TYPICAL, PEAK, SQUARES = range(4)

_ALLOWANCE = 2.0  # the regret that Fixed Share may have, in roots of the summed squared spreads
_TYPICAL_PACE = 0.01
_WILD = 25.0  # in typical losses
_SURPRISE = 0.3  # how far a row's own loss lowers its rate, as for noise with heavy tails
_MOST_EVIDENCE = 5.0  # in nats: what one row can count against a member
_LEAST_SHARE = 1e-3


@part
@saved("shares", "regrets", "totals", "fallback")
class GuardedShare(NamedTuple):
    """A tuned rate never recovers from one wild loss, and a rate that does has no bound.

    So Fixed Share weighs the members at a rate set by the recent losses, for as long as its regret
    is within an allowance. The other rows go to the top-level combiner's rule.
    """

    boldness: float  # the rate, times the typical loss; 0 for log loss, whose rate is 1
    prior: Floats
    shares: Floats  # Fixed Share's weights
    regrets: Floats  # against each member, on the rows that Fixed Share weighed
    totals: Floats
    fallback: HedgeState
    scratch: Floats

    def choose_weights(self, weights: Floats) -> bool:
        """Fill `weights`, and say whether they are the fallback's."""
        worst = 0.0
        for k in range(len(weights)):
            worst = larger(worst, self.regrets[k])
        falls_back = worst > _ALLOWANCE * math.sqrt(self.totals[SQUARES])
        if falls_back:
            self.fallback.weigh(self.prior, weights)
        else:
            copy(weights, self.shares)
        return falls_back

    def account(self, weights: Floats, fell_back: bool, losses: Floats) -> None:
        """Take a row's losses, with the weights that it was given. `losses` is overwritten."""
        least, spread = math.inf, 0.0
        for k in range(len(losses)):
            least = min(least, losses[k])
        mixed = dot(weights, losses)
        for k in range(len(losses)):
            losses[k] = least - losses[k]
            spread = larger(spread, -losses[k])
        self.totals[SQUARES] += spread * spread
        self.reweigh_shares(losses, mixed)
        if fell_back:
            self.fallback.weigh(self.prior, self.scratch)
            self.fallback.observe(Feedback(self.prior, weights, losses, 0.0))
        else:
            gained = dot(weights, losses)
            for k in range(len(losses)):
                self.regrets[k] += losses[k] - gained

    def reweigh_shares(self, gains: Floats, mixed: float) -> None:
        self.totals[ROUNDS] += 1
        rounds, typical, rate = self.totals[ROUNDS], self.totals[TYPICAL], 1.0
        if self.boldness > 0:
            # It moves by a bounded factor, so that a wild loss is soon forgotten.
            pace = larger(_TYPICAL_PACE, 1 / rounds)
            typical += pace * (min(mixed, _WILD * typical) - typical) if typical > 0 else mixed
            self.totals[TYPICAL] = typical = min(typical, self.recent_peak(mixed))
            rate = self.boldness / (typical + _SURPRISE * mixed) if typical > 1e-280 else 0.0
        total = 0.0
        for k in range(len(gains)):
            self.shares[k] *= exp(larger(rate * gains[k], -_MOST_EVIDENCE))
            total += self.shares[k]
        share = larger(1 / (rounds + 100), _LEAST_SHARE)
        for k in range(len(gains)):
            self.shares[k] = (1 - share) * self.shares[k] / total + share * self.prior[k]

    def recent_peak(self, mixed: float) -> float:
        """Far above the latest few losses, so that a wild first one does not stay typical."""
        self.totals[PEAK] = larger(_WILD**2 * mixed, self.totals[PEAK] / 2)
        return self.totals[PEAK]


def guarded_share(prior: Floats, boldness: float) -> GuardedShare:
    regrets, scratch = np.zeros((2, len(prior)))
    fallback = top_rule(len(prior))
    shares = prior**3 / np.sum(prior**3)  # the others have yet to show that they are any use
    return GuardedShare(boldness, prior, shares, regrets, np.zeros(4), fallback, scratch)


def guarded_bound(prior: Floats, squares: Floats, overlaps: Floats, widest: Floats) -> float:
    """The bound against every member, summed over series, in the terms of `top_bound`."""
    allowed = _ALLOWANCE * np.sqrt(squares) + np.sqrt(squares + 2 * overlaps)
    return float(allowed.sum()) + top_bound(prior, squares, overlaps, widest)

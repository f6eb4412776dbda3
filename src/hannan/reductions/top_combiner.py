"""AdaHedge over a few members' forecasts, with a regret bound that allows for late outcomes."""

import math
from typing import NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import copy, part, saved
from hannan.learners.hedge import HedgeState, exponential_weights, tuned_bound
from hannan.losses.forecast import ForecastLoss
from hannan.reductions.mixture import Mixture

# Half of AdaHedge's rate: the members are close, so there is more to lose by chasing their noise.
_BOLDNESS = 0.5


@part
@saved("mixture")
class TopCombiner(NamedTuple):
    """Its cache holds the members' forecasts, and then the weights that they were given.

    The mixability gap is measured from those weights, however stale. What delay costs therefore
    enters the gap and lowers the rate, with no constant to set.
    """

    mixture: Mixture

    def cache_size(self) -> int:
        return 2 * len(self.mixture.prior)

    def blend(self, cache: Floats) -> float:
        members = len(self.mixture.prior)
        forecast = self.mixture.predict(cache[:members], cache[:0])
        copy(cache[members : 2 * members], self.mixture.scores)
        return forecast

    def settle(self, cache: Floats, outcome: float) -> None:
        members = len(self.mixture.prior)
        forecast = self.mixture.predict(cache[:members], cache[:0])
        copy(self.mixture.scores, cache[members:])
        self.mixture.learn(cache[:members], forecast, outcome, cache[:0])


def top_rule(members: int) -> HedgeState:
    return exponential_weights(members, None, share=0.0, boldness=_BOLDNESS)


def top_combiner(loss: ForecastLoss, prior: Floats) -> TopCombiner:
    rule = top_rule(len(prior))
    return TopCombiner(Mixture(rule, loss, False, prior, *np.zeros((3, len(prior)))))


def top_bound(prior: Floats, squares: Floats, overlaps: Floats, widest: Floats) -> float:
    """The bound against every member, summed over series.

    A row's spread is its members' largest loss minus their smallest. For each series, `squares`
    adds up the squared spreads, and `overlaps` their products over the pairs of rows that waited
    for their outcomes at the same time.
    """
    choice, surprise = _BOLDNESS * math.log(len(prior)), math.log(prior.sum() / prior.min())
    delay = (2 + 8 * (1 + surprise) / choice) * overlaps
    return float(tuned_bound(surprise, choice, choice, squares + delay, widest).sum())

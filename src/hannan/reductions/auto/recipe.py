"""The default rule's settings. There are few, and none is sensitive."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import stack
from hannan.learners.base import BUILT_IN_CONTEXT, ContextRule
from hannan.learners.kalman import kalman
from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.reductions.auto.cells import cells
from hannan.reductions.auto.correction import (
    BLEND,
    SIGNALS_AT,
    UNIT,
    Correction,
    SharedCorrection,
)
from hannan.reductions.auto.ensemble import cautious_combiner, ensemble
from hannan.reductions.auto.guard import guard
from hannan.reductions.auto.local import local_ridge
from hannan.reductions.auto.offsets import offsets
from hannan.reductions.auto.reasons import reasons_of
from hannan.reductions.auto.signals import signals
from hannan.reductions.auto.state import AutoModel, AutoPool, AutoState
from hannan.reductions.error_scale import error_scale
from hannan.reductions.pooling import Joined
from hannan.reductions.top_combiner import top_combiner

# Memories, as the share kept each round: everything, about 50 rounds, and about 5.
ALWAYS, LONG, SHORT = 1.0, 0.98, 0.8

# A coefficient is expected to lie within about 0.3 of 0, which is a large share of one forecast.
# A row has up to ten cells, whose coefficients add up and never fade.
PRIOR_VARIANCE, CELL_VARIANCE = 0.1, 0.005
CONTEXT_VARIANCE = 0.0015  # the user's context may be useless, so less is expected of it

NOISE_MEMORY = 0.95  # long enough not to forget a rare event, which is no outlier


@dataclass(frozen=True)
class Auto(ContextRule):
    """Weighs the experts in several ways, corrects them, and falls back on the mean or median."""

    mixtures: ClassVar = [(False, LONG)]  # (on gradient, memory): the best experts lately
    ridges: ClassVar = [(ALWAYS, PRIOR_VARIANCE), (LONG, PRIOR_VARIANCE)]
    boldness: ClassVar = 0.3  # the share of `mlewa`'s rate at which members are weighed
    corrects: ClassVar = True

    may_skip_gradient: ClassVar = False
    reasons = staticmethod(reasons_of)

    def cache_size(self, pooled: bool) -> int:
        """It follows from the recipe's sizes, whatever the loss and the experts."""
        return int(self.in_context(ForecastLoss(SQUARE), np.ones(1), pooled, ()).own.cache_size())

    def in_context(
        self, loss: ForecastLoss, prior: Floats, pooled: bool, rooms: Sequence[int]
    ) -> Joined:
        def model(prior: Floats) -> AutoModel:
            members = ensemble(loss, prior, self.mixtures, self.ridges, self.boldness)
            return AutoModel(members, np.zeros(4), np.ones(1))

        correction, shared = self._corrections(loss, len(prior), rooms if self.corrects else ())
        own = AutoState(
            models=2 if pooled else 1,
            corrects=self.corrects,
            guard=guard(prior),
            scale=error_scale(loss),
            noise=error_scale(loss, NOISE_MEMORY),
            model=model(prior),
            correction=correction,
            top=top_combiner(loss, self.member_prior(pooled)),
            shares=np.zeros(5),
        )
        return Joined(own, AutoPool(model(prior if pooled else prior[:0]), shared, np.zeros(1)))

    def member_prior(self, pooled: bool) -> Floats:
        """The mean, the median, and what is learned.

        A pool weighs those two inside what is learned, on far more evidence than one series has.
        """
        return np.array([1 / 16, 1 / 16, 7 / 8] if pooled else [1 / 4, 1 / 4, 1 / 2])

    def _corrections(
        self, loss: ForecastLoss, experts: int, rooms: Sequence[int]
    ) -> tuple[Correction, SharedCorrection]:
        count, kinds = UNIT - SIGNALS_AT, cells(rooms)
        own = Correction(
            signals=signals([LONG, SHORT, 0.0]),
            by_id=stack([signals([SHORT])], np.zeros(sum(rooms[:1]), dtype=np.int64)),
            levels=np.zeros(3),
            ridges=stack([kalman(count, memory, PRIOR_VARIANCE) for memory in (ALWAYS, LONG)]),
        )
        variances = np.full((len(kinds.keys) * self.corrects, count + experts), CELL_VARIANCE)
        asked = int(kinds.starts[min(BUILT_IN_CONTEXT, len(rooms))])
        variances[asked:] = CONTEXT_VARIANCE
        ridge, combiner = local_ridge(variances), cautious_combiner(loss, BLEND, self.boldness)
        return own, SharedCorrection(kinds, offsets(len(kinds.keys), asked), ridge, combiner)


@dataclass(frozen=True)
class Convex(Auto):
    """`auto` without its ridges and corrections: weights are at least 0 and add up to 1."""

    mixtures: ClassVar = [(True, ALWAYS), (False, LONG)]  # the first finds the best mix
    ridges: ClassVar = []
    boldness: ClassVar = 1.0
    corrects: ClassVar = False

"""The default rule's settings. There are few, and none is sensitive."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from hannan.arrays import Floats
from hannan.learners.base import ForecastRule
from hannan.learners.kalman import kalman
from hannan.losses.forecast import SQUARE, ForecastLoss
from hannan.reductions.auto.ensemble import ensemble
from hannan.reductions.auto.guard import guard
from hannan.reductions.auto.signals import signals
from hannan.reductions.auto.state import AutoModel, AutoState
from hannan.reductions.error_scale import error_scale
from hannan.reductions.pooling import Joined
from hannan.reductions.top_combiner import top_combiner

# Memories, as the share kept each round: everything, about 50 rounds, and about 5.
ALWAYS, LONG, SHORT = 1.0, 0.98, 0.8

# A coefficient is expected to lie within about 0.3 of 0, which is a large share of one forecast.
PRIOR_VARIANCE = 0.1


@dataclass(frozen=True)
class Auto(ForecastRule):
    """Weighs the experts in several ways, corrects recent bias, and falls back on the mean."""

    # (on gradient, memory): the best mix overall, the best mix lately, and the best experts.
    mixtures: ClassVar = [(True, ALWAYS), (True, SHORT), (False, LONG)]
    ridges: ClassVar = [(ALWAYS, PRIOR_VARIANCE), (LONG, PRIOR_VARIANCE)]
    corrects: ClassVar = True

    may_skip_gradient: ClassVar = False

    def forecaster(self, loss: ForecastLoss, prior: Floats) -> Joined:
        return self._build(loss, prior, pooled=False)

    def pooled(self, loss: ForecastLoss, prior: Floats) -> Joined:
        return self._build(loss, prior, pooled=True)

    def cache_size(self, pooled: bool) -> int:
        """It follows from the recipe's sizes, whatever the loss and the experts."""
        return int(self._build(ForecastLoss(SQUARE), np.ones(1), pooled).own.cache_size())

    def _build(self, loss: ForecastLoss, prior: Floats, pooled: bool) -> Joined:
        history = signals([LONG, SHORT, 0.0])

        def model(prior: Floats) -> AutoModel:
            corrector = kalman(len(history.memories), LONG, PRIOR_VARIANCE)
            return AutoModel(
                ensemble(loss, prior, self.mixtures, self.ridges), corrector, np.zeros(3)
            )

        own = AutoState(
            models=2 if pooled else 1,
            corrects=self.corrects,
            guard=guard(prior),
            scale=error_scale(loss),
            noise=error_scale(loss),
            signals=history,
            model=model(prior),
            top=top_combiner(loss, self.member_prior(pooled)),
            shares=np.zeros(3),
        )
        return Joined(own, model(prior if pooled else prior[:0]))

    def member_prior(self, pooled: bool) -> Floats:
        """Half for the mean, which is hard to beat; the rest for the ensembles and corrections."""
        if not self.corrects:
            return np.array([1 / 2, 1 / 2])
        return np.array([1 / 2, 1 / 4, *([1 / 8, 1 / 8] if pooled else [1 / 4])])


@dataclass(frozen=True)
class Convex(Auto):
    """`auto` without its ridges and corrections: weights are at least 0 and add up to 1."""

    ridges: ClassVar = []
    corrects: ClassVar = False

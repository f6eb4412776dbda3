"""A rule and a loss as a forecaster: what the whole-table run and the live object share."""

import math
from dataclasses import dataclass

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.learners.base import Forecaster, ForecastRule
from hannan.losses.forecast import ForecastLoss
from hannan.reductions import pooling
from hannan.reductions.mixture import mixture
from hannan.tasks.rules import Rule

MOST_EXPERTS = 10_000


@dataclass(frozen=True)
class Method:
    rule: Rule
    loss: ForecastLoss
    on_gradient: bool
    pooled: bool = False

    def __post_init__(self) -> None:
        if not (self.on_gradient or self.rule.may_skip_gradient):
            raise InputError("this rule uses both the loss and its gradient, and offers no choice")

    @property
    def cache_size(self) -> int:
        return self.rule.cache_size(self.pooled) or pooling.CACHE_SIZE * self.pooled

    @property
    def kept_size(self) -> int:
        """How many numbers a state keeps about a waiting row, beside its columns."""
        return self.cache_size

    def when_absent(self, column: str) -> float:
        """What a column holds in a table that lacks it."""
        return math.nan

    def forecaster(self, prior: Floats, level: float | None = None) -> Forecaster:
        if len(prior) > MOST_EXPERTS:
            raise InputError(f"{len(prior):,} experts are more than the limit of {MOST_EXPERTS:,}")
        loss = self.loss if level is None else self.loss._replace(level=level)
        if self.pooled:
            return self.rule.pooled(loss, prior) or pooling.pooled(
                self._alone(loss, prior), self._alone(loss, prior), loss, len(prior)
            )
        return self._alone(loss, prior)

    def _alone(self, loss: ForecastLoss, prior: Floats) -> Forecaster:
        if isinstance(self.rule, ForecastRule):
            return self.rule.forecaster(loss, prior)
        return mixture(self.rule, loss, prior, self.on_gradient)

"""A rule and a loss as a forecaster of probabilities over classes."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError
from hannan.learners.base import ExpertRule
from hannan.learners.bayes import Bayes
from hannan.learners.boa import BOA
from hannan.learners.hedge import AdaHedge
from hannan.learners.uniform import Uniform
from hannan.losses.forecast import ITSELF, ForecastLoss
from hannan.losses.pmf import LOG_SCORE, PMF_NAMES, PmfLoss, pmf_loss, term_loss
from hannan.reductions.auto import Auto
from hannan.reductions.pmf.batching import Batched
from hannan.reductions.pmf.linear_pool import linear_pool
from hannan.reductions.pmf.sharpening import sharpened
from hannan.reductions.pmf.stacking import SharedStack, Stacked
from hannan.reductions.pooling import Joined
from hannan.reductions.top_combiner import top_combiner
from hannan.tasks.method import Method
from hannan.tasks.rules import RULES, Rule, find_rule


@dataclass(frozen=True, kw_only=True)
class PmfMethod(Method):
    """`loss` is that of one term of `score`."""

    score: PmfLoss

    @property
    def member_prior(self) -> Floats:
        """A rule on its own has no members. A pool has far more evidence than one series."""
        if self.pooled:
            return np.append(self._source_prior / 8, 7 / 8)
        return np.empty(0) if isinstance(self.rule, ExpertRule) else self._source_prior

    @property
    def _source_prior(self) -> Floats:
        """Half for the mean, which is hard to beat."""
        others = (1 + self.rule.corrects) * (1 + self.pooled)
        return np.array([1 / 2, *[1 / 2 / others] * others])

    @property
    def cache_size(self) -> int:
        return 2 * len(self.member_prior)

    def settings(self) -> dict[str, Any]:
        named: dict[str, Any] = {"loss": PMF_NAMES[self.score.kind]}
        if isinstance(self.rule, Bayes):
            return replace(self, rule=Uniform()).settings() | {"rule": "bayes"}
        return super().settings() | named

    def forecaster(self, prior: Floats, level: float | None = None) -> Any:
        if isinstance(self.rule, ExpertRule) and not self.pooled:
            return linear_pool(self.rule, self.score, prior, self.on_gradient)
        mean = linear_pool(Uniform(), self.score, prior, on_gradient=False)
        top = top_combiner(ForecastLoss(ITSELF), self.member_prior)
        own = Stacked(mean, self._source(prior), top, np.zeros(len(prior)))
        if not self.pooled:
            return own
        blend = linear_pool(Batched(AdaHedge()), self.score, self._source_prior, on_gradient=True)
        return Joined(own, SharedStack(self._source(prior), blend, np.zeros(len(blend.charges))))

    def _source(self, prior: Floats) -> Any:
        rule = self.rule if isinstance(self.rule, ExpertRule) else BOA()
        mixed = linear_pool(Batched(rule), self.score, prior, self.on_gradient)
        return sharpened(mixed) if self.rule.corrects else mixed


def pmf_method(
    rule: str | Rule, loss: str | None, on_gradient: bool, pooled: bool, **settings: float | None
) -> PmfMethod:
    score = pmf_loss(loss)
    found = find_rule(Bayes() if str(rule).lower() == "bayes" else rule, **settings)
    if isinstance(found, Bayes) and score.kind != LOG_SCORE:
        raise InputError("the rule bayes is for log loss")
    if not isinstance(found, ExpertRule | Auto):
        takers = [name for name, kind in RULES.items() if issubclass(kind, ExpertRule | Auto)]
        raise InputError(
            f"the rule {rule} would not give probabilities that add up to 1; "
            f"with --pmf, choose from bayes, {', '.join(takers)}"
        )
    on_gradient = on_gradient and not isinstance(found, Bayes)
    return PmfMethod(found, term_loss(score), on_gradient, pooled, score=score)

"""The weighted mean of the experts' probabilities, with one set of weights for all classes."""

import math
from typing import Any, NamedTuple

import numpy as np

from hannan.arrays import Floats
from hannan.compiling import part, saved
from hannan.learners.base import ExpertRule
from hannan.losses.forecast import ITSELF, ForecastLoss
from hannan.losses.pmf import PmfLoss
from hannan.reductions.mixture import Mixture, mixture
from hannan.reductions.pmf.outcome import LATEST, ClassRows


@part
@saved("mixture")
class LinearPool(NamedTuple):
    """Its rule is shown one loss for each expert and outcome, as a rule that allocates is."""

    mixture: Mixture
    loss: PmfLoss
    on_gradient: bool
    charges: Floats  # scratch

    def predict(self, classes: ClassRows, cache: Floats) -> float:
        self.offer_pmfs(classes, LATEST)
        return classes.sheet[LATEST][0]

    def learn(self, classes: ClassRows, forecast: float, outcome: float, cache: Floats) -> None:
        """From the forecast that `predict` has just made."""
        pmf, happened = classes.sheet[LATEST], int(outcome)
        paid = self.loss.of_pmf(pmf, happened)
        for k in range(len(self.charges)):
            theirs = classes.experts[:, k]
            if math.isnan(theirs[0]):
                self.charges[k] = math.nan
            elif self.on_gradient:
                self.charges[k] = paid + self.loss.rise_to(pmf, theirs, happened)
            else:
                self.charges[k] = self.loss.of_pmf(theirs, happened)
        self.mixture.study(self.charges, paid, 0.0, 1.0)

    def emit(self, classes: ClassRows, weights: Floats) -> None:
        self.mixture.emit(classes.experts[0], weights)

    def end_batch(self) -> None:
        """Only for a `Batched` rule."""
        rule: Any = self.mixture.rule
        rule.end_batch()

    def pmfs_offered(self) -> int:
        return 1

    def offer_pmfs(self, classes: ClassRows, row: int) -> None:
        pmf = classes.sheet[row]
        pmf[0] = self.mixture.predict(classes.experts[0], self.charges[:0])
        for c in range(1, len(pmf)):
            weighted, total = self.mixture.weighted_sum(classes.experts[c])
            pmf[c] = weighted / total if total > 0 else math.nan

    def learn_offered(self, classes: ClassRows, row: int, happened: float) -> None:
        """Learn from an outcome for which it offered the sheet's `row`, however long ago."""
        self.learn(classes, self.predict(classes, self.charges[:0]), happened, self.charges[:0])


def linear_pool(rule: ExpertRule, loss: PmfLoss, prior: Floats, on_gradient: bool) -> LinearPool:
    weighing = mixture(rule, ForecastLoss(ITSELF), prior, on_gradient=False)
    return LinearPool(weighing, loss, on_gradient, np.zeros(len(prior)))

"""Predict labels from features, over a whole table."""

import math
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from hannan.arrays import Floats
from hannan.errors import InputError, require_positive
from hannan.learners.linear.descent import linear_descent
from hannan.losses.forecast import LOG, NAMES, ForecastLoss
from hannan.losses.label import LabelLoss, outputs_for
from hannan.protocol.banks import WithFeatures
from hannan.protocol.driver import Progress, drive
from hannan.protocol.schedule import Timing
from hannan.reductions.linear import linear_ensemble
from hannan.reductions.supervised import OnDense
from hannan.regret.audit import Audit
from hannan.regret.linear import audit_linear
from hannan.tasks.batch import LinearModel
from hannan.tasks.features import MOST_FEATURES, sparse_arrays
from hannan.tasks.job import Combined, Job, Start

RULES = ("auto", "ogd")


@dataclass(frozen=True)
class LinearMethod:
    rule: str
    loss: ForecastLoss
    rate: float | None = None
    classes: Sequence[Any] = ()
    averages: bool = False  # whether `ogd` pays to keep its average

    cache_size = 0

    def __post_init__(self) -> None:
        if self.rule not in RULES:
            raise InputError(f"unknown rule {self.rule!r}; choose from {', '.join(RULES)}")
        require_positive(rate=self.rate)
        if self.rate is not None and self.rule != "ogd":
            raise InputError(f"the rule {self.rule} takes no rate; ogd does")

    @property
    def loss_name(self) -> str:
        return "logistic" if self.loss.kind == LOG else NAMES[self.loss.kind]

    @property
    def outputs(self) -> int:
        return outputs_for(len(self.classes))

    @property
    def kept_size(self) -> int:
        """A state keeps a waiting row's probabilities."""
        return self.outputs

    def when_absent(self, column: str) -> float:
        """A category's feature is 0 in a table that lacks it. Any other is missing."""
        return 0.0 if "=" in column else math.nan

    def model(self, features: int) -> Any:
        if features * self.outputs > MOST_FEATURES:
            raise InputError(f"features times classes may be at most {MOST_FEATURES:,}")
        loss = LabelLoss(self.loss)
        if self.rule == "ogd":
            return linear_descent(loss, features, self.outputs, self.rate, self.averages)
        return linear_ensemble(loss, features, self.outputs)

    def forecaster(self, prior: Floats, level: float | None = None) -> OnDense:
        return OnDense(self.model(len(prior)))


@dataclass(frozen=True)
class Learning(Job):
    """The problem's "experts" are the features."""

    method: LinearMethod
    matrix: Any = None  # sparse features, into which the problem's rows point

    def run(
        self,
        weights: bool = False,
        members: bool = False,
        start: Start | None = None,
        progress: Progress | None = None,
    ) -> Combined:
        """With `weights`, the caches are the model's outputs. The models themselves keep none."""
        bare = start and start._replace(caches=np.empty((len(start.caches), 0)))
        result = super().run(weights, members, bare, progress)
        if start is None:
            return result._replace(caches=result.weights)
        issued = np.isfinite(start.forecasts)[:, None]
        return result._replace(caches=np.where(issued, start.caches, result.weights))

    def audit(self, combined: Combined, names: Sequence[Hashable]) -> Audit:
        problem = self.problem
        features = problem.given if self.matrix is None else self.matrix
        predictions = combined.caches if self.method.outputs > 1 else combined.forecasts[:, None]
        data = features, problem.outcomes, predictions, problem.timing.series
        return audit_linear(self.method.loss, *data, names)

    def batch_model(self, names: Sequence[Any]) -> LinearModel:
        """Run once more in the same order, with every label known at once."""
        problem, order = self.problem, self.problem.schedule.order
        if len(problem.series_levels) > 1:
            raise InputError("there is a model for each series; learn from one to get its own")
        rows = order if len(order) else slice(None)
        problem = replace(
            problem, given=problem.given[rows], outcomes=problem.outcomes[rows], timing=Timing()
        )
        job = replace(self, method=replace(self.method, averages=True), problem=problem)
        bank, _ = job.fresh_banks()
        drive([(bank, len(problem.outcomes))], problem.schedule, problem.given, problem.outcomes)
        coefficients, intercepts, fills = bank.pick(0).model._batch_model()
        return LinearModel(coefficients, intercepts, fills, names, self.method.classes)

    def _detail(self) -> tuple[int, int]:
        return self.method.outputs, 0

    def _forecasters(self) -> list[Any]:
        model = self.method.model(len(self.prior))
        return [OnDense(model) if self.matrix is None else model]

    def _banks(self, by_level: list[Any], whole: bool = False) -> Iterable[tuple[Any, int]]:
        held = super()._banks(by_level, whole)
        if self.matrix is None:
            return held
        return ((WithFeatures(bank, *sparse_arrays(self.matrix)), last) for bank, last in held)
